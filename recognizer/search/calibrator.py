"""From the features of a hypothesis to the log odds that its word was said.

Each way of being wrong has a linear detector, and their odds against the word add up.
"""

import json
import math
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from recognizer.search.keywords import Costs
from recognizer_features.base.stored import stored

# What each one means is part of the model format.
FEATURES = (
    # Known as soon as the search has a score.
    "score",
    "rarity",  # of that score in other people's talk: -log of how often an hour
    "damped rarity",  # since a similar word is as likely as the word once both are very rare
    "level",  # that talk reaches once an hour
    "length",  # the log of the word's states
    "vocabulary",  # the log of the classes, each of which another word might resemble
    # Read off the path.
    "lead",  # of the HMM over its best rival, in nats a frame
    "weakest sound",  # the mean cosine of three steps
    "weakest part",  # the same of a third of the word, or of 320 ms
    "best part",
    "unevenness",  # between that and the weakest sound, beyond what is usual
    "same voice",  # how far the best part is above what another voice gets
    "weaker end",
    "pace",  # the log of the steps a state
    "silence",  # how far the network takes the word for noise
)
DETECTORS = ("talk", "other word", "part of the word", "noise")
# The odds against talk are 1 at a score that talk reaches so many times an hour.
EVEN_FALSE_ALARMS = 0.5


@stored("calibrator")
@dataclass(frozen=True, eq=False)
class Calibrator:
    """A detector's log odds for the word are its column of `slopes`, of `pauses`, and `biases`.

    The priors are log odds, which are added to those against talk. Listening has none.
    """

    slopes: np.ndarray  # (FEATURES, DETECTORS)
    # (DETECTORS,) for a pause on both sides, times the word's level: a common sound needs it most.
    pauses: np.ndarray
    biases: np.ndarray  # (DETECTORS,)
    # (DETECTORS,) for each neighbour that is a taught word: both then lose their edges.
    fluency: np.ndarray
    spotting_fluency: float  # the share of that when nobody has said that words come in a string
    clip_prior: float  # when the caller says that it is one word
    string_prior: float  # or a string of words
    awaited_prior: float  # after the wake word
    # (DETECTORS,) for a word with only synthetic takes, which people match less well.
    typed: np.ndarray = field(default_factory=lambda: np.zeros(len(DETECTORS)))

    def log_odds(self, detected: np.ndarray, pauses: float, prior: float) -> float:
        """Of a hypothesis that the detectors gave (DETECTORS,) before its `pauses` were known."""
        talk, *others = (detected + pauses * self.pauses).tolist()
        return -math.log(sum(math.exp(-min(max(x, -50), 50)) for x in (talk + prior, *others)))


class Defaults(NamedTuple):
    costs: Costs
    calibrator: Calibrator


def defaults_path(edition: int) -> Path:
    return Path(__file__).with_name(f"defaults-{edition}.json")


@cache
def defaults(edition: int) -> Defaults:
    """What scripts/defaults.py calibrator fitted for a network of this `edition`."""
    fitted = json.loads(defaults_path(edition).read_text())
    slopes, pauses, biases = np.split(
        np.array(
            [
                [fitted["detectors"][detector].get(name, 0.0) for detector in DETECTORS]
                for name in (*FEATURES, "pauses", "bias")
            ]
        ),
        [-2, -1],
    )
    fluency = np.array(fitted["priors"].pop("fluency"))
    typed = np.array([fitted.get("typed", {}).get(detector, 0.0) for detector in DETECTORS])
    calibrator = Calibrator(slopes, pauses[0], biases[0], fluency, **fitted["priors"], typed=typed)
    return Defaults(Costs(**fitted["costs"]), calibrator)


def probability(log_odds: float) -> float:
    return 0.5 + 0.5 * math.tanh(log_odds / 2)
