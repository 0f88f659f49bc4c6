"""`recognizer recognize`."""

import json
import sys
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, nullcontext, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from recognizer.cli import options
from recognizer.cli.console import complain
from recognizer.errors import InputError, UsageError
from recognizer.runtime.text import printable

if TYPE_CHECKING:
    from recognizer.model import Model

_PIPE = Path("-")
_WORD_SECONDS, _DRAWING_POINTS = 5, 2000


@click.command()
@options.model_name
@click.argument(
    "files",
    type=options.PATH,
    nargs=-1,
    required=True,
    metavar="FILE...",
    help="Recordings or ink; - for standard input.",
)
@click.option("--top", type=click.IntRange(min=1), help="How many answers to list.", metavar="N")
@click.option("--connected", is_flag=True, help="Find a string of words or symbols in each sample.")
@click.option(
    "--grammar", type=options.PATH, metavar="FILE", help="Find a sentence of this JSGF grammar."
)
@click.option(
    "--audacity",
    type=options.PATH,
    metavar="FILE",
    help="Write one recording's words as Audacity labels.",
)
@options.right_to_left
@options.rate
@options.force
@options.threshold
@options.y_axis
@options.jobs
@options.as_json
def recognize(
    model_name: str,
    files: Sequence[Path],
    top: int | None,
    connected: bool,
    grammar: Path | None,
    audacity: Path | None,
    right_to_left: bool,
    rate: int | None,
    force: bool,
    threshold: float | None,
    y_axis: str | None,
    jobs: int | None,
    as_json: bool,
) -> None:
    """Say what each file holds.

    A file that cannot be used is reported, and the rest go on.
    """
    from recognizer.corpus.spooling import spooled, unspooled
    from recognizer.model import Model
    from recognizer.runtime.workers import keeping_workers

    _check_pipe(files, rate)
    if audacity is not None:
        from recognizer.corpus.annotations import check_annotations

        _check_labels_file(audacity, files, [Path(model_name), *filter(None, [grammar])])
        check_annotations(audacity, files[0], ["words"], "audacity", force=force)
    top = top or (5 if as_json else 1)
    with ExitStack() as stack:
        stack.enter_context(keeping_workers(jobs))
        model = Model.load(model_name)
        piped = stack.enter_context(spooled(sys.stdin.buffer, rate)) if _PIPE in files else _PIPE
        files = [piped if path == _PIPE else path for path in files]
        if connected or grammar or audacity or right_to_left:
            choices = {"top": top, "threshold": threshold, "right_to_left": right_to_left}
            answers = _connected(model, files, grammar, audacity, force, y_axis, jobs, choices)
        else:
            answers = _isolated(model, files, top, threshold, y_axis, jobs)
        _print((unspooled(answer, piped) for answer in answers), as_json)


def _check_pipe(files: Sequence[Path], rate: int | None) -> None:
    if rate is not None and _PIPE not in files:
        raise UsageError("--rate is for raw sound on standard input, which - reads")
    if _PIPE in files and sys.stdin.isatty():
        raise UsageError("- reads standard input, and nothing is piped in")


def _print(answers: Iterator[dict[str, Any]], as_json: bool) -> None:
    failed = False
    for answer in answers:
        if "error" in answer:
            failed = True
            complain(_named(answer["source"], answer["error"]))
        if as_json:
            print(json.dumps(answer))
        elif "error" not in answer:
            print(_string(answer) if "words" in answer else _line(answer))
    if failed:
        sys.exit(1)


def _isolated(
    model: "Model",
    files: Sequence[Path],
    top: int,
    threshold: float | None,
    y_axis: str | None,
    jobs: int | None,
) -> Iterator[dict[str, Any]]:
    from recognizer.api.answers import isolated_answers
    from recognizer.cli.reading import reading_for
    from recognizer.corpus import Reading, read_each
    from recognizer_features.base.compiled import interpreted

    reading = reading_for(model, Reading(y_axis))
    found = [each for path in files for each in read_each(path, reading)]
    samples = [sample for _, sample in found if not isinstance(sample, InputError)]
    with interpreted() if _is_one_word(samples) else nullcontext():
        return isolated_answers(model, found, top, threshold, jobs)


def _is_one_word(samples: Sequence[Any]) -> bool:
    """Or one drawing. Numpy is through with that before compiled kernels would have loaded."""
    from recognizer.corpus import Clip, recording_seconds
    from recognizer_features.samples import Ink

    match samples:
        case [Ink() as drawing]:
            return sum(map(len, drawing.strokes)) <= _DRAWING_POINTS
        case [Clip() as clip]:
            with suppress(InputError):  # recognising it will say why
                return recording_seconds(clip.path) <= _WORD_SECONDS
    return False


def _connected(
    model: "Model",
    files: Sequence[Path],
    grammar_file: Path | None,
    audacity: Path | None,
    force: bool,
    y_axis: str | None,
    jobs: int | None,
    choices: dict[str, Any],
) -> Iterator[dict[str, Any]]:
    from recognizer.api.answers import string_answer
    from recognizer.api.strings import as_grammar
    from recognizer.api.transcription import transcribe_all
    from recognizer.cli.reading import reading_for
    from recognizer.corpus import Reading, read_each
    from recognizer.corpus.annotations import write_annotations

    grammar = as_grammar(grammar_file, model)

    if audacity is not None and not model.reads.sampled:
        raise UsageError("--audacity is for recordings; use --json for other samples")
    reading = reading_for(model, Reading(y_axis))
    found = [each for path in files for each in read_each(path, reading)]
    samples = [sample for _, sample in found if not isinstance(sample, InputError)]
    with closing(transcribe_all(model, samples, grammar, jobs, **choices)) as transcripts:
        for source, sample in found:
            result = sample if isinstance(sample, InputError) else next(transcripts)
            if isinstance(result, InputError):
                yield {"source": source, "error": str(result)}
                continue
            if audacity is not None:
                write_annotations(audacity, files[0], {"words": result.words}, force=force)
            yield string_answer(source, result)


def _check_labels_file(path: Path, files: Sequence[Path], others: Sequence[Path]) -> None:
    """Refuse what not even --force allows."""
    if len(files) > 1:
        raise UsageError(f"--audacity writes the labels of one recording, not of {len(files)}")
    if path.suffix.lower() != ".txt":
        raise UsageError(f"--audacity writes a .txt file, and {path} is not named like one")
    if path.resolve() in {each.resolve() for each in (*files, *others)}:
        raise UsageError(f"--audacity would overwrite the input {path}")


def _named(source: str, error: str) -> str:
    return error if error.startswith(f"{source}:") else f"{source}: {error}"


def _line(answer: dict[str, Any]) -> str:
    listed = [f"{printable(a['label'])} {a['confidence']:.1%}" for a in answer["alternatives"]]
    text = ", ".join(listed) if answer["label"] is not None else f"unknown ({', '.join(listed)})"
    return f"{printable(answer['source'])}: {text}"


def _place(word: dict[str, Any], several_lines: bool) -> str:
    if "strokes" in word:
        line = f"line {word['line']:<3}" if several_lines else ""
        return f"{line}strokes {','.join(map(str, word['strokes'])):9}"
    return f"{word['start']:8.2f} {word['end']:8.2f}"


def _string(answer: dict[str, Any]) -> str:
    best, *rivals = (printable(each["label"]) for each in answer["alternatives"])
    text = best if answer["label"] is not None else f"unknown ({best or 'no words'})"
    several_lines = any(word.get("line") for word in answer["words"])
    words = [
        f"  {_place(word, several_lines)} {word['confidence']:7.1%}  {printable(word['label'])}"
        for word in answer["words"]
    ]
    others = [f"  or: {rival}" for rival in rivals]
    return "\n".join([f"{printable(answer['source'])}: {text}", *words, *others])
