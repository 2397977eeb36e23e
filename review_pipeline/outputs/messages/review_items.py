"""The items that are about reviews: their comings and goings, alarms, cases and themes."""

import hashlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import datetime
from itertools import groupby

from review_pipeline.outputs.app_links import case_path
from review_pipeline.outputs.formats import counted
from review_pipeline.outputs.messages.items import (
    ALARMS,
    BACK,
    CASES,
    DOWN,
    GONE,
    LOW,
    MERGED,
    NEW,
    NOTES,
    THEMES,
    Item,
    Quoted,
)
from review_pipeline.reviews.alarms.models import LOW_STARS, Alarm, Burst, Fall, Grave
from review_pipeline.reviews.cases.models import Case
from review_pipeline.reviews.incidents import Incident
from review_pipeline.reviews.influx import find_influx
from review_pipeline.reviews.sites import is_google, site_of
from review_pipeline.warehouse.rows import as_stored
from review_pipeline.warehouse.schema import Row


def event_items(events: Sequence[Row], incidents: Sequence[Incident]) -> Iterator[Item]:
    headings = {
        review: f": one incident at {len(incident.counts)} places, in the week of {incident.week}"
        for incident in incidents
        for review in incident.reviews
    }
    influx = set()
    for place_id, of_place in groupby((row for row in events if row["kind"] == "new"), key=lambda row: row["place_id"]):
        arrivals = {row["review_id"]: row for row in of_place}
        for day, ids in find_influx(
            (r["review_id"], r["reviewed_at"], r["observed_at"]) for r in arrivals.values()
        ).items():
            influx |= {(place_id, review_id) for review_id in ids}
            low_count = sum(arrivals[review_id]["review_rating"] <= LOW_STARS for review_id in ids)
            line = f"{len(ids):,} older reviews appeared at once, {low_count:,} of them with one or two stars."
            item = Item([f"influx {place_id} {day}"], NOTES, place_id, line, at=arrivals[min(ids)]["observed_at"])
            if is_google(place_id):
                yield replace(item, section=MERGED, line=f"{line} Google may have merged two listings.")
            else:
                yield replace(item, is_quiet=True)
    for row in events:
        review = row["place_id"], row["review_id"]
        if row["kind"] != "missing" and not (row["kind"] == "new" and review in influx):
            yield _of_event(row, headings.get(review, "") if row["kind"] == "removed" else "")


def _of_event(row: Row, incident: str) -> Item:
    kind, stars, words = row["kind"], row["review_rating"], " ".join((row["review_text"] or "").split())
    if kind in ("new", "edited"):
        section = LOW if stars <= LOW_STARS and not row["is_backlog"] else NEW
        # Not by pull, since a backdated import can make an earlier pull the one that revealed it.
        keys = [
            f"low {row['version_id']}",
            _lasting(row["review_id"], row["reviewed_at"], counted(stars, "star"), words),
        ]
    else:
        section = BACK if kind != "removed" else DOWN if stars <= LOW_STARS else GONE
        occurrence = row["occurrence"]
        keys = [
            f"{kind} {row['place_id']} {row['review_id']} {occurrence}",
            _lasting(row["review_id"], kind, occurrence),
        ]
    needs_reply = bool(row["needs_reply"])
    is_answered = bool(row["has_reply"]) and not (needs_reply or row["is_dismissed"]) and kind != "removed"
    link = None if kind == "removed" else row["review_link"]
    review = Quoted(
        row["review_id"],
        stars,
        row["author_title"],
        words,
        link,
        kind == "edited",
        is_answered,
        needs_reply,
        site_of(row["place_id"]),
    )
    return Item(
        keys,
        section,
        row["place_id"],
        review=review,
        at=row["observed_at"],
        incident=incident,
        is_quiet=section == NEW,
        is_urgent=section == LOW,
    )


def alarm_items(alarms: Mapping[str, Sequence[Alarm]]) -> Iterator[Item]:
    for place_id, of_place in alarms.items():
        for alarm in of_place:
            if isinstance(alarm, Fall):
                keys = [f"fall {place_id} {alarm.raised_at:%F}"]
            elif isinstance(alarm, Grave):  # An edit is sent only if it speaks of something else.
                keys = [_lasting(alarm.review.review_id, "grave", *sorted(alarm.topics))]
            elif isinstance(alarm, Burst):
                keys = [_lasting(review.review_id, "burst", review.reviewed_at) for review in alarm.reviews]
            else:
                keys = [_lasting(review.review_id, "sweep", review.missing_at) for review in alarm.reviews]
            yield Item(keys, ALARMS, place_id, alarm=alarm, at=alarm.raised_at, is_urgent=True)


def case_items(cases: Iterable[Case], now: datetime) -> Iterator[Item]:
    """Items for a case's falling overdue and for each win, which are sent at once."""
    for case in cases:
        line = f"A case to {case.kind} {counted(len(case.items), 'review')}. {case.status_text(now)}"
        won_at = max((item.won_at for item in case.items if item.won_at), default=None)
        path = case_path(case.case_id)
        if case.is_overdue(now):
            yield Item([f"case {case.case_id} {case.due_at}"], CASES, case.place_id, line, path=path)
        if won_at:
            won_count = sum(item.won_at is not None for item in case.items)
            yield Item([f"won {case.case_id} {won_count}"], CASES, case.place_id, line, path=path, at=as_stored(won_at))


def theme_items(themes: Iterable[Row]) -> Iterator[Item]:
    """An item for each new theme, with its name and remedy. A discovered one has no name, and is quoted."""
    for row in sorted(themes, key=lambda row: (row["kind"], row["position"])):
        line, quote = f"{row['kind'].capitalize()} in {counted(row['review_count'], 'review')}:", row["label"]
        if row["origin"] in ("catalogue", "own"):
            line, quote = f"{line} {row['label']}. {row['remedy'] or ''}".rstrip(), ""
        key = f"theme {row['place_id']} {row['theme_id']}"
        yield Item([key], THEMES, row["place_id"], line, quote, is_quiet=True, is_once=True)


def _lasting(*parts: object) -> str:
    """A key that holds no place id, and so survives a merge."""
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:24]
