"""What the command answers, which the page must answer too."""

import io
import json
import wave
from contextlib import redirect_stdout

import pytest

from recognizer.cli import main
from tests.live import scenes


def run(*arguments, status=0):
    with redirect_stdout(io.StringIO()) as printed, pytest.raises(SystemExit) as stop:
        main([*map(str, arguments)])
    assert stop.value.code == status
    return printed.getvalue()


def answers(*arguments):
    found = [json.loads(line) for line in run(*arguments, "--json").splitlines()]
    return [{name: value for name, value in each.items() if name != "source"} for each in found]


def nearly(value, tolerance=2e-3):
    """Labels and strokes must be equal, and numbers close."""
    if isinstance(value, dict):
        return {name: nearly(each, tolerance) for name, each in value.items()}
    if isinstance(value, list):
        return [nearly(each, tolerance) for each in value]
    return pytest.approx(value, abs=tolerance) if isinstance(value, float) else value


def write_wav(path, samples, rate):
    """(n,) or (n, channels)."""
    with wave.open(str(path), "wb") as file:
        file.setparams((samples[0].size, 2, rate, 0, "NONE", ""))
        file.writeframes(scenes.pcm(samples))
    return path


def write_drawings(path, drawings):
    path.write_text("".join(f"{json.dumps({'strokes': each})}\n" for each in drawings))
    return path
