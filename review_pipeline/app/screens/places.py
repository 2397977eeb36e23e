"""The list of places, and each one's entry."""

from collections import Counter
from functools import partial

from starlette.responses import Response

from review_pipeline.actions import place_list
from review_pipeline.actions.finding import NEARBY_LIMIT
from review_pipeline.actions.listings import read_link, track_listing
from review_pipeline.actions.places import (
    checked_place,
    forget_fields,
    remove_places,
    save_places,
    save_preset,
    stranded_competitors,
)
from review_pipeline.app import choices
from review_pipeline.app.context import RequestContext
from review_pipeline.app.editing import Values, edited, shown
from review_pipeline.app.forms import blaming
from review_pipeline.app.paging import searched
from review_pipeline.app.routing import get, post
from review_pipeline.app.wording import PRESET_LABELS
from review_pipeline.archive.merges import Merges
from review_pipeline.common.errors import FieldErrors, UserError
from review_pipeline.config.roles import Role
from review_pipeline.config.settings import Place, Settings, competitor_clashes, group_clashes, preset_clashes
from review_pipeline.outputs.formats import counted
from review_pipeline.outputs.messages.audiences import paused_address_notes
from review_pipeline.queries.check_price import CheckPrice, price_new_places, rates_of
from review_pipeline.queries.preset_notes import preset_notes
from review_pipeline.queries.scope import NotFound
from review_pipeline.reviews.groups import group_key
from review_pipeline.reviews.sites import business_of, is_google, listing_id, listing_ids
from review_pipeline.sources.outscraper.sites import SITES

_MAX_NAME_LENGTH = 200


def overview(context: RequestContext) -> Response:
    directory, settings = context.view.directory, context.home.settings

    def rank(place_id: str) -> tuple[bool, bool, str]:
        entry = settings.entry_of(place_id)
        return place_id in directory.removed, bool(entry and entry.competitor), directory.name(place_id).casefold()

    def words(place_id: str) -> str:
        return " ".join([place_id, directory.name(place_id), *settings.groups_by_place.get(place_id, ())])

    successor = Merges(context.view.archive).successor
    current = {place_id for place_id in directory.names if successor(place_id) == place_id}
    # A listing is on its business's page.
    listings = {each for place_id in current if business_of(place_id) == place_id for each in listing_ids(place_id)}
    place_ids = sorted(filter((current - listings).__contains__, directory.names), key=rank)
    return context.page(
        "settings/places.html",
        page=searched(context, place_ids, words),
        name_counts=Counter(map(directory.name, place_ids)),
        kinds=PRESET_LABELS,
        listings_of=partial(_listings, context),
        max_bytes=place_list.MAX_FILE_BYTES,
        price=_new_places(context),
    )


def entry(context: RequestContext) -> Response:
    place_id, settings = asked_place(context), context.home.settings
    if place_id != (business_id := business_of(place_id)) and business_id in context.view.directory.names:
        return context.redirect(f"/settings/places/{business_id}#sites")
    current = _values(settings, place_id)
    own = [
        each.place_id
        for each in settings.places
        if not each.competitor and is_google(each.place_id) and each.place_id != place_id
    ]
    return context.page(
        "settings/place.html",
        place_id=place_id,
        current=current,
        shown=shown(context, current),
        own_ids=sorted({*own, *current["competitor_of"]}, key=context.view.directory.name),
        rival_ids=[place.place_id for place in settings.places if place_id in place.competitor_of],
        merges=[
            merge for merge in Merges(context.view.archive).by_old_id.values() if business_of(merge.new_id) == place_id
        ],
        listing_ids=_listings(context, place_id),
        rates=rates_of(settings, (listing_id(site, place_id) for site in SITES)),
        kinds=_kinds(settings, place_id),
        zones=choices.zones(),
        nearby_usd=NEARBY_LIMIT * settings.usd_per_place,
    )


def save(context: RequestContext) -> Response:
    place_id = asked_place(context)
    with context.site.editing:
        home = context.home.reread()
        before, is_imported = home.settings, context.view.directory.role(place_id) == "imported"
        if place_id not in before.tracked and not is_imported:
            raise UserError("This place has been removed meanwhile. Bring it back first.")
        current = _values(before, place_id)
        current = {"preset": current["preset"]} if is_imported else current
        changes = edited(context, current)
        if (new_group := context.text("new_group")) and not is_imported:
            changes["groups"] = [*changes.get("groups", current["groups"]), new_group]
        if changes and not is_imported:
            place = _checked(before, place_id, changes, "new_group" if new_group else "groups")
            emptied = [name for name in ("name", "timezone") if changes.get(name) == ""]
            home = forget_fields(save_places(home, [place]), place_id, emptied)
        if "preset" in changes:
            with blaming("preset"):
                home = save_preset(home, place_id, changes["preset"])
    notes = [*preset_notes(before, home)]  # Before the run, which would lower the price.
    if changes:
        context.refresh_tables()
    return context.redirect("/settings/places", " ".join(["Saved.", *notes]))


def add_listing(context: RequestContext) -> Response:
    place_id = asked_place(context)
    with blaming("link"), context.site.editing:
        link = read_link(context.text("link"))
        _, flash = track_listing(context.home.reread(), context.view.directory, place_id, link)
    context.refresh_tables()
    return context.redirect(f"/settings/places/{place_id}#sites", f"{flash} Nothing is bought before the next check.")


def remove(context: RequestContext) -> Response:
    place_id = asked_place(context)
    was_tracked = place_id in context.home.settings.tracked
    before, after = context.home.settings, remove_places(context.home, [place_id]).settings
    stranded = stranded_competitors(after, [place_id])
    context.refresh_tables()
    flash = f"{context.view.directory.name(place_id)} is removed. Its reviews stay in the archive."
    if stranded:
        flash += f" Still checked, and paid for: {counted(len(stranded), 'competitor')} of it."
    flash = " ".join([flash, *paused_address_notes(before, after, context.home.environment)])
    undo = (f"/settings/places/{place_id}/restore", dict[str, str]()) if was_tracked else None
    return context.redirect("/settings/places", flash, undo)


def restore(context: RequestContext) -> Response:
    place_id = asked_place(context)
    home = save_places(context.home, [Place(place_id=place_id)])
    context.refresh_tables()
    checked = ", and is checked on Fridays" if place_id in home.settings.tracked else ""
    return context.redirect("/settings/places", f"{context.view.directory.name(place_id)} is back{checked}.")


def add_from_file(context: RequestContext) -> Response:
    with blaming("file"), context.site.editing:
        if not (uploads := context.uploads("file")):
            raise UserError("Choose a file first.")
        home, successor = context.home.reread(), Merges(context.view.archive).successor
        sheet, directory = uploads[0], context.view.directory
        consents = {name: bool(context.text(name)) for name in ("bring_back", "change_roles")}
        listed = place_list.read_places(sheet.content, sheet.name, home, directory, successor, (), **consents)
        listed.warnings.extend(preset_notes(home.settings, save_places(home, listed.places, listed.groups)))
    context.refresh_tables()
    added = sum(directory.role(place.place_id) in (None, "imported") for place in listed.places)
    read = counted(len(listed.places) + len(listed.left_removed), "place")
    summary = f"{read} read, {added:,} of them new. Nothing is bought before the next check."
    if not (listed.warnings or listed.left_removed or listed.brought_back):
        return context.redirect("/settings/places", summary)
    # A message that fades is no place for these.
    return context.page("settings/sheet_read.html", summary=summary, listed=listed, price=_new_places(context))


def _new_places(context: RequestContext) -> CheckPrice:
    home = context.home.reread()
    return price_new_places(home, context.view.archive, [] if home.settings.offline else home.settings.tracked)


def _listings(context: RequestContext, place_id: str) -> list[str]:
    return [each for each in listing_ids(place_id) if each in context.view.directory.names]


def asked_place(context: RequestContext) -> str:
    place_id: str = context.path["place_id"]
    if place_id not in context.view.directory.names:
        raise NotFound("There is no such place.")
    return place_id


def _values(settings: Settings, place_id: str) -> Values:
    place = settings.entry_of(place_id) or Place(place_id=place_id)
    spellings = {group_key(name): name for name in settings.groups}
    return {
        "name": place.name or "",
        "role": "competitor" if place.competitor else "own",
        "competitor_of": list(place.competitor_of),
        "groups": [spellings.get(group_key(name), name) for name in place.groups],
        "preset": settings.own_preset(place_id) or "",
        "timezone": place.timezone or "",
        "always_full": "on" if place.always_full else "",
    }


def _kinds(settings: Settings, place_id: str) -> dict[str, object]:
    entry = settings.entry_of(place_id)
    is_given = entry and any(settings.group_entry(name).preset for name in entry.groups)
    source = "the places beside it" if entry and entry.competitor else "its group" if is_given else "under General"
    now = "" if settings.own_preset(place_id) else f": {PRESET_LABELS[settings.preset_of(place_id)][0]}"
    return {"": f"As {source}{now}", **PRESET_LABELS}


def _checked(settings: Settings, place_id: str, changes: Values, groups_field: str) -> Place:
    fields: dict[str, object] = {
        name: changes[name] or None for name in changes.keys() & {"name", "timezone", "preset"}
    }
    fields |= {name: changes[name] for name in changes.keys() & {"groups", "competitor_of"}}
    if "always_full" in changes:
        fields["always_full"] = bool(changes["always_full"])
    is_competitor = changes.get("role", _values(settings, place_id)["role"]) == "competitor"
    if "role" in changes or not is_competitor:
        fields |= {"competitor": is_competitor} if "role" in changes else {}
        fields |= {} if is_competitor else {"competitor_of": []}
    if len(changes.get("name", "")) > _MAX_NAME_LENGTH:
        raise FieldErrors({"name": f"A name has at most {_MAX_NAME_LENGTH} characters."})
    for name, value in fields.items():
        with blaming(groups_field if name == "groups" else name):
            checked_place(place_id=place_id, **{name: value})
    place = checked_place(place_id=place_id, **fields)
    after = settings.tracked[place_id].model_copy(update=place.model_dump(exclude_unset=True))
    after = after.model_copy(update={"preset": None}) if changes.get("preset") == "" else after
    everyone = [*(each for each in settings.places if each.place_id != place_id), after]
    if clash := group_clashes(everyone).get(place_id):
        raise FieldErrors({groups_field: clash})
    if clash := preset_clashes([after], settings.group_entries).get(place_id):
        raise FieldErrors({"preset": f"{clash}."})
    if competitor_clashes(everyone):
        raise FieldErrors({"role": "Only your own places have competitors. Remove or move this one’s first."})
    return place


ROUTES = [
    get("/settings", lambda context: context.redirect("/settings/places"), role=Role.OPERATOR),
    get("/settings/places", overview, role=Role.OPERATOR),
    post("/settings/places", add_from_file, overview, max_bytes=place_list.MAX_FILE_BYTES, role=Role.OPERATOR),
    get("/settings/places/{place_id}", entry, role=Role.OPERATOR),
    post("/settings/places/{place_id}", save, entry, role=Role.OPERATOR),
    post("/settings/places/{place_id}/listings", add_listing, entry, role=Role.OPERATOR),
    post("/settings/places/{place_id}/remove", remove, entry, role=Role.OPERATOR),
    post("/settings/places/{place_id}/restore", restore, entry, role=Role.OPERATOR),
]
