"""Measuring recognisers. `recognizer.evaluation.report` turns the results into pages and plots."""

from typing import TYPE_CHECKING

from recognizer.runtime.lazy import lazy_names

if TYPE_CHECKING:
    from recognizer.evaluation.comparison import Comparison, compare
    from recognizer.evaluation.cross_validation import crossval
    from recognizer.evaluation.evaluation import Evaluation, Outcome
    from recognizer.evaluation.spotting import SpottingEvaluation, evaluate_spotting
    from recognizer.evaluation.testing import evaluate

_MODULES = {
    "recognizer.evaluation.comparison": ("Comparison", "compare"),
    "recognizer.evaluation.cross_validation": ("crossval",),
    "recognizer.evaluation.evaluation": ("Evaluation", "Outcome"),
    "recognizer.evaluation.spotting": ("SpottingEvaluation", "evaluate_spotting"),
    "recognizer.evaluation.testing": ("evaluate",),
}

__all__ = [
    "Comparison",
    "Evaluation",
    "Outcome",
    "SpottingEvaluation",
    "compare",
    "crossval",
    "evaluate",
    "evaluate_spotting",
]

__getattr__ = lazy_names(__name__, _MODULES)
