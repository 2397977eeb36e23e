"""Adding a note to a review, a case or an open item, and choosing its assignee."""

import re

from starlette.responses import Response

from review_pipeline.actions.shared_work import add_note, assign
from review_pipeline.app.asking import asked, required_place
from review_pipeline.app.context import RequestContext
from review_pipeline.app.routing import post
from review_pipeline.config.roles import Role
from review_pipeline.queries.cases import find_case
from review_pipeline.queries.inbox import read_review
from review_pipeline.queries.scope import NotFound
from review_pipeline.queries.shared_work import Target


def note(context: RequestContext) -> Response:
    add_note(context.view, _target(context), context.text("note"), context.texts("reader"))
    return context.redirect(context.text("back"), "The note is saved.")


def refused(context: RequestContext) -> Response:
    """The two forms by themselves, with what was typed, whichever page they came from."""
    return context.page("note.html", thread=context.work.thread(_target(context)))


def choose_assignee(context: RequestContext) -> Response:
    assign(context.view, _target(context), context.text("assignee"), context.text("based_on"))
    return context.redirect(context.text("back"), "Assigned." if context.text("assignee") else "Assigned to nobody.")


def _target(context: RequestContext) -> Target:
    """The form's target. An item need not be open still, so a note is kept even if it was just handled."""
    view, business_id = context.view, required_place(context)
    if review_id := context.text("review"):
        review = read_review(view, business_id, review_id)
        return Target.of_review(review.place_id, review)
    if case_id := context.text("case"):
        return Target.of_case(find_case(view, case_id)[1])
    place_id, item_id = asked(context, "place"), context.text("item")
    if place_id not in view.directory.listings[business_id] or not re.fullmatch("[0-9a-f]{10}", item_id):
        raise NotFound("There is no such item.")
    return Target(place_id, {"item": item_id})


ROUTES = [
    post("/todo/note", note, refused, role=Role.MANAGER),
    post("/todo/assign", choose_assignee, refused, role=Role.MANAGER),
]
