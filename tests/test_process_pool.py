"""Worker processes change nothing but the speed."""

import itertools
import logging
import os
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import CancelledError
from contextlib import closing, suppress
from pathlib import Path

import psutil
import pytest

from recognizer import Grammar, InputError, Model, Recipe, load_corpus, train
from recognizer.api.transcription import transcribe_all
from recognizer.demo import synthetic_ink, synthetic_speech, write_speech
from recognizer.evaluation import crossval
from recognizer.modalities.ink import prototypes as shapes
from recognizer.progress import track
from recognizer.runtime import process_pool, workers
from recognizer.runtime.process_pool import WorkerProcess


@pytest.fixture
def words(tmp_path, monkeypatch):
    monkeypatch.setenv("RECOGNIZER_CACHE", "off")
    monkeypatch.setattr(workers, "_FEWEST_TO_DELEGATE", 1)
    return write_speech(synthetic_speech(speakers=3, takes=2), tmp_path / "words")


@pytest.fixture
def answered(monkeypatch):
    """What the processes really returned. Threads take over silently, and give the same model."""
    values, submit, offer = [], WorkerProcess._submit, WorkerProcess.offer

    def watched(process, function, *arguments):
        future = submit(process, function, *arguments)
        if function not in (process_pool._keep, process_pool._import_all):
            future.add_done_callback(lambda done: done.exception() or values.append(done.result()))
        return future

    def awaited(process, assignment, ready):
        """Or else the caller would be through with so small a corpus before a process joined in."""
        arrived = threading.Event()
        offer(process, assignment, lambda worker: (ready(worker), arrived.set()))
        assert arrived.wait(60)

    monkeypatch.setattr(WorkerProcess, "_submit", watched)
    monkeypatch.setattr(WorkerProcess, "offer", awaited)
    return values


def process_of(_item):
    time.sleep(0.005)
    return os.getpid()


def test_many_tasks_are_shared_with_other_processes_and_none_is_left(answered):
    with workers.working(2) as two:
        assert set(two.delegate(process_of, range(3))) == {os.getpid()}
        (other,) = set(two.delegate(process_of, range(50))) - {os.getpid()}
    assert not psutil.pid_exists(other)
    assert 0 < len(answered) < 50
    with workers.working(1) as one:
        assert set(one.delegate(process_of, range(50))) == {os.getpid()}


def test_nothing_waits_for_a_process_that_is_not_ready():
    with workers.working(2) as two:
        two.start(time.sleep, 600, long=True)
        while not two._processes[0].started:
            time.sleep(0.01)
        assert list(two.delegate(pow, range(50), 2)) == [n * n for n in range(50)]


class Counted:
    pickled = 0

    def __reduce__(self):
        Counted.pickled += 1
        return int, ()


def first(item, _shared):
    return process_of(item), item


def test_what_tasks_share_is_sent_once_and_results_keep_their_order(answered):
    with workers.working(3) as three:
        processes, items = zip(*three.delegate(first, range(60), Counted()), strict=True)
    assert items == tuple(range(60)) and len(set(processes)) == 3
    assert Counted.pickled == 1


def test_kept_workers_serve_every_call_within(answered):
    def others():
        with workers.working(2) as two:
            return set(two.delegate(process_of, range(50))) - {os.getpid()}

    with workers.keeping_workers(2):
        kept = others()
        assert len(kept) == 1 and others() == kept
    assert not any(map(psutil.pid_exists, kept)) and others().isdisjoint(kept)


def endless(marker):
    marker.touch()
    time.sleep(600)


def test_an_interrupt_ends_long_work_at_once(tmp_path):
    with pytest.raises(KeyboardInterrupt), workers.working(2) as two:
        result = two.start(endless, tmp_path / "begun", long=True)
        while not (tmp_path / "begun").exists():
            time.sleep(0.01)
        raise KeyboardInterrupt
    with pytest.raises(CancelledError):
        result()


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


def test_whatever_fails_in_a_worker_is_done_here(monkeypatch):
    here = os.getpid()
    for call in [(die_unless_in, here), (process_of, threading.Lock())]:
        with closing(WorkerProcess()) as pool:
            assert pool.call(os.getpid) != here
            assert pool.call(*call) == pool.call(os.getpid) == here
    with closing(WorkerProcess()) as pool, pytest.raises(ZeroDivisionError):
        pool.call(divmod, 1, 0)
    for executable in (None, "/missing/python", "/an/application"):
        monkeypatch.setattr(sys, "executable", executable)
        with closing(WorkerProcess()) as pool:
            assert pool.call(os.getpid) == here


def noisy():
    print("printed", flush=True)
    logging.getLogger("recognizer.some").warning("about %d things", 3)
    return os.getpid()


def test_a_worker_may_print_and_its_warnings_arrive(tmp_path, monkeypatch, caplog):
    (tmp_path / "sitecustomize.py").write_text("print('Banner', end='', flush=True)")
    monkeypatch.syspath_prepend(tmp_path)
    with closing(WorkerProcess()) as pool:
        assert pool.call(noisy) == pool.call(noisy) != os.getpid()
    assert caplog.record_tuples == [("recognizer.some", logging.WARNING, "about 3 things")] * 2


def test_a_script_with_no_guard_and_its_own_classes_runs_once(tmp_path):
    (tmp_path / "corpus").mkdir()
    for module in ("pickle", "signal", "loky"):
        (tmp_path / "corpus" / f"{module}.py").write_text("raise SystemExit('imported')")
    (tmp_path / "script.py").write_text(
        "import os, recognizer.runtime.process_pool\n"
        "class Name(str): pass\n"
        "pool = recognizer.runtime.process_pool.WorkerProcess()\n"
        "print(pool.call(os.getpid) != os.getpid(), pool.call(len, Name('abc')))\n"
    )
    command = [sys.executable, tmp_path / "script.py"]
    done = subprocess.run(command, cwd=tmp_path / "corpus", capture_output=True, timeout=60)
    assert (done.stdout.split(), done.stderr) == ([b"True", b"3"], b"")


def test_a_busy_worker_ends_when_its_caller_is_killed(tmp_path):
    work = (
        "import os, pathlib, time; pathlib.Path('pid').write_text(str(os.getpid()));"
        "os.rename('pid', 'begun'); time.sleep(600)"
    )
    script = f"import recognizer.runtime.process_pool as h; h.WorkerProcess().call(exec, {work!r})"
    with subprocess.Popen([sys.executable, "-c", script], cwd=tmp_path) as caller:
        while not (tmp_path / "begun").exists() and caller.poll() is None:
            time.sleep(0.01)
        worker = psutil.Process(int((tmp_path / "begun").read_text()))
        caller.kill()
    with suppress(psutil.NoSuchProcess):
        for _ in range(6000):
            if worker.status() == psutil.STATUS_ZOMBIE:
                return
            time.sleep(0.01)
        pytest.fail("the worker is still at work")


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
        next(two.deal(reporting_for_ever, [tmp_path / "begun"] * 3))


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
