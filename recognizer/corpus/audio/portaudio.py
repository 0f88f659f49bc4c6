"""Finding and opening an input device. It takes sounddevice, which is an extra.

Run with a rate and perhaps a device's name, it records to standard output as WAV. It loads no
numpy, since it is started each second while a device is away.
"""

import logging
import os
import queue
import sys
import wave
from collections.abc import Iterator
from contextlib import closing, suppress
from typing import Any

from recognizer.corpus import limits
from recognizer.errors import InputError, UsageError

logger = logging.getLogger(__name__)

_USUAL_RATE = 16_000
_ANY_CHANNELS = 32  # ALSA's plug-ins and sound servers offer so many or more, and mix down to one
# In seconds.
BLOCK = 0.04
PATIENCE = 2.0  # with no block, before the device counts as gone
_BACKLOG = 10.0  # of sound that may wait for a busy reader


class Recording:
    """An open device. PortAudio's thread queues the blocks, so a slow reader loses none."""

    def __init__(self, sounddevice: Any, number: int, rate: int) -> None:
        self.channels = _channels(sounddevice, number)
        self._closing = self._overflowed = False
        self._blocks = queue.Queue[bytes](round(_BACKLOG / BLOCK))
        self._stream = sounddevice.RawInputStream(
            samplerate=rate,
            blocksize=round(BLOCK * rate),
            device=number,
            channels=self.channels,
            dtype="int16",
            callback=self._take,
        )
        try:
            self._stream.start()
        except BaseException:
            self._stream.close()
            raise

    def blocks(self) -> Iterator[bytes]:
        """Interleaved 16-bit samples. They end when the device stops giving any."""
        warned = False
        with suppress(queue.Empty):
            while True:
                block = self._blocks.get(timeout=PATIENCE)
                if self._overflowed and not warned:
                    warned = True
                    logger.warning("some sound was lost: this machine is too busy to keep up")
                yield block

    def close(self) -> None:
        self._closing = True
        self._stream.stop()
        self._stream.close()

    def _take(self, block: Any, _frames: int, _time: Any, status: Any) -> None:
        self._overflowed |= status.input_overflow
        while not self._closing:
            with suppress(queue.Full):
                return self._blocks.put(bytes(block), timeout=BLOCK)
        return None


def library() -> Any:
    otherwise = "or pipe sound in, and give - after the model"
    try:
        import sounddevice
    except ImportError:
        extra = '".[microphone]", or only: pip install sounddevice'
        raise UsageError(f"the microphone needs its extra, {extra}; {otherwise}") from None
    except OSError:
        library = "on Debian, run apt install libportaudio2"
        raise UsageError(f"the microphone needs PortAudio: {library}; {otherwise}") from None
    return sounddevice


def find(sounddevice: Any, device: str | int | None) -> tuple[int, str]:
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


def best_rate(sounddevice: Any, number: int) -> int:
    try:
        channels = _channels(sounddevice, number)
        sounddevice.check_input_settings(number, channels, "int16", samplerate=_USUAL_RATE)
    except sounddevice.PortAudioError:
        return round(sounddevice.query_devices(number)["default_samplerate"])
    return _USUAL_RATE


def _channels(sounddevice: Any, number: int) -> int:
    """All that it has. Asked for one, a device would refuse, or give only its first."""
    offered = sounddevice.query_devices(number)["max_input_channels"]
    return 1 if offered >= _ANY_CHANNELS else min(offered, limits.CHANNELS)


def _record(rate: str, device: str | None = None) -> None:
    sounddevice = library()
    with (
        suppress(InputError, sounddevice.PortAudioError, OSError, KeyboardInterrupt),
        closing(Recording(sounddevice, find(sounddevice, device)[0], int(rate))) as recording,
        os.fdopen(sys.stdout.fileno(), "wb", buffering=0) as output,
    ):
        with wave.open(output, "wb") as header:  # A length of 0 stands for an unknown one.
            header.setparams((recording.channels, 2, int(rate), 0, "NONE", ""))
        output.writelines(recording.blocks())


if __name__ == "__main__":
    _record(*sys.argv[1:])
