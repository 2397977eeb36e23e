"""Themes, people and search, through the real graph on both warehouses."""

import json
import shutil
from unittest import mock

import pytest

from review_pipeline.actions.search import search_reviews
from review_pipeline.actions.themes import mark_review
from review_pipeline.text.catalogue.entries import load_catalogue
from review_pipeline.text.scoring.local import passages
from review_pipeline.warehouse.schema import to_rows
from review_pipeline.warehouse.tables import PERSON_MENTIONS, REVIEWS_LOCAL, THEME_MENTIONS, THEMES
from review_pipeline_tests.outputs.stories import told_in, words_of
from review_pipeline_tests.support.homes import cli, refresh_tables, report_of
from review_pipeline_tests.support.snowflake_fixtures import snowflake  # noqa: F401

ASSETS = ("theme_mentions", "themes", "person_mentions", "search_index")
SEDATED = [
    "My son was sedated for the extraction.",
    "They put her under for the surgery.",
    "Le pusieron sedación a mi hija.",
]
PHONE = ["Nobody answers the phone.", "No one ever picks up the phone here.", "Nunca contestan el teléfono."]
OTHERS = ["Dr. Lee was rough.", "Doctor Lee is <b>wonderful</b>.", "We love the Zoomba poster.", "Parking is easy."]


def post_all(story):
    for number, text in enumerate([*SEDATED, *PHONE, *OTHERS]):
        story.post("own", 1 if text in PHONE else 5, text, 1 + number)
    story.post("other", 5, "The sedation went smoothly.")
    story.check()
    refresh_tables(story.opened, *ASSETS)


def found(story, words, place_ids=("own",)):
    return [each.quote for each in search_reviews(story.opened.view.of_places(place_ids), words)]


def rows(story, table, *columns):
    return sorted(tuple(row.values()) for row in to_rows(story.opened.warehouse.read(table, columns=columns)))


@pytest.fixture(scope="module")
def story(tmp_path_factory):
    with told_in(tmp_path_factory.mktemp("home"), ["own", "other"], scorer="local", preset="dental") as story:
        post_all(story)
        yield story


def test_the_page_leads_with_themes_and_shows_people(story):
    page = words_of(report_of(story.opened, place_ids=["own"]))
    assert page.index("Hard to reach by phone") < page.rindex("Praise and complaints")
    assert "In 3 reviews" in page
    assert "Dr. Lee Named in 2 reviews · praised in 1 · criticised in 1" in page
    assert "<b>wonderful</b>" in page


def test_search_finds_a_meaning_in_any_wording_and_language(story):
    assert sorted(found(story, "sedation")) == sorted(SEDATED)
    assert "The sedation went smoothly." in found(story, "sedation", story.opened.settings.tracked)


@pytest.mark.parametrize("words", ["swimming pool", "the tacos were spicy", "ark", "xqzvt"])
def test_search_finds_nothing_where_nothing_is_relevant(story, words):
    assert found(story, words) == []


def test_search_finds_the_very_words(story):
    assert found(story, '"zoomba"') == ["We love the Zoomba poster."]


def test_the_command(story):
    lines = cli(story.folder, "search", "nobody", "picks", "up", "the", "phone", "--limit", 2)
    assert lines.stdout.splitlines()[0] in PHONE
    assert lines.stdout.count("1/5") == 2
    assert "--limit shows more" in lines.stderr
    assert "No review speaks of that" in cli(story.folder, "search", "swimming pool").stderr
    assert json.loads(cli(story.folder, "search", "swimming pool", "--json").stdout) == []
    (best,) = json.loads(cli(story.folder, "search", "parking", "--json", "--limit", 1).stdout)
    key = best["place_id"], best["review_id"], best["version_id"], best["quote"]
    assert key in rows(story, REVIEWS_LOCAL, "place_id", "review_id", "version_id", "review_text")
    assert "Give a word" in cli(story.folder, "search", "?!", fails=True).stderr


def test_no_text_is_embedded_again_and_the_index_is_only_a_cache(story):
    home = story.opened.home
    before = found(story, "sedation")
    for file in (home.cache.folder / "search").glob("*.arrow"):
        file.write_bytes(file.read_bytes().replace(b"sedation", b"xxxxxxxx"))
    assert found(story, "sedation") == before
    shutil.rmtree(home.cache.folder / "search")
    home.aspects_file.write_text("aspect,description\nsleep,Sedation and anesthesia\n")
    home.people_file.write_text("person,spellings\nDr. Ann Lee,\n")
    with mock.patch.object(passages, "read_passages", side_effect=AssertionError):
        assert refresh_tables(story.opened, *ASSETS) == []
        assert found(story, "sedation") == before
    assert rows(story, PERSON_MENTIONS, "person", "label") == [("Dr. Ann Lee", "negative"), ("Dr. Ann Lee", "positive")]


def test_a_broken_list_of_people_stops_only_their_table(story):
    home = story.opened.home
    before = rows(story, PERSON_MENTIONS, "person")
    home.people_file.write_text("person,is_person\nJoy,maybe\n")
    (home.reports / "index.html").unlink(missing_ok=True)
    with story.opened.running():
        assert "people.csv, line 2" in cli(story.folder, "run", "--offline", fails=True).stderr
    home.people_file.unlink()
    assert (home.reports / "index.html").exists()
    assert rows(story, PERSON_MENTIONS, "person") == before != []


def test_only_a_place_that_changed_is_derived_again(story):
    story.clock.advance(days=7)
    story.post("other", 5, "Valet parking was a treat.")
    story.check()
    with mock.patch("review_pipeline.derive.theme_tables.find_mentions", return_value=[]) as find:
        refresh_tables(story.opened, "theme_mentions", "themes")
    assert find.call_count == 1
    assert rows(story, THEMES, "place_id", "review_count") == [("own", 3)]
    assert found(story, "valet", ["other"]) == ["Valet parking was a treat."]


def test_on_snowflake_with_cortex(snowflake, tmp_path, monkeypatch):  # noqa: F811
    for name, value in snowflake.environment("STATEMENTS").items():
        monkeypatch.setenv(name, value)
    with told_in(tmp_path, ["own", "other"], warehouse="snowflake", scorer="cortex") as story:
        post_all(story)
        phone = load_catalogue()["phone"]
        assert rows(story, THEMES, "problem", "remedy", "review_count") == [(phone.name, phone.remedy, 3)]
        ((_, review_id), *_) = [row for row in rows(story, THEME_MENTIONS, "theme_id", "review_id") if "phone" in row]
        mark_review(story.opened.view, "own", "phone", review_id)
        assert rows(story, THEMES, "problem") == []
        assert rows(story, PERSON_MENTIONS, "person", "label") == [("Dr. Lee", "negative"), ("Dr. Lee", "positive")]
        assert sorted(found(story, "sedation")) == sorted(SEDATED)
