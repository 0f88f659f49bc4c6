"""One hidden Markov model by itself, over frames or symbols exactly as they are given."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from recognizer.core.sequences import Sequences
from recognizer.corpus.kinds import load_as
from recognizer.emissions import FAMILIES, Categoricals, Emissions, GaussianMixtures
from recognizer.errors import InputError, UsageError
from recognizer.hmm.graph import OUTSIDE, Graph, GraphPack
from recognizer.hmm.hmm_set import ClassGraphs, HmmSet
from recognizer.hmm.inference import Alignment, Scores, align, log_likelihoods
from recognizer.hmm.sampling import sample_path
from recognizer.hmm.transitions import CERTAIN, TransitionBuilder
from recognizer.modalities.defaults import DEFAULTS
from recognizer.modalities.planning import complete
from recognizer.modalities.survey import Survey
from recognizer.model.history import Stage
from recognizer.recipe import Recipe
from recognizer.runtime.workers import working
from recognizer.training.examples import Examples, encoded
from recognizer.training.job import Job
from recognizer.training.plan import whole_words
from recognizer.training.stages import fit_likelihood
from recognizer_features.frontend import FrontEnd
from recognizer_features.pipeline import FeaturePipeline
from recognizer_features.raw import RawFrontEnd

# One model is a tool for statistics, so its estimates stay close to plain maximum likelihood.
_PLAIN = {"mixtures": 1, "shrinkage": 0.01, "variance_floor": 1e-4, "tolerance": 1e-5}


class Decoded(NamedTuple):
    log_probability: float
    states: np.ndarray  # (frames,)


class Drawn(NamedTuple):
    frames: np.ndarray  # (frames, dims), or (frames,) symbols
    states: np.ndarray  # (frames,)


class HMM:
    """A model of sequences: each is (frames, dims) numbers, or (frames,) whole-number symbols.

    `options` are fields of a `Recipe`, such as `emission`, `mixtures`, `topology` and `duration`.

    >>> HMM(2).fit([[0, 0, 1, 1]]).decode([0, 1, 1]).states.tolist()
    [0, 1, 1]
    """

    hmms: HmmSet
    history: tuple[Stage, ...] = ()
    _frontend: FrontEnd

    def __init__(self, states: int | str = "auto", *, seed: int = 0, **options: Any) -> None:
        self.recipe = Recipe.of("auto", states=states, **options).filled(iterations=100, **_PLAIN)
        self.seed = seed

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
    ) -> Self:
        """A model with `start` (states,) and `transitions` (states, states) probabilities.

        States emit symbols by `probabilities` (states, alphabet), or Gaussian frames by `means` and
        `variances` (states, dims). A row of `transitions` and its `final` (states,) sum to 1;
        without `final`, a sequence may stop anywhere, at no cost.
        """
        moves = np.asarray(transitions, float)
        count = len(moves)
        matrix = np.zeros((count + 1, count + 1))  # the last row and column are OUTSIDE
        matrix[:count, :count], matrix[OUTSIDE, :count] = moves, start
        matrix[:count, OUTSIDE] = 0.0 if final is None else final
        if (matrix < 0).any() or not np.allclose(matrix.sum(axis=1), 1):
            raise UsageError("start, and each row of transitions with its final, must sum to 1")
        rows, columns = np.nonzero(matrix)
        table = TransitionBuilder()
        ties = table.add(matrix[rows, columns], rows)
        if final is None:
            rows, columns = np.r_[rows, :count], np.r_[columns, [count] * count]
            ties = np.r_[ties, [CERTAIN] * count]
        sources, targets = (np.where(ends == count, OUTSIDE, ends) for ends in (rows, columns))
        graph = Graph(np.arange(count), sources, targets, ties[:, None], np.zeros(len(ties)))

        model = cls(count)
        emissions, model._frontend = _given_emissions(count, probabilities, means, variances)
        model.hmms = HmmSet(ClassGraphs(GraphPack.of([graph])), table.build(), emissions)
        return model

    def fit(self, sequences: Iterable[ArrayLike], jobs: int | None = 1) -> Self:
        samples = [load_as("frames", sequence) for sequence in sequences]
        if not samples:
            raise InputError("there are no sequences to train on")
        survey = Survey("frames", samples, np.array([len(samples)]), 0, np.zeros(len(samples)))
        recipe, frontend = complete(self.recipe, survey)
        if FAMILIES[recipe.emission].reads == "symbols" and not frontend.alphabet:
            raise UsageError("a discrete model reads symbols; make them with a Quantiser")
        pipeline = FeaturePipeline(frontend)
        examples = encoded(Examples.whole(Sequences.pack(map(frontend.extract, samples))), pipeline)
        with working(jobs) as workers:
            job = Job(recipe, ("model",), pipeline, workers, self.seed)
            trained = fit_likelihood(job, examples, whole_words(job, examples))
        self.hmms, self.history, self._frontend = trained.hmms, trained.history, frontend
        return self

    @property
    def graph(self) -> Graph:
        if not hasattr(self, "hmms"):
            raise UsageError("the model has no parameters yet: call fit")
        return self.hmms.graphs[0]

    @property
    def states(self) -> int:
        return len(self.graph.used_densities)

    @property
    def transition_matrix(self) -> np.ndarray:
        """(nodes, nodes) over the graph's nodes, which in a plain model are its states."""
        graph = self.graph
        matrix = np.zeros((len(graph) + 1, len(graph) + 1))
        weights = np.exp(graph.weights(self.hmms.transitions))
        np.add.at(matrix, (graph.sources, graph.targets), weights)
        return matrix[:OUTSIDE, :OUTSIDE]

    def score(self, sequence: ArrayLike) -> float:
        """The log probability of `sequence`; -inf if no path has its length."""
        graph, scores = self.graph, self._scores(sequence)
        return float(log_likelihoods(graph, self.hmms.transitions, scores, stretch=False)[0])

    def decode(self, sequence: ArrayLike, method: str = "viterbi") -> Decoded:
        """The best path; or with "posterior", each frame's likeliest state, a path or not."""
        if method not in ("viterbi", "posterior"):
            raise UsageError(f"the method is viterbi or posterior, not {method!r}")
        alignment = self._align(sequence, best_path=method == "viterbi")
        return Decoded(float(alignment.log_likelihoods[0]), alignment.occupancy.argmax(axis=0))

    def posteriors(self, sequence: ArrayLike) -> np.ndarray:
        """The probability of each state at each frame, (frames, states)."""
        return self._align(sequence, best_path=False).occupancy.T.astype(np.float64)

    def sample(self, length: int | None = None, seed: int | np.random.Generator = 0) -> Drawn:
        """A sequence of exactly `length` frames, or of as many as the model's walk takes."""
        rng, graph = np.random.default_rng(seed), self.graph
        if length is None and (graph.ties[graph.targets == OUTSIDE] == CERTAIN).all():
            raise UsageError("a model with no final probabilities needs a length")
        densities = graph.densities[sample_path(graph, self.hmms.transitions, rng, length)]
        frames = self.hmms.emissions.sample(densities, rng)
        states = np.searchsorted(graph.used_densities, densities)
        return Drawn(frames[:, 0] if self._frontend.alphabet else frames, states)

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

    def _scores(self, sequence: ArrayLike) -> Scores:
        densities, frames = self.graph.used_densities, load_as("frames", sequence)
        if self._frontend.alphabet and not self.history and frames.max() >= self._frontend.alphabet:
            raise InputError(f"symbols must be between 0 and {self._frontend.alphabet - 1}")
        return self.hmms.emissions.score(
            Sequences.pack([self._frontend.extract(frames)]), densities
        )

    def _align(self, sequence: ArrayLike, best_path: bool) -> Alignment:
        graph, scores = self.graph, self._scores(sequence)
        alignment = align(graph, self.hmms.transitions, scores, best_path=best_path, stretch=False)
        if alignment.log_likelihoods[0] == -np.inf:
            raise InputError(f"the model has no path of {len(alignment.states)} frames")
        return alignment


def _given_emissions(
    count: int,
    probabilities: ArrayLike | None,
    means: ArrayLike | None,
    variances: ArrayLike | None,
) -> tuple[Emissions, RawFrontEnd]:
    if probabilities is not None:
        table = np.asarray(probabilities, float).reshape(count, 1, -1)
        if (table < 0).any() or not np.allclose(table.sum(axis=2), 1):
            raise UsageError("each row of probabilities must sum to 1")
        return Categoricals(table, table.mean(axis=0), 0.0), RawFrontEnd(1, table.shape[2])
    if means is None or variances is None or not (np.asarray(variances) > 0).all():
        raise UsageError("give probabilities, or means and positive variances")
    centres, spreads = (np.asarray(a, float).reshape(count, 1, -1) for a in (means, variances))
    flat = GaussianMixtures.flat(
        centres[:, 0], count, shrinkage=0, floor=DEFAULTS["variance_floor"]
    )
    return replace(flat, means=centres, variances=spreads), RawFrontEnd(centres.shape[2])
