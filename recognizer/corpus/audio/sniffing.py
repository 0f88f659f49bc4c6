"""Telling a piped file from raw PCM. FFmpeg is asked only in doubt, since it would hold PCM up."""

import io
import re
from contextlib import suppress
from itertools import islice

import numpy as np

from recognizer.corpus.audio.containers import file_track
from recognizer.corpus.audio.pipes import Pipe
from recognizer.errors import InputError

_MARK = re.compile(
    rb"RIF[FX]|(RF|BW)64|riff|FORM|\.snd|caff|NIST|fLaC|OggS|wvpk|#!AMR|ID3[\2-\4]|....ftyp"
    rb"|\x1a\x45\xdf\xa3|\x30\x26\xb2\x75",  # Matroska and ASF
    re.DOTALL,
)
# MP3 and AAC need no mark. Their frames start like this, but so may a sample.
_FRAME = re.compile(rb"\xff[\xe2-\xfd]")
_ROUGH = 2**13  # the mean step between samples: far above speech's, and below random bytes'
_GLANCE_BYTES, _TRIAL_BYTES, _TRIAL_FRAMES = 1024, 16_384, 4


def is_raw(pipe: Pipe) -> bool:
    if _MARK.match(pipe.peek(8)):
        return False
    head = pipe.peek(_GLANCE_BYTES)
    steps = np.abs(np.diff(np.frombuffer(head, "<i2", len(head) // 2).astype(int)))
    # A broadcast may be joined in the middle of a frame.
    if _FRAME.match(head) or steps.sum() > _ROUGH * len(steps):
        with suppress(InputError), file_track(io.BytesIO(pipe.peek(_TRIAL_BYTES))) as track:
            return len([*islice(track.frames(), _TRIAL_FRAMES)]) < _TRIAL_FRAMES
    return True
