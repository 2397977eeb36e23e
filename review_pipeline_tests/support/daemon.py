"""Driving a real Dagster daemon and web server on loopback."""

import os
import signal
import socket
import time
from contextlib import contextmanager, suppress

import dagster as dg
import requests
from dagster._core.definitions.run_request import InstigatorType
from dagster._core.remote_origin import RegisteredCodeLocationOrigin, RemoteInstigatorOrigin, RemoteRepositoryOrigin
from dagster._core.scheduler.instigation import InstigatorState, InstigatorStatus, ScheduleInstigatorData

from review_pipeline.defs.automation.work import WEEKLY_ASSETS
from review_pipeline.defs.partitions import partition_key
from review_pipeline.defs.runs import REPORT_JOB

_BACKFILL = """mutation($parameters: LaunchBackfillParams!) {
  launchPartitionBackfill(backfillParams: $parameters) {
    ... on LaunchBackfillSuccess { backfillId } ... on PythonError { message }
  }
}"""


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def wait_for(condition, what, seconds=400):
    deadline, pause = time.monotonic() + seconds, 0.02
    while not (result := condition()):
        assert time.monotonic() < deadline, f"Gave up waiting for {what}"
        time.sleep(pause := min(2 * pause, 1))
    return result


@contextmanager
def stopped_afterwards(process):
    """The process must lead a session of its own, so that nothing it started outlives the test."""
    try:
        yield process
    finally:
        process.terminate()
        try:
            process.wait(60)
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)


def graphql(port, query, **variables):
    reply = requests.post(
        f"http://127.0.0.1:{port}/graphql", json={"query": query, "variables": variables}, timeout=120
    )
    return reply.json()["data"]


def wait_for_graph(port):
    def is_loaded():
        with suppress(requests.ConnectionError):
            return graphql(port, "{ assetNodes { id } }")["assetNodes"]

    wait_for(is_loaded, "the web server")


def stop_schedule(instance):
    sleep_through_friday(instance, "review_pipeline", InstigatorStatus.STOPPED)


def sleep_through_friday(instance, location, status=InstigatorStatus.DECLARED_IN_CODE):
    """As if the schedule had last been looked at eight days ago."""
    repository = RemoteRepositoryOrigin(RegisteredCodeLocationOrigin(location), "__repository__")
    data = ScheduleInstigatorData("0 15 * * 5", start_timestamp=time.time() - 8 * 86400)
    origin = RemoteInstigatorOrigin(repository, "friday_pull")
    instance.add_instigator_state(InstigatorState(origin, InstigatorType.SCHEDULE, status, data))


def launch_backfill(port, place_ids, weeks, job_location=None):
    """As the lineage does it or, given the name of the code location, as the job's page does."""
    parameters = {"partitionNames": [partition_key(place_id, week) for place_id in place_ids for week in weeks]}
    if job_location:
        repository = {"repositoryName": "__repository__", "repositoryLocationName": job_location}
        parameters["selector"] = {"partitionSetName": "review_pipeline_partition_set", "repositorySelector": repository}
    else:
        parameters["assetSelection"] = [{"path": [name]} for name in WEEKLY_ASSETS]
    launched = graphql(port, _BACKFILL, parameters=parameters)["launchPartitionBackfill"]
    assert "backfillId" in launched, launched
    return launched["backfillId"]


def scheduled_runs(instance):
    return instance.get_runs(dg.RunsFilter(tags={"dagster/schedule_name": "friday_pull"}))


def wait_until_settled(instance, backfill_id, place_count):
    def is_settled():
        runs = instance.get_runs()
        return (
            instance.get_backfill(backfill_id).status.value.startswith(("COMPLETED", "FAILED"))
            and len(scheduled_runs(instance)) == place_count
            and all(run.is_finished for run in runs)
            and runs[0].job_name == REPORT_JOB
        )

    wait_for(is_settled, "the runs to settle", 900)
    assert instance.get_backfill(backfill_id).status.value == "COMPLETED_SUCCESS"
    assert [run.run_id for run in instance.get_runs() if not run.is_success] == []
