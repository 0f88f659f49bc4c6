"""`recognizer demo`."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from recognizer.cli import options
from recognizer.errors import InputError
from recognizer.runtime.files import write_together
from recognizer.runtime.shell import command_line
from recognizer.runtime.text import printable

if TYPE_CHECKING:
    from recognizer.corpus import Corpus

_TRAINED, _UNSEEN, _TAKES = 6, 3, 3
_NOTICE = "SYNTHETIC.txt"


@click.command()
@click.option(
    "--output",
    "-o",
    type=options.PATH,
    default=Path("demo"),
    metavar="DIR",
    help="Where to put what it makes.",
)
@options.force
@options.jobs
def demo(output: Path, force: bool, jobs: int | None) -> None:
    """Generate synthetic speech and ink, train on them, and test.

    It needs no network and no data of yours.
    """
    from recognizer.corpus import load_corpus
    from recognizer.demo import synthetic_ink, synthetic_speech, write_ink, write_speech

    speech, ink = output / "speech", output / "ink"
    _claim([speech, ink], force)
    print(
        "All data here is synthetic and easy: it shows how things work, not how accurate they are."
    )

    parts = _split(synthetic_speech(_TRAINED + _UNSEEN, _TAKES))
    paths = [write_speech(part, speech / name) for name, part in parts.items()]
    train, test = (load_corpus(path, pattern="{label}/{speaker}_{take}.wav") for path in paths)
    _run("Synthetic speech", "speakers", train, test, speech, jobs)
    example = test.sources[0]

    parts = _split(synthetic_ink(_TRAINED + _UNSEEN, _TAKES))
    paths = [write_ink(part, ink / f"{name}.jsonl") for name, part in parts.items()]
    train, test = map(load_corpus, paths)
    _run("Synthetic ink", "writers", train, test, ink, jobs)

    print("\nNext, try")
    _suggest("recognize", speech / "model.hmm", example)
    _suggest("inspect", ink / "model.hmm", paths[1])


def _claim(folders: list[Path], force: bool) -> None:
    """Mark `folders` as the demo's, unless they hold files that it might overwrite."""
    for folder in folders:
        if not force and any(folder.glob("*")) and not (folder / _NOTICE).exists():
            raise InputError(
                f"{folder}: the demo did not make this; choose another with -o, or give --force"
            )
    notice = b"`recognizer demo` generated these files, and replaces them.\n"
    write_together({folder / _NOTICE: notice for folder in folders})


def _split(corpus: "Corpus") -> dict[str, "Corpus"]:
    """The corpus runs person by person, so this cut leaves nobody on both sides."""
    cut = len(corpus) * _TRAINED // (_TRAINED + _UNSEEN)
    return {"train": corpus.subset(range(cut)), "test": corpus.subset(range(cut, len(corpus)))}


def _run(
    title: str, people: str, train: "Corpus", test: "Corpus", folder: Path, jobs: int | None
) -> None:
    from recognizer.api.training import train_on
    from recognizer.cli.figures import Report, show
    from recognizer.evaluation import evaluate

    print(f"\n{title}: {', '.join(sorted(set(train.labels)))}")
    print(f"Training on {_TRAINED} {people}, testing on {_UNSEEN} others\n", flush=True)
    model = train_on(train, jobs=jobs)
    model.save(folder / "model.hmm")
    report = Report(folder / "report", [folder], force=True)
    show(evaluate(model, test, jobs=jobs), f"{title}, unseen {people}", report, as_json=False)
    print(f"Model:  {printable(str(folder / 'model.hmm'))}")


def _suggest(*arguments: str | Path) -> None:
    print(printable(f"  {command_line(*arguments)}"))
