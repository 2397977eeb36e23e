"""What alarms are found in, and the four kinds."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Literal

from review_pipeline.reviews.influx import HELD_BACK

LOW_STARS = 2  # Up to this, a review is low: for alarms, the triage, the month and the messages.
Topic = Literal["injury", "safety", "discrimination", "legal action"]
_JUST_WRITTEN = timedelta(days=7)


@dataclass(frozen=True, slots=True)
class SeenReview:
    """A review in its latest version, and when that version was first seen."""

    review_id: str
    reviewed_at: datetime
    review_rating: int
    seen_at: datetime
    is_backlog: bool = False
    review_text: str | None = None
    review_text_translated: str | None = None
    review_link: str | None = None
    author_title: str | None = None
    author_reviews_count: int | None = None
    missing_at: datetime | None = None
    removed_at: datetime | None = None

    @property
    def is_news(self) -> bool:
        """Whether it was recent when first seen. From a first load or an import, only the last week's reviews count."""
        return self.seen_at - self.reviewed_at <= (_JUST_WRITTEN if self.is_backlog else HELD_BACK)

    @property
    def is_low(self) -> bool:
        return self.review_rating <= LOW_STARS


@dataclass(frozen=True, slots=True)
class RatingSnapshot:
    """What Google said of the place at one pull."""

    observed_at: datetime
    rating: float
    review_count: int


@dataclass(frozen=True)
class Grave:
    """A review that speaks of something grave."""

    review: SeenReview
    topics: Sequence[Topic]
    quote: str

    @property
    def raised_at(self) -> datetime:
        return self.review.seen_at

    @property
    def reviews(self) -> Sequence[SeenReview]:
        return [self.review]


@dataclass(frozen=True)
class Burst:
    reviews: Sequence[SeenReview]  # Oldest first.
    raised_at: datetime  # When it last grew.
    usual_a_week: float
    rating_before: float | None
    rating_after: float | None
    crowded: Sequence[SeenReview]  # The most that were written within one day, if they are many.
    alike: Sequence[SeenReview]  # Those whose text is nearly that of another.
    first_timers: Sequence[SeenReview]


@dataclass(frozen=True)
class Fall:
    """A fall of the rating that Google shows, or else of the average of recent reviews."""

    reviews: Sequence[SeenReview]  # Those written since `since`.
    raised_at: datetime
    since: datetime
    before: float
    after: float
    is_googles: bool


@dataclass(frozen=True)
class Sweep:
    reviews: Sequence[SeenReview]
    raised_at: datetime

    @property
    def is_confirmed(self) -> bool:
        return all(review.removed_at for review in self.reviews)


Alarm = Grave | Burst | Fall | Sweep


def alarm_id(alarm: Alarm) -> str:
    """Its key within its place."""
    first = alarm.raised_at.date() if isinstance(alarm, Fall) else alarm.reviews[0].review_id
    return f"{type(alarm).__name__.lower()}-{first}"
