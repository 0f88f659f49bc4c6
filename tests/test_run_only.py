"""The package beside numpy, click and soxr alone, and the units that start it at boot."""

import json
import os
import shutil
import subprocess
import sys
from importlib import import_module
from pathlib import Path

import numpy as np
import pytest

from recognizer import Audio, Model, train, transcribe
from recognizer.cli import main
from recognizer.corpus.audio.codec import wav_bytes
from recognizer_features.base.compiled import interpreted
from tests.corpus.making import encode
from tests.live.scenes import LAMP, ON, RATE, SLACK, scene, takes

SEVEN, ONE = [[10, 10], [90, 10], [40, 140]], [[160, 10], [158, 140]]
INKML = '<ink xmlns="http://www.w3.org/2003/InkML"><trace>10 10, 90 10, 40 140</trace></ink>'


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("run-only")
    train(takes().samples, takes().labels, jobs=1).save(folder / "words.hmm")
    talk = scene(0.5, LAMP, 1.0, ON, 1.0)
    (folder / "word.wav").write_bytes(wav_bytes(Audio(scene(ON), RATE)))
    (folder / "talk.wav").write_bytes(wav_bytes(Audio(talk, RATE)))
    encode(folder / "24-bit.wav", talk.repeat(3), "wav", "pcm_s24le")
    encode(folder / "float.wav", np.pad(talk, (0, 70 * RATE)), "wav", "pcm_f32le", RATE)
    encode(folder / "talk.flac", talk, "flac", "flac", RATE)
    (folder / "seven.json").write_text(json.dumps({"strokes": [SEVEN]}))
    (folder / "line.json").write_text(json.dumps({"strokes": [SEVEN, ONE]}))
    (folder / "seven.inkml").write_text(INKML)
    return folder


def command(folder, line, packages=None):
    """Runs `line` in `folder`, in a Python that can import only `packages` and ours, if given."""
    environment, flags = dict(os.environ), []
    if packages:
        site, flags = folder / "-".join(packages), ["-S"]
        if not site.exists():
            site.mkdir()
            for name in (*packages, "recognizer", "recognizer_features"):
                home = Path(import_module(name).__path__[0])
                (site / name).symlink_to(home)
        environment["PYTHONPATH"] = str(site)
    with (folder / "talk.wav").open("rb") as piped:
        program = [sys.executable, *flags, "-m", "recognizer", *line.split()]
        return subprocess.run(
            program, cwd=folder, env=environment, stdin=piped, capture_output=True, text=True
        )


def answers(done):
    assert done.returncode == 0, done.stderr
    rounded = {"parse_float": lambda number: round(float(number), 3)}
    return [json.loads(line, **rounded) for line in done.stdout.splitlines()]


@pytest.mark.parametrize(
    ("line", "found"),
    [
        (f"listen words.hmm - {' '.join(SLACK)}", ON),
        (f"listen words.hmm - --wake {LAMP} {' '.join(SLACK)}", ON),
        (f"spot words.hmm talk.wav float.wav {' '.join(SLACK)}", ON),
        (f"spot words.hmm 24-bit.wav {' '.join(SLACK)}", ON),
        ("recognize words.hmm word.wav talk.wav", ON),
        ("recognize words.hmm talk.wav --connected", f"{LAMP} {ON}"),
        ("recognize pen-digits seven.json seven.inkml", "7"),
        ("recognize pen-digits line.json --connected", "7 1"),
        ("recognize hangul seven.json line.json", "기"),
    ],
)
def test_the_core_gives_the_whole_products_answers(folder, line, found):
    packages = ("numpy", "click", *["soxr"] * ("24-bit" in line))
    small = answers(command(folder, f"{line} --json", packages))
    assert f'"label": "{found}"' in json.dumps(small, ensure_ascii=False)
    assert small == answers(command(folder, f"{line} --json"))


@pytest.mark.parametrize(
    ("line", "advice"),
    [
        ("spot words.hmm talk.flac", "pip install av"),
        ("spot words.hmm talk.wav --report report", "pip install ."),
        ("listen words.hmm", "pip install sounddevice"),
        ("serve words.hmm --wyoming tcp://127.0.0.1:0", "pip install starlette uvicorn"),
        ("demo", "pip install ."),
    ],
)
def test_a_command_that_needs_more_says_what_to_install(folder, line, advice):
    done = command(folder, line, ("numpy", "click", "soxr"))
    assert done.returncode and advice in done.stderr and "Traceback" not in done.stderr


def test_the_beam_search_finds_the_same_strings_on_numpy(folder):
    model, talk = Model.load(folder / "words.hmm"), Audio(scene(LAMP, ON), RATE)
    with interpreted():
        plain = transcribe(model, talk, top=3)
    compiled = transcribe(model, talk, top=3)
    assert plain.words == compiled.words and len(plain.words) == 2
    assert [each.label for each in plain.alternatives] == [e.label for e in compiled.alternatives]


def unit_of(capsys, *arguments, status=0):
    with pytest.raises(SystemExit) as stop:
        main([*arguments, "--systemd"])
    printed = capsys.readouterr()
    assert stop.value.code == status, printed.err
    return printed.out


@pytest.mark.skipif(not shutil.which("systemd-analyze"), reason="install systemd to check units")
@pytest.mark.parametrize(
    ("arguments", "as_read"),
    [
        (["serve", "--port", "8000"], "--port 8000"),
        # systemd doubles a backslash as it prints, and halves "$$" only as it starts the command.
        (
            ["listen", "--on", f'{ON}=echo "$HOME" 5%h é \\ ;\nExecStop=/bin/false'],
            f'--on "{ON}=echo \\"\\$\\$HOME\\" 5%h é \\\\ ;\\nExecStop=/bin/false"',
        ),
    ],
)
def test_systemd_reads_the_command_line_back(
    folder, tmp_path, monkeypatch, capsys, arguments, as_read
):
    (home := tmp_path / "100% my home").mkdir()
    shutil.copy(folder / "words.hmm", home)
    monkeypatch.chdir(home)
    (unit := tmp_path / "words.service").write_text(unit_of(capsys, *arguments, "words.hmm"))
    check = ["systemd-analyze", "verify", unit]
    assert subprocess.check_output(check, stderr=subprocess.STDOUT) == b""
    environment = os.environ | {"SYSTEMD_LOG_LEVEL": "debug"}
    read = subprocess.run(check, capture_output=True, text=True, env=environment).stdout
    assert f"-m recognizer {arguments[0]} {as_read} words.hmm\n" in read
    assert f"WorkingDirectory: {home}\n" in read and "ExecStop:" not in read


@pytest.mark.parametrize("wrong", [["-"], ["--wake", "nobody"], ["--on", f"{ON}=key:a"]])
def test_no_unit_is_printed_for_a_command_that_would_fail(folder, capsys, wrong):
    assert unit_of(capsys, "listen", str(folder / "words.hmm"), *wrong, status=2) == ""


@pytest.mark.parametrize(
    "wrong",
    [
        ["commands", "--wyoming", "10400"],
        ["commands", "--allow-origin", "example.com"],
        ["pen-digits", "--wyoming", "tcp://:10400"],
    ],
)
def test_no_unit_is_printed_for_a_server_that_would_fail(capsys, wrong):
    assert unit_of(capsys, "serve", *wrong, status=2) == ""
