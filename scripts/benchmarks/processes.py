"""Whole commands: how soon they answer, and how training scales with jobs and with data."""

import pickle
import sys
from collections.abc import Iterator
from importlib.util import find_spec
from pathlib import Path
from statistics import median

import numpy as np
from scipy.io import wavfile

from benchmarks.timing import HEADER, RECOGNIZER, Setting, race, run, seconds, show, spread
from recognizer import Audio, load_corpus, load_sample
from recognizer.runtime.workers import working

_PEER_SCRIPT = """
import pickle, sys, librosa, numpy as np
models = pickle.load(open(sys.argv[1], "rb"))
sound, rate = librosa.load(sys.argv[2], sr=None)
cepstra = librosa.feature.mfcc(y=sound, sr=rate, n_mfcc=13, n_fft=256, hop_length=80, n_mels=24)
frames = np.vstack([cepstra, *(librosa.feature.delta(cepstra, order=n) for n in (1, 2))]).T
print(np.argmax([model.score(frames) for model in models]))
"""
_COPIES = 10
_TRAINED_ON_TWO_JOBS = (
    "speech-commands/train",
    "fsdd/train.csv",
    "pendigits/pendigits-orig.tra",
    "kanji/templates.jsonl",
)


def _peer_models(path: Path) -> None:
    """Ten models of the usual size. Their parameters do not change how long scoring takes."""
    from hmmlearn.hmm import GaussianHMM

    frames = np.random.default_rng(0).normal(size=(2000, 39))
    path.write_bytes(pickle.dumps([GaussianHMM(8, n_iter=1).fit(frames)] * 10))


def start_up(setting: Setting) -> Iterator[str]:
    scratch, rounds = setting.scratch, setting.rounds
    clip = next((setting.corpora / "speech-commands/test/yes").glob("*.flac"))
    ours = (*RECOGNIZER, "recognize", "commands", clip)
    peer = (sys.executable, "-c", _PEER_SCRIPT, scratch / "models.pickle", clip)
    if has_peer := find_spec("hmmlearn") is not None:
        _peer_models(scratch / "models.pickle")
        run(*peer)
    run(*ours)
    yield HEADER
    yield race(
        "`recognize` on one file, whole process",
        lambda: run(*ours),
        "librosa + hmmlearn",
        (lambda: run(*peer)) if has_peer else None,
        rounds,
    )
    helps = [run(*RECOGNIZER, "--help").seconds for _ in range(9)]
    demo = (*RECOGNIZER, "demo", "-o", scratch / "demo")
    cold, warm = (run(*demo, NUMBA_CACHE_DIR=str(scratch / "numba")).seconds for _ in range(2))
    yield f"\n`--help` answers in {show(median(helps))}."
    yield f"Compiling the kernels adds {show(cold - warm)} to the first `demo`."


def _products(jobs: int) -> float:
    """Seconds for large matrix products that share nothing: what the cores themselves allow."""
    matrix = np.ones((600, 600), np.float32)
    with working(jobs) as workers:
        return seconds(lambda: all(workers.map(lambda _: (matrix @ matrix).size, range(800))))


def jobs(setting: Setting) -> Iterator[str]:
    yield "| Default training | 1 job | 2 jobs | Ratio (least to most) | Same model |"
    yield "|---|---|---|---|---|"
    models, products = {count: setting.scratch / f"{count}.hmm" for count in "12"}, []
    for corpus in _TRAINED_ON_TWO_JOBS:
        command, times = (*RECOGNIZER, "train", setting.corpora / corpus), []
        for _ in range(setting.rounds):
            times.append([run(*command, "-o", to, "--jobs", n).seconds for n, to in models.items()])
            products.append([_products(1), _products(2)])
        same = "yes" if models["1"].read_bytes() == models["2"].read_bytes() else "NO"
        yield f"| {corpus} | {_speed_up(times)} | {same} |"
    yield f"| Matrix products alone, after each round | {_speed_up(products)} | |"


def _speed_up(times: list[list[float]]) -> str:
    one, two = (show(median(column)) for column in zip(*times, strict=True))
    return f"{one} | {two} | {spread([first / second for first, second in times], 2)}"


def growth(setting: Setting) -> Iterator[str]:
    """The larger corpus is synthetic: each clip ten times over, with its own faint noise."""
    corpus, rng = load_corpus(setting.corpora / "speech-commands/train"), np.random.default_rng(0)
    for number, (clip, label) in enumerate(zip(corpus.samples, corpus.labels, strict=True)):
        audio = load_sample(clip)
        assert isinstance(audio, Audio)
        for copy in range(_COPIES):
            noisy = audio.samples + rng.normal(0, 3e-4, len(audio.samples))
            path = setting.scratch / f"copy{copy}" / label / f"{number}.wav"
            path.parent.mkdir(parents=True, exist_ok=True)
            wavfile.write(path, audio.rate, (noisy.clip(-1, 1) * 32767).astype(np.int16))
    folders = [setting.scratch / f"copy{copy}" for copy in range(_COPIES)]
    yield f"| Training | {len(corpus):,} clips | {_COPIES * len(corpus):,} clips | Ratio |"
    yield "|---|---|---|---|"
    for options in ("--recipe classic --emission gmm", "--recipe auto"):
        command = (*RECOGNIZER, "train", *options.split(), "-o", setting.scratch / "grown.hmm")
        usages = run(*command, folders[0]), run(*command, *folders)
        cells = " | ".join(f"{show(u.seconds)}, {u.megabytes:.0f} MB" for u in usages)
        yield f"| `{options}` | {cells} | {usages[1].seconds / usages[0].seconds:.1f}x |"
