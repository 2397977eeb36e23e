"""`forget` in a home that has her in every kind of file, searched byte by byte."""

import shutil
from contextlib import closing
from datetime import date, timedelta
from types import SimpleNamespace

import duckdb
import pytest

from review_pipeline.actions import showcase
from review_pipeline.actions.cases import open_case, save_argument
from review_pipeline.actions.entries import enter_review
from review_pipeline.actions.fixes import add_fix
from review_pipeline.actions.manual_overrides import record_override
from review_pipeline.actions.replies import Seen, dismiss_all, save_draft
from review_pipeline.actions.themes import ProblemEditor, example_key
from review_pipeline.archive.user_actions import UserActions
from review_pipeline.defs import samples
from review_pipeline.outputs.messages.addresses import URLS_VARIABLE
from review_pipeline.queries.showcase import read_candidates
from review_pipeline.queries.todo import read_open
from review_pipeline.reviews.cases.models import Kind
from review_pipeline.reviews.user_actions import ActionKind
from review_pipeline.warehouse import tables
from review_pipeline.warehouse.duckdb_warehouse import DuckDBWarehouse
from review_pipeline_tests.cases.conftest import PICTURE
from review_pipeline_tests.support.byte_search import files_holding
from review_pipeline_tests.support.erased_person import (
    EDITED,
    NAME,
    NOW,
    OTHER_ID,
    REVIEW_ID,
    SECRETS,
    START,
    WORDS,
    hers,
)
from review_pipeline_tests.support.erasure_trial import ErasureTrial
from review_pipeline_tests.support.fake_outscraper import FakeOutscraper
from review_pipeline_tests.support.homes import (
    Clock,
    contents,
    open_home,
    pull,
    query,
    rounds_of,
    write_answer,
    write_home,
)
from review_pipeline_tests.support.kill_points import give
from review_pipeline_tests.support.receiver import listening

PRAISE = "Lovely people, and a kaleidoscope of toys for my children."
ALL_SECRETS = (*SECRETS, "kaleidoscope", "herscreenshot")
OF_REVIEWS = [table for table in tables.PUBLIC if "review_id" in table.names and table is not tables.THEME_MENTIONS]
SHORT_ROUND = ("cases", "archive_records", "archive_backup")
COUNTS = "select place_id, month, review_count, average_rating, replied_count from place_months order by all"


def others(home):
    def is_other(row):
        return row["review_id"].startswith(("ChZAr", "ChZBr"))

    return {name: list(filter(is_other, rows)) for name, rows in contents(home, OF_REVIEWS).items()}


@pytest.fixture(scope="module")
def story(tmp_path_factory):
    """She edits her review at A, which then vanishes. Her praise at B is picked for the website."""
    top = tmp_path_factory.mktemp("forget")
    home, drive, clock = top / "home", top / "drive", Clock(NOW - timedelta(weeks=3))
    drive.mkdir()
    with FakeOutscraper() as outscraper, listening() as receiver, pytest.MonkeyPatch.context() as patch:
        patch.setattr("review_pipeline.sources.outscraper.client.FIRST_PAUSE_SECONDS", 0.01)
        patch.setitem(samples._TELLING, "parsed_reviews", "reviewed_at review_text")  # As earlier releases had it.
        at = clock.now - timedelta(days=1, seconds=77)
        (reviews := outscraper.add_place("A", 8, clock.now - timedelta(hours=5))).append(her := hers(at=at))
        outscraper.add_place("B", 4, clock.now - timedelta(hours=5)).append(hers("B", OTHER_ID, at, 5, PRAISE))
        places = [{"place_id": "A", "groups": ["North"]}, "B"]
        write_home(home, places, outscraper, start_date=START, scorer="local", backup_folder=str(drive))
        with (home / ".env").open("a") as variables:
            print(f"{URLS_VARIABLE}={receiver.url}/one", file=variables)
        opened = open_home(home, clock)
        file = write_answer(top / "export.json", "A", reviews)
        pull(opened)
        her |= {"review_text": EDITED, "review_timestamp": int(clock.now.timestamp()) + 99}
        for week in range(3):
            clock.advance(weeks=1)
            if week == 1:
                reviews.remove(her)
            pull(opened)
        with rounds_of("review_triage", "theme_mentions"):
            give(home, ["import", file])
            give(home, ["run", "--offline"])
        also = ["--also", "B", act_on_her(opened.view).review_id]
        for command in (
            ["run", "--offline"],
            ["evidence", "A", "--all"],
            ["export", "reviews_local"],
            ["search", "crown"],
        ):
            give(home, command)
        give(home, ["report", "--month", "2026-02"])
        damaged = next((home / "data/archive/imports").iterdir())
        opened.archive.repair(f"imports/{damaged.name}", damaged.read_bytes())
        with duckdb.connect(opened.home.database_file) as database:
            database.execute("CREATE TABLE mine AS SELECT 7 AS n; CREATE VIEW mine_too AS FROM mine")
        (home / "reports/showcase/B/ours.css").touch()
        shutil.copytree(drive, top / "old drive")
        shutil.copy(opened.home.database_file, top / "old.duckdb")
        found = files_holding(ALL_SECRETS, home, drive)
        before = SimpleNamespace(found=found, others=others(home), counts=query(home, COUNTS))
        before.open = {item.id for item in read_open(opened.view)}
        receiver.inbox.clear()
        outscraper.purchases.clear()
        before.refusal = give(home, ["forget", "A", REVIEW_ID], fails=True).output
        assert not opened.archive.names("erasures")
        drive.rename(top / "unplugged")
        before.unplugged = give(home, ["forget", "A", REVIEW_ID, *also, "--yes"], fails=True).output
        before.status = give(home, ["status"]).output
        (top / "unplugged").rename(drive)
        give(home, ["backup"])
        yield SimpleNamespace(**locals())


def act_on_her(view):
    entered = enter_review(
        view, "B", author=NAME, stars=1, day=date(2026, 1, 5), text=WORDS, screenshot=PICTURE + b"herscreenshot"
    )
    case = open_case(view, "A", Kind.RESTORE, [REVIEW_ID])
    save_argument(view, case.case_id, "Ms Quillfeather is a patient.")
    record_override(view, "A", REVIEW_ID)
    record_override(view, "A", REVIEW_ID, is_shown=False)
    save_draft(view, "B", OTHER_ID, "Thank you, Zoë.")
    dismiss_all(view, [Seen("A", "ChZAr1"), Seen("A", REVIEW_ID)])
    UserActions(view.archive).add(
        "A", ActionKind.NOTE, NOW, {"review_id": "ChZAr1", "text": f"Like {NAME}.", "groups": []}
    )
    editor = ProblemEditor(view, "B")
    problem = editor.save("Toys", "", [example_key(editor.offered("kaleidoscope")[0])])
    add_fix(view, "B", problem.theme_id, "Bought more.")
    showcase.pick(
        view, "B", next(each.code for each in read_candidates(view, "B") if "kaleid" in str(each)), has_consent=True
    )
    return entered


def leaks(story):
    return files_holding(ALL_SECRETS, story.home, story.drive)


def test_the_search_finds_her_in_every_kind_of_file_before(story):
    paths = " ".join(path.as_posix() for path in story.before.found)
    kinds = (
        ".pull imports/ acts/ .entry alerts/ damaged/ reviews.duckdb parquet/ cache/search reports/locations "
        "reports/groups reports/evidence reports/showcase months/ exports/ .zip dagster/history"
    )
    assert [kind for kind in kinds.split() if kind not in paths] == []


def test_it_asks_first_and_is_unfinished_while_the_drive_is_away(story):
    assert "Nothing was erased" in story.before.refusal
    namesakes, _, erased = story.before.refusal.partition("To be erased:")
    assert "entered-" in namesakes
    assert OTHER_ID in erased
    assert "a review of theirs was picked" in story.before.unplugged
    assert ": unfinished." in story.before.unplugged
    assert "may still be in the backup." in story.before.status
    assert "unfinished" not in give(story.home, ["status"]).output


def test_no_byte_of_her_is_left_and_nothing_else_has_changed(story):
    assert not leaks(story)
    assert others(story.home) == story.before.others
    assert query(story.home, COUNTS) == story.before.counts
    assert query(story.home, "from mine_too") == [(7,)]
    assert {item.id for item in read_open(story.opened.view)} <= story.before.open
    assert not story.receiver.inbox
    assert not story.outscraper.purchases
    assert (story.home / "reports/groups/north/index.html").exists()
    assert {"ours.css", "feed.json"} <= {path.name for path in story.home.glob("reports/showcase/B/*")}
    assert query(story.home, "select status from cases") == [("open",)]


@pytest.mark.round_of("archive_backup")
def test_she_stays_erased_whatever_is_pulled_imported_or_put_back(story):
    home = story.home
    give(home, ["run", "--full"], minutes=60)
    assert "already" in give(home, ["import", story.file], minutes=61).output
    assert not leaks(story)
    shutil.copyfile(story.top / "old.duckdb", home / "data/reviews.duckdb")
    give(home, ["run", "--offline"], minutes=62)
    assert not leaks(story)
    for packed in (story.top / "old drive").rglob("archive/*/*.zip"):
        shutil.unpack_archive(packed, home)
    (home / "data/reviews.duckdb").unlink()
    give(home, ["run", "--offline"], minutes=63)
    assert not leaks(story)
    assert query(home, "select count(*) from reviews_local") == [(14,)]


def test_deleted_rows_stay_in_duckdbs_file_until_it_is_compacted(tmp_path):
    """Compressed text cannot be searched for, so a row that is too long to be compressed stands for it."""
    with closing(DuckDBWarehouse(tmp_path / "reviews.duckdb")) as warehouse:
        rows = [{"cache_key": "k", "text_sha256": key, "result_json": key * 20_000} for key in ("kept ", "marmalade ")]
        warehouse.insert_missing(tables.TEXT_RESULTS, tables.TEXT_RESULTS.frame(rows))
        with duckdb.connect(warehouse.path) as database:
            database.execute("DELETE FROM text_results WHERE text_sha256 = 'marmalade '; CHECKPOINT")
        before = warehouse.path.stat().st_ino
        assert files_holding(["marmalade"], tmp_path)
        warehouse.compact()
        assert not files_holding(["marmalade"], tmp_path)
        assert warehouse.path.stat().st_ino != before
        assert list(DuckDBWarehouse(warehouse.path).read(tables.TEXT_RESULTS)["text_sha256"]) == ["kept "]


@pytest.mark.round_of(*SHORT_ROUND)
def test_a_kill_is_made_good_by_whatever_runs_next(tmp_path, outscraper):
    trial = ErasureTrial(tmp_path, outscraper, SHORT_ROUND)
    for moment in [("before an archive file is stored", 3), ("after a transaction", 0)]:
        trial.kill_and_recover(moment)
