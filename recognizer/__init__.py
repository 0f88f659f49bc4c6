"""Learn spoken words or pen-drawn characters from examples, with hidden Markov models."""

from typing import TYPE_CHECKING

from recognizer.runtime.lazy import lazy_names

if TYPE_CHECKING:
    from recognizer.api.continuous_time import ContinuousTimeHMM
    from recognizer.api.estimator import Recognizer
    from recognizer.api.handwriting import StrokeStream
    from recognizer.api.listening import CommandStream, listen
    from recognizer.api.scanning import spot_files
    from recognizer.api.single_hmm import HMM
    from recognizer.api.spotting import KeywordStream, spot
    from recognizer.api.training import adapt, train
    from recognizer.api.transcription import WordStream, transcribe
    from recognizer.api.typed_words import read_words, typed_corpus
    from recognizer.corpus import Clip, Corpus, load_corpus, load_sample, read_samples
    from recognizer.errors import InputError, RecognizerError, UsageError
    from recognizer.model import Model
    from recognizer.recipe import Recipe
    from recognizer.results import Detection, Onset, Recognition, Sentence, Symbol, Transcript, Word
    from recognizer.search.grammar import Grammar
    from recognizer_features.audio import AudioFrontEnd
    from recognizer_features.ink import InkFrontEnd
    from recognizer_features.pretrained import PretrainedFrontEnd
    from recognizer_features.quantiser import Quantiser
    from recognizer_features.samples import Audio, Ink

__version__ = "0.3.0"

_MODULES = {
    "recognizer.search.grammar": ("Grammar",),
    "recognizer.api.transcription": ("WordStream", "transcribe"),
    "recognizer.api.handwriting": ("StrokeStream",),
    "recognizer.corpus": ("Clip", "Corpus", "load_corpus", "load_sample", "read_samples"),
    "recognizer.errors": ("InputError", "RecognizerError", "UsageError"),
    "recognizer.api.continuous_time": ("ContinuousTimeHMM",),
    "recognizer.api.estimator": ("Recognizer",),
    "recognizer.model": ("Model",),
    "recognizer.recipe": ("Recipe",),
    "recognizer.results": (
        "Detection",
        "Onset",
        "Recognition",
        "Sentence",
        "Symbol",
        "Transcript",
        "Word",
    ),
    "recognizer.api.listening": ("CommandStream", "listen"),
    "recognizer.api.scanning": ("spot_files",),
    "recognizer.api.single_hmm": ("HMM",),
    "recognizer.api.spotting": ("KeywordStream", "spot"),
    "recognizer.api.training": ("adapt", "train"),
    "recognizer.api.typed_words": ("read_words", "typed_corpus"),
    "recognizer_features.audio": ("AudioFrontEnd",),
    "recognizer_features.ink": ("InkFrontEnd",),
    "recognizer_features.pretrained": ("PretrainedFrontEnd",),
    "recognizer_features.quantiser": ("Quantiser",),
    "recognizer_features.samples": ("Audio", "Ink"),
}

__all__ = [
    "HMM",
    "Audio",
    "AudioFrontEnd",
    "Clip",
    "CommandStream",
    "ContinuousTimeHMM",
    "Corpus",
    "Detection",
    "Grammar",
    "Ink",
    "InkFrontEnd",
    "InputError",
    "KeywordStream",
    "Model",
    "Onset",
    "PretrainedFrontEnd",
    "Quantiser",
    "Recipe",
    "Recognition",
    "Recognizer",
    "RecognizerError",
    "Sentence",
    "StrokeStream",
    "Symbol",
    "Transcript",
    "UsageError",
    "Word",
    "WordStream",
    "adapt",
    "listen",
    "load_corpus",
    "load_sample",
    "read_samples",
    "read_words",
    "spot",
    "spot_files",
    "train",
    "transcribe",
    "typed_corpus",
]

__getattr__ = lazy_names(__name__, _MODULES)


def __dir__() -> list[str]:
    return list(__all__)
