"""Folders, patterns and manifests."""

import unicodedata

import pytest

from recognizer.corpus import Clip, load_corpus, load_rejects
from recognizer.errors import InputError, UsageError
from tests.corpus.making import tone, wav_bytes, write

WAV = wav_bytes(tone())


def fill(root, *names):
    for name in names:
        write(root / name, WAV)
    return root


def test_only_recordings_in_label_folders_are_samples(tmp_path):
    fill(tmp_path, "yes/b.wav", "yes/a.WAV", "no/a.wav", "_background_noise_/hum.wav")
    fill(tmp_path, "yes/._a.wav", ".trash/a.wav", "__MACOSX/yes/a.wav")
    for name in (".DS_Store", "yes/Thumbs.db", "README", "no/a.txt", "notes.txt", "meta.json"):
        write(tmp_path / name, "{}")
    corpus = load_corpus(tmp_path)
    assert corpus.labels == ("no", "yes", "yes")
    assert [clip.path.name for clip in corpus.samples] == ["a.wav", "a.WAV", "b.wav"]
    assert corpus.rejects == (Clip(tmp_path / "_background_noise_" / "hum.wav"),)
    assert corpus.subset([2, 0]).labels == ("yes", "no")


def test_a_linked_folder_is_followed_but_a_loop_is_not(tmp_path):
    fill(tmp_path, "corpus/no/a.wav", "elsewhere/a.wav")
    (tmp_path / "corpus" / "yes").symlink_to(tmp_path / "elsewhere")
    (tmp_path / "corpus" / "no" / "up").symlink_to(tmp_path / "corpus")
    assert load_corpus(tmp_path / "corpus").labels == ("no", "yes")


def test_all_unusable_files_are_listed(tmp_path):
    fill(tmp_path, "yes/a.wav", "no/a.wav", "stray.wav")
    write(tmp_path / "yes" / "empty.wav", b"")
    write(tmp_path / "no" / "ink.json", "[[[1, 2]]]")
    with pytest.raises(InputError) as raised:
        load_corpus(tmp_path, tmp_path / "absent")
    causes = ["ink.json: this is ink", "stray.wav: no label", "is empty", "absent: no such file"]
    lines = str(raised.value).split("\n")
    assert all(cause in line for cause, line in zip(causes, lines, strict=True))
    assert len(load_corpus(tmp_path, skip_unusable=True)) == 2


def test_splits_are_not_taken_for_labels(tmp_path):
    with pytest.raises(InputError, match="--pattern"):
        load_corpus(fill(tmp_path, "train/yes/a.wav", "test/no/a.wav"))


def test_a_folder_with_a_manifest_points_to_it(tmp_path):
    write(fill(tmp_path, "clips/a.wav") / "all.csv", "path,label\nclips/a.wav,yes\n")
    with pytest.raises(InputError, match=r"give the manifest.*all\.csv"):
        load_corpus(tmp_path)


def test_subfolders_are_not_taken_for_labels_against_a_manifest(tmp_path):
    fill(tmp_path, "ann/1.wav", "bob/1.wav")
    write(tmp_path / "all.csv", "path,label\nann/1.wav,ann\n")
    assert load_corpus(tmp_path).labels == ("ann", "bob")
    write(tmp_path / "all.csv", "path,label\nann/1.wav,yes\nbob/1.wav,no\n")
    with pytest.raises(InputError, match=r"give the manifest.*all\.csv"):
        load_corpus(tmp_path)


def test_a_file_moved_to_another_class_is_not_silently_mislabelled(tmp_path):
    for name in ("a/1", "b/1", "b/2"):
        label = "b" if name == "b/1" else "a"
        write(tmp_path / name, f'{{"label": "{label}", "strokes": [[[1, 2]]]}}')
    with pytest.raises(InputError, match="labelled 'a' but in the folder of 'b'"):
        load_corpus(tmp_path)
    assert load_corpus(tmp_path, pattern="{label}/*").labels == ("a", "b", "b")


@pytest.mark.parametrize(
    ("pattern", "name", "label", "speaker"),
    [
        ("{label}_{speaker}_{take}.wav", "7_ann_12.WAV", "7", "ann"),
        ("{label}_{take}.wav", "turn_on_3.wav", "turn_on", None),
        ("{writer}\\{label}\\*", "ann/a+b/x.wav", "a+b", "ann"),
        ("**/{label} ({take}).wav", "x/y/[go] (b).wav", "[go]", None),
    ],
)
def test_patterns(tmp_path, pattern, name, label, speaker):
    corpus = load_corpus(fill(tmp_path, name), pattern=pattern)
    assert (corpus.labels, corpus.speakers) == ((label,), (speaker,))


def test_patterns_that_do_not_fit_say_so(tmp_path, caplog):
    fill(tmp_path, "turn_on_ann_1.wav", "go-1.wav")
    with pytest.raises(InputError, match="could be 'turn' or 'turn_on'"):
        load_corpus(tmp_path, pattern="{label}_{speaker}_{take}.wav")
    with pytest.raises(InputError, match=r"2 file\(s\) do not match"):
        load_corpus(tmp_path, pattern="{label}.flac")
    with pytest.raises(UsageError, match="label"):
        load_corpus(tmp_path, pattern="*.wav")
    assert load_corpus(tmp_path, pattern="{label}-{take}.wav").labels == ("go",)
    assert "turn_on_ann_1.wav; they are left out" in caplog.text


CLEAN = "path,label,speaker,start,end\nrec/a.wav,01,é,0.05,0.125\nrec/b.wav,NA,007,,\n"
SAVED = {
    "clean": CLEAN,
    "bom": CLEAN.encode("utf-8-sig"),
    "unicode text": CLEAN.replace(",", "\t").replace("\n", "\r\n").encode("utf-16"),
    "old mac": CLEAN.replace("\n", "\r"),
    "european": "sep=;\n" + CLEAN.replace(",", ";").replace("0.", "0,"),
    "title and gaps": "My words, March\n,,,\n" + CLEAN.replace("\n", ",,\n\n , \n"),
    "windows paths": CLEAN.replace("rec/", ".\\rec\\"),
    "decomposed": unicodedata.normalize("NFD", CLEAN),
    "loose header": ' Notes, End (s), LABEL ,File Name,Start Time,Writer\n"a, b", "0,125", 01,'
    "rec/a.wav,0:00.05,é\n,,NA,rec/b.wav,,007",
    "milliseconds": "path,label,speaker,start_ms,End [ms]\nrec/a.wav,01,é,50,125\nrec/b.wav,NA,007",
    "durations": "path,label,speaker,offset,duration\nrec/a.wav,01,é,0.05,0.075\n"
    "rec/b.wav,NA,007,,9",
    "onsets": CLEAN.replace("start,end", "onset,offset"),
    "long titles": CLEAN.replace("start,end", "start_time_sec,stopTime"),
    "padded": CLEAN.replace("NA", "NA\0"),
    "joined": CLEAN.replace("\nrec/b", "\npath,label,speaker,start,end\nrec/b"),
}


@pytest.mark.parametrize("how", SAVED)
def test_a_manifest_reads_the_same_however_it_was_saved(tmp_path, how):
    fill(tmp_path, "rec/a.wav", "rec/b.wav")
    corpus = load_corpus(write(tmp_path / "list.csv", SAVED[how]))
    assert corpus.samples == (
        Clip(tmp_path / "rec/a.wav", 0.05, 0.125),
        Clip(tmp_path / "rec/b.wav"),
    )
    assert (corpus.labels, corpus.speakers) == (("01", "NA"), ("é", "007"))


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("b.wav,x,,", "b.wav: no such file"),
        ("a.wav,,,", "no label"),
        ("a.wav,x,0,5,1,5", "6 cells"),
        ("a.wav,x,2,1", "not after"),
        ("a.wav,x,soon,", "'soon' is not a number"),
        ('a.wav,x,0,"1,250"', "decimal or thousands"),
        ('a.wav,"x\na.wav,y', "quote left open"),
    ],
)
def test_a_bad_row_is_named_by_its_line(tmp_path, row, cause):
    manifest = write(fill(tmp_path, "a.wav") / "m.csv", f"path,label,start,end\n\n{row}\n")
    with pytest.raises(InputError, match=rf"m\.csv:3: .*{cause}"):
        load_corpus(manifest)


@pytest.mark.parametrize(
    "titles", ["start_sample,end_sample", "from_frame,to_frame", "start,segmentEnd"]
)
def test_times_that_are_not_understood_are_not_ignored(tmp_path, titles):
    manifest = write(fill(tmp_path, "a.wav") / "m.csv", f"path,label,{titles}\na.wav,x,0,800\n")
    with pytest.raises(InputError, match=r"m\.csv: the column '\w+' seems to cut"):
        load_corpus(manifest)


def test_labels_stay_text_and_distinct(tmp_path):
    labels = ("01", "1", "1.0", "NA", "a", "A", "=1+1", "../x", "#", *map(str, range(2, 300)))
    rows = "".join(f"{label},a.wav\n" for label in labels)
    assert load_corpus(write(fill(tmp_path, "a.wav") / "m", f"label,path\n{rows}")).labels == labels


def test_a_korean_label_is_one_class_composed_or_not(tmp_path):
    fill(tmp_path, unicodedata.normalize("NFD", "words/하나/1.wav"))
    manifest = write(tmp_path / "m.csv", "path,label\nwords/하나/1.wav,하나\n")
    assert load_corpus(tmp_path / "words", manifest).labels == ("하나", "하나")


def test_rejects_are_every_sample_whatever_the_layout(tmp_path):
    fill(tmp_path, "noise/a.wav", "noise/deep/er/b.wav", "c.wav")
    rejects = load_rejects(tmp_path / "noise", tmp_path / "c.wav")
    assert [clip.path.name for clip in rejects] == ["a.wav", "b.wav", "c.wav"]
    with pytest.raises(InputError, match="absent: no such file"):
        load_rejects(tmp_path / "absent")


def test_boundaries_come_from_manifests_and_json(tmp_path):
    text = "path;label;boundaries\na.wav;x;0,05 0,125\na.wav;y\n"
    corpus = load_corpus(write(fill(tmp_path, "a.wav") / "m.csv", text))
    assert corpus.subset([1, 0]).boundaries == (None, (0.05, 0.125))
    record = '{"label": "a", "strokes": [[[0, 0], [1, 1], [2, 0]]], "boundaries": %s}'
    assert load_corpus(write(tmp_path / "ink", record % "[1]")).boundaries == ((1,),)
    with pytest.raises(InputError, match="rising numbers"):
        load_corpus(write(tmp_path / "ink", record % "[2, 1]"))


@pytest.mark.parametrize(
    ("titles", "first", "second"),
    [
        ("start,length", "0,0.5", "0.5,0.25"),
        ("Start,Dur (ms)", "0,500", "0.5,250"),
        ("offset,len", "0,0.5", "0.5,0.25"),
        ("end,duration", "0.5,0.5", "0.75,0.25"),
        ("from,to", "0:00,0:00.5", "0:00.50,0:00.75"),
        ("in,out", "0,5e-1", "５E-1,0.75"),
        ("start,end", "0 s,0.5s", "500 ms,0.75"),
        *[(pair, "0,0.5", "0.5,0.75") for pair in ("In,Out", "t0,t1", "t1,t2", "xmin,xmax")],
    ],
)
def test_common_spellings_of_a_cut(tmp_path, titles, first, second):
    text = f"path,label,{titles}\na.wav,x,{first}\na.wav,y,{second}\n"
    corpus = load_corpus(write(fill(tmp_path, "a.wav") / "m.csv", text))
    assert [(clip.start, clip.end) for clip in corpus.samples] == [(0, 0.5), (0.5, 0.75)]


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ("debut,fin\na.wav,x,0,1\na.wav,y,1,2", "'debut', 'fin'"),
        ("debut,fin\na.wav,x,0,1\na.wav,x,1,2", "'debut', 'fin'"),
        ("span\na.wav,x,0-1\na.wav,y,1-2", "'span'"),
        ("start\na.wav,x,0\na.wav,y,1", "'start'"),
        ("start,dauer\na.wav,x,0,1\nb.wav,y,1,1", "'start'.*'dauer'"),
        ("von,end\na.wav,x,0:01,2\nb.wav,y,0:01,2", "'end'.*'von'"),
    ],
)
def test_columns_that_may_cut_are_named_and_never_ignored(tmp_path, text, named):
    with pytest.raises(InputError, match=named):
        load_corpus(write(fill(tmp_path, "a.wav", "b.wav") / "m.csv", f"path,label,{text}"))


def test_columns_that_only_look_like_cuts_are_ignored(tmp_path):
    text = "path,label,from,to,length,age\na.wav,x,Oslo,Rome,9,31\nb.wav,y,Rome,Oslo,8,40\n"
    corpus = load_corpus(write(fill(tmp_path, "a.wav", "b.wav") / "m.csv", text))
    assert corpus.samples == (Clip(tmp_path / "a.wav"), Clip(tmp_path / "b.wav"))
    write(tmp_path / "a.json", "[[[1, 2]]]")
    assert len(load_corpus(write(tmp_path / "m.csv", "path,label,xmin,xmax\na.json,x,1,5"))) == 1
