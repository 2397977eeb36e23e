"""Which runs are under way. A killed run would look so for ever, so each holds a lock while it lives."""

import time

import dagster as dg

from review_pipeline.pipeline.workspace import Workspace

PIPELINE_JOB, REPORT_JOB = "review_pipeline", "report_round"
COMMAND_LOCK = "command line"
_START_UP_SECONDS = 60  # A run takes its lock a moment after it counts as started.
_UNFINISHED = [
    dg.DagsterRunStatus.QUEUED,
    dg.DagsterRunStatus.STARTING,
    dg.DagsterRunStatus.STARTED,
    dg.DagsterRunStatus.CANCELING,
]


def run_lock(run_id: str) -> str:
    return f"run {run_id}"


def is_busy(instance: dg.DagsterInstance, workspace: Workspace) -> bool:
    """Marks killed runs as failed on the way, which frees their place in the queue."""
    alive = 0
    for record in instance.get_run_records(dg.RunsFilter(statuses=_UNFINISHED)):
        run = record.dagster_run
        should_hold_lock = record.start_time is not None and time.time() - record.start_time > _START_UP_SECONDS
        if should_hold_lock and not workspace.locks.is_held(run_lock(run.run_id)):
            if (current := instance.get_run_by_id(run.run_id)) and not current.is_finished:
                instance.report_run_failed(current, "The run's process is gone. The next run takes up its work.")
        else:
            alive += 1
    return bool(alive) or workspace.locks.is_held(COMMAND_LOCK)


def latest_run(instance: dg.DagsterInstance) -> dg.DagsterRun | None:
    return next(iter(instance.get_runs(limit=1)), None)
