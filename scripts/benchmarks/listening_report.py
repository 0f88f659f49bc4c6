"""Measure wake-word spotting beside pocketsphinx and openWakeWord, and print Markdown."""

import argparse
import tempfile
from pathlib import Path

import measuring
from threadpoolctl import threadpool_limits

from benchmarks import listening_accuracy, listening_cost
from benchmarks.listening import Setting

SECTIONS = {
    "cpu": listening_cost.cpu,
    "idling": listening_cost.idling,
    "streams": listening_cost.streams,
    "memory": listening_cost.memory,
    "accuracy": listening_accuracy.wake_words,
    "commands": listening_accuracy.commands,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--only", nargs="+", choices=SECTIONS, default=list(SECTIONS))
    add("--peers", metavar="PYTHON", help="one that has the peers; without it, ours runs alone")
    add("--rounds", type=int, default=3)
    add("--seconds", type=float, default=60, help="of talk in each timing")
    add("--simulated-hours", type=float, default=24, help="for the memory of listen")
    add("--hours", type=float, help="of background talk; by default all of it")
    add("--validation", action="store_true", help="find untaught training takes, not the test's")
    options = vars(parser.parse_args())
    sections = options.pop("only")
    with tempfile.TemporaryDirectory() as scratch, threadpool_limits(1):
        setting = Setting(measuring.corpora(), Path(scratch), **options)
        for name in sections:
            for line in SECTIONS[name](setting):
                print(line, flush=True)
            print()
