"""Groups of places: regions, brands or clients."""

from starlette.responses import Response

from review_pipeline.actions.places import checked_place, set_group
from review_pipeline.actions.recipients import move_recipients
from review_pipeline.app.editing import Values, edited, shown
from review_pipeline.app.forms import blaming
from review_pipeline.app.routing import get, post
from review_pipeline.app.visit import NotFound, Visit
from review_pipeline.errors import FieldErrors
from review_pipeline.reviews.groups import group_folder_name, group_key
from review_pipeline.settings import Settings


def overview(visit: Visit) -> Response:
    return visit.page("settings/groups.html", folder_of=group_folder_name)


def group(visit: Visit) -> Response:
    settings = visit.home.settings
    current = _values(visit, settings)
    # A competitor of a place follows it into its groups.
    offered = (p.place_id for p in settings.places if not p.competitor_of or p.place_id in current["members"])
    place_ids = sorted(
        offered, key=lambda key: (settings.tracked[key].competitor, visit.directory.name(key).casefold())
    )
    return visit.page("settings/group.html", current=current, shown=shown(visit, current), place_ids=place_ids)


def save(visit: Visit) -> Response:
    with visit.site.editing:
        home = visit.home.reread()
        current = _values(visit, home.settings)
        old_name, values = str(current["name"]) or None, {**current, **edited(visit, current)}
        if not values["name"]:
            raise FieldErrors({"name": "Give the group a name."})
        with blaming("name"):
            (name,) = checked_place(place_id="unknown", groups=[values["name"]]).groups
        for other in home.settings.groups:
            if other != old_name and group_folder_name(other) == group_folder_name(name):
                raise FieldErrors({"name": f"There is a group called “{other}” already."})
        if not values["members"]:
            raise FieldErrors({"members": "Tick at least one place."})
        if old_name:
            home = move_recipients(home, old_name, name)
        set_group(home, old_name, name, values["members"])
    visit.refresh_tables()
    return visit.redirect("/settings/groups", "Saved.")


def delete(visit: Visit) -> Response:
    with visit.site.editing:
        home = visit.home.reread()
        name = str(_values(visit, home.settings)["name"])
        set_group(move_recipients(home, name, None), name, None, ())
    visit.refresh_tables()
    return visit.redirect("/settings/groups", f"The group {name} is deleted. Its places stay.")


def _values(visit: Visit, settings: Settings) -> Values:
    if "folder" not in visit.path:
        return {"name": "", "members": []}
    for name in settings.groups:
        if group_folder_name(name) == visit.path["folder"]:
            members = [place.place_id for place in settings.places if group_key(name) in map(group_key, place.groups)]
            return {"name": name, "members": members}
    raise NotFound("This group was renamed or deleted.")


ROUTES = [
    get("/settings/groups", overview),
    get("/settings/groups/_new", group),
    post("/settings/groups/_new", save, group),
    get("/settings/groups/{folder}", group),
    post("/settings/groups/{folder}", save, group),
    post("/settings/groups/{folder}/delete", delete, group),
]
