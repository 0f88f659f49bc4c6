"""Timing two programs in turn, so that a drift in the machine's speed touches both alike."""

import os
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from typing import Any, NamedTuple

Work = Callable[[], object]
Timed = Callable[[], float]  # does some work, and says how many seconds that took

RECOGNIZER = (sys.executable, "-m", "recognizer")
HEADER = "| Work | Ours | Peer | Its time | Ratio (least to most) |\n|---|---|---|---|---|"
COMPARISON = (
    "| Work | Now | Earlier | Ratio (least to most) | Peer | Ratio |\n|---|---|---|---|---|---|"
)
_LONG_SECONDS = 20
# Linux starts a process's peak memory at its parent's, so the parent has to be a small one.
_LAUNCHER = """
import resource, subprocess, sys, time
start = time.perf_counter()
status = subprocess.call(sys.argv[1:], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
sys.exit(status)
"""


@dataclass(frozen=True)
class Setting:
    corpora: Path
    scratch: Path
    rounds: int
    against: str | None = None  # a commit to time beside this checkout


class Usage(NamedTuple):
    seconds: float
    megabytes: float


def seconds(work: Work) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def show(duration: float) -> str:
    return f"{duration * 1000:.3g} ms" if duration < 1 else f"{duration:.3g} s"


def spread(ratios: list[float], digits: int = 1) -> str:
    least, middle, most = (f"{pick(ratios):.{digits}f}" for pick in (min, median, max))
    return f"**{middle}x** ({f'{least} to {most}' if len(ratios) > 1 else 'one run'})"


def race(name: str, ours: Work, peer_name: str, peer: Work | None, rounds: int) -> str:
    """A table row of median times, and of the ratios within each round."""
    if peer is None:
        return f"| {name} | {show(seconds(ours))} | {peer_name} | absent | |"
    times = [(seconds(ours), seconds(peer)) for _ in range(rounds)]
    mine, theirs = (show(median(column)) for column in zip(*times, strict=True))
    ratios = spread([peer_time / our_time for our_time, peer_time in times])
    return f"| {name} | {mine} | {peer_name} | {theirs} | {ratios} |"


def comparison(
    name: str, ours: Timed, earlier: Timed | None, peer: tuple[str, Timed] | None, rounds: int
) -> str:
    """Like `race`, under `COMPARISON`. A long round is the only one; else the first is left out."""
    peer_name, rival = peer or ("", None)

    def one_round() -> list[float]:
        return [timed() if timed else 0.0 for timed in (ours, earlier, rival)]

    times = [one_round()]
    if rounds > 1 and sum(times[0]) < _LONG_SECONDS:
        times = [one_round() for _ in range(rounds)]
    mine, *others = zip(*times, strict=True)
    cells = [name, show(median(mine))]
    for prefix, theirs in zip(("", f"{peer_name}: "), others, strict=True):
        ratios = [other / own for own, other in zip(mine, theirs, strict=True)]
        digits = 1 if min(ratios) >= 0.5 else 2
        cells += [prefix + show(median(theirs)), spread(ratios, digits)] if theirs[0] else ["", ""]
    return f"| {' | '.join(cells)} |"


def run(
    *parts: object, cache: str | Path = "off", folder: Path | None = None, **variables: Any
) -> Usage:
    """Run a whole process, with the feature cache off unless a folder is given."""
    command = list(map(str, parts))
    environment = os.environ | {"RECOGNIZER_CACHE": str(cache)} | variables
    # An installed package has its bytecode, so a checkout may keep its own.
    environment.pop("PYTHONDONTWRITEBYTECODE", None)
    launch = [sys.executable, "-S", "-c", _LAUNCHER, *command]
    duration, kilobytes = subprocess.check_output(launch, env=environment, cwd=folder).split()
    return Usage(float(duration), int(kilobytes) / 1024)
