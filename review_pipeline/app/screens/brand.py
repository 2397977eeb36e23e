"""The editor of a brand, which a group's own owner may use, and the style sheet of a brand's colour."""

import re

from starlette.responses import Response

from review_pipeline.actions.brands import brand_fields, save_brand
from review_pipeline.app.asking import group_at
from review_pipeline.app.brand_form import sent_logo
from review_pipeline.app.context import RequestContext
from review_pipeline.app.editing import edited, shown
from review_pipeline.app.routing import get, post
from review_pipeline.config.logos import MAX_LOGO_BYTES
from review_pipeline.config.roles import Role
from review_pipeline.outputs.palette import Palette
from review_pipeline.queries.brand import group_brand
from review_pipeline.queries.scope import NotFound
from review_pipeline.reviews.groups import group_folder_name


def first_editor(context: RequestContext) -> Response:
    """The home's brand for the operator, and for anyone else that of their first group."""
    if context.is_operator:
        return editor(context)
    if not (names := list(context.view.groups)):
        raise NotFound("Your group was renamed or deleted.")
    return context.redirect(f"/settings/brand/{group_folder_name(names[0])}")


def editor(context: RequestContext) -> Response:
    group = _group(context)
    current, others = brand_fields(context.home, group), () if context.is_operator else context.view.groups
    return context.page(
        "settings/brand.html",
        group=group,
        current=current,
        shown=shown(context, current),
        edited_brand=group_brand(context.home, group),
        others={name: group_folder_name(name) for name in others if name != group},
        max_bytes=MAX_LOGO_BYTES,
    )


def save(context: RequestContext) -> Response:
    group = _group(context)
    with context.site.editing, sent_logo(context, home := context.home.reread()) as logo:
        save_brand(home, group, edited(context, brand_fields(home, group)) | logo)
    context.refresh_tables()
    return context.redirect(context.request.url.path, "Saved.")


def style_sheet(context: RequestContext) -> Response:
    """The policy allows no style within a page. The colour comes in the address, so this tells of no group."""
    color = context.query.get("color", "")
    palette = Palette.of(f"#{color}" if re.fullmatch("[0-9a-f]{6}", color) else None)
    return Response(palette.css, headers={"Cache-Control": "private, max-age=86400"}, media_type="text/css")


def _group(context: RequestContext) -> str | None:
    return group_at(context.path["folder"], context.view.groups) if "folder" in context.path else None


ROUTES = [
    get("/app.brand.css", style_sheet, role=Role.VIEWER),
    get("/settings/brand", first_editor, role=Role.OWNER),
    post("/settings/brand", save, editor, role=Role.OPERATOR, max_bytes=MAX_LOGO_BYTES),
    get("/settings/brand/{folder}", editor, role=Role.OWNER),
    post("/settings/brand/{folder}", save, editor, role=Role.OWNER, max_bytes=MAX_LOGO_BYTES),
]
