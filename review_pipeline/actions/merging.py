"""Making one history of a business that Google has given another id, and undoing that. No pull is changed."""

from collections.abc import Mapping
from dataclasses import replace

from review_pipeline.actions.contact import save_contact
from review_pipeline.actions.places import forget_fields, save_preset
from review_pipeline.archive.ended_groups import mark_ended_groups
from review_pipeline.archive.merges import Merge, Merges
from review_pipeline.archive.store import Archive
from review_pipeline.common.errors import UserError
from review_pipeline.common.problems import Problem
from review_pipeline.config.contact import Contact
from review_pipeline.config.home import Home
from review_pipeline.config.settings import Place, Settings
from review_pipeline.outputs.formats import listed
from review_pipeline.queries.directory import Directory
from review_pipeline.reviews.groups import group_key
from review_pipeline.reviews.sites import business_of, is_google, listing_id, listing_ids, site_name, site_of

_DETAILS = ("preset", *Contact.model_fields)


def group_warning(settings: Settings, directory: Directory, old_id: str, new_id: str) -> str | None:
    """What the user must agree to first, if the merge takes one of their own places from its groups to others."""
    old, new = settings.entry_of(old_id), settings.entry_of(new_id)
    if not old or not new or new.competitor or old.competitor or not new.groups:
        return None
    if set(map(group_key, old.groups)) == set(map(group_key, new.groups)):
        return None
    old_name, new_name = directory.name(old_id), directory.name(new_id)
    old_groups = listed(old.groups) if old.groups else "no group"
    sentences = [f"{old_name} is in {old_groups}, but {new_name} is in {listed(new.groups)}."]
    if joined := [name for name in old.groups if group_key(name) not in map(group_key, new.groups)]:
        sentences.append(f"The reviews of {new_name} will appear in the reports and messages of {listed(joined)}.")
    if left := [name for name in new.groups if group_key(name) not in map(group_key, old.groups)]:
        sentences.append(f"{new_name} leaves {listed(left)}.")
    return " ".join(sentences)


def groups_left(before: Settings, after: Settings, place_id: str) -> list[str]:
    """The groups that a merge took the place out of."""
    groups = after.groups_by_place.get(place_id, ())
    return [name for name in before.groups_by_place.get(place_id, ()) if name not in groups]


def merge_places(home: Home, archive: Archive, old_id: str, new_id: str) -> Home:
    """Merges two ids. The record is written first, so the old id is never bought and a repeat finishes the rest."""
    merges, settings, new_id = Merges(archive), home.settings, _target(old_id, new_id)
    if merges.successor(new_id) != new_id:
        raise UserError(
            f"{new_id} was itself merged into {merges.successor(new_id)}. Name that id, or undo that merge."
        )
    if old_id == new_id:
        raise UserError(f"Both are {old_id}. Give the old id, then the one that Google uses now.")
    if (earlier := merges.by_old_id.get(old_id)) and earlier.new_id != new_id:
        raise UserError(f"{old_id} is merged into {earlier.new_id}. " + Problem.UNDO_MERGE())
    # A listing that joins a business takes that one's settings.
    old, new = (settings.entry_of(old_id), settings.entry_of(new_id)) if is_google(old_id) else (None, None)
    if not earlier:
        if old and new and old.competitor and not new.competitor and not new.removed:
            raise UserError(
                f"{new_id} is your own, and would become a competitor like {old_id}, whose settings are kept. "
                + Problem.MAKE_OWN(place_id=old_id)
            )
        rivals = [p for p in settings.places if new_id in p.competitor_of and p.place_id != old_id]
        before = [entry.model_dump(mode="json", exclude_defaults=True) for entry in (old, new, *rivals) if entry]
        before += [
            {"place_id": each, "link": entry.link}
            for each in (*listing_ids(old_id), *listing_ids(new_id))
            if old and (entry := settings.tracked.get(each))
        ]
        if not old and (details := _file_only_details(settings, new_id)):  # So that undoing leaves them there.
            before.append({"place_id": new_id, **details})
        merges.record(Merge(old_id, new_id, home.clock(), before, home.actor))
    if old:
        # A removed old id must not take a tracked new one off the pages.
        joined = old.model_copy(update={"removed": old.removed and (not new or new.removed)})
        home = home.rename_place(old_id, new_id, [_renamed(joined, new_id)])
        mark_ended_groups(archive, settings, home.settings)
    if is_google(old_id):  # A listing on another site has no details of its own.
        own = _own_details(home.settings, new_id)
        lacking = {name: value for name, value in _file_only_details(settings, old_id).items() if name not in own}
        home = _save_details(home, new_id, lacking)
    return home


def undo_merge(home: Home, archive: Archive, old_id: str, new_id: str) -> Home:
    """Gives both ids back the settings and competitors that they had. Those added since stay with the old one."""
    merges, new_id = Merges(archive), _target(old_id, new_id)
    if old_id not in merges.by_old_id and (old_id, new_id) in merges.undone:
        return home  # A command that was cut off after this step is finished by giving it again.
    if not (merge := merges.by_old_id.get(old_id)) or merge.new_id != new_id:
        raise UserError(f"{old_id} is not merged into {new_id}, so there is nothing to undo.")
    if new_id in merges.by_old_id:
        raise UserError(f"{new_id} was merged into {merges.by_old_id[new_id].new_id} since. Undo that first.")
    before = [Place.model_validate(entry) for entry in merge.settings_before]
    if any(place.place_id == old_id for place in before) and not home.settings.entry_of(old_id):
        pair = (old_id, new_id)
        rivals = [
            now.model_copy(update={"competitor_of": _parted(now, was, pair)})
            for was in before
            if was.place_id not in pair
            and (now := home.settings.entry_of(was.place_id))
            and new_id in now.competitor_of
        ]
        restored = [place for place in before if business_of(place.place_id) in pair]
        home = home.rename_place(new_id, old_id, [*restored, *rivals])
        had = {place.place_id for place in restored}
        for gained in {listing_id(site_of(each), old_id) for each in had} - had:
            home = forget_fields(home, gained, ["link"])
    else:
        carried = _file_only_details(home.settings, old_id).items() & _own_details(home.settings, new_id).items()
        had = {name for place in before if place.place_id == new_id for name in _DETAILS if getattr(place, name)}
        home = _save_details(home, new_id, {name: "" for name, _ in carried if name not in had})
    merges.record(replace(merge, actor=home.actor), is_undone=True)
    return home


def _file_only_details(settings: Settings, place_id: str) -> dict[str, str]:
    """The preset and contact details that a business was given while it had no entry under `places`."""
    contact = settings.place_contacts.get(place_id, Contact())
    return {name: value for name, value in (("preset", settings.place_presets.get(place_id)), *contact) if value}


def _own_details(settings: Settings, place_id: str) -> dict[str, str]:
    """The preset and contact details of this very business, without any that it has from its groups."""
    entry = settings.entry_of(place_id)
    of_entry = {name: value for name in _DETAILS if (value := getattr(entry, name, None))}
    return _file_only_details(settings, place_id) | of_entry


def _save_details(home: Home, place_id: str, details: Mapping[str, str]) -> Home:
    """Sets these details, and deletes those that are empty."""
    home = save_contact(home, place_id, {name: value for name, value in details.items() if name != "preset"})
    return save_preset(home, place_id, details["preset"]) if "preset" in details else home


def _target(old_id: str, new_id: str) -> str:
    """The id to merge into. Reviews never change their site, so another site's become the business's listing there."""
    if business_of(old_id) != old_id:
        raise UserError(f"{old_id} is a listing, and follows its business. Merge {business_of(old_id)} instead.")
    if is_google(old_id) and not is_google(new_id):
        site = site_name(site_of(new_id))
        raise UserError(f"{old_id} is on Google, and {new_id} on {site}. To join them, name the one on {site} first.")
    return listing_id(site_of(old_id), new_id)


def _parted(now: Place, was: Place, pair: tuple[str, str]) -> tuple[str, ...]:
    return (*(p for p in now.competitor_of if p not in pair), *(p for p in was.competitor_of if p in pair))


def _renamed(place: Place, new_id: str) -> Place:
    rivals = tuple(rival for rival in place.competitor_of if rival != new_id)
    return Place.model_validate(place.model_dump(exclude_defaults=True) | {"place_id": new_id, "competitor_of": rivals})
