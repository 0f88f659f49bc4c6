"""Phonemes and synthetic speech from espeak-ng's library, which is quicker than its command.

It is the user's own install. The library has one global state, so it is not for threads.
"""

import ctypes
import ctypes.util
import shutil
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple

import numpy as np

from recognizer.errors import UsageError

RATE = 22_050
# From speak_lib.h.
_SYNCHRONOUS, _DO_NOT_EXIT, _BY_CHARACTER = 2, 0x8000, 1
_UTF8, _BRACKETED_PHONEMES, _IPA = 1, 0x100, 2
_PARAMETERS = (1, 3, 4, 7)  # the numbers of a `Voice`

_spoken: list[np.ndarray] = []


class Voice(NamedTuple):
    variant: str
    speed: int  # words a minute
    pitch: int  # from 0 to 100, as is its `range`
    range: int
    word_gap: int = 0  # in 10 ms


class Language(NamedTuple):
    name: str
    file: str


class _Listed(ctypes.Structure):
    _fields_ = (("name", ctypes.c_char_p), ("codes", ctypes.c_void_p), ("file", ctypes.c_char_p))


@ctypes.CFUNCTYPE(ctypes.c_int, ctypes.POINTER(ctypes.c_short), ctypes.c_int, ctypes.c_void_p)
def _collect(samples: "ctypes._Pointer[ctypes.c_short]", count: int, _events: int) -> int:
    if count > 0:
        _spoken.append(np.ctypeslib.as_array(samples, (count,)).copy())
    return 0


def _installs() -> Iterator[tuple[str, bytes | None]]:
    """Each library, and its data unless it knows where that is."""
    with suppress(ImportError):
        import espeakng_loader

        yield espeakng_loader.get_library_path(), espeakng_loader.get_data_path().encode()
    if name := ctypes.util.find_library("espeak-ng"):
        yield name, None
    if command := shutil.which("espeak-ng"):  # Homebrew's and Windows's are on no library path.
        folder = Path(command).resolve().parent
        for path in (*folder.glob("libespeak-ng.dll"), *folder.glob("../lib/libespeak-ng.*")):
            yield str(path), None


@cache
def _library() -> ctypes.CDLL:
    for path, data in _installs():
        with suppress(OSError):
            library = ctypes.CDLL(path)
            if library.espeak_Initialize(_SYNCHRONOUS, 0, data, _DO_NOT_EXIT) == RATE:
                library.espeak_SetSynthCallback(_collect)
                library.espeak_TextToPhonemes.restype = ctypes.c_char_p
                library.espeak_ListVoices.restype = ctypes.POINTER(ctypes.POINTER(_Listed))
                # It seeds its breath noise from the clock; before 1.52, through the C library.
                with suppress(AttributeError):
                    (getattr(library, "espeak_ng_SetRandSeed", None) or library.srand)(1)
                return library
    raise UsageError(
        "typed words need espeak-ng: install your system's package of that name, or in your clone,"
        ' run pip install ".[typed]"'
    )


def languages() -> dict[str, Language]:
    """By code, in lower case."""
    found = []
    for (voice,) in (each[:1] for each in takewhile(bool, _library().espeak_ListVoices(None))):
        place = voice.codes  # of strings that each start with a byte of priority
        while entry := ctypes.string_at(place):
            found.append((entry[0], entry[1:].decode(), voice.name.decode(), voice.file.decode()))
            place += len(entry) + 1
    return {code.lower(): Language(*rest) for _, code, *rest in sorted(found, reverse=True)}


def choose(name: str) -> bool:
    """Whether there is a voice of that name or file. `phonemes` then reads as it does."""
    return not _library().espeak_SetVoiceByName(name.encode())


def phonemes(text: str, *, ipa: bool = True) -> str:
    """In IPA, or in espeak-ng's own letters. [[Those]] are understood once `say` has run."""
    rest, clauses = ctypes.pointer(ctypes.c_char_p(text.encode())), []
    while rest.contents.value is not None:
        clauses.append(_library().espeak_TextToPhonemes(rest, _UTF8, _IPA * ipa) or b"")
    return " ".join(b" ".join(clauses).decode(errors="ignore").split())


def say(text: str, name: str, voice: Voice) -> np.ndarray:
    """(samples,) int16 at RATE, in a variant of the voice `name`."""
    choose(f"{name}+{voice.variant}")
    for parameter, value in zip(_PARAMETERS, voice[1:], strict=True):
        _library().espeak_SetParameter(parameter, int(value), 0)
    _spoken[:] = [np.zeros(0, np.int16)]
    encoded, flags = text.encode(), _UTF8 | _BRACKETED_PHONEMES
    size = ctypes.c_size_t(len(encoded) + 1)
    _library().espeak_Synth(encoded, size, 0, _BY_CHARACTER, 0, flags, None, None)
    return np.concatenate(_spoken)
