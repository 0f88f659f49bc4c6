"""The user's own segment boundaries, as shares of the word, so that they suit its copies too."""

from collections.abc import Sequence

import numpy as np

from recognizer.corpus import load_sample
from recognizer.errors import InputError
from recognizer.model.extraction import Source
from recognizer_features.frontend import FrontEnd
from recognizer_features.samples import Audio, Ink


def as_shares(source: Source, marks: Sequence[float], frontend: FrontEnd) -> np.ndarray:
    """`marks` are seconds in audio, and indices of points in ink or of frames in a sequence."""
    sample, cuts = load_sample(source.sample), np.asarray(marks, np.float64)
    if isinstance(sample, Ink):
        points = np.concatenate(sample.strokes)
        size = float(len(points))
    else:
        size = sample.seconds if isinstance(sample, Audio) else len(sample)
    if cuts.ndim != 1 or not (np.diff([0, *cuts, size]) > 0).all():
        raise InputError(f"{source.name}: boundaries must rise, above 0 and below {size:g}")
    if isinstance(sample, Ink):
        travelled = np.concatenate([[0], np.hypot(*np.diff(points, axis=0).T).cumsum()])
        return np.interp(cuts, np.arange(len(points)), travelled) / (travelled[-1] or 1)
    start, stop = frontend.span(frontend.extract(sample))
    return (np.searchsorted(frontend.locate(sample), cuts) - start) / (stop - start)
