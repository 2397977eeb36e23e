"""The picked reviews of a place whose owner gave them a public address. It needs no sign-in, and opens no warehouse."""

from starlette.datastructures import FormData
from starlette.requests import Request
from starlette.responses import Response

from review_pipeline.access.content_policy import policy_for
from review_pipeline.app.routing import public
from review_pipeline.app.site import Site
from review_pipeline.outputs.showcase.content import FEED, STYLE_COUNT
from review_pipeline.outputs.showcase.files import read_published
from review_pipeline.queries.scope import NotFound

_FOR_ANY_SITE = {"Access-Control-Allow-Origin": "*", "Cross-Origin-Resource-Policy": "cross-origin"}


def feed(site: Site, request: Request, form: FormData) -> Response:
    key, name = request.path_params["key"], request.path_params["file"]
    if (content := read_published(site.home.reread(), key, name)) is None:
        raise NotFound("There is no such feed.")
    if name == FEED:
        return Response(content, headers=_FOR_ANY_SITE, media_type="application/json")
    # With frame-ancestors, browsers ignore X-Frame-Options.
    policy = policy_for(content.decode(), style_count=STYLE_COUNT, framed_by="*")
    return Response(content, headers=_FOR_ANY_SITE | policy, media_type="text/html")


ROUTES = [public("GET", "/feed/{key}/{file}", feed)]
