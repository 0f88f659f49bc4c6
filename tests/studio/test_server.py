import signal
import sys

import httpx
import numpy as np
import pytest

from recognizer import Audio, load_corpus
from recognizer.cli import main
from recognizer.demo import synthetic_ink, synthetic_speech, write_ink, write_speech
from recognizer.runtime.web import server
from recognizer.studio.api import PAGE_TAKES
from recognizer.studio.app import UPLOAD_MEGABYTES
from recognizer.studio.media import to_bytes
from tests.studio.calls import (
    REJECT,
    STROKE,
    add,
    change,
    class_id,
    save,
    send,
    state,
    takes,
    trained,
)

UPLOAD_BYTES = UPLOAD_MEGABYTES * 2**20
WAV = to_bytes(Audio(np.zeros(800), 8000))


def test_other_hosts_and_origins_are_refused(open_studio, tmp_path):
    client = open_studio(tmp_path)
    own = f"127.0.0.1:{client.base_url.port}"
    for headers in (
        {"host": "example.test"},
        {"host": "localhost.example.test", "origin": "http://localhost.example.test"},
        {"origin": "http://example.test"},
        {"origin": "http://127.0.0.1:1"},
        {"origin": "null"},
        {"sec-fetch-site": "cross-site"},
        {"sec-fetch-site": "same-site"},
    ):
        assert client.get("state", headers=headers).status_code == 403
        assert client.post("classes", json={"label": "a"}, headers=headers).status_code == 403
    assert not list(tmp_path.iterdir())
    assert client.get("state", headers={"origin": f"http://{own}"}).is_success
    assert client.get("state", headers={"host": "localhost:9000"}).is_success
    page = client.get(f"http://{own}/", headers={"sec-fetch-site": "cross-site"})
    assert page.is_success
    assert "frame-ancestors 'none'" in page.headers["content-security-policy"]


def test_bad_uploads_are_refused_with_their_cause(open_studio, tmp_path):
    client = open_studio(tmp_path)
    for kind, body, cause in [
        ("audio/wav", b"", "not a WAV"),
        ("audio/wav", WAV[:-3], "whole WAV"),
        ("audio/wav", to_bytes(Audio(np.zeros(800), 100)), "sample rate"),
        ("audio/wav", to_bytes(Audio(np.zeros(31 * 4000), 4000)), "30 seconds"),
        ("audio/wav", bytes(UPLOAD_BYTES + 1), "4 MB"),
        ("audio/wav", iter([bytes(UPLOAD_BYTES), b"in chunks"]), "4 MB"),
        ("text/plain", b"[" * 100_000, "JSON object"),
        ("text/plain", b'{"strokes": 1}', "strokes"),
        ("text/plain", b'{"strokes": []}', "no points"),
        ("text/plain", b'{"strokes": [[["a", {}]]]}', "[x, y]"),
        ("text/plain", b'{"strokes": [[[NaN, 1]]]}', "NaN"),
    ]:
        answer = client.post("takes", content=body, headers={"content-type": kind})
        assert answer.is_client_error
        assert cause in answer.json()["error"]
    assert "needs a name" in client.post("classes", json={"label": " "}).text
    assert "hexadecimal" in save(client, STROKE, REJECT, name="../labels").text
    assert "no longer" in client.patch("takes/1", json={"deleted": True}).text
    assert "no starter" in client.get("model", params={"starter": "../model"}).text
    assert not list(tmp_path.iterdir())
    add(client, STROKE, "a")
    assert "cannot hold recordings" in save(client, Audio([0.1], 8000), REJECT).text


def test_takes_come_in_pages_newest_first(open_studio, tmp_path):
    ink = synthetic_ink(3, 3)
    client = open_studio(write_ink(ink, tmp_path / "ink.jsonl"))
    first, second = takes(client), takes(client, page=1)
    assert len(first) == PAGE_TAKES
    assert tuple(take["label"] for take in first + second) == ink.labels[::-1]
    assert len(takes(client, **{"class": class_id(client, "+")})) == 9


def test_too_few_takes_get_a_message(open_studio, tmp_path):
    client, ink = open_studio(tmp_path), synthetic_ink(1, 1)
    add(client, ink.samples[0], "a")
    assert "at least two classes" in client.post("training").text
    assert "train one first" in send(client, "recognize", STROKE).text
    add(client, ink.samples[1], "b")
    assert "measuring it needs two takes" in trained(client)["error"]
    assert send(client, "recognize", ink.samples[1]).json()["alternatives"][0]["label"] == "b"


def test_unusable_files_are_shown_and_a_damaged_one_can_be_deleted(open_studio, tmp_path):
    write_speech(synthetic_speech(1, 1), tmp_path)
    (tmp_path / "asi" / "empty.wav").touch()
    (tmp_path / "sine" / "torn.wav").write_bytes(WAV[:200])
    client = open_studio(tmp_path)
    (problem,) = client.get("state").json()["problems"]
    assert "empty.wav: the file is empty" in problem
    assert "torn.wav" in trained(client)["error"]
    torn = takes(client)[0]
    assert "cut short" in torn["picture"]["error"]
    change(client, torn["id"], deleted=True)
    assert len(load_corpus(tmp_path, skip_unusable=True)) == 6


def refusal(capsys, *arguments):
    with pytest.raises(SystemExit) as stop:
        main(["studio", *map(str, arguments)])
    (line,) = capsys.readouterr().err.splitlines()
    return stop.value.code, line


def test_the_command_says_in_one_line_why_it_cannot_start(tmp_path, capsys, monkeypatch):
    with server.listen(0) as busy:
        address, port = busy.getsockname()
        assert address == "127.0.0.1"
        status, line = refusal(capsys, tmp_path, "--port", port)
        assert status == 1
        assert "choose another with --port" in line
        with server.listen(None, usual=port) as other:
            assert other.getsockname()[1] != port

    (tmp_path / "a").mkdir()
    np.save(tmp_path / "a" / "1.npy", np.ones((5, 2)))
    assert "recordings and ink" in refusal(capsys, tmp_path, "--port", 0)[1]
    monkeypatch.setitem(sys.modules, "uvicorn", None)
    assert 'pip install ".[studio]"' in refusal(capsys, tmp_path, "--port", 0)[1]


def test_ctrl_c_stops_quietly_even_while_training(run_studio, tmp_path, capfd):
    process, address = run_studio(write_ink(synthetic_ink(4, 2), tmp_path / "ink.jsonl"))
    with httpx.Client(base_url=f"{address}api/", timeout=240, trust_env=False) as client:
        client.post("training", params={"corpus": state(client)["corpus"]}).raise_for_status()
    process.send_signal(signal.SIGINT)
    assert process.wait(240) == 0
    assert "Traceback" not in capfd.readouterr().err
