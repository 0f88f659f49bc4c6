import numpy as np
import pytest

from recognizer.corpus import fingerprint, load_corpus, load_sample
from recognizer.demo import SHAPES, WORDS, synthetic_ink, synthetic_speech, write_ink, write_speech


@pytest.mark.parametrize(("make", "labels"), [(synthetic_speech, WORDS), (synthetic_ink, SHAPES)])
def test_the_seed_alone_decides_and_no_two_samples_are_alike(make, labels):
    corpus = make(2, 2)
    prints = [fingerprint(sample) for sample in corpus.samples]
    assert sorted(corpus.labels) == sorted(labels * 4)
    assert len(set(corpus.speakers)) == 2
    assert prints == [fingerprint(sample) for sample in make(2, 2).samples]
    others = [fingerprint(sample) for sample in make(2, 2, seed=1).samples]
    assert len({*prints, *others}) == 2 * len(corpus)


def test_written_speech_reads_back(tmp_path):
    corpus = synthetic_speech(2, 1)
    read = load_corpus(write_speech(corpus, tmp_path), pattern="{label}/{speaker}_{take}.wav")
    clips = dict(zip(zip(read.labels, read.speakers, strict=True), read.samples, strict=True))
    assert len(clips) == len(corpus)
    for audio, *key in zip(corpus.samples, corpus.labels, corpus.speakers, strict=True):
        np.testing.assert_allclose(load_sample(clips[tuple(key)]).samples, audio.samples, atol=1e-4)


def test_written_ink_reads_back(tmp_path):
    corpus = synthetic_ink(2, 1)
    read = load_corpus(write_ink(corpus, tmp_path / "shapes.jsonl"))
    assert (read.labels, read.speakers) == (corpus.labels, corpus.speakers)
    assert list(map(fingerprint, read.samples)) == list(map(fingerprint, corpus.samples))
