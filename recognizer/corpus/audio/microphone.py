"""A microphone as endless blocks of audio. It takes sounddevice, which is an extra."""

import logging
import queue
import time
from collections.abc import Iterator
from contextlib import closing, suppress
from typing import Any

import numpy as np

from recognizer.errors import InputError, UsageError
from recognizer_features.samples import Audio

logger = logging.getLogger(__name__)

_USUAL_RATE = 16_000
# In seconds.
_BLOCK = 0.04
_BACKLOG = 10.0  # of sound that may wait for a busy reader
_PATIENCE = 2.0  # with no block, before the device counts as gone
_RETRY = 1.0


def stream_microphone(device: str | int | None = None, rate: int | None = None) -> Iterator[Audio]:
    """`device` is a number or part of a name; by default, the system's own input.

    A device that drops out is waited for, and silence stands for the time that it is away.
    """
    sounddevice = _library()
    number, name = _find(sounddevice, device)
    rate = rate or _best_rate(sounddevice, number)
    try:
        recording = _Recording(sounddevice, number, rate)
    except sounddevice.PortAudioError as error:
        raise InputError(f"{name!r} cannot record at {rate:,} Hz: {error.args[0]}") from None
    logger.info("Listening to %s at %d Hz. Ctrl+C stops.", name, rate)
    while True:
        with closing(recording):
            yield from recording.blocks()
        logger.warning("%s has dropped out; waiting for it to come back", name)
        yield _silence(_PATIENCE, rate)
        # By name, since numbers shift when a device leaves. So does the "(hw:1,0)" in a name.
        wanted = name.partition(" (hw:")[0] if str(device).isdecimal() else device
        while not (reopened := _reopened(sounddevice, wanted, rate)):
            time.sleep(_RETRY)
            yield _silence(_RETRY, rate)
        recording = reopened
        logger.info("%s is back", name)


class _Recording:
    """An open device. PortAudio's thread queues the blocks, so a slow reader loses none."""

    def __init__(self, sounddevice: Any, number: int, rate: int) -> None:
        self._rate, self._closing, self._overflowed = rate, False, False
        self._blocks = queue.Queue[bytes](round(_BACKLOG / _BLOCK))
        self._stream = sounddevice.RawInputStream(
            samplerate=rate,
            blocksize=round(_BLOCK * rate),
            device=number,
            channels=1,
            dtype="int16",
            callback=self._take,
        )
        try:
            self._stream.start()
        except BaseException:
            self._stream.close()
            raise

    def blocks(self) -> Iterator[Audio]:
        """They end when the device stops giving any."""
        warned = False
        with suppress(queue.Empty):
            while True:
                block = self._blocks.get(timeout=_PATIENCE)
                if self._overflowed and not warned:
                    warned = True
                    logger.warning("some sound was lost: this machine is too busy to keep up")
                yield Audio(np.frombuffer(block, np.int16), self._rate)

    def close(self) -> None:
        self._closing = True
        self._stream.stop()
        self._stream.close()

    def _take(self, block: Any, _frames: int, _time: Any, status: Any) -> None:
        self._overflowed |= status.input_overflow
        while not self._closing:
            with suppress(queue.Full):
                return self._blocks.put(bytes(block), timeout=_BLOCK)
        return None


def _library() -> Any:
    otherwise = "or pipe sound in, and give - after the model"
    try:
        import sounddevice
    except ImportError:
        extra = 'in your clone, run pip install ".[microphone]"'
        raise UsageError(f"the microphone needs its extra: {extra}; {otherwise}") from None
    except OSError:
        library = "on Debian, run apt install libportaudio2"
        raise UsageError(f"the microphone needs PortAudio: {library}; {otherwise}") from None
    return sounddevice


def _find(sounddevice: Any, device: str | int | None) -> tuple[int, str]:
    """The number and the name of the input that `device` means."""
    devices = enumerate(sounddevice.query_devices())
    inputs = {number: each["name"] for number, each in devices if each["max_input_channels"]}
    if not inputs:
        raise InputError("no microphone was found; is it plugged in, and free of other programs?")
    wanted = str(sounddevice.default.device[0] if device is None else device).casefold()
    if wanted.isdecimal() or device is None:
        found = [number for number in inputs if str(number) == wanted]
    else:
        # Windows lists one device under each of its sound systems, so equal names are no doubt.
        found = [number for number, name in inputs.items() if wanted == name.casefold()][:1]
        found = found or [number for number, name in inputs.items() if wanted in name.casefold()]
    if len({inputs[number] for number in found}) == 1:
        return found[0], inputs[found[0]]
    problem = f"{'several inputs match' if found else 'no input matches'} {device!r}"
    problem = "there is no default input" if device is None else problem
    listed = [f"  {number}: {name}" for number, name in inputs.items()]
    raise InputError("\n".join([f"{problem}; give --device a number or a name:", *listed]))


def _best_rate(sounddevice: Any, number: int) -> int:
    try:
        sounddevice.check_input_settings(number, 1, "int16", samplerate=_USUAL_RATE)
    except sounddevice.PortAudioError:
        return round(sounddevice.query_devices(number)["default_samplerate"])
    return _USUAL_RATE


def _reopened(sounddevice: Any, device: str | int | None, rate: int) -> _Recording | None:
    with suppress(sounddevice.PortAudioError):
        # PortAudio lists the devices only as it starts, and has no public way to look again.
        sounddevice._terminate()
    with suppress(InputError, sounddevice.PortAudioError):
        sounddevice._initialize()
        return _Recording(sounddevice, _find(sounddevice, device)[0], rate)
    return None


def _silence(seconds: float, rate: int) -> Audio:
    return Audio(np.zeros(round(seconds * rate), np.float32), rate)
