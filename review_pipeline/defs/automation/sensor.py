"""Keeps the tables in step with their inputs, makes up a Friday pull that failed, then has the report made."""

import time
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import date, datetime, timedelta
from typing import Any

import dagster as dg
from pydantic import BaseModel

from review_pipeline.actions.erasing import finish_erasures
from review_pipeline.archive.blocked_attempts import blocked_attempts_folder
from review_pipeline.archive.erasures import Progress
from review_pipeline.archive.merges import MERGES_FOLDER, Merges
from review_pipeline.archive.mirror import Mirror
from review_pipeline.archive.orders import open_orders, orders_folder
from review_pipeline.archive.probes import recent_troubles
from review_pipeline.archive.pulls import pulls_folder
from review_pipeline.archive.store import Archive
from review_pipeline.archive.user_actions import USER_ACTIONS_FOLDER
from review_pipeline.common.errors import UserError
from review_pipeline.config.home import Home
from review_pipeline.defs.automation.schedule import pull_request
from review_pipeline.defs.automation.status import SCHEDULE_NAME, record_whether_stopped, switched_off
from review_pipeline.defs.automation.watch import build_watch_job
from review_pipeline.defs.automation.work import CatchUp, Work, batches
from review_pipeline.defs.layout import Layout
from review_pipeline.defs.partitions import register_places
from review_pipeline.defs.runs import REPORT_JOB, WATCH_JOB, OurRuns
from review_pipeline.derive.fingerprints import code_version, fingerprint
from review_pipeline.ingest.due import next_purchase
from review_pipeline.outputs.messages.fatal_errors import check_home_or_alert
from review_pipeline.queries.backup import backup_inputs
from review_pipeline.queries.health import read_health
from review_pipeline.queries.next_due import next_round_at
from review_pipeline.queries.schedule import schedule_fault
from review_pipeline.text.lists.presets import with_preset_lists
from review_pipeline.warehouse import tables

_TICK_SECONDS = 30  # Dagster gives a tick a minute; places that are not reached wait for the next.
# The pause before each new try at work that will not finish, such as texts that wait for budget.
_PAUSES = [timedelta(0), timedelta(minutes=10), timedelta(hours=1), timedelta(hours=24)]
_SCHEDULES_TURN = timedelta(minutes=15)  # How long after the close the sensor leaves buying to the schedule.
_ASK_AGAIN = timedelta(hours=1)  # The wait after a purchase that changed no file, as with the hourly timer.
_OF_RUNS = {"reviews_recorder", "reviews_outscraper"}
_TIME_TO_EDIT = timedelta(minutes=10)  # Broken settings are told only once the file has been left alone this long.
# How many places' files an idle tick lists. On an object store, each costs three requests.
_LISTED_IN_A_FOLDER, _LISTED_IN_A_STORE = 25, 2


class Backoff(BaseModel):
    inputs: str = ""
    attempts: int = 0
    next_try: float = 0
    is_settled: bool = False

    def is_due(self, now: float) -> bool:
        return not self.is_settled and self.next_try <= now

    def note_attempt(self, now: float) -> None:
        self.next_try = now + _PAUSES[min(self.attempts, len(_PAUSES) - 1)].total_seconds()
        self.attempts += 1


class PlaceCursor(Backoff):
    tracked_since: datetime | None = None  # When the sensor first saw it in the settings, which do not say.
    purchase_at: datetime | None = None  # What `next_purchase` last answered, so that an idle tick replays nothing.
    unwatched_days: list[date] = []  # Days on which the daily watch fell short, which only the report shows.


class Cursor(BaseModel):
    places: dict[str, PlaceCursor] = {}
    report: Backoff = Backoff()
    shared_inputs: str = ""  # The fingerprint of the last round's inputs.
    round_began_at: datetime | None = None
    next_round_at: datetime | None = None  # Worked out once that round has ended.
    all_listed_for: str = ""  # The fingerprint from when every place's files were last listed.
    next_turn: int = 0
    next_erasure_try: float = 0

    def forget_inputs(self) -> None:
        """Makes the next tick examine every place and then run a round, as if everything had changed."""
        self.shared_inputs = self.all_listed_for = ""
        self.round_began_at = self.next_round_at = None
        for place in self.places.values():
            place.inputs = ""


def build_sensor(
    layout: Layout, jobs: Sequence[Any], asset_keys: Collection[dg.AssetKey], resources: Mapping[str, Any]
) -> dg.SensorDefinition:
    jobs = [*jobs, build_watch_job(resources)]

    @dg.sensor(
        jobs=jobs,
        minimum_interval_seconds=30,
        default_status=dg.DefaultSensorStatus.RUNNING,
        description=(
            "Runs whatever is out of date or red, then the report and the messages. It buys only a pull that failed, "
            "was missed or was held back, and the daily watch."
        ),
    )
    def catch_up(context: dg.SensorEvaluationContext) -> dg.SensorResult | dg.SkipReason:
        cursor, origin = Cursor.model_validate_json(context.cursor or "{}"), context.code_location_origin
        runs = OurRuns(context.instance, asset_keys, origin.location_name if origin else None)
        try:
            _check_settings(layout.home)
            # Built only now, since Dagster would fail the tick on broken settings before the owner is alerted.
            with dg.build_resources(
                {key: resources[key] for key in resources.keys() - _OF_RUNS}, context.instance
            ) as built:
                current = replace(layout, home=built.reviews_home)
                return _tick(CatchUp(current, context.instance, built.reviews_mirror, built.reviews_text), runs, cursor)
        except UserError as error:
            return dg.SkipReason(str(error))

    return catch_up


def _tick(catch_up: CatchUp, runs: OurRuns, cursor: Cursor) -> dg.SensorResult | dg.SkipReason:
    home, mirror = catch_up.layout.home, catch_up.mirror
    record_whether_stopped(home, catch_up.instance)
    place_ids = register_places(catch_up.instance, home.settings, mirror.archive)
    if runs.are_under_way(mirror.archive.locks):
        return dg.SkipReason("Runs are under way.")
    _finish_erasures(home, mirror, cursor)
    if _is_round_due_by_time(home, mirror.archive, place_ids, cursor):
        cursor.forget_inputs()
    now, shared = home.clock().timestamp(), _shared_inputs(home, mirror)
    # What an owner does changes the report, but makes no place due.
    of_report = fingerprint(shared, mirror.archive.names(USER_ACTIONS_FOLDER))
    _note_changes(home, mirror.archive, _places_to_list(catch_up, place_ids, of_report, cursor), shared, cursor)
    due = {place_id for place_id in place_ids if cursor.places[place_id].is_due(now)}
    deadline = time.monotonic() + _TICK_SECONDS
    requests = list(_catch_up_requests(catch_up, place_ids, due, cursor, deadline))
    requests = requests or list(_purchases(catch_up, cursor, deadline))
    is_settled = not any(cursor.places[place_id].is_due(now) for place_id in due)
    unwatched = [place.unwatched_days for place in cursor.places.values()]
    of_round = fingerprint(of_report, backup_inputs(home), unwatched)
    if not requests and is_settled and _report_is_due(runs.latest(), of_round, now, cursor):
        requests = [catch_up.report_request(is_healthy=all(cursor.places[each].is_settled for each in place_ids))]
        cursor.round_began_at, cursor.next_round_at = home.clock(), None
    return dg.SensorResult(requests, cursor=cursor.model_dump_json(exclude_defaults=True))


def _finish_erasures(home: Home, mirror: Mirror, cursor: Cursor) -> None:
    """Takes up an erasure that was cut off. One that fails shows as unfinished, and is tried again after a pause."""
    if (now := home.clock().timestamp()) >= cursor.next_erasure_try:
        outcome = finish_erasures(home, mirror, looks_for_old_copies=False)
        cursor.next_erasure_try = now + _PAUSES[1].total_seconds() if outcome.errors else 0
        if outcome.has_emptied_tables:
            cursor.forget_inputs()


def _check_settings(loaded: Home) -> None:
    if check_home_or_alert(Home(loaded.root), time_to_edit=_TIME_TO_EDIT).warehouse != loaded.settings.warehouse:
        raise UserError("The setting warehouse has changed. Reload the definitions, or restart `review-pipeline ui`.")


def _is_round_due_by_time(home: Home, archive: Archive, place_ids: Sequence[str], cursor: Cursor) -> bool:
    if not (since := cursor.round_began_at):
        return False
    if not cursor.next_round_at:
        is_work_left = not all(cursor.places[each].is_settled for each in place_ids if each in cursor.places)
        health = read_health(home, archive, place_ids)
        cursor.next_round_at = next_round_at(home, archive, health, since, is_work_left=is_work_left)
    return not since <= home.clock() < cursor.next_round_at


def _shared_inputs(home: Home, mirror: Mirror) -> str:
    return fingerprint(
        home.settings.model_dump(exclude={"places"}),
        [file.exists() and file.read_bytes() for file in with_preset_lists(home.keywords_file, home.aspects_file)],
        home.people_file.exists() and home.people_file.read_bytes(),
        mirror.warehouse.identity,
        schedule_fault(home, mirror.archive.locks),
        mirror.archive.names(MERGES_FOLDER),
        Progress(mirror.archive).erasure_ids,
        [code_version(table) for table in tables.PUBLIC],
    )


def _places_to_list(catch_up: CatchUp, place_ids: Sequence[str], inputs: str, cursor: Cursor) -> Sequence[str]:
    """The places whose files this tick lists: all after a run or a change of settings, else a few in turn."""
    chosen = [catch_up.layout.home.settings.inputs_of(place_id) for place_id in place_ids]
    state = fingerprint(inputs, place_ids, chosen, catch_up.instance.get_run_ids(limit=1))
    if cursor.all_listed_for != state:
        cursor.all_listed_for = state
        return place_ids
    first = cursor.next_turn if cursor.next_turn < len(place_ids) else 0
    cursor.next_turn = first + (_LISTED_IN_A_FOLDER if catch_up.mirror.archive.local_root else _LISTED_IN_A_STORE)
    return place_ids[first : cursor.next_turn]


def _note_changes(home: Home, archive: Archive, place_ids: Sequence[str], shared: str, cursor: Cursor) -> None:
    """Resets the cursor of each changed place. It reads only file names and settings, so no warehouse wakes."""
    merges = Merges(archive)
    for place_id in place_ids:
        folders = [
            orders_folder(place_id),
            blocked_attempts_folder(place_id),
            *map(pulls_folder, merges.family(place_id)),
        ]
        inputs = fingerprint(shared, home.settings.inputs_of(place_id), list(map(archive.names, folders)))
        if (before := cursor.places.get(place_id, PlaceCursor())).inputs != inputs:
            since = (before.tracked_since or home.clock()) if place_id in home.settings.tracked else None
            cursor.places[place_id] = PlaceCursor(inputs=inputs, tracked_since=since, purchase_at=home.clock())
        if home.settings.daily_watch:
            today = home.settings.calendar.day_of(home.clock())
            cursor.places[place_id].unwatched_days = list(recent_troubles(archive, place_id, today))


def _catch_up_requests(
    catch_up: CatchUp, place_ids: Sequence[str], due: set[str], cursor: Cursor, deadline: float
) -> Iterator[dg.RunRequest]:
    for batch in batches(place_ids, only=due):
        if time.monotonic() > deadline:
            return
        runs = catch_up.find_work(batch)
        stale = {place_id for work in runs for place_id in work.place_ids}
        for place_id in batch:
            if place_id in stale:
                cursor.places[place_id].note_attempt(catch_up.layout.home.clock().timestamp())
            else:
                cursor.places[place_id].is_settled = True
        yield from map(catch_up.request, runs)


def _purchases(catch_up: CatchUp, cursor: Cursor, deadline: float) -> Iterator[dg.RunRequest]:
    """Requests a run for each place that is due a pull, and one for all that are due the daily watch."""
    home, archive = catch_up.layout.home, catch_up.mirror.archive
    now, calendar, is_watch_due = home.clock(), home.settings.calendar, False
    waiting = {p: place for p, place in cursor.places.items() if place.purchase_at and place.purchase_at <= now}
    may_buy = bool(waiting) and SCHEDULE_NAME not in switched_off(catch_up.instance)  # Stopped, it buys nothing.
    for place_id, place in waiting.items():
        if time.monotonic() > deadline:
            break
        due = next_purchase(home, archive, place_id, tracked_since=place.tracked_since)
        at = due.at if due else None
        if at and due and due.kind != "retry":  # A retry means that the schedule has had its turn.
            at = max(at, calendar.last_close(now) + _SCHEDULES_TURN)
        place.purchase_at = at
        if not (due and at and at <= now):
            continue
        place.purchase_at = now + _ASK_AGAIN
        if may_buy and due.kind == "watch":
            is_watch_due = True
        elif may_buy:
            yield pull_request(calendar, archive, catch_up.directory, place_id, now, is_first_try=False)
        elif open_orders(archive, place_id):
            week = calendar.week_of(now)
            yield catch_up.request(Work((place_id,), week, week, frozenset({"raw_pulls"})), collect=True)
    if is_watch_due:
        yield dg.RunRequest(job_name=WATCH_JOB)


def _report_is_due(latest: dg.DagsterRun | None, shared: str, now: float, cursor: Cursor) -> bool:
    """Whether to run a round: after another run or a change of settings, and with backoff while it fails."""
    if latest is None:
        return False
    if shared != cursor.shared_inputs or (latest.job_name != REPORT_JOB and cursor.report.inputs != latest.run_id):
        cursor.report, cursor.shared_inputs = Backoff(inputs=latest.run_id, attempts=1), shared
    elif latest.job_name == REPORT_JOB and latest.is_success:
        return False
    if is_due := cursor.report.is_due(now):
        cursor.report.note_attempt(now)
    return is_due
