"""What the page can ask for. Each handler takes a `Call` and runs in a worker thread."""

import secrets
from collections.abc import Mapping

from starlette.exceptions import HTTPException
from starlette.responses import Response

from recognizer import starters
from recognizer.api.typed_words import TypedWord
from recognizer.corpus.audio.synthesis import LANGUAGE, synthesise
from recognizer.corpus.kinds import is_synthetic, kind_of, load_as
from recognizer.corpus.names import spellings
from recognizer.corpus.records import REJECT
from recognizer.errors import InputError
from recognizer.runtime.web.live import Stream, live_route
from recognizer.runtime.web.routes import Call, Handler, Json, route
from recognizer.studio import media
from recognizer.studio.marking import Marking
from recognizer.studio.trainer import Trainer
from recognizer.studio.trials import Trials
from recognizer.studio.workspace import Take, Workspace
from recognizer_features.samples import Audio, Ink

PAGE_TAKES = 48
_THUMBNAIL_DETAIL = 48


class Api:
    def __init__(self, workspace: Workspace, trainer: Trainer) -> None:
        self._workspace, self._trainer = workspace, trainer
        self._trials, self._marking = Trials(workspace, trainer), Marking(workspace, trainer)
        self._session = secrets.token_hex(8)  # by which the page notices a restart
        handlers: dict[str, Handler] = {
            "GET /state": self.state,
            "PUT /kind": self.choose_kind,
            "POST /classes": self.add_class,
            "PATCH /classes/{id}": self.rename_class,
            "DELETE /classes/{id}": self.remove_class,
            "POST /classes/{id}/merge": self.merge_class,
            "POST /classes/{id}/restore": self.restore_class,
            "POST /words": self.type_word,
            "GET /takes": self.list_takes,
            "POST /takes": self.add_take,
            "PATCH /takes/{id}": self.change_take,
            "GET /takes/{id}/sound": self.sound,
            "POST /training": self.start_training,
            "DELETE /training": self.stop_training,
        }
        handlers |= self._trials.handlers | self._marking.handlers
        self.routes = [
            *(route(key, self._for_this_corpus(handler)) for key, handler in handlers.items()),
            live_route("/listen", self._listen),
        ]

    def _for_this_corpus(self, handler: Handler) -> Handler:
        """A page may outlive its studio, so it names its corpus. Only a read may leave it out."""

        def checked(call: Call) -> Json | Response | None:
            corpus = call.query("corpus")
            if corpus != self._workspace.id and (corpus or call.request.method != "GET"):
                raise HTTPException(409, self._other_corpus())
            return handler(call)

        return checked

    def _listen(self, query: Mapping[str, str], rate: int) -> Stream:
        if query.get("corpus") != self._workspace.id:
            raise InputError(self._other_corpus())
        return self._trials.listen(query, rate)

    def _other_corpus(self) -> str:
        return (
            f"this address now serves another corpus, {self._workspace.path.resolve()}; "
            "start the studio on this page's corpus again, or reload to see the other"
        )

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
            "merged": {
                key: now
                for key in classes.ids
                if (now := classes.current_id(key)) not in (key, None)
            },
            "history": [
                {"id": x.ids[0], "time": x.time, "label": x.label, "into": x.into}
                for x in reversed(workspace.history)
            ],
            "rejects": counts[REJECT],
            "deleted": len(workspace.takes) - counts.total(),
            "speakers": sorted(
                {take.entry.speaker for take in workspace.kept if take.entry.speaker}
            ),
            "problems": workspace.problems,
            "obstacle": obstacle,
            "training": self._trainer.status(),
            "recordings": self._marking.status(),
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
        self._workspace.restore_class(call.path("id"), call.query("time"))

    def type_word(self, call: Call) -> Json:
        """Add synthetic takes to the word's class, in place of any that it had."""
        workspace, word = self._workspace, TypedWord.parse(call.field("word", str))
        if not workspace.spoken:
            raise InputError("only a corpus of spoken words takes typed ones")
        (said,) = synthesise([word.text], call.field("language", str).strip() or LANGUAGE)
        label = spellings([word.label], workspace.classes.labels, spoken=True)[word.label]
        known = label in workspace.classes.labels
        class_id = workspace.classes.id_of[label] if known else workspace.add_class(label)
        earlier = [t for t in workspace.kept if t.label == label and is_synthetic(t.entry.sample)]
        # Training goes by the order of the files' names.
        stem = secrets.token_hex(8)
        for number, take in enumerate(said.takes):
            workspace.add(take, f"{stem}-{number}", class_id)
        for old in earlier:
            workspace.change(old.id, deleted=True)
        return {"id": class_id, "label": label, "ipa": said.ipa, "phonemes": said.phonemes}

    def list_takes(self, call: Call) -> Json:
        """One page, newest first, of the deleted takes, a cell of the matrix, a class, or all."""
        workspace, page = self._workspace, media.whole_number(call.query("page") or "0", "page")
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
        shown = min(page, pages - 1)
        chosen = takes[::-1][shown * PAGE_TAKES :][:PAGE_TAKES]
        return {"page": shown, "pages": pages, "takes": list(map(self._describe, chosen))}

    def add_take(self, call: Call) -> Json:
        name, class_id, speaker = map(call.query, ("name", "class", "speaker"))
        sample = media.sample_of(call)
        span = media.span_of(call, getattr(sample, "seconds", 0)) if call.query("end") else None
        return self._describe(self._workspace.add(sample, name, class_id, speaker, span))

    def change_take(self, call: Call) -> Json:
        changed = self._workspace.change(
            call.path("id"),
            class_id=call.optional("class", str),
            speaker=call.optional("speaker", str),
            deleted=call.optional("deleted", bool),
        )
        return {"changed": changed, "speaker": self._workspace.take(call.path("id")).entry.speaker}

    def sound(self, call: Call) -> Response:
        """As WAV, since a browser can play neither every format nor one part of a file."""
        take = self._workspace.take(call.path("id"))
        if not self._workspace.spoken:
            raise InputError("that take is a drawing")
        return Response(media.to_bytes(_load(take)), media_type="audio/wav")

    def start_training(self, call: Call) -> None:
        self._trainer.start()

    def stop_training(self, call: Call) -> None:
        self._trainer.stop()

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
            "typed": is_synthetic(take.entry.sample),
            "deleted": take.deleted,
            "picture": picture,
        }


def _load(take: Take) -> Audio | Ink:
    return load_as(kind_of(take.entry.sample), take.entry.sample)
