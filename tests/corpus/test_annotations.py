"""Long recordings with label files: reading them as a corpus, and writing labels for them."""

import csv
import json
from xml.etree import ElementTree

import numpy as np
import pytest
from praatio import textgrid
from pympi.Elan import Eaf

from recognizer.cli import main
from recognizer.corpus import Clip, Interval, find_recordings, load_corpus, load_recordings
from recognizer.corpus.annotations import FORMATS, annotation_paths, write_annotations
from recognizer.corpus.annotations.label_files import LabelFile
from recognizer.errors import InputError
from recognizer.results import Word
from tests.corpus.making import wav_bytes, write

SOUND = wav_bytes(np.zeros(4 * 4000), 4000)
WORDS = [(0.5, 1.0, "yes"), (1.25, 2.0, 'ŋà "o"')]
AUDACITY = '0.500000\t1.000000\tyes\n\\\t100.0\t900.0\n1.1\t1.2\t\n1.25\t2\tŋà "o"\n3\t3\tmark\n'


def save_textgrid(path, form="long_textgrid", **tiers):
    grid = textgrid.Textgrid(0, 4)
    for name, entries in (tiers or {"words": WORDS}).items():
        grid.addTier(textgrid.IntervalTier(name, entries, 0, 4))
    grid.addTier(textgrid.PointTier("tones", [(0.7, 'H"')], 0, 4))
    grid.save(str(path), form, includeBlankSpaces=True)
    return path


def save_elan(path, media="talk.wav", origin=0, **tiers):
    eaf = Eaf()
    eaf.add_linked_file(f"file:///C:/field/{media}", f"./{media}", time_origin=origin)
    for name, entries in (tiers or {"words": WORDS}).items():
        eaf.add_tier(name, part=name.partition("_")[2] or None)
        for start, end, label in entries:
            eaf.add_annotation(
                name, round(1000 * start) - origin, round(1000 * end) - origin, label
            )
    eaf.add_linguistic_type("gloss", "Symbolic_Association", timealignable=False)
    eaf.add_tier("english", "gloss", parent=name)
    eaf.add_ref_annotation("english", name, round(1000 * start) - origin + 1, "gloss")
    eaf.to_file(path)
    return path


def resave(path, change):
    write(path, change(path.read_text(encoding="utf-8")))


LABELLERS = {
    "audacity": lambda at: write(at / "talk.txt", AUDACITY),
    "audacity on a german windows": lambda at: write(
        at / "Talk.TXT", AUDACITY.replace(".", ",").replace("\n", "\r\n").encode("utf-16")
    ),
    "through a spreadsheet": lambda at: write(
        at / "talk.txt", '"Start";"End";"Label"\n"0,5";"1";"yes"\n"1,25";"2";"ŋà ""o"""\n'
    ),
    "typed": lambda at: write(at / "talk.wav.txt", 'Take 1\n\n0.5 1.0 yes \n1.25 0:02 ŋà "o"'),
    "long textgrid": lambda at: save_textgrid(at / "talk.TextGrid"),
    "short textgrid": lambda at: save_textgrid(at / "talk.textgrid", "short_textgrid"),
    "utf-16 textgrid": lambda at: resave(
        save_textgrid(at / "talk.TextGrid"),
        lambda t: t.replace("= 0.5 ", "= 5e-01").encode("utf-16"),
    ),
    "elan": lambda at: save_elan(at / "talk.eaf"),
    "elan with an offset, under another name": lambda at: save_elan(at / "notes.eaf", origin=400),
    "elan whose recording was renamed": lambda at: save_elan(at / "talk.eaf", "old.wav", 400),
    "htk": lambda at: write(
        at / "talk.lab",
        '5000000 10000000 yes -41.5\n12500000 20000000 "\\305\\213à \\"o\\""\n///\n0 9 other\n',
    ),
    "wavesurfer": lambda at: write(at / "talk.lab", '0.5 1.0 yes\n1.25 2.0 ŋà "o"\n'),
}


@pytest.fixture
def talk(tmp_path):
    return write(tmp_path / "in" / "talk.wav", SOUND)


def stretches(corpus):
    return [(c.start, c.end, label) for c, label in zip(corpus.samples, corpus.labels, strict=True)]


@pytest.mark.parametrize("how", LABELLERS)
def test_every_label_format_gives_the_same_corpus(talk, how):
    LABELLERS[how](talk.parent)
    corpus = load_corpus(talk.parent)
    assert stretches(corpus) == WORDS
    assert {clip.path for clip in corpus.samples} == {talk}
    [recording] = load_recordings(talk.parent)
    assert recording.intervals == tuple(Interval(label, a, b) for a, b, label in WORDS)


def test_several_tiers_are_listed_and_can_be_chosen(talk):
    save_elan(talk.with_suffix(".eaf"), words_ann=WORDS[:1], words_bob=WORDS[1:])
    with pytest.raises(InputError, match=r"talk\.eaf: .*--tier: 'words_ann' .*'words_bob'"):
        load_corpus(talk.parent)
    with pytest.raises(InputError, match=r"no tier 'phones'.*'english'"):
        load_corpus(talk.parent, tier="phones")
    assert load_corpus(talk.parent, tier="Words_*").speakers == ("ann", "bob")
    assert stretches(load_corpus(talk.parent, tier="english")) == [(1.25, 2.0, "gloss")]


def test_a_higher_htk_label_lasts_until_the_next(talk):
    write(talk.with_suffix(".lab"), "0 1000000 n -3 no\n1000000 3000000 o\n3000000 4000000 a ah\n")
    assert stretches(load_corpus(talk.parent, tier="2")) == [(0, 0.3, "no"), (0.3, 0.4, "ah")]


def test_what_is_missing_or_past_the_end_is_named(talk):
    write(talk.with_suffix(".txt"), AUDACITY + "3.5\t9\tlate\n")
    write(talk.with_name("bare.wav"), SOUND)
    write(talk.with_name("lost.txt"), AUDACITY)
    write(talk.with_name("notes.txt"), "Recorded in March")
    with pytest.raises(InputError) as raised:
        load_corpus(talk.parent)
    causes = [
        "bare.wav: no label file",
        "'late', from 3.5 to 9 s, is past the end",
        "lost.txt: its",
    ]
    assert all(c in line for c, line in zip(causes, str(raised.value).split("\n"), strict=True))
    assert stretches(load_corpus(talk.parent, skip_unusable=True)) == WORDS


@pytest.mark.parametrize("form", ["long_textgrid", "short_textgrid"])
def test_a_textgrid_that_lost_its_end_is_refused(talk, form):
    resave(save_textgrid(talk.with_suffix(".TextGrid"), form), lambda t: t[: t.rindex("1.25")])
    with pytest.raises(InputError, match=r"cut short|damaged"):
        load_corpus(talk.parent)


def test_a_first_label_with_a_bad_time_is_not_taken_for_a_title(talk):
    write(talk.with_suffix(".txt"), "O.2\t0.4\tno\n" + AUDACITY)
    with pytest.raises(InputError, match="line 1 is not"):
        load_corpus(talk.parent)


def test_an_elan_file_is_about_the_recording_that_it_links(talk):
    save_elan(write(talk.with_name("other.wav"), SOUND).with_suffix(".eaf"))
    with pytest.raises(InputError, match=r"other\.wav: no label file"):
        load_corpus(talk.parent)


def test_only_makes_the_other_labels_things_to_reject(talk):
    write(talk.with_suffix(".txt"), AUDACITY)
    corpus = load_corpus(talk.parent, only="Yes")
    assert (corpus.labels, corpus.rejects) == (("yes",), (Clip(talk, 1.25, 2),))
    with pytest.raises(InputError, match=r"--only names 'no'.*'yes'"):
        load_corpus(talk.parent, only=["yes", "no"])


def test_an_empty_label_file_is_a_recording_with_no_words(talk):
    write(talk.with_suffix(".txt"), AUDACITY)
    write(write(talk.with_name("quiet.wav"), SOUND).with_suffix(".txt"), b"")
    found = {each.path.name: len(each.intervals) for each in load_recordings(talk.parent)}
    assert found == {"talk.wav": 2, "quiet.wav": 0}
    assert find_recordings(talk, talk.parent) == [talk, talk.with_name("quiet.wav")]


def test_subfolders_of_clips_stay_classes_and_those_of_people_do_not(tmp_path):
    for name, labels in {"yes": "y e s", "no": "n o", "ann": "up go", "bob": "go up"}.items():
        clip = write(
            tmp_path / ("words" if name in ("yes", "no") else "people") / name / "1.wav", SOUND
        )
        save_textgrid(
            clip.with_suffix(".TextGrid"), a=[(n, n + 1, x) for n, x in enumerate(labels.split())]
        )
    assert load_corpus(tmp_path / "words").labels == ("no", "yes")
    assert load_corpus(tmp_path / "words", tier="a").labels == tuple("noyes")
    assert load_corpus(tmp_path / "people").labels == ("up", "go", "go", "up")
    assert load_corpus(tmp_path / "people", pattern="{label}/*").labels == ("ann", "bob")
    assert load_corpus(tmp_path / "people", pattern="{speaker}/*").speakers[1:3] == ("ann", "bob")


def test_commands_take_a_tier_and_the_only_classes(talk, capsys):
    save_textgrid(talk.with_suffix(".TextGrid"), words=WORDS, phones=[(0, 1, "j")])
    with pytest.raises(SystemExit):
        main(["check", str(talk.parent), "--tier", "words", "--only", "yes", "--quick", "--json"])
    report = json.loads(capsys.readouterr().out)
    assert (report["classes"], report["rejects"]) == ({"yes": 1}, 1)


HITS = [Word(label, n + 0.25, n + 0.5, 0.9) for n, label in enumerate(["=1+1", '<ŋ & "o">', "01"])]
WRITTEN = [(hit.start, hit.end, hit.label) for hit in HITS]


def read_with_its_library(path, tier="words"):
    if path.suffix == ".TextGrid":
        return [*map(tuple, textgrid.openTextgrid(str(path), False).getTier(tier).entries)]
    if path.suffix == ".eaf":
        return [(a / 1000, b / 1000, x) for a, b, x in Eaf(path).get_annotation_data_for_tier(tier)]
    rows = [line.split("\t") for line in path.read_text(encoding="utf-8").splitlines()]
    return [(float(start), float(end), label) for start, end, label in rows]


@pytest.mark.parametrize("format", ["audacity", "textgrid", "eaf"])
@pytest.mark.parametrize("count", [0, 3])
def test_written_labels_are_read_back_the_same(talk, format, count):
    [path] = annotation_paths([talk], talk.parent, format)
    for _ in range(2):  # A second run replaces the first, and does not take it for an original.
        write_annotations(path, talk, {"words": HITS[:count]}, format)
    assert read_with_its_library(path) == WRITTEN[:count]
    assert not count or stretches(load_corpus(talk.parent)) == WRITTEN


def test_a_written_table_is_safe_in_a_spreadsheet_and_is_a_manifest(talk, tmp_path):
    path = tmp_path / "out" / "talk.csv"
    write_annotations(path, talk, {"words": HITS}, "csv")
    with path.open(encoding="utf-8-sig", newline="") as file:
        assert [row["label"] for row in csv.DictReader(file)] == ["'=1+1", HITS[1].label, "'01"]
    assert stretches(load_corpus(path)) == WRITTEN


@pytest.mark.parametrize("format", ["textgrid", "eaf"])
def test_an_original_is_copied_with_one_more_tier_and_never_changed(talk, tmp_path, format):
    original = talk.with_suffix(FORMATS[format])
    save_textgrid(original) if format == "textgrid" else save_elan(original, origin=250)
    before, copy = original.read_bytes(), tmp_path / "out" / original.name
    overlapping = Word("also", 0.375, 0.75, 0.5)
    write_annotations(copy, talk, {"words": [*HITS, overlapping]}, format)
    assert read_with_its_library(copy) == read_with_its_library(original)
    *kept, added, further = LabelFile(copy, 0.25).tiers()
    assert kept == LabelFile(original, 0.25).tiers()
    assert (added.name, [(x.start, x.end, x.label) for x in added.intervals]) == (
        "words 2",
        WRITTEN,
    )
    assert further.intervals == [Interval("also", 0.375, 0.75)]
    with pytest.raises(InputError, match="original"):
        write_annotations(original, talk, {"words": HITS}, format, force=True)
    assert original.read_bytes() == before
    if format == "eaf":  # Its link to the recording holds from its new place.
        assert load_corpus(copy.parent, tier="words").samples[0] == Clip(talk.resolve(), 0.5, 1)


def test_a_persons_own_audacity_labels_are_not_replaced(talk):
    own = write(talk.with_suffix(".txt"), AUDACITY)
    with pytest.raises(InputError, match="--force"):
        write_annotations(own, talk, {"words": HITS})
    assert own.read_text(encoding="utf-8") == AUDACITY


def test_namesakes_get_files_of_their_own(tmp_path):
    recordings = [tmp_path / name for name in ("ann/a.1.wav", "bob/a.1.wav", "bob/A.1.mp3")]
    paths = annotation_paths(recordings, tmp_path / "out", "csv")
    names = [path.relative_to(tmp_path / "out").as_posix() for path in paths]
    assert names == ["ann/a.1.csv", "bob/a.1.csv", "bob/A.1 2.csv"]


def test_other_programs_label_files_are_read_and_copied_whole(shared, talk, tmp_path):
    folder = shared / "formats" / "annotations"
    forms = [LabelFile(path).tiers() for path in folder.glob("textgrid/H*")]
    assert len(forms) == 4 and len({tuple(len(t.intervals) for t in form) for form in forms}) == 1
    apple, _ = LabelFile(folder / "htk-labels/simple-2-level.lab").tiers()[1].intervals
    assert apple == Interval("apple", 0, 0.05)
    for path in folder.glob("textgrid/*"):
        write(talk.with_suffix(".TextGrid"), path.read_bytes())
        write_annotations(tmp_path / path.name, talk, {"hits": HITS}, "textgrid")
        assert LabelFile(tmp_path / path.name).tiers()[:-1] == LabelFile(path).tiers()
    original = write(talk.with_suffix(".eaf"), (folder / "elan/sample_3.0.eaf").read_bytes())
    write_annotations(tmp_path / "copy.eaf", talk, {"hits": HITS}, "eaf")
    old, new = (ElementTree.parse(path) for path in (original, tmp_path / "copy.eaf"))
    attributes = [[each.attrib for each in tree.iter("REF_ANNOTATION")] for tree in (old, new)]
    assert attributes[0] == attributes[1]
    assert read_with_its_library(tmp_path / "copy.eaf", "hits") == WRITTEN
