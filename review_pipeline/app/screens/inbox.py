"""The reviews that wait for a reply, each with a draft, and the privacy check."""

from collections.abc import Sized
from typing import Any

from starlette.responses import JSONResponse, Response

from review_pipeline.actions.replies import clear_reply, dismiss, search_inbox
from review_pipeline.app.asking import chosen_place, own_names, required_place
from review_pipeline.app.paging import paged
from review_pipeline.app.routing import get, post
from review_pipeline.app.visit import NotFound, Visit
from review_pipeline.queries.answering import lacks_reply, subject_of
from review_pipeline.queries.google import google
from review_pipeline.queries.inbox import Inbox, Queue, own_places, read_inbox, read_reviews, reasons_for_doubt
from review_pipeline.queries.latest_reviews import LatestReview
from review_pipeline.replies.checking import check_reply
from review_pipeline.replies.drafts import Drafter
from review_pipeline.replies.privacy import CAVEAT, is_private

_PER_PAGE = 10


def waiting(visit: Visit) -> Response:
    inbox, words, problem = _inbox(visit), visit.query.get("q", "").strip(), None
    reviews: Queue[LatestReview] | list[LatestReview] = inbox.waiting
    if review_id := visit.query.get("review"):
        if not (reviews := read_reviews(visit.mirror, [(required_place(visit), review_id)])):
            raise NotFound("This place has no such review.")
    elif words and inbox.places:
        reviews, problem = search_inbox(visit.home, visit.mirror, inbox, words)
    return _reviews_page(visit, inbox, reviews, "one" if review_id else "found" if words else "waiting", problem)


def dismissed(visit: Visit) -> Response:
    inbox = _inbox(visit)
    return _reviews_page(visit, inbox, inbox.dismissed, "dismissed")


def privacy(visit: Visit) -> Response:
    inbox, wants_cleared = _inbox(visit), "cleared" in visit.query
    listed = inbox.cleared if wants_cleared else inbox.exposed
    values = _common(visit, inbox) | {"page": paged(visit, listed, _PER_PAGE)}
    return visit.page("inbox/privacy.html", **values, wants_cleared=wants_cleared, unwell=_unwell(visit, inbox, listed))


def set_aside(visit: Visit) -> Response:
    place_id, review_id, is_back = required_place(visit), visit.text("review"), bool(visit.text("undo"))
    review = dismiss(
        visit.home, visit.mirror, place_id, review_id, is_dismissed=not is_back, version_id=visit.text("version")
    )
    whose, back = f"the review by {review.author_title or 'a Google user'}", visit.text("back") or "/inbox"
    if is_back:
        return visit.redirect(back, f"Put {whose} back.")
    undo = {"place": place_id, "review": review_id, "back": back, "undo": "1"}
    return visit.redirect(back, f"Dismissed {whose}. It comes back if it is edited.", ("/inbox/dismiss", undo))


def clear(visit: Visit) -> Response:
    place_id, review_id, is_back = required_place(visit), visit.text("review"), bool(visit.text("undo"))
    clear_reply(visit.home, visit.mirror, place_id, review_id, is_cleared=not is_back)
    back = visit.text("back") or "/inbox/privacy"
    if is_back:
        return visit.redirect(back, "The reply is on the list again.")
    undo = {"place": place_id, "review": review_id, "back": back, "undo": "1"}
    return visit.redirect(back, "The reply is off the list, unless it changes.", ("/inbox/clear", undo))


def check(visit: Visit) -> Response:
    """A POST, so that what is typed stays out of addresses. It stores nothing."""
    checked = check_reply(visit.reader, visit.text("reply"), visit.text("business"))
    return JSONResponse([*checked.warnings, *filter(None, [checked.shortfall])])


def _inbox(visit: Visit) -> Inbox:
    chosen = chosen_place(visit)
    places = own_places(visit.home, visit.mirror) if own_names(visit) else {}
    return read_inbox(visit.home, visit.mirror, {chosen: places[chosen]} if chosen else places)


def _reviews_page(
    visit: Visit, inbox: Inbox, reviews: Queue[LatestReview] | list[LatestReview], view: str, problem: str | None = None
) -> Response:
    drafter, page = Drafter(visit.home, visit.reader), paged(visit, reviews, _PER_PAGE)
    return visit.page(
        "inbox/reviews.html",
        **_common(visit, inbox),
        page=page,
        view=view,
        drafts=[drafter.drafts(subject_of(each), inbox.places[each.place_id].name) for each in page.rows],
        lacks_reply=lacks_reply,
        search_problem=problem,
        template_problem=drafter.problem,
        unwell=_unwell(visit, inbox, reviews) if view == "waiting" else [],
    )


def _common(visit: Visit, inbox: Inbox) -> dict[str, Any]:
    return {
        "inbox": inbox,
        "names": own_names(visit),
        "is_private": is_private(visit.home.settings.preset),
        "caveat": CAVEAT,
        "google": google(),
    }


def _unwell(visit: Visit, inbox: Inbox, listed: Sized) -> list[tuple[str, str]]:
    return [] if listed else reasons_for_doubt(visit.home, visit.archive, inbox.places)


ROUTES = [
    get("/inbox", waiting),
    get("/inbox/dismissed", dismissed),
    get("/inbox/privacy", privacy),
    post("/inbox/dismiss", set_aside),
    post("/inbox/clear", clear),
    post("/inbox/check", check),
]
