"""Choosing the number of states: Low-Kam and Mas's two estimators, BIC, and held-out likelihood."""

import math
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from recognizer.core.sequences import Sequences
from recognizer.emissions import Family, emission_for_order
from recognizer.emissions.conjugate import ConjugatePrior
from recognizer.hmm.hmm_set import HmmSet
from recognizer.progress import listening
from recognizer.training.examples import Examples, comparable
from recognizer.training.job import Job, Trained
from recognizer.training.reestimation.likelihood import gather, iterate
from recognizer.training.start.draft import Draft
from recognizer.training.start.marginal_likelihood import log_mixture

# The paper's b, which must exceed 2.
_B = 3.0
# The search ends after this many larger orders in a row that do no better.
_PATIENCE = 2
_GROWTH = 1.4
# An ergodic chain has many local optima; a left-right one is found from equal cuts.
_ERGODIC_STARTS = ("segments", "random", "random")
_MOST_ITERATIONS = 30
# Penalties are tens of nats or more, so no fit need go on once it gains less than this in all.
_NATS_TO_SETTLE = 0.5
# On held-out frames a needless state gains or loses about this much by chance.
_NATS_OF_A_TIE = 2.0


def choose_states(job: Job, words: Sequences) -> int:
    """The number of states that `job.recipe.states` finds in the sequences of one path."""
    method, topology = job.recipe.states, job.recipe.topology
    jump = None if topology == "ergodic" else job.recipe.longest_jump
    # Varied copies are no new evidence.
    words = words.take(range(0, len(words), job.recipe.copies + 1))
    fitted, held = _split(words, topology) if method == "held-out" else (words, None)
    frames = len(fitted.frames)
    job, examples = _plain(job, frames), _examples(job, fitted)

    def cost(states: int) -> float:
        hmms, log_likelihood = _fit(job, examples, states)
        if held is not None:
            scored = gather(job, hmms, job.workers.hold(_examples(job, held).shards()))
            return _NATS_OF_A_TIE * states - scored.log_likelihood
        if method not in ("penalized-ml", "mixture"):
            size = states * (_free_moves(states, jump) + _free_parameters(hmms, words))
            return 0.5 * size * math.log(frames) - log_likelihood
        family = _conjugate_prior(hmms, words)
        if method == "mixture":
            marginal = log_mixture(hmms, words, family, topology == "ergodic")
            return mixture_penalty(frames, states, family, jump) - marginal
        return likelihood_penalty(frames, states, family, jump) - log_likelihood

    # No bound is given in advance, but every state needs a frame.
    room = frames if topology == "ergodic" else int(np.median(fitted.lengths))
    with listening(None):
        return least(cost, room)


def least(cost: Callable[[int], float], room: int) -> int:
    """The order from 1 to `room` of least `cost`: by growing strides, then by halving the gaps."""
    costs: dict[int, float] = {}
    order = best = 1
    while order not in costs and sum(tried > best for tried in costs) < _PATIENCE:
        costs[order] = cost(order)
        best = min(costs, key=costs.__getitem__)
        order = min(math.ceil(order * _GROWTH), room)
    while True:
        below = max((tried for tried in costs if tried < best), default=best)
        above = min((tried for tried in costs if tried > best), default=best)
        between = {(below + best) // 2, (best + above + 1) // 2} - costs.keys()
        if not between:
            return best
        costs |= {order: cost(order) for order in sorted(between)}
        best = min(costs, key=costs.__getitem__)


def likelihood_penalty(frames: int, states: int, family: ConjugatePrior, jump: int | None) -> float:
    """Eq. 13, with c and d from eq. 5 and 6."""
    total = 0.0
    for order in range(1, states + 1):
        ways = _free_moves(order, jump) + 1
        c = math.log(order) - order * (math.lgamma(ways / 2) - math.lgamma(0.5))
        c += order * (3 * ways * (ways + 1) + 1) / (12 * frames)
        d = order * (
            family.prior_normaliser - family.parameters / 2 * math.log(2 * math.pi * order)
        )
        # With very few frames a term could be negative, and the penalty must grow.
        total += max(_code_length(frames, order, family, jump) + c + d, 0)
    return total + _tail_penalty(frames, states)


def mixture_penalty(frames: int, states: int, family: ConjugatePrior, jump: int | None) -> float:
    """Eq. 14."""
    smaller = (_code_length(frames, order, family, jump) for order in range(1, states))
    return sum(smaller) + _tail_penalty(frames, states)


def _code_length(frames: int, order: int, family: ConjugatePrior, jump: int | None) -> float:
    size = order * (_free_moves(order, jump) + family.parameters)
    return (size + _B) / 2 * math.log(frames)


def _tail_penalty(frames: int, states: int) -> float:
    """With phi(n) = log n, the rate at which the largest of n light-tailed statistics grows."""
    return states * (states + 1) * math.log(frames)


def _free_moves(states: int, jump: int | None) -> int:
    """The free transition probabilities of a state. The paper's are ergodic, with no `jump`."""
    return states - 1 if jump is None else jump


def _free_parameters(hmms: HmmSet, words: Sequences) -> int:
    """Of one density."""
    if words.frames.dtype.kind == "i":
        return _conjugate_prior(hmms, words).parameters
    return hmms.emissions.expected_counts().rows.shape[-1] - 1


def _conjugate_prior(hmms: HmmSet, words: Sequences) -> ConjugatePrior:
    assert isinstance(hmms.emissions, Family)
    return hmms.emissions.conjugate_prior(words.frames)


def _plain(job: Job, frames: int) -> Job:
    """A job for bare chains with one component a state."""
    recipe = job.recipe
    plain = replace(
        recipe,
        emission=emission_for_order(recipe.emission, str(recipe.states)),
        topology="ergodic" if recipe.topology == "ergodic" else "bakis",
        jump=recipe.longest_jump,
        training="baum-welch",
        silence=0,
        iterations=_MOST_ITERATIONS,
        tolerance=max(_NATS_TO_SETTLE / frames, recipe.tolerance),
    )
    return replace(job, recipe=plain, labels=("",), boundaries={})


def _fit(job: Job, examples: Examples, states: int) -> tuple[HmmSet, float]:
    """The likeliest model that a few starts find, and its log-likelihood."""
    several = job.recipe.topology == "ergodic" and states > 1
    shards, fits = job.workers.hold(examples.shards()), []
    for attempt, init in enumerate(_ERGODIC_STARTS if several else ["uniform"]):
        recipe = replace(job.recipe, states=states, init=init)
        trial = replace(job, recipe=recipe, seed=job.seed + attempt)
        started = Trained(Draft(trial, examples).whole_words())
        hmms = iterate(trial, started, shards, "order")[0].hmms
        fits.append((hmms, gather(trial, hmms, shards).log_likelihood))
    return max(fits, key=lambda fit: fit[1])


def _examples(job: Job, words: Sequences) -> Examples:
    features = comparable(words, sum(job.pipeline.frontend.streams), job.pipeline.alphabet)
    return replace(Examples.whole(words), features=features)


def _split(words: Sequences, topology: str) -> tuple[Sequences, Sequences | None]:
    """Two thirds to fit and one to judge. One left-right sequence cannot be split; BIC decides."""
    if len(words) == 1 and topology == "ergodic" and len(words.frames) > 1:
        words = Sequences(words.frames, np.array([0, 2, 3]) * len(words.frames) // 3)
    if len(words) == 1:
        return words, None
    cut = 2 * len(words) // 3
    return words.part(0, cut), words.part(cut, len(words))
