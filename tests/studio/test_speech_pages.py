"""Listening and marking a long recording, in a real browser."""

import numpy as np
import pytest
from playwright.sync_api import expect

from recognizer import Audio, load_corpus, load_sample, spot
from scripts.measurements.synthetic_sounds import synthetic_sound
from tests.studio.calls import add, retrained, send, state
from tests.studio.gestures import button
from tests.studio.voices import said, talk

# Presses Stop when 60 ms of quiet have been sent after a word that began after a second of it.
STOP_AFTER_A_WORD = """{
  const send = WebSocket.prototype.send;
  let [quiet, loud] = [0, 0];
  WebSocket.prototype.send = function (data) {
    send.call(this, data);
    if (data === "end") return;
    if (new Int16Array(data.buffer).every((value) => Math.abs(value) < 300)) quiet++;
    else [quiet, loud] = [0, loud || quiet >= 50 ? loud + 1 : 0];
    if (loud < 10 || quiet !== 3) return;
    window.wordsBeforeStop = document.querySelectorAll("#detections li").length;
    queueMicrotask(() => document.querySelector(".listening .record").click());
  };
}"""


@pytest.mark.browsers("chromium")  # Firefox tells Playwright of no WebSocket.
def test_a_false_alarm_is_kept_once_and_is_gone_after_retraining(page, spoken, microphone):
    microphone.play(page, said("mesa", 2), said("asi", 2), said("falo", 2), said("lumi", 2))
    page.context.grant_permissions(["microphone", "clipboard-read", "clipboard-write"])
    page.goto(f"{spoken.address}#train")
    expect(page.locator("#spotting > div")).not_to_be_empty()
    button(page, "Copy the listen command").click()
    expect(page.locator("#toast")).to_have_text("Copied")
    copied = page.evaluate("navigator.clipboard.readText()")
    assert copied == state(spoken)["training"]["commands"]["listen"]

    page.keyboard.press("3")
    button(page, "Keep listening").click()
    page.get_by_label("False alarms for each word").select_option("2")
    with page.expect_websocket() as socket:
        page.keyboard.press("Space")
    assert "false_alarms=2&" in socket.value.url
    words = page.locator("#detections li")
    button(words.filter(has_text="asi").last, "False alarm").wait_for()
    button(page, "Stop").click()
    row = words.filter(has_text="asi").last
    button(row, "False alarm").dblclick()
    expect(row).to_contain_text("Kept to reject")
    button(row, "Undo").click()
    button(row, "False alarm").click()
    expect(row).to_contain_text("Kept to reject")
    (kept,) = load_corpus(spoken.workspace.path).rejects
    assert state(spoken)["deleted"] == 0
    (word,) = (x for x in spot(spoken.trainer.own.model, kept.path) if x.label == "asi")
    assert (word.start, word.end) == pytest.approx((kept.start, kept.end), abs=0.1)

    button(page.locator("#outdated"), "Train again").click()
    expect(row).to_have_class("earlier")
    expect(button(words.filter(has_text="Kept to reject"), "Undo")).to_be_visible()
    spoken.delete("training")
    words = page.locator("#detections li:not(.earlier)")
    button(page, "Listen").click()
    words.filter(has_text="lumi").nth(1).wait_for()  # so the whole loop has been heard
    assert words.filter(has_text="asi").count() == 0
    # The browser begins to play at any phase of the network's steps, so each is tried too.
    sound = load_sample(kept.path)
    for milliseconds in range(0, 40, 5):
        later = Audio(np.pad(sound.samples, (sound.rate * milliseconds // 1000, 0)), sound.rate)
        assert "asi" not in {x.label for x in spot(spoken.trainer.own.model, later, 2)}


def test_stop_keeps_a_word_that_has_just_ended(page, spoken, microphone):
    microphone.play(page, said("lumi", 0))
    page.add_init_script(STOP_AFTER_A_WORD)
    page.goto(f"{spoken.address}#try")
    button(page, "Keep listening").click()
    button(page, "Listen").click()
    row = page.locator("#detections li").filter(has_text="lumi")
    expect(button(row, "False alarm")).to_be_visible()
    expect(button(page, "Listen")).to_be_visible()
    assert page.evaluate("wordsBeforeStop") == 0


def test_a_lasting_sound_is_shown_while_it_lasts_and_listed_once(page, spoken, microphone):
    for take in range(3):
        add(spoken, talk(synthetic_sound("hiss", 0, take))[0], "hiss")
    retrained(spoken)
    answer = send(spoken, "recognize", synthetic_sound("hiss", 0, 9)).raise_for_status().json()
    assert (answer["label"], len(answer["alternatives"])) == ("hiss", 3)
    microphone.play(page, said("lumi", 2), synthetic_sound("hiss", 0, 9, seconds=2.0))
    page.goto(f"{spoken.address}#try")
    button(page, "Keep listening").click()
    button(page, "Listen").click()
    page.get_by_text("Hearing hiss…").wait_for()
    hisses = page.locator("#detections li").filter(has_text="hiss")
    assert hisses.count() == 0
    hisses.wait_for()
    expect(page.get_by_text("Hearing hiss…")).to_have_count(0)
    assert hisses.count() == 1


def test_a_false_alarm_that_is_saved_late_is_no_longer_offered(page, spoken, microphone):
    microphone.play(page, said("lumi", 0))
    page.goto(f"{spoken.address}#try")
    page.get_by_label("Takes added here are by").fill("bob")
    button(page, "Keep listening").click()
    button(page, "Listen").click()
    row = page.locator("#detections li").last
    button(row, "False alarm").wait_for()
    button(page, "Stop").click()
    file = spoken.workspace.folder.path / "labels.json"
    whole = file.read_bytes()
    file.write_text("{")
    button(row, "False alarm").click()
    button(page, "Save again").wait_for()
    file.write_bytes(whole)
    button(page, "Save again").click()
    expect(row).to_contain_text("Kept to reject")
    assert state(spoken)["speakers"] == ["bob"]
