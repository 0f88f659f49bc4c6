"""This checkout and the last release, each with a folder of its own to run in."""

import os
import subprocess
import sys
from dataclasses import dataclass, field
from pathlib import Path

from benchmarks.timing import RECOGNIZER, Usage, run

RELEASE = "00b22174c329bf62bf97b5e79819d8ec894a3965"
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
    def released(cls, scratch: Path) -> "Version":
        """On the same libraries, with the one that only it needs. Its kernels are compiled."""
        code, version = scratch / "release-code", cls(scratch / "release")
        version.variables["PYTHONPATH"] = str(code)
        if not code.exists():
            install = sys.executable, "-m", "pip", "install", "--quiet", "--target", str(code)
            for what in (["typer"], ["--no-deps", f"git+{_ROOT.as_uri()}@{RELEASE}"]):
                subprocess.run([*install, *what], check=True, capture_output=True)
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
