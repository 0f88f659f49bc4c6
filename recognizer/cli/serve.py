"""`recognizer serve`."""

import logging
from collections.abc import Sequence
from contextlib import ExitStack
from functools import partial
from importlib.util import find_spec
from ipaddress import ip_address
from pathlib import Path
from typing import TYPE_CHECKING

import click

from recognizer.cli import options, service
from recognizer.errors import UsageError
from recognizer.runtime.text import printable

if TYPE_CHECKING:
    from socket import socket

logger = logging.getLogger(__name__)

_GRACE_SECONDS = 3


@click.command()
@click.argument(
    "model_names",
    nargs=-1,
    required=True,
    metavar="MODEL...",
    help="Model files or starters. The first is the default.",
)
@click.option("--port", type=click.IntRange(min=0, max=65535), metavar="N", help="By default 8766.")
@click.option(
    "--host",
    default="127.0.0.1",
    metavar="ADDRESS",
    help="0.0.0.0 opens the HTTP API to the network.",
)
@click.option(
    "--allow-origin",
    "origins",
    multiple=True,
    metavar="ORIGIN",
    help="Let this web site's pages call it.",
)
@click.option("--wyoming", metavar="URI", help="Serve Home Assistant at tcp://HOST:PORT.")
@click.option("--no-zeroconf", is_flag=True, help="Do not announce --wyoming to the network.")
@click.option(
    "--language",
    "languages",
    multiple=True,
    metavar="CODE",
    help="To tell Home Assistant; by default en.",
)
@click.option(
    "--grammar", type=options.PATH, metavar="FILE", help="A JSGF grammar for the first model."
)
@options.false_alarms
@service.option
def serve(
    model_names: Sequence[str],
    port: int | None,
    host: str,
    origins: Sequence[str],
    wyoming: str | None,
    no_zeroconf: bool,
    languages: Sequence[str],
    grammar: Path | None,
    false_alarms: float,
    systemd: bool,
) -> None:
    """Offer models over HTTP, a WebSocket, and Home Assistant's Wyoming protocol."""
    needed = ["starlette", "uvicorn", "websockets", *(["wyoming"] if wyoming else [])]
    if missing := " ".join(name for name in needed if not find_spec(name)):
        raise UsageError(f'serve needs its extra, ".[serve]", or only: pip install {missing}')

    from recognizer.runtime.web import server
    from recognizer.serve.app import USUAL_PORT, make_app
    from recognizer.serve.models import Models

    models = Models.load(model_names, grammar, false_alarms)
    if systemd:  # Mistakes show here and not at boot. No port is tried: the service may be running.
        make_app(models, origins)
        if wyoming:
            from recognizer.serve.home_assistant import host_and_port, of_speech

            host_and_port(wyoming)
            of_speech(models)
        service.print_unit()
        return
    with ExitStack() as stack:
        # No other port is tried: clients are set up for this one.
        web = stack.enter_context(server.listen(USUAL_PORT if port is None else port, host=host))
        addresses, lifespan = {web: server.address(web)}, None
        if wyoming:
            from recognizer.serve.home_assistant import Service, listen_at

            voice = stack.enter_context(listen_at(wyoming))
            assistant = Service(models, languages or ["en"], voice)
            lifespan = partial(assistant.running, announce=_is_exposed(voice) and not no_zeroconf)
            addresses[voice] = server.address(voice, "tcp").removesuffix("/")
        app = make_app(models, origins, _is_exposed(web), lifespan)
        models.warm_up()
        for listener in filter(_is_exposed, addresses):
            logger.warning("anyone on the network can use %s", addresses[listener])
        names = printable(", ".join(each.name for each in models))
        print(f"Serving {names} at {' and '.join(addresses.values())} (Ctrl+C stops)", flush=True)
        server.serve(app, web, _GRACE_SECONDS)


def _is_exposed(listener: "socket") -> bool:
    return not ip_address(listener.getsockname()[0]).is_loopback
