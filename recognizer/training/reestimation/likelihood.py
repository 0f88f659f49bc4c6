"""Maximum likelihood: Baum-Welch, segmental k-means, and growing mixtures by splitting."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from recognizer.hmm.hmm_set import HmmSet
from recognizer.model.history import Stage
from recognizer.progress import track
from recognizer.training.job import Job, Trained
from recognizer.training.reestimation.forward_only import expect_forward
from recognizer.training.reestimation.minimum_discrimination import expect_nearest
from recognizer.training.reestimation.statistics import Statistics, expect, total

# A mixture that is about to be split again need not be polished.
_ITERATIONS_BETWEEN_SPLITS = 4


def gather(job: Job, hmms: HmmSet, shards: Sequence[Any]) -> Statistics:
    """Statistics of `shards`, as `Workers.hold` returned them."""
    steps: dict[str, tuple[Any, ...]] = {
        "baum-welch": (expect, False),
        "segmental": (expect, True),
        "forward-only": (expect_forward,),
        "mdi": (expect_nearest, job.recipe.measurement_variance),
    }
    step, *settings = steps[job.recipe.training]
    return total(job.workers.map(step, shards, hmms, *settings, on="cluster"), hmms)


def maximise(hmms: HmmSet, statistics: Statistics) -> HmmSet:
    return replace(
        hmms,
        transitions=hmms.transitions.reestimate(statistics.transitions),
        emissions=hmms.emissions.reestimate(statistics.emissions),
    )


def iterate(
    job: Job, trained: Trained, shards: Sequence[Any], name: str, most: int | None = None
) -> tuple[Trained, Statistics | None]:
    """Re-estimate until the objective settles. Also returns the last statistics, if any."""
    most = job.recipe.iterations if most is None else min(most, job.recipe.iterations)
    objective: list[float] = []
    hmms, statistics, converged = trained.hmms, None, False
    for _ in track(range(most), f"Training: {name}", most):
        statistics = gather(job, hmms, shards)
        prior = hmms.emissions.log_prior() + hmms.transitions.log_prior()
        objective.append((statistics.log_likelihood + prior) / statistics.frames)
        hmms = maximise(hmms, statistics)
        converged = len(objective) > 1 and objective[-1] - objective[-2] < job.recipe.tolerance
        if converged:
            break
    return trained.then(hmms, Stage(name, tuple(objective), converged)), statistics


def grow(job: Job, trained: Trained, shards: Sequence[Any]) -> Trained:
    """Train, then double the components of the densities that have the data for it, and so on."""
    recipe = job.recipe
    trained, statistics = iterate(job, trained, shards, recipe.training)
    components = 1
    while statistics and components < recipe.mixtures:
        components = min(2 * components, recipe.mixtures)
        hmms = trained.hmms
        split = hmms.emissions.split(statistics.emissions, components, recipe.frames_per_component)
        if split is hmms.emissions:
            break
        most = _ITERATIONS_BETWEEN_SPLITS if components < recipe.mixtures else None
        name = f"up to {components} components"
        trained = replace(trained, hmms=replace(hmms, emissions=split))
        trained, statistics = iterate(job, trained, shards, name, most)
    return trained
