"""Label files as other programs and people save them: the right labels, or the line at fault."""

from xml.etree import ElementTree

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from recognizer.corpus import Interval, load_corpus
from recognizer.corpus.annotations import FORMATS, write_annotations
from recognizer.corpus.annotations.label_files import LabelFile, holds_labels
from recognizer.errors import InputError
from tests.corpus.making import write
from tests.corpus.test_annotations import SOUND, save_elan, stretches

RIGHT = [(0.5, 1.25, "tür"), (2.0, 3.5, "go on")]
SHORT = (
    '"ooTextFile"\n"TextGrid"\n0 4 <exists> 1\n"IntervalTier" "w" 0 4 2\n'
    '0.5 1.25 "tür"\n2 3.5 "go on"\n'
)
EAF = """<ANNOTATION_DOCUMENT><LICENSE>free</LICENSE><HEADER/><TIME_ORDER>
<TIME_SLOT TIME_SLOT_ID="a" TIME_VALUE="500"/><TIME_SLOT TIME_SLOT_ID="b" TIME_VALUE="1250"/>
<TIME_SLOT TIME_SLOT_ID="c" TIME_VALUE="2000"/><TIME_SLOT TIME_SLOT_ID="d" TIME_VALUE="3500"/>
</TIME_ORDER><TIER TIER_ID="w">
<ANNOTATION><ALIGNABLE_ANNOTATION ANNOTATION_ID="1" TIME_SLOT_REF1="a" TIME_SLOT_REF2="b">
<ANNOTATION_VALUE>tür</ANNOTATION_VALUE></ALIGNABLE_ANNOTATION></ANNOTATION>
<ANNOTATION><ALIGNABLE_ANNOTATION ANNOTATION_ID="2" TIME_SLOT_REF1="c" TIME_SLOT_REF2="d">
<ANNOTATION_VALUE>go on</ANNOTATION_VALUE></ALIGNABLE_ANNOTATION></ANNOTATION></TIER>
<CONTROLLED_VOCABULARY CV_ID="v"/><CONSTRAINT STEREOTYPE="Included_In"/></ANNOTATION_DOCUMENT>"""
DIALECTS = {
    "duration.txt": "0.5\t1.25\t0.75\ttür\n1.5\t2\t0.5\t\n2\t3.5\t1.5\tgo on\n",
    "spaced duration.txt": "0.5 1.25 0.75 tür\n2 3.5 1.5 go on\n",
    "elan.txt": '"#file:///C:/a 1.eaf"\n\nw\t\t0.5\t1.25\t0.75\ttür\nw\t\t2.0\t3.5\t1.5\tgo on\n',
    "elan with each time twice.txt": (
        "w\t\t00:00:00.500\t0.5\t00:00:01.250\t1.25\t00:00:00.750\t0.75\ttür\n"
        "w\t\t00:00:02.000\t2.0\t00:00:03.500\t3.5\t00:00:01.500\t1.5\tgo on\n"
    ),
    "elan with a header.txt": (
        "Begin Time - hh:mm:ss.ms\tBegin Time - ss.msec\tEnd Time - ss.msec\tDuration - msec\tw\n"
        "00:00:00.500\t0.5\t1.25\t750\ttür\n00:00:02.000\t2.0\t3.5\t1500\tgo on\n"
    ),
    "milliseconds.txt": "Label;Start (ms);End (ms);Note\ntür;500;1250;x\ngo on;2000;3500\n",
    "onset and duration.txt": "onset duration word\n0.5 0.75 tür\n2 1.5 go on\n",
    "excel.txt": 'Session 2024;;;\n12.03.2024;;;\n;;;\n0,5;1,25;tür;;\n2;3,5;"go on";;\n',
    "from column b.txt": '\t0.5\t1.25\t"tür"\t\n\t2\t3.5\tgo on\t\n',
    "commas.txt": 'start,end,label\n0.5, 1.25, tür\nstart,end,label\n2,3.5,"go on"\n',
    "spaces and quotes.txt": '0.5 1.25 "tür"\n2 3.5 "go on"\n',
    "single quotes.lab": "5000000 12500000 'tür' -3.5\n20000000 35000000 'go on'\n",
    "escaped space.lab": "5000000 12500000 t\\303\\274r\n20000000 35000000 go\\ on\n",
    "seconds.lab": "0,5\t1,25\t0,75\ttür\n2\t3,5\t1,5\tgo on\n",
    "no keys.TextGrid": SHORT,
    "latin-1.TextGrid": SHORT.encode("latin-1"),
    "trigraph.TextGrid": SHORT.replace("ü", '\\u""'),
    "comments.TextGrid": SHORT.replace("\n", ' ! 2 "more"\n'),
    "before zero.TextGrid": SHORT.replace("0 4 2", '-1 4 3 -1 0.5 ""'),
    "chronological.TextGrid": (
        '"Praat chronological TextGrid text file"\n0 4 ! Time domain.\n2 ! Number of tiers.\n'
        '"TextTier" "p" 0 4\n"IntervalTier" "w" 0 4\n2 0.5 1.25\n"tür"\n1 1 "H"\n2 2 3.5 "go on"'
    ).encode("utf-16"),
    "bare.eaf": EAF,
}


def beside_a_recording(folder, name, content):
    write((folder / name).with_suffix(".wav"), SOUND)
    return write(folder / name, content)


@pytest.mark.parametrize("name", DIALECTS)
def test_every_dialect_gives_the_same_corpus(tmp_path, name):
    beside_a_recording(tmp_path, name, DIALECTS[name])
    assert stretches(load_corpus(tmp_path)) == RIGHT


@pytest.mark.parametrize(
    ("name", "content", "label"),
    [
        ("a.txt", "0\t1\t1\n", "1"),
        ("a.txt", "0.5 1.5 2.5 litres\n", "2.5 litres"),
        ("a.txt", '0;1;"a;b ""c"""\n', 'a;b "c"'),
        ("a.txt", '0\t1\t"no" he said\n', '"no" he said'),
        ("a.txt", "# 0.1 0.2 old\nlabel;start;end\n#tag;0;1\n", "#tag"),
        ("a.lab", "0 10000000 'em -3.5\n", "'em"),
        ("a.TextGrid", SHORT.replace("tür", "item [2] ! xmin = 3"), "item [2] ! xmin = 3"),
        ("a.TextGrid", SHORT.replace("tür", r"\sh\sw\ng r\ \zz"), r"ʃəŋ r\ \zz"),
    ],
)
def test_a_label_may_look_like_the_files_own_syntax(tmp_path, name, content, label):
    beside_a_recording(tmp_path, name, content)
    assert load_corpus(tmp_path).labels[0] == label


@pytest.mark.parametrize(
    "row",
    [
        "0.2 0.4no",
        "0,2;0,4no",
        "0.2\tno",
        "O.2 0.4 no",
        "1 2no",
        "1;no",
        "x\t0.4\t7",
        "0.2-0.4 no",
        "#N/A\t0.4\tno",
    ],
)
@pytest.mark.parametrize("name", ["a.txt", "a.lab"])
def test_a_malformed_first_row_is_named(tmp_path, name, row):
    beside_a_recording(tmp_path, name, f"{row}\n2.0\t3.5\tyes\n")
    with pytest.raises(InputError, match="line 1 is not"):
        load_corpus(tmp_path)


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.txt", "0.5\t1\tyes\tann\n", "line 1: .* could be the label; put a header"),
        ("a.txt", "start end speaker label\n0.5 1 ann yes\n", "line 2: .*put tabs"),
        ("a.lab", "0 1000000no\n1000000 2000000 yes\n", "line 1 is not"),
        ("a.TextGrid", SHORT.replace("tür", 'a "b" c'), "line 5: a quote"),
        ("a.TextGrid", SHORT.replace("0 4 2", "0 4 1"), "line 6: it holds more"),
    ],
)
def test_what_is_ambiguous_is_refused(tmp_path, name, content, cause):
    beside_a_recording(tmp_path, name, content)
    with pytest.raises(InputError, match=cause):
        load_corpus(tmp_path)


def test_elans_export_keeps_its_tiers_and_participants(tmp_path):
    beside_a_recording(tmp_path, "a.txt", "w\tann\t0\t1\t1\tyes\np\t\t0\t0.5\t0.5\tj\n")
    corpus = load_corpus(tmp_path, tier="w")
    assert (corpus.labels, corpus.speakers) == (("yes",), ("ann",))


@pytest.mark.parametrize(
    "text",
    ["path\tstart\tend\tlabel\na.wav\t0\t1\tyes", "0 46797 She had", "0.01,120.5", "1,000,000"],
)
def test_other_text_files_are_no_label_files(tmp_path, text):
    assert not holds_labels(write(tmp_path / "a.txt", text))


SCRAPS = [*"\"'\\;,|!#<&= ü1", '\\u"', "\\bs", "\\% ", "0.5", "item [2]"]


@pytest.mark.parametrize("format", ["audacity", "textgrid", "eaf"])
@settings(max_examples=40, derandomize=True)
@given(label=st.lists(st.sampled_from(SCRAPS), max_size=5).map("".join).map(str.strip).filter(bool))
def test_any_label_is_read_back_as_it_was_written(tmp_path_factory, format, label):
    talk = write(tmp_path_factory.mktemp("any") / "a.wav", SOUND)
    path, labels = talk.with_suffix(FORMATS[format]), [Interval(label, 0.5, 1)]
    write_annotations(path, talk, {"words": labels}, format)
    assert LabelFile(path).tiers()[0].intervals == labels


def test_an_elan_copy_keeps_its_links_to_what_is_offline(tmp_path):
    talk = write(tmp_path / "in" / "talk.wav", SOUND)
    original = save_elan(talk.with_suffix(".eaf"), "film.mpg", origin=400)
    notes = '<LINKED_FILE_DESCRIPTOR LINK_URL="file:///gone/a.csv" RELATIVE_LINK_URL="./a.csv"/>'
    write(original, original.read_text("utf-8").replace("<PROPERTY", f"{notes}<PROPERTY", 1))
    copy = tmp_path / "out" / "talk.eaf"
    write_annotations(copy, talk, {"hits": [Interval("x", 1, 2)]}, "eaf")
    old = ElementTree.parse(original).find("HEADER/MEDIA_DESCRIPTOR")
    video, sound, linked, *_ = ElementTree.parse(copy).find("HEADER")
    assert video.attrib == old.attrib | {"RELATIVE_MEDIA_URL": "../in/film.mpg"}
    assert sound.get("RELATIVE_MEDIA_URL") == "../in/talk.wav"
    assert linked.get("RELATIVE_LINK_URL") == "../in/a.csv"
    assert stretches(load_corpus(copy.parent, tier="hits")) == [(1, 2, "x")]


def test_rows_that_all_lack_a_label_are_the_cause_of_no_samples(tmp_path):
    write(tmp_path / "talk.wav", SOUND)
    write(tmp_path / "talk.txt", "0.5\t1.25\t\n2\t3.5\t\n")
    with pytest.raises(InputError, match=r"in talk\.txt, a row or an interval with no label"):
        load_corpus(tmp_path)
