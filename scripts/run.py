"""Run the product from a checkout, with nothing installed but Python 3.11 or newer.

    python3 scripts/run.py demo         or any other `recognizer` command, with its arguments
    python3 scripts/run.py test         the tests; further arguments go to pytest
    python3 scripts/run.py setup        only install, with the development tools

The first run makes .venv and installs into it. Later runs install only if pyproject.toml changed.
"""

import hashlib
import os
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
ENVIRONMENT = ROOT / ".venv"
PROGRAMS = ENVIRONMENT / ("Scripts" if os.name == "nt" else "bin")
PYTHON = PROGRAMS / ("python.exe" if os.name == "nt" else "python")
EXTRAS = {"test": "dev", "setup": "dev", "studio": "studio"}


def install(extra: str) -> None:
    """Install the checkout in editable mode, unless that is already done."""
    # An editable install points at the checkout, so moving the checkout outdates it too.
    version = hashlib.sha256(bytes(ROOT) + (ROOT / "pyproject.toml").read_bytes()).hexdigest()
    record = ENVIRONMENT / "installed.txt"
    installed = record.read_text().split() if record.exists() and PYTHON.exists() else []
    if version not in installed:
        installed = [version]
    elif not extra or extra in installed or "dev" in installed:
        return
    print(f"Installing into {ENVIRONMENT}; this takes a minute or two, once.", file=sys.stderr)
    if not PYTHON.exists() or not any(PROGRAMS.glob("pip*")):
        subprocess.run([sys.executable, "-m", "venv", ENVIRONMENT], check=True, stdout=sys.stderr)
    pip = [str(PYTHON), "-m", "pip", "install", "--quiet", "--disable-pip-version-check"]
    target = f".[{extra}]" if extra else "."
    subprocess.run([*pip, "--editable", target], cwd=ROOT, check=True, stdout=sys.stderr)
    record.write_text(" ".join([*installed, extra]))


def main(arguments: list[str]) -> int:
    if sys.version_info < (3, 11):  # noqa: UP036 - this script runs before anything checks.
        sys.exit(f"Python 3.11 or newer is needed, and this is {sys.version.split()[0]}.")
    if not arguments or arguments[0] in ("-h", "--help"):
        print(__doc__)
        return 0 if arguments else 2
    try:
        install(EXTRAS.get(arguments[0], ""))
    except subprocess.CalledProcessError:
        sys.exit("The installation failed, for the reason above. Run this again to retry.")
    if arguments[0] == "setup":
        return 0
    if arguments[0] == "test":
        return subprocess.call([PYTHON, "-m", "pytest", *arguments[1:]], cwd=ROOT)
    return subprocess.call([PROGRAMS / "recognizer", *arguments])


if __name__ == "__main__":
    try:
        sys.exit(main(sys.argv[1:]))
    except KeyboardInterrupt:
        sys.exit(130)
