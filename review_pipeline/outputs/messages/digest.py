"""What is worth an alert, and the digest's words."""

import re
from collections.abc import Container, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta
from itertools import groupby
from textwrap import shorten

from review_pipeline.archive.merges import Merges
from review_pipeline.archive.mirror import Mirror
from review_pipeline.home import Home
from review_pipeline.outputs.formats import health_line
from review_pipeline.queries.directory import Directory
from review_pipeline.reviews.health import Health, State
from review_pipeline.reviews.incidents import Incident, find_incidents
from review_pipeline.reviews.influx import find_influx
from review_pipeline.reviews.weeks import Calendar
from review_pipeline.warehouse import tables
from review_pipeline.warehouse.base import Warehouse
from review_pipeline.warehouse.schema import Row, Slice, to_rows

GONE, BACK, LOW = "No longer shown on Google", "Shown again", "One or two stars"
FAILED, BUDGET = "Pulls that failed", "Budget reached"
EMPTIED, MERGED, UNWELL = "A listing shows no reviews", "Merged listings", "Not up to date"
_SECTIONS = (EMPTIED, GONE, BACK, LOW, MERGED, FAILED, BUDGET, UNWELL)
_OF_STATE = {State.EMPTIED: EMPTIED, State.FAILING: FAILED, State.MOVED: FAILED, State.HELD_BACK: BUDGET}
_LINES_A_SECTION = 10
_QUOTE_LENGTH = 240
_RETRIED_FOR = timedelta(weeks=13)
_NOT_FAILURES = (None, "short", "interrupted")
_MENTION = re.compile(r"(@(?=everyone|here|channel)|<(?=[@!#])|\](?=\())")

_EVENTS = """
SELECT e.place_id, e.review_id, e.version_id, e.observed_at, e.kind, e.occurrence,
    v.reviewed_at, v.review_rating, v.review_text, v.author_title
FROM (
    SELECT *, ROW_NUMBER() OVER (PARTITION BY place_id, review_id, kind ORDER BY observed_at) AS occurrence
    FROM review_events
) AS e
JOIN parsed_reviews AS v ON v.place_id = e.place_id AND v.version_id = e.version_id
JOIN places AS p ON p.place_id = e.place_id
WHERE NOT p.is_competitor AND NOT e.is_backlog AND e.observed_at >= CAST(? AS TIMESTAMP)
    AND (e.kind IN ('new', 'missing', 'removed', 'restored') OR (e.kind = 'edited' AND v.review_rating <= 2))
ORDER BY e.place_id, e.observed_at, e.review_id"""


@dataclass(frozen=True)
class Item:
    key: str  # The same in every rebuild.
    section: str
    line: str
    incident: str = ""  # A heading shared by the losses of one incident.


def find_news(home: Home, mirror: Mirror, health: Mapping[str, Health], since: datetime) -> list[Item]:
    calendar, now = home.settings.calendar, home.clock()
    since = max(since, now - _RETRIED_FOR)
    start, warehouse = since.astimezone(UTC).replace(tzinfo=None), mirror.warehouse
    names = Directory.read(home.settings, warehouse).names
    # From further back, since a loss is grouped by the week in which it was first missed.
    events = to_rows(warehouse.query(_EVENTS, [(start - _RETRIED_FOR).isoformat(" ")]))
    snapshots = warehouse.read(tables.PLACE_SNAPSHOTS, columns=["place_id", "pull_id", "observed_at", "fault"])
    pulls = to_rows(snapshots[snapshots["observed_at"] >= start].sort_values(["place_id", "observed_at"]))
    incidents = find_incidents(
        [(row["place_id"], row["review_id"], row["observed_at"], row["kind"]) for row in events],
        [(row["place_id"], row["observed_at"], row["fault"]) for row in pulls],
        calendar,
    )
    merges = [merge for merge in Merges(mirror.archive).by_old_id.values() if merge.new_id in names]
    # What came before a merge was told under the ids of that time.
    merged_at = {merge.new_id: merge.at.replace(tzinfo=None) for merge in merges}
    news = [row for row in events if start <= row["observed_at"] > merged_at.get(row["place_id"], datetime.min)]
    outage = next((each for each in incidents if each.kind == "outage" and each.week == calendar.week_of(now)), None)
    items = [
        *_review_items(news, incidents, names),
        *(
            Item(f"merge {each.old_id} {each.at}", MERGED, f"{names[each.new_id]}: now one history with {each.old_id}.")
            for each in merges
            if each.at >= since
        ),
        *_failure_items(warehouse, calendar, pulls, incidents, names),
        *_health_items(home, health, outage.counts if outage else (), names),
    ]
    return list({item.key: item for item in items}.values())


def compose(items: Sequence[Item]) -> tuple[str, str]:
    """The title, which holds no user's text, and the body, as plain text."""
    headlines, blocks = [], []
    for section in _SECTIONS:
        chosen = sorted((item for item in items if item.section == section), key=lambda item: item.incident)
        if chosen:
            headlines.append(f"{section.lower().replace('google', 'Google')} ({len(chosen)})")
        for incident, group in groupby(chosen, key=lambda item: item.incident):
            lines = [f"- {_defused(item.line)}" for item in group]
            more = len(lines) - _LINES_A_SECTION
            rest = [f"- and {more:,} more; see the report"] if more > 0 else []
            blocks.append("\n".join([f"{section}{incident}", *lines[:_LINES_A_SECTION], *rest]))
    if any(item.section == GONE for item in items):
        blocks.append("`review-pipeline evidence PLACE` writes a packet for Google's support.")
    return "Your reviews: " + ", ".join(headlines), "\n\n".join(blocks)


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
        stars = f"{row['review_rating']} star{'s' * (row['review_rating'] > 1)}"
        words = " ".join((row["review_text"] or "").split())
        quote = f': "{words[:_QUOTE_LENGTH]}{"…" * (len(words) > _QUOTE_LENGTH)}"' if words else ""
        review = f"{row['place_id']} {row['review_id']}"
        edited = "edited to " * (kind == "edited")
        yield Item(
            # Not by pull, since a backdated import can make an earlier pull the one that revealed it.
            f"low {row['version_id']}" if kind in ("new", "edited") else f"{kind} {review} {row['occurrence']}",
            {"removed": GONE, "restored": BACK}.get(kind, LOW),
            f"{names[row['place_id']]}: {row['author_title'] or 'A reviewer'}, {edited}{stars}{quote}",
            headings.get((row["place_id"], row["review_id"]), "") if kind == "removed" else "",
        )


def _failure_items(
    warehouse: Warehouse,
    calendar: Calendar,
    pulls: Sequence[Row],
    incidents: Sequence[Incident],
    names: Mapping[str, str],
) -> Iterator[Item]:
    failed = [row for row in pulls if row["fault"] not in _NOT_FAILURES]
    where = Slice({"pull_id": [row["pull_id"] for row in failed]})
    found = to_rows(warehouse.read(tables.RAW_PULLS, where, ["pull_id", "source", "message"]))
    messages = {row["pull_id"]: row["message"] or "No answer." for row in found if row["source"] == "api"}

    def week_of(row: Row) -> date:
        return calendar.week_of(row["observed_at"].replace(tzinfo=UTC))

    outages = {incident.week: incident for incident in incidents if incident.kind == "outage"}
    for week, outage in outages.items():
        cause = next((messages[r["pull_id"]] for r in failed if r["pull_id"] in messages and week_of(r) == week), "")
        line = f"Source outage: the pulls of {len(outage.counts)} places failed or fell short in the week of {week}."
        yield Item(f"outage {week}", FAILED, f"{line} No review counts as removed for it. {cause}".strip())
    for row in failed:
        if row["pull_id"] in messages and week_of(row) not in outages:
            line = f"{names.get(row['place_id'], row['place_id'])}: {shorten(messages[row['pull_id']], 400)}"
            yield Item(f"{row['fault']} {row['place_id']} {week_of(row)}", FAILED, line)


def _health_items(
    home: Home, health: Mapping[str, Health], in_outage: Container[str], names: Mapping[str, str]
) -> Iterator[Item]:
    """A lasting trouble is told again each week, or each month for the budget. One that cannot change is told once."""
    calendar = home.settings.calendar
    week, month = calendar.week_of(home.clock()), f"{home.clock().astimezone(calendar.zone):%Y-%m}"
    for place_id in home.settings.tracked:
        of, name = health[place_id], names[place_id]
        keys = {
            State.EMPTIED: f"emptied {place_id} {of.cause}",
            State.HELD_BACK: f"budget {place_id} {month}",
            State.NEVER_PULLED: f"never pulled {place_id}",
        }
        if not of.is_fine and not (of.state is State.FAILING and place_id in in_outage):
            key = keys.get(of.state, f"{of.cause or of.state} {place_id} {week}")
            yield Item(key, _OF_STATE.get(of.state, UNWELL), f"{name}: {health_line(of, calendar.zone)}")
        if of.misdated:
            yield Item(f"clock {place_id} {of.misdated}", UNWELL, f"{name}: {of.notes[-1]}")


def _defused(text: str) -> str:
    """On one line, and with a zero-width space wherever a chat service would see a mention or a link."""
    return _MENTION.sub("\\1\N{ZERO WIDTH SPACE}", " ".join(text.split()))
