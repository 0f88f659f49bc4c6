"""What the scripts that need real corpora share."""

import argparse
import os
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path


def corpora() -> Path:
    """The folder of real corpora, laid out as docs/reference/accuracy.md lists them."""
    folder = Path(os.environ.get("RECOGNIZER_SHARED", "")).resolve() / "corpora"
    if "RECOGNIZER_SHARED" not in os.environ or not folder.is_dir():
        raise SystemExit("set RECOGNIZER_SHARED to the folder that holds corpora/")
    return folder


def print_ink_table(
    description: str | None, tasks: Mapping[str, Callable[[bool], Iterator[str]]], *columns: str
) -> None:
    """The command line of a script whose `tasks` give rows, for test or validation writers."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--only", nargs="+", choices=tasks, default=list(tasks))
    parser.add_argument("--validation", action="store_true", help="the writers to choose on")
    options = parser.parse_args()
    print(f"| {' | '.join(columns)} |\n|{'---|' * len(columns)}")
    for name in options.only:
        for line in tasks[name](options.validation):
            print(line, flush=True)
