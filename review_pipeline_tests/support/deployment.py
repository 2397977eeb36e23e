"""The real graph, schedule and sensor, run in this process."""

import dagster as dg

from review_pipeline.defs.partitions import range_tags, register_places
from review_pipeline.defs.runs import PIPELINE_JOB
from review_pipeline.local.instance import open_instance
from review_pipeline_tests.support.homes import QUIET, kept_definitions

NO_BUYING = {"ops": {"raw_pulls": {"config": {"buy": False, "collect": False}}}}


class Deployment:
    def __init__(self, opened, definitions=None):
        self.opened = opened
        self.definitions = definitions or kept_definitions(opened.home.root)
        self.instance = open_instance(opened.home)
        register_places(self.instance, opened.settings, opened.archive)
        self.cursor = self.skip_message = None

    @property
    def weeks(self):
        calendar = self.opened.calendar
        return calendar.weeks(calendar.first_week, calendar.week_of(self.opened.clock()))

    def job(self, name=PIPELINE_JOB):
        return self.definitions.resolve_job_def(name)

    def execute(self, job=PIPELINE_JOB, config=None, **options):
        with self.opened.running():
            return self.job(job).execute_in_process(
                QUIET | (config or {}), instance=self.instance, raise_on_error=False, **options
            )

    def materialize(self, *names, config=None, **options):
        """As from the lineage, where one run can hold weekly assets and the round's. With no name, all."""
        job = self.definitions.resolve_implicit_global_asset_job_def()
        options |= {"instance": self.instance, "asset_selection": list(map(dg.AssetKey, names)) or None}
        with self.opened.running():
            return job.execute_in_process(QUIET | (config or {}), raise_on_error=False, **options)

    def backfill(self, place_ids, first=0, last=-1, only=None):
        tags = range_tags(place_ids, self.weeks[first], self.weeks[last])
        return self.execute(tags=tags, asset_selection=only and [dg.AssetKey(only)])

    def green(self, name):
        return self.instance.get_materialized_partitions(dg.AssetKey(name))

    def red(self, name):
        partitions = self.job().partitions_def
        keys = partitions.get_partition_keys(dynamic_partitions_store=self.instance)
        statuses = self.instance.get_status_by_partition(dg.AssetKey(name), keys, partitions)
        return {key for key, status in statuses.items() if status is dg.AssetPartitionStatus.FAILED}

    def tick(self):
        """Evaluates the sensor and runs what it asks for."""
        repository = self.definitions.get_repository_def()
        context = dg.build_sensor_context(self.instance, self.cursor, repository_def=repository)
        with self.opened.running(), context:
            tick = repository.get_sensor_def("catch_up").evaluate_tick(context)
        self.cursor, self.skip_message = tick.cursor, tick.skip_message
        for request in tick.run_requests:
            self.launch(request, request.job_name)
        return tick.run_requests

    def launch(self, request, job=PIPELINE_JOB):
        return self.execute(job, request.run_config, tags=request.tags, asset_selection=request.asset_selection)

    def settle(self):
        requests = []
        while more := self.tick():
            requests += more
            assert len(requests) < 12
        return requests

    def schedule(self, at):
        repository = self.definitions.get_repository_def()
        context = dg.build_schedule_context(self.instance, at, self._ours, repository_def=repository)
        with self.opened.running(), context:
            return repository.get_schedule_def("friday_pull").evaluate_tick(context).run_requests

    @property
    def _ours(self):
        return self.definitions.get_repository_def().get_top_level_resources()


def failed_checks(result):
    return {check.check_name for check in result.get_asset_check_evaluations() if not check.passed}


def figures(result, asset, name):
    """Of each partition that has one."""
    found = (event.metadata.get(name) for event in result.asset_materializations_for_node(asset))
    return [value if isinstance(value, dg.TableMetadataValue) else value.value for value in found if value is not None]
