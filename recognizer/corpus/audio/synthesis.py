"""Varied takes of typed text, as espeak-ng says it."""

import difflib
import unicodedata
from collections.abc import Sequence
from concurrent.futures import BrokenExecutor
from typing import NamedTuple

import numpy as np

from recognizer.corpus import limits
from recognizer.corpus.audio import espeak
from recognizer.corpus.audio.espeak import Voice
from recognizer.errors import InputError, UsageError
from recognizer_features.samples import Audio

LANGUAGE = "en-us"
# Beside recordings, training keeps only the first.
VOICES = (
    Voice("m3", 150, 45, 60),
    Voice("f2", 125, 55, 70),
    Voice("klatt", 170, 40, 50),
    Voice("Annie", 140, 60, 80),
    Voice("f4", 150, 50, 60),
    Voice("m1", 130, 35, 40),
    Voice("klatt3", 145, 65, 70),
    Voice("m7", 175, 55, 80),
)
_MARGIN = espeak.RATE // 20


class Spoken(NamedTuple):
    ipa: str
    phonemes: str  # in espeak-ng's letters, as they would be typed between [[ and ]]
    takes: list[Audio]


def synthesise(texts: Sequence[str], language: str) -> list[Spoken]:
    from loky import ProcessPoolExecutor

    if len(texts) > limits.TYPED_WORDS:
        raise InputError(f"{len(texts):,} typed words are over the limit of {limits.TYPED_WORDS:,}")
    for text in texts:
        _check(text)
    # A new process says the same every time, and takes any crash of the library with it.
    try:
        with ProcessPoolExecutor(1) as process:
            return process.submit(_say_all, texts, language).result()
    except BrokenExecutor:
        raise InputError("espeak-ng crashed on these words; try other spellings") from None


def _check(text: str) -> None:
    if len(text) > limits.TYPED_CHARACTERS:
        raise InputError(
            f"{text[:30]!r}... is over the limit of {limits.TYPED_CHARACTERS} characters for a"
            " typed word"
        )
    # espeak-ng takes some of these for commands.
    if any(unicodedata.category(letter) == "Cc" for letter in text):
        raise InputError(f"{text!r} holds a control character")
    if text.count("[[") != text.count("]]"):
        raise InputError(f"{text!r} must have its phonemes between [[ and ]]")


def _say_all(texts: Sequence[str], language: str) -> list[Spoken]:
    name, spoken = _voice_name(language), []
    for text in texts:
        sounds = [np.trim_zeros(espeak.say(text, name, voice)) for voice in VOICES]
        if not (ipa := espeak.phonemes(text)) or not all(map(len, sounds)):
            raise InputError(f"espeak-ng finds nothing to say in {text!r}")
        if max(map(len, sounds)) > limits.TYPED_SECONDS * espeak.RATE:
            raise InputError(f"{text!r} takes over the limit of {limits.TYPED_SECONDS} s to say")
        takes = [Audio(np.pad(each, _MARGIN), espeak.RATE, synthetic=True) for each in sounds]
        spoken.append(Spoken(ipa, espeak.phonemes(text, ipa=False), takes))
    return spoken


def _voice_name(language: str) -> str:
    known, code = espeak.languages(), language.strip().lower().replace("_", "-")
    if code in known:
        if not espeak.choose(known[code].file):
            raise UsageError(f"espeak-ng cannot load its voice for {code}")
        return known[code].file
    names = {known[each].name.lower().split()[0]: each for each in sorted(known, key=len)[::-1]}
    near = [each for each in sorted(known) if each.split("-")[0] == code.split("-")[0]]
    near += [names[name] for name in difflib.get_close_matches(code, names, cutoff=0.7)]
    near = near or difflib.get_close_matches(code, known, n=8, cutoff=0.5)
    listed = ", ".join(f"{each} ({known[each].name})" for each in dict.fromkeys(near))
    raise UsageError(
        f"espeak-ng has no language {language!r}; "
        + (f"the nearest are {listed}" if near else f"it has {', '.join(sorted(known))}")
    )
