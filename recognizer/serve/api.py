"""What each request of the HTTP API does, and how a live stream is opened."""

import io
import json
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import asdict
from typing import Any, TypeVar

from starlette.datastructures import QueryParams as Query
from starlette.responses import Response

from recognizer.api.answers import Answer, isolated_answers, string_answer
from recognizer.api.listening import live_stream
from recognizer.api.spotting import spot
from recognizer.api.transcription import transcribe
from recognizer.corpus import Clip, Reading, read_each, stream_audio
from recognizer.corpus.spooling import NAME, spooled, unspooled
from recognizer.errors import InputError
from recognizer.runtime.web.live import Stream, checked_rate
from recognizer.runtime.web.routes import Call, Handler, Json
from recognizer.serve.models import Models, Served, joined, working

T = TypeVar("T")
Found = list[tuple[str, Any]]  # each sample, or its error, after its source

SAMPLES = 100  # in one request
_TOP = 5
_SWITCH = {"": True, "1": True, "true": True, "0": False, "false": False}


class Api:
    def __init__(self, models: Models) -> None:
        self._models = models
        self.routes: dict[str, Handler] = {
            "GET /": self._describe,
            "GET /models": self._describe,
            "POST /recognize": self._recognize,
            "POST /spot": self._spot,
        }

    def open_stream(self, query: Query, rate: int) -> Stream:
        served = self._served(query, "rate", "false_alarms", "wake")
        false_alarms = _option(query, "false_alarms", float, self._models.false_alarms)
        return live_stream(served.model, rate, false_alarms, query.getlist("wake"), served.grammar)

    def _describe(self, _: Call) -> Json:
        return {
            "models": [
                {"name": s.name, "kind": s.model.kind, "labels": s.model.labels, "spots": s.spots}
                for s in self._models
            ]
        }

    def _recognize(self, call: Call) -> Response:
        query = call.request.query_params
        served = self._served(query, "rate", "top", "threshold", "connected")
        _, model, grammar = served
        top, threshold = _option(query, "top", int, _TOP), _option(query, "threshold", _share, None)

        def isolated(found: Found) -> Iterable[Answer]:
            return isolated_answers(model, found, top, threshold, jobs=1)

        def string(source: str, sample: Any) -> Answer:
            transcript = transcribe(model, sample, grammar, threshold=threshold, top=top)
            return string_answer(source, transcript)

        connected = _option(query, "connected", _SWITCH.__getitem__, grammar is not None)
        return _answered(call, served, _one_by_one(string) if connected else isolated)

    def _spot(self, call: Call) -> Response:
        query = call.request.query_params
        served = self._served(query, "rate", "false_alarms")
        false_alarms = _option(query, "false_alarms", float, self._models.false_alarms)

        def words(source: str, sample: Any) -> Answer:
            found = spot(served.model, sample, false_alarms)
            return {"source": source, "words": list(map(asdict, found))}

        return _answered(call, served, _one_by_one(words))

    def _served(self, query: Query, *options: str) -> Served:
        """The model that `query` names. A misspelt or repeated option is refused."""
        if unknown := sorted(set(query) - {"model", *options}):
            raise InputError(f"{unknown[0]!r} is no option; there are model, {', '.join(options)}")
        if repeated := [name for name in query if name != "wake" and query.getlist(name)[1:]]:
            raise InputError(f"give {repeated[0]} only once")
        return self._models.named(query.get("model"))


def _option(query: Query, name: str, convert: Callable[[str], T], default: T) -> T:
    if name not in query:
        return default
    with suppress(ValueError, KeyError):
        return convert(query[name].lower())
    raise InputError(f"{name} cannot be {query[name]!r}")


def _share(text: str) -> float:
    if not 0 <= float(text) <= 1:
        raise ValueError
    return float(text)


def _one_by_one(answer: Callable[[str, Any], Answer]) -> Callable[[Found], Iterable[Answer]]:
    def attempt(source: str, sample: Any) -> Answer:
        try:
            if isinstance(sample, InputError):
                raise sample
            return answer(source, sample)
        except InputError as error:
            return {"source": source, "error": str(error)}

    return lambda found: (attempt(*each) for each in found)


def _answered(call: Call, served: Served, answer: Callable[[Found], Iterable[Answer]]) -> Response:
    """A line of JSON for each sample of the body. It is an error if none could be used."""
    if call.request.headers.get("content-type", "").startswith("multipart/"):
        raise InputError("send the file itself as the body, as curl --data-binary @FILE does")
    with working:
        if "rate" in call.request.query_params:
            blocks = stream_audio(io.BytesIO(call.body), rate=checked_rate(call.query("rate")))
            answers = list(answer([(NAME, joined(blocks))]))
        else:
            answers = _answers_to_file(call.body, served, answer)
    status = 400 if all("error" in each for each in answers) else 200
    media_type = "application/json" if len(answers) == 1 else "application/x-ndjson"
    return Response("".join(f"{json.dumps(each)}\n" for each in answers), status, None, media_type)


def _answers_to_file(
    body: bytes, served: Served, answer: Callable[[Found], Iterable[Answer]]
) -> list[Answer]:
    reading = Reading(raw=served.model.reads.raw, y_axes=served.model.y_axes)
    with spooled(io.BytesIO(body)) as path:
        found: Found = read_each(path, reading)
        if len(found) > SAMPLES:
            raise InputError(f"{len(found):,} samples are over the limit of {SAMPLES} a request")
        if isinstance(found[0][1], Clip):
            try:
                found = [(NAME, joined(stream_audio(path)))]
            except InputError as error:
                found = [(NAME, error)]
        return [unspooled(each, path) for each in answer(found)]
