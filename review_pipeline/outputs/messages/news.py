"""All that there is to tell, read once however many groups and addresses get it."""

from collections.abc import Mapping
from datetime import datetime, timedelta
from functools import cached_property

from review_pipeline.archive.budget import Budget
from review_pipeline.archive.merges import Merges
from review_pipeline.archive.mirror import Mirror
from review_pipeline.config.home import Home
from review_pipeline.outputs.messages.delivery_log import RETRIED_FOR
from review_pipeline.outputs.messages.fix_items import advice_for, fix_items
from review_pipeline.outputs.messages.items import FOR_GROUPS, MERGED, NOTES, Item
from review_pipeline.outputs.messages.review_items import alarm_items, case_items, event_items, theme_items
from review_pipeline.outputs.messages.troubles import dropped_pick_items, failure_items, health_items
from review_pipeline.queries.alarms import read_alarms
from review_pipeline.queries.backup import backup_note
from review_pipeline.queries.brand import logo_problems
from review_pipeline.queries.cases import list_cases, most_pressing_first
from review_pipeline.queries.directory import Directory
from review_pipeline.queries.scope import Scope
from review_pipeline.queries.view import View
from review_pipeline.reviews.alarms.models import LOW_STARS
from review_pipeline.reviews.health import Health
from review_pipeline.reviews.incidents import find_incidents
from review_pipeline.reviews.sites import is_google
from review_pipeline.warehouse import tables
from review_pipeline.warehouse.rows import as_stored, grouped
from review_pipeline.warehouse.schema import Row, Slice, to_rows

GOOD_NEWS_FOR = timedelta(weeks=3)  # As for alarms: after that, only what a digest tells is still tried.

_EVENTS = """
SELECT e.place_id, e.review_id, e.version_id, e.observed_at, e.kind, e.occurrence, e.is_backlog,
    v.reviewed_at, v.review_rating, v.review_text, v.author_title, v.review_link,
    v.owner_answer IS NOT NULL AS has_reply, COALESCE(t.needs_reply, v.owner_answer IS NULL) AS needs_reply,
    COALESCE(t.is_dismissed, FALSE) AS is_dismissed
FROM (
    SELECT *, ROW_NUMBER() OVER (PARTITION BY place_id, review_id, kind ORDER BY observed_at) AS occurrence,
        LAG(kind) OVER (PARTITION BY place_id, review_id ORDER BY observed_at, kind) AS kind_before
    FROM review_events
) AS e
JOIN parsed_reviews AS v ON v.place_id = e.place_id AND v.version_id = e.version_id
JOIN places AS p ON p.place_id = e.place_id
LEFT JOIN review_triage AS t ON t.place_id = e.place_id AND t.review_id = e.review_id
WHERE NOT p.is_competitor AND e.observed_at >= CAST(? AS TIMESTAMP)
    AND e.kind IN ('new', 'edited', 'missing', 'removed', 'restored')
    -- Of a first load or an import, the Friday message lists the last week's reviews.
    AND (NOT e.is_backlog OR (e.kind = 'new' AND v.reviewed_at >= CAST(? AS TIMESTAMP)))
    -- A removal that was doubted for a while has been sent already.
    AND NOT (e.kind = 'removed' AND COALESCE(e.kind_before, '') = 'withdrawn')
ORDER BY e.place_id, e.observed_at, e.review_id"""
# Of the older pulls, only each kind's last: it tells that there were some, and the rating that they left.
_PULLS = """
SELECT place_id, pull_id, observed_at, fault, place_rating, place_review_count FROM (
    SELECT *, observed_at >= CAST(? AS TIMESTAMP) AS is_recent FROM place_snapshots
) AS s
QUALIFY is_recent OR ROW_NUMBER() OVER (
    PARTITION BY place_id, is_recent, fault IS NULL, place_rating > 0 ORDER BY observed_at DESC, pull_id
) = 1
ORDER BY observed_at, pull_id"""


class News:
    def __init__(self, home: Home, mirror: Mirror, health: Mapping[str, Health]) -> None:
        self.home, self.health, self.now = home, health, home.clock()
        self._archive, self._warehouse = mirror.archive, mirror.warehouse
        self.directory = directory = Directory.read(home.settings, self._warehouse)
        self.own = set(directory.own_listings)
        self._merges = list(Merges(mirror.archive).by_old_id.values())
        # From further back, since a loss is grouped by the week in which it was first missed.
        starts = [as_stored(self.now - age).isoformat(" ") for age in (2 * RETRIED_FOR, GOOD_NEWS_FOR)]
        self.pulls = grouped(self._warehouse.select(_PULLS, starts[:1]), "place_id")
        events = (
            row
            for row in self._warehouse.select(_EVENTS, starts)
            if not row["is_backlog"] or row["observed_at"] - row["reviewed_at"] <= timedelta(days=7)
        )
        self._events = grouped(events, "place_id")
        self._alarms = read_alarms(self._warehouse, self.own, as_stored(self.now - GOOD_NEWS_FOR))
        self.view = View.whole(home, mirror)
        self._cases = most_pressing_first(list_cases(self.view, self.own))
        themes = self._warehouse.read(tables.THEMES, columns=[n for n in tables.THEMES.names if n != "reviews"])
        new_themes = (row for row in to_rows(themes) if row["is_new"] and row["place_id"] in self.own)
        self._themes = grouped(new_themes, "place_id")

    @cached_property
    def missing(self) -> Mapping[str, list[Row]]:
        rows = self._warehouse.read(tables.REVIEW_STATUS, Slice({"status": ["missing"]}), ["place_id"])
        return grouped(to_rows(rows), "place_id")

    @cached_property
    def spent_usd_by_key(self) -> Mapping[str, float]:
        return Budget(self.home, self._archive).spent_usd_by_key()

    def items(self, scope: Scope, since: datetime) -> list[Item]:
        """The news for a scope since a time. Places are chosen first, so that no count tells of one outside it."""
        calendar, start = self.home.settings.calendar, as_stored(max(since, self.now - RETRIED_FOR))
        place_ids = sorted(filter(scope.holds, self.directory.shown))
        events = [row for place_id in place_ids for row in self._events[place_id]]
        pulls = [row for place_id in place_ids for row in self.pulls[place_id] if row["observed_at"] >= start]
        incidents = find_incidents(
            [
                (row["place_id"], row["review_id"], row["observed_at"], row["kind"])
                for row in events
                if is_google(row["place_id"]) and row["review_rating"] > LOW_STARS
            ],
            [(row["place_id"], row["observed_at"], row["fault"]) for row in pulls if is_google(row["place_id"])],
            calendar,
        )
        merges = [merge for merge in self._merges if merge.new_id in place_ids]
        # Failures before a merge were sent under the ids of that time.
        merged_at = {merge.new_id: merge.at.replace(tzinfo=None) for merge in merges}
        pulls = [row for row in pulls if row["observed_at"] > merged_at.get(row["place_id"], datetime.min)]
        week = calendar.week_of(self.now)
        outage = next((each for each in incidents if each.kind == "outage" and each.week == week), None)
        advice = advice_for(self.view, scope)
        items = [
            *alarm_items({place_id: self._alarms.get(place_id, ()) for place_id in place_ids}),
            *event_items([row for row in events if row["observed_at"] >= start], incidents),
            *(
                Item(
                    [f"merge {one.old_id} {one.at}"],
                    MERGED,
                    one.new_id,
                    f"It is now one history with {one.old_id}.",
                    at=as_stored(one.at),
                )
                for one in merges
            ),
            *case_items((case for case in self._cases if scope.holds(case.place_id)), self.now),
            *fix_items(advice.values(), week),
            *theme_items(row for key in advice for row in self._themes[key] if not advice[key].covers(row["theme_id"])),
            *(() if scope.group else dropped_pick_items(self.view)),
            *failure_items(self._warehouse, calendar, pulls, incidents),
            *health_items(self.home, scope, self.health, outage.counts if outage else ()),
        ]
        if not scope.group and (note := backup_note(self.home, self._archive)):
            items.append(Item([f"backup {week}"], NOTES, line=note, is_quiet=True))
        if not scope.group and (problems := logo_problems(self.home)):
            items.append(Item([f"logos {week}"], NOTES, line=" ".join(problems), is_quiet=True))
        items = [item for item in items if item.section in FOR_GROUPS or not scope.group]
        recent = (item for item in items if item.at is None or item.at >= start)
        return list({(item.place_id, item.keys[0]): item for item in recent}.values())
