"""Writing labels where an earlier run wrote some: none are lost."""

import csv
import shutil

import pytest

from recognizer.corpus import Interval
from recognizer.corpus.annotations import FORMATS, check_annotations, write_annotations
from recognizer.corpus.annotations.label_files import LabelFile
from recognizer.errors import InputError
from tests.corpus.making import write
from tests.corpus.test_annotations import SOUND, save_textgrid

YES, NO = [Interval("yes", 0.5, 1)], [Interval("no", 2, 3)]


@pytest.fixture
def ann(tmp_path):
    return write(tmp_path / "work" / "ann" / "1.wav", SOUND)


def labels(path):
    if path.suffix == ".csv":
        with path.open(encoding="utf-8-sig", newline="") as file:
            return [(row["tier"], row["label"]) for row in csv.DictReader(file)]
    return [(tier.name, each.label) for tier in LabelFile(path).tiers() for each in tier.intervals]


@pytest.mark.parametrize("format", FORMATS)
def test_another_recordings_labels_are_kept_unless_forced(tmp_path, ann, format):
    bob, path = write(tmp_path / "bob" / "1.wav", SOUND), tmp_path / f"out/1{FORMATS[format]}"
    write_annotations(path, ann, {"words": YES, "states": YES}, format)
    before = path.read_bytes()
    with pytest.raises(InputError, match=r"another recording, .*ann.*--force"):
        check_annotations(path, bob, ["words"], format)
    with pytest.raises(InputError, match="another recording"):
        write_annotations(path, bob, {"words": NO}, format)
    assert path.read_bytes() == before
    write_annotations(path, bob, {"words": NO}, format, force=True)
    assert [label for _, label in labels(path)] == ["no"]


@pytest.mark.parametrize("format", ["textgrid", "eaf", "csv"])
@pytest.mark.parametrize("force", [False, True])
def test_only_tiers_of_the_same_name_are_replaced(tmp_path, ann, format, force):
    name = f"out/1{FORMATS[format]}"
    write_annotations(tmp_path / "work" / name, ann, {"words": YES, "spotted": YES * 2}, format)
    moved = shutil.move(tmp_path / "work", tmp_path / "moved")
    write_annotations(moved / name, moved / "ann/1.wav", {"spotted": NO}, format, force=force)
    assert labels(moved / name) == [("words", "yes"), ("spotted", "no")]


def test_a_single_track_is_replaced_only_by_its_own_kind(tmp_path, ann):
    write_annotations(path := tmp_path / "1.txt", ann, {"words": YES})
    write_annotations(path, ann, {"words": NO})
    with pytest.raises(InputError, match="'words' labels"):
        write_annotations(path, ann, {"spotted": YES})
    assert labels(path) == [("", "no")]


def test_a_copy_follows_its_original_and_outlasts_it(tmp_path, ann):
    original, copy = ann.with_suffix(".TextGrid"), tmp_path / "1.TextGrid"
    save_textgrid(original, mine=[(0, 1, "old")])
    write_annotations(copy, ann, {"words": YES}, "textgrid")
    save_textgrid(original, mine=[(0, 1, "new")])
    write_annotations(copy, ann, {"spotted": NO}, "textgrid")
    assert labels(copy) == [("mine", "new"), ("tones", 'H"'), ("words", "yes"), ("spotted", "no")]
    original.unlink()
    with pytest.raises(InputError, match="which is gone"):
        write_annotations(copy, ann, {"spotted": NO}, "textgrid")
