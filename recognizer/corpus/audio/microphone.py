"""A microphone as endless blocks of audio, in one channel."""

import logging
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import closing, suppress
from typing import BinaryIO, cast

import numpy as np

from recognizer.corpus.audio import portaudio
from recognizer.corpus.audio.codec import stream_audio
from recognizer.corpus.audio.mixing import Mixer
from recognizer.corpus.audio.wav import Pcm
from recognizer.errors import InputError
from recognizer_features.samples import Audio

logger = logging.getLogger(__name__)

_RETRY = 1.0  # seconds


def stream_microphone(device: str | int | None = None, rate: int | None = None) -> Iterator[Audio]:
    """`device` is a number or part of a name; by default, the system's own input.

    A device that drops out is waited for, and silence stands for the time that it is away.
    """
    sounddevice = portaudio.library()
    number, name = portaudio.find(sounddevice, device)
    rate = rate or portaudio.best_rate(sounddevice, number)
    try:
        recording = portaudio.Recording(sounddevice, number, rate)
    except sounddevice.PortAudioError as error:
        raise InputError(f"{name!r} cannot record at {rate:,} Hz: {error.args[0]}") from None
    logger.info("Listening to %s at %d Hz. Ctrl+C stops.", name, rate)
    pcm, mixer = Pcm(rate, recording.channels, "=i2"), Mixer(recording.channels, rate)
    with closing(recording):
        for block in recording.blocks():
            yield Audio(mixer.mix(pcm.decode(block)), rate)
    # By name, since numbers shift when a device leaves. So does the "(hw:1,0)" in a name.
    wanted = name.partition(" (hw:")[0] if str(device).isdecimal() else device
    while True:
        logger.warning("%s has dropped out; waiting for it to come back", name)
        yield _silence(portaudio.PATIENCE, rate)
        while True:
            tried, blocks = time.monotonic(), _reopened(wanted, rate)
            if (first := next(blocks, None)) is None:
                time.sleep(_RETRY)
            yield _silence(time.monotonic() - tried, rate)
            if first is not None:
                break
        logger.info("%s is back", name)
        yield first
        yield from blocks


def _reopened(device: str | int | None, rate: int) -> Iterator[Audio]:
    """The device's sound until it drops out again, or none if it is still away.

    Another process records it. PortAudio lists the devices only as it starts, and to restart it
    here would end the program's other streams.
    """
    command = [sys.executable, "-P", "-m", portaudio.__name__, str(rate)]
    command += [] if device is None else [str(device)]
    with subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE) as recorder:
        try:
            with suppress(InputError):
                yield from stream_audio(cast(BinaryIO, recorder.stdout), portaudio.BLOCK)
        finally:
            recorder.kill()


def _silence(seconds: float, rate: int) -> Audio:
    return Audio(np.zeros(round(seconds * rate), np.float32), rate)
