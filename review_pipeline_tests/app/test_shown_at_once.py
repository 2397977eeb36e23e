"""The pages about many places read the tables, so whatever changes shows at once."""

import pytest

from review_pipeline.actions.cases import open_case
from review_pipeline.actions.manual_overrides import record_override
from review_pipeline.actions.replies import Seen, dismiss_all
from review_pipeline.reviews.cases.models import Kind
from review_pipeline.warehouse import tables
from review_pipeline.warehouse.schema import EVERYTHING, Slice, Write
from review_pipeline_tests.app.filling import soup
from review_pipeline_tests.outputs.stories import told_in
from review_pipeline_tests.support.browser import served

PAGES = ("/report/index.html", "/inbox", "/cases")


def shown(app):
    return [" ".join(soup(app.get(path)).select_one("main").get_text().split()) for path in PAGES]


@pytest.fixture
def chain(tmp_path):
    with told_in(tmp_path, ["a", "b", "c"], preset="dental") as story:
        story.posted = {p: [story.post(p, 1 + n % 5, "Fine.", 2 + 9 * n) for n in range(7)] for p in "abc"}
        story.post("b", 5, "Good.", 20, replied_after_hours=2)
        story.post("c", 4, "Fine, but far from the Straße.", 30)
        story.check()
        story.clock.advance(days=7)
        story.hide("a", story.posted["a"][1])
        story.edit("c", story.posted["c"][6], 2, "Not good after all.")
        story.check(full=True)
        story.report()
        yield story


def test_whatever_changes_shows_at_once(chain):
    opened = chain.opened

    def score():
        (version_id, *_) = opened.warehouse.read(tables.PARSED_REVIEWS, Slice.of_places("c"))["version_id"]
        row = {"place_id": "c", "version_id": version_id, "label": "negative", "score": -1, "aspects_read": True}
        opened.warehouse.insert_missing(tables.REVIEW_SENTIMENT, tables.REVIEW_SENTIMENT.frame([row]))
        opinion = tables.REVIEW_ASPECTS.frame([row | {"aspect": "parking"}])
        opened.warehouse.insert_missing(tables.REVIEW_ASPECTS, opinion)

    def pull_news():
        chain.clock.advance(hours=2)
        chain.post("c", 1, "Rude.", 0.01)
        chain.check(full=True)
        chain.report()

    changes = [
        lambda: dismiss_all(opened.view, [Seen("b", chain.posted["b"][0]["review_id"])]),
        lambda: record_override(opened.view, "a", chain.posted["a"][1]["review_id"]),
        lambda: open_case(opened.view, "c", Kind.REPORT, [chain.posted["c"][0]["review_id"]]),
        score,
        pull_news,
        lambda: chain.clock.advance(days=9),
    ]
    with served(chain.folder, chain.clock) as app:
        before = shown(app)
        for change in changes:
            change()
            after = shown(app)
            assert after != before
            before = after
    assert after[0].count("Check overdue") == 3


def test_after_an_upgrade_the_report_counts_what_waits_and_says_that_alarms_are_unknown(chain):
    new_tables = (tables.REVIEW_TRIAGE, tables.ALARMS, tables.SLICE_INPUTS)
    with served(chain.folder, chain.clock) as app:
        assert "not worked out yet" not in app.get(PAGES[0]).text
        chain.opened.warehouse.replace(*(Write(table, EVERYTHING, table.frame()) for table in new_tables))
        overview, location = app.get(PAGES[0]), app.get("/report/of/a")
    assert "Alarms are not worked out yet" in overview.text
    assert "Alarms are not worked out yet" in location.text
    assert soup(overview).select_one("[data-figure=waiting]").get_text() == "22"
