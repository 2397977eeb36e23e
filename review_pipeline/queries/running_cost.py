"""What places cost to keep: in a usual month, and in the dearest that the cap should allow for."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from math import ceil, hypot

from review_pipeline.archive.demand import Demand
from review_pipeline.archive.shares import LOOKS_A_FRIDAY, SURGE_REVIEWS, SURGE_SHARE, watch_count
from review_pipeline.config.settings import Settings
from review_pipeline.ingest.demand_forecast import forecast_demand, size_of
from review_pipeline.reviews.history import PlaceHistory
from review_pipeline.reviews.presence.routine import ROUTINE_WEEKS, next_turn, routine_due_at
from review_pipeline.reviews.sites import is_google
from review_pipeline.reviews.weeks import WEEK
from review_pipeline.sources.outscraper.prices import usd_per_review

_WEEKS_AHEAD = 52
_MOST_FRIDAYS, _USUAL_FRIDAYS = 5, 52 / 12
# Deep scans cost a share of a place's reviews in a usual month: more at a busy one, whose counts are off more often.
# A bad month costs some whole lists more, and as places have theirs apart, those add up as a root of squares.
# benchmarks/budget_simulation.py checks these figures.
_SCANNED_WHEN_QUIET, _SCANNED_WHEN_BUSY, _BUSY_RATE = 0.3, 1.4, 20
_LISTS_IN_A_BAD_MONTH = 2.0
_MORE_SCANNED_WHEN_WATCHED, _MOST_DAYS = 0.5, 31  # From benchmarks/watch_simulation.py.


@dataclass(frozen=True)
class RunningCost:
    """One place's figures, in reviews."""

    demand: Demand
    size: int | None
    routine_weeks: tuple[int, ...]  # Counted from now.
    is_own: bool
    is_always_full: bool
    is_loaded: bool
    is_on_google: bool = True  # Elsewhere there are no deep scans, second looks or daily watch.
    weight: float = 1  # The price of its reviews, as a multiple of Google's.

    @property
    def grown_size(self) -> int:
        return (self.size or 0) + self.demand.rate * _WEEKS_AHEAD

    @property
    def scanned_share(self) -> float:
        if not self.is_on_google:
            return 0
        return _SCANNED_WHEN_QUIET + (_SCANNED_WHEN_BUSY - _SCANNED_WHEN_QUIET) * min(self.demand.rate / _BUSY_RATE, 1)

    @property
    def known_demand(self) -> Demand:
        """The demand, without what the budget presumes of a place that was never pulled."""
        return self.demand if self.size is not None else replace(self.demand, most=self.demand.likely, owed_load=0)


@dataclass(frozen=True)
class MonthEstimate:
    usual_usd: float
    advised_usd: float
    own_new_usd: float  # The own places' new reviews, in a month of five Fridays.
    own_new_most_usd: float
    first_loads_usd: float  # Once, and in none of the other figures.


@dataclass(frozen=True)
class Habits:
    """What a place's running cost needs from its history. After the first load, it does not depend on the time."""

    place_id: str
    demand: Demand
    size: int | None
    is_loaded: bool
    routine_due_at: datetime | None
    is_off_turn: bool

    @classmethod
    def of(cls, history: PlaceHistory, now: datetime) -> "Habits":
        progress = history.tracker.progress
        routine = progress.routine_due_at, progress.is_off_turn
        return cls(history.place_id, forecast_demand(history, now), size_of(history), progress.is_loaded, *routine)

    def routine_pulls(self, now: datetime, until: datetime) -> list[datetime]:
        """When routine full pulls fall due before `until`, if nothing prompts one sooner."""
        moments, due_at = [], self.routine_due_at or routine_due_at(self.place_id, now, is_off_turn=False)
        while (due_at := max(due_at, now)) < until:
            moments.append(due_at)
            # The pull is made by the Friday after, which may be the first day of the place's turn.
            turn = next_turn(self.place_id, due_at + WEEK - timedelta(days=1))
            due_at = due_at + ROUTINE_WEEKS * WEEK if self.is_off_turn else turn
        return moments


def running_cost_of(settings: Settings, habits: Habits, now: datetime) -> RunningCost:
    place = settings.tracked.get(habits.place_id)
    return RunningCost(
        habits.demand,
        habits.size,
        tuple(ceil((at - now) / WEEK) for at in habits.routine_pulls(now, now + _WEEKS_AHEAD * WEEK)),
        is_own=not (place and place.competitor),
        is_always_full=bool(place and place.always_full),
        is_loaded=habits.is_loaded,
        is_on_google=is_google(habits.place_id),
        weight=usd_per_review(settings, habits.place_id) / settings.usd_per_review,
    )


def estimate_month(settings: Settings, costs: Sequence[RunningCost]) -> MonthEstimate:
    own = [each for each in costs if each.is_own]
    spare = max((each.known_demand.most * each.weight for each in own), default=0)
    watched = sum(map(_watched_count, costs)) if settings.daily_watch else 0
    counts = (
        sum(_usual_count(each) * each.weight for each in costs) + watched,
        _dearest_count(costs, spare) + watched,
        _MOST_FRIDAYS * sum(each.known_demand.likely * each.weight for each in own),
        _MOST_FRIDAYS * sum(each.known_demand.most * each.weight for each in own) + spare,
        sum(each.known_demand.owed_load * each.weight for each in costs if not each.is_loaded),
    )
    return MonthEstimate(*(ceil(count * settings.usd_per_review * 100 - 1e-6) / 100 for count in counts))


def _usual_count(running_cost: RunningCost) -> float:
    lists = (
        _USUAL_FRIDAYS if running_cost.is_always_full else _USUAL_FRIDAYS / ROUTINE_WEEKS + running_cost.scanned_share
    )
    return (
        _USUAL_FRIDAYS * running_cost.demand.likely + lists * ((running_cost.size or 0) + running_cost.grown_size) / 2
    )


def _watched_count(running_cost: RunningCost) -> float:
    """The reviews that the daily watch adds to a month: its probes, and the deep scans that lagging counts prompt."""
    scanning = _MORE_SCANNED_WHEN_WATCHED * running_cost.scanned_share * running_cost.grown_size
    return (
        watch_count(running_cost.demand.rate, _MOST_DAYS) + scanning
        if running_cost.is_own and running_cost.is_on_google
        else 0
    )


def _dearest_count(costs: Sequence[RunningCost], spare: float) -> float:
    """The reviews of the dearest month: those that are bought, and those that the budget reserves meanwhile."""
    weekly = sum(
        (each.known_demand.most + each.is_always_full * each.grown_size) * each.weight
        + each.is_own * each.is_on_google * LOOKS_A_FRIDAY
        for each in costs
    )
    routine: Counter[int] = Counter()  # By the first week of five.
    for running_cost in costs:
        for week in () if running_cost.is_always_full else running_cost.routine_weeks:
            size = ceil(running_cost.grown_size * running_cost.weight)
            routine.update(dict.fromkeys(range(week - _MOST_FRIDAYS + 1, week + 1), size))
    scanning = sum(each.scanned_share * each.grown_size for each in costs)
    scanning += _LISTS_IN_A_BAD_MONTH * hypot(*(each.grown_size for each in costs if each.is_on_google))
    count = _MOST_FRIDAYS * weekly + spare + max(routine.values(), default=0) + scanning
    return min(count + SURGE_REVIEWS, count / (1 - SURGE_SHARE))
