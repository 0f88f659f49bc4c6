"""Listening and marking a long recording, in a real browser."""

from base64 import b64encode

import pytest
from playwright.sync_api import expect

from recognizer import load_corpus, load_sample, spot
from recognizer.studio.media import to_bytes
from tests.studio.calls import counts, state
from tests.studio.gestures import button, feed
from tests.studio.voices import said, talk

DROP = """async (bytes) => {
  const dataTransfer = new DataTransfer();
  dataTransfer.items.add(new File([Uint8Array.from(atob(bytes), (x) => x.charCodeAt(0))], "a.wav"));
  document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true }));
}"""


def test_a_false_alarm_is_kept_once_and_is_gone_after_retraining(page, spoken, microphone_file):
    feed(page, microphone_file, said("mesa", 2), said("asi", 2), said("falo", 2), said("lumi", 2))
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
    expect(words).to_have_count(0)
    spoken.delete("training")
    button(page, "Listen").click()
    words.filter(has_text="lumi").first.wait_for()
    # What was marked is the taught word itself, so it is refused only on the same grid of steps,
    # and the browser begins to play at any moment.
    assert "asi" not in {x.label for x in spot(spoken.trainer.own.model, kept.path, 2)}


def test_a_dropped_recording_is_marked_and_searched(page, open_studio, tmp_path):
    audio, times = talk(*map(said, ("asi", "asi", "mesa", "asi", "asi"), (0, 1, 0, 2, 3)))
    client = open_studio(tmp_path / "new")
    page.goto(client.address)
    page.get_by_role("button", name="Spoken words").wait_for()
    page.evaluate(DROP, b64encode(to_bytes(audio)).decode())
    box = page.get_by_role("img", name="Waveform").bounding_box()
    for time, then in zip(times[0], (page.mouse.down, page.mouse.up), strict=True):
        page.mouse.move(box["x"] + box["width"] * time / audio.seconds, box["y"] + 50)
        then()
    button(page, "A new word…").click()
    page.get_by_role("dialog").get_by_label("Name").fill("asi")
    page.keyboard.press("Enter")
    expect(page.locator(".part .marked")).to_have_text(["asi"])
    seconds = load_sample(load_corpus(tmp_path / "new").samples[0]).seconds
    assert seconds == pytest.approx(said("asi", 0).seconds, abs=0.03)
    for name, time in zip(("start", "end"), times[1], strict=True):
        page.locator(f"#stretch [name={name}]").fill(f"{time:.2f}")
    page.keyboard.press("Enter")
    button(page.locator("#mark-as"), "asi").click()
    expect(page.locator(".part .marked")).to_have_count(2)

    button(page, "Find more").click()
    hits = page.locator("#hits li")
    with page.expect_response("**/sound?*") as sound:
        button(hits.nth(1), "Play").click()
    assert sound.value.ok
    button(hits.first, "Yes").dblclick()
    expect(page.locator(".part .marked")).to_have_count(3)
    button(hits.first, "No").click()
    expect(page.locator(".part .refused")).to_have_count(1)
    assert (counts(client), state(client)["rejects"]) == ({"asi": 3}, 1)
    page.reload()
    expect(page.locator("#hits-summary")).to_contain_text("4 stretches marked")
