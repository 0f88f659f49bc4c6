"""Tables 1 and 2 of Jeon, Na and Ann: errors on training and test data, by criterion."""

import time
from dataclasses import replace
from pathlib import Path

from recognizer import Corpus, Recipe
from recognizer.evaluation.statistics import mcnemar

from .common import FINE_STATES, fit, pen_digits, ranks, speech_commands, table

# Each method's options, and the paper's training and test errors, of 180 each.
METHODS = {
    "ML": ({}, "6 / 87"),
    "MMI": ({"refine": "mmi"}, "4 / 83"),
    "GPD (`mce`)": ({"refine": "mce"}, "2 / 81"),
    "MAP": ({"refine": "map"}, ""),
    "MAP, `gradient`": ({"refine": "map", "optimizer": "gradient"}, "2 / 81"),
    "Corrective": ({"refine": "corrective"}, ""),
}
REPEATED = ("ML", "MAP", "MAP, `gradient`")  # with more seeds
HEADS = ("Method", "Seed", "Paper's errors", "Training errors", "Test errors", "Removed", "p")


def run(shared: Path, jobs: int | None) -> str:
    base, (training, test) = Recipe.of("classic", emission="gmm"), speech_commands(shared)
    # As `train` reads the folder when it is given no --pattern.
    training = replace(training, speakers=(None,) * len(training))
    speech = _compare("Speech Commands", training, test, base, 3, jobs)
    ink = _compare("Pen digits", *pen_digits(shared), Recipe.of(base, **FINE_STATES), 1, jobs)
    return f"{speech}\n{ink}"


def _compare(
    name: str, training: Corpus, test: Corpus, base: Recipe, seeds: int, jobs: int | None
) -> str:
    rows, wrong = [], {}
    for method, (options, printed) in METHODS.items():
        for seed in range(seeds if method in REPEATED else 1):
            start = time.process_time()
            model = fit(training, Recipe.of(base, **options), jobs, seed)
            seconds = time.process_time() - start
            wrong[method, seed] = ranks(model, test, jobs) > 0
            before, after = wrong["ML", seed], wrong[method, seed]
            errors = (ranks(model, training, jobs) > 0).sum(), after.sum()
            p = mcnemar(int((before & ~after).sum()), int((after & ~before).sum()))
            change = (f"{1 - after.sum() / before.sum():.0%}", f"{p:.1g}") if options else ("", "")
            rows.append([method, seed, printed, *errors, *change, f"{seconds:.0f}"])
    title = f"**{name}**: {len(training):,} training and {len(test):,} test samples.\n\n"
    return title + table([*HEADS, "CPU seconds"], rows)
