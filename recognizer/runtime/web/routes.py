"""Plain functions as routes that answer in JSON. A failure is `{"error": its cause}`."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeVar

from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.routing import Route

from recognizer.errors import InputError, RecognizerError

T = TypeVar("T")
Json = dict[str, Any]


@dataclass
class Call:
    """A request whose body has arrived."""

    request: Request
    body: bytes

    @cached_property
    def _fields(self) -> Json:
        try:
            fields = json.loads(self.body)
        except (ValueError, RecursionError):
            fields = None
        if not isinstance(fields, dict):
            raise InputError("the request is not a JSON object")
        return fields

    def field(self, name: str, kind: type[T]) -> T:
        value = self._fields.get(name)
        if not isinstance(value, kind):
            raise InputError(f"the request has no valid {name!r}")
        return value

    def optional(self, name: str, kind: type[T]) -> T | None:
        return self.field(name, kind) if name in self._fields else None

    def query(self, name: str) -> str:
        return self.request.query_params.get(name, "")

    def path(self, name: str) -> str:
        return self.request.path_params[name]


Handler = Callable[[Call], Json | Response | None]


def route(method_and_path: str, handler: Handler) -> Route:
    """A route such as "GET /takes/{id}". Its `handler` runs in a worker thread."""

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
            cause = error.strerror or type(error).__name__  # its text might name a path
            return _json({"error": f"a file cannot be used: {cause}".lower()}, 500)
        return result if isinstance(result, Response) else _json(result or {})

    method, path = method_and_path.split()
    return Route(path, endpoint, methods=[method])


def _json(value: Json, status: int = 200) -> Response:
    # Escaped to ASCII, since a file's name need not be valid Unicode.
    return Response(json.dumps(value), status, media_type="application/json")
