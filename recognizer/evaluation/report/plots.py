"""The report's pictures, each as the bytes of a PNG."""

from collections.abc import Sequence

import numpy as np
from matplotlib.colors import to_rgb
from matplotlib.ticker import MaxNLocator, PercentFormatter

from recognizer.evaluation.comparison import Comparison
from recognizer.evaluation.evaluation import Evaluation, rejections
from recognizer.evaluation.report.canvas import Canvas, canvas
from recognizer.evaluation.report.text import percent
from recognizer.evaluation.spotting import SpottingEvaluation
from recognizer.evaluation.statistics import Tally, detection_error_tradeoff
from recognizer.modalities.display import BLUE, GREY, RED
from recognizer.results import Recognition

MATRIX_LABELS = 64
_PAIRS = 25


def confusion_plot(evaluation: Evaluation) -> bytes:
    """The matrix while it can be read, and the most confused pairs beyond that."""
    if len(evaluation.labels) > MATRIX_LABELS:
        return _pairs_plot(evaluation)
    counts, size = evaluation.confusion, len(evaluation.labels)
    strength = shading(counts)
    hues = np.where(np.eye(size, dtype=bool)[..., None], to_rgb(BLUE), to_rgb(RED))
    side = max(4.8, 1.8 + 0.23 * size)
    with canvas(side, side, evaluation.labels) as page:
        names = _class_names(page, evaluation, evaluation.labels)
        axes = page.figure.subplots()
        axes.imshow(1 - strength[..., None] * (1 - hues))
        font_size = min(9, 400 / size / max(2, len(str(counts.max()))) * side / 6)
        for row, column in np.argwhere(counts):
            colour = "white" if strength[row, column] > 0.6 else "black"
            count = str(counts[row, column])
            axes.text(column, row, count, ha="center", va="center", color=colour, size=font_size)
        axes.set_xticks(range(size), names, rotation=90 if max(map(len, names)) > 2 else 0)
        axes.set_yticks(range(size), names)
        for axis in (axes.xaxis, axes.yaxis):
            axis.set_ticks(np.arange(size + 1) - 0.5, minor=True)
        axes.grid(which="minor")
        axes.tick_params(which="both", length=0)
        axes.set(xlabel="Answer", ylabel="Truth", title=_key_note(names, evaluation.labels))
        return page.png()


def shading(counts: np.ndarray) -> np.ndarray:
    """How strongly to colour each cell of a confusion matrix, so that one error still shows."""
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    return np.where(counts, 0.12 + 0.88 * np.sqrt(shares), 0)


def reliability_plot(evaluation: Evaluation) -> bytes:
    bins = evaluation.reliability
    hits = np.round(bins.accuracy * bins.sizes).astype(int)
    with canvas(4.8, 3.8) as page:
        axes = page.figure.subplots()
        axes.plot((0, 1), (0, 1), "--", color=GREY, linewidth=1, label="perfect calibration")
        for confidence, right in zip(bins.confidence, map(Tally, hits, bins.sizes), strict=True):
            axes.plot((confidence, confidence), right.interval, color=BLUE, alpha=0.25, linewidth=4)
        axes.plot(bins.confidence, bins.accuracy, "o", label="answers, with 95% interval")
        axes.set(xlim=(-0.03, 1.03), ylim=(-0.03, 1.03), xlabel="Confidence", ylabel="Right")
        axes.xaxis.set_major_formatter(PercentFormatter(1))
        axes.yaxis.set_major_formatter(PercentFormatter(1))
        axes.grid()
        page.figure.legend(loc="outside upper center", ncols=2)
        return page.png()


def rejection_plot(evaluation: Evaluation) -> bytes:
    """One curve for each group that should be rejected, with a dot at the threshold in use."""
    wanted = evaluation.wanted
    groups = evaluation.unwanted if wanted else []
    with canvas(4.8, 3.8, (name for name, _ in groups)) as page:
        axes = page.figure.subplots()
        lines = []
        for _, unwanted in groups:
            lines += axes.plot(
                *detection_error_tradeoff(_confidences(wanted), _confidences(unwanted))
            )
            in_use = rejections(wanted).share, 1 - rejections(unwanted).share
            axes.plot(*in_use, "o", color=lines[-1].get_color())
        if groups:
            names = [f"{page.text(name)} ({len(answers):,})" for name, answers in groups]
            page.figure.legend(lines, names, loc="outside upper center", ncols=2)
        else:
            absent = "Nothing to reject" if wanted else "No right answers"
            axes.text(0.5, 0.5, absent, ha="center", color=GREY, transform=axes.transAxes)
        # A square-root scale spreads out the few percent where a threshold is usually set.
        axes.set_xscale(
            "function", functions=(lambda x: np.sign(x) * np.abs(x) ** 0.5, lambda x: x * np.abs(x))
        )
        axes.set_xticks((0, 0.01, 0.05, 0.1, 0.25, 0.5, 1))
        axes.set(xlim=(-0.001, 1.03), ylim=(-0.03, 1.03))
        axes.set(xlabel="False rejects: right answers refused", ylabel="False accepts")
        axes.xaxis.set_major_formatter(PercentFormatter(1, decimals=0))
        axes.yaxis.set_major_formatter(PercentFormatter(1))
        axes.grid()
        return page.png()


def comparison_plot(comparison: Comparison) -> bytes:
    names = [trial.name for trial in comparison.trials]
    with canvas(8, 0.9 + 0.36 * len(names), names, longest=60) as page:
        axes = page.figure.subplots()
        for row, trial in enumerate(comparison.trials):
            right = trial.evaluation.tally
            axes.plot(right.interval, (row, row), color=BLUE, alpha=0.25, linewidth=6)
            axes.plot(right.share, row, "o", color=BLUE)
            axes.text(
                1.02, row, percent(right.share), va="center", transform=axes.get_yaxis_transform()
            )
        axes.set_yticks(range(len(names)), [page.text(name) for name in names])
        axes.set(ylim=(len(names) - 0.5, -0.5), xlabel="Accuracy, with 95% interval")
        axes.xaxis.set_major_formatter(PercentFormatter(1))
        axes.grid(axis="x")
        return page.png()


def spotting_plot(evaluation: SpottingEvaluation) -> bytes:
    """The share found against false alarms, with a ring at the setting in use."""
    _, found, rates = zip(*evaluation.curve, strict=True)
    with canvas(4.8, 3.4) as page:
        axes = page.figure.subplots()
        axes.plot(rates, found, ".-", clip_on=False)
        in_use = evaluation.rate, evaluation.total.recall.share
        label = f"--false-alarms {evaluation.setting:g}"
        axes.plot(*in_use, "o", color=RED, fillstyle="none", ms=9, label=label, clip_on=False)
        # Linear at first, so that no false alarm at all has a place.
        axes.set_xscale("symlog", linthresh=0.1, linscale=0.5)
        axes.set(xlim=(0, max(1.5 * max(rates), 1)), xlabel="False alarms a word and hour")
        axes.set(ylim=(max(min(found) - 0.05, 0), 1), ylabel="Found")
        axes.xaxis.set_major_formatter("{x:g}")
        axes.yaxis.set_major_formatter(PercentFormatter(1))
        axes.grid()
        axes.legend(loc="lower right")
        return page.png()


def _pairs_plot(evaluation: Evaluation) -> bytes:
    pairs = evaluation.confused_pairs[:_PAIRS]
    labels = [label for truth, answer, _ in pairs for label in (truth, answer)]
    with canvas(6.5, 1.4 + 0.24 * len(pairs), labels) as page:
        names = _class_names(page, evaluation, labels)
        axes = page.figure.subplots()
        rows = range(len(pairs))
        axes.barh(rows, [count for *_, count in pairs], color=RED, alpha=0.8)
        # Two axes, not "a → b": right-to-left labels would swap sides in one line of text.
        axes.set_yticks(rows, names[::2])
        answers = axes.secondary_yaxis("right", ylabel="Answer")
        answers.set_yticks(rows, names[1::2])
        axes.invert_yaxis()
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))
        title = "Most confused pairs" if pairs else "No pair was confused"
        axes.set(
            xlabel="Samples", ylabel="Truth", title=f"{title}\n{_key_note(names, labels)}".strip()
        )
        return page.png()


def _class_names(page: Canvas, evaluation: Evaluation, labels: Sequence[str]) -> list[str]:
    numbers = {label: number for number, label in enumerate(evaluation.labels, 1)}
    return [page.text(label, stand_in=f"#{numbers[label]}") for label in labels]


def _key_note(names: Sequence[str], labels: Sequence[str]) -> str:
    numbered = any(n != label and n.startswith("#") for n, label in zip(names, labels, strict=True))
    return "#n: no font for this label; see report-classes.csv" if numbered else ""


def _confidences(answers: Sequence[Recognition]) -> np.ndarray:
    return np.array([answer.confidence for answer in answers])
