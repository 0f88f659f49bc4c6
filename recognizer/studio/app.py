"""The web application: the page, and its requests under `/api`."""

import mimetypes

from starlette.applications import Starlette
from starlette.middleware import Middleware
from starlette.routing import Mount
from starlette.staticfiles import StaticFiles

from recognizer.runtime.web.guard import Guard
from recognizer.studio.api import Api
from recognizer.studio.trainer import Trainer
from recognizer.studio.workspace import Workspace

# A browser remembers leave to use the microphone by port, so the usual one is tried first.
USUAL_PORT = 8765
UPLOAD_MEGABYTES = 4


def make_app(workspace: Workspace, trainer: Trainer) -> Starlette:
    # Windows' registry may call scripts plain text, and browsers then refuse them as modules.
    mimetypes.add_type("text/javascript", ".js")
    folders = [(package, "static") for package in ("recognizer.studio", "recognizer.runtime.web")]
    page = StaticFiles(packages=[*folders], html=True)
    return Starlette(
        routes=[Mount("/api", routes=Api(workspace, trainer).routes), Mount("/", page)],
        middleware=[Middleware(Guard, UPLOAD_MEGABYTES)],
    )
