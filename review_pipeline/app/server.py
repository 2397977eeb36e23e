"""The app, served from a thread on 127.0.0.1."""

import gc
import pkgutil
import socket
from collections.abc import Iterator
from contextlib import closing, contextmanager
from importlib import import_module
from threading import Thread

from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from review_pipeline.access.guard import HOST, guarded_server
from review_pipeline.app import assets, screens
from review_pipeline.app.routing import answer, failure_page
from review_pipeline.app.site import Site
from review_pipeline.common.errors import UserError
from review_pipeline.config.app_address import public_url
from review_pipeline.config.roles import Role

DEFAULT_PORT = 8300
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; font-src data:; "
        "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "Cache-Control": "no-store",
}


def listen(port: int | None = None) -> socket.socket:
    """Listens on the port. Without one it takes the usual port, or any free one if that is in use."""
    try:
        return socket.create_server((HOST, DEFAULT_PORT if port is None else port))
    except OSError:
        if port is None:
            return listen(0)
        raise UserError(f"Port {port} is in use. Choose another with --app-port.") from None


def url_of(listener: socket.socket) -> str:
    return f"http://{HOST}:{listener.getsockname()[1]}"


@contextmanager
def serving(site: Site, listener: socket.socket) -> Iterator[str]:
    """Serves the app until the block ends, and yields its secret link."""
    app = Starlette(routes=all_routes(), exception_handlers={HTTPException: _refuse})
    app.state.site = site
    server = guarded_server(
        app, site.accounts, _HEADERS, role=Role.VIEWER, routes=app.routes, public_url=public_url(site.home)
    )
    link = site.accounts.home_link(url_of(listener))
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


def _refuse(request: Request, error: Exception) -> Response:
    assert isinstance(error, HTTPException)
    title, text = "That could not be sent", error.detail
    if error.status_code in (404, 405):
        title, text = "There is nothing here", "The address may be mistyped, or out of date."
    return answer(lambda context: failure_page(context, error.status_code, title, text), request, role=Role.VIEWER)
