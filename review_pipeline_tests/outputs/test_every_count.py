"""Every count on the demo's and the sample's pages leads to that many reviews, and they are the right ones."""

import json
import re
import shutil
from pathlib import Path

import pytest
import tomlkit
from playwright.sync_api import expect

from review_pipeline_tests.outputs.reading import click_every_count, follow, listed, opened, printing, sheets
from review_pipeline_tests.outputs.stories import words_of
from review_pipeline_tests.support.browser import tab_to
from review_pipeline_tests.support.demo_home import copy_of_demo
from review_pipeline_tests.support.homes import INSIGHTS, cli, import_file, open_home, query, refresh_tables, write_home

OURS = "FROM reviews_local WHERE place_id = 'DEMO_pretend_pines' AND status != 'removed'"


def report(home, *options):
    return Path(cli(home, "report", *options).stdout.strip())


def ids(cards):
    return set(cards.evaluate_all("(cards) => cards.map((card) => card.dataset.reviewId)"))


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    return copy_of_demo(tmp_path_factory)


@pytest.fixture(scope="module")
def open_page(browser, demo):
    with opened(browser, demo / "reports/index.html") as page:
        yield page


@pytest.fixture
def page(open_page):
    open_page.set_viewport_size({"width": 1280, "height": 900})
    open_page.evaluate("location.hash = ''; for (const fold of document.querySelectorAll('details')) fold.open = false")
    return open_page


def test_every_count_of_the_demo(browser, demo, page):
    assert click_every_count(page) > 600
    with opened(browser, report(demo, "--month")) as month:
        assert click_every_count(month) > 30
        assert sheets(month) == sheets(month, "A4") == 1


def test_every_count_of_the_demo_as_a_chain(browser, demo, tmp_path):
    home = shutil.copytree(demo, tmp_path / "chain")
    settings = tomlkit.parse((home / "review_pipeline.toml").read_text())
    settings["places"][1].pop("competitor")
    for place in settings["places"]:
        place["groups"] = ["North"]
    (home / "review_pipeline.toml").write_text(tomlkit.dumps(settings))
    with opened(browser, report(home)) as page:
        assert click_every_count(page) > 200
    with opened(browser, next(home.glob("reports/locations/pretend*.html")), folder=home) as page:
        assert click_every_count(page, within="#comparison, #side-by-side") > 50
    with opened(browser, report(home, "--month", "--group", "north")) as page:
        assert click_every_count(page) > 30


def test_the_demos_themes_are_true_of_their_reviews(demo):
    themes = query(
        demo, "SELECT label, reviews FROM themes WHERE place_id = 'DEMO_pretend_pines' ORDER BY kind, position"
    )
    quotes = {label: [each["quote"] for each in json.loads(reviews)] for label, reviews in themes}
    assert themes[0][0] == "Long waits"
    for name, words in (
        ("Long waits", "wait|behind|esper"),
        ("Clean", "clean(?!ing)|spotless|limpio"),
        ("Fair prices", "price|afford"),
    ):
        assert [quote for quote in quotes[name] if not re.search(words, quote, re.IGNORECASE)] == []
    month = words_of(report(demo, "--month"))
    assert "Long waits" in month
    assert not [name for name in quotes if f"“{name}”" in month]


def test_the_demo_shows_a_fix_that_worked_and_the_next_thing_to_fix(demo):
    ((verdict, reviews),) = query(demo, "SELECT verdict, reviews FROM fixes")
    before, since = json.loads(reviews).values()
    assert (verdict, since["complaints"], len(since["praise"]) >= 2) == ("better", {}, True)
    assert all(re.search("phone|call|hold|picked up", quote) for quote in before["complaints"].values())
    page = words_of(demo / "reports/index.html")
    assert "One thing to fix Long waits" in page
    assert "Hard to reach by phone Clearly fewer complaints" in page


def test_every_count_of_the_sample(browser, samples, tmp_path):
    opened_home = open_home(write_home(tmp_path, preset="restaurant"))
    import_file(opened_home, samples / "export_2025_one_place.xlsx")
    refresh_tables(opened_home, *INSIGHTS, "alarms")
    with opened(browser, report(tmp_path)) as page:
        assert click_every_count(page) > 400
    with opened(browser, report(tmp_path, "--month", "2024-08")) as page:
        assert click_every_count(page) > 5


def test_a_quote_leads_to_its_review_and_a_complaint_count_to_the_complaints(page, demo):
    page.click("#detail > summary")
    card = page.locator('[data-figure="issues"] .insight').first
    aspect, quote = card.locator("h4").inner_text().lower(), card.locator("blockquote a").first
    words = quote.inner_text().strip("“…”")
    complaints = query(
        demo,
        f"SELECT review_id, quote FROM review_aspects WHERE lower(aspect) = '{aspect}' AND label = 'negative' "
        f"AND version_id IN (SELECT version_id {OURS})",
    )
    found = follow(page, quote)
    ((review_id,),) = [ids(found)]
    assert (review_id, words) in complaints
    assert "".join(found.locator("mark.found").all_inner_texts()) == words

    count = card.get_by_role("link", name=f"Criticised in {len(complaints)}", exact=True)
    assert ids(follow(page, count)) == {review_id for review_id, _ in complaints}
    assert page.inner_text("#review-title").lower() == f"{aspect}: criticised"


def test_a_bar_of_a_chart_leads_to_its_reviews(page, demo):
    page.click('.rail a[href="#detail"]')
    canvas = page.get_by_role("img", name="Reviews by day of the week")
    canvas.scroll_into_view_if_needed()
    monday = canvas.evaluate("(canvas) => Chart.getChart(canvas).getDatasetMeta(0).data[0].getCenterPoint()")
    sql = f"SELECT review_id {OURS} AND review_rating >= 4 AND isodow(reviewed_at_local) = 1"
    canvas.click(position=monday)
    page.get_by_role("heading", name="4–5 stars, Mon").wait_for()
    with printing(page):
        assert ids(page.locator("#review-list .review")) == {review_id for (review_id,) in query(demo, sql)}


def test_a_chart_is_read_and_followed_by_keyboard(page, demo):
    years = query(demo, f"SELECT year(reviewed_at_local), list(review_id) {OURS} AND review_rating >= 4 GROUP BY 1")
    year, expected = min(years)
    chart = page.get_by_role("application", name="Reviews per year")
    page.locator('[data-figure="stars"] a').last.focus()
    tab_to(page, chart)
    for key in ("End", "Home", "ArrowRight", "ArrowLeft"):
        page.keyboard.press(key)
    assert chart.get_by_role("status").text_content() == f"{year}, 4–5 stars: {len(expected)}"
    page.keyboard.press("Enter")
    page.get_by_role("heading", name=f"4–5 stars, {year}").wait_for()
    assert ids(listed(page)) == set(expected)


def test_the_analysts_detail_is_behind_one_link_and_a_link_into_it_opens_it(page, demo):
    names = ("intervals", "aspects", "median-score", "keywords")
    detail = page.locator(", ".join([*(f'[data-figure="{name}"]' for name in names), ".matrix.slim", ".log"]))
    assert (page.locator(".fold").count(), detail.count(), detail.filter(visible=True).count()) == (1, 6, 0)
    assert page.locator(".cloud").count() == page.locator(".cloud:visible").count() == 1
    assert page.get_by_role("img", name="Reviews per year").is_visible()
    assert page.locator('[data-figure="hours"]').is_visible()
    assert not page.locator("#replies .review").count()
    page.get_by_role("link", name="see the ranges").click()
    expect(page.locator("#side-by-side h2")).to_be_in_viewport()
    assert detail.filter(visible=True).count() == 6
    page.goto("data:text/html,")
    page.goto((demo / "reports/index.html").as_uri() + "#keywords")
    expect(page.locator("#keywords h2")).to_be_in_viewport()


def test_paper_has_what_was_asked_for_and_names_the_rest(page, demo):
    ((keyword_count,),) = query(
        demo, f"SELECT count(DISTINCT keyword) FROM keyword_mentions WHERE version_id IN (SELECT version_id {OURS})"
    )
    keywords, cards = page.locator('[data-figure="keywords"] tbody tr:visible'), page.locator("#review-list .review")
    assert sheets(page) <= 5
    with printing(page):
        assert re.search(r"The list of all \d+ reviews is not printed", page.inner_text("#reviews"))
        assert not cards.first.is_visible()
        notes = "(all) => all.map((note) => getComputedStyle(note, '::after').content)"
        assert set(page.locator(".fold > summary .note").evaluate_all(notes)) == {'". Folded away, not printed."'}

    page.click("#unfold-all")
    with printing(page):
        assert keywords.count() == keyword_count > 12
        assert page.locator("canvas:visible").count() == page.locator("canvas").count() == 6

    page.select_option("[name=stars]", "4")
    page.select_option("[name=status]", "current")
    with printing(page):
        assert page.inner_text("#review-title") == "4 stars · Counted in figures"
        assert [(cards.locator("visible=true").count(),)] == query(
            demo, f"SELECT count(*) {OURS} AND review_rating = 4"
        )
        assert cards.count() > 10
    assert cards.count() == 10

    page.click("#clear-filters")
    with printing(page):
        every = query(demo, "SELECT count(*) FROM reviews_local WHERE place_id = 'DEMO_pretend_pines'")
        assert (page.inner_text("#review-title"), [(cards.count(),)]) == ("All reviews", every)


def test_a_phone_can_reach_every_figure(page):
    unreachable = """() => [...document.querySelectorAll("main :is(tbody td, tbody th, .matrix th, .heat th, dd, a)")]
      .filter((each) => each.textContent.trim()).filter((each) => {
        const box = each.getBoundingClientRect(), scroller = each.closest(".scroll");
        const reach = scroller ? scroller.getBoundingClientRect().left + scroller.scrollWidth : innerWidth;
        return !box.width || parseFloat(getComputedStyle(each).fontSize) < 10 || box.right > reach + 1;
      }).map((each) => each.outerHTML)"""
    page.click("#unfold-all")
    page.set_viewport_size({"width": 390, "height": 800})
    page.wait_for_function("document.documentElement.scrollWidth === 390")
    assert page.evaluate(unreachable) == []
    assert page.locator(".matrix.slim thead th:visible").count() == 8
