"""A single `HMM` against hmmlearn: processor time and peak memory, on synthetic frames.

Run `python scripts/speed.py hmmlearn [PART OF A CASE'S NAME]...`. Both sides score and
decode with the same parameters. Each fits from its own start, for the same number of iterations.
hmmlearn runs in its faster mode. Memory is what numpy allocates beyond the frames.
"""

import logging
import sys
import time
import tracemalloc
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from hmmlearn.hmm import GaussianHMM

from recognizer import HMM


class Case(NamedTuple):
    states: int
    frames: int
    sequences: int = 1
    dims: int = 4
    full: bool = False
    iterations: int = 10
    rounds: int = 1


CASES = {
    "4 states, 100,000 frames": Case(4, 100_000, rounds=3),
    "4 states, 1,000 of 100 frames": Case(4, 100, 1000),
    "2 states, 100,000 frames": Case(2, 100_000),
    "16 states, 100,000 frames": Case(16, 100_000),
    "128 states, 20,000 frames": Case(128, 20_000),
    "Full covariances, 4 columns": Case(4, 100_000, full=True),
    "Full covariances, 20 columns": Case(4, 100_000, dims=20, full=True),
    "4 states, 1 million frames": Case(4, 10**6, iterations=2),
    "4 states, 10 million frames": Case(4, 10**7, iterations=2),
}


def measured(work: Callable[[], object]) -> tuple[float, float]:
    """Seconds, and megabytes. Tracing slows small allocations, so a short job is run again."""
    tracemalloc.start()
    start = time.process_time()
    work()
    seconds, peak = time.process_time() - start, tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    if peak < 1e9:
        start = time.process_time()
        work()
        seconds = time.process_time() - start
    return seconds, peak / 1e6


def race(name: str, case: Case) -> None:
    rng, lengths = np.random.default_rng(0), [case.frames] * case.sequences
    path = rng.integers(case.states, size=sum(lengths) // 10).repeat(10)
    means = rng.normal(size=(case.states, case.dims))
    X = rng.normal(size=(len(path), case.dims)) + means[path]
    start, moves = (
        np.full(case.states, 1 / case.states),
        0.9 * np.eye(case.states) + 0.1 / case.states,
    )
    spreads = np.array([np.eye(case.dims) if case.full else np.ones(case.dims)] * case.states)
    emission, kind, argument = (
        ("full", "full", "covariances") if case.full else ("gmm", "diag", "variances")
    )
    peer = partial(GaussianHMM, case.states, kind, implementation="scaling", random_state=0)
    theirs = peer()
    theirs.startprob_, theirs.transmat_, theirs.means_, theirs.covars_ = (
        start,
        moves,
        means,
        spreads,
    )
    given: dict[str, Any] = {"means": means, argument: spreads}
    ours = HMM.from_parameters(start, moves, **given)
    fresh = HMM(case.states, emission=emission, iterations=case.iterations, tolerance=0)
    for method, sides in (
        ("score", (ours, theirs)),
        ("decode", (ours, theirs)),
        ("fit", (fresh, peer(n_iter=case.iterations, tol=-np.inf))),
    ):
        getattr(sides[0], method)(X[:9000])  # loads the kernels
        calls = [partial(getattr(side, method), X, lengths=lengths) for side in sides]
        rounds = [[measured(call) for call in calls] for _ in range(case.rounds)]
        (mine, my_memory), (other, other_memory) = np.median(rounds, axis=0)
        cells = f"{mine * 1e3:,.1f} | {other * 1e3:,.1f} | **{other / mine:.1f}x**"
        print(f"| {name} | `{method}` | {cells} | {my_memory:,.0f} | {other_memory:,.0f} |")


def main() -> None:
    logging.getLogger("hmmlearn").setLevel(logging.ERROR)
    print("| Case | Call | Ours, ms | hmmlearn, ms | Ratio | Ours, MB | hmmlearn, MB |")
    print("|---|---|---|---|---|---|---|")
    for name, case in CASES.items():
        if any(part in name for part in sys.argv[1:] or [""]):
            race(name, case)
