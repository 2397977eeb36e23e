"""Another team's definitions beside ours."""

import os
import runpy
import subprocess
import sys
import time
from pathlib import Path

import dagster as dg
import duckdb
import pandas as pd
import pytest
from dagster._core.definitions.reconstruct import repository_def_from_target_def
from dagster._core.remote_representation.external_data import RepositorySnap
from dagster._core.workspace.autodiscovery import loadable_targets_from_python_file

from review_pipeline import build_definitions, read_table
from review_pipeline.common.errors import UserError
from review_pipeline.defs.partitions import partition_key
from review_pipeline.local.rounds import failure_messages
from review_pipeline.outputs.parquet_copy import write_parquet_copy
from review_pipeline.warehouse import tables
from review_pipeline.warehouse.schema import to_rows
from review_pipeline_tests.support.deployment import Deployment
from review_pipeline_tests.support.fake_snowflake import PASSWORD
from review_pipeline_tests.support.homes import DERIVED, cli, contents, open_home, query, write_home
from review_pipeline_tests.support.manual import examples
from review_pipeline_tests.support.snowflake_fixtures import snowflake  # noqa: F401

# Each Python example of the manual. The last is run in sites/test_pulling.py.
NOTEBOOK, PROJECT, _ = examples("python")


@pytest.mark.round_of("report")
def test_the_guides_examples_work(deploy, tmp_path, monkeypatch):
    opened = deploy().opened
    monkeypatch.setenv("REVIEW_PIPELINE_HOME", str(tmp_path))
    (file := tmp_path / "their_project.py").write_text(PROJECT, "utf-8")
    (target,) = loadable_targets_from_python_file(str(file))  # As `dagster dev -f` finds it.
    assert repository_def_from_target_def(target.target_definition).has_job("review_pipeline")
    deployment = Deployment(opened, target.target_definition())
    assert deployment.backfill("AB", -1).success
    deployment.settle()
    assert (tmp_path / "reports" / "index.html").exists()
    before = contents(tmp_path)

    averages = deployment.materialize("report").output_for_node("report")
    expected = query(tmp_path, "select place_name, avg(review_rating) from reviews_local group by 1 order by 1")
    assert list(averages["review_rating"].items()) == expected
    assert deployment.materialize("low_stars", partition_key=partition_key("A", deployment.weeks[1])).success
    assert contents(tmp_path) == before

    monkeypatch.chdir(tmp_path)
    Path("notebook.py").write_text(NOTEBOOK, "utf-8")
    assert to_rows(runpy.run_path("notebook.py")["reviews"]) == before["reviews_local"]


def test_a_downstream_asset_gets_any_table_whole_or_its_own_partition(deploy, tmp_path):
    ours, got = deploy(), {}
    cli(tmp_path, "run")
    inputs = {table.name: dg.AssetIn(table.name) for table in tables.PUBLIC}

    @dg.asset(ins=inputs)
    def whole(**frames):
        got["whole"] = frames
        return pd.DataFrame({"place_id": ["A"], "pull_id": ["mine"]})

    @dg.asset(ins=inputs, partitions_def=ours.job().partitions_def)
    def weekly(**frames):
        got["weekly"] = frames

    @dg.asset(ins=inputs, partitions_def=dg.DynamicPartitionsDefinition(name="place_id"))
    def by_place(**frames):
        got["by_place"] = frames

    @dg.asset(io_manager_key="reviews_duckdb_io_manager")
    def stray():
        return pd.DataFrame({"place_id": ["A"], "pull_id": ["mine"]})

    theirs = dg.Definitions([whole, weekly, by_place, stray])
    deployment = Deployment(ours.opened, dg.Definitions.merge(ours.definitions, theirs))
    stored, week = contents(tmp_path, tables.PUBLIC), ours.weeks[1]
    assert deployment.materialize("whole").success
    assert deployment.materialize("weekly", partition_key=partition_key("B", week)).success
    assert deployment.materialize("by_place", partition_key="B").success
    assert "own tables only" in failure_messages(deployment.materialize("stray"))[0]
    assert contents(tmp_path, tables.PUBLIC) == stored
    for table in tables.PUBLIC:
        rows = {name: to_rows(frames[table.name].sort_values(list(table.key))) for name, frames in got.items()}
        is_weekly = table in DERIVED
        of_place = [row for row in stored[table.name] if row["place_id"] == "B" or not is_weekly]
        assert rows["whole"] == stored[table.name]
        assert rows["by_place"] == of_place
        assert rows["weekly"] == [row for row in of_place if row.get("week", week) == week]
    assert len(got["weekly"]["reviews_local"]) == 7
    assert len(deployment.definitions.load_asset_value("reviews_local", instance=deployment.instance)) == 80


@pytest.mark.round_of
def test_another_teams_run_is_neither_failed_nor_waited_for(deploy, monkeypatch):
    @dg.job
    def theirs():
        pass

    deployment = deploy("A")
    deployment.backfill("A")
    deployment.settle()
    run = deployment.instance.create_run_for_job(theirs)
    deployment.instance.report_dagster_event(dg.DagsterEvent(dg.DagsterEventType.RUN_START.value, "theirs"), run.run_id)
    later = time.time() + 120
    monkeypatch.setattr(time, "time", lambda: later)
    assert deployment.tick() == []
    (deployment.opened.home.keywords_file).write_text("keyword,category\nkids,family\n")
    assert deployment.tick()
    assert deployment.instance.get_run_by_id(run.run_id).status is dg.DagsterRunStatus.STARTED


def test_loading_the_definitions_writes_nothing(tmp_path):
    code = "from review_pipeline.definitions import defs; defs.get_repository_def().load_all_definitions()"
    subprocess.run([sys.executable, "-c", code], env=os.environ | {"REVIEW_PIPELINE_HOME": str(tmp_path)}, check=True)
    assert list(tmp_path.iterdir()) == []


def test_the_parquet_copy_follows_each_round_and_holding_it_open_blocks_nothing(deploy, outscraper, tmp_path):
    deploy("A")
    cli(tmp_path, "run")
    folder = tmp_path / "data" / "parquet"
    with duckdb.connect() as tool, (folder / "reviews_local.parquet").open("rb"):
        tool.execute(f"create view shown as from '{folder}/reviews_local.parquet'")
        assert len(read_table("Places", home=tmp_path)) == 1
        outscraper.add_place("ChIJb", 5)
        cli(tmp_path, "run", "ChIJb")
        assert tool.execute("select count(*) from shown").fetchall() == [(45,)]
    for table in tables.PUBLIC:
        copied = pd.read_parquet(folder / f"{table.name}.parquet", dtype_backend="pyarrow")
        assert to_rows(copied.sort_values(list(table.key))) == to_rows(read_table(table.name, tmp_path))


def test_a_file_that_windows_will_not_replace_is_named_and_holds_up_no_other(tmp_path, monkeypatch):
    def replace(source, target, *, real=os.replace):
        if refusals.get(Path(target).name):
            refusals[Path(target).name] -= 1
            error = PermissionError(13, "Access is denied")
            error.winerror = 5
            raise error
        real(source, target)

    folder, warehouse = tmp_path / "data" / "parquet", open_home(write_home(tmp_path)).warehouse
    folder.mkdir(parents=True)
    (held := folder / "parsed_reviews.parquet").write_text("Last week's.")
    refusals = {held.name: 1000, "places.parquet": 2}  # Held open, and being scanned for viruses.
    monkeypatch.setattr(os, "replace", replace)
    with pytest.raises(UserError, match=r"Another program has parsed_reviews\.parquet open"):
        write_parquet_copy(warehouse, folder)
    assert held.read_text() == "Last week's."
    assert {path.name for path in folder.iterdir()} == {f"{table.name}.parquet" for table in tables.PUBLIC}
    refusals.clear()
    write_parquet_copy(warehouse, folder)
    assert "review_text" in pd.read_parquet(held)


def test_read_table_names_a_wrong_table_or_folder_and_creates_nothing(tmp_path):
    with pytest.raises(UserError, match="Choose from"):
        read_table("slice_inputs", tmp_path)
    with pytest.raises(UserError, match="no database"):
        read_table("places", tmp_path)
    assert list(tmp_path.iterdir()) == []


def test_on_snowflake_the_io_manager_stands_on_a_real_resource_that_shows_no_secret(
    tmp_path,
    outscraper,
    snowflake,  # noqa: F811
    monkeypatch,
):
    from dagster_snowflake import SnowflakeResource

    variables = snowflake.environment()
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    outscraper.add_place("A", 5)
    deployment = Deployment(open_home(write_home(tmp_path, "A", outscraper, weeks=1)))
    assert deployment.backfill("A").success
    shown = RepositorySnap.from_def(deployment.definitions.get_repository_def())
    (io_manager,) = [resource for resource in shown.resources if resource.resource_type.endswith("SnowflakeIOManager")]
    assert io_manager.nested_resources["snowflake"].name == "reviews_snowflake"
    assert PASSWORD not in dg.serialize_value(shown)
    account = deployment.definitions.resources["reviews_snowflake"]
    assert isinstance(account, SnowflakeResource)
    with account.get_connection() as connection:
        assert connection.cursor().execute("SELECT COUNT(*) FROM reviews_local").fetchall() == [(5,)]

    stored = contents(tmp_path, tables.PUBLIC)
    assert {table.name: to_rows(read_table(table.name, tmp_path)) for table in tables.PUBLIC} == stored
    assert open_home(tmp_path).warehouse._session._connection is None

    given = {name: variables[f"SNOWFLAKE_{name.upper()}"] for name in ("account", "user", "database")}
    endpoint = {"host": "127.0.0.1", "port": snowflake.port, "protocol": "http"}
    password = dg.EnvVar("SNOWFLAKE_PASSWORD")
    theirs = SnowflakeResource(
        **given, password=password, schema="THEIRS", additional_snowflake_connection_args=endpoint
    )
    assert Deployment(deployment.opened, build_definitions(tmp_path, snowflake=theirs)).backfill("A").success
    monkeypatch.setenv("SNOWFLAKE_SCHEMA", "THEIRS")
    assert len(read_table("reviews_local", tmp_path)) == 5
