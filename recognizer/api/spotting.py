"""Finding taught words in any amount of other talk, live or in files."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from recognizer.errors import InputError, UsageError
from recognizer.model import Model
from recognizer.model.online_decoder import read_chunks
from recognizer.model.online_scorer import streaming_frontend
from recognizer.results import Detection
from recognizer.search.spotting import WAIT, Spotted, Spotter
from recognizer.search.verification import Verification
from recognizer_features.pretrained import PretrainedFrontEnd
from recognizer_features.pretrained.network import FRAMES_A_STEP
from recognizer_features.samples import Audio

FALSE_ALARMS = 0.5
_RATES = (0.001, 1000.0)
_SAID_AN_HOUR = 5.0  # the prior behind a detection's confidence


def verification_of(model: Model) -> Verification:
    """What `model` spots words with. It raises if the model cannot spot."""
    if not isinstance(model.rejection, Verification):
        raise UsageError(
            "this model cannot spot words: train it again from recordings, with no --recipe,"
            " --features, --emission or --topology"
        )
    return model.rejection


class KeywordStream:
    """Feed it audio of `rate` hertz in chunks of any size, and get each word as it is said.

    Each word fires about `false_alarms` times at most in an hour of other people's talk.
    """

    def __init__(self, model: Model, rate: int, false_alarms: float = FALSE_ALARMS) -> None:
        verification, self._model, self._rate = verification_of(model), model, rate
        check_false_alarms(false_alarms)
        self._stream = streaming_frontend(model.pipeline).stream(rate)
        self._spotter = Spotter(verification, verification.thresholds(false_alarms))
        self._finished = False

    def feed(self, chunk: np.ndarray | Audio) -> list[Detection]:
        """Take the next samples, (n,) or (n, 1) floats or integers. Gives the words found."""
        if self._finished:
            raise UsageError("the stream is finished; make a new one for more input")
        return self._timed(self._spotter.push(self._stream.push(chunk_samples(chunk, self._rate))))

    def finish(self) -> list[Detection]:
        """End the input, and give the words that `feed` has not."""
        if self._finished:
            return []
        self._finished = True
        return self._timed([*self._spotter.push(self._stream.finish()), *self._spotter.finish()])

    def _timed(self, spotted: list[Spotted]) -> list[Detection]:
        return [detection_of(self._model, each) for each in spotted]


def check_false_alarms(false_alarms: float) -> None:
    if not _RATES[0] <= false_alarms <= _RATES[1]:
        limits = f"from {_RATES[0]:g} to {_RATES[1]:g}"
        raise UsageError(f"false alarms must be {limits} an hour, not {false_alarms}")


def detection_of(model: Model, spotted: Spotted, said_an_hour: float = _SAID_AN_HOUR) -> Detection:
    verification, frontend = verification_of(model), streaming_frontend(model.pipeline)
    # Rounded, since the last bits depend on how the input was cut.
    score = round(spotted.score, 3)
    confidence = said_an_hour / (said_an_hour + verification.false_alarms(spotted.word, score))
    label = model.labels[verification.targets[spotted.word]]
    times = frontend.boundary(spotted.start), frontend.boundary(spotted.stop)
    return Detection(label, *times, confidence, score)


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
    verification_of(model)
    rate, chunks = read_chunks(model.kind, recording)
    assert rate is not None
    stream = KeywordStream(model, rate, false_alarms)
    for chunk in chunks:
        yield from stream.feed(chunk)
    yield from stream.finish()


def lowest_setting(model: Model, word: Detection) -> float:
    """The fewest false alarms an hour that one must allow for `word` to be found."""
    paths = np.count_nonzero(verification_of(model).targets == model.labels.index(word.label))
    return float(paths * _SAID_AN_HOUR * (1 / word.confidence - 1))


def latency(model: Model) -> float:
    """Seconds of sound that a stream needs after a detection's end, before it gives it out."""
    frontend = model.pipeline.frontend
    assert isinstance(frontend, PretrainedFrontEnd)
    return frontend.boundary((WAIT + frontend.network.ahead) * FRAMES_A_STEP)
