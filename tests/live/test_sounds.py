"""Sounds beside words. All of them are synthetic."""

import io
import json
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
import soundfile
import soxr

from recognizer import (
    Audio,
    CommandStream,
    Detection,
    KeywordStream,
    Model,
    Onset,
    Recipe,
    UsageError,
    adapt,
    spot,
    spot_files,
    train,
    transcribe,
)
from recognizer.cli import main
from recognizer.search.sounds import LONGEST_SOUND
from scripts.measurements.synthetic_sounds import synthetic_sound
from tests.live.scenes import FALSE_ALARMS, LAMP, ON, RATE, WAKE, labels, pcm, scene, takes

SOUNDS = ("hiss", "pop")


def taught(*names):
    return [synthetic_sound(n, 0, t) for n in names for t in range(5)], sorted(names * 5)


def mixed_scene(*parts):
    """As `scene`, with sounds too. A pair is a sound and its seconds."""

    def samples(part):
        name, seconds = part if isinstance(part, tuple) else (part, None)
        if name not in (*SOUNDS, "whistle"):
            return scene(part)
        sound = synthetic_sound(name, 0, 99, seconds).samples
        return sound + scene(len(sound) / RATE)

    return np.concatenate([*map(samples, parts)])


def heard(stream, samples, size=160):
    """Each detection, with the time at which it was given."""
    found = [
        (each, (at + size) / RATE)
        for at in range(0, len(samples), size)
        for each in stream.feed(samples[at : at + size])
    ]
    return found + [(each, len(samples) / RATE) for each in stream.finish()]


def named(stream, samples, size=4000):
    return [
        each.label + "..." * isinstance(each, Onset) for each, _ in heard(stream, samples, size)
    ]


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    samples, names = taught(*SOUNDS)
    path = tmp_path_factory.mktemp("sounds") / "mixed.hmm"
    train([*takes().samples, *samples], [*takes().labels, *names], jobs=1).save(path)
    return path


@pytest.fixture(scope="module")
def mixed(path):
    return Model.load(path)


def test_words_answer_as_they_do_without_sounds(model, mixed):
    assert model.sounds is None
    assert mixed.labels == (*model.labels, *SOUNDS)
    clips = takes().samples[::3]
    for alone, beside in zip(model.recognize(clips), mixed.recognize(clips), strict=True):
        assert (beside.label, beside.confidence) == (alone.label, pytest.approx(alone.confidence))
    talk = Audio(scene(0.5, WAKE, 0.6, LAMP, 0.6), RATE)
    assert [*spot(mixed, talk, FALSE_ALARMS)] == [*spot(model, talk, FALSE_ALARMS)] != []
    assert transcribe(mixed, talk) == transcribe(model, talk)
    assert mixed.align(clips[0])[0].label == model.align(clips[0])[0].label


def test_clips_of_sounds_are_named_and_others_rejected(mixed):
    clips = [synthetic_sound(name, 0, 99) for name in (*SOUNDS, "whistle")]
    answers = mixed.recognize([*clips, Audio(np.zeros(10), RATE), "missing.wav"])
    assert [answer.label for answer in answers] == [*SOUNDS, None, None, None]
    assert "missing.wav" in answers[-1].error


def test_a_short_sound_comes_at_once_and_a_lasting_one_at_its_start_and_end(mixed):
    samples = mixed_scene(1.0, "pop", 0.92, ("hiss", 3.0), 1.0, "whistle", 1.0, ON, 1.0)
    found = heard(KeywordStream(mixed, RATE, FALSE_ALARMS), samples)
    (pop, popped), (onset, began), (hiss, ended), (word, _) = found
    assert [type(each) for each in (pop, onset, hiss)] == [Detection, Onset, Detection]
    assert labels([pop, onset, hiss, word]) == ["pop", "hiss", "hiss", ON]
    assert pop.start == pytest.approx(1, abs=0.05)
    assert popped <= 1.15
    assert onset.start == hiss.start == pytest.approx(2, abs=0.05)
    assert onset.end <= began <= 2.35
    assert hiss.end == pytest.approx(5, abs=0.05)
    assert ended <= 5.2
    whole = heard(KeywordStream(mixed, RATE, FALSE_ALARMS), samples, len(samples))
    assert [(w.label, w.start, w.end) for w, _ in whole] == [
        (w.label, w.start, w.end) for w, _ in found
    ]


def test_every_onset_gets_its_end(mixed):
    assert named(KeywordStream(mixed, RATE), mixed_scene(1.0, ("hiss", 2.0))[:-RATE]) == [
        "hiss...",
        "hiss",
    ]
    endless = Audio(mixed_scene(1.0, ("hiss", LONGEST_SOUND + 3.0)), RATE)
    assert [round(each.end - each.start) for each in spot(mixed, endless)] == [LONGEST_SOUND]


def test_a_noise_that_is_there_from_the_start_is_no_sound(mixed):
    assert not named(KeywordStream(mixed, RATE), mixed_scene(("hiss", 3.0))[RATE:])


def test_files_give_each_sound_once_at_any_rate_and_gain(mixed, tmp_path):
    samples = mixed_scene(1.0, ("hiss", 1.0), 1.0, LAMP, 1.0, "pop", 1.0)
    soundfile.write(tmp_path / "a.wav", 0.1 * soxr.resample(samples, RATE, 44_100), 44_100)
    (scan,) = spot_files(mixed, [tmp_path / "a.wav"], FALSE_ALARMS, jobs=1)
    for found in (scan.words, [*spot(mixed, tmp_path / "a.wav", FALSE_ALARMS)]):
        assert labels(found) == ["hiss", LAMP, "pop"]
        assert {type(each) for each in found} == {Detection}
    assert scan.delays[-1] < 0.15


def test_sounds_wait_for_the_wake_word_and_can_be_it(mixed):
    samples = mixed_scene(1.0, "pop", 1.0, WAKE, 4.0, ("hiss", 3.0), 1.0, "pop", 1.0)
    stream = CommandStream(mixed, RATE, FALSE_ALARMS, wake=WAKE)
    assert named(stream, samples) == [WAKE, "hiss...", "hiss"]
    samples = mixed_scene(1.0, ON, 1.0, "pop", 1.0, LAMP, 1.0)
    stream = CommandStream(mixed, RATE, FALSE_ALARMS, wake="pop")
    assert named(stream, samples, len(samples)) == ["pop", LAMP]


def test_adapting_adds_sounds_and_words_and_things_to_reject(model, mixed):
    samples = mixed_scene(1.0, "pop", 1.0, "whistle", 1.0, LAMP, 1.0)
    popping = adapt(model, *taught("pop"), jobs=1)
    assert popping.classifier is model.classifier
    whistles, names = taught("whistle")
    more = adapt(popping, [*whistles, takes().samples[0]], [*names, "new"], jobs=1)
    assert more.labels == (*model.labels, "new", "pop", "whistle")
    assert more.counts.tolist()[-3:] == [1, 5, 5]
    assert labels(spot(more, Audio(samples, RATE), FALSE_ALARMS)) == ["pop", "whistle", LAMP]


def test_takes_and_rejects_that_are_taught_again_are_kept_once(model):
    (pops, names), rejects = taught("pop"), [synthetic_sound("pop", 5, 0)]
    once = adapt(model, pops, names, rejects=rejects, jobs=1)
    twice = adapt(once, pops[1:], names[1:], rejects=rejects, jobs=1)
    np.testing.assert_array_equal(twice.sounds.examples, once.sounds.examples)
    np.testing.assert_array_equal(twice.sounds.weights, once.sounds.weights)
    renamed = adapt(once, pops[:1], ["click"], sounds=["click"], jobs=1)
    assert (renamed.sounds.targets == 1).any()


def test_a_sound_to_reject_no_longer_fires_and_the_class_still_does(model):
    def pop(source, take):
        rng = np.random.default_rng([source, take])
        samples = np.pad(synthetic_sound("pop", source, take).samples, rng.integers(8000, 9000))
        return Audio(samples + rng.normal(0, 1e-3, len(samples)), RATE)

    popping = adapt(model, [pop(0, take) for take in range(5)], ["pop"] * 5, jobs=1)
    other = pop(5, 0)
    assert labels(spot(popping, other)) == ["pop"]
    strict = adapt(popping, [], [], rejects=[other], jobs=1)
    assert not [*spot(strict, other)]
    assert [labels(spot(strict, pop(0, take))) for take in range(5, 10)] == [["pop"]] * 5


def test_every_false_alarm_in_a_long_reject_is_learned(mixed):
    knock = 8 * synthetic_sound("whistle", 0, 0).samples
    parts = [mixed_scene(1.0), knock, mixed_scene(3.0)]
    for take in range(3):
        parts += [synthetic_sound("pop", 5, take).samples, mixed_scene(1.0)]
    kitchen = Audio(np.concatenate(parts) / 4, RATE)
    assert labels(spot(mixed, kitchen, FALSE_ALARMS)) == ["pop"] * 3
    strict = adapt(mixed, [], [], rejects=[kitchen], jobs=1)
    assert not [*spot(strict, kitchen, FALSE_ALARMS)]
    assert named(KeywordStream(strict, RATE), mixed_scene(1.0, "pop", 1.0)) == ["pop"]


def test_a_reject_that_the_network_refuses_is_passed_over(mixed):
    narrow = Audio(scene(1.0), 6000)
    strict = adapt(mixed, [], [], rejects=[narrow], jobs=1)
    np.testing.assert_array_equal(strict.sounds.examples, mixed.sounds.examples)


def test_the_typed_name_of_a_recorded_sound_teaches_it_nothing(model, caplog):
    name, pop = replace(takes().samples[0], synthetic=True), synthetic_sound("pop", 0, 0)
    plain = adapt(model, [pop], ["pop"], jobs=1)
    typed = adapt(model, [pop, name], ["pop", "pop"], jobs=1)
    assert typed.sounds.labels == ("pop",)
    assert "'pop' is a recorded sound" in caplog.text
    for each in (typed, adapt(plain, [name], ["pop"], jobs=1)):
        np.testing.assert_array_equal(each.sounds.examples, plain.sounds.examples)
        assert each.counts[-1] == 1


def test_sounds_alone_listen_and_are_recognised_as_by_cepstra():
    samples, names = taught(*SOUNDS)
    alone, cepstra = (
        train(samples, names, Recipe.of(copies=1, **more), jobs=1)
        for more in ({}, {"features": "mfcc"})
    )
    clips = [synthetic_sound(name, 1, 0) for name in SOUNDS]
    assert alone.recognize(clips) == cepstra.recognize(clips)
    said = mixed_scene(1.0, "hiss", 1.0, LAMP, 1.0, "pop", 1.0)
    assert named(KeywordStream(alone, RATE), said) == ["hiss...", "hiss", "pop"]
    assert named(CommandStream(alone, RATE, wake="pop"), said) == ["pop"]
    with pytest.raises(UsageError, match="cannot spot"):
        KeywordStream(cepstra, RATE)


def test_transcripts_of_sounds_get_cepstra():
    strings = [Audio(mixed_scene(0.3, a, 0.3, b, 0.3), RATE) for a, b in (SOUNDS, SOUNDS[::-1])]
    said = ["hiss pop", "pop hiss"]
    trained = train(strings, said, Recipe.of(copies=1), connected=True, jobs=1)
    assert (trained.recipe.features, trained.sounds) == ("mfcc", None)


def test_a_class_that_is_like_speech_can_be_called_a_sound(model):
    said = takes().samples[:3]
    assert adapt(model, said, ["grunt"] * 3, sounds=["grunt"], jobs=1).sounds.labels == ("grunt",)
    with pytest.raises(UsageError, match="'grnut' is not among"):
        train(said, ["grunt"] * 3, sounds=["grnut"], jobs=1)
    with pytest.raises(UsageError, match="default features"):
        train(said, ["grunt"] * 3, Recipe.of(features="mfcc"), sounds=["grunt"], jobs=1)


def test_the_commands_tell_onsets_from_ends(path, capsys, monkeypatch):
    def run(*arguments):
        sound = io.BufferedReader(io.BytesIO(pcm(mixed_scene(1.0, ("hiss", 1.0), 1.0))))
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(sound))
        with pytest.raises(SystemExit) as stop:
            main([*map(str, arguments)])
        assert stop.value.code == 0
        return capsys.readouterr().out.splitlines()

    onset, end = map(json.loads, run("listen", path, "-", "--json"))
    assert onset.pop("onset") is True
    assert onset.keys() == end.keys()
    assert [line.split()[:2] for line in run("listen", path, "-")] == [
        ["1.00", "..."],
        ["1.00", "2.00"],
    ]
    assert "hiss (lasting), pop" in "".join(run("inspect", path))
    assert json.loads(*run("inspect", path, "--json"))["classes"][-1]["hmm"] is None


def test_listening_for_sounds_needs_only_numpy(path):
    program = (
        "import sys; sys.modules.update(numba=None, scipy=None, sklearn=None);"
        "from recognizer import Model, listen;"
        "print(*(each.label for each in listen(Model.load(sys.argv[1]), '-')))"
    )
    sound = pcm(mixed_scene(1.0, "pop", 1.0))
    done = subprocess.run([sys.executable, "-c", program, path], input=sound, capture_output=True)
    assert done.stdout.split() == [b"pop"], done.stderr
