"""The first models: each class's paths, and a first guess at which frames each state owns."""

import logging
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from recognizer.core.sequences import Sequences
from recognizer.emissions import Emissions
from recognizer.hmm.compose import either
from recognizer.hmm.graph import Graph, GraphPack
from recognizer.hmm.hmm_set import ClassGraphs, HmmSet
from recognizer.hmm.topology import ergodic, left_right
from recognizer.hmm.transitions import TransitionBuilder
from recognizer.progress import track
from recognizer.training.examples import Examples
from recognizer.training.job import Job
from recognizer.training.reestimation.statistics import Share, total
from recognizer.training.start.banks import flat_emissions
from recognizer.training.start.segmentation import equal_runs, similar_runs
from recognizer.training.start.styles import find_styles
from recognizer_features.quantiser import Quantiser

logger = logging.getLogger(__name__)

UNOWNED = -1
_MOST_AUTO_STATES = 120
_RANDOM_FRAMES_A_STATE = 8


class Draft:
    """Graphs under construction. `owners` (frames,) is the density that each frame will start."""

    def __init__(self, job: Job, examples: Examples, base: HmmSet | None = None) -> None:
        self.job, self.examples = job, examples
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

    def finish(self, graphs: ClassGraphs, emissions: Emissions | None = None) -> HmmSet:
        """Start each density from the frames that it owns. One that owns none stays as it is."""
        if emissions is None:
            emissions = flat_emissions(self.job, self.examples, self.densities)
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
            frames = np.r_[tuple(words)]
            chosen = self._rng.permutation(frames)[: _RANDOM_FRAMES_A_STATE * count]
            self.owners[chosen] = np.resize(densities, len(chosen))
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
        if recipe.topology == "ergodic":
            return ergodic(densities, self.table)
        return left_right(densities, self.table, skips=recipe.topology == "bakis")

    def _states(self, label: str, members: np.ndarray) -> int:
        recipe, lengths = self.job.recipe, np.diff(self.examples.spans[members])
        typical = int(np.median(lengths))
        if recipe.states == "auto":
            count = min(round(typical / recipe.frames_per_state), _MOST_AUTO_STATES)
            return max(count, min(typical, 2))
        if isinstance(recipe.states, str):
            # Imported here because it starts models of each size through this module.
            from recognizer.training.start.order import choose_states

            words = Sequences.pack(self.examples.sequences.frames[self._words[m]] for m in members)
            return choose_states(self.job, words)
        room = lengths.sum() if recipe.topology == "ergodic" else typical
        if recipe.states > room:
            message = "class %r gets %d states, not %d: its samples have too few frames"
            logger.warning(message, label, room, recipe.states)
        return int(min(recipe.states, room))

    def _own_clusters(self, frames: np.ndarray, densities: np.ndarray) -> None:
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


def start_words(job: Job, examples: Examples) -> HmmSet:
    """One model of its own for each class."""
    draft = Draft(job, examples)
    classes = track(examples.by_class().items(), "Starting the models", len(job.labels))
    words = [draft.word(job.labels[target], members) for target, members in classes]
    return draft.finish(ClassGraphs(GraphPack.of(words), draft.silence()))
