"""The ways of `add`: places on the command line, their listings on other sites, and a file of places."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from review_pipeline.actions.contact import save_contact
from review_pipeline.actions.finding import Finder
from review_pipeline.actions.listings import read_link, track_listing
from review_pipeline.actions.place_list import MAX_FILE_BYTES, read_places
from review_pipeline.actions.places import Change, changed_place, checked_place, save_places, save_preset
from review_pipeline.actions.setting_up import unlinked_imports
from review_pipeline.archive.merges import Merges
from review_pipeline.cli import picking
from review_pipeline.cli.terminal import say, warn
from review_pipeline.common.errors import UserError
from review_pipeline.config.group import Group
from review_pipeline.config.home import Home
from review_pipeline.config.settings import Place
from review_pipeline.outputs.formats import counted
from review_pipeline.queries.scope import WHOLE_HOME
from review_pipeline.queries.view import View
from review_pipeline.reviews.sites import site_name
from review_pipeline.sources.outscraper.sites import listing_in

_IMPORTS_OFFERED = 3


def add_given(home: Home, given: Sequence[str], change: Change) -> Home:
    if link := next(filter(None, map(listing_in, given)), None):
        raise UserError(f"That is a page on {site_name(link.site)}. Say whose it is with --listing-of PLACE.")
    # A mistyped option must not cost a search.
    details = {name: value or None for name, value in {**change.contact, "preset": change.preset}.items()}
    checked_place(place_id="unknown", name=change.name, timezone=change.timezone, groups=change.groups, **details)
    is_only_details = Change() != change == Change(contact=change.contact, preset=change.preset)
    with picking.finding_in(home) as finder:
        directory = finder.directory
        change = replace(
            change,
            competitor_of=[directory.find(text) for text in change.competitor_of],
            not_competitor_of=[directory.find(text, may_be_new=True) for text in change.not_competitor_of],
        )
        place_ids = list(dict.fromkeys(picking.identify(home, finder, text, is_for_tracking=True) for text in given))
        zones = {place_id: listing.timezone for place_id, listing in finder.seen.items()}
        # Giving a phone or preset to a business known only from files must not start to pay for its pulls.
        imported = [key for key in place_ids if is_only_details and directory.role(key) == "imported"]
        tracked = [key for key in place_ids if key not in imported]
        changed = [changed_place(home.settings, key, change, zones.get(key)) for key in tracked]
        updated = save_places(home, changed) if changed else home
        for place_id in place_ids:
            updated = save_contact(updated, place_id, change.contact)
            updated = updated if change.preset is None else save_preset(updated, place_id, change.preset)
        for place_id in imported:
            say(f"Saved for the imported {directory.label(place_id)}.")
        if not tracked:
            return updated
        places = [entry for place_id in tracked if (entry := updated.settings.entry_of(place_id))]
        for place in places:
            say(_tracking(home, updated, finder, place))
        first = places[0]
        if len(places) == 1 and not first.competitor and first.place_id not in directory.names:
            for other in unlinked_imports(View(updated, WHOLE_HOME))[:_IMPORTS_OFFERED]:
                say(f"If the imported {other} is this business: `review-pipeline merge {other} {first.place_id}`.")
        was_found = first.place_id in finder.seen and first.place_id not in directory.names
        if len(places) == 1 and was_found and not first.competitor and picking.is_interactive():
            return picking.ask_for_competitors(updated, finder, first.place_id)
    return updated


def add_listings(home: Home, given: Sequence[str], business: str, *, always_full: bool | None) -> Home:
    links = list(map(read_link, given))
    if len({link.site for link in links}) < len(links):
        raise UserError("A business has one listing on each site. Give one link for each.")
    directory = View(home.existing(), WHOLE_HOME).directory
    place_id = directory.find(business)
    for link in links:
        home, message = track_listing(home, directory, place_id, link, always_full=always_full)
        say(message)
    return home


def add_from_file(home: Home, path: Path, groups: Sequence[str], **consents: bool) -> Home:
    checked_place(place_id="unknown", groups=groups)
    view = View(home, WHOLE_HOME)
    directory, successor = view.directory, Merges(view.archive).successor
    with path.open("rb") as file:
        content = file.read(MAX_FILE_BYTES + 1)
    listed = read_places(content, path.name, home, directory, successor, groups, **consents)
    updated = save_places(home, listed.places, listed.groups)
    before, after = home.settings.tracked, updated.settings.tracked
    place_ids = {place.place_id for place in listed.places}
    kept, back = place_ids & before.keys(), set(listed.brought_back)
    changed_count = sum(before[key] != after[key] or _groups(home, key) != _groups(updated, key) for key in kept)
    say(
        f"{counted(len(place_ids), 'place')}: {len(place_ids - kept - back):,} added, {changed_count:,} changed, "
        f"{len(kept) - changed_count:,} unchanged{f', {len(back):,} brought back' if back else ''}. Nothing was bought."
    )
    if sizes := [f"{name} ({len(members):,})" for name, members in updated.settings.groups.items()]:
        say(f"Groups: {'; '.join(sizes)}.")
    for place_id in listed.brought_back:
        say(f"Brought back {directory.label(place_id)}.")
    advice = "was removed, and stays so. --bring-back tracks it again."
    warn([*(f"{directory.label(place_id)} {advice}" for place_id in listed.left_removed), *listed.warnings])
    return updated


def _groups(home: Home, place_id: str) -> list[Group]:
    return [*map(home.settings.group_entry, home.settings.tracked[place_id].groups)]


def _tracking(before: Home, after: Home, finder: Finder, place: Place) -> str:
    place_id, directory = place.place_id, finder.directory
    name = place.name or (finder.seen[place_id].name if place_id in finder.seen else directory.name(place_id))
    verb = "Still tracking" if place_id in before.settings.tracked else "Tracking"
    verb = verb if place.is_pulled else "Showing the imported"
    facts = [f"{verb} {place_id}" + (f" ({name})" if name != place_id else "")]
    if place.competitor:
        facts.append(f"a competitor of {' and '.join(map(directory.name, place.competitor_of)) or 'all your places'}")
    elif place_id in directory.removed:
        facts.append("as one of your own")
    if place.groups:
        facts.append(f"in {' and '.join(place.groups)}")
    if after.settings.presets[1:]:
        facts.append(f"with the {after.settings.preset_of(place_id)} preset")
    return ", ".join(facts) + "."
