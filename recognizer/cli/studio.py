"""`recognizer studio`."""

import os
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

import click

from recognizer.cli import options
from recognizer.errors import UsageError
from recognizer.recipe import Recipe
from recognizer.runtime.text import printable

if TYPE_CHECKING:
    from recognizer.corpus import Reading


@click.command()
@click.argument(
    "corpus",
    type=options.PATH,
    metavar="DIR",
    help="A new folder, or a corpus that you have already.",
)
@click.option(
    "--port",
    type=click.IntRange(min=0, max=65535),
    metavar="N",
    help="By default 8765, if it is free.",
)
@click.option(
    "--recipe", default="auto", metavar="auto|classic|FILE", help="What the Train button trains."
)
@options.with_reading
def studio(corpus: Path, reading: "Reading", port: int | None, recipe: str) -> None:
    """Record or draw a corpus, train on it and try it, in your browser."""
    if not all(map(find_spec, ("filelock", "starlette", "uvicorn", "websockets"))):
        raise UsageError('the studio needs its extra: in your clone, run pip install ".[studio]"')

    from recognizer.modalities.combinations import check_combination
    from recognizer.runtime.web.server import address, listen, serve
    from recognizer.studio.app import USUAL_PORT, make_app
    from recognizer.studio.trainer import Trainer
    from recognizer.studio.workspace import Workspace

    chosen = Recipe.of(recipe)
    check_combination(chosen)
    workspace = Workspace(corpus, reading)
    trainer = Trainer(workspace, chosen)
    with listen(port, USUAL_PORT) as listener:
        # A cache on disk would put the frames of someone's voice outside their corpus.
        os.environ["RECOGNIZER_CACHE"] = "memory"
        folder = printable(str(workspace.folder.path))
        saving = (
            "The corpus is read-only"
            if workspace.folder.read_only
            else f"Takes are saved in {folder}"
        )
        print(f"Open {address(listener)} in your browser.")
        print(f"{saving}. Ctrl+C stops.", flush=True)
        serve(make_app(workspace, trainer), listener)
    trainer.stop()
    workspace.folder.release()
