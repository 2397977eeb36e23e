"""Picking the reviews of a case, entering one from a screenshot, and "I can still see it"."""

from urllib.parse import urlencode

from starlette.responses import Response

from review_pipeline.actions.cases import open_case
from review_pipeline.actions.entries import MOST_SCREENSHOT_BYTES, discard_entry, enter_review
from review_pipeline.actions.manual_overrides import record_override
from review_pipeline.app.asking import asked, chosen_place, required_place, typed_day
from review_pipeline.app.context import RequestContext
from review_pipeline.app.routing import get, post
from review_pipeline.common.errors import FieldErrors
from review_pipeline.config.roles import Role
from review_pipeline.outputs.covers import Listing
from review_pipeline.queries.cases import read_case_list, read_screenshot
from review_pipeline.queries.google import google
from review_pipeline.reviews.cases.models import Kind

_MOST_TO_REPORT = 12


def picker(context: RequestContext) -> Response:
    kind = _kind(context)
    if not (place_id := chosen_place(context)):
        return _choose_place(context, f"{kind.capitalize()} reviews", kind)
    case_list = read_case_list(context.view, place_id)
    ticked = list(dict.fromkeys(context.texts("review") or context.query.getlist("review")))
    values = {
        "kind": kind,
        "case_list": case_list,
        "place": Listing.of(context.view, case_list),
        "names": context.view.directory.own_on_google,
        "google": google(),
        "health": context.view.health([place_id])[place_id],
    }
    if kind is Kind.RESTORE:
        ticked = ticked or [item.review.review_id for item in case_list.worth_restoring()]
        return context.page("cases/restore.html", **values, ticked=set(ticked))
    words = asked(context, "q")
    chosen = [case_list.reviews[each] for each in ticked if each in case_list.reviews]
    others = [item for item in case_list.reportable(words) if item.review.review_id not in ticked]
    return context.page(
        "cases/report.html",
        **values,
        words=words,
        reason=context.query.get("reason", ""),
        chosen=chosen,
        others=others[:_MOST_TO_REPORT],
        unlisted_count=max(len(others) - _MOST_TO_REPORT, 0),
    )


def open_one(context: RequestContext) -> Response:
    kind, review_ids = _kind(context), context.texts("review")
    if kind is Kind.REPORT and not context.text("reason"):
        unpicked = {} if review_ids else {"review": "Choose at least one review."}
        raise FieldErrors(unpicked | {"reason": "Choose the rule that is broken."})
    case = open_case(context.view, required_place(context), kind, review_ids, context.text("reason"))
    return context.redirect(f"/cases/{case.case_id}", "The case is open. Nothing has been sent to Google.")


def entry_form(context: RequestContext) -> Response:
    if not (place_id := chosen_place(context)):
        return _choose_place(context, "Enter a review that never appeared")
    today = context.local(context.home.clock()).date()
    name = context.view.directory.name(place_id)
    return context.page("cases/enter.html", place_id=place_id, name=name, today=today, most_bytes=MOST_SCREENSHOT_BYTES)


def enter(context: RequestContext) -> Response:
    place_id, stars = required_place(context), context.text("stars")
    review = enter_review(
        context.view,
        place_id,
        author=context.text("author"),
        stars=int(stars) if stars in ("1", "2", "3", "4", "5") else 0,
        day=typed_day(context),
        text=context.text("text"),
        screenshot=next((upload.content for upload in context.uploads("screenshot")), b""),
    )
    return context.redirect(_restoring(place_id, review=review.review_id), "Entered. No figure counts it.")


def discard(context: RequestContext) -> Response:
    discard_entry(context.view, place_id := required_place(context), context.text("review"))
    return context.redirect(_restoring(place_id), "The entry is discarded.")


def screenshot(context: RequestContext) -> Response:
    picture, media_type = read_screenshot(context.view, required_place(context), asked(context, "review"))
    return Response(picture, media_type=media_type)


def still_see(context: RequestContext) -> Response:
    place_id, review_id, is_shown = required_place(context), context.text("review"), not context.text("undo")
    review = record_override(context.view, place_id, review_id, is_shown=is_shown)
    back = context.text("back") or _restoring(place_id)
    if not is_shown:
        return context.redirect(back, "Taken back. The checks decide again.")
    undo = {"place": place_id, "review": review_id, "back": back, "undo": "1"}
    flash = f"The review by {review.author or 'a Google user'} counts as shown again."
    return context.redirect(back, flash, ("/cases/seen", undo))


def _kind(context: RequestContext) -> Kind:
    return Kind.REPORT if asked(context, "kind") == Kind.REPORT else Kind.RESTORE


def _restoring(place_id: str, **more: str) -> str:
    return f"/cases/new?{urlencode({'kind': Kind.RESTORE, 'place': place_id, **more})}"


def _choose_place(context: RequestContext, title: str, kind: Kind | None = None) -> Response:
    return context.page("cases/choose_place.html", title=title, kind=kind, names=context.view.directory.own_on_google)


ROUTES = [
    get("/cases/new", picker, role=Role.MANAGER),
    post("/cases/new", open_one, picker, role=Role.MANAGER),
    get("/cases/enter", entry_form, role=Role.MANAGER),
    post("/cases/enter", enter, entry_form, max_bytes=MOST_SCREENSHOT_BYTES, role=Role.MANAGER),
    post("/cases/discard", discard, picker, role=Role.MANAGER),
    get("/cases/screenshot", screenshot, role=Role.VIEWER),
    post("/cases/seen", still_see, role=Role.MANAGER),
]
