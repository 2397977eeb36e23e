"""The real graph, schedule and sensor, run in this process."""

import time
from datetime import UTC, datetime, timedelta

import dagster as dg
import pytest

from review_pipeline.actions import imports
from review_pipeline.defs.failures import failure_messages
from review_pipeline.defs.graph import build_definitions
from review_pipeline.defs.partitions import PLACES, partition_key, range_tags, register_places
from review_pipeline.defs.runs import PIPELINE_JOB, REPORT_JOB, is_busy
from review_pipeline.local.instance import open_instance
from review_pipeline.sources.outscraper.client import NoResponse, OutscraperClient
from review_pipeline.warehouse import tables
from review_pipeline_tests.support.fake_outscraper import review
from review_pipeline_tests.support.homes import Clock, contents, open_home, pull, query, write_answer, write_home

QUIET = {"loggers": {"console": {"config": {"log_level": "CRITICAL"}}}}


class Deployment:
    def __init__(self, home):
        self.workspace = open_home(home)
        self.definitions = build_definitions(self.workspace)
        self.instance = open_instance(self.workspace.home)
        register_places(self.instance, self.workspace)
        calendar = self.workspace.calendar
        self.weeks = calendar.weeks(calendar.first_week, calendar.week_of(self.workspace.clock()))
        self.cursor = None

    def execute(self, job=PIPELINE_JOB, config=None, **options):
        return self.definitions.resolve_job_def(job).execute_in_process(
            QUIET | (config or {}), instance=self.instance, raise_on_error=False, **options
        )

    def backfill(self, place_ids, first=0, last=-1):
        return self.execute(tags=range_tags(place_ids, self.weeks[first], self.weeks[last]))

    def tick(self):
        """Evaluates the sensor and runs what it asks for."""
        repository = self.definitions.get_repository_def()
        context = dg.build_sensor_context(self.instance, self.cursor, repository_def=repository)
        tick = repository.get_sensor_def("catch_up").evaluate_tick(context)
        self.cursor = tick.cursor
        for request in tick.run_requests:
            self.execute(
                request.job_name, request.run_config, tags=request.tags, asset_selection=request.asset_selection
            )
        return tick.run_requests

    def settle(self):
        requests = []
        while more := self.tick():
            requests += more
            assert len(requests) < 12
        return requests

    def schedule(self, at):
        repository = self.definitions.get_repository_def()
        context = dg.build_schedule_context(self.instance, at, repository_def=repository)
        return repository.get_schedule_def("friday_pull").evaluate_tick(context).run_requests


@pytest.fixture
def deploy(tmp_path, outscraper):
    def make(places="AB", **settings):
        for place_id in places:
            outscraper.add_place(place_id, 40)
        return Deployment(write_home(tmp_path, places, outscraper, **settings))

    return make


def failed_checks(result):
    return {check.check_name for check in result.get_asset_check_evaluations() if not check.passed}


def test_assets_are_documented_and_the_schedule_and_sensor_are_on(deploy):
    definitions = deploy().definitions
    graph = definitions.resolve_asset_graph()
    for table in set(tables.PUBLIC) - {tables.PLACES}:
        asset = graph.get(dg.AssetKey(table.name))
        assert asset.description
        assert [column.name for column in asset.metadata["dagster/column_schema"].columns] == table.names
    assert graph.get(dg.AssetKey("keyword_mentions")).parent_keys == {dg.AssetKey("parsed_reviews")}
    schedule = definitions.resolve_schedule_def("friday_pull")
    assert (schedule.cron_schedule, schedule.execution_timezone) == ("0 15 * * 5", "America/Los_Angeles")
    assert schedule.default_status.value == definitions.resolve_sensor_def("catch_up").default_status.value == "RUNNING"


def test_one_place_for_one_week_then_a_backfill_cost_one_pull_each(deploy, outscraper, tmp_path):
    deployment = deploy()
    result = deployment.execute(partition_key=partition_key("A", deployment.weeks[1]))
    assert result.success
    assert not failed_checks(result)
    ((week, count),) = query(tmp_path, "select week, count(*) from parsed_reviews group by 1")
    assert week == deployment.weeks[1]
    for name, rows in {"parsed_reviews": count, "reviews_local": count, "raw_pulls": 0}.items():
        (materialization,) = result.asset_materializations_for_node(name)
        assert materialization.metadata["dagster/partition_row_count"].value == rows

    assert deployment.backfill("AB").success
    assert query(tmp_path, "select count(*) from reviews_local") == [(80,)]
    before = contents(tmp_path)
    assert deployment.backfill("AB", 0, 2).success
    assert contents(tmp_path) == before
    assert outscraper.billed == {"A": 40, "B": 40}
    done = deployment.instance.get_materialized_partitions(dg.AssetKey("review_sentiment"))
    assert len(done) == 2 * len(deployment.weeks)


def test_one_places_failure_fails_a_check_and_stops_no_other(deploy, outscraper, tmp_path):
    deployment = deploy()
    outscraper.broken_places["A"] = (402, {"error": True, "errorMessage": "Past due"})
    assert failed_checks(deployment.backfill("AB")) == {"pulls_succeeded"}
    assert query(tmp_path, "select place_id, count(*) from reviews_local group by 1") == [("B", 40)]
    assert "402" in failure_messages(deployment.backfill("A"))[0]


def test_checks_fail_on_bad_rows_outside_the_run_and_on_a_short_pull(deploy, outscraper):
    def short(body):
        del body["data"][0]["reviews_data"][5:25]
        return 200, body

    deployment = deploy("A")
    outscraper.next_orders.append(short)
    stray = {"place_id": "A", "version_id": "twice", "reviewed_at": datetime(2001, 1, 1), "review_rating": 9}
    deployment.workspace.warehouse.prepare()
    with deployment.workspace.warehouse._connect() as connection:
        connection.register("stray", tables.PARSED_REVIEWS.frame([stray, stray]))
        connection.execute("insert into parsed_reviews by name from stray")
    assert failed_checks(deployment.backfill("A", 1)) == {
        "key_is_unique",
        "rating_in_range",
        "complete_against_google",
        "pulls_were_whole",
    }


def test_a_future_reversed_or_untracked_range_is_refused_before_anything_is_bought(deploy, outscraper):
    deployment = deploy()
    future = deployment.execute(tags=range_tags("A", deployment.weeks[0], deployment.weeks[-1] + timedelta(weeks=2)))
    assert "has not begun" in failure_messages(future)[0]
    assert not deployment.backfill("BA").success
    deployment.instance.add_dynamic_partitions(PLACES, ["typedIntoTheUI"])
    assert "not tracked" in failure_messages(deployment.backfill(["typedIntoTheUI"]))[0]
    assert not outscraper.calls


def test_the_schedule_asks_for_six_weeks_or_back_to_the_last_pull_and_sees_new_places(deploy, outscraper, tmp_path):
    deployment = deploy(weeks=12)
    weeks, calendar = deployment.weeks, deployment.workspace.calendar
    pull(open_home(tmp_path, Clock(calendar.start_of(weeks[-2]))), "A")
    pull(open_home(tmp_path, Clock(calendar.start_of(weeks[-10]))), "B")
    write_home(tmp_path, "ABC", weeks=12)
    requests = deployment.schedule(calendar.start_of(weeks[-1]))
    for request, (place_id, first) in zip(requests, {"A": -6, "B": -10, "C": 0}.items(), strict=True):
        assert range_tags(place_id, weeks[first], weeks[-1]).items() <= request.tags.items()
    assert deployment.instance.get_dynamic_partitions(PLACES) == ["A", "B", "C"]


def test_the_sensor_catches_up_reports_once_and_never_buys(deploy, outscraper, tmp_path):
    deployment = deploy("A")
    deployment.settle()
    assert not outscraper.calls

    deployment.backfill("A", -1)
    assert [request.job_name for request in deployment.settle()] == [PIPELINE_JOB, REPORT_JOB]
    assert query(tmp_path, "select count(*) from reviews_local") == [(40,)]
    assert (tmp_path / "reports" / "index.html").exists()

    old = write_answer(
        tmp_path / "old.json", "Z", [review("Z", 1, datetime(2021, 5, 5, tzinfo=UTC), text="Nice fish.")]
    )
    file = imports.read_file(old, place_id=None, observed_at=None, is_complete=False, now=datetime.now(UTC))
    imports.archive_files(deployment.workspace, [file])
    (tmp_path / "keywords.csv").write_text("keyword,additional_regex,category\nfish,,decor\n")
    deployment.settle()
    assert query(tmp_path, "select place_id, match_text from keyword_mentions") == [("Z", "fish")]
    assert len(outscraper.purchases) == 1

    with deployment.workspace.warehouse._connect():  # An idle tick would wait for ever if it opened the warehouse.
        assert deployment.tick() == []


def test_the_sensor_backs_off_from_work_that_cannot_finish(deploy, tmp_path):
    deployment = deploy("A", scorer="local", model_folder="no-such-folder")
    result = deployment.backfill("A")
    assert [event.step_key for event in result.get_step_failure_events()] == ["review_sentiment"]
    assert "no-such-folder" in failure_messages(result)[0]
    assert query(tmp_path, "select count(*) > 0, count(label) from keyword_mentions") == [(True, 0)]
    assert [request.job_name for request in deployment.settle()] == [PIPELINE_JOB, PIPELINE_JOB, REPORT_JOB]
    assert (tmp_path / "reports" / "index.html").exists()


def test_a_killed_run_does_not_block_the_sensor_for_ever(deploy, monkeypatch):
    deployment = deploy("A")
    run = deployment.instance.create_run_for_job(deployment.definitions.resolve_job_def(REPORT_JOB))
    started = dg.DagsterEvent(dg.DagsterEventType.RUN_START.value, REPORT_JOB)
    deployment.instance.report_dagster_event(started, run.run_id)
    assert is_busy(deployment.instance, deployment.workspace)
    later = time.time() + 120
    monkeypatch.setattr(time, "time", lambda: later)
    with deployment.workspace.locks.hold(f"run {run.run_id}"):
        assert is_busy(deployment.instance, deployment.workspace)
    assert not is_busy(deployment.instance, deployment.workspace)
    assert deployment.instance.get_run_by_id(run.run_id).is_failure


def test_the_sensor_collects_a_result_that_outlasted_its_run(deploy, outscraper, tmp_path):
    deployment = deploy("A", poll_deadline_seconds=0.05)
    outscraper.holds_results = True
    assert not deployment.backfill("A", -1).success
    outscraper.holds_results = False
    deployment.settle()
    assert (query(tmp_path, "select count(*) from reviews_local"), len(outscraper.purchases)) == ([(40,)], 1)


def test_a_scheduled_run_waits_for_the_network(deploy, outscraper, monkeypatch):
    deployment, reachable = deploy("A"), OutscraperClient.check_reachable

    def down_once(client):
        monkeypatch.setattr(OutscraperClient, "check_reachable", reachable)
        raise NoResponse("No network yet.")

    monkeypatch.setattr(OutscraperClient, "check_reachable", down_once)
    monkeypatch.setattr("review_pipeline.defs.assets._NETWORK_PAUSE_SECONDS", 0)
    (request,) = deployment.schedule(datetime.now(UTC))
    assert deployment.execute(tags=request.tags).success
    assert outscraper.billed == {"A": 40}
