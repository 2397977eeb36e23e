"""What is still open: the one list behind `todo`, the top of each page, and the top of the Friday message."""

import json
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from typing import Literal, get_args

from review_pipeline.archive.merges import Merges
from review_pipeline.archive.user_actions import UserActions
from review_pipeline.common.hashing import short_hash
from review_pipeline.queries.alarms import CODECS, STANDS_FOR, alarm_of
from review_pipeline.queries.answering import IS_COMPLAINT
from review_pipeline.queries.cases import list_cases
from review_pipeline.queries.scope import NotFound
from review_pipeline.queries.view import View
from review_pipeline.reviews.alarms.models import Alarm, Burst, Grave, SeenReview
from review_pipeline.reviews.cases.case_list import taken_reviews
from review_pipeline.reviews.cases.models import AT_GOOGLE, Case, Kind
from review_pipeline.reviews.health import SCHEDULE_FAULTS, Health
from review_pipeline.reviews.user_actions import ActionKind
from review_pipeline.warehouse.rows import as_stored, grouped, marks
from review_pipeline.warehouse.schema import Row

# The most urgent first. A case is "waiting" while the next move is Google's.
OpenKind = Literal["grave", "burst", "health", "disclosure", "case", "complaint", "backlog", "waiting"]
KINDS: Sequence[OpenKind] = get_args(OpenKind)

# A review that waits is listed by itself, or is backlog, which "Start from today" sets aside. It is listed if it is a
# complaint that was under a month old when first seen, a grave one under a year old, or either and edited since.
# A file may be from long before it was imported, so its reviews are listed only while it is that recent itself.
_WAITING = f"""
WITH waiting AS (
    SELECT t.place_id, t.review_id, t.version_id, t.kind, t.reviewed_at, e.observed_at AS edit_seen_at, t.is_complaint,
        (e.observed_at IS NOT NULL OR t.reviewed_at >= s.first_seen_at - INTERVAL '30 DAYS'
            OR (t.kind = 'grave' AND t.reviewed_at >= s.first_seen_at - INTERVAL '365 DAYS'))
        AND (f.pull_id IS NULL OR s.last_seen_at >= {{now}} - INTERVAL '30 DAYS'
            OR (t.kind = 'grave' AND s.last_seen_at >= {{now}} - INTERVAL '365 DAYS')) AS is_recent
    FROM (SELECT *, {IS_COMPLAINT} AS is_complaint FROM review_triage) AS t
    JOIN review_status AS s ON s.place_id = t.place_id AND s.review_id = t.review_id
    LEFT JOIN raw_pulls AS f ON f.place_id = s.place_id AND f.pull_id = s.last_seen_pull_id AND f.source = 'import'
    LEFT JOIN (
        SELECT place_id, version_id, MAX(observed_at) AS observed_at FROM review_events
        WHERE kind = 'edited' AND NOT is_backlog GROUP BY place_id, version_id
    ) AS e ON e.place_id = t.place_id AND e.version_id = t.version_id
    WHERE t.needs_reply AND t.kind <> 'burst' AND t.place_id IN ({{places}})
)"""
_WORDS = "r.review_rating, r.review_text, r.review_link, r.author_title"
_COMPLAINTS = f"""{_WAITING}
SELECT w.*, {_WORDS} FROM waiting AS w
JOIN parsed_reviews AS r ON r.place_id = w.place_id AND r.version_id = w.version_id
WHERE w.is_complaint ORDER BY w.reviewed_at, w.review_id"""
_BACKLOG = f"{_WAITING} SELECT place_id, review_id FROM waiting WHERE NOT (is_complaint AND is_recent)"
_DISCLOSURES = f"""
SELECT c.place_id, r.review_id, r.reviewed_at, r.owner_answer, r.owner_answered_at, {_WORDS} FROM reply_checks AS c
JOIN review_triage AS t ON t.place_id = c.place_id AND t.review_id = c.review_id
JOIN parsed_reviews AS r ON r.place_id = t.place_id AND r.version_id = t.version_id
WHERE c.finding = 'care' AND NOT c.is_cleared AND c.place_id IN ({{places}})"""
_ALARMS = """
SELECT place_id, alarm_id, kind, reviews, details FROM alarms
WHERE kind IN ('grave', 'burst') AND handled_at IS NULL AND place_id IN ({places})"""
_EVERY_ALARM = "SELECT alarm_id, kind, details FROM alarms WHERE place_id IN ({places})"
_IN_BURSTS = """
SELECT place_id, review_id FROM review_triage WHERE kind = 'burst' AND NOT is_dismissed AND place_id IN ({places})"""
_EDIT_MOVES_THE_DATE = timedelta(days=30)  # An edit seen later than this after the review's date has kept that date.
# An item is handled by the record that the inbox or the privacy list would write, so they always agree with the list.
MARKS = {ActionKind.DISMISSAL: "is_dismissed", ActionKind.CLEARANCE: "is_cleared", ActionKind.HANDLING: "is_handled"}


@dataclass(frozen=True)
class OpenItem:
    kind: OpenKind
    place_id: str  # Of the listing.
    id: str  # The same for as long as it is open, and for every reader.
    since: datetime | None
    state: str = ""  # Changes when the item does. Marking it as handled covers this state only.
    review_ids: Sequence[str] = ()
    review: SeenReview | None = None
    alarm: Grave | Burst | None = None
    case: Case | None = None
    health: Health | None = None
    grave_count: int = 0  # Among a backlog's complaints.

    @property
    def count(self) -> int:
        """What it adds to the total of its kind. A backlog counts its complaints."""
        return len(self.review_ids) if self.kind == "backlog" else 1

    @property
    def urgency(self) -> int:
        """1 for the most urgent."""
        return KINDS.index(self.kind) + 1


def read_open(
    view: View, business_ids: Collection[str] | None = None, health: Mapping[str, Health] | None = None
) -> list[OpenItem]:
    """What is open at the view's own businesses, or at some of them: the oldest first within each urgency.

    `health` spares reading it again.
    """
    directory = view.directory
    own = [key for key in directory.own if business_ids is None or key in business_ids]
    if not (place_ids := [each for key in own for each in directory.listings[key]]):
        return []
    if health is None:
        of_places = view.health(place_ids)
    else:
        of_places = {key: view.scope.screened_health(health[key]) for key in place_ids if key in health}
    cases, alarms = list_cases(view, place_ids), _select(view, _ALARMS, place_ids)
    items = [
        *_reviews(view, place_ids, alarms),
        *_bursts(view, alarms, cases),
        *_disclosures(view, place_ids),
        *_unhandled(view, [*_cases(cases, view.home.clock()), *_ill_health(of_places)]),
    ]
    return sorted(items, key=lambda item: (item.urgency, item.since or datetime.max.replace(tzinfo=UTC), item.id))


def first_of_each_kind(items: Sequence[OpenItem], most: int, most_complaints: int, now: datetime) -> list[OpenItem]:
    """The items that a short list shows. A recent alarm is among them, however many older items wait."""
    seen, chosen = Counter[str](), []
    for item in items:
        seen[item.kind] += 1
        is_new_alarm = item.alarm and item.alarm.raised_at >= as_stored(now) - STANDS_FOR
        if is_new_alarm or seen[item.kind] <= (most_complaints if item.kind == "complaint" else most):
            chosen.append(item)
    return chosen


def read_backlog(view: View, place_ids: Collection[str]) -> dict[str, list[str]]:
    """By listing, the ids of the reviews that wait for a reply, but are no item of the list and in no burst."""
    by_place = grouped(_select(view, _BACKLOG, place_ids), "place_id")
    return {place_id: [row["review_id"] for row in rows] for place_id, rows in by_place.items()}


def follow_link(view: View, place_id: str, wanted: str) -> tuple[str, str, Alarm | None]:
    """The listing and the item id that a link means now, which a merge changes, and its alarm, handled or not."""
    listing_id = Merges(view.archive).successor(place_id)
    alarms = {row["alarm_id"]: row for row in _select(view, _EVERY_ALARM, [listing_id])}
    for key in ("health", "backlog", *alarms):
        if item_id(key, place_id) == wanted:
            alarm = alarm_of(row) if (row := alarms.get(key)) else None
            return listing_id, item_id(key, listing_id), alarm
    raise NotFound("There is no such item. An alarm goes if later checks do not bear it out.")


def item_id(*parts: str) -> str:
    return short_hash(parts, 10)


def _digest(*parts: object) -> str:
    return short_hash(parts, 24)


def _select(view: View, sql: str, place_ids: Collection[str]) -> list[Row]:
    now = f"CAST('{as_stored(view.home.clock())}' AS TIMESTAMP)"
    return view.warehouse.select(sql.format(places=marks(place_ids), now=now), [*map(view.require, place_ids)])


def _about(row: Row, kind: OpenKind, since: datetime, state: str) -> OpenItem:
    """An item about one review. A complaint that turns out to be grave keeps its id."""
    words = {name: row[name] for name in ("review_text", "review_link", "author_title")}
    review = SeenReview(row["review_id"], row["reviewed_at"], int(row["review_rating"]), since, **words)
    key = item_id("reply" if kind == "disclosure" else "review", row["place_id"], review.review_id)
    return OpenItem(kind, row["place_id"], key, since.replace(tzinfo=UTC), state, [review.review_id], review)


def _reviews(view: View, place_ids: Sequence[str], alarms: Sequence[Row]) -> Iterator[OpenItem]:
    graves = {
        (row["place_id"], *json.loads(row["reviews"])): row["details"] for row in alarms if row["kind"] == "grave"
    }
    complaints = _select(view, _COMPLAINTS, place_ids)
    for row in (row for row in complaints if row["is_recent"]):
        written, edit_seen = row["reviewed_at"], row["edit_seen_at"]
        since = edit_seen if edit_seen and edit_seen - written > _EDIT_MOVES_THE_DATE else written
        item = _about(row, "grave" if row["kind"] == "grave" else "complaint", since, row["version_id"])
        details = graves.get((row["place_id"], row["review_id"]))
        yield replace(item, alarm=CODECS["grave"].validate_json(details)) if details else item
    for place_id, rows in grouped((row for row in complaints if not row["is_recent"]), "place_id").items():
        ids, since = [row["review_id"] for row in rows], rows[0]["reviewed_at"].replace(tzinfo=UTC)
        grave_count = sum(row["kind"] == "grave" for row in rows)
        yield OpenItem(
            "backlog", place_id, item_id("backlog", place_id), since, review_ids=ids, grave_count=grave_count
        )


def _bursts(view: View, alarms: Sequence[Row], cases: Sequence[Case]) -> Iterator[OpenItem]:
    """A burst is open while one of its reviews is still there, in no case, and not dismissed. A reply is no report."""
    if not (bursts := [row for row in alarms if row["kind"] == "burst"]):
        return
    undismissed = grouped(_select(view, _IN_BURSTS, {row["place_id"] for row in bursts}), "place_id")
    for row in bursts:
        place_id, burst = row["place_id"], CODECS["burst"].validate_json(row["details"])
        reported = taken_reviews([case for case in cases if case.place_id == place_id], Kind.REPORT)
        unreported = {each["review_id"] for each in undismissed[place_id]} - reported.keys()
        if ids := [review.review_id for review in burst.reviews if review.review_id in unreported]:
            key, since = item_id(row["alarm_id"], place_id), burst.reviews[0].reviewed_at.replace(tzinfo=UTC)
            yield OpenItem("burst", place_id, key, since, _digest(ids), ids, alarm=burst)


def _disclosures(view: View, place_ids: Sequence[str]) -> Iterator[OpenItem]:
    for row in _select(view, _DISCLOSURES, place_ids):
        yield _about(row, "disclosure", row["owner_answered_at"] or row["reviewed_at"], _digest(row["owner_answer"]))


def _cases(cases: Sequence[Case], now: datetime) -> Iterator[OpenItem]:
    for case in cases:
        if case.is_waiting or (case.is_refused and case.may_appeal):
            kind: OpenKind = "waiting" if case.status in AT_GOOGLE and not case.is_overdue(now) else "case"
            state = _digest(kind, case.status.value, case.due_at and case.due_at.timestamp())
            ids = [item.review.review_id for item in case.items]
            yield OpenItem(kind, case.place_id, item_id("case", case.case_id), case.opened_at, state, ids, case=case)


def _ill_health(of_places: Mapping[str, Health]) -> Iterator[OpenItem]:
    """An item for each place that is not fine. Stopped checks concern the whole home, so they get only one."""
    unwell = {place_id: health for place_id, health in of_places.items() if not health.is_fine}
    stopped = sorted((len(of.text), place_id) for place_id, of in unwell.items() if of.state in SCHEDULE_FAULTS)
    for place_id in unwell.keys() - {place_id for _, place_id in stopped[1:]}:
        health = unwell[place_id]
        state = _digest(health.state.value, str(health.cause), health.since and health.since.timestamp())
        yield OpenItem("health", place_id, item_id("health", place_id), health.since, state, health=health)


def _unhandled(view: View, items: Sequence[OpenItem]) -> Iterator[OpenItem]:
    """Leaves out the cases and troubles that were marked as handled. No table holds that, as none holds health."""
    if items:
        actions = UserActions(view.archive)
        for item in items:
            facts = (action.facts for action in actions.of(item.place_id, ActionKind.HANDLING))
            marked = [each["is_handled"] for each in facts if (each["item"], each["state"]) == (item.id, item.state)]
            if marked[-1:] != [True]:
                yield item
