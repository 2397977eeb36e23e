"""Who may spend what is left of a month: higher ranks first, and equal shares within a rank. Amounts are dollars.

The order follows what a delay loses. A new review can vanish before a later pull, while an old one can mostly wait. So
a purchase may use only what is left once each higher rank has this set aside for the remainder of the month:

OWN_NEW         Each remaining Friday at the place's rate, with a margin; enough to buy one Friday twice; and a surge.
OWN_LOOKS       What is due; a few looks for each place and Friday; and one deep scan of the largest other own place.
COMPETITOR_NEW  Each remaining Friday at the place's rate, with the margin.
WATCH           Each remaining day's probe, and a page for each day on which a new review is likely.
OWN_LOADS       The first loads and full pulls that are due this month, and what Cortex last lacked.

What one place does not need goes to the others of its rank, whatever their order. A Friday's money is released once
that Friday is pulled, so a large first load often advances on the month's first and last Fridays. A surge that costs
more than was set aside has to wait. A place that was never pulled is presumed to need `UNKNOWN`, which under the daemon
can delay another place's first load by an hour.
"""

from calendar import monthrange
from collections import defaultdict
from collections.abc import Iterable, Mapping
from datetime import UTC, date, datetime
from enum import IntEnum
from functools import cache, lru_cache
from math import ceil, exp, inf
from typing import Literal

from review_pipeline.archive.demand import UNKNOWN, Demand
from review_pipeline.config.settings import Place, Settings
from review_pipeline.reviews.presence.page_size import SMALL_PAGE
from review_pipeline.reviews.sites import is_google
from review_pipeline.reviews.weeks import WEEK, Calendar
from review_pipeline.sources.outscraper.prices import usd_per_review

# New reviews; a look that settles a missing review or a count; the daily watch; a first load or a full pull; scores.
Purpose = Literal["weekly", "look", "watch", "deep", "cortex"]
CORTEX = "(Cortex)"  # Shares a rank with places, under a name that is no place id.
LOOKS_A_FRIDAY = 10
# While an own place has a Friday left, these are set aside for what no rate foretells, up to a share of the cap.
SURGE_REVIEWS, SURGE_SHARE = 300, 0.1
_DEEP_SCAN_SHARE = 0.15
# However many places were never pulled, what they may turn out to need takes no more than the larger of these.
_PRESUMED_PLACES, _PRESUMED_SHARE = 3, 0.5


class Rank(IntEnum):
    OWN_NEW = 1
    OWN_LOOKS = 2
    COMPETITOR_NEW = 3
    WATCH = 4
    OWN_LOADS = 5
    COMPETITOR_REMAINDER = 6


@cache
def rank_of(purpose: str, is_competitor: bool) -> Rank:
    if is_competitor:
        return Rank.COMPETITOR_NEW if purpose == "weekly" else Rank.COMPETITOR_REMAINDER
    return {"weekly": Rank.OWN_NEW, "look": Rank.OWN_LOOKS, "watch": Rank.WATCH}.get(purpose, Rank.OWN_LOADS)


def watch_count(rate: int, days: int) -> int:
    """Reviews that the watch bills: one on each day but Friday, and a page on those on which the place moves."""
    moving_share = 1 - exp(-rate / 7)
    return ceil(days * 6 / 7 * (1 + SMALL_PAGE * moving_share))


class Shares:
    """The month's budget at one moment. `spent` holds the purpose, place and amount of each purchase."""

    def __init__(
        self,
        settings: Settings,
        now: datetime,
        demand: Mapping[str, Demand],
        spent: Iterable[tuple[str, str | None, float]],
    ) -> None:
        self._settings, self._calendar, self._now = settings, settings.calendar, now.timestamp()
        self._spent: defaultdict[Rank, defaultdict[str | None, float]] = defaultdict(lambda: defaultdict(float))
        self._claims: defaultdict[Rank, defaultdict[str | None, float]] = defaultdict(lambda: defaultdict(float))
        self._margins: defaultdict[Rank, float] = defaultdict(float)  # Withheld from lower ranks, not from equals.
        self._deep_scans: dict[str, float] = {}
        self._presumed: list[float] = []
        self._spare = 0.0
        self.left = settings.monthly_budget_usd
        for purpose, place_id, usd in spent:
            rank, party = self._rank_and_party(purpose, place_id)
            self._spent[rank][party] += usd
            self.left -= usd
        if settings.uses_cortex and CORTEX in demand:
            self._claims[Rank.OWN_LOADS][CORTEX] = demand[CORTEX].owed_load * settings.usd_per_review
        self._week, self._closes = settings.calendar.week_of(now), settings.calendar.closes_left_in_month(now)
        today = now.astimezone(settings.calendar.zone)
        self._days_left = monthrange(today.year, today.month)[1] - today.day
        self._last_run = max(now, settings.calendar.start_of(self._week + self._closes * WEEK)).timestamp()
        for place in () if settings.offline else settings.places:
            self._provide_for(place, demand.get(place.place_id, UNKNOWN))
        most_presumed = max(sum(self._presumed[:_PRESUMED_PLACES]), _PRESUMED_SHARE * settings.monthly_budget_usd)
        self._margins[Rank.OWN_NEW] += min(sum(self._presumed), most_presumed)
        if self._spare:
            surge = min(SURGE_REVIEWS * settings.usd_per_review, SURGE_SHARE * settings.monthly_budget_usd)
            self._margins[Rank.OWN_NEW] += self._spare + surge

    def available(self, purpose: Purpose, place_id: str | None = None, *, smallest: float = 0) -> float:
        """The most that may be spent now. A weekly purchase for no place may use all that is left.

        A share of new reviews is rounded up to the `smallest` useful purchase, or a small cap would buy nothing.
        """
        rank, party = self._rank_and_party(purpose, place_id)
        pool = self.left - sum(sum(self._claims[r].values()) + self._margins[r] for r in Rank if r < rank)
        if purpose != "weekly":
            deep_scan = max((usd for other, usd in self._deep_scans.items() if other != party), default=0)
            pool -= min(deep_scan, _DEEP_SCAN_SHARE * self._settings.monthly_budget_usd)
        if pool <= 0 or (rank is Rank.OWN_NEW and party is None):
            return max(pool, 0)
        spent = self._spent[rank]
        others = [(spent[other], claim) for other, claim in self._claims[rank].items() if other != party]
        share = max(_level(pool, [*others, (spent[party], inf)]) - spent[party], 0)
        return min(max(share, smallest), pool) if purpose == "weekly" and share > 1e-9 else share

    def _rank_and_party(self, purpose: str, place_id: str | None) -> tuple[Rank, str | None]:
        place = self._settings.tracked.get(place_id or "")
        party = CORTEX if purpose == "cortex" else place_id if place else None
        return rank_of(purpose, bool(place and place.competitor)), party

    def _provide_for(self, place: Place, demand: Demand) -> None:
        price, weeks_unseen = usd_per_review(self._settings, place.place_id), 1
        if 0 < demand.seen_at <= self._now:
            weeks_unseen = (self._week - _week_of(self._calendar, demand.seen_at)) // WEEK
        fridays = self._closes + (weeks_unseen > 0)
        full_pulls = fridays if place.always_full else int(demand.routine_at <= self._last_run)
        is_own_on_google = is_google(place.place_id) and not place.competitor
        may_need_looks = bool(demand.seen_at and (demand.size or demand.owed_load) and fridays and is_own_on_google)
        counts = {
            "weekly": demand.owed_new + demand.likely * fridays + demand.rate * max(weeks_unseen - 1, 0),
            "look": demand.owed_looks + may_need_looks * LOOKS_A_FRIDAY * fridays,
            "deep": demand.owed_load + demand.size * full_pulls,
        }
        if self._settings.daily_watch and is_own_on_google:
            counts["watch"] = watch_count(demand.rate, self._days_left)
        for purpose, count in counts.items():
            self._claims[rank_of(purpose, place.competitor)][place.place_id] += count * price
        margin = (demand.most - demand.likely) * fridays * price
        if demand != UNKNOWN:
            self._margins[rank_of("weekly", place.competitor)] += margin
        elif not place.competitor:
            self._presumed.append(margin)
        if fridays and not place.competitor:
            self._spare = max(self._spare, demand.most * price)  # For one Friday that has to be bought twice.
        if may_need_looks:
            self._deep_scans[place.place_id] = demand.size * price


@lru_cache(maxsize=50_000)  # Each reservation provides for every place again.
def _week_of(calendar: Calendar, epoch_seconds: int) -> date:
    return calendar.week_of(datetime.fromtimestamp(epoch_seconds, UTC))


def _level(pool: float, parties: Iterable[tuple[float, float]]) -> float:
    """The spend to which the pool can raise every party, each given as what it has spent and what more it wants."""
    steps = sorted(step for spent, claim in parties if claim > 0 for step in ((spent, 1), (spent + claim, -1)))
    level, rising = 0.0, 0
    for height, change in steps:
        cost = rising * (height - level)
        if rising and cost >= pool:
            break
        pool, level, rising = pool - cost, height, rising + change
    return level + pool / rising
