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


def keyword_chunk(model: str, path: str) -> Work:
    audio: Any = load_sample(path)
    stream, size = recognizer.KeywordStream(Model.load(model), audio.rate), audio.rate * 80 // 1000
    chunks = cycle(np.split(audio.samples, range(size, len(audio.samples), size)))
    return lambda: stream.feed(next(chunks))


def single_hmm(library: str, method: str, sequences: str, frames: str) -> Work:
    """Four states in any order, on synthetic frames of 4 columns. `fit` makes ten iterations."""
    rng, lengths = np.random.default_rng(0), [int(frames)] * int(sequences)
    states = rng.integers(4, size=sum(lengths) // 10).repeat(10)
    data = rng.normal(size=(len(states), 4)) + np.eye(4)[states]

    def fresh() -> Any:
        if library == "recognizer":
            return recognizer.HMM(4, topology="ergodic", iterations=10, tolerance=0)
        from hmmlearn.hmm import GaussianHMM

        return GaussianHMM(4, n_iter=10, tol=0, implementation="scaling", random_state=0)

    if method == "fit":
        return lambda: fresh().fit(data, lengths=lengths)
    model = fresh().fit(data, lengths=lengths)
    return lambda: getattr(model, method)(data, lengths=lengths)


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
