"""Which label sets off which action, as `--on` and a TOML file give them."""

import re
import tomllib
from dataclasses import dataclass
from pathlib import Path

from recognizer.corpus.records import naming
from recognizer.corpus.text import read_text
from recognizer.errors import InputError, UsageError

_FILE_BYTES = 2**20
_EXAMPLE = """write each line as "lights off" = './off.sh'"""


@dataclass(frozen=True)
class Binding:
    """`action` is `key:` and a chord, or else a line for the shell, which runs in `folder`."""

    label: str
    action: str
    folder: Path | None = None

    @property
    def chord(self) -> str | None:
        """What follows `key:`, or None for a command."""
        match = re.fullmatch(r"\s*key\s*:(.*)", self.action, re.IGNORECASE | re.DOTALL)
        return match[1].strip() if match else None


def parse_binding(text: str) -> Binding:
    """From LABEL=COMMAND. The command may hold more equals signs."""
    label, _, action = text.partition("=")
    if not (label.strip() and action.strip()):
        raise UsageError(f'--on takes LABEL=COMMAND, as in "lights off=./off.sh", not {text!r}')
    return Binding(label, action.strip())


def read_bindings(path: Path) -> list[Binding]:
    """Each key of the file is a label, and its value an action or a list of them."""
    with naming(path):
        try:
            table = tomllib.loads(read_text(path, limit=_FILE_BYTES))
        except (tomllib.TOMLDecodeError, RecursionError) as error:
            raise InputError(f"not TOML: {error}; {_EXAMPLE}") from None
        if not table:
            raise InputError(f"there are no actions; {_EXAMPLE}")
        return [
            Binding(label, _checked(label, action), path.absolute().parent)
            for label, value in table.items()
            for action in (value if isinstance(value, list) and value else [value])
        ]


def _checked(label: str, action: object) -> str:
    if isinstance(action, dict):
        raise InputError(f"{label!r} is a table, and the file takes none; {_EXAMPLE}")
    if not isinstance(action, str) or not action.strip():
        raise InputError(f"{label!r} needs a command in quotes, or a list of them")
    return action.strip()
