"""Lets in only requests that come from the printed link."""

import re
import secrets
from urllib.parse import urlencode

from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection
from starlette.responses import PlainTextResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

_OWN_HOST = re.compile(r"(127\.0\.0\.1|localhost)(:[0-9]{1,5})?")
_HEADERS = {
    "Cache-Control": "no-store",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",  # With none at all, some browsers send `Origin: null`.
    "X-Content-Type-Options": "nosniff",
    "X-Frame-Options": "DENY",
}


class Guard:
    """Every request carries the token. A cookie would also go to other servers on this machine."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app
        self.token = secrets.token_urlsafe(24)
        self.ticket: str | None = None

    def new_ticket(self) -> str:
        """Leads to the token once. Other users can read the command line that starts a browser."""
        self.ticket = secrets.token_urlsafe(24)
        return self.ticket

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        await (self._instead(HTTPConnection(scope)) or self._app)(scope, receive, with_headers)

    def _instead(self, request: HTTPConnection) -> Response | None:
        host = request.headers.get("host", "")
        own = f"http://{host}"
        if not _OWN_HOST.fullmatch(host) or request.headers.get("origin", own) != own:
            return PlainTextResponse("This app answers only its own pages.", 403)
        if _is(request.query_params.get("token"), self.token):
            return None
        if _is(request.query_params.get("ticket"), self.ticket):
            self.ticket = None
            return RedirectResponse(f"/?{urlencode({'token': self.token})}", 303)
        return PlainTextResponse("Open the link that `pydiar review` printed.", 403)


def _is(given: str | None, secret: str | None) -> bool:
    return bool(given and secret and secrets.compare_digest(given.encode(), secret.encode()))
