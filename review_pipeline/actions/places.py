"""Adding, changing and removing places. Nothing here buys anything."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import tomlkit
from pydantic import ValidationError

from review_pipeline.actions.new_home import prepare_home
from review_pipeline.archive.ended_groups import mark_ended_groups
from review_pipeline.archive.listed import mark_listed
from review_pipeline.archive.opening import open_archive
from review_pipeline.common.errors import UserError
from review_pipeline.config.group import Group
from review_pipeline.config.home import Home
from review_pipeline.config.place_entries import with_groups, with_places, without_fields, without_group
from review_pipeline.config.settings import Place, Settings
from review_pipeline.config.users import Users
from review_pipeline.reviews.groups import group_key
from review_pipeline.reviews.sites import business_of


@dataclass(frozen=True)
class Change:
    """Changes to a place's entry. A field that is None or empty stays as it is."""

    name: str | None = None
    competitor: bool | None = None
    timezone: str | None = None
    always_full: bool | None = None
    preset: str | None = None  # An empty one is deleted by `save_preset`.
    groups: Sequence[str] = ()
    left_groups: Sequence[str] = ()
    competitor_of: Sequence[str] = ()
    not_competitor_of: Sequence[str] = ()
    contact: Mapping[str, str] = field(default_factory=dict)  # For `save_contact`.


def changed_place(settings: Settings, place_id: str, change: Change, found_timezone: str | None = None) -> Place:
    """The entry for `save_places`. The zone that a search found is used unless the user has chosen one."""
    before = settings.entry_of(place_id) or Place(place_id=place_id)
    if (business_id := business_of(place_id)) != place_id:
        if change != Change(name=change.name, always_full=change.always_full):
            raise UserError(f"{place_id} is a listing, and follows its business. Change {business_id} instead.")
        if business_id not in settings.tracked:
            raise UserError(f"{place_id} is a listing of {business_id}, which is not tracked. Add that first.")
        return checked_place(place_id=place_id, name=change.name, always_full=change.always_full)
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
        preset=change.preset or None,
        groups=[name for name in (*before.groups, *change.groups) if group_key(name) not in left],
        competitor_of=[] if change.competitor is False else rivals,
    )


def checked_place(**fields: Any) -> Place:
    """A validated entry, or a UserError. Fields that are None count as not given."""
    try:
        return Place.model_validate({name: value for name, value in fields.items() if value is not None})
    except ValidationError as error:
        problems = (problem["msg"].removeprefix("Value error, ") for problem in error.errors())
        raise UserError("; ".join(problems)) from None


def save_places(home: Home, places: Sequence[Place], groups: Mapping[str, Mapping[str, str]] = {}) -> Home:
    """Saves all the entries, and these fields of groups, or none. A removed place comes back as it was."""
    before = (home := prepare_home(home)).settings
    updated = home.edit_settings(lambda text: with_places(with_groups(text, groups), places))
    mark_listed(archive := open_archive(updated), (place.place_id for place in places))
    mark_ended_groups(archive, before, updated.settings)
    return updated


def forget_fields(home: Home, place_id: str, names: Collection[str]) -> Home:
    """Deletes fields from a place's entry, so that Google's name or the home's time zone applies again."""
    return home.edit_settings(lambda text: without_fields(text, place_id, names)) if names else home


def save_preset(home: Home, place_id: str, typed: str) -> Home:
    """Gives a business its own preset, or with none deletes that. One known only from files is still not pulled."""
    preset, entry = checked_place(place_id=place_id, preset=typed or None).preset, home.settings.entry_of(place_id)

    def change(text: str) -> str:
        document = tomlkit.parse(text)
        document.get("place_presets", {}).pop(place_id, None)
        if preset and not entry:
            document.setdefault("place_presets", tomlkit.table())[place_id] = preset
        if preset and entry:
            place = checked_place(place_id=place_id, preset=preset, removed=entry.removed or None)
            return with_places(tomlkit.dumps(document), [place])
        return without_fields(tomlkit.dumps(document), place_id, ["preset"])

    return home.edit_settings(change)


def set_group(
    home: Home,
    old_name: str | None,
    name: str | None,
    member_ids: Collection[str],
    changes: Mapping[str, str] | None = None,
) -> Home:
    """Makes, renames or, with no name, ends a group, in one write. Its entry, and its removed places, keep up.

    `changes` sets fields of its entry, and deletes those that are empty. A bad one raises FieldErrors.
    """
    fields = Group.checked({**(changes or {}), "name": name}) if name else {}
    settings, places = home.settings, []
    for place in (*settings.places, *settings.removed.values()):
        others = [each for each in place.groups if not old_name or group_key(each) != group_key(old_name)]
        was_member = len(others) < len(place.groups)
        is_member = bool(name) and (was_member if place.removed else place.place_id in member_ids)
        if is_member != was_member or (is_member and name != old_name):
            groups = [*others, name] if is_member else others
            places.append(checked_place(place_id=place.place_id, groups=groups, removed=place.removed or None))

    def change(text: str) -> str:
        if old_name and name and group_key(name) != group_key(old_name):
            text = without_group(text, name)  # An entry that an earlier group of the new name left behind.
        text = with_groups(text, {old_name or name: fields}) if name else without_group(text, old_name or "")
        return with_places(text, places)

    with Users(home.data).renaming_group(old_name, name):
        return home.edit_settings(change)


def remove_places(home: Home, place_ids: Sequence[str]) -> Home:
    return save_places(home, [Place(place_id=place_id, removed=True) for place_id in place_ids])


def stranded_competitors(settings: Settings, removed_ids: Sequence[str]) -> list[str]:
    """The competitors of the removed places that belong to no tracked one, and are still paid for."""
    removed = set(removed_ids)
    return [
        place.place_id
        for place in settings.places
        if removed.intersection(place.competitor_of) and settings.tracked.keys().isdisjoint(place.competitor_of)
    ]
