"""Themes at two offices and a competitor, and the owner's corrections, through the real graph and the app's forms."""

import json
import re
from datetime import date
from unittest import mock

import duckdb
import pytest
from click.testing import CliRunner

from review_pipeline.actions.backup import back_up
from review_pipeline.archive.user_actions import UserActions
from review_pipeline.cli.backup import restore as restore_command
from review_pipeline.derive import theme_tables
from review_pipeline.derive.user_action_tables import show_at_once
from review_pipeline.queries.corrections import CORRECTIONS
from review_pipeline.reviews.sites import business_of
from review_pipeline.text.catalogue.entries import load_catalogue
from review_pipeline.text.reader import TextReader
from review_pipeline.warehouse.schema import to_rows
from review_pipeline.warehouse.tables import THEME_MENTIONS, THEMES
from review_pipeline_tests.app.filling import errors, form_in, soup
from review_pipeline_tests.outputs.stories import told_in, words_of
from review_pipeline_tests.support.browser import served
from review_pipeline_tests.support.homes import open_home, refresh_tables, report_of
from review_pipeline_tests.support.other_sites import YELP_LINK

PHONE = ["Nobody answers the phone.", "No one ever picks up the phone here.", "Nunca contestan el teléfono."]
PARKING = "There is nowhere to park."
TANK = ["The fish tank is full of dead fish.", "Dead fish in the <b>aquarium</b>.", "The fish in the tank were dead."]
TEXTS = {
    "north": [*PHONE, "I was on hold for an hour.", PARKING, *TANK[:2]],
    "south": [PHONE[0], PARKING, "Parking here is a nightmare."],
    "rival": [PHONE[1], "Lovely."],
}
PLACES = [
    {"place_id": "north", "name": "North", "groups": ["Acme"]},
    {"place_id": "yelp~north", "link": YELP_LINK},
    {"place_id": "south", "name": "South", "groups": ["Zebra"]},
    {"place_id": "rival", "name": "Rival", "competitor": True},
]
NAME = load_catalogue()["phone"].name


@pytest.fixture(scope="module")
def story(tmp_path_factory):
    root = tmp_path_factory.mktemp("themes")
    settings = {"scorer": "local", "preset": "dental", "backup_folder": str(root / "drive")}
    (root / "drive").mkdir()
    with told_in(root / "home", PLACES, **settings) as story:
        for place_id, texts in TEXTS.items():
            for number, text in enumerate(texts):
                story.post(place_id, 5 if text == "Lovely." else 1, text, 1 + number / 4)
        story.post(YELP_LINK, 1, TANK[2], 3)
        story.check()
        refresh_tables(story.opened, "theme_mentions", "themes", "place_months")
        with served(story.folder, story.clock) as story.app:
            yield story


def text_of(page, selector="main"):
    return " ".join(soup(page).select_one(selector).get_text().split())


def review_data(page):
    return json.loads(soup(page).select_one("#review-data").string)


def stored(opened):
    tables = (THEME_MENTIONS, THEMES)
    return [sorted(to_rows(opened.warehouse.read(table)), key=repr) for table in tables]


def derive(opened):
    """What the two assets write. Returns the businesses that were stale."""
    mentions = theme_tables.theme_mentions(opened.home, opened.mirror, opened.reader)
    opened.warehouse.replace(*mentions.writes())
    opened.warehouse.replace(*theme_tables.themes(opened.home, opened.warehouse).writes())
    return sorted(set(map(business_of, mentions.window.place_ids)))


def problems(story):
    return text_of(story.app.get("/report/of/north"), "[data-figure=complaint-themes]")


def test_the_tables_name_the_problem_and_hold_even_a_single_mention(story):
    mentions, themes = stored(story.opened)
    (phone,) = [row for row in themes if row["theme_id"] == "phone"]
    assert (phone["place_id"], phone["problem"], phone["review_count"]) == ("north", NAME, 4)
    assert phone["remedy"] == load_catalogue()["phone"].remedy
    assert {row["place_id"] for row in mentions if row["theme_id"] == "phone"} == set(TEXTS)


def test_the_page_leads_with_the_name_the_remedy_and_real_quotes(story):
    card = problems(story)
    assert card.startswith(f"Problems {NAME} In 4 reviews")
    assert load_catalogue()["phone"].remedy in card
    quoted = re.findall("“(.*?)”", card)
    assert quoted
    assert all(quote in " ".join([*TEXTS["north"], TANK[2]]) for quote in quoted)
    assert re.search("Also said, in a reviewer’s words “[^”]*fish[^”]*” and the like, in 3 reviews$", card)
    assert text_of(story.app.get("/report/of/north"), "[data-figure=praise-themes]") == "Praise None was found"


def test_with_too_little_the_page_says_only_that_none_was_found(story):
    section = text_of(story.app.get("/report/of/south"), "#themes")
    assert section.endswith("No recurring problem or praise was found. Correct these, or add a problem")


def test_two_offices_are_pooled_and_compared_with_a_competitor(story):
    page = story.app.get("/report/index.html")
    pooled = text_of(page, "[data-figure=complaint-themes]")
    assert f"{NAME} In 5 reviews: 4 at North, 1 at South" in pooled
    assert "In 3 reviews: 2 at South, 1 at North" in pooled  # Neither office has enough by itself.
    rows = soup(page).select("#competitors-in-full [data-figure=problems-compared] tbody tr")
    assert [(row.bdi.text, row.td.text.strip()) for row in rows] == [("All your locations", "5"), ("Rival", "1")]
    month = text_of(story.app.get("/report/months/2026-03.html"), "[data-figure=complaint]")
    assert f"Complaints {NAME} 5 was 0" in month


def test_a_chains_month_leads_to_lists_that_each_locations_month_holds(story):
    with mock.patch("review_pipeline.outputs.report.selection._FEW_LOCATIONS", 1):
        title, data = f"March 2026: {NAME}", review_data(story.app.get("/report/months/2026-03.html"))
        rows = dict(data["sets"])[title]["locations"]
        held = [
            dict(review_data(story.app.get(f"/report/months/{data['locations'][at][1]}"))["sets"]) for at, _ in rows
        ]
    assert [len(sets[title]["reviews"]) for sets in held] == [count for _, count in rows] == [4, 1]


def test_a_group_sees_nothing_of_another_in_a_count(story):
    owner, story.app = story.app, story.app.as_user("Ann", "manager", ["Acme"])
    try:
        assert "In 4 reviews" in problems(story)
        assert not re.search("South|Rival", story.app.get("/report/index.html").text)
        assert story.app.get("/themes/south?theme=phone").status_code == 404
    finally:
        owner.site.accounts.remove(story.app.user)
        story.app = owner
    assert story.app.get("/themes/rival").status_code == 404


def test_a_report_of_a_period_counts_only_its_own_reviews(story):
    assert f"{NAME} In 3 reviews" in words_of(report_of(story.opened, place_ids=["north"], since=date(2026, 3, 5)))


def test_a_change_of_the_preset_or_the_catalogue_makes_the_tables_stale(story):
    assert derive(story.opened) == []
    with mock.patch.object(theme_tables, "catalogue_digest", return_value="another"):
        assert derive(story.opened) == sorted(TEXTS)
    derive(story.opened)
    opened = story.opened
    as_hotel = theme_tables.theme_mentions(opened.home.with_settings(preset="hotel"), opened.mirror, opened.reader)
    assert set(as_hotel.window.place_ids) >= set(TEXTS)


def test_not_about_this_shows_at_once_and_can_be_undone(story):
    app = story.app
    form = form_in(app, "/themes/north?theme=phone", "/themes/north/mark")
    assert form.send(version="older", _once="stale").status_code == 409
    marked = form.send()
    assert PHONE[0] in text_of(marked, "#left-out")
    assert "In 3 reviews" in problems(story)
    form.send(_once="again")
    assert [each.actor for each in UserActions(story.opened.archive).of("north", *CORRECTIONS)] == ["owner"]
    assert derive(story.opened) == ["north"]
    assert "In 3 reviews" in problems(story)
    form_in(app, marked, "/themes/north/mark").send()  # The message's Undo.
    assert "In 4 reviews" in problems(story)


def test_a_click_wipes_nothing_while_reviews_wait_to_be_read_again(story):
    before = stored(story.opened)
    with mock.patch.object(TextReader, "cache_key", return_value="a newer model"):
        show_at_once(story.opened.view, "north", THEME_MENTIONS)
    assert stored(story.opened) == before


def test_a_theme_whose_last_review_is_left_out_can_be_put_back(story):
    emptied = form_in(story.app, "/themes/south?theme=phone", "/themes/south/mark").send()
    assert f"No longer counted {NAME}" in text_of(story.app.get("/themes/south"))
    assert form_in(story.app, emptied, "/themes/south/mark").send().ok
    assert f"{NAME} 1 review" in text_of(story.app.get("/themes/south"))


def test_an_own_problem_is_previewed_saved_renamed_and_removed(story):
    app = story.app
    found = form_in(app, "/themes/north/own").send(words="dead fish", step="find")
    keys = [
        tick.input["value"] for tick in soup(found).select(".tick") if "fish tank" in tick.text or "<b>" in tick.text
    ]
    form = form_in(app, found)
    assert set(errors(form.send(step="save"))) == {"name", "example"}
    assert set(errors(form.send(step="save", name=NAME.lower(), example=keys))) == {"name"}
    previewed = form.send(step="preview", name="Dead <i>fish</i>", example=keys)
    assert "It would match 3 reviews" in text_of(previewed, "#matches")
    assert "Dead <i>" not in problems(story)
    saved = form_in(app, previewed).send(step="save", remedy="Clean the tank.")
    assert re.search("Dead <i>fish</i> In 3 reviews.*What to do: Clean the tank.", problems(story))
    theme_id = saved.url.rpartition("=")[2]
    stale = form_in(app, f"/themes/north/own?theme={theme_id}")
    form_in(app.as_user("Nora"), f"/themes/north/own?theme={theme_id}").send(step="save", name="The tank")
    assert "changed by Nora, to “The tank”" in errors(stale.send(step="save", name="Fish"))["name"]
    assert "This problem was saved by Nora on" in app.get(saved.url.removeprefix(app.url)).text
    assert [(row["label"], row["problem"]) for row in stored(story.opened)[1] if row["theme_id"] == theme_id] == [
        ("The tank", None)
    ]
    removed = form_in(app, saved.url.removeprefix(app.url), "/themes/north/remove").send()
    assert "The tank" not in problems(story)
    refused = stale.send(step="save", name="Fish")
    assert ("was removed by you" in refused.text, form_in(app, refused).fields["name"]) == (True, ["Fish"])
    form_in(app, removed, "/themes/north/remove").send()
    assert "The tank In 3 reviews" in problems(story)


@pytest.mark.round_of("theme_mentions", "themes")
def test_corrections_outlast_a_restore(story, tmp_path):
    editor = form_in(story.app, "/themes/south/own").send(words="nowhere to park", step="find")
    form_in(story.app, editor).send(
        step="save", name="The lot", example=soup(editor).select_one(".tick input")["value"]
    )
    form_in(story.app, "/themes/north?theme=parking", "/themes/north/mark").send()
    opened = story.opened
    before = stored(opened)
    assert "The lot" in {row["label"] for row in before[1]}
    assert ("north", "parking") not in {(row["place_id"], row["theme_id"]) for row in before[0]}
    back_up(opened.home, opened.archive)
    with opened.running():
        arguments = [str(opened.settings.backup_folder), "--home", str(tmp_path / "new")]
        result = CliRunner().invoke(restore_command, arguments, catch_exceptions=False)
    assert result.exit_code == 0, result.output
    for now, was in zip(stored(open_home(tmp_path / "new", story.clock)), before, strict=True):
        assert [row | {"certainty": 0} for row in now] == [row | {"certainty": 0} for row in was]


def test_an_earlier_releases_table_is_upgraded_and_filled(story):
    derive(story.opened)
    before = stored(story.opened)
    with duckdb.connect(story.opened.home.database_file) as database:
        database.execute(
            "DROP TABLE theme_mentions; UPDATE themes SET theme_id = md5(theme_id), label = 'no one answers'"
        )
        for column in ("origin", "problem", "remedy"):
            database.execute(f"ALTER TABLE themes DROP COLUMN {column}")
    assert "no one answers" not in words_of(report_of(story.opened, place_ids=["north"]))
    derive(story.opened)
    assert stored(story.opened) == before
