"""How whole commands scale with jobs and with data."""

from collections.abc import Iterator
from statistics import median

import numpy as np

from benchmarks.inputs import Inputs, audio_of, write_wav
from benchmarks.timing import Setting, seconds, show, spread
from benchmarks.versions import Version
from recognizer import Audio, load_corpus
from recognizer.runtime.workers import working

_COPIES = 10


def _products(jobs: int) -> float:
    """Seconds for large matrix products that share nothing: what the cores themselves allow."""
    matrix = np.ones((600, 600), np.float32)
    with working(jobs) as workers:
        return seconds(lambda: all(workers.map(lambda _: (matrix @ matrix).size, range(300))))


def jobs(setting: Setting) -> Iterator[str]:
    data, ours, products = Inputs(setting), Version.current(setting.scratch), []
    lines: dict[str, tuple[object, ...]] = {
        "`train`, Speech Commands": ("train", data.words),
        "`train`, FSDD": ("train", data.digits),
        "`train`, pen digits": ("train", data.pen),
        "`train`, kanji": ("train", data.corpora / "kanji/templates.jsonl"),
        "`evaluate`, 3,498 pen digits": ("evaluate", "pen-digits", data.pen_tests),
        "`evaluate`, 1,158 Hangul syllables": ("evaluate", "hangul", data.syllables),
        "`evaluate`, 4,000 clips": ("evaluate", "commands", data.words, data.word_tests),
        "`spot`, 3.7 hours": ("spot", "commands", data.talk),
    }
    yield "| Work | 1 job | 2 jobs | Ratio (least to most) |\n|---|---|---|---|"
    for name, line in lines.items():
        times, outputs = [], {n: ("-o", f"{n}.hmm") * (line[0] == "train") for n in (1, 2)}
        for _ in range(setting.rounds):
            times.append(
                [ours.command(*line, *to, "--jobs", n).seconds for n, to in outputs.items()]
            )
        products.append([_products(1), _products(2)])
        if (ours.folder / "1.hmm").read_bytes() != (ours.folder / "2.hmm").read_bytes():
            raise SystemExit(f"{name}: the model depends on the number of jobs")
        yield f"| {name} | {_speed_up(times)} |"
    yield f"| Matrix products alone, after each row | {_speed_up(products)} |"


def _speed_up(times: list[list[float]]) -> str:
    one, two = (show(median(column)) for column in zip(*times, strict=True))
    return f"{one} | {two} | {spread([first / second for first, second in times], 2)}"


def growth(setting: Setting) -> Iterator[str]:
    """The larger corpus is synthetic: each clip ten times over, with its own faint noise."""
    corpus, rng = load_corpus(Inputs(setting).words), np.random.default_rng(0)
    folders = [setting.scratch / f"copy{copy}" for copy in range(_COPIES)]
    for number, (clip, label) in enumerate(zip(corpus.samples, corpus.labels, strict=True)):
        audio = audio_of(clip)
        for folder in folders:
            (folder / label).mkdir(parents=True, exist_ok=True)
            noisy = audio.samples + rng.normal(0, 3e-4, len(audio.samples))
            write_wav(folder / label / f"{number}.wav", Audio(noisy, audio.rate))
    ours = Version.current(setting.scratch)
    yield f"| Training | {len(corpus):,} clips | {_COPIES * len(corpus):,} clips | Ratio |"
    yield "|---|---|---|---|"
    for options in ("--recipe auto", "--recipe classic --emission gmm"):
        line = ("train", *options.split(), "-o", "grown.hmm")
        usages = ours.command(*line, folders[0]), ours.command(*line, *folders)
        cells = " | ".join(f"{show(u.seconds)}, {u.megabytes:,.0f} MB" for u in usages)
        yield f"| `{options}` | {cells} | {usages[1].seconds / usages[0].seconds:.1f}x |"
