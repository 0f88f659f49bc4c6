"""Options that make no sense together, refused before any work is done, and those that lie idle."""

import logging
from collections.abc import Callable
from typing import NamedTuple

from recognizer.emissions import FAMILIES, Family
from recognizer.errors import UsageError
from recognizer.hmm.expansion import MOST_ARCS
from recognizer.recipe import OPTIONS, Recipe, spelled

logger = logging.getLogger(__name__)


class Setting(NamedTuple):
    """An option, when it has one of some `values`, which are written as on the command line."""

    name: str
    values: str

    def holds(self, recipe: Recipe) -> bool:
        return str(getattr(recipe, self.name)) in self.values.split()

    def given(self, recipe: Recipe) -> str:
        return f"{spelled(self.name)} {getattr(recipe, self.name)}"


def _emissions(holds: Callable[[type[Family]], bool]) -> Setting:
    return Setting("emission", " ".join(name for name, each in FAMILIES.items() if holds(each)))


def _using(option: str) -> Setting:
    return _emissions(lambda family: option in family.options)


_ESTIMATED = Setting("states", "bic penalized-ml mixture held-out")
_SOUND = Setting("features", "mfcc lpc")

_CLASHES = (
    (
        Setting("features", "chain"),
        _emissions(lambda family: family.reads != "symbols"),
        "chain codes are symbols, not numbers",
    ),
    *(
        (
            Setting("features", " ".join(set(OPTIONS["features"].words) - set(family.features))),
            Setting("emission", name),
            f"that density {family.purpose}",
        )
        for name, family in FAMILIES.items()
        if family.features
    ),
    (
        Setting("topology", "ergodic"),
        Setting("init", "flat"),
        "states that start alike would stay alike",
    ),
    (
        Setting("smoothing", "deleted"),
        _emissions(lambda family: not family.has_tables),
        "deleted interpolation smooths the tables of discrete and semicontinuous emissions",
    ),
    (
        Setting("training", "mdi"),
        _emissions(lambda family: "measurement_variance" not in family.options),
        "the source nearest to the model is found for diagonal Gaussians, so use --emission gmm",
    ),
    (
        Setting("units", "hangul"),
        Setting("topology", "ergodic"),
        "a jamo's states follow its strokes, in order",
    ),
)

# An option does nothing unless the setting beside it holds.
_NEEDS = {
    **{option: _using(option) for family in FAMILIES.values() for option in family.options},
    "styles": Setting("topology", "parallel"),
    "jump": Setting("topology", "bakis parallel"),
    "measurement_variance": Setting("training", "mdi"),
    "optimizer": Setting("refine", "mmi mce map corrective"),
    "duration_on": Setting("duration", "hsmm"),
    "frames_per_state": Setting("states", "auto"),
    "duration_family": Setting("duration", "hsmm"),
    "max_duration": Setting("duration", "hsmm variable"),
    "refine_iterations": Setting("refine", "mmi mce map corrective"),
    "rate": _SOUND,
    "mean_removal": _SOUND,
    "step": Setting("features", "chain trajectory"),
}
# These options do nothing when the setting beside them does hold.
_OVERRULED = (
    (("codebook", "streams"), Setting("features", "chain"), "chain codes are symbols already"),
    (
        ("states", "frames_per_state", "styles", "jump"),
        Setting("units", "hangul"),
        "the description of a jamo's strokes gives its states",
    ),
)


def check_combination(recipe: Recipe) -> None:
    """Raise if the fields that are set clash."""
    for first, second, reason in _CLASHES:
        if first.holds(recipe) and second.holds(recipe):
            options = f"{first.given(recipe)} and {second.given(recipe)}"
            raise UsageError(f"{options} do not go together: {reason}")
    if recipe.units not in (None, "whole") and _ESTIMATED.holds(recipe):
        raise UsageError(
            f"{_ESTIMATED.given(recipe)} and --units do not go together:"
            " it sizes a model by its own samples, and a unit has none"
        )
    if recipe.init == "flat" and recipe.best_path and recipe.silence:
        raise UsageError(
            "--init flat and --training segmental go together only with --silence 0:"
            " all paths start equal, so the best would give the word to the silence states"
        )
    order = max(recipe.order or 1, 2 if recipe.emit_on == "transitions" else 1)
    ergodic = recipe.topology == "ergodic" and isinstance(recipe.states, int)
    if order > 1 and ergodic and (int(recipe.states) + 1) ** (order + 1) > MOST_ARCS:
        option = f"--order {order}" if recipe.order == order else "--emit-on transitions"
        raise UsageError(
            f"--topology ergodic and {option} do not go together with {recipe.states} states:"
            f" every {order + 1} states in a row make an arc, and the limit is {MOST_ARCS:,} arcs"
        )


def warn_of_idle_options(given: Recipe, complete: Recipe) -> None:
    """Name each option that the user has `given` and that the `complete` recipe does not use.

    They are not refused, because a comparison gives the same options to all of its variants.
    """
    if given == complete:  # a trained model's own recipe, in which every field is set
        return
    causes = {
        name: f"{need.given(complete)}: it is for {' or '.join(need.values.split())}"
        for name, need in _NEEDS.items()
        if not need.holds(complete)
    }
    for names, setting, reason in _OVERRULED:
        if setting.holds(complete):
            causes |= dict.fromkeys(names, f"{setting.given(complete)}: {reason}")
    for name in given.choices():
        if name in causes:
            logger.warning("%s has no effect with %s", spelled(name), causes[name])
