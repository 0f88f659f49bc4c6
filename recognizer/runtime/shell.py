"""Commands for a user to paste into a shell."""

import re
import shlex
import shutil
import sys
import sysconfig
from pathlib import Path


def command_line(*arguments: str | Path) -> str:
    """The line that runs this program with `arguments`."""
    words = [*_program(), *map(str, arguments)]
    if sys.platform != "win32":
        return shlex.join(words)
    # `subprocess.list2cmdline` would leave bare the "&" and "(" that a shell acts on.
    return " ".join(word if re.fullmatch(r"[\w.:/\\-]+", word) else f'"{word}"' for word in words)


def _program() -> list[str]:
    if shutil.which("recognizer"):
        return ["recognizer"]
    # Through scripts/run.py, the command is in an environment that is not on the PATH.
    installed = shutil.which("recognizer", path=sysconfig.get_path("scripts"))
    return [installed] if installed else [sys.executable, "-m", "recognizer"]
