"""The options that say how to read people's files."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from recognizer.corpus.patterns import Pattern
from recognizer.errors import UsageError


@dataclass(frozen=True)
class Reading:
    """`load_corpus` describes the first five. The rest come from a model, or from the reader."""

    y_axis: str | None = None
    raw: bool = False
    pattern: str | None = None
    tier: str | None = None
    only: str | Iterable[str] | None = None
    y_axes: Mapping[str, str] = field(default_factory=dict)  # by format, unless `y_axis` is given
    classes: tuple[str, ...] = ()  # whose spellings the labels take
    root: Path | None = None  # the corpus folder, within which UNIPEN may include

    def __post_init__(self) -> None:
        if self.y_axis not in (None, "up", "down"):
            raise UsageError(f"the y axis points 'up' or 'down', not {self.y_axis!r}")
        if self.pattern:
            Pattern(self.pattern)
        if not isinstance(self.only, str | None):
            object.__setattr__(self, "only", tuple(self.only))
