"""Oracles and material for the tests of connected words."""

import wave

import numpy as np

from recognizer.demo import synthetic_speech
from recognizer.demo.speech import RATE


def language(grammar, longest):
    """The best weight of each sentence of up to `longest` words, by walking every path."""
    found, frontier = {}, [((), 0, 0.0)]
    while frontier:
        said, node, weight = frontier.pop()
        if said and grammar.finals[node] > -np.inf:
            found[said] = max(found.get(said, -np.inf), weight + grammar.finals[node])
        if len(said) < longest:
            for _, reached, step in grammar.links[grammar.links["source"] == node].tolist():
                for _, target, label, own in grammar.words[grammar.words["source"] == reached]:
                    frontier.append(((*said, grammar.labels[label]), target, weight + step + own))
    return found


def say(text, pause=0.2, noise=1e-3):
    """A new take of each word, in a voice that training had. Also each word's start and end."""
    corpus = synthetic_speech(speakers=1, takes=4)
    takes = dict(zip(corpus.labels, corpus.samples, strict=True))
    parts, times = [np.zeros(RATE // 3)], []
    for word in text.split():
        samples = takes[word].samples
        loud = np.flatnonzero(np.abs(samples) > 0.01)
        start = sum(map(len, parts)) / RATE
        parts += [samples[loud[0] : loud[-1]], np.zeros(round(pause * RATE))]
        times.append((start, start + len(parts[-2]) / RATE))
    samples = np.concatenate([*parts, np.zeros(RATE // 3)])
    return samples + np.random.default_rng(0).normal(0, noise, len(samples)), times


def write_wave(path, samples):
    with wave.open(str(path), "wb") as file:
        file.setparams((1, 2, RATE, 0, "NONE", ""))
        file.writeframes(np.round(samples * 32767).astype(np.int16).tobytes())
    return path
