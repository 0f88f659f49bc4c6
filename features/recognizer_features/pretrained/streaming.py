"""The speech network over endless audio. A whole recording is a stream of one chunk."""

from collections.abc import Iterator
from weakref import WeakKeyDictionary

import numpy as np

from recognizer_features.audio.resampling import LARGEST_SAMPLE, resampler
from recognizer_features.frontend import FrameStream
from recognizer_features.pretrained import bands
from recognizer_features.pretrained.network import FRAMES_A_STEP, SpeechNetwork

_STEPS_AT_ONCE = 256  # so that the activations stay in the processor's cache
_OVERLAP = bands.WINDOW - bands.HOP
# What `_ready` made of each stored network that is still in use.
_READY = WeakKeyDictionary[SpeechNetwork, tuple[SpeechNetwork, list[np.ndarray]]]()


def _ready(stored: SpeechNetwork) -> tuple[SpeechNetwork, list[np.ndarray]]:
    """In single precision, and what each block remembers, (taps - 1, width), after long silence."""
    network = stored.mapped(lambda weights: weights.astype(np.float32))
    silence = np.zeros((bands.PAST_SPECTRA + bands.SPECTRA_A_STEP, bands.BANDS), np.float32)
    step, state = network.embed(bands.network_inputs(silence)), []
    for block in network.blocks:
        steps = step.repeat(len(block.taps), axis=0)
        state.append(steps[1:])
        step = block(steps)
    return network, state


class NetworkStream(FrameStream):
    """Silence is taken to come before and after the input, so padding with it changes nothing."""

    def __init__(self, network: SpeechNetwork, filters: np.ndarray, rate: int) -> None:
        network, state = _READY.get(network) or _READY.setdefault(network, _ready(network))
        self._network, self._filters, self._state = network, filters, list(state)
        self._resample = resampler(rate, bands.RATE)
        self._offset: float | None = None
        self._samples = np.zeros(_OVERLAP, np.float32)  # too few for a step
        self._powers = np.zeros((bands.PAST_SPECTRA, bands.BANDS), np.float32)
        self._early = network.ahead * FRAMES_A_STEP  # frames to come from before the input began
        self._dims = network.dims

    def push(self, chunk: np.ndarray) -> np.ndarray:
        return self._frames(self._resampled(chunk, last=False))

    def finish(self, chunk: np.ndarray | None = None) -> np.ndarray:
        """A last `chunk` may be given here, which saves a pass over the weights."""
        samples = self._resampled(np.zeros(0, np.float32) if chunk is None else chunk, last=True)
        waiting = len(self._samples) - _OVERLAP + len(samples)
        padding = -waiting % bands.STEP + self._network.ahead * bands.STEP
        # Holding the last value is silence too, and makes no click where there is a DC offset.
        held = (samples if len(samples) else self._samples)[-1]
        return self._frames(np.concatenate([samples, np.full(padding, held)]))

    def _resampled(self, samples: np.ndarray, *, last: bool) -> np.ndarray:
        samples = samples.clip(-LARGEST_SAMPLE, LARGEST_SAMPLE).astype(np.float32, copy=False)
        if len(samples):
            # From the first value on, so that a DC offset does not begin with a click either.
            self._offset = samples[0] if self._offset is None else self._offset
            samples -= self._offset
        return self._resample(samples, last)

    def _frames(self, samples: np.ndarray) -> np.ndarray:
        samples = np.concatenate([self._samples, samples])
        used = (len(samples) - _OVERLAP) // bands.STEP * bands.STEP
        self._samples = samples[used:].copy()
        size = _STEPS_AT_ONCE * bands.STEP
        parts = [np.zeros((0, self._dims), np.float32)]
        parts += [self._steps(samples[at : at + size + _OVERLAP]) for at in range(0, used, size)]
        frames = np.concatenate(parts)
        early, self._early = self._early, max(self._early - len(frames), 0)
        return frames[early:]

    def _steps(self, samples: np.ndarray) -> np.ndarray:
        *_, last = self._outputs(self._spectra(samples))
        return self._network.project(last)

    def _spectra(self, samples: np.ndarray) -> np.ndarray:
        """(spectra, bands) powers of the whole steps in `samples`, after those of their past."""
        whole = len(samples) - (len(samples) - _OVERLAP) % bands.STEP
        powers = np.concatenate([self._powers, bands.mel_powers(samples[:whole], self._filters)])
        self._powers = powers[-bands.PAST_SPECTRA :]
        return powers

    def _outputs(self, powers: np.ndarray) -> Iterator[np.ndarray]:
        """(steps, width) from each block in turn."""
        steps = self._network.embed(bands.network_inputs(powers))
        for index, block in enumerate(self._network.blocks):
            steps = np.concatenate([self._state[index], steps])
            self._state[index] = steps[1 - len(block.taps) :]
            yield (steps := block(steps))
