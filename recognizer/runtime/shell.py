"""Commands for a user to paste into a shell."""

import re
import shlex
import shutil
import sys
import sysconfig
from pathlib import Path


def command_line(*arguments: str | Path) -> str:
    """The line that runs this program with `arguments`: in PowerShell, on Windows."""
    words = [*_program(), *map(str, arguments)]
    if sys.platform != "win32":
        return shlex.join(words)
    line = " ".join(map(_for_powershell, words))
    # A line that starts with a quote is a mere string, unless the call operator comes first.
    return f"& {line}" if line.startswith(("'", '"')) else line


def _for_powershell(word: str) -> str:
    # PowerShell would split a bare word such as "-a.b".
    if re.fullmatch(r"(?!-)[\w.:/\\-]+|--?[a-z][a-z-]*", word):
        return word
    # Double quotes serve cmd.exe too, but PowerShell acts on these within them.
    if not re.search(r'[$`"“”„]', word):
        return f'"{word}"'
    return "'" + re.sub("['‘’‚‛]", r"\g<0>\g<0>", word) + "'"


def _program() -> list[str]:
    if shutil.which("recognizer"):
        return ["recognizer"]
    # Through scripts/run.py, the command is in an environment that is not on the PATH.
    installed = shutil.which("recognizer", path=sysconfig.get_path("scripts"))
    return [installed] if installed else [sys.executable, "-m", "recognizer"]
