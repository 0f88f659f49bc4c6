"""The model is the same on one thread, on two, and on a cluster that loses a worker."""

import os
import signal
import threading
import time

import pytest
from distributed import Client, LocalCluster

from recognizer import InputError, Recipe, load_corpus, progress, train
from recognizer.demo import synthetic_ink, synthetic_speech, write_speech
from recognizer.runtime.workers import working

RECIPE = Recipe.of("classic", emission="gmm", mixtures=2, copies=3, silence=2, refine="mmi")


@pytest.fixture(scope="module")
def speech(tmp_path_factory):
    return load_corpus(write_speech(synthetic_speech(4, 2), tmp_path_factory.mktemp("words")))


@pytest.fixture
def scheduler(monkeypatch):
    monkeypatch.setenv("RECOGNIZER_CACHE", "off")
    options = {"host": "127.0.0.1", "scheduler_port": 0, "dashboard_address": None}
    with LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster:
        yield cluster.scheduler_address


def trained(corpus, recipe, path, **options):
    train(corpus.samples, corpus.labels, recipe, **options).save(path / "model.hmm")
    return (path / "model.hmm").read_bytes()


@pytest.mark.parametrize("make", [synthetic_speech, synthetic_ink])
def test_the_default_model_does_not_depend_on_the_number_of_jobs(make, tmp_path):
    corpus = make(3, 1)
    assert trained(corpus, "auto", tmp_path, jobs=1) == trained(corpus, "auto", tmp_path, jobs=2)


def test_results_come_in_order_whichever_finishes_first():
    with working(2) as workers:
        slow_first = workers.map(lambda n: time.sleep(0.02 * (n == 0)) or n, range(20))
        assert list(slow_first) == list(range(20))


def test_started_work_runs_beside_the_caller_and_the_maps():
    mapped = threading.Event()
    with working(2) as workers:
        waited = workers.map(mapped.wait, [60])
        assert list(workers.map(abs, [-1, -2])) == [1, 2]
        mapped.set()
        assert next(waited)


def test_a_cluster_gives_the_local_model_even_when_a_worker_is_killed(
    speech, scheduler, tmp_path, monkeypatch
):
    # The workers stay where they were started, so relative paths would mean nothing to them.
    monkeypatch.chdir(speech.samples[0].path.parent.parent)
    speech = load_corpus(".")
    local = trained(speech, RECIPE, tmp_path)
    assert trained(speech, RECIPE, tmp_path, scheduler=scheduler) == local

    killed = []
    with Client(scheduler, set_as_default=False) as client:

        def kill_a_holder(description, done, total):
            if description.startswith("Training") and done == 2 and not killed:
                holdings = client.has_what()
                holder = max(holdings, key=lambda worker: len(holdings[worker]))
                killed.extend(key for key in holdings[holder] if "keep" in key)
                os.kill(client.run(os.getpid)[holder], getattr(signal, "SIGKILL", signal.SIGTERM))

        with progress.listening(kill_a_holder):
            assert trained(speech, RECIPE, tmp_path, scheduler=scheduler) == local
    assert killed, "the worker held no shard, so its death proved nothing"


def test_a_malformed_scheduler_address_is_named():
    with pytest.raises(InputError, match="no Dask scheduler"), working(1, "nonsense://127.0.0.1:1"):
        pass
