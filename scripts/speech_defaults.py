"""Settle the pretrained recipe's rejection on validation speakers, and print Markdown.

`verification` fits the slopes in recognizer/modalities/speech/verification.py, and shows what the
present ones do. `false-alarms` checks the spotting thresholds on speech that neither the network
nor the background has heard. No test split is read.
"""

import argparse
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import measuring
import numpy as np
from sklearn.linear_model import LogisticRegression

from recognizer import Audio, Clip, Model, PretrainedFrontEnd, Recipe, load_sample, train
from recognizer.api.spotting import verification_of
from recognizer.corpus import find_recordings, load_corpus
from recognizer.decoding.batch import Batch
from recognizer.search.spotting import Spotter
from recognizer.search.verification import FEATURES

LEFT_OVER = -2.0  # its slope is given, since these trials are single words and cannot show it
PRIOR_ODDS = 2.0  # that what is said to a model is one of its words


class Take(NamedTuple):
    path: Path
    label: str
    speaker: str
    number: int


class Task(NamedTuple):
    name: str
    taught: list[Take]
    tested: list[Take]
    halves: bool = False  # whether parts of the tested phrases are tried too, to be rejected


class Trials(NamedTuple):
    """Each field is (trials,), but `features`, which is (trials, FEATURES)."""

    features: np.ndarray
    accepted: np.ndarray
    right: np.ndarray
    kinds: np.ndarray  # "taught", "other" or "half"


def tasks(corpora: Path) -> Iterator[Task]:
    corpus = load_corpus(corpora / "arabic-commands/val.csv")
    paths = [clip.path for clip in corpus.samples if isinstance(clip, Clip)]
    rows = zip(paths, corpus.labels, corpus.speakers, strict=True)
    arabic = [Take(path, label, str(who), int(path.stem[-2:])) for path, label, who in rows]
    words = sorted({take.label for take in arabic})
    for index, speaker in enumerate(sorted({take.speaker for take in arabic})):
        own = [take for take in arabic if take.speaker == speaker]
        taught = [take for take in own if take.label in words[index % 2 :: 2]]
        once = [take for take in taught if take.number == 1]
        strangers = [take for take in arabic if take.speaker != speaker and take.number == 1]
        yield Task("Arabic strangers, 1 take", once, strangers)
        yield Task("Arabic strangers, 2 takes", taught, strangers)
        yield Task("Arabic, own voice", once, [take for take in own if take.number == 2], True)

    def numbered(folder: str) -> list[Take]:
        classes = [each for each in sorted((corpora / folder).iterdir()) if each.is_dir()]
        files = (each for word in classes for each in enumerate(sorted(word.iterdir())))
        return [Take(path, path.parent.name, "", number) for number, path in files]

    commands = numbered("speech-commands/train")
    for first in (3, 4, 5, 6):
        taught = [take for take in commands if take.number % 70 == first]
        yield Task("Speech Commands, 5 takes", taught, [t for t in commands if t.number % 7 == 2])
    wake = numbered("wake-words/teach")
    taught = [take for take in wake if take.number < 5]
    yield Task("Wake words", taught, [take for take in wake if take not in taught], True)


@cache
def frames_of(path: Path) -> np.ndarray:
    return PretrainedFrontEnd.load().extract(audio_of(path))


def audio_of(path: Path) -> Audio:
    audio = load_sample(path)
    assert isinstance(audio, Audio)
    return audio


def halves_of(path: Path, index: int) -> np.ndarray:
    """The frames of a phrase's first half, its second half or its first half twice, by `index`."""
    frontend, audio = PretrainedFrontEnd.load(), audio_of(path)
    middle = round(np.mean(frontend.span(frames_of(path))) / frontend.frame_rate * audio.rate)
    start = round(frontend.boundary(frontend.span(frames_of(path))[0]) * audio.rate)
    first, second = np.split(audio.samples, [middle])
    sound = (first, second, np.append(first, first[start:]))[index % 3]
    return frontend.extract(Audio(sound, audio.rate))


def trained(takes: Sequence[Take], options: dict[str, Any]) -> Model:
    recipe = Recipe.of(features="pretrained", **options)
    return train(
        [Clip(take.path) for take in takes], [take.label for take in takes], recipe, jobs=1
    )


def tried(task: Task, options: dict[str, Any]) -> Trials:
    model, parts = trained(task.taught, options), []
    targets = np.array([(*model.labels, take.label).index(take.label) for take in task.tested])
    known = targets < len(model.labels)

    def add(frames: list[np.ndarray], kinds: Any, candidates: np.ndarray | None = None) -> None:
        batch = Batch.of(frames, [None] * len(frames), model.pipeline)
        evidence, verification = model.classifier.weigh(batch, candidates), verification_of(model)
        features, limits = verification.measure(evidence)
        odds = np.exp(np.minimum(features @ verification.slopes + verification.bias, limits))
        accepted = evidence.posteriors.max(axis=1) * odds / (1 + odds) >= model.threshold
        kinds = np.resize(kinds, len(frames))
        right = (kinds == "taught") & (evidence.logits.argmax(1) == np.resize(targets, len(frames)))
        parts.append(Trials(features, accepted, right, kinds))

    frames = [frames_of(take.path) for take in task.tested]
    add(frames, np.where(known, "taught", "other"))
    if known.all():  # each word then stands for another, with its own class taken away
        others = [np.delete(np.arange(len(model.labels)), target) for target in targets[::2]]
        add(frames[::2], "other", np.array(others))
    if task.halves:
        paths = [take.path for take in task.tested if take.label in model.labels]
        add([halves_of(path, index) for index, path in enumerate(paths)], "half")
    return joined(parts)


def joined(parts: Sequence[Trials]) -> Trials:
    return Trials(*map(np.concatenate, zip(*parts, strict=True)))


def fitted(trials: dict[str, Trials]) -> tuple[np.ndarray, float]:
    """Logistic regression in which right answers and impostors weigh the same in every task."""
    weights = []
    for each in trials.values():
        sides = [each.right, each.kinds == "other", each.kinds == "half"]
        shares = (
            share * side / max(side.sum(), 1)
            for share, side in zip((1, 1, 0.3), sides, strict=True)
        )
        weights.append(sum(shares) * min(len(each.right), 1000))
    pooled = joined([*trials.values()])
    centre, scale = pooled.features.mean(axis=0), pooled.features.std(axis=0)
    given = np.array(FEATURES) == "left over"
    standard = (pooled.features - centre) / scale * ~given
    model = LogisticRegression().fit(standard, pooled.right, np.concatenate(weights))
    slopes = np.where(given, LEFT_OVER, model.coef_[0] / scale)
    return slopes, float(model.intercept_[0] - slopes @ centre + np.log(PRIOR_ODDS))


def verification(options: dict[str, Any]) -> dict[str, Trials]:
    found: dict[str, list[Trials]] = {}
    for task in tasks(measuring.corpora()):
        found.setdefault(task.name, []).append(tried(task, options))
    trials = {name: joined(parts) for name, parts in found.items()}
    print("| Task | Best guess | Accepted and right | Others rejected | Halves rejected |")
    print("|---|---|---|---|---|")
    for name, (_, accepted, right, kinds) in trials.items():
        taught = kinds == "taught"
        shares = [right[taught], (right & accepted)[taught]]
        shares += [~accepted[kinds == kind] for kind in ("other", "half")]
        print(f"| {name} |", " | ".join(f"{s.mean():.1%}" if len(s) else "" for s in shares), "|")
    slopes, bias = fitted(trials)
    print(dict(zip(FEATURES, slopes.round(2).tolist(), strict=True)), f"bias {bias:.2f}")
    return trials


def false_alarms(speech: Sequence[Path], options: dict[str, Any]) -> None:
    frames = np.concatenate([frames_of(path) for path in find_recordings(*speech)])
    hours = len(frames) / PretrainedFrontEnd.frame_rate / 3600
    print(f"False alarms a word and hour, in {hours:.2f} hours\n")
    print("| Words | 0.5 asked | 2 asked | 10 asked |\n|---|---|---|---|")
    for name, task in {task.name: task for task in tasks(measuring.corpora())}.items():
        model, rates = trained(task.taught, options), []
        for asked in (0.5, 2, 10):
            spotter = Spotter(verification_of(model), verification_of(model).thresholds(asked))
            rates.append(len(spotter.push(frames)) / hours / len(model.labels))
        print(f"| {name} |", " | ".join(f"{rate:.2f}" for rate in rates), "|")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("check", choices=("verification", "false-alarms"))
    parser.add_argument("--speech", nargs="+", type=Path, default=[], help="for false-alarms")
    parser.add_argument("--option", nargs=2, action="append", default=[], help="of the recipe")
    arguments = parser.parse_args()
    if arguments.check == "verification":
        verification(dict(arguments.option))
    else:
        false_alarms(arguments.speech, dict(arguments.option))


if __name__ == "__main__":
    main()
