"""The home's own settings, its key, and where its messages go."""

from urllib.parse import urlsplit

from starlette.responses import Response

from review_pipeline.actions.configuring import has_key, save_key
from review_pipeline.actions.recipients import find_recipient, list_recipients, remove_recipient
from review_pipeline.app import choices
from review_pipeline.app.context import RequestContext
from review_pipeline.app.editing import edited, shown
from review_pipeline.app.forms import blaming
from review_pipeline.app.routing import get, post
from review_pipeline.app.wording import PRESET_LABELS
from review_pipeline.common.errors import UserError
from review_pipeline.config.app_address import public_url
from review_pipeline.config.roles import Role
from review_pipeline.outputs.messages.audiences import variable_of
from review_pipeline.outputs.messages.sample import send_sample

_NAMES = ("preset", "timezone", "monthly_budget_usd", "daily_watch", "weekly_summary")


def general(context: RequestContext) -> Response:
    current = choices.current_settings(context.home, *_NAMES)
    return context.page(
        "settings/general.html",
        current=current,
        shown=shown(context, current),
        kinds=PRESET_LABELS,
        zones=choices.zones(),
        has_key=has_key(context.home),
        daily_usd=choices.daily_watch_usd(context.home),
        tunnel=_tunnel_to_dagster(context),
    )


def _tunnel_to_dagster(context: RequestContext) -> str | None:
    """On a server, the command that makes the link to Dagster work on the reader's computer."""
    url, dagster = public_url(context.home), urlsplit(context.site.dagster_url)
    return url and f"ssh -L {dagster.port}:{dagster.netloc} {urlsplit(url).hostname}"


def save(context: RequestContext) -> Response:
    with context.site.editing:
        changes = edited(context, choices.current_settings(context.home.reread(), *_NAMES))
        choices.save_settings(context, changes)
    if changes.keys() & {"preset", "timezone"}:
        context.refresh_tables()
    return context.redirect("/settings/general", "Saved.")


def replace_key(context: RequestContext) -> Response:
    with blaming("key"):
        save_key(context.home, context.text("key"))
    return context.redirect("/settings/general", "The key works, and is saved.")


def messages(context: RequestContext) -> Response:
    audiences = {variable_of(name): name for name in context.home.settings.groups} | {variable_of(None): "Every place"}
    return context.page("settings/messages.html", recipients=list_recipients(context.home), audiences=audiences)


def add_address(context: RequestContext) -> Response:
    choices.add_tested_address(context)
    return context.redirect("/settings/messages", "A sample is on its way, and the address is saved.")


def test_address(context: RequestContext) -> Response:
    variable, address = find_recipient(context.home, context.text("id"))
    groups = {variable_of(name): name for name in (None, *context.home.settings.groups)}
    if variable not in groups:
        raise UserError("That address is for a group that no longer exists.")
    send_sample(context.home, address, groups[variable])
    return context.redirect("/settings/messages", "A sample is on its way.")


def remove_address(context: RequestContext) -> Response:
    remove_recipient(context.home, context.text("id"))
    return context.redirect(context.text("back") or "/settings/messages", "The address is removed.")


ROUTES = [
    get("/settings/general", general, role=Role.OPERATOR),
    post("/settings/general", save, general, role=Role.OPERATOR),
    post("/settings/key", replace_key, general, role=Role.OPERATOR),
    get("/settings/messages", messages, role=Role.OPERATOR),
    post("/settings/messages", add_address, messages, role=Role.OPERATOR),
    post("/settings/messages/test", test_address, messages, role=Role.OPERATOR),
    post("/settings/messages/remove", remove_address, messages, role=Role.OPERATOR),
]
