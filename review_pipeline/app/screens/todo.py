"""The whole list of what is still open, and the buttons that take something off it."""

from starlette.responses import Response

from review_pipeline.actions.todo import mark_handled, reopen, start_from_today
from review_pipeline.app.asking import asked, chosen_place, required_place
from review_pipeline.app.context import RequestContext
from review_pipeline.app.paging import paged
from review_pipeline.app.routing import get, post
from review_pipeline.config.roles import Role
from review_pipeline.outputs.formats import counted
from review_pipeline.outputs.todo import alarm_headline, by_kind, task_of
from review_pipeline.queries.inbox import Inbox, read_reviews
from review_pipeline.queries.shared_work import Target
from review_pipeline.queries.todo import follow_link, read_open
from review_pipeline.queries.view import View

_PER_PAGE = 25
_WHAT_STAYS = "Recent complaints and grave reviews stay."


def listing(context: RequestContext) -> Response:
    items = read_open(view := _view(context))
    me, is_mine = context.work.team.me, "mine" in context.query
    mine = [item for item in items if me and context.work.of_item(item).assignee == me]
    items = mine if is_mine else items
    page = paged(context, items, _PER_PAGE)
    return context.page(
        "todo.html",
        page=page,
        tasks=[task_of(view, item) for item in page.rows],
        is_mine=is_mine,
        my_count=len(mine),
        counts=by_kind(items),
        has_backlogs=sum(item.kind == "backlog" for item in items) > 1,
        names=view.directory.own,
        unwell=[] if items else Inbox(view).reasons_for_doubt(),
    )


def one_item(context: RequestContext) -> Response:
    """Where a message leads for what is neither a review nor a case. It answers whether or not that is still open."""
    view, business_id = context.view, required_place(context)
    place_id, wanted, alarm = follow_link(view, asked(context, "place") or business_id, asked(context, "item"))
    item = next((each for each in read_open(view.of_places([business_id])) if each.id == wanted), None)
    return context.page(
        "item.html",
        task=item and task_of(view, item),
        headline=alarm and alarm_headline(view, place_id, alarm),
        name=view.directory.name(place_id),
        business_id=business_id,
        handling=context.work.handling(place_id, wanted),
        thread=context.work.thread(Target(place_id, {"item": wanted})),
        reviews=read_reviews(view, [(place_id, each.review_id) for each in alarm.reviews]) if alarm else [],
    )


def done(context: RequestContext) -> Response:
    item = mark_handled(_view(context), context.text("item"), context.text("state"))
    flash = "Marked as handled. It comes back if it changes."
    return _back(
        context, f"The older reviews are set aside. {_WHAT_STAYS}" if item.kind == "backlog" else flash, item.id
    )


def start(context: RequestContext) -> Response:
    counts = start_from_today(_view(context))
    return _back(context, f"Set {counted(sum(counts.values()), 'review')} aside. {_WHAT_STAYS}", *counts)


def undo(context: RequestContext) -> Response:
    count = reopen(_view(context), context.text("items").split())
    return _back(context, "That is open again." if count else "That was taken back already.")


def _view(context: RequestContext) -> View:
    view, place_id = context.view.of_group(asked(context, "group") or None), chosen_place(context)
    return view.of_places([place_id]) if place_id else view


def _back(context: RequestContext, flash: str, *item_ids: str) -> Response:
    back = context.text("back") or "/todo"
    return context.redirect(
        back, flash, ("/todo/undo", {"items": " ".join(item_ids), "back": back}) if item_ids else None
    )


ROUTES = [
    get("/todo", listing, role=Role.VIEWER),
    get("/todo/item", one_item, role=Role.VIEWER),
    post("/todo/done", done, role=Role.MANAGER),
    post("/todo/start", start, role=Role.MANAGER),
    post("/todo/undo", undo, role=Role.MANAGER),
]
