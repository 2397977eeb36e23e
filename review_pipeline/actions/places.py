"""Adding, changing and removing places. Nothing here buys anything."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from pydantic import ValidationError

from review_pipeline.archive.listed import mark_listed
from review_pipeline.errors import UserError
from review_pipeline.home import Home
from review_pipeline.reviews.groups import group_key
from review_pipeline.services import open_archive, prepare_home
from review_pipeline.settings import Place, Settings


@dataclass(frozen=True)
class Change:
    """What is None or empty stays as it is."""

    name: str | None = None
    competitor: bool | None = None
    timezone: str | None = None
    always_full: bool | None = None
    groups: Sequence[str] = ()
    left_groups: Sequence[str] = ()
    competitor_of: Sequence[str] = ()
    not_competitor_of: Sequence[str] = ()


def changed_place(settings: Settings, place_id: str, change: Change, found_timezone: str | None = None) -> Place:
    """The entry for `save_places`. The zone that a search found is used unless the user has chosen one."""
    before = settings.entry_of(place_id) or Place(place_id=place_id)
    if change.competitor is False and change.competitor_of:
        raise UserError("A place cannot be both your own and a competitor of another.")
    left = set(map(group_key, change.left_groups))
    if strange := [name for name in change.left_groups if group_key(name) not in map(group_key, before.groups)]:
        why = " A competitor is in the groups of the places that it belongs to." if before.competitor_of else ""
        raise UserError(f"{place_id} was never put in the group {strange[0]!r}.{why}")
    if strange := [rival for rival in change.not_competitor_of if rival not in before.competitor_of]:
        raise UserError(f"{place_id} is no competitor of {strange[0]}.")
    rivals = [
        rival for rival in (*before.competitor_of, *change.competitor_of) if rival not in change.not_competitor_of
    ]
    return checked_place(
        place_id=place_id,
        name=change.name,
        competitor=change.competitor,
        timezone=change.timezone or before.timezone or found_timezone,
        always_full=change.always_full,
        groups=[name for name in (*before.groups, *change.groups) if group_key(name) not in left],
        competitor_of=[] if change.competitor is False else rivals,
    )


def checked_place(**fields: Any) -> Place:
    """Fields that are None count as not given."""
    try:
        return Place.model_validate({name: value for name, value in fields.items() if value is not None})
    except ValidationError as error:
        problems = (problem["msg"].removeprefix("Value error, ") for problem in error.errors())
        raise UserError("; ".join(problems)) from None


def save_places(home: Home, places: Sequence[Place]) -> Home:
    """All or none. A removed place comes back as it was."""
    updated = prepare_home(home).track(places)
    mark_listed(open_archive(updated), (place.place_id for place in places))
    return updated


def remove_places(home: Home, place_ids: Sequence[str]) -> Home:
    return save_places(home, [Place(place_id=place_id, removed=True) for place_id in place_ids])


def stranded_competitors(settings: Settings, removed_ids: Sequence[str]) -> list[str]:
    """Those that belonged to the removed places and to no tracked one: still paid for, and beside nobody."""
    removed = set(removed_ids)
    return [
        place.place_id
        for place in settings.places
        if removed.intersection(place.competitor_of) and settings.tracked.keys().isdisjoint(place.competitor_of)
    ]
