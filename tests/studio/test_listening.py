"""Listening through talk, learning from false alarms, and putting a model to use."""

import json
import shlex
import subprocess
import sys

import numpy as np
import pytest
from websockets.sync.client import connect

from recognizer import Audio, Model, load_sample, spot
from recognizer.api.advice import spotting_advice
from recognizer.runtime.shell import command_line
from tests.studio.calls import REJECT, add, class_id, new_name, retrained, send, state, trained
from tests.studio.voices import RATE, said, talk


def heard(client, audio=None, **query):
    """Each message that the studio sends, after its "ready", while it listens to `audio`."""
    parameters = client.params.merge({"rate": RATE, **query})
    with connect(f"ws://127.0.0.1:{client.port}/api/listen?{parameters}", proxy=None) as socket:
        if (first := json.loads(socket.recv())) != {"ready": True}:
            return [first]
        socket.send((audio.samples * 2**15).astype("<i2").tobytes())
        socket.send("end")
        return [json.loads(message) for message in socket]


def labels(words):
    return [word["label"] for word in words]


def keep_to_reject(client, audio, word):
    """As the page does: with the talk around it."""
    first = max(word["start"] - 1.5, 0) // 0.2 * 0.2
    sound = Audio(audio.samples[round(RATE * first) : round(RATE * (word["end"] + 0.3))], RATE)
    span = {"start": word["start"] - first, "end": word["end"] - first}
    send(client, "takes", sound, name=new_name(), **span, **{"class": REJECT}).raise_for_status()


def test_taught_words_are_heard_amid_others_at_the_rate_that_is_asked_for(spoken):
    audio, times = talk(*(said(word, 2) for word in ("mesa", "lumi", "falo", "asi", "nofu")))
    words = heard(spoken, audio)
    assert labels(words) == ["lumi", "asi"]
    for word, (start, end) in zip(words, times[1::2], strict=True):
        assert start < (word["start"] + word["end"]) / 2 < end
    eager = heard(spoken, audio, false_alarms=1000)
    assert labels(eager) == [each.label for each in spot(spoken.trainer.own.model, audio, 1000)]
    assert "false alarms must be" in heard(spoken, false_alarms=0)[0]["error"]


def test_listening_is_refused_with_its_cause(spoken, open_studio, trained_corpus, tmp_path):
    for client, query, cause in [
        (spoken, {"corpus": "another"}, "another corpus"),
        (spoken, {"false_alarms": "few"}, "must be a number"),
        (spoken, {"starter": "../model"}, "no starter"),
        (open_studio(trained_corpus), {}, "cannot spot"),
        (open_studio(tmp_path / "new"), {}, "train one first"),
    ]:
        assert cause in heard(client, **query)[0]["error"]


def test_a_false_alarm_is_gone_after_retraining_and_the_word_before_it_is_not(spoken):
    audio, _ = talk(said("lumi", 3), said("asi", 3), said("falo", 0))
    _, false_alarm = heard(spoken, audio)
    keep_to_reject(spoken, audio, false_alarm)
    retrained(spoken)
    assert labels(heard(spoken, audio)) == ["lumi"]
    past_the_end = {"name": new_name(), "class": REJECT, "start": 1, "end": 99}
    assert "must lie between" in send(spoken, "takes", audio, **past_the_end).text


def test_a_wrong_sound_that_is_kept_to_reject_is_gone_after_retraining(shared, spoken):
    def voice(word, number=1, speaker=2):
        folder = shared / "corpora/arabic-commands/dataset"
        return load_sample(folder / word / f"{speaker:08}_NO_{number:02}.flac")

    for number in (1, 2):
        add(spoken, voice("zoom in", number), "zoom in")
        add(spoken, voice("cancel", number), "cancel")
    retrained(spoken)
    audio, _ = talk(voice("undo"), voice("zoom out"), voice("digit"), voice("zoom in", 2))
    false_alarm, right = heard(spoken, audio, false_alarms=30)[-2:]
    assert labels([false_alarm, right]) == ["zoom in"] * 2
    wrong = voice("cancel", speaker=8)
    assert send(spoken, "recognize", wrong).json()["label"] == "cancel"

    keep_to_reject(spoken, audio, false_alarm)
    add(spoken, wrong, REJECT)
    retrained(spoken)
    after = [word["start"] for word in heard(spoken, audio, false_alarms=30)]
    assert pytest.approx(right["start"], abs=0.2) in after
    assert pytest.approx(false_alarm["start"], abs=0.4) not in after
    assert send(spoken, "recognize", wrong).json()["label"] is None
    assert send(spoken, "recognize", voice("cancel")).json()["label"] == "cancel"


def test_train_names_the_words_that_will_spot_badly(spoken):
    for take in (2, 3):
        add(spoken, said("asi", take), "twin")
    assert retrained(spoken)["spots"]
    advice = spoken.get("model/advice").json()["advice"]
    assert "'asi' and 'twin' are easily confused" in advice
    assert advice == [each.message for each in spotting_advice(spoken.trainer.own.model)]


def test_one_word_is_enough_to_train_and_measure(spoken):
    spoken.delete(f"classes/{class_id(spoken, 'lumi')}")
    status = trained(spoken)
    assert (status["error"], status["results"]["labels"]) == (None, ["asi", REJECT])
    assert labels(heard(spoken, talk(said("falo", 0), said("asi", 2))[0])) == ["asi"]


@pytest.mark.parametrize(("recipe", "spots"), [("auto", True), ("classic", False)])
def test_sounds_alone_listen_unless_the_recipe_only_serves(open_studio, tmp_path, recipe, spots):
    client = open_studio(tmp_path, recipe=recipe)
    for hertz in (900, 2500):
        add(
            client,
            talk(Audio(np.sin(2 * np.pi * hertz * np.arange(4000) / RATE) / 3, RATE))[0],
            str(hertz),
        )
    status = retrained(client)
    assert (status["spots"], [*status["commands"]]) == (spots, ["listen"] * spots + ["serve"])
    assert client.get("model").json()["spots"] is spots


@pytest.mark.skipif(sys.platform == "win32", reason="it needs a POSIX shell")
def test_the_commands_reach_the_model_through_a_shell(spoken):
    commands = state(spoken)["training"]["commands"]
    assert [*commands] == ["listen", "serve"]
    for name, line in commands.items():
        printed = subprocess.check_output(["sh", "-c", f"printf '%s\\n' {line}"], text=True)
        *_, command, file = printed.splitlines()
        assert (command, Model.load(file).labels) == (name, ("asi", "lumi"))
    (spoken.workspace.folder.path / "model.hmm").unlink()
    assert state(spoken)["training"]["commands"] == {}


def test_a_command_is_quoted_for_windows_too(monkeypatch):
    monkeypatch.setattr("shutil.which", lambda name: name)
    assert shlex.split(command_line("serve", "a b;c")) == ["recognizer", "serve", "a b;c"]
    monkeypatch.setattr(sys, "platform", "win32")
    line = command_line("serve", r"C:\R&D\a.hmm", r"C:\b.hmm")
    assert line == r'recognizer serve "C:\R&D\a.hmm" C:\b.hmm'
