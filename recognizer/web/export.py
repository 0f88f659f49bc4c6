"""The files that put a model into a web page."""

import gzip
import html
import io
import zipfile
from dataclasses import replace
from pathlib import Path

from recognizer.model import Model
from recognizer.storage.model_file import pack_model
from recognizer.web.downloads import NUMPY, PYODIDE, XNNPACK, fetch, members
from recognizer.web.modules import page_modules
from recognizer.web.packing import packed
from recognizer.web.privacy import privacy_notice

_STATIC = Path(__file__).with_name("static")
_LIBRARY = "/python"  # which `python.js` puts on the path


def web_files(model: Model, name: str) -> dict[str, bytes]:
    """The folder's files by their paths in it. The model is the file `name`."""
    pyodide, numpy, xnnpack = fetch([PYODIDE, NUMPY, XNNPACK])
    modules = page_modules(members(pyodide["package/python_stdlib.zip"]), numpy)
    python = packed({f"{_LIBRARY}/{path}": data for path, data in sorted(modules.items())})
    files = {
        path.relative_to(_STATIC).as_posix(): path.read_bytes()
        for path in sorted(_STATIC.rglob("*.*"))
    }
    files["index.html"] = files["index.html"].replace(b"{{model}}", html.escape(name).encode())
    files["LICENSES.txt"] += _further_licences(numpy)
    if model.credit:  # apart, since one folder may serve several models
        files[f"{name}.txt"] = f"{model.credit}\n".encode()
    # The hashes serve only training, and would let anyone confirm that a take was used.
    pack_model(replace(model, fingerprints=model.fingerprints[:0]), stored := io.BytesIO())
    return files | {
        name: stored.getvalue(),
        # Not .mjs or .gz, which some hosts serve wrongly.
        "runtime/pyodide.js": pyodide["package/pyodide.mjs"],
        "runtime/pyodide.asm.js": pyodide["package/pyodide.asm.mjs"],
        "runtime/pyodide.asm.wasm": pyodide["package/pyodide.asm.wasm"],
        "runtime/python.data": gzip.compress(python, 6, mtime=0),
        "runtime/python_stdlib.zip": _zipped({}),  # Pyodide asks for it; the library is above
        "runtime/xnnpack.wasm": xnnpack["package/wasm-out/tfjs-backend-wasm-simd.wasm"],
    }


def web_zip(model: Model, name: str = "model.hmm") -> bytes:
    """The same folder as a zip, with what the command would say of the model in a file."""
    return _zipped(web_files(model, name) | {"PRIVACY.txt": f"{privacy_notice(model)}\n".encode()})


def _further_licences(numpy: dict[str, bytes]) -> bytes:
    texts = {"hmm-recognizer's NOTICE": (_STATIC.parents[1] / "NOTICE").read_bytes()}
    texts |= {name: text for name, text in numpy.items() if ".dist-info/licenses/" in name}
    return b"".join(
        f"\n\n{title}\n{'=' * len(title)}\n\n".encode() + text for title, text in texts.items()
    )


def _zipped(files: dict[str, bytes]) -> bytes:
    with zipfile.ZipFile(stored := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for path, data in files.items():
            archive.writestr(path, data)
    return stored.getvalue()
