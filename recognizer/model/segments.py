"""The confidence of each word that the search for a string has placed."""

import math
from typing import NamedTuple

import numpy as np

from recognizer.decoding.classifier import Evidence
from recognizer.decoding.rejection import Rejection
from recognizer.model.online_decoder import OnlineDecoder
from recognizer.search.beam import Segment
from recognizer.search.context import Decider
from recognizer.search.verification import Verification


class Judged(NamedTuple):
    segment: Segment
    evidence: Evidence
    confidences: np.ndarray  # (candidates,)


class SegmentJudge:
    """Speech on the pretrained front end is judged amid its neighbours, and all else alone."""

    def __init__(self, decoder: OnlineDecoder, rejection: Rejection) -> None:
        self._decoder, self._rejection, self._stop = decoder, rejection, 0
        self._decider: Decider | None = None
        self._segments: list[Segment] = []  # of the hypotheses that the decider holds
        if isinstance(rejection, Verification):
            prior = rejection.calibrator.string_prior
            self._decider = Decider(rejection, decoder.scorer.frames, lambda word, start: prior)

    @property
    def held_from(self) -> float:
        """Where the first word that is not yet judged begins."""
        return self._segments[0].start if self._segments else math.inf

    def take(self, segment: Segment | None, next_start: int) -> list[Judged]:
        """The words that can be judged, given the next if any, and where one may follow."""
        if segment:
            evidence = self._decoder.weigh(segment, self._stop, next_start)
            if not (self._decider and isinstance(self._rejection, Verification)):
                confidences = self._rejection.confidences(evidence)[0]
                # What is no word leaves its neighbours their margins.
                self._stop = segment.stop if confidences.max() >= 0.5 else self._stop
                return [Judged(segment, evidence, confidences)]
            ((hypothesis, _),) = self._rejection.hypotheses(evidence)
            self._decider.add(hypothesis._replace(start=segment.start, stop=segment.stop))
            self._segments.append(segment)
            self._stop = segment.stop
        return self._decided(next_start, ended=False)

    def finish(self) -> list[Judged]:
        return self._decided(self._decoder.search.frames, ended=True)

    def _decided(self, next_start: int, *, ended: bool) -> list[Judged]:
        judged, now = list[Judged](), self._decoder.search.frames
        for each in self._decider.advance(now, next_start, ended=ended) if self._decider else ():
            evidence = each.hypothesis.evidence
            assert evidence
            confidences = evidence.posteriors[0] * each.confidence
            judged.append(Judged(self._segments.pop(0), evidence, confidences))
        return judged
