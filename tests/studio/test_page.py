"""The page's own logic when things go wrong, in a real browser."""

import io
import json
import threading
import zipfile
from collections import defaultdict

import numpy as np
import pytest
from playwright.sync_api import expect

from recognizer import Audio, InputError, Model, load_corpus
from recognizer.demo import synthetic_ink, synthetic_speech, write_speech
from recognizer.studio.media import to_bytes
from tests.browsers import downloaded
from tests.studio.calls import REJECT, STROKE, add, class_id, counts, merge, rename, takes
from tests.studio.gestures import (
    add_classes,
    answer_dialog,
    button,
    devtools,
    draw,
    of,
    pad_box,
    touch,
)

# The next take reaches the disk, and its answer hangs until `loseAnswer()`.
WITHHOLD_ANSWER = """() => {
  const real = fetch;
  window.fetch = async (address, options) => {
    if (options.method !== "POST") return real(address, options);
    window.fetch = real;
    const lost = new Promise((_, reject) => (window.loseAnswer = () => reject(new TypeError())));
    await real(address, options);
    return lost;
  };
}"""
KEEP_TRACK = """() => {
  const open = navigator.mediaDevices.getUserMedia.bind(navigator.mediaDevices);
  navigator.mediaDevices.getUserMedia = (wanted) =>
    open(wanted).then((stream) => (([window.track] = stream.getTracks()), stream));
}"""
SOUND = Audio([0.1] * 800, 8000)


@pytest.fixture
def studio(open_studio, page, tmp_path):
    """The page, open on a corpus of drawings with one take each of "circle" and "square"."""
    client = open_studio(tmp_path / "shapes")
    for label in ("circle", "square"):
        add(client, STROKE, label)
    page.goto(client.address)
    expect(page.locator(".take")).to_have_count(2)
    return client


def draw_and_save(page, **how):
    draw(page, **how)
    page.keyboard.press("Enter")


def warns_of_leaving(page):
    return not page.evaluate("dispatchEvent(new Event('beforeunload', { cancelable: true }))")


def test_held_takes_are_saved_once_and_only_to_their_corpus(page, studio, open_studio, tmp_path):
    page.evaluate(WITHHOLD_ANSWER)
    assert not warns_of_leaving(page)
    draw(page)
    assert warns_of_leaving(page)
    page.keyboard.press("Enter")
    expect(page.locator("#saving")).to_contain_text("Still saving 1 take")
    expect(page.locator(".take")).to_have_count(3)
    page.evaluate("loseAnswer()")

    other = open_studio(tmp_path / "other", after=studio)
    draw_and_save(page)
    expect(page.locator("#unsaved")).to_contain_text("2 takes could not be saved")
    expect(page.locator("#trouble")).to_contain_text("another corpus")
    assert warns_of_leaving(page)
    assert not (tmp_path / "other").exists()

    studio = open_studio(tmp_path / "shapes", after=other)
    rename(studio, "square", "box")
    button(page, "Save again").dblclick()
    expect(page.locator(".take")).to_have_count(4)
    expect(page.locator("#unsaved")).to_be_hidden()
    assert counts(studio) == {"circle": 2, "box": 2}
    page.keyboard.press("u")
    expect(button(page, "Deleted 1")).to_be_visible()
    assert counts(studio) == {"circle": 2, "box": 1}


def test_a_refused_take_is_held_until_it_has_a_place(page, studio):
    file = studio.workspace.folder.path / "labels.json"
    whole = file.read_bytes()
    file.write_text("{")
    expect(page.locator("#trouble")).to_contain_text("labels.json")
    draw_and_save(page)
    expect(page.locator("#unsaved")).to_contain_text("1 take could not be saved")
    file.write_bytes(whole)
    studio.delete(f"classes/{class_id(studio, 'circle')}")
    button(page, "Choose a class").click()
    answer_dialog(page, "ring")
    expect(button(page, "ring 1")).to_be_visible()
    assert counts(studio) == {"square": 1, "ring": 1}


def test_a_drawing_belongs_to_the_class_that_was_asked_for(page, studio):
    page.get_by_label("Save when I pause").check()
    button(page, "circle 1").click()
    draw(page)
    button(page, "square 1").click()
    expect(button(page, "circle 2")).to_be_visible()

    box = pad_box(page)
    page.mouse.click(box["x"] + 30, box["y"] + 30)
    expect(page.locator(".capture .notice")).to_contain_text("only a dot")
    assert counts(studio) == {"circle": 2, "square": 1}
    page.keyboard.press("Enter")
    button(page, "Delete it").click()
    expect(button(page, "Deleted 1")).to_be_visible()


def test_labels_and_people_are_corrected(page, studio):
    # The second click of a double click comes once another take has moved under the pointer.
    page.locator(".delete").first.click()
    expect(page.locator(".take")).to_have_count(1)
    page.locator(".delete").dispatch_event("click", {"detail": 2})
    button(page, "Deleted 1").click()
    for old, typed, new in [
        ("square", "none of these", "None of these"),
        ("None of these", "cir", "circle"),
    ]:
        button(page, f"Relabel take of {old}").click()
        answer_dialog(page, typed)
        expect(page.locator(".relabel")).to_have_text(new)
    button(page, "Restore take of circle").click()

    button(page, "circle 2").click()
    assert counts(studio) == {"circle": 2, "square": 0}
    button(page, "by whom?").first.click()
    answer_dialog(page, "ann")
    expect(button(page, "by ann")).to_be_visible()
    button(page, "Rename or merge").click()
    answer_dialog(page, "square")
    expect(button(page, "square 2")).to_be_visible()
    button(page, "Undo").click()
    expect(page.locator("#takes-title")).to_have_text("Takes of circle")
    button(page, "Remove class").click()
    expect(button(page, "Deleted 2")).to_be_visible()
    button(page, "Undo").click()
    expect(button(page, "circle 2")).to_be_visible()
    assert [take["speaker"] for take in takes(studio)] == ["ann", None]


@pytest.mark.browsers("chromium")
def test_a_palm_leaves_no_mark_beside_a_pen(page, studio, tmp_path):
    session, box = devtools(page), pad_box(page)
    palm = box["x"] + box["width"] - 60, box["y"] + 100
    for rests in (False, True, False):  # before the pen, beside it, and between its strokes
        touch(session, "Start", palm)
        touch(session, "Move", (palm[0] + 20, palm[1]))
        if not rests:
            touch(session, "End")
        draw(page, pointer="pen")
        if rests:
            touch(session, "End")
    page.keyboard.press("Enter")
    draw_and_save(page, pointer="touch")  # A finger can make the next drawing.
    expect(page.locator(".take")).to_have_count(4)
    by_pen, by_finger = load_corpus(tmp_path / "shapes").samples[2:]
    assert (len(by_pen.strokes), len(by_finger.strokes)) == (3, 1)
    assert np.concatenate(by_pen.strokes)[:, 0].max() < box["width"] - 100


def test_a_drawing_follows_its_class_or_is_held(page, studio):
    add(studio, STROKE, "triangel")
    add(studio, STROKE, "triangle")
    button(page, "triangel 1").click()
    draw(page)
    merge(studio, "triangel", "triangle")
    expect(button(page, "triangle 2")).to_be_visible()
    page.keyboard.press("Enter")
    expect(button(page, "triangle 3")).to_be_visible()

    draw(page)
    studio.delete(f"classes/{class_id(studio, 'triangle')}")
    expect(button(page, "Deleted 3")).to_be_visible()
    expect(page.locator("#prompt")).to_contain_text("triangle")
    page.keyboard.press("Enter")
    expect(page.locator("#unsaved")).to_contain_text("That class has been removed")
    expect(page.locator("#prompt")).to_contain_text("circle")
    assert counts(studio) == {"circle": 1, "square": 1}


def test_listening_follows_a_merge_and_ends_with_a_removal(page, open_studio, microphone, tmp_path):
    microphone.play(page, Audio(0.3 * np.sin(np.arange(4000) / 3), 16000))
    studio = open_studio(tmp_path)
    studio.put("kind", json={"kind": "audio"})
    for label in ("no", "yse", "yes"):
        class_id(studio, label)
    page.goto(studio.address)
    button(page, "yse 0").click()
    page.get_by_label("Keep listening").check()
    page.keyboard.press("Space")
    merge(studio, "yse", "yes")
    expect(button(page, "yes 1")).to_be_visible()
    studio.delete(f"classes/{class_id(studio, 'yes')}")
    expect(button(page, "Record")).to_be_visible()
    assert counts(studio) == {"no": 0}


@pytest.mark.browsers("chromium")
def test_the_tap_after_a_quick_stroke_saves_it(page, studio):
    session, box = devtools(page), pad_box(page)
    for saved in range(3, 9):
        for step in range(6):
            touch(session, "Move" if step else "Start", (box["x"] + 50 + 90 * step, box["y"] + 99))
        touch(session, "End")
        save = button(page, "Save").bounding_box()
        page.touchscreen.tap(save["x"] + 20, save["y"] + 20)
        expect(page.locator(".take")).to_have_count(saved)


def test_a_removed_class_keeps_its_takes_and_is_back_after_a_restart(page, studio, open_studio):
    studio.delete(f"classes/{class_id(studio, 'circle')}")
    for names in ("square", "circle"), ("circle", "square"):
        rename(studio, *names).raise_for_status()
    merge(studio, "square", REJECT)
    studio = open_studio(studio.workspace.path, after=studio)
    page.reload()
    button(page, "Deleted 1").click()
    expect(page.locator(".relabel")).to_have_text("circle")
    page.get_by_text("Merged and removed classes").click()
    for label in ("circle", "square"):
        button(page, f"Bring back {label}").click()
        expect(button(page, f"{label} 1")).to_be_visible()
    expect(page.locator("#history")).to_be_hidden()


def test_messages_about_takes_are_true(page, open_studio, tmp_path):
    (tmp_path / "a.wav").write_bytes(to_bytes(SOUND))
    (tmp_path / "list.csv").write_text("path,label,speaker\na.wav,up,Ann\n")
    studio = open_studio(tmp_path / "list.csv")
    add(studio, SOUND, "up")
    page.goto(studio.address)
    button(page, "by Ann").click()
    answer_dialog(page, "")
    expect(page.locator("#toast")).to_contain_text("It is by Ann, as the corpus's own file says")
    button(page, "by whom?").click()
    answer_dialog(page, "ann")
    expect(button(page, "by Ann")).to_have_count(2)

    studio.delete(f"classes/{class_id(studio, 'up')}")
    add_classes(page, "Up")
    (tmp_path / "a.wav").unlink()
    button(page, "Deleted 2").click()
    button(page, "Restore take of up").last.click()
    expect(page.locator("#toast")).to_contain_text("cannot be restored, since a.wav is gone")
    button(page, "Restore take of up").first.click()
    expect(button(page, "Up 1")).to_be_visible()
    assert counts(studio) == {"Up": 1}


def test_a_dialog_keeps_a_name_that_could_not_be_saved(page, studio, open_studio):
    button(page, "circle 1").click()
    for opener, typed, shown in [
        ("Rename or merge", "ring", "ring 1"),
        ("by whom?", "<b>ann", "by <b>ann"),
        ("Relabel take of ring", "hoop", "hoop 1"),
    ]:
        button(page, opener).click()
        studio.stop()
        answer_dialog(page, typed)
        expect(page.get_by_role("dialog").get_by_role("alert")).to_contain_text("not answering")
        studio = open_studio(studio.workspace.path, after=studio)
        page.keyboard.press("Enter")
        expect(button(page, shown)).to_be_visible()
        expect(page.get_by_role("dialog")).to_be_hidden()


def test_a_model_is_downloaded_as_a_web_page(page, open_studio, trained_corpus, monkeypatch):
    arrived = threading.Event()

    def unreachable(packages):
        arrived.wait(60)
        raise InputError("cannot download the runtime")

    monkeypatch.setattr("recognizer.web.export.fetch", unreachable)
    studio = open_studio(trained_corpus)
    page.goto(f"{studio.address}#train")
    expect(page.locator("#privacy")).to_contain_text("the course of each class")
    (publish := button(page, "Use it in a web page")).click()
    expect(publish).to_be_disabled()
    assert counts(studio) == {"circle": 6, "zigzag": 6}, "the studio answers meanwhile"
    assert publish.is_disabled()
    arrived.set()
    expect(page.locator("#site").get_by_role("alert")).to_have_text("Cannot download the runtime.")

    # tests/web runs the real runtime.
    parts = defaultdict(bytes, {"package/python_stdlib.zip": b"PK\5\6" + bytes(18)})
    monkeypatch.setattr("recognizer.web.export.fetch", lambda packages: [parts, {}, parts])
    site = zipfile.ZipFile(io.BytesIO(downloaded(page, publish)))
    assert Model.load(site.extract("model.hmm", trained_corpus)).labels == ("circle", "zigzag")
    assert {"index.html", "recognizer.js", "PRIVACY.txt"} <= {*site.namelist()}
    expect(page.locator("#site").get_by_role("alert")).to_be_hidden()


def test_undo_says_so_when_the_bin_was_first(page, studio):
    draw_and_save(page)
    expect(page.locator(".take")).to_have_count(3)
    page.locator(".delete").first.click()
    expect(page.locator(".take")).to_have_count(2)
    page.keyboard.press("u")
    expect(page.locator("#toast")).to_contain_text("had been deleted already")


def test_train_tells_the_truth_on_a_phone(page, open_studio, trained_corpus):
    record = trained_corpus / "takes.studio" / "model.json"
    record.write_text(json.dumps(json.loads(record.read_text()) | {"results": None}))
    studio = open_studio(trained_corpus)
    page.set_viewport_size({"width": 320, "height": 664})
    page.goto(f"{studio.address}#train")
    expect(page.locator("#results")).to_contain_text("has not been measured")
    for label in ("arrow", "check", "+"):
        add(studio, of(synthetic_ink(1, 1), label)[0], label)
    button(page, "Train again").click()
    expect(page.locator("#results")).to_contain_text("A class needs two takes to be measured")
    assert "lacks" not in page.locator("#results").inner_text()
    page.locator(".matrix").evaluate("x => x.parentNode.scrollIntoView()")
    expect(page.get_by_text("Scroll sideways")).to_be_visible()
    expect(page.locator(".matrix [scope=col]").last).to_be_in_viewport(ratio=0.9)


def test_a_reload_keeps_the_chosen_model(page, open_studio, trained_corpus):
    page.goto(f"{open_studio(trained_corpus).address}#try")
    page.locator("#model").select_option("pen-digits")
    page.reload()
    expect(page.locator("#model")).to_have_value("pen-digits")


def test_a_microphone_that_is_unplugged_is_named(page, open_studio, microphone, tmp_path):
    microphone.play(page, Audio(np.zeros(16000), 16000))
    page.goto(open_studio(write_speech(synthetic_speech(1, 1), tmp_path)).address)
    page.evaluate(KEEP_TRACK)
    for _ in range(2):  # and is opened again
        button(page, "Record").click()
        expect(button(page, "Stop")).to_be_visible()
        page.evaluate("track.dispatchEvent(new Event('ended'))")
        expect(page.locator(".capture .notice")).to_have_text("The microphone was disconnected.")


def test_shortcuts_work_on_other_layouts(page, studio):
    def press(key, code):
        page.locator("body").dispatch_event("keydown", {"key": key, "code": code})

    for deleted, key in enumerate(["ع", "ㅕ", "Process"], 1):
        draw_and_save(page)
        press(key, "KeyU")
        expect(button(page, f"Deleted {deleted}")).to_be_visible()
    press("y", "KeyT")  # Dvorak's Y is not T.
    assert "#train" not in page.url
    press("٢", "Digit2")
    expect(page.locator("#view-train")).to_be_visible()


def test_training_is_followed_through_a_restart(page, studio, open_studio, monkeypatch, tmp_path):
    ended = threading.Event()
    monkeypatch.setattr("recognizer.studio.trainer.train_on", lambda *_: ended.wait(240))
    page.keyboard.press("t")
    expect(page.locator("#progress")).to_be_visible()
    studio.stop()
    ended.set()
    expect(page.locator("#trouble")).to_contain_text("not answering")
    expect(page.locator("#progress")).to_be_hidden()
    open_studio(tmp_path / "shapes", after=studio)
    expect(page.locator("#train-error")).to_contain_text("stopped before it had finished")
    expect(page.locator("#trouble")).to_be_hidden()
    expect(button(page, "Train")).to_be_enabled()


def test_try_tells_the_truth_on_a_phone(page, open_studio, trained_corpus, monkeypatch):
    studio = open_studio(trained_corpus)
    page.set_viewport_size({"width": 390, "height": 664})
    page.goto(f"{studio.address}#try")
    draw(page, of(synthetic_ink(2, 3), "circle")[0])
    expect(page.locator("#short-verdict .word")).to_have_text("circle")
    expect(page.locator("#short-verdict")).to_be_in_viewport(ratio=1)
    rename(studio, "circle", "ring")
    expect(page.locator("#correction button").first).to_have_text("ring")

    def fail(*_, **__):
        raise InputError("the takes are unusable")

    with monkeypatch.context() as patch:
        patch.setattr("recognizer.studio.trainer.train_on", fail)
        button(page, "Train again").click()
        expect(page.locator("#try-error")).to_have_text("The takes are unusable.")
    monkeypatch.setattr("recognizer.studio.trainer.crossval", fail)  # It only takes time here.
    button(page, "Train again").click()
    expect(page.locator("#alternatives bdi").first).to_have_text("ring")
    (trained_corpus / "takes.studio" / "model.hmm").unlink()
    expect(page.locator("#try-error")).to_contain_text("model.hmm is missing")


def test_the_microphone_is_blamed_only_when_it_is_denied(page, open_studio, tmp_path):
    studio = open_studio(write_speech(synthetic_speech(1, 1), tmp_path))
    page.goto(studio.address)
    button(page, "Record").click()
    expect(page.locator(".capture .notice")).to_contain_text("The microphone is blocked. Allow it")
    studio.stop()
    button(page, "Record").click()
    expect(page.locator(".capture .notice")).to_contain_text("not answering")
    page.locator(".play").first.click()
    expect(page.locator("#toast")).to_contain_text("not answering")
    page.get_by_label("New class").fill("typed while away")
    with page.expect_event("requestfailed", lambda request: "classes" in request.url):
        page.keyboard.press("Enter")
    expect(page.get_by_label("New class")).to_have_value("typed while away")
    open_studio(tmp_path, after=studio)
    expect(page.locator(".capture .notice")).to_contain_text("answering again")
    assert "not answering" not in page.locator("body").inner_text()


def test_space_records_after_naming_and_quick_words_are_doubted(
    page, open_studio, microphone, tmp_path
):
    beep = 0.3 * np.sin(np.arange(4000) / 3)
    microphone.play(page, Audio(np.concatenate([beep, np.zeros(5600), beep]), 16000))
    page.goto(open_studio(tmp_path).address)
    page.get_by_role("button", name="Spoken words").click()
    add_classes(page, "yse")
    page.keyboard.press("Space")
    expect(page.locator("#toast")).to_contain_text("That take of yse sounded like 2 words")
    button(page, "yse 1").click()
    button(page, "Rename or merge").click()
    answer_dialog(page, "yes")
    expect(button(page, "yes 1")).to_be_visible()
    page.keyboard.press("Space")
    expect(button(page, "yes 2")).to_be_visible()


def test_a_word_is_found_between_pauses(page, studio):
    script = "async (levels) => (await import('./microphone.js')).findWord(levels)"

    def find(*runs):
        word = page.evaluate(script, [level for level, blocks in runs for _ in range(blocks)])
        return word and tuple(word[key] for key in ("start", "stop", "parts", "ended"))

    quiet, loud = (-70, 40), (-20, 20)
    assert find(quiet) is None
    assert find(quiet, (-10, 2), quiet) is None  # the click of a key
    assert find(quiet, loud, (-70, 10)) == (25, 75, 1, False)
    assert find((-40, 40), loud, (-40, 30)) == (25, 75, 1, True)
    assert find(loud, (-70, 6), loud, quiet) == (0, 61, 1, True)  # a stop consonant
    assert find(loud, (-70, 15), loud, quiet) == (0, 70, 2, True)
