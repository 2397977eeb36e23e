"""Everything that a place's page is made from, read a batch of places at a time."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from operator import itemgetter
from typing import NamedTuple

from review_pipeline.outputs.report.period import Period
from review_pipeline.queries.latest_reviews import (
    newest_first,
    read_by_place,
    read_latest_reviews,
    sized_batches,
)
from review_pipeline.queries.places import ReportPlace, every_listing
from review_pipeline.queries.pull_messages import read_pull_messages
from review_pipeline.queries.scope import Scope
from review_pipeline.reviews.history import SHORT
from review_pipeline.text.latest_review import LatestReview
from review_pipeline.warehouse import tables
from review_pipeline.warehouse.base import Warehouse
from review_pipeline.warehouse.rows import marks
from review_pipeline.warehouse.schema import Row, Slice, Table

_OF_VERSIONS = ("review_id", "version_number", "reviewed_at", "review_rating", "review_text")
_OF_CHECKS = (
    *("pull_id", "observed_at", "fault", "returned_count", "live_count"),
    *("place_rating", "place_review_count", "category", "full_address"),
)

# The reviews that were written or changed in the week up to a place's latest pull, which on the first day is longer.
_REVIEWS_OF_THE_WEEK = """
SELECT DISTINCT d.review_id FROM (
    SELECT place_id, review_id, observed_at AS dated_at FROM review_events WHERE NOT is_backlog
    UNION ALL SELECT place_id, review_id, reviewed_at AS dated_at FROM parsed_reviews
) AS d JOIN places AS p ON p.place_id = d.place_id
WHERE d.place_id IN ({places}) AND d.dated_at > p.last_pulled_at - INTERVAL '8 DAYS'"""
# That week's pulls and any later ones; and each source's first that held something, which the week is compared with.
_PULLS_OF_THE_WEEK = """
SELECT s.pull_id FROM place_snapshots AS s
JOIN places AS p ON p.place_id = s.place_id JOIN raw_pulls AS r ON r.pull_id = s.pull_id
WHERE s.place_id IN ({places})
QUALIFY COALESCE(s.observed_at > p.last_pulled_at - INTERVAL '7 DAYS', TRUE) OR ROW_NUMBER() OVER (
    PARTITION BY s.place_id, r.source, s.returned_count > 0 OR s.place_review_count IS NOT NULL ORDER BY s.observed_at
) = 1"""


class Mention(NamedTuple):
    """A row of keyword_mentions. A place has thousands."""

    start_offset: int
    keyword: str
    end_offset: int
    version_id: str
    label: str | None
    category: str | None
    place_id: str


class _Batch:
    """The tables that only some pages need. Each is read once, for all the places, when one of them first asks."""

    def __init__(self, warehouse: Warehouse, place_ids: Iterable[str]) -> None:
        self._warehouse, self._where = warehouse, Slice.of_places(place_ids)
        self._rows: dict[str, dict[str, list[Row]]] = {}

    def rows(self, table: Table) -> dict[str, list[Row]]:
        if table.name not in self._rows:
            self._rows[table.name] = read_by_place(self._warehouse, table, self._where, table.names[1:])
        return self._rows[table.name]

    @cached_property
    def mentions(self) -> dict[str, list[Mention]]:
        found: dict[str, list[Mention]] = defaultdict(list)
        for row in self._warehouse.read_tuples(tables.KEYWORD_MENTIONS, self._where, Mention._fields):
            found[row[-1]].append(Mention._make(row))
        return found


@dataclass(frozen=True)
class PlaceRecords:
    """A business's reviews on all its sites, with the checks of its main listing. `listings` has each site's apart."""

    place: ReportPlace
    period: Period
    reviews: Sequence[LatestReview]  # Newest first; of any status and date.
    checks: Sequence[Row]  # Snapshots with their pull's source and message, oldest first.
    events: Sequence[Row]
    absences: Sequence[Row]  # The statuses that are not live.
    edited_versions: Sequence[Row]
    batch: _Batch
    parts: Sequence["PlaceRecords"] = ()  # What it was pooled from, if it was.

    @classmethod
    def pooled(cls, parts: Sequence["PlaceRecords"]) -> "PlaceRecords":
        """The records of a business's listings as one. The main listing's come first."""
        if len(parts) == 1:
            return parts[0]
        return replace(
            parts[0],
            reviews=newest_first(review for part in parts for review in part.reviews),
            events=[row for part in parts for row in part.events],
            absences=[row for part in parts for row in part.absences],
            edited_versions=[row for part in parts for row in part.edited_versions],
            parts=parts,
        )

    @property
    def listings(self) -> Sequence["PlaceRecords"]:
        return self.parts or [self]

    @property
    def on_google(self) -> Sequence[LatestReview]:
        """The reviews that a ranking, a case or a word about Google may count."""
        return self.listings[0].reviews if self.place.is_google else []

    def rows(self, table: Table) -> list[Row]:
        """The listings' rows of any table, read once for all the places of its batch."""
        return [row for each in self.listings for row in self.batch.rows(table)[each.place.place_id]]

    @cached_property
    def current(self) -> list[LatestReview]:
        """The reviews that the figures count: not removed, and dated in the period."""
        return [review for review in self.reviews if review.is_current and self.period.holds(review.reviewed_at_local)]

    @cached_property
    def listed(self) -> list[LatestReview]:
        """The reviews that were written in the period, or went in it, however old they are."""
        holds, local = self.period.holds, self.place.local
        went = {row["review_id"] for row in self.absences if holds(local(row["first_missing_at"]))}
        return [review for review in self.reviews if holds(review.reviewed_at_local) or review.review_id in went]

    @cached_property
    def by_id(self) -> dict[str, LatestReview]:
        return {review.review_id: review for review in self.reviews}

    @cached_property
    def mentions_by_version(self) -> dict[str, list[Mention]]:
        """Each version's in the order of its text."""
        found: dict[str, list[Mention]] = defaultdict(list)
        mentions = (mention for each in self.listings for mention in self.batch.mentions[each.place.place_id])
        for mention in sorted(mentions, key=itemgetter(0, 1)):
            found[mention.version_id].append(mention)
        return found

    def latest_fact(self, name: str) -> object:
        return next((check[name] for check in reversed(self.checks) if check[name]), None)


def read_records(
    warehouse: Warehouse, places: Sequence[ReportPlace], period: Period, scope: Scope
) -> Iterator[PlaceRecords]:
    by_id = {place.place_id: place for place in places}
    counts = {place.place_id: sum(each.review_count or 0 for each in place.listings) for place in places}
    for batch in sized_batches(counts):
        yield from _read_batch(warehouse, [by_id[place_id] for place_id in batch], period, scope)


def read_latest_week(
    warehouse: Warehouse, places: Sequence[ReportPlace], period: Period, scope: Scope
) -> Iterator[PlaceRecords]:
    """Records with only the reviews and checks of each place's latest week. Its totals cannot be taken from them."""
    if place_ids := [each.place_id for each in every_listing(places)]:
        review_ids, pull_ids = (
            [row[name] for row in warehouse.select(sql.format(places=marks(place_ids)), place_ids)]
            for name, sql in (("review_id", _REVIEWS_OF_THE_WEEK), ("pull_id", _PULLS_OF_THE_WEEK))
        )
        yield from _read_batch(warehouse, places, period, scope, review_ids, pull_ids)


def _read_batch(
    warehouse: Warehouse,
    businesses: Sequence[ReportPlace],
    period: Period,
    scope: Scope,
    review_ids: Sequence[str] | None = None,
    pull_ids: Sequence[str] | None = None,
) -> Iterator[PlaceRecords]:
    def read(table: Table, columns: Sequence[str], **narrower: Sequence[str] | None) -> dict[str, list[Row]]:
        given = {name: values for name, values in narrower.items() if values is not None}
        return read_by_place(warehouse, table, Slice({"place_id": places, **given}), columns)

    places = [each.place_id for each in every_listing(businesses)]
    reviews = read_latest_reviews(warehouse, places, review_ids=review_ids)
    edited_ids = [review.review_id for group in reviews.values() for review in group if review.is_edited]
    versions = read(tables.PARSED_REVIEWS, _OF_VERSIONS, review_id=edited_ids) if edited_ids else defaultdict(list)
    checks = _with_pulls(warehouse, read(tables.PLACE_SNAPSHOTS, _OF_CHECKS, pull_id=pull_ids), scope)
    events = read(tables.REVIEW_EVENTS, ["review_id", "observed_at", "kind", "is_backlog"], review_id=review_ids)
    absences = read(
        tables.REVIEW_STATUS, ["review_id", "last_seen_at", "first_missing_at", "doubt"], status=["missing", "removed"]
    )
    batch = _Batch(warehouse, places)

    def of_listing(place: ReportPlace) -> PlaceRecords:
        place_id = place.place_id
        return PlaceRecords(
            place=place,
            period=period,
            reviews=reviews[place_id],
            checks=checks.get(place_id, []),
            events=events[place_id],
            absences=absences[place_id],
            edited_versions=versions[place_id],
            batch=batch,
        )

    for business in businesses:
        yield PlaceRecords.pooled([*map(of_listing, business.listings)])


def _with_pulls(warehouse: Warehouse, snapshots: dict[str, list[Row]], scope: Scope) -> dict[str, list[Row]]:
    # By id, since a merged place's older pulls stand under its old id.
    wanted = Slice({"pull_id": [row["pull_id"] for rows in snapshots.values() for row in rows]})
    found = warehouse.read_tuples(tables.RAW_PULLS, wanted, ["pull_id", "source", "message", "header"])
    pulls = {
        pull_id: {"source": source, "message": message if scope.is_for_operator else None, "header": header}
        for pull_id, source, message, header in found
    }
    checks = {
        place_id: _without_old_advice(
            _oldest_first([row | pulls[row["pull_id"]] for row in rows if row["pull_id"] in pulls])
        )
        for place_id, rows in snapshots.items()
    }
    advised = (row for rows in checks.values() for row in rows if row["message"])
    failed = {row["pull_id"]: row for row in advised if row["fault"] not in (None, SHORT)}
    for pull_id, message in read_pull_messages(warehouse, [*failed]).items():
        failed[pull_id]["message"] = message
    return checks


def _without_old_advice(checks: Sequence[Row]) -> list[Row]:
    """Marks each failure after which a check has worked, and drops its advice, which no longer holds."""
    worked = {check["source"]: number for number, check in enumerate(checks) if check["fault"] in (None, SHORT)}
    rows = []
    for number, check in enumerate(checks):
        is_overtaken = check["fault"] not in (None, SHORT) and number < max(
            worked.get(source, 0) for source in ("api", check["source"])
        )
        rows.append(check | {"is_overtaken": is_overtaken, "message": None if is_overtaken else check["message"]})
    return rows


def _oldest_first(checks: Sequence[Row]) -> list[Row]:
    """Sorts checks by time. A header is parsed only to order those of the same second."""
    at_once = Counter(check["observed_at"] for check in checks)
    return sorted(
        checks,
        key=lambda row: (row["observed_at"], at_once[row["observed_at"]] > 1 and json.loads(row["header"])["sequence"]),
    )
