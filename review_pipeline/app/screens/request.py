"""Asking for reviews: the link, the cards, the wording, and what came of it."""

from starlette.responses import HTMLResponse, Response

from review_pipeline.access.content_policy import policy_for
from review_pipeline.actions import asking as actions
from review_pipeline.app.asking import typed_day
from review_pipeline.app.context import RequestContext
from review_pipeline.app.routing import get, post
from review_pipeline.config.roles import Role
from review_pipeline.outputs import request as kit
from review_pipeline.queries.asking import read_asking
from review_pipeline.queries.scope import NotFound


def request(context: RequestContext) -> Response:
    asking = read_asking(context.view, context.path["place_id"])
    return context.page(
        "outreach/request.html", place_id=asking.place_id, asking=asking, kit=kit, where_to_find=actions.WHERE_TO_FIND
    )


def cards(context: RequestContext) -> Response:
    asking = read_asking(context.view, context.path["place_id"])
    language, sheet = context.query.get("language", "en"), context.query.get("sheet", "counter")
    if language not in kit.WORDINGS or sheet not in kit.SHEETS:
        raise NotFound("There are no such cards.")
    if not asking.link:
        return context.redirect(f"/request/{asking.place_id}")
    page = kit.cards_page(context.view, asking, [language], [sheet])
    return HTMLResponse(page, headers=policy_for(page, script=kit.PRINT_SCRIPT))


def qr_code(context: RequestContext) -> Response:
    asking = read_asking(context.view, context.path["place_id"])
    if not asking.link:
        return context.redirect(f"/request/{asking.place_id}")
    return Response(kit.qr_png(asking.link), media_type="image/png")


def save_link(context: RequestContext) -> Response:
    place_id, link = context.path["place_id"], context.text("link")
    actions.save_link(context.view, place_id, link)
    flash = "Saved. The cards and the wording now use your link." if link else "No pasted link is used."
    return context.redirect(f"/request/{place_id}", flash)


def start(context: RequestContext) -> Response:
    place_id = context.view.require(context.path["place_id"])
    change, back = actions.start_asking(context.view, place_id, typed_day(context)), f"/request/{place_id}"
    undo = "/fixes/remove", {"fix": change.fix_id, "back": back}
    return context.redirect(back, "Recorded. Reviews are now counted before and since.", undo)


ROUTES = [
    get("/request/{place_id}", request, role=Role.VIEWER),
    get("/request/{place_id}/cards", cards, role=Role.VIEWER),
    get("/request/{place_id}/qr.png", qr_code, role=Role.VIEWER),
    post("/request/{place_id}/link", save_link, request, role=Role.MANAGER),
    post("/request/{place_id}/start", start, request, role=Role.MANAGER),
]
