"""`recognizer export`."""

import logging
import textwrap
from pathlib import Path

import click

from recognizer.cli import options
from recognizer.errors import UsageError
from recognizer.runtime.outputs import check_folder, is_unchanged_output, write_outputs
from recognizer.runtime.text import printable

logger = logging.getLogger(__name__)

_STARTING_POINTS = ("index.html", "package.json")  # once edited, kept even with --force


@click.command()
@options.model_name
@click.option("--web", type=options.PATH, required=True, metavar="DIR", help="The folder to write.")
@options.force
def export(model_name: str, web: Path, force: bool) -> None:
    """Write a model and all that runs it as static files, for a web page or Node."""
    from recognizer.model import Model
    from recognizer.web.export import web_files
    from recognizer.web.privacy import privacy_notice

    source, model = Path(model_name), Model.load(model_name)
    name = f"{source.stem}.hmm"
    if source.is_file() and source.resolve() == (web / name).resolve():
        raise UsageError(f"the page's copy would replace {source}; give --web another folder")
    check_folder(web)
    files = {web / path: data for path, data in web_files(model, name).items()}
    # What is already right is left alone, whoever put it there.
    files = {path: data for path, data in files.items() if _differs(path, data)}
    for path in (web / each for each in _STARTING_POINTS):
        if path in files and path.exists() and not is_unchanged_output(path):
            logger.warning("%s is your own, and was kept", path)
            del files[path]
    write_outputs(files, force=force)
    if source.is_file():  # and no starter model, whose sources are public
        print(textwrap.fill(privacy_notice(model), 96), end="\n\n")
    print(f"Wrote {printable(str(web))}. To try it, run this there, and open http://127.0.0.1:8000")
    print("  python3 -m http.server --bind 127.0.0.1")


def _differs(path: Path, data: bytes) -> bool:
    return not path.is_file() or path.read_bytes() != data
