"""What `dbt-sources` prints, with its SQL run as dbt would put it together. test_dbt_example.py runs dbt itself."""

from dataclasses import replace
from datetime import timedelta

import duckdb
import pytest
import yaml
from jinja2 import Template

from review_pipeline.outputs import dbt_sources
from review_pipeline.outputs.parquet_copy import write_parquet_copy
from review_pipeline.warehouse import tables
from review_pipeline_tests.support.fake_outscraper import make_reviews
from review_pipeline_tests.support.fake_snowflake import PASSWORD
from review_pipeline_tests.support.homes import (
    Clock,
    cli,
    import_file,
    open_home,
    pull,
    refresh_tables,
    write_answer,
    write_home,
)
from review_pipeline_tests.support.snowflake_fixtures import home_with, snowflake  # noqa: F401


def source_of(home, *options):
    (source,) = yaml.safe_load(cli(home, "dbt-sources", *options).stdout)["sources"]
    return source | {"tables": {table["name"]: table for table in source["tables"]}}


def location(table):
    """After dbt's Jinja and dbt-duckdb's formatting."""
    return Template(table["config"]["meta"]["external_location"]).render().format_map({})


def is_fresh(opened):
    write_parquet_copy(opened.warehouse, opened.home.parquet_folder)
    places = source_of(opened.home.root)["tables"]["places"]
    [(loaded_at,)] = duckdb.sql(Template(places["config"]["loaded_at_query"]).render(this=location(places))).fetchall()
    limit = places["config"]["freshness"]["error_after"]
    return opened.clock().replace(tzinfo=None) - loaded_at <= timedelta(**{f"{limit['period']}s": limit["count"]})


def test_every_table_is_found_whatever_the_folder_is_called(tmp_path):
    opened = open_home(write_home(tmp_path / """Joe's "[b]ar" {{ x }} {% é * ?""" / "year=2026"))
    write_parquet_copy(opened.warehouse, opened.home.parquet_folder)
    declared = source_of(opened.home.root, "--key-prefix", "google")["tables"]
    assert list(declared) == [table.name for table in tables.PUBLIC]
    for table in tables.PUBLIC:
        each = declared[table.name]
        assert duckdb.sql(f"from {location(each)}").columns == [column["name"] for column in each["columns"]]
        assert each["config"]["meta"]["dagster"]["asset_key"] == ["google", table.name]


def test_a_description_survives_jinja(tmp_path, monkeypatch):
    text = "{{ a }}, {% b %}, {# c #}, {{{d}}} and {e}"
    table = replace(tables.PLACES, description=text, columns=(replace(tables.PLACE_ID, description=text),))
    monkeypatch.setattr(dbt_sources, "PUBLIC", [table])
    printed = source_of(write_home(tmp_path))["tables"]["places"]
    assert [Template(each["description"]).render() for each in (printed, *printed["columns"])] == [text, text]


def test_the_key_tests_see_a_repeated_or_partly_null_key(tmp_path):
    unique, not_null = source_of(write_home(tmp_path))["tables"]["place_groups"]["data_tests"]
    rows = "(values ('A', 'BC'), ('AB', 'C'), ('A', 'x'), ('B', 'x'), ('B', 'x'), ('C', null)) t(place_id, group_name)"
    key = unique["unique"]["arguments"]["column_name"]
    assert duckdb.sql(f"select {key} from {rows} group by 1 having count(*) > 1").fetchall() == [("B|x",)]
    key = not_null["not_null"]["arguments"]["column_name"]
    assert duckdb.sql(f"select place_id from {rows} where {key} is null").fetchall() == [("C",)]


def test_a_quiet_place_is_fresh_and_one_that_is_not_pulled_is_stale(deploy, tmp_path):
    clock = Clock()
    opened = deploy("AB", clock, start_date=clock.now.date()).opened

    def after_pulling(*place_ids):
        pull(opened, *place_ids)
        refresh_tables(opened)
        return is_fresh(opened)

    assert not after_pulling("A")
    assert after_pulling("B")
    clock.advance(days=7, hours=23)
    assert is_fresh(opened)
    clock.advance(hours=2)
    assert not is_fresh(opened)
    assert not after_pulling("A")  # One place's pull does not hide another's absence.
    assert after_pulling("B")  # Neither has had a review since the first pull.


@pytest.mark.parametrize("settings", [{}, {"places": "AB", "offline": True}], ids=["untracked", "offline"])
def test_where_nothing_is_pulled_the_newest_import_counts(tmp_path, settings):
    clock = Clock()
    opened = open_home(write_home(tmp_path, start_date=clock.now.date(), **settings), clock)
    assert not is_fresh(opened)
    for place_id, days in (("A", 1), ("B", 90)):
        reviews = make_reviews(place_id, 2, clock.now - timedelta(days=days))
        import_file(opened, write_answer(tmp_path / f"{place_id}.json", place_id, reviews))
    refresh_tables(opened)
    assert is_fresh(opened)
    clock.advance(days=8)
    assert not is_fresh(opened)


def test_on_snowflake_the_names_and_queries_fit_the_tables_and_no_secret_is_printed(tmp_path, snowflake):  # noqa: F811
    home_with(write_home(tmp_path), snowflake.environment(schema="lower_case"))
    source = source_of(tmp_path)
    assert not snowflake.statements and PASSWORD not in str(source) and "external_location" not in str(source)
    assert source["schema"] == "LOWER_CASE" and all(source["quoting"].values())
    names = {
        name: f'"{source["database"]}"."{source["schema"]}"."{each["identifier"]}"'
        for name, each in source["tables"].items()
    }
    keys = {
        name: each["data_tests"][0]["unique"]["arguments"]["column_name"] for name, each in source["tables"].items()
    }
    select = open_home(tmp_path).warehouse.select
    counts = select(" UNION ALL ".join(f"SELECT COUNT({keys[name]}) AS n FROM {names[name]}" for name in names))
    assert counts == [{"n": 0}] * len(tables.PUBLIC)
    loaded_at = Template(source["tables"]["places"]["config"]["loaded_at_query"]).render(this=names["places"])
    assert select(f"SELECT ({loaded_at}) < '1971-01-01' AS never") == [{"never": True}]
    assert "read_parquet" in location(source_of(tmp_path, "--from", "parquet")["tables"]["places"])

    home_with(tmp_path, snowflake.environment(schema='"Our Reviews"'))
    assert source_of(tmp_path)["schema"] == "Our Reviews"


def test_a_wrong_folder_or_a_missing_copy_or_login_is_named(tmp_path):
    assert "not a review-pipeline home" in cli(tmp_path, "dbt-sources", fails=True).stderr
    assert "run --offline" in cli(write_home(tmp_path), "dbt-sources").stderr
    refused = cli(tmp_path, "dbt-sources", "--from", "snowflake", fails=True)
    assert "SNOWFLAKE_DATABASE" in refused.stderr and not refused.stdout
