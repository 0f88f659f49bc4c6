"""The command line. Each command has a module, and imports heavy libraries only when it runs."""

import os
import sys
from importlib import import_module

import click

from recognizer import __version__
from recognizer.cli import service
from recognizer.cli.console import complain, reporting
from recognizer.errors import RecognizerError, UsageError
from recognizer.runtime.memory import THREAD_LIMITS, collect_garbage_seldom

_INTERRUPTED = 130  # as a shell reports Ctrl-C

# These look as if they could add up. Any other option that takes one value may be overridden.
_ONCE = {
    "device",
    "format",
    "grammar",
    "host",
    "language",
    "only",
    "pattern",
    "text",
    "tier",
    "wyoming",
}

# Each is the function of that name, in the module of that name.
_COMMANDS = (
    "demo",
    "train",
    "recognize",
    "listen",
    "spot",
    "align",
    "evaluate",
    "crossval",
    "compare",
    "adapt",
    "check",
    "inspect",
    "serve",
    "export",
    "studio",
    "datasets",
)


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        """As a newcomer needs them, and not by the alphabet."""
        return list(self.commands)

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        name, command, rest = super().resolve_command(ctx, args)
        ctx.meta[service.ARGUMENTS] = [*rest]
        if command:
            lenient = click.Context(command, ctx, name, resilient_parsing=True)
            _, _, given = command.make_parser(lenient).parse_args([*rest])
            for option in given:
                if option.name in _ONCE and not option.multiple and given.count(option) > 1:
                    raise UsageError(f"give {option.opts[0]} only once")
        return name, command, rest

    def invoke(self, ctx: click.Context) -> None:
        try:
            super().invoke(ctx)
        except KeyboardInterrupt:
            ctx.exit(_INTERRUPTED)


app = _Commands(
    help="Learn your own spoken words or pen-drawn characters, and recognise new ones.",
    commands=[getattr(import_module(f"{__name__}.{name}"), name) for name in _COMMANDS],
    context_settings={
        "help_option_names": ["-h", "--help"],
        "max_content_width": 100,
        "show_default": True,
    },
)
click.version_option(__version__, message="hmm-recognizer %(version)s")(app)


def main(arguments: list[str] | None = None) -> None:
    """Exit with 0 when done, 1 if an input could not be used, and 2 on wrong usage."""
    collect_garbage_seldom()
    # The jobs share the cores, and the matrix library's own threads would only spin.
    os.environ.update(dict.fromkeys(THREAD_LIMITS, "1"))
    try:
        with reporting():
            app(arguments, prog_name="recognizer")
    except RecognizerError as error:
        complain(str(error))
        sys.exit(2 if isinstance(error, UsageError) else 1)
    except ModuleNotFoundError as error:
        complain(f"this needs {error.name}; for the whole product, run pip install . in your clone")
        sys.exit(2)
    except MemoryError:
        complain("there is not enough memory; use fewer states, copies or jobs, or shorter samples")
        sys.exit(1)
    except OSError as error:
        cause = (error.strerror or str(error)).lower()
        complain(f"{error.filename}: {cause}" if error.filename else cause)
        sys.exit(1)
