"""Finding taught words in any amount of other talk, live or in files."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from recognizer.errors import InputError, UsageError
from recognizer.model import Model
from recognizer.model.online_decoder import read_chunks
from recognizer.model.online_scorer import streaming_frontend
from recognizer.results import Detection, Onset
from recognizer.search.calibrator import EVEN_FALSE_ALARMS
from recognizer.search.context import Decision
from recognizer.search.sounds import SoundSpotter
from recognizer.search.spotting import Spotter
from recognizer.search.verification import Verification
from recognizer_features.base.compiled import interpreted
from recognizer_features.pretrained import PretrainedFrontEnd
from recognizer_features.pretrained.network import FRAMES_A_STEP
from recognizer_features.samples import Audio

FALSE_ALARMS = EVEN_FALSE_ALARMS
_RATES = (0.001, 1000.0)


def check_can_spot(model: Model) -> None:
    if not model.can_spot:
        raise UsageError(
            "this model cannot spot words: train it again from recordings, with no --recipe,"
            " --features, --emission or --topology"
        )


def verification_of(model: Model) -> Verification:
    """What `model` spots words with. It raises if the model cannot spot."""
    check_can_spot(model)
    assert isinstance(model.rejection, Verification)
    return model.rejection


class KeywordStream:
    """Feed it audio of `rate` hertz in chunks of any size, and get each word as it is said.

    Each word fires about `false_alarms` times at most in an hour of other people's talk. A sound
    that lasts is given twice: as an `Onset` when it has begun, and again when it has ended.
    """

    def __init__(self, model: Model, rate: int, false_alarms: float = FALSE_ALARMS) -> None:
        check_can_spot(model)
        check_false_alarms(false_alarms)
        self._model, self._rate, self._finished = model, rate, False
        self._spotter: Any = None
        if not model.only_sounds:
            self._stream = streaming_frontend(model.pipeline).stream(rate)
            self._spotter = Spotter(verification_of(model), model.classifier, false_alarms)
        if sounds := model.sounds:
            self._events = sounds.frontend.stream(rate)
            self._sounds = SoundSpotter(sounds, false_alarms)

    def feed(self, chunk: np.ndarray | Audio) -> list[Detection]:
        """Take the next samples, (n,) or (n, 1) floats or integers. Gives the words found."""
        if self._finished:
            raise UsageError("the stream is finished; make a new one for more input")
        return self._hear(chunk_samples(chunk, self._rate))

    def finish(self) -> list[Detection]:
        """End the input, and give the words that `feed` has not."""
        if self._finished:
            return []
        self._finished = True
        return self._hear(None)

    def _hear(self, samples: np.ndarray | None) -> list[Detection]:
        """With no `samples`, the input has ended."""
        if not self._model.sounds:
            return self._words_in(samples)
        if samples is None:
            sounds = [*self._sounds.push(self._events.finish()), *self._sounds.finish()]
        else:
            sounds = [*self._sounds.push(self._events.push(samples))]
        found = self._words_in(samples) if self._spotter else []
        return sorted([*found, *(sound for sound, _ in sounds)], key=lambda each: each.end)

    def _words_in(self, samples: np.ndarray | None) -> list[Detection]:
        frames = self._stream.finish() if samples is None else self._stream.push(samples)
        with interpreted():  # so that listening never loads the compiler
            found = self._spotter.push(frames)
            found += self._spotter.finish() if samples is None else []
        return list(map(self._detection, found))

    def _detection(self, found: Any) -> Detection:
        return detection_of(self._model, found)


def check_false_alarms(false_alarms: float) -> None:
    if not _RATES[0] <= false_alarms <= _RATES[1]:
        limits = f"from {_RATES[0]:g} to {_RATES[1]:g}"
        raise UsageError(f"false alarms must be {limits} an hour, not {false_alarms}")


def detection_of(model: Model, decision: Decision) -> Detection:
    found, frontend = decision.hypothesis, streaming_frontend(model.pipeline)
    label = model.labels[verification_of(model).targets[found.word]]
    times = frontend.boundary(found.start), frontend.boundary(found.stop)
    return Detection(label, *times, decision.confidence, round(found.score, 3))


def chunk_samples(chunk: np.ndarray | Audio, rate: int) -> np.ndarray:
    """(n,) float32 of what a caller feeds to a stream of `rate` hertz."""
    if isinstance(chunk, bytes | bytearray):
        raise InputError("give samples and not bytes, as in np.frombuffer(chunk, np.int16)")
    if not isinstance(chunk, Audio):
        samples = np.asarray(chunk)
        if not samples.size:
            return np.zeros(0, np.float32)
        chunk = Audio(samples[:, 0] if samples.shape[1:] == (1,) else samples, rate)
    if chunk.rate != rate:
        raise InputError(f"the stream is of {rate} Hz, and a chunk of {chunk.rate} Hz")
    return chunk.samples


def spot(model: Model, recording: Any, false_alarms: float = FALSE_ALARMS) -> Iterator[Detection]:
    """The words in one recording, in order. A file of any length is read block by block."""
    check_can_spot(model)
    rate, chunks = read_chunks(model.kind, recording)
    assert rate is not None
    stream = KeywordStream(model, rate, false_alarms)
    for chunk in chunks:
        yield from without_onsets(stream.feed(chunk))
    yield from without_onsets(stream.finish())


def without_onsets(found: Iterable[Detection]) -> list[Detection]:
    return [each for each in found if not isinstance(each, Onset)]


def lowest_setting(word: Detection) -> float:
    """The fewest false alarms an hour that one must allow for `word` to be found."""
    return EVEN_FALSE_ALARMS * (1 / word.confidence - 1)


def delay_of(model: Model, decision: Decision) -> float:
    """Seconds of sound that a stream needs after the word's end, before it gives the word."""
    frontend = model.pipeline.frontend
    assert isinstance(frontend, PretrainedFrontEnd)
    waited = decision.frame - decision.hypothesis.stop
    return frontend.boundary(waited + frontend.network.ahead * FRAMES_A_STEP)
