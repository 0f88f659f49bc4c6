import sqlite3
from contextlib import closing

import numpy as np
import pytest

from recognizer import Recipe, load_corpus, train
from recognizer.corpus import samples as sample_reading
from recognizer.demo import synthetic_speech, write_speech
from recognizer.storage import cache

RECIPE = Recipe.of("classic", emission="gmm", copies=1, iterations=2)


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("RECOGNIZER_CACHE", str(tmp_path / "cache"))
    return write_speech(synthetic_speech(speakers=2, takes=1), tmp_path / "words")


@pytest.fixture
def decoded(monkeypatch):
    clips, read_audio = [], sample_reading.read_audio
    monkeypatch.setattr(sample_reading, "read_audio", lambda c: clips.append(c) or read_audio(c))
    return clips


def trained(folder, recipe=RECIPE, seed=0):
    corpus, path = load_corpus(folder), folder.parent / "model.hmm"
    train(corpus.samples, corpus.labels, recipe, seed=seed, jobs=1).save(path)
    return path.read_bytes()


def test_a_second_run_decodes_only_what_impostors_are_made_of(folder, decoded):
    first = trained(folder)
    assert len(set(decoded)) == 12
    decoded.clear()
    assert trained(folder) == first
    assert len(set(decoded)) == 6  # the held-out clips


@pytest.mark.parametrize("change", ["file", "recipe", "seed", "entry", "database"])
def test_nothing_stale_or_damaged_is_used(folder, monkeypatch, change):
    trained(folder)
    database = folder.parent / "cache" / "features.sqlite"
    if change == "file":
        one, other = sorted(folder.rglob("*.wav"))[::7]
        one.write_bytes(other.read_bytes())
    elif change == "entry":
        with closing(sqlite3.connect(database)) as connection, connection:
            connection.execute("UPDATE frames SET data = zeroblob(length(data))")
    elif change == "database":
        database.write_bytes(database.read_bytes()[:40_000])
    recipe = Recipe.of(RECIPE, features="lpc") if change == "recipe" else RECIPE
    through_cache = trained(folder, recipe, seed=int(change == "seed"))
    monkeypatch.setenv("RECOGNIZER_CACHE", "off")
    assert through_cache == trained(folder, recipe, seed=int(change == "seed"))


def test_a_full_cache_drops_its_oldest_entries(folder, monkeypatch):
    monkeypatch.setattr(cache, "MOST_BYTES", 1 << 20)
    with cache.feature_cache() as entries:
        for number in range(40):
            entries.put(str(number), np.ones((2500, 10)))
            entries.commit()
        kept = [number for number in range(40) if str(number) in entries]
    assert 5 <= len(kept) <= 11
    assert kept == list(range(40 - len(kept), 40))


def test_training_goes_on_where_no_cache_can_be_made(folder, monkeypatch):
    expected = trained(folder)
    monkeypatch.setenv("RECOGNIZER_CACHE", str(folder.parent / "model.hmm" / "cache"))
    assert trained(folder) == expected


@pytest.mark.parametrize("damage", ["cut", "header", "pages", "schema"])
def test_a_cache_that_cannot_be_read_is_made_anew(tmp_path, monkeypatch, caplog, damage):
    monkeypatch.setenv("RECOGNIZER_CACHE", str(tmp_path))
    database, frames = tmp_path / "features.sqlite", np.ones((2500, 10))

    def use():
        with cache.feature_cache() as entries:
            found = entries.get("key")
            entries.put("key", frames)
        return found

    use()
    whole = database.read_bytes()
    damaged = {
        "cut": whole[:40_000],
        "header": b"no database" * 100,
        "pages": whole[:16_384].ljust(len(whole), b"\xff"),
        "schema": whole.replace(b"checksum", b"chucksum"),
    }
    database.write_bytes(damaged[damage])
    assert use() is None
    use()
    np.testing.assert_array_equal(use(), frames)
    assert not [record for record in caplog.records if record.levelname == "WARNING"]


def test_in_memory_a_new_take_alone_is_decoded_and_nothing_is_written(folder, decoded, monkeypatch):
    recipe = Recipe.of("auto", features="pretrained")
    monkeypatch.setenv("RECOGNIZER_CACHE", "off")
    expected = trained(folder, recipe)
    monkeypatch.setenv("RECOGNIZER_CACHE", "memory")
    monkeypatch.setattr(cache, "_in_memory", cache.MemoryCache())
    monkeypatch.chdir(folder)
    before, take = set(folder.parent.rglob("*")), next(folder.rglob("*.wav"))
    aside = take.rename(folder.parent / "aside")
    trained(folder, recipe)
    aside.rename(take)
    decoded.clear()
    assert trained(folder, recipe) == expected
    assert {clip.path for clip in decoded} == {take}
    assert set(folder.parent.rglob("*")) == before


def test_a_full_memory_drops_its_oldest_entries(monkeypatch):
    monkeypatch.setattr(cache, "MOST_BYTES_IN_MEMORY", 100)
    memory = cache.MemoryCache()
    for key in "abbc":
        memory.put(key, np.ones((5, 2)))
    assert [key in memory for key in "abc"] == [False, True, True]
