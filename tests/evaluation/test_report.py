import csv
import io
import json
import shutil

import numpy as np
import pytest
from matplotlib import font_manager
from rich.console import Console

from recognizer.corpus import Clip
from recognizer.evaluation import Evaluation
from recognizer.evaluation.report import write_report
from recognizer.evaluation.report.canvas import canvas
from recognizer.evaluation.report.plots import confusion_plot
from recognizer.evaluation.terminal import summary
from recognizer_features.samples import Audio, Ink
from tests.evaluation.made_up import answer, outcome

# matplotlib warns when it draws an empty box for a character.
pytestmark = pytest.mark.filterwarnings("error::UserWarning", "error::RuntimeWarning")

AWKWARD = ['"><b id=x>', r"$\oops{$", "[red]", "=1+1", "01", "../up", "{{7*7}}", "하나", "واحد"]
TONE = Audio(0.3 * np.sin(np.arange(24_000) / 20), 48_000)


@pytest.fixture(scope="module")
def awkward():
    samples = [TONE, Ink(([[5, 5]],)), np.ones((1, 3)), np.array([0, 7, 2]), Audio([0.0], 8000)]
    outcomes = [
        outcome(label, AWKWARD[i - 1], sample=samples[i % 5], source=label, speaker=label)
        for i, label in enumerate(AWKWARD)
    ]
    outcomes += [outcome("01", "01"), outcome("01", sample=Clip("gone.wav"), source="gone.wav")]
    return Evaluation(outcomes, {AWKWARD[1]: [answer("01")], "_silence_": [answer("01")]})


@pytest.fixture(scope="module")
def page(awkward, tmp_path_factory):
    return write_report(awkward, tmp_path_factory.mktemp("out") / "report", title=AWKWARD[0])


def read_table(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def test_the_files_hold_the_figures_and_no_label_names_one(awkward, page):
    assert all(path.name.startswith("report") for path in page.parent.glob("[!.]*"))
    assert list(page.parent.parent.iterdir()) == [page.parent]
    assert json.loads(page.with_suffix(".json").read_text()) == awkward.to_json()
    rows = read_table(page.with_name("report-samples.csv"))
    assert [row["truth"] for row in rows[2:9]] == ["[red]", "'=1+1", "'01", *AWKWARD[5:]]
    assert [row["correct"] for row in rows] == ["0"] * 9 + ["1", "0"]
    classes = {row["label"]: row for row in read_table(page.with_name("report-classes.csv"))}
    assert (classes["'01"]["samples"], classes["'01"]["precision"]) == ("3", "0.5")


def test_in_a_browser_labels_are_text_and_errors_play(awkward, page):
    if not (chromium := shutil.which("chromium")):
        pytest.skip("install chromium to test the report in a browser")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        tab = playwright.chromium.launch(executable_path=chromium).new_page()
        requests, complaints = [], []
        tab.on("request", lambda request: requests.append(request.url))
        tab.on("console", lambda message: complaints.append(message.text))
        tab.goto(page.as_uri())
        assert tab.title() == AWKWARD[0]
        assert tab.locator("#x").count() == 0
        assert tab.locator(".matrix th[scope=row]").all_inner_texts() == list(awkward.labels)
        assert tab.locator("figure").count() == 10
        seconds = tab.locator("audio").first.evaluate("a => a.play().then(() => a.duration)")
        assert seconds == pytest.approx(TONE.seconds, abs=0.01)
        assert tab.evaluate("[...document.images].map(i => i.naturalWidth > 0)") == [True, True]
        tab.set_viewport_size({"width": 390, "height": 800})
        assert tab.evaluate("document.documentElement.scrollWidth") <= 390
    assert [url for url in requests if not url.startswith("data:")] == [page.as_uri()]
    assert not complaints


def test_the_terminal_shows_markup_and_escapes_as_text():
    console = Console(file=io.StringIO(), width=100)
    console.print(summary(Evaluation([outcome("[red]:smile:", "\x1b[2J[/]")])))
    assert r"[red]:smile:  \x1b[2J[/]" in console.file.getvalue()


def test_thousands_of_classes_and_errors_make_a_small_report(tmp_path):
    long_sound = Audio(np.ones(16_000 * 30) / 2, 16_000)
    syllables = [chr(0xAC00 + number) for number in range(11_172)]
    wrong = [outcome(x, syllables[i - 1], sample=long_sound) for i, x in enumerate(syllables)]
    page = write_report(Evaluation([*wrong, wrong[-1]]), tmp_path)
    assert sum(path.stat().st_size for path in tmp_path.iterdir()) < 7e6
    assert "Most confused pairs" in page.read_text(encoding="utf-8")
    worst = read_table(tmp_path / "report-confusion.csv")[0]
    assert worst == {"truth": syllables[-1], "answer": syllables[-2], "samples": "2"}


@pytest.mark.parametrize(("answers", "accuracy"), [((), "0.0%"), (("a",), "100.0%")])
def test_a_test_with_nothing_right_or_nothing_wrong_has_a_report(answers, accuracy, tmp_path):
    page = write_report(Evaluation([outcome("a", *answers)]), tmp_path)
    assert f"<dt>Accuracy</dt><dd>{accuracy}</dd>" in page.read_text(encoding="utf-8")


def test_korean_and_arabic_are_drawn_when_there_is_a_font():
    if not any("CJK" in font.name for font in font_manager.fontManager.ttflist):
        pytest.skip("install the Noto CJK fonts to test Korean plots")
    with canvas(2, 1, AWKWARD) as page:
        assert [page.text(label) for label in AWKWARD] == AWKWARD


def test_without_a_font_labels_get_stand_ins_and_never_boxes(awkward, monkeypatch):
    fonts = [font for font in font_manager.fontManager.ttflist if "mpl-data" in font.fname]
    monkeypatch.setattr(font_manager.fontManager, "ttflist", fonts)
    with canvas(2, 1, ["하a"]) as page:
        assert (page.text("하a", stand_in="#3"), page.text("하a")) == ("#3", "<U+D558>a")
    assert confusion_plot(awkward).startswith(b"\x89PNG")
