"""Whisper's encoder, and what it makes of the speech."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np
import torch
from torch.nn import functional
from transformers import WhisperFeatureExtractor, WhisperModel

from distillation.device import DEVICE
from distillation.recordings import FRAME
from recognizer.runtime.files import atomic_write

TEACHER = "openai/whisper-small"
REVISION = "973afd24965f72e36ca33b3055d56a652f456b4d"
# Attention costs grow with the square, so it hears ten seconds at a time, of which the ends
# are only context.
WINDOW, _MARGIN = 480, 10  # frames
_LAYERS = (8, 9, 10)  # two thirds of the way up and beyond, where frames are most phonetic
_DIMS = 640
_WINDOWS_FOR_THE_AXES, _WINDOWS_A_FILE = 160, 100


class Teacher:
    def __init__(self) -> None:
        whisper = WhisperModel.from_pretrained(
            TEACHER, revision=REVISION, dtype=torch.bfloat16, attn_implementation="eager"
        )
        self._encoder = whisper.encoder.eval().to(DEVICE)
        extractor = WhisperFeatureExtractor.from_pretrained(TEACHER, revision=REVISION)
        self._filters = torch.tensor(extractor.mel_filters.T, dtype=torch.float32, device=DEVICE)

    @torch.inference_mode()
    def __call__(self, samples: np.ndarray, window: int) -> torch.Tensor:
        """(WINDOW, layers * width) the chosen layers, each normalised, side by side."""
        first, size = (window * WINDOW - _MARGIN) * FRAME, (WINDOW + 2 * _MARGIN) * FRAME
        heard = samples.take(np.arange(first, first + size), mode="clip")
        sound = torch.from_numpy(heard).to(DEVICE).float() / 2
        hann = torch.hann_window(400, device=DEVICE)
        powers = torch.stft(sound, 400, 160, window=hann, return_complex=True)[:, :-1].abs() ** 2
        mels = (self._filters @ powers).clamp(min=1e-10).log10()
        mels = ((mels.maximum(mels.max() - 8) + 4) / 4).bfloat16()
        # The encoder's own `forward` insists on 30 seconds.
        encoder, outputs = self._encoder, []
        hidden = functional.gelu(encoder.conv2(functional.gelu(encoder.conv1(mels)))).T
        hidden = (hidden + encoder.embed_positions.weight[: len(hidden)]).contiguous()[None]
        for number, layer in enumerate(encoder.layers[: max(_LAYERS)], 1):
            hidden = layer(hidden, None)
            if number in _LAYERS:
                outputs.append(functional.layer_norm(hidden[0], hidden.shape[2:]))
        return torch.cat(outputs, dim=1)[_MARGIN:-_MARGIN].float()


def white_frames(samples: np.ndarray, folder: Path) -> torch.Tensor:
    """(frames, dims) float16: the teacher's frames on their principal axes, at unit variance."""
    parts = range(-(-len(samples) // (FRAME * WINDOW * _WINDOWS_A_FILE)))
    label(samples, folder, parts)
    frames = np.concatenate([np.load(folder / f"{part}.npy") for part in parts])
    return torch.from_numpy(frames[: len(samples) // FRAME]).to(DEVICE)


def label(samples: np.ndarray, folder: Path, parts: Iterable[int]) -> None:
    """Keep each of the `parts` in `folder`, unless it is there."""
    folder.mkdir(exist_ok=True)
    teacher = Teacher()
    if not (folder / "axes.pt").exists():
        spread = np.linspace(0, len(samples) // (FRAME * WINDOW) - 1, _WINDOWS_FOR_THE_AXES)
        frames = torch.cat([teacher(samples, int(window)) for window in spread])
        torch.save(_whitening(frames), folder / "axes.pt")
    mean, axes = torch.load(folder / "axes.pt", map_location=DEVICE)
    for part in parts:
        if not (path := folder / f"{part}.npy").exists():
            windows = range(part * _WINDOWS_A_FILE, (part + 1) * _WINDOWS_A_FILE)
            white = [(teacher(samples, at) - mean).bfloat16() @ axes for at in windows]
            with atomic_write(path, durable=False) as file:
                np.save(file, torch.cat(white).half().cpu().numpy())


def _whitening(frames: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
    """The mean (dims,) and the axes (dims, _DIMS)."""
    mean, spread = frames.mean(0), frames.std(0) + 1e-4
    standard = (frames - mean) / spread
    variances, axes = torch.linalg.eigh((standard.T @ standard / len(frames)).double())
    return mean, (axes[:, -_DIMS:] / variances[-_DIMS:].sqrt() / spread[:, None]).bfloat16()
