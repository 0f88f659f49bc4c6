"""Every kind of part that a model file may hold. Importing a module registers its types."""

from contextlib import suppress
from importlib import import_module

for _module in (
    "recognizer.decoding.shapes",
    "recognizer.emissions",
    "recognizer.emissions.hybrid",
    "recognizer.hangul.frontend",
    "recognizer.hmm.nbest",
    "recognizer.hmm.pronunciations",
    "recognizer.hmm.durations",
    "recognizer.hmm.spellings",
    "recognizer_features.audio",
    "recognizer_features.ink",
    "recognizer_features.raw",
):
    with suppress(ModuleNotFoundError):
        import_module(_module)
