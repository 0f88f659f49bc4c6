"""The kinds of sample. None of them knows any particular corpus."""

from recognizer.modalities.planning import DEFAULTS, plan
from recognizer.modalities.survey import Survey

__all__ = ["DEFAULTS", "Survey", "plan"]
