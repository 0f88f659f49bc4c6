"""The exported folder in real browsers. `page` fails a test that asks another host."""

import shutil

import numpy as np
import pytest
import soxr
from playwright.sync_api import expect

from recognizer import Audio, Model
from recognizer.demo import synthetic_ink
from recognizer.hangul.synthesis import synthetic_syllables
from tests.live import scenes
from tests.web.commands import answers, nearly, run, write_drawings, write_wav
from tests.web.hosting import hosted

SHOWN = """() => {
  window.shown = [];
  const answer = document.getElementById("answer");
  new MutationObserver(() => shown.push(answer.textContent)).observe(answer, { childList: true });
}"""
HEAR = """async () => {
  const model = await (await import("./recognizer.js")).load("words.hmm");
  const decoded = async (name, rate) => new OfflineAudioContext(1, 1, rate)
    .decodeAudioData(await (await fetch(`../${name}`)).arrayBuffer());
  const [stream, words] = [await model.stream(44100, { falseAlarms: 5 }), []];
  const samples = (await decoded("scene.wav", 44100)).getChannelData(0);
  for (let at = 0; at < samples.length; at += 3000) {
    words.push(...(await stream.feed(samples.subarray(at, at + 3000))));
  }
  const clip = await model.recognize(await decoded("stereo.wav", 48000), { top: 1 });
  const refusal = await model.listen(() => {}, { wake: "?" }).catch((error) => error.message);
  return [[...words, ...(await stream.finish())], clip, refusal];
}"""
KEPT_BYTES = "async () => (await (await caches.match('runtime/bytecode')).blob()).size"
READ = """async ([name, drawings, connected]) => {
  const model = await (window[name] ??= (await import("./recognizer.js")).load(name));
  const options = { connected, top: 2 };
  return Promise.all(drawings.map((strokes) => model.recognize(strokes, options)));
}"""
ONE, SEVEN = [[[0, 0], [0, 50], [0, 100]]], [[[40, 0], [100, 0], [80, 50], [60, 100]]]
FOUR = [[[170, 0], [135, 60], [200, 60]], [[185, 10], [185, 100]]]


@pytest.fixture(scope="module")
def ink_site(models, tmp_path_factory):
    """The page is for gestures, under a name and with a label that look like markup."""
    folder = tmp_path_factory.mktemp("ink")
    model = Model.load(models / "gestures.hmm")
    labels = tuple(f"<b>{label}" for label in model.labels)
    Model(**{**vars(model), "labels": labels}).save(path := folder / "a&lt; #1.hmm")
    for name in ("pen-digits", "hangul", path):
        run("export", name, "--web", folder / "site")
    return folder / "site"


def test_speech_is_heard_as_the_command_hears_it(page, site, microphone):
    said, model = [scenes.WAKE, scenes.LAMP], site / "words.hmm"
    microphone.play(page, *(Audio(scenes.scene(word), scenes.RATE) for word in said))
    scene = soxr.resample(scenes.scene(1, scenes.ON, 1, scenes.OFF, 0.2), scenes.RATE, 44_100)
    word = soxr.resample(scenes.scene(scenes.LAMP), scenes.RATE, 48_000)
    scene = write_wav(site.parent / "scene.wav", scene, 44_100)
    clip = write_wav(site.parent / "stereo.wav", np.c_[word, -word], 48_000)
    with hosted(site.parent) as address:
        page.goto(f"{address}/{site.name}/")
        page.evaluate(SHOWN)
        page.get_by_role("button", name="Listen").click()
        page.wait_for_function("shown.length >= 2")
        page.get_by_role("button", name="Stop").click()
        expect(page.get_by_role("button", name="Listen")).to_be_enabled()
        live = [text.split()[0] for text in page.evaluate("shown")[:2]]
        assert live == scenes.labels(answers("spot", model, microphone.file)[0]["words"]) == said

        words, answer, refusal = page.evaluate(HEAR)  # now from the bytecode that was kept
        assert page.evaluate(KEPT_BYTES) > 1_000_000
    assert scenes.labels(words) == [scenes.ON, scenes.OFF]
    assert words == nearly(answers("spot", model, scene, *scenes.SLACK)[0]["words"])
    assert [answer] == nearly(answers("recognize", model, clip, "--top", 1))
    assert "'?'" in refusal


def test_ink_is_read_as_the_command_reads_it(page, ink_site, tmp_path):
    def as_lists(inks):
        return [[stroke.tolist() for stroke in ink.strokes] for ink in inks]

    shapes, syllables = synthetic_ink(1, 1, seed=1), synthetic_syllables(2)
    line = ONE + SEVEN + FOUR
    with hosted(ink_site, knows_wasm=False) as address:
        page.goto(address)
        expect(page.locator("#pad")).to_be_visible()
        for stroke in shapes.samples[0].strokes:
            draw(page, stroke, np.concatenate(shapes.samples[0].strokes))
        expect(page.locator("#answer")).to_contain_text(f"<b>{shapes.labels[0]} (")

        for name, drawings, connected in (
            ("a&lt; #1.hmm", as_lists(shapes.samples), False),
            ("pen-digits.hmm", [ONE, SEVEN, FOUR], False),
            ("pen-digits.hmm", [line[:count] for count in (1, 2, 3, 4, 2)], True),
            ("hangul.hmm", as_lists(syllables.samples), False),
        ):
            file = write_drawings(tmp_path / "ink.jsonl", drawings)
            options = ["--top", 2, *["--connected"] * connected]
            found = page.evaluate(READ, [name.replace("#", "%23"), drawings, connected])
            assert found == nearly(answers("recognize", ink_site / name, file, *options))
        assert scenes.labels(found) == [*syllables.labels]


def draw(page, stroke, whole):
    """With a pen in Chromium. Firefox's protocol has only the mouse."""
    box = page.locator("#pad").bounding_box()
    scale = 0.8 * box["height"] / np.ptp(whole, axis=0).max()
    first, *rest = ((stroke - whole.min(axis=0)) * scale + [box["x"] + 9, box["y"] + 9]).tolist()
    moves = [("Pressed", first), *(("Moved", point) for point in rest[::2]), ("Released", rest[-1])]
    is_chromium = page.context.browser.browser_type.name == "chromium"
    session = is_chromium and page.context.new_cdp_session(page)
    for kind, (x, y) in moves:
        if session:
            event = {"type": f"mouse{kind}", "x": x, "y": y, "button": "left", "pointerType": "pen"}
            session.send("Input.dispatchMouseEvent", event)
        else:
            page.mouse.move(x, y)
            {"Pressed": page.mouse.down, "Released": page.mouse.up}.get(kind, bool)()


@pytest.mark.browsers("chromium")
@pytest.mark.parametrize("lost", ["words.hmm", "runtime/pyodide.asm.wasm", "runtime/python.data"])
def test_a_file_that_was_not_uploaded_is_named(page, site, tmp_path, lost):
    (shutil.copytree(site, tmp_path / "site") / lost).unlink()
    with hosted(tmp_path / "site") as address:
        page.goto(address)
        expect(page.locator("#status")).to_contain_text(f"{lost}: HTTP 404")
