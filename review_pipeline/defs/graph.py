"""Everything that Dagster loads for one home."""

import warnings
from collections.abc import Iterator

import dagster as dg

from review_pipeline.defs.assets import build_assets
from review_pipeline.defs.automation.schedule import build_schedule
from review_pipeline.defs.automation.sensor import build_sensor
from review_pipeline.defs.failures import explained
from review_pipeline.defs.io_manager import warehouse_io_manager
from review_pipeline.defs.partitions import build_partitions
from review_pipeline.defs.round_assets import ROUND_ASSETS
from review_pipeline.defs.runs import PIPELINE_JOB, REPORT_JOB, run_lock
from review_pipeline.home import Home
from review_pipeline.pipeline.workspace import Workspace


def build_definitions(workspace: Workspace, *, reload_settings: bool = True) -> dg.Definitions:
    """Under the daemon each run reads the settings afresh; a command's runs share its workspace."""

    @dg.resource(description="The home's settings, archive, budget, warehouse and scorer.")
    def workspace_resource(context: dg.InitResourceContext) -> Iterator[Workspace]:
        with explained():
            current = Workspace.create(Home(workspace.home.root)) if reload_settings else workspace
        with current.locks.hold(run_lock(context.run.run_id if context.run else "")):
            yield current

    with warnings.catch_warnings(action="ignore", category=dg.BetaWarning):  # Backfill policies are in beta.
        assets = build_assets(build_partitions(workspace.calendar))
    jobs = [
        dg.define_asset_job(PIPELINE_JOB, assets, description="Pulls what is due, and derives every table from it."),
        dg.define_asset_job(REPORT_JOB, list(ROUND_ASSETS), description="Makes the report and sends the alerts."),
    ]
    return dg.Definitions(
        assets=[*assets, *ROUND_ASSETS],
        jobs=jobs,
        schedules=[build_schedule(workspace.home)],
        sensors=[build_sensor(workspace.home, jobs)],
        resources={"workspace": workspace_resource, "io_manager": warehouse_io_manager},
        executor=dg.in_process_executor,
    )
