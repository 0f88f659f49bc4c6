"""What the scripts share."""

import argparse
import os
import sys
from collections.abc import Callable, Iterator, Mapping
from importlib import import_module
from pathlib import Path


def dispatch(description: str | None, tasks: Mapping[str, str]) -> None:
    """Run the `main` of the module that the first argument names, on the other arguments."""
    parser = argparse.ArgumentParser(description=description, epilog="See also TASK --help.")
    parser.add_argument("task", choices=tasks)
    task = parser.parse_args(sys.argv[1:2]).task
    sys.argv[:2] = [f"{sys.argv[0]} {task}"]
    import_module(tasks[task]).main()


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
