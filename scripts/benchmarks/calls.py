"""Time one call of the Python interface, in whichever version is on the path, and print seconds.

    calls.py NAME [ARGUMENT...]

Each function here gets ready, and returns the work. That runs once before it is timed.
"""

import sys
import time
from collections.abc import Callable
from itertools import cycle
from statistics import median
from typing import Any

import numpy as np

import recognizer
from recognizer import Model, load_corpus, load_sample

Work = Callable[[], object]

_SECONDS, _FEWEST_RUNS = 2.0, 3


def recognize_one(model: str, corpus: str) -> Work:
    loaded, samples = Model.load(model), load_corpus(corpus).samples
    each = cycle([load_sample(sample) for sample in samples[:: len(samples) // 500 + 1]])
    return lambda: loaded.recognize([next(each)])


def recognize_all(model: str, corpus: str) -> Work:
    loaded, samples = Model.load(model), load_corpus(corpus).samples
    return lambda: loaded.recognize(samples)


def fit(corpus: str) -> Work:
    data = load_corpus(corpus)
    return lambda: recognizer.Recognizer().fit(data.samples, data.labels)


def predict(model: str, corpus: str, count: str) -> Work:
    estimator, samples = recognizer.Recognizer.load(model), load_corpus(corpus).samples
    return lambda: estimator.predict(samples[: int(count)])


def transcribe(model: str, path: str, grammar: str = "") -> Work:
    loaded, audio = Model.load(model), load_sample(path)
    parsed = recognizer.Grammar.read(grammar, loaded.labels) if grammar else None
    return lambda: recognizer.transcribe(loaded, audio, parsed)


def listen(model: str, path: str) -> Work:
    audio: Any = load_sample(path)
    stream, size = recognizer.KeywordStream(Model.load(model), audio.rate), audio.rate * 80 // 1000
    chunks = np.split(audio.samples, range(size, len(audio.samples), size))
    return lambda: [*map(stream.feed, chunks)]


def main() -> None:
    work = globals()[sys.argv[1]](*sys.argv[2:])
    work()
    times: list[float] = []
    while len(times) < _FEWEST_RUNS or sum(times) < _SECONDS:
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    print(median(times))


if __name__ == "__main__":
    main()
