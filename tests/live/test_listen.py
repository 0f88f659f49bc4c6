import io
import json
import logging
import os
import signal
import sys
from contextlib import closing
from functools import partial
from itertools import islice
from pathlib import Path

import numpy as np
import pytest
import soxr

from recognizer import Audio, CommandStream, InputError, KeywordStream, listen, spot
from recognizer.corpus.audio import microphone, portaudio
from recognizer.corpus.audio.codec import wav_bytes
from recognizer.corpus.audio.health import InputMonitor
from recognizer.demo import write_speech
from tests.corpus.making import encode, write
from tests.live.scenes import (
    FALSE_ALARMS,
    LAMP,
    OFF,
    ON,
    RATE,
    SLACK,
    WAKE,
    just_ended,
    labels,
    pcm,
    scene,
    takes,
)
from tests.live.stand_in import PortAudio


def lines(printed):
    return [json.loads(line) for line in printed.out.splitlines()]


def test_raw_and_wav_input_give_the_same_lines(run):
    samples = scene(ON, 0.5, OFF)
    raw = lines(run("listen", "words.hmm", "-", "--json", *SLACK, piped=pcm(samples)))
    wav = wav_bytes(Audio(samples, RATE))
    assert lines(run("listen", "words.hmm", "-", "--json", *SLACK, piped=wav)) == raw
    assert labels(raw) == [ON, OFF]
    assert list(raw[0]) == ["label", "start", "end", "confidence", "score"]


@pytest.mark.parametrize("form", [("flac", "flac"), ("mp3", "libmp3lame"), ("au", "pcm_s16be")])
def test_a_piped_file_is_not_taken_for_raw_sound(run, tmp_path, form):
    content = encode(tmp_path / "a", soxr.resample(scene(ON, 0.5, OFF), RATE, 48_000), *form)
    printed = run("listen", "words.hmm", "-", "--json", *SLACK, piped=content.read_bytes())
    assert labels(lines(printed)) == [ON, OFF]


def test_each_side_of_a_call_is_heard(model, tmp_path):
    left, right = scene(ON, 1.5), scene(1.5, OFF) / 4
    call = np.column_stack([each[: min(len(left), len(right))] for each in (left, right)])
    path = write(tmp_path / "call.wav", call)
    assert labels(spot(model, path, FALSE_ALARMS)) == [ON, OFF]
    with path.open("rb") as pipe:
        assert labels(listen(model, pipe, false_alarms=FALSE_ALARMS)) == [ON, OFF]


def test_a_wake_word_and_a_grammar_at_another_rate(run):
    samples = soxr.resample(scene(LAMP, ON, 1.0, WAKE, LAMP, OFF), RATE, 44_100)
    options = ("--rate", 44_100, "--wake", WAKE, "--grammar", "lamp.jsgf", *SLACK)
    printed = run("listen", "words.hmm", "-", *options, piped=pcm(samples))
    assert [line.split("%  ")[1] for line in printed.out.splitlines()] == [WAKE, f"{LAMP} {OFF}"]
    assert not printed.err


@pytest.mark.parametrize(
    ("arguments", "status", "cause"),
    [
        (("words.hmm", "-"), 1, "no sound arrived"),
        (("words.hmm", "talk.wav"), 2, "use spot"),
        (("words.hmm", "-", "--device", "usb"), 2, "not both"),
        (("words.hmm", "-", "--wake", "hey"), 2, "no word 'hey'"),
        (("words.hmm", "-", "--false-alarms", "0"), 2, "false alarms must be"),
        (("words.hmm", "-", "--rate", "16"), 1, "at least 8000"),
        (("words.hmm", "-", "--grammar", "a", "--grammar=b"), 2, "give --grammar only once"),
        (("pen-digits", "-"), 2, "cannot spot"),
    ],
)
def test_what_cannot_work_is_refused_in_a_line(run, arguments, status, cause):
    assert cause in run("listen", *arguments, status=status).err


class Trickle(io.RawIOBase):
    """A live pipe: 10 ms at a time. `seconds` is how much has been taken."""

    def __init__(self, samples, rate):
        self._data, self._rate = io.BytesIO(pcm(samples)), rate

    def read(self, size=-1):
        return self._data.read(min(size, self._rate // 50))

    @property
    def seconds(self):
        return self._data.tell() / 2 / self._rate


@pytest.mark.parametrize("rate", [RATE, 44_100, 48_000])
def test_a_word_is_out_within_half_a_second_of_its_end(model, rate):
    samples = scene(*[part for pause in np.arange(8) * 0.017 for part in (WAKE, 0.6 + pause)])
    pipe = Trickle(soxr.resample(samples, RATE, rate), rate)
    delays = [pipe.seconds - word.end for word in listen(model, pipe, rate=rate, false_alarms=50)]
    assert len(delays) == 8
    assert max(delays) <= 0.5 + 1e-9


def test_each_of_several_wake_words_wakes(run, model):
    samples = scene(ON, 0.5, WAKE, 0.3, OFF, 6.0, ON, 0.5, LAMP, 0.3, ON, 0.5)
    options = ("--json", "--wake", WAKE, "--wake", LAMP, *SLACK)
    printed = run("listen", "words.hmm", "-", *options, piped=pcm(samples))
    stream = CommandStream(model, RATE, FALSE_ALARMS, wake=[WAKE, LAMP])
    found = stream.feed(samples) + stream.finish()
    assert labels(lines(printed)) == labels(found) == [WAKE, OFF, LAMP, ON]


class Unending(io.BytesIO):
    """A pipe that calls `then` in place of ending."""

    def __init__(self, samples, then):
        super().__init__(pcm(samples))
        self._then = then

    def read(self, size=-1):
        return super().read(size) or self._then()

    read1 = read


@pytest.mark.parametrize("busy", [False, True], ids=["waiting", "busy"])
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_keeps_a_word_that_has_just_ended(run, monkeypatch, request, number, busy):
    samples, fed, feed = just_ended(WAKE), [], KeywordStream.feed

    def signalling(stream, block):
        fed.append(len(block.samples))
        if busy and sum(fed[:-1]) < len(samples) - RATE // 50 <= sum(fed):
            signal.raise_signal(number)
        return feed(stream, block)

    monkeypatch.setattr(KeywordStream, "feed", signalling)
    request.addfinalizer(partial(signal.signal, number, signal.signal(number, fail)))
    pipe = Unending(samples, partial(signal.raise_signal, number))
    if busy:
        pipe = pcm(np.concatenate([samples, scene(1.0, OFF, 1.0)]))
    assert labels(lines(run("listen", "words.hmm", "-", "--json", *SLACK, piped=pipe))) == [WAKE]
    assert signal.getsignal(number) is fail


def fail(*_):
    raise OSError("the device has gone")


def test_an_input_that_fails_gives_its_last_word_first(model):
    words = listen(model, Unending(just_ended(WAKE), fail), false_alarms=FALSE_ALARMS)
    assert next(words).label == WAKE
    with pytest.raises((OSError, InputError), match="has gone"):
        next(words)


def test_a_microphone_that_drops_out_gives_its_last_word(model, monkeypatch):
    monkeypatch.setitem(sys.modules, "sounddevice", PortAudio(pcm(just_ended(WAKE))))
    monkeypatch.setattr(portaudio, "PATIENCE", 0.5)
    monkeypatch.setattr(microphone, "_reopened", fail)
    assert next(listen(model, false_alarms=FALSE_ALARMS)).label == WAKE


def warnings_on(samples, caplog):
    caplog.clear()
    monitor = InputMonitor()
    for block in np.array_split(samples, len(samples) // 640):
        monitor.check(Audio(block, RATE))
    return [record.getMessage().split(":")[0] for record in caplog.records]


def test_dead_and_clipped_input_are_each_reported_once(caplog):
    speech = scene(ON, 4.0, OFF)
    assert warnings_on(np.full(10 * RATE, 0.01), caplog) == ["the input is dead"]
    assert warnings_on((30 * speech).clip(-1, 1), caplog) == ["the input is clipped"]
    assert warnings_on(speech / np.abs(speech).max(), caplog) == []
    assert warnings_on(np.concatenate([np.zeros(2 * RATE), speech] * 2), caplog) == []


@pytest.mark.skipif(sys.platform == "win32", reason="it takes POSIX signals and terminals")
class TestAsAProcess:
    def test_a_word_is_flushed_at_once_and_ctrl_c_ends_cleanly(self, start):
        process = start("-", "--json", "--wake", WAKE)
        process.stdin.write(pcm(scene(WAKE, 0.7)))
        assert json.loads(process.stdout.readline())["label"] == WAKE
        process.send_signal(signal.SIGINT)
        assert (process.stderr.read(), process.wait()) == (b"", 0)

    def test_a_terminal_shows_the_level_and_a_closed_pipe_ends_it(self, start):
        terminal, other_end = os.openpty()
        process = start("-", stderr=other_end, env=os.environ | {"TERM": "xterm"})
        os.close(other_end)
        process.stdin.write(pcm(scene(WAKE, 0.7)))
        assert process.stdout.readline().endswith(f"{WAKE}\n".encode())
        process.stdout.close()
        process.stdin.write(pcm(scene(0.3)))
        assert process.wait() == 0
        with os.fdopen(terminal, "rb", buffering=0) as screen:
            shown = screen.read(2**16).decode()
        assert "####" in shown
        assert "Error" not in shown

    def test_a_virtual_alsa_device_is_heard_through_portaudio(self, start, tmp_path):
        try:
            import sounddevice
        except (ImportError, OSError):
            pytest.skip("sounddevice or PortAudio is absent")
        if not any(api["name"] == "ALSA" for api in sounddevice.query_hostapis()):
            pytest.skip("there is no ALSA")
        (tmp_path / "sound.raw").write_bytes(pcm(scene(1.0, WAKE, 0.5, OFF, 2.0)))
        (tmp_path / ".asoundrc").write_text(
            'pcm.virtual { type file; slave.pcm { type null }; file "/dev/null"; format raw;'
            f' infile "{tmp_path / "sound.raw"}" }}'
        )
        environment = os.environ | {"HOME": str(tmp_path)}
        process = start("--device", "Virt", "--json", env=environment)
        assert labels(json.loads(process.stdout.readline()) for _ in range(2)) == [WAKE, OFF]
        process.send_signal(signal.SIGINT)
        assert process.wait() == 0
        assert b"Listening to virtual at 16000 Hz" in process.stderr.read()


# The sounddevice of a new process: the microphone fails twice, and then has another number.
REPLUGGED = """
import sys
from pathlib import Path
from stand_in import PortAudio

class Replugged(PortAudio):
    def RawInputStream(self, **options):
        with (folder / "tries").open("a") as tries:
            print(options["device"], options["samplerate"], "numpy" in sys.modules, file=tries)
        if len((folder / "tries").read_text().splitlines()) < 3:
            self.sessions = [None]
        return super().RawInputStream(**options)

folder = Path(__file__).parent
sys.modules[__name__] = devices = Replugged((folder / "sound.raw").read_bytes(), channels=2)
devices.names = ["USB Camera: Audio (hw:1,0)", "HDMI", "USB Mic: Audio (hw:3,0)"]
"""


def on_the_right(samples):
    return pcm(np.outer(samples, [0, 1]))


def test_a_stereo_device_that_drops_out_is_found_again_without_restarting_portaudio(
    model, monkeypatch, caplog, tmp_path
):
    devices = PortAudio(on_the_right(scene(WAKE)), channels=2)
    monkeypatch.setitem(sys.modules, "sounddevice", devices)
    (tmp_path / "sounddevice.py").write_text(REPLUGGED)
    (tmp_path / "sound.raw").write_bytes(on_the_right(scene(OFF, 1.0)))
    monkeypatch.setenv("PYTHONPATH", os.pathsep.join([str(tmp_path), str(Path(__file__).parent)]))
    monkeypatch.setattr(portaudio, "PATIENCE", 0.05)
    monkeypatch.setattr(microphone, "_RETRY", 0.05)
    caplog.set_level(logging.INFO)
    with closing(listen(model, device=1, false_alarms=FALSE_ALARMS)) as words:
        assert labels(islice(words, 2)) == [WAKE, OFF]
    assert (devices.opened, devices.closed) == ([(1, RATE)], [1])
    assert (tmp_path / "tries").read_text().splitlines() == [f"2 {RATE} False"] * 3
    assert "dropped out" in caplog.text
    assert "is back" in caplog.text


def test_a_device_is_chosen_by_part_of_its_name_and_a_wrong_one_lists_them(monkeypatch):
    monkeypatch.setitem(sys.modules, "sounddevice", PortAudio(pcm(scene(0.1)), None))
    assert next(microphone.stream_microphone("camera")).rate == 48_000
    with pytest.raises(InputError, match="Device unavailable"):
        next(microphone.stream_microphone())
    for device, problem in [("hdmi", "no input matches"), ("usb", "several"), (7, "no input")]:
        with pytest.raises(InputError, match=rf"{problem}.*\n  1: USB Mic.*\n  2: USB Camera"):
            next(microphone.stream_microphone(device))


def test_the_missing_extra_is_named(run, monkeypatch):
    monkeypatch.setitem(sys.modules, "sounddevice", None)
    assert ".[microphone]" in run("listen", "words.hmm", status=2).err


def test_recognize_reads_any_format_from_standard_input(run, files):
    (files / "clip.wav").write_bytes(wav := wav_bytes(Audio(scene(OFF), RATE)))
    [expected] = lines(run("recognize", "words.hmm", "clip.wav", "--json"))
    expected["source"] = "-"
    assert lines(run("recognize", "words.hmm", "-", "--json", piped=wav)) == [expected]
    raw = run("recognize", "words.hmm", "-", "--json", "--rate", RATE, piped=pcm(scene(OFF)))
    assert lines(raw) == [expected]
    ink = b'{"strokes": [[[0, 0], [0, 50], [0, 100]]]}'
    assert run("recognize", "pen-digits", "-", piped=ink).out.startswith("-")
    assert run("recognize", "words.hmm", "-", status=1).err == "error: -: the file is empty\n"


def test_train_and_adapt_say_which_words_are_confused(run, tmp_path):
    folder = write_speech(takes(), tmp_path / "takes")
    (folder / ON).rename(folder / "twin")
    printed = run("adapt", "words.hmm", folder, "-o", tmp_path / "adapted.hmm")
    assert f"Easily confused: '{ON}' and 'twin'" in printed.out
    write_speech(takes(), folder)
    printed = run("train", folder, "-o", tmp_path / "trained.hmm")
    assert f"Easily confused: '{ON}' and 'twin'" in printed.out
