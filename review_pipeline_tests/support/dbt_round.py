"""A script for dbt's own environment: it loads the example as `dagster dev -f` does, ends a round, and prints JSON."""

import json

import dagster as dg
from dagster._core.definitions.reconstruct import repository_def_from_target_def
from dagster._core.workspace.autodiscovery import loadable_targets_from_python_file

from review_pipeline.defs.runs import REPORT_JOB

(target,) = loadable_targets_from_python_file("definitions.py")
repository = repository_def_from_target_def(target.target_definition)
graph, sensor = repository.asset_graph, repository.get_sensor_def("after_each_round")

with dg.instance_for_test() as instance:

    def tick(cursor=None):
        return sensor.evaluate_tick(dg.build_sensor_context(instance, cursor, repository_def=repository))

    before = tick()
    round_job = repository.get_job(REPORT_JOB)
    round_job.execute_in_process(instance=instance, asset_selection=[dg.AssetKey("parquet_copy")])
    after = tick(before.cursor)
    result = repository.get_job(sensor.job_name).execute_in_process(instance=instance)
    parents = graph.get(dg.AssetKey("location_months")).parent_keys
    seen = {
        "parents": sorted(key.to_user_string() for key in parents if graph.get(key).is_materializable),
        "requests": [len(each.run_requests) for each in (before, after, tick(after.cursor))],
        "built": [event.asset_key.to_user_string() for event in result.get_asset_materialization_events()],
        "checks": [check.passed for check in result.get_asset_check_evaluations()],
    }
print(json.dumps(seen))
