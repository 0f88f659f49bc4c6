"""From endless input to the scores of its frames, in blocks that do not depend on the chunks."""

from collections.abc import Iterable, Iterator

import numpy as np

from recognizer.core.sequences import Sequences
from recognizer.errors import UsageError
from recognizer.hmm.hmm_set import HmmSet
from recognizer_features.frontend import MEMORY_SECONDS, StreamingFrontEnd
from recognizer_features.pipeline import FeaturePipeline

_BLOCK_SECONDS = 0.1
# Where the densities cannot say what other talk scores, the filler gets the frame's best less a
# cost, which shrinks near the noise floor. That serves models with no silence states, and sounds
# that theirs never heard.
_FILLER_DECIBELS, _FILLER_COSTS = (3.0, 12.0), (1.0, 18.0)
# Forced words cannot be lost to a cheap filler, and would stretch over other talk if it is dear.
_FORCED_FILLER_COSTS = (1.0, 6.0)


def streaming_frontend(pipeline: FeaturePipeline) -> StreamingFrontEnd:
    if not isinstance(pipeline.frontend, StreamingFrontEnd):
        raise UsageError("strings of words in time need a model of audio or of your own frames")
    return pipeline.frontend


class OnlineScorer:
    """Scores input of `rate` hertz as it comes, and remembers its last `MEMORY_SECONDS`."""

    def __init__(
        self, pipeline: FeaturePipeline, hmms: HmmSet, rate: int | None, *, forced: bool = False
    ) -> None:
        self._costs = _FORCED_FILLER_COSTS if forced else _FILLER_COSTS
        self.frontend = streaming_frontend(pipeline)
        self._stream, self._pipeline = self.frontend.stream(rate), pipeline
        self._emissions, self._densities = hmms.emissions, np.arange(len(hmms.emissions))
        self._silent = hmms.graphs.is_silence(self._densities)
        self._block = max(round(_BLOCK_SECONDS * self.frontend.frame_rate), 1)
        self._memory = round(MEMORY_SECONDS * self.frontend.frame_rate)
        self._frames = np.zeros(0)  # the front end's, from number `_first` on
        self._first = self._scored = 0

    def push(self, chunk: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Each block that is ready, as scores (frames, densities) and the filler's (frames,)."""
        return self._blocks(self._stream.push(chunk), ahead=self._block + self._emissions.context)

    def finish(self) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        return self._blocks(self._stream.finish(), ahead=1)

    def all(self, chunks: Iterable[np.ndarray]) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        for chunk in chunks:
            yield from self.push(chunk)
        yield from self.finish()

    @property
    def oldest(self) -> int:
        """The first frame that may still be asked for."""
        return max(self._scored - self._memory, 0)

    def frames(self, start: int, stop: int) -> np.ndarray:
        """As many of these frames as are remembered."""
        return self._frames[max(start - self._first, 0) : max(stop - self._first, 0)]

    def isolated(self, start: int, stop: int) -> np.ndarray:
        """What the front end would extract from these frames' input, as far as it is remembered."""
        start = min(max(start, self.oldest), stop - 1)
        return self._stream.isolate(self.frames(start, stop), start)

    def _blocks(self, frames: np.ndarray, ahead: int) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        if len(frames):
            kept = self._frames[self.oldest - self._first :]
            self._frames = np.concatenate([kept, frames]) if len(kept) else frames
            self._first = self.oldest
        context = self._emissions.context
        while self._scored + ahead <= (known := self._first + len(self._frames)):
            start, self._scored = self._scored, min(self._scored + self._block, known)
            first = max(start - context, 0)
            around = self._pipeline.finish(self.frames(first, self._scored + context))
            scores = self._emissions.score(Sequences.pack([around]), self._densities).values
            scores = scores[:, start - first : self._scored - first]
            yield scores.T, self._filler(scores, self._stream.levels(start, self._scored))

    def _filler(self, scores: np.ndarray, levels: np.ndarray | None) -> np.ndarray:
        silence = scores[self._silent].max(axis=0, initial=-np.inf)
        if known := self._emissions.score_range:
            return np.maximum(known.chance, silence)
        cost = np.interp(np.inf if levels is None else levels, _FILLER_DECIBELS, self._costs)
        return np.maximum(scores.max(axis=0) - cost, silence)
