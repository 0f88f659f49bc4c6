"""The Python interface and the estimator in a running program, with the model loaded."""

from collections.abc import Iterator
from functools import partial

from benchmarks.inputs import Inputs
from benchmarks.timing import COMPARISON, Setting, comparison
from benchmarks.versions import Version


def measure(setting: Setting) -> Iterator[str]:
    data = Inputs(setting)
    ours, earlier = Version.current(setting.scratch), Version.earlier(setting)
    for version in filter(None, (ours, earlier)):
        if not (version.folder / "digits.hmm").exists():
            version.command("train", data.digits, "-o", "digits.hmm")

    def row(name: str, call: str, *arguments: object) -> str:
        then = partial(earlier.call, call, *arguments) if earlier else None
        return comparison(name, partial(ours.call, call, *arguments), then, None, 1)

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
    yield row("The same, in 5,000 sentences", "transcribe", "digits.hmm", short, data.grammar)
    yield row("`KeywordStream`, 200 words in chunks of 80 ms", "listen", "commands", long)
