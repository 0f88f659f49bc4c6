"""What a person would do on the page."""

from base64 import b64encode

import numpy as np
from playwright.sync_api import expect

from recognizer import Ink

LINE = Ink([[[0, 0], [5, 3], [9, 9]]])
_DROP = """(files) => {
  const dataTransfer = new DataTransfer();
  for (const [name, bytes] of files)
    dataTransfer.items.add(new File([Uint8Array.from(atob(bytes), (x) => x.charCodeAt(0))], name));
  document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true }));
}"""


def drop(page, files):
    """Drop files on the page, given as their bytes by name."""
    expect(page.locator("#corpus-name")).not_to_be_empty()
    page.evaluate(_DROP, [[name, b64encode(data).decode()] for name, data in files.items()])


def answer_dialog(page, text):
    page.get_by_role("dialog").get_by_label("Name", exact=True).fill(text)
    page.keyboard.press("Enter")


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def add_classes(page, *names):
    for name in names:
        page.get_by_label("New class").fill(name)
        page.keyboard.press("Enter")
        expect(page.locator("#classes .class bdi").last).to_have_text(name)


def pad_box(page):
    return page.get_by_role("img", name="Drawing pad").bounding_box()


def devtools(page):
    """Chromium's own protocol, which alone can send a pen, a lasting touch or any layout's keys."""
    return page.context.new_cdp_session(page)


def draw(page, ink=LINE, pointer="mouse"):
    """Trace `ink` on the pad with the browser's own input events."""
    box, points = pad_box(page), np.concatenate(ink.strokes)
    scale = 0.8 * box["height"] / np.ptp(points, axis=0).max()
    corner = np.array([box["x"] + 50, box["y"] + 0.1 * box["height"]])
    for stroke in ink.strokes:
        picks = np.unique(np.linspace(0, len(stroke) - 1, 14).round().astype(int))
        path = (corner + scale * (stroke[picks] - points.min(axis=0))).tolist()
        {"mouse": _by_mouse, "pen": _by_pen, "touch": _by_finger}[pointer](page, path)


def _by_mouse(page, path):
    page.mouse.move(*path[0])
    page.mouse.down()
    for point in path[1:]:
        page.mouse.move(*point)
    page.mouse.up()


def _by_pen(page, path):
    session = devtools(page)
    moves = [("Pressed", path[0]), *(("Moved", each) for each in path[1:]), ("Released", path[-1])]
    for kind, (x, y) in moves:
        event = {"type": f"mouse{kind}", "x": x, "y": y, "button": "left", "pointerType": "pen"}
        session.send("Input.dispatchMouseEvent", event)


def _by_finger(page, path):
    session = devtools(page)
    for number, point in enumerate(path):
        touch(session, "Move" if number else "Start", point)
    touch(session, "End")


def touch(session, phase, *points):
    event = {"type": f"touch{phase}", "touchPoints": [{"x": x, "y": y} for x, y in points]}
    session.send("Input.dispatchTouchEvent", event)


def of(corpus, label):
    return [x for x, name in zip(corpus.samples, corpus.labels, strict=True) if name == label]
