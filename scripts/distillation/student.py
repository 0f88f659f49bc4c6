"""Training the student, with checkpoints to resume from."""

import time
from pathlib import Path

import numpy as np
import torch

from distillation.scenes import Scenes
from distillation.soap import Soap
from distillation.targets import DIMS
from recognizer_features.pretrained import bands
from recognizer_features.pretrained.network import FRAMES_A_STEP, Block, SpeechNetwork

_WIDTH, _HIDDEN, _TAPS = 240, 448, 5
_AHEAD = (0, 1, 1, 1, 1, 1, 1)  # of each block, in steps of 40 ms
_MINIBATCH_STEPS = 2560
_PIECES = 4  # of a minibatch, so that the activations stay in the processor's cache
_LEARNING_RATE, _WARM_UP, _DECAYING_SHARE = 4e-3, 40, 0.7
_UPDATES_A_CHECKPOINT = 50

Weights = dict[str, torch.Tensor]


def _first_weights() -> Weights:
    torch.manual_seed(0)
    inputs = bands.SPECTRA_AN_INPUT * bands.BANDS
    weights = {
        "stem": torch.randn(inputs, _WIDTH) / inputs**0.5,
        "stem_bias": torch.zeros(_WIDTH),
        "head": torch.randn(_WIDTH, FRAMES_A_STEP * DIMS) / _WIDTH**0.5,
        "head_bias": torch.zeros(FRAMES_A_STEP * DIMS),
    }
    for index, ahead in enumerate(_AHEAD):
        taps = 0.4 * torch.randn(_TAPS, _WIDTH)
        taps[-1 - ahead] += 0.5
        weights[f"{index}.taps"] = taps
        weights[f"{index}.expansion"] = torch.randn(_WIDTH, _HIDDEN) / _WIDTH**0.5
        weights[f"{index}.bias"] = torch.zeros(_HIDDEN)
        weights[f"{index}.contraction"] = 0.2 * torch.randn(_HIDDEN, _WIDTH) / _HIDDEN**0.5
    return weights


def network_of(weights: Weights) -> SpeechNetwork:
    """Rows are normalised to length 1, so the matrices that read them are scaled up to match."""
    blocks = tuple(
        Block(
            taps=2 * weights[f"{index}.taps"],
            ahead=ahead,
            expansion=weights[f"{index}.expansion"] * _WIDTH**0.5,
            bias=weights[f"{index}.bias"],
            contraction=weights[f"{index}.contraction"],
        )
        for index, ahead in enumerate(_AHEAD)
    )
    head = weights["head"] * _WIDTH**0.5
    return SpeechNetwork(weights["stem"], weights["stem_bias"], blocks, head, weights["head_bias"])


def _loss(network: SpeechNetwork, inputs: np.ndarray, targets: np.ndarray) -> torch.Tensor:
    """One less the mean cosine. Silence counts for little: a word that is taken for it is lost."""
    frames = network(torch.from_numpy(inputs))
    first = (network.context - network.ahead) * FRAMES_A_STEP
    wanted = torch.from_numpy(targets[first : first + len(frames)])
    return ((1 - (frames * wanted).sum(dim=1)) * (1 - 0.85 * wanted[:, 0])).mean()


def train(scenes: Scenes, updates: int, checkpoint: Path) -> SpeechNetwork:
    """Carry on from `checkpoint`, if there is one, until `updates` have been made."""
    saved = torch.load(checkpoint) if checkpoint.exists() else {}
    weights = saved.get("weights") or _first_weights()
    optimiser = Soap([each.requires_grad_() for each in weights.values()])
    if saved:
        optimiser.load_state_dict(saved["optimiser"])
    losses, started = [], time.monotonic()
    for update in range(saved.get("update", 0) + 1, updates + 1):
        scenes.rng = np.random.default_rng(update)
        inputs, targets = scenes.minibatch(_MINIBATCH_STEPS)
        optimiser.zero_grad()
        for piece in zip(np.split(inputs, _PIECES), np.split(targets, _PIECES), strict=True):
            loss = _loss(network_of(weights), *piece)
            loss.backward()
            losses.append(loss.item())
        torch.nn.utils.clip_grad_norm_(list(weights.values()), 1.0, error_if_nonfinite=True)
        remaining = (updates + 1 - update) / (_DECAYING_SHARE * updates)
        optimiser.update(update, _LEARNING_RATE * min(update / _WARM_UP, 1, remaining))
        if update % _UPDATES_A_CHECKPOINT == 0 or update == updates:
            state = {"weights": weights, "optimiser": optimiser.state_dict(), "update": update}
            torch.save(state, partial := checkpoint.with_suffix(".part"))
            partial.replace(checkpoint)
            seconds = time.monotonic() - started
            print(f"update {update}: loss {np.mean(losses):.4f} at {seconds:.0f} s", flush=True)
            losses.clear()
    return network_of(weights)
