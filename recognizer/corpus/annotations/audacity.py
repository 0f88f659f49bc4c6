"""Words as a label track, for Audacity's File > Import > Labels."""

from collections.abc import Iterable
from pathlib import Path

from recognizer.results import Word
from recognizer.runtime.files import atomic_write
from recognizer.runtime.text import printable


def write_labels(words: Iterable[Word], path: str | Path) -> None:
    """A line for each word: start, end and label, with tabs between."""
    with atomic_write(Path(path)) as file:
        for word in words:
            file.write(f"{word.start:.6f}\t{word.end:.6f}\t{printable(word.label)}\n".encode())
