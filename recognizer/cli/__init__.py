"""The command line. Each command has a module, and imports heavy libraries only when it runs."""

import atexit
import gc
import sys

import typer

from recognizer.cli import (
    adapt,
    align,
    check,
    compare,
    crossval,
    datasets,
    demo,
    evaluate,
    inspect,
    listen,
    recognize,
    serve,
    spot,
    studio,
    train,
)
from recognizer.cli.console import complain, reporting
from recognizer.errors import RecognizerError, UsageError

_OBJECTS_BETWEEN_COLLECTIONS = 100_000

app = typer.Typer(
    help="Learn your own spoken words or pen-drawn characters, and recognise new ones.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
app.command()(demo.demo)
app.command()(train.train)
app.command()(recognize.recognize)
app.command()(listen.listen)
app.command()(spot.spot)
app.command()(align.align)
app.command()(evaluate.evaluate)
app.command()(crossval.crossval)
app.command()(compare.compare)
app.command()(adapt.adapt)
app.command()(check.check)
app.command()(inspect.inspect)
app.command()(serve.serve)
app.command()(studio.studio)
app.add_typer(datasets.datasets, name="datasets")


def main(arguments: list[str] | None = None) -> None:
    """Exit with 0 when done, 1 if an input could not be used, and 2 on wrong usage."""
    # Numba and a corpus are a great many long-lived objects. Searching them for cycles, now and
    # then and again at exit, would stop every thread for over half a second in all.
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    atexit.register(gc.freeze)
    try:
        with reporting():
            app(arguments, prog_name="recognizer")
    except RecognizerError as error:
        complain(str(error))
        sys.exit(2 if isinstance(error, UsageError) else 1)
    except MemoryError:
        complain("there is not enough memory; use fewer states, copies or jobs, or shorter samples")
        sys.exit(1)
    except OSError as error:
        cause = (error.strerror or str(error)).lower()
        complain(f"{error.filename}: {cause}" if error.filename else cause)
        sys.exit(1)
