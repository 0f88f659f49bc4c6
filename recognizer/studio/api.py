"""What the page can ask for. Each handler takes a `Call` and runs in a worker thread."""

import secrets

from starlette.exceptions import HTTPException
from starlette.responses import Response

from recognizer import starters
from recognizer.corpus import load_sample
from recognizer.corpus.records import REJECT
from recognizer.errors import InputError
from recognizer.model import Model
from recognizer.runtime.web.routes import Call, Handler, Json
from recognizer.studio import media
from recognizer.studio.trainer import Trainer
from recognizer.studio.workspace import Take, Workspace
from recognizer_features.samples import Audio, Ink

PAGE_TAKES = 48
_ANSWERS = 5
_THUMBNAIL_DETAIL, _FULL_DETAIL = 48, 400


class Api:
    def __init__(self, workspace: Workspace, trainer: Trainer) -> None:
        self._workspace, self._trainer = workspace, trainer
        self._starters: dict[str, Model] = {}
        self._session = secrets.token_hex(8)  # by which the page notices a restart
        handlers: dict[str, Handler] = {
            "GET /state": self.state,
            "PUT /kind": self.choose_kind,
            "POST /classes": self.add_class,
            "PATCH /classes/{id}": self.rename_class,
            "DELETE /classes/{id}": self.remove_class,
            "POST /classes/{id}/merge": self.merge_class,
            "POST /classes/{id}/restore": self.restore_class,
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
        self.routes = {key: self._for_this_corpus(handler) for key, handler in handlers.items()}

    def _for_this_corpus(self, handler: Handler) -> Handler:
        """A page may outlive its studio, so it names its corpus. Only a read may leave it out."""

        def checked(call: Call) -> Json | Response | None:
            corpus = call.query("corpus")
            if corpus != self._workspace.id and (corpus or call.request.method != "GET"):
                raise HTTPException(
                    409,
                    f"this address now serves another corpus, {self._workspace.path.resolve()}; "
                    "start the studio on this page's corpus again, or reload to see the other",
                )
            return handler(call)

        return checked

    def state(self, call: Call) -> Json:
        workspace, folder = self._workspace, starters.STARTER_FOLDER
        obstacle = workspace.obstacle()
        # The revision is read first, so that a change made meanwhile shows as a newer one later.
        revision, classes, counts = workspace.revision, workspace.classes, workspace.counts
        return {
            "corpus": workspace.id,
            "session": self._session,
            "revision": revision,
            "name": workspace.path.resolve().name,
            "path": str(workspace.path),
            "kind": workspace.kind,
            "classes": [
                {"id": classes.id_of[label], "label": label, "takes": counts[label]}
                for label in classes.labels
            ],
            "rejects": counts[REJECT],
            "deleted": len(workspace.takes) - counts.total(),
            "speakers": sorted(
                {take.entry.speaker for take in workspace.kept if take.entry.speaker}
            ),
            "problems": workspace.problems,
            "obstacle": obstacle,
            "training": self._trainer.status(),
            "starters": [name for name in starters.STARTERS if (folder / f"{name}.hmm").is_file()],
        }

    def choose_kind(self, call: Call) -> None:
        self._workspace.choose_kind(call.field("kind", str))

    def add_class(self, call: Call) -> Json:
        class_id = self._workspace.add_class(call.field("label", str))
        return {"id": class_id, "label": self._workspace.classes.label(class_id)}

    def rename_class(self, call: Call) -> None:
        self._workspace.rename_class(call.path("id"), call.field("label", str))

    def remove_class(self, call: Call) -> None:
        self._workspace.remove_class(call.path("id"))

    def merge_class(self, call: Call) -> None:
        self._workspace.merge_class(call.path("id"), call.field("into", str))

    def restore_class(self, call: Call) -> None:
        self._workspace.restore_class(call.path("id"))

    def list_takes(self, call: Call) -> Json:
        """One page, newest first, of the deleted takes, a cell of the matrix, a class, or all."""
        workspace, page = self._workspace, call.query("page") or "0"
        if not (page.isdecimal() and len(page) < 10):
            raise InputError("the page must be a whole number")
        if call.query("deleted"):
            takes = [take for take in workspace.takes.values() if take.deleted]
        elif call.query("answer"):
            takes = self._trainer.cell(call.query("truth"), call.query("answer"))
        elif call.query("class"):
            label = workspace.classes.label(call.query("class"))
            takes = [take for take in workspace.kept if take.label == label]
        else:
            takes = workspace.kept
        pages = max(1, -(-len(takes) // PAGE_TAKES))
        shown = min(int(page), pages - 1)
        chosen = takes[::-1][shown * PAGE_TAKES :][:PAGE_TAKES]
        return {"page": shown, "pages": pages, "takes": list(map(self._describe, chosen))}

    def add_take(self, call: Call) -> Json:
        details = map(call.query, ("name", "class", "speaker"))
        return self._describe(self._workspace.add(_sample(call), *details))

    def change_take(self, call: Call) -> None:
        self._workspace.change(
            call.path("id"),
            class_id=call.optional("class", str),
            speaker=call.optional("speaker", str),
            deleted=call.optional("deleted", bool),
        )

    def sound(self, call: Call) -> Response:
        """As WAV, since a browser can play neither every format nor one part of a file."""
        sample = _load(self._workspace.take(call.path("id")))
        if not isinstance(sample, Audio):
            raise InputError("that take is a drawing")
        return Response(media.to_bytes(sample), media_type="audio/wav")

    def start_training(self, call: Call) -> None:
        self._trainer.start()

    def stop_training(self, call: Call) -> None:
        self._trainer.stop()

    def describe_model(self, call: Call) -> Json:
        starter = call.query("starter")
        model = self._starter(starter) if starter else self._trainer.own.model
        return {
            "kind": model.kind,
            "classes": len(model.labels),
            "labels": model.labels[:20],
            "credit": model.credit,
        }

    def download_model(self, call: Call) -> Response:
        return Response(self._trainer.own.content, media_type="application/octet-stream")

    def recognize(self, call: Call) -> Json:
        """For the corpus's own model, each answer comes with the class that it now stands for."""
        starter, sample = call.query("starter"), _sample(call)
        own = None if starter else self._trainer.own
        model = own.model if own else self._starter(starter)
        (answer,) = model.recognize([sample], _ANSWERS)
        if answer.error:
            raise InputError(answer.error)
        paths = model.align(sample, _ANSWERS)
        return {
            "label": answer.label,
            "threshold": model.threshold,
            "picture": media.picture(sample, _FULL_DETAIL),
            "alternatives": [
                {
                    "label": label,
                    "class": own and self._workspace.classes.current_id(own.class_id(label)),
                    "confidence": confidence,
                    **media.path_picture(path),
                }
                for (label, confidence), path in zip(answer.alternatives, paths, strict=True)
            ],
        }

    def _starter(self, name: str) -> Model:
        if name not in starters.STARTERS:
            raise InputError("there is no starter model of that name")
        if name not in self._starters:
            self._starters[name] = Model.load(starters.STARTER_FOLDER / f"{name}.hmm")
        return self._starters[name]

    def _describe(self, take: Take) -> Json:
        try:
            picture = media.picture(_load(take), _THUMBNAIL_DETAIL)
        except InputError as error:
            picture = {"error": str(error)}
        return {
            "id": take.id,
            "name": take.name,
            "label": take.label,
            "class": self._workspace.classes.id_of.get(take.label),
            "speaker": take.entry.speaker,
            "deleted": take.deleted,
            "picture": picture,
        }


def _sample(call: Call) -> Audio | Ink:
    if call.request.headers.get("content-type") == "audio/wav":
        return media.from_wav(call.body)
    return media.from_strokes(call.field("strokes", list))


def _load(take: Take) -> Audio | Ink:
    sample = load_sample(take.entry.sample)
    assert isinstance(sample, Audio | Ink)
    return sample
