"""Phones and synthetic speech from espeak-ng's library, which is quicker than its command."""

import ctypes
import unicodedata
from functools import cache

import numpy as np

RATE = 22_050
MODIFIERS = "ːʰʲˤ\u0303"  # long, aspirated, palatal, pharyngeal, nasal
_VOICES = {"en": "en-us", "pt": "pt-br", "zh-CN": "cmn", "zh-TW": "cmn", "zh-HK": "yue"}
_UNREAD = ("ja", "th")  # scripts that it has a voice for, but cannot read
_VARIANTS = (
    *("m1", "m2", "m3", "m4", "m5", "m6", "m7", "f1", "f2", "f3", "f4", "f5"),
    *("klatt", "klatt2", "klatt3", "klatt4", "whisper", "whisperf"),
    *("Annie", "Andy", "linda", "steph", "grandma"),
)
# From speak_lib.h.
_SYNCHRONOUS, _UTF8, _IPA, _BY_CHARACTER = 2, 1, 2, 1
_SPEED, _PITCH, _RANGE, _WORD_GAP = 1, 3, 4, 7

Phone = tuple[str, int]  # an IPA letter, and a bit for each of MODIFIERS
_spoken: list[np.ndarray] = []


@ctypes.CFUNCTYPE(ctypes.c_int, ctypes.POINTER(ctypes.c_short), ctypes.c_int, ctypes.c_void_p)
def _collect(samples: "ctypes._Pointer[ctypes.c_short]", count: int, _events: int) -> int:
    if count > 0:
        _spoken.append(np.ctypeslib.as_array(samples, (count,)).copy())
    return 0


@cache
def _library() -> ctypes.CDLL:
    import espeakng_loader

    library = ctypes.CDLL(espeakng_loader.get_library_path())
    library.espeak_Initialize(_SYNCHRONOUS, 0, espeakng_loader.get_data_path().encode(), 0)
    library.espeak_SetSynthCallback(_collect)
    library.espeak_TextToPhonemes.restype = ctypes.c_char_p
    return library


def _choose_voice(language: str, variant: str = "") -> bool:
    voice = _VOICES.get(language, language.split("-")[0]) + variant
    return language not in _UNREAD and not _library().espeak_SetVoiceByName(voice.encode())


def phones(text: str, language: str) -> list[list[Phone]]:
    """Word by word. There are none if espeak-ng cannot read all of `text` in that language."""
    if not text or not _choose_voice(language):
        return []
    rest, ipa = ctypes.pointer(ctypes.c_char_p(text.encode())), ""
    while rest.contents.value is not None:
        ipa += " " + _library().espeak_TextToPhonemes(rest, _UTF8, _IPA).decode(errors="ignore")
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
    _choose_voice(language, f"+{rng.choice(_VARIANTS)}")
    settings = {
        _SPEED: rng.integers(115, 185),
        _PITCH: rng.integers(25, 80),
        _RANGE: rng.integers(30, 90),
        _WORD_GAP: rng.choice([0, 0, 6]),
    }
    for parameter, value in settings.items():
        _library().espeak_SetParameter(parameter, int(value), 0)
    _spoken.clear()
    encoded = text.encode()
    _library().espeak_Synth(encoded, len(encoded) + 1, 0, _BY_CHARACTER, 0, _UTF8, None, None)
    return np.pad(np.concatenate(_spoken) / np.float32(32768), RATE // 5)
