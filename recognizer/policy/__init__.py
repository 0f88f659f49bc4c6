"""Filling in a recipe from what the data looks like. No policy knows any particular corpus."""

from recognizer.policy.plan import DEFAULTS, plan
from recognizer.policy.survey import Survey

__all__ = ["DEFAULTS", "Survey", "plan"]
