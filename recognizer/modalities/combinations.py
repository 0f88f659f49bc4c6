"""Options that make no sense together, refused before any work is done, and those that lie idle."""

import logging
from typing import NamedTuple

from recognizer.errors import UsageError
from recognizer.hmm.expansion import MOST_ARCS
from recognizer.recipe import Recipe, spelled

logger = logging.getLogger(__name__)


class Setting(NamedTuple):
    """An option, when it has one of some `values`, which are written as on the command line."""

    name: str
    values: str

    def holds(self, recipe: Recipe) -> bool:
        return str(getattr(recipe, self.name)) in self.values.split()

    def given(self, recipe: Recipe) -> str:
        return f"{spelled(self.name)} {getattr(recipe, self.name)}"


_FEATURES = {"audio": ("mfcc", "lpc"), "ink": ("chain", "trajectory"), "frames": ("raw",)}
_MIXTURES = Setting("emission", "gmm full autoregressive poisson hybrid")
_TABLES = Setting("emission", "discrete semicontinuous")
_ESTIMATED = Setting("states", "bic penalized-ml mixture held-out")
_SOUND = Setting("features", "mfcc lpc")

_CLASHES = (
    (
        Setting("features", "chain"),
        Setting("emission", f"{_MIXTURES.values} semicontinuous"),
        "chain codes are symbols, not numbers",
    ),
    (
        Setting("features", "mfcc lpc trajectory"),
        Setting("emission", "poisson"),
        "a Poisson density is of counts, and those features are real numbers",
    ),
    (
        Setting("features", "mfcc trajectory raw"),
        Setting("emission", "autoregressive"),
        "an autoregressive density models a waveform by its linear prediction",
    ),
    (
        Setting("topology", "ergodic"),
        Setting("init", "flat"),
        "states that start alike would stay alike",
    ),
    (
        Setting("smoothing", "deleted"),
        _MIXTURES,
        "deleted interpolation smooths the tables of discrete and semicontinuous emissions",
    ),
    (
        Setting("units", "hangul"),
        Setting("topology", "ergodic"),
        "a jamo's states follow its strokes, in order",
    ),
)

# An option does nothing unless the setting beside it holds.
_NEEDS = {
    "mixtures": _MIXTURES,
    "frames_per_component": _MIXTURES,
    "codebook": _TABLES,
    "streams": _TABLES,
    "variance_floor": Setting("emission", "gmm full semicontinuous hybrid"),
    "epochs": Setting("emission", "hybrid"),
    "network_weight": Setting("emission", "hybrid"),
    "styles": Setting("topology", "parallel"),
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
        ("states", "frames_per_state", "styles"),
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
    paired = recipe.order == 2 or recipe.emit_on == "transitions"
    ergodic = recipe.topology == "ergodic" and isinstance(recipe.states, int)
    if paired and ergodic and (int(recipe.states) + 1) ** 3 > MOST_ARCS:
        option = "--order 2" if recipe.order == 2 else "--emit-on transitions"
        raise UsageError(
            f"--topology ergodic and {option} do not go together with {recipe.states} states:"
            f" every three states in a row make an arc, and the limit is {MOST_ARCS:,} arcs"
        )


def check_kind(recipe: Recipe, kind: str) -> None:
    """Raise if the recipe cannot read this `kind` of data."""
    if recipe.features not in (None, *_FEATURES[kind]):
        usable = " or ".join(_FEATURES[kind])
        raise UsageError(f"--features {recipe.features} does not read {kind}; use {usable}")
    for option, chosen, needed, purpose in (
        ("--shapes", recipe.shapes, "ink", "is for ink"),
        ("--units hangul", recipe.units == "hangul", "ink", "is for ink"),
        ("--emission autoregressive", recipe.emission == "autoregressive", "audio", "models sound"),
        ("--emission poisson", recipe.emission == "poisson", "frames", "is for frames of counts"),
    ):
        if chosen and kind != needed:
            raise UsageError(f"{option} {purpose}, and the corpus holds {kind}")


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
