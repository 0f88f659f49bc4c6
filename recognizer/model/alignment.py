"""Forced alignment: where the words, units and states of a known label fall in a sample."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any

import numpy as np

from recognizer.corpus.kinds import load_as
from recognizer.decoding.batch import Batch
from recognizer.decoding.classifier import Classifier, Evidence
from recognizer.decoding.rejection import Rejection
from recognizer.errors import InputError
from recognizer.model.online_decoder import OnlineDecoder, read_chunks
from recognizer.results import Aligned
from recognizer.search.grammar import Grammar
from recognizer_features.frontend import StreamingFrontEnd
from recognizer_features.pipeline import FeaturePipeline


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
        return [self._path(target, batch, evidence, positions) for target in targets]

    def string(self, sample: Any, said: Sequence[int]) -> list[Aligned]:
        """Each of the words `said`. The search places them, in bounded memory at any length."""
        rate, chunks = read_chunks(self.kind, sample)
        grammar = Grammar.chain(self.labels, said)
        decoder = OnlineDecoder(self.pipeline, self.classifier, grammar, rate, forced=True)
        paths = list(self._words(decoder, chunks))
        if len(paths) < len(said):
            raise InputError(f"it is too short for these {len(said)} words, or far from them")
        return paths

    def _words(self, decoder: OnlineDecoder, chunks: Iterator[np.ndarray]) -> Iterator[Aligned]:
        scorer, stop = decoder.scorer, 0
        for segment, next_start in chain(
            chain.from_iterable(map(decoder.push, chunks)), decoder.finish()
        ):
            if segment is None:
                continue
            if segment.start < scorer.oldest:
                raise InputError(f"{self.labels[segment.label]!r} lasts too long for one word")
            evidence, stop = decoder.weigh(segment, stop, next_start), segment.stop
            batch = Batch.of([scorer.frames(segment.start, stop)], [None], self.pipeline)
            positions = np.array([*map(scorer.frontend.boundary, range(segment.start, stop))])
            yield self._path(segment.label, batch, evidence, positions)

    def _path(
        self, target: int, batch: Batch, evidence: Evidence, positions: np.ndarray
    ) -> Aligned:
        hmms, frontend = self.classifier.hmms, self.pipeline.frontend
        _, best = hmms.decode(target, batch.sequences)
        states, units = hmms.graphs.describe(target, best.states_of(len(batch.sequences.frames)))
        confidence = self.rejection.confidences(evidence)[evidence.candidates == target].sum()
        path = Aligned(self.labels[target], float(confidence), positions, states, units)
        if not isinstance(frontend, StreamingFrontEnd):
            return path
        # A sample's frames are put on the grid of a stream's, so both give the same times.
        origin, step = frontend.boundary(0), frontend.boundary(1) - frontend.boundary(0)
        first = int((positions[0] - origin) / step + 1e-6)
        edges = map(frontend.boundary, range(first, first + len(positions) + 1))
        return replace(path, edges=np.array([*edges]))
