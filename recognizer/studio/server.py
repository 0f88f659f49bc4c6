"""The web application, and serving it on this machine alone."""

import json
import mimetypes
import os
import socket
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import uvicorn
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles

from recognizer.errors import InputError, RecognizerError
from recognizer.studio.api import Api, Call
from recognizer.studio.guard import Guard
from recognizer.studio.trainer import Trainer
from recognizer.studio.workspace import Workspace

LOOPBACK = "127.0.0.1"
# A browser remembers leave to use the microphone by port, so the usual one is tried first.
USUAL_PORT = 8765


def make_app(workspace: Workspace, trainer: Trainer) -> Starlette:
    # Windows' registry may call scripts plain text, and browsers then refuse them as modules.
    mimetypes.add_type("text/javascript", ".js")
    routes = [_route(*each) for each in Api(workspace, trainer).routes.items()]
    page = StaticFiles(directory=Path(__file__).with_name("static"), html=True)
    return Starlette(routes=[*routes, Mount("/", page)], middleware=[Middleware(Guard)])


def _route(method_and_path: str, handler: Callable[[Call], Any]) -> Route:
    async def endpoint(request: Request) -> Response:
        try:
            result = await run_in_threadpool(handler, Call(request, await request.body()))
        except ClientDisconnect:
            return _json({"error": "the upload was cut short"}, 400)
        except HTTPException as error:
            return _json({"error": error.detail}, error.status_code)
        except RecognizerError as error:
            return _json({"error": str(error)}, 400)
        except OSError as error:
            return _json({"error": f"the corpus cannot be used: {error.strerror}".lower()}, 500)
        return result if isinstance(result, Response) else _json(result or {})

    method, path = method_and_path.split()
    return Route(f"/api{path}", endpoint, methods=[method])


def _json(value: Any, status: int = 200) -> Response:
    # Escaped to ASCII, since a file's name need not be valid Unicode.
    return Response(json.dumps(value), status, media_type="application/json")


def listen(port: int | None) -> socket.socket:
    """A socket on the loopback address. With no `port`, the usual one or else any that is free."""
    try:
        return socket.create_server((LOOPBACK, USUAL_PORT if port is None else port))
    except OSError as error:
        if port is None:
            return listen(0)
        cause = os.strerror(error.errno or 0).lower()
        raise InputError(f"port {port}: {cause}; choose another with --port") from None


def serve(workspace: Workspace, trainer: Trainer, listener: socket.socket) -> None:
    """Answer requests until interrupted."""
    # The feature cache would put the frames of someone's voice outside their corpus.
    os.environ["RECOGNIZER_CACHE"] = "off"
    app = make_app(workspace, trainer)
    config = uvicorn.Config(app, log_level="warning", lifespan="off", ws="none")
    with suppress(KeyboardInterrupt):
        uvicorn.Server(config).run([listener])
    trainer.stop()
