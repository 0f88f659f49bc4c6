"""Several recipes, trained and tested on one split."""

import logging
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from recognizer.corpus import Clip, Corpus, load_sample
from recognizer.corpus.kinds import kind_of
from recognizer.errors import InputError, UsageError
from recognizer.evaluation.evaluation import Evaluation
from recognizer.evaluation.statistics import mcnemar
from recognizer.evaluation.testing import checked, measure
from recognizer.progress import track
from recognizer.recipe import Recipe
from recognizer.runtime.workers import keeping_workers

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Trial:
    """One variant. `gained` and `lost` count the samples that only it, or only the first, knew."""

    name: str
    evaluation: Evaluation
    train_seconds: float
    test_seconds: float
    gained: int
    lost: int

    @property
    def p_value(self) -> float:
        """The chance of so lopsided a difference from the first variant, were both equally good."""
        return mcnemar(self.gained, self.lost)

    def figures(self) -> dict[str, Any]:
        return {
            "name": self.name,
            "accuracy": self.evaluation.accuracy,
            "interval": list(self.evaluation.tally.interval),
            "top5": self.evaluation.top5,
            "rejected": self.evaluation.rejected,
            "gained": self.gained,
            "lost": self.lost,
            "p_value": self.p_value,
            "train_seconds": self.train_seconds,
            "test_seconds": self.test_seconds,
        }


@dataclass(frozen=True)
class Comparison:
    trials: Sequence[Trial]

    def to_json(self) -> dict[str, Any]:
        return {
            "samples": len(self.trials[0].evaluation.outcomes),
            "variants": [trial.figures() for trial in self.trials],
        }


def compare(
    corpus: Corpus,
    test: Corpus,
    variants: Mapping[str, Recipe],
    *,
    jobs: int | None = None,
    seed: int = 0,
    scheduler: str | None = None,
) -> Comparison:
    """Train each named recipe on `corpus`, and set it against the first on `test`."""
    # `evaluate` imports this module, and should not wait for training to load.
    from recognizer.api.training import train_on
    from recognizer.modalities.combinations import check_combination
    from recognizer.modalities.planning import check_kind

    if not variants:
        raise UsageError("give at least one variant to compare")
    kind = _kind(corpus)
    if _kind(test) != kind:
        raise InputError(
            f"{test.sources[0]}: this is {_kind(test)}, and the training set is {kind}"
        )
    for recipe in variants.values():
        check_combination(recipe)
        check_kind(recipe, kind)
    trials: list[Trial] = []
    with keeping_workers(jobs):
        for name, recipe in track(variants.items(), "Variants", len(variants)):
            logger.info("training %s", name)
            started = time.perf_counter()
            model = train_on(corpus, recipe, jobs=jobs, seed=seed, scheduler=scheduler)
            trained = time.perf_counter()
            evaluation = measure(model, test, partial(model.recognize, jobs=jobs, cache=True))
            seconds = trained - started, time.perf_counter() - trained
            if not trials:
                checked(evaluation)
            right = evaluation.correct
            first = trials[0].evaluation.correct if trials else right
            changes = int((right & ~first).sum()), int((first & ~right).sum())
            trials.append(Trial(name, evaluation, *seconds, *changes))
    return Comparison(trials)


def _kind(corpus: Corpus) -> str:
    if not len(corpus):
        raise InputError("a comparison needs samples to train on and samples to test on")
    first = corpus.samples[0]
    return kind_of(first if isinstance(first, Clip) else load_sample(first))
