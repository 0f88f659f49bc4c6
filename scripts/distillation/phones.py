"""Which phone each frame belongs to, and an embedding of that phone in its context.

Real and synthetic speech of the same words get the same embedding, whatever the voice.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import nn
from torch.nn import functional

from distillation import espeak
from distillation.device import DEVICE
from distillation.recordings import SYNTHETIC, Pack
from recognizer.core.bank import Scores
from recognizer.hmm.graph import OUTSIDE, Graph
from recognizer.hmm.inference import best_paths
from recognizer.hmm.transitions import CERTAIN, TransitionBuilder

DIMS = 96
# The columns of a triphone state: three letters, their modifiers, and which half of the phone.
_LETTERS, LETTER, _MODIFIERS, _HALF = slice(0, 3), 1, slice(3, 6), 6
_PAUSE = [0] * 7
_CTC_UPDATES, _CTC_UTTERANCES, _CTC_FRAMES = 700, 12, 400
_VITERBI_ROUNDS = 3
_MISREAD = 0.08  # the share of utterances that fit their text least, and are left out
_HEAD_UPDATES, _HEAD_FRAMES, _TEMPERATURE = 6000, 512, 0.1


class Transcribed(NamedTuple):
    number: int  # of the recording
    frames: slice
    triphones: np.ndarray  # (states, 7), with a pause before and after each word

    @property
    def classes(self) -> np.ndarray:
        """(states,) 0 for a pause, and otherwise one for each half of each letter."""
        letters = self.triphones[:, LETTER]
        return np.where(letters > 0, 2 * letters - 1 + self.triphones[:, _HALF], 0)


def align(white: torch.Tensor, pack: Pack, quiet: np.ndarray) -> dict[int, np.ndarray]:
    """By recording, the triphone state of each frame, (frames, 7), for those that fit their text.

    A flat start leaves long recordings stuck, so CTC gives the first scores.
    """
    utterances = list(_transcribed(pack))
    classes = 2 * max(each.triphones[:, LETTER].max() for each in utterances) + 1
    letters = _ctc_classifier(white, utterances, classes // 2 + 1)

    def first_scores(frames: slice) -> torch.Tensor:
        spoken = letters(white[frames].float())[:, 1:].log_softmax(1).clamp(min=-12)
        pause = torch.tensor(-6.0 * ~quiet[frames, None], dtype=torch.float32, device=DEVICE)
        return torch.cat([pause, spoken.repeat_interleave(2, 1)], 1)

    paths = [_viterbi(each, first_scores(each.frames)) for each in utterances]
    for _ in range(_VITERBI_ROUNDS - 1):
        weights, biases = _discriminant(white, utterances, [path for path, _ in paths], classes)
        for number, each in enumerate(utterances):
            scores = (white[each.frames].float() @ weights + biases).log_softmax(1).clamp(min=-25)
            scores[:, 0] += torch.tensor(2.0 * quiet[each.frames], device=DEVICE)
            paths[number] = _viterbi(each, scores)
    real = [pack.recordings[each.number].speaker != SYNTHETIC for each in utterances]
    least = np.quantile(np.array([fit for _, fit in paths])[real], _MISREAD)
    return {
        each.number: each.triphones[path]
        for each, (path, fit) in zip(utterances, paths, strict=True)
        if fit > least
    }


def _transcribed(pack: Pack) -> Iterator[Transcribed]:
    numbers, offsets = {"": 0}, pack.offsets
    for number, recording in enumerate(pack.recordings):
        rows = [_PAUSE]
        for word in recording.words:
            letters = [0, *(numbers.setdefault(letter, len(numbers)) for letter, _ in word), 0]
            modifiers = [0, *(bits for _, bits in word), 0]
            for at in range(len(word)):
                rows += [[*letters[at : at + 3], *modifiers[at : at + 3], half] for half in (0, 1)]
            rows.append(_PAUSE)
        # A pace that nobody has means that the text is not what was said.
        if 0.12 < 2 * sum(map(len, recording.words)) / recording.frames < 0.9:
            frames = slice(*offsets[number : number + 2])
            yield Transcribed(number, frames, np.array(rows, np.int16))


def _optimised(
    parameters: Sequence[nn.Parameter], rate: float, losses: Iterator[torch.Tensor], updates: int
) -> None:
    optimiser = torch.optim.AdamW(parameters, rate, weight_decay=0.1, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, rate, updates, pct_start=0.05)
    for _ in range(updates):
        (loss := next(losses)).backward()
        optimiser.step()
        schedule.step()
        optimiser.zero_grad()
    print(f"loss {loss.item():.2f} after {updates} updates", flush=True)
    for parameter in parameters:
        parameter.requires_grad_(False)


def _ctc_classifier(white: torch.Tensor, utterances: list[Transcribed], count: int) -> nn.Module:
    """From frames to `count` logits: CTC's blank, and then each letter."""
    classifier, rng = nn.Linear(white.shape[1], count).to(DEVICE), np.random.default_rng(0)
    short = [each for each in utterances if each.frames.stop - each.frames.start < _CTC_FRAMES]

    def losses() -> Iterator[torch.Tensor]:
        while True:
            some = [short[index] for index in rng.choice(len(short), _CTC_UTTERANCES)]
            frames = [white[each.frames].float() for each in some]
            said = [each.triphones[each.classes % 2 == 1, LETTER] for each in some]
            yield functional.ctc_loss(
                classifier(nn.utils.rnn.pad_sequence(frames)).log_softmax(2),
                torch.tensor(np.concatenate(said), dtype=torch.long, device=DEVICE),
                torch.tensor([*map(len, frames)]),
                torch.tensor([*map(len, said)]),
                zero_infinity=True,
            )

    _optimised([*classifier.parameters()], 1e-2, losses(), _CTC_UPDATES)
    return classifier


def _viterbi(utterance: Transcribed, scores: torch.Tensor) -> tuple[np.ndarray, float]:
    """Each frame's state, and the mean score of the spoken ones. `scores` are (frames, classes)."""
    classes = utterance.classes
    states, pauses = np.arange(len(classes)), np.flatnonzero(classes == 0)
    # Stay; move on; or jump a pause. One before the first state and after the last is outside.
    sources = np.concatenate([states, [OUTSIDE], states, pauses - 1])
    targets = np.concatenate([states, [0], states + 1, pauses + 1])
    targets[targets == len(classes)] = OUTSIDE
    ties, bias = np.full((len(sources), 1), CERTAIN), np.zeros(len(sources))
    values = np.ascontiguousarray(scores.cpu().numpy().T)
    path = best_paths(
        Graph(classes, sources, targets, ties, bias).pack,
        TransitionBuilder().build(),
        Scores(values, np.arange(len(values)), np.array([0, len(scores)])),
        np.zeros((1, 1), int),
    ).states_of(len(scores))
    return path, float(values[classes[path], np.arange(len(path))][classes[path] > 0].mean())


def _discriminant(
    white: torch.Tensor, utterances: list[Transcribed], paths: list[np.ndarray], count: int
) -> tuple[torch.Tensor, torch.Tensor]:
    """Weights (dims, count) and biases of Gaussians that share a covariance."""
    sums = torch.zeros(count, white.shape[1], device=DEVICE)
    sizes = torch.zeros(count, 1, device=DEVICE)
    for each, path in zip(utterances, paths, strict=True):
        classes = torch.tensor(each.classes[path], dtype=torch.long, device=DEVICE)
        sums.index_add_(0, classes, white[each.frames].float())
        sizes[:, 0] += classes.bincount(minlength=count)
    means = sums / (sizes + 20)
    # The frames' own covariance is the identity. A little more keeps the difference invertible.
    within = (
        1.1 * torch.eye(white.shape[1], device=DEVICE) - (means * sizes).T @ means / sizes.sum()
    )
    weights = torch.linalg.solve(within, means.T)
    return weights, -0.5 * (means.T * weights).sum(0)


class _TriphoneEncoder(nn.Module):
    def __init__(self, letters: int, width: int = 48) -> None:
        super().__init__()
        self.letters = nn.Embedding(letters, width)
        self.modifiers = nn.Embedding(1 << len(espeak.MODIFIERS), width)
        self.modifiers.weight.data *= 0.2
        self.mix = nn.Sequential(nn.Linear(3 * width + 1, 512), nn.GELU(), nn.Linear(512, DIMS))

    def forward(self, triphones: torch.Tensor) -> torch.Tensor:
        """(frames, DIMS) from (frames, 7)."""
        phones = self.letters(triphones[:, _LETTERS]) + self.modifiers(triphones[:, _MODIFIERS])
        return self.mix(torch.cat([phones.flatten(1), 4.0 * triphones[:, _HALF:] - 2], 1))


def fit_head(white: torch.Tensor, pack: Pack, aligned: dict[int, np.ndarray]) -> nn.Module:
    """From frames to the logit of silence and DIMS that lie near those of their triphone state.

    A frame's rivals come from its own language, so that naming the language earns nothing.
    """
    offsets, by_language = pack.offsets, defaultdict(list)
    triphones = np.zeros((len(white), len(_PAUSE)), np.int16)
    for number, states in aligned.items():
        triphones[offsets[number] : offsets[number + 1]] = states
        by_language[pack.recordings[number].language].append(np.r_[slice(*offsets[number:][:2])])
    languages = [np.concatenate(each) for each in by_language.values() if len(each) > 8]
    odds, rng = np.sqrt([*map(len, languages)]), np.random.default_rng(0)
    hidden = nn.Linear(white.shape[1], 1024), nn.GELU(), nn.Dropout(0.2)
    head = nn.Sequential(nn.Dropout(0.3), *hidden, nn.Linear(1024, 1 + DIMS)).to(DEVICE)
    encoder = _TriphoneEncoder(triphones[:, LETTER].max() + 1).to(DEVICE)

    def losses() -> Iterator[torch.Tensor]:
        while True:
            language = languages[rng.choice(len(odds), p=odds / odds.sum())]
            frames = rng.choice(language, _HEAD_FRAMES)
            states = torch.tensor(triphones[frames], dtype=torch.long, device=DEVICE)
            spoken = states[:, LETTER] > 0
            with torch.autocast(DEVICE, torch.bfloat16):
                heard, wanted = head(white[frames].bfloat16()), encoder(states)
            pair = [functional.normalize(x[spoken].float()) for x in (heard[:, 1:], wanted)]
            picked = (pair[0] @ pair[1].T / _TEMPERATURE).log_softmax(1).diagonal().mean()
            silence = heard[:, 0].float(), (~spoken).float()
            yield functional.binary_cross_entropy_with_logits(*silence) - picked

    _optimised([*head.parameters(), *encoder.parameters()], 2e-3, losses(), _HEAD_UPDATES)
    return head.eval()
