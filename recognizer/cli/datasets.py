"""`recognizer datasets`: list and download public corpora."""

import shlex
from pathlib import Path
from typing import Annotated

import typer

datasets = typer.Typer(help="List and download public corpora.", no_args_is_help=True)


@datasets.command("list")
def list_datasets() -> None:
    """Show the corpora that can be fetched."""
    from recognizer.datasets import DATASETS

    for name, dataset in DATASETS.items():
        typer.echo(f"{name:17}{dataset.description} (about {dataset.megabytes:,} MB)")
        typer.echo(f"{'':17}{dataset.credit}")


@datasets.command("fetch")
def fetch_dataset(
    name: Annotated[str, typer.Argument(help="fsdd, speech-commands or pendigits.")],
    output: Annotated[
        Path | None,
        typer.Option("-o", "--output", help="The folder to fill.", show_default="data/NAME"),
    ] = None,
    archive: Annotated[
        Path | None, typer.Option(help="A copy of the archive, to use in place of the download.")
    ] = None,
) -> None:
    """Download a corpus, verify it, and unpack it with its official splits."""
    from recognizer.datasets import DATASETS, fetch

    splits = fetch(name, output or Path("data", name), archive=archive)
    train, test = (shlex.quote(str(splits[split])) for split in ("train", "test"))
    typer.echo(f"{DATASETS[name].credit}\n\nNext:")
    typer.echo(f"  recognizer train {train} -o {name}.hmm")
    typer.echo(f"  recognizer evaluate {name}.hmm {test}")
