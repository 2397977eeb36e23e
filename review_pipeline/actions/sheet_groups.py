"""What a sheet of places says of their groups."""

from collections.abc import Mapping, Sequence

from review_pipeline.common.errors import UserError
from review_pipeline.config.group import Group
from review_pipeline.config.home import Home
from review_pipeline.config.logos import read_logo
from review_pipeline.config.settings import Place
from review_pipeline.reviews.groups import group_key
from review_pipeline.sources.files.place_list import OF_GROUP, PlaceRow


class SheetGroups:
    def __init__(self, home: Home) -> None:
        self._home = home
        self._names = {group_key(name): name for name in home.settings.groups}
        self._first_rows: dict[tuple[str, str], str] = {}  # By group and field.
        self.fields: dict[str, dict[str, str]] = {}  # By group.
        self.has_linked_logo = False

    def give(self, groups: Sequence[str], column: str, row: PlaceRow) -> None:
        """Takes one cell for the row's group. Raises UserError if it is bad, or if an earlier row has another."""
        field, text = OF_GROUP[column], row.cells[column]
        if field == "logo" and text.lower().startswith(("http://", "https://")):
            self.has_linked_logo = True  # Exports of places have such a column.
            return
        if len(groups) != 1:
            remedy = "repeat the row for each group" if groups else "fill in its group, or empty the cell"
            raise UserError(f"{column} is for one group, and this row has {len(groups) or 'none'}; {remedy}")
        name = self._spelling(groups[0])
        value = str(Group.checked({"name": name, field: text})[field])
        if field == "logo":
            read_logo(self._home, value)
        first_row = self._first_rows.setdefault((name, field), row.where)
        if (first := self.fields.setdefault(name, {}).setdefault(field, value)) != value:
            raise UserError(f"{first_row} gives {name} the {field} {first!r}, and this row {value!r}; a group has one")

    def take_shared(self, places: Mapping[str, Place]) -> dict[str, Place]:
        """Moves a preset or signature that all of a group's own places share to the group, and returns the places.

        The group's pages then carry it, and its next place gets it. Nothing moves from a place in several groups.
        """
        settings, places, members = self._home.settings, dict(places), dict[str, list[str]]()
        everyone = {**settings.removed, **settings.tracked, **places}
        for place in everyone.values():
            for name in map(self._spelling, place.groups):
                members.setdefault(name, []).extend([] if place.competitor else [place.place_id])
        for name, place_ids in members.items():
            if not place_ids or any(key not in places or places[key].groups[1:] for key in place_ids):
                continue
            for field in ("preset", "signature"):
                value, *others = {getattr(places[key], field) for key in place_ids}
                # What a place was given before the sheet stays its own.
                is_new = not any(getattr(settings.entry_of(key), field, None) for key in place_ids)
                if (
                    value
                    and not others
                    and is_new
                    and self.fields.setdefault(name, {}).setdefault(field, value) == value
                ):
                    places |= {key: places[key].model_copy(update={field: None}) for key in place_ids}
        return places

    def entries(self) -> list[Group]:
        """The groups' entries as they will be."""
        entry_of = self._home.settings.group_entry
        return [entry_of(name).model_copy(update=self.fields.get(name)) for name in self._names.values()]

    def rows_giving(self, field: str, groups: Sequence[str]) -> list[str]:
        return [where for name in groups if (where := self._first_rows.get((self._spelling(name), field)))]

    def _spelling(self, name: str) -> str:
        return self._names.setdefault(group_key(name), name)
