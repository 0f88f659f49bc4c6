"""From samples to their classes in order, each drawing in the pose that suits it best."""

from collections.abc import Sequence
from dataclasses import dataclass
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
        rankings = (
            self._posed_ranking(each.sample, as_given) if self.normaliser else as_given[0]
            for each, as_given in zip(usable, judged, strict=True)
        )
        return [each if isinstance(each, InputError) else next(rankings) for each in outcomes]

    def weigh(self, samples: Sequence[Any]) -> Evidence:
        frames = [self.pipeline.frontend.extract(sample) for sample in samples]
        return self.classifier.weigh(Batch.of(frames, samples, self.pipeline))

    def pose(self, drawing: Any, known: dict[Pose, _Judged]) -> Pose:
        """Each pose that has to be classified is added to those that are `known`."""
        if not self.normaliser:
            return Pose.as_drawn(drawing)

        def judge(poses: Sequence[Pose]) -> list[Verdict]:
            self._learn(drawing, poses, known)
            return [known[pose][1] for pose in poses]

        return self.normaliser.pose(drawing, judge, self.classifier.prototypes)

    def _posed_ranking(self, drawing: Any, as_drawn: _Judged) -> Ranking:
        known = {Pose.as_drawn(drawing): as_drawn}
        self._learn(drawing, [pose := self.pose(drawing, known)], known)
        return known[pose][0]

    def _learn(self, drawing: Any, poses: Sequence[Pose], known: dict[Pose, _Judged]) -> None:
        if new := [pose for pose in poses if pose not in known]:
            judged = self._judged(self.weigh([pose.of(drawing) for pose in new]))
            known.update(zip(new, judged, strict=True))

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
