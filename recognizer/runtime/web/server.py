"""Serving an application, by default to this machine alone."""

import os
import socket
import sys
from contextlib import suppress
from importlib.util import find_spec

import uvicorn
from starlette.types import ASGIApp

from recognizer.errors import InputError
from recognizer.runtime.web.stalls import TimedProtocol

LOOPBACK = "127.0.0.1"
MESSAGE_BYTES = 2**20  # of one WebSocket message
_PROBE_SECONDS = 60


def listen(
    port: int | None, usual: int = 0, host: str = LOOPBACK, option: str = "--port"
) -> socket.socket:
    """A socket at `host`. With no `port`, the `usual` one or any free one."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, usual if port is None else port), family=family)
    except OSError as error:
        if port is None and usual:
            return listen(0, host=host)
        known = error.errno and error.errno > 0
        cause = os.strerror(error.errno or 0).lower() if known else "no such address"
        place = f"port {port}" if host == LOOPBACK else f"{host}, port {port}"
        raise InputError(f"{place}: {cause}; choose another with {option}") from None
    # Connections inherit it. Else a body waits 40 ms for its headers to be acknowledged.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    # A client may be silent for hours, so the system asks whether it is still there.
    listener.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)
    probe_after = getattr(socket, "TCP_KEEPALIVE" if sys.platform == "darwin" else "TCP_KEEPIDLE")
    listener.setsockopt(socket.IPPROTO_TCP, probe_after, _PROBE_SECONDS)
    return listener


def address(listener: socket.socket, scheme: str = "http") -> str:
    host, port = listener.getsockname()[:2]
    return f"{scheme}://{f'[{host}]' if ':' in host else host}:{port}/"


def make_server(app: ASGIApp, grace: int | None = None) -> uvicorn.Server:
    """When it is stopped, requests have `grace` seconds to finish, or as long as they need."""
    config = uvicorn.Config(
        app,
        log_level="warning",
        http=TimedProtocol,
        ws="websockets-sansio" if find_spec("websockets") else "none",
        ws_max_size=MESSAGE_BYTES,
        ws_per_message_deflate=False,  # sound does not compress
        ws_ping_interval=None,  # a pong would wait behind queued sound; idle clients time out
        timeout_graceful_shutdown=grace,
    )
    return uvicorn.Server(config)


def serve(app: ASGIApp, listener: socket.socket, grace: int | None = None) -> None:
    """Answer requests until interrupted."""
    with suppress(KeyboardInterrupt):
        make_server(app, grace).run([listener])
