"""Deriving tables from the archive."""

import hashlib
import shutil
from datetime import UTC, date, datetime, timedelta

import dagster as dg
import pytest

from review_pipeline.actions import imports
from review_pipeline.defs.automation.work import CatchUp
from review_pipeline.defs.layout import Layout
from review_pipeline.defs.partitions import range_tags
from review_pipeline.defs.runs import CATCH_UP_TAG
from review_pipeline_tests.support.deployment import NO_BUYING, Deployment
from review_pipeline_tests.support.fake_outscraper import FakeOutscraper, make_reviews, review
from review_pipeline_tests.support.homes import (
    Clock,
    contents,
    import_file,
    open_home,
    pull,
    query,
    refresh_tables,
    write_answer,
    write_home,
)

START = date(2026, 1, 1)


def import_reviews(opened, place_id, reviews):
    path = write_answer(opened.home.root / "answer.json", place_id, reviews)
    import_file(opened, path)


def derive(opened, place_ids, first, last):
    tags, assets = range_tags(place_ids, first, last) | {CATCH_UP_TAG: "true"}, ["raw_pulls", "parsed_reviews"]
    assert Deployment(opened).execute(config=NO_BUYING, tags=tags, asset_selection=[*map(dg.AssetKey, assets)]).success


def find_work(opened):
    deployment = Deployment(opened)
    catch_up = CatchUp(Layout(opened.home, ()), deployment.instance, opened.mirror, opened.reader)
    return catch_up.find_work(deployment.instance.get_dynamic_partitions("place_id"))


def test_local_times_are_right_across_both_clock_changes_and_per_place(tmp_path):
    moments = ["2025-03-09T09:59:59", "2025-03-09T10:00:00", "2025-11-02T08:30:00", "2025-11-02T09:30:00"]
    opened = open_home(write_home(tmp_path, ["A", {"place_id": "B", "timezone": "Europe/Berlin"}]))
    for place_id in "AB":
        times = [datetime.fromisoformat(moment + "Z") for moment in moments]
        import_reviews(opened, place_id, [review(place_id, n, at, 4 + n % 2) for n, at in enumerate(times)])
    refresh_tables(opened)
    local = query(
        tmp_path, "select strftime(reviewed_at_local, '%H:%M:%S') from reviews_local order by place_id, reviewed_at"
    )
    assert [time for (time,) in local] == [
        *("01:59:59", "03:00:00", "01:30:00", "01:30:00"),
        *("10:59:59", "11:00:00", "09:30:00", "10:30:00"),
    ]
    assert query(tmp_path, "select distinct place_rating from reviews_local") == [(4.5,)]
    assert query(tmp_path, "select view_name from duckdb_views() where not internal") == [("reviews_local",)]


@pytest.mark.parametrize("friday", [date(2026, 3, 6), date(2026, 10, 30)])
def test_a_week_holds_its_first_and_last_second_and_no_more(tmp_path, friday):
    opened = open_home(write_home(tmp_path, start_date=START), Clock(datetime(2026, 12, 1, tzinfo=UTC)))
    start, close, second = (
        opened.calendar.start_of(friday),
        opened.calendar.close_of(friday),
        timedelta(seconds=1),
    )
    moments = [start - second, start, close - second, close]
    import_reviews(opened, "A", [review("A", n, at) for n, at in enumerate(moments)])
    derive(opened, ["A"], friday, friday)
    assert query(tmp_path, "select review_id, week from parsed_reviews order by 1") == [
        ("ChZAr1", friday),
        ("ChZAr2", friday),
    ]
    for neighbour in (friday - timedelta(weeks=1), friday + timedelta(weeks=1)):
        derive(opened, ["A"], neighbour, neighbour)
    assert query(tmp_path, "select count(*) from parsed_reviews") == [(4,)]


def test_a_failure_in_mid_write_leaves_the_slice_as_it_was(tmp_path):
    opened = open_home(write_home(tmp_path, start_date=START), Clock())
    import_reviews(opened, "A", make_reviews("A", 9, opened.clock()))
    refresh_tables(opened)
    before = contents(tmp_path)
    import_reviews(opened, "A", make_reviews("A", 20, opened.clock()))
    with opened.warehouse._connect() as connection:  # The rows go in; the fingerprints, written last, cannot.
        connection.execute("delete from slice_inputs")
        connection.execute("create unique index one_each on slice_inputs (table_name)")
    assert "Constraint Error" in refresh_tables(opened)[0]
    assert contents(tmp_path)["parsed_reviews"] == before["parsed_reviews"]


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    home, clock = tmp_path_factory.mktemp("built"), Clock()
    with FakeOutscraper() as outscraper:
        outscraper.answers_at_once = True
        outscraper.add_place("A", 30, clock.now - timedelta(hours=3), timedelta(days=4))
        opened = open_home(write_home(home, ["A"], outscraper, start_date=START), clock)
        pull(opened)
    import_reviews(opened, "B", make_reviews("B", 5, clock.now))
    refresh_tables(opened)
    return home


@pytest.fixture
def pulled(built, tmp_path, outscraper):
    shutil.copytree(built, tmp_path, dirs_exist_ok=True)
    return open_home(write_home(tmp_path, ["A"], outscraper, start_date=START), Clock())


def archive_files(home):
    root = home / "data" / "archive"
    return {p.relative_to(root): p.read_bytes() for p in root.rglob("*") if p.is_file() and ".locks" not in p.parts}


def test_raw_pulls_holds_the_body_that_its_hash_names(pulled, tmp_path):
    rows = query(tmp_path, "select body, sha256 from raw_pulls")
    assert [hashlib.sha256(body.encode()).hexdigest() for body, _ in rows] == [digest for _, digest in rows]
    assert len(rows) == 2


def test_a_lost_archive_comes_back_byte_for_byte_and_nothing_is_bought(pulled, tmp_path, outscraper):
    before = archive_files(tmp_path)
    shutil.rmtree(tmp_path / "data" / "archive")
    opened = open_home(tmp_path, pulled.clock)
    pull(opened)
    assert (outscraper.calls, opened.budget.spent_usd()) == ([], pytest.approx(0.09))
    opened.mirror.reconcile()
    assert archive_files(tmp_path) == before


def test_damaged_files_are_repaired_from_the_warehouse_and_kept_aside(pulled, tmp_path):
    before = archive_files(tmp_path)
    damaged = [path for path in before if path.parts[0] in ("places", "imports")]
    for path in damaged:
        (tmp_path / "data" / "archive" / path).write_bytes(before[path][:-9])
    assert pulled.mirror.reconcile(verify=True) == []
    assert find_work(pulled) == []
    after = archive_files(tmp_path)
    assert {path: content for path, content in after.items() if path.parts[0] != "damaged"} == before
    assert len(after) == len(before) + len(damaged)


def test_a_late_review_makes_its_own_week_stale(pulled):
    late = datetime(2026, 1, 20, tzinfo=UTC)
    import_reviews(pulled, "A", [review("A", 777, late, text="Rude staff.")])
    (work,) = find_work(pulled)
    assert (work.place_ids, work.first_week) == (("A",), date(2026, 1, 16))


def test_a_new_keyword_list_makes_only_mentions_stale(pulled, tmp_path):
    (tmp_path / "keywords.csv").write_text("keyword,additional_regex,category\nkids,,family\n")
    runs = find_work(open_home(tmp_path, pulled.clock))
    assert {work.assets for work in runs} == {frozenset({"keyword_mentions", "mention_labels"})}


def test_a_week_left_behind_by_a_later_start_date_still_loses_a_retracted_review(tmp_path):
    clock = Clock()
    opened = open_home(write_home(tmp_path, start_date=START), clock)
    import_reviews(opened, "A", [review("A", 1, clock.now - timedelta(days=50))])
    refresh_tables(opened)
    opened = open_home(write_home(tmp_path, start_date=date(2026, 2, 20)), clock)
    imports.retract(opened.archive, ["answer.json"], None, clock.now)
    refresh_tables(opened)
    assert query(tmp_path, "select * from parsed_reviews") == []


def test_retracting_one_of_two_identical_exports_leaves_the_other(tmp_path):
    opened = open_home(write_home(tmp_path, start_date=START), Clock())
    now = opened.clock()
    for days in (1, 2):
        path = write_answer(tmp_path / f"{days}.json", "A", make_reviews("A", 2, now - timedelta(days=9)))
        import_file(opened, path, observed_at=now - timedelta(days), is_complete=True)
    assert [result.pull.file_name for result in imports.retract(opened.archive, [str(path)], None, now)] == ["2.json"]
