"""Changing a brand: a group's, or the home's own."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager

import tomlkit

from review_pipeline.actions.configuring import change_settings
from review_pipeline.common.errors import FieldErrors, UserError
from review_pipeline.config.group import Group
from review_pipeline.config.home import Home
from review_pipeline.config.logos import discard_upload, store_logo
from review_pipeline.config.place_entries import with_groups
from review_pipeline.queries.brand import logo_names


def brand_fields(home: Home, group: str | None) -> dict[str, str]:
    """What `save_brand` takes besides the logo, as it is now."""
    if group is None:
        return {"color": home.settings.color or ""}
    entry = home.settings.group_entry(group)
    return {name: getattr(entry, name) or "" for name in ("phone", "signature", "color")}


def save_brand(home: Home, group: str | None, changes: Mapping[str, str]) -> None:
    """Sets the fields, and deletes those that are empty. A bad one raises FieldErrors, and nothing is saved."""
    if group:
        fields = Group.checked({**changes, "name": home.settings.find_group(group)})
        home.edit_settings(lambda text: with_groups(text, {group: fields}))
        return

    def without_emptied(text: str) -> str:
        document = tomlkit.parse(text)
        for name in (name for name, value in changes.items() if not value):
            document.pop(name, None)
        return tomlkit.dumps(document)

    change_settings(home, **{name: value for name, value in changes.items() if value}).edit_settings(without_emptied)


@contextmanager
def replacing_logo(home: Home, upload: bytes | None, *, remove: bool = False) -> Iterator[dict[str, str]]:
    """Stores an upload, and yields the change to save with the other fields. Uploads left unused are then deleted."""
    try:
        change = {"logo": store_logo(home, upload)} if upload is not None else {"logo": ""} if remove else {}
    except UserError as error:
        raise FieldErrors({"logo": str(error)}) from None
    known = {*logo_names(home.settings), *change.values()}
    try:
        yield change
    finally:
        for name in known.difference(logo_names(home.reread().settings)):
            discard_upload(home, name)
