"""Erasing a reviewer from an imported file, whatever its format: it becomes JSON of all its cells, less their rows."""

import csv
import gzip
import io
import json
import warnings
from contextlib import suppress
from pathlib import PurePosixPath
from typing import Any

from openpyxl import load_workbook

from review_pipeline.common.errors import UserError
from review_pipeline.common.tabular import NoHeader, decode_text, find_header
from review_pipeline.reviews.erasure.tombstones import Tombstones
from review_pipeline.reviews.erasure.traces import name_cell_trace
from review_pipeline.sources.decoding.documents import BadDocument, load_document
from review_pipeline.sources.decoding.erasing import cells_of, find_cells
from review_pipeline.sources.files.exports import MAX_FILE_BYTES
from review_pipeline.sources.files.fields import heading_key, ranks_of
from review_pipeline.sources.files.sheets import WORKBOOK_PART, ZIP_SIGNATURE
from review_pipeline.sources.files.upload import open_upload
from review_pipeline.sources.files.zips import read_members

_GZIP_IN_BASE64 = "H4sI"  # As in an export of raw_pulls, where it repeats the column beside it.


def erase_in_file(content: bytes, tombstones: Tombstones, *, by_name: bool = False) -> tuple[bytes, set[str]]:
    """The file's new content, and the ids of the erasures that found a row in it. With none, it is unchanged.

    `by_name` takes every row with their name, and so a namesake's too.
    """
    used: set[str] = set()

    def without_rows(node: Any) -> Any:
        if isinstance(node, dict):
            return {name: without_rows(value) for name, value in node.items()}
        if isinstance(node, list):
            return [without_rows(row) for row in node if not is_theirs(row)]
        if isinstance(node, str) and node.lstrip('" ').startswith(("{", "[")):  # A whole answer in one cell.
            with suppress(BadDocument):
                inner = load_document(node)
                return node if (kept := without_rows([inner])) == [inner] else kept
        return None if isinstance(node, str) and node.startswith(_GZIP_IN_BASE64) else node

    def is_theirs(row: Any) -> bool:
        if not isinstance(row, list | dict):
            return False
        cells = [str(cell) for cell in row if isinstance(cell, str | int)] if isinstance(row, list) else cells_of(row)
        if tombstone := tombstones.find(map(name_cell_trace, cells)) if by_name else find_cells(tombstones, [*cells]):
            used.add(tombstone.erasure_id)
        return bool(tombstone)

    kept = next(iter(without_rows([_unpacked(content)])), None)
    return json.dumps(kept, ensure_ascii=False, default=str).encode(errors="replace") if used else content, used


def _unpacked(content: bytes) -> Any:
    """The file's JSON or rows. None for what cannot be read, such as a picture."""
    with suppress(UserError, BadDocument, csv.Error):
        if content.startswith(b"\x1f\x8b"):
            content = gzip.decompress(content)
        if content.startswith(ZIP_SIGNATURE):
            if WORKBOOK_PART.encode() in content:
                return _sheets(content)
            return {str(path): [_unpacked(member)] for path, member in read_members(content, _is_text)}
        with suppress(UserError):
            if (document := open_upload(content, _is_heading, MAX_FILE_BYTES).document) is not None:
                return document
        return _lines(decode_text(content))
    return None


def _sheets(content: bytes) -> dict[str, list[list[object]]]:
    with warnings.catch_warnings(action="ignore"):
        sheets = load_workbook(io.BytesIO(content), read_only=True, data_only=True, keep_links=False).worksheets
        for sheet in sheets:
            sheet.reset_dimensions()
        return {sheet.title: [list(row) for row in sheet.iter_rows(values_only=True) if row] for sheet in sheets}


def _lines(text: str) -> list[list[str]]:
    try:
        separator = find_header(text, _is_heading)[1]
    except NoHeader:
        separator = max(",;\t|", key=text.partition("\n")[0].count)
    return list(csv.reader(io.StringIO(text, newline=""), delimiter=separator))


def _is_heading(cell: str) -> bool:
    return bool(ranks_of(heading_key(cell)))


def _is_text(path: PurePosixPath) -> bool:
    return path.suffix.lower() in (".json", ".csv")
