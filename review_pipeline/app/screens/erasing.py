"""Erasing a reviewer at their request: finding them, asking, and the receipts."""

from starlette.responses import Response

from review_pipeline.actions.erasing import affected_places
from review_pipeline.app.context import RequestContext
from review_pipeline.app.routing import get, post
from review_pipeline.common.errors import FieldErrors
from review_pipeline.config.roles import Role
from review_pipeline.outputs.erasing import exports_of
from review_pipeline.queries.erasures import WHAT_GOES, WHAT_IS_DELETED, read_receipts, unfinished
from review_pipeline.queries.reviewers import Key, Reviewer, find_by_name, find_reviewer
from review_pipeline.queries.team import Team

_PATH = "/settings/erase"
_MOST_FOUND = 50


def start(context: RequestContext) -> Response:
    """The name comes in a form, so that it reaches neither the browser's history nor a proxy's log."""
    archive, name = context.view.archive, context.text("name")
    found = find_by_name(archive, name) if name else []
    return context.page(
        "settings/erase.html",
        name=name,
        found=found[:_MOST_FOUND],
        found_count=len(found),
        receipts=read_receipts(context.home, archive),
        unfinished=unfinished,
        team=Team(context.view),
    )


def ask(context: RequestContext) -> Response:
    return _question(context, _keys(context))


def erase(context: RequestContext) -> Response:
    keys = _keys(context)
    reviewer = find_reviewer(context.view.archive, keys)
    shown = {*context.texts("shown"), *context.texts("also")}
    if not shown.issuperset(_codes(reviewer)):  # A ticked namesake has more reviews, or a pull has brought one.
        context.problems = {"": "This person has more reviews than were shown. Check the list, and confirm again."}
        return _question(context, keys)
    if not context.text("sure"):
        raise FieldErrors({"sure": "Tick this to go on."})
    context.site.drop_drafts()
    also = (argument for key in keys[1:] for argument in ("--also", *key))
    actor = f"--actor={context.home.actor}"
    context.site.jobs.start("forget", context.home, "forget", "--yes", actor, *also, "--", *keys[0])
    return context.redirect(_PATH)


def _keys(context: RequestContext) -> list[Key]:
    place_id, review_id = (context.text(name) or context.query.get(name, "") for name in ("place", "review"))
    codes = (code.partition(" ") for code in context.texts("also"))
    return [(place_id, review_id), *((place, review) for place, _, review in codes)]


def _codes(reviewer: Reviewer) -> list[str]:
    return [f"{each.place_id} {each.review_id}" for each in reviewer.reviews]


def _question(context: RequestContext, keys: list[Key]) -> Response:
    archive = context.view.archive
    reviewer = find_reviewer(archive, keys)
    exports = exports_of(context.home, affected_places(archive, {each.place_id for each in reviewer.reviews}))
    return context.page(
        "settings/erase_confirm.html",
        keys=keys,
        reviewer=reviewer,
        shown=_codes(reviewer),
        exports=[path.relative_to(context.home.root) for path in exports],
        effects=(WHAT_GOES, WHAT_IS_DELETED),
    )


ROUTES = [
    get(_PATH, start, role=Role.OPERATOR),
    post(_PATH, start, role=Role.OPERATOR),
    get(f"{_PATH}/review", ask, role=Role.OPERATOR),
    post(f"{_PATH}/review", erase, ask, role=Role.OPERATOR),
]
