"""A take that its own model does not recognise becomes another pronunciation of its word."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from recognizer.decoding.classifier import Classifier
from recognizer.decoding.durations import DurationModel
from recognizer.emissions.von_mises_fisher import VonMisesFisherMixtures
from recognizer.hmm.compose import either
from recognizer.hmm.graph import GraphPack
from recognizer.hmm.hmm_set import HmmSet
from recognizer.hmm.topology import left_right
from recognizer.hmm.transitions import TransitionBuilder
from recognizer.modalities.speech.counterexamples import with_counterexamples
from recognizer.modalities.speech.verification import with_added_paths
from recognizer.model.extraction import Source
from recognizer.search.keywords import MOST_STATES
from recognizer.search.verification import Verification
from recognizer.training.calibration.weights import weigh_all
from recognizer.training.examples import Examples
from recognizer.training.job import Job
from recognizer_features.pretrained.frontend import SILENCE
from recognizer_features.pretrained.network import FRAMES_A_STEP

logger = logging.getLogger(__name__)

_SAFE = 0.7  # a confidence with room for the sound that was trimmed from around the take
_MISFILED = 0.98  # the confidence of another class, above which the take surely is that word
_SILENT = 0.7
# New pronunciations of a class, times the components of a state: each takes the room of a word.
_MOST_COMPONENTS = 12
# In nats a frame. One odd take would otherwise draw other words to its class.
_HANDICAP = 1.0
_NAMED = 12


def learn_misses(
    job: Job, classifier: Classifier, rejection: Any, examples: Examples, rejects: Sequence[Source]
) -> tuple[Classifier, Verification]:
    """With a path for each take that needs one. Takes that still go unrecognised are named."""
    rows = examples.originals
    own, other = _confidences(job, classifier, rejection, examples, rows)
    # The nearest misses come first, since the farthest are likely not the word at all.
    missed = np.flatnonzero(own < _SAFE)[np.argsort(-own[own < _SAFE], kind="stable")]
    takes: dict[int, list[np.ndarray]] = {}
    for row in rows[missed[other[missed] < _MISFILED]] if _can_branch(job) else ():
        word = examples.sequences[row][slice(*examples.spans[row])]
        taken = takes.setdefault(int(examples.targets[row]), [])
        usable = word[:, SILENCE].mean() < _SILENT and len(word) < MOST_STATES
        if usable and len(taken) < _MOST_COMPONENTS // job.recipe.mixtures:
            taken.append(word)
    if any(takes.values()):
        classifier = _with_paths(classifier, takes)
        rejection = with_added_paths(job, classifier.hmms, rejection)
        rejection = with_counterexamples(job, classifier, rejection, rejects)
        own[missed], _ = _confidences(job, classifier, rejection, examples, rows[missed])
    if names := [examples.sources[place].name for place in np.flatnonzero(own < 0.5).tolist()]:
        more = f" and {len(names) - _NAMED} more" if names[_NAMED:] else ""
        logger.warning(
            "these takes are not recognised as their own word, so check their sound and label: %s",
            ", ".join(names[:_NAMED]) + more,
        )
    return classifier, rejection


def _can_branch(job: Job) -> bool:
    """Not if the user chose the shape of the models."""
    recipe = job.recipe
    plain = (
        recipe.order == 1 and recipe.emit_on == "states" and recipe.duration in ("none", "rescore")
    )
    return plain and (recipe.units, recipe.states, recipe.topology) == ("whole", "auto", "bakis")


def _confidences(
    job: Job, classifier: Classifier, rejection: Verification, examples: Examples, rows: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """(rows,) each: that of the example's own class, and the highest of any other."""
    evidence = weigh_all(classifier, examples.batch(rows), job.workers)
    confidences = rejection.confidences(evidence)
    is_own = evidence.candidates == examples.targets[rows, None]
    return (confidences * is_own).sum(axis=1), (confidences * ~is_own).max(axis=1)


def _with_paths(classifier: Classifier, takes: dict[int, list[np.ndarray]]) -> Classifier:
    """Each of `takes` (frames, dims) gets a state a step."""
    hmms, old = classifier.hmms, classifier.duration_model
    assert isinstance(hmms.emissions, VonMisesFisherMixtures)
    words = [hmms.graphs.words[target] for target in range(len(hmms.graphs))]
    table, means, shares = TransitionBuilder(hmms.transitions), list[np.ndarray](), []
    for target, own in filter(lambda item: item[1], takes.items()):
        paths = [words[target]]
        for frames in own:
            states = np.array_split(frames, max(len(frames) // FRAMES_A_STEP, 1))
            densities = len(hmms.emissions) + len(means) + np.arange(len(states))
            paths.append(left_right(densities, table, jump=2))
            means += [state.mean(axis=0) for state in states]
            shares += [-np.log(len(states))] * len(states)
        odds = np.exp([0, *(-min(_HANDICAP * len(frames), 500) for frames in own)])
        words[target] = either(paths, table.add(odds))
    graphs = replace(hmms.graphs, words=GraphPack.of(words))
    durations = DurationModel(
        np.append(old.means, shares), np.append(old.variances, [old.variances.max()] * len(shares))
    )
    hmms = HmmSet(graphs, table.build(), hmms.emissions.extended(np.array(means)))
    return replace(classifier, hmms=hmms, duration_model=durations)
