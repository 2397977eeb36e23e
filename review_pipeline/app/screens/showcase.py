"""Picking the reviews that a business shows on its website."""

from starlette.responses import HTMLResponse, Response

from review_pipeline.access.content_policy import policy_for
from review_pipeline.actions import showcase as actions
from review_pipeline.app.context import RequestContext
from review_pipeline.app.paging import searched
from review_pipeline.app.routing import get, post
from review_pipeline.config.app_address import public_url
from review_pipeline.config.roles import Role
from review_pipeline.outputs.showcase import content
from review_pipeline.outputs.showcase.files import public_address
from review_pipeline.queries.showcase import read_candidates, read_showcase
from review_pipeline.queries.team import Team

_PAGE_SIZE = 15


def showcase(context: RequestContext) -> Response:
    found = read_showcase(context.view, context.path["place_id"])
    candidates = read_candidates(context.view, found.place_id) if context.may(Role.OWNER) else []
    picked = {pick.review.review_id for pick in found.picks if pick.review}
    others = [each for each in candidates if each.review.review_id not in picked]
    page = searched(context, others, lambda each: f"{each.review.author_title} {each.review.review_text}", _PAGE_SIZE)
    return context.page(
        "outreach/showcase.html",
        place_id=found.place_id,
        showcase=found,
        candidates={each.review.review_id: each for each in candidates},
        page=page,
        content=content,
        team=Team(context.view),
        no_rating=actions.NO_RATING,
        snippet=content.files_of(found)[content.SNIPPET].decode(),
        is_on_server=bool(public_url(context.home)),
        feed_address=public_address(context.home, found, content.FEED),
        page_address=public_address(context.home, found, content.PAGE),
    )


def preview(context: RequestContext) -> Response:
    page = _file(context, content.PAGE).decode()
    return HTMLResponse(page, headers=policy_for(page, style_count=content.STYLE_COUNT))


def feed(context: RequestContext) -> Response:
    return Response(_file(context, content.FEED), media_type="application/json")


def change(context: RequestContext) -> Response:
    """Every form of the page is sent to its own address, so that the search and the page's number stay."""
    view, place_id = context.view, context.view.require(context.path["place_id"])
    if code := context.text("pick"):
        ticks = {"has_consent": bool(context.text("consent")), "has_full_name": bool(context.text("full_name"))}
        actions.pick(view, place_id, code, **ticks)
        flash = "Picked. A copy that you pasted earlier does not have it."
    elif is_public := context.text("public"):
        actions.publish(view, place_id, is_public=is_public == "on")
        flash = "Your picks now have a public address." if is_public == "on" else "The public address no longer works."
    else:
        actions.unpick(view, place_id, context.text("unpick"))
        flash = "Unpicked. If you pasted a copy into your website, paste it again."
    return context.redirect(f"/showcase/{place_id}?{context.request.url.query}".rstrip("?"), flash)


def _file(context: RequestContext, name: str) -> bytes:
    return content.files_of(read_showcase(context.view, context.path["place_id"]))[name]


ROUTES = [
    get("/showcase/{place_id}", showcase, role=Role.VIEWER),
    get("/showcase/{place_id}/preview", preview, role=Role.VIEWER),
    get("/showcase/{place_id}/feed.json", feed, role=Role.VIEWER),
    post("/showcase/{place_id}", change, showcase, role=Role.OWNER),
]
