"""What a syllable is made of, and where in its square each jamo lies."""

from typing import NamedTuple

INITIALS = "ㄱㄲㄴㄷㄸㄹㅁㅂㅃㅅㅆㅇㅈㅉㅊㅋㅌㅍㅎ"
VOWELS = "ㅏㅐㅑㅒㅓㅔㅕㅖㅗㅘㅙㅚㅛㅜㅝㅞㅟㅠㅡㅢㅣ"
FINALS = ("", *"ㄱㄲㄳㄴㄵㄶㄷㄹㄺㄻㄼㄽㄾㄿㅀㅁㅂㅄㅅㅆㅇㅈㅊㅋㅌㅍㅎ")
# Two consonants side by side.
PAIRS = "ㄲㄸㅃㅆㅉㄳㄵㄶㄺㄻㄼㄽㄾㄿㅀㅄ"

_VOWEL_PLACES = dict.fromkeys("ㅗㅛㅜㅠㅡ", "below") | dict.fromkeys("ㅘㅙㅚㅝㅞㅟㅢ", "around")
_FIRST = ord("가")
SYLLABLES = tuple(chr(_FIRST + at) for at in range(len(INITIALS) * len(VOWELS) * len(FINALS)))


class Layout(NamedTuple):
    vowel: str  # "beside", "below" or "around" the initial
    closed: bool  # whether there is a final


# Left, top, right and bottom of the initial, the vowel and the final, in hundredths of the square.
BOXES = {
    Layout("beside", False): ((0, 17, 48, 78), (55, 0, 100, 100)),
    Layout("below", False): ((20, 0, 80, 50), (0, 55, 100, 100)),
    Layout("around", False): ((10, 3, 55, 42), (0, 0, 100, 100)),
    Layout("beside", True): ((3, 5, 47, 47), (52, 0, 95, 55), (30, 63, 82, 100)),
    Layout("below", True): ((25, 0, 75, 33), (5, 36, 95, 63), (25, 67, 75, 100)),
    Layout("around", True): ((12, 0, 52, 28), (3, 0, 97, 66), (30, 70, 82, 100)),
}


def index_of(syllable: str) -> int:
    return ord(syllable) - _FIRST


def jamo_of(syllable: str) -> tuple[str, ...]:
    """The initial, the vowel and, if there is one, the final.

    >>> jamo_of("한"), jamo_of("과")
    (('ㅎ', 'ㅏ', 'ㄴ'), ('ㄱ', 'ㅘ'))
    """
    rest, final = divmod(index_of(syllable), len(FINALS))
    initial, vowel = divmod(rest, len(VOWELS))
    return INITIALS[initial], VOWELS[vowel], *FINALS[final]


def layout_of(jamo: tuple[str, ...]) -> Layout:
    return Layout(_VOWEL_PLACES.get(jamo[1], "beside"), len(jamo) == 3)
