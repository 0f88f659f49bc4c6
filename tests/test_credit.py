"""Whoever gets the package, or only a model, learns whose work it holds."""

import json
import tomllib
import zipfile
from dataclasses import replace
from pathlib import Path

import pytest

from recognizer import Model, adapt, load_corpus, train
from recognizer.cli import main
from recognizer.model.credit import NETWORK
from recognizer.starters import STARTERS

ROOT = Path(__file__).parents[1]
SOURCES = ["Whisper", "Common Voice", "LibriSpeech", "speechocean762", "ESC-10", "Tanner Helland"]


@pytest.fixture(scope="module")
def words():
    return load_corpus(ROOT / "data/examples/words")


def credit_in_file(model, path):
    model.save(path)
    with zipfile.ZipFile(path) as archive:
        return json.dumps(NETWORK)[1:-1] in archive.read("model.json").decode()


def test_the_network_is_credited_once_through_train_and_adapt(words, tmp_path, capsys):
    model = train(words.samples, words.labels, jobs=1)
    assert model.credit == NETWORK
    assert credit_in_file(model, tmp_path / "a.hmm")
    own = replace(model, credit="Recorded by Ann.")
    adapted = adapt(own, words.samples[:1], words.labels[:1], jobs=1)
    assert credit_in_file(adapted, tmp_path / "b.hmm")
    with pytest.raises(SystemExit):
        main(["inspect", str(tmp_path / "b.hmm")])
    assert f"Recorded by Ann. {NETWORK}" in capsys.readouterr().out.splitlines()


@pytest.mark.parametrize("name", ["pretrained", "hybrid", "ink"])
def test_an_older_file_gains_the_credit_if_it_holds_the_network(name, tmp_path):
    model = Model.load(ROOT / f"tests/storage/formats/2/{name}.hmm")
    assert credit_in_file(model, tmp_path / "a.hmm") == (name == "pretrained")


def test_the_declared_notice_names_every_source_and_starter():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    assert "recognizer/NOTICE" in project["license-files"]
    notice = (ROOT / "recognizer/NOTICE").read_text()
    assert all(source in notice and source in NETWORK for source in SOURCES)
    assert all(f"{name}.hmm" in notice for name in STARTERS)
