"""From trained plain models to richer kinds, which start as their equals and train on."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from recognizer.hmm.durations import Durations
from recognizer.hmm.expansion import (
    explicit_durations,
    mean_stays,
    state_pairs,
    sub_states,
    transition_durations,
)
from recognizer.hmm.graph import OUTSIDE, Graph, GraphPack
from recognizer.hmm.hmm_set import HmmSet
from recognizer.hmm.spellings import Spellings
from recognizer.hmm.transitions import TransitionBuilder
from recognizer.recipe import Recipe
from recognizer.training.job import Job, Trained
from recognizer.training.reestimation.likelihood import gather, iterate, maximise

SUB_STATES = 4
# Each new distribution is drawn toward the plain model's as if by this many visits.
_PRIOR_VISITS = 1.0
# Unless the recipe says, durations are modelled up to this many times a long mean stay.
_LONGEST_IN_MEAN_STAYS = 2.5
_LONGEST_RANGE = 4, 200
_DURATIONS_ON = {"states": explicit_durations, "transitions": transition_durations}
_NO_STAYS = np.zeros((0, 0), int)


def elaborate(job: Job, trained: Trained, shards: Sequence[Any]) -> Trained:
    """The models with the recipe's order, owner of densities and durations. Silence stays plain."""
    hmms, recipe, names = trained.hmms, job.recipe, []
    if recipe.order > 1 or recipe.emit_on == "transitions":
        # The pairs of pairs of states are triples, and so on.
        for _ in range(max(recipe.order - 1, 1)):
            plain, hmms = hmms, _rebuilt(hmms, partial(state_pairs, second_order=recipe.order > 1))
        if recipe.order > 1:
            names.append(f"order {recipe.order}")
        if recipe.emit_on == "transitions":
            hmms = _densities_on_arcs(hmms, plain)
            names.append("emissions on transitions")
    if recipe.duration in ("hsmm", "variable", "expanded"):
        hmms = _timed(hmms, recipe)
        names.append(f"{recipe.duration} durations")
    if recipe.duration == "hsmm":
        # The geometric start is outside some families, so it would count as a fall to leave it.
        hmms = maximise(hmms, gather(job, hmms, shards))
    if not names:
        return trained
    return iterate(job, replace(trained, hmms=hmms), shards, ", ".join(names))[0]


def _timed(hmms: HmmSet, recipe: Recipe) -> HmmSet:
    if recipe.duration == "expanded":
        return _rebuilt(hmms, partial(sub_states, count=SUB_STATES, loops=True))
    longest = recipe.max_duration or _longest_stay(hmms)
    if recipe.duration == "variable":
        return _rebuilt(hmms, partial(sub_states, count=longest, loops=False))
    stays, builder = [], _DURATIONS_ON[recipe.duration_on]

    def build(graph: Graph, probabilities: np.ndarray, table: TransitionBuilder) -> Graph:
        timed = builder(graph, probabilities, table, longest)
        stays.append(timed.stays)
        return timed.graph

    hmms = _rebuilt(hmms, build)
    assert isinstance(hmms.transitions, Durations)
    durations = replace(hmms.transitions, stays=np.vstack(stays), family=recipe.duration_family)
    return replace(hmms, transitions=durations)


def _longest_stay(hmms: HmmSet) -> int:
    means = [mean_stays(part, np.exp(part.weights(hmms.transitions))) for part in _parts(hmms)]
    long_mean = np.quantile(np.concatenate([[1.0], *means]), 0.9, method="higher")
    return int(np.clip(np.ceil(_LONGEST_IN_MEAN_STAYS * long_mean), *_LONGEST_RANGE))


def _rebuilt(
    hmms: HmmSet, build: Callable[[Graph, np.ndarray, TransitionBuilder], Graph]
) -> HmmSet:
    """`build` applied to every part, with a prior that keeps the new entries near their start."""
    old, table = hmms.transitions, TransitionBuilder(hmms.transitions)
    parts = [build(part, np.exp(part.weights(old)), table) for part in _parts(hmms)]
    new = table.build()
    kept = old.prior if isinstance(old, Durations) else old.pseudocount * (old.probabilities > 0)
    prior = np.concatenate([kept, _PRIOR_VISITS * new.probabilities[len(kept) :]])
    durations = Durations(
        new.probabilities, new.groups, prior=prior, stays=_NO_STAYS, family="table"
    )
    return replace(_with_parts(hmms, parts), transitions=durations)


def _densities_on_arcs(pairs: HmmSet, plain: HmmSet) -> HmmSet:
    """`pairs`, the `state_pairs` of `plain`, with a copy of its density for each way into a state.

    Arcs between the same two densities share a copy, so states that were tied remain so.
    """
    parts, silence = _parts(pairs), pairs.graphs.silence
    before = [
        np.append(p.densities, OUTSIDE)[p.sources[p.targets != OUTSIDE]] for p in _parts(plain)
    ]
    if silence is not None:
        parts, before = [*parts, silence], [*before, silence.densities]
    ends = np.stack([np.concatenate([part.densities for part in parts]), np.concatenate(before)])
    (originals, _), copies = np.unique(ends, axis=1, return_inverse=True)
    own = np.split(copies.ravel(), np.cumsum([len(part) for part in parts])[:-1])
    parts = [replace(part, densities=new) for part, new in zip(parts, own, strict=True)]
    graphs = replace(pairs.graphs, silence=None if silence is None else parts.pop())
    return _with_parts(HmmSet(graphs, pairs.transitions, pairs.emissions.select(originals)), parts)


def _parts(hmms: HmmSet) -> list[Graph]:
    """The graphs that own parameters: whole words, or the units that classes are spelled in."""
    words = hmms.graphs.words
    parts = words.units if isinstance(words, Spellings) else words
    return [parts[index] for index in range(len(parts))]


def _with_parts(hmms: HmmSet, parts: Sequence[Graph]) -> HmmSet:
    words, pack = hmms.graphs.words, GraphPack.of(parts)
    new = replace(words, units=pack) if isinstance(words, Spellings) else pack
    return replace(hmms, graphs=replace(hmms.graphs, words=new))
