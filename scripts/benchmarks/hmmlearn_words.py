"""A word recogniser on hmmlearn, built as someone who knows HMMs would build it.

It gets our trimmed MFCCs with deltas, left-right models that start from equal segments, floored
variances, and whichever setting does best on validation data.
"""

import logging
import sys
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from hmmlearn.hmm import GMMHMM, GaussianHMM
from sklearn.cluster import KMeans

from recognizer import Audio, AudioFrontEnd, Corpus, load_sample

_RATE = 16_000
_STATES, _MEAN_REMOVALS, _MIXTURES = (8, 14), (0.0, 1.0), (2, 6)
_ITERATIONS, _MIXTURE_ITERATIONS = 5, 2
_VARIANCE_FLOOR = 0.1  # of the word's own variance

logging.getLogger("hmmlearn").setLevel(logging.ERROR)


class Setting(NamedTuple):
    states: int
    mean_removal: float
    mixtures: int = 1

    def __str__(self) -> str:
        mean = "removed" if self.mean_removal else "kept"
        density = f"{self.mixtures} Gaussians" if self.mixtures > 1 else "one Gaussian"
        return f"{self.states} states of {density}, cepstral mean {mean}"


class _QuickMixtures(GMMHMM):
    """hmmlearn's densities from one matrix product, in place of its loop over states."""

    def _compute_log_likelihood(self, frames: np.ndarray) -> np.ndarray:
        precisions = 1 / self.covars_  # (states, mixtures, dims)
        linear = np.concatenate([self.means_ * precisions, -precisions / 2], axis=2)
        spread = np.log(2 * np.pi * self.covars_) + self.means_**2 * precisions
        components = np.tensordot(np.hstack([frames, frames**2]), linear, (1, 2))
        components += np.log(self.weights_) - spread.sum(axis=2) / 2
        peak = components.max(axis=2)
        return peak + np.log(np.exp(components - peak[..., None]).sum(axis=2))

    def _init(self, *_: object) -> None:
        """The start is given, so nothing is clustered."""
        self.n_features = self.means_.shape[2]
        self._init_covar_priors()
        self._fix_priors_shape()


@cache
def _frames(clip: Any, mean_removal: float) -> np.ndarray:
    audio = load_sample(clip)
    assert isinstance(audio, Audio)
    return _front_end(mean_removal).extract(audio).astype(float)


@cache
def _front_end(mean_removal: float) -> AudioFrontEnd:
    return AudioFrontEnd.build(_RATE, trim=True, mean_removal=mean_removal)


@cache
def _gaussians(clips: tuple[Any, ...], states: int, mean_removal: float) -> GaussianHMM:
    takes = [_frames(clip, mean_removal) for clip in clips]
    frames, lengths = np.concatenate(takes), [len(take) for take in takes]
    segments = np.concatenate([np.arange(length) * states // length for length in lengths])
    model = GaussianHMM(states, n_iter=_ITERATIONS, init_params="", params="tmc")
    moves = 0.8 * np.eye(states) + 0.2 * np.eye(states, k=1)
    model.startprob_, model.transmat_ = np.eye(states)[0], moves / moves.sum(axis=1, keepdims=True)
    model.means_ = np.array([frames[segments == state].mean(0) for state in range(states)])
    model.covars_ = np.array([frames[segments == state].var(0) for state in range(states)])
    return model.fit(frames, lengths)


def _word(clips: tuple[Any, ...], setting: Setting) -> GaussianHMM | GMMHMM:
    single = _gaussians(clips, setting.states, setting.mean_removal)
    if setting.mixtures == 1:
        return single
    takes = [_frames(clip, setting.mean_removal) for clip in clips]
    frames, lengths = np.concatenate(takes), [len(take) for take in takes]
    path, scale = single.predict(frames, lengths), frames.std(0)
    model = _QuickMixtures(setting.states, setting.mixtures, n_iter=1, params="tmcw")
    model.startprob_, model.transmat_ = single.startprob_, single.transmat_
    weights, means, variances = [], [], []
    for state in range(setting.states):
        own = frames[path == state]
        own = own if len(own) >= setting.mixtures else frames
        clusters = KMeans(setting.mixtures, n_init=1, random_state=0).fit(own / scale)
        weights.append(np.bincount(clusters.labels_, minlength=setting.mixtures) / len(own))
        means.append(clusters.cluster_centers_ * scale)
        variances.append(np.tile(own.var(0), (setting.mixtures, 1)))
    model.weights_, model.means_, model.covars_ = map(np.array, (weights, means, variances))
    floor = _VARIANCE_FLOOR * scale**2
    model.covars_ = np.fmax(model.covars_, floor)
    for _ in range(_MIXTURE_ITERATIONS):  # hmmlearn floors no variance while it fits
        model.fit(frames, lengths)
        model.covars_ = np.fmax(model.covars_, floor)
    return model


def fit(corpus: Corpus, setting: Setting) -> dict[str, Any]:
    pairs = list(zip(corpus.samples, corpus.labels, strict=True))
    return {
        word: _word(tuple(clip for clip, label in pairs if label == word), setting)
        for word in sorted(set(corpus.labels))
    }


def correct(words: dict[str, Any], setting: Setting, corpus: Corpus) -> np.ndarray:
    def answer(clip: Any) -> str:
        frames = _frames(clip, setting.mean_removal)
        # `score` would check the whole model again for every clip.
        return max(
            words, key=lambda word: words[word]._score_log(frames, compute_posteriors=False)[0]
        )

    return np.array([answer(clip) for clip in corpus.samples]) == np.array(corpus.labels)


def best_on(training: Corpus, validation: Corpus) -> tuple[Setting, dict[str, Any]]:
    """Choose the states and the normalisation with single Gaussians, and then the mixtures."""
    models, accuracies = {}, {}

    def best_with(settings: list[Setting]) -> Setting:
        for setting in settings:
            models[setting] = fit(training, setting)
            accuracies[setting] = correct(models[setting], setting, validation).mean()
            print(f"validation, {setting}: {accuracies[setting]:.2%}", file=sys.stderr)
        return max(accuracies, key=lambda setting: accuracies[setting])

    best = best_with([Setting(states, mean) for states in _STATES for mean in _MEAN_REMOVALS])
    best = best_with([best._replace(mixtures=count) for count in _MIXTURES])
    return best, models[best]
