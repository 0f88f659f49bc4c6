"""Many files as one, in a form that `python.js` can unpack before there is a Python to do it."""

import json
from collections.abc import Mapping


def packed(files: Mapping[str, bytes]) -> bytes:
    """A line of JSON that lists each path and size, and then the contents."""
    index = json.dumps([[path, len(data)] for path, data in files.items()])
    return b"".join([index.encode(), b"\n", *files.values()])
