"""The report's own pages."""

from starlette.responses import Response

from review_pipeline.app.routing import get
from review_pipeline.app.visit import Visit


def first_page(visit: Visit) -> Response:
    return visit.redirect("/inbox")


ROUTES = [get("/", first_page)]
