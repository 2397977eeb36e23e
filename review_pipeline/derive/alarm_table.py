"""The rows of `alarms`: every alarm since each place's first pull, for the places that have changed."""

import json
from collections.abc import Container, Iterator, Sequence
from datetime import datetime

from review_pipeline.archive.user_actions import UserActions
from review_pipeline.config.home import Home
from review_pipeline.derive.changed_places import ChangedPlaces
from review_pipeline.derive.windows import Derived
from review_pipeline.queries.alarms import CODECS
from review_pipeline.queries.answering import action_ids, dismissed_at
from review_pipeline.queries.latest_reviews import sized_batches
from review_pipeline.queries.places import with_listings
from review_pipeline.reviews.alarms.falls import LOOKS_BACK
from review_pipeline.reviews.alarms.models import Alarm, Burst, Grave, RatingSnapshot, SeenReview, alarm_id
from review_pipeline.reviews.alarms.ratings import find_rating_alarms
from review_pipeline.reviews.alarms.sweeps import find_sweeps
from review_pipeline.reviews.sites import is_google
from review_pipeline.reviews.user_actions import ActionKind
from review_pipeline.text.grave.reading import read_grave
from review_pipeline.text.reader import PASSAGES, TextReader
from review_pipeline.warehouse import tables
from review_pipeline.warehouse.base import Warehouse
from review_pipeline.warehouse.contents import Part
from review_pipeline.warehouse.rows import as_stored, marks
from review_pipeline.warehouse.schema import Row

_INPUTS = (
    Part(tables.REVIEW_STATUS, ["review_id", "first_seen_at", "first_missing_at", "removed_at"]),
    Part(tables.REVIEW_EVENTS, ["version_id", "observed_at", "kind", "is_backlog"]),
    Part(tables.PLACE_SNAPSHOTS, ["observed_at", "fault", "place_rating", "place_review_count"]),
)
_REVIEWS = """
SELECT v.place_id, v.review_id, v.reviewed_at, v.review_rating, v.review_text, v.review_text_translated,
    v.review_link, v.author_title, v.author_reviews_count, s.first_missing_at AS missing_at, s.removed_at,
    COALESCE(e.observed_at, s.first_seen_at) AS seen_at, COALESCE(e.is_backlog, TRUE) AS is_backlog
FROM parsed_reviews AS v
JOIN review_status AS s ON s.place_id = v.place_id AND s.review_id = v.review_id
LEFT JOIN review_events AS e ON e.place_id = v.place_id AND e.version_id = v.version_id AND e.kind IN ('new', 'edited')
WHERE v.place_id IN ({places})
QUALIFY ROW_NUMBER() OVER (PARTITION BY v.place_id, v.review_id ORDER BY v.version_number DESC, e.observed_at) = 1
ORDER BY v.reviewed_at, v.review_id"""
_SNAPSHOTS = """
SELECT place_id, observed_at, place_rating AS rating, place_review_count AS review_count FROM place_snapshots
WHERE place_id IN ({places}) AND place_rating > 0 AND place_review_count > 0 AND fault IS NULL
ORDER BY observed_at, place_review_count"""


def alarms(home: Home, warehouse: Warehouse, reader: TextReader, actions: UserActions) -> Derived:
    competitors = dict.fromkeys(with_listings(home.settings.competitor_ids), "raises none")
    of_place = action_ids(actions, ActionKind.DISMISSAL) | competitors
    changed = ChangedPlaces(warehouse, tables.ALARMS, reader.cache_key(PASSAGES), _INPUTS, of_place)
    rows: list[Row] = []
    unfinished: set[str] = set()
    for batch in sized_batches({place_id: None for place_id in changed.ids if place_id not in competitors}):
        found, unread = _rows(warehouse, reader, actions, batch)
        rows += found
        unfinished |= unread
    return changed.derived(home, rows, unfinished)


def _rows(
    warehouse: Warehouse, reader: TextReader, actions: UserActions, place_ids: Sequence[str]
) -> tuple[list[Row], set[str]]:
    """The places' alarms, and the places with a new review that the model has yet to read."""
    reviews: dict[str, list[SeenReview]] = {place_id: [] for place_id in place_ids}
    snapshots: dict[str, list[RatingSnapshot]] = {place_id: [] for place_id in place_ids}
    for row in warehouse.select(_REVIEWS.format(places=marks(place_ids)), place_ids):
        reviews[row.pop("place_id")].append(SeenReview(**row))
    for row in warehouse.select(_SNAPSHOTS.format(places=marks(place_ids)), place_ids):
        snapshots[row.pop("place_id")].append(RatingSnapshot(**row))
    news = [(place_id, review) for place_id in place_ids for review in reviews[place_id] if review.is_news]
    verdicts = list(zip(news, read_grave(reader, [review for _, review in news]), strict=True))
    found: list[tuple[str, Alarm]] = [
        (key, Grave(review, of.topics, of.quote)) for (key, review), of in verdicts if of.topics
    ]
    graves = {(key, alarm.reviews[0].review_id) for key, alarm in found}
    found += ((key, alarm) for key in place_ids for alarm in _of_numbers(key, reviews[key], snapshots[key]))
    rows = [_row(key, alarm, _handled_at(actions, key, alarm, graves)) for key, alarm in found]
    return rows, {place_id for (place_id, _), verdict in verdicts if not verdict.is_final}


def _of_numbers(place_id: str, reviews: Sequence[SeenReview], snapshots: Sequence[RatingSnapshot]) -> Iterator[Alarm]:
    if since := min((review.seen_at for review in reviews), default=None):
        yield from find_rating_alarms([r for r in reviews if r.reviewed_at >= since - LOOKS_BACK], snapshots, since)
        if is_google(place_id):  # Elsewhere no loss can be confirmed.
            yield from find_sweeps(reviews, snapshots, since)


def _handled_at(
    actions: UserActions, place_id: str, alarm: Alarm, graves: Container[tuple[str, str]]
) -> datetime | None:
    """When the last of its reviews that are still shown was dismissed. A grave one in a burst is handled by itself."""
    if not isinstance(alarm, Grave | Burst):
        return None
    own = [each for each in alarm.reviews if isinstance(alarm, Grave) or (place_id, each.review_id) not in graves]
    dismissed = dismissed_at(actions, place_id, own)
    is_handled = dismissed and all(each.removed_at or each.review_id in dismissed for each in own)
    return as_stored(max(dismissed.values())) if is_handled else None


def _row(place_id: str, alarm: Alarm, handled_at: datetime | None) -> Row:
    kind = type(alarm).__name__.lower()
    return {
        "place_id": place_id,
        "alarm_id": alarm_id(alarm),
        "kind": kind,
        "raised_at": alarm.raised_at,
        "reviews": json.dumps([review.review_id for review in alarm.reviews]),
        "details": CODECS[kind].dump_json(alarm).decode(),
        "handled_at": handled_at,
    }
