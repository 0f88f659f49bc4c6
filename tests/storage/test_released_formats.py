"""Models that a release wrote must go on giving the answers that it gave."""

import json
import re
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import pytest

from recognizer import HMM, Model, adapt, spot
from recognizer.demo import synthetic_speech
from recognizer.storage.model_file import VERSION

FORMATS = Path(__file__).with_name("formats")
MODELS = sorted(FORMATS.glob("*/*.hmm"))
OLD_SPEECH = FORMATS / "2/pretrained.hmm"


@pytest.mark.parametrize("path", MODELS, ids=lambda path: f"{path.parent.name}-{path.stem}")
def test_a_stored_model_gives_its_answers(path):
    expected = json.loads(path.with_suffix(".json").read_text())
    model, sample = Model.load(path), path.parent / expected["sample"]
    labels, confidences = zip(*model.recognize([sample])[0].alternatives, strict=True)
    assert list(labels) == [label for label, _ in expected["alternatives"]]
    given = [value for _, value in expected["alternatives"]]
    if path == OLD_SPEECH:  # today's calibrator judges it
        assert np.greater(confidences, 0.5).tolist() == np.greater(given, 0.5).tolist()
    else:
        assert confidences == pytest.approx(given, abs=1e-3)
    (ranking,) = model.rank([sample])
    log_posteriors = np.log(ranking.posteriors[:2] + 1e-300)
    assert log_posteriors == pytest.approx(expected["log_posteriors"], rel=1e-3, abs=1e-3)


@pytest.mark.parametrize("path", [*FORMATS.glob("*/single.model")], ids=lambda p: p.parent.name)
def test_a_stored_single_hmm_gives_its_score(path):
    expected = json.loads(path.with_suffix(".json").read_text())
    assert HMM.load(path).score(np.array(expected["frames"])) == pytest.approx(expected["score"])


def test_a_model_with_the_first_network_spots_and_adapts_with_that_network(tmp_path):
    old, voice = Model.load(OLD_SPEECH), synthetic_speech(1, 3)
    takes = [
        take for take, label in zip(voice.samples, voice.labels, strict=True) if label == "mesa"
    ]
    adapt(old, takes[:2], ["mesa"] * 2).save(tmp_path / "new.hmm")
    new = Model.load(tmp_path / "new.hmm")
    assert new.pipeline.frontend.edition == 1
    np.testing.assert_array_equal(*(m.pipeline.frontend.network.head for m in (old, new)))
    assert new.rejection.resembled[: len(old.rejection.resembled)] == old.rejection.resembled
    np.testing.assert_allclose(new.rejection.levels[:2], old.rejection.levels, atol=0.05)
    assert [word.label for word in spot(new, takes[2])] == ["mesa"]
    assert [word.label for word in spot(old, voice.samples[1])] == [voice.labels[1]]


def test_fields_that_the_code_has_renamed_keep_their_names_in_the_file(tmp_path):
    Model.load(FORMATS / "1/ink.hmm").save(tmp_path / "again.hmm")
    with zipfile.ZipFile(tmp_path / "again.hmm") as archive:
        fields = json.loads(archive.read("model.json"))["model"]["fields"]
    classifier = fields["classifier"]["fields"]
    assert "encoder" in fields and {"habits", "durations", "judge"} <= classifier.keys()
    assert list(classifier["weights"]["dict"]) == ["likelihood", "duration", "judge"]


def test_every_stored_type_has_a_sample_and_loads_in_a_fresh_process():
    held = set()
    for path in FORMATS.glob(f"{VERSION}/*.hmm"):
        with zipfile.ZipFile(path) as archive:
            held |= set(re.findall(r'"type": "([^"]+)"', archive.read("model.json").decode()))
    script = "import recognizer.model, recognizer_features.base.stored as s; print(*s.STORED_TYPES)"
    known = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout
    assert held == set(known.split())
