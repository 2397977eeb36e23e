"""The rows of an XLSX or CSV export, as flat records with their cell values untouched."""

import io
import warnings
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import Any

from openpyxl import load_workbook
from openpyxl.utils.escape import unescape

from review_pipeline.errors import UserError
from review_pipeline.reviews.decoding.documents import REVIEW_COLUMNS
from review_pipeline.tabular import HEADER_SEARCH_ROWS, MAX_CELLS, column_key, count_hints, key_rows, split_delimited

MAX_UNPACKED_BYTES = 400_000_000
MAX_SHEET_CHARACTERS = 200_000_000
MAX_PACKING_RATIO = 200
_LAST_ROW = 1_048_576
_LAST_COLUMN = 16_384
_QUESTION = "review_questions_"


def read_csv(text: str) -> list[dict[str, Any]]:
    return _records(*split_delimited(text, REVIEW_COLUMNS))


def read_xlsx(content: bytes) -> list[dict[str, Any]]:
    """The rows of every sheet that has review columns."""
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as package:
            _check_package(package, len(content))
        # openpyxl warns of each style or extension that it ignores.
        with warnings.catch_warnings(action="ignore"):
            return _read_sheets(content)
    except UserError:
        raise
    except Exception as error:  # A damaged workbook surfaces as any error of the ZIP, XML and cell readers.
        raise UserError(f"It is a damaged workbook ({str(error)[:100]}). Download or save it again.") from None


def _check_package(package: zipfile.ZipFile, packed_bytes: int) -> None:
    if "[Content_Types].xml" not in package.namelist():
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


def _read_sheets(content: bytes) -> list[dict[str, Any]]:
    book = load_workbook(io.BytesIO(content), read_only=True, data_only=True, keep_links=False)
    meter, tables = _Meter(), []
    for sheet in book.worksheets:
        # The size that a sheet claims is often wrong, and would pad or cut its rows.
        sheet.reset_dimensions()
        rows = meter.rows(sheet.iter_rows(values_only=True))
        top = list(islice(rows, HEADER_SEARCH_ROWS))
        hits = [count_hints(cells, REVIEW_COLUMNS) for _, cells in top]
        if any(hits):
            index = hits.index(max(hits))
            tables.append(_records([str(name or "") for name in top[index][1]], chain(top[index + 1 :], rows)))
    if not tables:
        raise UserError("No sheet has a header row with review_rating and review_timestamp. Import the export itself.")
    return list(chain.from_iterable(tables))


class _Meter:
    """A small workbook can stand for endless rows, or repeat one long text in every cell."""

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
    if isinstance(cell, str):
        return unescape(cell) if "_x" in cell else cell
    return cell if cell is None or isinstance(cell, int | float) else str(cell)


def _records(header: Sequence[str], rows: Iterable[tuple[int, Sequence[object]]]) -> list[dict[str, Any]]:
    names = [_field_name(name.strip()) for name in header]
    while not names[-1]:
        names.pop()
    if "review_rating" not in names or {"review_timestamp", "review_datetime_utc"}.isdisjoint(names):
        raise UserError("It lacks the column review_rating or review_timestamp. Export the reviews with all columns.")
    return [row for _, row in key_rows(names, rows, blank=None)]


def _field_name(header: str) -> str:
    key = column_key(header)
    # What follows the prefix is Google's wording of a question.
    return _QUESTION + header[len(_QUESTION) :] if key.startswith(_QUESTION) else key
