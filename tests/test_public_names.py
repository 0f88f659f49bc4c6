"""Every name that a released manual shows keeps working."""

from pkgutil import resolve_name

import pytest

import recognizer

EXPORTED = """
    HMM Audio AudioFrontEnd Clip Corpus Grammar Ink InkFrontEnd InputError Model Quantiser Recipe
    Recognition Recognizer RecognizerError Transcript UsageError Word WordStream adapt load_corpus
    load_sample read_samples train transcribe
"""
IN_MODULES = """
    recognizer.corpus:load_sample
    recognizer.demo:synthetic_ink
    recognizer.demo:synthetic_speech
    recognizer.evaluation:compare
    recognizer.evaluation:crossval
    recognizer.evaluation:evaluate
    recognizer.evaluation.report:write_comparison
    recognizer.evaluation.report:write_report
    recognizer.hangul.synthesis:synthetic_syllables
    recognizer.progress:listening
    recognizer_features.audio:AudioFrontEnd
    recognizer_features.audio:deltas
    recognizer_features.audio:find_speech
    recognizer_features.audio:lpc
    recognizer_features.audio:mfcc
    recognizer_features.ink:InkFrontEnd
    recognizer_features.samples:Ink
"""


@pytest.mark.parametrize("name", EXPORTED.split())
def test_the_package_exports(name):
    assert name in recognizer.__all__
    assert getattr(recognizer, name).__name__ == name


@pytest.mark.parametrize("name", IN_MODULES.split())
def test_the_module_offers(name):
    assert resolve_name(name).__name__ == name.partition(":")[2]
