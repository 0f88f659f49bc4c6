"""The public speech and noise that the network learns from, and the talk that is kept from it.

docs/design/pretrained.md says where each folder comes from.
"""

import csv
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

NOISES = ("esc-10", "music")
DIGITS = "zero one two three four five six seven eight nine"
_HELD_OUT = 7  # one speaker in so many
_CLIPS_A_SPEAKER = 40  # Common Voice numbers its clips as they come in, so neighbours share a voice


class Utterance(NamedTuple):
    path: Path
    language: str
    speaker: str
    text: str  # empty if unknown


def speech(data: Path, *, held_out: bool = False) -> list[Utterance]:
    """What the network may hear, or else the talk of the speakers that it may not."""
    found = [*_librispeech(data / "librispeech"), *_kaldi(data / "speechocean762")]
    for folder in sorted((data / "common-voice").iterdir()):
        found += _common_voice(folder, folder.name)
    found += _common_voice(data / "common-voice-en/dataset", "en")
    found += list(_common_voice(data / "common-voice-fa", "fa"))[::5]  # mostly two people
    return [each for each in found if _is_held_out(each) == held_out]


def is_talk(utterance: Utterance) -> bool:
    """Learners read many strings of digits, which would make a digit seem common in any talk."""
    return not (utterance.text and set(utterance.text.split()) <= set(DIGITS.split()))


def _is_held_out(utterance: Utterance) -> bool:
    # There is more untranscribed English than is worth a teacher's time.
    one_in = _HELD_OUT if utterance.text else 2
    return zlib.crc32(utterance.speaker.encode()) % one_in == 0


def _common_voice(folder: Path, language: str) -> Iterator[Utterance]:
    def table(name: str) -> dict[str, dict[str, str]]:
        if not (folder / name).exists():
            return {}
        with (folder / name).open(encoding="utf-8", newline="") as file:
            rows = csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE)
            return {row["path"]: row for row in rows}

    rows, invalid = table("validated.tsv") | table("other.tsv"), table("invalidated.tsv")
    for number, path in enumerate(sorted((folder / "clips").glob("*.mp3"))):
        if row := rows.get(path.name):
            yield Utterance(path, language, row["client_id"][:16], row["sentence"])
        elif path.name not in invalid:
            yield Utterance(path, language, f"{language}-{number // _CLIPS_A_SPEAKER}", "")


def _librispeech(folder: Path) -> Iterator[Utterance]:
    for transcripts in sorted(folder.rglob("*.trans.txt")):
        for name, text in _keyed(transcripts).items():
            path, reader = transcripts.with_name(f"{name}.flac"), name.split("-")[0]
            yield Utterance(path, "en", f"reader-{reader}", text.lower())


def _kaldi(folder: Path) -> Iterator[Utterance]:
    paths, speakers = _keyed(folder / "train/wav.scp"), _keyed(folder / "train/utt2spk")
    for name, text in _keyed(folder / "train/text").items():
        yield Utterance(folder / paths[name], "en", f"learner-{speakers[name]}", text.lower())


def _keyed(path: Path) -> dict[str, str]:
    return dict(line.split(maxsplit=1) for line in path.read_text().splitlines())
