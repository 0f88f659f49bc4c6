"""Finding taught words in any amount of other talk, live or in files."""

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np

from recognizer.errors import InputError, UsageError
from recognizer.model import Model
from recognizer.model.online_decoder import read_chunks
from recognizer.model.online_scorer import streaming_frontend
from recognizer.results import Detection, Onset
from recognizer.search.calibrator import EVEN_FALSE_ALARMS
from recognizer.search.sounds import SoundSpotter
from recognizer.search.spotting import Spotter
from recognizer.search.verification import Verification
from recognizer_features.base.compiled import interpreted
from recognizer_features.pretrained import PretrainedFrontEnd
from recognizer_features.pretrained.events import STEP_SECONDS, Heard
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


class Features(NamedTuple):
    """What a model's front ends made of the next samples. Each is None if it has no such one."""

    frames: np.ndarray | None
    events: Heard | None
    last: bool


class FeatureStream:
    """A model's front ends for words and for sounds, on one stream of `rate` hertz."""

    def __init__(self, model: Model, rate: int) -> None:
        words = None if model.only_sounds else streaming_frontend(model.pipeline).stream(rate)
        self._streams: list[Any] = [words, model.sounds and model.sounds.frontend.stream(rate)]

    def push(self, samples: np.ndarray | None) -> Features:
        """With no `samples`, the input has ended."""
        frames, events = (
            each and (each.finish() if samples is None else each.push(samples))
            for each in self._streams
        )
        return Features(frames, events, samples is None)


class Detector:
    """Finds a model's words and sounds at one setting for false alarms."""

    def __init__(self, model: Model, false_alarms: float, *, eager: bool = True) -> None:
        self._model = model
        self.words: Any = not model.only_sounds and Spotter(
            verification_of(model), model.classifier, false_alarms, eager=eager
        )
        self._sounds: Any = model.sounds and SoundSpotter(model.sounds, false_alarms)

    def push(self, features: Features) -> list[tuple[Detection, float]]:
        """Each by its end, with the seconds of sound after that which it needed."""
        found, sounds = list[tuple[Detection, float]](), self._sounds
        if self.words:
            decided = self.words.push(features.frames)
            found += map(self._timed, decided + (self.words.finish() if features.last else []))
        if sounds:
            given = [*sounds.push(features.events), *(sounds.finish() if features.last else ())]
            found += [(sound, known_at - sound.end) for sound, known_at in given]
            found.sort(key=lambda each: each[0].end)
        return found

    def _timed(self, decision: Any) -> tuple[Detection, float]:
        frontend = self._model.pipeline.frontend
        assert isinstance(frontend, PretrainedFrontEnd)
        found = decision.hypothesis
        word = self._model.labels[verification_of(self._model).targets[found.word]]
        times = frontend.boundary(found.start), frontend.boundary(found.stop)
        waited = decision.frame - found.stop + frontend.network.ahead * FRAMES_A_STEP
        detection = Detection(word, *times, decision.confidence, round(found.score, 3))
        return detection, frontend.boundary(waited)


class KeywordStream:
    """Feed it audio of `rate` hertz in chunks of any size, and get each word as it is said.

    Each word fires about `false_alarms` times at most in an hour of other people's talk. A sound
    that lasts is given twice: as an `Onset` when it has begun, and again when it has ended.
    """

    def __init__(self, model: Model, rate: int, false_alarms: float = FALSE_ALARMS) -> None:
        check_can_spot(model)
        check_false_alarms(false_alarms)
        self._model, self._rate, self._finished = model, rate, False
        self._features, self._detector = FeatureStream(model, rate), Detector(model, false_alarms)
        self._waiting, self._wanted = list[np.ndarray](), 0.0  # samples; how many more to wait for

    def feed(self, chunk: np.ndarray | Audio) -> list[Detection]:
        """Take the next samples, (n,) or (n, 1) floats or integers. Gives the words found."""
        if self._finished:
            raise UsageError("the stream is finished; make a new one for more input")
        self._waiting.append(samples := chunk_samples(chunk, self._rate).copy())
        self._wanted -= len(samples)
        return self._catch_up() if self._wanted <= 0 else []

    def finish(self) -> list[Detection]:
        """End the input, and give the words that `feed` has not."""
        if self._finished:
            return []
        self._finished = True
        return self._catch_up() + self._hear(None)

    def _catch_up(self) -> list[Detection]:
        """Many steps at once cost the network far less, so sound waits while no word is near."""
        waiting, self._waiting = self._waiting, []
        found = self._hear(np.concatenate(waiting)) if waiting else []
        if not self._model.sounds:  # which give no warning
            self._wanted = self._detector.words.idle_steps * STEP_SECONDS * self._rate
        return found

    def _hear(self, samples: np.ndarray | None) -> list[Detection]:
        with interpreted():  # so that listening never loads the compiler
            return [found for found, _ in self._detector.push(self._features.push(samples))]


def check_false_alarms(false_alarms: float) -> None:
    if not _RATES[0] <= false_alarms <= _RATES[1]:
        limits = f"from {_RATES[0]:g} to {_RATES[1]:g}"
        raise UsageError(f"false alarms must be {limits} an hour, not {false_alarms}")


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
