"""What the next run would buy, and what each place costs to keep. Reads the archive, and writes nothing."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import timedelta
from typing import TYPE_CHECKING

from review_pipeline.archive.budget import Budget
from review_pipeline.archive.demand import Demand
from review_pipeline.archive.replays import read_history
from review_pipeline.archive.shares import Purpose, Shares
from review_pipeline.archive.store import Archive
from review_pipeline.config.home import Home
from review_pipeline.ingest.demand_forecast import forecast_demand, purpose_of
from review_pipeline.ingest.planner import WEEKLY_PAGE, expected_count, latest_total, next_request
from review_pipeline.queries.pull_summary import read_pull_summary
from review_pipeline.queries.running_cost import Habits, RunningCost, running_cost_of
from review_pipeline.reviews.models import Request
from review_pipeline.sources.outscraper.prices import usd_per_review

if TYPE_CHECKING:
    from review_pipeline.text.reader import TextReader


@dataclass(frozen=True)
class Forecast:
    place_id: str
    request: Request | None
    review_count: int | None  # None until the place's size is known.
    usd: float
    demand: Demand
    unseen_count: int  # Of the reviews that it would bring, those that we do not hold yet.
    is_held_back: bool = False


def forecast_places(
    home: Home, archive: Archive, place_ids: Sequence[str], *, full: bool = False, at_once: bool = False
) -> list[Forecast]:
    """What the next run would buy for each place; with `at_once`, what `run --now` would."""
    forecasts = [_forecast(home, archive, place_id, full, at_once) for place_id in place_ids]
    shares = Budget(home, archive).shares({each.place_id: each.demand for each in forecasts})
    return [
        replace(each, is_held_back=not _fits(each, shares, usd_per_review(home.settings, each.place_id)))
        for each in forecasts
    ]


def read_running_cost(home: Home, archive: Archive, place_id: str) -> RunningCost:
    habits, now = read_pull_summary(home, archive, place_id).habits, home.clock()
    if not habits.is_loaded:  # Until then the habits depend on the time, so cached ones may be stale.
        habits = Habits.of(read_history(archive, place_id), now)
    return running_cost_of(home.settings, habits, now)


def cortex_usd(archive: Archive, reader: "TextReader", unseen_counts: Mapping[str, int]) -> float:
    """What Cortex would cost for these places' texts that it has not scored, and for those that pulls would bring."""
    usd = 0.0
    for its_reader, place_ids in reader.by_preset(unseen_counts).items():
        if cortex := its_reader.cortex:
            versions = (version for place_id in place_ids for version in read_history(archive, place_id).versions)
            texts = {version.review.review_text for version in versions if version.review.review_text}
            unseen_count = sum(unseen_counts[place_id] for place_id in place_ids)
            usd += cortex.estimate_usd(sorted(texts)) + cortex.estimate_new_usd(unseen_count)
    return usd


def _forecast(home: Home, archive: Archive, place_id: str, full: bool, at_once: bool) -> Forecast:
    history = read_history(archive, place_id)
    place, now = home.settings.tracked.get(place_id), home.clock()
    always_full = bool(place and place.always_full)
    full_since = now + timedelta(seconds=1) if full else None
    until = home.settings.calendar.next_close(now)
    request = next_request(
        history,
        now,
        wanted_until=until,
        full_since=full_since,
        always_full=always_full,
        fresh_since=now if at_once else None,
    )
    review_count = expected_count(history, request) if request else 0
    if request and not (history.tracker.progress.is_loaded or latest_total(history)):
        review_count = None  # A file without Google's total may hold any part of the list.
    total = max(latest_total(history), history.review_count)
    price = usd_per_review(home.settings, place_id)
    unseen = min(review_count or 0, max(total - history.review_count, WEEKLY_PAGE))
    demand = forecast_demand(history, now, request)
    return Forecast(place_id, request, review_count, (review_count or 0) * price, demand, unseen)


def _fits(forecast: Forecast, shares: Shares, price: float) -> bool:
    if forecast.request is None:
        return True
    purpose, count = purpose_of(forecast.request), forecast.review_count
    wanted: dict[Purpose, int]
    if count is None:
        wanted = {"weekly": WEEKLY_PAGE}  # All that is sure of a place of unknown size.
    elif purpose == "weekly":
        wanted = {"weekly": min(count, forecast.request.limit), "deep": count - forecast.request.limit}
    else:
        wanted = {purpose: count}
    return all(
        reviews * price <= shares.available(each, forecast.place_id, smallest=WEEKLY_PAGE * price) + 1e-9
        for each, reviews in wanted.items()
    )
