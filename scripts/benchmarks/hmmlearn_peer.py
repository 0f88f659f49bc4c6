"""hmmlearn, given our parameters and run in the faster of its two modes."""

import logging
from collections.abc import Callable
from importlib.util import find_spec
from typing import Any

import numpy as np

from benchmarks.timing import Work, seconds
from recognizer.core.sequences import Sequences
from recognizer.emissions import Categoricals
from recognizer.hmm.hmm_set import HmmSet
from recognizer.training.examples import Examples


def _model(hmms: HmmSet, target: int, mode: str) -> Any:
    from hmmlearn import hmm

    densities = hmms.graphs[target].densities
    bank: Any = hmms.emissions.select(densities)
    states, options = len(densities), {"n_iter": 1, "init_params": "", "implementation": mode}
    if isinstance(bank, Categoricals):
        model = hmm.CategoricalHMM(states, n_features=bank.background.shape[1], **options)
        model.emissionprob_ = bank.probabilities[:, 0]
    elif bank.weights.shape[1] == 1:
        model = hmm.GaussianHMM(states, **options)
        model.means_, model.covars_ = bank.means[:, 0], bank.variances[:, 0]
    else:
        model = hmm.GMMHMM(states, n_mix=bank.weights.shape[1], **options)
        model.weights_, model.means_, model.covars_ = bank.weights, bank.means, bank.variances
        # `fit` clusters the frames even when nothing is to be initialised; that is no iteration.
        model.n_features = bank.means.shape[2]
        model._init_covar_priors()
        model._fix_priors_shape()
        model._init = lambda *_: None
    moves = 0.8 * np.eye(states) + 0.2 * np.eye(states, k=1)
    model.startprob_, model.transmat_ = np.eye(states)[0], moves / moves.sum(axis=1, keepdims=True)
    return model


def _faster(work: Callable[[str], object]) -> Work | None:
    if find_spec("hmmlearn") is None:
        return None
    logging.getLogger("hmmlearn").setLevel(logging.ERROR)
    times = {}
    for mode in ("log", "scaling"):
        try:
            times[mode] = seconds(lambda mode=mode: work(mode))  # type: ignore[misc]
        except ValueError:  # scaling underflows on a badly fitting class
            continue
    return lambda: work(min(times, key=times.__getitem__))


def _native(frames: np.ndarray) -> np.ndarray:
    return frames.astype(float if frames.dtype.kind == "f" else int)


def iteration(hmms: HmmSet, examples: Examples) -> Work | None:
    classes = {t: examples.sequences.take(members) for t, members in examples.by_class().items()}
    data = {target: (_native(each.frames), each.lengths) for target, each in classes.items()}
    return _faster(lambda mode: [_model(hmms, t, mode).fit(*each) for t, each in data.items()])


def classification(hmms: HmmSet, sequences: Sequences) -> Work | None:
    samples = [_native(frames) for frames in sequences]

    def classify(mode: str) -> list[int]:
        models = [_model(hmms, target, mode) for target in range(len(hmms.graphs))]
        return [int(np.argmax([model.score(sample) for model in models])) for sample in samples]

    return _faster(classify)
