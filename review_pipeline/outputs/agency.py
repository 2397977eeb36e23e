"""Every group on one row, for the operator: what it costs, its health, and what is open."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, timedelta

from review_pipeline.common.errors import UserError
from review_pipeline.outputs.todo import Task, task_of
from review_pipeline.queries.brand import PLAIN, Brand, group_brand
from review_pipeline.queries.group_costs import Payer, Unassigned, spent_cents, usual_cents
from review_pipeline.queries.scope import NotFound, Scope
from review_pipeline.queries.todo import OpenItem, read_open
from review_pipeline.queries.view import View
from review_pipeline.reviews.groups import group_folder_name
from review_pipeline.reviews.health import Health
from review_pipeline.reviews.sites import business_of


@dataclass(frozen=True)
class Row:
    name: str
    folder: str | None  # None for a row that is no group.
    brand: Brand
    cents: Sequence[int]  # This month, last month, and a usual month if there is a forecast.
    place_count: int
    unwell_count: int
    open_count: int
    most_urgent: Task | None
    oldest: Task | None


@dataclass(frozen=True)
class Agency:
    months: tuple[date, date]  # A day of this month, and one of the last.
    rows: Sequence[Row]
    total_cents: Sequence[int]
    is_open_known: bool  # False while the tables cannot be read.


def read_agency(view: View) -> Agency:
    """Reads the health and the open items once, for all groups. It shows spend, so it refuses a narrower view."""
    if not (view.scope.is_whole and view.scope.is_for_operator):
        raise NotFound("The groups' spend is for the home's operator.")
    home, settings = view.home, view.home.settings
    now = home.clock().astimezone(settings.calendar.zone)
    last_month = now.replace(day=1) - timedelta(days=1)
    listings = view.directory.listings
    health = view.health([each for ids in listings.values() for each in ids])
    money = [spent_cents(home, view.archive, now), spent_cents(home, view.archive, last_month)]
    money += [] if settings.offline else [usual_cents(home, view.archive)]
    items = _open_items(view, health)

    def row(payer: Payer, members: set[str]) -> Row:
        own = [item for item in items or () if business_of(item.place_id) in members]
        oldest = min((item for item in own if item.since), key=lambda item: item.since or now, default=None)
        group = payer if isinstance(payer, str) else None
        return Row(
            name=payer if isinstance(payer, str) else payer.value,
            folder=group and group_folder_name(group),
            brand=group_brand(home, group) if group else PLAIN,
            cents=[each.get(payer, 0) for each in money],
            place_count=len(members),
            unwell_count=sum(any(not health[each].is_fine for each in listings.get(key, ())) for key in members),
            open_count=len(own),
            most_urgent=task_of(view, own[0]) if own else None,
            oldest=task_of(view, oldest) if oldest else None,
        )

    rows = [row(name, set(members)) for name, members in settings.groups.items()]
    ungrouped = {business_of(key) for key in listings if not settings.groups_by_place.get(key)}
    others = (row(payer, ungrouped if payer is Unassigned.NO_GROUP else set()) for payer in Unassigned)
    rows += (each for each in others if each.place_count or any(each.cents))
    return Agency((now.date(), last_month.date()), rows, [sum(each.values()) for each in money], items is not None)


def _open_items(view: View, health: Mapping[str, Health]) -> list[OpenItem] | None:
    """Health is screened as for a group, so that each count is the length of the list that it links to."""
    as_a_group = Scope(is_limited=True)
    with suppress(UserError), view.warehouse.at_work():
        return read_open(view, health={key: as_a_group.screened_health(each) for key, each in health.items()})
    return None
