"""A listing that moved is merged, and parted again, without a terminal."""

from unittest import mock

import pytest

from review_pipeline.app.jobs import UPDATE_TABLES
from review_pipeline.archive.merges import Merges
from review_pipeline_tests.app.filling import errors, files_of, form_in, soup
from review_pipeline_tests.outputs.stories import told_in
from review_pipeline_tests.support.browser import audit, served, tab
from review_pipeline_tests.support.homes import query

OLD, NEW = "ChIJ_old", "ChIJ_new"
MOVED = f"/settings/places/{OLD}/moved"


@pytest.fixture
def story(tmp_path):
    places = [{"place_id": OLD, "name": "Elm Dental", "groups": ["north"]}, {"place_id": "oak", "name": "Oak Dental"}]
    with told_in(tmp_path, places) as story:
        story.post("oak", 4, "Good.")
        story.outscraper.places[NEW] = [story.post(OLD, 5, f"Visit {n}.", n + 1) for n in range(3)]
        story.check()
        story.clock.advance(days=7)
        story.outscraper.listings[OLD] = {"place_id": NEW}
        story.check()
        story.report()
        yield story


@pytest.fixture
def app(story):
    with served(story.folder, story.clock) as app, mock.patch.object(app.site.jobs, "start"):
        yield app


def test_an_owner_merges_a_moved_listing_and_undoes_it(browser, story, app):
    before, bought = story.opened.home.settings.places, len(story.outscraper.purchases)
    with tab(browser, app, f"/report/of/{OLD}") as page:
        assert "press Merge on its page under Settings" in page.inner_text("#todo")
        page.goto(f"/settings/places/{OLD}")
        page.get_by_role("link", name="Merge").click()
        assert page.get_by_label("The new listing").input_value() == NEW
        page.get_by_role("button", name="Continue").click()
        assert page.get_by_role("link", name="Look at it on Google").get_attribute("href").endswith(NEW)
        audit(page)
        page.get_by_role("button", name="Merge").click()
        page.get_by_text("Elm Dental is merged").wait_for()
        assert app.site.jobs.start.call_args.args[2:] == UPDATE_TABLES
        story.report()
        entry = story.opened.home.settings.tracked[NEW]
        assert (entry.name, entry.groups) == ("Elm Dental", ("north",))
        assert query(story.folder, f"SELECT COUNT(*) FROM reviews_local WHERE place_id = '{NEW}'") == [(3,)]

        page.get_by_role("button", name="Undo the merge").click()
        page.get_by_text("The merge is undone").wait_for()
    assert story.opened.home.settings.places == before
    assert not Merges(story.opened.mirror.archive).by_old_id
    assert len(story.outscraper.purchases) == bought


def test_nothing_is_merged_before_the_owner_has_seen_with_what(story, app):
    form = form_in(app, MOVED)
    before = files_of(story.folder)
    for typed, words in (("", "Give the"), ("elm", "this very place"), ("Ash Dental", "Add the new listing")):
        assert words in errors(form.send(new=typed))["new"]
    asked = form.send(new="oak d")
    assert "Oak Dental (oak)" in asked.text
    assert files_of(story.folder) == before
    assert not story.outscraper.searches

    merged = form_in(olga := app.as_user("Olga", "owner"), asked).send()
    assert Merges(story.opened.archive).by_old_id[OLD].actor == f"Olga <{olga.user.id}>"
    assert list(story.opened.home.settings.tracked) == ["oak"]
    assert "Elm Dental" in soup(app.get(MOVED)).h1.text
    form_in(app, merged, "/settings/places/oak/unmerge").send()
    assert story.opened.home.settings.tracked["oak"].name == "Oak Dental"
    assert "nothing to undo" in app.post("/settings/places/oak/unmerge", {"old": "other"}).text
