"""Leaving a model listening for words and commands, on a microphone or a pipe."""

from collections.abc import Callable, Generator
from functools import partial
from pathlib import Path
from typing import BinaryIO

import numpy as np

from recognizer.api.spotting import (
    FALSE_ALARMS,
    KeywordStream,
    check_false_alarms,
    chunk_samples,
    detection_of,
    verification_of,
)
from recognizer.api.strings import as_grammar
from recognizer.corpus import stream_audio
from recognizer.corpus.audio.health import InputMonitor
from recognizer.corpus.audio.microphone import stream_microphone
from recognizer.corpus.records import clean_name
from recognizer.errors import UsageError
from recognizer.model import Model
from recognizer.model.online_scorer import streaming_frontend
from recognizer.results import Detection, Sentence
from recognizer.search.commands import AWAKE, Command, CommandSpotter
from recognizer.search.grammar import Grammar
from recognizer.search.vocabulary import Vocabulary
from recognizer_features.samples import Audio

_USUAL_RATE = 16_000
_BLOCK_SECONDS = 0.01  # so that no word waits for a block to fill
_AWAITED_AN_HOUR = 3600 / AWAKE  # the prior behind a command's confidence: one for each waking


class CommandStream:
    """Like a `KeywordStream`, but for commands.

    With `wake`, it gives that word, and others only in the few seconds after it. With `grammar`,
    a `Grammar` or a JSGF file, they come only as whole sentences, each as one `Sentence`.
    """

    def __init__(
        self,
        model: Model,
        rate: int,
        false_alarms: float = FALSE_ALARMS,
        *,
        wake: str | None = None,
        grammar: Grammar | str | Path | None = None,
    ) -> None:
        verification, frontend = verification_of(model), streaming_frontend(model.pipeline)
        check_false_alarms(false_alarms)
        self._model, self._rate, self._stream = model, rate, frontend.stream(rate)
        self._grammar, self._finished = as_grammar(grammar, model), False
        target = None if wake is None else _class_of(wake, model.labels)
        self._spotter = CommandSpotter(
            verification, false_alarms, self._grammar, target, frontend.frame_rate
        )

    def feed(self, chunk: np.ndarray | Audio) -> list[Detection]:
        """Take the next samples, (n,) or (n, 1) floats or integers. Gives what was found."""
        if self._finished:
            raise UsageError("the stream is finished; make a new one for more input")
        frames = self._stream.push(chunk_samples(chunk, self._rate))
        return list(map(self._detection, self._spotter.push(frames)))

    def finish(self) -> list[Detection]:
        """End the input, and give what `feed` has not."""
        if self._finished:
            return []
        self._finished = True
        commands = [*self._spotter.push(self._stream.finish()), *self._spotter.finish()]
        return list(map(self._detection, commands))

    def _detection(self, command: Command) -> Detection:
        prior = (_AWAITED_AN_HOUR,) if command.awaited else ()
        words = tuple(detection_of(self._model, word, *prior) for word in command.words)
        if self._grammar.is_loop or command.wakes:
            return words[0]
        text, start, end = " ".join(word.label for word in words), words[0].start, words[-1].end
        weakest = min(word.confidence for word in words), min(word.score for word in words)
        return Sentence(text, start, end, *weakest, words)


def _class_of(wake: str, labels: tuple[str, ...]) -> int:
    name = clean_name(wake) or ""
    alike = [label for label in labels if label.casefold() == name.casefold()]
    if name not in labels and len(alike) != 1:
        raise UsageError(Vocabulary(labels).lacking(name))
    return labels.index(name if name in labels else alike[0])


def live_stream(
    model: Model,
    rate: int,
    false_alarms: float = FALSE_ALARMS,
    wake: str | None = None,
    grammar: Grammar | str | Path | None = None,
) -> KeywordStream | CommandStream:
    """The cheaper of the two that does what is asked."""
    if wake is None and grammar is None:
        return KeywordStream(model, rate, false_alarms)
    return CommandStream(model, rate, false_alarms, wake=wake, grammar=grammar)


def listen(
    model: Model,
    source: str | BinaryIO | None = None,
    *,
    rate: int | None = None,
    device: str | int | None = None,
    wake: str | None = None,
    grammar: Grammar | str | Path | None = None,
    false_alarms: float = FALSE_ALARMS,
    on_audio: Callable[[Audio], None] | None = None,
) -> Generator[Detection, None, None]:
    """Each word or command as it is said, for as long as the input lasts.

    With no `source`, it hears the microphone `device`. A binary stream, or "-" for standard input,
    holds an audio file, or else 16-bit little-endian mono PCM at `rate` (16,000 Hz by default).
    `on_audio` is shown each block. Faults of the input are logged as warnings.
    """
    if source is not None and device is not None:
        raise UsageError("listen to a device or to a pipe, not both")
    grammar = None if grammar is None else as_grammar(grammar, model)
    open_stream = partial(live_stream, model, false_alarms=false_alarms, wake=wake, grammar=grammar)
    open_stream(rate or _USUAL_RATE)  # to refuse what is wrong now, and not at the first sound

    def detections() -> Generator[Detection, None, None]:
        stream, monitor = None, InputMonitor()
        if source is None:
            blocks = stream_microphone(device, rate)
        else:
            blocks = stream_audio(source, _BLOCK_SECONDS, rate or _USUAL_RATE)
        for block in blocks:
            stream = stream or open_stream(block.rate)
            monitor.check(block)
            if on_audio:
                on_audio(block)
            yield from stream.feed(block)
        yield from stream.finish() if stream else ()

    return detections()
