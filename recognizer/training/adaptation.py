"""Bayesian adaptation to one person, and new classes, without the corpus that made the model.

The trained densities are the prior: each counts as a few frames drawn from itself.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from recognizer.decoding.classifier import Classifier
from recognizer.decoding.durations import Habits
from recognizer.decoding.prototypes import ShapeJudge
from recognizer.emissions.hybrid import Hybrid
from recognizer.errors import InputError, UsageError
from recognizer.hmm.graph import GraphPack
from recognizer.hmm.hmm_set import ClassGraphs, HmmSet
from recognizer.model import Model
from recognizer.model.history import Stage
from recognizer.runtime.workers import working
from recognizer.training.durations import learn_habits
from recognizer.training.examples import Examples, make_examples
from recognizer.training.job import Job
from recognizer.training.networks.hybrid import adapt_network
from recognizer.training.prototypes import adapt_shapes
from recognizer.training.reestimation.likelihood import gather
from recognizer.training.screening import label_text, usable_samples
from recognizer.training.start.initial import Draft

# How many of the person's frames a trained density is worth, and one lent to a new class.
STRENGTH = 10.0
_LENT_STRENGTH = 1.0
_MOST_STRENGTH = 1e9
_ITERATIONS = 3
# A model trained with varied copies is adapted with enough of them to stay as robust.
_FEWEST_COPIES = 8


def adapt(
    model: Model,
    samples: Sequence[Any],
    labels: Sequence[Any],
    *,
    sources: Sequence[str] | None = None,
    strength: float = STRENGTH,
    skip_unusable: bool = False,
    jobs: int | None = None,
    seed: int = 0,
) -> Model:
    """A copy of `model` moved toward `samples`. Labels that it lacks become new classes."""
    if len(labels) != len(samples):
        raise UsageError(f"there are {len(samples)} samples and {len(labels)} labels")
    if not 0 < strength <= _MOST_STRENGTH:
        raise UsageError(
            f"the strength must be above 0 and at most {_MOST_STRENGTH:g}, not {strength}"
        )
    with working(jobs) as workers:
        raw = model.kind == "frames"
        usable, _ = usable_samples(samples, sources, (), skip_unusable, workers, raw)
        names = [label_text(labels[index]) for index in usable]
        classes = (*model.labels, *sorted(set(names) - set(model.labels)))
        if classes != model.labels and model.recipe.units != "whole":
            raise InputError(f"the model's units do not spell {classes[len(model.labels)]!r}")
        index = {label: target for target, label in enumerate(classes)}
        targets = np.array([index[name] for name in names])
        order = np.argsort(targets, kind="stable")
        found = [each.source for each in usable.values()]

        old = model.recipe
        recipe = replace(
            old,
            copies=old.copies and max(old.copies, _FEWEST_COPIES),
            init="segments",
            states=old.states if isinstance(old.states, int) else "auto",
        )
        ordered = [found[at] for at in order]
        examples, _ = make_examples(
            ordered, targets[order], model.kind, model.encoder, recipe, workers, seed
        )
        job = Job(recipe, classes, model.encoder, workers, seed)
        classifier = _adapted(job, model.classifier, examples, strength)

    counts = np.bincount(targets, minlength=len(classes))
    counts[: len(model.labels)] += model.counts
    seen = np.array([source.fingerprint for source in found], np.uint64)
    return replace(
        model,
        labels=classes,
        classifier=classifier,
        counts=counts,
        fingerprints=np.union1d(model.fingerprints, seen),
        history=(*model.history, *job.history),
        given_labels=model.given_labels and (*model.given_labels, *classes[len(model.labels) :]),
    )


def _adapted(job: Job, old: Classifier, examples: Examples, strength: float) -> Classifier:
    known, added = len(old.hmms.emissions), len(job.labels) - len(old.log_priors)
    hmms = _with_new_classes(job, old.hmms, examples) if added else old.hmms
    is_new = np.arange(len(hmms.emissions)) >= known
    hmms = _toward(job, hmms, examples, np.where(is_new, _LENT_STRENGTH, strength))
    if isinstance(hmms.emissions, Hybrid):
        hmms = adapt_network(job, hmms, examples)

    fresh = learn_habits(job, hmms, examples)
    habits = Habits(
        np.append(old.habits.means, fresh.means[known:]),
        np.append(old.habits.variances, fresh.variances[known:]),
    )
    judge = old.judge
    if isinstance(judge, ShapeJudge):
        drawings = [source.sample for source in examples.sources]
        judge = adapt_shapes(judge, drawings, examples.targets[examples.originals], job.seed)
    # A new class has few samples because it is new, not because it is rare.
    log_priors = np.append(old.log_priors, np.full(added, np.median(old.log_priors)))
    log_priors -= np.logaddexp.reduce(log_priors)
    return replace(old, hmms=hmms, habits=habits, judge=judge, log_priors=log_priors)


def _toward(job: Job, hmms: HmmSet, examples: Examples, strengths: np.ndarray) -> HmmSet:
    """The most probable densities, if each of the present ones is worth `strengths` frames."""
    trained, shards, objective = hmms.emissions, examples.shards(), []
    prior = trained.expected_counts()
    rows = (prior.rows.T * strengths).T
    prior = replace(prior, rows=rows, shared=prior.shared * float(strengths.mean()))
    for _ in range(_ITERATIONS):
        statistics = gather(job, hmms, shards)
        objective.append(statistics.log_likelihood / statistics.frames)
        counts = prior + statistics.emissions * (1 / examples.variants)
        hmms = replace(hmms, emissions=trained.reestimate(counts, smooth=False))
    converged = objective[-1] - objective[-2] < job.recipe.tolerance
    job.history.append(Stage("adaptation", tuple(objective), converged))
    return hmms


def _with_new_classes(job: Job, hmms: HmmSet, examples: Examples) -> HmmSet:
    """Each new state starts as a copy of the trained density that best fits its frames.

    A few samples show where a state lies, but not how much people vary around it.
    """
    draft, known = Draft(job, examples, hmms), np.arange(len(hmms.emissions))
    words = [hmms.graphs.words[target] for target in range(len(hmms.graphs))]
    lenders = [known]
    for target, members in examples.by_class().items():
        if target < len(hmms.graphs):
            continue
        first = draft.densities
        words.append(draft.word(job.labels[target], members))
        states = np.arange(first, draft.densities)
        fits = np.zeros((len(known), len(states)))
        for member in members:
            values = hmms.emissions.score(examples.sequences.part(member, member + 1), known).values
            owners = draft.owners[slice(*examples.sequences.offsets[member : member + 2])]
            fits += values @ (owners[:, None] == states).astype(np.float32)
        fits[hmms.graphs.is_silence(known)] = -np.inf
        lenders.append(fits.argmax(axis=0))
    graphs = ClassGraphs(GraphPack.of(words), hmms.graphs.silence)
    return HmmSet(graphs, draft.table.build(), hmms.emissions.select(np.concatenate(lenders)))
