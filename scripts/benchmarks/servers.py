"""`serve` and the studio, as their clients see them over loopback."""

import re
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from statistics import median

import httpx

from benchmarks.inputs import Inputs, audio_of
from benchmarks.timing import RECOGNIZER, Setting, Work, seconds, show
from recognizer.corpus.audio.codec import wav_bytes

_POLL_SECONDS = 0.02


@contextmanager
def _serving(*line: object) -> Iterator[httpx.Client]:
    command = [*RECOGNIZER, *map(str, line), "--port", "0"]
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True
    ) as server:
        try:
            assert server.stdout
            (address,) = re.findall(r"http://\S+", server.stdout.readline())
            hooks = {"response": [httpx.Response.raise_for_status]}
            with httpx.Client(
                base_url=address, timeout=600, trust_env=False, event_hooks=hooks
            ) as client:
                yield client
        finally:
            server.terminate()


def _row(name: str, work: Work, times: int) -> str:
    first, *later = (seconds(work) for _ in range(1 + times))
    return f"| {name} | {show(first)} | {show(median(later))} |"


def measure(setting: Setting) -> Iterator[str]:
    data = Inputs(setting)
    yield "| Work | The first time | Later |\n|---|---|---|"
    with _serving("serve", "commands", "pen-digits", "hangul") as client:

        def posting(route: str, file: Path) -> Work:
            return lambda: client.post(route, content=file.read_bytes())

        yield _row("`POST /recognize`, one clip", posting("recognize", data.clip), 50)
        yield _row("The same, one drawing", posting("recognize?model=pen-digits", data.drawing), 50)
        syllables = posting(
            "recognize?model=hangul", data.first_lines("hangul/syllables.jsonl", 100)
        )
        yield _row("The same, 100 Hangul syllables", syllables, 3)
        yield _row("`POST /spot`, one clip", posting("spot", data.clip), 50)
        yield _row("The same, 100 words", posting("spot", data.string(100)[0]), 3)
    yield from _studio("10 words from 5 takes", data.copy_of(data.few_takes, "studio"), data)
    yield from _studio("8 words from 150 takes", data.copy_of(data.word_tests, "large"), data)


def _studio(name: str, folder: Path, data: Inputs) -> Iterator[str]:
    with _serving("studio", folder) as client:
        state, numbers = client.get("api/state").json(), count(1)
        takes = sorted(data.words.glob("down/*"))
        client.params = httpx.QueryParams(corpus=state["corpus"])

        def add_and_train() -> None:
            """Until the model can be tried. Cross-validation goes on behind, as it would."""
            number = next(numbers)
            query = {"class": state["classes"][0]["id"], "name": f"{number:08}", "speaker": ""}
            take, kind = wav_bytes(audio_of(takes[number])), {"content-type": "audio/wav"}
            client.post("api/takes", params=client.params.merge(query), content=take, headers=kind)
            client.post("api/training")
            while client.get("api/state").json()["training"]["phase"] == "training":
                time.sleep(_POLL_SECONDS)
            assert client.get("api/state").json()["training"]["standing"] == "current"

        yield _row(f"Studio, {name}: add a take and train", add_and_train, 5)
