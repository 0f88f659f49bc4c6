"""Forced alignment, and strings of the user's own frames, whose true boundaries are known."""

import json
from itertools import pairwise

import numpy as np
import pytest

from recognizer import Audio, Model, Recipe, WordStream, train, transcribe
from recognizer.cli import main
from recognizer.corpus import load_recordings
from recognizer.demo import synthetic_ink
from recognizer.demo.speech import RATE
from recognizer.errors import InputError, UsageError
from recognizer.search.vocabulary import Vocabulary
from tests.search.sentences import say, write_wave

CENTRES = dict(zip("abcd", 6 * np.eye(4), strict=True))
SPELLINGS = {"one": "ab", "two": "cd", "zoom in": "adb"}
SAID = ["two", "zoom in", "one", "one", "two"]
TEXT = " ".join(SAID)


def frames(words, rng):
    """The frames of `words`, and the first frame of each unit followed by the end."""
    units = [unit for word in words for unit in SPELLINGS[word]]
    lengths = rng.integers(6, 14, len(units))
    means = np.repeat([CENTRES[unit] for unit in units], lengths, axis=0)
    return means + rng.normal(0, 0.7, means.shape), [0, *lengths.cumsum().tolist()]


def word_edges(words, edges):
    return [edges[at] for at in np.cumsum([0, *(len(SPELLINGS[word]) for word in words)])]


@pytest.fixture(scope="module")
def spelled(tmp_path_factory):
    lexicon = tmp_path_factory.mktemp("spelled") / "lexicon.txt"
    lexicon.write_text("".join(f'"{w}" {" ".join(units)}\n' for w, units in SPELLINGS.items()))
    labels, rng = [*SPELLINGS] * 12, np.random.default_rng(0)
    recipe = Recipe.of(units=str(lexicon), states=2, mixtures=1, emission="gmm")
    return train([frames([label], rng)[0] for label in labels], labels, recipe, jobs=1)


@pytest.fixture
def command(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        with pytest.raises(SystemExit) as stop:
            main(list(arguments))
        return (stop.value.code or 0, *capsys.readouterr())

    return run


def test_text_is_split_into_the_fewest_labels():
    vocabulary = Vocabulary(("zoom", "in", "zoom in", "in out", "하나"))
    assert vocabulary.split(" zoom  in\n\u1112\u1161\u1102\u1161") == [2, 4]
    assert vocabulary.split("zoom in out") == [0, 3]
    with pytest.raises(InputError, match=r"no word 'Zoom'; it has 'zoom', 'zoom in'$"):
        vocabulary.split("in Zoom")
    with pytest.raises(InputError, match="no words"):
        vocabulary.split(" ")


@pytest.mark.parametrize("said", [SAID[:1], SAID, SAID * 30], ids=len)
def test_words_units_and_states_fall_on_their_true_frames(spelled, said):
    sample, edges = frames(said, np.random.default_rng(1))
    paths = spelled.align(sample, label=" ".join(said))
    words, units, states = (
        [(part.label, part.start, part.end) for path in paths for part in path.timed(tier)]
        for tier in ("words", "units", "states")
    )
    spans = pairwise(word_edges(said, edges))
    assert words == [(word, *span) for word, span in zip(said, spans, strict=True)]
    names = "".join(map(SPELLINGS.get, said))
    assert units == [(name, *span) for name, span in zip(names, pairwise(edges), strict=True)]
    assert [start for _, start, _ in states[::2]] == edges[:-1]
    assert [name for name, _, _ in states[:4]] == ["two/0", "two/1", "two/2", "two/3"]


def test_a_wrong_label_is_aligned_all_the_same_with_no_confidence(spelled):
    sample, _ = frames(["one", "two"], np.random.default_rng(2))
    right, wrong = spelled.align(sample, label="one one")
    assert (right.label, wrong.label) == ("one", "one")
    assert wrong.confidence < 0.01 < 0.5 < right.confidence
    (alone,) = spelled.align(frames(["one"], np.random.default_rng(2))[0], label="two")
    assert (alone.label, alone.confidence < 0.01) == ("two", True)
    with pytest.raises(InputError, match="too short"):
        spelled.align(sample[:9], label=TEXT)


def test_strings_of_frames_are_found_whole_or_in_chunks(spelled):
    sample, edges = frames(SAID, np.random.default_rng(3))
    found = transcribe(spelled, sample)
    assert [word.label for word in found.words] == SAID
    assert [(word.start, word.end) for word in found.words] == [*pairwise(word_edges(SAID, edges))]
    stream = WordStream(spelled)
    words = [word for chunk in np.array_split(sample, 200) for word in stream.feed(chunk)]
    assert (*words, *stream.finish()) == found.words


def test_the_commands_read_strings_of_frames(spelled, command, tmp_path):
    spelled.save("m.hmm")
    sample, edges = frames(SAID, np.random.default_rng(4))
    np.save("a.npy", sample)
    found = json.loads(command("recognize", "m.hmm", "a.npy", "--connected", "--json")[1])
    aligned = json.loads(command("align", "m.hmm", "a.npy", "--text", TEXT, "--json")[1])
    assert found["label"] == TEXT
    assert aligned["words"] == [pytest.approx(word) for word in found["words"]]
    assert [unit["start"] for unit in aligned["units"]] == edges[:-1]
    (tmp_path / "t.csv").write_text(f"path,label\na.npy,{TEXT} one\n")
    assert json.loads(command("evaluate", "m.hmm", "t.csv", "--json")[1])["deletions"] == 1
    assert command("align", "m.hmm", "a.npy", "--text", TEXT, "--annotations", "out")[0] == 2
    assert command("recognize", "m.hmm", "a.npy", "--audacity", "a.txt")[0] == 2


@pytest.mark.parametrize("text", ["lumi", "mesa lumi lumi sine"])
def test_spoken_words_are_aligned_to_their_times(model, text):
    samples, times = say(text)
    paths = model.align(Audio(samples, RATE), label=text)
    found = [(word.start, word.end) for path in paths for word in path.timed()]
    assert np.array(found) == pytest.approx(np.array(times), abs=0.08)


@pytest.mark.parametrize("format", ["audacity", "textgrid", "eaf"])
def test_label_files_read_back_as_the_words(model, command, tmp_path, format):
    model.save("m.hmm")
    (folder := tmp_path / "calls").mkdir()
    write_wave(folder / "a.wav", say("mesa lumi")[0])
    line = ["align", "m.hmm", "calls/a.wav", "--text", "mesa lumi", "--annotations", "calls"]
    answer = json.loads(command(*line, "--format", format.upper(), "--json")[1])
    for tier in ["words"] if format == "audacity" else ["words", "states"]:
        (recording,) = load_recordings(folder, tier=None if format == "audacity" else tier)
        assert [each.label for each in recording.intervals] == [w["label"] for w in answer[tier]]
        starts = [each.start for each in recording.intervals]
        assert starts == pytest.approx([word["start"] for word in answer[tier]], abs=1e-3)


def test_the_command_explains_what_it_cannot_do(model, command, tmp_path):
    model.save("m.hmm")
    write_wave(tmp_path / "a.wav", say("mesa")[0])
    (tmp_path / "a.txt").write_text("my own labels")
    for rest, status, cause in [
        (["a.wav", "--text", "mesa mesas"], 1, "no word 'mesas'"),
        (["b.wav", "--text", "mesa"], 1, "b.wav"),
        (["a.wav", "--text", "mesa", "--annotations", "."], 1, "--force"),
        (["a.wav", "--text", "mesa", "--format", "srt"], 2, "textgrid"),
        (["a.wav", "--text", "mesa", "--tier", "phones"], 2, "units"),
    ]:
        code, out, err = command("align", "m.hmm", *rest)
        assert (code, out, cause in err) == (status, "", True)
    assert (tmp_path / "a.txt").read_text() == "my own labels"


def test_a_drawing_is_aligned_to_one_label(command, tmp_path):
    ink = synthetic_ink(1, 1).samples[0]
    (tmp_path / "a.jsonl").write_text(json.dumps({"strokes": [s.tolist() for s in ink.strokes]}))
    answer = json.loads(command("align", "pen-digits", "a.jsonl", "--text", "7", "--json")[1])
    assert [(w["label"], w["strokes"]) for w in answer["words"]] == [
        ("7", [*range(len(ink.strokes))])
    ]
    digits = Model.load("pen-digits")
    points = [point for state in answer["states"] for point in state["points"]]
    np.testing.assert_allclose(points, digits.pipeline.frontend.locate(ink))
    with pytest.raises(UsageError, match="strings of words"):
        digits.align(ink, label="7 7")
