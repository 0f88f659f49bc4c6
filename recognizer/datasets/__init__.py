"""Public corpora that can be downloaded, ready to train on."""

from recognizer.datasets.catalogue import DATASETS, Dataset
from recognizer.datasets.fetching import fetch

__all__ = ["DATASETS", "Dataset", "fetch"]
