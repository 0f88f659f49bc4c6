"""`recognizer serve`."""

import logging
from contextlib import ExitStack
from importlib.util import find_spec
from ipaddress import ip_address
from pathlib import Path
from socket import socket
from typing import Annotated

import typer

from recognizer.cli import options
from recognizer.errors import UsageError
from recognizer.runtime.text import printable

logger = logging.getLogger(__name__)

_GRACE_SECONDS = 3

_Models = Annotated[
    list[str],
    typer.Argument(metavar="MODEL...", help="Model files or starters. The first is the default."),
]
_Port = Annotated[int | None, typer.Option(min=0, max=65535, metavar="N", help="By default 8766.")]
_Host = Annotated[
    str, typer.Option(metavar="ADDRESS", help="0.0.0.0 opens the HTTP API to the network.")
]
_Origins = Annotated[
    list[str] | None,
    typer.Option("--allow-origin", metavar="ORIGIN", help="Let this web site's pages call it."),
]
_Wyoming = Annotated[
    str | None, typer.Option(metavar="URI", help="Serve Home Assistant at tcp://HOST:PORT.")
]
_Languages = Annotated[
    list[str] | None,
    typer.Option("--language", metavar="CODE", help="To tell Home Assistant; by default en."),
]
_Grammar = Annotated[
    Path | None, typer.Option(metavar="FILE", help="A JSGF grammar for the first model.")
]


def serve(
    model_names: _Models,
    port: _Port = None,
    host: _Host = "127.0.0.1",
    origins: _Origins = None,
    wyoming: _Wyoming = None,
    languages: _Languages = None,
    grammar: _Grammar = None,
    false_alarms: options.FalseAlarms = 0.5,
) -> None:
    """Offer models over HTTP, a WebSocket, and Home Assistant's Wyoming protocol."""
    needed = ["starlette", "uvicorn", "websockets", *(["wyoming"] if wyoming else [])]
    if not all(map(find_spec, needed)):
        raise UsageError('serve needs its extra: in your clone, run pip install ".[serve]"')

    from threadpoolctl import threadpool_limits

    from recognizer.runtime.web import server
    from recognizer.serve.app import USUAL_PORT, make_app
    from recognizer.serve.models import Models

    models = Models.load(model_names, grammar, false_alarms)
    with ExitStack() as stack:
        stack.enter_context(threadpool_limits(1))
        # No other port is tried: clients are set up for this one.
        web = stack.enter_context(server.listen(USUAL_PORT if port is None else port, host=host))
        addresses, lifespan = {web: server.address(web)}, None
        if wyoming:
            from recognizer.serve.home_assistant import Service, listen_at

            voice = stack.enter_context(listen_at(wyoming))
            lifespan = Service(models, languages or ["en"], voice).running
            addresses[voice] = server.address(voice, "tcp").removesuffix("/")
        app = make_app(models, origins or (), _is_exposed(web), lifespan)
        models.warm_up()
        for listener in filter(_is_exposed, addresses):
            logger.warning("anyone on the network can use %s", addresses[listener])
        names = printable(", ".join(each.name for each in models))
        print(f"Serving {names} at {' and '.join(addresses.values())} (Ctrl+C stops)", flush=True)
        server.serve(app, web, _GRACE_SECONDS)


def _is_exposed(listener: socket) -> bool:
    return not ip_address(listener.getsockname()[0]).is_loopback
