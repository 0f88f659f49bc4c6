import json

import numpy as np
import pytest

from recognizer.corpus import fingerprint, limits, load_corpus, load_sample, read_each, read_samples
from recognizer.errors import InputError
from tests.corpus.making import points, write

STROKES = [[[1, 2], [3, 4]], [[5, 6]]]
ONE_DRAWING = {
    "ours": '{"label": "é", "strokes": [[[1, 2, 0], [3, 4, 9]], [], [[5, 6]]], "other": 1}\n',
    "indented": json.dumps({"label": "é", "strokes": STROKES}, indent=2),
    "array": json.dumps([{"label": "é", "strokes": STROKES}], indent=1),
    "quickdraw": '{"word": "é", "drawing": [[[1, 3], [2, 4], [0, 9]], [[5], [6], [20]]]}',
    "point list": '{"Name": "é", "Points": [{"X": 1, "Y": 2, "ID": 1}, {"X": 3, "Y": 4, "ID": 1},'
    ' {"X": 5, "Y": 6, "ID": 2}]}',
    "named columns": '{"Label": "é", "Strokes": [{"x":[1, 3], "y":[2, 4]}, {"x":[5], "y":[6]}]}',
    "zinnia": "(character (value é)(width 9)(height 9)\n (strokes ((1 2)(3 4)) ((5 6))))",
    "tegaki": """<?xml version="1.0"?><character><utf8>é</utf8><strokes>
        <stroke><point x="1" y="2"/><point x="3" y="4"/></stroke>
        <stroke><point x="5" y="6"/></stroke></strokes></character>""",
    "gesture": """<Gesture Name="é~01"><Stroke><Point X="1" Y="2"/><Point X="3" Y="4"/></Stroke>
        <Stroke><Point X="5" Y="6"/></Stroke></Gesture>""",
    "inkml": """<ink xmlns="http://www.w3.org/2003/InkML"><annotation type="truth">é</annotation>
        <trace>1 2, 3 4</trace><trace type="penUp">4 5</trace><trace>5 6</trace></ink>""",
    "inkml-up": """<ink><annotation type="label">é</annotation><traceFormat><channel name="X"/>
        <channel name="Y" orientation="-ve"/></traceFormat>
        <trace>1 -2, 3 -4</trace><trace>5 -6</trace></ink>""",
    "unipen": '.COORD T Y X\n.SEGMENT CHARACTER 0-2 OK "é"\n.PEN_DOWN\n0 -2 1\n1 -4 3\n'
    ".PEN_UP\n2 0 0\n.PEN_DOWN\n.PEN_DOWN\n3 -6 5\n",
    "csv": "Label;Stroke;X (px);Y (px)\né;0;1,0;2\né;0;3;4\né;1;5;6\n",
    "csv-pen": "label,x,y,pen_down\né,1,2,1\né,3,4,1\né,9,9,0\né,5,6,1\n",
    "csv-double-spaced": "label,Stroke #,x,y\n\né,0,1,2\n\né,0,3,4\n\n\né,1,5,6\n",
    "csv-idx": "idx,label,x,y\n0,é,1,2\n0,é,3,4\n1,é,5,6\n",
}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("name", ONE_DRAWING)
def test_every_format_gives_the_same_drawing(tmp_path, name, encoding):
    content = ONE_DRAWING[name].replace("\n", "\r\n").encode(encoding)
    corpus = load_corpus(write(tmp_path / "misnamed.wav", content))
    assert (corpus.labels, points(corpus.samples[0])) == (("é",), STROKES)


@pytest.mark.parametrize(
    "value", [STROKES, [{"points": [{"x": x, "y": y} for x, y in stroke]} for stroke in STROKES]]
)
def test_ink_without_a_label_can_be_recognised_but_not_trained_on(tmp_path, value):
    path = write(tmp_path / "ink.json", json.dumps(value))
    assert points(load_sample(path)) == STROKES
    with pytest.raises(InputError, match="no label"):
        load_corpus(path)


@pytest.mark.parametrize(
    ("name", "y_axis", "y"),
    [
        *[("ours", "down", 6), ("unipen", "up", 6), ("inkml-up", "up", 6)],
        *[("ours", "up", -6), ("unipen", "down", -6), ("inkml-up", "down", -6)],
    ],
)
def test_the_y_axis_can_be_overridden(tmp_path, name, y_axis, y):
    [(_, ink)] = read_samples(write(tmp_path / "ink", ONE_DRAWING[name]), y_axis=y_axis)
    assert points(ink)[-1] == [[5, y]]


def test_the_same_drawing_has_one_fingerprint_in_any_format(tmp_path):
    paths = [write(tmp_path / name, text) for name, text in ONE_DRAWING.items()]
    assert len(set(map(fingerprint, paths))) == 1
    rejoined = write(tmp_path / "other", "[[[1, 2]], [[3, 4], [5, 6]]]")
    assert fingerprint(rejoined) != fingerprint(paths[0])


def test_every_bad_line_is_listed_or_else_skipped(tmp_path, caplog):
    lines = [
        '{"label": "a", "strokes": [[[1, 2]',
        '{"label": 7, "writer": 1, "strokes": [[[1, 2]]]}',
        '{"label": "a", "strokes": []}',
        '{"label": "a", "strokes": [[[1, NaN]]]}',
        '{"label": ["a"], "strokes": [[[1, 2]]]}',
    ]
    path = write(tmp_path / "ink.jsonl", "\n".join(lines))
    with pytest.raises(InputError) as raised:
        load_corpus(path)
    causes = {1: "not valid JSON", 3: "no points", 4: "NaN", 5: "must be text"}
    for line, (number, cause) in zip(str(raised.value).split("\n"), causes.items(), strict=True):
        assert line.startswith(f"{path}:{number}: ") and cause in line
    corpus = load_corpus(path, skip_unusable=True)
    assert (corpus.labels, corpus.speakers, len(caplog.records)) == (("7",), ("1",), 4)


@pytest.mark.parametrize(
    ("text", "places"),
    [
        ("[[[1, 2]]]\n[[[1, \n\n[[[3, 4]]]", [":1", ":2", ":4"]),
        ('[{"strokes": [[[1, 2]]]}, {}, {"strokes": [[[3, 4]]]}]', ["#1", "#2", "#3"]),
        ("sample,stroke,x,y\na,0,1,2\nb,0,?,2\nc,0,3,4\n", [":2", ":3", ":4"]),
    ],
)
def test_one_bad_sample_keeps_its_place_among_the_others(tmp_path, text, places):
    path = write(tmp_path / "ink", text)
    sources, (first, bad, last) = zip(*read_each(path), strict=True)
    assert list(sources) == [f"{path}{place}" for place in places]
    assert (points(first), points(last)) == ([[[1, 2]]], [[[3, 4]]])
    assert isinstance(bad, InputError) and str(bad).startswith(f"{sources[1]}: ")


def inkml(tmp_path, body):
    return [points(ink) for _, ink in read_samples(write(tmp_path / "a", f"<ink>{body}</ink>"))]


@pytest.mark.parametrize(
    ("trace", "expected"),
    [
        ("""1125 18432,'23'43,"7"-8,3-5""", [1125, 18432, 1148, 18475, 1178, 18510, 1211, 18540]),
        ("0 0,'1'2,* *,!9 1", [0, 0, 1, 2, 2, 4, 9, 5]),
        ("#A 1.5e1 T, -.5-2 ?,", [10, 15, -0.5, -2]),
    ],
)
def test_inkml_values(tmp_path, trace, expected):
    assert np.ravel(inkml(tmp_path, f"<trace>{trace}</trace>")).tolist() == expected


def test_inkml_contexts_give_channel_order_direction_and_scale(tmp_path):
    body = """<definitions><context xml:id="a"><inkSource><traceFormat>
          <channel name="T"/><channel name="Y" orientation="-ve"/><channel name="X"/></traceFormat>
          <channelProperties><channelProperty channel="X" name="resolution" value="2"/>
          </channelProperties></inkSource></context>
        <context xml:id="b" contextRef="#a"/><trace xml:id="unused">7 7</trace></definitions>
        <trace>1 2</trace><traceGroup contextRef="#b"><trace>0 3 8</trace></traceGroup>
        <context contextRef="#a"/><trace continuation="begin">0 1 2</trace>
        <trace continuation="end">0 2 4</trace>"""
    assert inkml(tmp_path, body) == [[[[1, 2]], [[4, -3]], [[1, -1], [2, -2]]]]


def affine(rows):
    return f'<mapping type="affine"><affine>{rows}</affine></mapping>'


def test_inkml_canvas_transforms_are_applied_inherited_and_undone(tmp_path):
    body = f"""<definitions>
        <canvasTransform xml:id="turn">{affine("0 -1 10, 1 0 0,")}</canvasTransform>
        <context xml:id="a" canvasTransformRef="#turn"/>
        <context xml:id="b" contextRef="#a"><traceFormat/></context></definitions>
        <trace contextRef="#b">1 2</trace>
        <context><canvasTransform>{affine("1 0 0, 0 -2 0")}</canvasTransform></context>
        <trace>1 2</trace>
        <context canvasTransformRef="#DefaultCanvasTransform"/><trace>1 2</trace>"""
    assert inkml(tmp_path, body) == [[[[8, 1]], [[1, -4]], [[1, 2]]]]


@pytest.mark.parametrize(
    "context",
    [
        '<canvasTransform><mapping type="mathml"/></canvasTransform>',
        f"<canvasTransform>{affine('1 0, 0 -1')}</canvasTransform>",
        '<canvas><traceFormat><channel name="Y" orientation="-ve"/></traceFormat></canvas>',
    ],
)
def test_inkml_on_a_canvas_that_is_not_understood_is_refused(tmp_path, context):
    with pytest.raises(InputError, match="canvas"):
        inkml(tmp_path, f"<context>{context}</context><trace>1 2</trace>")


def test_inkml_samples_are_the_innermost_labelled_groups(tmp_path):
    body = """<trace id="0">1 1, 2 2, 3 3</trace><trace xml:id="t">4 4</trace>
        <traceGroup><annotation type="truth">Segmentation</annotation>
        <traceGroup xml:id="0"><annotation type="truth">a</annotation>
          <traceView traceDataRef="0" from="2" to="3"/></traceGroup>
        <traceGroup><annotation type="truth">b</annotation><traceView traceDataRef="#t"/>
        </traceGroup></traceGroup>"""
    assert inkml(tmp_path, body) == [[[[2, 2], [3, 3]]], [[[4, 4]]]]


TREE = """<definitions><traceGroup xml:id="g"><trace xml:id="t">1 0, 2 0, 3 0</trace>
    <traceGroup><trace>4 0, 5 0</trace><trace type="penUp">6 0</trace><trace>7 0, 8 0</trace>
    </traceGroup></traceGroup><traceView xml:id="v" traceDataRef="#g" from="1:2"/></definitions>"""
CHANNELS = '<channel name="X"/><channel name="Y"/>'


@pytest.mark.parametrize(
    ("body", "xs"),
    [
        (TREE + '<traceView traceDataRef="#g" from="1:3" to="2:3:1"/>', [[3], [4, 5], [7]]),
        (TREE + '<traceView traceDataRef="#g" from="2"/>', [[4, 5], [7, 8]]),
        (TREE + '<traceView traceDataRef="#v" from="1:2" to="2:1"/>', [[3], [4, 5]]),
        (
            '<traceView traceDataRef="#t" to="1"/><trace xml:id="t">1 0, 2 0</trace>'
            '<trace xml:id="u" type="penUp">3 0</trace><traceGroup><traceView traceDataRef="#t"/>'
            '<traceView traceDataRef="#u"/></traceGroup>',
            [[1, 2]],
        ),
        (
            '<trace xml:id="a" continuation="begin">1 0</trace><trace>9 0</trace>'
            '<trace xml:id="b" continuation="middle" priorRef="#a">2 0</trace><trace>8 0</trace>'
            '<trace continuation="end" priorRef="#b">3 0</trace>',
            [[1, 2, 3], [9], [8]],
        ),
        (
            f'<traceFormat>{CHANNELS}<intermittentChannels><channel name="S"/>'
            "</intermittentChannels></traceFormat>"
            '<trace type="indeterminate">0 0, 1 0 T, 2 0, 3 0 F, 4 0 *, 5 0 T</trace>',
            [[1, 2], [5]],
        ),
        (
            f'<traceFormat>{CHANNELS}<channel name="F"/></traceFormat><trace>1 0 0, 2 0 9</trace>'
            '<trace type="indeterminate">3 0 0, 4 0 9</trace>',
            [[1, 2], [4]],
        ),
    ],
)
def test_inkml_views_continuations_and_hovering(tmp_path, body, xs):
    [strokes] = inkml(tmp_path, body)
    assert [[x for x, _ in stroke] for stroke in strokes] == xs


@pytest.mark.parametrize(
    ("attributes", "gain", "resolution", "y"),
    [
        ("", -1, "1", -8),
        ('orientation="+ve"', -1, "1", 8),
        ('units="mm"', 4, "1", 8),
        ("", 1, "4e-1", 20),
    ],
)
def test_an_inkml_mapping_tells_how_values_were_made(tmp_path, attributes, gain, resolution, y):
    body = f"""<context><inkSource><traceFormat><channel name="X"/>
        <channel name="Y" {attributes}>{affine(f"{gain} 0")}</channel></traceFormat>
        <channelProperty channel="Y" name="resolution" value="{resolution}"/></inkSource></context>
        <trace>3 8</trace>"""
    assert inkml(tmp_path, body) == [[[[3, y]]]]


@pytest.mark.parametrize(("encoding", "label"), [("windows-1252", "œ"), ("Shift_JIS", "あ")])
def test_xml_is_read_in_the_encoding_that_it_declares(tmp_path, encoding, label):
    text = f"""<?xml version="1.0" encoding="{encoding}"?><ink><traceGroup>
        <annotation type="writer">ann</annotation><traceGroup><trace>1 2</trace>
        <annotation type="truth">{label}</annotation></traceGroup></traceGroup></ink>"""
    corpus = load_corpus(write(tmp_path / "a", text.encode(encoding)))
    assert (corpus.labels, corpus.speakers) == ((label,), ("ann",))


@pytest.mark.parametrize(
    "eraser", [{"compositeOperation": "destination-out"}, {"penColor": "#FFF"}]
)
def test_an_eraser_takes_out_what_was_drawn_before_it(tmp_path, eraser):
    def group(*xys, **style):
        return {"points": [{"x": x, "y": y} for x, y in xys], **style}

    line, wipe = group((0, 0), (10, 0), (20, 0), (30, 0)), group((13, -50), (13, 50), maxWidth=4)
    path = write(tmp_path / "a", json.dumps([line, wipe | eraser, group((13, 0))]))
    assert points(load_sample(path)) == [[[0, 0]], [[20, 0], [30, 0]], [[13, 0]]]


def test_strokes_that_can_only_be_columns_are_read_as_such(tmp_path):
    path = write(tmp_path / "a", "[[[1, 2, 3, 4], [5, 6, 7, 8]], [[0, 1], [9, 9]]]")
    assert points(load_sample(path)) == [[[1, 5], [2, 6], [3, 7], [4, 8]], [[0, 9], [1, 9]]]


@pytest.mark.parametrize(
    ("head", "xs"),
    [
        ('.HIERARCHY GLYPH STROKE\n.SEGMENT GLYPH 0-1 ? "t"\n.SEGMENT STROKE 0 ? "l"', [[1, 2]]),
        ('.SEGMENT WORD 0-2 ? "it"\n.SEGMENT KEY -1 ? "i"\n.SEGMENT KEY 2- ? "t"', [[1, 2], [3]]),
        ('.SEGMENT CHARACTER 0 BAD "a"\n.SEGMENT CHARACTER 1 GOOD "b"', [[2]]),
        ('.SEGMENT WORD ? ? "a"\n.PEN_DOWN\n0 0\n.SEGMENT WORD ? ? "b"', [[0], [1, 2, 3]]),
    ],
)
def test_which_unipen_segments_are_samples(tmp_path, head, xs):
    text = f".WRITER_ID ?\n{head}\n" + "".join(f".PEN_DOWN\n{x} 0\n" for x in (1, 2, 3))
    corpus = load_corpus(write(tmp_path / "a", text))
    assert [[stroke[0, 0] for stroke in ink.strokes] for ink in corpus.samples] == xs
    assert set(corpus.speakers) == {None}


def test_unipen_segments_sets_writers_and_includes(tmp_path):
    ink = ".WRITER_ID ann\n.PEN_DOWN\n0 0\n1 0\n2 0\n.PEN_DOWN\n3 0\n4 0\n.PEN_DOWN\n5 0\n"
    write(tmp_path / "include" / "x" / "ink.dat", ink)
    write(tmp_path / "include" / "x" / "x.doc", b".COMMENT caf\xe9\n.HIERARCHY WORD CHARACTER\n")
    write(
        tmp_path / "data" / "1a" / "a.dat",
        '.INCLUDE x/x.doc\n.INCLUDE x/ink.dat\n.SEGMENT WORD 0-2 ? "ab"\n'
        '.SEGMENT CHARACTER 0:1-1:0,2 ? "\\""\n'
        '.START_SET\n.WRITER_ID bob\n.SEGMENT CHARACTER 0 OK "b"\n.PEN_DOWN\n9 0\n',
    )
    corpus = load_corpus(tmp_path)
    assert (corpus.labels, corpus.speakers) == (('"', "b"), ("ann", "bob"))
    assert points(corpus.samples[0]) == [[[1, 0], [2, 0]], [[3, 0]], [[5, 0]]]
    assert points(corpus.samples[1]) == [[[9, 0]]]


def test_unipen_includes_nothing_from_outside_the_corpus(tmp_path):
    outside = write(tmp_path / "outside.dat", ".PEN_DOWN\n1 2\n")
    for name in ("../outside.dat", outside):
        path = write(tmp_path / "corpus" / "a.dat", f'.INCLUDE {name}\n.SEGMENT X 0 ? "a"\n')
        with pytest.raises(InputError, match="not in the corpus"):
            load_corpus(path)


def test_a_gesture_keeps_digits_that_are_not_its_take(tmp_path):
    for name, attributes in {"a": 'Name="f102" Number="2"', "b": 'Name="f12"'}.items():
        write(tmp_path / name, f'<Gesture {attributes}><Point X="1" Y="2"/></Gesture>')
    assert load_corpus(tmp_path).labels == ("f1", "f12")


DOUBLING_VIEWS = "".join(
    f'<traceGroup id="{n}">' + f'<traceView traceDataRef="{n + 1}"/>' * 2 + "</traceGroup>"
    for n in range(25)
)
REFUSED = {
    "entities": '<!DOCTYPE ink [<!ENTITY a "1 2">]><ink><trace>&a;</trace></ink>',
    "defaults for": '<!DOCTYPE ink [<!ATTLIST trace a CDATA "b">]><ink><trace>1 2</trace></ink>',
    "nested over": "<a>" * 1000,
    "nested too deeply": "[" * 200_000,
    "loop": '<ink><traceView id="a" traceDataRef="#a"/></ink>',
    "without end": f'<ink>{DOUBLING_VIEWS}<traceGroup id="25"/></ink>',
    "nothing in this file": '<ink><traceView traceDataRef="other.inkml#t"/></ink>',
    "included files": ".INCLUDE bad\n",
    "100,000 points": json.dumps([[[0, 0]] * (limits.POINTS + 1)]),
    "line 2: each point": ".VERSION 1\n.PEN_DOWN\n1 2\n3\n",
    "line 1: the drawing is over": ".PEN_DOWN\n" + "1 2\n" * 3 * limits.POINTS,
    "bracket": "(character (value a)(strokes ((1 2)(3",
    "starts again": "idx,x,y\n0,1,1\n1,2,2\n0,3,3\n",
    "decimal or thousands": "x;y\n1.200;3\n4;5\n",
    "line 4 is empty": "x,y\n1,1\n2,2\n\n3,3\n",
    "'id' could number": "id,stroke,x,y\n1,0,1,1\n1,0,2,2\n2,0,3,3\n",
    "'penUp' may mark": "x,y,penUp\n1,1,0\n2,2,1\n3,3,0\n",
    "'stroke_nr' may mark": "x,y,stroke_nr\n1,1,0\n2,2,1\n3,3,1\n",
    "few points or": "[[[1, 2, 3], [4, 5, 6]]]",
    "'pen' may mark": '[{"x": 1, "y": 2, "pen": 0}]',
    "'xor'": '[{"compositeOperation": "xor", "points": [{"x": 1, "y": 2}]}]',
    "outside the ink": '<ink><trace id="t">1 2</trace><traceView traceDataRef="t" to="2"/></ink>',
    "channel S or F": '<ink><trace type="indeterminate">1 2</trace></ink>',
    "explicit values": "<ink><trace>'1 '2</trace></ink>",
    "mapping of channel X": '<ink><traceFormat><channel name="X"><mapping type="mathml"/></channel>'
    '<channel name="Y"/></traceFormat><trace>1 2</trace></ink>',
    "as klingon": '<?xml version="1.0" encoding="klingon"?><ink/>',
    "marked BAD": '.SEGMENT CHARACTER 0 BAD "a"\n.PEN_DOWN\n1 2\n',
    "without spaces": '.SEGMENT CHARACTER 0, 1 OK "a"\n.PEN_DOWN\n1 2\n.PEN_DOWN\n3 4\n',
    "workbook": b"PK\3\4" + bytes(60),
    "sensor": "x,y,z\n1,2,3\n",
    "line 2 is not Unicode.*UTF-8": "label,x,y\né,1,2\n".encode("cp1252"),
}


@pytest.mark.parametrize("cause", REFUSED)
def test_what_cannot_be_read_is_refused_with_its_cause(tmp_path, cause):
    with pytest.raises(InputError, match=f"bad.*{cause}"):
        read_samples(write(tmp_path / "bad", REFUSED[cause]))


def test_a_file_over_the_size_limit_is_refused_unread(tmp_path):
    path = write(tmp_path / "big.jsonl", ONE_DRAWING["ours"] * 50)
    with path.open("r+b") as file:
        file.truncate(limits.FILE_BYTES + 1)
    with pytest.raises(InputError, match="limit of 256 MB"):
        read_samples(path)


def test_other_programs_ink_is_read(shared):
    folder = shared / "formats" / "ink"
    expected = {"inkml-crohme": 62, "unipen": 107, "uji": 124, "quickdraw": 25, "dollar-n-xml": 3}
    assert {name: len(load_corpus(folder / name)) for name in expected} == expected
    strokes = {
        "csv/wacom_ink.csv": 4,
        "csv/dollar1_star.csv": 1,
        "signature_pad/face.json": 3,
        "inkml-microsoft/onenote_web.xml": 6,
    }
    assert {name: len(load_sample(folder / name).strokes) for name in strokes} == strokes
    assert all(len(read_samples(path)) == 1 for path in folder.glob("inkml-microsoft/*"))
    zinnia, tegaki = folder / "zinnia/character.sexp", folder / "tegaki-xml/character.xml"
    assert fingerprint(zinnia) == fingerprint(tegaki)


@pytest.mark.parametrize(
    ("name", "y_axis"),
    [
        ("corpora/pendigits/pendigits-orig.tes", None),
        ("formats/ink/unipen", None),
        ("formats/ink/uji", "down"),
    ],
)
def test_real_twos_are_written_from_the_top_down(shared, name, y_axis):
    corpus = load_corpus(shared / name, y_axis=y_axis)
    twos = [ink for ink, label in zip(corpus.samples, corpus.labels, strict=True) if label == "2"]
    assert np.mean([ink.strokes[0][0, 1] < ink.strokes[-1][-1, 1] for ink in twos]) > 0.95
