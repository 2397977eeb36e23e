"""What the app does otherwise for a chain: its table in pages, and its month's links."""

from unittest import mock

import pytest

from review_pipeline.actions.replies import Seen, dismiss_all
from review_pipeline.app import ranking
from review_pipeline.outputs.report import selection
from review_pipeline.queries.months import Month
from review_pipeline.warehouse import tables
from review_pipeline_tests.app.filling import soup
from review_pipeline_tests.outputs.reading import click_every_count
from review_pipeline_tests.outputs.stories import told_in
from review_pipeline_tests.support.browser import audit, served, tab

OVERVIEW = "/report/index.html"
STARS = {"ash": (5, 5, 5), "elm": (5, 4, 2), "oak": (1, 2, 4)}


@pytest.fixture(scope="module")
def chain(tmp_path_factory):
    """Three locations stand for a chain, two to a page."""
    places = [{"place_id": p, "name": p.title(), "groups": ["north"] * (p == "elm")} for p in STARS]
    with (
        mock.patch.object(selection, "_FEW_LOCATIONS", 2),
        mock.patch.object(ranking, "_PER_PAGE", 2),
        told_in(tmp_path_factory.mktemp("chain"), [*places, {"place_id": "yew", "competitor": True}]) as story,
    ):
        month = Month.of(story.clock.now) - 1
        story.month_path = f"/report/months/{month}.html"
        for place_id, stars in (STARS | {"yew": (3,)}).items():
            for each in (month, month - 1, month - 12):
                age = (story.clock.now.date() - each.first_day).days - 5
                for n, count in enumerate(stars):
                    story.post(place_id, count, "Fine.", age - n, 2 * (n == 0 and each == month))
        story.check()
        story.report()
        parsed = story.opened.warehouse.read(tables.REVIEWS_LOCAL).to_dict("records")
        read = [row | {"label": "positive", "score": 1, "aspects_read": True} for row in parsed]
        said = [row | {"aspect": "wait"} for row in read if Month.of(row["reviewed_at"]) == month]
        for table, rows in ((tables.REVIEW_SENTIMENT, read), (tables.REVIEW_ASPECTS, said)):
            kept = [{name: row.get(name) for name in table.names} for row in rows]
            story.opened.warehouse.insert_missing(table, table.frame(kept))
        story.report()
        yield story


@pytest.fixture
def app(chain):
    with served(chain.folder, chain.clock) as app:
        yield app


def test_the_table_of_locations_is_paged_ordered_and_searched_and_each_keeps_its_rank(app, chain):
    def rows(query):
        return [each.get_text(" ", strip=True) for each in soup(app.get(OVERVIEW + query)).select("#locations .who")]

    assert rows("") + rows("?page=2") == ["1 Ash", "2 Elm", "3 Oak"]
    assert rows("?order=lowest") == rows("?order=waiting") == ["3 Oak", "2 Elm"]
    assert rows("?q=NORTH") == rows("?q=elm&page=9") == ["2 Elm"]
    assert "No location matches" in app.get(OVERVIEW + "?q=fir").text
    assert (chain.folder / "reports/index.html").read_text().count('<div class="who">') > len(STARS) + 2


def test_every_count_of_the_month_leads_to_its_reviews_at_the_locations(browser, app, chain):
    with tab(browser, app, chain.month_path) as page:
        carried = page.evaluate("JSON.parse(document.getElementById('review-data').textContent).reviews")
        assert {review["place"] for review in carried} == {"yew"}
        assert "Wait praised" in page.inner_text("#shifts")
        audit(page)
        assert click_every_count(page) > 50


def test_a_dismissal_shows_in_the_month_at_once(app, chain):
    def words():
        return soup(app.get(chain.month_path)).select_one("main").get_text()

    assert "6 are still waiting" in words()
    reviews = chain.outscraper.places["oak"]
    dismiss_all(chain.opened.view, [Seen("oak", reviews[0]["review_id"])])
    assert "5 are still waiting" in words()
