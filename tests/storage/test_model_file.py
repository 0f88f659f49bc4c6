import errno
import json
import os
import pickle
import signal
import subprocess
import sys
import zipfile
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from recognizer import InputError, Model, train
from recognizer.storage import model_file

SAMPLES = [[0, 0, 1, 1], [2, 2, 1, 0]]


@pytest.fixture(scope="module")
def model():
    return train(SAMPLES, ["a", "b"])


@pytest.fixture(scope="module")
def content(model, tmp_path_factory):
    path = tmp_path_factory.mktemp("model") / "model.hmm"
    model.save(path)
    return path.read_bytes()


@pytest.fixture
def saved(content, tmp_path):
    (tmp_path / "model.hmm").write_bytes(content)
    return tmp_path / "model.hmm"


def rewrite(path, change):
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    document = json.loads(members["model.json"])
    change(document)
    with zipfile.ZipFile(path, "w") as archive:
        for name, data in (members | {"model.json": json.dumps(document)}).items():
            archive.writestr(name, data)


def test_a_tiny_transition_survives_bit_for_bit(model, saved):
    hmms = model.classifier.hmms
    probabilities = hmms.transitions.probabilities.copy()
    probabilities[2] = 1e-12
    hmms = replace(hmms, transitions=replace(hmms.transitions, probabilities=probabilities))
    changed = replace(model, classifier=replace(model.classifier, hmms=hmms))
    changed.save(saved)
    loaded = Model.load(saved)
    assert loaded.classifier.hmms.transitions.probabilities[2] == 1e-12
    assert loaded.recognize(SAMPLES) == changed.recognize(SAMPLES) != model.recognize(SAMPLES)
    assert (loaded.recipe, loaded.history) == (model.recipe, model.history)


@given(data=st.data())
def test_damage_is_refused_or_harmless(model, content, tmp_path_factory, data):
    damaged = bytearray(content)
    at = data.draw(st.integers(0, len(content) - 1))
    if data.draw(st.booleans()):
        del damaged[at:]
    else:
        damaged[at] ^= data.draw(st.integers(1, 255))
    path = tmp_path_factory.getbasetemp() / "damaged.hmm"
    path.write_bytes(damaged)
    try:
        outcome = Model.load(path).recognize(SAMPLES)
    except InputError as error:
        assert str(error).startswith(f"{path}: ")
    else:
        assert outcome == model.recognize(SAMPLES)


def test_foreign_files_are_refused(tmp_path):
    np.savez(tmp_path / "arrays.npz", x=np.ones(3))
    (tmp_path / "model.pkl").write_bytes(pickle.dumps({"a": 1}))
    (tmp_path / "empty.hmm").touch()
    for path in tmp_path.iterdir():
        with pytest.raises(InputError, match="not a model file"):
            Model.load(path)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda d: d.update(version=999), "format version 999 .* upgrade"),
        (lambda d: d["model"].update(type="pathlib.Path"), "damaged"),
        (lambda d: d["model"]["fields"]["counts"].update(dtype="O"), "damaged"),
        (lambda d: d["model"]["fields"]["counts"].update(shape=[10**12]), "damaged"),
    ],
)
def test_a_document_that_this_release_cannot_read_is_refused(saved, change, message):
    rewrite(saved, change)
    with pytest.raises(InputError, match=message):
        Model.load(saved)


def test_the_size_limit_is_checked_before_unpacking(saved, monkeypatch):
    monkeypatch.setattr(model_file, "MOST_BYTES", 100)
    with pytest.raises(InputError, match="unpacks to more"):
        Model.load(saved)


@pytest.mark.parametrize("failure", [OSError(errno.ENOSPC, "No space left"), KeyboardInterrupt()])
def test_a_failed_save_leaves_the_previous_model(model, saved, content, monkeypatch, failure):
    def fail(descriptor):
        raise failure

    monkeypatch.setattr(os, "fsync", fail)
    with pytest.raises(InputError if isinstance(failure, OSError) else KeyboardInterrupt):
        replace(model, credit="new").save(saved)
    assert [path.read_bytes() for path in saved.parent.iterdir()] == [content]


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs POSIX files")
def test_a_save_keeps_a_file_private_and_spares_special_files(model, saved):
    saved.chmod(0o600)
    model.save(saved)
    assert saved.stat().st_mode & 0o777 == 0o600
    os.mkfifo(pipe := saved.with_name("pipe"))
    with pytest.raises(InputError, match="not a regular file"):
        model.save(pipe)
    assert pipe.is_fifo()


@pytest.mark.skipif(not hasattr(signal, "SIGKILL"), reason="needs POSIX signals")
def test_a_kill_during_a_save_leaves_the_previous_model(saved, content):
    script = (
        "import os, sys, pathlib, recognizer.storage.model_file as m;"
        "os.fsync = lambda _: os.kill(os.getpid(), 9);"
        "m.write_model('new', pathlib.Path(sys.argv[1]))"
    )
    assert subprocess.run([sys.executable, "-c", script, saved]).returncode == -signal.SIGKILL
    assert saved.read_bytes() == content
