"""Lets in a browser with a session, or a script with the secret, and refuses whatever another site's page sends."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from urllib.parse import quote, urlencode

import uvicorn
from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection
from starlette.responses import PlainTextResponse, Response
from starlette.routing import BaseRoute, Match, Route
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from review_pipeline.access.accounts import SECRET_PARAMETER, Accounts
from review_pipeline.access.caller import Caller
from review_pipeline.access.pages import sign_in_page
from review_pipeline.config.roles import Role
from review_pipeline.config.users import HOME_OWNER

HOST = "127.0.0.1"
# Any port, so that a tunnel works. What matters is that no other site's name can be pointed at us.
_LOOPBACK = re.compile(r"(127\.0\.0\.1|localhost)(:\d{1,5})?")
_HEADERS = {
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",  # Under no-referrer, browsers withhold the Origin of our own forms.
    "X-Content-Type-Options": "nosniff",
    "X-Frame-Options": "DENY",
}
_AT_PUBLIC_ADDRESS = {"Strict-Transport-Security": "max-age=31536000"}
_POLICY_VIOLATION = 1008  # A websocket's closing code.


class PublicRoute(Route):
    """A route that answers without a sign-in. Another site's page may read it, but may send no form to it."""


def guarded_server(
    app: ASGIApp,
    accounts: Accounts,
    headers: Mapping[str, str],
    *,
    role: Role = Role.OPERATOR,
    routes: Sequence[BaseRoute] = (),
    public_url: str | None = None,
) -> uvicorn.Server:
    """The one way to serve anything. It lets in users of at least `role`, and anyone to a PublicRoute of `routes`.

    `headers` are added to each answer that lacks them.
    """
    public_routes = [route for route in routes if isinstance(route, PublicRoute)]
    configuration = uvicorn.Config(
        _Guard(app, accounts, {**_HEADERS, **headers}, role, public_routes, public_url),
        lifespan="off",
        log_level="error",
        access_log=False,  # Links hold secrets.
        proxy_headers=bool(public_url),  # Believed only from 127.0.0.1, or from FORWARDED_ALLOW_IPS.
        server_header=False,
        timeout_graceful_shutdown=5,
    )
    return uvicorn.Server(configuration)


@dataclass(frozen=True)
class _Guard:
    app: ASGIApp
    accounts: Accounts
    headers: Mapping[str, str]
    role: Role
    public_routes: Sequence[PublicRoute]
    public_url: str | None

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in {**self.headers, **(_AT_PUBLIC_ADDRESS if caller.is_public else {})}.items():
                    headers.setdefault(name, value)
            await send(message)

        connection = HTTPConnection(scope)
        scope["caller"] = caller = Caller(connection, self.accounts, self.public_url)
        if scope["type"] == "http":
            await (self._own_answer(connection, caller) or self.app)(scope, receive, send_with_headers)
        elif self._own_answer(connection, caller):
            await send({"type": "websocket.close", "code": _POLICY_VIOLATION})
        else:
            await self._serve_websocket(connection, receive, send)

    async def _serve_websocket(self, connection: HTTPConnection, receive: Receive, send: Send) -> None:
        """A websocket can outlast its session or its user's role, so each message is checked, in both directions."""

        def is_allowed() -> bool:
            user = Caller(connection, self.accounts, self.public_url).user
            return bool(user and user.role >= self.role)

        async def receive_if_allowed() -> Message:
            message = await receive()
            return message if is_allowed() else {"type": "websocket.disconnect", "code": _POLICY_VIOLATION}

        async def send_if_allowed(message: Message) -> None:
            if is_allowed():
                await send(message)

        await self.app(connection.scope, receive_if_allowed, send_if_allowed)

    def _own_answer(self, connection: HTTPConnection, caller: Caller) -> Response | None:
        """A refusal or a sign-in. None lets the request through."""
        host, only_reads = connection.headers.get("host", ""), connection.scope.get("method") in ("GET", "HEAD")
        is_open = any(route.matches(connection.scope)[0] is Match.FULL for route in self.public_routes)
        origin = self.public_url if caller.is_public else _LOOPBACK.fullmatch(host) and f"http://{host}"
        if origin and is_open and only_reads:
            return None
        if not origin or _is_foreign(connection, origin, needs_origin=not (only_reads or caller.is_script)):
            return PlainTextResponse("This address answers only its own pages.", 403)
        given = connection.query_params.get(SECRET_PARAMETER, "")
        if only_reads and caller.is_local and self.accounts.is_secret(given):
            return caller.sign_in(HOME_OWNER)
        if is_open or (caller.user and caller.user.role >= self.role):
            return None
        if caller.user:
            return PlainTextResponse("This is open only to an owner of every place.", 403)
        if caller.is_local and not (self.public_routes and self.accounts.users.exist()):
            return sign_in_page("home link")
        return sign_in_page("signed out", next=_address(connection) if only_reads else "/", is_local=caller.is_local)


def _is_foreign(connection: HTTPConnection, ours: str, *, needs_origin: bool) -> bool:
    headers = connection.headers
    if (origin := headers.get("origin")) != ours and (origin or needs_origin):
        return True
    # An image or a frame on another port's page brings our cookie and no Origin. Only a link may lead here from there.
    return headers.get("sec-fetch-site") in ("same-site", "cross-site") and headers.get("sec-fetch-dest") != "document"


def _address(connection: HTTPConnection) -> str:
    """The path and query that were asked for, without any secret."""
    query = urlencode([item for item in connection.query_params.multi_items() if item[0] != SECRET_PARAMETER])
    return quote(connection.scope["path"]) + (query and f"?{query}")
