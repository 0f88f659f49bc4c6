"""The web application, within its limits."""

import asyncio
import re
from collections.abc import Iterable

from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.middleware.cors import CORSMiddleware
from starlette.requests import Request
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Lifespan, Message, Receive, Scope, Send

from recognizer.errors import UsageError
from recognizer.runtime.web.guard import Guard
from recognizer.runtime.web.live import BusyError, Places, live_route
from recognizer.runtime.web.routes import route
from recognizer.serve.api import Api
from recognizer.serve.models import Models

USUAL_PORT = 8766
UPLOAD_MEGABYTES = 16
UPLOAD_SECONDS = 30.0
REQUESTS = 32  # fewer than Starlette's 40 threads, so a live stream always finds one to open in

_ORIGIN = re.compile(r"[a-z][a-z\d+.-]*://[\w.:\[\]-]+")


def make_app(
    models: Models,
    origins: Iterable[str] = (),
    exposed: bool = False,
    lifespan: Lifespan[Starlette] | None = None,
) -> Starlette:
    """`lifespan` runs beside it, in the same event loop."""
    api, allowed = Api(models), list(map(_as_browsers_send, origins))
    routes = [route(*each) for each in api.routes.items()]
    return Starlette(
        routes=[*routes, live_route("/listen", api.open_stream)],
        middleware=[
            Middleware(Guard, UPLOAD_MEGABYTES, allowed, exposed),
            Middleware(CORSMiddleware, allowed, allow_methods=["GET", "POST"]),
            Middleware(_Admission),
        ],
        exception_handlers={404: _lost, 405: _lost},
        lifespan=lifespan,
    )


def _as_browsers_send(origin: str) -> str:
    tidy = origin.strip().lower().removesuffix("/")
    if not _ORIGIN.fullmatch(tidy):
        raise UsageError(f"name each origin in full, as in http://localhost:3000, not {origin!r}")
    return tidy.removesuffix(":443" if tidy.startswith("https:") else ":80")


def _lost(_: Request, error: Exception) -> JSONResponse:
    assert isinstance(error, HTTPException)
    cause = "use GET /models, POST /recognize, POST /spot, or the WebSocket /listen"
    return JSONResponse({"error": cause}, error.status_code, error.headers)


class _Admission:
    """Refuses requests past the limit, and takes back the place of one that stalls."""

    def __init__(self, app: ASGIApp) -> None:
        self._app, self._places = app, Places(REQUESTS, "requests at once")

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        deadline = asyncio.get_running_loop().time() + UPLOAD_SECONDS

        async def receive_in_time() -> Message:
            try:
                async with asyncio.timeout_at(deadline):
                    return await receive()
            except TimeoutError:
                cause = f"the upload took over the limit of {UPLOAD_SECONDS:g} seconds"
                raise HTTPException(408, cause) from None

        try:
            with self._places.taken():
                return await self._app(scope, receive_in_time, send)
        except BusyError as error:
            cause = str(error)
        except asyncio.CancelledError:
            cause = "the server is stopping"
        return await JSONResponse({"error": cause}, 503, {"Retry-After": "1"})(scope, receive, send)
