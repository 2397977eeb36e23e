"""What places cost to keep: in a usual month, and in the dearest that the cap should allow for."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from math import ceil, hypot

from review_pipeline.archive.needs import Needs
from review_pipeline.archive.shares import LOOKS_A_FRIDAY, SURGE_REVIEWS, SURGE_SHARE, watch_count
from review_pipeline.reviews.history import PlaceHistory
from review_pipeline.reviews.models import Request
from review_pipeline.reviews.presence.routine import ROUTINE_WEEKS
from review_pipeline.reviews.weeks import WEEK
from review_pipeline.settings import Settings
from review_pipeline.sources.outscraper.appetite import needs_of, size_of
from review_pipeline.sources.outscraper.planner import routine_pulls

_WEEKS_AHEAD = 52
_MOST_FRIDAYS, _USUAL_FRIDAYS = 5, 52 / 12
# Digging costs a share of a place's reviews in a usual month: more at a busy place, whose counts are off more often.
# A bad month costs some whole lists more, and as places have theirs apart, those add up as a root of squares.
# benchmarks/budget_simulation.py checks these figures.
_DUG_WHEN_QUIET, _DUG_WHEN_BUSY, _BUSY_RATE = 0.3, 1.4, 20
_LISTS_IN_A_BAD_MONTH = 2.0
_MORE_DUG_WHEN_WATCHED, _MOST_DAYS = 0.5, 31  # From benchmarks/watch_simulation.py.


@dataclass(frozen=True)
class Upkeep:
    """One place's figures, in reviews."""

    needs: Needs
    size: int | None
    routine_weeks: tuple[int, ...]  # Counted from now.
    is_own: bool
    is_always_full: bool
    is_loaded: bool

    @property
    def grown_size(self) -> int:
        return (self.size or 0) + self.needs.rate * _WEEKS_AHEAD

    @property
    def dug_share(self) -> float:
        return _DUG_WHEN_QUIET + (_DUG_WHEN_BUSY - _DUG_WHEN_QUIET) * min(self.needs.rate / _BUSY_RATE, 1)

    @property
    def known_needs(self) -> Needs:
        """Without what the budget presumes of a place that was never pulled."""
        return self.needs if self.size is not None else replace(self.needs, most=self.needs.likely, owed_load=0)


@dataclass(frozen=True)
class MonthEstimate:
    usual_usd: float
    advised_usd: float
    own_new_usd: float  # The first rank, in a month of five Fridays.
    own_new_most_usd: float
    first_loads_usd: float  # Once, and in none of the other figures.


def upkeep_of(settings: Settings, history: PlaceHistory, now: datetime, due: Request | None = None) -> Upkeep:
    place = settings.tracked.get(history.place_id)
    return Upkeep(
        needs_of(history, now, due),
        size_of(history),
        tuple(ceil((at - now) / WEEK) for at in routine_pulls(history, now, now + _WEEKS_AHEAD * WEEK)),
        is_own=not (place and place.competitor),
        is_always_full=bool(place and place.always_full),
        is_loaded=history.tracker.progress.is_loaded,
    )


def estimate_month(settings: Settings, upkeeps: Sequence[Upkeep]) -> MonthEstimate:
    own = [each.known_needs for each in upkeeps if each.is_own]
    spare = max((needs.most for needs in own), default=0)
    counts = (
        sum(map(_usual_count, upkeeps)) + settings.daily_watch * sum(map(_watched_count, upkeeps)),
        _dearest_count(upkeeps, spare) + settings.daily_watch * sum(map(_watched_count, upkeeps)),
        _MOST_FRIDAYS * sum(needs.likely for needs in own),
        _MOST_FRIDAYS * sum(needs.most for needs in own) + spare,
        sum(each.known_needs.owed_load for each in upkeeps if not each.is_loaded),
    )
    return MonthEstimate(*(ceil(count * settings.usd_per_review * 100 - 1e-6) / 100 for count in counts))


def _usual_count(upkeep: Upkeep) -> float:
    lists = _USUAL_FRIDAYS if upkeep.is_always_full else _USUAL_FRIDAYS / ROUTINE_WEEKS + upkeep.dug_share
    return _USUAL_FRIDAYS * upkeep.needs.likely + lists * ((upkeep.size or 0) + upkeep.grown_size) / 2


def _watched_count(upkeep: Upkeep) -> float:
    """Counts that are read more often are more often caught lagging, so there is more digging too."""
    digging = _MORE_DUG_WHEN_WATCHED * upkeep.dug_share * upkeep.grown_size
    return watch_count(upkeep.needs.rate, _MOST_DAYS) + digging if upkeep.is_own else 0


def _dearest_count(upkeeps: Sequence[Upkeep], spare: int) -> float:
    """What is bought, and what the budget keeps in hand meanwhile."""
    weekly = sum(
        each.known_needs.most + each.is_own * LOOKS_A_FRIDAY + each.is_always_full * each.grown_size for each in upkeeps
    )
    routine: Counter[int] = Counter()  # By the first week of five.
    for upkeep in upkeeps:
        for week in () if upkeep.is_always_full else upkeep.routine_weeks:
            routine.update(dict.fromkeys(range(week - _MOST_FRIDAYS + 1, week + 1), upkeep.grown_size))
    digging = sum(each.dug_share * each.grown_size for each in upkeeps)
    digging += _LISTS_IN_A_BAD_MONTH * hypot(*(each.grown_size for each in upkeeps))
    count = _MOST_FRIDAYS * weekly + spare + max(routine.values(), default=0) + digging
    return min(count + SURGE_REVIEWS, count / (1 - SURGE_SHARE))
