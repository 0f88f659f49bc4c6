"""No command destroys a person's file, and none leaves half of its own."""

import errno
import os
import shutil

import pytest

from recognizer import InputError, load_corpus, train
from recognizer.demo import synthetic_ink, synthetic_speech, write_ink, write_speech
from recognizer.runtime.outputs import write_output, write_outputs

QUICK = "--recipe classic --iterations 1"
COMMANDS = [
    (f"train ink.jsonl {QUICK} -o OUT/m.hmm", "m.hmm"),
    ("adapt ink.hmm ink.jsonl -o OUT/m.hmm", "m.hmm"),
    ("inspect ink.hmm ink.jsonl -o OUT/a.png", "a.png"),
    ("recognize commands word.wav --audacity OUT/word.txt", "word.txt"),
    ("evaluate ink.hmm ink.jsonl --report OUT", "report.html"),
    (f"crossval ink.jsonl {QUICK} --folds 2 --report OUT", "report-samples.csv"),
    (f"compare ink.jsonl {QUICK} --test ink.jsonl --vary states=2 --report OUT", "report.json"),
]


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("outputs")
    corpus = load_corpus(write_ink(synthetic_ink(2, 1), folder / "ink.jsonl"))
    train(corpus.samples, corpus.labels, "classic", jobs=1).save(folder / "ink.hmm")
    words = write_speech(synthetic_speech(1, 1), folder / "words")
    shutil.copy(min(words.rglob("*.wav")), folder / "word.wav")
    return folder


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def fill_the_disk(monkeypatch, after=0):
    room = iter(range(after))

    def fsync(descriptor):
        if next(room, None) is None:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr(os, "fsync", fsync)


@pytest.mark.parametrize(("line", "name"), COMMANDS)
def test_a_command_replaces_only_its_own_files_and_only_whole(
    run, tmp_path, monkeypatch, line, name
):
    line, path = line.replace("OUT", f"'{tmp_path}'"), tmp_path / name
    path.write_bytes(b"an hour of work")
    refusal = run(line, status=1)
    assert (refusal.out, contents(tmp_path)) == ("", {path: b"an hour of work"})
    assert str(path) in refusal.err
    assert "--force" in refusal.err

    run(line, "--force")
    written = contents(tmp_path)
    assert written[path] != b"an hour of work"

    # Without --force it now gets as far as writing.
    fill_the_disk(monkeypatch)
    error = run(line, status=1).err.splitlines()[-1]
    assert str(tmp_path) in error
    assert "no space left" in error
    assert contents(tmp_path) == written


def test_an_output_is_the_persons_once_they_edit_or_protect_it(tmp_path):
    path = tmp_path / "new" / "labels.txt"
    write_output(path, b"first")
    write_output(path, b"second")
    path.write_bytes(b"second, corrected")
    with pytest.raises(InputError, match="your own work"):
        write_output(path, b"third")
    write_output(path, b"third", force=True)
    path.chmod(0o444)
    with pytest.raises(InputError, match="read-only"):
        write_output(path, b"fourth")
    assert path.read_bytes() == b"third"


@pytest.mark.parametrize("room", range(4))
def test_a_disk_that_fills_part_way_changes_no_file(tmp_path, monkeypatch, room):
    paths = [tmp_path / "a", tmp_path / "b"]
    write_outputs(dict.fromkeys(paths, b"old"))
    before = contents(tmp_path)
    fill_the_disk(monkeypatch, after=room)
    with pytest.raises(OSError, match="No space") as failure:
        write_outputs(dict.fromkeys(paths, b"new"))
    assert failure.value.filename.endswith("ab"[room % 2])
    assert contents(tmp_path) == before


def test_what_an_earlier_run_left_goes_unless_it_was_edited(tmp_path):
    paths = again, stale, edited = [tmp_path / name for name in "abc"]
    write_outputs(dict.fromkeys(paths, b"old"))
    edited.write_bytes(b"mine")
    write_outputs({again: b"new"}, force=True, obsolete=paths)
    assert (again.read_bytes(), stale.exists(), edited.read_bytes()) == (b"new", False, b"mine")
