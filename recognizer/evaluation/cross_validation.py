"""Testing a recipe on one corpus, by holding out each part of it in turn."""

import logging
from dataclasses import replace
from functools import partial

import numpy as np

from recognizer.corpus import Corpus
from recognizer.corpus.kinds import KINDS, kind_of
from recognizer.errors import InputError, UsageError
from recognizer.evaluation.evaluation import Evaluation
from recognizer.evaluation.testing import checked, measure
from recognizer.progress import track
from recognizer.recipe import Recipe
from recognizer.results import Recognition
from recognizer.runtime.workers import keeping_workers

logger = logging.getLogger(__name__)

_DEFAULT_FOLDS = 5
_MANY_FOLDS = 50


def crossval(
    corpus: Corpus,
    recipe: Recipe,
    *,
    by: str | None = None,
    folds: int | None = None,
    jobs: int | None = None,
    seed: int = 0,
    scheduler: str | None = None,
) -> Evaluation:
    """Recognise each sample with a model that was trained without its fold. See `assign_folds`."""
    assigned = assign_folds(corpus, by=by, folds=folds, seed=seed)
    count = int(assigned.max()) + 1
    if count > _MANY_FOLDS and folds is None:
        logger.warning("this trains %d models, one a %s; --folds 5 is quicker", count, by)
    with keeping_workers(jobs) as workers:
        # Each job takes a fold, but folds of recordings take turns, to find their frames cached.
        together = not (scheduler or KINDS[kind_of(corpus.samples[0])].sampled)
        test = partial(
            _test_fold, corpus, assigned, recipe, seed, scheduler, 1 if together else jobs
        )
        run = partial(workers.map, on="processes") if together else map
        parts = list(track(run(test, range(count)), "Folds", count))
    outcomes = [outcome for part in parts for outcome in part.outcomes]
    places = np.argsort(np.argsort(assigned, kind="stable"))
    refusals: dict[str, list[Recognition]] = {}
    for part in parts:
        for name, answers in part.rejects.items():
            refusals.setdefault(name, []).extend(answers)
    evaluation = Evaluation(
        [outcomes[place] for place in places],
        refusals,
        sum(part.seen_in_training for part in parts),
        [outcome for part in parts for outcome in part.accepted_rejects],
    )
    return checked(evaluation)


def _test_fold(
    corpus: Corpus,
    assigned: np.ndarray,
    recipe: Recipe,
    seed: int,
    scheduler: str | None,
    jobs: int | None,
    fold: int,
) -> Evaluation:
    from recognizer.api.training import train_on  # which `evaluate` should not wait for

    count = int(assigned.max()) + 1
    test = replace(
        corpus.subset(np.flatnonzero(assigned == fold)), rejects=corpus.rejects[fold::count]
    )
    rest = replace(
        corpus.subset(np.flatnonzero(assigned != fold)),
        rejects=tuple(x for i, x in enumerate(corpus.rejects) if i % count != fold),
    )
    model = train_on(rest, recipe, jobs=jobs, seed=seed, scheduler=scheduler)
    return measure(model, test, partial(model.recognize, jobs=jobs, cache=True))


def assign_folds(
    corpus: Corpus, *, by: str | None = None, folds: int | None = None, seed: int = 0
) -> np.ndarray:
    """The fold of each sample, (samples,).

    With `by`, "speaker" or "writer", nobody is in two folds, and each person is a fold unless
    `folds` says otherwise. Without it, each class is spread evenly over five folds.
    """
    if by not in (None, "speaker", "writer"):
        raise UsageError(f"--by takes speaker or writer, not {by!r}")
    if folds is not None and folds < 2:
        raise UsageError(f"--folds must be at least 2, not {folds}")
    if by is None:
        return _by_class(corpus, folds, seed)
    if None in corpus.speakers:
        raise InputError(
            f"{corpus.sources[corpus.speakers.index(None)]}: no {by} is named; "
            f"give a {by} column or key, or put {{{by}}} in --pattern"
        )
    people = _numbered(corpus.speakers)
    count = int(people.max()) + 1
    if count < (folds or 2):
        raise InputError(f"{folds or 2} folds need as many {by}s, and the corpus has {count}")
    if folds is None:
        return people
    # The person with the most samples goes first, each to the fold that is smallest so far.
    sizes, fold_sizes, homes = np.bincount(people), np.zeros(folds), np.zeros(count, dtype=int)
    for person in np.lexsort((np.random.default_rng(seed).random(count), -sizes)):
        homes[person] = fold_sizes.argmin()
        fold_sizes[homes[person]] += sizes[person]
    return homes[people]


def _by_class(corpus: Corpus, folds: int | None, seed: int) -> np.ndarray:
    classes = _numbered(corpus.labels)
    if len(set(corpus.labels)) == len(corpus):
        raise InputError("cross-validation needs classes with at least two samples")
    if folds is not None and folds > len(corpus):
        raise InputError(f"{folds} folds need as many samples, and the corpus has {len(corpus)}")
    # Dealing the samples out like cards, class after class, also copes with very small classes.
    order = np.lexsort((np.random.default_rng(seed).random(len(corpus)), classes))
    return np.argsort(order) % (folds or _DEFAULT_FOLDS)


def _numbered(names: tuple[str | None, ...]) -> np.ndarray:
    numbers = {name: number for number, name in enumerate(dict.fromkeys(names))}
    return np.array([numbers[name] for name in names])
