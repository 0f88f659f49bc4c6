"""The first models under construction: each class's paths, and which frames each state owns."""

import logging
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from recognizer.core.sequences import Sequences
from recognizer.emissions import Emissions
from recognizer.hmm.compose import either
from recognizer.hmm.graph import Graph, GraphPack
from recognizer.hmm.hmm_set import ClassGraphs, HmmSet
from recognizer.hmm.topology import ergodic, left_right
from recognizer.hmm.transitions import TransitionBuilder
from recognizer.progress import track
from recognizer.training.examples import Examples, Shard
from recognizer.training.job import Job
from recognizer.training.reestimation.statistics import Share, total
from recognizer.training.start.segmentation import equal_runs, similar_runs
from recognizer.training.start.styles import find_styles
from recognizer_features.quantiser import Quantiser

logger = logging.getLogger(__name__)

UNOWNED = -1
_MOST_AUTO_STATES = 120
_RANDOM_FRAMES_A_STATE = 8


class Start(NamedTuple):
    hmms: HmmSet
    synthetic: Sequence[Shard] = ()  # made-up examples, to be trained on beside the corpus


class Draft:
    """Graphs under construction. `owners` (frames,) is the density that each frame will start."""

    def __init__(
        self,
        job: Job,
        examples: Examples,
        base: HmmSet | None = None,
        choose_states: Callable[[Job, Sequences], int] | None = None,
    ) -> None:
        self.job, self.examples, self._choose_states = job, examples, choose_states
        self.table = TransitionBuilder(base.transitions if base else None)
        self.densities = len(base.emissions) if base else 0
        self.owners = np.full(len(examples.sequences.frames), UNOWNED, np.int32)
        self._rng = np.random.default_rng(job.seed)
        # Where each sequence's word lies among all frames.
        self._words = [
            slice(*span) for span in examples.spans + examples.sequences.offsets[:-1, None]
        ]

    def new_densities(self, count: int) -> np.ndarray:
        self.densities += count
        return np.arange(self.densities - count, self.densities, dtype=np.int32)

    def graph(self, densities: np.ndarray) -> Graph:
        """One path through `densities`, in the recipe's topology."""
        if self.job.recipe.topology == "ergodic":
            return ergodic(densities, self.table)
        return left_right(densities, self.table, jump=self.job.recipe.longest_jump)

    def scatter(self, frames: np.ndarray, densities: np.ndarray) -> None:
        """Start each of `densities` from a few of the `frames`, taken at random."""
        chosen = self._rng.permutation(frames)[: _RANDOM_FRAMES_A_STATE * len(densities)]
        self.owners[chosen] = np.resize(densities, len(chosen))

    def word(self, label: str, members: np.ndarray) -> Graph:
        """A class's graph, from the sequences at `members`: one path, or one for each style."""
        if self.job.recipe.topology != "parallel":
            return self._path(label, members)
        words = [self.examples.features.frames[self._words[member]] for member in members]
        styles = find_styles(words, self.job.recipe.styles, self.job.seed)
        groups = [members[styles == style] for style in np.unique(styles)]
        paths = [self._path(label, group) for group in groups]
        return either(paths, self.table.add(np.array([float(len(group)) for group in groups])))

    def silence(self) -> Graph | None:
        """States in any order for what lies around the words, each started from a cluster."""
        if not self.job.recipe.silence:
            return None
        outside = np.ones(len(self.owners), bool)
        for word in self._words:
            outside[word] = False
        densities = self.new_densities(self.job.recipe.silence)
        if outside.any():
            self._own_clusters(np.flatnonzero(outside), densities)
        return ergodic(densities, self.table)

    def whole_words(self) -> HmmSet:
        """One model of its own for each class."""
        labels = self.job.labels
        classes = track(self.examples.by_class().items(), "Starting the models", len(labels))
        words = [self.word(labels[target], members) for target, members in classes]
        return self.finish(ClassGraphs(GraphPack.of(words), self.silence()))

    def finish(self, graphs: ClassGraphs) -> HmmSet:
        """Start each density from the frames that it owns. One that owns none stays as it is."""
        job, frames = self.job, self.examples.sequences.frames
        modelled = frames[:, : sum(job.pipeline.frontend.streams)]
        emissions = job.family.start(modelled, self.densities, job.recipe, job.pipeline, job.seed)
        hmms = HmmSet(graphs, self.table.build(), emissions)
        if (self.owners == UNOWNED).all():
            return hmms
        shares = self.job.workers.map(_owned_counts, self._owned_shards(), emissions)
        return replace(hmms, emissions=emissions.reestimate(total(shares, hmms).emissions))

    def _path(self, label: str, members: np.ndarray) -> Graph:
        recipe, words = self.job.recipe, [self._words[member] for member in members]
        sources = [self.examples.sources[member // self.examples.variants] for member in members]
        marked = [self.job.boundaries.get(source.fingerprint) for source in sources]
        segments = [len(cuts) + 1 for cuts in marked if cuts is not None]
        count = int(np.bincount(segments).argmax()) if segments else self._states(label, members)
        densities = self.new_densities(count)

        if recipe.init == "random":
            self.scatter(np.r_[tuple(words)], densities)
        elif recipe.init == "segments" and recipe.topology == "ergodic" and not segments:
            self._own_clusters(np.r_[tuple(words)], densities)
        elif recipe.init != "flat":
            for word, cuts in zip(words, marked, strict=True):
                length = word.stop - word.start
                if cuts is not None and len(cuts) + 1 == count:
                    runs = np.searchsorted(cuts, (np.arange(length) + 0.5) / length)
                elif segments:
                    continue  # the marked samples alone say what the states are
                elif recipe.init == "segments":
                    runs = similar_runs(self.examples.features.frames[word], count)
                else:
                    runs = equal_runs(length, count)
                self.owners[word] = densities[runs]
        return self.graph(densities)

    def _states(self, label: str, members: np.ndarray) -> int:
        recipe, lengths = self.job.recipe, np.diff(self.examples.spans[members])
        typical = int(np.median(lengths))
        if recipe.states == "auto":
            count = min(round(typical / recipe.frames_per_state), _MOST_AUTO_STATES)
            return max(count, min(typical, 2))
        if isinstance(recipe.states, str):
            assert self._choose_states
            words = Sequences.pack(self.examples.sequences.frames[self._words[m]] for m in members)
            return self._choose_states(self.job, words)
        room = lengths.sum() if recipe.topology == "ergodic" else typical
        if recipe.states > room:
            message = "class %r gets %d states, not %d: its samples have too few frames"
            logger.warning(message, label, room, recipe.states)
        return int(min(recipe.states, room))

    def _own_clusters(self, frames: np.ndarray, densities: np.ndarray) -> None:
        if len(densities) == 1:
            self.owners[frames] = densities[0]
            return
        points = self.examples.features.frames[frames]
        clusters = Quantiser.fit(points, len(densities), seed=self.job.seed).encode(points)
        self.owners[frames] = densities[clusters[:, 0]]

    def _owned_shards(self) -> Iterator[tuple[Sequences, np.ndarray]]:
        """Each shard in which any frame has an owner, and its owners."""
        stop = 0
        for _, sequences in self.examples.shards():
            start, stop = stop, stop + len(sequences.frames)
            if (self.owners[start:stop] != UNOWNED).any():
                yield sequences, self.owners[start:stop]


def _owned_counts(shard: tuple[Sequences, np.ndarray], emissions: Emissions) -> Share:
    sequences, owners = shard
    densities = np.unique(owners[owners != UNOWNED])
    occupancy = (densities[:, None] == owners).astype(np.float32)
    counts = emissions.collect(emissions.score(sequences, densities), occupancy)
    return Share(0.0, 0, densities, counts, np.zeros((0, 1), int), np.zeros(0))
