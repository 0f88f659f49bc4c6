"""The mistakes that a report shows, in groups that its tables can link to."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain, zip_longest

from recognizer.corpus import load_sample
from recognizer.errors import InputError
from recognizer.evaluation.evaluation import Evaluation, Outcome
from recognizer.modalities.display import Sketch

RECORDINGS = "report-recordings"

_A_PAIR = 4
_A_GROUP = 12  # of the other groups, which are few
_MOST_SKETCHES = 240
_MOST_NAMES = 2_000
_MOST_BYTES = 16_000_000


@dataclass
class ErrorExample:
    """`recording` is the file of the sketch's sound, relative to the page."""

    outcome: Outcome
    sketch: Sketch | None = None  # None past the limits, or if the sample cannot be read
    recording: str = ""


@dataclass
class Group:
    """Mistakes of one kind, most confident first. One not `in_view` shows when a link names it.

    Those after the first `most` are folded away.
    """

    anchor: str
    outcomes: Sequence[Outcome]
    most: int
    in_view: bool = True
    examples: list[ErrorExample] = field(default_factory=list)


@dataclass(frozen=True)
class ErrorExamples:
    pairs: dict[tuple[str, str], Group]  # by truth and answer, commonest first
    accepted: dict[str, Group]  # by the name of a set of things to reject
    unscored: Group
    recordings: dict[str, bytes]


def error_examples(evaluation: Evaluation, listed: int, every_pair: bool) -> ErrorExamples:
    """Examples of the `listed` most confused pairs, and with `every_pair` of the rest too."""
    by_pair: dict[tuple[str, str | None], list[Outcome]] = {}
    for outcome in evaluation.errors:
        by_pair.setdefault((outcome.truth, outcome.answer), []).append(outcome)
    confused = evaluation.confused_pairs[: None if every_pair else listed]
    pairs = {
        (truth, answer): Group(f"pair-{rank}", by_pair[truth, answer], _A_PAIR, rank <= listed)
        for rank, (truth, answer, _) in enumerate(confused, 1)
    }
    by_set: dict[str, list[Outcome]] = {}
    for outcome in sorted(evaluation.accepted_rejects, key=lambda o: -o.recognition.confidence):
        by_set.setdefault(outcome.truth, []).append(outcome)
    accepted = {
        name: Group(f"accepted-{number}", outcomes, _A_GROUP)
        for number, (name, outcomes) in enumerate(by_set.items(), 1)
    }
    unscored = Group("unscored", [o for o in evaluation.outcomes if o.answer is None], _A_GROUP)
    recordings = _fill([*accepted.values(), unscored, *pairs.values()])
    return ErrorExamples(pairs, accepted, unscored, recordings)


def _fill(groups: Sequence[Group]) -> dict[str, bytes]:
    """Give the groups their examples, and return the recordings. Past the limits, only names."""
    recordings: dict[str, bytes] = {}
    size = 0
    for number, (group, outcome) in enumerate(_in_turn(groups), 1):
        example = ErrorExample(outcome)
        if number <= _MOST_SKETCHES and size < _MOST_BYTES:
            example.sketch = _sketch(outcome)
        elif group.examples and number > _MOST_NAMES:
            continue
        if example.sketch and example.sketch.wav:
            example.recording = f"{RECORDINGS}/{number}.wav"
            recordings[example.recording] = example.sketch.wav
            size += len(example.sketch.wav)
        group.examples.append(example)
    return recordings


def _in_turn(groups: Sequence[Group]) -> Iterator[tuple[Group, Outcome]]:
    """Every group's first outcome before any second one; but the groups in view before the rest."""
    for in_view in True, False:
        for rank in range(max(group.most for group in groups)):
            for group in groups:
                if group.in_view == in_view and rank < min(group.most, len(group.outcomes)):
                    yield group, group.outcomes[rank]
    folded = ([(group, each) for each in group.outcomes[group.most :]] for group in groups)
    yield from filter(None, chain.from_iterable(zip_longest(*folded)))


def _sketch(outcome: Outcome) -> Sketch | None:
    from recognizer.modalities.planning import display_of  # all of training, which only this needs

    try:
        sample = load_sample(outcome.sample)
    except InputError:
        return None
    return display_of(sample).sketch(sample)
