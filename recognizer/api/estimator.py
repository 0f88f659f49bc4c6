"""The recogniser as a scikit-learn classifier."""

from collections.abc import Iterable
from dataclasses import KW_ONLY, dataclass, replace
from numbers import Number
from pathlib import Path
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_is_fitted, check_random_state, column_or_1d

from recognizer.api.training import adapt, train
from recognizer.errors import InputError, UsageError
from recognizer.model import Model, Ranking
from recognizer.recipe import OPTIONS, Recipe
from recognizer.results import Recognition
from recognizer.training.screening import label_text


# scikit-learn finds an estimator's parameters in its signature, so each option is a field.
@dataclass(eq=False, repr=False)
class Recognizer(ClassifierMixin, BaseEstimator):
    """Learns labels from samples: paths, `Audio`, `Ink`, or arrays of frames or symbols.

    `recipe` is "auto", "classic", a TOML file or a `Recipe`. The options after it override its
    fields, and those left None are chosen from the data. After `fit`, `model_` is the `Model`.

    >>> Recognizer().fit([[1, 2, 3], [3, 6, 3, 1]], ["a", "b"]).predict([[1, 2, 2, 3]]).tolist()
    ['a']
    """

    recipe: str | Path | Recipe = "auto"
    _: KW_ONLY
    features: str | None = None
    emission: str | None = None
    states: int | str | None = None
    mixtures: int | None = None
    codebook: int | None = None
    topology: str | None = None
    init: str | None = None
    training: str | None = None
    duration: str | None = None
    refine: str | None = None
    units: str | None = None
    any_direction: bool | None = None
    any_rotation: bool | None = None
    copies: int | None = None
    silence: int | None = None
    styles: int | None = None
    shapes: bool | None = None
    streams: bool | None = None
    rate: int | None = None
    mean_removal: float | None = None
    step: float | None = None
    frames_per_state: float | None = None
    frames_per_component: float | None = None
    shrinkage: float | None = None
    variance_floor: float | None = None
    smoothing: str | None = None
    order: int | None = None
    emit_on: str | None = None
    duration_family: str | None = None
    max_duration: int | None = None
    iterations: int | None = None
    tolerance: float | None = None
    jump: int | None = None
    duration_on: str | None = None
    anneal: int | None = None
    measurement_variance: float | None = None
    optimizer: str | None = None
    refine_iterations: int | None = None
    epochs: int | None = None
    network_weight: float | None = None
    held_out: float | None = None
    threshold: float | None = None
    jobs: int | None = None
    seed: int | np.random.RandomState | None = 0
    scheduler: str | None = None

    def fit(
        self,
        X: Iterable[Any],
        y: Iterable[Any],
        speakers: Iterable[Any] | None = None,
        rejects: Iterable[Any] = (),
        boundaries: Iterable[Any] | None = None,
    ) -> Self:
        """Train. The optional arguments are those of `recognizer.train`."""
        labels = _labels(y)
        model = train(
            _listed(X),
            labels,
            Recipe.of(self.recipe, **{name: getattr(self, name) for name in OPTIONS}),
            speakers=None if speakers is None else _column(speakers, "speakers"),
            rejects=_listed(rejects),
            boundaries=None if boundaries is None else list(boundaries),
            jobs=self.jobs,
            seed=self._seed(),
            scheduler=self.scheduler,
        )
        return self._adopt(model, labels)

    def adapt(self, X: Iterable[Any], y: Iterable[Any]) -> Self:
        """Move the model toward one person's samples. New labels become new classes."""
        check_is_fitted(self)
        labels = _labels(y)
        model = adapt(self.model_, _listed(X), labels, jobs=self.jobs, seed=self._seed())
        return self._adopt(model, [*self.classes_, *labels])

    def predict(self, X: Iterable[Any]) -> np.ndarray:
        """The best class of each sample, however unsure. `recognize` can also say "unknown"."""
        best = [ranking.classes[0] for ranking in self._rank(X)]
        return self.classes_[self._columns[best]]

    def predict_proba(self, X: Iterable[Any]) -> np.ndarray:
        """(samples, classes) in the order of `classes_`. Each row sums to 1."""
        rankings = self._rank(X)
        probabilities = np.zeros((len(rankings), len(self.classes_)))
        for row, ranking in zip(probabilities, rankings, strict=True):
            row[self._columns[ranking.classes]] = ranking.posteriors
        return probabilities

    def recognize(self, X: Iterable[Any], top: int = 5) -> list[Recognition]:
        """The `top` answers for each sample, with no label where the model is unsure."""
        check_is_fitted(self)
        return self.model_.recognize(_listed(X), top, self.threshold, self.jobs)

    def save(self, path: str | Path) -> None:
        check_is_fitted(self)
        self.model_.save(path)

    @classmethod
    def load(cls, path: str | Path) -> Self:
        """From a model file, or the name of a starter model."""
        model = Model.load(path)
        return cls(model.recipe)._adopt(model, model.given_labels)

    def _seed(self) -> int:
        """As with scikit-learn's `random_state`, None and a `RandomState` vary by fit."""
        if isinstance(self.seed, int | np.integer):
            return int(self.seed)
        return int(check_random_state(self.seed).randint(np.iinfo(np.int32).max))

    def _adopt(self, model: Model, labels: Iterable[Any]) -> Self:
        """Keep `model`, and answer with `labels` as they were given and not as its text."""
        plain = [label.item() if isinstance(label, np.generic) else label for label in labels]
        by_text = {label_text(label): label for label in reversed(plain)}
        given = tuple(by_text.get(text, text) for text in model.labels)
        storable = all(type(label) in (str, int, float, bool) for label in given)
        self.model_ = replace(
            model, given_labels=given if storable and given != model.labels else ()
        )
        alike = len({type(label) for label in given}) == 1
        classes = np.array(given, dtype=None if alike else object)
        order = np.argsort(classes if alike and storable else np.array(model.labels))
        self.classes_, self._columns = classes[order], np.argsort(order)
        return self

    def _rank(self, X: Iterable[Any]) -> list[Ranking]:
        check_is_fitted(self)
        rankings = []
        for index, ranking in enumerate(self.model_.rank(_listed(X), self.jobs)):
            if isinstance(ranking, InputError):
                raise InputError(f"sample {index}: {ranking}")
            rankings.append(ranking)
        return rankings


def _listed(samples: Iterable[Any]) -> list[Any]:
    if isinstance(samples, str | Path):
        return [samples]
    # Iterating over a data frame would give the names of its columns.
    rows = list(np.asarray(samples) if hasattr(samples, "columns") else samples)
    return [row[0] if _is_cell(row) else row for row in rows]


def _is_cell(row: Any) -> bool:
    """Whether `row` is from a table whose one column holds the samples."""
    return isinstance(row, np.ndarray) and row.shape == (1,) and not isinstance(row[0], Number)


def _column(values: Iterable[Any], name: str) -> list[Any]:
    """One value a sample. A table of one column is flattened, with scikit-learn's warning."""
    table = np.asarray(values if hasattr(values, "ndim") else list(values), dtype=object)
    if table.ndim != 1 and table.shape[1:] != (1,):
        raise UsageError(f"{name} should be a 1d array, not one of shape {table.shape}")
    return list(column_or_1d(table, warn=True)) if table.ndim > 1 else list(table)


def _labels(y: Iterable[Any] | None) -> list[Any]:
    if y is None:
        raise UsageError("Recognizer requires y to be passed, but the target y is None")
    labels = _column(y, "y")
    for label in labels:
        if isinstance(label, float | np.floating) and not (
            float(label).is_integer() or np.isnan(label)
        ):
            raise InputError(
                f"Unknown label type: continuous. Labels name classes, and {label} is a "
                "measurement; if it is a name, give it as text"
            )
    return labels
