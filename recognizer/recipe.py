"""Every choice that training makes. The command line and the estimator are views of this."""

import math
import tomllib
from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from typing import Any, NamedTuple, Self

from recognizer.errors import InputError, UsageError
from recognizer_features.base.stored import stored


class Option(NamedTuple):
    """The values that a field takes: one of `words`, or else a `kind` from `low` to `high`."""

    help: str
    words: tuple[str, ...]
    kind: type | None
    low: float
    high: float
    expert: bool

    def describe(self) -> str:
        ranges: dict[type | None, str] = {
            int: f"a whole number from {self.low:g} to {self.high:g}",
            float: f"a number from {self.low:g} to {self.high:g}",
            bool: "yes or no",
            str: "a file",
        }
        return ", ".join([*self.words, *([ranges[self.kind]] if self.kind else [])])

    def parse(self, value: Any) -> Any:
        """`value`, or text that spells it, as the field holds it; else a ValueError."""
        text = str(value).strip().lower()
        if text in self.words:
            return text
        if self.kind is str:
            return str(value)
        if self.kind is bool and text in ("yes", "true", "no", "false"):
            return text in ("yes", "true")
        if self.kind in (int, float) and self.low <= self.kind(text) <= self.high:
            return self.kind(text)
        raise ValueError(value)


def _option(
    help: str,
    words: str = "",
    kind: type | None = None,
    low: float = 0,
    high: float = math.inf,
    *,
    expert: bool = False,
) -> Any:
    option = Option(help, tuple(words.split()), kind, low, high, expert)
    return field(default=None, metadata={"option": option})


def _expert(help: str, kind: type, low: float = 0, high: float = 1) -> Any:
    return _option(help, "", kind, low, high, expert=True)


@stored("recipe")
@dataclass(frozen=True)
class Recipe:
    """A `preset` and the fields that override it. A field left None is chosen from the data.

    A trained model holds the recipe with those choices made.
    """

    preset: str = "auto"

    features: str = _option("What a frame holds.", "pretrained mfcc lpc chain trajectory raw")
    emission: str = _option(
        "How a state scores a frame.",
        "discrete gmm full semicontinuous autoregressive partitioned conditional poisson vmf"
        " hybrid",
    )
    states: int | str = _option(
        "States in a path, or how to choose.", "auto bic penalized-ml mixture held-out", int, 1, 500
    )
    mixtures: int = _option("The most components in a state's mixture.", "", int, 1, 256)
    codebook: int = _option("Codewords in a codebook.", "", int, 1, 4096)
    topology: str = _option("Which state may follow which.", "linear bakis parallel ergodic")
    init: str = _option("Where training starts.", "segments uniform flat random")
    training: str = _option("How to re-estimate.", "baum-welch segmental forward-only mdi")
    duration: str = _option("How time in a state counts.", "none rescore hsmm variable expanded")
    refine: str = _option("Discriminative training.", "none mmi mce map corrective")
    units: str = _option("What classes are spelled in.", "whole hangul", str)
    any_direction: bool = _option("Ink may be drawn from either end.", "", bool)
    any_rotation: bool = _option("Ink may be drawn at any angle.", "", bool)

    copies: int = _expert("Varied copies of each sample to train on.", int, 0, 200)
    silence: int = _expert("Silence and noise states around each word.", int, 0, 32)
    styles: int = _expert("The most parallel paths in a class.", int, 1, 64)
    shapes: bool = _expert("Also score ink by its shape, whatever the stroke order.", bool)
    streams: bool = _expert("One codebook each for static, delta and delta-delta.", bool)
    rate: int = _expert("The model's sample rate in hertz.", int, 4000, 48000)
    mean_removal: float = _expert("Share of the mean cepstrum to subtract.", float)
    step: float = _expert("Spacing of ink frames, as a share of the size.", float, 0.005)
    frames_per_state: float = _expert("Sizes the paths when states is auto.", float, 1, 1000)
    frames_per_component: float = _expert("The least data for a component.", float, 1, 1e6)
    shrinkage: float = _expert("Frames' worth of pull toward the corpus.", float, 0, 1e6)
    variance_floor: float = _expert("As a share of the corpus variance.", float, 1e-6)
    smoothing: str = _option("For discrete tables.", "shrinkage deleted", expert=True)
    order: int = _expert("Order of the Markov chain.", int, 1, 8)
    jump: int = _expert("The most states that one move may advance.", int, 1, 500)
    emit_on: str = _option("What owns a density.", "states transitions", expert=True)
    duration_family: str = _option("For hsmm.", "table gamma poisson", expert=True)
    duration_on: str = _option("What owns an hsmm duration.", "states transitions", expert=True)
    max_duration: int = _expert("The longest stay that is modelled, in frames.", int, 2, 1000)
    iterations: int = _expert("The most iterations in a stage.", int, 0, 10000)
    tolerance: float = _expert("Stop when log-likelihood a frame gains less.", float)
    anneal: int = _expert("Rounds of simulated annealing.", int, 0, 10000)
    measurement_variance: float = _expert("For mdi; a share of the corpus variance.", float, 1e-6)
    optimizer: str = _option("For discriminative training.", "extended gradient", expert=True)
    refine_iterations: int = _expert("The most discriminative iterations.", int, 0, 1000)
    epochs: int = _expert("Passes of the hybrid's network over the data.", int, 1, 1000)
    network_weight: float = _expert("The network's share of a hybrid score.", float)
    held_out: float = _expert("Share of the corpus that settles choices.", float, 0, 0.5)
    threshold: float = _expert("Reject answers of lower confidence.", float)

    def __post_init__(self) -> None:
        if self.preset not in PRESETS:
            raise UsageError(f"the preset must be one of {', '.join(PRESETS)}, not {self.preset!r}")
        for name, value in self.choices().items():
            try:
                object.__setattr__(self, name, OPTIONS[name].parse(value))
            except ValueError:
                expected = OPTIONS[name].describe()
                raise UsageError(f"{spelled(name)} cannot be {value!r}; use {expected}") from None

    @classmethod
    def of(cls, recipe: "str | Path | Recipe" = "auto", /, **options: Any) -> "Recipe":
        """A preset, a TOML file or another recipe, with `options` that are not None on top."""
        if isinstance(recipe, str) and recipe in PRESETS:
            recipe = cls(recipe, **PRESETS[recipe])
        elif not isinstance(recipe, Recipe):
            recipe = _read(Path(recipe))
        options = {name.replace("-", "_"): value for name, value in options.items()}
        if unknown := options.keys() - OPTIONS.keys():
            raise UsageError(f"a recipe has no option {min(unknown)!r}")
        return replace(recipe, **{k: value for k, value in options.items() if value is not None})

    def choices(self) -> dict[str, Any]:
        """The options that are set."""
        return {name: value for name in OPTIONS if (value := getattr(self, name)) is not None}

    def filled(self, **defaults: Any) -> Self:
        """This recipe, with `defaults` for the fields that are still open."""
        return replace(self, **(defaults | self.choices()))

    @property
    def best_path(self) -> bool:
        return self.training == "segmental"

    @property
    def plain(self) -> bool:
        """Whether it is one of the literature's, to which nothing is added for accuracy."""
        return self.preset != "auto"

    @property
    def longest_jump(self) -> int:
        if self.topology == "linear":
            return 1
        return self.jump or (2 if self.topology == "bakis" else 1)


def spelled(name: str) -> str:
    """A field's name as an option of the command line."""
    return "--" + name.replace("_", "-")


def _read(path: Path) -> Recipe:
    if not path.is_file():
        raise UsageError(f"the recipe must be {', '.join(PRESETS)} or a file, not {str(path)!r}")
    try:
        table = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except (tomllib.TOMLDecodeError, UnicodeDecodeError, RecursionError) as error:
        raise InputError(f"{path}: not TOML in UTF-8: {error}") from None
    options = {name.lower(): value for name, value in table.items()}
    preset = str(options.pop("preset", "auto")).lower()
    try:
        recipe = Recipe.of(Recipe(preset, **PRESETS.get(preset, {})), **options)
    except UsageError as error:
        raise UsageError(f"{path}: {error}") from None
    if recipe.units in (None, *OPTIONS["units"].words):
        return recipe
    return replace(recipe, units=str(path.parent / recipe.units))


OPTIONS: dict[str, Option] = {f.name: f.metadata["option"] for f in fields(Recipe) if f.metadata}

PRESETS: dict[str, dict[str, Any]] = {
    "auto": {},
    "classic": {
        "emission": "discrete",
        "topology": "linear",
        "init": "segments",
        "training": "baum-welch",
        "duration": "none",
        "refine": "none",
        "copies": 0,
        "silence": 0,
        "shapes": False,
    },
}
PRESETS["kim-sin-kim"] = PRESETS["classic"] | {
    "features": "chain",
    "emit_on": "transitions",
    "training": "segmental",
    "duration": "rescore",
}
