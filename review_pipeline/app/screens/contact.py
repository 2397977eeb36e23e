"""The phone, email and signature that a business's drafts carry."""

from starlette.responses import Response

from review_pipeline.actions.contact import save_contact
from review_pipeline.app.context import RequestContext
from review_pipeline.app.editing import edited, shown
from review_pipeline.app.routing import get, post
from review_pipeline.config.home import Home
from review_pipeline.config.roles import Role


def editor(context: RequestContext) -> Response:
    place_id = context.view.own_place(context.path["place_id"])
    current, back = _values(context.home, place_id), context.text("back") or context.query.get("back", "")
    return context.page(
        "settings/contact.html", place_id=place_id, current=current, fields=shown(context, current) | {"back": back}
    )


def save(context: RequestContext) -> Response:
    place_id = context.view.own_place(context.path["place_id"])
    with context.site.editing:
        home = context.home.reread()
        save_contact(home, place_id, edited(context, _values(home, place_id)))
    back = context.text("back") or (f"/settings/places/{place_id}" if context.is_operator else "/inbox")
    return context.redirect(back, "Saved. Your drafts now carry it.")


def _values(home: Home, place_id: str) -> dict[str, str]:
    return {name: value or "" for name, value in home.settings.contact_of(place_id)}


ROUTES = [
    get("/settings/places/{place_id}/contact", editor, role=Role.OWNER),
    post("/settings/places/{place_id}/contact", save, editor, role=Role.OWNER),
]
