import csv
import hashlib
import json
import shutil
from concurrent.futures import ThreadPoolExecutor
from datetime import date, timedelta

import pytest

from review_pipeline import read_table
from review_pipeline.actions.cases import open_case, undo_move, update_case
from review_pipeline.actions.entries import discard_entry, enter_review
from review_pipeline.actions.manual_overrides import record_override
from review_pipeline.actions.merging import merge_places
from review_pipeline.actions.replies import Seen, dismiss_all
from review_pipeline.common.errors import UserError
from review_pipeline.queries.cases import read_case_list, read_cases, waiting_cases
from review_pipeline.queries.inbox import Inbox
from review_pipeline.reviews.cases.models import Kind, Stage
from review_pipeline.warehouse import tables
from review_pipeline_tests.cases.conftest import PICTURE
from review_pipeline_tests.support.homes import (
    cli,
    contents,
    import_file,
    open_home,
    query,
    refresh_tables,
    write_answer,
    write_home,
)

ENTRY = {"author": "Nina Never", "stars": 5, "day": date(2026, 3, 18), "text": "So kind to us", "screenshot": PICTURE}


def ids(*reviews):
    return [review["review_id"] for review in reviews]


def test_the_pulls_win_both_kinds_and_a_fake_that_returns_reopens_its_case(practice):
    restore = practice.act(open_case, "A", Kind.RESTORE, ids(practice.praise))
    report = practice.act(open_case, "A", Kind.REPORT, ids(practice.fake), "Off topic")
    practice.act(update_case, report.case_id, google_case_number="7-123")
    practice.show("A", practice.praise)
    practice.hide("A", practice.fake)
    practice.weeks(1)
    won_at = practice.case(restore).items[0].won_at
    assert (practice.case(restore).status, practice.case(report).status) == ("won", "sent")  # One absence is no win.
    practice.weeks(2)
    assert (practice.case(report).status, practice.case(restore).items[0].won_at) == ("won", won_at)
    assert not waiting_cases(practice.opened.archive)
    with pytest.raises(UserError, match="is in case"):
        practice.act(open_case, "A", Kind.RESTORE, ids(practice.fake))

    practice.show("A", practice.fake)
    practice.hide("A", practice.praise)
    practice.weeks(1)
    assert (practice.case(restore).status, practice.case(report).status) == ("won", "sent")
    assert [item.review.author for item in practice.case_list().worth_restoring()] == ["Pia Good"]


def test_an_answer_falls_due_and_there_is_one_appeal_of_ten(practice):
    shown = [item.review.review_id for item in practice.case_list().reportable()][:12]
    name = practice.act(open_case, "A", Kind.REPORT, shown, "spam").case_id

    def update(**changes):
        return practice.act(update_case, name, **changes)

    with pytest.raises(UserError, match="Record that you sent it first"):
        update(status=Stage.APPEALED)
    with pytest.raises(UserError, match="Give today"):
        update(status=Stage.SENT, day=date(2027, 1, 1))
    case = update(status=Stage.SENT, day=practice.clock.now.date() - timedelta(days=10))
    assert "days overdue" in case.status_text(practice.clock.now)
    assert update(is_chase=True).due_at == practice.clock.now + timedelta(days=7)
    assert update(status=Stage.LOST).due_at is None
    with pytest.raises(UserError, match="up to 10"):
        update(status=Stage.APPEALED)
    update(status=Stage.APPEALED, review_ids=shown[:1])
    practice.act(undo_move, name)
    case = update(status=Stage.APPEALED, review_ids=shown[:10])
    assert (case.count(Stage.APPEALED), case.count(Stage.LOST), len(case.to_show_google)) == (10, 2, 10)
    with pytest.raises(UserError, match="changed since you looked"):
        update(status=Stage.DROPPED, seen_status=Stage.SENT)
    assert update(status=Stage.LOST).status_text(practice.clock.now) == "Google said no to the appeal."
    with pytest.raises(UserError, match="one appeal"):
        update(status=Stage.APPEALED, review_ids=shown[10:])


def test_the_same_action_twice_at_once_is_recorded_once_and_a_refused_one_never(practice):
    def twice(*action, **options):
        with ThreadPoolExecutor() as pool:
            return [*pool.map(lambda _: practice.act(*action, **options), range(2))][-1]

    case = twice(open_case, "A", Kind.RESTORE, ids(practice.praise))
    twice(update_case, case.case_id, status=Stage.SENT, google_case_number="1", note="Sent.")
    dropped = twice(update_case, case.case_id, status=Stage.DROPPED)
    assert twice(undo_move, case.case_id, dropped.moves[-1].step_id).status == "sent"
    twice(enter_review, "A", **ENTRY)
    for problem, action, options in (
        ("is in case", (open_case, "A", Kind.RESTORE, ids(practice.smear, practice.praise)), {}),
        ("still shown", (open_case, "A", Kind.RESTORE, ids(practice.fake)), {}),
        ("nothing to report", (open_case, "A", Kind.REPORT, ids(practice.smear)), {}),
        ("no review with the id", (open_case, "A", Kind.REPORT, ["../x"]), {}),
        ("The reason is one of", (open_case, "A", Kind.REPORT, ids(practice.fake), "unfair"), {}),
        ("No case has", (update_case, "nothing"), {"note": "x"}),
        ("Shorten it", (update_case, "1"), {"note": "x" * 5000}),
        ("PNG, JPEG or WebP", (enter_review, "A"), ENTRY | {"screenshot": b"<svg onload=alert(1)>"}),
        ("hold this review already", (enter_review, "A"), ENTRY | {"author": "pia good", "text": "Wonderful people"}),
    ):
        with pytest.raises(UserError, match=problem):
            practice.act(*action, **options)
    assert [name.rpartition(".")[2] for name in practice.actions] == ["case", "step", "step", "step", "entry"]


def test_an_entered_review_is_won_by_its_author_s_words_and_not_by_a_namesake(practice):
    mistake = practice.act(enter_review, "A", **ENTRY | {"author": "Nnia"})
    practice.act(discard_entry, "A", mistake.review_id)
    entered = practice.act(enter_review, "A", **ENTRY)
    assert [item.review.author for item in practice.case_list().worth_restoring()] == ["Pia Good", "Nina Never"]
    case = practice.act(open_case, "A", Kind.RESTORE, [entered.review_id])
    practice.post("A", 5, "Quick and cheap, would go again.", author_title="Nina Never")
    practice.weeks(1)
    assert practice.case(case).status == "open"
    real = practice.post("A", 5, "So kind to us! We will be back.", 9, author_title="Nina  Never")
    practice.weeks(1)
    (item,) = practice.case(case).items
    assert (item.status, item.review.review_id) == ("won", real["review_id"])


def test_evidence_leaves_out_low_stars_and_what_is_in_a_case_and_the_commands_follow_a_case(practice, tmp_path):
    def in_packet(*options):
        shutil.rmtree(tmp_path / "reports", ignore_errors=True)
        said = cli(tmp_path, *options).stdout
        sheets = [path.read_text("utf-8-sig").splitlines() for path in tmp_path.glob("reports/evidence/*/reviews.csv")]
        return said, sorted(row["author_title"] for sheet in sheets for row in csv.DictReader(sheet))

    said, authors = in_packet("evidence", "A")
    assert authors == ["Pia Good"]
    assert "Left out 1 review: 1 of one or two stars, and 0 already in a case" in said
    assert in_packet("evidence", "A", "--review", *ids(practice.smear))[1] == ["Sam Smear"]
    assert "still shown" in cli(tmp_path, "evidence", "A", "--review", *ids(practice.fake), fails=True).stderr

    (tmp_path / "shot.png").write_bytes(PICTURE)
    details = ("--screenshot", tmp_path / "shot.png", "--author", "=Nina", "--stars", 5, "--on", "2026-03-01")
    entered = cli(tmp_path, "case", "enter", "A", *details).stdout.split()[-1]
    said, authors = in_packet("case", "open", "A", "--restore", *ids(practice.praise), entered)
    assert authors == ["'=Nina", "Pia Good"]
    assert "support.google.com/business/gethelp" in said
    name = said.split()[1].rstrip(":")
    cli(tmp_path, "case", "update", name, "--number", "7-42", "--note", "Our little secret")
    (folder,) = tmp_path.glob("reports/evidence/*")
    for digest, path in map(str.split, (folder / "SHA256SUMS").read_text().splitlines()):
        assert hashlib.sha256((folder / path).read_bytes()).hexdigest() == digest
    assert (folder / f"screenshots/{entered}.png").read_bytes() == PICTURE
    assert "Case number: 7-42" in (folder / "cover.txt").read_text()
    assert not [path for path in folder.rglob("*.*") if b"little secret" in path.read_bytes()]
    assert "Waiting for Google" in cli(tmp_path, "case", "list").stdout
    rows = read_table("cases", tmp_path)
    assert list(zip(rows["status"], rows["is_entered"], strict=True)) == [("sent", False), ("sent", True)]
    assert json.loads(rows["notes"][0])[0]["text"] == "Our little secret"

    said, authors = in_packet("evidence", "A")
    assert (authors, "1 of one or two stars, and 2 already in a case" in said) == ([], True)
    assert in_packet("evidence", "A", "--all")[1] == ["'=Nina", "Pia Good", "Sam Smear"]
    cli(tmp_path, "case", "update", "7-42", "--status", "dropped", "--review", entered)
    assert in_packet("evidence", "A")[1] == ["'=Nina"]


def test_every_record_outlives_a_merge_and_the_loss_of_the_archive(practice, tmp_path):
    refresh_tables(practice.opened)
    case = practice.act(open_case, "A", Kind.RESTORE, ids(practice.praise))
    practice.act(open_case, "A", Kind.RESTORE, [practice.act(enter_review, "A", **ENTRY).review_id])
    practice.act(dismiss_all, [Seen("A", *ids(practice.fake))])
    practice.act(record_override, "A", *ids(practice.smear))
    smear = "select status from reviews_local where author_title = 'Sam Smear'"
    assert query(tmp_path, smear) == [("live",)]

    practice.outscraper.places["B"] = practice.outscraper.places.pop("A")
    merge_places(practice.opened.home, practice.opened.archive, "A", "B")
    practice.show("B", practice.praise)
    practice.weeks(1)
    refresh_tables(practice.opened, "cases", "archive_records")
    assert sorted(query(tmp_path, "select place_id, status from cases")) == [("B", "open"), ("B", "won")]
    assert query(tmp_path, smear) == [("live",)]
    assert not query(tmp_path, "select * from parsed_reviews where author_title = 'Nina Never'")
    before = contents(tmp_path, [tables.CASES, tables.REVIEW_STATUS])

    shutil.rmtree(tmp_path / "data/archive")
    assert case.case_id in cli(tmp_path, "case", "list").stdout
    refresh_tables(opened := practice.opened, "cases", "review_triage")
    assert contents(tmp_path, [tables.CASES, tables.REVIEW_STATUS]) == before
    inbox = Inbox(opened.view)
    assert [review.author_title for review in inbox.dismissed[:]] == ["Fay Fake"]


def test_a_case_follows_a_review_that_had_no_id_when_it_was_opened(practice, tmp_path):
    opened = open_home(write_home(tmp_path / "other", [{"place_id": "R", "competitor": True}]), practice.clock)
    bare = {name: value for name, value in practice.fake.items() if name not in ("review_id", "author_id")}
    import_file(opened, write_answer(tmp_path / "bare.json", "A", [bare]))
    (derived,) = read_case_list(opened.view, "A").reviews
    open_case(opened.view, "A", Kind.REPORT, [derived])
    import_file(opened, write_answer(tmp_path / "whole.json", "A", [practice.fake]))
    assert derived.startswith("derived-")
    assert [item.review.review_id for item in read_cases(opened.archive)[0].items] == ids(practice.fake)
    with pytest.raises(UserError, match="competitor"):
        open_case(opened.view, "R", Kind.REPORT, ["any"])
