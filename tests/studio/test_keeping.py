"""What the studio saves is what `train` reads, and nobody's files are harmed."""

import errno
import json
import shutil
import unicodedata
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

from recognizer import Audio, InputError, load_corpus, load_sample
from recognizer.corpus import load_rejects
from recognizer.demo import synthetic_ink, synthetic_speech, write_ink, write_speech
from recognizer.studio.workspace import Workspace
from tests.corpus.making import tone, write
from tests.studio.calls import (
    STROKE,
    add,
    add_directly,
    change,
    class_id,
    counts,
    rename,
    save,
    send,
    state,
    takes,
)

SPEECH, INK = synthetic_speech(1, 1), synthetic_ink(1, 1)
NAMES = ["../x", "a", "A", "CON", "نعم", "하나", "01", "1", "/", ".", '=1+"\\', "?" * 1000]


def contents(folder):
    return {file: file.read_bytes() for file in folder.rglob("*") if file.is_file()}


@pytest.mark.parametrize("sample", [SPEECH.samples[0], STROKE], ids=["audio", "ink"])
def test_labels_are_text_and_never_paths(open_studio, tmp_path, sample):
    folder = tmp_path / "deep" / "new"
    client = open_studio(folder)
    for name in NAMES:
        add(client, sample, unicodedata.normalize("NFD", name), speaker=name)
    corpus = load_corpus(folder)
    assert list(corpus.labels) == list(corpus.speakers) == NAMES
    assert {file.parent for file in contents(tmp_path)} == {folder / "takes.studio"}
    assert list(counts(open_studio(folder, after=client)).items()) == [(name, 1) for name in NAMES]


def test_a_take_is_saved_once_however_often_it_is_sent(open_studio, tmp_path):
    client = open_studio(tmp_path)
    circle = class_id(client, "circle")
    with ThreadPoolExecutor(4) as pool:
        answers = pool.map(lambda _: save(client, STROKE, circle, "abcdef01").json(), range(4))
    (take_id,) = {answer["id"] for answer in answers}
    change(client, take_id, label="corrected")

    client = open_studio(tmp_path, after=client)
    assert save(client, STROKE, circle, "abcdef01").json()["id"] == take_id
    assert "another take" in save(client, INK.samples[0], circle, "abcdef01").text
    assert load_corpus(tmp_path).labels == ("corrected",)
    save(client, STROKE, circle, "abcdef02")  # The same drawing, made again, is a new take.
    assert load_corpus(tmp_path).labels == ("corrected", "circle")


def test_a_page_cannot_change_another_corpus(open_studio, tmp_path):
    first = open_studio(tmp_path / "first")
    second = open_studio(tmp_path / "second", after=first)
    circle = class_id(second, "circle")
    before = contents(tmp_path)
    for second.params in (first.params, {}):
        for answer in (save(second, STROKE, circle), second.delete(f"classes/{circle}")):
            assert "another corpus" in answer.json()["error"]
    assert contents(tmp_path) == before


def test_one_studio_at_a_time_writes_to_a_folder(open_studio, tmp_path):
    first, second = open_studio(tmp_path), open_studio(tmp_path)  # Neither has written yet.
    add(first, STROKE, "a")
    assert "another studio" in state(second)["obstacle"]
    assert "another studio" in save(second, STROKE, "_reject_").text
    with pytest.raises(InputError, match="another studio"):
        Workspace(tmp_path)
    first.stop()
    add(second, STROKE, "b")
    assert load_corpus(tmp_path).labels == ("a", "b")


def test_a_corpus_of_the_first_release_opens_whole(open_studio, tmp_path):
    folder = shutil.copytree(Path(__file__).with_name("corpus-0.1.0"), tmp_path / "corpus")
    before, client = contents(folder), open_studio(folder)
    assert counts(client) == {"L": 2, "V": 2, "None of these": 1, "하나": 0}
    assert [take["label"] for take in takes(client, deleted=1)] == ["gone", "V"]
    opened = state(client)
    assert (opened["rejects"], opened["speakers"], opened["problems"]) == (1, ["ann"], [])
    assert opened["training"]["standing"] == "unknown"
    assert before.items() <= contents(folder).items()

    rename(client, "V", "vee")
    best = send(client, "recognize", load_corpus(folder).samples[1]).json()["alternatives"][0]
    assert (best["label"], best["class"]) == ("V", class_id(client, "vee"))
    assert load_corpus(folder).labels == ("L", "vee", "vee", "L", "None of these")


def test_a_recording_is_kept_bit_for_bit(open_studio, tmp_path):
    levels = np.arange(-(2**15), 2**15).astype(np.int16)
    add(open_studio(tmp_path), Audio(levels, 48000), "ramp")
    kept = load_sample(load_corpus(tmp_path).samples[0])
    assert kept.rate == 48000
    np.testing.assert_array_equal(kept.samples * 2**15, levels)


def as_folders(root):
    return write_speech(SPEECH, root), {}


def as_pattern(root):
    for file in list(write_speech(SPEECH, root).glob("*/*")):
        file.rename(root / f"{file.parent.name}-{file.name}")
    return root, {"pattern": "{label}-{speaker}_{take}.wav"}


def as_manifest(root):
    file = next(write_speech(SPEECH, root).glob("*/*")).relative_to(root)
    rows = [f"{file},{label},0.{n},0.{n + 1}" for n, label in enumerate(SPEECH.labels)]
    (root / "list.csv").write_text("\n".join(["path,label,start,end", *rows]))
    return root / "list.csv", {}


def as_manifest_of_one_file(root):
    file = next(write_speech(SPEECH, root).glob("*/*")).relative_to(root)
    (root / "list.csv").write_text("\n".join(["path,label", *(f"{file},{x}" for x in "abcd")]))
    return root / "list.csv", {}


def as_long_recording(root):
    write(root / "talk.wav", tone(seconds=1))
    write(root / "talk.lab", "".join(f"{n}000000 {n + 1}000000 p w{n}\n" for n in range(1, 6)))
    return root, {"tier": "2"}


def as_ink_file(root):
    return write_ink(INK, root / "ink.jsonl"), {"y_axis": "up"}


def as_ink_folder(root):
    return write_ink(INK, root / "ink.jsonl").parent, {}


@pytest.mark.parametrize(
    "make",
    [
        as_folders,
        as_pattern,
        as_manifest,
        as_manifest_of_one_file,
        as_long_recording,
        as_ink_file,
        as_ink_folder,
    ],
)
def test_an_existing_corpus_is_edited_without_touching_its_files(open_studio, tmp_path, make):
    (tmp_path / "corpus").mkdir()
    path, reading = make(tmp_path / "corpus")
    before, labels = contents(tmp_path), load_corpus(path, **reading).labels
    client = open_studio(path, **reading)
    first, second, third, *_ = takes(client)[::-1]
    change(client, first["id"], deleted=True)
    change(client, second["id"], label="corrected")
    change(client, third["id"], label="_reject_")
    new = add(client, STROKE if "strokes" in first["picture"] else SPEECH.samples[0], "new")
    corpus = load_corpus(path, **reading)
    assert corpus.labels == ("corrected", *labels[3:], "new")
    assert load_corpus(path).labels == corpus.labels  # The studio's options are remembered.
    assert len(corpus.rejects) == 1

    shutil.copytree(tmp_path / "corpus", tmp_path / "moved")
    moved = Path(str(path).replace(str(tmp_path / "corpus"), str(tmp_path / "moved")))
    assert load_corpus(moved, **reading).labels == corpus.labels

    client = open_studio(path, after=client, **reading)
    assert [take["id"] for take in takes(client, deleted=1)] == [first["id"]]
    for take in (first, second, third):
        change(client, take["id"], label=take["label"], deleted=False)
    change(client, new, deleted=True)
    assert load_corpus(path, **reading).labels == labels
    assert before.items() <= contents(tmp_path).items()


@pytest.mark.parametrize("spelling", [".", "../words", "{root}/words"])
def test_corrections_hold_however_the_path_is_spelled(tmp_path, monkeypatch, spelling):
    workspace = Workspace(write_speech(SPEECH, tmp_path / "words"))
    workspace.change(workspace.kept[0].id, deleted=True)
    monkeypatch.chdir(tmp_path / "words")
    assert load_corpus(spelling.format(root=tmp_path)).labels == SPEECH.labels[1:]


def test_a_correction_follows_its_drawing_to_another_line(tmp_path):
    file = write_ink(INK, tmp_path / "ink.jsonl")
    workspace = Workspace(file)
    workspace.change(workspace.kept[2].id, class_id=workspace.add_class("corrected"))
    file.write_text("".join(file.read_text().splitlines(keepends=True)[1:]))
    assert load_corpus(file).labels == (INK.labels[1], "corrected", *INK.labels[3:])


def test_undoing_a_merge_finds_its_drawings_on_other_lines(tmp_path):
    file = write_ink(INK.subset([0, 1, 2]), tmp_path / "ink.jsonl")
    workspace = Workspace(file)
    merged, into = (workspace.classes.id_of[label] for label in INK.labels[1:3])
    workspace.merge_class(merged, into)
    workspace.folder.release()
    file.write_text("".join(file.read_text().splitlines(keepends=True)[1:]))
    Workspace(file).restore_class(merged)
    assert load_corpus(file).labels == INK.labels[1:3]


def test_takes_have_only_the_keys_that_the_last_release_reads(tmp_path):
    workspace = Workspace(tmp_path)
    add_directly(workspace, "a")
    workspace.remove_class(workspace.classes.id_of["a"])
    second = workspace.add_class("a")
    saved = json.loads((tmp_path / "takes.studio/labels.json").read_text())
    assert [*saved["samples"].values()] == [{"label": "a", "deleted": True}]
    workspace.folder.release()
    (workspace := Workspace(tmp_path)).rename_class(second, "b")
    assert [take.label for take in workspace.takes.values()] == ["a"]


def test_a_file_that_was_recorded_anew_is_not_deleted(tmp_path, caplog):
    workspace = Workspace(write_speech(SPEECH, tmp_path))
    first, second, *_ = workspace.kept
    workspace.change(first.id, deleted=True)
    shutil.copy(second.entry.source, first.entry.source)
    assert load_corpus(tmp_path).labels == SPEECH.labels
    assert "changed or gone, such as asi/" in caplog.text


@pytest.mark.parametrize("writes_that_succeed", [0, 1])
def test_a_full_disk_leaves_the_corpus_whole(
    open_studio, tmp_path, monkeypatch, writes_that_succeed
):
    client, allowed = open_studio(tmp_path), iter(range(writes_that_succeed))
    add(client, STROKE, "a")
    other = class_id(client, "b")

    def sync(descriptor):
        if next(allowed, None) is None:
            raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr("os.fsync", sync)
        assert "no space left" in save(client, STROKE, other, "abcdef01").json()["error"]
    assert load_corpus(tmp_path).labels == ("a",)
    save(client, STROKE, other, "abcdef01").raise_for_status()
    assert load_corpus(tmp_path).labels == ("a", "b")


@pytest.mark.parametrize(
    "text", ["{", "[]", "{}", json.dumps({"kind": "ink", "classes": [], "samples": {"a": 1}})]
)
def test_a_damaged_list_of_labels_is_named_and_never_overwritten(tmp_path, text):
    workspace = Workspace(tmp_path)
    add_directly(workspace, "a")
    file = workspace.folder.path / "labels.json"
    file.write_text(text)
    for attempt in (lambda: add_directly(workspace, "b"), lambda: load_corpus(tmp_path)):
        with pytest.raises(InputError, match=r"labels\.json: "):
            attempt()
    assert "labels.json: " in workspace.obstacle()
    assert file.read_text() == text


def test_takes_never_make_a_class_of_their_folder(tmp_path, caplog):
    add_directly(Workspace(tmp_path / "inner"), "a")
    (tmp_path / "inner" / "notes.txt").write_text("Recorded on Monday")
    assert load_corpus(tmp_path / "inner").labels == ("a",)
    assert len(load_rejects(tmp_path / "inner")) == 1
    (tmp_path / "inner" / "notes.txt").unlink()
    write_ink(INK, tmp_path / "ink.jsonl")
    assert load_corpus(tmp_path).labels == INK.labels
    assert "takes.studio; to use it" in caplog.text
    (tmp_path / "inner" / "takes.studio" / "labels.json").unlink()
    with pytest.raises(InputError, match="no label"):
        load_corpus(tmp_path / "inner")


@pytest.mark.parametrize("name", ["takes.studio", "takes.studio/labels.json"])
def test_nothing_is_written_through_a_link(tmp_path, name):
    link = tmp_path / "corpus" / name
    link.parent.mkdir(parents=True)
    (tmp_path / "elsewhere").mkdir()
    link.symlink_to(tmp_path / name.replace("takes.studio", "elsewhere"))
    with pytest.raises(InputError, match="this is a link"):
        add_directly(Workspace(tmp_path / "corpus"), "a")
    assert not contents(tmp_path / "elsewhere")
