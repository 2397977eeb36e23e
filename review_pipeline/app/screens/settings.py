"""The home's own settings, its key, and where its messages go."""

from starlette.responses import Response

from review_pipeline.actions.configuring import has_key, save_key
from review_pipeline.actions.recipients import find_recipient, list_recipients, remove_recipient
from review_pipeline.app import choices
from review_pipeline.app.editing import edited, shown
from review_pipeline.app.forms import blaming
from review_pipeline.app.routing import get, post
from review_pipeline.app.visit import Visit
from review_pipeline.app.wording import KINDS
from review_pipeline.errors import UserError
from review_pipeline.outputs.messages.audiences import variable_of
from review_pipeline.outputs.messages.sample import send_sample

_NAMES = ("preset", "timezone", "monthly_budget_usd", "daily_watch", "weekly_summary")


def general(visit: Visit) -> Response:
    current = choices.current_settings(visit.home, *_NAMES)
    return visit.page(
        "settings/general.html",
        current=current,
        shown=shown(visit, current),
        kinds=KINDS,
        zones=choices.zones(),
        has_key=has_key(visit.home),
        daily_usd=choices.daily_watch_usd(visit.home),
    )


def save(visit: Visit) -> Response:
    with visit.site.editing:
        changes = edited(visit, choices.current_settings(visit.home.reread(), *_NAMES))
        choices.save_settings(visit, changes)
    if changes.keys() & {"preset", "timezone"}:
        visit.refresh_tables()
    return visit.redirect("/settings/general", "Saved.")


def replace_key(visit: Visit) -> Response:
    with blaming("key"):
        save_key(visit.home, visit.text("key"))
    return visit.redirect("/settings/general", "The key works, and is saved.")


def messages(visit: Visit) -> Response:
    audiences = {variable_of(name): name for name in visit.home.settings.groups} | {variable_of(None): "Every place"}
    return visit.page("settings/messages.html", recipients=list_recipients(visit.home), audiences=audiences)


def add_address(visit: Visit) -> Response:
    choices.add_tested_address(visit)
    return visit.redirect("/settings/messages", "A sample is on its way, and the address is saved.")


def test_address(visit: Visit) -> Response:
    variable, address = find_recipient(visit.home, visit.text("id"))
    groups = {variable_of(name): name for name in (None, *visit.home.settings.groups)}
    if variable not in groups:
        raise UserError("That address is for a group that no longer exists.")
    send_sample(visit.home, address, groups[variable])
    return visit.redirect("/settings/messages", "A sample is on its way.")


def remove_address(visit: Visit) -> Response:
    remove_recipient(visit.home, visit.text("id"))
    return visit.redirect(visit.text("back") or "/settings/messages", "The address is removed.")


ROUTES = [
    get("/settings/general", general),
    post("/settings/general", save, general),
    post("/settings/key", replace_key, general),
    get("/settings/messages", messages),
    post("/settings/messages", add_address, messages),
    post("/settings/messages/test", test_address, messages),
    post("/settings/messages/remove", remove_address, messages),
]
