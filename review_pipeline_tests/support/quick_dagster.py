"""Spares the tests' runs the part of Dagster's bookkeeping that only its own pages read, and the rebuilding of graphs.

Steps, resources, checks, partitions, logs and failures are recorded as ever. Child processes, and the tests of what
Dagster stores and shows, go without this.
"""

from contextlib import contextmanager
from functools import cache
from unittest import mock

import dagster as dg
from dagster._core.execution.context.system import StepExecutionContext

from review_pipeline_tests.support.homes import kept_definitions

_ROUTINE = (
    "STEP_INPUT",
    "LOADED_INPUT",
    "STEP_OUTPUT",
    "HANDLED_OUTPUT",
    "RESOURCE_INIT_STARTED",
    "RESOURCE_INIT_SUCCESS",
)
_should_store = dg.DagsterInstance.should_store_event


@contextmanager
def quick_dagster():
    with (
        # Which versions of its inputs a step read. What is stale is decided by our own fingerprints.
        mock.patch.multiple(
            StepExecutionContext,
            fetch_external_input_asset_version_info=lambda step: None,
            maybe_fetch_and_get_input_asset_version_info=lambda step, key: None,
        ),
        mock.patch.object(dg.DagsterInstance, "should_store_event", _is_worth_storing),
        mock.patch("review_pipeline.local.rounds.build_definitions", kept_definitions),
    ):
        yield


def without_job_snapshots():
    """Meanwhile a run is stored with the description of an empty job. Dagster's pages draw the graph from it."""
    index = _empty_job_index()
    return mock.patch.multiple(
        dg.JobDefinition,
        get_job_snapshot=lambda job: index.job_snapshot,
        get_job_snapshot_id=lambda job: index.job_snapshot_id,
        get_parent_job_snapshot=lambda job: None,
    )


@cache
def _empty_job_index():
    return dg.GraphDefinition(name="empty").to_job(executor_def=dg.in_process_executor).get_job_index()


def _is_worth_storing(instance, entry):
    is_routine = entry.dagster_event and entry.dagster_event.event_type_value in _ROUTINE
    return not is_routine and _should_store(instance, entry)
