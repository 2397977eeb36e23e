"""Which places' reviews have changed since a table that holds them whole was derived."""

from collections.abc import Collection

from review_pipeline.derive.fingerprints import EMPTY_WEEK, WHOLE_PLACE, fingerprint
from review_pipeline.queries.latest_reviews import read_by_place
from review_pipeline.warehouse import tables
from review_pipeline.warehouse.base import Warehouse
from review_pipeline.warehouse.schema import Slice, Table, to_rows


def versions_prints(warehouse: Warehouse, place_ids: Collection[str]) -> dict[str, str]:
    """Changes with any version of any of the place's reviews, and is found without reading them."""
    where = Slice({"place_id": list(place_ids), "table_name": [tables.PARSED_REVIEWS.name]})
    weeks = read_by_place(warehouse, tables.SLICE_INPUTS, where, ["fingerprint"])
    return {
        place_id: fingerprint(sorted({week["fingerprint"] for week in weeks[place_id]} - {EMPTY_WEEK}))
        for place_id in place_ids
    }


def changed_places(warehouse: Warehouse, table: Table, method: object) -> dict[str, str | None]:
    """Each place to derive again, with the fingerprint to store; None for one that is no longer there."""
    places = to_rows(warehouse.read(tables.PLACES, columns=["place_id", "place_name"]))
    versions = versions_prints(warehouse, [place["place_id"] for place in places])
    removed = read_by_place(warehouse, tables.REVIEW_STATUS, Slice({"status": ["removed"]}), ["review_id"])
    wanted = {
        (key := place["place_id"]): fingerprint(
            method, place["place_name"], versions[key], sorted(row["review_id"] for row in removed[key])
        )
        for place in places
    }
    inputs = to_rows(warehouse.read(tables.SLICE_INPUTS, Slice({"table_name": [table.name]})))
    stored = {row["place_id"]: row["fingerprint"] for row in inputs if row["week_start"] == WHOLE_PLACE}
    return {key: wanted.get(key) for key in sorted({*wanted, *stored}) if wanted.get(key) != stored.get(key)}
