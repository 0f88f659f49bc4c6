import numpy as np
import pytest
from matplotlib.figure import Figure

from recognizer import Audio, Ink
from recognizer.evaluation.report.alignment import alignment_plot
from recognizer.results import Aligned
from recognizer.studio import media

pytestmark = pytest.mark.filterwarnings("error::UserWarning", "error::RuntimeWarning")

STATES = np.array([-1, 0, 0, 1, 3, -1])
UNITS = (("$a", 1, 4), ("b", 4, 5))
LINE = np.column_stack([np.arange(6.0), np.zeros(6)])


@pytest.mark.parametrize(
    ("sample", "positions"),
    [
        (Audio(np.zeros(480), 8000), np.arange(6) / 100),
        (Ink((LINE,)), LINE),
        (np.arange(6), np.arange(6)),
        (LINE, np.arange(6)),
    ],
)
def test_states_and_units_are_named(sample, positions, monkeypatch):
    figures, save = [], Figure.savefig
    monkeypatch.setattr(Figure, "savefig", lambda f, *a, **k: figures.append(f) or save(f, *a, **k))
    paths = [Aligned(label, 0.5, positions, STATES, UNITS) for label in (r"$\x{$", "other")]
    assert alignment_plot(sample, paths).startswith(b"\x89PNG")
    first, second = figures[0].axes
    assert (first.get_title("left"), second.get_title("left")) == (r"$\x{$", "other")
    assert [x.get_text() for x in first.texts if x.get_text()] == ["1", "2", "4", "$a", "b"]


@pytest.mark.parametrize(
    ("sample", "positions"), [(Audio([0.1], 8000), np.zeros(1)), (Ink((LINE[:1],)), LINE[:1])]
)
def test_a_single_frame_can_be_drawn(sample, positions):
    path = Aligned("a", 1.0, positions, np.zeros(1, int), ())
    assert alignment_plot(sample, [path]).startswith(b"\x89PNG")


def test_ligatures_are_not_named_over_the_jamo(monkeypatch):
    figures = []
    monkeypatch.setattr(Figure, "savefig", lambda figure, *_, **__: figures.append(figure))
    path = Aligned("a", 0.5, LINE, STATES, (("g", 0, 2), ("ligature", 2, 4), ("a", 4, 6)))
    alignment_plot(Ink((LINE,)), [path])
    assert [text.get_text() for text in figures[0].axes[0].texts][-2:] == ["g", "a"]
    assert [name for name, *_ in media.path_picture(path)["units"]] == ["g", "a"]
