"""Results as the JSON objects that `recognize` prints and `serve` returns."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

from recognizer.errors import InputError
from recognizer.model import Model
from recognizer.results import Recognition

if TYPE_CHECKING:
    from recognizer.results import Transcript

Answer = dict[str, Any]


def isolated_answers(
    model: Model,
    found: Sequence[tuple[str, Any]],
    top: int,
    threshold: float | None,
    jobs: int | None,
) -> Iterator[Answer]:
    """For each source and its sample or error. The work is done before this returns."""
    samples = [sample for _, sample in found if not isinstance(sample, InputError)]
    results = iter(model.recognize(samples, top, threshold, jobs))

    def answer(source: str, sample: Any) -> Answer:
        if isinstance(sample, InputError):
            return {"source": source, "error": str(sample)}
        if (result := next(results)).error:
            return {"source": source, "error": result.error}
        return _ranked(source, result)

    return (answer(*each) for each in found)


def string_answer(source: str, transcript: "Transcript") -> Answer:
    return {**_ranked(source, transcript), "words": [asdict(word) for word in transcript.words]}


def _ranked(source: str, result: "Recognition | Transcript") -> Answer:
    return {
        "source": source,
        "label": result.label,
        "confidence": result.confidence,
        "alternatives": [alternative._asdict() for alternative in result.alternatives],
    }
