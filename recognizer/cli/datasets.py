"""`recognizer datasets`: list and download public corpora."""

from pathlib import Path

import click

from recognizer.cli import options
from recognizer.runtime.shell import command_line


@click.group()
def datasets() -> None:
    """List and download public corpora."""


@datasets.command("list")
def list_datasets() -> None:
    """Show the corpora that can be fetched."""
    from recognizer.datasets import DATASETS

    for name, dataset in DATASETS.items():
        click.echo(f"{name:17}{dataset.description} (about {dataset.megabytes:,} MB)")
        click.echo(f"{'':17}{dataset.credit}")


@datasets.command("fetch")
@click.argument("name", help="fsdd, speech-commands or pendigits.")
@click.option(
    "-o", "--output", type=options.PATH, help="The folder to fill.", show_default="data/NAME"
)
@click.option(
    "--archive", type=options.PATH, help="A copy of the archive, to use in place of the download."
)
def fetch_dataset(name: str, output: Path | None, archive: Path | None) -> None:
    """Download a corpus, verify it, and unpack it with its official splits."""
    from recognizer.datasets import DATASETS, fetch

    splits = fetch(name, output or Path("data", name), archive=archive)
    click.echo(f"{DATASETS[name].credit}\n\nNext:")
    click.echo("  " + command_line("train", splits["train"], "-o", f"{name}.hmm"))
    click.echo("  " + command_line("evaluate", f"{name}.hmm", splits["test"]))
