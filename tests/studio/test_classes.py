"""Naming, renaming, merging and removing classes, and who gave a take."""

import json
from collections import Counter

import pytest

from recognizer import Audio, load_corpus
from recognizer.demo import synthetic_ink, write_ink
from recognizer.studio.media import to_bytes
from tests.studio.calls import (
    REJECT,
    STROKE,
    add,
    change,
    class_id,
    counts,
    merge,
    rename,
    save,
    state,
    takes,
)


@pytest.fixture
def client(open_studio, tmp_path):
    """On a corpus with one take each of "a", "b" and "c"."""
    studio = open_studio(tmp_path)
    for label in "abc":
        add(studio, STROKE, label)
    return studio


def test_a_name_that_is_taken_or_reserved_is_refused(client):
    for name, cause in [(" b ", "already"), ("none of  These", "reject"), ("_Silence_", "reject")]:
        assert cause in client.post("classes", json={"label": name}).json()["error"]
        assert cause in rename(client, "a", name).json()["error"]
    assert "not a class" in client.delete(f"classes/{REJECT}").text
    assert counts(client) == {"a": 1, "b": 1, "c": 1}


def test_an_old_page_reaches_a_class_under_its_new_name(client, open_studio, tmp_path):
    a, b = class_id(client, "a"), class_id(client, "b")
    for label, name in [("a", "spare"), ("b", "a"), ("spare", "first")]:
        rename(client, label, name).raise_for_status()
    new_b = class_id(client, "b")
    client = open_studio(tmp_path, after=client)
    labels = [save(client, STROKE, each).json()["label"] for each in (a, b, new_b)]
    assert labels == ["first", "a", "b"]
    assert counts(client) == {"first": 2, "a": 2, "c": 1, "b": 1}


def test_a_relabel_is_undone_after_a_rename(client):
    take = takes(client)[0]
    change(client, take["id"], label="a")
    rename(client, "c", "see")
    change(client, take["id"], **{"class": take["class"]})
    assert counts(client) == {"a": 1, "b": 1, "see": 1}


@pytest.mark.parametrize("into", ["c", REJECT])
def test_a_class_is_merged_and_parted_again(client, tmp_path, into):
    change(client, add(client, STROKE, "a"), deleted=True)
    before, a, target = takes(client), class_id(client, "a"), class_id(client, into)
    client.post(f"classes/{a}/merge", json={"into": target}).raise_for_status()
    assert counts(client) == {"b": 1, "c": 2 if into == "c" else 1}
    assert class_id(client, into) == target
    late = save(client, STROKE, a).json()
    assert late["label"] == into
    change(client, late["id"], deleted=True)

    client.post(f"classes/{a}/restore").raise_for_status()
    assert takes(client) == before
    assert list(counts(client)) == list(load_corpus(tmp_path).labels) == ["a", "b", "c"]
    assert [take["label"] for take in takes(client, deleted=1)] == [into, "a"]


def test_a_removed_class_takes_nothing_until_it_is_restored(client, tmp_path):
    change(client, add(client, STROKE, "b"), deleted=True)
    b = class_id(client, "b")
    client.delete(f"classes/{b}").raise_for_status()
    assert "has been removed" in save(client, STROKE, b).text
    assert list(counts(client)) == list(load_corpus(tmp_path).labels) == ["a", "c"]
    client.post(f"classes/{b}/restore").raise_for_status()
    assert list(counts(client).items()) == [("a", 1), ("b", 1), ("c", 1)]
    assert "no longer" in client.post(f"classes/{b}/restore").text


@pytest.mark.parametrize("order", ["ab", "ba"])
def test_merges_are_undone_in_any_order_and_later_corrections_stay(client, order):
    moved, ids = add(client, STROKE, "a"), {label: class_id(client, label) for label in "abc"}
    merge(client, "a", "b")
    merge(client, "b", "c")
    change(client, moved, label="d")
    for label in order:
        client.post(f"classes/{ids[label]}/restore").raise_for_status()
    assert counts(client) == dict.fromkeys("abcd", 1)
    assert {label: save(client, STROKE, key).json()["label"] for label, key in ids.items()} == {
        label: label for label in "abc"
    }


@pytest.mark.parametrize("renamed", [True, False])
def test_a_class_that_takes_a_removed_ones_name_gets_nothing_of_it(client, renamed):
    a = class_id(client, "a")
    client.delete(f"classes/{a}")
    rename(client, "b", "a").raise_for_status() if renamed else class_id(client, "a")
    assert "has been removed" in save(client, STROKE, a).text
    assert "another class called" in client.post(f"classes/{a}/restore").text
    merge(client, "a", "c")
    assert [take["label"] for take in takes(client, deleted=1)] == ["a"]
    client.post(f"classes/{a}/restore").raise_for_status()
    assert counts(client)["a"] == 1


def test_people_that_an_earlier_studio_kept_apart_are_one(client, open_studio, tmp_path):
    file = tmp_path / "takes.studio" / "labels.json"
    saved = json.loads(file.read_text())
    for edit, name in zip(saved["samples"].values(), ("Ann", "ann", "Ann"), strict=True):
        edit["speaker"] = name
    file.write_text(json.dumps(saved))
    assert state(client)["speakers"] == [*set(load_corpus(tmp_path).speakers)] == ["Ann"]


def test_what_a_killed_studio_left_is_swept_away(open_studio, tmp_path):
    (tmp_path / "takes.studio").mkdir()
    for name in (".0123456789abcdef.part", ".recording", ".recording-01.eaf", "notes.part"):
        (tmp_path / "takes.studio" / name).write_text("left")
    open_studio(tmp_path)
    assert {file.name for file in tmp_path.glob("takes.studio/*")} == {".lock", "notes.part"}


def test_a_speaker_is_corrected_for_every_reader(open_studio, tmp_path):
    ink = synthetic_ink(1, 1)
    client = open_studio(write_ink(ink, tmp_path / "ink.jsonl").parent)
    original, new = takes(client)[-1]["id"], add(client, STROKE, "a", speaker="nan")
    for take_id in (original, new):
        change(client, take_id, speaker=" ann ")
    assert load_corpus(tmp_path).speakers == ("ann", *ink.speakers[1:], "ann")
    assert "nan" not in state(client)["speakers"]
    for take_id in (original, new):
        change(client, take_id, speaker="")
    assert load_corpus(tmp_path).speakers == (*ink.speakers, None)


SOUND = Audio([0.1] * 800, 8000)


def test_case_makes_another_class_only_where_it_can_matter(open_studio, tmp_path):
    words, shapes = open_studio(tmp_path / "words"), open_studio(tmp_path / "shapes")
    for label in ("yes", "no", "Ta", "ta"):
        add(words, SOUND, label)
    assert "case cannot be heard" in words.post("classes", json={"label": "Yes"}).text
    assert "case cannot be heard" in rename(words, "no", "YES").text
    assert rename(words, "yes", "Yes").is_success
    for label in ("yes", "Yes"):
        add(shapes, STROKE, label)
    for client in (words, shapes):
        assert counts(client) == Counter(load_corpus(client.workspace.path).labels)


def test_every_command_reads_the_classes_that_the_studio_shows(open_studio, tmp_path):
    for name in ("stop/1.wav", "stop/2.wav", "STOP/3.wav", "takes.studio/00000001.wav"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_bytes(to_bytes(SOUND))
    # Version 0.1.0 let a user make both.
    samples = {"00000001.wav": {"label": "Stop"}}
    saved = {"kind": "audio", "classes": ["stop", "Stop"], "samples": samples}
    (tmp_path / "takes.studio/labels.json").write_text(json.dumps(saved))
    client = open_studio(tmp_path)
    assert counts(client) == Counter(load_corpus(tmp_path).labels)
    assert counts(client)["Stop"] == 1
