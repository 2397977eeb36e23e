"""The home's spend and forecast, shared out among its groups. It is for the operator alone.

A place in several groups is split evenly among them. A competitor is in the groups of the places that it is compared
with, and a listing in those of its business. Past spend follows the groups as they are today.
"""

from collections import defaultdict
from collections.abc import Collection, Mapping
from dataclasses import replace
from datetime import datetime
from enum import Enum

from review_pipeline.archive.budget import Budget
from review_pipeline.archive.merges import Merges
from review_pipeline.archive.orders import PREFIX_LENGTH, order_prefix
from review_pipeline.archive.store import Archive
from review_pipeline.config.home import Home
from review_pipeline.config.settings import Settings
from review_pipeline.queries.forecast import read_running_cost
from review_pipeline.queries.running_cost import estimate_month
from review_pipeline.reviews.groups import group_key
from review_pipeline.reviews.sites import business_of, listing_ids


class Unassigned(Enum):
    """Spend that is no group's."""

    NO_GROUP = "Places in no group"
    SEARCHES = "Searches for a business"
    CORTEX = "Scoring by Cortex"  # One purchase scores the texts of many places.


Payer = str | Unassigned  # A group's name, or what else the money went on.
_BY_KEY_START = {"search": Unassigned.SEARCHES, "cortex": Unassigned.CORTEX}


def spent_cents(home: Home, archive: Archive, in_month: datetime) -> dict[Payer, int]:
    """Each payer's part of a month's spend. The parts add up to the home's, to the cent."""
    settings, budget = home.settings, Budget(replace(home, clock=lambda: in_month), archive)
    merges, usd = Merges(archive), defaultdict[Payer, float](float)
    businesses = merges.with_families(map(business_of, (*settings.tracked, *settings.removed)))
    place_ids = {order_prefix(each): merges.successor(key) for key in businesses for each in (key, *listing_ids(key))}
    by_start = defaultdict[str, float](float)
    for key, amount in budget.spent_usd_by_key().items():
        by_start[key[:PREFIX_LENGTH]] += amount
    for start, amount in by_start.items():
        others = [payer for word, payer in _BY_KEY_START.items() if start.startswith(word)]
        for payer in (payers := others or _payers(settings, place_ids.get(start))):
            usd[payer] += amount / len(payers)
    return _in_cents(usd, sum(by_start.values()))


def usual_cents(home: Home, archive: Archive) -> dict[Payer, int]:
    """Each payer's part of the pulls of a usual month. The parts add up to the figure that `plan` gives."""
    settings, usd = home.settings, defaultdict[Payer, float](float)
    costs = {place_id: read_running_cost(home, archive, place_id) for place_id in settings.tracked}
    for place_id, cost in costs.items():
        for payer in (payers := _payers(settings, place_id)):
            usd[payer] += estimate_month(settings, [cost]).usual_usd / len(payers)
    return _in_cents(usd, estimate_month(settings, [*costs.values()]).usual_usd)


def _payers(settings: Settings, place_id: str | None) -> Collection[Payer]:
    """The groups that a place is in, or was in when it was removed."""
    if not (place := place_id and settings.entry_of(business_of(place_id))):
        return [Unassigned.NO_GROUP]
    names = settings.groups_by_place.get(place.place_id)
    if not names:
        entries = filter(None, (place, *map(settings.entry_of, place.competitor_of)))
        keys = {group_key(name) for entry in entries for name in entry.groups}
        names = [name for name in settings.groups if group_key(name) in keys] if keys else ()
    return names or [Unassigned.NO_GROUP]


def _in_cents(shares: Mapping[Payer, float], total_usd: float) -> dict[Payer, int]:
    """Splits the total in proportion. Cents that rounding down leaves over go to the largest remainders."""
    if not (whole := sum(shares.values())):
        return {}
    total = round(round(total_usd, 2) * 100)
    exact = {payer: share / whole * total for payer, share in shares.items()}
    cents = {payer: int(amount) for payer, amount in exact.items()}
    for payer in sorted(exact, key=lambda each: cents[each] - exact[each])[: total - sum(cents.values())]:
        cents[payer] += 1
    return cents
