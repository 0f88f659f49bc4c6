"""Where the fit of one HMM starts: its topology, and the best of several first models.

Both are found by brief fits to a part of the frames. `scripts/defaults.py hmm`
measures the constants.
"""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any, Self, TypeVar

import numpy as np

from recognizer.core.sequences import Sequences
from recognizer.emissions import FAMILIES, Emissions, Family
from recognizer.hmm.graph import OUTSIDE, Graph, GraphPack
from recognizer.hmm.hmm_set import ClassGraphs, HmmSet
from recognizer.hmm.topology import from_matrix
from recognizer.hmm.transitions import TransitionBuilder
from recognizer.progress import listening
from recognizer.runtime.workers import Workers
from recognizer.training.examples import Examples, encoded
from recognizer.training.job import Job, Trained
from recognizer.training.plan import whole_words
from recognizer.training.reestimation.likelihood import gather, iterate

_TRIAL_FRAMES, _TRIAL_FRAMES_A_STATE, _STRETCH = 4000, 20, 100
_TRIAL_ITERATIONS, _TRIAL_TOLERANCE = 40, 1e-4
_NATS_OF_A_TIE = 0.01
_FEWEST_FRAMES_A_STATE = 5  # with fewer, the likeliest start is only the one that overfits most
# Each start clusters the means of so many frames in a row; 0 takes a few frames at random.
_NUMBER_WINDOWS, _SYMBOL_WINDOWS = (1, 8, 1, 0, 1), (8, 0, 32, 0, 3, 0, 0, 0)
_MANY_STATES = 16  # with more, the trials would cost more than the fit, so only two are made

LONG_FRAMES = 200  # for each sequence there is; so few long ones cannot show a common order
_FEWEST_TAKES, _MOST_TAKES = 5, 50
_TOPOLOGY_STATES = 3  # with more, a left-right chain could follow a short walk to and fro
_LEFT_RIGHT_SHARE = 0.5
_PLACES, _SHUFFLES = 16, 200

T = TypeVar("T")
_Trial = tuple[float, HmmSet]  # a log likelihood, and the model


@dataclass(frozen=True, eq=False)
class SingleJob(Job):
    variant: type[Family] | None = None  # a subclass that stands in for the recipe's density
    ends_anywhere: bool = False

    @property
    def family(self) -> type[Family]:
        named = FAMILIES[self.recipe.emission]
        return self.variant if self.variant and issubclass(self.variant, named) else named

    def with_options(self, **options: Any) -> Self:
        return replace(self, recipe=replace(self.recipe, **options))

    def attempt(self, number: int) -> Self:
        """One of several that run side by side: it has a seed of its own, and one thread."""
        seed = np.random.default_rng([self.seed, number]).integers(2**32) if number else self.seed
        return replace(self, workers=Workers(), seed=int(seed))


def choose_topology(job: SingleJob, sequences: Sequences) -> str:
    """Left-right for takes of one thing, whose states come in one order; and else ergodic.

    Likelihood alone cannot tell: on takes of a word, free states win by learning the speakers.
    """
    lengths, states = sequences.lengths, job.recipe.states
    too_short = isinstance(states, int) and lengths.min() < states
    if too_short or np.median(lengths) > LONG_FRAMES * len(lengths):
        return "ergodic"
    rng = np.random.default_rng(0)
    takes = examples_of(job, sequences.take(rng.permutation(len(lengths))[:_MOST_TAKES]))
    many = len(takes) >= _FEWEST_TAKES
    # Walks that all set out from one state are alike too, but only at first.
    if many and _keep_step(takes.features, 1 / 3, rng):
        wanted = _LEFT_RIGHT_SHARE
    elif not many or _keep_step(takes.features, 0, rng):
        wanted = 1
    else:
        return "ergodic"
    return "linear" if _left_right_share(job, takes) >= wanted else "ergodic"


def _keep_step(takes: Sequences, since: float, rng: np.random.Generator) -> bool:
    """Whether, from this share of their lengths on, they agree better than under random shifts."""
    places = np.linspace(since, 1, 2 * _PLACES + 1)[1::2]
    courses = np.array([take[(places * len(take)).astype(int)] for take in takes], float)
    courses -= courses.mean(axis=1, keepdims=True)
    shifts, every = rng.integers(_PLACES, size=(_SHUFFLES, len(takes), 1)), np.arange(len(takes))
    moved = (courses[every[:, None], np.arange(_PLACES) - shift] for shift in shifts)
    chance = max(np.square(each.sum(axis=0)).sum() for each in moved)
    return bool(np.square(courses.sum(axis=0)).sum() > chance)


def _left_right_share(job: SingleJob, takes: Examples) -> float:
    """What a left-right model gains over a single state, as a share of an ergodic one's gain."""
    asked = job.recipe.states if isinstance(job.recipe.states, int) else _TOPOLOGY_STATES
    states = min(asked, _TOPOLOGY_STATES, int(takes.sequences.lengths.min()))
    job = replace(job, ends_anywhere=True).with_options(iterations=_TRIAL_ITERATIONS)
    one, ordered = (
        _tried(trial, takes, drafted(trial, takes))[0]
        for trial in (job.with_options(states=n, topology="linear") for n in (1, states))
    )
    free = _best_trial(job.with_options(states=states, topology="ergodic"), takes)[0]
    # Its further start and transition probabilities are paid for, as in BIC.
    free -= states * (states - 1) * np.log(len(takes.sequences.frames)) / 2
    return 1.0 if ordered >= free or free <= one else (ordered - one) / (free - one)


def ergodic_start(job: SingleJob, sequences: Sequences) -> HmmSet:
    states = int(job.recipe.states)
    if len(sequences.frames) < _FEWEST_FRAMES_A_STATE * states:
        return drafted(job, examples_of(job, sequences))
    part, flat = excerpt(job, sequences, states)
    hmms = _best_trial(job, examples_of(job, part))[1]
    if part is sequences:
        return hmms
    # Floors and priors are to come from all the frames.
    flat, (scores, alignment) = flat.select(np.zeros(states, int)), hmms.align(0, part, False)
    counts = flat.collect(flat.score(part, scores.densities), alignment.occupancy)
    return replace(hmms, emissions=flat.reestimate(counts))


def _best_trial(job: SingleJob, examples: Examples) -> _Trial:
    windows = _SYMBOL_WINDOWS if job.pipeline.alphabet else _NUMBER_WINDOWS
    states = int(job.recipe.states)
    starts = [*enumerate(windows)][: 1 if states == 1 else 2 if states > _MANY_STATES else None]
    return likeliest(job.workers.map(_from_window, starts, job, examples))


def likeliest(trials: Iterable[tuple[float, T]]) -> tuple[float, T]:
    """Of equals the first, so that rounding has no say in how the states are numbered."""
    found = [*trials]
    best = max(score for score, _ in found)
    return next(trial for trial in found if trial[0] >= best - _NATS_OF_A_TIE)


def _from_window(start: tuple[int, int], job: SingleJob, examples: Examples) -> _Trial:
    """Clusters of single frames find states that differ clearly. Those of running means find
    states that differ a little and last long, such as a loaded die's.
    """
    number, window = start
    if window > 1:
        sums = examples.features.frames.cumsum(axis=0, dtype=np.float64)
        ends = np.arange(len(sums)) + window // 2
        runs = sums.take(ends, axis=0, mode="clip") - sums.take(ends - window, axis=0, mode="clip")
        features = replace(examples.features, frames=runs.astype(np.float32))
        examples = replace(examples, features=features)
    job = job.with_options(init="segments" if window else "random").attempt(number)
    hmms = drafted(job, examples)
    graph, table, bank = hmms.graphs[0], hmms.transitions, hmms.emissions
    if window:
        weights = table.probabilities.copy()
        weights[graph.ties[graph.sources == graph.targets]] *= window
    else:
        weights = np.random.default_rng(job.seed).exponential(size=len(table.groups))
    if isinstance(bank, Family) and bank.has_tables:
        # Baum-Welch is slow to raise a probability that starts near 0.
        bank = bank.with_tables((bank.expected_counts().rows + bank.corpus_frequencies()) / 2)
    return _tried(job, examples, HmmSet(hmms.graphs, table.normalise(weights), bank))


def _tried(job: SingleJob, examples: Examples, hmms: HmmSet) -> _Trial:
    job = job.with_options(training="baum-welch", tolerance=_TRIAL_TOLERANCE)
    with listening(None):
        trained, last = iterate(job, Trained(hmms), examples.shards(), "", _TRIAL_ITERATIONS)
    return (last or gather(job, hmms, examples.shards())).log_likelihood, trained.hmms


def drafted(job: SingleJob, examples: Examples) -> HmmSet:
    """The start that the recipe names."""
    hmms = whole_words(job, examples).hmms
    if not job.ends_anywhere:
        return hmms
    graph, table = hmms.graphs[0], TransitionBuilder()
    matrix = graph.matrix(hmms.transitions)
    free = from_matrix(matrix[OUTSIDE, :OUTSIDE], matrix[:OUTSIDE, :OUTSIDE], None, table)
    return HmmSet(alone(replace(free, densities=graph.densities)), table.build(), hmms.emissions)


def excerpt(job: Job, sequences: Sequences, states: int = 1) -> tuple[Sequences, Emissions]:
    """Enough frames to try so many `states` on, and the one density that fits all the frames."""
    columns = np.asfortranarray(sequences.frames)  # whose moments numpy finds much sooner
    flat = job.family.start(columns, 1, job.recipe, job.pipeline, job.seed)
    count = len(columns) // _STRETCH
    wanted = max(_TRIAL_FRAMES, _TRIAL_FRAMES_A_STATE * states) // _STRETCH
    if count <= 2 * wanted:
        return sequences, flat
    # Stretches from all over would miss a rare state, so the least typical ones are added.
    scores = flat.score(sequences, np.arange(1)).values[0, : count * _STRETCH]
    order = scores.reshape(count, -1).sum(axis=1).argsort()
    ranks = 3 ** np.arange(int(math.log(count / wanted, 3)) + 2) - 1
    evenly = np.linspace(0, count - 1, wanted).astype(int)
    firsts = _STRETCH * np.union1d(evenly, order[[ranks, -1 - ranks]])
    chosen = (firsts[:, None] + np.arange(_STRETCH)).ravel()
    begins = np.flatnonzero(np.isin(chosen, np.append(firsts, sequences.offsets)))
    return Sequences(sequences.frames[chosen], np.append(begins, len(chosen))), flat


def examples_of(job: Job, sequences: Sequences) -> Examples:
    return encoded(Examples.whole(sequences), job.pipeline)


def alone(graph: Graph) -> ClassGraphs:
    return ClassGraphs(GraphPack.of([graph]))
