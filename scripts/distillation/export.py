"""From the trained student to the two files that the package ships."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from sklearn.cluster import MiniBatchKMeans

from recognizer_features.pretrained import PretrainedFrontEnd, bands
from recognizer_features.pretrained.background import Background, steps_of
from recognizer_features.pretrained.frontend import SILENCE
from recognizer_features.pretrained.network import FRAMES_A_STEP, SpeechNetwork
from recognizer_features.samples import Audio

_DIMS = 160  # the student's output has next to nothing in the rest
# The student gives what it is unsure of less weight. These give some of it back, which keeps
# chance likenesses lower, and lets a word that it half takes for noise still be heard.
_WHITENING, _SILENCE_WEIGHT = 0.25, 0.5
_PARTS, _CODEWORDS = 16, 256


def _frames(frontend: PretrainedFrontEnd, sounds: Sequence[np.ndarray]) -> np.ndarray:
    return np.concatenate([frontend.extract(Audio(sound, bands.RATE)) for sound in sounds])


def compact(
    network: SpeechNetwork, filters: np.ndarray, speech: Sequence[np.ndarray]
) -> PretrainedFrontEnd:
    """In half precision, giving the silence column and the principal axes of the others."""
    content = np.delete(_frames(PretrainedFrontEnd(network, filters), speech), SILENCE, axis=1)
    variances, axes = (each[..., :-_DIMS:-1] for each in np.linalg.eigh(content.T @ content))
    axes = axes / variances**_WHITENING
    axes *= np.linalg.norm(content) / np.linalg.norm(content @ axes)
    projection = np.zeros((network.dims, _DIMS))
    projection[SILENCE, SILENCE], projection[1:, 1:] = _SILENCE_WEIGHT, axes
    both = np.kron(np.eye(FRAMES_A_STEP), projection)
    network = replace(network, head=network.head @ both, head_bias=network.head_bias @ both)
    return PretrainedFrontEnd(network.mapped(lambda weights: weights.astype(np.float16)), filters)


def quantised(frontend: PretrainedFrontEnd, sounds: Sequence[np.ndarray]) -> Background:
    """`sounds`, end to end. Each part takes every so many columns, and so as much variance."""
    steps = steps_of(_frames(frontend, sounds))
    codes, codebooks = [], []
    for part in range(_PARTS):
        columns = np.ascontiguousarray(steps[:, part::_PARTS])
        means = MiniBatchKMeans(_CODEWORDS, init="random", batch_size=4096, random_state=part)
        means.fit(columns[:: -(-len(columns) // 40_000)])
        codes.append(means.predict(columns).astype(np.uint8))
        codebooks.append(means.cluster_centers_)
    return Background(np.column_stack(codes), np.array(codebooks))
