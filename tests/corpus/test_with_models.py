"""What is read from one kind of file is recognised by a model trained on another."""

import json

import numpy as np

from recognizer.api.training import train
from recognizer.corpus import load_corpus, read_samples
from recognizer.recipe import Recipe
from tests.corpus.making import tone, wav_bytes, write

QUICK = Recipe.of(emission="gmm", mixtures=2, copies=0, held_out=0)


def best(model, samples):
    return [answer.alternatives[0].label for answer in model.recognize(samples, jobs=1)]


def test_unipen_digits_recognise_digits_from_a_browser_canvas(shared, tmp_path):
    corpus = load_corpus(shared / "corpora" / "pendigits" / "pendigits-orig.tra")
    model = train(corpus.samples[::10], corpus.labels[::10], QUICK, jobs=1)
    canvas = {
        "2": [[20, 30], [35, 10], [60, 10], [72, 30], [60, 60], [20, 105], [80, 105]],
        "6": [[65, 10], [35, 40], [20, 80], [35, 105], [60, 102], [68, 80], [50, 66], [24, 82]],
        "3": [[25, 18], [50, 8], [68, 25], [42, 52], [70, 68], [68, 95], [45, 108], [20, 98]],
    }
    pads = [[{"points": [{"x": x, "y": y} for x, y in stroke]}] for stroke in canvas.values()]
    path = write(tmp_path / "pad.jsonl", "\n".join(map(json.dumps, pads)))
    assert best(model, [ink for _, ink in read_samples(path)]) == list(canvas)


def test_a_corpus_of_mixed_rates_trains(tmp_path):
    def melody(pitches, rate):
        notes = [tone(pitch, 0.15, rate) for pitch in pitches]
        return wav_bytes(np.pad(np.concatenate(notes), rate // 10), rate)

    tunes = {"falling": (1800, 900, 400), "rising": (400, 900, 1800)}
    for label, pitches in tunes.items():
        for rate in (8000, 16000, 44100):
            write(tmp_path / "tunes" / label / f"{rate}.wav", melody(pitches, rate))
    corpus = load_corpus(tmp_path / "tunes")
    model = train(corpus.samples, corpus.labels, QUICK, jobs=1)
    clips = [write(tmp_path / label, melody(pitches, 48000)) for label, pitches in tunes.items()]
    assert best(model, clips) == list(tunes)


def test_every_transcoding_is_recognised_by_a_model_of_other_voices(shared):
    corpus = load_corpus(shared / "corpora" / "speech-commands" / "train")
    some = corpus.subset(range(0, len(corpus), len(corpus) // 240))
    model = train(some.samples, some.labels, Recipe.of(QUICK, copies=2), jobs=1)
    files = sorted((shared / "formats" / "audio" / "transcoded").iterdir())
    assert best(model, files) == ["yes"] * len(files)
