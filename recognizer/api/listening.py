"""Leaving a model listening for words and commands, on a microphone or a pipe."""

import math
from collections.abc import Callable, Generator, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import BinaryIO

import numpy as np

from recognizer.api.spotting import (
    FALSE_ALARMS,
    Detector,
    KeywordStream,
    verification_of,
)
from recognizer.api.strings import as_grammar
from recognizer.corpus import stream_audio
from recognizer.corpus.audio.health import InputMonitor
from recognizer.corpus.audio.microphone import stream_microphone
from recognizer.corpus.records import clean_name
from recognizer.errors import InputError, UsageError
from recognizer.model import Model
from recognizer.results import Detection, Onset, Sentence
from recognizer.search.commands import AWAKE, Command, CommandSpotter
from recognizer.search.grammar import Grammar
from recognizer.search.vocabulary import Vocabulary
from recognizer_features.pretrained.events import STEP_SECONDS
from recognizer_features.samples import Audio

_USUAL_RATE = 16_000
_BLOCK_SECONDS = 0.01  # so that no word waits for a block to fill

Wake = str | Sequence[str] | None
Source = str | BinaryIO | Generator[Audio, None, None] | None


class _CommandDetector(Detector):
    def __init__(self, model: Model, false_alarms: float, grammar: Grammar, wake: set[int]) -> None:
        super().__init__(model, false_alarms)
        self._grammar, verification = grammar, verification_of(model)
        self.words = CommandSpotter(verification, model.classifier, false_alarms, grammar, wake)

    def _timed(self, command: Command) -> tuple[Detection, float]:
        words, delays = zip(*map(super()._timed, command.words), strict=True)
        if self._grammar.is_loop or command.wakes:
            return words[0], delays[0]
        text, start, end = " ".join(word.label for word in words), words[0].start, words[-1].end
        weakest = min(word.confidence for word in words), min(word.score for word in words)
        return Sentence(text, start, end, *weakest, words), delays[-1]


class CommandStream(KeywordStream):
    """A `KeywordStream` for commands.

    With `wake`, a label or several, it gives those words, and others only in the few seconds after
    one. With `grammar`, a `Grammar` or a JSGF file, they come only as whole sentences, each as one
    `Sentence`. Sounds are no part of sentences, and come by themselves.
    """

    def __init__(
        self,
        model: Model,
        rate: int,
        false_alarms: float = FALSE_ALARMS,
        *,
        wake: Wake = None,
        grammar: Grammar | str | Path | None = None,
    ) -> None:
        super().__init__(model, rate, false_alarms)
        sentences = as_grammar(grammar, model)
        names = [wake] if isinstance(wake, str) else wake or ()
        targets = {_class_of(name, model.labels) for name in names}
        if model.only_sounds and grammar is not None:
            raise UsageError("a grammar is for words, and this model has only sounds")
        if not model.only_sounds:
            self._detector = _CommandDetector(model, false_alarms, sentences, targets)
        self._wake = {model.labels[target] for target in targets}
        self._awake_until = -math.inf if targets else math.inf
        self._begun: float | None = None  # the start of the last onset that was given

    def _hear(self, samples: np.ndarray | None) -> list[Detection]:
        if not (sounds := self._model.sounds):
            return super()._hear(samples)
        # Step by step, since words and sounds wake each other.
        size, found = round(STEP_SECONDS * self._rate), []
        parts = [None] if samples is None else np.split(samples, range(size, len(samples), size))
        for part in parts:
            for each in super()._hear(part):
                is_sound = each.label in sounds.labels
                if wakes := each.label in self._wake:
                    self._awake_until = each.end + AWAKE
                    if is_sound and self._detector.words:
                        self._detector.words.wake_at(each.end)
                if wakes or not is_sound or self._is_awaited(each):
                    found.append(each)
        return found

    def _is_awaited(self, sound: Detection) -> bool:
        """An end is given if its onset was, so that what the onset began is ended."""
        awaited = sound.start == self._begun or sound.start < self._awake_until
        self._begun = sound.start if awaited and isinstance(sound, Onset) else self._begun
        return awaited


def _class_of(wake: str, labels: tuple[str, ...]) -> int:
    name = clean_name(wake) or ""
    alike = [label for label in labels if label.casefold() == name.casefold()]
    if name not in labels and len(alike) != 1:
        raise UsageError(Vocabulary(labels).lacking(name))
    return labels.index(name if name in labels else alike[0])


def label_as_heard(model: Model, wake: Sequence[str], grammar: Grammar | None, text: str) -> str:
    """The label of the detections that `text` means. It is refused if `listen` can give none."""
    labels = model.labels
    if grammar is None or grammar.is_loop:
        return labels[_class_of(text, labels)]
    try:
        said = Vocabulary(labels).split(text)
    except InputError:
        said = Vocabulary([label.casefold() for label in labels]).split(text.casefold())
    alone = [*wake, *(model.sounds.labels if model.sounds else ())]
    if not grammar.allows(said) and said not in ([_class_of(name, labels)] for name in alone):
        raise UsageError(f"{text!r} is never heard, as it is no sentence of the grammar")
    return " ".join(labels[word] for word in said)


def live_stream(
    model: Model,
    rate: int,
    false_alarms: float = FALSE_ALARMS,
    wake: Wake = None,
    grammar: Grammar | str | Path | None = None,
) -> KeywordStream:
    """The cheaper of the two that does what is asked."""
    if wake in (None, (), []) and grammar is None:
        return KeywordStream(model, rate, false_alarms)
    return CommandStream(model, rate, false_alarms, wake=wake, grammar=grammar)


def sound_of(
    source: Source = None, rate: int | None = None, device: str | int | None = None
) -> Iterator[Audio]:
    """The blocks that `listen` hears."""
    if source is None:
        return stream_microphone(device, rate)
    if device is not None:
        raise UsageError("listen to a device or to a pipe, not both")
    if isinstance(source, Generator):
        return source
    return stream_audio(source, _BLOCK_SECONDS, rate or _USUAL_RATE)


def listen(
    model: Model,
    source: Source = None,
    *,
    rate: int | None = None,
    device: str | int | None = None,
    wake: Wake = None,
    grammar: Grammar | str | Path | None = None,
    false_alarms: float = FALSE_ALARMS,
    on_audio: Callable[[Audio], None] | None = None,
) -> Generator[Detection, None, None]:
    """Each word or command as it is said, for as long as the input lasts.

    With no `source`, it hears the microphone `device`. A binary stream, or "-" for standard input,
    holds an audio file, or else 16-bit little-endian mono PCM at `rate` (16,000 Hz by default).
    A generator gives blocks of `Audio`. `on_audio` is shown each block. Faults of the input are
    logged as warnings. If it fails or is interrupted, the last words come before the error.
    """
    grammar = None if grammar is None else as_grammar(grammar, model)
    open_stream = partial(live_stream, model, false_alarms=false_alarms, wake=wake, grammar=grammar)
    open_stream(rate or _USUAL_RATE)  # to refuse what is wrong now, and not at the first sound

    return _detections(sound_of(source, rate, device), open_stream, on_audio)


def _detections(
    blocks: Iterator[Audio],
    open_stream: Callable[[int], KeywordStream],
    on_audio: Callable[[Audio], None] | None,
) -> Generator[Detection, None, None]:
    stream, monitor, failure = None, InputMonitor(), None
    while True:
        try:
            block = next(blocks)
        except (Exception, KeyboardInterrupt) as error:
            failure = None if isinstance(error, StopIteration) else error
            break
        stream = stream or open_stream(block.rate)
        monitor.check(block)
        if on_audio:
            on_audio(block)
        yield from stream.feed(block)
    yield from stream.finish() if stream else ()
    if failure:
        raise failure
