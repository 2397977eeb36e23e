"""Where a place's customers write a review, and what came of asking them."""

from dataclasses import dataclass

from review_pipeline.archive.user_actions import UserActions
from review_pipeline.common.errors import UserError
from review_pipeline.queries.fixes import Change, Fix, fixes_of, read_changes
from review_pipeline.queries.google import google
from review_pipeline.queries.rating import GoogleRating, read_google_rating
from review_pipeline.queries.view import View
from review_pipeline.reviews.fixes import ASKING
from review_pipeline.reviews.place_ids import cid_of
from review_pipeline.reviews.sites import is_google
from review_pipeline.reviews.user_actions import ActionKind


@dataclass(frozen=True)
class Asking:
    place_id: str
    name: str  # As customers know it. Empty while only the id is known.
    link: str | None  # None if the id is not one that Google takes, and no link was pasted.
    is_pasted: bool
    rating: GoogleRating | None
    start: Change | None
    result: Fix | None  # None until the tables hold the place, even after a start.


def own_google_place(view: View, place_id: str) -> str:
    """The present id of one of the reader's own places on Google."""
    if not is_google(view.require(place_id)):
        raise UserError("That is a listing on another site. This is only for your own places on Google.")
    if view.directory.role(place_id) == "competitor":
        raise UserError("That place is a competitor. This is only for your own places on Google.")
    return view.own_place(place_id)


def public_name(view: View, place_id: str, rating: GoogleRating | None) -> str:
    """Google's name for the place. The one in the settings may be for staff alone, such as "North 2"."""
    name = (rating and rating.place_name) or view.directory.name(place_id)
    return "" if name == place_id else name


def pasted_link(actions: UserActions, place_id: str) -> str | None:
    return next((each.facts["link"] for each in reversed(actions.of(place_id, ActionKind.REVIEW_LINK))), None)


def read_asking(view: View, place_id: str) -> Asking:
    place_id, actions = own_google_place(view, place_id), UserActions(view.archive)
    pasted, rating = pasted_link(actions, place_id), read_google_rating(view, place_id)
    link = pasted or (google().write_review.format(place_id=place_id) if cid_of(place_id) else None)
    starts = (each for each in read_changes(actions, place_id).values() if each.theme_id == ASKING)
    start = max((each for each in starts if not each.is_removed), key=lambda each: each.fixed_on, default=None)
    result = next((fix for fix in fixes_of(view, place_id) if start and fix.fix_id == start.fix_id), None)
    return Asking(place_id, public_name(view, place_id, rating), link, bool(pasted), rating, start, result)
