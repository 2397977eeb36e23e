"""Recording what the owner changed about a complaint."""

from starlette.responses import Response

from review_pipeline.actions import fixes as actions
from review_pipeline.app.asking import asked, typed_day
from review_pipeline.app.context import RequestContext
from review_pipeline.app.routing import get, post
from review_pipeline.config.roles import Role
from review_pipeline.queries.fixes import fixes_of


def fixes(context: RequestContext) -> Response:
    """The form for any of a place's complaints, and every fix so far."""
    view = context.view
    place_id = view.own_place(context.path["place_id"])
    return context.page(
        "fixes/list.html",
        place_id=place_id,
        place_name=view.directory.own[place_id],
        themes=actions.fixable_themes(view, place_id),
        theme_id=asked(context, "theme"),
        fixes=fixes_of(view, place_id),
    )


def add(context: RequestContext) -> Response:
    place_id = context.view.own_place(context.path["place_id"])
    change = actions.add_fix(context.view, place_id, context.text("theme"), context.text("words"), typed_day(context))
    back = context.text("back") or f"/fixes/{place_id}"
    undo = "/fixes/remove", {"fix": change.fix_id, "back": back}
    return context.redirect(back, "Recorded. This complaint is now counted before and since.", undo)


def remove(context: RequestContext) -> Response:
    is_back = bool(context.text("undo"))
    place_id, change = actions.remove_fix(context.view, context.text("fix"), is_removed=not is_back)
    back = context.text("back") or f"/fixes/{place_id}"
    if is_back:
        return context.redirect(back, "The fix is recorded again.")
    undo = "/fixes/remove", {"fix": change.fix_id, "back": back, "undo": "1"}
    return context.redirect(back, f"Removed the fix: {change.description}", undo)


ROUTES = [
    post("/fixes/remove", remove, role=Role.MANAGER),
    get("/fixes/{place_id}", fixes, role=Role.VIEWER),
    post("/fixes/{place_id}", add, fixes, role=Role.MANAGER),
]
