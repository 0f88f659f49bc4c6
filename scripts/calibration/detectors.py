"""Fitting the calibrator's detectors, and showing what they do."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import product
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, logsumexp
from sklearn.linear_model import LogisticRegression

from calibration.tasks import CLIP, Task
from recognizer import PretrainedFrontEnd
from recognizer.api.spotting import verification_of
from recognizer.decoding.batch import Batch
from recognizer.search.calibrator import DETECTORS, EVEN_FALSE_ALARMS, FEATURES, Calibrator
from recognizer.search.spotting import Spotter

COLUMNS = (*FEATURES, "pauses", "bias")
# Few features each: with all of them, a detector fitted on three corpora fails on the fourth.
_READS = {
    "talk": ("rarity", "pauses"),
    "other word": ("score", "damped rarity", "lead", "weakest sound", "best part", "vocabulary"),
    "part of the word": (
        "weakest part",
        "unevenness",
        "same voice",
        "weaker end",
        "pace",
        "level",
        "length",
    ),
    "noise": ("score", "silence", "damped rarity"),
}
# The odds that what is said to a model is one of its words, against each kind of mistake.
_PRIOR_ODDS = {"talk": 1.0, "other word": 2.0, "part of the word": 3.0, "noise": 4.0}
_SAID_AN_HOUR = 10.0  # weighs the words against talk, and so says where the fit matters most
_CLIP_WEIGHT = 4.0  # against a trial in a harder condition
_STIFFNESS = 0.02  # holds each detector near what it is by itself
SETTINGS = np.array([0.5, 5.0, 50.0])
_LOOSEST, _WORD_HOURS = 200.0, 40.0
_FRAMES_AN_HOUR = round(3600 * PretrainedFrontEnd.frame_rate)


class Rows(NamedTuple):
    """Hypotheses. `columns` is (rows, COLUMNS), and the plain fields are (rows,)."""

    columns: np.ndarray
    tasks: np.ndarray
    kinds: np.ndarray  # "right", "wrong", or the detector that should catch it
    conditions: np.ndarray
    weights: np.ndarray  # in talk, one over the word-hours that its task searched
    fluency: np.ndarray  # (rows, DETECTORS) what its neighbours added


def hypotheses(tasks: Sequence[Task], talk: np.ndarray, calibrator: Calibrator) -> Rows:
    rows, word_hours = [], dict.fromkeys((task.name for task in tasks), 0.0)
    for place, task in enumerate(tasks):
        model, trials = task.model, task.trials
        verification = replace(
            verification_of(model), calibrator=calibrator, slack=0.0, sharpness=1.0, typed=()
        )
        batch = Batch.of([trial.frames for trial in trials], [None] * len(trials), model.pipeline)
        found = verification.hypotheses(model.classifier.weigh(batch))
        for (take, condition, _, kind), (each, pauses) in zip(trials, found, strict=True):
            if kind == "word" and take.label in model.labels:
                right = model.labels[verification.targets[each.word]] == take.label
                kind = "right" if right else "wrong"
            kind = "other word" if kind == "word" else kind
            rows.append(
                (
                    [*each.features, pauses * verification.levels[each.word], 1],
                    task.name,
                    kind,
                    condition,
                    1.0,
                    np.zeros(len(DETECTORS)),
                )
            )

        size = min(round(_WORD_HOURS / len(model.labels) * _FRAMES_AN_HOUR), len(talk))
        heard = talk[(len(talk) - size) * (place % 5) // 4 :][:size]
        word_hours[task.name] += len(model.labels) * size / _FRAMES_AN_HOUR
        spotter = Spotter(verification, model.classifier, _LOOSEST, eager=False)
        for each, _, pauses, _ in spotter.push(heard):
            fluency = each.detected - each.features @ calibrator.slopes - calibrator.biases
            rows.append(
                (
                    [*each.features, pauses * verification.levels[each.word], 1],
                    task.name,
                    "talk",
                    "",
                    1.0,
                    fluency,
                )
            )
    table = Rows(*map(np.array, zip(*rows, strict=True)))
    hours = np.array([word_hours[name] for name in table.tasks])
    return table._replace(weights=np.where(table.kinds == "talk", 1 / hours, 1))


def fit(rows: Rows) -> np.ndarray:
    """(COLUMNS, DETECTORS) weights."""
    weights = np.column_stack([_logistic(rows, detector) for detector in DETECTORS])
    weights[:, 1:] = _together(rows, weights[:, 1:])
    weights[:, 0] = _true_to_the_rate(rows, weights)
    return weights


def fit_typed(rows: Rows, calibrator: Calibrator) -> tuple[np.ndarray, np.ndarray]:
    """The calibrator's (COLUMNS, DETECTORS) weights, and those with other biases for `rows`."""
    # espeak-ng reads Arabic so badly that allowing for it would let other words in everywhere.
    rows = Rows(*(field[~np.char.startswith(rows.tasks, "Arabic")] for field in rows))
    usual = np.vstack([calibrator.slopes, calibrator.pauses, calibrator.biases])
    weights = usual.copy()
    weights[:, 1:] = _together(rows, usual[:, 1:], np.equal(COLUMNS, "bias")[:, None])
    weights[:, 0] = _true_to_the_rate(rows, weights, only_bias=True)
    return usual, weights


def _logistic(rows: Rows, detector: str) -> np.ndarray:
    """(COLUMNS,) of a regression in which each task's right answers and mistakes weigh the same."""
    right, shares = rows.kinds == "right", np.zeros(len(rows.kinds))
    ease = np.where((rows.conditions == CLIP) & (detector != "talk"), _CLIP_WEIGHT, 1)
    for name in np.unique(rows.tasks[rows.kinds == detector]):
        for side in right, rows.kinds == detector:
            own = side & (rows.tasks == name)
            shares[own] = ease[own] / ease[own].sum()
    shares = np.where((rows.kinds == "talk") & (shares > 0), rows.weights / _SAID_AN_HOUR, shares)
    read, used = [COLUMNS.index(name) for name in _READS[detector]], shares > 0
    features = rows.columns[used][:, read]
    scale = features.std(axis=0)
    model = LogisticRegression(C=100, max_iter=500).fit(features / scale, right[used], shares[used])
    weights = np.zeros(len(COLUMNS))
    weights[read], weights[-1] = model.coef_[0] / scale, model.intercept_[0]
    weights[-1] += np.log(_PRIOR_ODDS[detector])
    return weights


def _together(rows: Rows, start: np.ndarray, free: np.ndarray | bool = True) -> np.ndarray:
    """(COLUMNS, detectors) but that for talk, so that their sum is right: mistakes overlap.

    Only the `free` (COLUMNS, 1) weights move.
    """
    shares, ease = np.zeros(len(rows.kinds)), np.where(rows.conditions == CLIP, _CLIP_WEIGHT, 1)
    for name, (kind, odds) in product(np.unique(rows.tasks), _PRIOR_ODDS.items()):
        own = (rows.tasks == name) & (rows.kinds == kind.replace("talk", "right"))
        shares[own] = ease[own] / ease[own].sum() / odds
    used, scale = shares > 0, np.maximum(rows.columns.std(axis=0), 0.1)
    columns, right, shares = rows.columns[used] / scale, rows.kinds[used] == "right", shares[used]
    start = start * scale[:, None]

    def loss(flat: np.ndarray) -> tuple[float, np.ndarray]:
        against = -columns @ (weights := flat.reshape(start.shape))
        total = logsumexp(against, axis=1)
        pulls = (shares * (expit(-total) - right))[:, None] * np.exp(against - total[:, None])
        drift = _STIFFNESS * (weights - start)
        value = shares @ np.logaddexp(0, np.where(right, total, -total))
        return value + (drift * (weights - start)).sum() / 2, (
            (columns.T @ pulls + drift) * ((start != 0) & free)
        ).ravel()

    return minimize(loss, start.ravel(), jac=True).x.reshape(start.shape) / scale[:, None]


def _true_to_the_rate(rows: Rows, weights: np.ndarray, only_bias: bool = False) -> np.ndarray:
    """(COLUMNS,) the talk detector, stretched and moved so that settings give what they ask."""
    talk = Rows(*(field[rows.kinds == "talk"] for field in rows))
    ways = np.array(
        [weights[:, 0], *(np.equal(COLUMNS, name) for name in ("bias", "level", "length"))]
    )

    def error(amounts: np.ndarray) -> float:
        tried = np.column_stack([amounts @ ways, weights[:, 1:]])
        ratios = np.log(np.array([*achieved(talk, tried).values()]) + 0.05) - np.log(SETTINGS)
        # More false alarms than were asked for are worse than fewer.
        return float(np.square(np.where(ratios > 0, 1.5 * ratios, ratios)).sum())

    if only_bias:
        return min((np.array([1, bias, 0, 0]) for bias in np.arange(-3, 3, 0.05)), key=error) @ ways
    return (
        minimize(error, [1, 0, 0, 0], method="Powell", bounds=[(0.5, 1.5), *[(-6, 6)] * 3]).x @ ways
    )


def log_odds(rows: Rows, weights: np.ndarray, prior: float = 0.0) -> np.ndarray:
    detected = rows.columns @ weights + rows.fluency
    return -logsumexp(-detected - prior * np.eye(len(DETECTORS))[0], axis=1)


def achieved(rows: Rows, weights: np.ndarray, softness: float = 0.1) -> dict[str, np.ndarray]:
    """By task, the false alarms a word-hour at each of the SETTINGS."""
    over = log_odds(rows, weights)[:, None] - np.log(EVEN_FALSE_ALARMS / SETTINGS)
    alarms = expit(over / softness) * (rows.weights * (rows.kinds == "talk"))[:, None]
    return {name: alarms[rows.tasks == name].sum(axis=0) for name in np.unique(rows.tasks)}


def table(rows: Rows, weights: np.ndarray, clip_prior: float) -> Iterator[str]:
    yield (
        "| Task | Best guess | Accepted and right | Other words, parts, noise rejected"
        " | Heard alone | In harder conditions | False alarms at 0.5, 5, 50 |"
    )
    yield "|---|---|---|---|---|---|---|"
    accepted, heard = (log_odds(rows, weights, prior) >= 0 for prior in (clip_prior, 0.0))
    right = rows.kinds == "right"
    for name, rates in achieved(rows, weights, 1e-6).items():
        clips = (rows.tasks == name) & (rows.conditions == CLIP)
        words = (rows.tasks == name) & (right | (rows.kinds == "wrong"))
        shares = [right[words & clips], (right & accepted)[words & clips]]
        shares += [~accepted[clips & (rows.kinds == kind)] for kind in DETECTORS[1:]]
        shares += [(right & heard)[words & clips], (right & heard)[words & ~clips]]
        best, kept, *rejected, alone, hard = (f"{s.mean():.1%}" if len(s) else "-" for s in shares)
        alarms = ", ".join(f"{rate:.2f}" for rate in rates)
        yield f"| {name} | {best} | {kept} | {', '.join(rejected)} | {alone} | {hard} | {alarms} |"
