"""Learning which classes have dots, and putting the takes of each class in one pose."""

from collections.abc import Sequence

import numpy as np

from recognizer.corpus.kinds import load_as
from recognizer.decoding.exemplars import maps_of
from recognizer.decoding.normaliser import STRAY, Normaliser
from recognizer.errors import InputError
from recognizer.model.extraction import Source, problem
from recognizer.recipe import Recipe
from recognizer_features.ink.dots import find_dots
from recognizer_features.ink.poses import Pose
from recognizer_features.samples import Ink

# Looser than a stray, since the next hand will make the same dot smaller and further off.
_DOT = (0.4, 0.05)
_DOTTED_SHARE = 0.25


def drawing_of(source: Source) -> Ink:
    try:
        return load_as("ink", source.sample)
    except InputError as error:
        raise problem(source.name, source.sample, error) from None


def normalise(
    recipe: Recipe,
    sources: Sequence[Source],
    targets: np.ndarray,
    classes: int,
    old: Normaliser | None,
) -> tuple[list[Source], Normaliser]:
    """`sources` without their strays, and posed like the first take of their class."""
    with_dots = [bool(find_dots(drawing_of(source), *_DOT)) for source in sources]
    counts = np.bincount(targets, minlength=classes)
    # A spelled class may have any number of strokes that its few samples do not show.
    dotted = np.bincount(targets, with_dots, classes) >= _DOTTED_SHARE * counts
    dotted |= recipe.units != "whole"
    if old:
        known = len(old.dotted)
        dotted[:known] = old.dotted | (dotted & (counts > 0))[:known]
    normaliser = Normaliser(dotted, bool(recipe.any_direction), bool(recipe.any_rotation))
    firsts: dict[int, Ink] = {}
    posed = []
    for source, target, has_dots in zip(sources, targets.tolist(), with_dots, strict=True):
        ink = source.sample
        strays = find_dots(ink, *STRAY) if has_dots and not dotted[target] else []
        pose = Pose.as_drawn(ink).without(strays)
        poses = pose.alternatives(normaliser.any_direction, normaliser.any_rotation)
        ways = [each.of(ink) for each in poses]
        posed.append(source._replace(sample=_most_like(firsts.setdefault(target, ways[0]), ways)))
    return posed, normaliser


def _most_like(first: Ink, ways: list[Ink]) -> Ink:
    if len(ways) == 1:
        return ways[0]
    maps = maps_of([first, *ways])
    return ways[int((maps[1:] @ maps[0]).argmax())]
