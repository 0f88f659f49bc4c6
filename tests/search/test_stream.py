import json
from dataclasses import asdict

import numpy as np
import pytest
import soxr

from recognizer import Audio, Recipe, train
from recognizer.api.transcription import WordStream, transcribe
from recognizer.cli import main
from recognizer.demo.speech import RATE
from recognizer.errors import InputError, UsageError
from recognizer.search.grammar import Grammar
from tests.search.sentences import say, write_wave

TEXT = "mesa lumi lumi sine falo"


def streamed(model, samples, rate, size, **options):
    stream = WordStream(model, rate, **options)
    chunks = (samples[start : start + size] for start in range(0, len(samples), size))
    return [word for chunk in chunks for word in stream.feed(chunk)] + stream.finish()


def heard(model, samples, grammar=None, **options):
    grammar = grammar and Grammar.parse(f"public <s> = {grammar};", model.labels)
    return transcribe(model, Audio(samples, RATE), grammar, **options)


@pytest.mark.parametrize("pause", [0.0, 0.2, 1.5])
def test_words_and_their_times_with_or_without_pauses(model, pause):
    samples, times = say(TEXT, pause)
    found = heard(model, samples)
    assert found.label == TEXT
    starts, ends = np.transpose(times)
    assert [word.start for word in found.words] == pytest.approx(starts, abs=0.08)
    # The network hears a word's last sound for a moment after it has faded.
    assert [word.end for word in found.words] == pytest.approx(ends, abs=0.15)


@pytest.mark.parametrize(
    "options",
    [
        {"preset": "classic"},
        {"features": "lpc"},
        {"emission": "autoregressive"},
        {"emission": "hybrid"},
        {"duration": "hsmm"},
    ],
    ids=str,
)
@pytest.mark.filterwarnings("error")
def test_every_kind_of_audio_model_finds_strings(voices, options):
    options = dict(options)
    recipe = Recipe.of(options.pop("preset", "auto"), held_out=0, **options)
    recipe = recipe.filled(copies=2)
    model = train(voices.samples, voices.labels, recipe, jobs=1)
    assert [word.label for word in heard(model, say(TEXT, noise=0.0005)[0]).words] == TEXT.split()


@pytest.mark.parametrize("rate", [RATE, 22_050, 48_000])
def test_the_size_of_the_chunks_changes_nothing(model, rate):
    samples = soxr.resample(say("asi nofu mesa")[0], RATE, rate)
    whole = streamed(model, samples, rate, len(samples))
    assert [word.label for word in whole] == ["asi", "nofu", "mesa"]
    for size in (7, 441, 5000):
        assert streamed(model, samples, rate, size) == whole


def test_a_word_comes_within_a_second_of_its_end(model):
    samples, times = say(TEXT, pause=1.0)
    stream, size = WordStream(model, RATE), RATE // 10
    arrivals = [
        (start + size) / RATE
        for start in range(0, len(samples), size)
        for _ in stream.feed(samples[start : start + size])
    ]
    assert len(arrivals) == len(times)
    assert all(0 < arrival - end < 1 for arrival, (_, end) in zip(arrivals, times, strict=True))


def test_a_sentence_comes_soon_after_its_end_though_more_may_follow(model):
    grammar = Grammar.parse("public <s> = ((mesa | asi) (lumi | sine))+;", model.labels)
    stream = WordStream(model, RATE, grammar)
    for text in ("mesa lumi", "asi sine"):
        assert [word.label for word in stream.feed(say(text, pause=0.8)[0])] == text.split()


@pytest.mark.filterwarnings("error")
def test_level_offset_integers_and_digital_silence_do_not_matter(model):
    samples = say(TEXT)[0]
    silent = say(TEXT, pause=0.6, noise=0)[0]
    damaged = np.append(samples, [1e35] + [0] * 999)
    integers = (samples * 32767).astype(np.int16)[:, None]
    for variant in (samples / 1000, samples + 0.2, integers, silent, damaged):
        assert [word.label for word in streamed(model, variant, RATE, RATE)] == TEXT.split()


def test_a_quiet_word_after_a_loud_one_is_found(model):
    samples = np.concatenate([say("mesa")[0], say("lumi")[0] / 30])
    assert heard(model, samples).label == "mesa lumi"


@pytest.mark.parametrize("grammar", [None, "asi lumi", "(asi | sine)+"])
@pytest.mark.parametrize("length", [1, 500, 3 * RATE])
@pytest.mark.parametrize("level", [0.0, 0.1])
@pytest.mark.filterwarnings("error")
def test_silence_and_noise_hold_no_words(model, grammar, length, level):
    found = heard(model, np.random.default_rng(0).normal(0, level, length), grammar)
    assert (found.label, found.words) == (None, ())


def test_a_recording_that_breaks_off_keeps_its_whole_words(model):
    samples, times = say("mesa lumi sine")
    cut = samples[round(times[0][0] * RATE) : round((times[2][0] + 0.1) * RATE)]
    assert [word.label for word in heard(model, cut).words] == ["mesa", "lumi"]


def test_a_grammar_accepts_only_its_own_sentences(model):
    samples = say("mesa lumi sine")[0]
    assert heard(model, samples, "mesa (lumi | nofu)+ [asi] sine").label == "mesa lumi sine"
    found = heard(model, samples, "mesa (falo | nofu) sine")
    assert (found.label, found.words) == (None, ())
    assert found.alternatives[0] == ("mesa lumi sine", 0.0)


@pytest.mark.parametrize("text", ["asi mesa lumi", "mesa asi lumi", "mesa lumi asi", "mesa"])
@pytest.mark.parametrize("grammar", ["mesa lumi | (asi | sine)+ falo", "(mesa lumi)+"])
def test_no_clear_word_is_dropped_or_made_up_to_force_a_sentence(model, grammar, text):
    found = heard(model, say(text)[0], grammar)
    assert (found.label, found.words, found.alternatives[0].label) == (None, (), text)


def test_other_talk_is_skipped_and_gives_nothing_by_itself(model):
    talk, sentence = say("sine falo nofu", pause=0.05)[0][::-1], say("mesa lumi")[0]
    for grammar in (None, "mesa lumi", "((mesa | sine) (lumi | falo))+"):
        # So small a model takes some words said backward for its own, though never surely.
        assert heard(model, talk, grammar, threshold=0.9).words == ()
        found = heard(model, np.concatenate([talk, sentence, talk]), grammar, threshold=0.9)
        assert found.label == "mesa lumi"


def test_sentences_are_given_out_again_after_words_that_are_none(model):
    parts = [say(text)[0] for text in ("mesa lumi", "lumi asi", "", "", "mesa lumi")]
    found = heard(model, np.concatenate(parts), "mesa lumi")
    assert [word.label for word in found.words] == ["mesa", "lumi"] * 2
    assert found.label is None


@pytest.mark.parametrize("grammar", [None, "mesa lumi sine", "(mesa | lumi | sine)+"])
def test_no_word_is_below_the_threshold(model, grammar):
    samples = say("mesa lumi sine", noise=0.02)[0]
    weakest, second, _ = sorted(word.confidence for word in heard(model, samples, grammar).words)
    threshold = (weakest + second) / 2
    words = heard(model, samples, grammar, threshold=threshold).words
    assert len(words) == (0 if grammar == "mesa lumi sine" else 2)
    assert all(word.confidence >= threshold for word in words)


def test_alternatives_are_different_strings_and_leave_the_words_alone(model):
    samples = say(TEXT)[0]
    found = heard(model, samples, top=4)
    strings, confidences = zip(*found.alternatives, strict=True)
    assert (strings[0], len(set(strings))) == (TEXT, 4)
    assert list(confidences) == sorted(confidences, reverse=True)
    assert sum(confidences) <= 1 + 1e-9
    assert found.words == heard(model, samples).words


def test_the_frames_that_are_kept_stop_growing(model):
    stream, (samples, _) = WordStream(model, RATE), say(TEXT)
    words, kept = [], []
    for _ in range(14):
        words += stream.feed(samples)
        kept.append(len(stream._decoder.scorer._frames))
    assert [word.label for word in words + stream.finish()] == TEXT.split() * 14
    assert max(kept[7:]) < 100 * 25 < 100 * 8 * len(samples) / RATE


def test_misuse_is_explained(model):
    stream = WordStream(model, RATE)
    assert stream.feed(np.zeros(0)) == []
    with pytest.raises(InputError, match="NaN"):
        stream.feed(np.array([np.nan]))
    with pytest.raises(InputError, match="not bytes"):
        stream.feed(bytes(8))
    with pytest.raises(InputError, match="one channel"):
        stream.feed(np.zeros((9, 2)))
    with pytest.raises(InputError, match="8000 Hz"):
        stream.feed(Audio(np.zeros(9), 8000))
    with pytest.raises(UsageError, match="finish the stream"):
        _ = stream.transcript
    assert stream.finish() == []
    with pytest.raises(UsageError, match="is finished"):
        stream.feed(np.zeros(9))
    with pytest.raises(InputError, match="at least"):
        WordStream(model, 4000)
    with pytest.raises(UsageError, match="another model"):
        WordStream(model, RATE, Grammar.loop(["a"]))
    with pytest.raises(UsageError, match="model of audio"):
        WordStream(train([[1, 2], [2, 1]], "ab"), RATE)
    with pytest.raises(UsageError, match="sample rate"):
        WordStream(model)


@pytest.fixture
def command(model, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    model.save("m.hmm")
    write_wave(tmp_path / "a.wav", say(TEXT)[0])

    def run(line):
        with pytest.raises(SystemExit) as stop:
            main(line.split())
        return (stop.value.code or 0, *capsys.readouterr())

    return run


def test_the_command_is_the_stream_and_goes_on_after_a_bad_file(command, model):
    status, out, _ = command("recognize m.hmm missing.wav a.wav --connected --json")
    failed, answer = map(json.loads, out.splitlines())
    assert (status, set(failed)) == (1, {"source", "error"})
    assert answer["label"] == answer["alternatives"][0]["label"] == TEXT
    samples = np.round(say(TEXT)[0] * 32767).astype(np.int16)
    assert answer["words"] == [
        pytest.approx(asdict(word)) for word in streamed(model, samples, RATE, 999)
    ]


def test_the_command_reads_a_grammar(command, tmp_path):
    (tmp_path / "g.jsgf").write_text("public <s> = mesa lumi+ sine falo;")
    assert command("recognize m.hmm a.wav --grammar g.jsgf")[1].startswith(f"a.wav: {TEXT}\n")
    (tmp_path / "g.jsgf").write_text("public <s> =\n mesa |;")
    status, out, err = command("recognize m.hmm a.wav --grammar g.jsgf")
    assert (status, out) == (1, "")
    assert err.startswith("error: g.jsgf: line 2:")


def test_audacity_labels(command, tmp_path):
    words = json.loads(command("recognize m.hmm a.wav --audacity a.txt --json")[1])["words"]
    rows = [line.split("\t") for line in (tmp_path / "a.txt").read_text().splitlines()]
    assert [label for _, _, label in rows] == TEXT.split()
    times = [float(time) for row in rows for time in row[:2]]
    assert times == pytest.approx([word[key] for word in words for key in ("start", "end")])


@pytest.mark.parametrize(
    "rest", ["a.wav --audacity x.txt", "--audacity a.wav", "--grammar g.txt --audacity g.txt"]
)
def test_audacity_labels_never_replace_an_input_or_each_other(command, tmp_path, rest):
    (tmp_path / "g.txt").write_text("public <s> = mesa+;")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    assert command(f"recognize m.hmm a.wav {rest}")[0] == 2
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_evaluate_gives_the_word_error_rate_of_strings(command, tmp_path):
    wrong = "mesa lumi asi sine falo nofu"
    (tmp_path / "t.csv").write_text(f"path,label\na.wav,{TEXT}\n./a.wav,{wrong}\n")
    figures = json.loads(command("evaluate m.hmm t.csv --json")[1])
    assert (figures["samples"], figures["accuracy"]) == (2, 0.5)
    assert (figures["substitutions"], figures["deletions"], figures["insertions"]) == (1, 1, 0)
    assert figures["word_error_rate"] == pytest.approx(2 / 11)
    assert "18.2%" in command("evaluate m.hmm t.csv")[1]
