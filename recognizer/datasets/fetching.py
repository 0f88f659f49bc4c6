"""Downloading a corpus so that its folder is either complete or not there."""

import logging
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

from recognizer.datasets.catalogue import DATASETS, Dataset
from recognizer.errors import InputError, UsageError
from recognizer.progress import track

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
        archive = archive or _download(dataset, Path(scratch))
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


def _download(dataset: Dataset, folder: Path) -> Path:
    import pooch

    archive = folder / "archive"
    with closing(_Bar(dataset.megabytes * 10**6)) as bar:
        download = pooch.HTTPDownloader(progressbar=bar, chunk_size=2**16, timeout=60)
        try:
            download(dataset.url, str(archive), None)
        except OSError as error:
            response = getattr(error, "response", None)
            cause = error.strerror or type(error).__name__
            if response is not None:
                cause = f"HTTP {response.status_code}"
            raise InputError(
                f"{dataset.url}: the download failed ({cause}); try again, or fetch the file "
                "some other way and give it as --archive"
            ) from None
    return archive


def _verify(archive: Path, sha256: str, origin: Path | str) -> None:
    import pooch

    if (digest := pooch.file_hash(str(archive))) != sha256:
        raise InputError(
            f"{origin}: the archive's SHA-256 is {digest}, not {sha256}; "
            "it is damaged or has been changed, and was not unpacked"
        )


class _Bar:
    """The part of tqdm's interface that pooch drives, reporting in hundredths."""

    def __init__(self, expected_bytes: int) -> None:
        self.total = 0  # Set by pooch, if the server gives a length.
        self._expected = expected_bytes
        self._received = self._reported = 0
        self._steps: Iterator[int] = track(range(100), "Downloading", 100)

    def update(self, count: int) -> None:
        self._received += count
        while self._reported < min(100, 100 * self._received // (self.total or self._expected)):
            self._reported += 1
            next(self._steps, None)

    def reset(self) -> None:
        pass

    def close(self) -> None:
        for _ in self._steps:
            pass
