"""Training a model, and adapting one."""

from recognizer.training.adaptation import adapt
from recognizer.training.pipeline import train, train_on

__all__ = ["adapt", "train", "train_on"]
