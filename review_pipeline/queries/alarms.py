"""The alarms of the owner's places, worked out from the tables."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from typing import TypeVar

from review_pipeline.queries.place_cache import PlaceCache
from review_pipeline.reviews.alarms.falls import LOOKS_BACK
from review_pipeline.reviews.alarms.models import Alarm, Grave, Reading, SeenReview
from review_pipeline.reviews.alarms.ratings import find_rating_alarms
from review_pipeline.reviews.alarms.sweeps import find_sweeps
from review_pipeline.reviews.influx import HELD_BACK
from review_pipeline.reviews.weeks import WEEK
from review_pipeline.text.grave.reading import read_grave
from review_pipeline.text.reader import TextReader
from review_pipeline.warehouse.base import Warehouse
from review_pipeline.warehouse.schema import to_rows

T = TypeVar("T")
STANDS_FOR = 2 * WEEK
_PLACES_AT_ONCE = 50
_A_FRIDAY = datetime(2010, 1, 1)

_LATEST = """
SELECT * FROM (
    SELECT v.place_id, v.review_id, v.reviewed_at, v.review_rating, v.review_text, v.review_text_translated,
        v.review_link, v.author_title, v.author_reviews_count, s.first_missing_at AS missing_at, s.removed_at,
        COALESCE(e.observed_at, s.first_seen_at) AS seen_at, COALESCE(e.is_backlog, TRUE) AS is_backlog
    FROM parsed_reviews AS v
    JOIN review_status AS s ON s.place_id = v.place_id AND s.review_id = v.review_id
    LEFT JOIN review_events AS e
        ON e.place_id = v.place_id AND e.version_id = v.version_id AND e.kind IN ('new', 'edited')
    WHERE v.place_id IN ({places})
        AND (v.reviewed_at >= CAST(? AS TIMESTAMP)
            OR COALESCE(s.removed_at, s.first_missing_at) >= CAST(? AS TIMESTAMP))
    QUALIFY ROW_NUMBER() OVER (PARTITION BY v.place_id, v.review_id ORDER BY v.version_number DESC, e.observed_at) = 1
) AS latest"""
_REVIEWS = _LATEST + " ORDER BY reviewed_at, review_id"
_NEWS = (
    _LATEST
    + " WHERE seen_at >= CAST(? AS TIMESTAMP) OR COALESCE(removed_at, missing_at) >= CAST(? AS TIMESTAMP)"
    + " ORDER BY reviewed_at, review_id"
)
_READINGS = """
SELECT place_id, observed_at, place_rating AS rating, place_review_count AS review_count FROM place_snapshots
WHERE place_id IN ({places}) AND observed_at >= CAST(? AS TIMESTAMP)
    AND place_rating > 0 AND place_review_count > 0 AND fault IS NULL
ORDER BY observed_at, place_review_count"""


@dataclass(frozen=True)
class _Findings:
    fresh: Sequence[SeenReview]  # Whether one is grave is never kept: it depends on what the model has read so far.
    of_numbers: Sequence[Alarm]


def read_alarms(
    warehouse: Warehouse,
    reader: TextReader,
    place_ids: Collection[str],
    since: datetime,
    kept: PlaceCache | None = None,
) -> dict[str, list[Alarm]]:
    """Of those places that have any raised from `since` on, which is UTC without a zone. The gravest come first."""
    # From the Friday before, so that what is kept serves for a week.
    start, ordered = since - (since - _A_FRIDAY) % WEEK, sorted(place_ids)
    find = partial(_find, warehouse, start)
    findings = kept.remember("alarms", dict.fromkeys(ordered, start), find) if kept else dict(find(ordered))
    fresh = {
        place_id: [review for review in each.fresh if review.seen_at >= since] for place_id, each in findings.items()
    }
    grave = read_grave(reader, [review for of_place in fresh.values() for review in of_place])
    found = {}
    for place_id, each in findings.items():
        alarms: list[Alarm] = [Grave(one, *grave[one]) for one in reversed(fresh[place_id]) if one in grave]
        alarms += (alarm for alarm in each.of_numbers if alarm.raised_at >= since)
        if alarms:
            found[place_id] = alarms
    return found


def _find(warehouse: Warehouse, since: datetime, place_ids: Sequence[str]) -> Iterator[tuple[str, _Findings]]:
    if not place_ids:
        return
    warehouse.prepare()
    news = _by_place(warehouse, _NEWS, SeenReview, place_ids, since - HELD_BACK, since, since, since)
    readings = _by_place(warehouse, _READINGS, Reading, place_ids, since - 13 * WEEK)
    # The year before is read only for these, so that a quiet place costs next to nothing.
    stirred = [place_id for place_id in place_ids if _may_raise_one(news[place_id], readings[place_id], since)]
    of_numbers: dict[str, list[Alarm]] = {}
    for start in range(0, len(stirred), _PLACES_AT_ONCE):
        batch = stirred[start : start + _PLACES_AT_ONCE]
        reviews = _by_place(warehouse, _REVIEWS, SeenReview, batch, since - LOOKS_BACK, since - STANDS_FOR)
        of_numbers |= {place_id: [*_of_numbers(reviews[place_id], readings[place_id], since)] for place_id in batch}
    for place_id in place_ids:
        fresh = [each for each in news[place_id] if each.is_news and each.seen_at >= since and not each.removed_at]
        yield place_id, _Findings(fresh, of_numbers.get(place_id, ()))


def _may_raise_one(news: Sequence[SeenReview], readings: Sequence[Reading], since: datetime) -> bool:
    """A sweep takes a loss, a burst or a fall a new review of few stars, or else a drop in Google's rating."""
    if any(each.missing_at or each.removed_at or (each.is_news and each.review_rating <= 3) for each in news):
        return True
    highest = max((reading.rating for reading in readings), default=0)
    return any(reading.observed_at >= since and reading.rating < highest for reading in readings)


def _of_numbers(reviews: Sequence[SeenReview], readings: Sequence[Reading], since: datetime) -> Iterator[Alarm]:
    dated = [review for review in reviews if review.reviewed_at >= since - LOOKS_BACK]
    for alarm in find_rating_alarms(dated, readings, since):
        lows = [review for review in alarm.reviews if review.is_low]
        if not lows or not all(review.removed_at for review in lows):  # Else Google has put an end to it.
            yield alarm
    yield from find_sweeps(reviews, readings, since)


def _by_place(
    warehouse: Warehouse, sql: str, kind: Callable[..., T], place_ids: Sequence[str], *times: datetime
) -> dict[str, list[T]]:
    found: dict[str, list[T]] = defaultdict(list)
    statement = sql.format(places=", ".join("?" * len(place_ids)))
    for row in to_rows(warehouse.query(statement, [*place_ids, *(each.isoformat(" ") for each in times)])):
        found[row.pop("place_id")].append(kind(**row))
    return found
