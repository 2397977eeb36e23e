"""Keeps the tables in step with their inputs, then has the report and alerts made. It never buys a pull."""

import time
from collections.abc import Iterator, Mapping, Sequence
from datetime import timedelta
from typing import Any

import dagster as dg
from pydantic import BaseModel

from review_pipeline.archive.orders import open_orders, orders_folder
from review_pipeline.archive.pulls import pull_paths
from review_pipeline.defs.assets import NEVER_BUY, ONLY_COLLECT
from review_pipeline.defs.partitions import range_tags, register_places
from review_pipeline.defs.runs import PIPELINE_JOB, REPORT_JOB, is_busy, latest_run
from review_pipeline.derive.staleness import Work, batches, find_work
from review_pipeline.derive.windows import fingerprint
from review_pipeline.errors import UserError
from review_pipeline.home import Home
from review_pipeline.pipeline.workspace import Workspace

_TICK_SECONDS = 30  # Dagster gives a tick a minute; places that are not reached wait for the next.
# Before each new try at work that will not finish, such as texts that wait for budget.
_PAUSES = [timedelta(0), timedelta(minutes=10), timedelta(hours=1), timedelta(hours=24)]


class Backoff(BaseModel):
    inputs: str = ""
    attempts: int = 0
    next_try: float = 0
    is_settled: bool = False

    def note_attempt(self, now: float) -> None:
        self.next_try = now + _PAUSES[min(self.attempts, len(_PAUSES) - 1)].total_seconds()
        self.attempts += 1


class Cursor(BaseModel):
    places: dict[str, Backoff] = {}
    report: Backoff = Backoff()


def build_sensor(home: Home, jobs: Sequence[Any]) -> dg.SensorDefinition:
    @dg.sensor(jobs=jobs, minimum_interval_seconds=30, default_status=dg.DefaultSensorStatus.RUNNING)
    def catch_up(context: dg.SensorEvaluationContext) -> dg.SensorResult | dg.SkipReason:
        """Runs the partitions whose inputs changed, and the report once they have settled. Never buys a pull."""
        cursor = Cursor.model_validate_json(context.cursor or "{}")
        try:
            workspace = Workspace.create(Home(home.root))
            place_ids = register_places(context.instance, workspace)
            if is_busy(context.instance, workspace):
                return dg.SkipReason("Runs are under way.")
            due = _due_places(workspace, place_ids, cursor)
            requests = list(_catch_up_requests(workspace, place_ids, due, cursor))
        except UserError as error:
            return dg.SkipReason(str(error))
        is_settled = not any(_is_due(cursor.places[place_id], workspace) for place_id in due)
        if not requests and is_settled and _report_is_due(context.instance, workspace, cursor):
            requests = [dg.RunRequest(job_name=REPORT_JOB)]
        return dg.SensorResult(requests, cursor=cursor.model_dump_json(exclude_defaults=True))

    return catch_up


def _is_due(progress: Backoff, workspace: Workspace) -> bool:
    return not progress.is_settled and progress.next_try <= workspace.clock().timestamp()


def _due_places(workspace: Workspace, place_ids: Sequence[str], cursor: Cursor) -> set[str]:
    """From file names and settings alone, so that an idle tick wakes no warehouse."""
    home, settings = workspace.home, workspace.settings
    shared = fingerprint(
        settings.model_dump(exclude={"places"}),
        home.keywords_file.read_bytes(),
        home.aspects_file.read_bytes(),
        workspace.warehouse.identity,
        workspace.calendar.week_of(workspace.clock()),
    )
    for place_id in place_ids:
        files = [*pull_paths(workspace.archive, place_id), *workspace.archive.names(orders_folder(place_id))]
        inputs = fingerprint(shared, settings.tracked.get(place_id), files)
        if cursor.places.get(place_id, Backoff()).inputs != inputs:
            cursor.places[place_id] = Backoff(inputs=inputs)
    return {place_id for place_id in place_ids if _is_due(cursor.places[place_id], workspace)}


def _catch_up_requests(
    workspace: Workspace, place_ids: Sequence[str], due: set[str], cursor: Cursor
) -> Iterator[dg.RunRequest]:
    deadline = time.monotonic() + _TICK_SECONDS
    for batch in batches(place_ids, only=due):
        if time.monotonic() > deadline:
            return
        runs = find_work(workspace, batch)
        uncollected = [place_id for place_id in batch if _has_open_order(workspace, place_id)]
        stale = {*uncollected, *(place_id for work in runs for place_id in work.place_ids)}
        for place_id in batch:
            if place_id in stale:
                cursor.places[place_id].note_attempt(workspace.clock().timestamp())
            else:
                cursor.places[place_id].is_settled = True
        yield from (_request(work, NEVER_BUY) for work in runs)
        week = workspace.calendar.week_of(workspace.clock())
        yield from (_request(Work((p,), week, week, frozenset({"raw_pulls"})), ONLY_COLLECT) for p in uncollected)


def _has_open_order(workspace: Workspace, place_id: str) -> bool:
    """Its result is paid for, and would expire long before the next Friday."""
    is_pulled = place_id in workspace.settings.tracked and not workspace.settings.offline
    return is_pulled and bool(open_orders(workspace.archive, place_id))


def _request(work: Work, config: Mapping[str, Any]) -> dg.RunRequest:
    return dg.RunRequest(
        job_name=PIPELINE_JOB,
        asset_selection=[dg.AssetKey(name) for name in sorted(work.assets)],
        tags=range_tags(work.place_ids, work.first_week, work.last_week),
        run_config=config if "raw_pulls" in work.assets else None,
    )


def _report_is_due(instance: dg.DagsterInstance, workspace: Workspace, cursor: Cursor) -> bool:
    """After any other run; and again, ever more rarely, while it fails, so that an unsent alert is retried."""
    run = latest_run(instance)
    if run is None or (run.job_name == REPORT_JOB and run.is_success):
        return False
    if run.job_name != REPORT_JOB and cursor.report.inputs != run.run_id:
        cursor.report = Backoff(inputs=run.run_id, attempts=1)
    if is_due := _is_due(cursor.report, workspace):
        cursor.report.note_attempt(workspace.clock().timestamp())
    return is_due
