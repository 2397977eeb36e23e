"""Each place's reviews in their latest version, with what the scorer read in them, a batch of places at a time."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import fields
from datetime import datetime
from itertools import starmap
from operator import attrgetter
from typing import Any

from review_pipeline.text.latest_review import LatestReview
from review_pipeline.text.scoring.models import AspectOpinion
from review_pipeline.text.theme_mentions import ThemeMention
from review_pipeline.warehouse import tables
from review_pipeline.warehouse.base import Warehouse
from review_pipeline.warehouse.rows import batched_by_size
from review_pipeline.warehouse.schema import Row, Slice, Table

_BATCH_REVIEWS = 15_000
_ASSUMED_REVIEWS = 300  # For a place whose total is smaller or unknown.


_OF_THE_VIEW = [each.name for each in fields(LatestReview) if each.name in tables.REVIEWS_LOCAL.names]


def sized_batches(review_counts: Mapping[str, int | None]) -> Iterator[list[str]]:
    """Place ids in groups large enough to need few queries, and small enough to hold in memory."""
    sizes = ((place_id, max(count or 0, _ASSUMED_REVIEWS)) for place_id, count in review_counts.items())
    return batched_by_size(sizes, _BATCH_REVIEWS)


def read_by_place(warehouse: Warehouse, table: Table, where: Slice, columns: Sequence[str]) -> dict[str, list[Row]]:
    """Reads rows and groups them by place. A place with no rows gives an empty list."""
    rows: dict[str, list[Row]] = defaultdict(list)
    for values in warehouse.read_tuples(table, where, [*columns, "place_id"]):
        rows[values[-1]].append(dict(zip(columns, values, strict=False)))
    return rows


def newest_first(reviews: Iterable[LatestReview]) -> list[LatestReview]:
    return sorted(reviews, key=attrgetter("reviewed_at", "review_id"), reverse=True)


def read_latest_reviews(
    warehouse: Warehouse,
    place_ids: Sequence[str],
    *,
    since: datetime | None = None,
    review_ids: Collection[str] | None = None,
) -> dict[str, list[LatestReview]]:
    """Each place's reviews, newest first, removed ones too. `since` (UTC) and `review_ids` narrow them."""
    by_place: dict[str, list[LatestReview]] = {place_id: [] for place_id in place_ids}
    if not place_ids or (review_ids is not None and not review_ids):
        return by_place
    named = {} if review_ids is None else {"review_id": list(review_ids)}
    rows = warehouse.read_tuples(tables.REVIEWS_LOCAL, Slice({"place_id": place_ids, **named}, since), _OF_THE_VIEW)
    reviews = newest_first(starmap(LatestReview, rows))
    if by_version := {(review.place_id, review.version_id): review for review in reviews}:
        versions = {"version_id": [version_id for _, version_id in by_version]} if since or named else {}
        _add_readings(warehouse, Slice({"place_id": place_ids, **versions}), by_version)
    for review in reviews:
        by_place[review.place_id].append(review)
    return by_place


def _add_readings(warehouse: Warehouse, where: Slice, by_version: Mapping[tuple[str, str], LatestReview]) -> None:
    def rows_of(table: Table, *columns: str) -> Iterator[tuple[LatestReview, tuple[Any, ...]]]:
        rows = warehouse.read_tuples(table, where, ["place_id", "version_id", *columns])
        return ((review, row[2:]) for row in rows if (review := by_version.get(row[:2])))

    for review, values in rows_of(tables.REVIEW_SENTIMENT, "label", "score", "language"):
        review.label, review.score, review.language = values
    for review, values in sorted(rows_of(tables.REVIEW_ASPECTS, "aspect", "label", "quote"), key=lambda p: p[1][0]):
        if review.label:
            review.opinions.append(AspectOpinion(*values))
    for review, values in rows_of(tables.REVIEW_TRIAGE, "kind", "is_dismissed", "is_in_burst", "needs_reply"):
        review.kind, review.is_dismissed, review.is_in_burst, needs_reply = values
        review.is_reply_outdated = bool(review.owner_answer and (needs_reply or review.is_dismissed))
    for review, values in rows_of(tables.THEME_MENTIONS, *ThemeMention._fields):
        if not review.is_in_burst:  # It may be fake, and its copies would make a theme of whatever they say.
            review.themes.append(ThemeMention._make(values))
