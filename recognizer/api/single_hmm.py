"""One hidden Markov model by itself, over frames or symbols exactly as they are given."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from recognizer.api.sequence_sets import cut, training_sequences
from recognizer.core.sequences import Sequences
from recognizer.emissions import FAMILIES
from recognizer.emissions.given import given_emissions
from recognizer.errors import InputError, UsageError
from recognizer.hmm.graph import OUTSIDE, Graph, GraphPack
from recognizer.hmm.hmm_set import ClassGraphs, HmmSet
from recognizer.hmm.inference import Alignment, align, log_likelihoods
from recognizer.hmm.sampling import sample_path
from recognizer.hmm.topology import from_matrix
from recognizer.hmm.transitions import CERTAIN, TransitionBuilder
from recognizer.hmm.tuples import likeliest_tuples
from recognizer.modalities.defaults import DEFAULTS
from recognizer.modalities.planning import complete
from recognizer.modalities.survey import Survey
from recognizer.model.history import Stage
from recognizer.model.parameters import Parameters
from recognizer.recipe import Recipe
from recognizer.runtime.workers import Workers, working
from recognizer.storage.model_file import read_model, write_model
from recognizer.training.examples import Examples, encoded
from recognizer.training.job import Job, Trained
from recognizer.training.plan import whole_words
from recognizer.training.reestimation.narrowing import iterate_recentred, narrow
from recognizer.training.stages import fit_likelihood
from recognizer_features.base.stored import stored
from recognizer_features.frontend import FrontEnd
from recognizer_features.pipeline import FeaturePipeline

# One model is a tool for statistics, so its estimates stay close to plain maximum likelihood.
_PLAIN = {"mixtures": 1, "shrinkage": 0.01, "variance_floor": 1e-4, "tolerance": 1e-5}
# How many frames each way of decoding decides at once; 0 is all.
_TUPLES = {"viterbi": 0, "posterior": 1, "pairs": 2, "triples": 3}


class Decoded(NamedTuple):
    log_probability: float
    states: np.ndarray  # (frames,)


class Drawn(NamedTuple):
    frames: np.ndarray  # (frames, dims), or (frames,) symbols
    states: np.ndarray  # (frames,)


@stored("single-hmm")
@dataclass(frozen=True, eq=False)
class _Fitted:
    hmms: HmmSet
    recipe: Recipe  # with every choice made
    frontend: FrontEnd
    closed_alphabet: bool = False  # no last symbol stands for those that training never saw
    history: tuple[Stage, ...] = ()


class HMM:
    """A model of sequences: each is (frames, dims) numbers, or (frames,) whole-number symbols.

    `options` are fields of a `Recipe`, such as `emission`, `mixtures`, `topology` and `duration`.
    Sequences `end` by a learned exit from a "final" state, or in "any" state at no cost.
    The arrays of `parameters`, such as `means` and `transition_matrix`, are attributes too.

    >>> HMM(2).fit([[0, 0, 1, 1]]).decode([0, 1, 1]).states.tolist()
    [0, 1, 1]
    """

    _fitted: _Fitted | None = None
    _resumes = False  # whether `fit` starts from the parameters that it has

    def __init__(
        self, states: int | str = "auto", *, end: str = "final", seed: int = 0, **options: Any
    ) -> None:
        self.recipe = Recipe.of("auto", states=states, **options).filled(iterations=100, **_PLAIN)
        self.end, self.seed = end, seed
        if end not in ("final", "any"):
            raise UsageError(f"the end is final or any, not {end!r}")
        plain = {"duration": (None, "none"), "order": (None, 1), "emit_on": (None, "states")}
        for name, values in plain.items():
            if end == "any" and (value := getattr(self.recipe, name)) not in values:
                raise UsageError(f"a model with {name}={value!r} must end in a final state")

    @classmethod
    def from_parameters(
        cls,
        start: ArrayLike,
        transitions: ArrayLike,
        *,
        probabilities: ArrayLike | None = None,
        means: ArrayLike | None = None,
        variances: ArrayLike | None = None,
        final: ArrayLike | None = None,
        training: str | None = None,
        iterations: int | None = None,
        tolerance: float | None = None,
    ) -> Self:
        """A model with `start` (states,) and `transitions` (states, states) probabilities.

        States emit symbols by `probabilities` (states, alphabet), or Gaussian frames by `means` and
        `variances` (states, dims). A row of `transitions` and its `final` (states,) sum to 1;
        without `final`, a sequence may stop anywhere, at no cost. `fit` starts from this model and
        uses no prior, so the likelihood cannot fall.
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
        emissions, frontend = given_emissions(count, probabilities, means, variances)
        hmms = HmmSet(_alone(graph), replace(table.build(), pseudocount=0.0), emissions)

        emission = "discrete" if frontend.alphabet else "gmm"
        recipe = cls(
            count, emission=emission, training=training, iterations=iterations, tolerance=tolerance
        ).recipe
        return cls._resuming(_Fitted(hmms, recipe.filled(**DEFAULTS), frontend, True))

    @classmethod
    def load(cls, path: str | Path) -> Self:
        """Read what `save` wrote. `fit` carries on from it."""
        return cls._resuming(read_model(Path(path), _Fitted))

    def save(self, path: str | Path) -> None:
        write_model(self._model, Path(path))

    def fit(self, X: Any, lengths: ArrayLike | None = None, *, jobs: int | None = 1) -> Self:
        """Train on a list of sequences, on one array, or on those of `lengths` end to end in it."""
        family = FAMILIES.get(self.recipe.emission)
        sequences = training_sequences(X, lengths, bool(family and family.reads == "symbols"))
        with working(jobs) as workers:
            fit = self._resumed if self._resumes else self._started
            self._fitted = fit(sequences, workers)
        return self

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
    def states(self) -> int:
        return len(self.graph.used_densities)

    @property
    def parameters(self) -> Parameters:
        model, graph = self._model, self.graph
        pipeline, mixtures = FeaturePipeline(model.frontend), model.recipe.mixtures
        return Parameters.of(model.hmms, graph, graph.used_densities, pipeline, mixtures)

    def __getattr__(self, name: str) -> np.ndarray:
        if self._fitted is None:
            raise AttributeError(f"there is no {name!r}; if it is a parameter, call fit first")
        return getattr(self.parameters, name)

    def __setattr__(self, name: str, value: Any) -> None:
        # hmmlearn's users assign parameters, which here would change nothing in the model.
        if not name.startswith("_") and name not in ("recipe", "end", "seed"):
            raise AttributeError(f"{name!r} cannot be set; use HMM.from_parameters")
        super().__setattr__(name, value)

    def score(self, sequence: ArrayLike, lengths: ArrayLike | None = None) -> float:
        """The log probability of `sequence`, or of those of `lengths` that lie end to end in it.

        It is -inf if no path has a sequence's length, or can emit its symbols.
        """
        return float(self._forward(self._packed(cut(sequence, lengths))).sum())

    def decode(
        self, sequence: ArrayLike, method: str = "viterbi", *, lengths: ArrayLike | None = None
    ) -> Decoded:
        """The best path; or the likeliest states of each frame ("posterior"), or of "pairs" or
        "triples" of frames. Those need not form a path, and come with the sequence's probability.
        """
        if not isinstance(method, str) or method not in _TUPLES:
            raise UsageError(f"the method is one of {', '.join(_TUPLES)}, not {method!r}")
        sequences, size, graph, hmms = (
            cut(sequence, lengths),
            _TUPLES[method],
            self.graph,
            self.hmms,
        )
        alignment = self._align(sequences, best_path=not size)
        states = alignment.occupancy.argmax(axis=0)
        if size > 1:
            scores = hmms.emissions.score(self._packed(sequences), graph.used_densities)
            parts = np.split(scores.values, scores.offsets[1:-1], axis=1)
            states = np.hstack([likeliest_tuples(graph, hmms.transitions, p, size) for p in parts])
        return Decoded(float(alignment.log_likelihoods.sum()), states)

    def posteriors(self, sequence: ArrayLike, lengths: ArrayLike | None = None) -> np.ndarray:
        """The probability of each state at each frame, (frames, states)."""
        return self._align(cut(sequence, lengths), best_path=False).occupancy.T

    def sample(self, length: int | None = None, seed: int | np.random.Generator = 0) -> Drawn:
        """A sequence of exactly `length` frames, or of as many as the model's walk takes."""
        rng, graph = np.random.default_rng(seed), self.graph
        if length is None and _ends_anywhere(graph):
            raise UsageError("a model with no final probabilities needs a length")
        densities = graph.densities[sample_path(graph, self.hmms.transitions, rng, length)]
        frames = self.hmms.emissions.sample(densities, rng)
        states = np.searchsorted(graph.used_densities, densities)
        return Drawn(frames[:, 0] if self._model.frontend.alphabet else frames, states)

    def distance(
        self, other: "HMM", length: int | None = None, draws: int = 20, seed: int = 0
    ) -> float:
        """Juang and Rabiner's symmetric distance: what each loses on the other's draws, a frame."""
        rng, losses = np.random.default_rng(seed), []
        for source, rival in (self, other), (other, self):
            drawn = [source.sample(length, rng).frames for _ in range(draws)]
            loss = sum(source.score(frames) - rival.score(frames) for frames in drawn)
            losses.append(loss / sum(map(len, drawn)))
        return sum(losses) / 2

    @property
    def _model(self) -> _Fitted:
        if self._fitted is None:
            raise UsageError("the model has no parameters yet: call fit")
        return self._fitted

    @classmethod
    def _resuming(cls, fitted: _Fitted) -> Self:
        model = cls(end="any" if _ends_anywhere(fitted.hmms.graphs[0]) else "final")
        model.recipe, model._fitted, model._resumes = fitted.recipe, fitted, True
        return model

    def _started(self, sequences: list[np.ndarray], workers: Workers) -> _Fitted:
        count = len(sequences)
        survey = Survey("frames", sequences, np.array([count]), 0, np.zeros(count))
        recipe, frontend = complete(self.recipe, survey)
        if FAMILIES[recipe.emission].reads == "symbols" and not frontend.alphabet:
            raise UsageError("a discrete model reads symbols; make them with a Quantiser")
        if frontend.alphabet and recipe.topology == "ergodic" and self.recipe.init is None:
            # No two symbols are nearer than others, so clusters of them would be arbitrary, and
            # Baum-Welch seldom undoes so sharp a start.
            recipe = replace(recipe, init="random")
        job = Job(recipe, ("model",), FeaturePipeline(frontend), workers, self.seed)
        packed = Sequences.pack(map(frontend.extract, sequences))
        examples = encoded(Examples.whole(packed), job.pipeline)
        start = whole_words(job, examples)
        if self.end == "any":
            start = start._replace(hmms=_ending_anywhere(start.hmms))
        trained = fit_likelihood(job, examples, start)
        if recipe.variance_floor == _PLAIN["variance_floor"]:  # Any other is the user's choice.
            trained = narrow(job, trained, list(examples.shards()))
        return _Fitted(trained.hmms, recipe, frontend, history=trained.history)

    def _resumed(self, sequences: list[np.ndarray], workers: Workers) -> _Fitted:
        model = self._model
        job = Job(model.recipe, ("model",), FeaturePipeline(model.frontend), workers, self.seed)
        shards = list(encoded(Examples.whole(self._packed(sequences)), job.pipeline).shards())
        # Training would stretch such a sequence, or count it as nothing.
        for _, packed in shards:
            _check_paths(self._forward(packed), packed)
        earlier = Trained(model.hmms, model.history)
        trained = iterate_recentred(job, earlier, shards, model.recipe.training)
        return replace(model, hmms=trained.hmms, history=trained.history)

    def _packed(self, sequences: list[np.ndarray]) -> Sequences:
        model = self._model
        alphabet = model.frontend.alphabet
        if alphabet and model.closed_alphabet and max(map(np.max, sequences)) >= alphabet:
            raise InputError(f"symbols must be between 0 and {alphabet - 1}")
        return Sequences.pack(map(model.frontend.extract, sequences))

    def _forward(self, packed: Sequences) -> np.ndarray:
        scores = self.hmms.emissions.score(packed, self.graph.used_densities)
        return log_likelihoods(self.graph, self.hmms.transitions, scores, stretch=False)

    def _align(self, sequences: list[np.ndarray], best_path: bool) -> Alignment:
        graph, packed = self.graph, self._packed(sequences)
        scores = self.hmms.emissions.score(packed, graph.used_densities)
        alignment = align(graph, self.hmms.transitions, scores, best_path=best_path, stretch=False)
        _check_paths(alignment.log_likelihoods, packed)
        return alignment


def _check_paths(scores: np.ndarray, packed: Sequences) -> None:
    if scores.min() == -np.inf:
        raise InputError(
            f"the model has no path of {packed.lengths[scores.argmin()]} frames like these"
        )


def _alone(graph: Graph) -> ClassGraphs:
    return ClassGraphs(GraphPack.of([graph]))


def _ends_anywhere(graph: Graph) -> bool:
    return bool((graph.ties[graph.targets == OUTSIDE] == CERTAIN).all())


def _ending_anywhere(hmms: HmmSet) -> HmmSet:
    """The same model without its exits, so that each row of its transitions sums to 1."""
    graph, table = hmms.graphs[0], TransitionBuilder()
    matrix = graph.matrix(hmms.transitions)
    free = from_matrix(matrix[OUTSIDE, :OUTSIDE], matrix[:OUTSIDE, :OUTSIDE], None, table)
    return HmmSet(_alone(replace(free, densities=graph.densities)), table.build(), hmms.emissions)
