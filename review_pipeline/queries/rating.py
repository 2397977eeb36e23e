"""Why each place's rating on Google moved, read from the tables. Listings on other sites never count."""

import json
from bisect import bisect_left
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta

from review_pipeline.queries.view import View
from review_pipeline.reviews.rating.change import RatingChange, explain_rating
from review_pipeline.reviews.rating.history import Absence, Check, RatingHistory, ReviewHistory, Stars
from review_pipeline.reviews.rating.stars import Rating
from review_pipeline.reviews.sites import is_google
from review_pipeline.warehouse.rows import grouped, marks
from review_pipeline.warehouse.schema import Row

Span = tuple[datetime, datetime]  # After the first and up to the second; UTC without a zone.

_ROUNDING = 0.06  # Counts by stars are believed if their average is this near to the rating that came with them.
# Each place is read from its last check before the given time, or from that time if there was none. `changed` has
# the reviews that need a history: those with any change since then, the missing ones, and those of bursts.
_STARTS = """
WITH starts AS (
    SELECT p.place_id, COALESCE(MAX(s.observed_at), CAST(? AS TIMESTAMP)) AS since FROM places AS p
    LEFT JOIN place_snapshots AS s ON s.place_id = p.place_id AND s.fault IS NULL
        AND s.place_review_count IS NOT NULL AND s.observed_at <= CAST(? AS TIMESTAMP)
    WHERE p.place_id IN ({places}) GROUP BY p.place_id
), changed AS (
    SELECT DISTINCT d.place_id, d.review_id FROM (
        SELECT place_id, review_id, reviewed_at AS dated_at FROM parsed_reviews
        UNION ALL SELECT place_id, review_id, observed_at FROM review_events
        WHERE NOT (is_backlog AND kind = 'new') AND kind <> 'replied'
        UNION ALL SELECT place_id, review_id, NULL FROM review_status
        WHERE status = 'missing' OR review_id IN ({in_bursts})
    ) AS d JOIN starts AS s ON s.place_id = d.place_id
    WHERE d.dated_at IS NULL OR d.dated_at > s.since
)"""
_CHECKS = """
SELECT c.place_id, c.observed_at, c.place_rating, c.place_review_count, c.reviews_per_score_1, c.reviews_per_score_2,
    c.reviews_per_score_3, c.reviews_per_score_4, c.reviews_per_score_5
FROM place_snapshots AS c JOIN starts AS s ON s.place_id = c.place_id
WHERE c.fault IS NULL AND c.observed_at >= s.since
ORDER BY c.observed_at, c.pull_id"""
_VERSIONS = """
SELECT v.place_id, v.review_id, v.version_id, v.reviewed_at, v.review_rating, t.status, t.first_missing_at
FROM parsed_reviews AS v JOIN changed AS c ON c.place_id = v.place_id AND c.review_id = v.review_id
JOIN review_status AS t ON t.place_id = v.place_id AND t.review_id = v.review_id
ORDER BY v.review_id, v.version_number"""
_EVENTS = """
SELECT e.place_id, e.review_id, e.version_id, e.observed_at, e.kind, e.is_backlog
FROM review_events AS e JOIN changed AS c ON c.place_id = e.place_id AND c.review_id = e.review_id
ORDER BY e.observed_at, e.kind"""
_UNCHANGED = """
SELECT r.place_id, r.review_rating, COUNT(*) AS total FROM reviews_local AS r
JOIN starts AS s ON s.place_id = r.place_id
LEFT JOIN changed AS c ON c.place_id = r.place_id AND c.review_id = r.review_id
WHERE c.review_id IS NULL AND r.status <> 'removed' GROUP BY 1, 2"""
_BURSTS = "SELECT place_id, reviews FROM alarms WHERE kind = 'burst' AND place_id IN ({places})"
_LATEST_CHECK = """
SELECT * FROM place_snapshots
WHERE place_id = ? AND fault IS NULL AND (place_review_count = 0 OR place_review_count > 0 AND place_rating IS NOT NULL)
ORDER BY observed_at DESC, pull_id DESC LIMIT 1"""
_HELD = "SELECT review_rating, COUNT(*) AS total FROM reviews_local WHERE place_id = ? AND status = 'live' GROUP BY 1"


@dataclass(frozen=True)
class GoogleRating:
    """What Google last said of a whole listing."""

    place_name: str | None
    rating: float
    review_count: int
    as_of: date
    five_stars_to_next_tenth: int | None  # None at 5.0, and where the reviews cannot be counted by their stars.


def read_google_rating(view: View, place_id: str) -> GoogleRating | None:
    """The rating and count of the latest check. None if Google has given no rating, or now shows no reviews."""
    rows = view.warehouse.select(_LATEST_CHECK, [view.require(place_id)])
    if not rows or not (row := rows[0])["place_review_count"]:
        return None
    shown, total = row["place_rating"], int(row["place_review_count"])
    counts = _check(row).counts or {r["review_rating"]: r["total"] for r in view.warehouse.select(_HELD, [place_id])}
    exact = Rating.of(counts)
    agrees = exact and exact.count == total and exact.tenths == round(10 * shown)
    as_of = row["observed_at"].replace(tzinfo=UTC).astimezone(view.home.settings.zone_of(place_id)).date()
    return GoogleRating(
        row["place_name"], shown, total, as_of, exact.five_stars_to_next_tenth if exact and agrees else None
    )


def read_rating_changes(view: View, spans: Mapping[str, Span]) -> dict[str, RatingChange]:
    """Why each place's rating moved in its span. A place without a rating on Google at both ends is left out."""
    histories = read_rating_histories(view, spans, min(start for start, _ in spans.values())) if spans else {}
    changes = {place_id: explain_rating(history, *spans[place_id]) for place_id, history in histories.items()}
    return {place_id: change for place_id, change in changes.items() if change}


def read_rating_histories(view: View, place_ids: Collection[str], since: datetime) -> dict[str, RatingHistory]:
    """What `explain_rating` needs for any span from each place's last check before `since` on."""
    wanted = [*filter(is_google, map(view.require, place_ids))]
    if not wanted:
        return {}
    with view.warehouse.at_work():
        bursts = grouped(view.warehouse.select(_BURSTS.format(places=marks(wanted)), wanted), "place_id")
        in_bursts = [each for rows in bursts.values() for row in rows for each in json.loads(row["reviews"])]
        starts = _STARTS.format(places=marks(wanted), in_bursts=marks(in_bursts))
        checks, versions, events, unchanged = (
            grouped(view.warehouse.select(starts + sql, [str(since), str(since), *wanted, *in_bursts]), "place_id")
            for sql in (_CHECKS, _VERSIONS, _EVENTS, _UNCHANGED)
        )
    return {
        place_id: RatingHistory(
            [*_reviews(versions[place_id], events[place_id], checks[place_id], bursts[place_id])],
            [*map(_check, checks[place_id])],
            {row["review_rating"]: row["total"] for row in unchanged[place_id]},
        )
        for place_id in wanted
    }


def _check(row: Row) -> Check:
    total, counts = row["place_review_count"], {n: row[f"reviews_per_score_{n}"] or 0 for n in range(1, 6)}
    rating = Rating.of(counts)
    agrees = rating and row["place_rating"] and abs(rating.exact - row["place_rating"]) <= _ROUNDING
    return Check(row["observed_at"], total, counts if agrees else {} if total == 0 else None)


def _reviews(
    versions: Sequence[Row], events: Sequence[Row], checks: Sequence[Row], bursts: Sequence[Row]
) -> Iterator[ReviewHistory]:
    by_review, events_of = grouped(versions, "review_id"), grouped(events, "review_id")
    checked_at, began_at = [row["observed_at"] for row in checks], dict[str, datetime]()
    for burst in bursts:
        members = [review_id for review_id in json.loads(burst["reviews"]) if review_id in by_review]
        if members:
            began_at |= dict.fromkeys(members, min(by_review[each][-1]["reviewed_at"] for each in members))
    for review_id, rows in by_review.items():
        own = events_of[review_id]
        yield ReviewHistory(
            review_id, _versions(rows, own, checked_at), [*_absences(rows[0], own)], began_at.get(review_id)
        )


def _versions(rows: Sequence[Row], events: Sequence[Row], checked_at: Sequence[datetime]) -> list[Stars]:
    """A review's versions, each with the time from which it counts in the rating.

    That is when it was written, but not before a check that it had yet to appear in.
    What a first load or an import reveals was there all along, so it goes by its own date alone.
    """
    news = (each for each in events if each["kind"] in ("new", "edited") and not each["is_backlog"])
    seen_at, versions = {each["version_id"]: each["observed_at"] for each in news}, list[Stars]()
    for row in rows:
        shown_at = row["reviewed_at"]
        if seen := seen_at.get(row["version_id"]):
            earlier = checked_at[: bisect_left(checked_at, seen)]
            shown_at = min(max(shown_at, earlier[-1] + timedelta(seconds=1)) if earlier else shown_at, seen)
        shown_at = max(shown_at, versions[-1].shown_at) if versions else shown_at
        versions.append(Stars(row["review_rating"], row["reviewed_at"], shown_at))
    return versions


def _absences(status: Row, events: Sequence[Row]) -> Iterator[Absence]:
    """The removals that ended in a return, and then the present absence. Each began when the review was missed."""
    missed_at = gone_at = None
    for event in events:
        if event["kind"] == "missing":
            missed_at = event["observed_at"]
        elif event["kind"] == "removed":
            gone_at = missed_at or event["observed_at"]
        elif event["kind"] == "withdrawn":
            gone_at = None
        elif event["kind"] == "restored" and gone_at:
            yield Absence(gone_at, event["observed_at"])
            missed_at = gone_at = None
    if status["status"] != "live" and status["first_missing_at"]:
        yield Absence(status["first_missing_at"], is_confirmed=status["status"] == "removed")
