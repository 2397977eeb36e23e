"""Each place's counts, from the tables."""

from dataclasses import dataclass
from datetime import datetime

from review_pipeline.archive.budget import Budget
from review_pipeline.archive.orders import PREFIX_LENGTH, order_prefix
from review_pipeline.archive.raw_rows import SHORT_MESSAGE
from review_pipeline.queries.directory import Directory
from review_pipeline.reviews.models import Outcome
from review_pipeline.settings import Settings
from review_pipeline.warehouse import tables
from review_pipeline.warehouse.base import Warehouse
from review_pipeline.warehouse.schema import to_rows

_COUNTS = """
SELECT r.place_id,
    COUNT(*) AS review_count,
    COUNT(CASE WHEN r.status = 'missing' THEN 1 END) AS missing_count,
    COUNT(CASE WHEN r.status = 'removed' THEN 1 END) AS removed_count,
    COUNT(r.review_text) AS text_count,
    COUNT(s.version_id) AS scored_count
FROM reviews_local AS r
LEFT JOIN review_sentiment AS s ON s.place_id = r.place_id AND s.version_id = r.version_id
GROUP BY r.place_id"""
_LATEST_PULLS = """
SELECT p.place_id, p.outcome, p.message, s.fault
FROM raw_pulls AS p
JOIN place_snapshots AS s ON s.place_id = p.place_id AND s.pull_id = p.pull_id
WHERE p.source = 'api'
QUALIFY ROW_NUMBER() OVER (PARTITION BY p.place_id ORDER BY p.observed_at DESC, p.review_count DESC) = 1"""


@dataclass
class PlaceOverview:
    place_id: str
    name: str
    google_total: int | None = None
    last_pulled_at: datetime | None = None
    review_count: int = 0
    missing_count: int = 0
    removed_count: int = 0
    text_count: int = 0
    scored_count: int = 0
    spent_usd: float = 0  # This month, on pulls.
    trouble: str | None = None  # With the latest pull.


def place_overviews(settings: Settings, warehouse: Warehouse, budget: Budget) -> list[PlaceOverview]:
    rows = to_rows(warehouse.read(tables.PLACES).sort_values("place_id"))
    places = {place_id: PlaceOverview(place_id, name) for place_id, name in Directory(settings, rows).shown.items()}
    for row in rows:
        if known := places.get(row["place_id"]):
            known.google_total, known.last_pulled_at = row["place_review_count"], row["last_pulled_at"]
    for row in warehouse.select(_COUNTS):
        if place := places.get(row.pop("place_id")):
            for name, number in row.items():
                setattr(place, name, int(number))
    for row in warehouse.select(_LATEST_PULLS):
        if (place := places.get(row["place_id"])) and (row["fault"] or row["outcome"] == Outcome.OK):
            place.trouble = row["message"] or (SHORT_MESSAGE if row["fault"] else None)
    by_prefix = {order_prefix(place_id): place for place_id, place in places.items()}
    for key, usd in budget.spent_usd_by_key().items():
        if place := by_prefix.get(key[:PREFIX_LENGTH]):
            place.spent_usd += usd
    return list(places.values())
