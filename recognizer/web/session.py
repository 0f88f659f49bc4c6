"""The Python that runs in the worker: the calls of `recognizer.js`, made on the run-only core."""

import json
import os
import sys
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from recognizer.api.answers import Answer, isolated_answers, string_answer
from recognizer.api.handwriting import StrokeStream
from recognizer.api.listening import live_stream
from recognizer.api.spotting import FALSE_ALARMS, KeywordStream
from recognizer.api.transcription import transcribe
from recognizer.corpus.audio.mixing import Mixer
from recognizer.corpus.limits import CLIP_SECONDS, POINTS, SAMPLE_RATES
from recognizer.errors import InputError, RecognizerError, UsageError
from recognizer.model import Model
from recognizer.results import fields_of
from recognizer.search.grammar import Grammar
from recognizer.web.packing import packed
from recognizer_features.samples import Audio, Ink


class Session:
    """One model, and its streams by number."""

    def __init__(self) -> None:
        self._streams: dict[int, KeywordStream] = {}
        # A line that has only grown since the last call costs just its new strokes.
        self._line = lru_cache(maxsize=1)(self._new_line)

    def call(self, method: str, arguments: str, data: Any = None) -> str:
        """JSON in and out. `data` is a typed array of JavaScript's."""
        named = json.loads(arguments) | ({"data": data.to_bytes()} if data is not None else {})
        try:
            return json.dumps({"result": getattr(self, method)(**named)})
        except RecognizerError as error:
            return json.dumps({"error": str(error)})

    def load(self, data: bytes) -> dict[str, Any]:
        (path := Path("model")).write_bytes(data)
        model = self._model = Model.load(path)
        path.unlink()
        self._line.cache_clear()
        return {"labels": model.labels, "kind": model.kind, "canListen": model.can_spot}

    def recognize(
        self,
        rows: list[Any] | None = None,
        data: bytes = b"",
        rate: int = 0,
        channels: int = 1,
        top: int = 5,
        threshold: float | None = None,
        connected: bool = False,
        grammar: str | None = None,
        right_to_left: bool = False,
    ) -> Answer:
        """`rows` are strokes or the user's own frames. Without them, `data` is sound."""
        model = self._model
        sample = _clip(data, rate, channels) if rows is None else self._drawing_or_frames(rows)
        if not (connected or grammar or right_to_left):
            [answer] = isolated_answers(model, [("", sample)], top, threshold, jobs=1)
        elif model.kind == "ink" or right_to_left:
            line = self._line(grammar, threshold, top, right_to_left)
            answer = string_answer("", line.read(sample))
        else:
            sentences = self._grammar(grammar)
            said = transcribe(model, sample, sentences, threshold=threshold, top=top)
            answer = string_answer("", said)
        if "error" in answer:
            raise InputError(answer["error"])
        del answer["source"]
        return answer

    def open(
        self,
        stream: int,
        rate: int,
        false_alarms: float = FALSE_ALARMS,
        wake: str | list[str] | None = None,
        grammar: str | None = None,
    ) -> None:
        _check_rate(rate)
        self._streams[stream] = live_stream(
            self._model, rate, false_alarms, wake, self._grammar(grammar)
        )

    def feed(self, stream: int, data: bytes) -> list[dict[str, Any]]:
        if stream not in self._streams:
            raise UsageError("the stream is finished; make a new one for more input")
        return list(map(fields_of, self._streams[stream].feed(np.frombuffer(data, np.float32))))

    def finish(self, stream: int) -> list[dict[str, Any]]:
        ended = self._streams.pop(stream, None)
        return list(map(fields_of, ended.finish())) if ended else []

    def _drawing_or_frames(self, rows: list[Any]) -> Any:
        if self._model.kind == "frames":
            return rows
        ink = Ink(tuple(rows))
        if sum(map(len, ink.strokes)) > POINTS:
            raise InputError(f"the ink is over the limit of {POINTS:,} points")
        return ink

    def _grammar(self, text: str | None) -> Grammar | None:
        return Grammar.parse(text, self._model.without_sounds.labels) if text else None

    def _new_line(
        self, grammar: str | None, threshold: float | None, top: int, right_to_left: bool
    ) -> StrokeStream:
        sentences = self._grammar(grammar)
        return StrokeStream(
            self._model, sentences, threshold=threshold, top=top, right_to_left=right_to_left
        )


def _check_rate(rate: int) -> None:
    lowest, highest = SAMPLE_RATES
    if not isinstance(rate, int) or not lowest <= rate <= highest:
        raise InputError(f"the rate must be a whole number from {lowest:,} to {highest:,} Hz")


def _clip(data: bytes, rate: int, channels: int) -> Audio:
    _check_rate(rate)
    samples = np.frombuffer(data, np.float32)
    if len(samples) > CLIP_SECONDS * rate * channels:
        raise InputError(f"the clip is over the limit of {CLIP_SECONDS} seconds; use a stream")
    return Audio(Mixer(channels, rate).mix(samples.reshape(channels, -1)), rate)


def new_bytecode() -> bytes | None:
    """All that is compiled, if some is new. What the browser already keeps has the time 0."""
    paths = sorted(Path(str(sys.pycache_prefix)).rglob("*.pyc"))
    if not (fresh := [path for path in paths if path.stat().st_mtime]):
        return None
    for path in fresh:
        os.utime(path, (0, 0))
    return packed({str(path): path.read_bytes() for path in paths})
