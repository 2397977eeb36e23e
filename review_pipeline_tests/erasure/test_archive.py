"""What an erasure does to the archive and its replay, and to all that enters later. No table is derived here."""

import csv
import gzip
import hashlib
import io
import json
import zipfile
from dataclasses import fields, replace
from datetime import timedelta
from threading import Event, Thread
from unittest.mock import Mock

import pytest
from openpyxl import Workbook

from review_pipeline.actions import imports
from review_pipeline.actions.backup import back_up, choose_backup_folder
from review_pipeline.actions.merging import merge_places
from review_pipeline.actions.restore import find_only_backup, restore
from review_pipeline.archive.locks import RUNS_LOCK
from review_pipeline.archive.opening import open_archive
from review_pipeline.archive.pulls import read_pull, store_pull
from review_pipeline.archive.replays import family_stamps, read_history
from review_pipeline.archive.store import Record
from review_pipeline.archive.user_actions import UserActions
from review_pipeline.common.errors import UserError
from review_pipeline.config.home import Home
from review_pipeline.config.settings import Place
from review_pipeline.ingest.pulling import Puller
from review_pipeline.queries.reviewers import find_by_name, find_reviewer
from review_pipeline.queries.todo import item_id
from review_pipeline.reviews.alarms.models import Burst, alarm_id
from review_pipeline.reviews.erasure.tombstones import is_erased
from review_pipeline.reviews.models import Pull, Source
from review_pipeline.reviews.user_actions import ActionKind
from review_pipeline.sources.files.known_places import Target
from review_pipeline.warehouse.tables import PLACE_INSIGHTS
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
    erase,
    hers,
    id_of,
)
from review_pipeline_tests.support.fake_outscraper import make_reviews, place_element, review
from review_pipeline_tests.support.homes import Clock, import_file, open_home, pull, write_home
from review_pipeline_tests.support.other_sites import TRIPADVISOR_LINK, YELP_LINK

TRUSTPILOT_LINK = "https://www.trustpilot.com/review/clinic.example"
HEADER = ["Reviewer", "Stars", "Date", "Review", "Our remark"]
SHEET = [
    ["Al Able", 5, "2026-02-10", "Always kind.", "keep-1"],
    [NAME, 5, "2026-02-10", f"Bad: {WORDS}", "herphoto on file"],
    ["Cy Cole", 5, "2026-02-10", "Clean rooms.", "keep-2"],
    ["Di Dunn", 5, "2026-02-10", "", "keep-3"],
    ["Ed Eng", 4, "2026-02-11", "Great!", "keep-4"],
]


@pytest.fixture
def opened(tmp_path, outscraper):
    return open_home(write_home(tmp_path / "home", "AB", outscraper, start_date=START), Clock())


def state(opened, place_id="A"):
    """Everybody else's versions, and what is known of all reviews under the id of their first version."""
    history = read_history(opened.archive, place_id)
    first = {v.review_id: v.version_id for v in history.versions if v.version_number == 1}
    return {
        "others": [
            v for v in history.versions if v.review.author_title != NAME and not is_erased(v.review.author_title)
        ],
        "stars": [(v.version_id, v.review.reviewed_at, v.review.review_rating) for v in history.versions],
        "statuses": [replace(each, review_id=first[each.review_id]) for each in history.statuses],
        "events": [replace(each, review_id=first[each.review_id]) for each in history.events],
        "snapshots": history.snapshots,
    }


def leaks(opened, *folders):
    return files_holding(SECRETS, opened.archive.local_root, opened.home.cache.folder, *folders)


def erased_events(opened, place_id="A"):
    return [each.kind for each in read_history(opened.archive, place_id).events if "erased-" in each.review_id]


def listed(outscraper, place_id="A", **details):
    reviews = outscraper.add_place(place_id, 30, NOW - timedelta(hours=5))
    reviews.append(her := hers(place_id, **details))
    return reviews, her


def as_csv(rows, encoding="utf-8", separator=","):
    csv.writer(text := io.StringIO(), delimiter=separator).writerows(rows)
    return text.getvalue().encode(encoding)


def as_xlsx(rows):
    book = Workbook()
    for row in rows:
        book.active.append(row)
    book.create_sheet("Other").append(["keep-5"])
    book.save(content := io.BytesIO())
    return content.getvalue()


def takeout_review(each):
    return {
        "name": f"accounts/1/locations/2/reviews/Takeout{each['author_id'][::-1]}",
        "reviewer": {"displayName": each["author_title"]},
        "starRating": ["ONE", "TWO", "THREE", "FOUR", "FIVE"][each["review_rating"] - 1],
        "comment": each["review_text"],
        "updateTime": f"{NOW.fromtimestamp(each['review_timestamp'], NOW.tzinfo):%FT%TZ}",
    } | ({"reviewReply": {"comment": each["owner_answer"]}} if each["owner_answer"] else {})


def as_takeout(reviews):
    with zipfile.ZipFile(content := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as packed:
        name = "Takeout/Google Business Profile/account-1/location-2/reviews.json"
        packed.writestr(name, json.dumps({"reviews": list(map(takeout_review, reviews))}))
    return content.getvalue()


def flat(reviews):
    rows = [{"place_id": "A", "name": "Clinic A", **each} for each in reviews]
    return [list(rows[-1]), *([row.get(name) for name in rows[-1]] for row in rows)]


WITH_IDS = [*make_reviews("A", 4, NOW - timedelta(days=1)), hers(review_img_urls=None)]
FILES = {
    "sheet.csv": lambda: as_csv([HEADER, *SHEET]),
    "utf16.csv": lambda: as_csv([HEADER, *SHEET], "utf-16", "\t"),
    "western.csv": lambda: as_csv([HEADER, *SHEET], "cp1252", ";"),
    "sheet.csv.gz": lambda: gzip.compress(as_csv([HEADER, *SHEET])),
    "sheet.xlsx": lambda: as_xlsx([["Our reviews"], HEADER, *SHEET]),
    "flat.csv": lambda: as_csv(flat(WITH_IDS)),
    "answer.json": lambda: json.dumps({"data": [place_element("A", WITH_IDS)]}).encode("utf-16"),
    "takeout.zip": lambda: as_takeout(WITH_IDS),
    "Zoë Quillfeather.csv": lambda: as_csv([HEADER, *SHEET]),
}


def bring(opened, name, content, place_id="A"):
    (path := opened.home.root.parent / name).write_bytes(content)
    return import_file(opened, path, target=Target(place_id, None))


@pytest.mark.parametrize("name", FILES)
def test_an_imported_file_loses_only_her_row_and_is_still_recognised(opened, name):
    bring(opened, name, content := FILES[name]())
    before, (original,) = state(opened), opened.archive.paths("imports")
    kept = [*(f"keep-{n}" for n in range(1, 6)), *(f"Reviewer {n}" for n in range(4))]
    path = opened.archive.local_root / original
    held = files_holding(kept, path.parent)[path]
    assert path in leaks(opened)
    tombstone = erase(opened, ("A", id_of(opened, "A")))
    assert state(opened) == before
    assert files_holding(kept, path.parent) == {path: held}
    assert opened.archive.read(original).header["erasures"] == [tombstone.erasure_id]
    assert not leaks(opened)
    stamps = family_stamps(opened.archive, "A")
    assert [each.is_new for each in bring(opened, name, content)] == [False]
    assert family_stamps(opened.archive, "A") == stamps
    assert not leaks(opened)
    assert not opened.archive.damage_in(opened.archive.record_paths())


def test_a_later_edit_and_removal_are_told_as_such_and_cost_no_more(opened, outscraper, tmp_path):
    reviews, her = listed(outscraper, at=NOW - timedelta(hours=2, seconds=7))
    twin = open_home(write_home(tmp_path / "twin", "AB", outscraper, start_date=START), opened.clock)

    def pull_both(**options):
        assert pull(opened, "A", **options)[0].billed_count == pull(twin, "A", **options)[0].billed_count
        opened.clock.advance(weeks=1)

    pull_both()
    before = state(opened)
    erase(opened, ("A", REVIEW_ID))
    assert state(opened) == before
    pull_both()
    pull_both(full=True)
    assert erased_events(opened) == ["new"]
    her |= {"review_text": EDITED, "author_title": "Z. Q.", "review_timestamp": int(opened.clock().timestamp()) - 99}
    pull_both()
    reviews.remove(her)
    for _ in range(3):
        pull_both()
    assert erased_events(opened) == ["new", "edited", "missing", "removed"]
    assert len(state(opened)["events"]) == len(state(twin)["events"])
    assert not leaks(opened)


def test_a_probe_of_her_review_is_scrubbed_and_shows_no_movement(tmp_path, outscraper):
    opened = open_home(write_home(tmp_path, "A", outscraper, start_date=START, daily_watch=True), Clock())
    listed(outscraper, at=NOW - timedelta(hours=2, seconds=7))
    pull(opened)
    for day in range(2):
        opened.clock.advance(days=1)
        assert [each.billed_count for each in Puller(opened.home, opened.mirror).watch(["A"])] == [1]
        if not day:
            erase(opened, ("A", REVIEW_ID))
    assert len(list(tmp_path.rglob("*.answer"))) == 2
    assert not leaks(opened)


def test_her_account_is_followed_to_every_place_and_a_namesake_is_only_offered(opened, outscraper):
    reviews, _ = listed(outscraper, text="Great!")
    listed(outscraper, "B", review_id=OTHER_ID)
    at = NOW - timedelta(days=9, seconds=900)
    reviews += [review("A", 50, at, 2, "Great!", author_title=NAME), review("A", 51, at, 2, "Great!")]
    pull(opened)
    bring(opened, "c.csv", as_csv([HEADER, ["Zoë Q.", 3, "2026-01-05", "Fine.", ""], SHEET[0]]), "C")
    reviewer = find_reviewer(opened.archive, [("A", REVIEW_ID)])
    assert [each.review_id for each in reviewer.reviews] == [REVIEW_ID, OTHER_ID]
    assert [each.latest.author_title for each in reviewer.namesakes] == [NAME, "Zoë Q."]
    assert len(find_by_name(opened.archive, "zoë")) == 4
    before = {place_id: read_history(opened.archive, place_id).versions for place_id in "ABC"}
    erase(opened, ("A", REVIEW_ID))
    pull(opened, full=True)
    for place_id, versions in before.items():
        changed = set(versions) - set(read_history(opened.archive, place_id).versions)
        assert {each.review_id for each in changed} == {"A": {REVIEW_ID}, "B": {OTHER_ID}, "C": set()}[place_id]
    assert set().union(*leaks(opened).values()) == {"Zoë", "Quillfeather"}


@pytest.mark.parametrize("name", ["sheet", "takeout"])
def test_one_who_was_erased_from_a_file_is_recognised_in_a_later_pull_and_after_an_edit(opened, outscraper, name):
    reviews, her = listed(outscraper)
    row = [NAME, 2, f"{NOW - timedelta(days=9):%F}", WORDS, ""]
    bring(opened, name, as_takeout(reviews) if name == "takeout" else as_csv([HEADER, row]))
    erase(opened, ("A", id_of(opened, "A")))
    pull(opened, "A", full=True)
    opened.clock.advance(weeks=1)
    her |= {"review_text": EDITED, "review_timestamp": int(opened.clock().timestamp()) - 99}
    pull(opened, "A")
    assert read_history(opened.archive, "A").review_count == len(reviews)
    assert erased_events(opened) == ["new", "edited"]
    assert not leaks(opened)


def test_her_rows_go_from_every_source_also_retyped_retracted_merged_or_unreadable(opened, outscraper):
    reviews, her = listed(outscraper)
    pull(opened, "A")
    day = f"{NOW - timedelta(days=9):%F}"
    bring(opened, "takeout.zip", as_takeout(reviews))
    bring(
        opened, "typed.csv", as_csv([HEADER, ["Zoë Q.", 2, day, "The hygenist scraped my gums like a marmalade", ""]])
    )
    bring(opened, "gone.csv", as_csv([HEADER, [NAME, 1, "2025-01-01", EDITED, ""], SHEET[0]]))
    imports.retract(opened.archive, ["gone.csv"], None, NOW)
    answer = json.dumps(
        {"data": [place_element("A", reviews, [her | {"review_rating": "?"}, reviews[0], her])]}
    ).encode()
    for number, body in enumerate([answer, answer[: answer.rindex(b"marmalade") + 200]]):
        store_pull(opened.archive, Pull(f"odd{number}", "B", Source.API, NOW, body))
    outscraper.places["C"] = outscraper.places.pop("A")
    opened = open_home(merge_places(opened.home, opened.archive, "A", "C").root, opened.clock)
    (retracted,) = find_reviewer(opened.archive, [("C", REVIEW_ID)]).namesakes
    before = state(opened, "C")
    erase(opened, ("C", REVIEW_ID), ("C", retracted.review_id))
    assert state(opened, "C") == before
    assert not leaks(opened)
    for path in opened.archive.paths("places/B/pulls"):
        assert reviews[0]["author_title"].encode() in opened.archive.read(path).body
    opened.clock.advance(weeks=1)
    pull(opened, "C", full=True)
    assert read_history(opened.archive, "C").review_count == len(reviews)
    assert not leaks(opened)


@pytest.mark.parametrize(
    ("site", "link"), {"yelp": YELP_LINK, "tripadvisor": TRIPADVISOR_LINK, "trustpilot": TRUSTPILOT_LINK}.items()
)
def test_she_is_erased_from_another_site(opened, outscraper, site, link):
    listed(outscraper, link, at=NOW - timedelta(hours=2, seconds=7))
    place_id = f"{site}~A"
    opened = open_home(opened.home.track([Place(place_id=place_id, link=link)]).root, opened.clock)
    pull(opened, place_id)
    before, old_id = state(opened, place_id), id_of(opened, place_id)
    erase(opened, (place_id, old_id))
    assert state(opened, place_id) == before
    opened.clock.advance(weeks=1)
    pull(opened, place_id, full=True)
    assert state(opened, place_id)["events"] == before["events"]
    assert not files_holding([*SECRETS, old_id.removeprefix(f"{site}-")], opened.home.data)


def test_two_erased_rows_of_one_day_stay_two_and_twins_are_refused(opened):
    namesake, twins = ["Di Dunn", 1, "2026-01-01", "", ""], [["", 4, "2026-02-01", "", ""]] * 2
    bring(opened, "sheet.csv", as_csv([HEADER, *SHEET, namesake, *twins]))
    before = read_history(opened.archive, "A").versions
    for name in ("Cy Cole", NAME):
        erase(opened, ("A", id_of(opened, "A", name)))
    after = read_history(opened.archive, "A").versions
    assert [each.review_id for each in after] == [each.review_id for each in before]
    assert {each.review.author_title for each in set(before) - set(after)} == {"Cy Cole", NAME}
    with pytest.raises(UserError, match="cannot be told from another"):
        erase(opened, ("A", id_of(opened, "A", None)))
    assert len(opened.archive.names("erasures")) == 2
    erase(opened, ("A", id_of(opened, "A", "Di Dunn")))  # No cell of the file tells her row from her namesake's.
    rows = json.loads(opened.archive.read(*opened.archive.paths("imports")).body)
    assert [row[0] for row in rows] == ["Reviewer", "Al Able", "Ed Eng", "", ""]
    assert id_of(opened, "A", "Di Dunn")


def burst_begun_by(review_id):
    burst = Burst(**dict.fromkeys(each.name for each in fields(Burst)) | {"reviews": [Mock(review_id=review_id)]})
    return item_id(alarm_id(burst), "A")


def test_typed_texts_go_only_where_they_are_about_her(opened, outscraper):
    listed(outscraper, author_title="Will")
    pull(opened, "A")
    cited = {each.review.review_id: each.review.to_json() for each in read_history(opened.archive, "A").held()}
    actions = UserActions(opened.archive)

    def add(kind, **facts):
        return actions.add("A", kind, NOW, facts)

    own = add(ActionKind.CASE, reviews=[cited[REVIEW_ID]])
    shared = add(ActionKind.CASE, reviews=[cited["ChZAr1"], cited[REVIEW_ID]])
    add(ActionKind.STEP, case_id=own, note="Goes: she rang.")
    add(ActionKind.STEP, case_id=shared, note="Goes: Will rang.")
    add(ActionKind.STEP, case_id=shared, note="Stays: sent by the form.")
    add(ActionKind.DRAFT, review_id=REVIEW_ID, key="", text="Goes: we are sorry.")
    add(ActionKind.DRAFT, review_id="ChZAr1", key="", text="Stays: Will you come back? We will do better.")
    add(ActionKind.NOTE, item=burst_begun_by(REVIEW_ID), text="Stays: reported.")
    add(ActionKind.FIX, description="Goes: after 'scraped my gums like a marmalade jar'.")
    tombstone = erase(opened, ("A", REVIEW_ID))
    facts = [each.facts for each in UserActions(opened.archive).of("A", *ActionKind)]
    assert (str(facts).count("Goes"), str(facts).count("Stays")) == (0, 3)
    assert facts[-2]["item"] == burst_begun_by(tombstone.alias(REVIEW_ID))
    assert facts[1]["reviews"][0] == cited["ChZAr1"]
    assert not leaks(opened)


def test_cortexs_answers_about_her_go_and_what_was_bought_for_others_stays(opened, outscraper, monkeypatch):
    listed(outscraper)
    pull(opened, "A")
    answers = {
        WORDS: {"score": -1},
        "scraped my gums": {"aspects": [{"quote": "scraped my gums"}]},
        "Some quotes": {"summary": "One patient compares it to jam."},
        "Older quotes": {"summary": "No table shows this one."},
        "Some reviews": {"phrases": ["free parking", "Marmalade jar"]},
        "Great with kids!": {"aspects": [{"quote": "Great with kids"}]},
        "Others' quotes": {"summary": "Parents are pleased."},
        "Others' reviews": {"phrases": ["free parking"]},
    }
    shown = {"One patient compares it to jam.": "like a marmalade jar", "Parents are pleased.": "Great with kids"}
    rows = [{"summary": summary, "quotes": json.dumps([{"quote": quote}])} for summary, quote in shown.items()]
    tables = {PLACE_INSIGHTS.name: rows}
    monkeypatch.setattr(
        type(opened.mirror.warehouse),
        "read_tuples",
        lambda self, table, where, names: [[row[name] for name in names] for row in tables[table.name]],
    )
    lines = [
        json.dumps({"text_sha256": hashlib.sha256(text.encode()).hexdigest(), "answer_json": json.dumps(answer)})
        for text, answer in answers.items()
    ]
    opened.archive.write(path := "cortex/000000/a.answers", Record({}, "\n".join(lines).encode()))
    erase(opened, ("A", REVIEW_ID))
    assert opened.archive.read(path).body.decode().splitlines() == lines[-3:]


def test_an_old_backup_brings_her_back_through_no_door(opened, outscraper, tmp_path):
    listed(outscraper)
    pull(opened, "A")
    (drive := tmp_path / "drive").mkdir()
    home = choose_backup_folder(opened.home, opened.archive, drive)
    back_up(home, opened.archive)
    backup, (path,) = find_only_backup(drive), list(family_stamps(opened.archive, "A"))[-1:]
    erase(opened, ("A", REVIEW_ID))
    file, scrubbed = opened.archive.local_root / path, opened.archive.read_bytes(path)
    assert Record.decode(scrubbed, path).version == 4
    assert read_pull(opened.archive, path).erasures
    file.write_bytes(scrubbed[:-9])
    backup.repair(opened.archive, [path])
    assert file.read_bytes() == scrubbed
    file.unlink()
    assert leaks(opened, drive).keys() == set(drive.rglob("archive/*/*.zip"))
    (old,) = drive.rglob("archive/*/*.zip")
    content = old.read_bytes()
    old.with_name("cut.zip").write_bytes(content[:-40])
    back_up(home, opened.archive)
    assert file.read_bytes() == scrubbed
    assert not leaks(opened, drive)
    assert not list(drive.rglob("*.damaged"))
    old.write_bytes(content)  # As a cloud drive might put it back.
    new = Home(tmp_path / "new", opened.clock)
    restore(new, open_archive(new), backup)
    assert not files_holding(SECRETS, new.root)
    assert open_archive(new).read_bytes(path) == scrubbed
    back_up(home, opened.archive)
    assert not leaks(opened, drive)


def test_nothing_is_recorded_while_a_run_is_under_way(opened, outscraper):
    listed(outscraper)
    pull(opened, "A")
    locks, has_ended = opened.archive.locks, Event()
    with locks.share(RUNS_LOCK), locks.share(RUNS_LOCK):
        Thread(target=lambda: (erase(opened, ("A", REVIEW_ID)), has_ended.set())).start()
        while not locks.is_held(RUNS_LOCK):
            assert not has_ended.wait(0.01)
        assert not has_ended.wait(0.3)
        assert not opened.archive.names("erasures")
    assert has_ended.wait(60)
    assert not leaks(opened)
