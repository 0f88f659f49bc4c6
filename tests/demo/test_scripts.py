import runpy
import subprocess
import sys
from pathlib import Path

import pytest

from recognizer import Model
from recognizer.demo import SHAPES

ROOT = Path(__file__).parents[2]


def test_train_on_corpus_learns_the_example(tmp_path, monkeypatch, capsys):
    corpus, model = ROOT / "data/examples/shapes.jsonl", tmp_path / "shapes.hmm"
    monkeypatch.setattr(sys, "argv", ["", str(corpus), "-o", str(model), "--recipe", "classic"])
    runpy.run_path(str(ROOT / "scripts/train_on_corpus.py"), run_name="__main__")
    assert "Trained on 18 samples and tested on 6" in capsys.readouterr().out
    assert Model.load(model).labels == SHAPES


def test_run_installs_only_what_is_missing_or_outdated(tmp_path, monkeypatch):
    (tmp_path / "scripts").mkdir()
    (tmp_path / "scripts/run.py").write_bytes((ROOT / "scripts/run.py").read_bytes())
    (tmp_path / "pyproject.toml").write_text("first")
    script = runpy.run_path(str(tmp_path / "scripts/run.py"))
    installed, offline = [], False

    def pretend(command, **_):
        if "venv" in command:
            script["PROGRAMS"].mkdir(parents=True)
            script["PYTHON"].touch()
            (script["PROGRAMS"] / "pip").touch()
        elif offline:
            raise subprocess.CalledProcessError(1, command)
        else:
            installed.append(command[-1])

    monkeypatch.setattr(subprocess, "run", pretend)
    monkeypatch.setattr(subprocess, "call", lambda command, **_: 7)
    for command in ("demo", "demo", "test", "demo", "studio", "test"):
        assert script["main"]([command]) == 7
    assert installed == [".", ".[dev]"]

    (tmp_path / "pyproject.toml").write_text("second")
    offline = True
    with pytest.raises(SystemExit, match="installation failed"):
        script["main"](["demo"])
    offline = False
    script["main"](["demo"])
    assert installed == [".", ".[dev]", "."]
