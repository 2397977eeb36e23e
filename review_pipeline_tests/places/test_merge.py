"""A listing that moves, or that Google merges with another."""

import shutil
from datetime import UTC, date, datetime, timedelta
from pathlib import Path

import pytest

from review_pipeline.actions.contact import save_contact
from review_pipeline.actions.merging import merge_places, undo_merge
from review_pipeline.actions.places import save_preset
from review_pipeline.archive.merges import Merge, Merges
from review_pipeline.archive.replays import read_history
from review_pipeline.common.errors import UserError
from review_pipeline.config.settings import Place
from review_pipeline.outputs.messages.alerts import send_alerts
from review_pipeline_tests.outputs.stories import words_of
from review_pipeline_tests.support.fake_outscraper import make_reviews, review
from review_pipeline_tests.support.homes import (
    Clock,
    cli,
    contents,
    health_of,
    import_file,
    open_home,
    pull,
    query,
    refresh_tables,
    report_of,
    write_home,
)

INPUTS = Path(__file__).parents[1] / "fixtures" / "inputs"
START = date(2026, 2, 20)
SETTINGS = """start_date = 2026-02-20
scorer = "off"
weekly_summary = false

# Our first shop.
[[places]]
place_id = "OLD"
name = "Main Street"
groups = ["East"]

[[places]]
place_id = "Rival"
competitor_of = ["OLD"]
"""


def tally(opened, place_id):
    statuses = [status.status for status in read_history(opened.archive, place_id).statuses]
    return [statuses.count(name) for name in ("live", "missing", "removed")]


def import_pair(opened, folder):
    weeks = (datetime(2024, 9, day, 22, tzinfo=UTC) for day in (6, 13))
    files = sorted((INPUTS / folder).iterdir())
    return [
        import_file(opened, file, observed_at=at, is_complete=True)[0].pull.place_id
        for file, at in zip(files, weeks, strict=True)
    ]


@pytest.mark.round_of
def test_two_complete_pulls_under_two_ids_become_one_history_that_survives_a_rebuild_and_can_be_undone(tmp_path):
    old_id, new_id = import_pair(open_home(write_home(tmp_path, weeks=1)), "listing-merged")
    assert "1 place, 12 reviews: 0 scored, 2 missing" in cli(tmp_path, "merge", old_id, new_id).stdout
    merged = contents(tmp_path)
    assert {row["place_id"] for name, rows in merged.items() if name != "raw_pulls" for row in rows} == {new_id}
    assert "2 not yet confirmed" in cli(tmp_path, "evidence", new_id).stdout
    assert len(list(tmp_path.glob("reports/evidence/*/pulls/*"))) == 2

    shutil.rmtree(tmp_path / "data" / "archive")
    open_home(tmp_path).mirror.reconcile()
    (tmp_path / "data" / "reviews.duckdb").unlink()
    refresh_tables(open_home(tmp_path))
    assert contents(tmp_path) == merged
    assert "2 places, 22 reviews: 0 scored, 0 missing" in cli(tmp_path, "merge", "--undo", old_id, new_id).stdout


def test_a_wiped_listing_is_the_top_notice(tmp_path):
    opened = open_home(write_home(tmp_path, weeks=1))
    import_pair(opened, "listing-wiped")
    refresh_tables(opened)
    assert query(tmp_path, "select status, count(*) from reviews_local group by 1") == [("missing", 12)]
    words = words_of(report_of(opened))
    assert words.index("all 12 reviews are missing") < words.index("New reviews")


@pytest.mark.parametrize("was_added_first", [False, True])
def test_a_listing_that_moves_and_loses_reviews_keeps_its_settings_and_its_old_id_is_not_bought(
    tmp_path, outscraper, receiver, was_added_first
):
    def moved(body):
        body["data"][0]["place_id"] = "NEW"
        return 200, body

    clock, file = Clock(), write_home(tmp_path, outscraper=outscraper) / "review_pipeline.toml"
    file.write_text(SETTINGS)
    reviews = outscraper.add_place("OLD", 200, clock.now - timedelta(hours=2))
    outscraper.add_place("Rival", 5, clock.now - timedelta(hours=2))
    pull(open_home(tmp_path, clock))
    clock.advance(weeks=1)
    outscraper.places["NEW"], outscraper.broken_places["OLD"] = reviews[:100] + reviews[130:], moved
    if was_added_first:
        file.write_text(SETTINGS + '\n[[places]]\nplace_id = "NEW"\n')
    opened = open_home(tmp_path, clock)
    assert "`review-pipeline merge OLD NEW`" in next(each for each in pull(opened) if each.errors).errors[0]
    send_alerts(opened.home, opened.mirror, health_of(opened))
    assert "moved since" in receiver.inbox[0]["message"]

    settings = merge_places(opened.home, opened.archive, "OLD", "NEW").settings
    assert [(p.place_id, p.name, p.groups, p.competitor_of) for p in settings.places] == [
        ("NEW", "Main Street", ("East",), ()),
        ("Rival", None, (), ("NEW",)),
    ]
    assert "# Our first shop." in file.read_text()
    opened, billed = open_home(tmp_path, clock), outscraper.billed["OLD"]
    for _ in range(3):
        clock.advance(weeks=1)
        assert [receipt.errors for receipt in pull(opened)] == [[], []]
    assert (tally(opened, "NEW"), tally(opened, "OLD")) == ([170, 0, 30], [0, 0, 0])
    assert (outscraper.billed["OLD"], health_of(opened)["NEW"].state) == (billed, "fine")
    refresh_tables(opened)
    send_alerts(opened.home, opened.mirror, health_of(opened))
    assert receiver.inbox[-1]["title"] == "Your reviews: no longer shown on Google (30), merged listings (1)"

    undo_merge(opened.home, opened.archive, "OLD", "NEW")
    opened = open_home(tmp_path, clock)  # A command that was cut off here is given again.
    restored = undo_merge(opened.home, opened.archive, "OLD", "NEW").settings
    assert list(restored.tracked) == ["OLD", "Rival", "NEW"][: 2 + was_added_first]
    assert (restored.tracked["Rival"].competitor_of, tally(opened, "OLD")) == (("OLD",), [200, 0, 0])


def test_two_listings_that_were_pulled_side_by_side_merge_without_news_or_false_losses(tmp_path, outscraper, receiver):
    clock = Clock()
    for place_id in ("OLD", "NEW"):
        outscraper.add_place(place_id, 15, clock.now - timedelta(hours=2))
    outscraper.places["OLD"] = [
        each | {"review_rating": 1, "author_id": f"9{each['author_id']}"}
        for each in make_reviews("OLD", 15, clock.now - timedelta(hours=3))
    ]
    opened = open_home(write_home(tmp_path, ["OLD", "NEW"], outscraper, start_date=START), clock)
    for _ in range(3):
        pull(opened)
        clock.advance(weeks=1)
    outscraper.places["NEW"] += outscraper.places["OLD"]
    opened = open_home(merge_places(opened.home, opened.archive, "OLD", "NEW").root, clock)
    pull(opened)
    assert tally(opened, "NEW") == [30, 0, 0]
    assert [event.kind for event in read_history(opened.archive, "NEW").events if not event.is_backlog] == []
    refresh_tables(opened)
    assert send_alerts(opened.home, opened.mirror, health_of(opened)) == 1
    assert "one history with OLD" in receiver.inbox[0]["message"]


def test_a_merge_that_was_cut_off_buys_nothing_for_the_old_id_and_a_circle_is_refused(tmp_path, outscraper):
    opened = open_home(write_home(tmp_path, ["OLD"], outscraper))
    Merges(opened.archive).record(Merge("OLD", "NEW", opened.clock()))
    assert "merge OLD NEW` again" in pull(opened)[0].errors[0]
    assert not outscraper.calls
    home = merge_places(opened.home, opened.archive, "OLD", "NEW")
    assert "Still tracking NEW" in cli(tmp_path, "add", "https://maps.google.com/?q=place_id:OLD").stdout
    for pair, words in ((("NEW", "OLD"), "itself merged"), (("OLD", "Third"), "Undo that"), (("NEW", "NEW"), "Both")):
        with pytest.raises(UserError, match=words):
            merge_places(home, opened.archive, *pair)
    assert list(merge_places(home, opened.archive, "NEW", "Third").settings.tracked) == ["Third"]
    assert Merges(opened.archive).family("Third") == ["OLD", "NEW", "Third"]


@pytest.mark.round_of
def test_a_merged_place_is_not_fine_until_the_sensor_has_pulled_its_new_id(deploy, outscraper, tmp_path):
    clock = Clock()
    deployment = deploy("A", clock, start_date=START)
    pull(deployment.opened)
    deployment.settle()
    clock.advance(weeks=1)
    outscraper.places["NEW"], outscraper.places["A"] = outscraper.places["A"], []
    pull(deployment.opened)
    clock.advance(hours=2)
    merge_places(deployment.opened.home, deployment.opened.archive, "A", "NEW")
    assert health_of(open_home(tmp_path, clock))["NEW"].state == "moved"
    deployment.settle()
    assert health_of(open_home(tmp_path, clock))["NEW"].is_fine


def test_news_that_only_a_late_merge_reveals_is_told_and_old_news_is_not(tmp_path, outscraper, receiver):
    def friday(*place_ids):
        opened = open_home(tmp_path, clock)
        pull(opened, *place_ids)
        refresh_tables(opened)
        send_alerts(opened.home, opened.mirror, health_of(opened))
        clock.advance(weeks=1)

    clock = Clock()
    reviews = outscraper.add_place("OLD", 20, clock.now - timedelta(hours=2))
    write_home(tmp_path, ["OLD"], outscraper, start_date=START)
    friday()
    reviews.append(review("OLD", 900, clock.now - timedelta(days=1), 1, "Told before."))
    friday()
    outscraper.places["NEW"] = [*reviews, review("NEW", 901, clock.now - timedelta(days=1), 1, "Only at the new id.")]
    opened = open_home(write_home(tmp_path, ["OLD", "NEW"], start_date=START), clock)
    friday("NEW")
    merge_places(opened.home, opened.archive, "OLD", "NEW")
    friday()
    told = " ".join(digest["message"] for digest in receiver.inbox)
    assert (told.count("Told before."), told.count("Only at the new id.")) == (1, 1)


@pytest.mark.round_of
def test_a_merge_says_what_it_drops_and_neither_its_undoing_nor_an_old_sheet_mixes_clients(tmp_path):
    places = [
        {"place_id": "ChIJa", "groups": ["Acme"]},
        {"place_id": "ChIJb", "groups": ["Beta"]},
        {"place_id": "ChIJrival", "competitor_of": ["ChIJb"]},
        {"place_id": "ChIJboth", "competitor_of": ["ChIJa", "ChIJb"]},
    ]
    before = open_home(write_home(tmp_path, places, weeks=1)).settings.tracked
    assert "add ChIJrival --own" in cli(tmp_path, "merge", "ChIJrival", "ChIJa", fails=True).stderr
    assert "ChIJb leaves Beta" in cli(tmp_path, "merge", "ChIJa", "ChIJb", "--yes").stderr
    (tmp_path / "places.csv").write_text("place_id,group\nChIJa,Acme\n")
    assert "0 added" in cli(tmp_path, "add", "--from", tmp_path / "places.csv").stdout
    opened = open_home(tmp_path)
    assert undo_merge(opened.home, opened.archive, "ChIJa", "ChIJb").settings.tracked == before


@pytest.mark.parametrize(
    ("places", "own", "merged"),
    [
        (["NEW"], None, "dental"),
        ([], None, "dental"),
        ([{"place_id": "NEW", "preset": "hotel"}], "hotel", "hotel"),
        ([{"place_id": "NEW", "preset": "dental"}], "dental", "dental"),
        ([], "dental", "dental"),
    ],
)
def test_a_file_only_businesss_preset_goes_to_a_new_id_without_one_until_that_is_undone(tmp_path, places, own, merged):
    opened = open_home(write_home(tmp_path, places))
    before = save_preset(save_preset(opened.home, "Ours", "dental"), "NEW", own or "")
    home = merge_places(before, opened.archive, "Ours", "NEW")
    assert (home.settings.preset_of("NEW"), [*home.settings.tracked]) == (merged, [*before.settings.tracked])
    undone = undo_merge(home, opened.archive, "Ours", "NEW").settings
    assert (undone.own_preset("Ours"), undone.own_preset("NEW")) == ("dental", own)


@pytest.mark.parametrize("places", [[], ["NEW"], ["Ours", "NEW"]])
@pytest.mark.parametrize("own_phone", ["", "555 0100", "555 0199"])
def test_a_file_only_businesss_contact_details_fill_those_that_the_new_id_lacks(tmp_path, places, own_phone):
    opened = open_home(write_home(tmp_path, []))
    before = save_contact(opened.home, "Ours", {"phone": "555 0100", "signature": "Maria"})
    before = save_contact(before, "NEW", {"phone": own_phone}).track([Place(place_id=each) for each in places])
    home = merge_places(before, opened.archive, "Ours", "NEW")
    merged = home.settings.contact_of("NEW")
    assert (merged.phone, merged.signature) == (own_phone or "555 0100", "Maria")
    assert ("NEW" in home.settings.tracked) == bool(places)
    undone = undo_merge(home, opened.archive, "Ours", "NEW").settings
    assert [*map(undone.contact_of, ("Ours", "NEW"))] == [*map(before.settings.contact_of, ("Ours", "NEW"))]
