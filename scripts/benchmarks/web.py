"""Measure an exported model in Chromium, beside openWakeWord under onnxruntime-web.

It prints Markdown. CPU time is that of the browser's renderers, with all their threads.
"""

import argparse
import gzip
import json
import shutil
import tempfile
import threading
import time
import wave
from collections.abc import Iterator
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from itertools import islice
from pathlib import Path
from statistics import median
from typing import Any

import measuring
import numpy as np
import psutil
import soxr
from playwright.sync_api import Page, sync_playwright

from recognizer import Model, load_corpus, train
from recognizer.corpus import stream_audio
from recognizer.runtime.files import write_together
from recognizer.web.downloads import Package, fetch
from recognizer.web.export import web_files

ONNX_RUNTIME = Package(
    "https://registry.npmjs.org/onnxruntime-web/-/onnxruntime-web-1.31.1.tgz",
    "bdccdb9fbb9ab537247c0c734e9b1d2b1b338b4f2a09faa58f0dc1cfa27c312c",
)
RATE = 48_000

LOAD = "async (name) => { window.model = await (await import('./recognizer.js')).load(name); }"
# Each makes `feed`, for 80 ms of sound, and `listen`, which gives the function that stops it.
OURS = """async () => {
  const stream = await model.stream(48000);
  window.feed = (at) => stream.feed(talk48.subarray(3840 * at, 3840 * (at + 1)));
  window.listen = async () => (await model.listen(() => {})).stop;
}"""
PEER = """async () => {
  window.peer ??= new Worker("web_peer.js", { type: "module" });
  window.feed = (at) => new Promise((resolve, reject) => {
    Object.assign(peer, { onmessage: resolve, onerror: reject });
    peer.postMessage(talk16.slice(1280 * at, 1280 * (at + 1)));
  });
  window.listen = async () => {
    const context = new AudioContext({ sampleRate: 16000, latencyHint: 0.04 });
    await context.audioWorklet.addModule("runtime/worklet.js");
    const audio = { echoCancellation: false, noiseSuppression: false, autoGainControl: false };
    const input = await navigator.mediaDevices.getUserMedia({ audio });
    const tap = new AudioWorkletNode(context, "recognizer", { numberOfOutputs: 0 });
    context.createMediaStreamSource(input).connect(tap);
    peer.postMessage(tap.port, [tap.port]);
    return () => (input.getTracks()[0].stop(), context.close());
  };
}"""
TALK = """async () => { for (const k of [16, 48])
  window[`talk${k}`] = new Float32Array(await (await fetch(`talk${k}`)).arrayBuffer()); }"""
FEED = "async (count) => { for (let at = 0; at < count; at++) await feed(at); }"
READ = """async ([drawings, connected]) => {
  for (const strokes of drawings) await model.recognize(strokes, { connected }); }"""


class Host(SimpleHTTPRequestHandler):
    def end_headers(self) -> None:
        self.send_header("Cache-Control", "max-age=3600")
        super().end_headers()

    def log_message(self, *_: Any) -> None:
        pass


def cpu_seconds() -> float:
    children = psutil.Process().children(recursive=True)
    renderers = [each for each in children if "--type=renderer" in " ".join(each.cmdline())]
    return sum(sum(each.cpu_times()[:2]) for each in renderers)


def cost(page: Page, script: str, argument: Any = None) -> tuple[float, float]:
    """Seconds of CPU time, and by the clock."""
    cpu, start = cpu_seconds(), time.perf_counter()
    page.evaluate(script, argument)
    clock = time.perf_counter() - start
    return cpu_seconds() - cpu, clock


def build(site: Path, peer_models: Path, seconds: int) -> int:
    """Write all that the pages need. Gives the bytes of a wake word's download, under gzip."""
    corpora = measuring.corpora()
    takes = sorted(corpora.glob("wake-words/teach/alexa/*"))[:5]
    files = web_files(train(takes, ["alexa"] * len(takes)), "alexa.hmm")
    size = sum(len(gzip.compress(data, 6)) for data in files.values())
    for name in ("pen-digits", "hangul"):
        files |= web_files(Model.load(name), f"{name}.hmm")
    [runtime] = fetch([ONNX_RUNTIME])
    for name in ("ort.wasm.bundle.min.mjs", "ort-wasm-simd-threaded.wasm"):
        files[name] = runtime[f"package/dist/{name}"]
    for path in (*peer_models.glob("*.onnx"), Path(__file__).with_name("web_peer.js")):
        files[path.name] = path.read_bytes()
    blocks = [*islice(stream_audio(min(corpora.glob("background/speech/*.opus")), 1), seconds + 1)]
    talk = np.concatenate([block.samples for block in blocks])
    for rate in (16_000, RATE):
        files[f"talk{rate // 1000}"] = soxr.resample(talk, blocks[0].rate, rate).tobytes()
    files["blank.html"] = b"<!doctype html>"
    write_together({site / name: data for name, data in files.items()})
    with wave.open(str(site / "talk.wav"), "wb") as file:
        file.setparams((1, 2, blocks[0].rate, 0, "NONE", ""))
        file.writeframes((talk.clip(-1, 1) * 32767).astype("<i2").tobytes())
    return size


def starting(page: Page, rounds: int) -> Iterator[str]:
    costs = []
    for _ in range(rounds + 2):  # the browser keeps its own compiled code from the second on
        page.reload()
        costs.append(cost(page, LOAD, "alexa.hmm"))
        page.wait_for_timeout(5000)  # a visitor stays, and the browser stores what it compiled
    for name, some in (("the first time", costs[:1]), ("from the browser's cache", costs[2:])):
        cpu, clock = map(median, zip(*some, strict=True))
        yield f"Ready, {name} | {clock:.2f} s ({cpu:.2f} s of CPU)"


def listening(page: Page, rounds: int, seconds: int) -> Iterator[str]:
    def fed() -> float:
        return cost(page, FEED, int(seconds / 0.08))[0] / seconds

    def live() -> float:
        page.evaluate("async () => { window.end = await listen(); }")
        cpu, clock = cost(page, "(ms) => new Promise((on) => setTimeout(on, ms))", seconds * 1000)
        page.evaluate("async () => { await end(); }")
        return cpu / clock

    def share(program: str, measure: Any) -> float:
        page.evaluate(program)
        page.evaluate(FEED, int(seconds / 0.08))  # until the browser has optimised the code
        return measure()

    page.reload()
    page.evaluate(LOAD, "alexa.hmm")
    page.evaluate(TALK)
    for name, measure in (("fed 80 ms at a time", fed), ("to the microphone", live)):
        pairs = [(share(OURS, measure), share(PEER, measure)) for _ in range(rounds)]
        ours, peer = map(median, zip(*pairs, strict=True))
        ratio = median(first / second for first, second in pairs)
        yield f"Listening, {name} | {ours:.1%} of a core; openWakeWord {peer:.1%}; {ratio:.2f}x"


def drawing(page: Page) -> Iterator[str]:
    def drawings(path: str, count: int) -> list[Any]:
        samples: Any = load_corpus(measuring.corpora() / path).samples
        return [[each.tolist() for each in ink.strokes] for ink in samples[:count]]

    lines = drawings("numbers/numbers.jsonl", 30)
    growing = [line[: count + 1] for line in lines for count in range(len(line))]
    for name, model, inputs, connected in (
        ("One digit", "pen-digits", drawings("pendigits/pendigits-orig.tra", 120), False),
        ("One more stroke of a number", "pen-digits", growing, True),
        ("One Hangul syllable", "hangul", drawings("hangul/syllables.jsonl", 40), False),
    ):
        page.reload()
        page.evaluate(LOAD, f"{model}.hmm")
        # As text, since Playwright is slow to pass many numbers.
        script = f"(text) => ({READ})(JSON.parse(text))"
        first, _, later = (
            np.multiply(cost(page, script, json.dumps([some, connected])), 1000 / len(some))
            for some in (inputs[:1], inputs[1:20], inputs[20:])
        )
        yield f"{name} | {later[1]:.0f} ms ({later[0]:.0f} of CPU); the first {first[1]:.0f} ms"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add, names = parser.add_argument, ("starting", "listening", "drawing")
    add("peer_models", type=Path, help="resources/models of an installed openwakeword 0.4.0")
    add("--only", nargs="+", choices=names, default=names)
    add("--rounds", type=int, default=3)
    add("--seconds", type=int, default=20, help="of talk in each timing")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch, sync_playwright() as playwright:
        size = build(site := Path(scratch, "site"), options.peer_models, options.seconds)
        server = ThreadingHTTPServer(("127.0.0.1", 0), partial(Host, directory=str(site)))
        threading.Thread(target=server.serve_forever, daemon=True).start()
        browser = playwright.chromium.launch_persistent_context(
            Path(scratch, "profile"),  # for a cache on disk, as users have
            executable_path=shutil.which("chromium"),
            permissions=["microphone"],
            args=[
                "--use-fake-device-for-media-stream",
                f"--use-file-for-fake-audio-capture={site / 'talk.wav'}",
            ],
        )
        page = browser.pages[0]
        page.goto(f"http://127.0.0.1:{server.server_port}/blank.html")
        sections = {
            "starting": starting(page, options.rounds),
            "listening": listening(page, options.rounds, options.seconds),
            "drawing": drawing(page),
        }
        print(f"| In Chromium | |\n|---|---|\n| Download for a wake word | {size / 1e6:.1f} MB |")
        for name in options.only:
            for row in sections[name]:
                print(f"| {row} |", flush=True)
        browser.close()
