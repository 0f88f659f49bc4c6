"""Adding networks to trained mixtures, taught by the mixtures' own alignments."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from recognizer.emissions.hybrid import Hybrid
from recognizer.emissions.network import Network
from recognizer.errors import UsageError
from recognizer.hmm.hmm_set import HmmSet
from recognizer.model.history import Stage
from recognizer.progress import track
from recognizer.training.examples import Examples
from recognizer.training.job import Job, Trained
from recognizer.training.networks.alignments import (
    forced_alignments,
    mean_frames,
    noise_alignments,
    output_targets,
    pack,
    rehearsals,
)
from recognizer.training.networks.minibatches import AlignedExamples
from recognizer.training.networks.trainer import BATCH, Trainer

# Several small networks err less than one of their joint cost, and train on a thread each.
_NETWORKS = 4
_WIDTH = 80
_RATE = 0.01
# Of the epochs, those that are left for going on with the held-out samples put back.
_SECOND_SHARE = 0.35
_FEWEST_STEPS = 10
_STEPS_A_ROUND = 50
_MOST_TARGETS = 10_000

_ADAPTATION_RATE = 0.002
_ADAPTATION_EPOCHS = 6
_MOST_ADAPTATION_STEPS = 400


def add_network(
    job: Job, trained: Trained, examples: Examples, held: Examples | None, trial: HmmSet | None
) -> Trained:
    """The hybrid. Samples are `held` out of a first run, whose `trial` a second resumes."""
    hmms, recipe = trained.hmms, job.recipe
    if len(hmms.emissions) > _MOST_TARGETS:
        raise UsageError(
            f"--emission hybrid takes at most {_MOST_TARGETS} states in all, and these classes"
            f" have {len(hmms.emissions)}; use --emission gmm"
        )
    frontend, rng = job.pipeline.frontend, np.random.default_rng([job.seed, bool(trial)])
    alignments = forced_alignments(hmms, examples, job.workers)
    templates = mean_frames(alignments, len(hmms.emissions))
    alignments += noise_alignments(hmms, job.pipeline, len(alignments), rng)
    # The networks read the columns that the densities leave, if there are any.
    first_input = sum(frontend.streams) if templates.shape[1] > sum(frontend.streams) else 0
    aligned = pack(hmms, alignments, first_input)

    if trial and isinstance(trial.emissions, Hybrid):
        networks, share = trial.emissions.networks, _SECOND_SHARE
    else:
        typical = np.median(np.diff(examples.spans))
        stride = 4 if typical >= 28 else 2 if typical >= 14 else 1
        sizes = aligned.inputs.shape[1], _WIDTH, len(aligned.members)
        networks = tuple(Network.random(stride, *sizes, rng) for _ in range(_NETWORKS))
        share = 1 if held is None else 1 - _SECOND_SHARE
    steps = round(share * recipe.epochs * len(examples) / BATCH)
    name = "networks with the held-out samples" if trial else "networks"
    networks, stage = _fit(job, name, networks, aligned, steps, _RATE, rng)
    targets, weight = output_targets(hmms), recipe.network_weight
    hybrid = Hybrid(hmms.emissions, networks, targets, templates, first_input, weight)
    return trained.then(replace(hmms, emissions=hybrid), stage)


def adapt_network(job: Job, trained: Trained, examples: Examples) -> Trained:
    """Fine-tune a hybrid's networks on a few `examples`, rehearsing the classes that they lack.

    The states of a new class arrive sharing outputs with older states, and leave with their own.
    """
    hmms = trained.hmms
    old, rng = hmms.emissions, np.random.default_rng(job.seed)
    assert isinstance(old, Hybrid)
    targets = output_targets(hmms)
    lenders = np.full(len(targets) + 1, len(old.networks[0].bias) - 1)
    lenders[targets] = old.targets
    lenders = lenders[: targets.max() + 1 + (hmms.graphs.silence is None)]
    networks = [
        replace(n, weights=n.weights[:, lenders], bias=n.bias[lenders]) for n in old.networks
    ]

    alignments = forced_alignments(replace(hmms, emissions=old.mixtures), examples, job.workers)
    is_new = ~hmms.graphs.is_silence(np.arange(len(targets)))
    is_new[np.unique(old.targets, return_index=True)[1]] = False
    templates = np.where(is_new[:, None], mean_frames(alignments, len(targets)), old.templates)
    alignments += list(rehearsals(hmms, alignments, templates, rng))
    alignments += noise_alignments(hmms, job.pipeline, len(alignments), rng)
    steps = min(_ADAPTATION_EPOCHS * len(alignments) // BATCH, _MOST_ADAPTATION_STEPS)
    aligned = pack(hmms, alignments, old.first_input)
    name = "adapting the networks"
    tuned, stage = _fit(job, name, networks, aligned, steps, _ADAPTATION_RATE, rng)
    hybrid = replace(old, networks=tuned, targets=targets, templates=templates)
    return trained.then(replace(hmms, emissions=hybrid), stage)


def _fit(
    job: Job,
    name: str,
    networks: Sequence[Network],
    aligned: AlignedExamples,
    steps: int,
    rate: float,
    rng: np.random.Generator,
) -> tuple[tuple[Network, ...], Stage]:
    steps = max(steps, _FEWEST_STEPS)
    pairs = zip(networks, rng.spawn(len(networks)), strict=True)
    trainers = [Trainer(network, aligned, steps, rate, own_rng) for network, own_rng in pairs]
    rounds = [range(steps)[at : at + _STEPS_A_ROUND] for at in range(0, steps, _STEPS_A_ROUND)]
    objective = [
        -sum(job.workers.map(Trainer.take, trainers, part)) / len(trainers)
        for part in track(rounds, f"Training: {name}", len(rounds))
    ]
    # The rate has fallen to nothing, so the networks have settled.
    stage = Stage(name, tuple(objective), converged=True)
    return tuple(trainer.learner.network() for trainer in trainers), stage
