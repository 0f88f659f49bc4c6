"""Which Python modules go into the page."""

import ast
import re
from collections.abc import Mapping
from pathlib import Path

import recognizer
import recognizer_features

_ENTRIES = ("recognizer.web.session", "recognizer.web.products")
_FOLDERS = {each.__name__: Path(each.__path__[0]) for each in (recognizer, recognizer_features)}

# Python 3.14's source cannot be parsed here, so for these the large parts that never run are named.
_UNUSED_LIBRARY = re.compile(
    r"(_pyrepl|_pyio|_pydatetime|argparse|bdb|configparser|ctypes|difflib|doctest|email|ftplib|html"
    r"|http|imaplib|mailbox|multiprocessing|optparse|pdb|pickletools|pydoc|smtplib|tarfile|unittest"
    r"|wsgiref|xml|xmlrpc)\b|encodings/(?!__init__|aliases|ascii|cp437|latin_1|utf_)"
)
_UNUSED_NUMPY = re.compile(
    r"numpy/(f2py|polynomial|random/_examples|testing)/|.*(/tests/|_tests\.)"
)

# Pyodide starts with this switched off.
_SITE = b"import sys\nsys.dont_write_bytecode, sys.pycache_prefix = False, '/tmp/bytecode'\n"


def page_modules(library: Mapping[str, bytes], numpy: Mapping[str, bytes]) -> dict[str, bytes]:
    """The files for Python's path, given those of its standard library and of numpy's wheel."""
    files = {name: data for name, data in library.items() if not _UNUSED_LIBRARY.match(name)}
    files |= {name: data for name, data in numpy.items() if not _UNUSED_NUMPY.match(name)}
    files = {name: data for name, data in files.items() if name.endswith((".py", ".so"))}
    stand_ins = {"soxr.py": Path(__file__).with_name("resampling.py").read_bytes()}
    return files | _own_modules() | stand_ins | {"sitecustomize.py": _SITE}


def _own_modules() -> dict[str, bytes]:
    """All of ours that the worker imports, directly or not, inside functions too."""
    files, waiting, seen = {}, [*_ENTRIES], set()
    while waiting:
        package, *parts = (name := waiting.pop()).split(".")
        if package not in _FOLDERS or name in seen:
            continue
        seen.add(name)
        place = _FOLDERS[package].joinpath(*parts)
        path = place / "__init__.py" if place.is_dir() else place.with_suffix(".py")
        if path.is_file():
            tables = place.glob("*.json")  # the calibrator's defaults, for older models
            for each in (path, *tables):
                files[each.relative_to(_FOLDERS[package].parent).as_posix()] = each.read_bytes()
            imported = _imports(path.read_bytes(), lazy=name == "recognizer")
            waiting += [name.rpartition(".")[0], *imported]
    return files


def _imports(source: bytes, lazy: bool) -> list[str]:
    """Every name that may be a module. The `lazy` front door lists names that nothing here uses."""
    tree, names = ast.parse(source), []
    for node in tree.body if lazy else ast.walk(tree):
        if isinstance(node, ast.Import):
            names += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            names += [f"{node.module}", *(f"{node.module}.{alias.name}" for alias in node.names)]
    return names
