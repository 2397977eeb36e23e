"""A place's figures for each month of its own clock. The month's page and place_months both come from here."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from functools import cached_property
from operator import itemgetter
from statistics import fmean
from typing import Self

from review_pipeline.queries.answering import median_reply_time, with_dated_reply
from review_pipeline.queries.latest_reviews import LatestReview
from review_pipeline.queries.places import ReportPlace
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


@dataclass(frozen=True)
class MonthFigures:
    month: Month
    reviews: Sequence[LatestReview]  # Current, and posted or last edited in it.
    removed: Sequence[LatestReview] | None  # Of any date. None if no pull could tell.
    has_data: bool  # Whether the data reaches into it at all.
    is_complete: bool
    google_rating: float | None = None
    google_total: int | None = None

    @classmethod
    def together(cls, month: Month, parts: Sequence[Self]) -> Self:
        if len(parts) == 1:
            return parts[0]
        watched = [part.removed for part in parts if part.removed is not None]
        return cls(
            month,
            [review for part in parts for review in part.reviews],
            [review for removed in watched for review in removed] if watched else None,
            has_data=any(part.has_data for part in parts),
            is_complete=all(part.is_complete for part in parts),
        )

    @property
    def average(self) -> float | None:
        return fmean(review.review_rating for review in self.reviews) if self.reviews else None

    @property
    def low(self) -> list[LatestReview]:
        return [review for review in self.reviews if review.review_rating <= 2]

    @property
    def replied(self) -> list[LatestReview]:
        return [review for review in self.reviews if review.owner_answer]

    @property
    def timed(self) -> list[LatestReview]:
        return with_dated_reply(self.reviews)

    @property
    def reply_time(self) -> timedelta | None:
        return median_reply_time(self.reviews)


class PlaceMonths:
    """`absences` are rows of review_status, and `checks` of place_snapshots.

    `held_count` is the number of current reviews, where `reviews` are only some of them.
    """

    def __init__(
        self,
        place: ReportPlace,
        reviews: Sequence[LatestReview],
        absences: Sequence[Row],
        checks: Sequence[Row],
        held_count: int | None = None,
    ) -> None:
        self.place = place
        went_at = {row["review_id"]: row["first_missing_at"] for row in absences}
        self._written: dict[Month, list[LatestReview]] = defaultdict(list)
        self._removed: dict[Month, list[LatestReview]] = defaultdict(list)
        for review in reviews:
            if review.is_current:
                self._written[Month.of(review.reviewed_at_local)].append(review)
            elif moment := went_at.get(review.review_id):
                self._removed[self._month_of(moment)].append(review)
        sound = sorted((check for check in checks if not check["fault"]), key=itemgetter("observed_at", "pull_id"))
        self._totals = {
            self._month_of(check["observed_at"]): (check["place_rating"], check["place_review_count"])
            for check in sound
            if check["place_review_count"] is not None
        }
        # It takes a pull and an earlier one to see that a review went.
        later = [check["observed_at"] for check in sound if check["observed_at"] > sound[0]["observed_at"]]
        self._watched = {*map(self._month_of, later), *self._removed}
        ends = [self._month_of(place.last_pulled_at)] if place.last_pulled_at else []
        self._last = max([*self._written, *self._watched, *ends], default=None)
        self.held_count = sum(map(len, self._written.values())) if held_count is None else held_count

    @cached_property
    def whole_until(self) -> datetime | None:
        """On the place's clock. None if reviews of any date may be lacking."""
        place = self.place
        until = place.covered_until if place.lacks_reviews(self.held_count) else place.last_pulled_at
        return until and place.local(until)

    def __getitem__(self, month: Month) -> MonthFigures:
        until = self.whole_until
        return MonthFigures(
            month,
            self._written.get(month, []),
            self._removed.get(month, []) if month in self._watched else None,
            self._last is not None and month <= self._last,
            until is not None and month < Month.of(until),
            *self._totals.get(month, (None, None)),
        )

    def __iter__(self) -> Iterator[MonthFigures]:
        if self._last:
            first = min([*self._written, *self._removed, *self._totals, self._last])
            yield from (self[Month(number)] for number in range(first.number, self._last.number + 1))

    def _month_of(self, moment: datetime) -> Month:
        return Month.of(self.place.local(moment))
