"""A figure in the product's style, on which users' text is drawn as it is written."""

import io
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import matplotlib.style
from matplotlib import font_manager, rcsetup
from matplotlib.figure import Figure

from recognizer.modalities.display import GREY, PALETTE
from recognizer.runtime.text import printable

_BASE_FONT = "DejaVu Sans"  # It comes with matplotlib.
_STYLE = {
    "text.parse_math": False,
    "font.size": 9,
    "axes.prop_cycle": rcsetup.cycler(color=PALETTE),
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": "#c5cad3",
    "axes.titlelocation": "left",
    "axes.axisbelow": True,
    "grid.color": "#eaecf0",
    "lines.solid_capstyle": "butt",
    "legend.frameon": False,
    "xtick.color": GREY,
    "ytick.color": GREY,
    "xtick.labelcolor": "#1d2433",
    "ytick.labelcolor": "#1d2433",
}


@dataclass(frozen=True)
class Canvas:
    """`missing` holds the characters that no installed font has; text is cut at `longest`."""

    figure: Figure
    missing: frozenset[str]
    longest: int

    def text(self, text: str, stand_in: str | None = None) -> str:
        """`text` if it can be drawn; else `stand_in` or its code points, never empty boxes."""
        text = printable(text, self.longest)
        if self.missing.isdisjoint(text):
            return text
        spelled = "".join(f"<U+{ord(c):04X}>" if c in self.missing else c for c in text)
        return stand_in or printable(spelled, self.longest)

    def png(self) -> bytes:
        image = io.BytesIO()
        self.figure.savefig(image, format="png", dpi=150)
        return image.getvalue()


@contextmanager
def canvas(
    width: float, height: float, texts: Iterable[str] = (), longest: int = 24
) -> Iterator[Canvas]:
    """A figure of that many inches, with fonts for `texts`. Draw and save it inside the block."""
    families, missing = _fonts_for({c for text in texts for c in printable(text, longest)})
    with matplotlib.style.context(["default", {**_STYLE, "font.family": families}]):
        yield Canvas(Figure((width, height), layout="constrained"), missing, longest)


def _fonts_for(characters: set[str]) -> tuple[list[str], frozenset[str]]:
    """Font families that between them have the `characters`, and the characters that none has."""
    fonts = [
        font
        for font in font_manager.fontManager.ttflist
        if (font.weight, font.style, font.stretch) == (400, "normal", "normal")
        and Path(font.fname).exists()
        # A last-resort font claims every character, and draws a box for it.
        and "lastresort" not in font.name.lower().replace(" ", "")
    ]
    fonts.sort(key=lambda font: (font.name != _BASE_FONT, "Sans" not in font.name, font.name))
    families, missing = [_BASE_FONT], frozenset(characters)
    for font in fonts:
        if not missing:
            break
        face = font_manager.get_font(font_manager.FontPath(font.fname, font.index))
        if found := {character for character in missing if face.get_char_index(ord(character))}:
            families.append(font.name)
            missing -= found
    return families, missing
