"""The models that a server offers, by name."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from threading import BoundedSemaphore
from typing import NamedTuple, Self

import numpy as np

from recognizer.api.spotting import FALSE_ALARMS, check_false_alarms
from recognizer.api.transcription import as_grammar, transcribe
from recognizer.errors import InputError, UsageError
from recognizer.model import Model
from recognizer.search.grammar import Grammar
from recognizer_features.audio.resampling import resampler
from recognizer_features.samples import Audio

RECORDING_SECONDS = 120
TOO_LONG = f"the recording is over the limit of {RECORDING_SECONDS} seconds"
_HIGHEST_RATE = 48_000  # that a model can have

# More recognitions at once would only take turns, and slow the live streams.
working = BoundedSemaphore(4)


class Served(NamedTuple):
    name: str
    model: Model
    grammar: Grammar | None = None

    @property
    def spots(self) -> bool:
        return self.model.can_spot


@dataclass(frozen=True)
class Models:
    served: tuple[Served, ...]
    false_alarms: float = FALSE_ALARMS  # unless a client asks for another rate

    @classmethod
    def load(
        cls, names: Sequence[str], grammar: Path | None = None, false_alarms: float = FALSE_ALARMS
    ) -> Self:
        """Each goes by its file's stem. `grammar` is for the first."""
        check_false_alarms(false_alarms)
        stems = [Path(name).stem for name in names]
        if twice := [stem for stem in stems if stems.count(stem) > 1]:
            raise UsageError(f"two models would both be called {twice[0]!r}; rename one file")
        first, *rest = map(Served, stems, map(Model.load, names))
        if grammar is not None:
            first = first._replace(grammar=as_grammar(grammar, first.model))
        return cls((first, *rest), false_alarms)

    def __iter__(self) -> Iterator[Served]:
        return iter(self.served)

    def named(self, name: str | None) -> Served:
        """With no name, the first."""
        for each in self:
            if not name or each.name == name:
                return each
        raise InputError(f"there is no model {name!r}; there is {', '.join(s.name for s in self)}")

    def warm_up(self) -> None:
        """Load the compiled kernels now. On a first request, that would stall the live streams."""
        noise = Audio(np.random.default_rng(0).normal(0, 0.1, 48_000), 48_000)
        for _, model, grammar in self:
            if model.reads.sampled:
                model.recognize([noise])
                with suppress(InputError):
                    transcribe(model, noise, grammar)


def joined(blocks: Iterator[Audio]) -> Audio:
    """A client's recording. A small file may hold hours, or a vast rate, so it is counted and
    brought down to a rate that models use as it is decoded.
    """
    first = next(blocks)
    rate, kept, samples = min(first.rate, _HIGHEST_RATE), [], 0
    resample = resampler(first.rate, rate)
    for block in chain([first], blocks):
        if (samples := samples + len(block.samples)) > RECORDING_SECONDS * first.rate:
            raise InputError(TOO_LONG)
        kept.append(resample(block.samples, False))
    kept.append(resample(first.samples[:0], True))
    return Audio(np.concatenate(kept), rate)
