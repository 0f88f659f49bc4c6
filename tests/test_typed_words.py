"""Words that are typed, and said by espeak-ng."""

import sys
from dataclasses import replace

import numpy as np
import pytest
import soxr

from recognizer import (
    Audio,
    Corpus,
    Grammar,
    InputError,
    Model,
    UsageError,
    adapt,
    load_corpus,
    read_words,
    train,
    typed_corpus,
)
from recognizer.api.typed_words import TypedWord
from recognizer.cli import main
from recognizer.corpus.audio import espeak
from recognizer.corpus.records import Entry
from recognizer.demo import synthetic_speech


def run(*arguments):
    with pytest.raises(SystemExit) as stop:
        main([*map(str, arguments)])
    return stop.value.code


def recordings(corpus, label, count, rate=espeak.RATE):
    """Some takes of a typed word, as if a person had said them."""
    takes = [x for x, name in zip(corpus.samples, corpus.labels, strict=True) if name == label]
    sounds = [Audio(soxr.resample(x.samples, x.rate, rate), rate) for x in takes[:count]]
    return Corpus.of([Entry("a take", sound, label) for sound in sounds])


@pytest.fixture(scope="module")
def corpus():
    return typed_corpus(["left", "right", "stop"])


@pytest.fixture(scope="module")
def model(corpus):
    return train(corpus.samples, corpus.labels, jobs=1)


def test_people_are_recognised_and_other_words_are_not(model, shared):
    people = load_corpus(shared / "corpora/speech-commands/train")
    people = people.subset(range(0, len(people), 20))
    answers = np.array([answer.label for answer in model.recognize(people.samples)])
    taught = np.isin(people.labels, model.labels)
    assert (answers == people.labels)[taught].mean() > 0.85
    assert np.equal(answers[~taught], None).mean() > 0.8


def test_the_same_words_give_the_same_takes(corpus):
    again = typed_corpus(["left", "right", "stop", "stop"])
    for first, second in zip(corpus.samples, again.samples, strict=True):
        np.testing.assert_array_equal(first.samples, second.samples)


def test_the_commands_show_phonemes_and_keep_text_as_text(tmp_path, capsys):
    first, second, listed = tmp_path / "a.hmm", tmp_path / "b.hmm", tmp_path / "words.txt"
    listed.write_text("# Mine\r\n\r\n hi = [[h@l'oU]] \r\n", encoding="utf-16")
    odd = "-w $(x) <b>"
    assert run("train", "--word", odd, "--words", listed, "-o", first, "--jobs", 1) == 0
    assert "hi: /həlˈoʊ/ [[h@l'oU]]" in capsys.readouterr().err
    assert run("adapt", first, "--word", "мама", "--language", "UK", "-o", second) == 0
    assert "мама: /mˈ" in capsys.readouterr().err
    assert Model.load(second).typed == {odd, "hi", "мама"}


def test_a_grammar_is_typed(tmp_path):
    grammar = tmp_path / "lamp.jsgf"
    grammar.write_text('#JSGF V1.0; public <a> = "hey  lamp" (on | tv) [on] {tag};')
    typed = typed_corpus("tv=telly", grammar=grammar)
    assert [*dict.fromkeys(typed.labels)] == ["tv", "hey lamp", "on"]
    assert not any("'tv'" in source for source in typed.sources)
    assert Grammar.read(grammar, ["hey lamp", "on", "tv"]).allows([0, 2, 1])
    with pytest.raises(InputError, match="--grammar"):
        read_words(grammar)


def test_an_equals_sign_among_phonemes_is_no_label():
    assert TypedWord.parse("[[b'Vt=n]]") == ("[[b'Vt=n]]", "[[b'Vt=n]]")
    assert TypedWord.parse("a=[[b'Vt=n]]") == ("a", "[[b'Vt=n]]")


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["a="], "LABEL=TEXT"),
        ([" "], "LABEL=TEXT"),
        (["lamp=go", "Lamp=stop"], "two ways"),
        (["_reject_=no"], "must be recorded"),
        (["..."], "nothing to say"),
        (["[[h@"], "between"),
        (["a\x0150S"], "control character"),
        (["a" * 201], "limit of 200"),
        (["777777777 " * 19], "limit of 15 s"),
        ([f"word {number}" for number in range(1001)], "limit of 1,000"),
    ],
)
def test_what_cannot_be_said_is_refused(words, cause):
    with pytest.raises(InputError, match=cause):
        typed_corpus(words)


@pytest.mark.parametrize(("language", "near"), [("ukranian", "uk .Ukr"), ("de_AT", "de .German")])
def test_an_unknown_language_lists_the_near_ones(language, near):
    with pytest.raises(UsageError, match=f"nearest are {near}"):
        typed_corpus("a", language)


def test_without_espeak_the_message_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "espeakng_loader", None)
    monkeypatch.setattr("ctypes.util.find_library", lambda name: None)
    monkeypatch.setenv("PATH", "")
    with pytest.raises(UsageError, match=r"need espeak-ng.*\[typed\]"):
        espeak.languages()


def test_other_front_ends_are_refused(corpus):
    with pytest.raises(UsageError, match="typed words need the pretrained"):
        train(corpus.samples, corpus.labels, "classic", jobs=1)
    with pytest.raises(UsageError, match="typed words need the pretrained"):
        adapt(Model.load("pen-digits"), corpus.samples, corpus.labels, jobs=1)


def test_recordings_outweigh_typed_takes_whatever_their_rate(corpus):
    both = typed_corpus(["Left", "right"], recorded=recordings(corpus, "left", 1, 8000))
    model = train(both.samples, both.labels, jobs=1)
    assert dict(zip(model.labels, model.counts, strict=True)) == {"left": 1 + 1, "right": 8}
    assert model.typed == {"right"}
    assert (adapt(model, corpus.samples, corpus.labels).counts - [2, 8, 0]).tolist() == [1, 8, 8]


def test_a_typed_word_gives_way_to_recordings_sooner(corpus, model):
    real = recordings(corpus, "left", 1)
    untyped = replace(model, rejection=replace(model.rejection, typed=()))
    adapted = [adapt(each, real.samples, real.labels, jobs=1) for each in (model, untyped)]
    old, *new = (each.classifier.hmms.emissions.resultants for each in (model, *adapted))
    sooner, usual = (np.linalg.norm(means[: len(old)] - old) for means in new)
    assert sooner > 1.3 * usual
    assert adapted[0].typed == {"right", "stop"}


def test_only_typed_words_get_the_typed_biases(corpus, model):
    calibrator = replace(model.rejection.calibrator, typed=np.full(4, -40.0))
    wary = replace(model, rejection=replace(model.rejection, calibrator=calibrator, typed=(1,)))
    answers = wary.recognize(corpus.samples[::8])
    assert [answer.label for answer in answers] == ["left", None, "stop"]


def test_many_typed_takes_do_not_pass_for_a_large_corpus():
    spoken = synthetic_speech(speakers=1, takes=2)
    many = typed_corpus([str(number) for number in range(50)], recorded=spoken)
    model = train(many.samples, many.labels, jobs=1)
    assert model.rejection.sharpness == 1
    assert adapt(model, many.samples[-104:], many.labels[-104:]).rejection.sharpness == 1
