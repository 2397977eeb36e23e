"""What each place is called, and which place a user means."""

import re
from collections.abc import Iterable, Mapping
from contextlib import suppress

from review_pipeline.errors import UserError
from review_pipeline.reviews.place_ids import to_place_id
from review_pipeline.settings import Settings
from review_pipeline.warehouse.base import Warehouse
from review_pipeline.warehouse.schema import Row, to_rows

_NAMES_LISTED = 10
# Outscraper would search for a word, and bill for the reviews of whatever business it found.
_SEARCH_WORD = re.compile(r"(?!ChIJ)[A-Za-z]{3,26}")


def label(name: str, place_id: str) -> str:
    return place_id if name == place_id else f"{name} ({place_id})"


class Directory:
    """The places of the settings and of the table `places`, which lags behind them until the next run."""

    def __init__(self, settings: Settings, rows: Iterable[Row] = ()) -> None:
        listed = {row["place_id"]: row["place_name"] for row in rows}
        self.names: Mapping[str, str] = {
            place_id: settings.name_of(place_id, listed.get(place_id)) for place_id in (*settings.tracked, *listed)
        }

    @classmethod
    def read(cls, settings: Settings, warehouse: Warehouse) -> "Directory":
        """Ids and the settings' names must work while the warehouse does not, or its failure would cost a pull."""
        with suppress(UserError):
            return cls(settings, to_rows(warehouse.query("SELECT place_id, place_name FROM places")))
        return cls(settings)

    def name(self, place_id: str) -> str:
        return self.names.get(place_id, place_id)

    def label(self, place_id: str) -> str:
        return label(self.name(place_id), place_id)

    def find(self, text: str, *, may_be_new: bool = False) -> str:
        """By id or Maps address, else by name, else by a part of a name that only one place has."""
        place_id, name = None, text.strip().casefold()
        with suppress(ValueError):
            place_id = to_place_id(text)
        if place_id in self.names:
            return str(place_id)
        matches = [known for known, its_name in self.names.items() if its_name.casefold() == name]
        if not matches and may_be_new and place_id and not _SEARCH_WORD.fullmatch(place_id):
            return place_id
        matches = matches or [known for known, its_name in self.names.items() if name and name in its_name.casefold()]
        if len(matches) == 1:
            return matches[0]
        listed = "".join(f"\n  {known}  {self.names[known]}" for known in (matches or [*self.names])[:_NAMES_LISTED])
        if matches:
            raise UserError(f"{len(matches)} places match {text!r}. Give one's id, such as:{listed}")
        if may_be_new:
            raise UserError(
                f"{text[:80]!r} is not a place id, nor the name of one of your places. Give the id that starts with "
                "ChIJ, or the place's full Google Maps address in quotes."
            )
        raise UserError(f"No place has the id or name {text!r}. " + (f"Try one of:{listed}" if listed else "Add one."))
