"""The pages of someone who is not signed in. They tell nothing of the home."""

from functools import cache
from importlib.resources import files
from typing import Literal

import jinja2
from starlette.responses import HTMLResponse, Response

Kind = Literal["home link", "signed out", "welcome", "dead link", "sent", "too many"]
_STATUS = {"welcome": 200, "sent": 200, "too many": 429}
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; style-src 'unsafe-inline'; img-src data:; form-action 'self'; base-uri 'none'"
    ),
    "Cache-Control": "no-store",
    "Referrer-Policy": "strict-origin",  # The page's address may hold a link's code.
}


def sign_in_page(kind: Kind, **values: object) -> Response:
    return HTMLResponse(_template().render(values, kind=kind), _STATUS.get(kind, 403), _HEADERS)


@cache
def _template() -> jinja2.Template:
    return jinja2.Environment(autoescape=True).from_string((files(__package__) / "page.html").read_text("utf-8"))
