"""Small synthetic corpora, so that the product can be tried and tested with no download."""

from recognizer.demo.ink import SHAPES, synthetic_ink, write_ink
from recognizer.demo.speech import WORDS, synthetic_speech, write_speech

__all__ = ["SHAPES", "WORDS", "synthetic_ink", "synthetic_speech", "write_ink", "write_speech"]
