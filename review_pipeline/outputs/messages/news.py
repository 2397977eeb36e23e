"""What is worth an alert."""

import hashlib
from collections.abc import Iterator, Mapping, Sequence
from datetime import UTC, datetime, timedelta
from itertools import groupby

from review_pipeline.archive.merges import Merges
from review_pipeline.archive.mirror import Mirror
from review_pipeline.home import Home
from review_pipeline.outputs.formats import counted
from review_pipeline.outputs.messages.digest import BACK, GONE, LOW, MERGED, Item
from review_pipeline.outputs.messages.troubles import failure_items, health_items
from review_pipeline.outputs.scope import Scope
from review_pipeline.queries.directory import Directory
from review_pipeline.reviews.health import Health
from review_pipeline.reviews.incidents import Incident, find_incidents
from review_pipeline.reviews.influx import find_influx
from review_pipeline.warehouse import tables
from review_pipeline.warehouse.schema import Row, to_rows

_QUOTE_LENGTH = 240
_RETRIED_FOR = timedelta(weeks=13)

_EVENTS = """
SELECT e.place_id, e.review_id, e.version_id, e.observed_at, e.kind, e.occurrence,
    v.reviewed_at, v.review_rating, v.review_text, v.author_title
FROM (
    SELECT *, ROW_NUMBER() OVER (PARTITION BY place_id, review_id, kind ORDER BY observed_at) AS occurrence,
        LAG(kind) OVER (PARTITION BY place_id, review_id ORDER BY observed_at, kind) AS kind_before
    FROM review_events
) AS e
JOIN parsed_reviews AS v ON v.place_id = e.place_id AND v.version_id = e.version_id
JOIN places AS p ON p.place_id = e.place_id
WHERE NOT p.is_competitor AND NOT e.is_backlog AND e.observed_at >= CAST(? AS TIMESTAMP)
    AND (e.kind IN ('new', 'missing', 'removed', 'restored') OR (e.kind = 'edited' AND v.review_rating <= 2))
    -- A removal that was doubted for a while has been told already.
    AND NOT (e.kind = 'removed' AND COALESCE(e.kind_before, '') = 'withdrawn')
ORDER BY e.place_id, e.observed_at, e.review_id"""


class News:
    """Read once, however many groups and addresses are told."""

    def __init__(self, home: Home, mirror: Mirror, health: Mapping[str, Health]) -> None:
        self._home, self._warehouse, self._health, self._now = home, mirror.warehouse, health, home.clock()
        self._names = Directory.read(home.settings, self._warehouse).shown
        self._merges = list(Merges(mirror.archive).by_old_id.values())
        start = _as_stored(self._now - _RETRIED_FOR)
        # From further back, since a loss is grouped by the week in which it was first missed.
        self._events = to_rows(self._warehouse.query(_EVENTS, [(start - _RETRIED_FOR).isoformat(" ")]))
        pulls = self._warehouse.read(tables.PLACE_SNAPSHOTS, columns=["place_id", "pull_id", "observed_at", "fault"])
        self._pulls = to_rows(pulls[pulls["observed_at"] >= start].sort_values(["place_id", "observed_at"]))

    def items(self, scope: Scope, since: datetime) -> list[Item]:
        """The scope is applied first, so that no count or incident tells of a place outside it."""
        calendar, since = self._home.settings.calendar, max(since, self._now - _RETRIED_FOR)
        start, week = _as_stored(since), calendar.week_of(self._now)
        names = {place_id: name for place_id, name in self._names.items() if scope.holds(place_id)}
        events = [row for row in self._events if row["place_id"] in names]
        pulls = [row for row in self._pulls if row["place_id"] in names and row["observed_at"] >= start]
        incidents = find_incidents(
            [(row["place_id"], row["review_id"], row["observed_at"], row["kind"]) for row in events],
            [(row["place_id"], row["observed_at"], row["fault"]) for row in pulls],
            calendar,
        )
        merges = [merge for merge in self._merges if merge.new_id in names]
        # Failures before a merge were told under the ids of that time.
        merged_at = {merge.new_id: merge.at.replace(tzinfo=None) for merge in merges}
        pulls = [row for row in pulls if row["observed_at"] > merged_at.get(row["place_id"], datetime.min)]
        news = [row for row in events if row["observed_at"] >= start]
        outage = next((each for each in incidents if each.kind == "outage" and each.week == week), None)
        items = [
            *_review_items(news, incidents, names),
            *(
                Item(f"merge {one.old_id} {one.at}", MERGED, f"{names[one.new_id]}: now one history with {one.old_id}.")
                for one in merges
                if one.at >= since
            ),
            *failure_items(self._warehouse, scope, calendar, pulls, incidents, names),
            *health_items(self._home, scope, self._health, outage.counts if outage else (), names),
        ]
        return list({item.key: item for item in items}.values())


def _as_stored(moment: datetime) -> datetime:
    return moment.astimezone(UTC).replace(tzinfo=None)


def _review_items(events: Sequence[Row], incidents: Sequence[Incident], names: Mapping[str, str]) -> Iterator[Item]:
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
            low_count = sum(arrivals[review_id]["review_rating"] <= 2 for review_id in ids)
            line = f"{len(ids):,} older reviews appeared at once, {low_count:,} of them with one or two stars."
            yield Item(
                f"influx {place_id} {day}", MERGED, f"{names[place_id]}: {line} Google may have merged two listings."
            )
    for row in events:
        is_old_or_kind = row["review_rating"] > 2 or (row["place_id"], row["review_id"]) in influx
        if (kind := row["kind"]) == "missing" or (kind == "new" and is_old_or_kind):
            continue
        stars = counted(row["review_rating"], "star")
        words = " ".join((row["review_text"] or "").split())
        quote = f': "{words[:_QUOTE_LENGTH]}{"…" * (len(words) > _QUOTE_LENGTH)}"' if words else ""
        review = f"{row['place_id']} {row['review_id']}"
        edited = "edited to " * (kind == "edited")
        is_low = kind in ("new", "edited")
        which = (row["reviewed_at"], stars, words) if is_low else (kind, row["occurrence"])
        yield Item(
            # Not by pull, since a backdated import can make an earlier pull the one that revealed it.
            f"low {row['version_id']}" if is_low else f"{kind} {review} {row['occurrence']}",
            {"removed": GONE, "restored": BACK}.get(kind, LOW),
            f"{names[row['place_id']]}: {row['author_title'] or 'A reviewer'}, {edited}{stars}{quote}",
            headings.get((row["place_id"], row["review_id"]), "") if kind == "removed" else "",
            hashlib.sha256(repr((row["review_id"], *which)).encode()).hexdigest()[:24],
        )
