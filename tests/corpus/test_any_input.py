"""Whatever a file holds, reading it gives samples or an InputError."""

import io
import json
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from recognizer.corpus import load_corpus, load_sample, read_samples
from recognizer.corpus.annotations import write_annotations
from recognizer.errors import InputError
from recognizer_features.samples import Audio, Ink
from tests.corpus.making import points, tone, wav_bytes, write
from tests.corpus.test_annotations import HITS, LABELLERS, SOUND
from tests.corpus.test_corpora import CLEAN
from tests.corpus.test_ink import ONE_DRAWING

_npy = io.BytesIO()
np.save(_npy, np.ones((3, 2)))
SEEDS = {name: text.encode() for name, text in ONE_DRAWING.items()} | {
    "manifest": CLEAN.encode(),
    "frames": b"t,a,b\n0,1.5,2\n1,3,4\n",
    "npy": _npy.getvalue(),
    "wav": wav_bytes(np.outer(tone(seconds=0.002), [1, 1])),
}
SCRAPS = [*"\"'()[]{}<>,;:.-#*?\\\n\t\0 09é²", "1e999", "9" * 400, "null", "\\ud800", ""]
edits = st.lists(
    st.tuples(
        st.integers(0, 400),
        st.integers(0, 6),
        st.sampled_from(SCRAPS).map(str.encode) | st.binary(max_size=3),
    ),
    min_size=1,
    max_size=3,
)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    root = tmp_path_factory.mktemp("any")
    for name in "ab":
        write(root / "rec" / f"{name}.wav", tone())
    return root


def damaged(content, edits):
    for place, length, scrap in edits:
        place %= len(content) + 1
        content = content[:place] + scrap + content[place + length :]
    return content


def read_or_refuse(path, raw=False):
    for read in (
        lambda: load_corpus(path, raw=raw).samples,
        lambda: [sample for _, sample in read_samples(path, raw=raw)],
    ):
        try:
            samples = [load_sample(sample) for sample in read()]
        except InputError as error:
            assert str(path.parent) in str(error)
        else:
            assert samples and all(isinstance(s, Audio | Ink | np.ndarray) for s in samples)


@pytest.mark.parametrize("name", SEEDS)
@settings(max_examples=60)
@given(edits=edits)
def test_a_damaged_file(folder, name, edits):
    read_or_refuse(write(folder / "file", damaged(SEEDS[name], edits)), raw=name == "frames")


@pytest.mark.parametrize("how", ["audacity", "long textgrid", "short textgrid", "elan", "htk"])
@settings(max_examples=30)
@given(edits=edits, shift=st.integers(0, 2000))
def test_a_damaged_label_file(tmp_path_factory, how, edits, shift):
    talk = write(tmp_path_factory.mktemp("talk") / "talk.wav", SOUND)
    path = LABELLERS[how](talk.parent)
    write(path, damaged(path.read_bytes(), [(at + shift, *rest) for at, *rest in edits]))
    with suppress(InputError):
        assert all(0 <= clip.start < clip.end <= 4.5 for clip in load_corpus(talk.parent).samples)
    format = {".eaf": "eaf", ".textgrid": "textgrid"}.get(path.suffix.lower(), "csv")
    with suppress(InputError):
        write_annotations(talk.parent / "out" / path.name, talk, {"words": HITS}, format)


@given(
    st.recursive(
        st.none() | st.floats() | st.integers() | st.text(max_size=2),
        lambda inner: (
            st.lists(inner, max_size=3)
            | st.dictionaries(
                st.sampled_from(["label", "strokes", "drawing", "points", "x"]), inner
            )
        ),
    )
)
def test_any_json(folder, value):
    read_or_refuse(write(folder / "file", json.dumps(value)))


@given(st.lists(st.tuples(*[st.integers(-9999, 9999)] * 2), min_size=3, max_size=20))
def test_difference_coded_inkml_gives_back_its_points(folder, stroke):
    first, second = np.diff(stroke, axis=0), np.diff(stroke, 2, axis=0)
    rows = ["{} {}".format(*stroke[0]), "'{}'{}".format(*first[0]), '"{}"{}'.format(*second[0])]
    rows += [f"{x} {y}".replace(" -", "-") for x, y in second[1:]]
    path = write(folder / "file", f"<ink><trace>{','.join(rows)}</trace></ink>")
    assert points(load_sample(path)) == [[list(point) for point in stroke]]
