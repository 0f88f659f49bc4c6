"""Phones and synthetic speech for the sentences that the network learns from."""

import unicodedata

import numpy as np

from recognizer.corpus.audio import espeak

RATE = espeak.RATE
MODIFIERS = "ːʰʲˤ\u0303"  # long, aspirated, palatal, pharyngeal, nasal
_VOICES = {"en": "en-us", "pt": "pt-br", "zh-CN": "cmn", "zh-TW": "cmn", "zh-HK": "yue"}
_UNREAD = ("ja", "th")  # scripts that it has a voice for, but cannot read
_VARIANTS = (
    *("m1", "m2", "m3", "m4", "m5", "m6", "m7", "f1", "f2", "f3", "f4", "f5"),
    *("klatt", "klatt2", "klatt3", "klatt4", "whisper", "whisperf"),
    *("Annie", "Andy", "linda", "steph", "grandma"),
)

Phone = tuple[str, int]  # an IPA letter, and a bit for each of MODIFIERS


def _voice_name(language: str) -> str:
    return _VOICES.get(language, language.split("-")[0])


def phones(text: str, language: str) -> list[list[Phone]]:
    """Word by word. There are none if espeak-ng cannot read all of `text` in that language."""
    if not text or language in _UNREAD or not espeak.choose(_voice_name(language)):
        return []
    ipa = espeak.phonemes(text)
    if "(" in ipa:  # it changed language
        return []
    words = []
    for spelling in unicodedata.normalize("NFD", ipa).split():
        word: list[Phone] = []
        for letter in spelling:
            if letter in MODIFIERS and word:
                word[-1] = word[-1][0], word[-1][1] | 1 << MODIFIERS.index(letter)
            elif unicodedata.category(letter) in ("Ll", "Lo"):
                word.append((letter, 0))
        words += [word] if word else []
    return words


def say(text: str, language: str, rng: np.random.Generator) -> np.ndarray:
    """(samples,) at RATE, in a random voice."""
    variant, limits = rng.choice(_VARIANTS), ((115, 185), (25, 80), (30, 90))
    speed, pitch, pitch_range = (int(rng.integers(*each)) for each in limits)
    voice = espeak.Voice(variant, speed, pitch, pitch_range, rng.choice([0, 0, 6]))
    return np.pad(espeak.say(text, _voice_name(language), voice) / np.float32(32768), RATE // 5)
