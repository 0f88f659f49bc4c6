"""Install the oldest version of every dependency that pyproject.toml allows, and run the tests.

    python3 scripts/lower_bounds.py [--environment DIR] [PYTEST ARGUMENTS...]

Use the oldest Python that the project supports, since old releases have no wheels for new ones.
"""

import argparse
import os
import re
import subprocess
import sys
import tempfile
import tomllib
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent


def oldest_requirements() -> list[str]:
    """What users install, extras included, each pinned to its lower bound."""
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    ours = ("dev", "distil", "test")
    extras = (v for k, v in project["optional-dependencies"].items() if k not in ours)
    pinned = []
    for requirement in sum(extras, project["dependencies"]):
        versions, separator, marker = requirement.partition(";")
        if not (bound := re.match(r"([^<>=]+)>=\s*([\w.]+)", versions)):
            raise SystemExit(f"{requirement!r} in pyproject.toml has no lower bound")
        pinned.append(f"{bound[1]}=={bound[2]}{separator}{marker}")
    return pinned


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("--environment", type=Path, help="Keep the environment here, for reruns.")
    options, for_pytest = parser.parse_known_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = (options.environment or Path(scratch)).resolve()
        python = folder / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
        if not python.exists():
            venv.create(folder, with_pip=True)
        install = ["pip", "install", "--quiet", "--disable-pip-version-check", "--no-compile"]
        wanted = ["--editable", ".[test]", *oldest_requirements()]
        # Kernels compiled by an old numba would displace those of the usual environment.
        variables = {**os.environ, "NUMBA_CACHE_DIR": str(folder / "kernels")}
        for command in [*install, *wanted], ["pytest", *for_pytest]:
            if status := subprocess.call([python, "-m", *command], cwd=ROOT, env=variables):
                return status
    return 0


if __name__ == "__main__":
    sys.exit(main())
