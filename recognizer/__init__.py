"""Learn spoken words or pen-drawn characters from examples, with hidden Markov models."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from recognizer.connected import Grammar, Transcript, WordStream, transcribe
    from recognizer.corpus import Clip, Corpus, load_corpus, load_sample, read_samples
    from recognizer.errors import InputError, RecognizerError, UsageError
    from recognizer.estimator import Recognizer
    from recognizer.model import Model
    from recognizer.recipe import Recipe
    from recognizer.results import Recognition, Word
    from recognizer.single import HMM
    from recognizer.training import adapt, train
    from recognizer_features.audio import AudioFrontEnd
    from recognizer_features.ink import InkFrontEnd
    from recognizer_features.quantiser import Quantiser
    from recognizer_features.samples import Audio, Ink

# Names load on first use, so that a command pays only for the libraries that it needs.
_MODULES = {
    "recognizer.connected": ("Grammar", "Transcript", "WordStream", "transcribe"),
    "recognizer.corpus": ("Clip", "Corpus", "load_corpus", "load_sample", "read_samples"),
    "recognizer.errors": ("InputError", "RecognizerError", "UsageError"),
    "recognizer.estimator": ("Recognizer",),
    "recognizer.model": ("Model",),
    "recognizer.recipe": ("Recipe",),
    "recognizer.results": ("Recognition", "Word"),
    "recognizer.single": ("HMM",),
    "recognizer.training": ("adapt", "train"),
    "recognizer_features.audio": ("AudioFrontEnd",),
    "recognizer_features.ink": ("InkFrontEnd",),
    "recognizer_features.quantiser": ("Quantiser",),
    "recognizer_features.samples": ("Audio", "Ink"),
}

__all__ = [
    "HMM",
    "Audio",
    "AudioFrontEnd",
    "Clip",
    "Corpus",
    "Grammar",
    "Ink",
    "InkFrontEnd",
    "InputError",
    "Model",
    "Quantiser",
    "Recipe",
    "Recognition",
    "Recognizer",
    "RecognizerError",
    "Transcript",
    "UsageError",
    "Word",
    "WordStream",
    "adapt",
    "load_corpus",
    "load_sample",
    "read_samples",
    "train",
    "transcribe",
]


def __getattr__(name: str) -> Any:
    for module, names in _MODULES.items():
        if name in names:
            return getattr(import_module(module), name)
    raise AttributeError(f"module 'recognizer' has no attribute {name!r}")


def __dir__() -> list[str]:
    return list(__all__)
