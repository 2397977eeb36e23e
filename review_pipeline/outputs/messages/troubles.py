"""The items that are about pulls, health and the website, rather than reviews."""

from collections.abc import Container, Iterator, Mapping, Sequence
from datetime import UTC, date, datetime
from textwrap import shorten

from review_pipeline.archive.user_actions import UserActions
from review_pipeline.common.problems import for_owner
from review_pipeline.config.home import Home
from review_pipeline.outputs.formats import health_line
from review_pipeline.outputs.messages.items import BUDGET, EMPTIED, FAILED, NOTES, UNWELL, Item
from review_pipeline.queries.pull_messages import read_pull_messages
from review_pipeline.queries.scope import Scope
from review_pipeline.queries.showcase import read_showcase
from review_pipeline.queries.view import View
from review_pipeline.reviews.health import SCHEDULE_FAULTS, Health, State
from review_pipeline.reviews.history import SHORT
from review_pipeline.reviews.incidents import Incident
from review_pipeline.reviews.models import Outcome
from review_pipeline.reviews.sites import is_google
from review_pipeline.reviews.user_actions import ActionKind
from review_pipeline.reviews.weeks import Calendar
from review_pipeline.warehouse import tables
from review_pipeline.warehouse.base import Warehouse
from review_pipeline.warehouse.schema import Row, Slice

_OF_STATE = {State.EMPTIED: EMPTIED, State.FAILING: FAILED, State.MOVED: FAILED, State.HELD_BACK: BUDGET}
_URGENT = (State.EMPTIED, State.OVERDUE)
_NOT_FAILURES = (None, SHORT, Outcome.INTERRUPTED)
_DROPPED = "A review that you picked for your website has dropped out. If you pasted a copy there, paste it again."


def failure_items(
    warehouse: Warehouse, calendar: Calendar, pulls: Sequence[Row], incidents: Sequence[Incident]
) -> Iterator[Item]:
    """Items for the failures among `pulls`, which are oldest first. Advice goes once a later check has worked."""
    where = Slice({"pull_id": [row["pull_id"] for row in pulls]})
    found = warehouse.read_rows(tables.RAW_PULLS, where, ["pull_id", "source"])
    bought = {row["pull_id"] for row in found if row["source"] == "api"}
    failed = [row for row in pulls if row["pull_id"] in bought and row["fault"] not in _NOT_FAILURES]
    worked_at = {
        row["place_id"]: row["observed_at"]
        for row in pulls
        if row["pull_id"] in bought and row["fault"] in (None, SHORT)
    }
    lasting = [row["pull_id"] for row in failed if row["observed_at"] >= worked_at.get(row["place_id"], datetime.min)]
    messages = {row["pull_id"]: "A check failed, and a later one worked." for row in failed}
    messages |= {pull_id: text or "No answer." for pull_id, text in read_pull_messages(warehouse, lasting).items()}

    def week_of(row: Row) -> date:
        return calendar.week_of(row["observed_at"].replace(tzinfo=UTC))

    outages = {incident.week: incident for incident in incidents if incident.kind == "outage"}
    for week, outage in outages.items():
        cause = next((messages[r["pull_id"]] for r in failed if week_of(r) == week and is_google(r["place_id"])), "")
        line = f"Source outage: the pulls of {len(outage.counts)} places failed or fell short in the week of {week}."
        line = f"{line} No review counts as removed for it. {cause}".strip()
        yield Item([f"outage {week}"], FAILED, line=line, at=outage.observed_at.replace(tzinfo=None))
    for row in failed:
        if week_of(row) not in outages or not is_google(row["place_id"]):
            key, line = f"{row['fault']} {row['place_id']} {week_of(row)}", shorten(messages[row["pull_id"]], 400)
            yield Item([key], FAILED, row["place_id"], line, at=row["observed_at"])


def dropped_pick_items(view: View) -> Iterator[Item]:
    """An item for each pick that is left out, in one Friday message, since a pasted copy goes on showing it."""
    actions = UserActions(view.archive)
    for place_id in filter(view.directory.own_on_google.__contains__, actions.places_with(ActionKind.PICK)):
        for pick in (each for each in read_showcase(view, place_id, actions).picks if each.problem):
            key, path = f"dropped {pick.action.action_id}", f"/showcase/{place_id}"
            yield Item([key], NOTES, place_id, _DROPPED, path=path, is_quiet=True, is_once=True)


def health_items(home: Home, scope: Scope, health: Mapping[str, Health], in_outage: Container[str]) -> Iterator[Item]:
    """Items for ill health. A lasting trouble recurs each week, the budget's each month, and a fixed one never."""
    calendar = home.settings.calendar
    week, month = calendar.week_of(home.clock()), f"{home.clock().astimezone(calendar.zone):%Y-%m}"
    screened = {p: scope.screened_health(health[p]) for p in filter(scope.holds, home.settings.tracked)}
    if unscheduled := [of for of in screened.values() if of.state in SCHEDULE_FAULTS]:
        # It is the home's trouble, so it is one item, with the least that is about any one place.
        of = min(unscheduled, key=lambda each: len(each.text))
        yield Item([f"{of.state} {of.since} {week}"], UNWELL, line=for_owner(of.text), is_urgent=True)
    for place_id, of in screened.items():
        keys = {
            State.EMPTIED: f"emptied {place_id} {of.cause}",
            State.HELD_BACK: f"budget {place_id} {month}",
            State.NEVER_PULLED: f"never pulled {place_id}",
        }
        if of.state not in (State.FINE, *SCHEDULE_FAULTS) and not (of.state is State.FAILING and place_id in in_outage):
            key = keys.get(of.state, f"{of.cause or of.state} {place_id} {week}")
            # An overdue place has had no round, and so no Friday message to wait for.
            section, is_urgent = _OF_STATE.get(of.state, UNWELL), health[place_id].state in _URGENT
            # A client whose data is from this week hears of it only if it lasts until Friday.
            is_quiet = bool(scope.group and of.state is State.OVERDUE and of.overdue_at and not of.is_stale)
            line = for_owner(health_line(of, calendar.zone))
            yield Item([key], section, place_id, line, is_quiet=is_quiet, is_urgent=is_urgent)
        if of.misdated:
            yield Item([f"clock {place_id} {of.misdated}"], UNWELL, place_id, of.notes[-1])
        for number, note in enumerate(of.notes[: -1 if of.misdated else None]):
            yield Item(
                [f"note {place_id} {week} {number}"], NOTES, place_id, shorten(for_owner(note), 400), is_quiet=True
            )
