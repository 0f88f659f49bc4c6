"""Repeat the papers' experiments on public corpora and simulated data, and print Markdown."""

import argparse

import measuring
from experiments import (
    discriminative,
    durations,
    initialisation,
    margins,
    mixtures,
    orders,
    perceptron,
    worked_example,
)

SECTIONS = {
    "initialisation": initialisation.run,
    "system": initialisation.run_own_system,
    "example": worked_example.run,
    "discriminative": discriminative.run,
    "margins": margins.run,
    "mixtures": mixtures.run,
    "durations": durations.run,
    "orders": orders.run,
    "perceptron": perceptron.run,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=SECTIONS, default=list(SECTIONS))
    parser.add_argument("--jobs", type=int, help="threads; one a core if not given")
    arguments = parser.parse_args()
    shared = measuring.corpora().parent
    for name in arguments.only:
        print(f"## {name}\n\n{SECTIONS[name](shared, arguments.jobs)}", flush=True)
