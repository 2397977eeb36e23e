"""The reviews' graph, with this dbt project downstream of it. Start it with `dagster dev -f definitions.py`."""

import os
from importlib.metadata import version
from pathlib import Path

import dagster as dg
from dagster_dbt import DbtCliResource, dbt_assets
from packaging.version import Version

from review_pipeline import build_definitions

PROJECT = Path(__file__).parent
# On either warehouse, a round makes this asset once its tables are written.
COPY = dg.AssetKey("parquet_copy")


class OfflineDbt(DbtCliResource):
    """dagster-dbt runs `dbt --version` before each build, and that calls PyPI. This reads the installed version."""

    @property
    def _cli_version(self) -> Version:
        return Version(version("dbt-core"))


# `dbt build` writes the manifest. After changing a model, run `dbt parse` and reload.
@dbt_assets(manifest=PROJECT / "target" / "manifest.json", pool="dbt")
def models(context: dg.AssetExecutionContext, dbt: OfflineDbt):
    yield from dbt.cli(["build"], context=context).stream()


dbt_build = dg.define_asset_job("dbt_build", dg.AssetSelection.assets(models))


@dg.asset_sensor(asset_key=COPY, job=dbt_build, default_status=dg.DefaultSensorStatus.RUNNING)
def after_each_round(context: dg.SensorEvaluationContext, event: dg.EventLogEntry):
    return dg.RunRequest(run_key=event.run_id)


@dg.definitions
def defs() -> dg.Definitions:
    chain = dg.Definitions(
        # The sources name the tables' assets. dbt-duckdb reads their copy, so a run of everything must wait for it.
        assets=dg.map_asset_specs(lambda spec: spec.merge_attributes(deps=[COPY]), [models]),
        jobs=[dbt_build],
        sensors=[after_each_round],
        resources={"dbt": OfflineDbt(project_dir=PROJECT)},
    )
    return dg.Definitions.merge(build_definitions(os.environ["REVIEW_PIPELINE_HOME"]), chain)
