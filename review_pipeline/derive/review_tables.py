"""The tables that come from replaying a place's pulls."""

import json
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import fields, replace
from datetime import datetime

import pandas as pd

from review_pipeline.archive.replays import histories_in
from review_pipeline.derive.windows import WHOLE_PLACE, Derived, Fingerprints, Window, dated, fingerprint
from review_pipeline.pipeline.workspace import Workspace
from review_pipeline.reviews.history import PlaceHistory
from review_pipeline.reviews.models import Outcome, PlaceFacts, Review
from review_pipeline.settings import Settings
from review_pipeline.warehouse import tables
from review_pipeline.warehouse.schema import Row, Table

_REVIEW_FIELDS = [field.name for field in fields(Review) if field.name in tables.PARSED_REVIEWS.names]
_PLACE_DETAILS = ("full_address", "category", "phone", "site", "location_link")


def parsed_reviews(workspace: Workspace, window: Window, raw_pulls: pd.DataFrame) -> Derived:
    rows = [
        row
        for place_id, _, history in histories_in(raw_pulls, window.place_ids)
        for row in version_rows(window, place_id, history)
    ]
    table = tables.PARSED_REVIEWS
    return Derived(table, window, table.frame(rows), window.fingerprints(rows, table.names), dated_rows=dated(rows))


def review_status(workspace: Workspace, window: Window, raw_pulls: pd.DataFrame) -> Derived:
    table = tables.REVIEW_STATUS
    return _whole_places(workspace, window, raw_pulls, table, lambda _, history: _as_rows(table, history.statuses))


def review_events(workspace: Workspace, window: Window, raw_pulls: pd.DataFrame) -> Derived:
    table = tables.REVIEW_EVENTS
    return _whole_places(workspace, window, raw_pulls, table, lambda _, history: _as_rows(table, history.events))


def place_snapshots(workspace: Workspace, window: Window, raw_pulls: pd.DataFrame) -> Derived:
    return _whole_places(workspace, window, raw_pulls, tables.PLACE_SNAPSHOTS, lambda _, history: _snapshots(history))


def places(workspace: Workspace, window: Window, raw_pulls: pd.DataFrame) -> Derived:
    """For `reviews_local`, whose weekly counts are those of the view."""
    latest: dict[tuple[str, str], datetime] = {}

    def rows(place_id: str, history: PlaceHistory) -> list[Row]:
        for version in sorted(history.versions, key=lambda version: version.version_number):
            latest[place_id, version.review_id] = version.review.reviewed_at.replace(tzinfo=None)
        is_of_interest = history.snapshots or place_id in workspace.settings.tracked
        return [_place(workspace.settings, place_id, history)] if is_of_interest else []

    derived = _whole_places(workspace, window, raw_pulls, tables.PLACES, rows)
    return replace(derived, dated_rows=[(place_id, moment) for (place_id, _), moment in latest.items()])


def version_rows(window: Window, place_id: str, history: PlaceHistory) -> Iterator[Row]:
    for version in history.versions:
        review = version.review
        reviewed_at, answered_at = review.reviewed_at, review.owner_answered_at
        if window.holds(reviewed_at.replace(tzinfo=None)):
            yield {name: getattr(review, name) for name in _REVIEW_FIELDS} | {
                "place_id": place_id,
                "version_id": version.version_id,
                "review_id": version.review_id,
                "version_number": version.version_number,
                "week": window.calendar.week_of(reviewed_at),
                "review_timestamp": int(reviewed_at.timestamp()),
                "review_datetime_utc": _outscraper_time(reviewed_at),
                "owner_answer_timestamp": answered_at and int(answered_at.timestamp()),
                "owner_answer_timestamp_datetime_utc": answered_at and _outscraper_time(answered_at),
            }


def whole_place_fingerprints(
    table: Table, settings: Settings, place_id: str, pull_ids: Collection[str]
) -> Fingerprints:
    chosen = (settings.timezone, settings.tracked.get(place_id)) if table is tables.PLACES else ()
    return {(place_id, WHOLE_PLACE): fingerprint(sorted(pull_ids), chosen)}


def _whole_places(
    workspace: Workspace,
    window: Window,
    raw_pulls: pd.DataFrame,
    table: Table,
    rows_of: Callable[[str, PlaceHistory], Iterable[Row]],
) -> Derived:
    rows: list[Row] = []
    fingerprints: Fingerprints = {}
    for place_id, pull_ids, history in histories_in(raw_pulls, window.place_ids):
        rows += ({**row, "place_id": place_id} for row in rows_of(place_id, history))
        fingerprints |= whole_place_fingerprints(table, workspace.settings, place_id, pull_ids)
    return Derived(table, window, table.frame(rows), fingerprints)


def _as_rows(table: Table, records: Iterable[object]) -> Iterator[Row]:
    names = [name for name in table.names if name != "place_id"]
    return ({name: getattr(record, name) for name in names} for record in records)


def _snapshots(history: PlaceHistory) -> Iterator[Row]:
    for snapshot in history.snapshots:
        facts = snapshot.facts or PlaceFacts()
        yield {
            "pull_id": snapshot.pull_id,
            "observed_at": snapshot.observed_at,
            "place_name": facts.name,
            "place_rating": facts.rating,
            "place_review_count": facts.review_count,
            **{f"reviews_per_score_{stars}": count for stars, count in enumerate(facts.star_counts or (), start=1)},
            "returned_count": snapshot.returned_count,
            "live_count": snapshot.live_count,
            "fault": snapshot.fault,
            **{name: str(facts.details[name]) for name in _PLACE_DETAILS if facts.details.get(name)},
            "details": json.dumps(facts.details, sort_keys=True, ensure_ascii=False) if facts.details else None,
        }


def _place(settings: Settings, place_id: str, history: PlaceHistory) -> Row:
    chosen = settings.tracked.get(place_id)
    newest_first = list(reversed(history.snapshots))
    facts = [snapshot.facts for snapshot in newest_first if snapshot.facts]
    useful = (s for s in newest_first if s.returned_count or (s.facts and s.fault in (None, Outcome.EMPTY)))
    return {
        "place_name": (chosen and chosen.name) or next((f.name for f in facts if f.name), place_id),
        "place_rating": next((f.rating for f in facts if f.rating), None),
        "place_review_count": next((f.review_count for f in facts if f.review_count is not None), None),
        "timezone": (chosen and chosen.timezone) or settings.timezone,
        "is_competitor": bool(chosen and chosen.competitor),
        "is_tracked": bool(chosen),
        "last_pulled_at": next((snapshot.observed_at for snapshot in useful), None),
        "covered_until": history.covered_until,
    }


def _outscraper_time(moment: datetime) -> str:
    return f"{moment:%m/%d/%Y %H:%M:%S}"
