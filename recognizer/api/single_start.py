"""Where the fit of one HMM starts: its topology, and the best of several first models.

Both are found by brief fits to a part of the frames. `scripts/defaults.py hmm`
measures the constants.
"""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any, Self, TypeVar

import numpy as np
from scipy.ndimage import uniform_filter1d
from scipy.stats import rankdata

from recognizer.core.sequences import Sequences
from recognizer.emissions import FAMILIES, Emissions, Family
from recognizer.emissions.mixture import UNSEEN
from recognizer.hmm.graph import OUTSIDE, Graph, GraphPack
from recognizer.hmm.hmm_set import ClassGraphs, HmmSet
from recognizer.hmm.topology import from_matrix
from recognizer.hmm.transitions import TransitionBuilder
from recognizer.progress import listening
from recognizer.runtime.workers import Workers
from recognizer.training.examples import Examples, encoded
from recognizer.training.job import Job, Trained
from recognizer.training.plan import whole_words
from recognizer.training.reestimation.likelihood import gather, grow, iterate

_TRIAL_FRAMES, _TRIAL_FRAMES_A_STATE, _STRETCH = 4000, 20, 100
_TRIAL_ITERATIONS, _TRIAL_TOLERANCE = 40, 1e-4
_NATS_OF_A_TIE = 0.01
_FEWEST_FRAMES_A_STATE = 5  # with fewer, the likeliest start is only the one that overfits most
# Each start clusters the means of so many frames in a row; 0 takes a few frames at random.
_NUMBER_WINDOWS, _SYMBOL_WINDOWS = (1, 8, 1, 0, 1), (8, 0, 32, 0, 3, 0, 0, 0)
_BY_RANKS = 4  # this start clusters ranks, lest one broad state take the place of narrow ones
_MANY_STATES = 16  # with more, the trials would cost more than the fit, so only two are made

LONG_FRAMES = 200  # for each sequence there is; so few long ones cannot show a common order
_FEWEST_TAKES, _MOST_TAKES = 5, 50
_TOPOLOGY_STATES = 3  # with more, a left-right chain could follow a short walk to and fro
_LEFT_RIGHT_SHARE = 0.5
# What a left-right model keeps of its gain when all takes must reach its last state. With less than
# the first they may stop early; with less than the second they are walks.
_FINISHED_SHARE, _TAKES_SHARE = 0.95, 0.9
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


def choose_shape(job: SingleJob, sequences: Sequences) -> tuple[str, str]:
    """The topology and the end: left-right for takes of one thing, and else ergodic.

    Likelihood alone cannot tell: on takes of a word, free states win by learning the speakers.
    """
    lengths, states = sequences.lengths, job.recipe.states
    too_short = isinstance(states, int) and lengths.min() < states
    if too_short or np.median(lengths) > LONG_FRAMES * len(lengths):
        return "ergodic", "any"
    rng = np.random.default_rng(0)
    takes = _some_takes(job, sequences, rng)
    many = len(takes) >= _FEWEST_TAKES
    # Walks that all set out from one state are alike too, but only at first.
    if many and _keep_step(takes.features, 1 / 3, rng):
        wanted = _LEFT_RIGHT_SHARE
    elif not many or _keep_step(takes.features, 0, rng):
        wanted = 1
    else:
        return "ergodic", "any"
    job = replace(job, ends_anywhere=True).with_options(iterations=_TRIAL_ITERATIONS, mixtures=1)
    states = min(states if isinstance(states, int) else _TOPOLOGY_STATES, int(lengths.min()))
    one = _linear_trial(job, takes, 1)[0]
    if _left_right_share(job, takes, min(states, _TOPOLOGY_STATES), one) < wanted:
        return "ergodic", "any"
    share = _finished_share(job, takes, min(states, _MANY_STATES), one)
    # Where one series was cut off says nothing of when sequences end.
    end = "final" if share >= _FINISHED_SHARE and len(takes) > 1 else "any"
    return "linear" if share >= _TAKES_SHARE else "ergodic", end


def _some_takes(job: Job, sequences: Sequences, rng: np.random.Generator) -> Examples:
    return examples_of(job, sequences.take(rng.permutation(len(sequences))[:_MOST_TAKES]))


def _keep_step(takes: Sequences, since: float, rng: np.random.Generator) -> bool:
    """Whether, from this share of their lengths on, they agree better than under random shifts."""
    places = np.linspace(since, 1, 2 * _PLACES + 1)[1::2]
    courses = np.array([take[(places * len(take)).astype(int)] for take in takes], float)
    courses -= courses.mean(axis=1, keepdims=True)
    shifts, every = rng.integers(_PLACES, size=(_SHUFFLES, len(takes), 1)), np.arange(len(takes))
    moved = (courses[every[:, None], np.arange(_PLACES) - shift] for shift in shifts)
    chance = max(np.square(each.sum(axis=0)).sum() for each in moved)
    return bool(np.square(courses.sum(axis=0)).sum() > chance)


def _left_right_share(job: SingleJob, takes: Examples, states: int, one: float) -> float:
    """What a left-right model gains over `one` state, as a share of an ergodic one's gain."""
    ordered = _linear_trial(job, takes, states)[0]
    free = _best_trial(job.with_options(states=states, topology="ergodic"), takes)[0]
    # Its further start and transition probabilities are paid for, as in BIC.
    free -= states * (states - 1) * np.log(len(takes.sequences.frames)) / 2
    return 1.0 if ordered >= free or free <= one else (ordered - one) / (free - one)


def _finished_share(job: SingleJob, takes: Examples, states: int, one: float) -> float:
    """What a left-right model keeps of that gain when every take must reach its last state."""
    free = _linear_trial(job, takes, states)[0]
    forced, hmms = _linear_trial(replace(job, ends_anywhere=False), takes, states)
    # Only this one pays for the length of the last stay, and at most so much a take.
    forced += len(takes) * (1 - np.log(hmms.graphs[0].matrix(hmms.transitions)[:, OUTSIDE].max()))
    return 1.0 if forced >= free or free <= one else (forced - one) / (free - one)


def _linear_trial(job: SingleJob, takes: Examples, states: int) -> _Trial:
    job = job.with_options(states=states, topology="linear")
    return _tried(job, takes, drafted(job, takes))


def left_right_start(job: SingleJob, sequences: Sequences) -> HmmSet:
    """Cuts into runs, or an ergodic model's states in the order of their times, if likelier.

    Cuts fail where one state lasts far longer than the others, which many states would share.
    """
    cut = drafted(job, examples_of(job, sequences))
    if not 1 < (states := len(cut.emissions)) <= _MANY_STATES // 2:
        return cut
    takes = _some_takes(job, sequences, np.random.default_rng(0))
    free = ergodic_start(job.with_options(states=states, topology="ergodic"), sequences)
    occupancy = free.align(0, takes.sequences, False)[1].occupancy
    times = np.concatenate([np.arange(length) for length in takes.sequences.lengths])
    order = np.argsort(occupancy @ times / (occupancy.sum(axis=1) + UNSEEN))
    starts = cut, replace(cut, emissions=free.emissions.select(order))
    return likeliest((_tried(job, takes, start)[0], start) for start in starts)[1]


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
    (number, window), points = start, examples.features.frames
    if window > 1:
        points = uniform_filter1d(points, window, axis=0)
    elif number == _BY_RANKS:
        points = rankdata(points, axis=0).astype(np.float32)
    examples = replace(examples, features=replace(examples.features, frames=points))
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
    """A start after some iterations. It is judged by the mixtures that it would grow."""
    most, shards = min(job.recipe.iterations, _TRIAL_ITERATIONS), examples.shards()
    job = job.with_options(training="baum-welch", tolerance=_TRIAL_TOLERANCE, iterations=most)
    with listening(None):
        trained, last = iterate(job, Trained(hmms), shards, "")
        if job.recipe.mixtures > 1 or not last:
            last = gather(job, grow(job, trained, shards).hmms, shards)
    return last.log_likelihood, trained.hmms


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
