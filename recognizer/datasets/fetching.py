"""Downloading a corpus so that its folder is either complete or not there."""

import hashlib
import logging
from pathlib import Path
from tempfile import TemporaryDirectory

import requests

from recognizer.datasets.catalogue import DATASETS, Dataset
from recognizer.errors import InputError, UsageError
from recognizer.progress import counting

logger = logging.getLogger(__name__)


def fetch(name: str, folder: str | Path, *, archive: Path | None = None) -> dict[str, Path]:
    """Put a public corpus in `folder`, unless it is there, and give the path of each split.

    `archive` is a copy of the download, for a machine without a network.
    """
    if name not in DATASETS:
        raise UsageError(f"there is no data set {name!r}; choose from {', '.join(DATASETS)}")
    dataset, folder = DATASETS[name], Path(folder)
    splits = {split: folder / file for split, file in dataset.splits.items()}
    source = f"{dataset.credit}\n{dataset.url}\n".encode()
    if folder.exists() and any(folder.iterdir()):
        note = folder / "README.txt"
        if not all(map(Path.is_file, [note, *splits.values()])) or note.read_bytes() != source:
            raise InputError(f"{folder}: the folder holds other files; give a new or empty one")
        logger.info("%s is already in %s", name, folder)
        return splits

    folder.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix=".fetch-", dir=folder.resolve().parent) as scratch:
        origin = archive or dataset.url
        archive = archive or _download(dataset, Path(scratch, "archive"))
        _verify(archive, dataset.sha256, origin)
        draft = Path(scratch, "corpus")
        draft.mkdir()
        dataset.unpack(archive, draft)
        if missing := [file for file in dataset.splits.values() if not (draft / file).exists()]:
            raise InputError(f"{origin}: the archive has nothing for {', '.join(missing)}")
        (draft / "README.txt").write_bytes(source)
        # The note goes last, since it marks the corpus as complete.
        for path in sorted(draft.iterdir(), key=lambda path: path.name == "README.txt"):
            path.rename(folder / path.name)
    return splits


def _download(dataset: Dataset, archive: Path) -> Path:
    try:
        with (
            requests.get(dataset.url, stream=True, timeout=60) as response,
            archive.open("wb") as file,
            counting("Downloading", 100) as report,
        ):
            response.raise_for_status()
            for chunk in response.iter_content(2**16):
                file.write(chunk)
                report(100 * file.tell() // (dataset.megabytes * 10**6))
    except OSError as error:
        status = getattr(getattr(error, "response", None), "status_code", None)
        cause = f"HTTP {status}" if status else error.strerror or type(error).__name__
        raise InputError(
            f"{dataset.url}: the download failed ({cause}); try again, or fetch the file "
            "some other way and give it as --archive"
        ) from None
    return archive


def _verify(archive: Path, sha256: str, origin: Path | str) -> None:
    with archive.open("rb") as file:
        digest = hashlib.file_digest(file, "sha256").hexdigest()
    if digest != sha256:
        raise InputError(
            f"{origin}: the archive's SHA-256 is {digest}, not {sha256}; "
            "it is damaged or has been changed, and was not unpacked"
        )
