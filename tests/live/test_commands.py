from dataclasses import replace

import numpy as np
import pytest

from recognizer import CommandStream, Grammar, KeywordStream, Sentence, UsageError
from recognizer.api.advice import spotting_advice
from recognizer.api.spotting import FeatureStream
from recognizer.model import Model
from recognizer.search.commands import AWAKE
from recognizer.search.keywords import Keywords
from tests.live.scenes import FALSE_ALARMS, GRAMMAR, LAMP, OFF, ON, RATE, WAKE, labels, scene


def heard(model, samples, size=None, grammar=None, setting=FALSE_ALARMS, **options):
    grammar = grammar and Grammar.parse(grammar, model.labels)
    stream = CommandStream(model, RATE, setting, grammar=grammar, **options)
    chunks = np.split(samples, range(size, len(samples), size)) if size else [samples]
    return [found for chunk in chunks for found in stream.feed(chunk)] + stream.finish()


def test_with_no_options_it_finds_what_a_keyword_stream_does(model):
    samples = scene(ON, 0.5, WAKE, OFF)
    plain = KeywordStream(model, RATE, FALSE_ALARMS)
    expected = plain.feed(samples) + plain.finish()
    assert labels(expected) == [ON, WAKE, OFF]
    assert [(w.label, w.start, w.end) for w in heard(model, samples)] == [
        (w.label, w.start, w.end) for w in expected
    ]


@pytest.mark.parametrize("stream_type", [KeywordStream, CommandStream])
def test_sound_waits_between_words_but_no_word_does(model, monkeypatch, stream_type):
    rng = np.random.default_rng(0)
    samples = scene(*(part for word in (ON, WAKE, OFF) * 3 for part in (word, rng.uniform(1, 3))))
    pushes, push = [], FeatureStream.push
    monkeypatch.setattr(FeatureStream, "push", lambda *given: pushes.append(0) or push(*given))

    def timed():
        stream, chunk = stream_type(model, RATE, FALSE_ALARMS), np.empty(1280, np.float32)
        for at in range(0, len(samples) - len(chunk), len(chunk)):
            chunk[:] = samples[at : at + len(chunk)]  # as a sound card fills one buffer again
            yield from ((word.label, word.end, at / RATE) for word in stream.feed(chunk))

    idle = list(timed())
    assert len(pushes) < 0.6 * len(samples) / 1280  # a third of the scene is words
    monkeypatch.setattr("recognizer.search.spotting._MOST_IDLE", 0)
    assert idle == list(timed()) and len(idle) == 9


def test_a_command_counts_only_soon_after_the_wake_word(model):
    samples = scene(ON, 0.5, WAKE, 0.3, OFF, AWAKE, LAMP, WAKE, AWAKE - 1.5, ON)
    assert labels(heard(model, samples, wake=WAKE.upper())) == [WAKE, OFF, WAKE, ON]


def test_a_command_has_the_times_that_plain_spotting_gives_it(model):
    samples = scene(1.0, WAKE, 0.5, OFF, 0.5)
    plain, awaited = heard(model, samples)[1], heard(model, samples, wake=WAKE)[1]
    assert (awaited.start, awaited.end) == pytest.approx((plain.start, plain.end), abs=0.05)


@pytest.mark.parametrize(
    ("said", "expected"),
    [
        ((LAMP, ON), [f"{LAMP} {ON}"]),
        ((LAMP, ON, 1.0, LAMP, OFF), [f"{LAMP} {ON}", f"{LAMP} {OFF}"]),
        ((LAMP,), []),
        ((ON, LAMP), []),
        ((LAMP, WAKE, ON), []),
    ],
)
def test_only_whole_sentences_come_out(model, said, expected):
    found = heard(model, scene(*said, 1.0), grammar=GRAMMAR)
    assert labels(found) == expected
    assert all(isinstance(s, Sentence) and " ".join(labels(s.words)) == s.label for s in found)


def test_a_sentence_comes_out_after_a_pause_and_needs_no_end_of_input(model):
    stream = CommandStream(model, RATE, FALSE_ALARMS, grammar=Grammar.parse(GRAMMAR, model.labels))
    assert labels(stream.feed(scene(LAMP, ON, 1.0))) == [f"{LAMP} {ON}"]


def test_a_sentence_may_end_after_the_time_is_over_but_not_begin_then(model):
    late = scene(WAKE, AWAKE - 1, LAMP, 0.7, ON, 1.5, LAMP, OFF, 1.0)
    found = heard(model, late, grammar=GRAMMAR, wake=WAKE)
    assert labels(found) == [WAKE, f"{LAMP} {ON}"]
    assert found[1].words[1].start > found[0].end + AWAKE


def test_a_grammar_may_begin_with_the_wake_word(model):
    grammar = GRAMMAR.replace(f"= {LAMP}", f"= {WAKE}")
    found = heard(model, scene(WAKE, OFF), grammar=grammar, wake=WAKE)
    assert labels(found) == [WAKE, f"{WAKE} {OFF}"]


@pytest.mark.parametrize("size", [333, 1280, 20_000])
def test_chunks_change_nothing(model, size):
    samples = scene(LAMP, ON, 0.7, WAKE, LAMP, OFF, 1.0)
    whole, cut = (heard(model, samples, each, GRAMMAR, wake=WAKE) for each in (None, size))
    assert labels(whole) == [WAKE, f"{LAMP} {OFF}"]
    assert [(w.label, w.start, w.end) for w in cut] == [(w.label, w.start, w.end) for w in whole]


def with_level(model, label, level):
    """`model`, where talk comes so near one word that it reaches this score once an hour."""
    levels = np.where(
        model.rejection.targets == model.labels.index(label), level, model.rejection.levels
    )
    return replace(model, rejection=replace(model.rejection, levels=levels))


def test_a_doubtful_word_counts_only_straight_after_the_wake_word(model):
    harder = (with_level(model, OFF, level) for level in np.arange(0.5, 2, 0.01))
    strict = next(each for each in harder if not heard(each, scene(OFF, 0.5), setting=0.5))
    wake, command = heard(strict, scene(WAKE, 1.0, OFF), wake=WAKE, setting=0.5)
    assert (wake.label, command.label) == (WAKE, OFF)
    strict = with_level(strict, LAMP, 2)  # so that it is other talk
    talk = heard(model, scene(LAMP))[0]
    talk = scene(LAMP)[round(talk.start * RATE) : round(talk.end * RATE)]
    said = scene(WAKE, 1.0, OFF)[: round(command.end * RATE)]
    before, word = np.split(said, [round(command.start * RATE)])
    for parts in [before, talk, word], [before, word, talk]:
        assert labels(
            heard(strict, np.concatenate([*parts, scene(1.0)]), wake=WAKE, setting=0.5)
        ) == [WAKE]


def test_an_unknown_wake_word_is_refused_with_the_known_ones(model):
    with pytest.raises(UsageError, match=f"no word 'lamp'.*{WAKE}"):
        CommandStream(model, RATE, wake="lamp")


def advice_on(model, words, thresholds):
    """For a model whose words have these means (states, dims)."""
    count = len(words)
    fields = {"targets": np.arange(count), "levels": np.array(thresholds)}
    rejection = replace(
        model.rejection, keywords=Keywords.of(words), spreads=np.full(count, 1e-3), **fields
    )
    advice = spotting_advice(replace(model, labels=tuple("abcd"[:count]), rejection=rejection))
    return [(each.kind, *each.labels) for each in advice]


def test_advice_names_short_common_and_confusable_words(model):
    sounds = 0.8 * np.eye(100)
    short, long, good = sounds[:8], sounds[10:35], sounds[40:65]
    twin = np.vstack([good[:22], sounds[70:73]])
    assert advice_on(model, [short, long, good], [0.3, 0.3, 0.3]) == []
    assert advice_on(model, [short, long, good, twin], [0.6, 0.7, 0.3, 0.3]) == [
        ("common", "b"),
        ("short", "a"),
        ("confusable", "c", "d"),
    ]
    assert advice_on(model, [good, good[:12]], [0.3, 0.3]) == [("confusable", "a", "b")]
    assert spotting_advice(Model.load("pen-digits")) == []
