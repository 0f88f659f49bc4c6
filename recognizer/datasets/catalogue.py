"""Where each public corpus is, whose it is, and how its archive becomes a corpus.

An archive's names never become paths: a member is taken only if its whole name matches a
pattern, and is written under a name built from the matched letters and digits.
"""

import csv
import re
import tarfile
import zipfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import ncompress

from recognizer.errors import InputError
from recognizer.progress import track

MEMBER_BYTES = 64 * 2**20


@dataclass(frozen=True)
class Dataset:
    """`unpack(archive, folder)` writes the files that `splits` names, and what they list."""

    description: str
    credit: str
    url: str
    sha256: str
    megabytes: int
    splits: dict[str, str]
    unpack: Callable[[Path, Path], None]


def _check_size(name: str, size: int) -> None:
    if size > MEMBER_BYTES:
        raise InputError(f"{name} unpacks to over the limit of {MEMBER_BYTES // 2**20} MB a file")


def _tar_members(archive: Path, pattern: str) -> Iterator[tuple[re.Match[str], bytes]]:
    """The regular files whose names match, in one pass over the archive."""
    size = archive.stat().st_size
    with archive.open("rb") as file, tarfile.open(fileobj=file, mode="r|gz") as tar:
        for percent in track(range(1, 101), "Unpacking", 100):
            while (percent == 100 or 100 * file.tell() < percent * size) and (member := tar.next()):
                match = re.fullmatch(pattern, member.name, re.ASCII)
                if match and member.isfile() and (content := tar.extractfile(member)):
                    _check_size(member.name, member.size)
                    yield match, content.read()


def _write(folder: Path, name: str, content: bytes) -> None:
    (folder / name).parent.mkdir(parents=True, exist_ok=True)
    (folder / name).write_bytes(content)


def _write_manifests(folder: Path, rows: dict[tuple[str, str, str], str]) -> None:
    """One manifest a split. `rows` gives the split of each (path, label, speaker)."""
    for split in set(rows.values()):
        with (folder / f"{split}.csv").open("w", encoding="utf-8", newline="") as file:
            chosen = sorted(row for row in rows if rows[row] == split)
            csv.writer(file).writerows([("path", "label", "speaker"), *chosen])


def _unpack_fsdd(archive: Path, folder: Path) -> None:
    rows = {}
    for match, content in _tar_members(archive, r"[^/]+/(recordings/(\d)_([a-z]+)_(\d+)\.wav)"):
        path, digit, speaker, take = match.groups()
        _write(folder, path, content)
        rows[path, digit, speaker] = "test" if int(take) < 5 else "train"
    _write_manifests(folder, rows)


def _unpack_speech_commands(archive: Path, folder: Path) -> None:
    pattern = (
        r"(?:\./)?(?:(?P<list>testing|validation)_list\.txt"
        r"|(?P<path>(?P<word>\w+)/(?:(?P<speaker>[0-9a-f]+)_nohash_\d+|\w+)\.wav))"
    )
    rows, held_out = [], {}
    for match, content in _tar_members(archive, pattern):
        if match["list"]:
            split = "test" if match["list"] == "testing" else "validation"
            held_out.update(dict.fromkeys(content.decode().split(), split))
        else:
            _write(folder, match["path"], content)
            rows.append((match["path"], match["word"], match["speaker"] or ""))
    _write_manifests(folder, {row: held_out.get(row[0], "train") for row in rows})


def _unpack_pen_digits(archive: Path, folder: Path) -> None:
    with zipfile.ZipFile(archive) as bundle:
        for member in bundle.infolist():
            if match := re.fullmatch(r"(?:.*/)?(pendigits-orig\.(?:tra|tes))\.Z", member.filename):
                _check_size(member.filename, member.file_size)
                with (folder / match[1]).open("wb") as file:
                    ncompress.decompress(bundle.read(member), file)


DATASETS = {
    "fsdd": Dataset(
        description="2,500 spoken English digits by 5 speakers, 8 kHz",
        credit="Free Spoken Digit Dataset v1.0.9, Z. Jakobovski and contributors; CC BY-SA 4.0",
        url="https://github.com/Jakobovski/free-spoken-digit-dataset/archive/v1.0.9.tar.gz",
        sha256="8bc44cde129d505cbbb6b365c09f80c663f2aa77578afc634e6141a2f87100c0",
        megabytes=12,
        splits={"train": "train.csv", "test": "test.csv"},
        unpack=_unpack_fsdd,
    ),
    "speech-commands": Dataset(
        description="35 spoken English words, 16 kHz",
        credit="Speech Commands v0.02, P. Warden, Google; CC BY 4.0",
        url="http://download.tensorflow.org/data/speech_commands_v0.02.tar.gz",
        sha256="af14739ee7dc311471de98f5f9d2c9191b18aedfe957f4a6ff791c709868ff58",
        megabytes=2429,
        splits={"train": "train.csv", "validation": "validation.csv", "test": "test.csv"},
        unpack=_unpack_speech_commands,
    ),
    "pendigits": Dataset(
        description="Digits written with a pen by 44 writers",
        credit="Pen-Based Recognition of Handwritten Digits, E. Alpaydin, F. Alimoglu; CC BY 4.0",
        url="https://archive.ics.uci.edu/static/public/81/"
        "pen+based+recognition+of+handwritten+digits.zip",
        sha256="1e02bea023613c2b11c9492f6f34caf975420455934f3527d270cee9a1f03b64",
        megabytes=2,
        splits={"train": "pendigits-orig.tra", "test": "pendigits-orig.tes"},
        unpack=_unpack_pen_digits,
    ),
}
