"""The picked reviews of a place whose owner gave them a public address. It needs no sign-in, and opens no warehouse."""

from starlette.datastructures import FormData
from starlette.requests import Request
from starlette.responses import Response

from review_pipeline.app.routing import public
from review_pipeline.app.site import Site
from review_pipeline.outputs.showcase.content import FEED, POLICY
from review_pipeline.outputs.showcase.files import read_published
from review_pipeline.queries.scope import NotFound

_FOR_ANY_SITE = {
    "Access-Control-Allow-Origin": "*",
    "Cross-Origin-Resource-Policy": "cross-origin",
    "Content-Security-Policy": f"{POLICY}; frame-ancestors *",  # Browsers then ignore X-Frame-Options.
}


def feed(site: Site, request: Request, form: FormData) -> Response:
    key, name = request.path_params["key"], request.path_params["file"]
    if (content := read_published(site.home.reread(), key, name)) is None:
        raise NotFound("There is no such feed.")
    return Response(content, headers=_FOR_ANY_SITE, media_type="application/json" if name == FEED else "text/html")


ROUTES = [public("GET", "/feed/{key}/{file}", feed)]
