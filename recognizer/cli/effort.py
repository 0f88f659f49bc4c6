"""Whether a job is so slight that numpy is through with it before compiled kernels would load."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from recognizer.corpus import Clip, recording_seconds
from recognizer.decoding.classifier import SHORTLIST
from recognizer.errors import InputError
from recognizer.model import Model
from recognizer_features.base.compiled import interpreted
from recognizer_features.samples import Ink

# Work is counted in links followed, of about 10 microseconds each. Loading numba takes about
# 20,000 of those, and compiling takes twenty times as long.
_MOST_WORK = 40_000
_WORK_A_DIAGONAL = 8
_MOST_POINTS = 2000
_FRAMES_A_SECOND = 100  # at the most


def is_slight(model: Model, samples: Sequence[Any]) -> bool:
    if len(samples) != 1 or len(model.labels) > SHORTLIST or model.classifier.search:
        return False
    try:
        with interpreted():
            frames = _frames(model, samples[0])
    except InputError:
        return True  # only the error is left to report
    graphs = model.classifier.hmms.graphs.whole_pack
    inner = np.minimum(graphs.sources, graphs.targets) >= 0
    moves = graphs.targets - graphs.sources
    links = np.count_nonzero(inner & ((moves < graphs.jumps.min()) | (moves > graphs.jumps.max())))
    each_frame = links + len(graphs) + _WORK_A_DIAGONAL * len(graphs.jumps)
    return bool(frames * each_frame + len(graphs.bias) <= _MOST_WORK)


def _frames(model: Model, sample: Any) -> float:
    """How many will be scored, at the most."""
    if isinstance(sample, Clip):
        return recording_seconds(sample.path) * _FRAMES_A_SECOND
    if not isinstance(sample, Ink) or model.kind != "ink":
        return np.inf
    turned = model.recipe.any_direction or model.recipe.any_rotation
    if turned or sum(map(len, sample.strokes)) > _MOST_POINTS:
        return np.inf
    # Any stroke may be a dot, and so be tried with and without.
    return len(model.pipeline.frontend.extract(sample)) * len(sample.strokes)
