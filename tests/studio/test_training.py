"""What the studio says of its model is true, after a restart too."""

import os
import shutil

import httpx
import pytest

from recognizer import Model
from recognizer.cli import main
from recognizer.corpus.records import Entry
from recognizer.demo import synthetic_ink, write_ink
from recognizer.evaluation import Evaluation
from recognizer.evaluation.evaluation import Outcome
from recognizer.results import Alternative, Recognition
from recognizer.studio.results import Results
from recognizer.studio.workspace import Take
from tests.studio.calls import (
    REJECT,
    STROKE,
    add,
    change,
    class_id,
    rename,
    save,
    send,
    state,
    takes,
    trained,
)


def standing(client):
    return state(client)["training"]["standing"]


def test_the_matrix_leads_to_a_wrong_label(open_studio, trained_corpus, tmp_path):
    client = open_studio(trained_corpus)
    stray = synthetic_ink(1, 1, seed=1).samples[-1]
    wrong, junk = add(client, stray, "circle"), add(client, STROKE, REJECT)
    status = trained(client)
    results = status["results"]
    assert results["labels"] == ["circle", "zigzag", REJECT]
    assert [sum(row) for row in results["confusion"]] == [7, 6, 1]
    assert [take["id"] for take in takes(client, truth="circle", answer="zigzag")] == [wrong]
    assert [take["id"] for take in takes(client, truth=REJECT, answer=REJECT)] == [junk]

    client = open_studio(trained_corpus, after=client)
    assert state(client)["training"] == status
    assert [take["id"] for take in takes(client, truth="circle", answer="zigzag")] == [wrong]
    (tmp_path / "download.hmm").write_bytes(client.get("model/file").content)
    expected = Model.load(tmp_path / "download.hmm").recognize([stray])[0]
    answer = send(client, "recognize", stray).json()
    assert answer["label"] == expected.label
    pairs = [(each["label"], each["confidence"]) for each in answer["alternatives"]]
    assert pairs == list(expected.alternatives)

    change(client, wrong, label="zigzag")
    again = tmp_path / "again.hmm"
    with pytest.raises(SystemExit, match="0"):
        main(["train", str(trained_corpus), "--recipe", "classic", "-o", str(again)])
    assert Model.load(again).counts.tolist() == [6, 7]


def test_a_take_that_would_be_refused_is_not_counted_as_recognised():
    rows = [
        ("a", "a", "a"),
        ("a", "a", None),
        ("b", "a", "a"),
        (REJECT, "b", "b"),
        (REJECT, "b", None),
    ]
    made, outcomes = [], []
    for number, (truth, best, given) in enumerate(rows):
        entry = Entry(str(number), object(), truth)
        made.append(Take(str(number), "", entry, entry, False))
        recognition = Recognition(given, 0.5, (Alternative(best, 0.5),))
        outcomes.append(Outcome(entry.sample, "", truth, None, recognition))
    figures = Results.of(Evaluation(outcomes[:3], accepted_rejects=outcomes[3:4]), made, 2).figures
    assert figures["confusion"] == [[1, 0, 1], [1, 0, 0], [0, 1, 1]]
    keys = "right", "samples", "unknown", "rejected", "rejects"
    assert [figures[key] for key in keys] == [1, 3, 1, 1, 2]


def add_a_reject(client):
    add(client, STROKE, REJECT)


def replace_a_take(client):
    take = takes(client)[0]
    change(client, take["id"], deleted=True)
    add(client, STROKE, take["label"])


def swap_two_labels(client):
    last, *_, first = takes(client)
    change(client, first["id"], label=last["label"])
    change(client, last["id"], label=first["label"])


@pytest.mark.parametrize("edit", [add_a_reject, replace_a_take, swap_two_labels])
def test_a_change_that_keeps_the_counts_outdates_the_model(open_studio, trained_corpus, edit):
    client = open_studio(trained_corpus)
    assert standing(client) == "current"
    edit(client)
    assert standing(client) == "outdated"
    assert standing(open_studio(trained_corpus, after=client)) == "outdated"


def test_an_answer_names_the_class_that_its_label_has_become(open_studio, trained_corpus):
    client = open_studio(trained_corpus)
    for label, name in [("circle", "ring"), ("zigzag", "circle")]:
        rename(client, label, name)
    client = open_studio(trained_corpus, after=client)
    answers = send(client, "recognize", STROKE).json()["alternatives"]
    expected = {"circle": class_id(client, "ring"), "zigzag": class_id(client, "circle")}
    assert {each["label"]: each["class"] for each in answers} == expected


def test_the_state_follows_the_model_s_files(open_studio, trained_corpus):
    client, file = open_studio(trained_corpus), trained_corpus / "takes.studio" / "model.hmm"
    whole = file.read_bytes()
    for spoil, cause in [
        (lambda: file.write_bytes(whole[:99]), "damaged"),
        (file.unlink, "missing"),
    ]:
        spoil()
        for restart in (False, True):
            client = open_studio(trained_corpus, after=client) if restart else client
            status = state(client)["training"]
            assert cause in status["problem"]
            assert (status["model"], status["results"]) == (None, None)
            assert cause in client.get("model/file").json()["error"]
    file.write_bytes(whole)
    assert standing(client) == "current"
    file.with_suffix(".json").write_text("[]")
    assert standing(open_studio(trained_corpus, after=client)) == "unknown"


@pytest.mark.skipif(os.name != "posix", reason="a folder's mode does not bar writing here")
def test_a_read_only_corpus_is_shown_and_trained_on(run_studio, tmp_path):
    folder = tmp_path / "corpus"
    folder.mkdir()
    write_ink(synthetic_ink(1, 1).subset([0, 1]), folder / "ink.jsonl")
    folder.chmod(0o555)
    # Modes bind root only once it has given up the right to override them.
    launcher = ["setpriv", "--bounding-set=-dac_override"] if os.geteuid() == 0 else []
    if launcher and not shutil.which("setpriv"):
        pytest.skip("root can write anywhere")
    _, address = run_studio(folder, "--recipe", "classic", launcher=launcher)
    with httpx.Client(base_url=f"{address}api/", timeout=240, trust_env=False) as client:
        client.params = {"corpus": state(client)["corpus"]}
        assert "read-only" in state(client)["obstacle"]
        assert "read-only" in save(client, STROKE, REJECT).text
        assert len(takes(client)) == 2
        assert "download the model to keep it" in trained(client)["problem"]
        (tmp_path / "download.hmm").write_bytes(client.get("model/file").content)
    assert len(Model.load(tmp_path / "download.hmm").labels) == 2
    assert [file.name for file in folder.iterdir()] == ["ink.jsonl"]
