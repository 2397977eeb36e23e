"""A sheet of places to track, read into rows of text."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field, replace
from difflib import get_close_matches

from review_pipeline.common.errors import UserError
from review_pipeline.common.tabular import NoHeader, bare_key
from review_pipeline.reviews.groups import group_key
from review_pipeline.reviews.sites import GOOGLE
from review_pipeline.sources.files.sheets import Table, read_tables
from review_pipeline.sources.files.site_clues import site_of_link

_CONTACT = ("phone", "email", "signature")
# The columns that describe the row's group, each with its field of a [[groups]] entry.
OF_GROUP = {"logo": "logo", "color": "color"} | {f"group_{name}": name for name in ("preset", "phone", "signature")}
COLUMNS = ("place_id", "name", "group", "competitor_of", "competitor", "timezone", "preset", *_CONTACT, *OF_GROUP)
_HEADINGS = {bare_key(name): name for name in COLUMNS} | {
    "googleplaceid": "place_id",
    "placename": "name",
    "businessname": "name",
    "groups": "group",
    "phonenumber": "phone",
    "telephone": "phone",
    "emailaddress": "email",
    "iscompetitor": "competitor",
    "kindofbusiness": "preset",
    **dict.fromkeys(("grouplogo", "brandlogo"), "logo"),
    **{whose + word: "color" for whose in ("", "group", "brand") for word in ("color", "colour")},
}
# Read as the column only where the sheet has no better one, and for a place, only if they hold Google's links.
_STAND_INS = {
    "place_id": ("googlemapsurl", "googlemapslink", "mapsurl", "mapslink", "locationlink", "placeurl", "url", "link"),
    "name": ("title",),
}
_BLANKS = ("", "-", "–", "—", "n/a", "#n/a", "null", "nan", "\\n", "```")
_YES = ("yes", "y", "true", "1", "x", "✓", "✔", "competitor", "ja", "wahr", "oui", "vrai", "si", "sí", "verdadero")
_NO = ("no", "n", "false", "0", "own", "nein", "falsch", "non", "faux", "falso")
_SEPARATOR = r"[;|\n]"
_LEGAL_FORM = r"inc|incorporated|corp|co|ltd|limited|llc|llp|lp|pllc|plc|pc|pa|gmbh|ag|sa|sl|srl|bv|dds|dmd|md|jr|sr"


@dataclass(frozen=True)
class PlaceRow:
    where: str  # Such as "row 7".
    cells: dict[str, str]  # By column, without the blank ones.


@dataclass
class PlaceList:
    rows: list[PlaceRow] = field(default_factory=list)
    unread_columns: list[str] = field(default_factory=list)


def read_place_list(content: bytes) -> PlaceList:
    try:
        read = map(_with_stand_ins, read_tables(content, [*_HEADINGS, *_STAND_INS["place_id"]]))
        tables = [table for table in read if "place_id" in map(_column, table.header)]
    except NoHeader:
        tables = []
    if not tables:
        raise UserError(f"It needs a header row with the column place_id. The others are {', '.join(COLUMNS[1:])}.")
    found = PlaceList()
    for number, table in enumerate(tables, start=1):
        found.unread_columns += _unread_columns(table)
        found.rows += _rows(table, f"table {number}, " if len(tables) > 1 else "")
    if not found.rows:
        raise UserError("It lists no place below its header.")
    return found


def split_cell(text: str, whole_names: Collection[str]) -> list[str]:
    """Splits a list of names. Commas divide only if nothing else does and it is no known name. `none` is empty."""
    name = group_key(text)
    if name in whole_names:
        return [text]
    if name == "none":
        return []
    separator = _SEPARATOR if re.search(f"{_SEPARATOR}|://", text) else ","
    return [part.strip() for part in re.split(separator, text) if part.strip()]


class GroupCells:
    """Reads the `group` column, where a comma may divide two groups or belong to a name.

    A wrong guess would put two clients in one group, so a cell that the sheet and the settings leave open is refused.
    """

    def __init__(self, existing: Iterable[str], rows: Iterable[PlaceRow]) -> None:
        cells = {group_key(row.cells["group"].replace("\n", ";")) for row in rows if "group" in row.cells}
        unclear = {cell for cell in cells if "," in cell and not re.search(_SEPARATOR, cell)}
        self._known = {*map(group_key, existing), *(name for cell in cells - unclear for name in split_cell(cell, ()))}
        self._uses = Counter(part for cell in unclear for part in split_cell(cell, ()))

    def names(self, text: str) -> list[str]:
        parts = split_cell(text, self._known - {"none"})
        if len(parts) < 2 or re.search(_SEPARATOR, text):
            return parts
        keys = [group_key(part) for part in parts]
        is_legal_form = [bool(re.fullmatch(_LEGAL_FORM, key.replace(".", ""))) for key in keys]
        if all(is_legal_form[1:]):
            return [text]
        new = [key for key in keys if key not in self._known]
        # One new group may stand beside known ones, unless another cell has it too or it reads like a firm's name.
        is_clear = not new or (len(new) == 1 and self._uses[new[0]] == 1 and not re.search(r"&|\band\b", new[0]))
        if is_clear and not any(is_legal_form):
            return parts
        raise UserError(
            f"is {text[:80]!r} one group or several? Write {text[:80] + ';'!r} for one, or {'; '.join(parts)[:80]!r}"
        )


def read_yes_or_no(text: str) -> bool:
    if text.casefold() not in (*_YES, *_NO):
        raise UserError(f"competitor must be yes or no, not {text[:40]!r}")
    return text.casefold() in _YES


def _column(heading: str) -> str | None:
    return _HEADINGS.get(bare_key(heading))


def _with_stand_ins(table: Table) -> Table:
    header = list(table.header)
    keys = list(map(bare_key, header))
    for column, stand_ins in _STAND_INS.items():
        positions = [keys.index(key) for key in stand_ins if key in keys]
        if column == "place_id":
            positions = [at for at in positions if any(_is_googles(cells[at : at + 1]) for _, cells in table.rows)]
        if positions and column not in map(_column, header):
            header[positions[0]] = column
    return replace(table, header=header)


def _is_googles(cells: Iterable[object]) -> bool:
    return any(site_of_link(str(cell)) == GOOGLE or "g.page/" in str(cell) for cell in cells)


def _unread_columns(table: Table) -> Iterator[str]:
    """The headings that are not read. A near miss raises: a misspelt `competitor` would make all places own ones."""
    present = set(map(_column, table.header))
    absent = [
        name for name in COLUMNS if name not in {*present, *_CONTACT, *OF_GROUP}
    ]  # Exports have email_1 and the like.
    for heading in table.header:
        if heading and not _column(heading):
            if meant := get_close_matches(heading.lower(), absent, n=1, cutoff=0.8):
                raise UserError(f"Rename the column {heading[:40]!r} to {meant[0]}, or to something unlike it.")
            yield heading


def _rows(table: Table, sheet: str) -> Iterator[PlaceRow]:
    names = [_column(heading) or f"unread {position}" for position, heading in enumerate(table.header)]
    for line, record in table.records(names):
        texts = {name: _text(record.get(name)) for name in COLUMNS}
        cells = {name: text for name, text in texts.items() if text.casefold() not in _BLANKS}
        is_header = _column(texts["place_id"]) == "place_id" or bare_key(texts["place_id"]) in _STAND_INS["place_id"]
        is_filled = any(_text(cell).casefold() not in _BLANKS for cell in record.values())
        if is_filled and not is_header:  # Joining files repeats the header.
            yield PlaceRow(f"{sheet}row {line}", cells)


def _text(cell: object) -> str:
    if isinstance(cell, float) and cell.is_integer():
        cell = int(cell)
    text = re.sub("[\u200b\ufeff]", "", "" if cell is None else str(cell))
    return re.sub(r"[^\S\n]+", " ", re.sub(r"\r\n?", "\n", text)).strip()
