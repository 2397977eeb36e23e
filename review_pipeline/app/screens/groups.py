"""Groups of places: regions, brands or clients."""

from starlette.responses import Response

from review_pipeline.actions.brands import brand_fields, replacing_logo
from review_pipeline.actions.places import checked_place, set_group
from review_pipeline.actions.recipients import move_recipients
from review_pipeline.actions.shared_work import follow_rename
from review_pipeline.app.asking import group_at
from review_pipeline.app.brand_form import sent_logo
from review_pipeline.app.context import RequestContext
from review_pipeline.app.editing import Values, edited, shown
from review_pipeline.app.forms import blaming
from review_pipeline.app.routing import get, post
from review_pipeline.app.wording import PRESET_LABELS
from review_pipeline.common.errors import FieldErrors, UserError
from review_pipeline.config.group import Group
from review_pipeline.config.home import Home
from review_pipeline.config.logos import MAX_LOGO_BYTES
from review_pipeline.config.roles import Role
from review_pipeline.outputs.agency import read_agency
from review_pipeline.queries.brand import PLAIN, group_brand
from review_pipeline.queries.preset_notes import preset_notes
from review_pipeline.reviews.groups import group_folder_name, group_key
from review_pipeline.reviews.sites import business_of


def overview(context: RequestContext) -> Response:
    return context.page("settings/groups.html", agency=read_agency(context.view) if context.view.groups else None)


def group(context: RequestContext) -> Response:
    settings = context.home.settings
    current = _values(context, context.home)
    # A place's competitors, and its listings on other sites, follow it into its groups.
    businesses = (p for p in settings.places if business_of(p.place_id) == p.place_id)
    offered = (p.place_id for p in businesses if not p.competitor_of or p.place_id in current["members"])
    place_ids = sorted(
        offered, key=lambda key: (settings.tracked[key].competitor, context.view.directory.name(key).casefold())
    )
    return context.page(
        "settings/group.html",
        current=current,
        shown=shown(context, current),
        place_ids=place_ids,
        kinds={"": f"As under General: {PRESET_LABELS[settings.preset][0]}", **PRESET_LABELS},
        edited_brand=group_brand(context.home, str(current["name"])) if current["name"] else PLAIN,
        max_bytes=MAX_LOGO_BYTES,
    )


def save(context: RequestContext) -> Response:
    with context.site.editing, sent_logo(context, home := context.home.reread()) as logo:
        changes = edited(context, current := _values(context, home))
        old_name, values = str(current["name"]) or None, {**current, **changes}
        if not values["name"]:
            raise FieldErrors({"name": "Give the group a name."})
        with blaming("name"):
            (name,) = checked_place(place_id="unknown", groups=[values["name"]]).groups
        for other in home.settings.groups:
            if other != old_name and group_folder_name(other) == group_folder_name(name):
                raise FieldErrors({"name": f"There is a group called “{other}” already."})
        if not values["members"]:
            raise FieldErrors({"members": "Tick at least one place."})
        fields = {key: value for key, value in changes.items() if key not in ("name", "members")} | logo
        if not old_name:  # An earlier group of this name may have left an entry, whose brand is not this one's.
            fields = dict.fromkeys(Group.model_fields.keys() - {"name"}, "") | fields
        if old_name:
            home = move_recipients(home, old_name, name)
        try:
            updated = set_group(home, old_name, name, values["members"], fields)
        except UserError:
            if old_name:
                move_recipients(home, name, old_name)
            raise
        follow_rename(context.view, old_name, name)
    flash = " ".join(["Saved.", *preset_notes(home.settings, updated)])
    context.refresh_tables()
    return context.redirect("/settings/groups", flash)


def delete(context: RequestContext) -> Response:
    with context.site.editing, replacing_logo(home := context.home.reread(), None):
        name = str(_values(context, home)["name"])
        set_group(move_recipients(home, name, None), name, None, ())
        follow_rename(context.view, name, None)
    context.refresh_tables()
    return context.redirect("/settings/groups", f"The group {name} is deleted. Its places stay.")


def _values(context: RequestContext, home: Home) -> Values:
    settings = home.settings
    if "folder" not in context.path:
        return {"name": "", "members": [], "preset": "", "phone": "", "signature": "", "color": ""}
    name = group_at(context.path["folder"], settings.groups)
    members = [place.place_id for place in settings.places if group_key(name) in map(group_key, place.groups)]
    preset = settings.group_entry(name).preset or ""
    return {"name": name, "members": members, "preset": preset, **brand_fields(home, name)}


ROUTES = [
    get("/settings/groups", overview, role=Role.OPERATOR),
    get("/settings/groups/_new", group, role=Role.OPERATOR),
    post("/settings/groups/_new", save, group, role=Role.OPERATOR, max_bytes=MAX_LOGO_BYTES),
    get("/settings/groups/{folder}", group, role=Role.OPERATOR),
    post("/settings/groups/{folder}", save, group, role=Role.OPERATOR, max_bytes=MAX_LOGO_BYTES),
    post("/settings/groups/{folder}/delete", delete, group, role=Role.OPERATOR),
]
