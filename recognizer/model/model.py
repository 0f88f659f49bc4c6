"""A trained recogniser: everything that the model file holds, and what can be asked of it."""

import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

import recognizer.storage.types  # noqa: F401
from recognizer import starters
from recognizer.corpus.kinds import KINDS, Kind, load_as
from recognizer.corpus.samples import with_y_axes
from recognizer.decoding.classifier import Classifier, Evidence
from recognizer.decoding.metrics import SymbolMetrics
from recognizer.decoding.normaliser import Normaliser
from recognizer.decoding.rejection import Rejection
from recognizer.errors import InputError, UsageError
from recognizer.hmm.graph import Graph
from recognizer.model.credit import with_network
from recognizer.model.extraction import in_tasks, place_for
from recognizer.model.history import Stage
from recognizer.model.parameters import Parameters
from recognizer.model.ranking import MixedRanker, Ranker, Ranking
from recognizer.progress import track
from recognizer.recipe import Recipe
from recognizer.results import Aligned, Alternative, Recognition
from recognizer.runtime.workers import working
from recognizer.search.sounds import Sounds
from recognizer.search.verification import Verification
from recognizer.search.vocabulary import Vocabulary
from recognizer.storage.model_file import read_model, write_model
from recognizer_features.base.stored import stored
from recognizer_features.frontend import StreamingFrontEnd
from recognizer_features.ink.poses import Pose
from recognizer_features.pipeline import FeaturePipeline


@stored("model", pipeline="encoder")
@dataclass(frozen=True, eq=False, repr=False)
class Model:
    labels: tuple[str, ...]
    kind: str  # "audio", "ink" or "frames"
    recipe: Recipe
    pipeline: FeaturePipeline
    classifier: Classifier
    rejection: Rejection
    counts: np.ndarray  # (classes,) training samples
    fingerprints: np.ndarray  # sorted hashes of the training samples
    history: tuple[Stage, ...]
    credit: str = ""  # the sources and licences of the training data, and of the speech network
    given_labels: tuple[Any, ...] = ()  # the estimator's own labels, if they were not `labels`
    # By ink format, the way that y points where training overrode the format's own.
    y_axes: dict[str, str] = field(default_factory=dict)
    normaliser: Normaliser | None = None  # without one, a sample is classified just as it is
    metrics: SymbolMetrics | None = None  # for strings
    # Beside words, they are the last of `labels` and have no HMMs. Alone, they have HMMs too.
    sounds: Sounds | None = None

    def __post_init__(self) -> None:
        # Here, so that neither a new `credit` nor a file from before there was one can lose it.
        if self.recipe.features == "pretrained" or self.sounds:
            object.__setattr__(self, "credit", with_network(self.credit))

    def __repr__(self) -> str:
        return f"<Model of {len(self.labels)} classes of {self.kind}>"

    @classmethod
    def load(cls, path: str | Path) -> "Model":
        """Read a model file, or the starter model of that name if there is no such file."""
        if str(path) in starters.STARTERS and not Path(path).is_file():
            path = starters.STARTER_FOLDER / f"{path}.hmm"
        return read_model(Path(path), cls)

    def save(self, path: str | Path) -> None:
        write_model(self, Path(path))

    @property
    def typed(self) -> set[str]:
        """The labels that have been typed, and never recorded."""
        return {self.labels[target] for target in getattr(self.rejection, "typed", ())}

    @property
    def reads(self) -> Kind:
        return KINDS[self.kind]

    @property
    def threshold(self) -> float:
        return self.rejection.threshold

    @property
    def only_sounds(self) -> bool:
        return self.sounds is not None and len(self.sounds.labels) == len(self.labels)

    @property
    def can_spot(self) -> bool:
        return self.only_sounds or isinstance(self.rejection, Verification)

    @property
    def without_sounds(self) -> "Model":
        """The classes that have HMMs, with no detectors of sounds."""
        if not self.sounds:
            return self
        kept = slice(len(self.classifier.hmms.graphs))
        labels, counts, given = self.labels[kept], self.counts[kept], self.given_labels[kept]
        return replace(self, labels=labels, counts=counts, given_labels=given, sounds=None)

    def hmm(self, label: Any) -> Parameters:
        """The parameters of one class, without silence. States are numbered as `align` does."""
        text = unicodedata.normalize("NFC", str(label))
        if text not in self.labels:
            raise UsageError(f"the model has no class {text!r}")
        if text not in self.without_sounds.labels:
            raise UsageError(f"{text!r} is a sound, and has no HMM")
        return self._parameters(self.classifier.hmms.graphs.words[self.labels.index(text)])

    @property
    def silence(self) -> Parameters | None:
        """The HMM that may come before and after every class, if there is one."""
        graph = self.classifier.hmms.graphs.silence
        return None if graph is None else self._parameters(graph)

    def _parameters(self, graph: Graph) -> Parameters:
        states = np.array(list(dict.fromkeys(graph.densities.tolist())))
        return Parameters.of(
            self.classifier.hmms, graph, states, self.pipeline, self.recipe.mixtures
        )

    def recognize(
        self,
        samples: Sequence[Any],
        top: int = 5,
        threshold: float | None = None,
        jobs: int | None = None,
        *,
        cache: bool = False,
    ) -> list[Recognition]:
        """The `top` answers for each sample. One that cannot be used gets an `error`.

        An answer whose confidence is below `threshold` (by default the model's) has no label.
        """
        if top < 1:
            raise UsageError(f"top must be at least 1, not {top}")
        threshold = self.threshold if threshold is None else threshold
        results = []
        for ranking in self.rank(samples, jobs, cache=cache):
            if isinstance(ranking, InputError):
                results.append(Recognition(None, 0.0, (), str(ranking)))
                continue
            labels = [self.labels[target] for target in ranking.classes[:top]]
            best = tuple(map(Alternative, labels, ranking.confidences[:top].tolist()))
            label, confidence = best[0]
            results.append(
                Recognition(label if confidence >= threshold else None, confidence, best)
            )
        return results

    def rank(
        self, samples: Sequence[Any], jobs: int | None = None, *, cache: bool = False
    ) -> Iterator[Ranking | InputError]:
        """Each sample's ranking, or what is wrong with it. `cache` keeps recordings' frames."""
        if isinstance(samples, str | Path):
            raise UsageError("give a list of samples, even for one")
        tasks = in_tasks([with_y_axes(sample, self.y_axes) for sample in samples])
        with working(jobs if len(tasks) > 1 else 1) as workers:
            place, rank = place_for(samples, len(tasks)), self._ranker.rank
            if self.sounds and not self.only_sounds:
                rank = MixedRanker(self._ranker, self.sounds).rank
            rankings = chain.from_iterable(workers.map(rank, tasks, cache, on=place))
            yield from track(rankings, "Recognising", len(samples))

    def align(self, sample: Any, top: int = 2, *, label: str | None = None) -> list[Aligned]:
        """The best path of `sample` through each of its `top` classes.

        Given its `label`, or several with spaces between, the path through each of those in turn.
        """
        from recognizer.model.alignment import Aligner  # with the search, which only this needs

        if self.sounds:
            return self.without_sounds.align(sample, top, label=label)
        aligner = Aligner(self.labels, self.kind, self.pipeline, self.classifier, self.rejection)
        said = slice(top) if label is None else Vocabulary(self.labels).split(str(label))
        if not isinstance(said, slice) and len(said) > 1:
            return aligner.string(sample, said)
        if not isinstance(said, slice) and isinstance(self.pipeline.frontend, StreamingFrontEnd):
            return aligner.word(sample, *said)
        if not self.normaliser:
            return aligner.whole(sample, said)
        pose = self.pose(sample := load_as(self.kind, sample))
        paths = aligner.whole(pose.of(sample), said)
        return [replace(path, positions=pose.restore(path.positions)) for path in paths]

    def weigh(self, samples: Sequence[Any]) -> Evidence:
        """The classifier's view of samples that are in memory, just as they are."""
        return self._ranker.weigh(samples)

    def pose(self, drawing: Any) -> Pose:
        """Which strokes of a drawing are classified, and which way round."""
        return self._ranker.poses([drawing], [{}])[0]

    @property
    def _ranker(self) -> Ranker:
        return Ranker(self.kind, self.pipeline, self.classifier, self.rejection, self.normaliser)
