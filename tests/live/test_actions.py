"""`listen --on` and `--actions`, with commands."""

import json
import sys
import time

import pytest

from recognizer.actions import commands
from recognizer.actions.bindings import Binding, read_bindings
from recognizer.actions.dispatch import Actions
from recognizer.results import Onset
from tests.live.scenes import LAMP, OFF, ON, SLACK, WAKE, heard, labels, pcm, scene

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="the commands are for sh")

LISTEN = ("listen", "words.hmm", "-", *SLACK)
NOTE = 'printf "%s\\n" "$RECOGNIZER_LABEL" >> "$NOTES"'


@pytest.fixture
def notes(tmp_path, monkeypatch):
    """Gives the lines that commands have written."""
    (path := tmp_path / "notes").touch()
    monkeypatch.setenv("NOTES", str(path))
    return lambda: sorted(path.read_text().splitlines())


@pytest.fixture
def gate(tmp_path, monkeypatch):
    """The command `eval "$WAIT"` lasts until this file exists."""
    path = tmp_path / "gate"
    monkeypatch.setenv("WAIT", f"until test -e '{path}'; do sleep 0.05; done")
    yield path
    path.touch()


def test_a_command_is_told_the_word_and_keeps_out_of_the_pipes(start, notes):
    tell = 'x=$RECOGNIZER_CONFIDENCE; echo "$RECOGNIZER_LABEL $x $(wc -c)" | tee -a "$NOTES"'
    process = start("-", "--json", "--on", f" {ON.upper()} = {tell}", "--on", f"{OFF}=exit 3")
    out, err = process.communicate(pcm(scene(ON, 0.5, LAMP, 0.5, OFF, 5.0)))
    words = [json.loads(line) for line in out.splitlines()]
    assert labels(words) == [ON, LAMP, OFF]
    assert [line.split() for line in notes()] == [[ON, f"{words[0]['confidence']:.3f}", "0"]]
    assert {*err.decode().splitlines()} == {
        *notes(),
        f"warning: {OFF}: `exit 3` failed with status 3",
    }
    assert process.returncode == 0


def test_listening_goes_on_while_a_command_runs(run, notes, gate):
    slow, opener = f'{ON}=eval "$WAIT"; {NOTE}', f"{OFF}=touch '{gate}'"
    printed = run(*LISTEN, "--on", slow, "--on", opener, piped=pcm(scene(ON, 0.5, OFF)))
    assert (notes(), printed.err) == ([ON], "")


def test_a_sentence_and_a_wake_word_have_actions(run, notes):
    on = [f"--on={label}={NOTE}" for label in (WAKE, f"{LAMP.title()}  {ON}")]
    said = pcm(scene(WAKE, 0.3, LAMP, 0.1, ON, 1.0))
    run(*LISTEN, "--wake", WAKE, "--grammar", "lamp.jsgf", *on, piped=said)
    assert notes() == [WAKE, f"{LAMP} {ON}"]


def test_a_label_is_never_read_by_the_shell(notes, tmp_path):
    label = "$(touch a); `touch b` \"' > c увімкни"
    with Actions([Binding(label, NOTE, tmp_path)], str) as actions:
        actions.act_on(heard(label))
    assert notes() == [label]
    assert [*tmp_path.iterdir()] == [tmp_path / "notes"]


def test_a_lasting_sound_runs_its_command_once_at_its_onset(notes):
    with Actions([Binding("hiss", NOTE)], str) as actions:
        for each in (heard("hiss", 1, Onset), heard("hiss", 1), heard("hiss", 3, Onset)):
            actions.act_on(each)
    assert notes() == ["hiss", "hiss"]
    with Actions([Binding("hum", NOTE)], str) as actions:
        actions.act_on(heard("hum", 1, Onset))
    assert notes() == ["hiss", "hiss", "hum"]


def test_the_number_running_is_bounded_and_places_come_free(notes, gate, caplog):
    bindings = [Binding(label, f'eval "$WAIT"; {NOTE}') for label in "abcde"]
    runner = commands.Commands()
    for binding in (bindings[0], *sorted(bindings * 4, key=bindings.index)):
        runner.start(binding, heard(binding.label))
    gate.touch()
    runner.close()
    assert notes() == sorted("abcd" * 4)
    assert caplog.text.count("already running 4 times") == 1
    assert caplog.text.count("16 commands are already running") == 4
    runner.start(bindings[-1], heard("e"))
    runner.close()
    assert notes()[-1] == "e"


def test_a_slow_command_is_reported_and_left_to_finish(notes, gate, caplog, monkeypatch):
    monkeypatch.setattr(commands, "SLOW_SECONDS", 0.01)
    with Actions([Binding("a", 'eval "$WAIT"; kill $$')], str) as actions:
        actions.act_on(heard("a"))
    assert "is left running" in caplog.text
    for report in ("is still running after 0.01 s", "was ended by signal 15"):
        assert any(report in caplog.text or time.sleep(0.05) for _ in range(1200)), report
        gate.touch()


def test_a_command_that_cannot_start_is_reported(tmp_path, caplog):
    with Actions([Binding("a", "true", tmp_path / "gone")], str) as actions:
        actions.act_on(heard("a"))
    assert "could not start" in caplog.text


def test_a_file_adds_actions_that_run_in_its_folder(run, notes, tmp_path):
    (path := tmp_path / "lamp.toml").write_text(f"{ON} = ['touch one', 'touch two']")
    run(*LISTEN, "--actions", path, "--on", f"{ON}={NOTE}", piped=pcm(scene(ON)))
    assert {each.name for each in tmp_path.iterdir()} == {"lamp.toml", "notes", "one", "two"}
    assert notes() == [ON]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_file_from_notepad_is_read(tmp_path, encoding):
    (path := tmp_path / "a.toml").write_text('"світло" = "Key: Up"\n', encoding, newline="\r\n")
    assert [(each.label, each.chord) for each in read_bindings(path)] == [("світло", "Up")]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("lights off = './off.sh'", "not TOML"),
        ("[actions]\na = 'true'", "'actions' is a table"),
        ("a = 3", "'a' needs a command"),
        ("a = []", "'a' needs a command"),
        ("# a = 'true'", "there are no actions"),
        pytest.param("#" * 2**21, "2.0 MB is over the limit", id="large"),
    ],
)
def test_a_bad_file_is_refused_with_its_cause(run, tmp_path, text, cause):
    (path := tmp_path / "a.toml").write_text(text)
    assert f"a.toml: {cause}" in run(*LISTEN, "--actions", path, status=1).err


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--on", ON], "takes LABEL=COMMAND"),
        (["--on", f"{ON}= "], "takes LABEL=COMMAND"),
        (["--on", "lihgts=true"], "has no word 'lihgts'; it has"),
        (["--on", f"{LAMP} {ON}=true"], "has no word"),
        (["--on", f"{LAMP}=true", "--grammar", "lamp.jsgf"], "no sentence of the grammar"),
    ],
)
def test_an_action_that_could_never_happen_is_refused(run, options, cause):
    assert cause in run(*LISTEN, *options, status=2).err
