"""Keeps the tables in step with their inputs, then has the report and alerts made. It never buys a pull."""

import time
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from datetime import timedelta
from typing import Any

import dagster as dg
from pydantic import BaseModel

from review_pipeline.archive.mirror import Mirror
from review_pipeline.archive.orders import open_orders, orders_folder
from review_pipeline.archive.pulls import pull_paths
from review_pipeline.defs.automation.work import CatchUp, Work, batches
from review_pipeline.defs.layout import Layout
from review_pipeline.defs.partitions import register_places
from review_pipeline.defs.runs import REPORT_JOB, OurRuns
from review_pipeline.derive.fingerprints import code_version, fingerprint
from review_pipeline.errors import UserError
from review_pipeline.home import Home
from review_pipeline.warehouse import tables

_TICK_SECONDS = 30  # Dagster gives a tick a minute; places that are not reached wait for the next.
# Before each new try at work that will not finish, such as texts that wait for budget.
_PAUSES = [timedelta(0), timedelta(minutes=10), timedelta(hours=1), timedelta(hours=24)]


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


class Cursor(BaseModel):
    places: dict[str, Backoff] = {}
    report: Backoff = Backoff()
    shared_inputs: str = ""  # As the last report had them.


def build_sensor(layout: Layout, jobs: Sequence[Any], asset_keys: Collection[dg.AssetKey]) -> dg.SensorDefinition:
    @dg.sensor(
        jobs=jobs,
        minimum_interval_seconds=30,
        default_status=dg.DefaultSensorStatus.RUNNING,
        required_resource_keys={"reviews_home", "reviews_mirror", "reviews_text"},
    )
    def catch_up(context: dg.SensorEvaluationContext) -> dg.SensorResult | dg.SkipReason:
        """Runs the partitions whose inputs changed, and the report once they have settled. Never buys a pull."""
        cursor, origin = Cursor.model_validate_json(context.cursor or "{}"), context.code_location_origin
        runs = OurRuns(context.instance, asset_keys, origin.location_name if origin else None)
        try:
            _refuse_outdated(layout.home)
            home, mirror = context.resources.reviews_home, context.resources.reviews_mirror
            place_ids = register_places(context.instance, home.settings, mirror.archive)
            if runs.are_under_way(mirror.archive.locks):
                return dg.SkipReason("Runs are under way.")
            now, shared = home.clock().timestamp(), _shared_inputs(home, mirror)
            due = _due_places(home, mirror, place_ids, shared, cursor)
            work = CatchUp(replace(layout, home=home), context.instance, mirror, context.resources.reviews_text)
            requests = list(_catch_up_requests(work, place_ids, due, cursor))
        except UserError as error:
            return dg.SkipReason(str(error))
        is_settled = not any(cursor.places[place_id].is_due(now) for place_id in due)
        if not requests and is_settled and _report_is_due(runs.latest(), shared, now, cursor):
            requests = [dg.RunRequest(job_name=REPORT_JOB)]
        return dg.SensorResult(requests, cursor=cursor.model_dump_json(exclude_defaults=True))

    return catch_up


def _refuse_outdated(loaded: Home) -> None:
    if loaded.reread().settings.warehouse != loaded.settings.warehouse:
        raise UserError("The setting warehouse has changed. Reload the definitions, or restart `review-pipeline ui`.")


def _shared_inputs(home: Home, mirror: Mirror) -> str:
    return fingerprint(
        home.settings.model_dump(exclude={"places"}),
        home.keywords_file.read_bytes(),
        home.aspects_file.read_bytes(),
        mirror.warehouse.identity,
        home.settings.calendar.week_of(home.clock()),
        [code_version(table) for table in tables.PUBLIC],
    )


def _due_places(home: Home, mirror: Mirror, place_ids: Sequence[str], shared: str, cursor: Cursor) -> set[str]:
    """From file names and settings alone, so that an idle tick wakes no warehouse."""
    for place_id in place_ids:
        files = [*pull_paths(mirror.archive, place_id), *mirror.archive.names(orders_folder(place_id))]
        inputs = fingerprint(shared, home.settings.tracked.get(place_id), files)
        if cursor.places.get(place_id, Backoff()).inputs != inputs:
            cursor.places[place_id] = Backoff(inputs=inputs)
    return {place_id for place_id in place_ids if cursor.places[place_id].is_due(home.clock().timestamp())}


def _catch_up_requests(
    catch_up: CatchUp, place_ids: Sequence[str], due: set[str], cursor: Cursor
) -> Iterator[dg.RunRequest]:
    home, deadline = catch_up.layout.home, time.monotonic() + _TICK_SECONDS
    settings, week = home.settings, home.settings.calendar.week_of(home.clock())
    for batch in batches(place_ids, only=due):
        if time.monotonic() > deadline:
            return
        runs = catch_up.find_work(batch)
        # An open order's result is paid for, and would expire long before the next Friday.
        pulled = [place_id for place_id in batch if place_id in settings.tracked and not settings.offline]
        uncollected = [place_id for place_id in pulled if open_orders(catch_up.mirror.archive, place_id)]
        stale = {*uncollected, *(place_id for work in runs for place_id in work.place_ids)}
        for place_id in batch:
            if place_id in stale:
                cursor.places[place_id].note_attempt(home.clock().timestamp())
            else:
                cursor.places[place_id].is_settled = True
        yield from map(catch_up.request, runs)
        for place_id in uncollected:
            yield catch_up.request(Work((place_id,), week, week, frozenset({"raw_pulls"})), collect=True)


def _report_is_due(latest: dg.DagsterRun | None, shared: str, now: float, cursor: Cursor) -> bool:
    """After any other run or a change of settings; and again, ever more rarely, while it fails."""
    if latest is None:
        return False
    if shared != cursor.shared_inputs or (latest.job_name != REPORT_JOB and cursor.report.inputs != latest.run_id):
        cursor.report, cursor.shared_inputs = Backoff(inputs=latest.run_id, attempts=1), shared
    elif latest.job_name == REPORT_JOB and latest.is_success:
        return False
    if is_due := cursor.report.is_due(now):
        cursor.report.note_attempt(now)
    return is_due
