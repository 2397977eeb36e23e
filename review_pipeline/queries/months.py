"""A month on a place's own clock: its figures, which are a row of place_months, and the reviews behind them."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from typing import Self

from review_pipeline.queries.answering import median_reply_time, with_dated_reply
from review_pipeline.queries.places import ReportPlace
from review_pipeline.reviews.alarms.models import LOW_STARS
from review_pipeline.text.latest_review import LatestReview
from review_pipeline.warehouse.rows import as_stored
from review_pipeline.warehouse.schema import Row


@dataclass(frozen=True, order=True)
class Month:
    number: int  # Since the year 0.

    @classmethod
    def of(cls, day: date) -> Self:
        return cls(day.year * 12 + day.month - 1)

    def __add__(self, months: int) -> "Month":
        return Month(self.number + months)

    def __sub__(self, months: int) -> "Month":
        return Month(self.number - months)

    def __str__(self) -> str:
        return f"{self.first_day:%Y-%m}"

    @property
    def first_day(self) -> date:
        return date(self.number // 12, self.number % 12 + 1, 1)

    @property
    def last_day(self) -> date:
        return (self + 1).first_day - timedelta(days=1)

    @property
    def name(self) -> str:
        return f"{self.first_day:%B %Y}"

    @property
    def short_name(self) -> str:
        return f"{self.first_day:%b %Y}"


class ReviewsByMonth:
    """A place's reviews by the month in which they were written or removed. `absences` are rows of review_status."""

    def __init__(self, place: ReportPlace, reviews: Sequence[LatestReview], absences: Sequence[Row]) -> None:
        went_at = {row["review_id"]: row["first_missing_at"] for row in absences}
        self.written: dict[Month, list[LatestReview]] = {}  # Current, and posted or last edited in it.
        self.removed: dict[Month, list[LatestReview]] = {}  # Of any date, and first missed in it.
        for review in reviews:
            if review.is_current:
                self.written.setdefault(Month.of(review.reviewed_at_local), []).append(review)
            elif moment := went_at.get(review.review_id):
                self.removed.setdefault(Month.of(place.local(moment)), []).append(review)


def eve_of(day: date, place: ReportPlace) -> datetime:
    """The last moment before the day begins on the place's clock, as the tables hold a time."""
    return as_stored(datetime.combine(day, time.min, place.zone)) - timedelta(microseconds=1)


def whole_until(place: ReportPlace, held_count: int) -> datetime | None:
    """Up to when no review is lacking, on the place's clock. None if reviews of any date may be."""
    until = place.covered_until if place.lacks_reviews(held_count) else place.last_pulled_at
    return until and place.local(until)


@dataclass(frozen=True)
class MonthFigures:
    """A month's figures from place_months, with the reviews that their links lead to."""

    month: Month
    reviews: Sequence[LatestReview]
    removed: Sequence[LatestReview]
    has_data: bool  # Whether the data reaches into it at all.
    is_complete: bool
    stars: Counter[int]
    replied_count: int
    removed_count: int | None  # None if no pull could tell.
    reply_time: timedelta | None
    google_rating: float | None = None

    @classmethod
    def of_row(cls, month: Month, row: Row, behind: ReviewsByMonth, *, has_data: bool = True) -> Self:
        hours = row.get("median_reply_hours")
        return cls(
            month,
            behind.written.get(month, []),
            behind.removed.get(month, []),
            has_data,
            row["is_complete"],
            Counter({n: row.get(f"stars_{n}_count", 0) for n in range(1, 6)}),
            row.get("replied_count", 0),
            row.get("removed_count"),
            None if hours is None else timedelta(hours=hours),
            row.get("place_rating"),
        )

    @classmethod
    def unknown(cls, month: Month) -> Self:
        return cls(month, [], [], False, True, Counter(), 0, None, None)

    @classmethod
    def together(cls, month: Month, parts: Sequence[Self]) -> Self:
        if len(parts) == 1:
            return parts[0]
        reviews = [review for part in parts for review in part.reviews]
        watched = [part.removed_count for part in parts if part.removed_count is not None]
        return cls(
            month,
            reviews,
            [review for part in parts for review in part.removed],
            has_data=any(part.has_data for part in parts),
            is_complete=all(part.is_complete for part in parts),
            stars=sum((part.stars for part in parts), Counter()),
            replied_count=sum(part.replied_count for part in parts),
            removed_count=sum(watched) if watched else None,
            reply_time=median_reply_time(reviews),  # Medians cannot be added up.
        )

    @property
    def review_count(self) -> int:
        return self.stars.total()

    @property
    def low_count(self) -> int:
        return self.stars[1] + self.stars[2]

    @property
    def average(self) -> float | None:
        return sum(n * count for n, count in self.stars.items()) / self.review_count if self.review_count else None

    @property
    def low(self) -> list[LatestReview]:
        return [review for review in self.reviews if review.review_rating <= LOW_STARS]

    @property
    def replied(self) -> list[LatestReview]:
        return [review for review in self.reviews if review.owner_answer]

    @property
    def timed(self) -> list[LatestReview]:
        return with_dated_reply(self.reviews)

    @property
    def is_outdated(self) -> bool:
        """Whether the reviews have changed since the row was written."""
        counted = +self.stars, self.replied_count, self.removed_count or 0
        return counted != (Counter(each.review_rating for each in self.reviews), len(self.replied), len(self.removed))
