"""Fitting one HMM: afresh, with the defaults that its data call for, or from given parameters."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from recognizer.api.sequence_sets import Given
from recognizer.api.single_start import (
    LONG_FRAMES,
    SingleJob,
    choose_shape,
    drafted,
    ergodic_start,
    examples_of,
    excerpt,
    left_right_start,
    likeliest,
)
from recognizer.core.sequences import Sequences
from recognizer.emissions import FAMILIES, Family
from recognizer.emissions.full import FullGaussianMixtures
from recognizer.emissions.gaussian import GaussianMixtures
from recognizer.emissions.given import recentring
from recognizer.emissions.multinomial import MultinomialMixtures
from recognizer.emissions.spherical import SphericalMixtures
from recognizer.emissions.tied import TiedMixtures
from recognizer.errors import UsageError
from recognizer.hmm.chain import moving_entries
from recognizer.hmm.hmm_set import HmmSet
from recognizer.hmm.transitions import Transitions
from recognizer.modalities.combinations import check_combination
from recognizer.modalities.planning import complete
from recognizer.modalities.survey import Survey
from recognizer.progress import listening
from recognizer.recipe import Recipe
from recognizer.runtime.workers import Workers
from recognizer.training.examples import Examples, Shard
from recognizer.training.job import Job, Trained
from recognizer.training.reestimation.likelihood import gather, iterate
from recognizer.training.reestimation.narrowing import iterate_recentred, narrow
from recognizer.training.stages import fit_likelihood
from recognizer.training.start.draft import Start
from recognizer.training.start.order import choose_states
from recognizer_features.pipeline import FeaturePipeline
from recognizer_features.raw import RawFrontEnd, TitledFrames, titles_of

# One model is a tool for statistics, so its estimates stay close to plain maximum likelihood.
PLAIN = {
    "mixtures": 1,
    "frames_per_component": 10.0,
    "shrinkage": 0.01,
    "variance_floor": 1e-4,
    "iterations": 100,
    "tolerance": 1e-5,
}
# The densities that only a single model has, each with the recipe's word for the one it narrows.
VARIANTS: dict[Any, tuple[str, type[Family]]] = {
    "spherical": ("gmm", SphericalMixtures),
    "tied": ("full", TiedMixtures),
    "multinomial": ("poisson", MultinomialMixtures),
}
# An ergodic chain creeps up to its optimum, so it goes on until it gains so many nats in all.
_ERGODIC_ITERATIONS, _NATS_TO_SETTLE, _LEAST_TOLERANCE = 300, 0.01, 1e-7
# As shares of the data's variance: a state's that the prior would widen, and one that is none.
_NARROW, _NO_VARIANCE = 1e-3, 1e-12
_FRAMES_FOR_A_VARIANCE = 10  # for each column


class Settings(NamedTuple):
    """What the user asked for."""

    recipe: Recipe
    variant: type[Family] | None
    end: str | None
    restarts: int
    seed: int


def fit_afresh(
    settings: Settings, given: Given, workers: Workers
) -> tuple[Trained, Recipe, RawFrontEnd]:
    """The model, the recipe with every choice made, and the front end."""
    asked, count = settings.recipe, len(given.lengths)
    plain = {"duration": (None, "none"), "order": (None, 1), "emit_on": (None, "states")}
    rich = [name for name, values in plain.items() if getattr(asked, name) not in values]
    if rich and settings.end == "any":
        option = f"{rich[0]}={getattr(asked, rich[0])!r}"
        raise UsageError(f"a model with {option} must end in a final state")
    variant, criterion = settings.variant, asked.states
    if (
        variant
        and isinstance(criterion, str)
        and criterion not in ("auto", *variant.order_criteria)
    ):
        raise UsageError(
            f"with this emission, choose the states by bic or held-out, not {criterion}"
        )
    samples = given.arrays
    if len(samples) < count:
        samples = np.split(samples[0], given.lengths.cumsum()[:-1])
        samples[0] = TitledFrames.of(samples[0], titles_of(given.arrays[0]))
    survey = Survey("frames", samples, np.array([count]), 0, np.zeros(count))
    recipe, frontend = complete(asked.filled(**PLAIN), survey)
    assert isinstance(frontend, RawFrontEnd)
    if FAMILIES[recipe.emission].reads == "symbols" and not frontend.alphabet:
        raise UsageError("a discrete model reads symbols; make them with a Quantiser")
    sequences, pipeline = given.packed(frontend), FeaturePipeline(frontend)
    job = SingleJob(recipe, ("model",), pipeline, workers, settings.seed, variant=variant)

    # Those two starts count on the states being in order.
    if asked.topology is None and asked.init not in ("uniform", "flat"):
        topology, end = choose_shape(job, sequences)
        job = job.with_options(topology=topology)
    else:
        series = count == 1 and len(sequences.frames) > LONG_FRAMES
        end = "any" if series and recipe.topology == "ergodic" else "final"
    if job.recipe.topology == "ergodic":
        job = _ergodic(job, asked, sequences)
        check_combination(job.recipe)
    end = settings.end or ("final" if rich else end)
    job = replace(job, ends_anywhere=end == "any")
    screen = asked.init is None and asked.anneal is None
    trained = _fit_best(job, sequences, settings.restarts, screen)
    if recipe.variance_floor == PLAIN["variance_floor"]:  # Any other is the user's choice.
        shards = Examples.whole(sequences).shards()
        trained = narrow(job, trained, shards)
        if recipe.shrinkage == PLAIN["shrinkage"]:
            trained = _free_narrowest(job, trained, shards)
    return trained, job.recipe, frontend


def _free_narrowest(job: Job, trained: Trained, shards: list[Shard]) -> Trained:
    """Scale the floor and the prior down to the narrowest Gaussian, such as a motor's at rest."""
    bank = trained.hmms.emissions
    if not isinstance(bank, GaussianMixtures | FullGaussianMixtures):
        return trained
    if bank.relative_variances().min() > _NARROW:  # Most fits are spared a pass.
        return trained
    plain: Any = recentring(replace(bank, floor=_NO_VARIANCE / 100))
    counts = gather(job, replace(trained.hmms, emissions=recentring(bank)), shards).emissions
    known = counts.rows[..., -1] >= _FRAMES_FOR_A_VARIANCE * len(bank.centre)
    shares = plain.reestimate(counts, smooth=False).relative_variances()[known]
    if (least := float(shares.min(where=shares > _NO_VARIANCE, initial=1))) > _NARROW:
        return trained
    floor = max(bank.floor * least, _NO_VARIANCE)
    bank = replace(bank, floor=floor, shrinkage=bank.shrinkage * least)
    trained = replace(trained, hmms=replace(trained.hmms, emissions=bank))
    return iterate_recentred(job, trained, shards, "with a lower variance floor")


def resume(job: Job, earlier: Trained, sequences: Sequences, fixed: set[str]) -> Trained:
    """Carry on from `earlier`, and keep its "start", "transitions" or other `fixed` parameters."""
    hmms, chain = earlier.hmms, {"start", "transitions"}
    moving = moving_entries(hmms.graphs[0], hmms.transitions)
    kept = np.where(moving, "transitions" in fixed, "start" in fixed)

    def moved(table: Transitions, counts: np.ndarray) -> Transitions:
        new = table.reestimate(counts).probabilities
        return replace(table, probabilities=np.where(kept, table.probabilities, new))

    table: Any = _Holding(hmms.transitions, moved)
    bank: Any = _Holding(
        recentring(hmms.emissions),
        lambda bank, counts: bank.reestimate_except(counts, fixed - chain),
    )
    held = replace(earlier, hmms=HmmSet(hmms.graphs, table, bank))
    trained, _ = iterate(job, held, Examples.whole(sequences).shards(), job.recipe.training)
    table, bank = trained.hmms.transitions, trained.hmms.emissions
    return replace(trained, hmms=HmmSet(hmms.graphs, table.part, recentring(bank.part, on=False)))


@dataclass(frozen=True, eq=False)
class _Holding:
    """A table of transitions or a bank of densities, that is re-estimated by `update`."""

    part: Any
    update: Callable[[Any, Any], Any]

    def reestimate(self, counts: Any) -> "_Holding":
        return replace(self, part=self.update(self.part, counts))

    def __len__(self) -> int:
        return len(self.part)

    def __getattr__(self, name: str) -> Any:
        return getattr(self.part, name)


def _ergodic(job: SingleJob, asked: Recipe, sequences: Sequences) -> SingleJob:
    """With the defaults of an ergodic chain, and its number of states."""
    states, frames = job.recipe.states, len(sequences.frames)
    if states == "auto":  # The length of a sequence says nothing of how many there are.
        states = choose_states(job.with_options(states="bic"), excerpt(job, sequences)[0])
    elif isinstance(states, str):
        states = choose_states(job, sequences)
    chosen = asked.filled(
        iterations=_ERGODIC_ITERATIONS,
        tolerance=float(np.clip(_NATS_TO_SETTLE / frames, _LEAST_TOLERANCE, PLAIN["tolerance"])),
        # No two symbols are nearer than others, so clusters of them would be arbitrary.
        init="random" if job.pipeline.alphabet else "segments",
    )
    options = {name: getattr(chosen, name) for name in ("iterations", "tolerance", "init")}
    return job.with_options(states=states, **options)


def _fit_best(job: SingleJob, sequences: Sequences, restarts: int, screen: bool) -> Trained:
    """The likeliest of `restarts` fits. With `screen`, each picks among starts too."""
    if restarts == 1:
        return _fit(job, sequences, screen)
    fits = job.workers.map(_restart, range(restarts), job, sequences, screen)
    return likeliest(fits)[1]


def _restart(
    number: int, job: SingleJob, sequences: Sequences, screen: bool
) -> tuple[float, Trained]:
    if number and screen and job.recipe.topology != "ergodic":
        # Cuts into runs are the same whatever the seed.
        job = job.with_options(init="uniform" if number == 1 else "random")
    job, shards = job.attempt(number), Examples.whole(sequences).shards()
    with listening(None):
        trained = _fit(job, sequences, screen)
    return gather(job, trained.hmms, shards).log_likelihood, trained


def _fit(job: SingleJob, sequences: Sequences, screen: bool) -> Trained:
    if screen and job.recipe.topology == "ergodic":
        start = ergodic_start(job, sequences)
    elif screen and (job.recipe.topology, job.recipe.init) == ("linear", "segments"):
        start = left_right_start(job, sequences)
    else:
        start = drafted(job, examples_of(job, sequences))
    return fit_likelihood(job, Examples.whole(sequences), Start(start))
