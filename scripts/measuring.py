"""What the scripts that need real corpora share."""

import os
from pathlib import Path


def corpora() -> Path:
    """The folder of real corpora, laid out as docs/reference/accuracy.md lists them."""
    folder = Path(os.environ.get("RECOGNIZER_SHARED", "")).resolve() / "corpora"
    if "RECOGNIZER_SHARED" not in os.environ or not folder.is_dir():
        raise SystemExit("set RECOGNIZER_SHARED to the folder that holds corpora/")
    return folder
