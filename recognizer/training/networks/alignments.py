"""What the networks learn from: sequences with a target for every frame, real or made up."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from recognizer.hmm.hmm_set import HmmSet
from recognizer.hmm.inference import align
from recognizer.hmm.sampling import sample_path
from recognizer.runtime.workers import Workers
from recognizer.training.examples import Examples, Shard
from recognizer.training.networks.minibatches import NO_WORD, AlignedExamples
from recognizer_features.base.sums import add_rows
from recognizer_features.frontend import StreamingFrontEnd
from recognizer_features.pipeline import Encoder

_NOISE_SHARE = 0.03
_NOISE_SECONDS = np.array([0.08, 0.8])
_MOST_REHEARSALS = 2000


class Lesson(NamedTuple):
    frames: np.ndarray  # (frames, dims)
    densities: np.ndarray  # (frames,)
    word: int  # the class, or NO_WORD


def output_targets(hmms: HmmSet) -> np.ndarray:
    """(densities,) an output of its own for each, but one last output for all of silence."""
    spoken = ~hmms.graphs.is_silence(np.arange(len(hmms.emissions)))
    return np.where(spoken, spoken.cumsum() - 1, spoken.sum())


def aligned_lessons(hmms: HmmSet, examples: Examples, workers: Workers) -> list[Lesson]:
    """Each example, along its best path through its own class."""
    parts = workers.map(_align_shard, examples.shards(), hmms)
    return [lesson for part in parts for lesson in part]


def _align_shard(shard: Shard, hmms: HmmSet) -> list[Lesson]:
    graph, sequences = hmms.graphs[shard.target], shard.sequences
    scores = hmms.emissions.score(sequences, np.unique(graph.densities))
    occupancy = align(graph, hmms.transitions, scores, best_path=True).occupancy
    paths = np.split(scores.densities[occupancy.argmax(axis=0)], sequences.offsets[1:-1])
    return [Lesson(*pair, shard.target) for pair in zip(sequences, paths, strict=True)]


def noise_lessons(
    hmms: HmmSet, encoder: Encoder, examples: int, rng: np.random.Generator
) -> Iterator[Lesson]:
    """Noise by itself, which the front end raises to the level of speech, to be called silence."""
    frontend, silence = encoder.frontend, hmms.graphs.silence
    if isinstance(frontend, StreamingFrontEnd) and frontend.background and silence is not None:
        fewest, most = np.rint(_NOISE_SECONDS * frontend.frame_rate).astype(int)
        for count in rng.integers(fewest, most, int(_NOISE_SHARE * examples)):
            frames = encoder.finish(frontend.background(count, rng))
            yield Lesson(frames, np.full(count, silence.densities[0]), NO_WORD)


def mean_frames(lessons: Sequence[Lesson], densities: int) -> np.ndarray:
    """(densities, dims) the mean of each density's frames; 0 if it has none."""
    sums = np.zeros((densities, lessons[0].frames.shape[1]))
    for frames, path, _ in lessons:
        add_rows(frames, path.astype(np.intp), sums)
    counts = np.bincount(np.concatenate([each.densities for each in lessons]), minlength=densities)
    return (sums / counts.clip(1)[:, None]).astype(np.float16)


def rehearsals(
    hmms: HmmSet, lessons: Sequence[Lesson], templates: np.ndarray, rng: np.random.Generator
) -> Iterator[Lesson]:
    """Stand-ins for the classes that `lessons` lack, so that a network does not forget them.

    Each is a real lesson with the `templates` (densities, dims) of its word swapped for those of
    an absent class. The voice's texture and the background stay, so they give nothing away.
    """
    present = {lesson.word for lesson in lessons}
    absent = np.array([word for word in range(len(hmms.graphs)) if word not in present], int)
    count = min(len(absent) * len(lessons) // len(present), _MOST_REHEARSALS)
    for word in np.resize(rng.permutation(absent), count).tolist():
        frames, path, _ = lessons[int(rng.integers(len(lessons)))]
        spoken = np.flatnonzero(~hmms.graphs.is_silence(path))
        graph = hmms.graphs.words[word]
        walk = graph.densities[sample_path(graph, hmms.transitions, rng)]
        played = np.linspace(spoken[0], spoken[-1], len(walk)).round().astype(int)
        before, after = np.arange(spoken[0]), np.arange(spoken[-1] + 1, len(path))
        order = np.concatenate([before, played, after])
        swapped = np.concatenate([path[before], walk, path[after]])
        change = templates[swapped].astype(np.float32) - templates[path[order]]
        # Real sounds glide from one state to the next.
        padded = np.pad(change, ((1, 1), (0, 0)), "edge")
        yield Lesson(frames[order] + (padded[:-2] + change + padded[2:]) / 3, swapped, word)


def pack(hmms: HmmSet, lessons: Sequence[Lesson], first_input: int) -> AlignedExamples:
    targets = output_targets(hmms)
    silence = np.count_nonzero(~hmms.graphs.is_silence(np.arange(len(targets))))
    words = np.array([lesson.word for lesson in lessons])
    present = np.unique(words[words != NO_WORD])
    members = np.zeros((silence + 1, len(present)), np.float32)
    for column, word in enumerate(present):
        members[targets[hmms.graphs.words[word].densities], column] = 1
    paths = [targets[lesson.densities] for lesson in lessons]
    spoken = [path != silence for path in paths]
    inputs = [lesson.frames[:, first_input:] for lesson in lessons]
    return AlignedExamples(
        inputs=np.concatenate(inputs, dtype=np.float16),
        lengths=np.array([len(path) for path in paths]),
        targets=np.concatenate(paths),
        spans=np.array([(each.argmax(), len(each) - each[::-1].argmax()) for each in spoken]),
        classes=np.where(words == NO_WORD, NO_WORD, np.searchsorted(present, words)),
        members=members,
        spectral=first_input > 0,
    )
