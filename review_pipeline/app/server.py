"""The app, served from a thread."""

import errno
import gc
import pkgutil
import socket
from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import partial
from importlib import import_module
from threading import Thread

from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response
from starlette.routing import Route

from review_pipeline.access.guard import HOST, guarded_server
from review_pipeline.app import assets, screens
from review_pipeline.app.routing import answer, failure_page
from review_pipeline.app.site import Site
from review_pipeline.common.errors import UserError
from review_pipeline.config.app_address import DEFAULT_PORT, public_url, record_local_url
from review_pipeline.config.roles import Role

_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; font-src data:; "
        "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "Cache-Control": "no-store",
}


def listen(port: int | None = None, host: str = HOST, *, is_public: bool = False) -> socket.socket:
    """Listens on the port, or else the usual one. If that is in use, an app that no proxy expects takes a free one."""
    if host != HOST and not is_public:
        raise UserError(
            f"The app listens only on {HOST} unless it has a public address, since sign-ins would cross the network "
            "unencrypted. Put an HTTPS proxy in front and give --public-url: see docs/running.md."
        )
    wanted = DEFAULT_PORT if port is None else port
    try:
        return socket.create_server((host, wanted), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        if port is None and not is_public:
            return listen(0)
        if error.errno == errno.EADDRINUSE:
            raise UserError(f"Port {wanted} is in use. Choose another with --app-port.") from None
        raise UserError(f"Cannot listen on {host}, port {wanted}. Check --app-host and --app-port.") from None


@contextmanager
def serving(site: Site, listener: socket.socket) -> Iterator[str]:
    """Serves the app until the block ends, and yields the home's own link, which works on this computer only."""
    record_local_url(site.home, local_url := f"http://{HOST}:{listener.getsockname()[1]}")
    app = Starlette(routes=all_routes(), exception_handlers={HTTPException: _refuse})
    app.state.site = site
    server = guarded_server(
        app, site.accounts, _HEADERS, role=Role.VIEWER, routes=app.routes, public_url=public_url(site.home)
    )
    link = site.accounts.home_link(local_url)
    thread = Thread(target=server.run, args=([listener],), daemon=True)
    gc.freeze()  # Else every few pages of a large home wait while the collector goes through all that is imported.
    thread.start()
    with closing(site):
        try:
            yield link
        finally:
            server.should_exit = True
            thread.join()
            gc.unfreeze()


def all_routes() -> list[Route]:
    modules = (import_module(f"{screens.__name__}.{each.name}") for each in pkgutil.iter_modules(screens.__path__))
    return [route for module in (assets, *modules) for route in module.ROUTES]


async def _refuse(request: Request, error: Exception) -> Response:
    assert isinstance(error, HTTPException)
    if request.method not in ("GET", "POST"):  # No browser shows the answer to any other.
        return PlainTextResponse(error.detail, error.status_code, error.headers)
    title, text = "That could not be sent", error.detail
    if error.status_code in (404, 405):
        title, text = "There is nothing here", "The address may be mistyped, or out of date."
    page = partial(failure_page, status=error.status_code, title=title, text=text)
    return await run_in_threadpool(answer, page, request, role=Role.VIEWER)
