"""Tables 1 and 2 of Jeon, Na and Ann: errors on training and test data, by criterion."""

import time
from pathlib import Path

from recognizer import Corpus, Recipe
from recognizer.evaluation.statistics import mcnemar

from .common import FINE_STATES, fit, pen_digits, ranks, speech_commands, table

# Each criterion's name, and the paper's training and test errors, of 180 each.
METHODS = {
    "none": ("ML", "6 / 87"),
    "mmi": ("MMI", "4 / 83"),
    "mce": ("GPD (`mce`)", "2 / 81"),
    "map": ("MAP", "2 / 81"),
    "corrective": ("Corrective", ""),
}
HEADS = ("Method", "Paper's errors", "Training errors", "Test errors", "Test accuracy", "Removed")


def run(shared: Path, jobs: int | None) -> str:
    base = Recipe.of("classic", emission="gmm")
    speech = _compare("Speech Commands", *speech_commands(shared), base, jobs)
    ink = _compare("Pen digits", *pen_digits(shared), Recipe.of(base, **FINE_STATES), jobs)
    return f"{speech}\n{ink}"


def _compare(name: str, training: Corpus, test: Corpus, base: Recipe, jobs: int | None) -> str:
    rows: list[list[object]] = []
    wrong = {}
    for method, described in METHODS.items():
        start = time.process_time()
        model = fit(training, Recipe.of(base, refine=method), jobs)
        seconds = time.process_time() - start
        wrong[method] = ranks(model, test, jobs) > 0
        before, after = wrong["none"], wrong[method]
        errors = (ranks(model, training, jobs) > 0).sum(), after.sum(), f"{1 - after.mean():.1%}"
        p = mcnemar(int((before & ~after).sum()), int((after & ~before).sum()))
        change = (f"{1 - after.sum() / before.sum():.0%}", f"{p:.1g}") if rows else ("", "")
        rows.append([*described, *errors, *change, f"{seconds:.0f}"])
    title = f"**{name}**: {len(training):,} training and {len(test):,} test samples.\n\n"
    return title + table([*HEADS, "p", "CPU seconds"], rows)
