"""Learning sounds that are not words, against talk, household noise and the model's own words."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from recognizer.corpus.kinds import load_as
from recognizer.corpus.records import naming
from recognizer.model.extraction import Source
from recognizer.runtime.workers import Workers
from recognizer.search.sounds import Sounds
from recognizer_features.audio.augment import TELEPHONE_RATE, delayed, in_a_room
from recognizer_features.pretrained import PretrainedFrontEnd
from recognizer_features.pretrained.event_background import QUANTUM, EventBackground
from recognizer_features.pretrained.events import Event, EventFrontEnd
from recognizer_features.samples import Audio

RIDGE = 0.03  # chosen by scripts/accuracy.py sounds
COPIES = 4  # of each take, at another pitch, and every other one in a room
_OFFSETS = (0.0, 0.01, 0.02, 0.03)  # seconds; a burst may fall anywhere in a step
_MOST_TAKES, _MOST_WORDS, _EVENTS_A_TAKE = 50, 200, 4
_LASTING = 4  # held events in a usual take, which make 0.4 s
_OWN_SHARE = 0.3  # the weight of the user's other classes and rejects, beside the background's
_RATES = np.geomspace(1, 30, 20)  # an hour; the part of the tail that is fitted
_LEAST_SPREAD = 0.1
_BAR = 0.4  # of a usual take's score
_NEAR = 4.0  # spreads below the level, from where a word or a reject is remembered
# A reject's other events are remembered from these log odds on, which 50 false alarms accept.
_NEAR_LOG_ODDS, _FALSE_ALARMS_A_REJECT = -4.6, 200
_OTHER = -1
_SAME_EVENT = 0.01  # a distance that only rounding makes; whitened events lie whole units apart


class _Detector(NamedTuple):
    weights: np.ndarray
    bias: float
    level: float
    spread: float
    bar: float


def learn_sounds(
    takes: Sequence[tuple[Source, str]],
    words: Sequence[Source],
    rejects: Sequence[Source],
    old: Sounds | None,
    workers: Workers,
    seed: int,
) -> Sounds:
    """Detectors for the labels of `takes` and of `old`, which `words` and `rejects` leave quiet."""
    frontend = old.frontend if old else EventFrontEnd.of(PretrainedFrontEnd.load())
    background = EventBackground.load(frontend.edition)
    labels, lasting = ([*old.labels], old.lasting.tolist()) if old else ([], [])
    # What the front end refuses is rejected already.
    rejects = [each for each in rejects if load_as("audio", each.sample).rate >= TELEPHONE_RATE]
    rows = []
    for label in sorted({label for _, label in takes}):
        own = _spread([source for source, name in takes if name == label], _MOST_TAKES)
        heard = [*workers.map(_events, own, frontend, _OFFSETS, COPIES, seed)]
        if label not in labels:
            labels.append(label)
            held = [sum(event.held for event in copies[0]) for copies in heard]
            lasting.append(np.median(held) >= _LASTING)
        rows += _rows(heard, labels.index(label))
    for others, offsets in ((_spread(words, _MOST_WORDS), _OFFSETS[:1]), (rejects, _OFFSETS)):
        rows += _rows([*workers.map(_events, others, frontend, offsets, 0, seed)], _OTHER)
    sounds = _fitted(frontend, labels, lasting, rows, old, background)
    # What sets a sound off may be a faint part of a reject, or one of many.
    found = workers.map(_false_alarms, rejects, sounds)
    rows = [(event.features, event.held, _OTHER) for events in found for event in events]
    return _fitted(frontend, labels, lasting, rows, sounds, background) if rows else sounds


def _fitted(
    frontend: EventFrontEnd,
    labels: Sequence[str],
    lasting: Sequence[bool],
    rows: Sequence[tuple[np.ndarray, bool, int]],
    old: Sounds | None,
    background: EventBackground,
) -> Sounds:
    """To `rows` of features, whether they are held, and targets, and to the examples of `old`."""
    features = np.array([row[0] for row in rows]).reshape(-1, len(background.centre))
    points = ((features - background.centre) @ background.axes).astype(np.float32)
    kinds, targets = np.array([row[1] for row in rows], bool), np.array([r[2] for r in rows], int)
    if old:
        new = _are_new(np.column_stack([points, kinds, targets]), old)
        points = np.vstack([old.examples, points[new]])
        kinds, targets = np.append(old.held, kinds[new]), np.append(old.targets, targets[new])
    detectors = [
        _detector(points[kinds == kind], targets[kinds == kind], target, kind, background)
        for target, kind in enumerate(lasting)
    ]
    weights, biases, levels, spreads, bars = map(np.array, zip(*detectors, strict=True))
    near = points @ weights.T + biases > levels - _NEAR * spreads
    refused = (targets == _OTHER) & (near & (kinds[:, None] == lasting)).any(axis=1)
    whitening = background.centre, background.axes.astype(np.float32)
    fitted, examples = (weights.T, biases, levels, spreads, bars), (points, kinds, targets, refused)
    return Sounds(frontend, tuple(labels), np.array(lasting), *whitening, *fitted, *examples)


def _are_new(examples: np.ndarray, old: Sounds) -> np.ndarray:
    """(events,) whether `old` lacks each (events, dims + 2) point with its kind and target."""
    from sklearn.metrics import pairwise_distances_argmin_min

    known = np.column_stack([old.examples, old.held, old.targets])
    if not (len(examples) and len(known)):
        return np.ones(len(examples), bool)
    return pairwise_distances_argmin_min(examples, known)[1] > _SAME_EVENT


def _spread(items: Sequence, most: int) -> Sequence:
    return items[:: -(-len(items) // most) or 1]


def _rows(heard: Sequence[list[list[Event]]], target: int) -> list[tuple[np.ndarray, bool, int]]:
    return [
        (event.features, held, target)
        for copies in heard
        for events in copies
        for held in (False, True)
        for event in _spread([event for event in events if event.held == held], _EVENTS_A_TAKE)
    ]


def _events(
    source: Source, frontend: EventFrontEnd, offsets: Sequence[float], copies: int, seed: int
) -> list[list[Event]]:
    """Those of a take at each of the `offsets`, and those of each of its varied `copies`."""
    clip, rng = load_as("audio", source.sample), np.random.default_rng([seed, source.fingerprint])
    clips = [delayed(clip, at) for at in offsets]
    for copy in range(copies):
        rate = max(round(clip.rate * np.exp(rng.uniform(-0.15, 0.15))), TELEPHONE_RATE)
        room = np.pad(clip.samples - clip.samples.mean(), clip.rate // 4)
        clips.append(Audio(in_a_room(room, clip.rate, rng) if copy % 2 else clip.samples, rate))
    with naming(source.name):
        return [frontend.loudest(each) for each in clips]


def _false_alarms(reject: Source, sounds: Sounds) -> list[Event]:
    """The events of `reject` that come nearest to being taken for one of `sounds`."""
    clip, near = load_as("audio", reject.sample), []
    for at in _OFFSETS:
        for event in sounds.frontend.events(delayed(clip, at)):
            if (odds := sounds.judge(event)[0].max()) > _NEAR_LOG_ODDS:
                near.append((odds, event))
    near.sort(key=lambda each: -each[0])
    return [event for _, event in near[:_FALSE_ALARMS_A_REJECT]]


def _detector(
    points: np.ndarray, targets: np.ndarray, target: int, held: bool, background: EventBackground
) -> _Detector:
    """For `target` among the (events, dims) `points`, which are all `held` or all bursts."""
    from sklearn.linear_model import LogisticRegression

    own, others = points[targets == target], points[targets != target]
    if not len(own):  # nothing in its takes begins or is held, so nothing can be found
        return _Detector(np.zeros(points.shape[1]), 0.0, 0.0, 1.0, np.inf)
    same = background.held == held
    talk, rates = background.codes[same] * np.float32(QUANTUM), background.rates[same].astype(float)
    # Each half of the background is scored by a detector that did not learn from it.
    first, scores, fits = np.arange(len(talk)) < len(talk) // 2, np.zeros(len(talk)), []
    for half in (first, ~first):
        shares = [np.full(len(own), 1 / len(own)), rates[half] / rates[half].sum()]
        shares.append(np.full(len(others), _OWN_SHARE / max(len(others), len(own))))
        inputs = np.vstack([own, talk[half], others])
        fit = LogisticRegression(C=1 / RIDGE, max_iter=1000)
        fit.fit(inputs, np.arange(len(inputs)) < len(own), np.concatenate(shares))
        scores[~half] = fit.decision_function(talk[~half])
        fits.append(np.append(fit.coef_, fit.intercept_))
    weights, (bias,) = np.split(np.mean(fits, axis=0), [-1])
    order = np.argsort(-scores)
    tail = np.interp(_RATES, rates[order].cumsum(), scores[order])
    spread, level = np.polyfit(-np.log(_RATES), tail, 1)
    bar = _BAR * np.median(own @ weights + bias)
    return _Detector(weights, bias, level, max(spread, _LEAST_SPREAD), bar)
