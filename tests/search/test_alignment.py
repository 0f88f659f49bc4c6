"""Forced alignment, and strings of the user's own frames, whose true boundaries are known."""

import json
import tracemalloc
from itertools import chain, islice, pairwise

import numpy as np
import pytest
import soxr

from recognizer import Audio, Model, Recipe, WordStream, train, transcribe
from recognizer.cli import main
from recognizer.corpus import load_corpus, load_recordings, load_sample, stream_audio
from recognizer.demo import synthetic_ink, synthetic_speech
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


def spans(paths):
    return np.array([(word.start, word.end) for path in paths for word in path.timed()])


@pytest.fixture(scope="module", params=[{}, {"features": "mfcc"}], ids=["pretrained", "mfcc"])
def two_words(request, voices):
    taught = voices.subset(i for i, label in enumerate(voices.labels) if label in ("mesa", "lumi"))
    return train(taught.samples, taught.labels, Recipe.of(**request.param), jobs=1)


@pytest.mark.parametrize("between", ["talk", "noise"])
@pytest.mark.parametrize("text", ["lumi", "mesa lumi mesa"])
def test_words_are_placed_after_any_amount_of_other_sound(two_words, text, between):
    others = sorted(set(synthetic_speech(speakers=1, takes=1).labels) - {"mesa", "lumi"})
    other = np.resize(say(" ".join(others))[0], 25 * RATE)
    if between == "noise":
        other = np.random.default_rng(0).normal(0, 0.02, len(other))
    parts, times = [other], []
    for word in text.split():
        samples, (span,) = say(word)
        times.append(np.add(span, sum(map(len, parts)) / RATE))
        parts += [samples, other]
    paths = two_words.align(Audio(np.concatenate(parts), RATE), label=text)
    assert spans(paths) == pytest.approx(np.array(times), abs=0.15)


def test_words_are_placed_around_real_talk(shared):
    corpus = load_corpus(shared / "inputs" / "listening" / "computer")
    model = train(corpus.samples, corpus.labels, jobs=1)
    paths = model.align(shared / "inputs/listening/talk-between.opus", label="computer computer")
    assert spans(paths)[:, 0] == pytest.approx([0.4, 15.4], abs=0.15)
    assert min(path.confidence for path in paths) > 0.5


@pytest.mark.parametrize(("words", "run", "seconds"), [(20, 1, 12), (300, 300, 300)])
def test_real_words_are_placed_however_much_talk_comes_first(shared, words, run, seconds):
    folders = sorted((shared / "corpora/wake-words/teach").iterdir())
    clips = [[(path, each.name) for path in sorted(each.iterdir())] for each in folders]
    model = train(*zip(*(clip for each in clips for clip in each[:5]), strict=True), jobs=1)
    unheard = [(load_sample(path).samples, word) for each in clips for path, word in each[5:]]
    # A take that fits its word no better than other talk does has no one place.
    answers = model.recognize([Audio(samples, RATE) for samples, _ in unheard], jobs=1)
    unheard = [each for each, x in zip(unheard, answers, strict=True) if x.label == each[1]]
    assert len(unheard) >= 27
    said = [unheard[at] for at in np.random.default_rng(0).integers(len(unheard), size=words)]
    talks = sorted((shared / "corpora/background/speech").rglob("*.opus"))
    talk, parts, bounds = chain.from_iterable(stream_audio(path, 1) for path in talks), [], []
    for number, (samples, _) in enumerate(said):
        if number % run == 0:
            parts += [soxr.resample(x.samples, x.rate, RATE) for x in islice(talk, seconds)]
        bounds.append((sum(map(len, parts)) + np.array([0, len(samples)])) / RATE)
        parts.append(samples)
    audio = Audio(np.concatenate(parts), RATE)
    middles = spans(model.align(audio, label=" ".join(word for _, word in said))).mean(axis=1)
    starts, ends = np.transpose(bounds)
    assert ((starts < middles) & (middles < ends)).sum() == words


@pytest.mark.parametrize("said", [["one"], ["one", "zoom in"] * 400], ids=len)
def test_own_frames_are_placed_among_other_words(spelled, said):
    rng, parts, starts = np.random.default_rng(5), [], []
    for number, word in enumerate(said):
        if number % 200 == 0:
            parts.append(np.tile(CENTRES["c"], (3000, 1)) + rng.normal(0, 0.7, (3000, 4)))
        starts.append(sum(map(len, parts)))
        parts.append(frames([word], rng)[0])
    paths = spelled.align(np.concatenate(parts), label=" ".join(said))
    assert spans(paths)[:, 0].tolist() == starts


def test_a_spoken_word_has_the_confidence_that_a_transcript_gives_it(model):
    audio = Audio(say("mesa lumi")[0], RATE)
    heard = [word.confidence for word in transcribe(model, audio).words]
    assert [each.confidence for each in model.align(audio, label="mesa lumi")] == pytest.approx(
        heard, abs=0.02
    )
    assert model.align(audio, label="mesa mesa")[1].confidence < 0.01


def test_memory_does_not_grow_with_a_recording(model, tmp_path):
    word, ((start, _),) = say("lumi")
    peaks = []
    for seconds in (1, 60, 240):
        noise = np.random.default_rng(0).normal(0, 1e-3, seconds * RATE)
        path = write_wave(tmp_path / "long.wav", np.concatenate([noise, word]))
        tracemalloc.start()
        found = spans(model.align(path, label="lumi"))
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
        assert found[0, 0] == pytest.approx(seconds + start, abs=0.1)
    assert peaks[2] < peaks[1] + 2**19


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


@pytest.mark.parametrize(
    "output",
    [[], ["--json"], ["--annotations", "b"], ["--annotations", "b", "--format", "textgrid"]],
)
def test_the_units_of_whole_words_are_refused_with_nothing_written(
    model, command, tmp_path, output
):
    model.save("m.hmm")
    write_wave(tmp_path / "a.wav", say("mesa")[0])
    tiers = ["--tier", "words", "--tier", "units"]
    for asked in (tiers, tiers[2:]):
        code, out, err = command("align", "m.hmm", "a.wav", "--text", "mesa", *asked, *output)
        assert (code, out, "whole words" in err) == (2, "", True)
    assert not (tmp_path / "b").exists()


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
