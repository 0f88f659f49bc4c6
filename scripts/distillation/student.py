"""Training the student, with checkpoints to resume from."""

import os
import time
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from distillation.device import DEVICE
from distillation.scenes import STEPS_A_GROUP, Minibatch, Scenes
from distillation.targets import DIMS
from recognizer.runtime.files import atomic_write
from recognizer_features.pretrained import bands
from recognizer_features.pretrained.background import STEPS_AN_HOUR
from recognizer_features.pretrained.network import FRAMES_A_STEP, Block, SpeechNetwork

_WIDTH, _HIDDEN, _TAPS = 192, 320, 5
_AHEAD = (0, 0, 1, 0, 1, 0, 1, 0, 1, 0, 1, 0)  # of each block, in steps of 40 ms
# A minibatch comes in pieces, which on a processor must fit in its cache.
# A graphics card is fed by all the cores but one.
_PIECES, _GROUPS, _WORKERS = (1, 32, (os.cpu_count() or 1) - 1) if DEVICE == "cuda" else (4, 2, 0)
_LEARNING_RATE = 4e-3 if DEVICE == "cuda" else 2e-3
_WARM_UP, _DECAYING_SHARE = 200, 0.8
_CONTRAST, _RIVALS, _TEMPERATURE = 0.1, 128, 0.08
_SECONDS_A_CHECKPOINT = 120


def _unit(rows: Tensor) -> Tensor:
    return rows * (rows.float().square().sum(-1, keepdim=True) + 1e-12).rsqrt()


class Student(nn.Module):
    """`SpeechNetwork`, padded so that each step has an output.

    Rows are normalised to length 1, so the matrices that read them are kept smaller by `gain`.
    """

    def __init__(self, start: SpeechNetwork) -> None:
        super().__init__()
        self.gain = _WIDTH**0.5

        def learned(weights: np.ndarray, gain: float = 1.0) -> nn.Parameter:
            return nn.Parameter(torch.tensor(weights, dtype=torch.float32) / gain)

        self.stem, self.stem_bias = learned(start.stem), learned(start.stem_bias)
        self.taps = nn.ParameterList(map(learned, map(_taps_for, start.blocks, _AHEAD)))
        self.expansions = nn.ParameterList(learned(b.expansion, self.gain) for b in start.blocks)
        self.biases = nn.ParameterList(learned(each.bias) for each in start.blocks)
        self.contractions = nn.ParameterList(learned(each.contraction) for each in start.blocks)
        self.head = nn.Parameter(torch.zeros(_WIDTH, FRAMES_A_STEP * DIMS))
        self.head_bias = nn.Parameter(torch.zeros(FRAMES_A_STEP * DIMS))

    def body(self, inputs: Tensor) -> Tensor:
        """(steps, width) from (steps, inputs)."""
        steps = (inputs @ self.stem).float() + self.stem_bias
        for taps, ahead, expansion, bias, contraction in self._blocks():
            padded = functional.pad(steps, (0, 0, len(taps) - 1 - ahead, ahead))
            first, *rest = (tap * padded[at : at + len(steps)] for at, tap in enumerate(taps))
            mixed = sum(rest, first)
            hidden = (self.gain * _unit(mixed)) @ expansion + bias
            steps = steps + hidden.relu().square() @ contraction
        return self.gain * _unit(steps)

    def forward(self, inputs: Tensor) -> Tensor:
        return _unit((self.body(inputs) @ self.head + self.head_bias).reshape(-1, DIMS))

    def network(self) -> SpeechNetwork:
        def plain(*weights: Tensor) -> list[np.ndarray]:
            return [each.detach().cpu().numpy() for each in weights]

        blocks = tuple(
            Block(plain(taps)[0], ahead, *plain(self.gain * expansion, bias, contraction))
            for taps, ahead, expansion, bias, contraction in self._blocks()
        )
        stem, stem_bias = plain(self.stem, self.stem_bias)
        return SpeechNetwork(stem, stem_bias, blocks, *plain(self.gain * self.head, self.head_bias))

    def _blocks(self) -> zip:
        return zip(self.taps, _AHEAD, self.expansions, self.biases, self.contractions, strict=True)


def _taps_for(block: Block, ahead: int) -> np.ndarray:
    """Its taps, less those that lie more than `ahead` steps in the future."""
    return np.pad(block.taps, ((block.ahead - ahead, 0), (0, 0)))[: len(block.taps)]


def untrained() -> SpeechNetwork:
    rng, inputs = np.random.default_rng(0), bands.SPECTRA_AN_INPUT * bands.BANDS
    blocks = tuple(
        Block(
            taps=rng.normal(0, 0.4, (_TAPS, _WIDTH)) + 0.5 * np.eye(_TAPS)[-1 - ahead, :, None],
            ahead=ahead,
            expansion=rng.normal(0, 1, (_WIDTH, _HIDDEN)),
            bias=np.zeros(_HIDDEN),
            contraction=rng.normal(0, 0.2 / _HIDDEN**0.5, (_HIDDEN, _WIDTH)),
        )
        for ahead in _AHEAD
    )
    stem = rng.normal(0, inputs**-0.5, (inputs, _WIDTH))
    return SpeechNetwork(stem, np.zeros(_WIDTH), blocks, np.zeros((_WIDTH, 0)), np.zeros(0))


@torch.no_grad()
def _fit_head(student: Student, scenes: Scenes) -> None:
    """By least squares, so that new targets do not tear up a body that was trained on others."""
    inputs, wanted, _ = (each.to(DEVICE) for each in scenes.minibatch(64))
    steps = functional.pad(student.body(inputs), (0, 1), value=1.0)
    gram = steps.T @ steps + torch.eye(steps.shape[1], device=DEVICE)
    head = torch.linalg.solve(gram, steps.T @ wanted.reshape(len(steps), -1))
    # The frames are normalised, so only the size of an update depends on the head's.
    head *= 1.5 / (student.gain * head[:-1].std())
    student.head.copy_(head[:-1])
    student.head_bias.copy_(head[-1])


def _losses(student: Student, batch: Minibatch) -> tuple[Tensor, Tensor]:
    """One less the mean cosine; and how badly each frame picks its target from those of others."""
    with torch.autocast(DEVICE, torch.bfloat16):
        frames = student(batch.inputs)
        heard, wanted = (
            _unit(each[:, 1:]).unflatten(0, (_RIVALS, -1)).transpose(0, 1)
            for each in (frames, batch.wanted + 1e-4)
        )
        logits = (heard @ wanted.mT).float() / _TEMPERATURE
    cosine = ((1 - (frames * batch.wanted).sum(1)) * batch.weights).sum() / batch.weights.sum()
    speech = (batch.weights * (batch.wanted[:, 0] < 0.3)).unflatten(0, (_RIVALS, -1)).T
    picked = (logits - 1e4 * (speech[:, None] == 0)).log_softmax(2).diagonal(dim1=1, dim2=2)
    return cosine, -(picked * speech).sum() / speech.sum()


def train(scenes: Scenes, start: SpeechNetwork, minutes: float, checkpoint: Path) -> SpeechNetwork:
    """Carry on from `checkpoint`, or else from `start`, until it has had `minutes` in all."""
    student = Student(start).to(DEVICE)
    others = [student.stem, student.stem_bias, student.head, student.head_bias]
    optimisers = (
        torch.optim.Muon(
            [*student.expansions, *student.contractions],
            weight_decay=0.05,
            adjust_lr_fn="match_rms_adamw",
        ),
        torch.optim.AdamW([*others, *student.taps, *student.biases], betas=(0.9, 0.98), fused=True),
    )
    parts: tuple[Any, ...] = student, *optimisers
    updates, seconds = 0, 0.0
    if checkpoint.exists():
        states, updates, seconds = torch.load(checkpoint, map_location=DEVICE)
        for part, state in zip(parts, states, strict=True):
            part.load_state_dict(state)
    else:
        _fit_head(student, scenes)
    torch.manual_seed(updates)
    losses, batches = torch.compile(_losses, dynamic=False), scenes.minibatches(_GROUPS, _WORKERS)
    while seconds < 60 * minutes:
        began, cosines = time.monotonic() - seconds, []
        due = min(seconds + _SECONDS_A_CHECKPOINT, 60 * minutes)
        while (seconds := time.monotonic() - began) < due:
            for _ in range(_PIECES):
                batch = Minibatch(*(each.to(DEVICE) for each in next(batches)))
                cosine, contrast = losses(student, batch)
                ((cosine + _CONTRAST * contrast) / _PIECES).backward()
                cosines.append(cosine.detach())
            nn.utils.clip_grad_norm_(student.parameters(), 1.0, error_if_nonfinite=True)
            updates += 1
            remaining = (1 - seconds / (60 * minutes)) / _DECAYING_SHARE
            for optimiser in optimisers:
                optimiser.param_groups[0]["lr"] = _LEARNING_RATE * min(
                    updates / _WARM_UP, 1, remaining
                )
                optimiser.step()
                optimiser.zero_grad()
        with atomic_write(checkpoint, durable=False) as file:
            torch.save(([part.state_dict() for part in parts], updates, seconds), file)
        hours = updates * _PIECES * _GROUPS * STEPS_A_GROUP / STEPS_AN_HOUR
        loss = torch.stack(cosines).mean()
        print(f"{seconds:.0f} s, {updates} updates, {hours:.0f} hours: loss {loss:.4f}", flush=True)
    return student.network()
