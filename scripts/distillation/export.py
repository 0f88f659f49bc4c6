"""From the trained student to the two files that the package ships."""

import json
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from sklearn.cluster import MiniBatchKMeans

from distillation import espeak
from distillation.recordings import SYNTHETIC, Pack
from distillation.sources import DIGITS
from recognizer_features.pretrained import PretrainedFrontEnd, bands
from recognizer_features.pretrained.background import Background, steps_of
from recognizer_features.pretrained.frontend import SILENCE
from recognizer_features.pretrained.network import FRAMES_A_STEP
from recognizer_features.samples import Audio

_DIMS = 160  # the student's output has next to nothing in the rest
# The student gives what it is unsure of less weight. These give some of it back, which keeps
# chance likenesses lower, and lets a word that it half takes for noise still be heard.
_WHITENING, _SILENCE_WEIGHT = 0.15, 0.5
_PARTS, _CODEWORDS = 16, 256
_ENGLISH_TURN = 0.4  # how soon an English speaker is heard again, so that half the talk is English


def _frames(frontend: PretrainedFrontEnd, sounds: Sequence[np.ndarray]) -> np.ndarray:
    return np.concatenate(
        [frontend.extract(Audio(sound.astype(np.float32), bands.RATE)) for sound in sounds]
    )


def compact(frontend: PretrainedFrontEnd, speech: Sequence[np.ndarray]) -> PretrainedFrontEnd:
    """In half precision, giving the silence column and the principal axes of the others."""
    network = frontend.network
    content = np.delete(_frames(frontend, speech), SILENCE, axis=1)
    variances, axes = (each[..., :-_DIMS:-1] for each in np.linalg.eigh(content.T @ content))
    axes = axes / variances**_WHITENING
    axes *= np.linalg.norm(content) / np.linalg.norm(content @ axes)
    projection = np.zeros((network.dims, _DIMS))
    projection[SILENCE, SILENCE], projection[1:, 1:] = _SILENCE_WEIGHT, axes
    both = np.kron(np.eye(FRAMES_A_STEP), projection)
    network = replace(network, head=network.head @ both, head_bias=network.head_bias @ both)
    return replace(frontend, network=network.mapped(lambda weights: weights.astype(np.float16)))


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
    plain = Background(np.column_stack(codes), np.array(codebooks))
    # A word that is like a step is only this much as like its code.
    some = np.arange(0, len(steps), 10)
    kept = (plain[some] * steps[some])[:, 1:].sum() / np.square(steps[some, 1:]).sum()
    return replace(plain, codebooks=plain.codebooks / kept)


def talk_and_noise(speech: Pack, noises: Sequence[Pack], hours: float) -> list[np.ndarray]:
    """Real sentences of as many people as can be, and a little noise, in a random order."""
    rng, taken = np.random.default_rng(0), Counter[str]()
    digits = {json.dumps(word) for word in espeak.phones(DIGITS, "en")}  # see `is_talk`
    sounds, turns = speech.sounds(), {}
    for index in rng.permutation(len(sounds)):
        recording = speech.recordings[index]
        counts = recording.words and all(json.dumps(word) in digits for word in recording.words)
        if recording.speaker != SYNTHETIC and not counts:
            taken[recording.speaker] += 1
            turns[index] = taken[recording.speaker] * (
                _ENGLISH_TURN if recording.language == "en" else 1
            )
    talk = [sounds[index] for index in sorted(turns, key=turns.__getitem__)]
    lengths = np.cumsum([*map(len, talk)])
    heard = talk[: np.searchsorted(lengths, hours * 3600 * bands.RATE)]
    heard += [sound[: 5 * bands.RATE] for pack in noises for sound in pack.sounds()[::6]]
    return [heard[index] for index in rng.permutation(len(heard))]
