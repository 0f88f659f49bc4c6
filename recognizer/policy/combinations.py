"""Options that make no sense together, refused before any work is done."""

from recognizer.errors import UsageError
from recognizer.recipe import Recipe, spelled

_FEATURES = {"audio": ("mfcc", "lpc"), "ink": ("chain", "trajectory"), "frames": ("raw",)}
_REAL_VALUED = ("gmm", "full", "semicontinuous", "autoregressive", "poisson", "hybrid")

# Each row: an option and its values, another and its values, and why they clash.
_CLASHES: tuple[tuple[str, tuple[object, ...], str, tuple[object, ...], str], ...] = (
    ("features", ("chain",), "emission", _REAL_VALUED, "chain codes are symbols, not numbers"),
    ("topology", ("ergodic",), "init", ("flat",), "states that start alike would stay alike"),
)


def check_combination(recipe: Recipe) -> None:
    """Raise if the fields that are set clash."""
    for first, first_values, second, second_values, reason in _CLASHES:
        one, other = getattr(recipe, first), getattr(recipe, second)
        if one in first_values and other in second_values:
            options = f"{spelled(first)} {one} and {spelled(second)} {other}"
            raise UsageError(f"{options} do not go together: {reason}")


def check_kind(recipe: Recipe, kind: str) -> None:
    """Raise if the recipe cannot read this `kind` of data."""
    if recipe.features not in (None, *_FEATURES[kind]):
        usable = " or ".join(_FEATURES[kind])
        raise UsageError(f"--features {recipe.features} does not read {kind}; use {usable}")
    if kind != "ink" and (recipe.shapes or recipe.units == "hangul"):
        option = "--shapes" if recipe.shapes else "--units hangul"
        raise UsageError(f"{option} is for ink, and the corpus holds {kind}")
