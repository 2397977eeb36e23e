"""Each place's reviews in their latest version, with what the scorer read in them, a batch of places at a time."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, fields
from datetime import datetime

from review_pipeline.text.scoring.models import AspectOpinion, Label
from review_pipeline.warehouse import tables
from review_pipeline.warehouse.base import Warehouse
from review_pipeline.warehouse.schema import Row, Slice, Table, to_rows

_BATCH_REVIEWS = 15_000
_ASSUMED_REVIEWS = 300  # For a place whose total is smaller or unknown.


@dataclass(slots=True)
class LatestReview:
    """A row of reviews_local. `label` is None until the text is scored."""

    place_id: str
    review_id: str
    version_id: str
    reviewed_at: datetime
    reviewed_at_local: datetime
    review_rating: int
    review_text: str | None
    review_text_translated: str | None
    review_link: str | None
    author_title: str | None
    owner_answer: str | None
    owner_answered_at: datetime | None
    owner_answered_at_local: datetime | None
    is_edited: bool
    status: str
    label: Label | None = None
    score: float | None = None
    language: str | None = None
    aspects_read: bool = False
    opinions: list[AspectOpinion] = field(default_factory=list)
    is_dismissed: bool = False

    @property
    def is_current(self) -> bool:
        return self.status != "removed"

    @property
    def is_left_out(self) -> bool:
        """Scored, but in a language whose aspects cannot be read."""
        return self.label is not None and not self.aspects_read


def sized_batches(review_counts: Mapping[str, int | None]) -> Iterator[list[str]]:
    """Place ids in groups large enough to need few queries, and small enough to hold in memory."""
    batch: list[str] = []
    size = 0
    for place_id, count in review_counts.items():
        batch.append(place_id)
        size += max(count or 0, _ASSUMED_REVIEWS)
        if size >= _BATCH_REVIEWS:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def read_by_place(warehouse: Warehouse, table: Table, where: Slice, columns: Sequence[str]) -> dict[str, list[Row]]:
    """A place with no rows gives an empty list."""
    rows: dict[str, list[Row]] = defaultdict(list)
    for row in to_rows(warehouse.read(table, where, ["place_id", *columns])):
        rows[row.pop("place_id")].append(row)
    return rows


def read_latest_reviews(warehouse: Warehouse, place_ids: Sequence[str]) -> dict[str, list[LatestReview]]:
    """Newest first, removed ones included."""
    where = Slice.of_places(place_ids)
    columns = [column.name for column in fields(LatestReview)[1:] if column.name in tables.REVIEWS_LOCAL.names]
    reviews = read_by_place(warehouse, tables.REVIEWS_LOCAL, where, columns)
    scores = read_by_place(
        warehouse, tables.REVIEW_SENTIMENT, where, ["version_id", "label", "score", "language", "aspects_read"]
    )
    aspects = read_by_place(warehouse, tables.REVIEW_ASPECTS, where, ["version_id", "aspect", "label", "quote"])
    return {
        place_id: _joined(place_id, reviews[place_id], scores[place_id], aspects[place_id]) for place_id in place_ids
    }


def _joined(place_id: str, reviews: list[Row], scores: list[Row], aspects: list[Row]) -> list[LatestReview]:
    score_of = {row["version_id"]: row for row in scores}
    latest = {row["version_id"]: LatestReview(place_id, **row | score_of.get(row["version_id"], {})) for row in reviews}
    for row in sorted(aspects, key=lambda row: row["aspect"]):
        if (review := latest.get(row.pop("version_id"))) and review.aspects_read:
            review.opinions.append(AspectOpinion(**row))
    return sorted(latest.values(), key=lambda review: (review.reviewed_at, review.review_id), reverse=True)
