"""The alarms of the owner's places, worked out from the tables."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from datetime import datetime

from review_pipeline.reviews.alarms.falls import LOOKS_BACK
from review_pipeline.reviews.alarms.models import Alarm, Grave, Reading, SeenReview
from review_pipeline.reviews.alarms.ratings import find_rating_alarms
from review_pipeline.reviews.alarms.sweeps import find_sweeps
from review_pipeline.reviews.weeks import WEEK
from review_pipeline.text.grave.reading import read_grave
from review_pipeline.text.reader import TextReader
from review_pipeline.warehouse.base import Warehouse
from review_pipeline.warehouse.schema import Row, to_rows

STANDS_FOR = 2 * WEEK
_PLACES_AT_ONCE = 50

_REVIEWS = """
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
) AS latest ORDER BY reviewed_at, review_id"""
_READINGS = """
SELECT place_id, observed_at, place_rating AS rating, place_review_count AS review_count FROM place_snapshots
WHERE place_id IN ({places}) AND observed_at >= CAST(? AS TIMESTAMP)
    AND place_rating > 0 AND place_review_count > 0 AND fault IS NULL
ORDER BY observed_at, place_review_count"""


def read_alarms(
    warehouse: Warehouse, reader: TextReader, place_ids: Collection[str], since: datetime
) -> dict[str, list[Alarm]]:
    """Of those places that have any raised from `since` on, which is UTC without a zone. The gravest come first."""
    warehouse.prepare()
    found, ordered = {}, sorted(place_ids)
    for start in range(0, len(ordered), _PLACES_AT_ONCE):
        batch = ordered[start : start + _PLACES_AT_ONCE]
        rows = _by_place(warehouse, _REVIEWS, batch, since - LOOKS_BACK, since - STANDS_FOR)
        totals = _by_place(warehouse, _READINGS, batch, since - 13 * WEEK)
        reviews = {place_id: [SeenReview(**row) for row in rows[place_id]] for place_id in batch}
        fresh = {
            place_id: [each for each in of_place if each.is_news and each.seen_at >= since and not each.removed_at]
            for place_id, of_place in reviews.items()
        }
        grave = read_grave(reader, [review for of_place in fresh.values() for review in of_place])
        for place_id in batch:
            alarms: list[Alarm] = [Grave(each, *grave[each]) for each in reversed(fresh[place_id]) if each in grave]
            alarms += _of_numbers(reviews[place_id], [Reading(**row) for row in totals[place_id]], since)
            if alarms:
                found[place_id] = alarms
    return found


def _of_numbers(reviews: Sequence[SeenReview], readings: Sequence[Reading], since: datetime) -> Iterator[Alarm]:
    dated = [review for review in reviews if review.reviewed_at >= since - LOOKS_BACK]
    for alarm in find_rating_alarms(dated, readings, since):
        lows = [review for review in alarm.reviews if review.is_low]
        if not lows or not all(review.removed_at for review in lows):  # Else Google has put an end to it.
            yield alarm
    yield from find_sweeps(reviews, readings, since)


def _by_place(warehouse: Warehouse, sql: str, place_ids: Sequence[str], *times: datetime) -> dict[str, list[Row]]:
    rows: dict[str, list[Row]] = defaultdict(list)
    statement = sql.format(places=", ".join("?" * len(place_ids)))
    for row in to_rows(warehouse.query(statement, [*place_ids, *(each.isoformat(" ") for each in times)])):
        rows[row.pop("place_id")].append(row)
    return rows
