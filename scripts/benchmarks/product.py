"""Time the commands, the Python interface and the servers, each in turn with its peers."""

import argparse
import tempfile
from pathlib import Path

import measuring

from benchmarks import commands, kanji, library, scaling, servers, steps, traffic
from benchmarks.timing import Setting

SECTIONS = {
    "commands": commands.measure,
    "cached": commands.cached,
    "first-runs": commands.first_runs,
    "python": library.measure,
    "servers": servers.measure,
    "kanji": kanji.measure,
    "jobs": scaling.jobs,
    "growth": scaling.growth,
    "steps": steps.measure,
    "traffic": traffic.measure,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=SECTIONS, default=list(SECTIONS))
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--against", metavar="COMMIT", help="time this earlier version too")
    arguments = parser.parse_args()
    corpora = measuring.corpora()
    with tempfile.TemporaryDirectory() as scratch:
        setting = Setting(corpora, Path(scratch), arguments.rounds, arguments.against)
        for name in arguments.only:
            for line in SECTIONS[name](setting):
                print(line, flush=True)
            print()
