"""A round of runs in this process, recorded in the home's Dagster instance so that it shows in the UI."""

import sqlite3
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import cast

import dagster as dg
from sqlalchemy.exc import DatabaseError

from review_pipeline.actions.erasing import finish_erasures
from review_pipeline.archive.merges import Merges
from review_pipeline.archive.mirror import Mirror
from review_pipeline.archive.pulls import known_places
from review_pipeline.common.errors import UserError
from review_pipeline.common.problems import Problem, from_json
from review_pipeline.common.progress import show_progress
from review_pipeline.config.home import Home
from review_pipeline.defs.automation.work import CatchUp, batches
from review_pipeline.defs.checks import TEXTS_ARE_SCORED
from review_pipeline.defs.graph import build_definitions
from review_pipeline.defs.internals.calls import execute
from review_pipeline.defs.internals.features import OF_RUNS, warnings_for
from review_pipeline.defs.layout import Layout
from review_pipeline.defs.partitions import register_places
from review_pipeline.defs.runs import PIPELINE_JOB, REPORT_JOB
from review_pipeline.local.first_load import early_round, find_backlog, is_read_in_steps, read_backlog
from review_pipeline.local.instance import instance_folder, open_instance
from review_pipeline.local.pruning import prune_history
from review_pipeline.outputs.messages.fatal_errors import tell_owner
from review_pipeline.text.reader import TextReader, postponed

_QUIET = {"loggers": {"console": {"config": {"log_level": "CRITICAL"}}}}


@dataclass
class Troubles:
    errors: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)


def run_round(home: Home, mirror: Mirror, only: Collection[str] | None = None) -> Troubles:
    """Materialize what is out of date, for some places or all, then the report and alerts. Buys no pull."""
    definitions, troubles = build_definitions(home.root), Troubles(warnings=warnings_for(OF_RUNS))
    erased = finish_erasures(home, mirror)
    troubles.errors += erased.errors
    only = None if erased.has_emptied_tables else only
    with _recording(home) as instance:
        layout, reader = Layout(home, ()), TextReader(home, mirror.archive, mirror.warehouse)

        def publish() -> None:
            update_tables(definitions, CatchUp(layout, instance, mirror, reader), only, troubles)
            _execute(definitions.resolve_job_def(REPORT_JOB), instance, early_round(layout), troubles)

        if is_read_in_steps(home.settings):
            place_ids = known_places(home.settings, mirror.archive) if only is None else only
            read_backlog(reader, find_backlog(mirror, reader, place_ids), publish)
        catch_up = CatchUp(layout, instance, mirror, reader)
        update_tables(definitions, catch_up, only, troubles)
        show_progress("Writing the report", 0, 1)
        request = catch_up.report_request(is_healthy=not troubles.errors)
        _execute(definitions.resolve_job_def(REPORT_JOB), instance, request, troubles)
        show_progress("Writing the report", 1, 1)
    prune_history(home)
    return troubles


def update_tables(
    definitions: dg.Definitions, catch_up: CatchUp, only: Collection[str] | None, troubles: Troubles
) -> None:
    instance, archive = catch_up.instance, catch_up.mirror.archive
    place_ids, merges = register_places(instance, catch_up.layout.home.settings, archive), Merges(archive)
    if only is not None:
        only = merges.with_families(only)
    wanted, done = set(place_ids if only is None else only), 0
    for batch in batches(place_ids, only=wanted):
        show_progress("Updating tables", done, len(wanted))
        for work in catch_up.find_work(batch):
            job = definitions.resolve_job_def(PIPELINE_JOB)
            _execute(job, instance, catch_up.request(work), troubles, work.place_ids)
        done += len(batch)
    show_progress("Updating tables", done, done)


def failure_messages(result: dg.ExecuteInProcessResult) -> list[str]:
    messages = []
    for event in result.get_step_failure_events():
        failure = event.step_failure_data
        if failure.user_failure_data and failure.user_failure_data.description:
            as_data = failure.user_failure_data.metadata.get("problem")
            messages.append(from_json(str(as_data.value)) if as_data else failure.user_failure_data.description)
        else:
            messages.append(f"{event.step_key} met a fault in review-pipeline itself:\n{failure.error}")
    return messages or ([] if result.success else ["A run stopped early. " + Problem.SEE_LOG()])


@contextmanager
def _recording(home: Home) -> Iterator[dg.DagsterInstance]:
    try:
        with open_instance(home) as instance:
            yield instance
    except (DatabaseError, sqlite3.DatabaseError) as error:
        failure = UserError(
            f"Dagster could not record the run: {getattr(error, 'orig', error)}. Every pull is archived. "
            f"Free some space and run again; if the run history in {instance_folder(home)} is damaged, move it away."
        )
        tell_owner(home, "Your reviews: the run history cannot be written", failure)  # No round can send a message.
        raise failure from None


def _execute(
    job: dg.JobDefinition,
    instance: dg.DagsterInstance,
    request: dg.RunRequest,
    troubles: Troubles,
    place_ids: Collection[str] = (),
) -> None:
    result = execute(job, instance, request, {**_QUIET, **request.run_config})
    if any(event.event_type is dg.DagsterEventType.RUN_CANCELED for event in result.all_events) or any(
        "Interrupt" in str(event.step_failure_data.error and event.step_failure_data.error.cls_name)
        for event in result.get_step_failure_events()
    ):
        raise KeyboardInterrupt
    troubles.errors += failure_messages(result)
    for check in result.get_asset_check_evaluations():
        if check.check_name == TEXTS_ARE_SCORED.name and postponed.get():
            continue  # They are about to be read.
        # The checks of raw_pulls are about health, which the commands report themselves.
        if check.asset_key.path[-1] != "raw_pulls" and isinstance(
            offenders := check.metadata.get("offenders"), dg.TableMetadataValue
        ):
            lines = troubles.errors if check.severity is dg.AssetCheckSeverity.ERROR else troubles.warnings
            found = zip(offenders.records, cast(list[str], check.metadata["problems"].value), strict=True)
            lines += (from_json(problem) for record, problem in found if record.data["place_id"] in place_ids)
