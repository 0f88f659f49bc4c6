"""Training from transcribed strings. All data is synthetic."""

from itertools import product

import numpy as np
import pytest
from scipy.special import logsumexp

from recognizer import Audio, InputError, Model, Recipe, UsageError, load_sample, train, transcribe
from recognizer.cli import main
from recognizer.corpus.audio.codec import wav_bytes
from recognizer.demo import synthetic_ink, synthetic_speech
from recognizer.hmm.graph import GraphPack
from recognizer.hmm.hmm_set import ClassGraphs
from recognizer.hmm.inference import log_likelihoods
from recognizer.hmm.topology import left_right
from recognizer.hmm.transitions import TransitionBuilder
from recognizer.training import transcripts
from tests.oracles import random_scores, total_of_paths

LEVELS = {"a": [0, 1], "b": [2, 3, 1], "c": [3, 0]}


def strings(count, seed=0, pause=0):
    """Each word is a few steps of very uneven length, so equal cuts are far from right."""
    rng, samples, texts = np.random.default_rng(seed), [], []
    for _ in range(count):
        words = rng.choice([*LEVELS], rng.integers(1, 5))
        levels = np.concatenate([LEVELS[word] for word in words])
        means = 6 * np.eye(4)[levels.repeat(rng.integers(6, 16, len(levels)))]
        samples.append(rng.normal(np.pad(means, ((pause, pause), (0, 0)))))
        texts.append(" ".join(words))
    return samples, texts


def test_a_strings_graph_sums_over_all_places_for_its_words_and_pauses():
    table = TransitionBuilder()
    first, second, pause = (left_right(np.array(each), table) for each in ([0, 1], [2], [3]))
    transitions, scores = table.build(), random_scores(np.random.default_rng(0), 4, [6])
    parts, totals = [pause, first, pause, second, pause], []
    for sizes in product(range(6), repeat=5):
        if sum(sizes) == 6 and sizes[1] and sizes[3]:
            cuts = zip(parts, np.split(scores.values, np.cumsum(sizes)[:-1], axis=1), strict=True)
            totals.append(sum(total_of_paths(g, transitions, cut) for g, cut in cuts if cut.size))
    graph = ClassGraphs(GraphPack.of([first, second]), pause)[0, 1]
    expected = logsumexp(totals) + 3 * np.log(0.5)
    assert log_likelihoods(graph, transitions, scores) == pytest.approx([expected])


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"emission": "full", "duration": "hsmm", "refine": "mmi"},
        {"copies": 1, "silence": 1, "training": "segmental", "topology": "bakis"},
    ],
)
def test_words_are_learned_with_no_boundaries(options):
    pause = 8 * options.get("silence", 0)  # or the silence state would learn a part of a word
    samples, texts = strings(40, pause=pause)
    model = train(samples, texts, Recipe.of(**options), connected=True, jobs=1)
    assert model.labels == ("a", "b", "c")
    assert model.counts.tolist() == [" ".join(texts).count(word) for word in "abc"]
    for sample, text in zip(*strings(6, seed=1, pause=pause), strict=True):
        assert transcribe(model, sample, threshold=0).label == text


def test_a_lexicons_units_spell_a_word_that_no_transcript_has(tmp_path):
    (tmp_path / "lexicon").write_text('a p q\nb r s q\n"c c" s p s p\nc s p\nnew q r\n')
    samples, texts = strings(40)
    model = train(samples, texts, Recipe.of(units=tmp_path / "lexicon"), connected=True, jobs=1)
    assert model.counts[model.labels.index("c c")] > 0
    unheard = 6 * np.eye(4)[np.repeat([1, 2], 6)]
    assert model.recognize([unheard])[0].alternatives[0].label == "new"
    with pytest.raises(InputError, match="sample 1: the lexicon has no word 'd'"):
        train(samples[:2], ["a", "b d"], Recipe.of(units=tmp_path / "lexicon"), connected=True)


def test_without_the_option_a_label_with_a_space_is_one_class():
    samples, _ = strings(2)
    assert train(samples, ["a b", "c"], jobs=1).labels == ("a b", "c")


def test_every_word_keeps_an_example_when_strings_are_held_out():
    said = [(0, index) for index in range(10)] + [(0, 1)] * 10
    held = transcripts.hold_out_strings(said, [None] * 20, 0.5, 0)
    assert held.any()
    assert {word for index in np.flatnonzero(~held) for word in said[index]} == set(range(10))


def test_what_cannot_be_learned_from_is_refused(monkeypatch):
    samples, texts = strings(3)
    with pytest.raises(InputError, match="sample 0: it is too short for its 3 words"):
        train([samples[0][:2], *samples[1:]], ["a b c", *texts[1:]], connected=True)
    with pytest.raises(InputError, match="no words"):
        train(samples, [" ", *texts[1:]], connected=True)
    ink = synthetic_ink(1, 1)
    with pytest.raises(UsageError, match="not for ink"):
        train(ink.samples, ink.labels, connected=True)
    monkeypatch.setattr(transcripts, "MOST_CELLS", 5)
    with pytest.raises(InputError, match="cut it into sentences"):
        train(samples, texts, connected=True)


@pytest.mark.parametrize(("corpus", "features"), [(".", "pretrained"), ("strings.csv", "mfcc")])
def test_the_command_learns_from_a_kaldi_folder_or_a_manifest(corpus, features, tmp_path):
    spoken, rng = synthetic_speech(1, 2), np.random.default_rng(0)
    words, texts = sorted(set(spoken.labels))[:3], {}
    takes = np.flatnonzero(np.isin(spoken.labels, words))
    for name in map(str, range(8)):
        chosen = rng.choice(takes, rng.integers(2, 4))
        clips = [load_sample(spoken.samples[index]) for index in chosen]
        joined = Audio(np.concatenate([clip.samples for clip in clips]), clips[0].rate)
        (tmp_path / f"{name}.wav").write_bytes(wav_bytes(joined))
        texts[name] = " ".join(spoken.labels[index] for index in chosen)
    files = {
        "text": [f"{name} {text}" for name, text in texts.items()],
        "wav.scp": [f"{name} {name}.wav" for name in texts],
        "strings.csv": ["path,text", *(f"{name}.wav,{text}" for name, text in texts.items())],
    }
    for name, lines in files.items():
        (tmp_path / name).write_text("\n".join(lines), encoding="utf-8")
    options = ["--connected", "--features", features, "--copies", "0", "--jobs", "1"]
    with pytest.raises(SystemExit, match="0"):
        main(["train", str(tmp_path / corpus), "-o", str(tmp_path / "words.hmm"), *options])
    model = Model.load(tmp_path / "words.hmm")
    assert model.labels == tuple(words)
    assert transcribe(model, joined, threshold=0).label == texts["7"]
