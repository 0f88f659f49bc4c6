"""Timing two programs in turn, so that a drift in the machine's speed touches both alike."""

import os
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from typing import NamedTuple

Work = Callable[[], object]

RECOGNIZER = (sys.executable, "-m", "recognizer")
HEADER = "| Work | Ours | Peer | Its time | Ratio (least to most) |\n|---|---|---|---|---|"


@dataclass(frozen=True)
class Setting:
    corpora: Path
    scratch: Path
    rounds: int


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


def run(*parts: object, cache: str | Path = "off", **variables: str) -> Usage:
    """Run a whole process, with the feature cache off unless a folder is given."""
    command = list(map(str, parts))
    environment = os.environ | {"RECOGNIZER_CACHE": str(cache)} | variables
    start = time.perf_counter()
    quiet = subprocess.DEVNULL
    process = subprocess.Popen(command, env=environment, stdout=quiet, stderr=quiet)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, command)
    return Usage(time.perf_counter() - start, usage.ru_maxrss / 1024)
