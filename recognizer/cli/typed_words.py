"""The options by which `train` and `adapt` take typed words."""

import functools
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import click

from recognizer.cli.options import PATH, Command

if TYPE_CHECKING:
    from recognizer.corpus import Corpus


class Typed(NamedTuple):
    words: Sequence[str]
    word_lists: Sequence[Path]
    grammar: Path | None
    language: str

    @property
    def given(self) -> bool:
        return bool(self.words or self.word_lists or self.grammar)

    def added_to(self, corpus: "Corpus") -> "Corpus":
        from recognizer.api.typed_words import read_words, typed_corpus

        words = [*self.words, *(word for path in self.word_lists for word in read_words(path))]
        return typed_corpus(words, self.language, grammar=self.grammar, recorded=corpus)


def with_typed_words(command: Command) -> Command:
    """They reach `command` as one `Typed`."""

    @click.option(
        "--word",
        "words",
        multiple=True,
        metavar="[LABEL=]TEXT",
        help="A typed word, which needs no recording.",
    )
    @click.option(
        "--words",
        "word_lists",
        type=PATH,
        multiple=True,
        metavar="FILE",
        help="Typed words, one a line.",
    )
    @click.option("--grammar", type=PATH, metavar="FILE", help="Type this JSGF grammar's words.")
    @click.option(
        "--language", default="en-us", metavar="CODE", help="espeak-ng's, for the typed words."
    )
    @functools.wraps(command)
    def run(**arguments: Any) -> None:
        typed = Typed(*(arguments.pop(name) for name in Typed._fields))
        command(typed=typed, **arguments)

    return run
