"""Saving the review link that an owner pastes, and recording that they began to ask for reviews."""

import re
from datetime import date
from urllib.parse import parse_qs, urlsplit

from review_pipeline.actions.fixes import day_problem, record_change
from review_pipeline.actions.recording import recording
from review_pipeline.common.errors import FieldErrors
from review_pipeline.common.hashing import short_hash
from review_pipeline.queries.asking import own_google_place, pasted_link
from review_pipeline.queries.fixes import Change
from review_pipeline.queries.google import google
from review_pipeline.queries.view import View
from review_pipeline.reviews.fixes import ASKING
from review_pipeline.reviews.place_ids import cid_of
from review_pipeline.reviews.user_actions import ActionKind
from review_pipeline.sources.links import cid_in_code

WHERE_TO_FIND = "In your Google Business Profile, press “Ask for reviews” and copy the link, which ends in /review."
_SHORT_LINK = re.compile(r"(https://g\.page/(?:r/)?[\w-]{1,100}/review)/?(?:[?#]\S*)?", re.ASCII)
_LONG_LINK = re.compile(r"https://search\.google\.com/local/writereview/?\?\S*", re.ASCII)
_OF_A_LISTING = re.compile(
    r"https://(?:(?:maps\.google\.[a-z.]+|(?:maps\.app\.)?goo\.gl|g\.page|g\.co|share\.google)/"
    r"|(?:www\.)?google\.[a-z.]+/(?:maps|search))"
)


def review_link(text: str, place_id: str) -> str:
    """The pasted link, without any extras. Only Google's own review form is taken, so no step can come before it."""
    text = text.strip()
    if short := _SHORT_LINK.fullmatch(text):
        link, cid = short[1], cid_in_code(urlsplit(short[1]))
    elif _LONG_LINK.fullmatch(text) and (
        cid := cid_of(named := parse_qs(urlsplit(text).query).get("placeid", [""])[0])
    ):
        link = google().write_review.format(place_id=named)
    else:
        if not text.startswith("https://"):
            problem = "A review link starts with https://."
        elif _OF_A_LISTING.match(text):
            problem = "That link opens a map or a listing, and not the form for writing a review."
        else:
            problem = "That is not Google’s own review link. Google forbids any page that comes before its form."
        raise FieldErrors({"link": f"{problem} {WHERE_TO_FIND}"})
    if cid and cid_of(place_id) not in (None, cid):
        raise FieldErrors({"link": "That is the review link of another listing. Copy the one of this place."})
    return link


def save_link(view: View, place_id: str, text: str) -> None:
    """Empty text goes back to the link that is made from the place's id."""
    place_id = own_google_place(view, place_id)
    link = review_link(text, place_id) if text.strip() else None
    with recording(view) as actions:
        if link != pasted_link(actions, place_id):
            actions.add(place_id, ActionKind.REVIEW_LINK, view.home.clock(), {"link": link})


def start_asking(view: View, place_id: str, day: date | None = None) -> Change:
    """Records the start as a fix, by default as of today. A place has one, so another day replaces it."""
    place_id = own_google_place(view, place_id)
    today = view.today_at(place_id)
    if problems := day_problem(day or today, today):
        raise FieldErrors(problems)
    fix_id = short_hash((place_id, ASKING), 8)
    return record_change(view, place_id, Change(fix_id, ASKING, "Began to ask every customer.", day or today))
