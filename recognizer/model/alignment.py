"""Forced alignment: where the words, units and states of a known label fall in a sample."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from recognizer.corpus.kinds import KINDS, load_as
from recognizer.decoding.batch import Batch
from recognizer.decoding.classifier import Classifier
from recognizer.decoding.rejection import Rejection
from recognizer.errors import InputError
from recognizer.model.online_decoder import OnlineDecoder, read_chunks
from recognizer.model.online_scorer import OnlineScorer
from recognizer.model.segments import Judged, SegmentJudge
from recognizer.results import Aligned
from recognizer.search.beam import Segment
from recognizer.search.grammar import Grammar
from recognizer_features.frontend import StreamingFrontEnd
from recognizer_features.pipeline import FeaturePipeline


class _UnplacedError(InputError):
    """The search cannot place the words, though the sample is sound."""


@dataclass(frozen=True)
class Aligner:
    """The parts of a model that alignment needs."""

    labels: tuple[str, ...]
    kind: str
    pipeline: FeaturePipeline
    classifier: Classifier
    rejection: Rejection

    def whole(self, sample: Any, targets: Sequence[int] | slice) -> list[Aligned]:
        """All of `sample` through each of the classes `targets`, or of a slice of the best."""
        sample, frontend = load_as(self.kind, sample), self.pipeline.frontend
        batch = Batch.of([frontend.extract(sample)], [sample], self.pipeline)
        evidence, positions = self.classifier.weigh(batch), frontend.locate(sample)
        if isinstance(targets, slice):
            ranked = evidence.candidates[0, np.argsort(-evidence.logits[0], kind="stable")]
            targets = ranked[targets].tolist()
        confidences = self.rejection.confidences(evidence)
        return [
            replace(
                self._path(target, batch, positions),
                confidence=float(confidences[evidence.candidates == target].sum()),
            )
            for target in targets
        ]

    def word(self, sample: Any, target: int) -> list[Aligned]:
        """One word, wherever it lies. What is too short or too long for the search is all of it."""
        if not KINDS[self.kind].sampled:  # such frames are more often the word, with no pause
            (path,) = self.whole(sample, [target])
            if path.confidence >= self.rejection.threshold:
                return [path]
        with suppress(_UnplacedError):
            return self.string(sample, [target])
        return self.whole(sample, [target])

    def string(self, sample: Any, said: Sequence[int]) -> list[Aligned]:
        """Each of the words `said`. The sample is read twice, so that no frames need be kept."""
        rate, chunks = read_chunks(self.kind, sample)
        parts = self.pipeline, self.classifier, Grammar.chain(self.labels, said), rate
        if not (segments := OnlineDecoder(*parts, forced=True).place(chunks)):
            raise _UnplacedError(f"it is too short for these {len(said)} words, or far from them")
        decoder, paths, confidences = OnlineDecoder(*parts, forced=True), [], list[float]()
        judge = SegmentJudge(decoder, self.rejection)
        for segment, next_start in decoder.replay(segments, read_chunks(self.kind, sample)[1]):
            if segment:
                paths.append(self._placed(segment, decoder.scorer))
            confidences += map(_confidence, judge.take(segment, next_start))
        confidences += map(_confidence, judge.finish())
        return [replace(p, confidence=c) for p, c in zip(paths, confidences, strict=True)]

    def _placed(self, segment: Segment, scorer: OnlineScorer) -> Aligned:
        target, start, stop = segment
        if start < scorer.oldest:
            raise _UnplacedError(f"{self.labels[target]!r} lasts too long for one word")
        batch = Batch.of([scorer.frames(start, stop)], [None], self.pipeline)
        positions = np.array([*map(scorer.frontend.boundary, range(start, stop))])
        return self._path(target, batch, positions)

    def _path(self, target: int, batch: Batch, positions: np.ndarray) -> Aligned:
        """Its confidence is left at 0."""
        hmms, frontend = self.classifier.hmms, self.pipeline.frontend
        _, best = hmms.decode(target, batch.sequences)
        states, units = hmms.graphs.describe(target, best.states_of(len(batch.sequences.frames)))
        path = Aligned(self.labels[target], 0.0, positions, states, units)
        if not isinstance(frontend, StreamingFrontEnd):
            return path
        # A sample's frames are put on the grid of a stream's, so both give the same times.
        origin, step = frontend.boundary(0), frontend.boundary(1) - frontend.boundary(0)
        first = int((positions[0] - origin) / step + 1e-6)
        edges = map(frontend.boundary, range(first, first + len(positions) + 1))
        return replace(path, edges=np.array([*edges]))


def _confidence(word: Judged) -> float:
    """Of the label that was forced. It is rounded as a transcript's is."""
    own = word.evidence.candidates[0] == word.segment.label
    return round(float(word.confidences[own].sum()), 5)
