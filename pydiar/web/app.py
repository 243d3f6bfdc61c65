"""The app's addresses. Every change goes through the same methods as on the command line."""

import json
import math
from collections.abc import Awaitable, Callable, Mapping
from pathlib import Path
from threading import Lock
from typing import Any

from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import HTMLResponse, JSONResponse, Response
from starlette.routing import Route

from pydiar.errors import InputError, PydiarError
from pydiar.reporting.assembly import assemble
from pydiar.store import Store, review
from pydiar.store.database import Busy, reading, waiting_at_most
from pydiar.web import views
from pydiar.web.audio import Audio, MissingAudio
from pydiar.web.views import Json

_SCRIPTS = "client.js", "player.js", "queue.js", "people.js", "timeline.js", "lists.js", "main.js"
_PATIENCE_S = 3
_LARGEST_BODY = 2**16
_QUESTIONS_SHOWN = 6
_QUESTIONS_WITH_CLIPS = 2
_STATUS = {Busy: 503, MissingAudio: 404, InputError: 400}


class _Fields:
    """Of a query or a JSON body."""

    def __init__(self, given: Mapping[str, Any]) -> None:
        self._given = given

    def has(self, name: str) -> bool:
        return self._given.get(name) is not None

    def text(self, name: str, default: str | None = None) -> str:
        if not isinstance(found := self._given.get(name, default), str) or "\0" in found:
            raise InputError(f"the request needs {name}, as text")
        return found

    def number(self, name: str) -> float:
        """Zero if it is left out."""
        try:
            found = float(self._given.get(name) or 0)
        except (TypeError, ValueError, OverflowError):
            found = math.nan
        if not 0 <= found < 1e15:
            raise InputError(f"the request needs {name}, as a number from 0")
        return found

    def whole(self, name: str) -> int:
        return int(self.number(name))

    def flag(self, name: str) -> bool:
        if not isinstance(found := self._given.get(name), bool):
            raise InputError(f"the request needs {name}, as true or false")
        return found

    def question(self) -> review.Question:
        other, cluster = self.whole("other") or None, self.whole("cluster") or None
        if bool(other) == bool(cluster):
            raise InputError("a question is about another person or about a cluster")
        return review.Question(self.whole("person"), other, cluster)


class _Review:
    """The queue, which the pages of one app share."""

    def __init__(self, store: Store) -> None:
        self._store, self._queue, self._lock = store, review.Queue(), Lock()

    def questions(self, given: _Fields) -> Json:
        queue = self._queue
        with self._lock, reading(self._store.folder) as db:
            queue.update(db, more=given.has("more"))
            first, count = queue.questions(db, _QUESTIONS_SHOWN)
            return {
                "items": [
                    views.question(db, one, place < _QUESTIONS_WITH_CLIPS)
                    for place, one in enumerate(first)
                ],
                "count": count,
                "skipped": len(queue.skipped),
                "waiting": len(queue.waiting),
            }

    def answer(self, given: _Fields) -> None:
        review.answer(self._store.people, given.question(), given.flag("same"))

    def skip(self, given: _Fields) -> Json:
        self._queue.skipped.add(given.question().key)
        return {}

    def unskip(self, _: _Fields) -> Json:
        self._queue.skipped.clear()
        return {}


def create_app(store: Store) -> Starlette:
    """It has no guard of its own."""
    people, queue, audio = store.people, _Review(store), Audio(store.folder)
    template = Path(__file__).with_name("static") / "app.html"
    page = assemble(template, _SCRIPTS, {"store": store.folder.name})
    own = "connect-src 'self'; media-src 'self' blob:; img-src data:; form-action 'none'"
    policy = {"Content-Security-Policy": f"{page.policy}; {own}; base-uri 'none'"}

    def view(show: Callable[..., Json], *texts: str, paged: bool = False) -> Callable[..., Json]:
        def shown(given: _Fields) -> Json:
            arguments = [given.text(name, "") for name in texts]
            with reading(store.folder) as db:
                return show(db, *arguments, *[given.whole("offset")] * paged)

        return shown

    def assign(given: _Fields) -> Json:
        speaker = given.text("speaker") if given.has("speaker") else None
        time = (given.number("start"), given.number("end")) if given.has("end") else None
        where, person = given.text("recording"), given.text("person")
        return {"person": people.assign(where, person, speaker=speaker, time=time)}

    def check_audio(given: _Fields) -> Json:
        audio.prepare(given.whole("recording"))
        return {}

    def play(given: _Fields) -> Response:
        stretch = given.number("start"), given.number("end") if given.has("end") else None
        return audio.response(given.whole("recording"), *stretch, given.text("range", ""))

    reads: dict[str, Callable[[_Fields], object]] = {
        "/": lambda _: HTMLResponse(page.html, headers=policy),
        "/audio": play,
        "/api/audio": check_audio,
        "/api/state": view(views.state),
        "/api/questions": queue.questions,
        "/api/people": view(views.people, "text", paged=True),
        "/api/names": view(views.names, "text"),
        "/api/person": view(views.person, "person"),
        "/api/samples": view(views.samples, "person", paged=True),
        "/api/recordings": view(views.recordings, "text", paged=True),
        "/api/recording": view(views.recording, "recording"),
        "/api/transcript": view(views.transcript, "recording"),
        "/api/search": view(views.search, "text", "person", paged=True),
        "/api/history": view(views.corrections, paged=True),
    }
    changes: dict[str, Callable[[_Fields], object]] = {
        "/api/answer": queue.answer,
        "/api/skip": queue.skip,
        "/api/unskip": queue.unskip,
        "/api/name": lambda given: people.name(given.text("person"), given.text("name")),
        "/api/merge": lambda given: people.merge(given.text("person"), given.text("other")),
        "/api/apart": lambda given: people.apart(given.text("person"), given.text("other")),
        "/api/assign": assign,
        "/api/forget": lambda given: people.forget(given.text("person")),
        "/api/undo": lambda given: store.undo(given.whole("number") or None).text,
    }
    return Starlette(
        routes=[
            Route(path, _endpoint(work), methods=[method])
            for method, table in (("GET", reads), ("POST", changes))
            for path, work in table.items()
        ]
    )


def _endpoint(work: Callable[[_Fields], object]) -> Callable[[Request], Awaitable[Response]]:
    def patiently(given: _Fields) -> object:
        with waiting_at_most(_PATIENCE_S):
            return work(given)

    async def endpoint(request: Request) -> Response:
        try:
            result = await run_in_threadpool(patiently, _Fields(await _given(request)))
        except PydiarError as error:
            status = next((code for kind, code in _STATUS.items() if isinstance(error, kind)), 500)
            return _Json({"error": str(error)}, status)
        return result if isinstance(result, Response) else _Json(result)

    return endpoint


class _Json(JSONResponse):
    def render(self, content: object) -> bytes:
        """In ASCII, since a path may hold bytes that are not text."""
        return json.dumps(content, allow_nan=False, separators=(",", ":")).encode()


async def _given(request: Request) -> Mapping[str, Any]:
    if request.method != "POST":
        return {**request.query_params, "range": request.headers.get("range", "")}
    body = b""
    async for part in request.stream():
        if len(body := body + part) > _LARGEST_BODY:
            raise InputError("the request is too long")
    try:
        given = json.loads(body)
    except (ValueError, RecursionError):
        given = None
    if not isinstance(given, dict):
        raise InputError("the request must be a JSON object")
    return given
