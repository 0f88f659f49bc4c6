"""From samples to their classes in order, each drawing in the pose that suits it best."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from recognizer.corpus.kinds import load_as
from recognizer.decoding.batch import Batch
from recognizer.decoding.classifier import Classifier, Evidence
from recognizer.decoding.normaliser import Normaliser, Verdict
from recognizer.decoding.rejection import Rejection
from recognizer.errors import InputError
from recognizer.model.extraction import Prepared, attempts, prepare
from recognizer.search.sounds import Sounds
from recognizer_features.ink.poses import Pose
from recognizer_features.pipeline import FeaturePipeline


class Ranking(NamedTuple):
    """One sample's candidates, best first; each field is (candidates,)."""

    classes: np.ndarray
    posteriors: np.ndarray  # given that the sample is one of the classes
    confidences: np.ndarray  # allowing that it may be none


_TINY = 1e-12
_Judged = tuple[Ranking, Verdict]
_Known = dict[Pose, _Judged]


@dataclass(frozen=True)
class Ranker:
    """The parts of a model that recognition needs."""

    kind: str
    pipeline: FeaturePipeline
    classifier: Classifier
    rejection: Rejection
    normaliser: Normaliser | None

    def rank(self, samples: Sequence[Any], cache: bool) -> list[Ranking | InputError]:
        outcomes = prepare(samples, self.kind, self.pipeline.frontend, cache)
        usable = [each for each in outcomes if isinstance(each, Prepared)]
        judged = []
        if usable:
            frames, loaded = zip(*usable, strict=True)
            judged = self._judged(self.classifier.weigh(Batch.of(frames, loaded, self.pipeline)))
            judged = self._posed(loaded, judged) if self.normaliser else judged
        rankings = (ranking for ranking, _ in judged)
        return [each if isinstance(each, InputError) else next(rankings) for each in outcomes]

    def weigh(self, samples: Sequence[Any]) -> Evidence:
        frames = [self.pipeline.frontend.extract(sample) for sample in samples]
        return self.classifier.weigh(Batch.of(frames, samples, self.pipeline))

    def poses(self, drawings: Sequence[Any], known: Sequence[_Known]) -> list[Pose]:
        """Each pose that has to be classified is added to those of its drawing that are `known`."""
        if not self.normaliser:
            return list(map(Pose.as_drawn, drawings))

        def judge(drawing: Any, own: _Known, poses: Sequence[Pose]) -> list[Verdict]:
            return [verdict for _, verdict in self._learn([(drawing, p, own) for p in poses])]

        judges = [partial(judge, *each) for each in zip(drawings, known, strict=True)]
        return self.normaliser.poses(drawings, judges, self.classifier.prototypes)

    def _posed(self, drawings: Sequence[Any], as_drawn: Sequence[_Judged]) -> list[_Judged]:
        known = [{Pose.as_drawn(d): each} for d, each in zip(drawings, as_drawn, strict=True)]
        return self._learn([*zip(drawings, self.poses(drawings, known), known, strict=True)])

    def _learn(self, asked: Sequence[tuple[Any, Pose, _Known]]) -> list[_Judged]:
        """Drawings in poses. Those that are not yet known are classified together."""
        if new := [(drawing, pose, known) for drawing, pose, known in asked if pose not in known]:
            judged = self._judged(self.weigh([pose.of(drawing) for drawing, pose, _ in new]))
            for (_, pose, known), each in zip(new, judged, strict=True):
                known[pose] = each
        return [known[pose] for _, pose, known in asked]

    def _judged(self, evidence: Evidence) -> list[_Judged]:
        # Far from the best class the posteriors underflow, but the order still matters.
        order = np.argsort(-evidence.logits, axis=1, kind="stable")
        columns = evidence.candidates, evidence.posteriors, self.rejection.confidences(evidence)
        classes, posteriors, confidences = (np.take_along_axis(c, order, axis=1) for c in columns)
        accepted = confidences[:, 0] >= self.rejection.threshold
        verdicts = map(Verdict, classes[:, 0], evidence.logits.max(axis=1), accepted)
        return list(zip(map(Ranking, classes, posteriors, confidences), verdicts, strict=True))


@dataclass(frozen=True)
class MixedRanker:
    """Words keep their confidences and their order, and sounds share the doubt that they leave."""

    words: Ranker
    sounds: Sounds

    def rank(self, samples: Sequence[Any], cache: bool) -> list[Ranking | InputError]:
        return attempts(samples, self._ranking)

    def _ranking(self, sample: Any) -> Ranking | InputError:
        clip = load_as(self.words.kind, sample)
        (words,) = self.words.rank([clip], cache=False)
        if isinstance(words, InputError):
            return words
        sounds = self.sounds.confidences(clip) * max(1 - words.confidences.sum(), _TINY)
        numbers = len(self.words.classifier.hmms.graphs) + np.arange(len(sounds))
        classes, sure = np.append(words.classes, numbers), np.append(words.confidences, sounds)
        order = np.argsort(-sure, kind="stable")
        return Ranking(classes[order], sure[order] / sure.sum(), sure[order])
