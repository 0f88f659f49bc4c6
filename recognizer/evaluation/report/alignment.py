"""A picture of which state explains which part of a sample."""

from collections.abc import Sequence
from dataclasses import replace

from recognizer.evaluation.report.canvas import canvas
from recognizer.modalities.display import GREY
from recognizer.modalities.hangul.network import without_ligatures
from recognizer.modalities.planning import display_of
from recognizer.results import Aligned
from recognizer_features.samples import Sample


def alignment_plot(sample: Sample, paths: Sequence[Aligned]) -> bytes:
    """A PNG with one panel a path: its states over the ink, the spectrogram or the frames."""
    texts = [text for path in paths for text in (path.label, *(unit[0] for unit in path.units))]
    display, count = display_of(sample), len(paths)
    if display.SIDE_BY_SIDE:
        grid, width, height = (1, count), 4.8 * count, 5.0
    else:
        grid, width, height = (count, 1), 9.0, 0.3 + 2.9 * count
    with canvas(width, height, texts) as page:
        panels = page.figure.subplots(*grid, squeeze=False, gridspec_kw={"wspace": 0.08})
        for panel, path in zip(panels.flat, paths, strict=True):
            shown = replace(path, units=tuple(without_ligatures(path.units)))
            display.draw_alignment(panel, sample, shown, page.text)
            panel.set_title(page.text(path.label), size=14)
            panel.set_title(f"{path.confidence:.1%} confident", loc="right", color=GREY)
        return page.png()
