"""Finding the words of endless input: a search places them, and the classifier weighs each."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

from recognizer.corpus import Clip, stream_audio
from recognizer.corpus.kinds import KINDS, load_as
from recognizer.decoding.batch import Batch
from recognizer.decoding.classifier import Classifier, Evidence
from recognizer.hmm.graph import OUTSIDE, Graph
from recognizer.model.online_scorer import OnlineScorer
from recognizer.search.beam import BeamSearch, Replay, Segment, build_network
from recognizer.search.grammar import Grammar
from recognizer_features.pipeline import FeaturePipeline

# Frames are far from independent, so their scores count for less than the grammar's weights.
_ACOUSTIC_SCALE = 10.0  # for a second of them
_WORD_COST = 3.0
_BACKOFF_COST = 3.0
# Densities with a score range are scaled by it, and their transitions count for little, having
# learned the slow pace of lone takes. A fluent word also loses its edges to its neighbours, so it
# gets a bonus, without which a repeated word is heard once.
_PERFECT_SECOND = 80.0  # what a second of perfect frames gains over other talk
_TRANSITION_SCALE = 0.05
_WORD_BONUS = 25.0  # for a second of the word at its fastest, so splitting a phrase gains nothing
_RANGED_WORD_COST = 0.75  # so that a word of a frame or two gains nothing either
_LARGEST_PAID_LOOP = 10  # labels; each word of a larger loop would cost so much that short ones go
_BEAM = 100.0
_MOST_ACTIVE = 64  # words and nodes, and two more for each label
# A forced word may fit badly, and paths that hurry on through other talk may lead for long.
_FORCED_BEAM, _FORCED_ACTIVE = 1e6, 4096
# In seconds.
_PATIENCE, _LULL = 10.0, 0.5
_MARGIN = 0.1  # of pause on each side of a word, for a classifier that has silence states


class OnlineDecoder:
    """Follows `grammar` through input of `rate` hertz.

    Unless it is `forced`, a word that fits far better than the grammar's own is found in their
    place. The caller can then tell that no sentence was said. A `forced` one is used to `place`
    the words, and another to `replay` them.
    """

    def __init__(
        self,
        pipeline: FeaturePipeline,
        classifier: Classifier,
        grammar: Grammar,
        rate: int | None,
        *,
        top: int = 1,
        forced: bool = False,
    ) -> None:
        hmms, self._pipeline, self._classifier = classifier.hmms, pipeline, classifier
        self.scorer = OnlineScorer(pipeline, hmms, rate, forced=forced)
        frame_rate = self.scorer.frontend.frame_rate
        self._margin = 0 if hmms.graphs.silence is None else round(_MARGIN * frame_rate)
        self._lull = round(_LULL * frame_rate)
        if not (forced or grammar.is_loop):
            grammar = grammar.with_backoff(_BACKOFF_COST)
        graphs = [hmms.graphs.words[label] for label in range(len(grammar.labels))]
        if known := hmms.emissions.score_range:
            self._scale = _PERFECT_SECOND / frame_rate / (known.perfect - known.chance)
            # Forced paths all end with the same words, so it would only favour those that hurry.
            bonus = 0.0 if forced else _WORD_BONUS / frame_rate / _TRANSITION_SCALE
            graphs = [_with_final_weight(graph, bonus * graph.shortest) for graph in graphs]
            word_cost, scale = _RANGED_WORD_COST, _TRANSITION_SCALE
            if grammar.is_loop:
                word_cost -= math.log(max(len(graphs) / _LARGEST_PAID_LOOP, 1))
        else:
            self._scale = _ACOUSTIC_SCALE / frame_rate
            word_cost, scale = _WORD_COST, self._scale
        network = build_network(grammar, graphs, hmms.transitions, word_cost=word_cost, scale=scale)
        self.search: BeamSearch | Replay = BeamSearch(
            network,
            top,
            beam=_FORCED_BEAM if forced else _BEAM,
            most_active=_FORCED_ACTIVE if forced else _MOST_ACTIVE + 2 * len(graphs),
            patience=_PATIENCE * frame_rate,
            lull=self._lull,
            settles=not forced,
        )

    def place(self, chunks: Iterable[np.ndarray]) -> list[Segment]:
        """The best whole sentence in all the input. A word's best place may always be to come."""
        for scores, filler in self.scorer.all(chunks):
            self.search.advance(self._scale * scores, self._scale * filler)
        return [word for path in self.search.sentences()[:1] for word in path.segments]

    def replay(
        self, segments: Sequence[Segment], chunks: Iterable[np.ndarray]
    ) -> Iterator[tuple[Segment | None, int]]:
        """Like `push` and `finish` on all the input, for words that were placed in it before."""
        self.search = Replay(segments, self._lull)
        for chunk in chunks:
            yield from self.push(chunk)
        yield from self.finish()

    def push(self, chunk: np.ndarray) -> Iterator[tuple[Segment | None, int]]:
        """Each word that is settled, with the frame at which the next seems to begin.

        A block of frames that settles no word gives None.
        """
        return self._settled(self.scorer.push(chunk))

    def finish(self) -> Iterator[tuple[Segment | None, int]]:
        """Like `push`, for the rest of the best whole sentence."""
        yield from self._settled(self.scorer.finish())
        for path in self.search.sentences(unsettled=True)[:1]:
            yield from _with_next_starts(path.segments, self.search.frames)

    def weigh(self, segment: Segment, earliest: int, latest: int) -> Evidence:
        """The classifier's view of `segment` alone, with any margin kept within these frames."""
        start, stop = segment.start - self._margin, segment.stop + self._margin
        frames = self.scorer.isolated(max(start, earliest), min(stop, latest))
        return self._classifier.weigh(Batch.of([frames], [None], self._pipeline))

    def _settled(
        self, blocks: Iterator[tuple[np.ndarray, np.ndarray]]
    ) -> Iterator[tuple[Segment | None, int]]:
        for scores, filler in blocks:
            segments = self.search.advance(self._scale * scores, self._scale * filler)
            yield from _with_next_starts(segments or [None], self.search.next_start())


def _with_final_weight(graph: Graph, weight: float) -> Graph:
    """It is earned on leaving, so that a word that has only begun never leads the search."""
    return replace(graph, bias=graph.bias + weight * (graph.targets == OUTSIDE))


def _with_next_starts(segments: list[Any], last: int) -> Iterator[tuple[Segment | None, int]]:
    return zip(segments, [*(segment.start for segment in segments[1:]), last], strict=False)


def read_chunks(kind: str, sample: Any) -> tuple[int | None, Iterator[np.ndarray]]:
    """A sample's rate, if it has one, and its content. A file of sound is read block by block."""
    if isinstance(sample, Clip) and sample == Clip(sample.path):
        sample = sample.path
    if KINDS[kind].sampled and isinstance(sample, str | Path):
        first = next(blocks := stream_audio(sample))
        return first.rate, (block.samples for block in chain([first], blocks))
    loaded = load_as(kind, sample)
    return (loaded.rate, iter([loaded.samples])) if KINDS[kind].sampled else (None, iter([loaded]))
