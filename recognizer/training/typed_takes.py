"""How much the synthetic takes of a typed word count beside people's."""

from collections import Counter
from collections.abc import Collection, Mapping

from recognizer.corpus.audio.synthesis import VOICES
from recognizer.corpus.kinds import is_synthetic
from recognizer.errors import UsageError
from recognizer.recipe import Recipe
from recognizer.training.screening import Screened

# All the takes of a typed word are one speaker's reading. Beside recordings they are worth one.
_KEPT_EVERY = len(VOICES)
TYPED_STRENGTH = 0.1  # of the usual strength in adaptation, which is about five takes


def outweighed(
    samples: Mapping[int, Screened], labels: Mapping[int, str], recorded: Collection[str] = ()
) -> dict[int, Screened]:
    """`samples` with few synthetic takes of a class that has recordings, or is in `recorded`."""
    real = {index for index, each in samples.items() if not is_synthetic(each.source.sample)}
    recorded, seen, kept = {*recorded, *(labels[i] for i in real)}, Counter[str](), {}
    for index, each in samples.items():
        if index in real or labels[index] not in recorded or not seen[labels[index]] % _KEPT_EVERY:
            kept[index] = each
        seen[labels[index]] += index not in real
    return kept


def check_front_end(recipe: Recipe, samples: Collection[Screened]) -> None:
    if recipe.features != "pretrained" and any(is_synthetic(s.source.sample) for s in samples):
        raise UsageError(
            "typed words need the pretrained front end for speech, and this model's features are"
            f" {recipe.features}"
        )
