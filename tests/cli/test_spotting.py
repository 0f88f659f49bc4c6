"""`spot`, its page, learning from ticked hits, and scoring by time, on synthetic speech."""

import json
import os
import re
import shutil
import signal
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import soxr

from recognizer import Audio, Clip, KeywordStream, Model, load_corpus, progress, spot, spot_files
from recognizer.api import scanning
from recognizer.api.spotting import lowest_setting
from recognizer.api.training import train_on
from recognizer.corpus import Interval, fingerprint, load_recordings, load_sample
from recognizer.corpus.annotations import write_annotations
from recognizer.corpus.annotations.label_files import LabelFile
from recognizer.corpus.audio.codec import wav_bytes
from recognizer.corpus.tables.spreadsheets import csv_bytes
from recognizer.demo import synthetic_speech
from recognizer.demo.speech import RATE
from recognizer.modalities.speech.context import in_context
from recognizer.model.extraction import Source
from recognizer.runtime.workers import Workers
from recognizer.training.examples import extract_examples
from recognizer.training.job import Job
from tests.browsers import downloaded
from tests.transcripts import tiers_of, write_transcript

AWKWARD = '=1+1 "<b id=x>'
NAMES = {"asi": AWKWARD}
TAUGHT = (AWKWARD, "lumi")


def record(path, corpus, indices):
    """The takes one after another, with a label file."""
    labels, at = [], 0
    for index in indices:
        stop, label = at + len(corpus.samples[index].samples), corpus.labels[index]
        labels.append(Interval(NAMES.get(label, label), at / RATE, stop / RATE))
        at = stop
    path.parent.mkdir(exist_ok=True)
    samples = np.concatenate([corpus.samples[index].samples for index in indices])
    path.write_bytes(wav_bytes(Audio(samples, RATE)))
    write_annotations(path.with_suffix(".txt"), path, {"words": labels})


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder, speech = tmp_path_factory.mktemp("spotting"), synthetic_speech(1, 6)
    record(folder / "teach/first.wav", speech, range(12))
    record(folder / "field/monday.wav", speech, range(12, 24))
    record(folder / "field/=tuesday.wav", speech, range(24, 30))
    record(folder / "talk/other.wav", speech, [31, 32, 33])  # with one word that is not other
    train_on(load_corpus(folder / "teach", only=TAUGHT), jobs=1).save(folder / "words.hmm")
    return folder


@pytest.fixture(scope="module")
def model(files):
    return Model.load(files / "words.hmm")


def lines(printed):
    return [json.loads(line) for line in printed.out.splitlines()]


@pytest.mark.parametrize("format", ["audacity", "textgrid", "eaf", "csv"])
def test_words_are_found_and_written_and_bad_files_stop_nothing(run, files, tmp_path, format):
    (tmp_path / "empty").mkdir()
    (tmp_path / "broken.wav").write_bytes(b"no sound")
    out = tmp_path / "out"
    bad = tmp_path / "empty", tmp_path / "broken.wav", "absent.wav"
    line = f"spot words.hmm --json --jobs 2 --format {format} --annotations"
    printed = run(line, out, *bad, "field/=tuesday.wav", status=1)
    *errors, good = lines(printed)
    assert [each["error"].split(": ")[0] for each in errors] == [*map(str, bad)]
    assert "times real time" in printed.err

    said = [i for i in load_recordings(files / "field")[0].intervals if i.label in TAUGHT]
    assert [word["label"] for word in good["words"]] == [each.label for each in said]
    for word, each in zip(good["words"], said, strict=True):
        assert each.start < (word["start"] + word["end"]) / 2 < each.end
    (written,) = out.glob("[!.]*")
    shutil.copy("field/=tuesday.wav", out)
    (back,) = load_recordings(written if format == "csv" else out)
    assert [(i.label, i.start, i.end) for i in back.intervals] == [
        (word["label"], word["start"], word["end"]) for word in good["words"]
    ]


@pytest.mark.parametrize(("format", "own"), [("textgrid", "other.TextGrid"), ("eaf", "linked.eaf")])
def test_a_recordings_own_file_is_copied_with_one_more_tier(run, files, tmp_path, format, own):
    recording, own = Path(shutil.copy(files / "talk/other.wav", tmp_path)), tmp_path / own
    write_annotations(own, recording, {"mine": [Interval("x", 0, 1)]}, format)
    before = own.read_bytes()
    run(f"spot words.hmm --format {format} --annotations", tmp_path / "out", recording)
    tiers = LabelFile(tmp_path / "out" / f"other{own.suffix}").tiers()
    labels = {
        tier.name: [each.label for each in tier.intervals] for tier in tiers if tier.intervals
    }
    assert labels == {"mine": ["x"], "spotted": ["lumi"]}
    assert own.read_bytes() == before


def test_align_and_spot_lose_none_of_each_others_labels(run, files, tmp_path):
    options = "--format textgrid --annotations"
    run(f"align words.hmm talk/other.wav --text lumi {options}", tmp_path)
    run(f"spot words.hmm talk/other.wav {options}", tmp_path)
    names = [tier.name for tier in LabelFile(tmp_path / "other.TextGrid").tiers()]
    assert names == ["words", "states", "spotted"]
    namesake = shutil.copy(files / "talk/other.wav", tmp_path)
    for command in ("align words.hmm --text lumi", "spot words.hmm"):
        refusal = run(f"{command} {options}", tmp_path, namesake, status=1)
        assert (refusal.out, "another recording" in refusal.err) == ("", True)


def test_a_label_file_of_the_users_is_kept_unless_forced(run, tmp_path):
    (own := tmp_path / "other.txt").write_text("0\t1\tmine\n")
    assert "--force" in run("spot words.hmm talk --annotations", tmp_path, status=1).err
    assert "mine" in own.read_text()
    assert "lumi" in run("spot words.hmm talk --force --annotations", tmp_path).out
    assert "lumi" in own.read_text()


@pytest.mark.parametrize(
    "line",
    [
        "spot pen-digits talk",
        "spot words.hmm talk --false-alarms 0",
        "spot words.hmm talk --format eaf",
        "spot words.hmm talk --annotations out --format doc",
        "evaluate words.hmm field --background talk --threshold 0.5",
        "evaluate words.hmm field --background field",
        "adapt words.hmm -o new.hmm",
    ],
)
def test_wrong_usage_is_refused(run, line):
    assert run(line, status=2).err.startswith("error: ")


def test_a_recording_in_pieces_gives_the_words_of_one_pass(model, files, tmp_path, monkeypatch):
    samples = soxr.resample(load_sample(files / "field/monday.wav").samples, RATE, 22_050)
    (path := tmp_path / "long.wav").write_bytes(wav_bytes(Audio(samples, 22_050)))
    whole = list(spot(model, path))
    monkeypatch.setattr(scanning, "_PIECE", 1)
    monkeypatch.setattr(scanning, "_BEFORE", 3)
    monkeypatch.setattr(scanning, "_AFTER", 1)
    heard = []
    with progress.listening(lambda *report: heard.append(report)):
        (scan,) = spot_files(model, [path], jobs=2)
    assert len(whole) == len(scan.words) == 4
    for one, other in zip(whole, scan.words, strict=True):
        assert vars(other) == pytest.approx(vars(one), abs=0.002)
    assert scan.seconds == pytest.approx(len(samples) / 22_050)
    done = [done for description, done, _ in heard if description == "Seconds searched"]
    assert done == sorted(done)
    assert len(set(done)) > 4


def test_a_cluster_finds_the_same_even_when_a_worker_is_killed(model, files, monkeypatch):
    from distributed import Client, LocalCluster

    options = {"host": "127.0.0.1", "scheduler_port": 0, "dashboard_address": None}
    monkeypatch.setattr(scanning, "_TASK", 1)
    with LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster:
        monkeypatch.chdir(files)  # where the workers are not
        local = list(spot_files(model, ["talk", "field"], jobs=1))
        scans = spot_files(model, ["talk", "field"], scheduler=cluster.scheduler_address)
        first = next(scans)
        with Client(cluster, set_as_default=False) as client:
            holder = next(worker for worker, keys in client.has_what().items() if keys)
            os.kill(client.run(os.getpid)[holder], getattr(signal, "SIGKILL", signal.SIGTERM))
        assert [first, *scans] == local
    assert all(scan.words for scan in local)


@pytest.mark.parametrize("way", ["manifest", "--reject"])
def test_a_hit_called_wrong_is_neither_spotted_nor_recognised(run, model, files, tmp_path, way):
    recording = files / "field/monday.wav"
    wrong, *_ = found = list(spot(model, recording))
    manifest = tmp_path / "checked.csv"
    manifest.write_text(f"path,label,start,end\n{recording},_reject_,{wrong.start},{wrong.end}\n")
    run("adapt words.hmm -o", tmp_path / "new.hmm", *[way][way == "manifest" :], manifest)
    adapted = Model.load(tmp_path / "new.hmm")
    for setting in 0.5, 1000:
        left = list(spot(adapted, recording, setting))
        assert not [w for w in left if wrong.start <= (w.start + w.end) / 2 <= wrong.end]
        assert all(word in left for word in found if word.label != wrong.label)
    assert adapted.recognize([Clip(recording, wrong.start, wrong.end)])[0].label is None
    assert adapted.counts.tolist() == model.counts.tolist()


def test_a_cut_is_taught_with_the_frames_that_it_has_in_its_recording(model, files):
    path, frontend = files / "field/monday.wav", model.pipeline.frontend
    samples = [Clip(path, 4.5, 4.9), Clip(files / "talk/other.wav")]
    sources = [Source(sample, "", fingerprint(sample)) for sample in samples]
    job = Job(replace(model.recipe, copies=1), model.labels, model.pipeline, Workers(), 0)
    alone = extract_examples(sources, np.arange(2), "audio", frontend, job.recipe, job.workers, 0)
    heard, whole = in_context(job, alone).sequences, frontend.extract(load_sample(path))[225:245]
    assert np.vecdot(heard[0], whole).min() > 0.99 > np.vecdot(alone.sequences[0], whole).min()
    assert abs(len(heard[1]) - 20) <= 4
    np.testing.assert_array_equal(heard[2], alone.sequences[2])


def test_a_word_beside_a_thing_to_reject_is_still_found(run, model, files, tmp_path):
    recording = files / "field/monday.wav"
    word = list(spot(model, recording))[1]
    manifest = tmp_path / "checked.csv"
    manifest.write_text(f"path,label,start,end\n{recording},_reject_,{word.end},{word.end + 0.6}\n")
    run("adapt words.hmm -o", tmp_path / "new.hmm", manifest)
    assert word in spot(Model.load(tmp_path / "new.hmm"), recording)


def test_a_model_that_cannot_spot_says_that_rejects_alone_teach_it_nothing(run):
    assert "reads ink" in run("adapt pen-digits --reject talk -o new.hmm", status=1).err


def test_verdicts_on_the_page_become_a_manifest_to_learn_from(run, files, tmp_path, page):
    field = Path(shutil.copytree(files / "field", tmp_path / "private/field"))
    (field / "broken.wav").write_bytes(b"no sound")
    run("spot words.hmm --report", report := tmp_path / "report", field, status=1)
    assert not [f for f in report.glob("report*.*") if "private" in f.read_text(encoding="utf-8")]

    requests, complaints = [], []
    page.on("request", lambda request: requests.append(request.url))
    page.on("console", lambda message: complaints.append(message.text))
    page.goto((report / "report.html").as_uri())
    assert page.locator("#x").count() == 0
    assert page.locator(".caveat").inner_text().startswith("broken.wav: ")
    hits = json.loads(page.locator("#data").text_content())["hits"]
    assert [hit["confidence"] for hit in hits] == sorted(hit["confidence"] for hit in hits)
    assert page.locator("img").evaluate("i => i.decode().then(() => i.naturalWidth)") > 100
    page.keyboard.press("c")
    page.wait_for_function("() => document.querySelector('[style*=--played]')")
    page.get_by_label("Word", exact=True).select_option(AWKWARD)
    for key in "yun":
        page.keyboard.press(key)
    page.keyboard.type("aaf")
    page.get_by_text("Yes to the rest").click()
    page.reload()
    assert page.locator(".tally").inner_text() == "2 confirmed, 1 refused, 3 hits to go"

    _, nudged, _ = (hit for hit in hits if hit["label"] == AWKWARD)
    for typed, manifest in ("", field / "checked.csv"), (f"{field}/", tmp_path / "checked.csv"):
        page.locator(".root input").fill(typed)
        manifest.write_bytes(downloaded(page, page.locator("#save")))
        corpus = load_corpus(manifest)
        assert (corpus.labels, len(corpus.rejects)) == ((AWKWARD, AWKWARD), 1)
        times = corpus.samples[0].start + 0.04, corpus.samples[0].end - 0.02
        assert times == pytest.approx((nudged["start"], nudged["end"]), abs=1e-3)
    page.set_viewport_size({"width": 390, "height": 800})
    assert page.evaluate("document.documentElement.scrollWidth") <= 390

    (field / "broken.wav").unlink()
    assert len(load_corpus(field)) == 18, "the manifest does not spoil the folder that it is in"
    assert "Adapted to 2 samples" in run("adapt words.hmm -o", tmp_path / "new.hmm", manifest).out

    # The next round offers only what is open, and its manifest has both rounds.
    run("spot words.hmm --report", report, field, "--checked", manifest)
    page.reload()
    assert page.locator(".queue bdi").all_inner_texts() == ["lumi"] * 3
    page.keyboard.press("o")
    page.get_by_role("dialog").get_by_label("Name").fill("=new")
    page.keyboard.press("Enter")
    page.locator(".root input").fill("")
    (field / "checked.csv").write_bytes(downloaded(page, page.locator("#save")))
    corpus = load_corpus(field / "checked.csv")
    assert (corpus.labels, len(corpus.rejects)) == ((AWKWARD, AWKWARD, "=new"), 1)
    assert '"\'=new"' in (field / "checked.csv").read_text()
    assert all(url.startswith(("blob:", report.as_uri())) for url in requests)
    assert not complaints


@pytest.mark.parametrize("format", ["eaf", "textgrid"])
def test_a_review_goes_into_a_copy_of_the_transcript(run, model, files, tmp_path, format):
    recording = Path(shutil.copy(files / "field/monday.wav", tmp_path))
    marked, right, wrong, left = spot(model, recording)
    own = write_transcript(recording, format, replace(marked, label=f"{marked.label.upper()},"))
    before = own.read_bytes()
    rows = [
        (recording.name, label, word.start, word.end)
        for label, word in [(marked.label, marked), (right.label, right), ("_reject_", wrong)]
    ]
    (tmp_path / "checked.csv").write_bytes(csv_bytes(("path", "label", "start", "end"), rows))
    line, out = f"spot words.hmm --json --format {format} --annotations", tmp_path / "found"
    run(line, out, recording)
    (scan,) = lines(run(line, out, recording, "--checked", tmp_path / "checked.csv"))

    *_, last = scan["words"]
    assert not [x for x in scan["words"] if x["start"] < wrong.start + 0.1 < x["end"]], "learned"
    assert last["start"] == pytest.approx(left.start, abs=0.1)
    assert tiers_of(out / own.name) == tiers_of(own) | {
        "confirmed": [(round(right.start, 3), round(right.end, 3), right.label)],
        "spotted": [
            (round(last["start"], 3), round(last["end"], 3), f"lumi ({last['confidence']:.2f})")
        ],
    }
    assert own.read_bytes() == before


@pytest.mark.parametrize("refusal", ["_reject_", "_Unknown_"])
def test_a_refused_hit_that_is_found_again_is_not_offered(
    run, model, files, tmp_path, monkeypatch, refusal
):
    monkeypatch.setattr("recognizer.api.training.adapt", lambda model, *_, **__: model)
    recording = Path(shutil.copy(files / "field/monday.wav", tmp_path))
    wrong, right, *left = spot(model, recording)
    rows = [
        (recording.name, y, x.start, x.end) for x, y in [(wrong, refusal), (right, right.label)]
    ]
    (manifest := tmp_path / "checked.csv").write_bytes(
        csv_bytes(("path", "label", "start", "end"), rows)
    )
    outputs = "--annotations", tmp_path / "found", "--report", tmp_path / "hits"
    for _ in range(2):  # The same command serves each round.
        run("spot words.hmm --checked", manifest, *outputs, recording)
    (tier,) = LabelFile(tmp_path / "found/monday.txt").tiers()
    assert [x.start for x in tier.intervals] == pytest.approx([x.start for x in (right, *left)])
    page = (tmp_path / "hits/report.html").read_text(encoding="utf-8")
    hits = json.loads(re.search(r'"application/json">(.*)</script>', page)[1])["hits"]
    assert sorted(hit["start"] for hit in hits) == [x.start for x in left]


def test_a_verdict_that_cannot_be_learned_is_still_written_back(run, model, files, tmp_path):
    recording = Path(shutil.copy(files / "field/monday.wav", tmp_path))
    (tmp_path / "blank.wav").write_bytes(wav_bytes(Audio(np.zeros(RATE), RATE)))
    word, *_ = spot(model, recording)
    rows = [(recording.name, word.label, word.start, word.end), ("blank.wav", "lumi", 0.2, 0.6)]
    (manifest := tmp_path / "checked.csv").write_bytes(
        csv_bytes(("path", "label", "start", "end"), rows)
    )
    out = tmp_path / "found"
    printed = run(
        "spot words.hmm --checked", manifest, "--annotations", out, tmp_path / "blank.wav"
    )
    assert "it is silent" in printed.err
    assert (out / "blank.txt").read_text().split() == ["0.200000", "0.600000", "lumi"]


def test_label_files_are_scored_by_time(run, files, tmp_path):
    shutil.copy(files / "field/monday.wav", tmp_path)
    said = list(load_recordings(files / "field")[1].intervals)
    # Of the two "lumi", one gets another label and one none. Then "nofu" is called one.
    said[2], said[4] = replace(said[2], label="other"), replace(said[4], label="lumi")
    del said[8]
    write_annotations(tmp_path / "monday.txt", tmp_path / "monday.wav", {"words": said})
    printed = run("evaluate words.hmm --json", tmp_path)
    (result,) = lines(printed)
    fields = "hits", "misses", "false_alarms", "recall", "precision"
    assert [result["words"]["lumi"][field] for field in fields] == [0, 1, 2, 0, 0]
    assert [result[field] for field in fields] == [2, 1, 2, 2 / 3, 0.5]
    assert (result["unlabelled"], result["seen_in_training"]) == (1, 0)
    assert "1 false alarm(s) lie where nothing is labelled" in printed.err
    assert [*lines(run("evaluate words.hmm --json --only lumi", tmp_path))[0]["words"]] == ["lumi"]
    assert "accuracy" in lines(run("evaluate words.hmm --json --by-sample", tmp_path))[0]
    assert "4 of the labelled words were in the training" in run("evaluate words.hmm teach").err


def test_the_background_gives_false_alarms_an_hour_and_a_curve(run, model, files, tmp_path):
    takes = synthetic_speech(1, 3)
    for take, label in zip(takes.samples[14:16], takes.labels[14:16], strict=True):
        (folder := tmp_path / "takes" / label).mkdir(parents=True)
        (folder / "take.wav").write_bytes(wav_bytes(take))
    report = tmp_path / "report"
    printed = run("evaluate words.hmm --background talk --report", report, tmp_path / "takes")
    assert "talk/other.wav" in printed.out.replace(os.sep, "/")
    result = json.loads((report / "report.json").read_text())
    hours = load_sample(files / "talk/other.wav").seconds / 3600
    assert (result["samples"], result["recall"], result["precision"]) == (1, 1, 1)
    assert result["words"]["lumi"]["false_alarms_per_hour"] == pytest.approx(1 / hours)
    assert result["false_alarms_per_word_hour"] == pytest.approx(1 / hours / 2)
    assert 0 < result["delay"]["median"] < 0.8
    for point in result["curve"][::4]:
        alarms = len(list(spot(model, files / "talk/other.wav", point["setting"])))
        assert point["false_alarms_per_word_hour"] == pytest.approx(alarms / hours / 2)
    page = (report / "report.html").read_text(encoding="utf-8")
    assert 'src="report-recordings/1.wav"' in page
    assert (report / "report-recordings/1.wav").exists()
    assert str(tmp_path) not in page
    assert str(files) not in page


def test_latency_and_lowest_setting_are_those_of_a_real_stream(model, files):
    samples, stream = load_sample(files / "talk/other.wav").samples, KeywordStream(model, RATE)
    chunks = enumerate(np.split(samples, range(320, len(samples), 320)), 1)
    count, word = next(
        (count, words[0]) for count, chunk in chunks if (words := stream.feed(chunk))
    )
    (scan,) = spot_files(model, [files / "talk/other.wav"])
    assert count * 0.02 == pytest.approx(word.end + scan.delays[0], abs=0.001)

    vague = replace(model, rejection=replace(model.rejection, sharpness=0.1))
    word = max(spot(vague, Audio(samples, RATE), 5), key=lambda word: word.score)
    assert word in spot(vague, Audio(samples, RATE), lowest_setting(word) * 1.01)
    assert word not in spot(vague, Audio(samples, RATE), lowest_setting(word) * 0.99)
