import os
import shutil
import subprocess
import sys

import recognizer
import recognizer_features


def test_it_runs_with_nowhere_to_write(tmp_path):
    """Files stand where the cache folders would go, which stops even the superuser."""
    for package in (recognizer, recognizer_features):
        ignore = shutil.ignore_patterns("__pycache__")
        shutil.copytree(package.__path__[0], tmp_path / package.__name__, ignore=ignore)
    for folder in [path for path in tmp_path.rglob("*") if path.is_dir()]:
        (folder / "__pycache__").touch()
    (home := tmp_path / "home").touch()
    kept = {k: v for k, v in os.environ.items() if "CACHE" not in k and not k.startswith("XDG")}
    script = (
        "import logging, recognizer as r; logging.basicConfig(level='INFO');"
        "print(r.__file__, r.train([[0, 1], [2, 3]], 'ab').recognize([[2, 3]])[0].label)"
    )
    done = subprocess.run(
        [sys.executable, "-c", script],
        cwd=tmp_path,
        env=kept | {"HOME": str(home)},
        capture_output=True,
        text=True,
    )
    assert done.stdout.split() == [str(tmp_path / "recognizer" / "__init__.py"), "b"], done.stderr
    assert done.stderr.count("Compiling the kernels") == 1
