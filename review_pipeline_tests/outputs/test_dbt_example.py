"""examples/dbt on the demo, with the real dbt and dagster-dbt. They have an environment of their own: `make dbt`."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import duckdb
import pytest

from review_pipeline_tests.support.demo_home import copy_of_demo
from review_pipeline_tests.support.homes import query
from review_pipeline_tests.support.manual import example
from review_pipeline_tests.support.servers import REQUIRED

ROOT = Path(__file__).parents[2]
PROGRAMS = ROOT / ".venv/dbt/bin"
pytestmark = pytest.mark.skipif(sys.version_info >= (3, 14), reason="dagster-dbt stops at Python 3.13")


@pytest.fixture(scope="module")
def checkout(tmp_path_factory):
    """After the manual's steps, which ran while another program held the home's DuckDB file."""
    if not (PROGRAMS / "dbt").exists():
        (pytest.fail if os.environ.get(REQUIRED) else pytest.skip)("This needs dbt: make dbt")
    folder = tmp_path_factory.mktemp("Joe's [own] {checkout}", numbered=False)
    left_by_a_reader = shutil.ignore_patterns("target", "sources.yml", "chain.duckdb*", ".tmp*")
    shutil.copytree(ROOT / "examples", folder / "examples", ignore=left_by_a_reader)
    copy_of_demo(tmp_path_factory).rename(folder / "demo")
    with duckdb.connect(folder / "demo/data/reviews.duckdb"):
        run(folder, "sh", "-ec", example("sh", "dbt build"))
    return folder


def run(folder, *command, **variables):
    variables |= {"PATH": f"{PROGRAMS}{os.pathsep}{os.environ['PATH']}", "DO_NOT_TRACK": "1"}
    done = subprocess.run(command, cwd=folder, env=os.environ | variables, capture_output=True, text=True)
    assert done.returncode == 0 and "Deprecat" not in done.stdout, done.stdout + done.stderr
    return done.stdout


def test_the_models_figures_are_those_of_our_own_months(checkout):
    with duckdb.connect(checkout / "examples/dbt/chain.duckdb", read_only=True) as built:
        rows = built.sql(
            """select location_id, month, review_count, negative_count, replied_count, competitor_review_count,
            round(average_rating, 6), round(competitor_average_rating, 6) from location_months order by 1, 2"""
        ).fetchall()
    assert len(rows) >= 12
    assert rows == query(
        checkout / "demo",
        """with months as (select * from place_months join places using (place_id)),
        theirs as (
            select month, sum(review_count) as n, sum(review_count * average_rating) / nullif(n, 0) as stars
            from months where is_competitor group by 1
        )
        select place_id, month, review_count, negative_count, replied_count, coalesce(n, 0)::bigint as n,
            round(average_rating, 6) as our_stars, round(stars, 6) as their_stars
        from months left join theirs using (month) where not is_competitor and review_count > 0 order by 1, 2""",
    )
    freshness = json.loads((checkout / "examples/dbt/target/sources.json").read_text("utf-8"))
    assert [each["status"] for each in freshness["results"]] == ["pass"]


def test_dagster_shows_it_downstream_of_our_assets_and_builds_it_once_after_a_round(checkout):
    (database := checkout / "examples/dbt/chain.duckdb").rename(kept := checkout / "kept.duckdb")
    script = ROOT / "review_pipeline_tests/support/dbt_round.py"
    output = run(database.parent, PROGRAMS / "python", "-P", script, REVIEW_PIPELINE_HOME=str(checkout / "demo"))
    assert json.loads(output.splitlines()[-1]) == {
        "parents": ["parquet_copy", "place_competitors", "places", "review_sentiment", "reviews_local"],
        "requests": [0, 1, 0],
        "built": ["location_months"],
        "checks": [True] * 3,
    }
    with duckdb.connect(database) as again, duckdb.connect(kept) as first:
        count = "select count(*), sum(review_count) from location_months"
        assert again.sql(count).fetchall() == first.sql(count).fetchall()
