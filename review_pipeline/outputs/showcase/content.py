"""What a showcase's files hold, and what an owner is told about them."""

import json
from collections.abc import Mapping
from functools import cache
from typing import Any

import jinja2
import regex

from review_pipeline.outputs.formats import FILTERS, day
from review_pipeline.outputs.pages import environment
from review_pipeline.queries.google import google
from review_pipeline.queries.showcase import Pick, Problem, Showcase
from review_pipeline.queries.team import Team
from review_pipeline.reviews.place_ids import cid_of
from review_pipeline.text.language import detect_language

FEED, SNIPPET, PAGE = "feed.json", "snippet.html", "page.html"
STYLE_COUNT = 2  # PAGE has its own style element, and SNIPPET's.
PASTED_COPY = (
    "A pasted copy does not update itself. Paste it again whenever a review drops out or you change your picks."
)
_PROBLEMS: Mapping[Problem, str] = {
    "unknown": "Its words are no longer on record.",
    "vanished": "Google no longer shows it. It returns here if it returns there.",
    "edited": "It was edited after you picked it. Read it, and pick it again if you still want it.",
    "no_consent": "The patient’s consent has not been confirmed.",
    "no_rating": "Google’s overall rating, which must stand beside it, is not known.",
}
_LINE_BREAK = regex.compile(r"<br\s*/?>")
_RIGHT_TO_LEFT = regex.compile(r"[\p{Bidi_Class=R}\p{Bidi_Class=AL}]")


def state(pick: Pick, team: Team) -> str:
    if pick.problem:
        return f"Left out. {_PROBLEMS[pick.problem]}"
    consent = f" · Consent confirmed by {team.name(pick.action.actor)} on {day(pick.picked_on)}"
    return f"Shown as “{pick.author}”{consent * pick.has_consent}"


def files_of(showcase: Showcase) -> dict[str, bytes]:
    """Each file by its name. The HTML is ASCII, so that it survives a page in any encoding."""
    feed = _feed(showcase)
    pages = {name: _templates().get_template(f"showcase/{name}").render(feed) for name in (SNIPPET, PAGE)}
    files = {name: text.encode("ascii", "xmlcharrefreplace") for name, text in pages.items()}
    return files | {FEED: json.dumps(feed, ensure_ascii=False, indent=2, default=str).encode()}


def _feed(showcase: Showcase) -> dict[str, Any]:
    """It holds no review's id or link, which would lead to the author's whole name."""
    rating, cid = showcase.rating, cid_of(showcase.place_id)
    return {
        "name": showcase.name,
        "source": "Google",
        "is_selection": True,
        "rating": rating and rating.rating,
        "review_count": rating and rating.review_count,
        "as_of": rating and rating.as_of,
        "all_reviews_url": cid and google().listing.format(cid=cid),
        "reviews": [*map(_review, showcase.shown)],
    }


def _review(pick: Pick) -> dict[str, Any]:
    assert pick.review and pick.review.review_text
    text = _LINE_BREAK.sub("\n", pick.review.review_text)
    # By most of the letters, since the first word may be a name in another script.
    is_right_to_left = 2 * len(_RIGHT_TO_LEFT.findall(text)) > sum(map(str.isalpha, text))
    return {
        "author": pick.author,
        "stars": pick.review.review_rating,
        "date": pick.review.reviewed_at_local.date(),
        "text": text,
        "language": pick.review.language or detect_language(text),
        "direction": "rtl" if is_right_to_left else "ltr",
    }


@cache
def _templates() -> jinja2.Environment:
    pages = environment()
    pages.filters.update(FILTERS)
    return pages
