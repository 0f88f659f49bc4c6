"""Folders of long recordings, with their label files beside them."""

import logging
from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from statistics import median

from recognizer.corpus.annotations.label_files import LabelFile, holds_labels
from recognizer.corpus.audio.codec import recording_seconds
from recognizer.errors import InputError

logger = logging.getLogger(__name__)

_LONGEST_CLIP_SECONDS = 10
_FILES_TO_JUDGE_BY = 20


def holds_sessions(
    root: Path, recordings: Sequence[Path], pairs: Mapping[Path, list[LabelFile]]
) -> bool:
    """Whether the label files give the classes, or the subfolders do.

    Clips in their classes' folders may have label files too, which mark their phones.
    """
    labelled = [each for each, files in pairs.items() if holds_labels(files[0].path)]
    if not labelled:
        return False
    in_subfolders = [each for each in recordings if each.parent.parent == root]
    if len({each.parent for each in in_subfolders}) < 2 or set(labelled) - set(in_subfolders):
        return True
    some = labelled[:: 1 + len(labelled) // _FILES_TO_JUDGE_BY]
    lengths, labels = [], defaultdict[Path, set[str]](set)
    for recording in some:
        with suppress(InputError, OSError):
            lengths.append(recording_seconds(recording))
            for tier in pairs[recording][0].tiers():
                labels[recording.parent].update(interval.label for interval in tier.intervals)
    # People say the same words as each other, and classes do not.
    alike = len(set(map(frozenset, labels.values()))) < len(labels)
    sessions = alike or median(lengths or [0]) > _LONGEST_CLIP_SECONDS
    if sessions:
        taken, advice = (
            "label files",
            "if the subfolders are the classes, give --pattern '{label}/*'",
        )
    else:
        taken, advice = "subfolders", "to use the label files, give --pattern '{speaker}/*'"
    logger.warning("%s: the classes are taken from the %s; %s", root, taken, advice)
    return sessions
