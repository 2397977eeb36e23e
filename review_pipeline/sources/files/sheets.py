"""The tables of an XLSX or CSV file, with their cell values untouched."""

import io
import re
import warnings
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice

from review_pipeline.common.errors import UserError
from review_pipeline.common.tabular import (
    HEADER_SEARCH_ROWS,
    MAX_CELLS,
    Hints,
    NoHeader,
    column_key,
    count_hints,
    decode_text,
    key_rows,
    split_delimited,
)

MAX_UNPACKED_BYTES = 400_000_000
MAX_SHEET_CHARACTERS = 200_000_000
MAX_PACKING_RATIO = 200
ZIP_SIGNATURE = b"PK\x03\x04"
WORKBOOK_PART = "[Content_Types].xml"
_LAST_ROW = 1_048_576
_LAST_COLUMN = 16_384
_FEWEST_UNKNOWN_HEADINGS = 3


@dataclass(frozen=True)
class Table:
    header: list[str]
    rows: list[tuple[int, Sequence[object]]]  # Each with its line or row number.
    title: str = ""  # Of a workbook's sheet. One in which no header was found has neither header nor rows.

    def unnamed_parts(self) -> list[str]:
        """What holds something, but cannot be read for want of a heading."""
        if not self.header:
            return [f"the sheet {self.title}"]
        named = {at for at, heading in enumerate(self.header) if heading}
        unnamed = ((at, cells[at]) for _, cells in self.rows for at in range(len(cells)) if at not in named)
        filled = sorted({at for at, cell in unnamed if cell is not None and str(cell).strip()})
        return [f"the unnamed column {at + 1}" for at in filled]

    def records(self, names: Sequence[str] | None = None) -> list[tuple[int, dict[str, object]]]:
        """The rows that are not empty, keyed by `names`, or else by the headings in the form `place_id`."""
        keys = list(names or map(column_key, self.header))
        while keys and not keys[-1]:
            keys.pop()
        return list(key_rows(keys, self.rows, blank=None))


def read_tables(content: bytes, header_hints: Hints) -> list[Table]:
    """A CSV's table, or that of each sheet. The header is the row that holds the most hints, or else the first."""
    if content.startswith(ZIP_SIGNATURE):
        return _read_xlsx(content, header_hints)
    return [read_csv(decode_text(content), header_hints)]


def read_csv(text: str, header_hints: Hints) -> Table:
    try:
        header, rows = split_delimited(text, header_hints)
    except NoHeader:
        first = [cell.strip('" ') for cell in re.split(r"[,;\t|]", text[:10_000].lstrip().partition("\n")[0].strip())]
        if not _may_be_header(first):
            raise
        header, rows = split_delimited(text, list(filter(None, first)))
    return Table(header, list(rows))


def _may_be_header(cells: Sequence[object]) -> bool:
    """Whether a row without a known heading could be the header: it has several names, and no number or date."""
    names = [str(cell) for cell in cells if cell]
    return len(set(names)) == len(names) >= _FEWEST_UNKNOWN_HEADINGS and not any(name[0].isdigit() for name in names)


def _read_xlsx(content: bytes, hints: Hints) -> list[Table]:
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as package:
            _check_package(package, len(content))
        # openpyxl warns of each style or extension that it ignores.
        with warnings.catch_warnings(action="ignore"):
            return _read_sheets(content, hints)
    except UserError:
        raise
    except Exception as error:  # A damaged workbook surfaces as any error of the ZIP, XML and cell readers.
        raise UserError(f"It is a damaged workbook ({str(error)[:100]}). Download or save it again.") from None


def _check_package(package: zipfile.ZipFile, packed_bytes: int) -> None:
    if WORKBOOK_PART not in package.namelist():
        raise UserError("It is not an XLSX workbook. Save it as XLSX or CSV; if it is a ZIP file, unpack it.")
    if sum(part.file_size for part in package.infolist()) > min(MAX_UNPACKED_BYTES, MAX_PACKING_RATIO * packed_bytes):
        raise UserError(
            f"It unpacks to more than {MAX_UNPACKED_BYTES // 10**6} MB or {MAX_PACKING_RATIO} times its size. "
            "Split it, or save it as CSV."
        )
    # openpyxl holds a whole row in memory before it can be counted.
    for name in package.namelist():
        if "worksheets/" in name:
            with package.open(name) as part:
                while chunk := part.read(2**20):
                    if chunk.count(b"<c") > _LAST_COLUMN * (chunk.count(b"<row") + 1):
                        raise UserError(f"It has a row of more than {_LAST_COLUMN:,} cells. Download or save it again.")


def _read_sheets(content: bytes, hints: Hints) -> list[Table]:
    from openpyxl import load_workbook  # Slow to import, and it loads Pillow too.

    book = load_workbook(io.BytesIO(content), read_only=True, data_only=True, keep_links=False)
    meter, tables = _Meter(), []
    for sheet in book.worksheets:
        # The size that a sheet claims is often wrong, and would pad or cut its rows.
        sheet.reset_dimensions()
        rows = meter.rows(sheet.iter_rows(values_only=True))
        top = list(islice(rows, HEADER_SEARCH_ROWS))
        hits = [count_hints(cells, hints) for _, cells in top]
        if any(hits) or (top and _may_be_header(top[0][1])):
            index = hits.index(max(hits))
            header = [str(name or "").strip() for name in top[index][1]]
            tables.append(Table(header, list(chain(top[index + 1 :], rows)), sheet.title))
        elif top:
            tables.append(Table([], [], sheet.title))
    if not any(table.header for table in tables):
        raise NoHeader("No sheet has a header row with a known heading.", hints)
    return tables


class _Meter:
    """Limits what is read, since a small workbook can unpack to endless rows or one long text in every cell."""

    def __init__(self) -> None:
        self._cells = self._characters = 0

    def rows(self, rows: Iterable[Sequence[object]]) -> Iterator[tuple[int, list[object]]]:
        for number, row in enumerate(rows, start=1):
            self._cells += len(row) or 1
            self._characters += sum(len(cell) for cell in row if isinstance(cell, str))
            if number > _LAST_ROW or self._cells > MAX_CELLS or self._characters > MAX_SHEET_CHARACTERS:
                raise UserError(
                    f"It has more than {_LAST_ROW:,} rows, {MAX_CELLS:,} cells or {MAX_SHEET_CHARACTERS:,} characters. "
                    "Delete the unused rows and columns, or split it."
                )
            if row.count(None) < len(row):
                yield number, [_plain(cell) for cell in row]


def _plain(cell: object) -> object:
    if isinstance(cell, str) and "_x" in cell:
        from openpyxl.utils.escape import unescape

        return unescape(cell)
    return cell if cell is None or isinstance(cell, str | int | float) else str(cell)
