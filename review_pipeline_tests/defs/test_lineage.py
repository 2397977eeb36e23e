"""What a user presses and reads in Dagster's pages, and which assets a change runs."""

import os

import dagster as dg
import pytest

from review_pipeline.actions.replies import Seen, dismiss_all
from review_pipeline.defs.automation.status import record_fault
from review_pipeline.defs.automation.work import WEEKLY_ASSETS, CatchUp
from review_pipeline.defs.layout import Layout
from review_pipeline.defs.partitions import partition_key
from review_pipeline.queries.schedule import UI_LOCK
from review_pipeline.reviews.health import State
from review_pipeline_tests.support.deployment import Deployment, figures
from review_pipeline_tests.support.homes import Clock, contents, open_home, pull, query, write_home


def names(request):
    return {key.path[-1] for key in request.asset_selection}


@pytest.mark.round_of
def test_a_run_of_weekly_and_round_assets_for_one_place_tells_the_truth_about_the_others(deploy, tmp_path):
    deployment = deploy("AB", weeks=1)
    deployment.backfill("AB")
    one_week, page = partition_key("A", deployment.weeks[1]), tmp_path / "reports" / "index.html"

    assert deployment.materialize("parsed_reviews", "report", partition_key=one_week).success
    assert "Clinic B" in page.read_text("utf-8")
    assert "never pulled" not in page.read_text("utf-8").casefold()

    result = deployment.materialize(partition_key=one_week)
    assert result.success
    assert all(result.asset_materializations_for_node(name) for name in ("report", "alerts", "heartbeat"))
    assert query(tmp_path, "select place_id, problem from place_health order by 1") == [("A", None), ("B", None)]

    # The run held one week of one place, and the page still gives the size of the whole table.
    for name in ("parsed_reviews", "reviews_local", "review_status", "place_months"):
        assert [tuple(figures(result, name, "dagster/row_count"))] == query(tmp_path, f"select count(*) from {name}")
    assert figures(result, "parsed_reviews", "dagster/partition_row_count") < [40]
    assert figures(result, "places", "business") == ["Clinic A"]
    for name in ("review_sentiment", "review_aspects", "themes"):
        assert figures(result, name, "note") == ['The setting scorer is "off", so no text is scored.']


def test_a_backfill_of_all_places_passes_over_one_that_was_removed(deploy, outscraper, tmp_path):
    clock = Clock()
    settings = {"start_date": clock.now.date()}
    pull(deploy("AB", clock, **settings).opened)
    billed = outscraper.billed["B"]
    clock.advance(weeks=2)
    deployment = Deployment(open_home(write_home(tmp_path, "A", outscraper, **settings), clock))

    result = deployment.backfill("AB")
    assert result.success
    # Dagster's backfill ends only when every partition that it asked for is materialized.
    every = {partition_key(place_id, week) for place_id in "AB" for week in deployment.weeks}
    assert [deployment.green(name) for name in WEEKLY_ASSETS] == [every] * len(WEEKLY_ASSETS)
    assert figures(result, "raw_pulls", "note") == ["Not pulled, since the place is not tracked."] * 2
    assert outscraper.billed["B"] == billed


@pytest.mark.round_of
def test_partitions_that_a_broken_list_left_red_turn_green_when_it_is_restored(deploy, tmp_path):
    deployment, keywords = deploy("A", weeks=1), tmp_path / "keywords.csv"
    deployment.backfill("A")
    rows, listed = contents(tmp_path), keywords.read_bytes()
    keywords.write_text("keyword,additional_regex,category\nwait,(,time\n")
    deployment.tick()
    assert deployment.red("keyword_mentions")
    keywords.write_bytes(listed)
    deployment.settle()
    assert [deployment.red(name) for name in WEEKLY_ASSETS] == [set()] * len(WEEKLY_ASSETS)
    assert contents(tmp_path) == rows


def test_after_a_users_action_a_round_runs_and_draws_only_what_depends_on_it(tmp_path, outscraper):
    for place_id in "ABC":
        outscraper.add_place(place_id, 5)
    places = [{"place_id": each, "groups": ["south" if each == "C" else "north"]} for each in "ABC"]
    deployment = Deployment(opened := open_home(write_home(tmp_path, places, outscraper, weeks=1)))
    deployment.backfill("ABC")
    (whole,) = deployment.settle()
    reports, sql = tmp_path / "reports", "select review_id from review_triage where place_id = 'A' and needs_reply"
    waiting, pages = [review_id for (review_id,) in query(tmp_path, sql)], set(reports.rglob("*.html"))
    for page in pages:
        os.utime(page, (0, 0))

    dismiss_all(opened.view, [Seen("A", waiting.pop())])
    (short,) = deployment.tick()
    assert {"cases", "themes", "place_health", "report", "alerts", "parquet_copy", "archive_backup"} <= names(short)
    assert "showcase" in names(short)
    assert {"person_mentions", "key_phrases", "place_insights", "place_groups"} <= names(whole) - names(short)
    assert deployment.instance.get_runs(limit=1)[0].status is dg.DagsterRunStatus.SUCCESS
    (of_a,) = reports.glob("locations/clinic-a-*")
    assert of_a.read_text("utf-8").count('"needsReply":true') == len(waiting)
    assert {page for page in pages if page.stat().st_mtime} == {
        folder / name
        for folder in (reports, reports / "groups/north")
        for name in ("index.html", "months/last.html", f"locations/{of_a.name}")
    }

    dismiss_all(opened.view, [Seen("A", waiting.pop())])
    catch_up = CatchUp(Layout(opened.home, ()), deployment.instance, opened.mirror, opened.reader)
    assert names(catch_up.report_request(is_healthy=True)) == names(short)
    with opened.locks.hold(UI_LOCK):  # Every page must tell of a schedule that has stalled meanwhile.
        record_fault(opened.home, State.STALLED, is_present=True)
        assert names(catch_up.report_request(is_healthy=True)) == names(whole)
        record_fault(opened.home, State.STALLED, is_present=False)
    (tmp_path / "people.csv").write_text("name\n")
    assert names(deployment.tick()[0]) == names(whole)
    assert all(page.stat().st_mtime for page in pages)
