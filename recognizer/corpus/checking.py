"""What a corpus holds, and what is wrong with it."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from recognizer.corpus.kinds import check_size
from recognizer.corpus.names import similar_labels
from recognizer.corpus.records import Corpus, naming
from recognizer.corpus.samples import fingerprint, load_sample
from recognizer.errors import InputError
from recognizer.progress import track
from recognizer_features.samples import Audio, Ink, Sample

FEW_SAMPLES = 3
SILENT_PEAK = 10 ** (-60 / 20)
CLIPPED_SHARE = 0.005


@dataclass(frozen=True)
class Problem:
    """`kind` is unusable, silent, clipped, duplicate, too-few, similar-labels or mislabelled."""

    kind: str
    message: str


@dataclass(frozen=True)
class Findings:
    """Counts are of usable samples. `lengths` has their least, median, most and total in `unit`."""

    samples: int
    classes: dict[str, int]
    speakers: dict[str, int]
    rejects: int
    unit: str
    lengths: dict[str, float]
    rates: dict[int, int]
    problems: list[Problem]


def examine(corpus: Corpus, unusable: Sequence[str] = ()) -> tuple[Findings, Corpus]:
    """Decode each sample once. Also returns the corpus without bad samples and duplicates."""
    problems = [Problem("unusable", message) for message in unusable]
    usable, lengths, unit = [], [], ""
    rates: Counter[int] = Counter()
    first_with: dict[int, int] = {}
    for index in track(range(len(corpus)), "Reading samples", len(corpus)):
        source, label = corpus.sources[index], corpus.labels[index]
        try:
            sample = load_sample(corpus.samples[index])
            with naming(source):
                check_size(sample)
        except InputError as error:
            problems.append(Problem("unusable", str(error)))
            continue
        usable.append(index)
        length, unit = _length(sample)
        lengths.append(length)
        if isinstance(sample, Audio):
            rates[sample.rate] += 1
            if fault := _level_problem(source, sample):
                problems.append(fault)
                if fault.kind == "silent":
                    continue
        if (first := first_with.setdefault(fingerprint(sample), index)) != index:
            other = corpus.labels[first]
            clash = "" if other == label else f", but labelled {label!r} and not {other!r}"
            message = f"{source}: the same as {corpus.sources[first]}{clash}"
            problems.append(Problem("duplicate", message))
    for reject in corpus.rejects:
        try:
            load_sample(reject)
        except InputError as error:
            problems.append(Problem("unusable", str(error)))

    kept = corpus.subset(usable)
    classes = dict(sorted(Counter(kept.labels).items()))
    findings = Findings(
        samples=len(kept),
        classes=classes,
        speakers=dict(sorted(Counter(filter(None, kept.speakers)).items())),
        rejects=len(corpus.rejects),
        unit=unit,
        lengths=_spread(lengths) if lengths else {},
        rates=dict(sorted(rates.items())),
        problems=[*problems, *_class_problems(classes)],
    )
    return findings, corpus.subset(first_with.values())


def _length(sample: Sample) -> tuple[float, str]:
    if isinstance(sample, Audio):
        return sample.seconds, "seconds"
    if isinstance(sample, Ink):
        return sum(map(len, sample.strokes)), "points"
    return len(sample), "frames"


def _spread(lengths: list[float]) -> dict[str, float]:
    least, median, most = np.quantile(lengths, [0, 0.5, 1]).tolist()
    return {"least": least, "median": median, "most": most, "total": sum(lengths)}


def _level_problem(source: str, audio: Audio) -> Problem | None:
    if np.ptp(audio.samples) < 2 * SILENT_PEAK:
        return Problem("silent", f"{source}: never louder than -60 dB of full scale")
    # Clipping flattens the wave at its extremes, also if the level was lowered afterwards.
    samples = audio.samples
    extreme = (samples == samples.max()) | (samples == samples.min())
    flat = extreme[1:] & (np.diff(samples) == 0) & (np.abs(samples[1:]) > 0.1)
    if (share := flat.mean()) > CLIPPED_SHARE:
        return Problem("clipped", f"{source}: {share:.1%} of it is clipped; record more quietly")
    return None


def _class_problems(classes: dict[str, int]) -> Iterator[Problem]:
    for label, count in classes.items():
        if count < FEW_SAMPLES:
            yield Problem("too-few", f"{label!r} has only {count}; give it {FEW_SAMPLES} or more")
    for one, other in similar_labels(classes):
        yield Problem("similar-labels", f"{one!r} and {other!r} are different classes")
