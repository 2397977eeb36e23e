"""Deriving tables from the archive, without Dagster."""

import hashlib
import shutil
from datetime import UTC, date, datetime, timedelta

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from review_pipeline.actions import imports
from review_pipeline.archive.mirror import gather_holdings, mirror_everything
from review_pipeline.derive.staleness import find_work
from review_pipeline.derive.windows import Window
from review_pipeline.errors import WarehouseError
from review_pipeline.pipeline.refresh import refresh_tables, unloaded_pulls
from review_pipeline.pipeline.steps import STEPS
from review_pipeline.warehouse import tables
from review_pipeline_tests.support.fake_outscraper import make_reviews, review
from review_pipeline_tests.support.homes import Clock, contents, open_home, pull, query, write_answer, write_home

START = date(2026, 1, 1)


def import_reviews(workspace, place_id, reviews):
    path = write_answer(workspace.home.root / "answer.json", place_id, reviews)
    file = imports.read_file(path, place_id=None, observed_at=None, is_complete=False, now=workspace.clock())
    imports.archive_files(workspace, [file])


def derive(workspace, place_ids, first, last):
    """What one ranged run does."""
    warehouse = workspace.warehouse
    warehouse.insert_missing(tables.RAW_PULLS, unloaded_pulls(gather_holdings(workspace, place_ids)))
    window = Window(place_ids, first, last, workspace.calendar, workspace.calendar.week_of(workspace.clock()))
    for step in STEPS:
        source = warehouse.read(step.reads.table, window.slice(step.reads.table), step.reads.columns)
        warehouse.replace(*step.derive(workspace, window, source).writes())


def settle(workspace, place_ids):
    for work in find_work(workspace, place_ids):
        derive(workspace, work.place_ids, work.first_week, work.last_week)
    assert find_work(workspace, place_ids) == []


def test_local_times_are_right_across_both_clock_changes_and_per_place(tmp_path):
    moments = ["2025-03-09T09:59:59", "2025-03-09T10:00:00", "2025-11-02T08:30:00", "2025-11-02T09:30:00"]
    workspace = open_home(write_home(tmp_path, ["A", {"place_id": "B", "timezone": "Europe/Berlin"}]))
    for place_id in "AB":
        times = [datetime.fromisoformat(moment + "Z") for moment in moments]
        import_reviews(workspace, place_id, [review(place_id, n, at, 4 + n % 2) for n, at in enumerate(times)])
    refresh_tables(workspace)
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
    workspace = open_home(write_home(tmp_path, start_date=START), Clock(datetime(2026, 12, 1, tzinfo=UTC)))
    start, close, second = (
        workspace.calendar.start_of(friday),
        workspace.calendar.close_of(friday),
        timedelta(seconds=1),
    )
    moments = [start - second, start, close - second, close]
    import_reviews(workspace, "A", [review("A", n, at) for n, at in enumerate(moments)])
    derive(workspace, ["A"], friday, friday)
    assert query(tmp_path, "select review_id, week from parsed_reviews order by 1") == [
        ("ChZAr1", friday),
        ("ChZAr2", friday),
    ]
    for neighbour in (friday - timedelta(weeks=1), friday + timedelta(weeks=1)):
        derive(workspace, ["A"], neighbour, neighbour)
    assert query(tmp_path, "select count(*) from parsed_reviews") == [(4,)]


def test_a_failure_in_mid_write_leaves_the_slice_as_it_was(tmp_path):
    workspace = open_home(write_home(tmp_path, start_date=START), Clock())
    import_reviews(workspace, "A", make_reviews("A", 9, workspace.clock()))
    refresh_tables(workspace)
    before = contents(tmp_path)
    import_reviews(workspace, "A", make_reviews("A", 20, workspace.clock()))
    with workspace.warehouse._connect() as connection:  # The rows go in; the fingerprints, written last, cannot.
        connection.execute("alter table slice_inputs rename fingerprint to broken")
    with pytest.raises(WarehouseError):
        refresh_tables(workspace)
    assert contents(tmp_path)["parsed_reviews"] == before["parsed_reviews"]


@pytest.fixture
def pulled(tmp_path, outscraper):
    clock = Clock()
    outscraper.add_place("A", 30, clock.now - timedelta(hours=3), timedelta(days=4))
    workspace = open_home(write_home(tmp_path, ["A"], outscraper, start_date=START), clock)
    pull(workspace)
    import_reviews(workspace, "B", make_reviews("B", 5, clock.now))
    refresh_tables(workspace)
    return workspace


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
    workspace = open_home(tmp_path, pulled.clock)
    pull(workspace)
    assert (len(outscraper.purchases), workspace.budget.spent_usd()) == (1, pytest.approx(0.09))
    mirror_everything(workspace)
    assert archive_files(tmp_path) == before


def test_damaged_files_are_repaired_from_the_warehouse_and_kept_aside(pulled, tmp_path):
    before = archive_files(tmp_path)
    damaged = [path for path in before if path.parts[0] in ("places", "imports")]
    for path in damaged:
        (tmp_path / "data" / "archive" / path).write_bytes(before[path][:-9])
    assert mirror_everything(pulled, verify=True) == []
    assert find_work(pulled, ["A", "B"]) == []
    after = archive_files(tmp_path)
    assert {path: content for path, content in after.items() if path.parts[0] != "damaged"} == before
    assert len(after) == len(before) + len(damaged)


def test_a_late_review_makes_its_own_week_stale(pulled):
    late = datetime(2026, 1, 20, tzinfo=UTC)
    import_reviews(pulled, "A", [review("A", 777, late, text="Rude staff.")])
    (work,) = find_work(pulled, ["A", "B"])
    assert (work.place_ids, work.first_week) == (("A",), date(2026, 1, 16))


def test_a_new_keyword_list_makes_only_mentions_stale(pulled, tmp_path):
    (tmp_path / "keywords.csv").write_text("keyword,additional_regex,category\nkids,,family\n")
    runs = find_work(open_home(tmp_path, pulled.clock), ["A", "B"])
    assert {work.assets for work in runs} == {frozenset({"keyword_mentions", "mention_labels"})}


STEP = st.one_of(
    st.tuples(st.just("import"), st.sampled_from("AB"), st.integers(0, 3)),
    st.tuples(st.just("derive"), st.integers(0, 9), st.integers(0, 9)),
    st.tuples(st.just("set"), st.sampled_from([START, date(2026, 2, 10), date(2025, 12, 1)]), st.booleans()),
)


@settings(max_examples=4)
@given(st.lists(STEP, min_size=4, max_size=7))
def test_once_settled_the_tables_equal_a_rebuild_whatever_came_before(tmp_path_factory, steps):
    home, clock = tmp_path_factory.mktemp("home"), Clock()
    workspace = open_home(write_home(home, "AB", start_date=START), clock)
    for action, one, other in [("import", "A", 0), ("import", "B", 1), *steps]:
        if action == "import":  # The same ids at other times: edits.
            import_reviews(
                workspace, one, make_reviews(one, 8, clock.now - timedelta(days=9 * other), timedelta(days=11))
            )
        elif action == "derive":
            weeks = workspace.calendar.weeks(workspace.calendar.first_week, workspace.calendar.week_of(clock.now))
            first, last = sorted(weeks[number % len(weeks)] for number in (one, other))
            derive(workspace, ["A", "B"], first, last)
        else:
            zone = "Europe/Berlin" if other else "America/Los_Angeles"
            workspace = open_home(write_home(home, "AB", start_date=one, timezone=zone), clock)
    settle(workspace, ["A", "B"])
    settled = contents(home)
    (home / "data" / "reviews.duckdb").unlink()
    refresh_tables(open_home(home, clock))
    assert contents(home) == settled


def test_a_week_left_behind_by_a_later_start_date_still_loses_a_retracted_review(tmp_path):
    clock = Clock()
    workspace = open_home(write_home(tmp_path, start_date=START), clock)
    import_reviews(workspace, "A", [review("A", 1, clock.now - timedelta(days=50))])
    settle(workspace, ["A"])
    workspace = open_home(write_home(tmp_path, start_date=date(2026, 2, 20)), clock)
    imports.retract(workspace, ["answer.json"], None)
    settle(workspace, ["A"])
    assert query(tmp_path, "select * from parsed_reviews") == []


def test_retracting_one_of_two_identical_exports_leaves_the_other(tmp_path):
    workspace = open_home(write_home(tmp_path, start_date=START), Clock())
    now = workspace.clock()
    for days in (1, 2):
        path = write_answer(tmp_path / f"{days}.json", "A", make_reviews("A", 2, now - timedelta(days=9)))
        file = imports.read_file(path, place_id=None, observed_at=now - timedelta(days), is_complete=True, now=now)
        imports.archive_files(workspace, [file])
    assert [result.pull.file_name for result in imports.retract(workspace, [str(path)], None)] == ["2.json"]
