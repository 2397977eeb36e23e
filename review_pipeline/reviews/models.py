"""A pull as archived, and what it says once parsed. Every datetime is zone-aware UTC, in whole seconds.

A frozen class with slots is slow to unpickle, so these classes have no slots, or define `__reduce__`.
"""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from datetime import datetime
from enum import StrEnum
from functools import cached_property
from operator import attrgetter

from review_pipeline.reviews.sites import site_of


class Source(StrEnum):
    """How a pull came to us."""

    API = "api"
    IMPORT = "import"
    # These two hold no reviews: each switches the import named in `Pull.subject_id` off or on.
    RETRACTION = "retraction"
    REINSTATEMENT = "reinstatement"
    # A mark: the emptied answer named in `Pull.subject_id` does not count towards `removed`.
    OUTAGE = "outage"
    # A manual override: the owner can still see the review named in `Pull.subject_id`, or takes that back.
    SIGHTING = "sighting"


class Delivery(StrEnum):
    """How a request ended, as far as is known without reading the body."""

    ANSWERED = "answered"
    REFUSED = "refused"  # An HTTP error to the request itself: nothing was billed.
    NO_ANSWER = "no_answer"  # Timed out or expired: it may have been billed.
    INTERRUPTED = "interrupted"  # We stopped before a request id arrived: it may have been billed.


class Outcome(StrEnum):
    OK = "ok"
    EMPTY = "empty"
    FAILED = "failed"  # HTTP 204, or a status of Failure.
    UNREADABLE = "unreadable"
    UNKNOWN_PLACE = "unknown_place"
    WRONG_PLACE = "wrong_place"
    REFUSED = "refused"
    NO_ANSWER = "no_answer"
    INTERRUPTED = "interrupted"
    RETRACTION = "retraction"
    REINSTATEMENT = "reinstatement"
    OUTAGE = "outage"
    SIGHTING = "sighting"


BAD_ID = (Outcome.UNKNOWN_PLACE, Outcome.WRONG_PLACE)  # Billed, and no better an hour later.
BILL_UNKNOWN = (Outcome.NO_ANSWER, Outcome.INTERRUPTED, Outcome.UNREADABLE)  # Each may have been billed in full.


@dataclass(frozen=True)
class Request:
    """One newest-first page to buy. The budget may lower `limit`; the archive holds the request as sent."""

    plan_id: str  # Shared by the requests of one plan.
    reason: str  # Why the planner bought it.
    limit: int  # Always positive: a source may read 0 as "all", which no budget can cap.
    cutoff: int | None = None  # Oldest time wanted, in epoch seconds.
    start: int | None = None  # Newest time wanted, in epoch seconds.
    after: str | None = None  # The `review_pagination_id` to continue from.

    @property
    def is_first_page(self) -> bool:
        return not (self.after or self.start or self.cutoff)


@dataclass(frozen=True)
class Pull:
    """One answer about one place, exactly as it is archived."""

    pull_id: str
    place_id: str
    source: Source
    observed_at: datetime
    body: bytes = field(repr=False)
    # How many pulls the place had before. It orders those that share a second, and bought ones whatever the clock said.
    sequence: int = 0
    delivery: Delivery = Delivery.ANSWERED
    request: Request | None = None
    request_id: str | None = None
    http_status: int | None = None
    file_name: str | None = None
    file_sha256: str | None = None
    is_complete: bool = False  # The user stated that the import is an unfiltered newest-first pull.
    subject_id: str | None = None
    erasures: tuple[str, ...] = ()  # The ids of those that rewrote it. Without any, the body is as it came.

    @property
    def site(self) -> str:
        return site_of(self.place_id)

    @cached_property
    def sha256(self) -> str:
        return hashlib.sha256(self.body).hexdigest()

    @property
    def order(self) -> tuple[datetime, int, str]:
        return self.observed_at, self.sequence, self.pull_id


@dataclass(frozen=True, slots=True)
class Review:
    """One review as one pull showed it. Every source is decoded into these fields."""

    reviewed_at: datetime
    review_rating: int
    review_id: str | None = None
    author_id: str | None = None
    # Takeout's ids may or may not equal the API's, so two that differ prove nothing.
    is_takeout: bool = False
    is_day_only: bool = False  # The source gave a day, in an unknown zone; `reviewed_at` is noon UTC of it.
    review_text: str | None = None  # The author's own words; None when there are only stars.
    review_text_translated: str | None = None
    owner_answer: str | None = None
    owner_answered_at: datetime | None = None
    author_title: str | None = None
    author_link: str | None = None
    author_image: str | None = None
    author_reviews_count: int | None = None
    author_ratings_count: int | None = None
    review_link: str | None = None
    review_likes: int | None = None
    review_img_url: str | None = None
    review_img_urls: str | None = None  # JSON text, like the next three.
    review_photo_ids: str | None = None
    review_questions: str | None = None  # Holds the sub-ratings too, as in {"Rooms": "4"}.
    other_fields: str | None = None
    review_pagination_id: str | None = None
    google_id: str | None = None
    reviews_id: str | None = None
    review_title: str | None = None  # A stored version's `review_text` opens with it, so that it is read too.
    original_rating: str | None = None  # The score as given, where the site has no five stars: "9/10", "recommended".

    @property
    def values(self) -> tuple[object, ...]:
        return tuple(_values_of(self))

    def __reduce__(self) -> tuple[type["Review"], tuple[object, ...]]:
        return Review, self.values


_values_of = attrgetter(*Review.__slots__)


@dataclass(frozen=True)
class PlaceFacts:
    """What one pull said of the place itself."""

    name: str | None = None
    rating: float | None = None
    review_count: int | None = None  # Google's total, not the number returned.
    star_counts: tuple[int, int, int, int, int] | None = None  # One to five stars.
    details: Mapping[str, object] = field(default_factory=dict)  # Every other place field, JSON-serialisable.

    def sharing(self, earlier: "PlaceFacts") -> "PlaceFacts":
        """The same facts, holding no second copy of the details that have not changed."""
        if repr(self.details) == repr(earlier.details):
            return replace(self, details=earlier.details)
        same = {name: was for name, was in earlier.details.items() if repr(was) == repr(self.details.get(name, ...))}
        return replace(self, details={**self.details, **same})


@dataclass(frozen=True)
class Answer:
    """A pull, parsed. Only an `OK` answer holds reviews; an `EMPTY` one may still hold facts."""

    pull: Pull
    outcome: Outcome
    reviews: tuple[Review, ...] = ()  # In the order given.
    facts: PlaceFacts | None = None
    returned_count: int = 0  # Review records in the body, usable or not and of whichever place: what is billed.
    message: str | None = None  # For any outcome but OK: the cause and what to do.
    problems: tuple[str, ...] = ()  # One line for each record or field that could not be used.
    skipped_count: int = 0  # Records of this place that were too damaged to use.
    outlined_count: int = 0  # Reviews that `outline` has left out.
    listing_key: str | None = None  # Which page of another site a bought answer is of, as its rows say.

    @property
    def review_count(self) -> int:
        return len(self.reviews) + self.outlined_count

    def outline(self) -> "Answer":
        """The answer without its reviews, which is small enough to cache for every pull ever made."""
        return replace(self, reviews=(), outlined_count=self.review_count)
