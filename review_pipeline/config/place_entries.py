"""Editing a settings file's text, above all its `[[places]]` and `[[groups]]`, around the user's comments."""

import json
from collections.abc import Collection, Mapping, Sequence
from typing import Any
from uuid import uuid4

import tomlkit
from tomlkit.items import InlineTable, Item, Table

from review_pipeline.config.settings import Place
from review_pipeline.reviews.groups import group_key
from review_pipeline.reviews.place_ids import to_place_id
from review_pipeline.reviews.sites import listing_id, listing_ids, site_of


def with_places(text: str, places: Sequence[Place]) -> str:
    """Appends each new place, and changes the given fields of a known one. Only `removed` marks it as removed."""
    document = tomlkit.parse(text)
    entries = _entries(document, "places")
    by_id = {to_place_id(entry["place_id"]): entry for entry in entries}
    for place in places:
        if place.place_id not in by_id:
            by_id[place.place_id] = _append(entries, "place_id", place.place_id)
        entry = by_id[place.place_id]
        if not place.removed:
            entry.pop("removed", None)
        for name, value in place.model_dump(mode="json", exclude_unset=True, exclude_none=True).items():
            if name != "place_id" and entry.get(name, []) != value:
                _set(entry, name, value)
    return tomlkit.dumps(document)


def without_fields(text: str, place_id: str, names: Collection[str]) -> str:
    document = tomlkit.parse(text)
    for entry in document.get("places", []):
        if to_place_id(entry["place_id"]) == place_id:
            _unset(entry, names)
    return tomlkit.dumps(document)


def with_groups(text: str, changes: Mapping[str, Mapping[str, str | None]]) -> str:
    """Sets the given fields of each group's entry, `name` too, and deletes those that are None.

    A group gets an entry only once it has more than a name.
    """
    document = tomlkit.parse(text)
    by_key = {group_key(entry["name"]): entry for entry in document.get("groups", [])}
    for group, fields in changes.items():
        given = {name: value for name, value in fields.items() if value is not None}
        if (entry := by_key.get(group_key(group))) is None:
            if given.keys() <= {"name"}:
                continue
            entry = _append(_entries(document, "groups"), "name", group)
        _unset(entry, fields.keys() - given.keys())
        for name, value in given.items():
            if entry.get(name) != value:
                _set(entry, name, value)
    return tomlkit.dumps(document)


def without_group(text: str, name: str) -> str:
    """Deletes a group's entry. The comments that end it stay, since they are about what follows."""
    document = tomlkit.parse(text)
    for position, entry in enumerate(entries := document.get("groups", [])):
        if group_key(entry["name"]) != group_key(name):
            continue
        if not isinstance(entry, Table):
            del entries[position]
            break
        # A table cannot hand its comments on, so it is marked, and then cut out of the text.
        body, mark = entry.value.body, f"# {uuid4()}\n"
        del body[: 1 + max(index for index, (key, _) in enumerate(body) if key)]
        entry.trivia.comment, entry.trivia.trail = mark, ""
        return "".join(line for line in tomlkit.dumps(document).splitlines(keepends=True) if not line.endswith(mark))
    return tomlkit.dumps(document)


def with_settings(text: str, values: Mapping[str, object]) -> str:
    """Sets top-level settings. A new one goes at the top, where TOML cannot read it as part of a place."""
    document = tomlkit.parse(text)
    document.update({name: value for name, value in values.items() if name in document})
    absent = {name: value for name, value in values.items() if name not in document}
    return tomlkit.dumps(absent) + tomlkit.dumps(document)


def with_id_changed(text: str, old_id: str, new_id: str) -> str:
    """Renames a place's entry and those of its listings. Each replaces any entry that has its new id."""
    document = tomlkit.parse(text)
    entries = document.get("places", [])
    present = {to_place_id(entry["place_id"]) for entry in entries}
    new_ids = {old_id: new_id} | {
        each: listing_id(site_of(each), new_id) for each in listing_ids(old_id) if each in present
    }
    for position in reversed(range(len(entries))):
        if to_place_id(entries[position]["place_id"]) in new_ids.values():
            del entries[position]
    for entry in entries:
        if renamed_id := new_ids.get(to_place_id(entry["place_id"])):
            _set(entry, "place_id", renamed_id)
        given = entry.get("competitor_of", [])
        rivals = [to_place_id(rival) for rival in ([given] if isinstance(given, str) else given)]
        if old_id in rivals:
            renamed = (new_id if rival == old_id else rival for rival in rivals)
            _set(entry, "competitor_of", [rival for rival in dict.fromkeys(renamed) if rival != entry["place_id"]])
    return tomlkit.dumps(document)


def _entries(document: tomlkit.TOMLDocument, name: str) -> list[Any]:
    if not document.get(name):
        document.pop(name, None)
        document[name] = tomlkit.aot()
    entries = document[name]
    assert isinstance(entries, list)
    return entries


def _append(entries: list[Any], key: str, value: str) -> Any:
    entries.append({key: value})
    if isinstance(entries[-1], Table):
        entries[-1].trivia.indent = "\n"
    return entries[-1]


def _unset(entry: Table | InlineTable, names: Collection[str]) -> None:
    for name in entry.keys() & set(names):
        item = entry.item(name)
        del entry[name]
        if isinstance(item, Item) and item.trivia.comment:
            entry.add(tomlkit.comment(item.trivia.comment.lstrip("# ")))


def _set(entry: Table | InlineTable, name: str, value: Any) -> None:
    # JSON's escapes are TOML 1.0's. Left alone, tomlkit writes some that only TOML 1.1 has.
    item = tomlkit.value(json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f"))
    # The comments that end a table are about the next one, so a new key goes above them.
    body, tail = entry.value.body, []
    while name not in entry and isinstance(entry, Table) and body[-1][0] is None:
        tail.append(body.pop())
    entry[name] = item
    body.extend(reversed(tail))
