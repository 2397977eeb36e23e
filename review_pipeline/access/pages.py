"""The pages of someone who is not signed in. They tell nothing of the home."""

from functools import cache
from importlib.resources import files
from typing import Literal

import jinja2
from starlette.responses import HTMLResponse, Response

from review_pipeline.access.content_policy import policy_for

Kind = Literal["home link", "signed out", "welcome", "dead link", "sent", "too many"]
_STATUS = {"welcome": 200, "sent": 200, "too many": 429}
_HEADERS = {
    "Cache-Control": "no-store",
    "Referrer-Policy": "strict-origin",  # The page's address may hold a link's code.
}


def sign_in_page(kind: Kind, **values: object) -> Response:
    page = _template().render(values, kind=kind)
    return HTMLResponse(page, _STATUS.get(kind, 403), _HEADERS | policy_for(page))


@cache
def _template() -> jinja2.Template:
    return jinja2.Environment(autoescape=True).from_string((files(__package__) / "page.html").read_text("utf-8"))
