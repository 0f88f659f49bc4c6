"""The runtime's packages, from the public registries: pinned by hash, and fetched only once."""

import hashlib
import io
import logging
import tarfile
import zipfile
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from recognizer.errors import InputError
from recognizer.runtime.files import write_together
from recognizer.storage.cache import cache_folder

logger = logging.getLogger(__name__)


class Package(NamedTuple):
    url: str
    sha256: str

    @property
    def name(self) -> str:
        return self.url.rpartition("/")[2]


# The wheel must be built for this Pyodide. `static/LICENSES.txt` names the versions too.
PYODIDE = Package(
    "https://registry.npmjs.org/pyodide/-/pyodide-314.0.8.tgz",
    "9a52704e0ae5b07aaacb8e4fed9f1658e8024694a078695ea45ac79dee4cefcb",
)
NUMPY = Package(
    "https://files.pythonhosted.org/packages/03/bb/"
    "0b255999cbec85fd50dbfcbc231f2a4c2ad074e5684621e172ecb3740c42/"
    "numpy-2.6.0-cp314-cp314-pyemscripten_2026_0_wasm32.whl",
    "25d2d483a1f15de63ea4a840f2ba0995bcf6e752a51394d67d3460632022a7fc",
)
XNNPACK = Package(
    "https://registry.npmjs.org/@tensorflow/tfjs-backend-wasm/-/tfjs-backend-wasm-4.22.0.tgz",
    "5cd6f5e18657c12fb94f4ec3dcef485c8c1a9ca39f3ef1d261c1cb13c1a231c3",
)


def fetch(packages: Sequence[Package]) -> list[dict[str, bytes]]:
    """The files of each package, by their paths in it."""
    import requests

    folder = cache_folder() / "web"
    missing = [each for each in packages if not _is_cached(each, folder)]
    for number, package in enumerate(missing):
        logger.info("Downloading %s", package.name)
        try:
            response = requests.get(package.url, timeout=60)
            response.raise_for_status()
        except requests.RequestException as error:
            status = getattr(error.response, "status_code", None)
            cause = f"HTTP {status}" if status else type(error).__name__
            raise _unfetched(missing[number:], folder, cause) from None
        if hashlib.sha256(response.content).hexdigest() != package.sha256:
            raise _unfetched(missing[number:], folder, "what came has the wrong SHA-256")
        write_together({folder / package.name: response.content})
    return [members((folder / each.name).read_bytes()) for each in packages]


def _is_cached(package: Package, folder: Path) -> bool:
    path = folder / package.name
    return path.is_file() and hashlib.sha256(path.read_bytes()).hexdigest() == package.sha256


def _unfetched(packages: Sequence[Package], folder: Path, cause: str) -> InputError:
    return InputError(
        f"cannot download the runtime ({cause}); try again, or set HTTPS_PROXY, or fetch "
        f"{' and '.join(each.url for each in packages)} some other way, into the folder {folder}"
    )


def members(archive: bytes) -> dict[str, bytes]:
    """The files of a zip, or of a compressed tar."""
    if archive.startswith(b"PK"):
        with zipfile.ZipFile(io.BytesIO(archive)) as zipped:
            return {name: zipped.read(name) for name in zipped.namelist() if name[-1] != "/"}
    with tarfile.open(fileobj=io.BytesIO(archive)) as tar:
        return {each.name: file.read() for each in tar if (file := tar.extractfile(each))}
