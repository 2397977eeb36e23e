"""A round of runs in this process, recorded in the home's Dagster instance so that it shows in the UI."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

import dagster as dg
from sqlalchemy.exc import DatabaseError

from review_pipeline.defs.assets import NEVER_BUY
from review_pipeline.defs.failures import failure_messages
from review_pipeline.defs.graph import build_definitions
from review_pipeline.defs.partitions import range_tags, register_places
from review_pipeline.defs.runs import PIPELINE_JOB, REPORT_JOB
from review_pipeline.derive.staleness import batches, find_work
from review_pipeline.errors import UserError
from review_pipeline.local.instance import instance_folder, open_instance
from review_pipeline.pipeline.workspace import Workspace

_QUIET = {"loggers": {"console": {"config": {"log_level": "CRITICAL"}}}}


@dataclass
class Troubles:
    errors: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)


def run_round(workspace: Workspace, only: Collection[str] | None = None) -> Troubles:
    """Materialize what is out of date, for some places or all, then the report and alerts. Buys no pull."""
    definitions = build_definitions(workspace, reload_settings=False)
    pipeline, troubles = definitions.resolve_job_def(PIPELINE_JOB), Troubles()
    with _recording(workspace) as instance:
        place_ids = register_places(instance, workspace)
        wanted = set(place_ids if only is None else only)
        done = 0
        for batch in batches(place_ids, only=wanted):
            workspace.show_progress("Updating tables", done, len(wanted))
            for work in find_work(workspace, batch):
                selection = [dg.AssetKey(name) for name in work.assets]
                tags = range_tags(work.place_ids, work.first_week, work.last_week)
                _execute(pipeline, instance, troubles, NEVER_BUY if "raw_pulls" in work.assets else {}, selection, tags)
            done += len(batch)
        workspace.show_progress("Updating tables", done, done)
        workspace.show_progress("Writing the report", 0, 1)
        _execute(definitions.resolve_job_def(REPORT_JOB), instance, troubles, {})
        workspace.show_progress("Writing the report", 1, 1)
    return troubles


@contextmanager
def _recording(workspace: Workspace) -> Iterator[dg.DagsterInstance]:
    try:
        with open_instance(workspace.home) as instance:
            yield instance
    except DatabaseError as error:
        raise UserError(
            f"Dagster could not record the run: {error.orig}. Every pull is archived. Free some space and run again; "
            f"if the run history in {instance_folder(workspace.home)} is damaged, move it away."
        ) from None


def _execute(
    job: dg.JobDefinition,
    instance: dg.DagsterInstance,
    troubles: Troubles,
    config: Mapping[str, Any],
    selection: Sequence[dg.AssetKey] | None = None,
    tags: Mapping[str, str] | None = None,
) -> None:
    result = job.execute_in_process(
        {**_QUIET, **config}, instance=instance, asset_selection=selection, tags=tags, raise_on_error=False
    )
    if any(event.event_type is dg.DagsterEventType.RUN_CANCELED for event in result.all_events) or any(
        "Interrupt" in str(event.step_failure_data.error and event.step_failure_data.error.cls_name)
        for event in result.get_step_failure_events()
    ):
        raise KeyboardInterrupt
    troubles.errors += failure_messages(result)
    for check in result.get_asset_check_evaluations():
        offenders = check.metadata["offenders"].value
        assert isinstance(offenders, list)
        (troubles.errors if check.severity is dg.AssetCheckSeverity.ERROR else troubles.warnings).extend(offenders)
