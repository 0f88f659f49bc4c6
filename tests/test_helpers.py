"""Helper processes change nothing but the speed."""

import os
import subprocess
import sys
import time
from contextlib import closing
from pathlib import Path

import psutil
import pytest

from recognizer import InputError, load_corpus, train, workers
from recognizer.demo import synthetic_ink, synthetic_speech, write_speech
from recognizer.helpers import Helpers
from recognizer.training import shapes


@pytest.fixture
def words(tmp_path, monkeypatch):
    monkeypatch.setenv("RECOGNIZER_CACHE", "off")
    monkeypatch.setattr(workers, "_FEWEST_TO_DELEGATE", 1)
    return write_speech(synthetic_speech(speakers=3, takes=2), tmp_path / "words")


def process_of(_item):
    return os.getpid()


def test_long_work_goes_to_a_process_a_job_and_none_is_left():
    with workers.working(2) as two:
        assert set(two.delegate(process_of, range(3))) == {os.getpid()}
        helpers = set(two.delegate(process_of, range(50)))
    assert len(helpers) == 2 and not any(map(psutil.pid_exists, helpers))
    with workers.working(1) as one:
        assert set(one.delegate(process_of, range(50))) == {os.getpid()}


def endless(marker):
    marker.touch()
    time.sleep(600)


def test_an_interrupt_ends_long_work_at_once(tmp_path):
    with pytest.raises(KeyboardInterrupt), workers.working(2) as two:
        result = two.start(endless, tmp_path / "begun", long=True)
        while not (tmp_path / "begun").exists():
            time.sleep(0.01)
        raise KeyboardInterrupt
    with pytest.raises(ChildProcessError):
        result()


def test_a_judge_from_a_helper_is_the_same(tmp_path, monkeypatch):
    monkeypatch.setattr(shapes, "_MANY_DRAWINGS", 1)
    corpus = synthetic_ink(2, 1)
    for jobs in (1, 2):
        train(corpus.samples, corpus.labels, jobs=jobs).save(tmp_path / f"{jobs}.hmm")
    assert (tmp_path / "1.hmm").read_bytes() == (tmp_path / "2.hmm").read_bytes()


def test_helpers_give_the_same_model(words, monkeypatch):
    monkeypatch.chdir(words.parent)
    corpus = load_corpus(words.name)
    for jobs in (1, 2):
        train(corpus.samples, corpus.labels, jobs=jobs).save(f"{jobs}.hmm")
    assert Path("1.hmm").read_bytes() == Path("2.hmm").read_bytes()


def test_helpers_give_the_same_answers_and_the_same_errors(words):
    corpus = load_corpus(words)
    model = train(corpus.samples, corpus.labels, "classic", jobs=1)
    for odd in (words / "missing.wav", lambda: "not even a sample"):
        samples = [*corpus.samples, odd]
        results = model.recognize(samples, jobs=2)
        assert results == model.recognize(samples, jobs=1) and results[-1].error


def test_a_bad_file_is_named_from_a_helper(words):
    corpus = load_corpus(words)
    corpus.samples[3].path.write_bytes(b"RIFF")
    with pytest.raises(InputError, match=corpus.samples[3].path.name):
        train(corpus.samples, corpus.labels, jobs=2)


def test_an_error_comes_back_and_the_helper_goes_on():
    with closing(Helpers(1)) as helper:
        with pytest.raises(ZeroDivisionError):
            helper.call(divmod, 1, 0)
        assert helper.call(divmod, 7, 2) == (3, 1)


def test_a_helper_that_dies_is_an_error_and_not_a_hang():
    with closing(Helpers(1)) as helper:
        for _ in range(2):
            with pytest.raises(ChildProcessError, match="one job needs none"):
                helper.call(os._exit, 1)


def test_the_script_runs_once_and_nothing_in_the_current_folder_runs(tmp_path):
    (tmp_path / "corpus").mkdir()
    (tmp_path / "corpus" / "pickle.py").write_text("raise SystemExit('imported')")
    (tmp_path / "script.py").write_text(
        "import os, recognizer.helpers\n"
        "print(recognizer.helpers.Helpers(1).call(abs, -3), flush=True)\n"
        "os._exit(0)\n"  # as if killed: the output ends only when the helper has gone too
    )
    command = [sys.executable, tmp_path / "script.py"]
    done = subprocess.run(command, cwd=tmp_path / "corpus", capture_output=True, timeout=60)
    assert (done.stdout.split(), done.stderr) == ([b"3"], b"")
