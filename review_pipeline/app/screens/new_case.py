"""Picking the reviews of a case, entering one from a screenshot, and "I can still see it"."""

from urllib.parse import urlencode

from starlette.responses import Response

from review_pipeline.actions.cases import open_case
from review_pipeline.actions.entries import MOST_SCREENSHOT_BYTES, discard_entry, enter_review
from review_pipeline.actions.sightings import record_sighting
from review_pipeline.app.asking import asked, chosen_place, own_names, required_place, typed_day
from review_pipeline.app.routing import get, post
from review_pipeline.app.visit import NotFound, Visit
from review_pipeline.errors import FieldErrors
from review_pipeline.outputs.covers import Listing
from review_pipeline.queries.cases import read_docket
from review_pipeline.queries.google import google
from review_pipeline.queries.health import read_health
from review_pipeline.reviews.cases.models import Kind

_MOST_TO_REPORT = 12


def picker(visit: Visit) -> Response:
    kind = _kind(visit)
    if not (place_id := chosen_place(visit)):
        return _choose_place(visit, f"{kind.capitalize()} reviews", kind)
    docket = read_docket(visit.archive, place_id)
    ticked = list(dict.fromkeys(visit.texts("review") or visit.query.getlist("review")))
    values = {
        "kind": kind,
        "docket": docket,
        "place": Listing.of(visit.home.settings, docket.history),
        "names": own_names(visit),
        "google": google(),
        "health": read_health(visit.home, visit.archive, [place_id])[place_id],
    }
    if kind is Kind.RESTORE:
        ticked = ticked or [item.review.review_id for item in docket.worth_restoring()]
        return visit.page("cases/restore.html", **values, ticked=set(ticked))
    words = asked(visit, "q")
    chosen = [docket.reviews[each] for each in ticked if each in docket.reviews]
    others = [item for item in docket.reportable(words) if item.review.review_id not in ticked]
    return visit.page(
        "cases/report.html",
        **values,
        words=words,
        reason=visit.query.get("reason", ""),
        chosen=chosen,
        others=others[:_MOST_TO_REPORT],
        unlisted_count=max(len(others) - _MOST_TO_REPORT, 0),
    )


def open_one(visit: Visit) -> Response:
    kind, review_ids = _kind(visit), visit.texts("review")
    if kind is Kind.REPORT and not visit.text("reason"):
        unpicked = {} if review_ids else {"review": "Choose at least one review."}
        raise FieldErrors(unpicked | {"reason": "Choose the rule that is broken."})
    case = open_case(visit.home, visit.mirror, required_place(visit), kind, review_ids, visit.text("reason"))
    return visit.redirect(f"/cases/{case.case_id}", "The case is open. Nothing has been sent to Google.")


def entry_form(visit: Visit) -> Response:
    if not (place_id := chosen_place(visit)):
        return _choose_place(visit, "Enter a review that never appeared")
    today = visit.home.clock().astimezone(visit.home.settings.calendar.zone).date()
    name = visit.directory.name(place_id)
    return visit.page("cases/enter.html", place_id=place_id, name=name, today=today, most_bytes=MOST_SCREENSHOT_BYTES)


def enter(visit: Visit) -> Response:
    place_id, stars = required_place(visit), visit.text("stars")
    review = enter_review(
        visit.home,
        visit.mirror,
        place_id,
        author=visit.text("author"),
        stars=int(stars) if stars in ("1", "2", "3", "4", "5") else 0,
        day=typed_day(visit),
        text=visit.text("text"),
        screenshot=next((upload.content for upload in visit.uploads("screenshot")), b""),
    )
    return visit.redirect(_restoring(place_id, review=review.review_id), "Entered. No figure counts it.")


def discard(visit: Visit) -> Response:
    discard_entry(visit.home, visit.mirror, place_id := required_place(visit), visit.text("review"))
    return visit.redirect(_restoring(place_id), "The entry is discarded.")


def screenshot(visit: Visit) -> Response:
    if not (entry := read_docket(visit.archive, required_place(visit)).entries.get(asked(visit, "review"))):
        raise NotFound("No review was entered under that id.")
    return Response(visit.archive.read(entry.path).body, media_type=f"image/{entry.image_type}")


def still_see(visit: Visit) -> Response:
    place_id, review_id, is_shown = required_place(visit), visit.text("review"), not visit.text("undo")
    review = record_sighting(visit.home, visit.mirror, place_id, review_id, is_shown=is_shown)
    back = visit.text("back") or _restoring(place_id)
    if not is_shown:
        return visit.redirect(back, "Taken back. The checks decide again.")
    undo = {"place": place_id, "review": review_id, "back": back, "undo": "1"}
    said = f"The review by {review.author or 'a Google user'} counts as shown again."
    return visit.redirect(back, said, ("/cases/seen", undo))


def _kind(visit: Visit) -> Kind:
    return Kind.REPORT if asked(visit, "kind") == Kind.REPORT else Kind.RESTORE


def _restoring(place_id: str, **more: str) -> str:
    return f"/cases/new?{urlencode({'kind': Kind.RESTORE, 'place': place_id, **more})}"


def _choose_place(visit: Visit, title: str, kind: Kind | None = None) -> Response:
    return visit.page("cases/choose_place.html", title=title, kind=kind, names=own_names(visit))


ROUTES = [
    get("/cases/new", picker),
    post("/cases/new", open_one, picker),
    get("/cases/enter", entry_form),
    post("/cases/enter", enter, entry_form, max_bytes=MOST_SCREENSHOT_BYTES),
    post("/cases/discard", discard, picker),
    get("/cases/screenshot", screenshot),
    post("/cases/seen", still_see),
]
