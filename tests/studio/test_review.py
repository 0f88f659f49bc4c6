"""Marking a long recording, reviewing its hits and writing them back, in a real browser."""

import pympi
import pytest
from playwright.sync_api import expect

from recognizer import load_corpus, load_sample
from recognizer.corpus import Interval
from recognizer.studio.media import to_bytes
from tests.browsers import downloaded
from tests.studio.calls import class_id, counts, state, takes
from tests.studio.gestures import answer_dialog, button, drop
from tests.studio.voices import said, talk
from tests.transcripts import tiers_of, write_transcript

PICTURE = b"\x89PNG\r\n\x1a\n" + bytes(99)


@pytest.fixture(scope="module")
def long():
    words = "asi", "asi", "mesa", "asi", "asi", "asi", "asi"
    return talk(*map(said, words, (0, 1, 0, 2, 3, 4, 5)))


def drag(page, seconds, start, end):
    box = page.get_by_role("img", name="Waveform").bounding_box()
    for time, then in (start, page.mouse.down), (end, page.mouse.up):
        page.mouse.move(box["x"] + box["width"] * time / seconds, box["y"] + 50)
        then()


def type_times(page, start, end):
    for name, text in ("From", start), ("to", end):
        page.locator("#stretch").get_by_label(name).fill(text)


def test_a_mark_replaces_the_one_that_it_covers_and_can_be_removed(page, open_studio, tmp_path):
    (audio, (first, second)), studio = talk(said("asi", 0), said("asi", 1)), open_studio(tmp_path)
    class_id(studio, "stop")
    studio.put("kind", json={"kind": "audio"})
    page.goto(studio.address)
    page.get_by_label("Who is giving the takes?").fill("the last speaker")
    drop(page, {"talk.wav": to_bytes(audio)})
    drag(page, audio.seconds, *first)
    button(page, "A new word…").click()
    answer_dialog(page, "yes")
    marks, stop = page.locator(".part .marked"), button(page.locator("#mark-as"), "stop")
    expect(marks).to_have_text(["yes"])
    (clip,), (speaker,) = load_corpus(tmp_path).samples, load_corpus(tmp_path).speakers
    assert load_sample(clip).seconds == pytest.approx(said("asi", 0).seconds, abs=0.03)
    assert speaker is None

    page.get_by_label("Speaker").fill("ann")
    drag(page, audio.seconds, first[0] - 0.1, first[1] - 0.1)
    stop.click()
    expect(marks).to_have_text(["stop"])
    assert [(take["label"], take["speaker"]) for take in takes(studio)] == [("stop", "ann")]
    button(page.locator("#toast"), "Undo").click()
    expect(marks).to_have_text(["yes"])

    for start, end, fault in ("1", "1:05.2", "recording ends at 0:0"), ("1", "x", "Type a time"):
        type_times(page, start, end)
        expect(page.locator("#time-error")).to_contain_text(fault)
    type_times(page, f"0:{second[0]:05.2f}", f"{second[1]:.2f}".replace(".", ","))
    assert stop.is_enabled()
    stop.click()
    expect(marks).to_have_text(["yes", "stop"])
    marks.first.click()
    page.keyboard.press("Delete")
    expect(marks).to_have_text(["stop"])
    assert counts(studio) == {"stop": 1, "yes": 0}


def test_neither_a_wrong_file_nor_another_tab_closes_a_recording(page, open_studio, tmp_path, long):
    studio = open_studio(tmp_path)
    studio.put("kind", json={"kind": "ink"})
    page.goto(studio.address)
    drop(page, {"photo.png": PICTURE})
    expect(page.locator("#toast")).to_contain_text("photo.png: ")
    assert state(studio)["kind"] == "ink"

    drop(page, {"monday.wav": to_bytes(long[0])})
    expect(page.locator("#recording-title")).to_have_text("monday.wav")
    for name in ("again.png", "notes.eaf"):
        drop(page, {name: PICTURE})
        expect(page.locator("#toast")).to_contain_text(name[1:])
    other = page.context.new_page()
    other.goto(studio.address)
    drop(other, {"tuesday.wav": to_bytes(said("asi", 0))})
    expect(other.locator("#recording-title")).to_have_text("tuesday.wav")
    page.reload()
    expect(page.locator("#recording-title")).to_have_text("monday.wav")
    assert [each["name"] for each in state(studio)["recordings"]] == ["monday.wav", "tuesday.wav"]


def test_a_review_by_keyboard_goes_into_a_copy_of_the_transcript(page, spoken, tmp_path, long):
    (audio, times), recording = long, tmp_path / "talk.wav"
    recording.write_bytes(to_bytes(audio))
    own = write_transcript(recording, "eaf", Interval("Asi.", *times[0]), origin_ms=200)
    page.goto(spoken.address)
    drop(page, {file.name: file.read_bytes() for file in (recording, own)})
    button(page, "Save a copy of talk.eaf").wait_for()
    page.keyboard.press("l")
    page.get_by_label("Word", exact=True).select_option("asi")
    page.get_by_label("Order").select_option("In order of time")
    (opened,) = state(spoken)["recordings"]
    found = spoken.get(f"recordings/{opened['id']}/stretches").json()["found"]
    hits = sorted((hit for hit in found if hit["label"] == "asi"), key=lambda hit: hit["start"])
    assert hits[0]["start"] == pytest.approx(times[1][0], abs=0.2), "the first is marked already"
    page.wait_for_function("() => document.querySelector('.excerpt img').naturalWidth > 100")

    page.keyboard.type("nu")
    page.keyboard.type("sdy")
    page.keyboard.press("o")
    answer_dialog(page, "ashi")
    expect(page.locator(".queue .other")).to_have_count(1)
    page.keyboard.type("s" * 40 + "f" * 40 + "s" * 40 + "n")  # Both edges leave the word.
    expect(page.locator(".review .tally")).to_contain_text("2 confirmed, 1 refused")
    copy = tmp_path / "copy.eaf"
    copy.write_bytes(downloaded(page, button(page, "Save a copy of talk.eaf")))
    assert (counts(spoken), state(spoken)["rejects"]) == ({"asi": 3, "lumi": 2, "ashi": 1}, 1)

    def row(hit, label, inset=0):
        return round(hit["start"] - 0.2 + inset, 3), round(hit["end"] - 0.2 - inset, 3), label

    left = sorted((hit for hit in found if hit not in hits[:3]), key=lambda hit: hit["start"])
    assert tiers_of(copy) == tiers_of(own) | {
        "confirmed": [row(hits[0], "asi", 0.02), row(hits[1], "ashi")],
        "spotted": [row(hit, f"{hit['label']} ({hit['confidence']:.2f})") for hit in left],
    }
    assert left
    assert pympi.Eaf(str(copy)).media_descriptors == pympi.Eaf(str(own)).media_descriptors

    button(page, "Learn and search again").click()
    expect(page.locator(".review .tally")).to_contain_text("0 confirmed, 0 refused")
    expect(page.locator("#hits-summary")).to_contain_text("3 stretches marked")
    spoken.stop()
    page.keyboard.press("y")
    expect(page.locator("#toast")).to_contain_text("not answering")
    expect(page.locator(".review .tally")).to_contain_text("0 confirmed, 0 refused")


def test_a_recording_of_the_corpus_opens_with_its_marks(page, open_studio, tmp_path, long):
    (audio, times), recording = long, tmp_path / "field" / "talk.wav"
    recording.parent.mkdir()
    recording.write_bytes(to_bytes(audio))
    own = write_transcript(recording, "textgrid", Interval("asi", *times[0]))
    page.goto(open_studio(recording.parent, tier="words").address + "#recording")
    button(page, "talk.wav").click()
    expect(page.locator(".part .marked")).to_have_text(["asi"])
    type_times(page, "1.5", "2")
    button(page.locator("#mark-as"), "asi").click()
    expect(page.locator(".part .marked")).to_have_count(2)
    copy = tmp_path / own.name
    copy.write_bytes(downloaded(page, button(page, "Save a copy of talk.TextGrid")))
    assert tiers_of(copy) == tiers_of(own) | {"confirmed": [(1.5, 2, "asi")], "spotted": []}
    button(page, "Close").click()
    expect(button(page, "talk.wav")).to_be_visible()
    assert recording.exists()
