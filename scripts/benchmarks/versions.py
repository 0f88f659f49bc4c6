"""This checkout and an earlier commit, each with a folder of its own to run in."""

import os
import subprocess
import sys
from dataclasses import dataclass, field
from pathlib import Path

from benchmarks.timing import RECOGNIZER, Setting, Usage, run

_ROOT = Path(__file__).resolve().parents[2]
_CALLS = Path(__file__).with_name("calls.py")


@dataclass(frozen=True)
class Version:
    folder: Path
    variables: dict[str, str] = field(default_factory=dict)

    @classmethod
    def current(cls, scratch: Path) -> "Version":
        (scratch / "current").mkdir(exist_ok=True)
        return cls(scratch / "current")

    @classmethod
    def earlier(cls, setting: Setting) -> "Version | None":
        """On the same libraries, with its kernels compiled."""
        if not setting.against:
            return None
        code, version = setting.scratch / "earlier-code", cls(setting.scratch / "earlier")
        version.variables["PYTHONPATH"] = str(code)
        if not code.exists():
            install = sys.executable, "-m", "pip", "install", "--quiet", "--no-deps", "--target"
            subprocess.run([*install, code, f"git+{_ROOT.as_uri()}@{setting.against}"], check=True)
            version.folder.mkdir()
            version.command("demo")
        return version

    def command(self, *arguments: object, cache: str | Path = "off", **variables: str) -> Usage:
        variables |= self.variables
        return run(*RECOGNIZER, *arguments, cache=cache, folder=self.folder, **variables)

    def call(self, name: str, *arguments: object) -> float:
        """The seconds that `calls.py` reports for one of its calls."""
        command = [sys.executable, "-P", str(_CALLS), name, *map(str, arguments)]
        environment = os.environ | {"RECOGNIZER_CACHE": "off"} | self.variables
        output = subprocess.check_output(command, cwd=self.folder, env=environment)
        return float(output)
