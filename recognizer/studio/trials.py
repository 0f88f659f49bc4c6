"""What the page can ask of a model: the corpus's own, or the starter that a request names."""

import threading
from collections.abc import Mapping
from dataclasses import asdict, replace

from starlette.responses import Response

from recognizer import starters
from recognizer.api.advice import spotting_advice
from recognizer.api.handwriting import StrokeStream
from recognizer.api.spotting import FALSE_ALARMS, KeywordStream
from recognizer.errors import InputError
from recognizer.model import Model
from recognizer.runtime.web.routes import Call, Handler, Json
from recognizer.studio import media
from recognizer.studio.trainer import Trainer
from recognizer.studio.workspace import Workspace
from recognizer.web.export import web_zip

_ANSWERS = 5
_DETAIL = 400
_LABELS_SHOWN = 20


class Trials:
    def __init__(self, workspace: Workspace, trainer: Trainer) -> None:
        self._workspace, self._trainer = workspace, trainer
        self._starters: dict[str, Model] = {}
        # The page sends the whole line after each stroke, and a stream has scored all but that one.
        self._line: tuple[Model, bool, StrokeStream] | None = None
        self._reading = threading.Lock()
        self.handlers: dict[str, Handler] = {
            "GET /model": self.describe,
            "GET /model/advice": self.advise,
            "GET /model/file": self.download,
            "GET /model/site": self.download_site,
            "POST /recognize": self.recognize,
            "POST /read": self.read,
        }

    def describe(self, call: Call) -> Json:
        model = self._model(call.query("starter"))
        return {
            "kind": model.kind,
            "spots": model.can_spot,
            "classes": len(model.labels),
            "labels": model.labels[:_LABELS_SHOWN],
            "credit": model.credit,
        }

    def advise(self, call: Call) -> Json:
        return {"advice": [each.message for each in spotting_advice(self._trainer.own.model)]}

    def download(self, call: Call) -> Response:
        return Response(self._trainer.own.content, media_type="application/octet-stream")

    def download_site(self, call: Call) -> Response:
        return Response(web_zip(self._trainer.own.model), media_type="application/zip")

    def recognize(self, call: Call) -> Json:
        """For the corpus's own model, each answer comes with the class that it now stands for."""
        starter, sample = call.query("starter"), media.sample_of(call)
        own = None if starter else self._trainer.own
        model = own.model if own else self._model(starter)
        (answer,) = model.recognize([sample], _ANSWERS)
        if answer.error:
            raise InputError(answer.error)
        best, *_ = aligned = model.align(sample, _ANSWERS)
        paths = {path.label: path for path in aligned}
        # A sound beside words has no states, so it is drawn as one.
        whole = replace(best, states=0 * best.states)
        return {
            "label": answer.label,
            "threshold": model.threshold,
            "picture": media.picture(sample, _DETAIL),
            "alternatives": [
                {
                    "label": label,
                    "class": own and self._workspace.classes.current_id(own.class_id(label)),
                    "confidence": confidence,
                    **media.path_picture(paths.get(label, whole)),
                }
                for label, confidence in answer.alternatives
            ],
        }

    def read(self, call: Call) -> Json:
        """A line of symbols. Each has the numbers of its strokes, even if the line is in doubt."""
        model, ink = self._model(call.query("starter")), media.sample_of(call)
        leftward = bool(call.query("right_to_left"))
        with self._reading:
            if not (self._line and self._line[0] is model and self._line[1] == leftward):
                self._line = model, leftward, StrokeStream(model, right_to_left=leftward)
            line = self._line[2].read(ink)
        symbols = [asdict(symbol) for symbol in line.words]
        return {"label": line.label, "confidence": line.confidence, "symbols": symbols}

    def listen(self, query: Mapping[str, str], rate: int) -> KeywordStream:
        try:
            false_alarms = float(query.get("false_alarms", FALSE_ALARMS))
        except ValueError:
            raise InputError("the false alarms an hour must be a number") from None
        return KeywordStream(self._model(query.get("starter", "")), rate, false_alarms)

    def _model(self, starter: str) -> Model:
        if not starter:
            return self._trainer.own.model
        if starter not in starters.STARTERS:
            raise InputError("there is no starter model of that name")
        if starter not in self._starters:
            self._starters[starter] = Model.load(starters.STARTER_FOLDER / f"{starter}.hmm")
        return self._starters[starter]
