"""Scoring spotting by time: the words found, the false alarms, and one against the other."""

import logging
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from recognizer.api.scanning import Scan, spot_files
from recognizer.api.spotting import FALSE_ALARMS, lowest_setting
from recognizer.corpus import Clip, Interval, Recording, find_recordings, fingerprint, load_sample
from recognizer.corpus.annotations.tiers import Timed
from recognizer.errors import InputError, UsageError
from recognizer.evaluation.statistics import Tally
from recognizer.model import Model
from recognizer.model.online_scorer import streaming_frontend
from recognizer.results import Detection

logger = logging.getLogger(__name__)

SETTINGS = (0.001, 0.01, 0.05, 0.1, 0.2, 0.5, 1.0, 2.0, 5.0, 10.0, 20.0, 50.0, 100.0)
_HOUR = 3600
_WHOLE = 0.01  # seconds that a label may fall short of its recording, and still be all of it
# Finding where speech ends in an uncut sample takes another pass, so it is done for only some.
_MOST_ENDPOINTS, _LONGEST_TAKE = 200, 30.0


class Occurrence(NamedTuple):
    """A labelled stretch of a taught word, and the detection that found it."""

    path: Path
    interval: Interval
    hit: Detection | None
    setting: float  # the fewest false alarms an hour that find it; infinite past the curve's end


class FalseAlarm(NamedTuple):
    path: Path
    word: Detection
    setting: float  # the fewest false alarms an hour at which it fires
    said: str | None = None  # the label of the stretch that it lies in


class WordFigures(NamedTuple):
    hits: int
    misses: int
    false_alarms: int

    @property
    def recall(self) -> Tally:
        return Tally(self.hits, self.hits + self.misses)

    @property
    def precision(self) -> Tally:
        return Tally(self.hits, self.hits + self.false_alarms)

    def to_json(self) -> dict[str, Any]:
        shares = {"recall": self.recall, "precision": self.precision}
        return self._asdict() | {name: t.share if t.total else None for name, t in shares.items()}


class Searched(NamedTuple):
    """Some recordings, with their false alarms at the setting in use and at the loosest."""

    recordings: int
    seconds: float
    false_alarms: list[FalseAlarm]
    candidates: list[FalseAlarm]

    def an_hour(self, count: float) -> float:
        return count * _HOUR / self.seconds


class CurvePoint(NamedTuple):
    setting: float
    recall: float
    false_alarms_per_word_hour: float


@dataclass(frozen=True, eq=False)
class SpottingEvaluation:
    labels: tuple[str, ...]
    setting: float
    occurrences: list[Occurrence]
    labelled: Searched
    background: Searched | None
    delays: np.ndarray  # seconds from the end of a word until a live stream would give it
    seen_in_training: int
    lengths: dict[Path, float]  # of every recording that was searched
    unreadable: list[Scan]

    @property
    def words(self) -> dict[str, WordFigures]:
        counts = Counter((each.interval.label, each.hit is not None) for each in self.occurrences)
        wrong = Counter(alarm.word.label for alarm in self.labelled.false_alarms)
        return {w: WordFigures(counts[w, True], counts[w, False], wrong[w]) for w in self.labels}

    @property
    def total(self) -> WordFigures:
        return WordFigures(*map(sum, zip(*self.words.values(), strict=True)))

    @property
    def unlabelled(self) -> int:
        """How many of the false alarms in the labelled recordings lie where no label is."""
        return sum(alarm.said is None for alarm in self.labelled.false_alarms)

    @property
    def talk(self) -> Searched:
        """What rates of false alarms are measured on."""
        return self.background or self.labelled

    @property
    def rates(self) -> dict[str, float]:
        """Each word's false alarms in an hour of the `talk`."""
        counts = Counter(alarm.word.label for alarm in self.talk.false_alarms)
        return {label: self.talk.an_hour(counts[label]) for label in self.labels}

    @property
    def rate(self) -> float:
        return self.talk.an_hour(len(self.talk.false_alarms) / len(self.labels))

    @property
    def delay(self) -> dict[str, float] | None:
        if not len(self.delays):
            return None
        median, high = np.quantile(self.delays, (0.5, 0.95)).round(3).tolist()
        return {"median": median, "percentile_95": high}

    @property
    def curve(self) -> list[CurvePoint]:
        found = np.array([each.setting for each in self.occurrences])
        wrong = np.array([alarm.setting for alarm in self.talk.candidates])
        return [
            CurvePoint(
                setting,
                Tally(int((found <= setting).sum()), len(found)).share,
                self.talk.an_hour(int((wrong <= setting).sum()) / len(self.labels)),
            )
            for setting in sorted({*SETTINGS, self.setting})
        ]

    @property
    def worst(self) -> list[FalseAlarm]:
        """The false alarms in the `talk`, surest first, and then those that nearly fired."""
        near = [alarm for alarm in self.talk.candidates if alarm.setting > self.setting]
        return sorted([*self.talk.false_alarms, *near], key=lambda alarm: alarm.setting)

    @property
    def caveats(self) -> list[str]:
        notes = []
        if not self.occurrences:
            notes.append("none of the model's words is labelled, so no detection can be right")
        if self.unlabelled:
            notes.append(
                f"{self.unlabelled:,} false alarm(s) lie where nothing is labelled; if not every"
                " word is labelled, they may be right"
            )
        if self.background and not self.rate:
            # With none seen, three is the 95% upper limit of the expected count.
            limit = self.background.an_hour(3 / len(self.labels))
            if limit > self.setting:
                notes.append(
                    "the background is too short to test the setting: no false alarm in it only"
                    f" shows a rate below {limit:,.1f} a word and hour"
                )
        if self.seen_in_training:
            notes.append(
                f"{self.seen_in_training:,} of the labelled words were in the training set, so the"
                " figures are too good"
            )
        if self.unreadable:
            notes.append(
                f"{len(self.unreadable):,} recording(s) could not be searched; their labelled words"
                " count as missed"
            )
        return notes

    def to_json(self) -> dict[str, Any]:
        rates = self.rates
        return {
            "recordings": self.labelled.recordings,
            "seconds": self.labelled.seconds,
            "setting": self.setting,
            "samples": len(self.occurrences),
            **self.total.to_json(),
            "interval": list(self.total.recall.interval),
            "unlabelled": self.unlabelled,
            "false_alarms_per_word_hour": self.rate,
            "delay": self.delay,
            "words": {
                label: figures.to_json() | {"false_alarms_per_hour": rates[label]}
                for label, figures in self.words.items()
            },
            "background": self.background
            and {
                "recordings": self.background.recordings,
                "seconds": self.background.seconds,
                "false_alarms": len(self.background.false_alarms),
            },
            "curve": [point._asdict() for point in self.curve],
            "seen_in_training": self.seen_in_training,
            "unreadable": len(self.unreadable),
        }


def evaluate_spotting(
    model: Model,
    recordings: Sequence[Recording],
    background: Iterable[str | Path] = (),
    false_alarms: float = FALSE_ALARMS,
    *,
    words: Iterable[str] | None = None,
    jobs: int | None = None,
) -> SpottingEvaluation:
    """Search the whole `recordings`, and hold what is found against their timed labels.

    `background` names files and folders that hold none of the words. Only `words` are scored, if
    they are given. Each recording is searched once, for the figures and for the curve.
    """
    chosen = set(model.labels if words is None else words)
    if not (labels := tuple(label for label in model.labels if label in chosen)):
        raise InputError("the model has none of the words to be scored")
    intervals: dict[Path, list[Interval]] = {}
    for recording in recordings:
        intervals.setdefault(recording.path.resolve(), []).extend(recording.intervals)
    talk = find_recordings(*background)
    if both := [path for path in talk if path.resolve() in intervals]:
        raise UsageError(f"{both[0]} is both in the corpus and in the background")

    paths = [*(recording.path for recording in recordings), *talk]
    looser = max(SETTINGS[-1], false_alarms)
    scans = list(spot_files(model, paths, false_alarms, looser=looser, jobs=jobs))
    own, others = scans[: len(intervals)], scans[len(intervals) :]
    for group in own, others:
        if group and all(scan.error for scan in group):
            raise InputError(f"{group[0].error}; none of these recordings could be searched")
    occurrences, labelled = _score(labels, own, list(intervals.values()))
    lengths = {scan.path: scan.seconds for scan in scans if not scan.error}
    waits = {(s.path, w): delay for s in own for w, delay in zip(s.words, s.delays, strict=True)}
    evaluation = SpottingEvaluation(
        labels,
        false_alarms,
        occurrences,
        labelled,
        _score(labels, others, [[]] * len(others))[1] if others else None,
        _delays(model, occurrences, lengths, waits),
        _count_seen(model, occurrences, lengths),
        lengths,
        [scan for scan in scans if scan.error],
    )
    for note in *(scan.error for scan in evaluation.unreadable), *evaluation.caveats:
        logger.warning("%s", note)
    return evaluation


def pair_by_time(labelled: Sequence[Timed], found: Sequence[Timed]) -> dict[int, int]:
    """For each of `labelled` that was found, the index in `found`. Neither is used twice.

    A pair has one label, and the middle of either lies in the other. More overlap goes first.
    """
    starts, ends = (np.array([getattr(x, edge) for x in labelled]) for edge in ("start", "end"))
    middles = (starts + ends) / 2
    options = []
    for place, word in enumerate(found):
        middle = (word.start + word.end) / 2
        reach = np.maximum(ends - starts, word.end - word.start) / 2
        for index in np.flatnonzero(abs(middles - middle) <= reach).tolist():
            if labelled[index].label == word.label:
                overlap = min(ends[index], word.end) - max(starts[index], word.start)
                options.append((-overlap, index, place))
    pairs: dict[int, int] = {}
    used = set()
    for _, index, place in sorted(options):
        if index not in pairs and place not in used:
            pairs[index] = place
            used.add(place)
    return pairs


def _score(
    labels: Sequence[str], scans: Sequence[Scan], intervals: Sequence[list[Interval]]
) -> tuple[list[Occurrence], Searched]:
    occurrences, false_alarms, candidates = [], [], []
    for scan, stretches in zip(scans, intervals, strict=True):
        said = [each for each in stretches if each.label in labels]
        hits, wrong = _sort_out(said, scan.words, labels)
        loose_hits, loose_wrong = _sort_out(said, scan.candidates, labels)
        for index, interval in enumerate(said):
            word = hits.get(index, loose_hits.get(index))
            setting = lowest_setting(word) if word else np.inf
            occurrences.append(Occurrence(scan.path, interval, hits.get(index), setting))
        false_alarms += [
            FalseAlarm(scan.path, word, lowest_setting(word), _label_at(word, stretches))
            for word in wrong
        ]
        candidates += [FalseAlarm(scan.path, w, lowest_setting(w)) for w in loose_wrong]
    count, seconds = sum(not scan.error for scan in scans), sum(scan.seconds for scan in scans)
    return occurrences, Searched(count, seconds, false_alarms, candidates)


def _sort_out(
    said: Sequence[Interval], found: Sequence[Detection], labels: Sequence[str]
) -> tuple[dict[int, Detection], list[Detection]]:
    """The hits, by their index in `said`, and the false alarms."""
    pairs = pair_by_time(said, found)
    right = set(pairs.values())
    wrong = [word for at, word in enumerate(found) if at not in right and word.label in labels]
    return {index: found[place] for index, place in pairs.items()}, wrong


def _label_at(word: Detection, stretches: Sequence[Interval]) -> str | None:
    middle = (word.start + word.end) / 2
    return next((each.label for each in stretches if each.start <= middle <= each.end), None)


def _is_whole(interval: Interval, seconds: float) -> bool:
    return not interval.start and interval.end >= seconds - _WHOLE


def _delays(
    model: Model,
    occurrences: Sequence[Occurrence],
    lengths: dict[Path, float],
    waits: dict[tuple[Path, Detection], float],
) -> np.ndarray:
    """A word ends with its label, or in an uncut sample where the front end hears it end."""
    frontend, lags, takes = streaming_frontend(model.pipeline), [], []
    for path, interval, hit, _ in occurrences:
        if hit and not _is_whole(interval, lengths[path]):
            lags.append(hit.end + waits[path, hit] - interval.end)
        elif hit and lengths[path] <= _LONGEST_TAKE:
            takes.append((path, hit))
    for path, hit in takes[:: len(takes) // _MOST_ENDPOINTS + 1]:
        _, stop = frontend.span(frontend.extract(load_sample(Clip(path))))
        lags.append(hit.end + waits[path, hit] - frontend.boundary(stop))
    return np.array(lags)


def _count_seen(model: Model, occurrences: Sequence[Occurrence], lengths: dict[Path, float]) -> int:
    known, count = set(model.fingerprints.tolist()), 0
    for path, interval, _, _ in occurrences:
        if path in lengths:
            clips = [Clip(path, interval.start, interval.end)]
            clips += [Clip(path)] if _is_whole(interval, lengths[path]) else []
            count += not known.isdisjoint(map(fingerprint, clips))
    return count
