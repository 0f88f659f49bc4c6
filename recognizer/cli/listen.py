"""`recognizer listen`."""

import json
import os
import select
import sys
from contextlib import closing, suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import click

from recognizer.cli import options, service
from recognizer.cli.meter import level_meter
from recognizer.cli.stopping import Stopping
from recognizer.errors import UsageError
from recognizer.runtime.text import printable

if TYPE_CHECKING:
    from recognizer.results import Detection
    from recognizer_features.samples import Audio


@click.command()
@options.model_name
@click.argument(
    "source", required=False, metavar="[-]", help="Read standard input, and not the microphone."
)
@options.rate
@click.option("--device", metavar="NAME", help="A microphone's number, or part of its name.")
@click.option(
    "--wake",
    metavar="LABEL",
    multiple=True,
    help="Take commands only just after this word. May repeat.",
)
@click.option(
    "--grammar", type=options.PATH, metavar="FILE", help="Give only sentences of this JSGF grammar."
)
@click.option(
    "--on",
    metavar="LABEL=COMMAND",
    multiple=True,
    help="Run this when the label is heard; key:NAME presses a key. May repeat.",
)
@click.option(
    "--actions",
    "action_files",
    type=options.PATH,
    metavar="FILE",
    multiple=True,
    help="The same from a TOML file, with lines such as \"lights off\" = './off.sh'.",
)
@options.false_alarms
@options.as_json
@service.option
def listen(
    model_name: str,
    source: str | None,
    rate: int | None,
    device: str | None,
    wake: tuple[str, ...],
    grammar: Path | None,
    on: tuple[str, ...],
    action_files: tuple[Path, ...],
    false_alarms: float,
    as_json: bool,
    systemd: bool,
) -> None:
    """Print each taught word as it is said, and act on it. No sound is stored."""
    from recognizer.actions.bindings import parse_binding, read_bindings
    from recognizer.actions.dispatch import Actions
    from recognizer.api import listening
    from recognizer.api.strings import as_grammar
    from recognizer.model import Model
    from recognizer.results import fields_of

    if source not in (None, "-"):
        raise UsageError(f"listen reads the microphone, or - for a pipe; use spot for {source}")
    if source and sys.stdin.isatty():
        raise UsageError("nothing is piped in; leave out the - to use the microphone")
    bindings = [each for path in action_files for each in read_bindings(path)]
    bindings += map(parse_binding, on)
    if systemd and (source or any(binding.chord for binding in bindings)):
        raise UsageError("a service has no pipe to read, and no desktop to press keys on")

    def on_audio(block: "Audio") -> None:
        _check_reader()
        actions.note_sound()
        if show_level:
            show_level(block)

    model, stopping = Model.load(model_name), Stopping()
    sentences = as_grammar(grammar, model) if grammar else None
    detections = listening.listen(
        model,
        stopping.until_asked(listening.sound_of(source, rate, device)),
        rate=rate,
        wake=wake,
        grammar=sentences,
        false_alarms=false_alarms,
        on_audio=on_audio,
    )
    actions = Actions(bindings, partial(listening.label_as_heard, model, wake, sentences))
    if systemd:  # only now, so that a mistake shows here and not at boot
        service.print_unit()
        return
    try:
        with (
            suppress(KeyboardInterrupt),
            stopping,
            actions,
            level_meter() as show_level,
            closing(detections),
        ):
            for detection in detections:
                actions.act_on(detection)
                print(json.dumps(fields_of(detection)) if as_json else _line(detection), flush=True)
    except BrokenPipeError:
        # Python would fail again on flushing at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def _check_reader() -> None:
    """Free the microphone as soon as nobody reads, and not only at the next word."""
    if hasattr(select, "poll") and sys.stdout is sys.__stdout__:
        poll = select.poll()
        poll.register(1, select.POLLERR)  # standard output
        if any(event & (select.POLLERR | select.POLLHUP) for _, event in poll.poll(0)):
            raise BrokenPipeError


def _line(word: "Detection") -> str:
    from recognizer.results import Onset

    end = "..." if isinstance(word, Onset) else f"{word.end:.2f}"
    return f"{word.start:8.2f} {end:>8} {word.confidence:7.1%}  {printable(word.label)}"
