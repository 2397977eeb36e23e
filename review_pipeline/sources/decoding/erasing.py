"""Erasing a reviewer from the body of a pull. Their stars and time stay, under an alias, and so does all else."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

from review_pipeline.reviews.day_rows import POSITION_FIELD, in_order
from review_pipeline.reviews.erasure import traces
from review_pipeline.reviews.erasure.tombstones import ERASED_TEXT, Tombstone, Tombstones, is_erased
from review_pipeline.reviews.models import Pull, Review
from review_pipeline.sources.decoding.documents import REVIEW_PREFIXES, BadDocument, find_elements
from review_pipeline.sources.decoding.parsing import converted, document_of, is_of_a_listing, parse_pull
from review_pipeline.sources.decoding.records import DAY_FIELD, LOCAL_TIME_FIELD, RecordReader
from review_pipeline.sources.decoding.values import BadValue

# The pagination id is Outscraper's opaque cursor, from which the next page is asked for.
_KEPT = (
    *("review_rating", "original_rating", "review_timestamp", "review_datetime_utc", DAY_FIELD, LOCAL_TIME_FIELD),
    *("owner_answer_timestamp", "owner_answer_timestamp_datetime_utc", "review_pagination_id"),
    *("is_takeout", "google_id", "reviews_id"),
)
_OF_THE_PLACE = (
    *("query", "name", "place_id", "cid", "location", "listing_id", "listing_key", "full_address", "category"),
    *("rating", "reviews", "reviews_per_score", *(f"reviews_per_score_{stars}" for stars in range(1, 6))),
)
_JSON_STRING = re.compile(r'"(?:[^"\\]|\\.)*"')
_BEFORE_A_ROW = re.compile(r"[\[,]\s*(?=\{)")


@dataclass(frozen=True)
class _Row:
    record: dict[str, Any]  # As it stands in the document.
    fields: dict[str, Any]  # Under Outscraper's names for Google.
    is_flat: bool
    review: Review | None  # None if it cannot be read.


def reviews_in(pull: Pull) -> list[Review]:
    """Every review in the body, with those that parsing passes over: repeats, and those of another place."""
    with suppress(BadDocument):
        return [row.review for row in _rows(pull, document_of(pull)) if row.review]
    return []


def erase_in_pull(pull: Pull, tombstones: Tombstones) -> tuple[Pull, list[tuple[Tombstone, str]]]:
    """The pull without the erased reviewers. Also the ids that it gives to erased reviews which had none."""
    try:
        rows = _rows(pull, document := document_of(pull))
    except BadDocument:
        return _erase_in_unreadable(pull, tombstones), []
    found = [(row, tombstone) for row in rows if (tombstone := _tombstone_of(pull.place_id, row, tombstones))]
    if not found:
        return pull, []
    theirs = {id(row) for row, _ in found}
    shared = _shared_columns([row.fields for row in rows if row.is_flat and id(row) not in theirs])
    positions = _positions(pull) if any(row.review and row.review.is_day_only for row, _ in found) else {}
    new_ids = []
    for row, tombstone in found:
        review = row.review
        if review and review.review_id and not tombstones.find(traces.key_traces(pull.place_id, review)):
            new_ids.append((tombstone, review.review_id))
        anonymous = _as_googles(row, tombstone) if "starRating" in row.fields else _anonymous(row, tombstone, shared)
        row.record.clear()
        row.record.update(anonymous | ({POSITION_FIELD: positions[review]} if review in positions else {}))
    body = json.dumps(document, ensure_ascii=False).encode()
    return rewritten(pull, body, (tombstone.erasure_id for _, tombstone in found)), new_ids


def rewritten(pull: Pull, body: bytes, erasure_ids: Iterable[str]) -> Pull:
    return replace(pull, body=body, erasures=tuple(sorted({*pull.erasures, *erasure_ids})))


def find_cells(tombstones: Tombstones, cells: Sequence[str]) -> Tombstone | None:
    """The tombstone of a row whose columns are unknown."""
    names = (cell for cell in cells if tombstones.find([traces.name_cell_trace(cell)]))
    pairs = (traces.pair_trace(name, cell) for name in names for cell in cells)
    return tombstones.find(map(traces.cell_trace, cells)) or tombstones.find(pairs)


def cells_of(node: object) -> Iterator[str]:
    """The values of an object and of the objects in it. A list in it holds other rows."""
    if isinstance(node, dict):
        for value in node.values():
            yield from cells_of(value)
    elif isinstance(node, str | int):
        yield str(node)


def _rows(pull: Pull, document: Any) -> list[_Row]:
    elements = find_elements(document)
    is_listing = is_of_a_listing(pull)
    reader, rows = RecordReader(pull, elements), []
    for element in elements:
        for record in (each for each in element.records if isinstance(each, dict)):
            fields, is_flat = converted(pull, record) if is_listing else record, element.is_flat or is_listing
            try:
                review = reader.read_review(fields, is_flat)
            except BadValue:
                review = None
            rows.append(_Row(record, fields, is_flat, review))
    return rows


def _tombstone_of(place_id: str, row: _Row, tombstones: Tombstones) -> Tombstone | None:
    if not row.review:
        return find_cells(tombstones, list(cells_of(row.record)))
    return None if is_erased(row.review.author_title) else tombstones.find(traces.row_traces(place_id, row.review))


def _shared_columns(rows: Sequence[dict[str, Any]]) -> dict[str, Any]:
    """The columns that describe the place, going by their being the same in everybody else's rows."""
    rows = [row for row in rows if not is_erased(row.get("author_title"))]
    columns = (each for each in (rows[0] if rows else {}).items() if not each[0].startswith(REVIEW_PREFIXES))
    return {name: value for name, value in columns if all(row.get(name) == value for row in rows)}


def _positions(pull: Pull) -> dict[Review | None, int]:
    rows = in_order([review for review in parse_pull(pull).reviews if review.is_day_only])
    return {review: position for position, review in enumerate(rows)}


def _anonymous(row: _Row, tombstone: Tombstone, shared: dict[str, Any]) -> dict[str, Any]:
    """Keeps only fields that are known to be harmless, since any other may hold a name."""
    kept = {
        name: value
        for name, value in row.fields.items()
        if name in _KEPT or (row.is_flat and (name in _OF_THE_PLACE or shared.get(name, ...) == value))
    }
    kept["author_title"] = tombstone.name
    if review := row.review:
        kept["review_id"] = review.review_id and tombstone.alias(review.review_id)
        kept["author_id"] = review.author_id and tombstone.alias(review.author_id)
        kept["owner_answer"] = review.owner_answer and ERASED_TEXT  # Or it would count as never answered.
    return kept


def _as_googles(row: _Row, tombstone: Tombstone) -> dict[str, Any]:
    """The same for a record of Takeout or the Business Profile API."""
    record, review = row.record, row.review
    kept: dict[str, Any] = {name: record[name] for name in ("starRating", "createTime", "updateTime") if name in record}
    kept["reviewer"] = {"displayName": tombstone.name}
    location = re.search(r"locations/[^/]+", str(record.get("name")))
    alias = tombstone.alias(review.review_id) if review and review.review_id else ""
    kept["name"] = f"{location[0] if location else ''}/reviews/{alias}"
    if review and review.owner_answer:
        kept["reviewReply"] = {"comment": ERASED_TEXT, "updateTime": record["reviewReply"].get("updateTime")}
    return kept


def _erase_in_unreadable(pull: Pull, tombstones: Tombstones) -> Pull:
    """Cuts their rows out of what may be broken JSON. Where a row has no end, all that follows it goes too."""
    text, used = pull.body.decode(errors="surrogateescape"), set()
    if not find_cells(tombstones, list(_strings_in(text))):
        return pull
    # From the end, so that a row is cut before whatever holds it is looked at, and the whole text last.
    for start in reversed([0, *(found.end() for found in _BEFORE_A_ROW.finditer(text))]):
        cells, end = _strings_in(text[start:]), len(text)
        with suppress(ValueError, RecursionError):
            if start:
                row, end = json.JSONDecoder().raw_decode(text, start)
                cells = cells_of(row)
        if tombstone := find_cells(tombstones, list(cells)):
            text = text[:start] + ERASED_TEXT + text[end:]
            used.add(tombstone.erasure_id)
    return rewritten(pull, text.encode(errors="surrogateescape"), used)


def _strings_in(text: str) -> Iterator[str]:
    """The texts in what may be broken JSON."""
    for quoted in _JSON_STRING.findall(text):
        with suppress(ValueError):
            yield json.loads(quoted)
