"""Worker processes change nothing but the speed."""

import itertools
import logging
import os
import signal
import subprocess
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path

import psutil
import pytest

from recognizer import Grammar, InputError, Model, Recipe, load_corpus, train
from recognizer.api.transcription import transcribe_all
from recognizer.demo import synthetic_ink, synthetic_speech, write_speech
from recognizer.evaluation import crossval
from recognizer.modalities.ink import prototypes as shapes
from recognizer.model import extraction
from recognizer.progress import track
from recognizer.runtime import process_pool, workers
from recognizer.runtime.process_pool import ProcessPool


@pytest.fixture
def words(tmp_path, monkeypatch):
    monkeypatch.setenv("RECOGNIZER_CACHE", "off")
    monkeypatch.setattr(extraction, "_TASKS_TO_SHARE", 1)
    return write_speech(synthetic_speech(speakers=3, takes=2), tmp_path / "words")


@pytest.fixture
def answered(monkeypatch):
    """What the processes really returned. Threads take over silently, and give the same model."""
    values, submit = [], ProcessPool._submit

    def watched(pool, function, *arguments):
        future = submit(pool, function, *arguments)
        if function is process_pool._answer:
            future.add_done_callback(lambda done: done.exception() or values.append(done.result()))
        else:  # or the caller would be through with so small a corpus before a process joined in
            future.exception(60)
        return future

    monkeypatch.setattr(ProcessPool, "_submit", watched)
    return values


def shared_out(jobs, function, items, *shared):
    with workers.working(jobs) as pool:
        return list(pool.map(function, items, *shared, on="processes"))


def process_of(_item):
    time.sleep(0.005)
    return os.getpid()


def test_many_tasks_are_shared_with_other_processes_and_nothing_is_left(
    answered, tmp_path, monkeypatch
):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    (other,) = set(shared_out(2, process_of, range(50))) - {os.getpid()}
    assert not psutil.pid_exists(other) and not [*tmp_path.glob("recognizer-*")]
    assert 0 < len(answered) < 50
    assert set(shared_out(1, process_of, range(50))) == {os.getpid()}


def test_nothing_waits_for_a_process_that_is_not_ready():
    with workers.working(2) as two:
        two.map(time.sleep, [600], on="processes")
        assert list(two.map(pow, range(500), 2, on="processes")) == [n * n for n in range(500)]


def wait_for_another_process(number, folder):
    (folder / str(os.getpid())).touch()
    while len([*folder.iterdir()]) < 2:
        time.sleep(0.01)
    return os.getpid()


def test_two_long_items_take_a_process_each(tmp_path):
    assert len(set(shared_out(2, wait_for_another_process, range(2), tmp_path))) == 2


class Counted:
    pickled = 0

    def __reduce__(self):
        Counted.pickled += 1
        return int, ()


def first(item, _shared):
    return process_of(item), item


def test_what_tasks_share_is_sent_once_and_results_keep_their_order(answered):
    processes, items = zip(*shared_out(3, first, range(600), Counted()), strict=True)
    assert items == tuple(range(600)) and len(set(processes)) == 3
    assert Counted.pickled == 1


def test_kept_workers_serve_every_call_within(answered):
    def others():
        return set(shared_out(2, process_of, range(50))) - {os.getpid()}

    with workers.keeping_workers(2):
        kept = others()
        assert len(kept) == 1 and others() == kept
    assert not any(map(psutil.pid_exists, kept)) and others().isdisjoint(kept)


def endless(marker):
    marker.with_name("pid").write_text(str(os.getpid()))
    marker.with_name("pid").rename(marker)
    time.sleep(600)


def test_an_interrupt_ends_long_work_at_once(tmp_path):
    with pytest.raises(KeyboardInterrupt), workers.working(2) as two:
        two.map(endless, [tmp_path / "begun"], on="processes")
        while not (tmp_path / "begun").exists():
            time.sleep(0.01)
        raise KeyboardInterrupt
    assert not psutil.pid_exists(int((tmp_path / "begun").read_text()))


def test_prototypes_from_a_process_are_the_same(tmp_path, monkeypatch, answered):
    monkeypatch.setattr(shapes, "_MANY_DRAWINGS", 1)
    corpus = synthetic_ink(2, 1)
    for jobs in (1, 2):
        train(corpus.samples, corpus.labels, jobs=jobs).save(tmp_path / f"{jobs}.hmm")
    assert (tmp_path / "1.hmm").read_bytes() == (tmp_path / "2.hmm").read_bytes()
    assert answered


def test_processes_give_the_same_model(words, monkeypatch, answered):
    monkeypatch.chdir(words.parent)
    corpus = load_corpus(words.name)
    for jobs in (1, 2):
        train(corpus.samples, corpus.labels, jobs=jobs).save(f"{jobs}.hmm")
    assert Path("1.hmm").read_bytes() == Path("2.hmm").read_bytes()
    assert answered


def test_processes_give_the_same_answers_and_the_same_errors(words, answered):
    corpus = load_corpus(words)
    model = train(corpus.samples, corpus.labels, "classic", jobs=1)
    for odd in (words / "missing.wav", lambda: "not even a sample"):
        samples = [*corpus.samples, odd]
        results = model.recognize(samples, jobs=2)
        assert results == model.recognize(samples, jobs=1) and results[-1].error
    assert answered


@pytest.mark.skipif(not Path("/dev/fd").is_dir(), reason="descriptors have no paths here")
def test_a_file_that_only_the_caller_has_open_is_read(words, answered):
    corpus = load_corpus(words)
    model = train(corpus.samples, corpus.labels, "classic", jobs=1)
    with corpus.samples[0].path.open("rb") as file:
        results = model.recognize([*corpus.samples, f"/dev/fd/{file.fileno()}"], jobs=2)
    assert results[-1].label == results[0].label and not results[-1].error


def test_a_bad_file_is_named_from_a_worker(words, answered):
    corpus = load_corpus(words)
    corpus.samples[3].path.write_bytes(b"RIFF")
    with pytest.raises(InputError, match=corpus.samples[3].path.name):
        train(corpus.samples, corpus.labels, jobs=2)


def die_unless_in(process):
    return process if os.getpid() == process else os._exit(1)


def test_whatever_fails_in_a_worker_is_done_here(monkeypatch, answered):
    here = os.getpid()
    assert shared_out(2, process_of, [None]) != [here]
    assert shared_out(2, die_unless_in, [here] * 9) == [here] * 9
    assert shared_out(2, process_of, [threading.Lock()]) == [here]
    assert shared_out(2, first, [0], threading.Lock()) == [(here, 0)]
    with pytest.raises(ZeroDivisionError):
        shared_out(2, divmod, [1], 0)
    for executable in (None, "/missing/python", "/an/application"):
        monkeypatch.setattr(sys, "executable", executable)
        assert shared_out(2, process_of, [None]) == [here]


def noisy(_item):
    print("printed", flush=True)
    logging.getLogger("recognizer.some").warning("about %d things", 3)
    return os.getpid()


def test_a_worker_may_print_and_its_warnings_arrive(tmp_path, monkeypatch, caplog, answered):
    (tmp_path / "sitecustomize.py").write_text("print('Banner', end='', flush=True)")
    monkeypatch.syspath_prepend(tmp_path)
    with workers.keeping_workers(2):
        assert shared_out(2, noisy, [0]) == shared_out(2, noisy, [0]) != [os.getpid()]
    assert caplog.record_tuples == [("recognizer.some", logging.WARNING, "about 3 things")] * 2


def test_a_script_with_no_guard_and_its_own_classes_runs_once(tmp_path):
    (tmp_path / "corpus").mkdir()
    for module in ("pickle", "signal", "loky"):
        (tmp_path / "corpus" / f"{module}.py").write_text("raise SystemExit('imported')")
    (tmp_path / "script.py").write_text(
        "import os\n"
        "from recognizer.runtime.workers import working\n"
        "class Name(str): pass\n"
        'code = Name(\'__import__("time").sleep(0.01) or __import__("os").getpid()\')\n'
        "with working(2) as two:\n"
        "    done = two.map(eval, iter(lambda: code, None), on='processes')\n"
        "    print(any(process != os.getpid() for process in done))\n"
    )
    command = [sys.executable, tmp_path / "script.py"]
    done = subprocess.run(command, cwd=tmp_path / "corpus", capture_output=True, timeout=60)
    assert (done.stdout.split(), done.stderr) == ([b"True"], b"")


def test_a_busy_worker_ends_when_its_caller_is_killed(tmp_path):
    work = (
        "import os, pathlib, time; pathlib.Path('pid').write_text(str(os.getpid()));"
        "os.rename('pid', 'begun'); time.sleep(600)"
    )
    script = (
        "import time; from recognizer.runtime.workers import Workers;"
        f"two = Workers(2); two.map(exec, [{work!r}], on='processes'); time.sleep(600)"
    )
    environment = os.environ | {"TMPDIR": str(tmp_path)}
    with subprocess.Popen([sys.executable, "-c", script], cwd=tmp_path, env=environment) as caller:
        while not (tmp_path / "begun").exists() and caller.poll() is None:
            time.sleep(0.01)
        worker = psutil.Process(int((tmp_path / "begun").read_text()))
        caller.kill()
    with suppress(psutil.NoSuchProcess):
        for _ in range(6000):
            if worker.status() == psutil.STATUS_ZOMBIE:
                break
            time.sleep(0.01)
        else:
            pytest.fail("the worker is still at work")
    assert not [*tmp_path.glob("recognizer-*")]


def reporting_for_ever(marker):
    for _ in track(itertools.count(), "for ever", 10**9):
        marker.touch()
        time.sleep(0.01)


def test_an_interrupt_ends_the_callers_own_share_at_its_next_report(tmp_path):
    def interrupt_once_begun():
        while not (tmp_path / "begun").exists():
            time.sleep(0.01)
        signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)

    threading.Thread(target=interrupt_once_begun).start()
    with pytest.raises(KeyboardInterrupt), workers.working(2) as two:
        next(two.map(reporting_for_ever, [tmp_path / "begun"] * 5, on="processes"))


def test_folds_and_strings_from_processes_are_the_same(answered):
    corpus, recipe = synthetic_ink(3, 1), Recipe.of("classic")
    one, two = (crossval(corpus, recipe, by="writer", jobs=jobs) for jobs in (1, 2))
    assert [each.answer for each in one.outcomes] == [each.answer for each in two.outcomes]
    assert [each.source for each in two.outcomes] == list(corpus.sources)
    assert answered
    answered.clear()
    model, samples = Model.load("pen-digits"), [*corpus.samples, "missing.json"]
    one, two = ([*transcribe_all(model, samples, Grammar.loop(model.labels), n)] for n in (1, 2))
    assert one[:-1] == two[:-1] and str(one[-1]) == str(two[-1])
    assert isinstance(two[-1], InputError) and answered
