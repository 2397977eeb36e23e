"""Saving the phone, email and signature that a business's drafts carry."""

from collections.abc import Mapping

import tomlkit

from review_pipeline.config.contact import Contact
from review_pipeline.config.home import Home
from review_pipeline.config.place_entries import with_places, without_fields
from review_pipeline.config.settings import Place


def save_contact(home: Home, place_id: str, changes: Mapping[str, str]) -> Home:
    """Sets the given fields of `Contact`, and deletes those that are empty."""
    given = {name: value for name, value in Contact.checked(changes).items() if value}
    emptied, entry = changes.keys() - given.keys(), home.settings.entry_of(place_id)

    def change(text: str) -> str:
        document = tomlkit.parse(text)
        # A business that is known only from files has no entry under `places`, which would have it pulled.
        if not entry or place_id in document.get("place_contacts", {}):
            fields = document.setdefault("place_contacts", tomlkit.table()).setdefault(place_id, {})
            for name in changes:
                fields.pop(name, None)
            fields.update({} if entry else given)
        if not entry:
            return tomlkit.dumps(document)
        place = Place.model_validate({"place_id": place_id, **given, **({"removed": True} if entry.removed else {})})
        return without_fields(with_places(tomlkit.dumps(document), [place]), place_id, emptied)

    return home.edit_settings(change) if changes else home
