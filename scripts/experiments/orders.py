"""The order estimators: how often they are right on simulated chains, and their use on real ink."""

import time
from itertools import product
from pathlib import Path

import numpy as np

from recognizer import HMM, Recipe

from .chains import FAMILIES, simulate
from .common import FINE_STATES, fit, pen_digits, ranks, table

ORDERS = (2, 3, 4)
LENGTHS = (125, 250, 500, 1000, 2000)
RUNS = 20


def run(shared: Path, jobs: int | None) -> str:
    rows = [
        [name, f"`{method}`", *(_found(emission, method, length) for length in LENGTHS)]
        for (name, emission), method in product(FAMILIES.items(), ("penalized-ml", "mixture"))
    ]
    return (
        f"**Simulated chains**: runs of {RUNS} that find the true order, for orders"
        f" {' / '.join(map(str, ORDERS))}, by the length of the one sequence.\n\n"
        + table(["Emission", "Estimator", *LENGTHS], rows)
        + "\n"
        + _on_digits(shared, jobs)
    )


def _found(emission: str, method: str, length: int) -> str:
    # The order is all that is wanted, so the model is not trained any further.
    model, counts = HMM(method, emission=emission, topology="ergodic", iterations=0), []
    for order in ORDERS:
        rng = np.random.default_rng([order, length])
        chains = (simulate(emission, order, length, rng) for _ in range(RUNS))
        counts.append(sum(model.fit([chain]).states == order for chain in chains))
    return " / ".join(map(str, counts))


def _on_digits(shared: Path, jobs: int | None) -> str:
    training, test = pen_digits(shared)
    training, rows = training.subset(range(0, len(training), 5)), []
    for method in ("auto", "penalized-ml", "mixture", "bic", "held-out"):
        start = time.process_time()
        model = fit(
            training, Recipe.of("classic", emission="gmm", states=method, **FINE_STATES), jobs
        )
        seconds = time.process_time() - start
        states = len(model.classifier.hmms.emissions) / len(model.labels)
        accuracy = (ranks(model, test, jobs) == 0).mean()
        rows.append([f"`{method}`", f"{states:.1f}", f"{accuracy:.1%}", f"{seconds:.1f}"])
    return (
        f"**Pen digits**: {len(training):,} training and {len(test):,} test samples,"
        " `--recipe classic --emission gmm`.\n\n"
        + table(["`--states`", "States a class", "Test accuracy", "CPU seconds"], rows)
    )
