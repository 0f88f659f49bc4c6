"""From labelled samples to a model. `pipeline` gives the order of the stages."""

from recognizer.training.adaptation import adapt
from recognizer.training.pipeline import train, train_on

__all__ = ["adapt", "train", "train_on"]
