"""Reading a string of drawn symbols in Try."""

import numpy as np
import pytest
from playwright.sync_api import expect

from recognizer import Audio, Ink
from recognizer.demo import synthetic_ink, write_ink
from tests.studio.calls import retrained, send
from tests.studio.gestures import button, draw, of

SHAPES = synthetic_ink(writers=1, takes=4)


def line(*labels):
    """The symbols side by side, each from a take that the model has not seen."""
    strokes, left = [], 0.0
    for label in labels:
        symbol = of(SHAPES, label)[3].strokes
        points = np.concatenate(symbol)
        low, size = points.min(axis=0), np.ptp(points, axis=0).max()
        strokes += [(stroke - low) / size + (left, 0) for stroke in symbol]
        left += 1.5
    return Ink(strokes)


@pytest.fixture
def client(open_studio, tmp_path):
    taught = [
        at
        for name in ("circle", "+", "zigzag")
        for at in np.flatnonzero(np.array(SHAPES.labels) == name)[:3]
    ]
    studio = open_studio(write_ink(SHAPES.subset(taught), tmp_path / "ink.jsonl"), recipe="auto")
    retrained(studio)
    return studio


def test_each_symbol_comes_with_its_strokes(client):
    def read(ink, **query):
        symbols = send(client, "read", ink, **query).json()["symbols"]
        return [(each["label"], each["strokes"]) for each in symbols]

    ink = line("circle", "+", "zigzag")
    assert read(ink) == [("circle", [0]), ("+", [1, 2]), ("zigzag", [3])]
    assert read(line("zigzag", "circle")) == [("zigzag", [0]), ("circle", [1])]
    leftward = Ink([ink.strokes[at] for at in (3, 1, 2, 0)])
    assert read(leftward, right_to_left=1) == [("zigzag", [0]), ("+", [1, 2]), ("circle", [3])]
    assert "the model reads ink" in send(client, "read", Audio([0.1] * 800, 8000)).text


def test_the_pad_marks_each_symbol_and_follows_an_undo(page, client):
    page.goto(f"{client.address}#try")
    button(page, "A string").click()
    draw(page, line("circle", "+", "zigzag"))
    expect(page.locator(".pad text")).to_have_text(["circle", "+", "zigzag"])
    expect(page.locator(".symbol").nth(1)).to_contain_text("strokes 2, 3")
    expect(page.locator("#verdict")).to_be_in_viewport(ratio=1)
    colours = page.locator(".pad path").evaluate_all(
        "all => all.map(x => getComputedStyle(x).stroke)"
    )
    assert [colours.index(each) for each in colours] == [0, 1, 1, 3]
    button(page, "Undo stroke").click()
    expect(page.locator(".pad text")).to_have_text(["circle", "+"])
    button(page, "One symbol").click()
    expect(page.get_by_role("img", name="States in order")).to_be_visible()
    assert page.locator(".pad text").count() == 0
