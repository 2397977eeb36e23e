"""What the screens about replies and cases are asked for: which of the owner's places, and which day."""

from datetime import date

from review_pipeline.app.visit import NotFound, Visit
from review_pipeline.archive.merges import Merges
from review_pipeline.errors import FieldErrors


def own_names(visit: Visit) -> dict[str, str]:
    """By name. Competitors are left out, since only a listing's manager can act at Google."""
    rivals = visit.home.settings.competitor_ids
    own = (pair for pair in visit.directory.shown.items() if pair[0] not in rivals)
    return dict(sorted(own, key=lambda pair: pair[1].casefold()))


def asked(visit: Visit, name: str) -> str:
    """From the form if one was sent, so that a page which is drawn again for an error stays the same page."""
    return visit.text(name) or visit.query.get(name, "").strip()


def chosen_place(visit: Visit) -> str | None:
    """The one that the address names, or the only one."""
    names = own_names(visit)
    if not (place_id := asked(visit, "place")):
        return next(iter(names)) if len(names) == 1 else None
    if (place_id := Merges(visit.archive).successor(place_id)) not in names:
        raise NotFound("That is not one of your own places, or no longer is.")
    return place_id


def required_place(visit: Visit) -> str:
    if not (place_id := chosen_place(visit)):
        raise NotFound("Choose one of your places first.")
    return place_id


def typed_day(visit: Visit) -> date:
    try:
        return date.fromisoformat(visit.text("day"))
    except ValueError:
        raise FieldErrors({"day": "Choose a day."}) from None
