import csv
import io
import json
import re
import shutil
from pathlib import Path

import numpy as np
import pytest
from matplotlib import font_manager
from rich.console import Console

from recognizer import Model
from recognizer.corpus import Clip, load_corpus, load_rejects
from recognizer.demo import synthetic_speech, write_speech
from recognizer.evaluation import Evaluation, evaluate
from recognizer.evaluation.report import write_report
from recognizer.evaluation.report.canvas import canvas
from recognizer.evaluation.report.plots import confusion_plot
from recognizer.evaluation.report.relative_paths import with_relative_paths
from recognizer.evaluation.report.terminal import summary
from recognizer_features.samples import Audio, Ink
from tests.evaluation.made_up import answer, outcome

# matplotlib warns when it draws an empty box for a character.
pytestmark = pytest.mark.filterwarnings("error::UserWarning", "error::RuntimeWarning")

AWKWARD = ['"><b id=x>', r"$\oops{$", "[red]", "=1+1", "01", "../up", "{{7*7}}", "하나", "واحد"]
LINES_OF_COMMANDS = """names => names.filter(name => name.innerText.startsWith("command"))
    .map(name => name.getClientRects().length)"""
TONE = Audio(0.3 * np.sin(np.arange(24_000) / 20), 48_000)


@pytest.fixture(scope="module")
def awkward():
    samples = [TONE, Ink(([[5, 5]],)), np.ones((1, 3)), np.array([0, 7, 2]), Audio([0.0], 8000)]
    outcomes = [
        outcome(label, AWKWARD[i - 1], sample=samples[i % 5], source=label, speaker=label)
        for i, label in enumerate(AWKWARD)
    ]
    outcomes += [outcome("01", "01"), outcome("01", sample=Clip("gone.wav"), source="gone.wav")]
    accepted = [outcome("_silence_", "01", source="hum.json")]
    return Evaluation(
        outcomes, {AWKWARD[1]: [answer("01")], "_silence_": [answer("01")]}, 0, accepted
    )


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


def test_in_a_browser_labels_are_text_and_errors_play(awkward, page, browser):
    tab, requests, complaints = browser.new_page(), [], []
    tab.on("request", lambda request: requests.append(request.url))
    tab.on("console", lambda message: complaints.append(message.text))
    tab.goto(page.as_uri())
    assert tab.title() == AWKWARD[0]
    assert tab.locator("#x").count() == 0
    assert tab.locator(".matrix th[scope=row]").all_inner_texts() == list(awkward.labels)
    assert tab.locator("figure").count() == 11
    assert "hum.json" in tab.locator("#accepted-1").inner_text()
    seconds = tab.locator("audio").first.evaluate("a => a.play().then(() => a.duration)")
    assert seconds == pytest.approx(TONE.seconds, abs=0.01)
    assert tab.evaluate("[...document.images].map(i => i.naturalWidth > 0)") == [True, True]
    tab.set_viewport_size({"width": 390, "height": 800})
    assert tab.evaluate("document.documentElement.scrollWidth") <= 390
    assert all(url.startswith(("data:", page.parent.as_uri())) for url in requests)
    assert not complaints


def test_on_a_phone_names_are_whole_and_every_mistake_leads_to_its_samples(browser, tmp_path):
    labels = [f"command{number}" for number in range(18)]
    outcomes = [outcome(a, b, source=f"{a}-{b}", speaker=a) for a in labels for b in labels]
    outcomes += [outcome(labels[5], labels[9], confidence=0.1)] * 9
    tab = browser.new_page(viewport={"width": 390, "height": 800})
    tab.goto(write_report(Evaluation(outcomes), tmp_path).as_uri())
    assert tab.evaluate("document.documentElement.scrollWidth") <= 390
    assert set(tab.locator("td.text bdi").evaluate_all(LINES_OF_COMMANDS)) == {1}
    assert tab.locator(".sideways").is_visible()

    tab.locator(".pairs a").first.click()
    assert "command5 taken for command9 10" in tab.locator(":target").inner_text()
    assert tab.locator(":target figure:visible").count() == 4
    tab.locator(":target").get_by_text("6 more").click()
    assert tab.locator(":target figure:visible").count() == 10
    assert tab.locator(".miss a").count() == 18 * 17
    assert tab.locator(".group:visible").count() == 12
    tab.locator(".miss a").last.click()
    assert "command17-command16" in tab.locator(":target").inner_text()
    assert tab.locator(":target").is_visible()
    tab.set_viewport_size({"width": 1200, "height": 800})
    assert not tab.locator(".sideways").is_visible()


@pytest.mark.parametrize("named", [True, False])
def test_a_report_holds_no_place_on_this_machine_and_its_page_no_voice(tmp_path, named):
    private = tmp_path / "ann smith"
    words = write_speech(synthetic_speech(1, 1), private / "words")
    first = min(words.rglob("*.wav"))
    first.with_name("broken.wav").write_bytes(first.read_bytes()[:60])
    noise = Path(shutil.copytree(max(words.iterdir()), private / "noise"))
    corpus, rejects = load_corpus(words), {str(noise): load_rejects(noise)}
    result = evaluate(Model.load("commands"), corpus, rejects=rejects, threshold=0, jobs=1)
    page = write_report(result, tmp_path / "report", corpora=[words] if named else [])

    for file in page.parent.glob("report*.*"):
        assert b"ann smith" not in file.read_bytes(), file.name
    rows = read_table(page.with_name("report-samples.csv"))
    expected = {path.relative_to(words).as_posix() for path in words.rglob("*.wav")}
    assert {row["source"] for row in rows} == expected
    text = page.read_text(encoding="utf-8")
    assert f"noise/{min(noise.iterdir()).name}" in text
    recordings = {page.parent / name for name in re.findall(r'<audio[^>]* src="([^"]*)"', text)}
    assert len(recordings) == len(corpus)  # the broken file has none, and the noise has one
    assert recordings == set(page.parent.glob("report-recordings/*.wav"))

    write_report(Evaluation([outcome("a", "a")]), page.parent)
    assert not list(page.parent.rglob("*.wav"))


def test_files_outside_the_corpus_keep_only_their_own_folder(tmp_path):
    places = ["corpus/audio/a.wav", "corpus/../private/far/b.wav", "more/test.jsonl:7"]
    outcomes = [outcome("a", "a", source=str(tmp_path / place)) for place in places]
    corpora = [tmp_path / "corpus" / "list.csv", tmp_path / "more" / "test.jsonl"]
    relative = with_relative_paths(Evaluation(outcomes), corpora).outcomes
    assert [o.source for o in relative] == ["corpus/audio/a.wav", "far/b.wav", "more/test.jsonl:7"]


def test_the_terminal_shows_markup_and_escapes_as_text():
    console = Console(file=io.StringIO(), width=100)
    console.print(summary(Evaluation([outcome("[red]:smile:", "\x1b[2J[/]")])))
    assert r"[red]:smile:  \x1b[2J[/]" in console.file.getvalue()


def test_thousands_of_classes_and_errors_make_a_small_report(tmp_path):
    long_sound = Audio(np.ones(16_000 * 30) / 2, 16_000)
    syllables = [chr(0xAC00 + number) for number in range(11_172)]
    wrong = [outcome(x, syllables[i - 1], sample=long_sound) for i, x in enumerate(syllables)]
    page = write_report(Evaluation([*wrong, wrong[-1]]), tmp_path)
    assert sum(path.stat().st_size for path in tmp_path.iterdir()) < 3e6
    assert sum(path.stat().st_size for path in tmp_path.rglob("*.wav")) < 17e6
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
