"""The page in a real browser, against the real command."""

import wave
from importlib.resources import files

import numpy as np
from playwright.sync_api import expect

from recognizer import Audio, Model, Recipe, load_corpus, load_sample, train
from recognizer.demo import synthetic_ink, synthetic_speech, write_ink, write_speech

MARKUP = '<img src=x onerror="alert(1)">'


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def add_classes(page, *names):
    for name in names:
        page.get_by_label("New class").fill(name)
        page.keyboard.press("Enter")
        expect(page.locator("#classes .class bdi").last).to_have_text(name)
    page.keyboard.press("Escape")


def draw(page, ink, pointer="mouse"):
    """Trace `ink` on the pad with the browser's own input events."""
    box = page.get_by_role("img", name="Drawing pad").bounding_box()
    points = np.concatenate(ink.strokes)
    scale = 0.8 * box["height"] / np.ptp(points, axis=0).max()
    corner = np.array([box["x"] + 100, box["y"] + 0.1 * box["height"]])
    session = page.context.new_cdp_session(page)
    for stroke in ink.strokes:
        picks = np.linspace(0, len(stroke) - 1, 14).round().astype(int)
        path = (corner + scale * (stroke[picks] - points.min(axis=0))).tolist()
        for phase, (x, y) in [(0, path[0]), *((1, point) for point in path[1:]), (2, path[-1])]:
            if pointer == "touch":
                event = {"type": ("touchStart", "touchMove", "touchEnd")[phase]}
                event["touchPoints"] = [{"x": x, "y": y}] if phase < 2 else []
                session.send("Input.dispatchTouchEvent", event)
            else:
                event = {"type": ("mousePressed", "mouseMoved", "mouseReleased")[phase]}
                event |= {"x": x, "y": y, "button": "left", "pointerType": pointer}
                session.send("Input.dispatchMouseEvent", event)
    session.detach()


def feed(microphone_file, *sounds):
    """Have the microphone play `sounds`, with a quiet room around each."""
    rate = sounds[0].rate
    parts = [np.pad(sound.samples, (rate // 2, rate // 2)) for sound in sounds]
    samples = np.concatenate([np.zeros(2 * rate), *parts, np.zeros(rate)])
    samples += np.random.default_rng(0).normal(0, 1e-3, len(samples))
    with wave.open(str(microphone_file), "wb") as file:
        file.setparams((1, 2, rate, 0, "NONE", ""))
        file.writeframes((samples.clip(-1, 1) * 32767).astype(np.int16).tobytes())


def of(corpus, label):
    return [x for x, name in zip(corpus.samples, corpus.labels, strict=True) if name == label]


def test_from_nothing_to_a_recogniser_of_drawings(page, run_studio, tmp_path):
    shapes, folder = synthetic_ink(writers=1, takes=4), tmp_path / "new"
    classes = {"../동그라미": "circle", MARKUP: "zigzag"}
    page.goto(run_studio(folder)[1])
    page.get_by_role("button", name="Drawn symbols").click()
    add_classes(page, *classes)
    page.keyboard.press("2")
    expect(page.locator("#train-advice")).to_contain_text("Too few takes")
    expect(button(page, "Train")).to_be_disabled()
    page.keyboard.press("1")

    for take, pointer in enumerate(["mouse", "pen", "touch"]):
        for name, shape in classes.items():
            expect(page.locator("#prompt")).to_have_text(f"Draw{name}Take {take + 1} of 5")
            draw(page, of(shapes, shape)[take], pointer)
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
    button(page, f"3 takes of {MARKUP} recognised as {MARKUP}").click()
    expect(page.locator("#cell .take")).to_have_count(3)
    with page.expect_download() as download:
        page.get_by_role("link", name="Download the model").click()
    assert set(Model.load(download.value.path()).labels) == set(classes)

    page.get_by_role("link", name="Try it").click()
    draw(page, of(shapes, "circle")[3])
    expect(page.locator("#alternatives bdi").first).to_have_text("../동그라미")
    expect(page.get_by_role("img", name="States in order")).to_be_visible()
    page.locator("#correction").get_by_role("button", name="../동그라미").click()
    expect(page.locator("#outdated")).to_contain_text("The takes have changed")
    assert load_corpus(folder).labels.count("../동그라미") == 4


def test_from_nothing_to_a_recogniser_of_words(page, run_studio, microphone_file, tmp_path):
    speech, folder = synthetic_speech(speakers=1, takes=4), tmp_path / "new"
    classes = {"نعم": "asi", "no": "lumi"}
    page.context.grant_permissions(["microphone"])
    feed(microphone_file, *(of(speech, w)[take] for take in range(3) for w in classes.values()))
    page.goto(run_studio(folder)[1])
    page.get_by_role("button", name="Spoken words").click()
    add_classes(page, *classes)
    page.get_by_label("Who is giving the takes?").fill("ann")
    page.get_by_label("Keep listening").check()
    page.keyboard.press("Space")
    page.wait_for_function("() => document.querySelector('meter').value > -40")
    expect(page.locator("#takes .take").nth(5)).to_be_visible()
    page.keyboard.press("Escape")
    with page.expect_response("**/sound") as sound:
        button(page, "Play take of no").first.click()
    assert sound.value.ok
    corpus = load_corpus(folder).subset(range(6))
    assert corpus.labels == (*classes,) * 3
    assert set(corpus.speakers) == {"ann"}
    assert all(0.8 < load_sample(clip).seconds < 2 for clip in corpus.samples)

    page.keyboard.press("t")
    expect(page.locator(".score")).to_contain_text("takes were recognised")
    feed(microphone_file, of(speech, "lumi")[3])
    page.keyboard.press("3")
    button(page, "Record").click()
    expect(page.locator("#alternatives bdi").first).to_have_text("no")
    expect(page.locator(".timeline .state").first).to_have_text("1")
    assert not (tmp_path / "cache").exists()


def test_a_denied_microphone_gets_advice(page, run_studio, tmp_path):
    page.goto(run_studio(write_speech(synthetic_speech(1, 1), tmp_path / "words"))[1])
    button(page, "Record").click()
    expect(page.get_by_role("alert")).to_contain_text("The microphone is blocked. Allow it")


def test_a_starter_is_tried_and_says_unknown(page, run_studio, microphone_file, tmp_path):
    speech = synthetic_speech(speakers=2, takes=2)
    (tmp_path / "starters").mkdir()
    train(speech.samples, speech.labels, "classic").save(tmp_path / "starters" / "commands.hmm")
    beep = 0.3 * np.sin(2 * np.pi * 2500 * np.arange(2400) / 16000)
    feed(microphone_file, Audio(beep, 16000))
    page.context.grant_permissions(["microphone"])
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


def test_a_word_is_found_between_pauses(page):
    source = files("recognizer.studio").joinpath("static/microphone.js").read_text("utf-8")
    script = f"(levels) => {{ {source.replace('export ', '')}; return findWord(levels) }}"

    def find(*runs):
        return page.evaluate(script, [level for level, blocks in runs for _ in range(blocks)])

    quiet, loud = (-70, 40), (-20, 20)
    assert find(quiet) is None
    assert find(quiet, (-10, 2), quiet) is None  # the click of a key
    assert find(quiet, loud, (-70, 10)) == {"start": 25, "stop": 75, "ended": False}
    assert find((-40, 40), loud, (-40, 30)) == {"start": 25, "stop": 75, "ended": True}
    assert find(loud, (-70, 15), loud, quiet) == {"start": 0, "stop": 70, "ended": True}
