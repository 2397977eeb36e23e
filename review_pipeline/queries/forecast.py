"""What the next run would buy, and what each place costs to keep. Reads the archive, and writes nothing."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import timedelta
from typing import TYPE_CHECKING

from review_pipeline.archive.budget import Budget
from review_pipeline.archive.replays import read_history
from review_pipeline.archive.store import Archive
from review_pipeline.home import Home
from review_pipeline.reviews.models import Request
from review_pipeline.sources.outscraper.planner import (
    WEEKLY_PAGE,
    expected_count,
    is_weekly,
    latest_total,
    next_request,
)

if TYPE_CHECKING:
    from review_pipeline.text.scoring.cortex.scorer import CortexScorer

_MOST_FRIDAYS_A_MONTH = 5
# A full pull every 13 weeks is a third of the reviews each month; digging for a difference adds a little.
_SHARE_PULLED_A_MONTH = 0.4


@dataclass(frozen=True)
class Forecast:
    place_id: str
    request: Request | None
    review_count: int | None  # None until the place's size is known.
    usd: float
    monthly_usd: float
    unseen_count: int  # Of the reviews that it would bring, those that we do not hold yet.
    is_held_back: bool = False

    @property
    def is_size_unknown(self) -> bool:
        return self.review_count is None


def forecast_places(home: Home, archive: Archive, place_ids: Sequence[str], *, full: bool = False) -> list[Forecast]:
    forecasts = [_forecast(home, archive, place_id, full) for place_id in place_ids]
    budget = Budget(home, archive)
    left = {True: budget.available_usd("weekly"), False: budget.available_usd("deep")}
    for position, forecast in enumerate(forecasts):
        if forecast.request:
            weekly = is_weekly(forecast.request)
            left[weekly] -= forecast.usd or WEEKLY_PAGE * home.settings.usd_per_review
            forecasts[position] = replace(forecast, is_held_back=round(left[weekly], 6) < 0)
    return forecasts


def cortex_usd(archive: Archive, cortex: "CortexScorer", place_ids: Sequence[str], unseen_count: int) -> float:
    """For the texts that we hold and have not paid for, and for those that the pulls would bring."""
    texts = {
        version.review.review_text
        for place_id in place_ids
        for version in read_history(archive, place_id).versions
        if version.review.review_text
    }
    return cortex.estimate_usd(sorted(texts)) + cortex.estimate_new_usd(unseen_count)


def _forecast(home: Home, archive: Archive, place_id: str, full: bool) -> Forecast:
    history = read_history(archive, place_id)
    place, now = home.settings.tracked.get(place_id), home.clock()
    always_full = bool(place and place.always_full)
    full_since = now + timedelta(seconds=1) if full else None
    until = home.settings.calendar.next_close(now)
    request = next_request(history, now, wanted_until=until, full_since=full_since, always_full=always_full)
    review_count = expected_count(history, request) if request else 0
    total = max(latest_total(history), len(history.statuses))
    weekly_count = max(total, WEEKLY_PAGE) if always_full else WEEKLY_PAGE
    monthly_count = _MOST_FRIDAYS_A_MONTH * weekly_count + (0 if always_full else _SHARE_PULLED_A_MONTH * total)
    price = home.settings.usd_per_review
    unseen = min(review_count or 0, max(total - len(history.statuses), WEEKLY_PAGE))
    return Forecast(place_id, request, review_count, (review_count or 0) * price, monthly_count * price, unseen)
