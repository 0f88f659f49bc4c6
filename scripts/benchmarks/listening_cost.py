"""What listening costs: CPU time beside the peers', many streams on a server, and memory."""

import asyncio
import os
import re
import subprocess
import time
from collections.abc import Callable, Iterator
from functools import partial
from statistics import median
from unittest.mock import patch

import numpy as np
import psutil
from websockets.asyncio.client import ClientConnection, connect

from benchmarks.listening import CHUNK, RATE, TAKES, WAKE_WORDS, Setting, as_pcm, read, taught
from benchmarks.timing import RECOGNIZER, spread
from recognizer import Audio, CommandStream, KeywordStream, Model, load_corpus, spot
from recognizer.corpus.audio.codec import wav_bytes

_STREAMS = 200
_MANY_WORDS = 50
_FILE_CHUNK = 10 * CHUNK  # the peers are faster on longer chunks


def cpu(setting: Setting) -> Iterator[str]:
    """Shares of a core, by process time. Every program takes its turn in each round."""
    (path := setting.scratch / "talk.wav").write_bytes(wav_bytes(Audio(setting.talk, RATE)))
    chunks = np.split(setting.talk, range(CHUNK, len(setting.talk), CHUNK))

    def from_file(model: Model) -> float:
        start = time.process_time()
        list(spot(model, path))
        return time.process_time() - start

    def live(open_stream: Callable[[], KeywordStream | CommandStream]) -> float:
        stream, start = open_stream(), time.process_time()
        for chunk in chunks:
            stream.feed(chunk)
        return time.process_time() - start

    def peer(name: str, chunk: int) -> float:
        return setting.run_peer(name, ["alexa"], [setting.talk], chunk)[1]

    many = _many_words(setting)
    rows: dict[str, list[Callable[[], float]]] = {
        name: [partial(from_file, model), partial(live, partial(KeywordStream, model, RATE))]
        for name, model in [("Ours, 3 words", setting.model), (f"Ours, {_MANY_WORDS} words", many)]
    }
    for name in ("pocketsphinx", "openWakeWord") if setting.peers else ():
        rows[f"{name}, 1 word"] = [partial(peer, name, chunk) for chunk in (_FILE_CHUNK, CHUNK)]
    from_file(setting.model)  # loads the decoder
    rounds = [[[run() for run in row] for row in rows.values()] for _ in range(setting.rounds)]
    shares = np.array(rounds) * RATE / len(setting.talk)  # (rounds, rows, 2)
    yield "| Share of a core | From a file | Against ours | Live, 80 ms chunks | Against ours |"
    yield "|---|---|---|---|---|"
    for row, name in enumerate(rows):
        cells = [
            f"{median(share):.2%} | {spread([*share / ours]) if row else ''}"
            for share, ours in zip(shares[:, row].T, shares[:, 0].T, strict=True)
        ]
        yield f"| {name} | {' | '.join(cells)} |"
    waking = live(partial(CommandStream, setting.model, RATE, wake="alexa"))
    yield f"\nWith a wake word, live: {waking * RATE / len(setting.talk):.2%}."


def idling(setting: Setting) -> Iterator[str]:
    """What it saves to let sound wait while no word is near, and how that delays untaught takes."""
    rng, takes = np.random.default_rng(0), []
    for word in WAKE_WORDS:
        for path in setting.files(f"wake-words/teach/{word}")[TAKES:]:
            takes.append(np.pad(read(path), (int(rng.integers(RATE)), RATE)))

    def first_word(sound: np.ndarray) -> float:
        stream, stops = KeywordStream(setting.model, RATE), range(CHUNK, len(sound), CHUNK)
        return next((at / RATE for at in stops if stream.feed(sound[at - CHUNK : at])), np.nan)

    yield "| Steps, cosine | Share of a core | Added delay: mean, most |\n|---|---|---|"
    prompt = None
    for steps, cosine in [(0, 1), (8, 0.8), (12, 1), (12, 0.8), (12, 0.6), (16, 0.8)]:
        with patch.multiple("recognizer.search.spotting", _MOST_IDLE=steps, _BEST_COSINE=cosine):
            times = np.array([*map(first_word, takes)])
            stream, start = KeywordStream(setting.model, RATE), time.process_time()
            for at in range(0, len(setting.talk), CHUNK):
                stream.feed(setting.talk[at : at + CHUNK])
            share = (time.process_time() - start) * RATE / len(setting.talk)
        prompt = times if prompt is None else prompt
        added = 1000 * (times - prompt)
        delays = f"{np.nanmean(added):.0f}, {np.nanmax(added):.0f} ms"
        yield f"| {steps}, {cosine} | {share:.2%} | {delays} |"


def _many_words(setting: Setting) -> Model:
    arabic = load_corpus(setting.corpora / "arabic-commands/train.csv")
    takes: dict[str, list] = {**setting.wake_takes, **setting.command_takes}
    for sample, label in zip(arabic.samples, arabic.labels, strict=True):
        takes.setdefault(label, []).append(sample)
    return taught({word: takes[word][:3] for word in [*takes][:_MANY_WORDS]})


def streams(setting: Setting) -> Iterator[str]:
    """The real command on one core, and clients that send 80 ms every 80 ms."""
    command = [*RECOGNIZER, "serve", str(setting.model_file), "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            assert process.stdout
            address = re.findall(r"http(://\S+)", process.stdout.readline())[0]
            if hasattr(os, "sched_setaffinity"):
                os.sched_setaffinity(process.pid, [max(os.sched_getaffinity(0))])
            server = psutil.Process(process.pid)
            before = sum(server.cpu_times()[:2])
            lags = asyncio.run(_talk_at_once(f"ws{address}listen", setting.talk))
            share = (sum(server.cpu_times()[:2]) - before) * RATE / len(setting.talk)
        finally:
            process.terminate()
    yield (
        f"{_STREAMS} live streams take {share:.0%} of the server's one core. After"
        f" {len(setting.talk) / RATE:.0f} s, the slowest was {max(lags):.2f} s behind."
    )


async def _talk_at_once(address: str, talk: np.ndarray) -> list[float]:
    async def client(socket: ClientConnection, place: float) -> float:
        samples = np.roll(talk, round(place * len(talk)))
        start = time.monotonic() + place * CHUNK / RATE
        for at in range(0, len(samples), CHUNK):
            await asyncio.sleep(start + (at + CHUNK) / RATE - time.monotonic())
            await socket.send(samples[at : at + CHUNK].tobytes())
        await socket.send("end")
        async for message in socket:
            assert "error" not in str(message), message
        return time.monotonic() - start - len(samples) / RATE

    sockets = [
        await connect(address, proxy=None, ping_interval=None, max_queue=None)
        for _ in range(_STREAMS)
    ]
    return await asyncio.gather(*map(client, sockets, np.arange(_STREAMS) / _STREAMS))


def memory(setting: Setting) -> Iterator[str]:
    """The real command, on talk and wake words over and over, as fast as it takes them."""
    said = [as_pcm(read(takes[0])) for takes in setting.wake_takes.values()]
    loop = np.concatenate([setting.talk, *said])
    repeats = max(round(setting.simulated_hours * 3600 * RATE / len(loop)), 2)
    command = [*RECOGNIZER, "listen", str(setting.model_file), "-", "--wake", "alexa"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL) as process:
        assert process.stdin
        megabytes = []
        for _ in range(repeats):
            process.stdin.write(loop.tobytes())
            megabytes.append(psutil.Process(process.pid).memory_info().rss / 2**20)
    yield (
        f"Over {repeats * len(loop) / RATE / 3600:.2f} hours of sound, `listen` held"
        f" {megabytes[0]:.1f} MB at first, {megabytes[-1]:.1f} MB at the end and"
        f" {max(megabytes):.1f} MB at most."
    )
