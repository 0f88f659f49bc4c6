"""Repeat the papers' experiments on public corpora and simulated data, and print Markdown."""

import argparse
import os
from pathlib import Path

from experiments import discriminative, durations, initialisation, orders, worked_example

SECTIONS = {
    "initialisation": initialisation.run,
    "example": worked_example.run,
    "discriminative": discriminative.run,
    "durations": durations.run,
    "orders": orders.run,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=SECTIONS, default=list(SECTIONS))
    parser.add_argument("--jobs", type=int, help="threads; one a core if not given")
    arguments = parser.parse_args()
    if not (shared := os.environ.get("RECOGNIZER_SHARED")) or not Path(shared, "corpora").is_dir():
        parser.error("set RECOGNIZER_SHARED to the folder that holds corpora/")
    for name in arguments.only:
        print(f"## {name}\n\n{SECTIONS[name](Path(shared), arguments.jobs)}", flush=True)


if __name__ == "__main__":
    main()
