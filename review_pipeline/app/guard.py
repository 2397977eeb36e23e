"""Who may use the app: a browser on this machine that has opened the secret link."""

import hashlib
import re
import secrets
from pathlib import Path

from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import HTMLResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from review_pipeline.files import write_privately

SECRET_PARAMETER = "token"
# Any port, so that a tunnel works. What matters is that no other site's name can be pointed at us.
_OUR_HOST = re.compile(r"(127\.0\.0\.1|localhost)(:\d{1,5})?")
_COOKIE_SECONDS = 365 * 86_400
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; font-src data:; "
        "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "Cache-Control": "no-store",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",  # Under no-referrer, browsers withhold the Origin of our own forms.
    "X-Content-Type-Options": "nosniff",
}


def read_secret(path: Path) -> str:
    """It lasts, so that a bookmark works after a restart. Deleting the file signs every browser out."""
    if not path.exists() or not re.fullmatch(rb"[\w-]{43}", path.read_bytes()):
        write_privately(path, secrets.token_urlsafe(32).encode())
    return path.read_text()


def cookie_name(secret: str) -> str:
    """Browsers share cookies between ports, so each home's has a name of its own."""
    return f"review_pipeline_{hashlib.sha256(secret.encode()).hexdigest()[:8]}"


class Guard:
    def __init__(self, app: ASGIApp, secret: str, locked_page: str, public_paths: frozenset[str]) -> None:
        self._app, self._secret, self._locked_page, self._public_paths = app, secret, locked_page, public_paths

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in _HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        await (self._answer_at_the_door(Request(scope)) or self._app)(scope, receive, send_with_headers)

    def _answer_at_the_door(self, request: Request) -> Response | None:
        host, origin = request.headers.get("host", ""), request.headers.get("origin")
        only_reads = request.method in ("GET", "HEAD")
        if not _OUR_HOST.fullmatch(host) or (origin != f"http://{host}" and (origin or not only_reads)):
            return Response("This app answers only its own pages, at 127.0.0.1.", 403, media_type="text/plain")
        if only_reads and self._is_secret(request.query_params.get(SECRET_PARAMETER)):
            response = RedirectResponse("/", 303)
            response.set_cookie(cookie_name(self._secret), self._secret, _COOKIE_SECONDS, httponly=True)
            return response
        if self._is_secret(request.cookies.get(cookie_name(self._secret))):
            return None
        return None if request.scope["path"] in self._public_paths else HTMLResponse(self._locked_page, 403)

    def _is_secret(self, given: str | None) -> bool:
        return secrets.compare_digest((given or "").encode(errors="replace"), self._secret.encode())
