"""What the page can ask for. Each handler takes a `Call` and runs in a worker thread."""

import json
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeVar

from starlette.requests import Request
from starlette.responses import Response

from recognizer import starters
from recognizer.corpus import load_sample
from recognizer.corpus.records import REJECT
from recognizer.errors import InputError
from recognizer.model import Model
from recognizer.studio import media
from recognizer.studio.trainer import Trainer
from recognizer.studio.workspace import Take, Workspace
from recognizer_features.samples import Audio, Ink

T = TypeVar("T")
Json = dict[str, Any]

PAGE_TAKES = 48
_ANSWERS = 5
_THUMBNAIL_DETAIL, _FULL_DETAIL = 48, 400


@dataclass
class Call:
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

    def sample(self) -> Audio | Ink:
        if self.request.headers.get("content-type") == "audio/wav":
            return media.from_wav(self.body)
        return media.from_strokes(self.field("strokes", list))


class Api:
    def __init__(self, workspace: Workspace, trainer: Trainer) -> None:
        self._workspace, self._trainer = workspace, trainer
        self._starters: dict[str, Model] = {}
        self.routes = {
            "GET /state": self.state,
            "PUT /kind": self.choose_kind,
            "POST /classes": self.add_class,
            "PATCH /classes": self.rename_class,
            "DELETE /classes": self.remove_class,
            "GET /takes": self.list_takes,
            "POST /takes": self.add_take,
            "PATCH /takes/{id}": self.change_take,
            "GET /takes/{id}/sound": self.sound,
            "POST /training": self.start_training,
            "DELETE /training": self.stop_training,
            "GET /model": self.describe_model,
            "GET /model/file": self.download_model,
            "POST /recognize": self.recognize,
        }

    def state(self, call: Call) -> Json:
        workspace = self._workspace
        kept = workspace.kept
        folder = starters.STARTER_FOLDER
        return {
            "name": workspace.path.resolve().name,
            "path": str(workspace.path),
            "kind": workspace.kind,
            "classes": list(workspace.counts.items()),
            "rejects": sum(take.label == REJECT for take in kept),
            "deleted": len(workspace.takes) - len(kept),
            "problems": workspace.problems,
            "trained": self._trainer.model is not None,
            "training": self._trainer.status(),
            "starters": [name for name in starters.STARTERS if (folder / f"{name}.hmm").is_file()],
        }

    def choose_kind(self, call: Call) -> None:
        self._workspace.choose_kind(call.field("kind", str))

    def add_class(self, call: Call) -> None:
        self._workspace.add_class(call.field("label", str))

    def rename_class(self, call: Call) -> None:
        self._workspace.rename_class(call.field("label", str), call.field("name", str))

    def remove_class(self, call: Call) -> None:
        self._workspace.remove_class(call.field("label", str))

    def list_takes(self, call: Call) -> Json:
        """One page, newest first, of the deleted takes, a cell of the matrix, a class, or all."""
        label, page = call.query("label"), call.query("page") or "0"
        if not (page.isdecimal() and len(page) < 10):
            raise InputError("the page must be a whole number")
        if call.query("deleted"):
            takes = [take for take in self._workspace.takes.values() if take.deleted]
        elif call.query("answer"):
            takes = self._trainer.cell(label, call.query("answer"))
        else:
            takes = [take for take in self._workspace.kept if label in ("", take.label)]
        pages = max(1, -(-len(takes) // PAGE_TAKES))
        shown = min(int(page), pages - 1)
        chosen = takes[::-1][shown * PAGE_TAKES :][:PAGE_TAKES]
        return {"page": shown, "pages": pages, "takes": list(map(_describe, chosen))}

    def add_take(self, call: Call) -> Json:
        take = self._workspace.add(call.sample(), call.query("label"), call.query("speaker"))
        return _describe(take)

    def change_take(self, call: Call) -> None:
        changes = call.optional("label", str), call.optional("deleted", bool)
        self._workspace.change(call.request.path_params["id"], *changes)

    def sound(self, call: Call) -> Response:
        """As WAV, since a browser can play neither every format nor one part of a file."""
        sample = _load(self._workspace.take(call.request.path_params["id"]))
        if not isinstance(sample, Audio):
            raise InputError("that take is a drawing")
        return Response(media.to_bytes(sample), media_type="audio/wav")

    def start_training(self, call: Call) -> None:
        self._trainer.start()

    def stop_training(self, call: Call) -> None:
        self._trainer.stop()

    def describe_model(self, call: Call) -> Json:
        model = self._model(call.query("starter"))
        return {
            "kind": model.kind,
            "classes": len(model.labels),
            "labels": model.labels[:20],
            "credit": model.credit,
        }

    def download_model(self, call: Call) -> Response:
        self._model("")
        return Response(self._trainer.file.read_bytes(), media_type="application/octet-stream")

    def recognize(self, call: Call) -> Json:
        model, sample = self._model(call.query("starter")), call.sample()
        (answer,) = model.recognize([sample], _ANSWERS)
        if answer.error:
            raise InputError(answer.error)
        paths = model.align(sample, _ANSWERS)
        return {
            "label": answer.label,
            "threshold": model.threshold,
            "picture": media.picture(sample, _FULL_DETAIL),
            "alternatives": [
                {"label": label, "confidence": confidence, **media.path_picture(path)}
                for (label, confidence), path in zip(answer.alternatives, paths, strict=True)
            ],
        }

    def _model(self, starter: str) -> Model:
        if not starter:
            if self._trainer.model is None:
                raise InputError("there is no model yet; train one first")
            return self._trainer.model
        if starter not in starters.STARTERS:
            raise InputError("there is no starter model of that name")
        if starter not in self._starters:
            self._starters[starter] = Model.load(starters.STARTER_FOLDER / f"{starter}.hmm")
        return self._starters[starter]


def _load(take: Take) -> Audio | Ink:
    sample = load_sample(take.entry.sample)
    assert isinstance(sample, Audio | Ink)
    return sample


def _describe(take: Take) -> Json:
    try:
        picture = media.picture(_load(take), _THUMBNAIL_DETAIL)
    except InputError as error:
        picture = {"error": str(error)}
    return {
        "id": take.id,
        "name": take.name,
        "label": take.label,
        "speaker": take.entry.speaker,
        "deleted": take.deleted,
        "picture": picture,
    }
