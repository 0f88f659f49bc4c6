"""Keeping users' labels and file names as text in a terminal."""

import re

# Controls, line breaks, undecodable bytes of file names, and marks that reorder a whole line.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str, limit: int | None = None) -> str:
    """`text` with what cannot be seen written as an escape, cut to `limit` characters."""
    text = _UNPRINTABLE.sub(lambda match: ascii(match[0])[1:-1], text)
    return text if limit is None or len(text) <= limit else text[: limit - 1] + "…"
