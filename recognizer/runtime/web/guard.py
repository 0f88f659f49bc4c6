"""Keeping other web sites away from a local server, and its pages away from them."""

import re

from starlette.datastructures import Headers, MutableHeaders
from starlette.exceptions import HTTPException
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

# Any port, so that a tunnel may forward another one.
_OWN_HOST = re.compile(r"(127\.0\.0\.1|localhost)(:\d{1,5})?")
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
    """Refuses requests that name another host, come from another site, or are too large."""

    def __init__(self, app: ASGIApp, upload_megabytes: int) -> None:
        self._app, self._megabytes = app, upload_megabytes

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

        app = (_refusal(scope) if scope["type"] == "http" else None) or self._app
        await app(scope, receive_within_limit, send_with_headers)


def _refusal(scope: Scope) -> JSONResponse | None:
    headers = Headers(scope=scope)
    host = headers.get("host", "")
    # A site that points its own name at this machine would otherwise count as the same origin.
    if not _OWN_HOST.fullmatch(host):
        return JSONResponse({"error": "reach this server at 127.0.0.1 or localhost"}, 403)
    # Browsers send no Origin for a picture or a sound. A link may still lead to the page itself.
    foreign = headers.get("sec-fetch-site", "none") not in ("none", "same-origin")
    if headers.get("origin") not in (None, f"http://{host}") or (foreign and scope["path"] != "/"):
        return JSONResponse({"error": "other sites may not use this server"}, 403)
    return None
