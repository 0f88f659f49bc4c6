"""The duration models side by side: on real speech and ink, against D, and on sampled data."""

import time
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from recognizer.api.training import train
from recognizer.corpus import load_corpus
from recognizer.evaluation.statistics import mcnemar
from recognizer.hmm.durations import Durations
from recognizer.model import Model
from recognizer.recipe import Recipe

from .common import FINE_STATES

BASE = Recipe.of("classic", emission="gmm", mixtures=2)
VARIANTS: dict[str, dict[str, str]] = {
    "none": {},
    "rescore": {"duration": "rescore"},
    "hsmm, table": {"duration": "hsmm", "duration_family": "table"},
    "hsmm, gamma": {"duration": "hsmm", "duration_family": "gamma"},
    "hsmm, poisson": {"duration": "hsmm", "duration_family": "poisson"},
    "variable": {"duration": "variable"},
    "expanded": {"duration": "expanded"},
}
LONGEST_STAYS = (4, 8, 16, 32)
# Two classes of three noisy steps, alike but for the mean lengths of the steps.
MEAN_STAYS = {"a": (5, 10, 6), "b": (7, 7, 7)}
STAY_DEVIATION = 1.0
STEP_HEIGHT = 1.5

Data = tuple[Sequence[Any], Sequence[str]]


class Trial(NamedTuple):
    model: Model
    right: np.ndarray  # (test samples,)
    training_seconds: float
    testing_seconds: float

    @property
    def accuracy(self) -> str:
        return f"{self.right.mean():.1%}"

    def against(self, plain: "Trial") -> str:
        """McNemar's p-value."""
        gained, lost = (self.right & ~plain.right).sum(), (plain.right & ~self.right).sum()
        return "" if self is plain else f"{mcnemar(int(gained), int(lost)):.2g}"


def run(shared: Path, jobs: int | None) -> str:
    """Markdown. Times are CPU seconds over all threads, with recordings' features cached."""
    commands, digits = shared / "corpora/speech-commands", shared / "corpora/pendigits"
    corpora = {
        "Speech Commands": (_every(3, commands / "train"), _every(1, commands / "test")),
        "Pen digits": (
            _every(5, digits / "pendigits-orig.tra"),
            _every(2, digits / "pendigits-orig.tes"),
        ),
    }
    sizes = {"Speech Commands": {}, "Pen digits": FINE_STATES}
    sections = [_on_real_data(name, *split, jobs, sizes[name]) for name, split in corpora.items()]
    return "\n".join([*sections, _on_sampled_data(jobs)])


def _every(nth: int, path: Path) -> Data:
    corpus = load_corpus(path)
    return corpus.samples[::nth], corpus.labels[::nth]


def _try(training: Data, test: Data, jobs: int | None, **options: Any) -> Trial:
    start = time.process_time()
    model = train(*training, Recipe.of(BASE, **options), jobs=jobs)
    trained = time.process_time()
    results = model.recognize(test[0], top=1, threshold=0, jobs=jobs, cache=True)
    right = np.array([result.label for result in results]) == np.array(test[1])
    return Trial(model, right, trained - start, time.process_time() - trained)


def _on_real_data(
    name: str, training: Data, test: Data, jobs: int | None, sizes: dict[str, float]
) -> str:
    _try(training, test, jobs, duration="hsmm", iterations=1)  # fills the caches
    trials = {
        label: _try(training, test, jobs, **each, **sizes) for label, each in VARIANTS.items()
    }
    chosen = _durations(trials["hsmm, gamma"]).stays.shape[1]
    side_by_side = [
        (label, trial.accuracy, trial.against(trials["none"]), *_seconds(trial))
        for label, trial in trials.items()
    ]
    against_d = []
    for longest in LONGEST_STAYS:
        hsmm, variable = (
            _try(training, test, jobs, duration=kind, max_duration=longest, **sizes)
            for kind in ("hsmm", "variable")
        )
        cells = [cell for trial in (hsmm, variable) for cell in (trial.accuracy, *_seconds(trial))]
        against_d.append((str(longest), *cells))
    return (
        f"**{name}**: {len(training[0]):,} training and {len(test[0]):,} test samples,"
        f" `--recipe classic --emission gmm --mixtures 2`. Training chose D = {chosen}."
        " Times are CPU seconds; p is McNemar's, against `none`.\n\n"
        + _table(("Duration", "Accuracy", "p", "Training", "Test"), side_by_side)
        + "\n"
        + _table(("D", "`hsmm`", "Training", "Test", "`variable`", "Training", "Test"), against_d)
    )


def _on_sampled_data(jobs: int | None) -> str:
    rng = np.random.default_rng(0)
    (training, stays), (test, _) = _steps(rng, 200), _steps(rng, 1000)
    plain = {"states": 3, "mixtures": 1, "iterations": 50, "tolerance": 1e-4}
    trials = {name: _try(training, test, jobs, **plain, **each) for name, each in VARIANTS.items()}
    rows = [("the sampled stays", "", "", *map(_spread, stays.mean(axis=0), stays.std(axis=0)))]
    for name, trial in trials.items():
        moments = _stay_moments(trial.model)
        cells = ["", "", ""] if name == "rescore" else [_spread(*each) for each in moments]
        rows.append((name, trial.accuracy, trial.against(trials["none"]), *cells))
    return (
        f"**Synthetic steps**: two classes that differ only in their mean stays,"
        f" {MEAN_STAYS['a']} and {MEAN_STAYS['b']} frames; {len(training[0])} training and"
        f" {len(test[0]):,} test sequences. The last columns are the mean and standard deviation"
        " of the stay in each state of the first class's model.\n\n"
        + _table(("Duration", "Accuracy", "p", "State 1", "State 2", "State 3"), rows)
    )


def _steps(rng: np.random.Generator, count: int) -> tuple[Data, np.ndarray]:
    """`count` sequences of each class, and the stays (count, 3) of the first class."""
    labels = np.repeat(list(MEAN_STAYS), count).tolist()
    stays = rng.normal([MEAN_STAYS[label] for label in labels], STAY_DEVIATION)
    stays = stays.round().astype(int).clip(1)
    samples = [rng.normal(STEP_HEIGHT * np.repeat([0, 1, 0], row))[:, None] for row in stays]
    return (samples, labels), stays[:count]


def _stay_moments(model: Model) -> list[tuple[float, float]]:
    """The mean and deviation of the time in each state of the first class, whatever its kind."""
    hmms = model.classifier.hmms
    graph = hmms.graphs[0]
    moves = np.zeros((len(graph) + 1, len(graph) + 1))
    np.add.at(moves, (graph.sources, graph.targets), np.exp(graph.weights(hmms.transitions)))
    moments = []
    for density in graph.used_densities:
        # The time to leave a set of nodes, from the first of them, by the fundamental matrix.
        nodes = np.flatnonzero(graph.densities == density)
        visits = np.linalg.inv(np.eye(len(nodes)) - moves[np.ix_(nodes, nodes)])
        means = visits.sum(axis=1)
        moments.append((means[0], np.sqrt(2 * visits[0] @ means - means[0] - means[0] ** 2)))
    return moments


def _durations(trial: Trial) -> Durations:
    transitions = trial.model.classifier.hmms.transitions
    assert isinstance(transitions, Durations)
    return transitions


def _spread(mean: float, deviation: float) -> str:
    return f"{mean:.1f} ± {deviation:.1f}"


def _seconds(trial: Trial) -> tuple[str, str]:
    return f"{trial.training_seconds:.1f}", f"{trial.testing_seconds:.1f}"


def _table(heads: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    return "".join(f"| {' | '.join(row)} |\n" for row in (heads, ["---"] * len(heads), *rows))
