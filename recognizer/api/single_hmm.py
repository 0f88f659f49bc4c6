"""One hidden Markov model by itself, over frames or symbols exactly as they are given."""

import math
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, replace
from numbers import Integral
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.exceptions import NotFittedError

from recognizer.api.sequence_sets import read_sequences
from recognizer.api.single_fit import PLAIN, VARIANTS, Settings, fit_afresh, resume
from recognizer.api.single_start import alone
from recognizer.core.bank import Scores
from recognizer.core.sequences import Sequences
from recognizer.emissions import FAMILIES, Family
from recognizer.emissions.given import given_emissions
from recognizer.errors import InputError, UsageError
from recognizer.hmm.chain import ends_anywhere, free_moves, stationary
from recognizer.hmm.graph import Graph
from recognizer.hmm.hmm_set import HmmSet
from recognizer.hmm.inference import align, best_rows, log_likelihoods
from recognizer.hmm.sampling import sample_chain, sample_path
from recognizer.hmm.topology import from_matrix
from recognizer.hmm.transitions import TransitionBuilder
from recognizer.hmm.tuples import likeliest_tuples
from recognizer.modalities.defaults import DEFAULTS
from recognizer.model.history import Stage
from recognizer.model.parameters import Parameters
from recognizer.recipe import OPTIONS, Recipe
from recognizer.runtime.workers import working
from recognizer.storage.model_file import read_model, write_model
from recognizer.training.job import Job, Trained
from recognizer_features.base.stored import stored
from recognizer_features.pipeline import FeaturePipeline
from recognizer_features.raw import RawFrontEnd

# How many frames each way of decoding decides at once; 0 is all.
_TUPLES = {"viterbi": 0, "posterior": 1, "pairs": 2, "triples": 3}
# What `from_parameters` calls the attributes that it names otherwise.
_ARGUMENTS = {"start_probabilities": "start", "transition_matrix": "transitions"}
_FRAMES_AT_ONCE = 20_000  # of short sequences; a long one is never cut
_UNFITTED = "the model has no parameters yet: call fit"

Seed = int | np.random.Generator | np.random.RandomState | None


class Decoded(NamedTuple):
    log_probability: float
    states: np.ndarray  # (frames,)


class Scored(NamedTuple):
    log_probability: float
    posteriors: np.ndarray  # (frames, states)


class Drawn(NamedTuple):
    frames: np.ndarray  # (frames, dims), or (frames,) symbols
    states: np.ndarray  # (frames,)


@stored("single-hmm")
@dataclass(frozen=True, eq=False)
class _Fitted:
    hmms: HmmSet
    recipe: Recipe  # with every choice made
    frontend: RawFrontEnd
    closed_alphabet: bool = False  # no last symbol stands for those that training never saw
    history: tuple[Stage, ...] = ()


class _NotFittedError(UsageError, NotFittedError):
    pass


class HMM(BaseEstimator):
    """A model of sequences: each is (frames, dims) numbers, or (frames,) whole-number symbols.

    `options` are fields of a `Recipe`, such as `emission`, `mixtures`, `topology` and `duration`.
    Sequences `end` by a learned exit from a "final" state, or in "any" state at no cost. What is
    left None is chosen by the data. `fit` keeps the best of its `restarts`, `jobs` at a time.
    The arrays of `parameters`, such as `means` and `transition_matrix`, are attributes too.

    >>> HMM(2).fit([[0, 0, 1, 1]]).predict([0, 1, 1]).tolist()
    [0, 1, 1]
    """

    _fitted: _Fitted | None = None
    _origin: _Fitted | None = None  # what it was given or loaded with; `fit` then carries on

    def __init__(
        self,
        states: int | str = "auto",
        *,
        end: str | None = None,
        restarts: int = 1,
        fixed: Collection[str] = (),
        seed: int | np.random.RandomState | None = 0,
        jobs: int | None = 1,
        **options: Any,
    ) -> None:
        # They are kept apart, since `states` and `end` also say what `fit` chose.
        own = {"end": end, "restarts": restarts, "fixed": fixed, "seed": seed, "jobs": jobs}
        self._params = {"states": states, **own, **options}

    @classmethod
    def from_parameters(
        cls,
        start: ArrayLike,
        transitions: ArrayLike,
        *,
        probabilities: ArrayLike | None = None,
        trials: int | None = None,
        rates: ArrayLike | None = None,
        means: ArrayLike | None = None,
        variances: ArrayLike | None = None,
        covariances: ArrayLike | None = None,
        weights: ArrayLike | None = None,
        final: ArrayLike | None = None,
        fixed: Collection[str] = (),
        training: str | None = None,
        iterations: int | None = None,
        tolerance: float | None = None,
    ) -> Self:
        """A model with `start` (states,) and `transitions` (states, states) probabilities.

        States emit symbols by `probabilities` (states, alphabet), or counts of so many `trials` by
        them; Poisson counts at `rates` (states, dims); or Gaussian frames around `means` (states,
        dims). Those have `variances`, (states, dims) or (states,), or `covariances`, (states, dims,
        dims) or (dims, dims). `weights` (states, components) give each an axis after the states'.

        A row of `transitions` and its `final` (states,) sum to 1; without `final`, a sequence may
        stop anywhere, at no cost. `fit` starts from this model, and changes all but the arguments
        that are named in `fixed`. It uses no prior, so the likelihood cannot fall.
        """
        first, moves = np.asarray(start, float), np.asarray(transitions, float)
        count = len(moves)
        last = np.zeros(count) if final is None else np.asarray(final, float)
        if (first.shape, moves.shape, last.shape) != ((count,), (count, count), (count,)):
            raise UsageError("start and final are (states,), and transitions (states, states)")
        rows = np.vstack([np.append(first, 0), np.column_stack([moves, last])])
        if (rows < 0).any() or not np.allclose(rows.sum(axis=1), 1):
            raise UsageError("start, and each row of transitions with its final, must sum to 1")
        table = TransitionBuilder()
        graph = from_matrix(first, moves, None if final is None else last, table)
        gaussian = {"means": means, "variances": variances, "covariances": covariances}
        counted = {"probabilities": probabilities, "trials": trials, "rates": rates}
        bank, frontend = given_emissions(count, **gaussian, **counted, weights=weights)
        hmms = HmmSet(alone(graph), replace(table.build(), pseudocount=0.0), bank)

        recipe = Recipe.of(
            states=count,
            emission=next(name for name, family in FAMILIES.items() if isinstance(bank, family)),
            mixtures=1 if weights is None else np.size(weights) // count,
            training=training,
            iterations=iterations,
            tolerance=tolerance,
        )
        recipe = recipe.filled(**PLAIN).filled(**DEFAULTS)
        return cls._resuming(_Fitted(hmms, recipe, frontend, True)).set_params(fixed=fixed)

    @classmethod
    def load(cls, path: str | Path) -> Self:
        """Read what `save` wrote. `fit` carries on from it."""
        return cls._resuming(read_model(Path(path), _Fitted))

    def save(self, path: str | Path) -> None:
        write_model(self._model, Path(path))

    def fit(
        self, X: Any, y: Any = None, *, lengths: ArrayLike | None = None, jobs: int | None = 0
    ) -> Self:
        """Train on a list of sequences, on one array, or on those of `lengths` end to end in it.

        The lengths may also come second, as in hmmlearn. Labels there, from scikit-learn, are
        ignored. `jobs` takes the place of the model's own.
        """
        settings, lengths = self._settings(), _lengths(X, y, lengths)
        with working(self.jobs if jobs == 0 else jobs) as workers:
            if self._origin is None:
                if self.fixed:
                    raise UsageError("what is to stay fixed must be given: use HMM.from_parameters")
                family = FAMILIES.get(settings.recipe.emission)
                given = read_sequences(X, lengths, bool(family and family.reads == "symbols"))
                trained, recipe, frontend = fit_afresh(settings, given, workers)
                self._fitted = _Fitted(trained.hmms, recipe, frontend, history=trained.history)
                return self
            model, packed = self._model, self._packed(X, lengths)
            # Training would stretch such a sequence, or count it as nothing.
            _check_paths(self._forward(packed), packed.lengths)
            job = Job(settings.recipe, ("model",), FeaturePipeline(model.frontend), workers, 0)
            trained = resume(job, Trained(model.hmms, model.history), packed, self._fixed())
            self._fitted = replace(model, hmms=trained.hmms, history=trained.history)
        return self

    def score(self, X: Any, y: Any = None, *, lengths: ArrayLike | None = None) -> float:
        """The log probability of all the sequences, which are given as to `fit`.

        It is -inf if no path has a sequence's length, or can emit its symbols.
        """
        return float(self._forward(self._packed(X, _lengths(X, y, lengths))).sum())

    def aic(self, X: Any, lengths: ArrayLike | None = None) -> float:
        """Akaike's information criterion; lower is better."""
        return 2 * self.free_parameters - 2 * self.score(X, lengths=lengths)

    def bic(self, X: Any, lengths: ArrayLike | None = None) -> float:
        """The Bayesian information criterion, with each frame as a sample; lower is better."""
        packed = self._packed(X, lengths)
        penalty = self.free_parameters * math.log(len(packed.frames))
        return penalty - 2 * float(self._forward(packed).sum())

    def decode(
        self, X: Any, method: str = "viterbi", *, lengths: ArrayLike | None = None
    ) -> Decoded:
        """The best path; or the likeliest states of each frame ("posterior"), or of "pairs" or
        "triples" of frames. Those need not form a path, and come with the sequence's probability.
        """
        if lengths is None and not isinstance(method, str):  # hmmlearn has the lengths there
            method, lengths = "viterbi", method
        if not isinstance(method, str) or method not in _TUPLES:
            raise UsageError(f"the method is one of {', '.join(_TUPLES)}, not {method!r}")
        parts = (
            self._decoded(each, _TUPLES[method]) for each in self._scores(self._packed(X, lengths))
        )
        return Decoded(*_joined(parts))

    def predict(self, X: Any, lengths: ArrayLike | None = None) -> np.ndarray:
        """The states of the best path, (frames,)."""
        return self.decode(X, lengths=lengths).states

    def predict_proba(self, X: Any, lengths: ArrayLike | None = None) -> np.ndarray:
        """The probability of each state at each frame, (frames, states)."""
        return self.score_samples(X, lengths).posteriors

    posteriors = predict_proba

    def score_samples(self, X: Any, lengths: ArrayLike | None = None) -> Scored:
        """`score` and `predict_proba` together, as in hmmlearn."""
        return Scored(*_joined(map(self._scored, self._scores(self._packed(X, lengths)))))

    def sample(self, length: int | None = None, seed: Seed = None) -> Drawn:
        """A sequence of exactly `length` frames, or of as many as the model's walk takes."""
        rng, graph, transitions = _generator(seed), self.graph, self.hmms.transitions
        if length is not None:
            _check_count("the length", length)
        if not ends_anywhere(graph):
            path = sample_path(graph, transitions, rng, length)
        elif length is None:
            raise UsageError("a model with no final probabilities needs a length")
        else:
            path = sample_chain(graph.matrix(transitions), rng, length)
        frames = self.hmms.emissions.sample(graph.densities[path], rng)
        states = np.searchsorted(graph.used_densities, graph.densities)[path]
        return Drawn(frames[:, 0] if self._model.frontend.alphabet else frames, states)

    def distance(
        self, other: "HMM", length: int | None = None, draws: int = 20, seed: int = 0
    ) -> float:
        """Juang and Rabiner's symmetric distance: what each loses on the other's draws, a frame."""
        _check_count("draws", draws)
        rng, losses = np.random.default_rng(seed), []
        for source, rival in (self, other), (other, self):
            drawn = [source.sample(length, rng).frames for _ in range(draws)]
            loss = sum(source.score(frames) - rival.score(frames) for frames in drawn)
            losses.append(loss / sum(map(len, drawn)))
        return sum(losses) / 2

    @property
    def hmms(self) -> HmmSet:
        return self._model.hmms

    @property
    def history(self) -> tuple[Stage, ...]:
        return self._fitted.history if self._fitted else ()

    @property
    def graph(self) -> Graph:
        return self.hmms.graphs[0]

    @property
    def states(self) -> Any:
        """Their number; before `fit`, what was asked for."""
        return len(self.graph.used_densities) if self._fitted else self._params["states"]

    @property
    def end(self) -> str | None:
        if self._fitted is None:
            return self._params["end"]
        return "any" if ends_anywhere(self.graph) else "final"

    @property
    def recipe(self) -> Recipe:
        """After `fit`, with every choice made."""
        return self._fitted.recipe if self._fitted else self._settings().recipe

    @property
    def parameters(self) -> Parameters:
        model, graph = self._model, self.graph
        pipeline, mixtures = FeaturePipeline(model.frontend), model.recipe.mixtures
        return Parameters.of(model.hmms, graph, graph.used_densities, pipeline, mixtures)

    @property
    def free_parameters(self) -> int:
        """How many numbers `fit` chooses. Moves that are impossible or `fixed` are not counted."""
        model, bank = self._model, self.hmms.emissions
        assert isinstance(bank, Family)
        counts = free_moves(self.graph, model.hmms.transitions) | bank.free_parameters()
        if model.frontend.alphabet and not model.closed_alphabet:
            counts["probabilities"] -= len(bank)
        return int(sum(count for name, count in counts.items() if name not in self._fixed()))

    @property
    def stationary_distribution(self) -> np.ndarray:
        """(states,) each one's share of the frames of a sequence that never ends."""
        shares = stationary(self.graph.matrix(self.hmms.transitions))
        return np.bincount(self.parameters.node_states, shares)

    @property
    def n_features_in_(self) -> int:
        return self._model.frontend.dims

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return dict(self._params)

    def set_params(self, **params: Any) -> Self:
        if unknown := params.keys() - self._params.keys() - OPTIONS.keys():
            raise UsageError(f"an HMM has no option {min(unknown)!r}")
        self._params = self._params | params
        return self

    def __sklearn_is_fitted__(self) -> bool:
        return self._fitted is not None

    def __sklearn_clone__(self) -> Self:
        """A clone forgets what `fit` learned, but not the parameters that were given."""
        twin = super().__sklearn_clone__()
        twin._fitted = twin._origin = self._origin
        return twin

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") and name != "_model":
            raise AttributeError(name)
        if name in self._params or name in OPTIONS:
            return self._params.get(name)
        if self._fitted is None:  # Python comes here too when a property raises this error.
            raise _NotFittedError(_UNFITTED)
        return getattr(self.parameters, name)

    def __setattr__(self, name: str, value: Any) -> None:
        if name.startswith("_"):
            super().__setattr__(name, value)
        elif name in self._params or name in OPTIONS:
            self.set_params(**{name: value})
        else:
            # hmmlearn's users assign parameters, which here would change nothing in the model.
            raise AttributeError(f"{name!r} cannot be set; use HMM.from_parameters")

    @property
    def _model(self) -> _Fitted:
        if self._fitted is None:
            raise _NotFittedError(_UNFITTED)
        return self._fitted

    @classmethod
    def _resuming(cls, fitted: _Fitted) -> Self:
        model = cls(fitted.recipe.states)
        model._fitted = model._origin = fitted
        return model

    def _settings(self) -> Settings:
        options = self.get_params()
        end, restarts, seed, *_ = map(options.pop, ("end", "restarts", "seed", "fixed", "jobs"))
        _check_count("restarts", restarts)
        if end not in (None, "final", "any"):
            raise UsageError(f"the end is final or any, not {end!r}")
        variant = None
        if (emission := options.get("emission")) in VARIANTS:
            options["emission"], variant = VARIANTS[emission]
        elif emission and str(emission).lower() not in FAMILIES:
            names = ", ".join([*FAMILIES, *VARIANTS])
            raise UsageError(f"the emission is one of {names}, not {emission!r}")
        recipe = Recipe.of(self._origin.recipe if self._origin else "auto", **options)
        if self._origin:
            changed = dict(recipe.choices().items() - self._origin.recipe.choices().items())
            idle = changed.keys() - {"training", "iterations", "tolerance"}
            idle |= {"end"} if end not in (None, self.end) else set()
            idle |= {"emission"} if variant and type(self.hmms.emissions) is not variant else set()
            idle |= {"restarts"} if restarts > 1 else set()
            if idle:
                raise UsageError(f"{min(idle)} cannot be set: fit carries on from this model")
        seed = seed if isinstance(seed, Integral) else _generator(seed).integers(2**32)
        return Settings(recipe, variant, end, restarts, int(seed))

    def _fixed(self) -> set[str]:
        given = [self.fixed] if isinstance(self.fixed, str) else self.fixed
        names = {_ARGUMENTS.get(name, name) for name in given}
        known = ["start", "transitions", *self.hmms.emissions.parameters()]
        if unknown := names - {*known}:
            raise UsageError(f"{min(unknown)!r} cannot be fixed; the model has {', '.join(known)}")
        return names

    def _packed(self, X: Any, lengths: ArrayLike | None) -> Sequences:
        model = self._model
        alphabet, dims = model.frontend.alphabet, model.frontend.dims
        given = read_sequences(X, lengths, bool(alphabet), dims)
        if (width := given.arrays[0][0].size) != dims:
            # In scikit-learn's words.
            message = f"X has {width} features, but HMM is expecting {dims} features as input"
            raise InputError(f"{message}. Reshape your data to (frames, {dims})")
        return given.packed(model.frontend, model.closed_alphabet)

    def _scores(self, packed: Sequences) -> Iterator[Scores]:
        bank, densities = self.hmms.emissions, self.graph.used_densities
        for batch in packed.batches(_FRAMES_AT_ONCE):
            yield replace(bank.score(packed.part(*batch), densities), detail=None)

    def _forward(self, packed: Sequences) -> np.ndarray:
        graph, table, batches = self.graph, self.hmms.transitions, self._scores(packed)
        return np.hstack([log_likelihoods(graph, table, each, stretch=False) for each in batches])

    def _decoded(self, scores: Scores, size: int) -> Decoded:
        graph, transitions = self.graph, self.hmms.transitions
        if not size:
            totals, states = best_rows(graph, transitions, scores)
            _check_paths(totals, np.diff(scores.offsets))
            return Decoded(float(totals.sum()), states)
        total, posteriors = self._scored(scores)
        if size == 1:
            return Decoded(total, posteriors.argmax(axis=1))
        parts = np.split(scores.values, scores.offsets[1:-1], axis=1)
        tuples = [likeliest_tuples(graph, transitions, part, size) for part in parts]
        return Decoded(total, np.hstack(tuples))

    def _scored(self, scores: Scores) -> Scored:
        alignment = align(self.graph, self.hmms.transitions, scores, stretch=False)
        _check_paths(alignment.log_likelihoods, np.diff(scores.offsets))
        return Scored(float(alignment.log_likelihoods.sum()), alignment.occupancy.T)


def _joined(batches: Iterable[tuple[float, np.ndarray]]) -> tuple[float, np.ndarray]:
    totals, arrays = zip(*batches, strict=True)
    return sum(totals), arrays[0] if len(arrays) == 1 else np.concatenate(arrays)


def _lengths(X: Any, second: Any, lengths: ArrayLike | None) -> ArrayLike | None:
    """scikit-learn's labels are one for each row of `X`. Lengths are fewer, unless all are 1."""
    if second is None or lengths is not None:
        return lengths
    values, listed = np.asarray(second), isinstance(X, list | tuple)
    labels = values.shape[:1] == ((len(X),) if listed else np.shape(X)[:1])
    ones = values.dtype.kind in "iu" and (values == 1).all() and not listed
    return None if labels and not ones else second


def _generator(seed: Seed) -> np.random.Generator:
    if isinstance(seed, np.random.RandomState):
        seed = seed.randint(2**31)
    return np.random.default_rng(seed)


def _check_count(name: str, count: Any) -> None:
    if not isinstance(count, Integral) or int(count) < 1:
        raise UsageError(f"{name} must be a whole number above 0, not {count!r}")


def _check_paths(scores: np.ndarray, lengths: np.ndarray) -> None:
    if scores.min() == -np.inf:
        raise InputError(f"the model has no path of {lengths[scores.argmin()]} frames like these")
