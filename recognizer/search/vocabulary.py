"""Reading text as a string of labels, some of which may have spaces in them."""

import unicodedata
from collections.abc import Sequence

from recognizer.errors import InputError


def _tokens(text: str) -> tuple[str, ...]:
    return tuple(unicodedata.normalize("NFC", text).split())


class Vocabulary:
    def __init__(self, labels: Sequence[str], owner: str = "the model") -> None:
        self._labels, self._owner = labels, owner
        self._indices = {_tokens(label): index for index, label in enumerate(labels)}
        self._sizes = sorted({len(tokens) for tokens in self._indices})

    def split(self, text: str) -> list[int]:
        """The indices of the fewest labels that spell `text`."""
        if text in self._labels:
            return [self._labels.index(text)]
        if not (tokens := _tokens(text)):
            raise InputError("the text has no words")
        # By the number of tokens read: how many labels that takes, and the last one's size.
        best = {0: (0, 0)}
        for stop in range(1, len(tokens) + 1):
            ways = [
                (best[stop - size][0] + 1, size)
                for size in self._sizes
                if stop - size in best and tokens[stop - size : stop] in self._indices
            ]
            if ways:
                best[stop] = min(ways)
        if (stop := max(best)) < len(tokens):
            raise InputError(self.lacking(tokens[stop]))
        said = []
        while stop:
            size = best[stop][1]
            said.append(self._indices[tokens[stop - size : stop]])
            stop -= size
        return said[::-1]

    def lacking(self, word: str) -> str:
        """Says that `word` is no label, and which there are."""
        alike = [label for label in self._labels if word.casefold() in label.casefold().split()]
        listed = ", ".join(map(repr, (alike or self._labels)[:10]))
        more = ", ..." if (alike or self._labels)[10:] else ""
        return f"{self._owner} has no word {word!r}; it has {listed}{more}"
