"""Words that are typed in place of being recorded: from text, a list or a grammar, to a corpus."""

import logging
import re
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple, Self

from recognizer.corpus.audio.synthesis import LANGUAGE, synthesise
from recognizer.corpus.names import label_spellings
from recognizer.corpus.records import REJECT_LABELS, Corpus, Entry, clean_name, naming
from recognizer.corpus.text import read_text
from recognizer.errors import InputError
from recognizer.search import jsgf
from recognizer.search.grammar import FILE_BYTES

logger = logging.getLogger(__name__)

_LABELLED = re.compile(r"((?:(?!\[\[)[^=])*)=(.*)", re.DOTALL)  # = is also a phoneme


class TypedWord(NamedTuple):
    label: str
    text: str

    @classmethod
    def parse(cls, word: str) -> Self:
        """From `TEXT` or `LABEL=TEXT`."""
        parts = found.groups() if (found := _LABELLED.fullmatch(word)) else (word, word)
        label, text = (clean_name(part.strip()) for part in parts)
        if not label or not text:
            raise InputError(f"a typed word is TEXT or LABEL=TEXT, not {word!r}")
        if label.lower() in REJECT_LABELS:  # it would refuse only espeak-ng's own voice
            raise InputError("things to reject must be recorded; type this as a word of its own")
        return cls(label, text)


def typed_corpus(
    words: str | Iterable[str] = (),
    language: str = LANGUAGE,
    *,
    grammar: str | Path | None = None,
    recorded: Corpus | None = None,
) -> Corpus:
    """Synthetic takes of `words`, after the samples of `recorded`. It needs espeak-ng.

    A word is `TEXT` or `LABEL=TEXT`, and the text may hold espeak-ng's `[[phonemes]]`. The words of
    the JSGF file `grammar` are typed too, unless `words` says how. The phonemes are logged.
    """
    typed = [*map(TypedWord.parse, [words] if isinstance(words, str) else words)]
    if grammar is not None:
        with naming(grammar):
            listed = jsgf.words_of(read_text(Path(grammar), limit=FILE_BYTES))
        given = {word.label for word in typed}
        typed += [TypedWord(word, word) for word in listed if word not in given]
    recorded = Corpus.of([]) if recorded is None else recorded
    if not typed:
        return recorded
    spelling = label_spellings((w.label for w in typed), sorted({*recorded.labels}), spoken=True)
    entries, readings = [], dict[str, str]()
    for word, said in zip(typed, synthesise([word.text for word in typed], language), strict=True):
        if (label := spelling[word.label]) not in readings:
            logger.info("%s: /%s/ [[%s]]", label, said.ipa, said.phonemes)
            entries += [
                Entry(f"typed {word.text!r} in voice {number}", take, label)
                for number, take in enumerate(said.takes, 1)
            ]
        # One model would be a blur of both.
        if readings.setdefault(label, said.phonemes) != said.phonemes:
            raise InputError(f"{label!r} is typed in two ways; give each a label of its own")
    return recorded + Corpus.of(entries)


def read_words(path: str | Path) -> list[str]:
    """The typed words of a file that has one a line. Lines that start with # are comments."""
    with naming(path):
        text = read_text(Path(path), limit=FILE_BYTES)
        if text.lstrip().upper().startswith("#JSGF"):
            raise InputError("this is a grammar, not a list; give it as --grammar")
        words = []
        for number, line in enumerate(map(str.strip, text.split("\n")), 1):
            if line and not line.startswith("#"):
                with naming(f"line {number}"):
                    TypedWord.parse(line)
                words.append(line)
        if not words:
            raise InputError("the file lists no words")
    return words
