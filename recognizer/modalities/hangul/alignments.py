"""Synthetic syllables cut into their units, with the state that each frame belongs to.

Kim, Sin and Kim cut their training data by hand. Here the synthesiser knows where the cuts are.
"""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from recognizer.core.sequences import Sequences
from recognizer.hangul.synthesis import draw, random_syllables
from recognizer.modalities.hangul.network import SyllableNetwork
from recognizer.progress import track
from recognizer.training.examples import Examples, encoded
from recognizer.training.job import Job
from recognizer_features.ink.hangul import without_specks

SYLLABLES_DRAWN = 4000


class AlignedJamo(NamedTuple):
    examples: Examples  # whose targets are units alone, as `Spellings` numbers them
    owners: np.ndarray  # (frames,) densities


def aligned_jamo(job: Job, network: SyllableNetwork) -> AlignedJamo:
    # A stream of its own, or a corpus from `synthetic_syllables` would be these drawings again.
    rng = np.random.default_rng([job.seed, 1])
    frontend, pieces = job.pipeline.frontend, []
    for syllable in track(random_syllables(SYLLABLES_DRAWN, rng), "Drawing jamo", SYLLABLES_DRAWN):
        drawing = draw(syllable, rng, all_ways=network.all_ways)
        if without_specks(drawing.ink) is not drawing.ink:
            continue
        frames = frontend.extract(drawing.ink)
        gestures = drawing.gesture_of_frames(job.recipe.step)
        units, owners = network.owners(syllable, drawing.gestures)[gestures].T
        edges = [0, *np.flatnonzero(np.diff(units)) + 1, len(units)]
        pieces += [(units[a], frames[a:b], owners[a:b]) for a, b in pairwise(edges)]
    units, frames, owners = zip(*sorted(pieces, key=lambda piece: piece[0]), strict=True)

    examples = encoded(Examples.whole(Sequences.pack(frames), ~np.array(units)), job.pipeline)
    return AlignedJamo(examples, np.concatenate(owners))
