"""The trained models that come with the product."""

from pathlib import Path

STARTERS = ("commands", "pen-digits", "latin", "hangul")
STARTER_FOLDER = Path(__file__).parent
