"""Serving an application to this machine alone."""

import os
import socket
from contextlib import suppress

import uvicorn
from starlette.types import ASGIApp

from recognizer.errors import InputError

LOOPBACK = "127.0.0.1"


def listen(port: int | None, usual: int = 0) -> socket.socket:
    """A socket on the loopback address. With no `port`, the `usual` one or any free one."""
    try:
        return socket.create_server((LOOPBACK, usual if port is None else port))
    except OSError as error:
        if port is None:
            return listen(0)
        cause = os.strerror(error.errno or 0).lower()
        raise InputError(f"port {port}: {cause}; choose another with --port") from None


def address(listener: socket.socket) -> str:
    return "http://{}:{}/".format(*listener.getsockname())


def serve(app: ASGIApp, listener: socket.socket) -> None:
    """Answer requests until interrupted."""
    config = uvicorn.Config(app, log_level="warning", lifespan="off", ws="none")
    with suppress(KeyboardInterrupt):
        uvicorn.Server(config).run([listener])
