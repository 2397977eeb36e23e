"""The reviews that wait for a reply, each with a draft, and the privacy check."""

from collections.abc import Mapping
from typing import Any
from urllib.parse import parse_qsl, urlencode

from starlette.responses import JSONResponse, Response

from review_pipeline.actions.model_replies import terms_for
from review_pipeline.actions.replies import Seen, clear_reply, dismiss_all, search_inbox
from review_pipeline.app.asking import chosen_place, required_place
from review_pipeline.app.context import RequestContext
from review_pipeline.app.paging import paged
from review_pipeline.app.routing import get, post
from review_pipeline.config.roles import Role
from review_pipeline.queries.answering import lacks_reply, needs_reply
from review_pipeline.queries.cases import list_cases
from review_pipeline.queries.drafts import read_replies
from review_pipeline.queries.google import google
from review_pipeline.queries.inbox import Inbox, Queue, read_review
from review_pipeline.queries.todo import read_backlog
from review_pipeline.reviews.cases.models import Stage
from review_pipeline.reviews.sites import site_name
from review_pipeline.text.latest_review import LatestReview
from review_pipeline.text.replies.checking import check_reply
from review_pipeline.text.replies.drafts import Drafter
from review_pipeline.text.replies.privacy import CAVEAT, is_private

_PER_PAGE = 10


def waiting(context: RequestContext) -> Response:
    inbox, words, problem = _inbox(context), context.query.get("q", "").strip(), None
    reviews: Queue[LatestReview] | list[LatestReview] = inbox.waiting
    if review_id := context.query.get("review"):
        reviews = [read_review(context.view, required_place(context), review_id)]
    elif words and inbox.places:
        reviews, problem = search_inbox(context.view, inbox, words)
    return _reviews_page(context, inbox, reviews, "one" if review_id else "found" if words else "waiting", problem)


def mine(context: RequestContext) -> Response:
    inbox = _inbox(context)
    return _reviews_page(context, inbox, context.work.my_reviews(inbox), "mine")


def dismissed(context: RequestContext) -> Response:
    inbox = _inbox(context)
    return _reviews_page(context, inbox, inbox.dismissed, "dismissed")


def privacy(context: RequestContext) -> Response:
    inbox, wants_cleared = _inbox(context), "cleared" in context.query
    listed = inbox.cleared if wants_cleared else inbox.exposed
    values = _common(context, inbox) | {"page": paged(context, listed, _PER_PAGE)}
    return context.page(
        "inbox/privacy.html", **values, wants_cleared=wants_cleared, unwell=[] if listed else inbox.reasons_for_doubt()
    )


def set_aside(context: RequestContext) -> Response:
    """Dismisses one review or the ticked ones, or puts them back. Each is a line of its place, id and version."""
    back, is_back, is_replied = context.text("back") or "/inbox", bool(context.text("undo")), "replied" in context.form
    lines = [line for text in context.texts("ticked") for line in text.splitlines()]
    if context.text("review"):
        lines.append(urlencode({name: context.text(name) for name in ("place", "review", "version")}))
    if not lines:
        return context.redirect(back, "Tick the reviews to dismiss first.")
    seen = [_seen(context, dict(parse_qsl(line))) for line in lines]
    first, *others = dismiss_all(context.view, seen, is_dismissed=not is_back, is_replied=is_replied)
    whose = f"the review by {first.author_title or f'a {site_name(first.site)} user'}"
    which = f"{len(others) + 1:,} reviews" if others else whose
    if is_back:
        return context.redirect(back, f"Put {which} back.")
    earlier = context.work.dismissal(first)
    if earlier and earlier.actor != context.home.actor and not others and context.work.team.is_shared:
        return context.redirect(back, f"Someone was there before you. {context.work.set_aside(earlier)}")
    flash = f"You replied to {which}." if is_replied else f"Dismissed {which}."
    undo = {"ticked": "\n".join(lines), "back": back, "undo": "1"}
    return context.redirect(
        back, f"{flash} {'Each' if others else 'It'} comes back if it is edited.", ("/inbox/dismiss", undo)
    )


def _seen(context: RequestContext, fields: Mapping[str, str]) -> Seen:
    place_id = context.view.own_place(fields["place"]) if "place" in fields else required_place(context)
    return Seen(place_id, fields.get("review", ""), fields.get("version", ""))


def clear(context: RequestContext) -> Response:
    place_id, review_id, is_back = required_place(context), context.text("review"), bool(context.text("undo"))
    clear_reply(context.view, place_id, review_id, is_cleared=not is_back)
    back = context.text("back") or "/inbox/privacy"
    if is_back:
        return context.redirect(back, "The reply is on the list again.")
    undo = {"place": place_id, "review": review_id, "back": back, "undo": "1"}
    return context.redirect(back, "The reply is off the list, unless it changes.", ("/inbox/clear", undo))


def check(context: RequestContext) -> Response:
    """Checks a draft for privacy, and stores nothing. It is a POST so that the draft stays out of addresses."""
    checked = check_reply(context.view.reader, context.text("reply"), context.text("business"))
    return JSONResponse([*checked.warnings, *filter(None, [checked.shortfall])])


def _inbox(context: RequestContext) -> Inbox:
    chosen = chosen_place(context)
    return Inbox(context.view.of_places([chosen]) if chosen else context.view, context.query.get("site", ""))


def _reviews_page(
    context: RequestContext,
    inbox: Inbox,
    reviews: Queue[LatestReview] | list[LatestReview],
    view: str,
    problem: str | None = None,
) -> Response:
    drafter, page = Drafter(context.home, context.view.reader), paged(context, reviews, _PER_PAGE)
    oldest_first = reversed(list_cases(context.view, {review.place_id for review in page.rows}))
    offers_start = view == "waiting" and not context.query.get("site") and context.may(Role.MANAGER)
    return context.page(
        "inbox/reviews.html",
        **_common(context, inbox),
        page=page,
        view=view,
        replies=read_replies(context.view, page.rows, drafter),
        terms=terms_for(context.view, context.role),
        lacks_reply=lacks_reply,
        tickable=[*filter(needs_reply, page.rows)] if context.may(Role.MANAGER) else [],
        cases={
            (case.place_id, item.review.review_id): case
            for case in oldest_first
            for item in case.items
            if item.status is not Stage.DROPPED
        },
        backlog_count=sum(map(len, read_backlog(context.view, inbox.places).values())) if offers_start else 0,
        search_problem=problem,
        template_problem=drafter.problem if context.is_operator else None,
        unwell=inbox.reasons_for_doubt() if view == "waiting" and not reviews else [],
    )


def _common(context: RequestContext, inbox: Inbox) -> dict[str, Any]:
    return {
        "inbox": inbox,
        "names": context.view.directory.own,
        "is_private": any(map(is_private, context.view.directory.own_presets)),
        "caveat": CAVEAT,
        "google": google(),
    }


ROUTES = [
    get("/inbox", waiting, role=Role.VIEWER),
    get("/inbox/mine", mine, role=Role.MANAGER),
    get("/inbox/dismissed", dismissed, role=Role.VIEWER),
    get("/inbox/privacy", privacy, role=Role.VIEWER),
    post("/inbox/dismiss", set_aside, role=Role.MANAGER),
    post("/inbox/clear", clear, role=Role.MANAGER),
    post("/inbox/check", check, role=Role.MANAGER),
]
