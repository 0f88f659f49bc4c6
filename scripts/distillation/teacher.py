"""Whisper's encoder, and what it makes of each recording."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from transformers import WhisperFeatureExtractor, WhisperModel

from distillation.arrays import save

TEACHER = "openai/whisper-tiny"
REVISION = "169d4a4341b33bc18d8881c4b69c2e104e1cc0af"
HOP = 320  # samples from one of its frames to the next, at 16 kHz
_LAYERS = 2  # the last ones, which are the most phonetic
_PIECE = 300  # frames heard at once; attention costs grow with the square


def positions(count: int) -> np.ndarray:
    """(count,) each frame's place in its piece, which the teacher's frames give away."""
    pieces = np.array_split(np.arange(count), -(-count // _PIECE))
    return np.concatenate([piece - piece[0] for piece in pieces])


class Teacher:
    def __init__(self) -> None:
        self._encoder = WhisperModel.from_pretrained(TEACHER, revision=REVISION).encoder.eval()
        extractor = WhisperFeatureExtractor.from_pretrained(TEACHER, revision=REVISION)
        self._filters = torch.from_numpy(extractor.mel_filters).float()

    @torch.inference_mode()
    def __call__(self, waveform: np.ndarray) -> np.ndarray:
        """(len(waveform) // HOP, dims) float16: the last layers, each normalised, side by side."""
        count = len(waveform) // HOP
        samples = torch.from_numpy(waveform / (2 * np.abs(waveform).max() + 1e-9)).float()
        spectra = torch.stft(samples, 400, 160, window=torch.hann_window(400), return_complex=True)
        mels = (self._filters.T @ spectra.abs()[:, : 2 * count] ** 2).clamp(min=1e-10).log10()
        mels = (mels.maximum(mels.max() - 8) + 4) / 4
        gelu = torch.nn.functional.gelu
        frames = gelu(self._encoder.conv2(gelu(self._encoder.conv1(mels)))).T
        pieces = frames.tensor_split(np.flatnonzero(positions(count) == 0)[1:].tolist())
        return torch.cat([self._encode(piece) for piece in pieces]).half().numpy()

    def _encode(self, frames: torch.Tensor) -> torch.Tensor:
        # The encoder's own `forward` insists on 30 seconds, most of which would be padding.
        hidden = (frames + self._encoder.embed_positions.weight[: len(frames)])[None]
        outputs = []
        for layer in self._encoder.layers:
            hidden = layer(hidden, None)
            outputs.append(torch.nn.functional.layer_norm(hidden[0], hidden.shape[2:]))
        return torch.cat(outputs[-_LAYERS:], dim=1)


def label(recordings: Sequence[Path], folder: Path) -> None:
    """Save the teacher's frames for each prepared recording that does not have them yet."""
    folder.mkdir(exist_ok=True)
    teacher = Teacher()
    for path in recordings:
        if not (folder / path.name).exists():
            save(folder / path.name, teacher(np.load(path).astype(np.float32)))
