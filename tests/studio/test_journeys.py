"""The page in a real browser, against the real command."""

import numpy as np
from playwright.sync_api import expect

from recognizer import Audio, Model, Recipe, load_corpus, load_sample, train
from recognizer.demo import synthetic_ink, synthetic_speech, write_ink
from tests.browsers import downloaded
from tests.studio.gestures import add_classes, button, draw, of

MARKUP = '<img src=x onerror="alert(1)">'


def test_from_nothing_to_a_recogniser_of_drawings(page, run_studio, tmp_path):
    shapes, folder = synthetic_ink(writers=1, takes=4), tmp_path / "new"
    classes = {"../동그라미": "circle", MARKUP: "zigzag"}
    page.goto(run_studio(folder)[1])
    page.get_by_role("button", name="Drawn symbols").click()
    add_classes(page, *classes)
    page.keyboard.press("Escape")
    page.keyboard.press("2")
    expect(page.locator("#train-advice")).to_contain_text("Too few takes")
    expect(button(page, "Train")).to_be_disabled()
    page.keyboard.press("1")

    for take in range(3):
        for name, shape in classes.items():
            expect(page.locator("#prompt")).to_have_text(f"Draw{name}Take {take + 1} of 5")
            draw(page, of(shapes, shape)[take])
            page.keyboard.press("Enter")
    expect(page.locator("#takes .take")).to_have_count(6)
    page.reload()
    expect(page.locator("#takes .take")).to_have_count(6)
    assert load_corpus(folder).labels == (*classes,) * 3
    assert page.locator("main img").count() == 0

    button(page, f"Delete take of {MARKUP}").first.click()
    expect(page.locator("#takes .take")).to_have_count(5)
    assert len(load_corpus(folder)) == 5
    button(page, "Deleted 1").click()
    button(page, f"Restore take of {MARKUP}").click()
    expect(page.locator("#takes .take")).to_have_count(0)

    page.keyboard.press("t")
    cell = page.get_by_role("button", name=f"of {MARKUP} recognised as {MARKUP}")
    cell.click()
    expect(page.locator("#cell .take")).to_have_count(int(cell.inner_text()))
    expect(page.locator(".matrix [scope=col]").last).to_have_text("Unknown")
    (tmp_path / "new.hmm").write_bytes(downloaded(page, button(page, "Download the model")))
    assert set(Model.load(tmp_path / "new.hmm").labels) == set(classes)

    page.get_by_role("link", name="Try it").click()
    draw(page, of(shapes, "circle")[3])
    expect(page.locator("#alternatives bdi").first).to_have_text("../동그라미")
    expect(page.get_by_role("img", name="States in order")).to_be_visible()
    page.locator("#correction").get_by_role("button", name="../동그라미").click()
    expect(page.locator("#outdated")).to_contain_text("The takes have changed")
    assert load_corpus(folder).labels.count("../동그라미") == 4


def test_from_nothing_to_a_recogniser_of_words(page, run_studio, microphone, tmp_path):
    speech, folder = synthetic_speech(speakers=1, takes=4), tmp_path / "new"
    classes = {"نعم": "asi", "no": "lumi"}
    microphone.play(page, *(of(speech, w)[take] for take in range(3) for w in classes.values()))
    page.goto(run_studio(folder)[1])
    page.get_by_role("button", name="Spoken words").click()
    add_classes(page, *classes)
    page.get_by_label("Who is giving the takes?").fill("ann")
    page.get_by_label("Keep listening").check()
    page.keyboard.press("Space")
    page.wait_for_function("() => document.querySelector('meter').value > -40")
    expect(page.locator("#takes .take").nth(5)).to_be_visible()
    page.keyboard.press("Escape")
    with page.expect_response("**/sound?*") as sound:
        button(page, "Play take of no").first.click()
    assert sound.value.ok
    corpus = load_corpus(folder).subset(range(6))
    assert corpus.labels == (*classes,) * 3
    assert set(corpus.speakers) == {"ann"}
    assert all(0.8 < load_sample(clip).seconds < 2 for clip in corpus.samples)

    page.keyboard.press("t")
    expect(page.locator(".score")).to_contain_text("takes were recognised")
    microphone.play(page, of(speech, "lumi")[3])
    page.keyboard.press("3")
    button(page, "Record").click()
    expect(page.locator("#alternatives bdi").first).to_have_text("no")
    expect(page.locator(".timeline .state").first).to_have_text("1")
    assert not (tmp_path / "cache").exists()


def test_a_starter_is_tried_and_says_unknown(page, run_studio, microphone, tmp_path):
    speech = synthetic_speech(speakers=2, takes=2)
    (tmp_path / "starters").mkdir()
    train(speech.samples, speech.labels, "classic").save(tmp_path / "starters" / "commands.hmm")
    beep = 0.3 * np.sin(2 * np.pi * 2500 * np.arange(2400) / 16000)
    microphone.play(page, Audio(beep, 16000))
    page.goto(run_studio(tmp_path / "new")[1])
    page.get_by_role("link", name="try a starter model").click()
    expect(page.locator("#model option")).to_have_text(["Starter: commands"])
    button(page, "Record").click()
    expect(page.locator("#alternatives li")).to_have_count(5)
    assert page.locator("#verdict .word").inner_text() == "Unknown"
    assert not (tmp_path / "new").exists()


def test_an_alignment_names_its_units(page, run_studio, tmp_path):
    shapes = synthetic_ink(writers=1, takes=2)
    (tmp_path / "units.txt").write_text("".join(f"{x} {x}-a {x}-b\n" for x in set(shapes.labels)))
    recipe = Recipe.of("classic", units=str(tmp_path / "units.txt"))
    (tmp_path / "starters").mkdir()
    train(shapes.samples, shapes.labels, recipe).save(tmp_path / "starters" / "hangul.hmm")
    page.goto(run_studio(tmp_path / "new")[1] + "#try")
    draw(page, of(shapes, "circle")[0])
    page.locator("#alternatives").get_by_role("button", name="circle").click()
    expect(page.locator(".trace .unit")).to_have_text(["circle-a", "circle-b"])


def test_a_crash_loses_no_take(page, run_studio, tmp_path):
    shapes = synthetic_ink(writers=1, takes=1)
    file = write_ink(shapes, tmp_path / "shapes.jsonl")
    process, address = run_studio(file)
    page.goto(address)
    button(page, "Relabel take of zigzag").click()
    page.get_by_role("dialog").get_by_role("button", name="check").click()
    expect(button(page, "Relabel take of check")).to_have_count(2)
    button(page, "circle 1").click()
    draw(page, of(shapes, "arrow")[0])
    page.keyboard.press("Enter")
    page.keyboard.press("u")
    expect(button(page, "Deleted 1")).to_be_visible()
    process.kill()
    process.wait()
    draw(page, of(shapes, "circle")[0])
    page.keyboard.press("Enter")
    expect(page.locator("#unsaved")).to_contain_text("1 take could not be saved")

    run_studio(file, port=address.split(":")[2].strip("/"))
    button(page, "Save again").click()
    expect(button(page, "circle 2")).to_be_visible()
    assert load_corpus(file).labels[-2:] == ("check", "circle")
