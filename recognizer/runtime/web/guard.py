"""Keeping other web sites away from a local server, and its pages away from them."""

import re
from collections.abc import Collection

from starlette.datastructures import Headers, MutableHeaders
from starlette.exceptions import HTTPException
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from starlette.websockets import WebSocketClose

# Any port, so that a tunnel may forward another one.
_OWN_HOST = re.compile(r"(127\.0\.0\.1|localhost|\[::1\])(:\d{1,5})?")
_HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": (
        "default-src 'self'; media-src 'self' blob:; base-uri 'none'; form-action 'none'; "
        "frame-ancestors 'none'"
    ),
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


class Guard:
    """Refuses requests that name another host, come from another site, or are too large.

    Pages of `origins` are let in. A server that is `exposed` to the network goes by any name.
    """

    def __init__(
        self,
        app: ASGIApp,
        upload_megabytes: int,
        origins: Collection[str] = (),
        exposed: bool = False,
    ) -> None:
        self._app, self._megabytes = app, upload_megabytes
        self._origins, self._exposed = origins, exposed

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        received = 0

        async def receive_within_limit() -> Message:
            nonlocal received
            message = await receive()
            received += len(message.get("body", b""))
            if received > self._megabytes * 2**20:
                raise HTTPException(413, f"the upload is over the limit of {self._megabytes} MB")
            return message

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        app = self._app
        if scope["type"] != "lifespan" and (cause := self._refusal(scope)):
            is_http = scope["type"] == "http"
            app = JSONResponse({"error": cause}, 403) if is_http else WebSocketClose()
        await app(scope, receive_within_limit, send_with_headers)

    def _refusal(self, scope: Scope) -> str | None:
        headers = Headers(scope=scope)
        host, origin = headers.get("host", ""), headers.get("origin")
        # A site that points its own name at this machine would otherwise count as the same origin.
        own = _OWN_HOST.fullmatch(host)
        if not (own or self._exposed):
            return "reach this server at 127.0.0.1 or localhost"
        if origin in self._origins:
            return None
        # Browsers send no Origin for a picture or a sound. A link may still lead to the page.
        foreign = headers.get("sec-fetch-site", "none") not in ("none", "same-origin")
        if origin not in (None, own and f"http://{host}") or (foreign and scope["path"] != "/"):
            return "other sites may not use this server"
        return None
