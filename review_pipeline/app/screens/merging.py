"""Joining a place to the listing that Google has moved it to, and parting them again."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress

from starlette.responses import Response

from review_pipeline.actions.finding import Finder
from review_pipeline.actions.merging import group_warning, groups_left, merge_places, undo_merge
from review_pipeline.app.context import RequestContext
from review_pipeline.app.forms import blaming
from review_pipeline.app.routing import get, post
from review_pipeline.app.screens.places import asked_place
from review_pipeline.archive.merges import MERGES_FOLDER, Merges
from review_pipeline.common.errors import UserError, WarehouseError
from review_pipeline.common.problems import Problem, find_problem
from review_pipeline.config.home import Home
from review_pipeline.config.roles import Role
from review_pipeline.outputs.formats import listed
from review_pipeline.outputs.messages.audiences import paused_address_notes
from review_pipeline.queries.directory import UnknownLink, UnknownName

_ADD_IT = "Add the new listing first, with Add a place under Settings. Then type its name here."


def ask(context: RequestContext) -> Response:
    place_id = asked_place(context)
    if (successor := Merges(context.view.archive).successor(place_id)) != place_id:
        return context.redirect(f"/settings/places/{successor}")
    health = context.view.health([place_id])[place_id]
    advised = find_problem(health.problem, Problem.MERGE)
    return context.page(
        "settings/merge.html", place_id=place_id, advised_id=advised.values["new_id"] if advised else ""
    )


def confirm(context: RequestContext) -> Response:
    """Shows which listing was found, since a name may fit another than was meant. It changes nothing."""
    place_id = asked_place(context)
    with blaming("new"):
        if not context.text("new"):
            raise UserError("Give the new listing first.")
        try:
            new_id = Finder(context.home).identify(context.text("new"), may_buy=False)
        except UnknownName:
            raise UserError(f"None of your places has that name. {_ADD_IT}") from None
        except UnknownLink:
            raise UserError(f"That link holds no place id. {_ADD_IT}") from None
        if new_id == place_id:
            raise UserError("That is this very place. Give the listing that Google shows now.")
    return _question(context, place_id, new_id)


def _question(context: RequestContext, place_id: str, new_id: str) -> Response:
    warning = group_warning(context.home.settings, context.view.directory, place_id, new_id)
    return context.page("settings/merge_confirm.html", place_id=place_id, new_id=new_id, warning=warning)


def merge(context: RequestContext) -> Response:
    old_id = asked_place(context)
    new_id = context.view.directory.find(context.text("new"), may_be_new=True)
    warning = group_warning(context.home.settings, context.view.directory, old_id, new_id)
    if warning not in (None, context.text("warning")):
        return _question(context, old_id, new_id)  # The groups have changed since the page was shown.
    with _changing(context) as home:
        after = merge_places(home, context.view.archive, old_id, new_id).settings
    flash = f"{context.view.directory.name(old_id)} is merged with its new listing."
    if left := groups_left(home.settings, after, new_id):
        flash += f" That leaves {listed(left)}."
    flash = " ".join([flash, *paused_address_notes(home.settings, after, home.environment)])
    path = f"/settings/places/{new_id}"
    # The page of an id that neither the settings nor the tables know is there only after the run.
    is_there = new_id in context.view.directory.names or home.settings.entry_of(old_id)
    return context.redirect(path if is_there else "/settings/places", flash, (f"{path}/unmerge", {"old": old_id}))


def unmerge(context: RequestContext) -> Response:
    with _changing(context) as home:
        undo_merge(home, context.view.archive, context.text("old"), context.path["place_id"])
    return context.redirect("/settings/places", "The merge is undone. Each listing has the settings that it had.")


@contextmanager
def _changing(context: RequestContext) -> Iterator[Home]:
    with context.site.editing:
        context.view.archive.mark_format()
        with suppress(WarehouseError):  # Brings back any record that the archive lost, since they are numbered.
            context.view.mirror.reconcile_folders([MERGES_FOLDER])
        yield context.home.reread()
    context.refresh_tables()


ROUTES = [
    get("/settings/places/{place_id}/moved", ask, role=Role.OPERATOR),
    post("/settings/places/{place_id}/moved", confirm, ask, role=Role.OPERATOR),
    post("/settings/places/{place_id}/merge", merge, ask, role=Role.OPERATOR),
    post("/settings/places/{place_id}/unmerge", unmerge, role=Role.OPERATOR),
]
