"""Learn spoken words or pen-drawn characters from examples, with hidden Markov models."""

from typing import TYPE_CHECKING

from recognizer.runtime.lazy import lazy_names

if TYPE_CHECKING:
    from recognizer.api.continuous_time import ContinuousTimeHMM as ContinuousTimeHMM
    from recognizer.api.estimator import Recognizer as Recognizer
    from recognizer.api.handwriting import StrokeStream as StrokeStream
    from recognizer.api.listening import CommandStream as CommandStream
    from recognizer.api.listening import listen as listen
    from recognizer.api.scanning import spot_files as spot_files
    from recognizer.api.single_hmm import HMM as HMM
    from recognizer.api.spotting import KeywordStream as KeywordStream
    from recognizer.api.spotting import spot as spot
    from recognizer.api.training import adapt as adapt
    from recognizer.api.training import train as train
    from recognizer.api.transcription import WordStream as WordStream
    from recognizer.api.transcription import transcribe as transcribe
    from recognizer.api.typed_words import read_words as read_words
    from recognizer.api.typed_words import typed_corpus as typed_corpus
    from recognizer.corpus import Clip as Clip
    from recognizer.corpus import Corpus as Corpus
    from recognizer.corpus import load_corpus as load_corpus
    from recognizer.corpus import load_sample as load_sample
    from recognizer.corpus import read_samples as read_samples
    from recognizer.errors import InputError as InputError
    from recognizer.errors import RecognizerError as RecognizerError
    from recognizer.errors import UsageError as UsageError
    from recognizer.model import Model as Model
    from recognizer.recipe import Recipe as Recipe
    from recognizer.results import Detection as Detection
    from recognizer.results import Onset as Onset
    from recognizer.results import Recognition as Recognition
    from recognizer.results import Sentence as Sentence
    from recognizer.results import Symbol as Symbol
    from recognizer.results import Transcript as Transcript
    from recognizer.results import Word as Word
    from recognizer.search.grammar import Grammar as Grammar
    from recognizer_features.audio import AudioFrontEnd as AudioFrontEnd
    from recognizer_features.ink import InkFrontEnd as InkFrontEnd
    from recognizer_features.pretrained import PretrainedFrontEnd as PretrainedFrontEnd
    from recognizer_features.quantiser import Quantiser as Quantiser
    from recognizer_features.samples import Audio as Audio
    from recognizer_features.samples import Ink as Ink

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
__all__ = sorted(name for names in _MODULES.values() for name in names)

__getattr__ = lazy_names(__name__, _MODULES)


def __dir__() -> list[str]:
    return list(__all__)
