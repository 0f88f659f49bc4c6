import asyncio
import io
import json
import re
import signal
import socket
import subprocess
import sys
import threading
import time
import tracemalloc
from collections import Counter
from contextlib import ExitStack, contextmanager
from dataclasses import asdict
from itertools import cycle, product
from types import SimpleNamespace

import av
import httpx
import numpy as np
import pytest
import soxr
from starlette.applications import Starlette
from starlette.responses import StreamingResponse
from starlette.routing import Route
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect
from wyoming import asr, info, wake
from wyoming.audio import AudioChunk, AudioStart, AudioStop
from wyoming.client import AsyncClient
from wyoming.event import Event, read_event, write_event
from wyoming.ping import Ping

from recognizer import Audio, __version__, load_corpus, load_sample, spot, train, transcribe
from recognizer.cli import main
from recognizer.corpus.audio.codec import wav_bytes
from recognizer.demo import synthetic_speech
from recognizer.results import Detection
from recognizer.runtime.web import live, server, stalls
from recognizer.serve import app, hand_over
from recognizer.serve.home_assistant import Service, listen_at
from recognizer.serve.models import Models, Served
from recognizer.serve.utterance import text_of
from tests.live.scenes import (
    FALSE_ALARMS,
    LAMP,
    OFF,
    ON,
    RATE,
    WAKE,
    WORDS,
    just_ended,
    labels,
    pcm,
    scene,
    takes,
    tight,
)

PATIENCE = 240
TAUGHT = ("go", "left", "stop", "up", "yes")
ORIGIN = "http://localhost:3000"
INK = b'{"strokes": [[[0, 0], [1, 50], [0, 100]]]}\n'


def wav(samples, rate=RATE):
    return wav_bytes(Audio(samples, rate))


@contextmanager
def serving(files, grammar=None, exposed=False):
    """A server in a thread, on the loopback address."""
    models = Models.load([str(files / "words.hmm"), "pen-digits"], grammar, FALSE_ALARMS)
    web, voice = server.listen(0), listen_at("tcp://:0")
    lifespan = Service(models, ["eu"], voice).running
    running = server.make_server(app.make_app(models, [f"{ORIGIN}/"], exposed, lifespan), 1)
    addresses = {"ws": server.address(web, "ws"), "wyoming": server.address(voice, "tcp")}
    addresses |= {"web": web.getsockname(), "voice": voice.getsockname()}
    client = httpx.Client(base_url=server.address(web), timeout=PATIENCE, trust_env=False)
    thread = threading.Thread(target=running.run, args=([web],))
    thread.start()
    try:
        with client:
            yield SimpleNamespace(http=client, **addresses)
    finally:
        running.should_exit = True
        thread.join()


@pytest.fixture(scope="module")
def served(files):
    with serving(files) as addresses:
        yield addresses


def websocket(served, query="", **options):
    return connect(f"{served.ws}listen?{query}", proxy=None, open_timeout=PATIENCE, **options)


def streamed(served, data, query="", size=2560):
    with websocket(served, query) as stream:
        assert json.loads(stream.recv()) == {"ready": True}
        for at in range(0, len(data), size):
            stream.send(data[at : at + size])
        stream.send("end")
        return list(map(json.loads, stream))


def exchange(uri, *messages, until):
    """What Wyoming's own client reads, up to an event of the type `until`."""

    async def talk():
        async with asyncio.timeout(PATIENCE), AsyncClient.from_uri(uri) as client:
            for message in messages:
                await client.write_event(message if isinstance(message, Event) else message.event())
            events = [await client.read_event()]
            while events[-1].type != until:
                events.append(await client.read_event())
            return events

    return asyncio.run(talk())


def spoken(*parts, channels=1, clock=None):
    samples = scene(*parts)
    chunks = [
        AudioChunk(
            RATE,
            2,
            channels,
            pcm(samples[at : at + 1024].repeat(channels)),
            clock and clock + at // 16,
        )
        for at in range(0, len(samples), 1024)
    ]
    return [AudioStart(RATE, 2, channels), *chunks, AudioStop()]


def test_the_answer_is_the_one_that_recognize_prints(served, files, capsys):
    for name, model, body, query in [
        ("clip.wav", files / "words.hmm", wav(scene(OFF)), {}),
        ("clip.wav", files / "words.hmm", wav(scene(LAMP, ON)), {"connected": ""}),
        ("ink.json", "pen-digits", INK, {"model": "pen-digits"}),
    ]:
        (files / name).write_bytes(body)
        flags = ["--connected"] if "connected" in query else []
        with pytest.raises(SystemExit):
            main(["recognize", str(model), str(files / name), "--json", *flags])
        posted = served.http.post("recognize", content=body, params=query).text
        printed, answer = (
            json.loads(text, parse_float=lambda number: round(float(number), 4))
            for text in (capsys.readouterr().out, posted)
        )
        assert answer["alternatives"]
        assert answer == printed | {"source": answer["source"]}
        assert answer["source"].startswith("-")


def test_it_lists_its_models_and_takes_raw_sound_and_several_drawings(served):
    words, digits = served.http.get("models").json()["models"]
    assert words == {"name": "words", "kind": "audio", "labels": sorted(WORDS), "spots": True}
    assert (digits["kind"], digits["spots"]) == ("ink", False)
    answer = served.http.post(f"recognize?rate={RATE}&top=2", content=pcm(scene(ON))).json()
    assert (answer["label"], len(answer["alternatives"])) == (ON, 2)
    assert (
        len(served.http.post("recognize?model=pen-digits", content=INK * 3).text.splitlines()) == 3
    )
    assert labels(served.http.post("spot", content=wav(scene(ON, OFF))).json()["words"]) == [
        ON,
        OFF,
    ]


@pytest.mark.parametrize(
    ("path", "body", "status", "cause"),
    [
        ("recognize", b"", 400, "-: the file is empty"),
        ("recognize", bytes(256), 400, "-: the file is damaged"),
        ("recognize", INK, 400, "the model reads audio"),
        ("recognize?model=other", INK, 400, "there is words, pen-digits"),
        ("recognize?top=many", INK, 400, "top cannot be 'many'"),
        ("recognize?threshold=nan", INK, 400, "threshold cannot be"),
        ("recognize?model=words&model=pen-digits", INK, 400, "give model only once"),
        ("recognize?treshold=1", INK, 400, "'treshold' is no option"),
        ("recognize?model=pen-digits", INK * 101, 400, "limit of 100"),
        ("recognize", wav(np.zeros(121 * 8000), 8000), 400, "limit of 120 seconds"),
        ("recognize", bytes(app.UPLOAD_MEGABYTES * 2**20 + 1), 413, "limit of 16 MB"),
        ("spot?model=pen-digits", INK, 400, "cannot spot"),
        ("recognise", INK, 404, "POST /recognize"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_request_is_refused_with_its_cause(served, path, body, status, cause):
    response = served.http.post(path, content=body)
    assert response.status_code == status
    assert cause in response.json()["error"]
    assert "recognizer-" not in response.text  # the temporary folder


def test_only_named_origins_are_let_in(served):
    asking = {"origin": ORIGIN, "access-control-request-method": "POST"}
    asking |= {"access-control-request-headers": "content-type", "sec-fetch-site": "cross-site"}
    allowed = served.http.options("recognize", headers=asking)
    assert (allowed.status_code, allowed.headers["access-control-allow-origin"]) == (200, ORIGIN)
    with websocket(served, origin=ORIGIN) as stream:
        assert "ready" in stream.recv()
    for origin in ("http://localhost:3001", "null"):
        assert served.http.get("models", headers={"origin": origin}).status_code == 403
        with pytest.raises(InvalidStatus, match="403"):
            websocket(served, origin=origin)
    assert served.http.get("models", headers={"host": "example.test"}).status_code == 403


def test_an_exposed_server_goes_by_any_name_but_trusts_no_page_for_it(files):
    with serving(files, exposed=True) as served:
        named = {"host": "pi.test"}
        assert served.http.get("models", headers=named).is_success
        page = named | {"origin": "http://pi.test"}
        assert served.http.post("recognize", headers=page).status_code == 403


@pytest.mark.parametrize("size", [333, 2**20])
def test_a_live_stream_gives_what_spot_does_however_it_is_cut(served, model, size):
    data = pcm(scene(ON, 0.5, WAKE, OFF))
    expected = [*spot(model, Audio(np.frombuffer(data, "<i2"), RATE), FALSE_ALARMS)]
    assert labels(expected) == [ON, WAKE, OFF]
    found = streamed(served, data, size=size)
    assert found == [pytest.approx(asdict(word), abs=0.002) for word in expected]
    assert labels(streamed(served, data, f"wake={WAKE}", size)) == [WAKE, OFF]


@pytest.mark.parametrize(
    ("query", "cause"),
    [("rate=fast", "whole number"), ("model=pen-digits", "cannot spot"), ("wake=x", "no word")],
)
def test_a_stream_that_cannot_work_is_told_why(served, query, cause):
    with websocket(served, query) as stream:
        assert cause in json.loads(stream.recv())["error"]


def test_a_live_stream_takes_several_wake_words(served):
    data = pcm(scene(ON, 0.5, WAKE, 0.3, OFF, 6.0, ON, 0.5, LAMP, 0.3, ON, 0.5))
    assert labels(streamed(served, data, f"wake={WAKE}&wake={LAMP}")) == [WAKE, OFF, LAMP, ON]


def test_a_stream_that_ends_keeps_a_word_that_has_just_ended(served):
    data = pcm(just_ended(WAKE))
    assert labels(streamed(served, data)) == [WAKE]
    with websocket(served) as stream:
        stream.send(data)
        stream.send("stop")
        _, word, fault = (json.loads(stream.recv()) for _ in range(3))
        assert (word["label"], [*fault]) == (WAKE, ["error"])
    heard, _ = exchange(
        served.wyoming, AudioChunk(RATE, 2, 1, data), AudioStop(), Ping(), until="pong"
    )
    assert heard.data.get("name") == WAKE


def stalled_upload(served):
    """A request that the server has begun to read, and whose body never comes."""
    client = socket.create_connection(served.web, PATIENCE)
    head = "POST /recognize HTTP/1.1\r\nHost: localhost\r\nContent-Length: 9\r\n"
    client.sendall(f"{head}Expect: 100-continue\r\n\r\n".encode())
    assert b"100 Continue" in client.recv(1000)
    return client


def test_stalled_and_broken_clients_hold_up_nobody(served):
    with (
        stalled_upload(served),
        websocket(served),
        socket.create_connection(served.voice) as halfway,
    ):
        halfway.sendall(b'{"type": "audio-chunk", "payload_length": 100}\nabc')
        stalled_upload(served).close()
        with websocket(served) as vanishing:
            vanishing.send(pcm(scene(ON, ON)))
            vanishing.socket.shutdown(socket.SHUT_RDWR)
        assert served.http.post("recognize", content=wav(scene(ON))).json()["label"] == ON
        assert labels(streamed(served, pcm(scene(OFF)))) == [OFF]
        assert exchange(served.wyoming, Ping("hello"), until="pong")[0].data["text"] == "hello"


def test_clients_past_the_limits_are_refused_and_idle_ones_dropped(files, monkeypatch):
    monkeypatch.setattr(live, "LIVE_STREAMS", 1)
    monkeypatch.setattr(app, "REQUESTS", 1)
    with serving(files) as served:
        with stalled_upload(served), websocket(served) as first:
            assert served.http.get("models").status_code == 503
            assert "ready" in first.recv()
            with websocket(served) as second:
                assert "limit of 1 live streams" in second.recv()
        with socket.create_connection(served.voice):
            assert "limit of 1" in exchange(served.wyoming, until="error")[0].data["text"]
    monkeypatch.setattr(live, "IDLE_SECONDS", 0.05)
    monkeypatch.setattr(app, "UPLOAD_SECONDS", 0.05)
    with serving(files) as served:
        with websocket(served) as idle:
            assert "ready" in idle.recv()
            assert "no sound arrived" in idle.recv()
        with socket.create_connection(served.voice, PATIENCE) as idle:
            assert idle.recv(1) == b""
        with socket.create_connection(served.web, PATIENCE) as slow:
            slow.sendall(b"POST /spot HTTP/1.1\r\nHost: localhost\r\nContent-Length: 9\r\n\r\n")
            assert b" 408 " in slow.recv(1000)


def test_a_small_file_of_many_fast_channels_takes_little_memory(served):
    rate, second = 384_000, np.zeros((8, 384_000), np.float32)
    word = soxr.resample(scene(ON), RATE, rate)
    with av.open(body := io.BytesIO(), "w", format="flac") as output:
        stream = output.add_stream("flac", rate=rate, layout="7.1")
        for samples in [*[second] * 30, np.outer(np.arange(8) == 5, word)]:
            frame = av.AudioFrame.from_ndarray(samples.T.reshape(1, -1), "flt", "7.1")
            frame.sample_rate = rate
            output.mux(stream.encode(frame))
        output.mux(stream.encode(None))
    served.http.post("spot", content=wav(scene(ON)))  # to load what it needs
    tracemalloc.start()
    answer = served.http.post("spot", content=body.getvalue()).json()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert labels(answer["words"]) == [ON]
    assert answer["words"][0]["start"] == pytest.approx(30.3, abs=0.4)
    assert peak < 64 * 2**20  # Its samples are 370 MB.


def send_until_dropped(client, data, pause=0.0):
    with pytest.raises(ConnectionError):
        for _ in range(PATIENCE * 100):
            client.sendall(data)
            time.sleep(pause)


GET = b"GET /models HTTP/1.1\r\nHost: localhost\r\n\r\n"
POST = b"POST /spot HTTP/1.1\r\nHost: localhost\r\nContent-Length: 999999\r\n\r\n"


@pytest.fixture
def impatient(files, monkeypatch):
    monkeypatch.setattr(stalls, "STALL_SECONDS", 0.2)
    monkeypatch.setattr(live, "IDLE_SECONDS", 0.2)
    with serving(files) as addresses:
        yield addresses


def test_idle_and_half_sent_http_connections_are_closed(impatient):
    for sent in (b"", GET[:20], GET + GET[:20], POST + b"abc"):
        with socket.create_connection(impatient.web, PATIENCE) as client:
            client.sendall(sent)
            assert client.makefile("rb").read().count(b"HTTP/1.1") == sent.count(GET)
    # A head without end, and the body of a request that has been refused.
    for sent in (GET[:-4], POST.replace(b"spot", b"lost")):
        with socket.create_connection(impatient.web, PATIENCE) as client:
            client.sendall(sent)
            send_until_dropped(client, b"a", pause=0.02)


def test_clients_that_never_read_are_dropped(impatient):
    ping = json.dumps({"type": "ping", "data": {"text": "a" * 50_000}}).encode() + b"\n"
    for address, asking in [(impatient.web, GET * 1000), (impatient.voice, ping)]:
        with socket.create_connection(address, PATIENCE) as client:
            send_until_dropped(client, asking)


@pytest.mark.parametrize("upgrade", [False, True], ids=["http", "websocket"])
def test_a_connection_with_an_unread_answer_is_let_go(monkeypatch, upgrade):
    monkeypatch.setattr(stalls, "STALL_SECONDS", 0.2)
    monkeypatch.setattr(live, "IDLE_SECONDS", 0.2)
    flood = "a" * 2**24
    word = Detection(flood, 0, 1, 1, 1)
    stream = SimpleNamespace(feed=lambda _: [word] * 3, finish=list)
    routes = [Route("/models", StreamingResponse([flood] * 3))]
    running = server.make_server(
        Starlette(routes=[*routes, live.live_route("/", lambda *_: stream)]), 1
    )
    asking = GET
    if upgrade:
        head = "GET / HTTP/1.1\r\nHost: localhost\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n"
        asking = (
            f"{head}Sec-WebSocket-Version: 13\r\nSec-WebSocket-Key: {'A' * 22}==\r\n\r\n".encode()
        )
    with (
        server.listen(0) as listener,
        socket.create_connection(listener.getsockname(), PATIENCE) as client,
    ):
        (thread := threading.Thread(target=running.run, args=([listener],))).start()
        try:
            client.sendall(asking)
            assert client.recv(12) == (b"HTTP/1.1 101" if upgrade else b"HTTP/1.1 200")
            client.sendall(b"\x82\x82" + bytes(6) if upgrade else b"")  # one sample, masked
            for _ in range(PATIENCE * 10):
                if running.server_state.connections:
                    time.sleep(0.1)
            assert not running.server_state.connections
        finally:
            running.should_exit = True
            thread.join()


def test_slow_work_and_a_long_websocket_are_no_stall(files, monkeypatch):
    monkeypatch.setattr(stalls, "STALL_SECONDS", 0.5)
    monkeypatch.setattr("recognizer.serve.api.spot", lambda *_: time.sleep(1.2) or [])
    with serving(files) as served, websocket(served) as stream:
        assert served.http.post("spot", content=wav(scene(0.1))).json()["words"] == []
        stream.send(pcm(scene(ON)))
        stream.send("end")
        assert labels(map(json.loads, list(stream)[1:])) == [ON]


def test_a_paused_satellite_is_kept_unless_it_stops_within_an_event(impatient):
    with (
        socket.create_connection(impatient.voice, PATIENCE) as satellite,
        satellite.makefile("rwb") as events,
    ):
        write_event(wake.Detect([WAKE]).event(), events)
        for _ in range(2):  # so that twice the limit passes
            with socket.create_connection(impatient.voice, PATIENCE) as halfway:
                halfway.sendall(b'{"type": "detect"}\n{"type": ')
                assert halfway.recv(1) == b""
        write_event(Ping().event(), events)
        assert read_event(events).type == "pong"


def test_a_voice_in_opposite_phases_is_heard_over_wyoming(served):
    chunk = AudioChunk(RATE, 2, 2, pcm(np.outer(scene(WAKE, 1.0), [1, -1])))
    heard, _ = exchange(served.wyoming, chunk, AudioStop(), Ping(), until="pong")
    assert heard.data.get("name") == WAKE


def test_home_assistant_is_told_of_the_wake_words_and_the_vocabulary(served):
    described = info.Info.from_event(*exchange(served.wyoming, info.Describe(), until="info"))
    assert described.asr[0].version == __version__
    assert [(word.name, word.phrase) for word in described.wake[0].models] == [
        (word, word) for word in sorted(WORDS)
    ]
    assert [(each.name, each.languages) for each in described.asr[0].models] == [("words", ["eu"])]


def test_wake_words_over_wyoming(served):
    def detected(*messages):
        *events, _ = exchange(served.wyoming, *messages, Ping(), until="pong")
        return [
            (event.data.get("name", event.type), event.data.get("timestamp")) for event in events
        ]

    (first, _), (second, milliseconds) = detected(*spoken(ON, WAKE, 1.0, channels=2))
    assert (first, second) == (ON, WAKE)
    assert abs(milliseconds - 1000 * len(scene(ON, WAKE)) / RATE) < 600
    [(name, stamp)] = detected(wake.Detect([WAKE]), *spoken(ON, WAKE, 1.0, clock=10**6))
    assert (name, stamp) == (WAKE, pytest.approx(10**6 + milliseconds, abs=40))
    assert detected(wake.Detect([WAKE]), *spoken(ON)) == [("not-detected", None)]


def test_speech_to_text_over_wyoming_follows_the_grammar(files):
    def text(*parts):
        [event] = exchange(served.wyoming, asr.Transcribe(), *spoken(*parts), until="transcript")
        return asr.Transcript.from_event(event).text

    with serving(files, files / "lamp.jsgf") as served:
        assert text(LAMP, OFF) == f"{LAMP} {OFF}"
        assert text(OFF, LAMP) == text(1.0) == text(0.0) == ""
        assert labels(streamed(served, pcm(scene(ON, 2.0, LAMP, ON)))) == [f"{LAMP} {ON}"]


@pytest.mark.parametrize("recipe", ["auto", "classic"])
def test_a_command_amid_other_speech_is_not_acted_on(model, recipe):
    model = model if recipe == "auto" else train(takes().samples, takes().labels, recipe, jobs=1)
    voice = synthetic_speech(speakers=1, takes=1)
    other = voice.samples[voice.labels.index("sine")].samples

    def text(*parts):
        samples = np.concatenate([scene(0.5), *parts, scene(0.5)])
        return text_of(Served("words", model), Audio(samples, RATE))

    assert text(scene(LAMP, OFF)) == f"{LAMP} {OFF}"
    assert text(scene(OFF), other) == text(other, scene(OFF)) == ""
    assert text(scene(LAMP), other, scene(OFF)) == ""


def test_real_talk_around_a_command_empties_the_transcript(shared):
    folder = shared / "inputs" / "listening"
    corpus = load_corpus(folder / "computer")
    served = Served("words", train(corpus.samples, corpus.labels, jobs=1))
    assert text_of(served, load_sample(folder / "computer" / "stop" / "0.flac")) == "stop"
    assert text_of(served, load_sample(folder / "talk-between.opus")) == ""


def test_a_real_word_that_was_not_taught_is_not_left_out(shared):
    """With -s it prints its counts."""
    folders = (shared / "corpora/speech-commands/train").iterdir()
    clips = {each.name: sorted(each.iterdir())[::9] for each in folders}
    others = cycle(path for word in ("right", "down", "no") for path in clips[word][:20])
    taught = [(path, word) for word in TAUGHT for path in clips[word][:5]]
    served, counts = Served("words", train(*zip(*taught, strict=True), jobs=1)), Counter()
    for word, take in product(TAUGHT, range(5, 17)):
        pair = [load_sample(path).samples for path in (clips[word][take], next(others))]
        pair = [0.3 * each / np.abs(each).max() for each in pair]
        for kind, parts in [("alone", pair[:1]), ("with another", pair[:: (-1) ** take])]:
            audio = Audio(np.concatenate([scene(0.3), *parts, scene(0.3)]), RATE)
            label, text = transcribe(served.model, audio).label, text_of(served, audio)
            counts[kind, "found"] += label == word
            counts[kind, "acted on"] += text == word
            counts[kind, "misheard"] += text not in ("", word)
    print(counts)
    assert counts["alone", "acted on"] >= 0.85 * counts["alone", "found"] > 0
    assert counts["with another", "acted on"] <= 0.1 * counts["with another", "found"]


def woken(served, data, word=WAKE, size=1024):
    """Home Assistant's wake-word stage. Gives how many bytes it has sent, and the word's end.

    It sends one more chunk while the detection is on its way, and then closes with no audio-stop.
    A ping after each chunk stands for real time.
    """
    with socket.create_connection(served.voice, PATIENCE) as client, client.makefile("rwb") as wire:
        client.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        for message in (wake.Detect([word]), AudioStart(RATE, 2, 1)):
            write_event(message.event(), wire)
        detection = None
        for at in range(0, len(data), size):
            write_event(AudioChunk(RATE, 2, 1, data[at : at + size], at // 32).event(), wire)
            write_event(Ping().event(), wire)
            known = detection
            while (event := read_event(wire)).type != "pong":
                detection = detection or event
            if known:
                return at + size, 32 * known.data["timestamp"]
    return len(data), len(data)


def transcribed(served, data):
    chunks = [AudioChunk(RATE, 2, 1, data[at : at + 1024]) for at in range(0, len(data), 1024)]
    messages = asr.Transcribe(language="en"), AudioStart(RATE, 2, 1), *chunks, AudioStop()
    return exchange(served.wyoming, *messages, until="transcript")[0].data["text"]


@pytest.fixture
def unhurried(files, monkeypatch):
    monkeypatch.setattr(hand_over, "WINDOW_SECONDS", PATIENCE)
    with serving(files) as addresses:
        yield addresses


def commanded(word, gap):
    return pcm(np.concatenate([scene(0.5), tight(WAKE), scene(gap), tight(word), scene(1.0)]))


def test_a_command_straight_after_the_wake_word_keeps_its_beginning(unhurried):
    for word, gap in product((ON, OFF, LAMP), (0.05, 0.1, 1.5)):
        sent, _ = woken(unhurried, data := commanded(word, gap))
        assert transcribed(unhurried, data[sent:]) == word


def test_real_commands_straight_after_the_wake_word(shared, tmp_path, monkeypatch):
    """Strangers say the wake word and the commands. With -s it prints its counts."""
    monkeypatch.setattr(hand_over, "WINDOW_SECONDS", PATIENCE)
    folders = sorted((shared / "corpora/speech-commands/train").iterdir())
    clips = {each.name: sorted(each.iterdir())[::9][:20] for each in folders}
    clips["computer"] = sorted((shared / "corpora/wake-words/teach/computer").iterdir())
    taught = [(path, word) for word, paths in clips.items() for path in paths[:5]]
    (model := train(*zip(*taught, strict=True), jobs=1)).save(tmp_path / "words.hmm")

    def cut(path, word):
        (found,) = model.align(audio := load_sample(path), label=word)[0].timed()
        samples = audio.samples[round(found.start * RATE) : round(found.end * RATE)]
        return 0.3 * samples / np.abs(samples).max()

    wakes, counts = cycle([cut(path, "computer") for path in clips.pop("computer")[5:]]), Counter()
    with serving(tmp_path) as served:
        for word, take in product(clips, range(5, 10)):
            command = np.concatenate([cut(clips[word][take], word), scene(0.7)])
            data = pcm(np.concatenate([scene(0.3), next(wakes), scene(take / 100), command]))
            sent, _ = woken(served, data, "computer")
            handed, bare = (transcribed(served, data[sent:]) == word for _ in range(2))
            alone = transcribed(served, pcm(np.concatenate([scene(0.3), command]))) == word
            counts.update(all=1, woken=int(sent < len(data)), handed=+handed, bare=+bare)
            counts.update(alone=+alone, both=+(alone and handed))
    print(counts)
    assert counts["handed"] >= 0.9 * counts["alone"] > 0.5 * counts["all"]


def test_a_client_that_rewinds_is_not_heard_twice(unhurried):
    data = commanded(OFF, 0.1)
    for rewound in (-0.1, 0, 0.2, 5):
        _, end = woken(unhurried, data)
        assert transcribed(unhurried, data[max(end - 2 * round(rewound * RATE), 0) :]) == OFF


@pytest.mark.parametrize(
    ("events", "handed"),
    [
        ("offer close claim", True),
        ("offer claim close wait", True),
        ("offer close stranger claim", True),
        ("offer claim", False),
        ("offer close wait claim", False),
        ("offer flood close claim", False),
        ("offer close rival claim", False),
        ("rival offer close claim", False),
        ("offer close claim rival", False),
        ("offer close claim claim", False),
    ],
)
def test_sound_is_handed_over_only_if_there_is_no_doubt_whose_it_is(monkeypatch, events, handed):
    monkeypatch.setattr(hand_over, "WINDOW_SECONDS", 0)
    hand_overs, tail, claimed = hand_over.HandOvers(), hand_over.Tail(RATE, b"abcd"), []
    actions = {
        "offer": lambda: hand_overs.offer("home", tail),
        "rival": lambda: hand_overs.offer("home", hand_over.Tail(RATE, b"efgh", closed=True)),
        "close": lambda: setattr(tail, "closed", True),
        "flood": lambda: tail.add(bytes(2 * RATE * hand_over.TAIL_SECONDS)),
        "claim": lambda: claimed.append(hand_overs.claim("home", RATE)),
        "stranger": lambda: claimed.append(hand_overs.claim("elsewhere", RATE)),
    }

    async def happen():
        for event in events.split():
            await asyncio.sleep(0.001) if event == "wait" else actions[event]()

    asyncio.run(happen())
    taken = [hand_overs.take("home", each) for each in claimed if each]
    assert [*filter(None, taken)] == [b"abcd"] * handed
    assert len(taken) <= events.count("claim")


@pytest.mark.parametrize(
    ("message", "cause"),
    [
        (Event("audio-chunk"), "malformed"),
        (AudioChunk(5, 2, 1, b"ab"), "the rate must be"),
        (AudioChunk(RATE, 2, 1, b"abc"), "within a sample"),
        (AudioChunk(RATE, 0, 1, b"ab"), "1 to 4 bytes"),
        (wake.Detect(["ok_nabu"]), "no wake word 'ok_nabu'"),
    ],
)
def test_a_bad_event_is_answered_with_an_error(served, message, cause):
    assert cause in exchange(served.wyoming, message, until="error")[0].data["text"]


def test_an_oversized_event_is_refused_before_it_is_read(served):
    with socket.create_connection(served.voice, PATIENCE) as client:
        client.sendall(b'{"type": "audio-chunk", "payload_length": 9000000000}\n')
        assert b"over the limit of 1 MB" in client.makefile("rb").read()


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--allow-origin", "*"], "name each origin"),
        (["--wyoming", "10400"], "tcp://127.0.0.1:10400"),
        (["--wyoming", "tcp://:0"], "needs a model of speech"),
        (["pen-digits"], "both be called"),
    ],
)
def test_the_command_says_why_it_cannot_start(arguments, cause, capsys):
    with pytest.raises(SystemExit, match="2"):
        main(["serve", "pen-digits", "--port", "0", *arguments])
    assert cause in capsys.readouterr().err


@pytest.mark.skipif(sys.platform == "win32", reason="it takes POSIX signals")
def test_the_command_serves_on_loopback_and_stops_quietly_with_clients_connected(files):
    command = [sys.executable, "-m", "recognizer", "serve", files / "words.hmm", "--port", "0"]
    with ExitStack() as stack:
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        process = stack.enter_context(
            subprocess.Popen([*command, "--wyoming", "tcp://:0"], **pipes)
        )
        stack.callback(process.kill)
        web, voice = re.findall(r"://127\.0\.0\.1:(\d+)", process.stdout.readline())
        stream = stack.enter_context(websocket(SimpleNamespace(ws=f"ws://127.0.0.1:{web}/")))
        assert "ready" in stream.recv()
        stack.enter_context(socket.create_connection(("127.0.0.1", int(voice))))
        assert exchange(f"tcp://127.0.0.1:{voice}", Ping(), until="pong")
        process.send_signal(signal.SIGINT)
        assert "Traceback" not in process.stderr.read()
        assert process.wait() == 0


def test_answers_are_not_held_back_and_vanished_clients_are_looked_for():
    with server.listen(0) as listener, socket.create_connection(listener.getsockname()):
        accepted, _ = listener.accept()
        with accepted:
            assert accepted.getsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY)
            assert accepted.getsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE)
