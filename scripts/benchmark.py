"""Time hmm-recognizer and its peers in turn, and print Markdown. Run it on an idle machine."""

import argparse
import tempfile
from pathlib import Path

import measuring
from benchmarks import kanji, processes, steps, traffic
from benchmarks.timing import Setting

SECTIONS = {
    "steps": steps.measure,
    "start-up": processes.start_up,
    "kanji": kanji.measure,
    "jobs": processes.jobs,
    "growth": processes.growth,
    "traffic": traffic.measure,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=SECTIONS, default=list(SECTIONS))
    parser.add_argument("--rounds", type=int, default=5)
    arguments = parser.parse_args()
    corpora = measuring.corpora()
    for name in arguments.only:
        with tempfile.TemporaryDirectory() as scratch:
            for line in SECTIONS[name](Setting(corpora, Path(scratch), arguments.rounds)):
                print(line, flush=True)
        print()


if __name__ == "__main__":
    main()
