"""The Python interface and the estimator in a running program, with the model loaded."""

from collections.abc import Iterator
from functools import partial
from itertools import product

from benchmarks.inputs import Inputs
from benchmarks.timing import COMPARISON, Setting, Timed, comparison
from benchmarks.versions import Version


def measure(setting: Setting) -> Iterator[str]:
    data = Inputs(setting)
    ours, release = Version.current(setting.scratch), Version.released(setting.scratch)
    for version in ours, release:
        if not (version.folder / "digits.hmm").exists():
            version.command("train", data.digits, "-o", "digits.hmm")

    def row(
        name: str, *call: object, peer: tuple[str, Timed] | None = None, new: bool = False
    ) -> str:
        earlier = None if new else partial(release.call, *call)  # type: ignore[arg-type]
        return comparison(name, partial(ours.call, *call), earlier, peer, 1)  # type: ignore[arg-type]

    short, long = data.string(5)[0], data.string(200)[0]
    yield COMPARISON
    yield row("`Model.recognize`, one clip", "recognize_one", "commands", data.word_tests)
    yield row("The same, one pen digit", "recognize_one", "pen-digits", data.pen_tests)
    yield row("The same, one Hangul syllable", "recognize_one", "hangul", data.syllables)
    yield row("The same, 1,200 files", "recognize_all", "commands", data.word_tests)
    yield row("The same, 3,498 pen digits", "recognize_all", "pen-digits", data.pen_tests)
    yield row("`Recognizer.fit`, 10 words from 5 takes", "fit", data.few_takes)
    yield row("The same, 1,364 letters", "fit", data.corpora / "uji/characters.jsonl")
    yield row("`Recognizer.predict`, one file", "predict", "digits.hmm", data.digit_tests, 1)
    yield row("The same, 300 files", "predict", "digits.hmm", data.digit_tests, 300)
    yield row("`transcribe`, 200 words", "transcribe", "digits.hmm", long)
    yield row("The same, 5 words", "transcribe", "digits.hmm", short)
    yield row(
        "The same, in 5,000 sentences", "transcribe", "digits.hmm", short, data.grammar, new=True
    )
    yield row("`KeywordStream.feed`, 80 ms", "keyword_chunk", "commands", long, new=True)
    for method, (count, frames) in product(("fit", "score", "decode"), [(1000, 100), (1, 100_000)]):
        peer = "hmmlearn", partial(ours.call, "single_hmm", "hmmlearn", method, count, frames)
        name = f"`HMM.{method}`, {count:,} of {frames:,} frames"
        yield row(name, "single_hmm", "recognizer", method, count, frames, peer=peer, new=True)
