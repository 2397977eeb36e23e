"""Finding the money for one place's requests, and keeping its account."""

from dataclasses import replace
from datetime import datetime, timedelta
from threading import Event

from review_pipeline.archive.budget import Budget, Reservation
from review_pipeline.archive.raw_rows import billed_count
from review_pipeline.archive.replays import GrowingReplay
from review_pipeline.archive.shares import Purpose
from review_pipeline.config.home import Home
from review_pipeline.ingest.demand_forecast import forecast_demand, purpose_of, size_of
from review_pipeline.ingest.listing_planner import END_MARGIN, smallest_useful
from review_pipeline.ingest.planner import COOLDOWN, MAX_PAGE, WEEKLY_PAGE, expected_count, next_request
from review_pipeline.ingest.rechecks import next_recheck
from review_pipeline.reviews.history import PlaceHistory
from review_pipeline.reviews.models import BILL_UNKNOWN, Answer, Outcome, Request
from review_pipeline.reviews.presence.listing_tracker import ListingTracker
from review_pipeline.reviews.presence.progress import Reason
from review_pipeline.sources.outscraper.prices import usd_per_review

# How long another run's reservation is waited for, and the smallest part of a page worth buying meanwhile.
_PATIENCE_SECONDS = 600
_WORTHWHILE_PART = 250
# The first page tells a place's size and rate. It is small, since a lost answer counts at its limit.
_FIRST_PAGE = 100


class Funding:
    """Reserves and settles for one place. The caller adds each answer to `past` before it calls `account_for`."""

    def __init__(self, home: Home, budget: Budget, past: GrowingReplay, stop: Event) -> None:
        self._settings, self._clock = home.settings, home.clock
        self._budget, self._past, self._stop = budget, past, stop
        self.price = usd_per_review(home.settings, self._history.place_id)

    @property
    def _history(self) -> PlaceHistory:
        return self._past.replay.history

    def fund(self, key: str, request: Request, *, may_wait: bool = True) -> Request | None:
        """Reserves for as much of the request as fits, else for something of a higher rank that waits behind it."""
        patience = _PATIENCE_SECONDS if may_wait else 0
        purpose, tracker = purpose_of(request), self._history.tracker
        if isinstance(tracker, ListingTracker):
            funded = self._reserve(key, request, purpose, smallest_useful(tracker, request), patience)
        elif purpose in ("weekly", "watch"):
            funded = self._reserve(key, self._sized(request), purpose, WEEKLY_PAGE, patience * (purpose == "weekly"))
        else:
            funded = self._reserve(key, self._sized(request), purpose, _WORTHWHILE_PART, patience)
            funded = funded or self._reserve(key, self._sized(request), purpose, WEEKLY_PAGE, 0)
        if funded or purpose != "deep":
            return funded
        plan = tracker.progress.plan
        if request.is_first_page:
            if plan and plan.has_valid_head and plan.last_at > self._clock() - COOLDOWN:
                return None
            # The newest page of a deep pull is this week's cheap pull, and has the same claim on the budget.
            return self._reserve(key, replace(request, limit=WEEKLY_PAGE), "weekly", WEEKLY_PAGE, patience)
        # The planner counts on a full pull to look for the missing reviews, but this one may wait for months.
        if (
            plan
            and not tracker.empty_period
            and (look := next_recheck(tracker.ledger, tracker.progress, plan, MAX_PAGE))
        ):
            look = replace(look, limit=tracker.progress.page_size.trim(look.limit))
            return self._reserve(key, look, "look", look.limit, 0)
        return None

    def account_for(self, answer: Answer) -> None:
        # Demand first: a run that waits for this reservation decides as soon as it is settled.
        self._record_demand(self._due(self._clock()))
        self.settle(answer.pull.pull_id, billed_count(answer))
        if answer.facts and answer.facts.review_count and answer.outcome is Outcome.OK:
            self._lower_unknown_bills(max(answer.facts.review_count, answer.returned_count))

    def note_held_back(self, request: Request) -> None:
        self._record_demand(request, is_held_back=True)

    def settle(self, key: str, count: int) -> None:
        budget = self._budget
        budget.settle(Reservation(key, budget.month, count), count * self.price)

    def _sized(self, request: Request) -> Request:
        if size_of(self._history) is None:
            return replace(request, limit=min(request.limit, _FIRST_PAGE))
        if request.reason in (Reason.FIRST_LOAD, Reason.ASKED) and (total := self._reported_total()):
            left = expected_count(self._history, request) or total
            return replace(request, limit=min(request.limit, max(left + END_MARGIN, total // 2)))
        return request

    def _reported_total(self) -> int | None:
        """Google's total, if an answer of this plan gave one that is not plainly too low."""
        ledger, plan = self._history.tracker.ledger, self._history.tracker.progress.plan
        total = plan.facts.review_count if plan and plan.facts and plan.last_at > self._clock() - COOLDOWN else None
        return total if total and total >= ledger.live_count else None

    def _reserve(self, key: str, request: Request, purpose: Purpose, at_least: int, patience: float) -> Request | None:
        if self._stop.is_set():
            return None
        reservation = self._budget.reserve(
            key, purpose, request.limit, self.price, at_least=at_least, patience=patience, stop=self._stop
        )
        return replace(request, limit=reservation.units) if reservation else None

    def _due(self, now: datetime) -> Request | None:
        place = self._settings.tracked[self._history.place_id]
        until = self._settings.calendar.next_close(now)
        return next_request(self._history, now, wanted_until=until, always_full=place.always_full)

    def _record_demand(self, due: Request | None, *, is_held_back: bool = False) -> None:
        demand = forecast_demand(self._history, self._clock(), due, is_held_back=is_held_back)
        self._budget.record_demand(self._history.place_id, demand)

    def _lower_unknown_bills(self, total: int) -> None:
        """Settles lost answers for less than their limit: none held many more reviews than the place has."""
        since = self._clock() - timedelta(days=31)
        for answer in (each for each in self._past.replay.outlines.values() if each.outcome in BILL_UNKNOWN):
            if answer.pull.observed_at > since and billed_count(answer) > total + WEEKLY_PAGE:
                self.settle(answer.pull.pull_id, total + WEEKLY_PAGE)
