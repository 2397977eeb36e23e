"""Erasing reviewers from a warehouse, once the archive is rid of them."""

import json
from collections.abc import Collection, Mapping
from dataclasses import replace

from review_pipeline.archive.erasures import read_tombstones
from review_pipeline.archive.mirror import Mirror, record_rows
from review_pipeline.archive.pulls import pull_id_in, read_pull
from review_pipeline.archive.raw_rows import row_from_answer
from review_pipeline.archive.store import Record
from review_pipeline.reviews.erasure.traces import result_trace, value_trace
from review_pipeline.sources.decoding.parsing import parse_pull
from review_pipeline.warehouse import tables
from review_pipeline.warehouse.schema import EVERYTHING, Slice, Table, Write

_OF_PLACES_ONLY = (tables.PLACES, tables.PLACE_GROUPS, tables.PLACE_COMPETITORS, tables.PLACE_MONTHS)
# Any other table counts as personal, so that a new one is covered.
PERSONAL_TABLES = tuple(table for table in tables.DERIVED if table not in _OF_PLACES_ONLY)


def erase_in_warehouse(mirror: Mirror, rewritten: Mapping[str, Record], place_ids: Collection[str]) -> None:
    """Copies the rewritten records again, and deletes what was derived for the places. The next round derives it."""
    archive, warehouse, tombstones = mirror.archive, mirror.warehouse, read_tombstones(mirror.archive)
    for path in rewritten:
        if path.endswith(".pull"):
            pull = read_pull(archive, path)
            table, where = tables.RAW_PULLS, Slice({"place_id": [pull.place_id], "pull_id": [pull.pull_id]})
            # One that is not loaded yet is left to the graph, which records its cost.
            rows = [row_from_answer(parse_pull(pull))] * len(warehouse.read_tuples(table, where, ["pull_id"])[:1])
        else:
            table, where = tables.ARCHIVE_RECORDS, Slice({"path": [path]})
            rows = list(record_rows(path, archive.read_bytes(path)))
        warehouse.replace(Write(table, where, table.frame(rows)))
    results = warehouse.read_tuples(tables.TEXT_RESULTS, EVERYTHING, ["cache_key", "text_sha256"])
    texts = [digest for digest in {digest for _, digest in results} if tombstones.find([result_trace(digest)])]
    # A clause's label is stored under a hash that cannot be told again, and follows from the other results for free.
    of_clauses = list({key for key, _ in results if "clauses" in key})
    of_cortex = Slice({"path": [path for path in rewritten if path.startswith("cortex/")]})
    answers = warehouse.read_rows(tables.CORTEX_ANSWERS, of_cortex)
    kept = [row for row in answers if not tombstones.find([value_trace(row["path"], row["text_sha256"])])]
    of_places = Slice.of_places(place_ids)
    warehouse.replace(
        *(_deletion(table, of_places) for table in (*PERSONAL_TABLES, tables.SLICE_INPUTS)),
        _deletion(tables.TEXT_RESULTS, Slice({"text_sha256": texts})),
        _deletion(tables.TEXT_RESULTS, Slice({"cache_key": of_clauses})),
        replace(_deletion(tables.CORTEX_ANSWERS, of_cortex), rows=tables.CORTEX_ANSWERS.frame(kept)),
    )


def has_old_pulls(mirror: Mirror, erasure_id: str, paths: Collection[str]) -> bool:
    """Whether `raw_pulls` has one of these pulls as it was before the erasure, as when an old database is put back."""
    where = Slice({"pull_id": [pull_id_in(path) for path in paths if path.endswith(".pull")]})
    headers = mirror.warehouse.read_tuples(tables.RAW_PULLS, where, ["header"])
    return any(erasure_id not in json.loads(header).get("erasures", ()) for (header,) in headers)


def _deletion(table: Table, where: Slice) -> Write:
    return Write(table, where, table.frame())
