"""Labels with times, as annotation tools keep them."""

from recognizer.corpus.annotations.tiers import Interval
from recognizer.corpus.annotations.writing import (
    FORMATS,
    Originals,
    annotation_paths,
    check_annotations,
    write_annotations,
)

__all__ = [
    "FORMATS",
    "Interval",
    "Originals",
    "annotation_paths",
    "check_annotations",
    "write_annotations",
]
