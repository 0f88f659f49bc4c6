"""The default speech recipe on real voices: a few takes, and what people do to them."""

import logging

import numpy as np
import pytest

from recognizer import (
    Audio,
    KeywordStream,
    Model,
    Recipe,
    adapt,
    load_sample,
    spot,
    train,
    transcribe,
)
from recognizer.search import calibrator
from recognizer.search.keywords import MOST_STATES, Keywords
from recognizer_features.pretrained import PretrainedFrontEnd

RATE = 16_000
WORDS = ("backward", "cancel", "options", "record", "rotate", "zoom in")
OTHERS = ("digit", "direction", "enable", "previous", "receive", "undo")
STRANGERS = (7, 8, 12, 21, 25)  # with the teacher, 2, they are the validation speakers


@pytest.fixture(scope="module")
def said(shared):
    def take(word, speaker, number=1):
        folder = shared / "corpora/arabic-commands/dataset"
        return load_sample(folder / word / f"{speaker:08}_NO_{number:02}.flac")

    return take


@pytest.fixture(scope="module")
def takes(said):
    """Two of each word, by one person."""
    return [said(word, 2, number) for word in WORDS for number in (1, 2)], np.repeat(WORDS, 2)


@pytest.fixture(scope="module")
def model(takes):
    return train(*takes, jobs=1)


@pytest.fixture(scope="module")
def strangers(said):
    return [said(word, each) for word in WORDS for each in STRANGERS], np.repeat(WORDS, 5)


def answers(model, samples):
    return np.array([answer.label for answer in model.recognize(samples, jobs=1)])


def joined(*parts):
    return Audio(np.concatenate([getattr(part, "samples", part) for part in parts]), RATE)


def beep(hertz=1000):
    return np.pad(0.9 * np.sin(2 * np.pi * hertz * np.arange(3000) / RATE), 800)


def test_one_person_teaches_words_that_strangers_can_use(model, strangers, said):
    assert (model.recipe.features, model.recipe.emission) == ("pretrained", "vmf")
    assert np.mean(answers(model, strangers[0]) == strangers[1]) >= 0.9
    others = [said(word, speaker) for word in OTHERS for speaker in STRANGERS]
    assert np.mean([label is None for label in answers(model, others)]) >= 0.85


def test_a_beep_in_use_changes_nothing(model, strangers):
    noisy = [joined(beep(), clip, beep(440)) for clip in strangers[0]]
    clear = np.array([each.confidence > 0.8 for each in model.recognize(strangers[0], jobs=1)])
    assert clear.mean() > 0.6
    assert (answers(model, noisy) == answers(model, strangers[0]))[clear].all()


def test_takes_find_their_common_part(model, takes, strangers, said):
    pause, untrimmed = np.zeros(RATE // 4), []
    for index, take in enumerate(takes[0]):
        extra = said(OTHERS[index // 2], 2)
        untrimmed.append(joined(extra, pause, take) if index % 2 else joined(beep(), take))
    messy = train(untrimmed, takes[1], jobs=1)
    lengths = [each.rejection.keywords.lengths for each in (messy, model)]
    np.testing.assert_allclose(*lengths, rtol=0.3)
    assert np.mean(answers(messy, strangers[0]) == strangers[1]) >= 0.85


def test_half_a_phrase_is_not_the_phrase(said):
    def phrase(speaker, number=1):
        return joined(said("record", speaker, number), said("options", speaker, number))

    model = train([phrase(2), phrase(2, 2)], ["both"] * 2, jobs=1)
    first, second = said("record", 2), said("options", 2)
    tried = [phrase(7), first, second, joined(first, first), joined(second, second)]
    assert answers(model, tried).tolist() == ["both", None, None, None, None]


@pytest.mark.parametrize("how", ["train", "adapt"])
def test_each_thing_to_reject_is_rejected_however_like_a_word_it_is(how, model, takes, said):
    rejects = [said("zoom out", 2), said("zoom out", 2, 2), said("cancel", 8)]
    assert answers(model, rejects)[2] == "cancel"
    if how == "train":
        warned = train(*takes, rejects=rejects, jobs=1)
    else:
        warned = adapt(model, takes[0][:1], takes[1][:1], rejects=rejects, jobs=1)
    assert answers(warned, rejects).tolist() == [None] * 3
    assert not [found for clip in rejects for found in spot(warned, clip)]
    assert (answers(warned, takes[0]) == takes[1]).all()


def test_a_marked_false_alarm_stays_away_wherever_it_falls_on_the_steps(model, takes):
    marked = takes[0][0]  # nothing could be nearer to a word than one of its own takes
    warned = adapt(model, [], [], rejects=[marked], jobs=1)
    for delay in range(0, 640, 37):
        replayed = joined(np.full(delay, marked.samples[0]), marked)
        assert [each.label for each in spot(model, replayed)] == [takes[1][0]]
        assert not list(spot(warned, replayed)) and answers(warned, [replayed]) == [None]


@pytest.mark.parametrize("how", ["train", "adapt"])
def test_a_take_that_is_unlike_the_others_becomes_another_pronunciation(how, takes, said):
    samples = [*takes[0], *(said("cancel", each) for each in STRANGERS)]
    labels, odd = [*takes[1], *["cancel"] * len(STRANGERS)], said("digit", 7)
    if how == "train":
        model = train([*samples, odd], [*labels, "cancel"], jobs=1)
    else:
        model = adapt(train(samples, labels, jobs=1), [odd], ["cancel"], strength=1e3, jobs=1)
    assert answers(model, [odd, said("digit", 7, 2), *samples]).tolist() == ["cancel"] * 2 + labels
    assert [each.label for each in spot(model, odd)] == ["cancel"]


def test_things_to_reject_stay_with_their_word_when_another_gains_a_pronunciation(takes, said):
    first, last = min(takes[1]), max(takes[1])
    before = train(*takes, rejects=[said(last, STRANGERS[0])], jobs=1)
    after = adapt(before, [said("digit", 7)], [first], strength=1e3, jobs=1)
    old, new = before.rejection, after.rejection
    assert new.targets.tolist() == [0, *old.targets]
    assert old.resembled and new.resembled == tuple(word + 1 for word in old.resembled)
    np.testing.assert_allclose(np.delete(new.levels, 1), old.levels, atol=0.02)


def test_a_take_that_is_plainly_another_class_is_named(takes, said, caplog):
    samples = [*takes[0], *(said("cancel", each) for each in STRANGERS), takes[0][0]]
    names = [*map(str, range(len(samples) - 1)), "misfiled.wav"]
    model = train(samples, [*takes[1], *["cancel"] * 6], sources=names, jobs=1)
    assert "misfiled.wav" in caplog.text
    assert answers(model, takes[0]).tolist() == takes[1].tolist()


def test_a_word_gets_the_same_answer_as_a_clip_and_in_a_stream(model, strangers, said):
    clips = [*strangers[0], *(said(word, each) for word in OTHERS for each in STRANGERS)]
    for clip, answer in zip(clips, model.recognize(clips, jobs=1), strict=True):
        if not 0.1 < answer.confidence < 0.9:
            assert [each.label for each in spot(model, clip)] == [answer.label] * bool(answer.label)


def test_a_decision_depends_on_the_model_alone(model, strangers, tmp_path, monkeypatch):
    before = [list(spot(model, clip)) for clip in strangers[0][:5]]
    model.save(tmp_path / "words.hmm")
    monkeypatch.setattr(calibrator, "defaults_path", None)
    calibrator.defaults.cache_clear()
    assert [
        list(spot(Model.load(tmp_path / "words.hmm"), clip)) for clip in strangers[0][:5]
    ] == before


def test_another_take_hardly_loosens_rejection(model, takes, said):
    others = [said(word, speaker) for word in OTHERS for speaker in (2, 12)]
    more = train([*takes[0], said("cancel", 7)], [*takes[1], "cancel"], jobs=1)
    before, after = ([a.confidence for a in each.recognize(others)] for each in (model, more))
    assert np.subtract(after, before).max() < 0.2


def test_a_word_that_one_person_adds_to_the_starter_serves_strangers(said):
    model = adapt(Model.load("commands"), [said("options", 2, n) for n in (1, 2)], ["new"] * 2)
    assert (answers(model, [said("options", each) for each in STRANGERS]) == "new").sum() >= 4


def test_words_amid_talk_fire_once_and_within_half_a_second(model, said):
    order = ["digit", "options", "receive", "undo", "backward", "enable"]
    clips = [said(word, 12) for word in order]
    stream, found = KeywordStream(model, RATE), []
    samples = joined(*clips).samples
    for start in range(0, len(samples), 320):
        found += [(each, (start + 320) / RATE) for each in stream.feed(samples[start:][:320])]
    assert [(each.label, int(each.start)) for each, _ in found] == [("options", 1), ("backward", 4)]
    assert all(heard - each.end <= 0.5 for each, heard in found)
    assert list(spot(model, joined(*clips))) == [each for each, _ in found]


def test_sounds_that_are_not_speech_get_cepstra_and_are_told_apart(caplog):
    def tones(*pitches):
        return [joined(np.zeros(2000), beep(pitch), np.zeros(2000)) for pitch in pitches]

    with caplog.at_level(logging.WARNING):
        model = train(
            tones(500, 510, 2000, 2040), ["low", "low", "high", "high"], Recipe.of(copies=2)
        )
    assert "does not sound like speech" in caplog.text
    assert [a.alternatives[0].label for a in model.recognize(tones(505, 2020))] == ["low", "high"]
    assert model.recipe.features == "mfcc"
    pause = np.zeros(RATE)
    heard = spot(model, joined(pause, beep(2020), pause, beep(505), pause))
    assert [each.label for each in heard] == ["high", "low"]


def test_strings_hold_the_taught_words_amid_other_talk_and_nothing_else(model, said):
    def spoken(word, speaker):
        audio, frontend = said(word, speaker), model.pipeline.frontend
        start, stop = np.array(frontend.span(frontend.extract(audio))) * RATE // 50
        return audio.samples[start:stop]

    others = [word for word in OTHERS if word != "enable"]  # in Arabic it is nearly "record"
    talk = [joined(*(spoken(word, each) for word in others)) for each in STRANGERS[:3]]
    assert [transcribe(model, each).words for each in talk] == [()] * 3
    amid = joined(talk[0], spoken("cancel", 2), talk[1], spoken("rotate", 2), talk[2])
    assert transcribe(model, amid).label == "cancel rotate"
    fluent = ["record", "record", "options", "zoom in"]
    hurried = Audio(joined(*(spoken(word, 2) for word in fluent)).samples, round(1.2 * RATE))
    assert transcribe(model, hurried).label == " ".join(fluent)


@pytest.mark.parametrize(
    "options", [{"order": 2}, {"emit_on": "transitions"}, {"order": 3, "topology": "parallel"}]
)
def test_richer_models_give_keywords_whose_sounds_are_in_order(options, model, takes):
    samples, labels = takes
    richer = train(samples[:2], labels[:2], Recipe.of(**options), jobs=1)
    plain = model.rejection.keywords[0]
    for word in range(len(richer.rejection.keywords)):
        nearest = (richer.rejection.keywords[word] @ plain.T).argmax(axis=1)
        assert np.corrcoef(nearest, np.arange(len(nearest)))[0, 1] > 0.9
    assert list(answers(richer, samples[:2])) == list(labels[:2])


def test_long_takes_are_never_matched_step_against_step(takes, monkeypatch):
    lengths, match = [], Keywords.match

    def measured(keywords, *steps):
        lengths.append(keywords.lengths.max())
        return match(keywords, *steps)

    monkeypatch.setattr(Keywords, "match", measured)
    frontend = PretrainedFrontEnd.load()
    spans = [np.array(frontend.span(frontend.extract(take))) * RATE // 50 for take in takes[0]]
    talk = joined(*(take.samples[slice(*at)] for take, at in zip(takes[0], spans, strict=True)))
    long = Audio(np.resize(talk.samples, 45 * RATE), RATE)
    samples = [long, Audio(long.samples[RATE:], RATE)]
    answers(train(samples, ["talk"] * 2, Recipe.of(copies=0), jobs=1), [long])
    assert max(lengths) == MOST_STATES
