"""Turning a sheet of places into entries of the settings: all of them, or an error that names every bad row."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from review_pipeline.actions.places import checked_place
from review_pipeline.actions.sheet_groups import SheetGroups
from review_pipeline.common.errors import UserError
from review_pipeline.common.problems import Problem, joined
from review_pipeline.config.home import Home
from review_pipeline.config.settings import Place, Settings, place_clashes
from review_pipeline.outputs.formats import listed
from review_pipeline.queries.directory import Directory, UnknownLink, new_place_id
from review_pipeline.reviews.groups import group_key
from review_pipeline.sources.files.place_list import (
    OF_GROUP,
    GroupCells,
    PlaceRow,
    read_place_list,
    read_yes_or_no,
    split_cell,
)
from review_pipeline.sources.links import Unreachable, is_link

MAX_FILE_BYTES = 10_000_000


@dataclass(frozen=True)
class ListedPlaces:
    places: list[Place]  # For `save_places`.
    left_removed: list[str]  # The ids of the removed places that the sheet lists, and that stay as they are.
    brought_back: list[str]
    warnings: list[str]
    groups: dict[str, dict[str, str]]  # The fields that it gives each group, also for `save_places`.


def read_places(
    content: bytes,
    file_name: str,
    home: Home,
    directory: Directory,
    successor: Callable[[str], str],
    groups: Sequence[str] = (),
    *,
    bring_back: bool = False,
    change_roles: bool = False,
) -> ListedPlaces:
    """Reads a sheet of places, each of which also joins `groups`. Follows short links; buys and writes nothing.

    A sheet may be older than the settings. So a removed place comes back only with `bring_back`, and a place that the
    sheet would move between own places and competitors is left as it is without `change_roles`.
    """
    try:
        if len(content) > MAX_FILE_BYTES:
            raise UserError(f"It is larger than {MAX_FILE_BYTES:,} bytes, which no list of places needs.")
        sheet = read_place_list(content)
    except UserError as error:
        raise UserError(f"{file_name}: {error}") from None
    reading = _SheetReader(home, directory, successor, sheet.rows)
    removed = [place_id for place_id in reading.place_ids if place_id in directory.removed]
    left_removed, brought_back = ([], removed) if bring_back else (removed, [])
    places = reading.places(groups, left_out=left_removed, change_roles=change_roles)
    if problems := reading.problems():
        raise UserError(joined("\n  ", [f"Nothing was changed. Fix these in {file_name}:", *problems]))
    warnings = list(_departures(home.settings, directory, places))
    for role, place_ids in reading.new_roles.items():
        names = listed([directory.name(place_id) for place_id in place_ids])
        kept = f"The file lists {names} among {role}. Those rows were not used: " + Problem.CHANGE_ROLES()
        warnings.append(f"As its cells say, the file moves {names} to {role}." if change_roles else kept)
    if sheet.unread_columns:
        warnings.append(f"These columns are not read: {', '.join(dict.fromkeys(sheet.unread_columns))[:200]}.")
    if reading.groups.has_linked_logo:
        warnings.append("A logo is not fetched from a web address. Upload it on its group's page in the app.")
    return ListedPlaces(places, left_removed, brought_back, warnings, reading.groups.fields)


class _SheetReader:
    def __init__(
        self, home: Home, directory: Directory, successor: Callable[[str], str], rows: Sequence[PlaceRow]
    ) -> None:
        self._settings, self._directory, self._successor = home.settings, directory, successor
        self.groups = SheetGroups(home)
        self._problems: dict[str, list[str]] = {row.where: [] for row in rows}
        self.new_roles: dict[str, list[str]] = defaultdict(list)  # The known places that it gives another role.
        self._followed: dict[str, str] = {}
        self._is_google_down = False
        self._group_cells = GroupCells(home.settings.groups, rows)
        self._rows: dict[str, list[PlaceRow]] = defaultdict(list)
        self._rows_without_id: list[PlaceRow] = []
        self._ids_by_name: dict[str, set[str]] = defaultdict(set)
        for place_id, name in directory.shown.items():
            self._ids_by_name[group_key(name)].add(place_id)
        for row in rows:
            with self._blaming(row):
                place_id = self._id_of(row)
                self._rows[place_id].append(row)
                if "name" in row.cells:
                    self._ids_by_name[group_key(row.cells["name"])].add(place_id)
            if self._problems[row.where]:
                self._rows_without_id.append(row)
        self._names_without_id = {group_key(row.cells.get("name", "")) for row in self._rows_without_id}

    @property
    def place_ids(self) -> list[str]:
        return list(self._rows)

    def places(self, groups: Sequence[str], left_out: Collection[str], *, change_roles: bool) -> list[Place]:
        for row in self._rows_without_id:
            self._fields_of(row, "unknown")  # For its other mistakes.
        places = {}
        for place_id, rows in self._rows.items():
            fields = self._joined(place_id, rows)
            if place_id in left_out:
                continue
            before = self._settings.entry_of(place_id) or Place(place_id=place_id)
            fields["groups"] = [*fields.get("groups", before.groups), *groups]
            fields.setdefault("competitor_of", () if fields.get("competitor") is False else before.competitor_of)
            with self._blaming(rows[-1]):
                place = checked_place(place_id=place_id, **fields)
                after = before.model_copy(update=place.model_dump(exclude_unset=True) | {"removed": False})
                if is_moved := place_id in self._directory.names and after.competitor != before.competitor:
                    self.new_roles["competitors" if after.competitor else "your own places"].append(place_id)
                if change_roles or not is_moved:
                    places[place_id] = after
        for place_id, place in places.items():
            for row in self._rows[place_id]:
                self._read_group_cells(row, place)
        places = self.groups.take_shared(places)
        self._check_together(places)
        return [checked_place(**place.model_dump(exclude_unset=True, exclude={"removed"})) for place in places.values()]

    def problems(self) -> list[str]:
        return [f"{where}: " + each for where, found in self._problems.items() for each in dict.fromkeys(found)]

    @contextmanager
    def _blaming(self, row: PlaceRow) -> Iterator[None]:
        try:
            yield
        except UserError as error:
            self._problems[row.where].append(str(error))

    def _joined(self, place_id: str, rows: Sequence[PlaceRow]) -> dict[str, Any]:
        """One place's fields from all its rows. Lists add up, and single values must agree."""
        joined: dict[str, Any] = {}
        for row in rows:
            for name, value in self._fields_of(row, place_id).items():
                if isinstance(value, tuple):
                    joined.setdefault(name, []).extend(value)
                elif joined.setdefault(name, value) != value:
                    self._problems[row.where].append(_disagreement(place_id, name, rows, row))
        return joined

    def _read_group_cells(self, row: PlaceRow, place: Place) -> None:
        for column in (column for column in OF_GROUP if column in row.cells):
            with self._blaming(row):
                names = self._group_cells.names(row.cells["group"]) if "group" in row.cells else place.groups
                self.groups.give(names, column, row)

    def _fields_of(self, row: PlaceRow, place_id: str) -> dict[str, Any]:
        """A row's fields. Each cell is checked by itself, so that one mistake hides no other."""
        fields: dict[str, Any] = {}
        for column, text in row.cells.items():
            if column != "place_id" and column not in OF_GROUP:
                with self._blaming(row):
                    name = "groups" if column == "group" else column
                    fields[name] = getattr(checked_place(place_id=place_id, **{name: self._value(name, text)}), name)
        return fields

    def _value(self, name: str, text: str) -> object:
        if name == "groups":
            return self._group_cells.names(text)
        if name == "competitor_of":
            parts = split_cell(text, self._ids_by_name)
            # A place whose own row is bad has been reported already.
            return [self._rival(part) for part in parts if group_key(part) not in self._names_without_id]
        if name == "signature":
            return text
        return read_yes_or_no(text) if name == "competitor" else " ".join(text.split())

    def _id_of(self, row: PlaceRow) -> str:
        if not (text := row.cells.get("place_id")):
            raise UserError("place_id is empty; " + Problem.FIND(words='"name, town"') + " shows it")
        if not (place_id := self._id_in(text)):
            raise UserError(f"{text[:80]!r} is neither a place id nor a link")
        return self._successor(place_id)  # A sheet outlives a merge.

    def _id_in(self, text: str) -> str | None:
        if text in self._directory.names:
            return text
        if (place_id := new_place_id(text)) or not is_link(text):
            return place_id
        if text not in self._followed:
            if self._is_google_down:  # Each of hundreds of links would wait for its own timeout.
                raise UserError("its link was not tried, since Google did not answer an earlier one")
            try:
                self._followed[text] = self._directory.follow(text)
            except Unreachable:
                self._is_google_down = True
                raise
            except UnknownLink as unknown:
                # A shell would expand the exclamation marks of a full address.
                cid = unknown.clue.cid
                advice = Problem.LOOK_UP_LINK(link=f"https://maps.google.com/?cid={cid}" if cid else text)
                raise UserError("its link holds no place id, and finding that needs a paid search; " + advice) from None
        return self._followed[text]

    def _rival(self, text: str) -> str:
        named = self._ids_by_name.get(group_key(text), set())
        if len(named) > 1:
            raise UserError(f"competitor_of: {len(named)} places are called {text[:80]!r}; give one's id")
        place_id = next(iter(named), None) or self._id_in(text)
        place_id = place_id and self._successor(place_id)
        if not place_id or (place_id not in self._rows and place_id not in self._directory.names):
            raise UserError(f"competitor_of: {text[:80]!r} is neither in this file nor one of your places")
        return place_id

    def _check_together(self, places: dict[str, Place]) -> None:
        untouched = [place for place in self._settings.places if place.place_id not in places]
        everyone = [*untouched, *places.values()]
        for place_id, problem in place_clashes(everyone, self.groups.entries()).items():
            # An entry that the file does not touch can only clash through a place that it belongs to, or a group.
            if place_id not in places:
                for where in self.groups.rows_giving("preset", self._settings.tracked[place_id].groups):
                    self._problems[where].append(problem)
            culprits = [place_id] if place_id in places else self._settings.tracked[place_id].competitor_of
            for culprit in culprits:
                if culprit in places and (culprit == place_id or places[culprit].competitor):
                    self._problems[self._rows[culprit][0].where].append(problem)


def _disagreement(place_id: str, name: str, rows: Sequence[PlaceRow], row: PlaceRow) -> str:
    if name != "preset":
        return f"an earlier row gives this place another {name}"
    first, second = (
        each.cells[name] + (f" in {each.cells['group']}" if "group" in each.cells else "")
        for each in (next(each for each in rows if name in each.cells), row)
    )
    place = row.cells.get("name", place_id)
    return f"{place} is given as {first} and as {second}, but can have only one preset; write the same in both rows"


def _departures(settings: Settings, directory: Directory, places: Sequence[Place]) -> Iterator[str]:
    for place in places:
        if before := settings.tracked.get(place.place_id):
            kept = set(map(group_key, place.groups))
            if left := [name for name in before.groups if group_key(name) not in kept]:
                yield f"{directory.label(place.place_id)} leaves {', '.join(left)}, which the file does not give it."
