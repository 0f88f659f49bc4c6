"""Whole commands: how soon they answer, and how training scales with jobs and with data."""

import pickle
import sys
from collections.abc import Iterator
from importlib.util import find_spec
from pathlib import Path
from statistics import median

import numpy as np
from scipy.io import wavfile

from benchmarks.timing import HEADER, RECOGNIZER, Setting, race, run, show
from recognizer import Audio, load_corpus, load_sample

_PEER_SCRIPT = """
import pickle, sys, librosa, numpy as np
models = pickle.load(open(sys.argv[1], "rb"))
sound, rate = librosa.load(sys.argv[2], sr=None)
cepstra = librosa.feature.mfcc(y=sound, sr=rate, n_mfcc=13, n_fft=256, hop_length=80, n_mels=24)
frames = np.vstack([cepstra, *(librosa.feature.delta(cepstra, order=n) for n in (1, 2))]).T
print(np.argmax([model.score(frames) for model in models]))
"""
_COPIES = 10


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


def jobs(setting: Setting) -> Iterator[str]:
    yield "| Default training | 1 job | 2 jobs | Ratio | Same model |\n|---|---|---|---|---|"
    for corpus in ("speech-commands/train", "pendigits/pendigits-orig.tra"):
        models = {count: setting.scratch / f"{count}.hmm" for count in "12"}
        command = (*RECOGNIZER, "train", setting.corpora / corpus)
        one, two = (run(*command, "-o", path, "--jobs", n).seconds for n, path in models.items())
        same = "yes" if models["1"].read_bytes() == models["2"].read_bytes() else "NO"
        yield f"| {corpus} | {show(one)} | {show(two)} | {one / two:.2f}x | {same} |"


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
