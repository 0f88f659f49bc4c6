"""What the networks learn from: sequences with a target for every frame, real or made up."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from recognizer.hmm.hmm_set import HmmSet
from recognizer.hmm.sampling import sample_path
from recognizer.runtime.workers import Workers
from recognizer.training.examples import Examples, Shard
from recognizer.training.networks.minibatches import NO_WORD, AlignedExamples
from recognizer_features.base.sums import add_rows
from recognizer_features.frontend import StreamingFrontEnd
from recognizer_features.pipeline import FeaturePipeline

_NOISE_SHARE = 0.03
_NOISE_SECONDS = np.array([0.08, 0.8])
_MOST_REHEARSALS = 2000


class FrameAlignment(NamedTuple):
    frames: np.ndarray  # (frames, dims)
    densities: np.ndarray  # (frames,)
    word: int  # the class, or NO_WORD


def output_targets(hmms: HmmSet) -> np.ndarray:
    """(densities,) an output of its own for each, but one last output for all of silence."""
    spoken = ~hmms.graphs.is_silence(np.arange(len(hmms.emissions)))
    return np.where(spoken, spoken.cumsum() - 1, spoken.sum())


def forced_alignments(hmms: HmmSet, examples: Examples, workers: Workers) -> list[FrameAlignment]:
    """Each example, along its best path through its own class."""
    parts = workers.map(_align_shard, examples.shards(), hmms)
    return [alignment for part in parts for alignment in part]


def _align_shard(shard: Shard, hmms: HmmSet) -> list[FrameAlignment]:
    scores, path = hmms.align(*shard, best_path=True)
    target, sequences = shard
    assert not isinstance(target, tuple)  # networks learn single words
    paths = np.split(scores.densities[path.occupancy.argmax(axis=0)], sequences.offsets[1:-1])
    return [FrameAlignment(*pair, target) for pair in zip(sequences, paths, strict=True)]


def noise_alignments(
    hmms: HmmSet, pipeline: FeaturePipeline, examples: int, rng: np.random.Generator
) -> Iterator[FrameAlignment]:
    """Noise by itself, which the front end raises to the level of speech, to be called silence."""
    frontend, silence = pipeline.frontend, hmms.graphs.silence
    if isinstance(frontend, StreamingFrontEnd) and frontend.background and silence is not None:
        fewest, most = np.rint(_NOISE_SECONDS * frontend.frame_rate).astype(int)
        for count in rng.integers(fewest, most, int(_NOISE_SHARE * examples)):
            frames = pipeline.finish(frontend.background(count, rng))
            yield FrameAlignment(frames, np.full(count, silence.densities[0]), NO_WORD)


def mean_frames(alignments: Sequence[FrameAlignment], densities: int) -> np.ndarray:
    """(densities, dims) the mean of each density's frames; 0 if it has none."""
    sums = np.zeros((densities, alignments[0].frames.shape[1]))
    for frames, path, _ in alignments:
        add_rows(frames, path.astype(np.intp), sums)
    counts = np.bincount(
        np.concatenate([each.densities for each in alignments]), minlength=densities
    )
    return (sums / counts.clip(1)[:, None]).astype(np.float16)


def rehearsals(
    hmms: HmmSet,
    alignments: Sequence[FrameAlignment],
    templates: np.ndarray,
    rng: np.random.Generator,
) -> Iterator[FrameAlignment]:
    """Stand-ins for the classes that `alignments` lack, so that a network does not forget them.

    Each is a real one with the `templates` (densities, dims) of its word swapped for those of
    an absent class. The voice's texture and the background stay, so they give nothing away.
    """
    present = {alignment.word for alignment in alignments}
    absent = np.array([word for word in range(len(hmms.graphs)) if word not in present], int)
    count = min(len(absent) * len(alignments) // len(present), _MOST_REHEARSALS)
    for word in np.resize(rng.permutation(absent), count).tolist():
        frames, path, _ = alignments[int(rng.integers(len(alignments)))]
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
        yield FrameAlignment(frames[order] + (padded[:-2] + change + padded[2:]) / 3, swapped, word)


def pack(hmms: HmmSet, alignments: Sequence[FrameAlignment], first_input: int) -> AlignedExamples:
    targets = output_targets(hmms)
    silence = np.count_nonzero(~hmms.graphs.is_silence(np.arange(len(targets))))
    words = np.array([alignment.word for alignment in alignments])
    present = np.unique(words[words != NO_WORD])
    members = np.zeros((silence + 1, len(present)), np.float32)
    for column, word in enumerate(present):
        members[targets[hmms.graphs.words[word].densities], column] = 1
    paths = [targets[alignment.densities] for alignment in alignments]
    spoken = [path != silence for path in paths]
    inputs = [alignment.frames[:, first_input:] for alignment in alignments]
    return AlignedExamples(
        inputs=np.concatenate(inputs, dtype=np.float16),
        lengths=np.array([len(path) for path in paths]),
        targets=np.concatenate(paths),
        spans=np.array([(each.argmax(), len(each) - each[::-1].argmax()) for each in spoken]),
        classes=np.where(words == NO_WORD, NO_WORD, np.searchsorted(present, words)),
        members=members,
        spectral=first_input > 0,
    )
