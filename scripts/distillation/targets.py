"""What the student learns to give: silence, the teacher's slow directions, and the phone."""

from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
import torch
from scipy.linalg import eigh
from torch.nn import functional

from distillation import phones, teacher
from distillation.device import DEVICE
from distillation.recordings import Pack, decibels
from recognizer.runtime.files import atomic_write

_SLOW = 127
DIMS = 1 + _SLOW + phones.DIMS
_FITTED_ON = 2000  # recordings
# Phones outlast the first lag and not the second. What lasts longer is the voice or the room.
_LAGS = (1, 15)
_NUISANCE_WEIGHT = 5.0
_FRAMES_A_WORD = 12  # where the words are not known


class Targets(NamedTuple):
    frames: np.ndarray  # (frames, DIMS) float16, of unit length
    cuts: np.ndarray  # rising frame numbers at which words begin or end, and so do recordings

    @classmethod
    def kept(cls, path: Path, pack: Pack, teachers: Path) -> Self:
        """Those at `path`, so that a run can go on without the teacher; or else new ones."""
        if not path.exists():
            frames, cuts = _made(pack, teacher.white_frames(pack.samples, teachers))
            with atomic_write(path, durable=False) as file:
                np.savez(file, frames=frames, cuts=cuts)
        with np.load(path) as file:
            return cls(**file)


def _made(pack: Pack, white: torch.Tensor) -> Targets:
    torch.manual_seed(0)
    levels = [decibels(sound) for sound in pack.sounds()]
    quiet = np.concatenate([*map(_quiet, levels)])
    centre, axes = _slow_directions(white, pack, quiet)
    aligned = phones.align(white, pack, quiet)
    head = phones.fit_head(white, pack, aligned).bfloat16()

    def joined(frames: torch.Tensor) -> np.ndarray:
        heard = head(frames.bfloat16()).float()
        silence = functional.avg_pool1d(heard[None, :, 0].sigmoid(), 3, 1, 1).T
        silence = ((silence - 0.3) / 0.5).clamp(0, 1)
        halves = (frames.float() - centre) @ axes, heard[:, 1:]
        content = torch.cat([*map(functional.normalize, halves)], 1) / 2**0.5
        whole = functional.normalize(torch.cat([silence, (1 - silence) * content], 1))
        return whole.half().cpu().numpy()

    cuts = [pack.offsets]
    for number, (first, level) in enumerate(zip(pack.offsets, levels, strict=False)):
        cuts.append(first + (_word_edges(aligned[number]) if number in aligned else _dips(level)))
    frames = np.concatenate([*map(joined, white.split(1 << 13))])
    return Targets(frames, np.unique(np.concatenate(cuts)))


def _quiet(levels: np.ndarray) -> np.ndarray:
    """(frames,) whether each is near its recording's floor, or far below its peak."""
    threshold = max(levels.max() - 36, np.quantile(levels, 0.03) + 8)
    return levels <= min(threshold, levels.max() - 15)


def _word_edges(triphones: np.ndarray) -> np.ndarray:
    """The frames at which a word begins or ends, from each one's triphone state."""
    spoken = triphones[:, phones.LETTER] > 0
    first_phone = spoken & (triphones[:, 0] == 0) & (triphones[:, -1] == 0)
    return 1 + np.flatnonzero((first_phone[1:] > first_phone[:-1]) | (spoken[1:] < spoken[:-1]))


def _dips(levels: np.ndarray) -> np.ndarray:
    """The quietest frame of each stretch stands for the edge of a word."""
    stretches = levels[: len(levels) // _FRAMES_A_WORD * _FRAMES_A_WORD].reshape(-1, _FRAMES_A_WORD)
    return stretches.argmin(axis=1) + _FRAMES_A_WORD * np.arange(len(stretches))


def _slow_directions(
    white: torch.Tensor, pack: Pack, quiet: np.ndarray
) -> tuple[torch.Tensor, torch.Tensor]:
    """The centre of speech, and (dims, _SLOW) axes along which frames change as phones do."""
    odds = np.array([(each.language != "en") + 0.3 for each in pack.recordings])
    chosen = np.random.default_rng(0).choice(len(odds), _FITTED_ON, False, odds / odds.sum())
    offsets = pack.offsets
    spans = [np.arange(*offsets[number : number + 2]) for number in chosen]
    numbers = np.concatenate(spans)
    frames = white[numbers].float()
    centre = frames[~quiet[numbers]].mean(0)
    frames -= frames.mean(0)

    def scatter_between(groups: np.ndarray) -> torch.Tensor:
        owners = torch.tensor(groups, device=DEVICE)
        sums = frames.new_zeros(groups.max() + 1, frames.shape[1]).index_add_(0, owners, frames)
        return (sums.T / owners.bincount().clamp(min=1)) @ sums / len(frames)

    # The teacher's frames give away the recording, and their place in its window.
    nuisance = scatter_between(np.arange(len(spans)).repeat([*map(len, spans)]))
    nuisance += scatter_between(numbers % teacher.WINDOW // 4)
    near, far = (frames[:-lag].T @ frames[lag:] / len(frames) for lag in _LAGS)
    merits, axes = eigh(
        (near + near.T - far - far.T).double().cpu(),
        np.eye(len(near)) + _NUISANCE_WEIGHT * nuisance.cpu().numpy(),
    )
    best = (axes * np.sqrt(merits.clip(0)))[:, : -_SLOW - 1 : -1]
    return centre, torch.tensor(best.copy(), dtype=torch.float32, device=DEVICE)
