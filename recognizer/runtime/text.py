"""Text for a terminal: users' labels and file names, which must stay text, and times."""

import re

# Controls, line breaks, undecodable bytes of file names, and marks that reorder a whole line.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str, limit: int | None = None) -> str:
    """`text` with what cannot be seen written as an escape, cut to `limit` characters."""
    text = _UNPRINTABLE.sub(lambda match: ascii(match[0])[1:-1], text)
    return text if limit is None or len(text) <= limit else text[: limit - 1] + "…"


def clock(seconds: float, decimals: int = 2) -> str:
    """A time as players show it.

    >>> clock(59.999), clock(3725.5), clock(61.2, decimals=0)
    ('1:00.00', '1:02:05.50', '1:01')
    """
    minutes, rest = divmod(round(seconds, decimals), 60)
    hours, minutes = divmod(int(minutes), 60)
    tail = f"{rest:0{decimals + 3 if decimals else 2}.{decimals}f}"
    return f"{hours}:{minutes:02}:{tail}" if hours else f"{minutes}:{tail}"
