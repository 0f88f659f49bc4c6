"""Small files for the readers' tests, written without the code under test."""

import io
import wave

import av
import numpy as np


def tone(hertz=440.0, seconds=0.25, rate=16000, level=0.3):
    return level * np.sin(2 * np.pi * hertz * np.arange(round(seconds * rate)) / rate)


def wav_bytes(samples, rate=16000):
    """16-bit WAV from (n,) or (n, channels) floats."""
    buffer = io.BytesIO()
    with wave.open(buffer, "wb") as file:
        file.setparams((1 if samples.ndim == 1 else samples.shape[1], 2, rate, 0, "NONE", ""))
        file.writeframes((samples * 32768).round().clip(-32768, 32767).astype("<i2").tobytes())
    return buffer.getvalue()


def encode(path, samples, container, codec, rate=48000, **options):
    """From (n,) floats."""
    with av.open(path, "w", format=container, options=options) as output:
        stream = output.add_stream(codec, rate=rate, layout="mono")
        frame = av.AudioFrame.from_ndarray(samples[None].astype("f4"), "flt", "mono")
        frame.sample_rate, frame.pts = rate, 0
        output.mux(stream.encode(frame))
        output.mux(stream.encode(None))
    return path


def write(path, content):
    """Text as UTF-8, an array as WAV, bytes as they are."""
    if isinstance(content, np.ndarray):
        content = wav_bytes(content)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def points(ink):
    return [stroke.tolist() for stroke in ink.strokes]
