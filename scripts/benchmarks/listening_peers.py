"""Runs a peer on clips, in a Python of its own, and prints what it found and its CPU time."""

import json
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np

Hear = Callable[[np.ndarray], list[str]]  # 16-bit samples at 16 kHz, to the words that fire

_GAP = 20 * 1280  # samples of silence after a clip: the peer ends its word, and forgets it


def pocketsphinx(words: list[str]) -> Hear:
    """Its keyword search, with its own English model and default threshold."""
    from pocketsphinx import Decoder

    with tempfile.TemporaryDirectory() as folder:
        (phrases := Path(folder) / "phrases").write_text("".join(f"{word}\n" for word in words))
        decoder = Decoder(kws=str(phrases), loglevel="FATAL")
    decoder.start_utt()

    def hear(samples: np.ndarray) -> list[str]:
        decoder.process_raw(samples.tobytes())
        if (hypothesis := decoder.hyp()) is None:
            return []
        found = [word for word in words if word in hypothesis.hypstr]
        decoder.end_utt()
        decoder.start_utt()
        return found

    return hear


def openwakeword(words: list[str]) -> Hear:
    """Its own model of the one word, at the threshold of 0.5 that it recommends."""
    from openwakeword import Model, models

    [word] = words
    model, quiet_for = Model([models[word]["model_path"]]), _GAP

    def hear(samples: np.ndarray) -> list[str]:
        nonlocal quiet_for
        [score] = model.predict(samples).values()
        # Its score stays high for several chunks, which is one detection.
        fires = score >= 0.5 and quiet_for >= _GAP // 2
        quiet_for = 0 if score >= 0.5 else quiet_for + len(samples)
        return [word] * bool(fires)

    return hear


def main() -> None:
    peer, archive, size, *words = sys.argv[1:]
    hear = {"pocketsphinx": pocketsphinx, "openWakeWord": openwakeword}[peer](words)

    def words_in(samples: np.ndarray) -> list[str]:
        chunks = np.pad(samples, (0, -len(samples) % int(size))).reshape(-1, int(size))
        return [word for chunk in chunks for word in hear(chunk)]

    found, seconds = [], 0.0
    for clip in np.load(archive).values():
        start = time.process_time()
        heard = words_in(clip)
        seconds += time.process_time() - start
        found.append(heard + words_in(np.zeros(_GAP, np.int16)))
    print(json.dumps([found, seconds]))


if __name__ == "__main__":
    main()
