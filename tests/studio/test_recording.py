"""Long recordings: marking them in the studio, and opening those that have label files."""

import io
import time
import wave

import numpy as np
import pytest

from recognizer import load_corpus, load_sample
from recognizer.studio.marking import RECORDING_BYTES
from recognizer.studio.media import to_bytes
from tests.studio.calls import (
    REJECT,
    STROKE,
    add,
    change,
    class_id,
    counts,
    new_name,
    rename,
    state,
    takes,
)
from tests.studio.voices import RATE, said, talk

WORDS = ["asi", "mesa", "asi", "falo", "asi", "nofu", "asi", "asi"]
PIECE = 100_000


@pytest.fixture(scope="module")
def long():
    return talk(*(said(word, WORDS[:at].count(word)) for at, word in enumerate(WORDS)))


class Opened:
    """A recording as the page sends it, but with every request made twice."""

    def __init__(self, client, content, name="talk.wav"):
        self.client, self.path = client, f"recordings/{new_name()}"
        for _ in range(2):
            client.put(self.path, json={"name": name, "size": len(content)}).raise_for_status()
        for offset in np.repeat(range(0, len(content), PIECE), 2):
            piece = content[offset : offset + PIECE]
            self.ask("PUT", "content", piece, offset=offset).raise_for_status()
        self.status = self.wait()

    def ask(self, method, path, content=None, **query):
        parameters = self.client.params.merge(query)
        return self.client.request(
            method, f"{self.path}/{path}", params=parameters, content=content
        )

    def wait(self):
        while True:
            (status,) = (x for x in state(self.client)["recordings"] if x["id"] in self.path)
            if status["phase"] == "done":
                return status
            time.sleep(0.1)

    def mark(self, start, end, to):
        return self.ask("PUT", "stretches", start=start, end=end, speaker="ann", **{"class": to})

    def listed(self, which):
        stretches = self.ask("GET", "stretches").json()[which]
        return [each for each in stretches if not each.get("verdict")]

    def search(self):
        self.ask("POST", "search").raise_for_status()
        assert self.wait()["error"] is None
        return self.listed("found")


def test_a_few_marks_find_the_rest_and_each_decision_is_a_take(open_studio, tmp_path, long):
    client, (audio, times) = open_studio(tmp_path), long
    opened = Opened(client, to_bytes(audio))
    assert "at least one class" in opened.ask("POST", "search").text
    word = class_id(client, "asi")
    for at in (0, 2):
        opened.mark(*times[at], word).raise_for_status()
    assert opened.listed("found") == []

    def places(hits):
        starts = [start for start, _ in times]
        return [np.searchsorted(starts, (hit["start"] + hit["end"]) / 2) - 1 for hit in hits]

    doubts = [abs(hit["confidence"] - 0.5) for hit in opened.search()]
    assert doubts == sorted(doubts)
    right, refused, left, *_ = found = opened.listed("found")
    assert sorted(places(sorted(found, key=lambda hit: -hit["confidence"])[:3])) == [4, 6, 7]
    rename(client, "asi", "así")
    opened.mark(right["start"], right["end"], right["class"]).raise_for_status()
    take = opened.mark(refused["start"], refused["end"], REJECT).json()["id"]
    assert opened.listed("found")[0] == left | {"label": "así"}
    corpus = load_corpus(tmp_path)
    assert (corpus.labels, corpus.speakers) == (("así",) * 3, ("ann",) * 3)
    assert len(corpus.rejects) == 1
    change(client, take, deleted=True)
    assert opened.listed("found")[0] == refused | {"label": "así"}


def test_a_stretch_is_one_take_however_often_it_is_marked(open_studio, tmp_path, long):
    client, content = open_studio(tmp_path), to_bytes(long[0])
    opened, yes, no = Opened(client, content), class_id(client, "yes"), class_id(client, "no")
    (take,) = {opened.mark(3.5, 4.25, to).json()["id"] for to in (yes, yes, no)}
    change(client, take, deleted=True)
    opened.mark(3.5, 4.25, no)
    assert counts(client) == {"yes": 0, "no": 1}
    (clip,) = load_corpus(tmp_path).samples
    for sound, first, stop in [(clip, 56_000, 68_000), (clip.path, 32_000, 80_800)]:
        kept = load_sample(sound).samples
        np.testing.assert_allclose(kept, long[0].samples[first:stop], atol=2**-15)

    (copy,) = tmp_path.glob("takes.studio/.recording*")
    assert copy.read_bytes() == content
    opened.client = client = open_studio(tmp_path, after=client)
    assert not copy.exists()
    assert "no longer open" in opened.mark(3, 4, yes).text
    again = Opened(client, content, "renamed.wav")
    (mark,) = again.listed("marked")
    assert mark == {"start": 3.5, "end": 4.25, "id": take, "label": "no", "class": no}
    other = Opened(client, to_bytes(talk(said("asi", 0))[0]))
    assert other.listed("marked") == []
    client.delete(again.path)
    assert "no longer open" in again.mark(0, 1, yes).text
    client.delete(other.path)
    assert state(client)["recordings"] == [*tmp_path.glob("takes.studio/.recording*")] == []


def test_the_wave_is_that_of_the_time_asked_for(open_studio, tmp_path):
    rate, content = 22_050, io.BytesIO()
    samples = np.zeros(45 * rate, np.int16)
    samples[round(41.55 * rate)] = -(2**14)
    with wave.open(content, "wb") as file:
        file.setparams((1, 2, rate, 0, "NONE", ""))
        file.writeframes(samples.tobytes())
    opened = Opened(open_studio(tmp_path), content.getvalue())
    assert opened.status["seconds"] == 45
    peaks = opened.ask("GET", "wave", start=41, end=42, columns=10).json()["peaks"]
    assert peaks == [0] * 5 + [0.5] + [0] * 4
    assert opened.ask("GET", "wave", start=44.999, end=45, columns=3).json()["peaks"] == [0] * 3


def test_what_cannot_be_opened_or_marked_is_refused_with_its_cause(open_studio, tmp_path, long):
    client = open_studio(tmp_path / "words")
    error = Opened(client, b"minutes of the meeting", "notes.mp3").status["error"]
    assert error.startswith("notes.mp3: ")
    for size, cause in [(0, "empty"), (RECORDING_BYTES + 1, "over the limit")]:
        assert cause in client.put("recordings/1", json={"name": "a", "size": size}).text
    opened, gone = Opened(client, to_bytes(long[0])), class_id(client, "gone")
    client.delete(f"classes/{gone}")
    for start, end, to, cause in [
        (1, 2, gone, "has been removed"),
        (2, 1, REJECT, "must lie between"),
        (1, 999, REJECT, "must lie between"),
        ("nan", 2, REJECT, "must lie between"),
        ("", 2, REJECT, "needs a start"),
        (1, 1.01, REJECT, "lasts from"),
    ]:
        assert cause in opened.mark(start, end, to).json()["error"]
    assert "out of place" in opened.ask("PUT", "content", b"more", offset=10**9).text
    assert opened.ask("PUT", "stretches", corpus="another").status_code == 409
    assert takes(client) == []

    shapes = open_studio(tmp_path / "shapes")
    add(shapes, STROKE, "a")
    assert (
        "cannot hold recordings" in shapes.put("recordings/1", json={"name": "a", "size": 9}).text
    )


def test_recordings_with_label_files_are_a_corpus_to_play_and_correct(open_studio, tmp_path, long):
    audio, times = long
    rows = (f"{start}\t{end}\t{word}\n" for word, (start, end) in zip(WORDS, times, strict=True))
    (tmp_path / "talk.wav").write_bytes(to_bytes(audio))
    (tmp_path / "talk.txt").write_text(labels := "".join(rows))
    client = open_studio(tmp_path)
    assert counts(client) == {"asi": 5, "mesa": 1, "falo": 1, "nofu": 1}
    (take,) = takes(client, **{"class": class_id(client, "falo")})
    with wave.open(io.BytesIO(client.get(f"takes/{take['id']}/sound").content)) as file:
        assert file.getnframes() / RATE == pytest.approx(said("falo", 0).seconds, abs=1e-3)
    change(client, take["id"], label="mesa")
    add(client, said("lumi", 0), "lumi")
    assert load_corpus(tmp_path).labels == (*WORDS[:3], "mesa", *WORDS[4:], "lumi")
    assert (tmp_path / "talk.txt").read_text() == labels
    assert counts(open_studio(tmp_path, after=client, only="asi"))["asi"] == 5
