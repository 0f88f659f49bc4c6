"""Measuring recognisers. `recognizer.evaluation.report` turns the results into pages and plots."""

from recognizer.evaluation.comparison import Comparison, compare
from recognizer.evaluation.cross_validation import crossval
from recognizer.evaluation.evaluation import Evaluation, Outcome
from recognizer.evaluation.spotting import SpottingEvaluation, evaluate_spotting
from recognizer.evaluation.testing import evaluate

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
