"""Words as a label track, for Audacity's File > Import > Labels."""

from collections.abc import Iterable
from pathlib import Path

from recognizer.results import Word
from recognizer.runtime.outputs import write_output
from recognizer.runtime.text import printable


def write_labels(words: Iterable[Word], path: str | Path, *, force: bool = False) -> None:
    """A line for each word: start, end and label, with tabs between."""
    lines = (f"{word.start:.6f}\t{word.end:.6f}\t{printable(word.label)}\n" for word in words)
    write_output(Path(path), "".join(lines).encode(), force=force)
