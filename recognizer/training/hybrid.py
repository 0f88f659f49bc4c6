"""Adding networks to trained mixtures, taught by the mixtures' own alignments."""

from dataclasses import replace

import numpy as np

from recognizer.emissions.hybrid import Hybrid
from recognizer.emissions.network import Network
from recognizer.errors import UsageError
from recognizer.history import Stage
from recognizer.hmm.hmm_set import HmmSet
from recognizer.hmm.inference import align
from recognizer.progress import track
from recognizer.training.examples import Examples, Shard
from recognizer.training.job import Job
from recognizer.training.minibatches import AlignedExamples
from recognizer.training.network import BATCH, Course
from recognizer_features.audio import AudioFrontEnd

# Several small networks err less than one of their joint cost, and train on a thread each.
_NETWORKS = 4
_WIDTH = 80
_RATE = 0.01
_FEWEST_STEPS = 10
_STEPS_A_ROUND = 50
# Of the epochs, those that are left for going on with the held-out samples put back.
_SECOND_SHARE = 0.35
_NOISE_SHARE = 0.03
_MOST_TARGETS = 10_000


def add_network(
    job: Job, hmms: HmmSet, examples: Examples, held: Examples | None, trial: HmmSet | None
) -> HmmSet:
    """`hmms` as a hybrid. Samples are `held` out of a first run, whose `trial` a second resumes."""
    frontend = job.encoder.frontend
    spectral = isinstance(frontend, AudioFrontEnd) and frontend.log_mels
    first_input = sum(frontend.streams) if spectral else 0
    spoken = ~hmms.graphs.is_silence(np.arange(len(hmms.emissions)))
    if spoken.sum() > _MOST_TARGETS:
        raise UsageError(
            f"--emission hybrid takes at most {_MOST_TARGETS} states in all, and these classes"
            f" have {spoken.sum()}; use --emission gmm"
        )
    targets = np.where(spoken, spoken.cumsum() - 1, spoken.sum())
    aligned = _aligned(job, hmms, examples, targets, first_input)
    rngs = np.random.default_rng([job.seed, bool(trial)]).spawn(_NETWORKS)
    if trial and isinstance(trial.emissions, Hybrid):
        networks, share = trial.emissions.networks, _SECOND_SHARE
    else:
        typical = np.median(np.diff(examples.spans))
        stride = 4 if typical >= 28 else 2 if typical >= 14 else 1
        sizes = aligned.inputs.shape[1], _WIDTH, len(aligned.members)
        networks = tuple(Network.random(stride, *sizes, rng) for rng in rngs)
        share = 1 if held is None else 1 - _SECOND_SHARE

    steps = max(round(share * (job.recipe.epochs or 10) * len(examples) / BATCH), _FEWEST_STEPS)
    courses = [
        Course(each, aligned, steps, _RATE, rng) for each, rng in zip(networks, rngs, strict=True)
    ]
    name = "networks with the held-out samples" if trial else "networks"
    rounds = [range(steps)[at : at + _STEPS_A_ROUND] for at in range(0, steps, _STEPS_A_ROUND)]
    objective = [
        -sum(job.workers.map(Course.take, courses, part)) / len(courses)
        for part in track(rounds, f"Training: {name}", len(rounds))
    ]
    # The rate has fallen to nothing, so the networks have settled.
    job.history.append(Stage(name, tuple(objective), converged=True))
    networks = tuple(course.learner.network() for course in courses)
    weight = 0.9 if job.recipe.network_weight is None else job.recipe.network_weight
    return replace(hmms, emissions=Hybrid(hmms.emissions, networks, targets, first_input, weight))


def _best_densities(shard: Shard, hmms: HmmSet) -> np.ndarray:
    """(frames,) the density of each frame on its sequence's best path."""
    graph = hmms.graphs[shard.target]
    scores = hmms.emissions.score(shard.sequences, np.unique(graph.densities))
    occupancy = align(graph, hmms.transitions, scores, best_path=True).occupancy
    return scores.densities[occupancy.argmax(axis=0)]


def _aligned(
    job: Job, hmms: HmmSet, examples: Examples, targets: np.ndarray, first_input: int
) -> AlignedExamples:
    """The examples with each frame's target, and for recordings some that hold only noise."""
    sequences, frontend = examples.sequences, job.encoder.frontend
    silence = len(targets) - int(hmms.graphs.is_silence(np.arange(len(targets))).sum())
    present, classes = np.unique(examples.targets, return_inverse=True)
    members = np.zeros((silence + 1, len(present)), np.float32)
    for column, target in enumerate(present):
        members[targets[hmms.graphs.words[target].densities], column] = 1

    paths = job.workers.map(_best_densities, examples.shards(), hmms)
    states = targets[np.concatenate(list(paths))]
    spoken = np.split(states != silence, sequences.offsets[1:-1])
    spans = [(word.argmax(), len(word) - word[::-1].argmax()) for word in spoken]

    noises = []
    if isinstance(frontend, AudioFrontEnd) and hmms.graphs.silence is not None:
        rng = np.random.default_rng(job.seed)
        counts = rng.integers(8, 80, int(_NOISE_SHARE * len(examples)))
        noises = [job.encoder.finish(frontend.background(count, rng)) for count in counts]
    lengths = [len(noise) for noise in noises]
    inputs = [frames[:, first_input:] for frames in (sequences.frames, *noises)]
    return AlignedExamples(
        inputs=np.concatenate(inputs, dtype=np.float16),
        lengths=np.array([*sequences.lengths, *lengths]),
        targets=np.append(states, np.full(sum(lengths), silence)),
        spans=np.array([*spans, *((0, length) for length in lengths)]),
        classes=np.append(classes, np.full(len(noises), -1)),
        members=members,
        spectral=first_input > 0,
    )
