"""What a request names: which of the reader's places, which group, and which day."""

from collections.abc import Iterable
from datetime import date

from review_pipeline.app.context import RequestContext
from review_pipeline.common.errors import FieldErrors
from review_pipeline.queries.scope import NotFound
from review_pipeline.reviews.groups import group_folder_name


def asked(context: RequestContext, name: str) -> str:
    """A value from the form, else from the address, so that a page redrawn for an error stays the same page."""
    return context.text(name) or context.query.get(name, "").strip()


def chosen_place(context: RequestContext) -> str | None:
    """The own business that the request names, itself or by a listing, or the only one that there is."""
    if place_id := asked(context, "place"):
        return context.view.own_place(place_id)
    return next(iter(own)) if len(own := context.view.directory.own) == 1 else None


def required_place(context: RequestContext) -> str:
    if not (place_id := chosen_place(context)):
        raise NotFound("Choose one of your places first.")
    return place_id


def group_at(folder: str, names: Iterable[str]) -> str:
    """The one of these groups that an address names by its folder."""
    for name in names:
        if group_folder_name(name) == folder:
            return name
    raise NotFound("This group was renamed or deleted.")


def typed_day(context: RequestContext) -> date:
    try:
        return date.fromisoformat(context.text("day"))
    except ValueError:
        raise FieldErrors({"day": "Choose a day."}) from None
