"""Fit all that decides on speech, and write it into the package. No test split is read.

    python scripts/defaults.py calibrator DATA [--only STAGE...] [--network-of MODEL]

DATA is the folder that distil.py reads, with AN4 in it too. It needs sox and the `distil` extra.
Each stage starts from what the package holds, so after a new network run `detectors` twice.
"""

import argparse
import json
import logging
from dataclasses import asdict
from pathlib import Path
from typing import Any
from unittest.mock import patch

import measuring

from calibration import costs, detectors, strings
from calibration.tasks import Validation
from recognizer import Model, PretrainedFrontEnd
from recognizer.search.calibrator import DETECTORS, defaults, defaults_path

STAGES = ("costs", "detectors", "strings", "typed")
# With more, talk that holds two likenesses in a row sets the bar, and lone words are missed.
_SPOTTING_FLUENCY = 1.5
_TYPED_TALK = 180_000  # frames: an hour


def keep(edition: int, section: str, values: dict[str, Any]) -> None:
    fitted = json.loads((path := defaults_path(edition)).read_text())
    fitted[section] = fitted.get(section, {}) | values
    path.write_text(json.dumps(fitted, indent=2) + "\n")
    defaults.cache_clear()


def calibrate(data: Path, stages: list[str]) -> None:
    edition, validation = PretrainedFrontEnd.load().edition, Validation(measuring.corpora(), data)
    if "costs" in stages:
        for tried, missed in costs.choose(
            validation.tasks, validation.talk, defaults(edition).costs
        ):
            print(f"{missed:.2%} missed with {tried}", flush=True)
        keep(edition, "costs", asdict(tried))
        for task in validation.tasks:  # to be trained again, with these
            vars(task).pop("model", None)
    if "detectors" in stages:
        calibrator = defaults(edition).calibrator
        rows = detectors.hypotheses(validation.tasks, validation.talk, calibrator)
        weights = detectors.fit(rows).round(2)
        print(*detectors.table(rows, weights, calibrator.clip_prior), sep="\n", flush=True)
        for name, column in zip(DETECTORS, weights.T.tolist(), strict=True):
            used = {key: x for key, x in zip(detectors.COLUMNS, column, strict=True) if x}
            keep(edition, "detectors", {name: used})
    if "strings" in stages:
        where = measuring.corpora(), data / "an4", validation.talk_samples
        for each, errors in strings.choose(*where, defaults(edition).calibrator):
            priors = {"fluency": each.fluency.tolist(), "string_prior": each.string_prior}
            print(f"{errors} errors with {priors}", flush=True)
        share = {"spotting_fluency": _SPOTTING_FLUENCY / each.fluency[0]}
        keep(edition, "priors", priors | share)
    if "typed" in stages:
        calibrator, tasks = defaults(edition).calibrator, [*validation.typed_tasks()]
        rows = detectors.hypotheses(tasks, validation.talk[:_TYPED_TALK], calibrator)
        usual, weights = detectors.fit_typed(rows, calibrator)
        for name, fitted in {"As if recorded": usual, "As typed": weights}.items():
            print(name, *detectors.table(rows, fitted, calibrator.clip_prior), sep="\n", flush=True)
        shifts = (weights - usual)[-1].round(2).tolist()
        keep(edition, "typed", dict(zip(DETECTORS, shifts, strict=True)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.formatter_class = argparse.RawDescriptionHelpFormatter
    parser.add_argument("data", type=Path)
    parser.add_argument("--only", nargs="+", choices=STAGES, default=list(STAGES))
    parser.add_argument("--network-of", help="a model that holds an older network to fit for")
    arguments = parser.parse_args()
    logging.disable(logging.WARNING)
    frontend = PretrainedFrontEnd.load()
    if arguments.network_of:
        frontend = Model.load(arguments.network_of).pipeline.frontend  # type: ignore[assignment]
    with patch.object(PretrainedFrontEnd, "load", return_value=frontend):
        calibrate(arguments.data, arguments.only)
