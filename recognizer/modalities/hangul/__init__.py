"""All 11,172 Hangul syllables, as one network of jamo and ligature models."""

from dataclasses import replace

from recognizer.hangul.syllables import SYLLABLES
from recognizer.modalities import ink
from recognizer.modalities.hangul.defaults import choose
from recognizer.modalities.hangul.start import start_jamo
from recognizer.recipe import Recipe
from recognizer.search.nbest import NetworkSearch
from recognizer.training.plan import Plan
from recognizer_features.frontend import FrontEnd

__all__ = ["choose", "plan"]

_CANDIDATES = 10


def plan(recipe: Recipe, frontend: FrontEnd) -> Plan:
    search = NetworkSearch(_CANDIDATES)
    return replace(ink.plan(recipe, frontend), spelled=SYLLABLES, start=start_jamo, search=search)
