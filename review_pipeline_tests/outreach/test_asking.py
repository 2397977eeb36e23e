"""The review link, the printed cards, and reviews per month before and since."""

from datetime import date, timedelta
from pathlib import Path

import pypdfium2
import pytest
import zxingcpp

from review_pipeline.actions.asking import review_link, start_asking
from review_pipeline.common.errors import UserError
from review_pipeline.derive.fix_table import counted_by_day
from review_pipeline.outputs.fixes import result
from review_pipeline.queries.asking import own_google_place, read_asking
from review_pipeline_tests.outputs.stories import words_of
from review_pipeline_tests.outreach.conftest import OURS, RIVAL
from review_pipeline_tests.support.browser import PHONE, audit, served, tab
from review_pipeline_tests.support.homes import cli, refresh_tables, report_of, write_home

LINK = f"https://search.google.com/local/writereview?placeid={OURS}"
PASTED = "https://g.page/r/CQEAAAAAAO2PEAE/review"  # Its code holds the cid of OURS.


@pytest.mark.parametrize(
    ("text", "link"),
    [(f" {PASTED}/?next=https://example.com ", PASTED), (f"{LINK}&continue=https://example.com", LINK)],
)
def test_a_pasted_link_loses_whatever_could_lead_elsewhere(text, link):
    assert review_link(text, OURS) == link


@pytest.mark.parametrize(
    ("text", "why"),
    [
        ("https://example.com/how-was-it", "not Google’s own"),
        ("https://g.page.example.com/r/CQEAAAAAAO2PEAE/review", "not Google’s own"),
        ("https://g.page@example.com/r/CQEAAAAAAO2PEAE/review", "not Google’s own"),
        (f"https://example.com/?to={PASTED}", "not Google’s own"),
        ("https://forms.google.com/how-was-it", "not Google’s own"),
        ("https://www.google.com/url?q=https://example.com", "not Google’s own"),
        (PASTED.replace("https", "http"), "starts with https"),
        ("https://maps.app.goo.gl/abc123", "opens a map"),
        ("https://www.google.co.uk/maps/place/Smile", "opens a map"),
        (PASTED.removesuffix("/review"), "opens a map"),
        (LINK.replace(OURS, RIVAL), "another listing"),
        (PASTED.replace("CQE", "CQI"), "another listing"),
    ],
)
def test_only_this_listings_own_review_form_is_taken(text, why):
    with pytest.raises(UserError, match=why):
        review_link(text, OURS)


def test_every_code_on_the_printed_page_leads_to_the_review_form(story, browser):
    output = cli(story.folder, "request", OURS)
    # 57 stars from 13 reviews show as 4.4. Two more fives make 4.47, and one only 4.43.
    assert "With 2 more five-star reviews, and no lower ones, it would show 4.5." in output.stderr
    assert read_asking(story.opened.view, OURS).start is None
    path = Path(output.stdout.strip())
    assert "#0a7d5a" in path.read_text("utf-8") and "data:image/png" in path.read_text("utf-8")
    with browser.new_page() as page:
        page.goto(path.as_uri())
        for paper in ("Letter", "A4"):
            sheets = list(pypdfium2.PdfDocument(page.pdf(format=paper)))
            pictures = (sheet.render(scale=1.5, grayscale=True).to_numpy() for sheet in sheets)
            codes = [[code.text for code in zxingcpp.read_barcodes(picture)] for picture in pictures]
            assert codes == [[LINK], [LINK] * 8] * 2, paper
            assert "reseña" in sheets[2].get_textpage().get_text_range()


def test_competitors_and_other_sites_are_refused_and_an_unusable_id_asks_for_a_link(story):
    assert "competitor" in cli(story.folder, "request", RIVAL, fails=True).output
    with pytest.raises(UserError, match="another site"):
        own_google_place(story.opened.view, f"yelp~{OURS}")
    assert "--link" in cli(story.folder, "request", "plain", fails=True).output
    cli(story.folder, "request", "plain", "--link", PASTED)
    assert PASTED in Path(cli(story.folder, "request", "plain").stdout.strip()).read_text("utf-8")


@pytest.mark.parametrize(
    ("history_days", "days_since", "every", "verdict"),
    [(400, 70, 1, "better"), (400, 55, 1, "too_early"), (400, 200, 7, "unclear"), (400, 200, 30, "unclear"),
     (49, 200, 1, "too_few")],
)  # fmt: skip
def test_a_rise_is_claimed_only_from_enough_weeks_on_both_sides(history_days, days_since, every, verdict):
    began = date(2026, 1, 1)
    days = [*range(-history_days, 0, 7), *range(0, days_since + 30, every)]
    posted = {str(day): began + timedelta(days=day) for day in days}
    row = counted_by_day(began, posted, began + timedelta(days=days_since))
    assert row["verdict"] == verdict
    assert row["counted_from"] == began - timedelta(days=min(history_days, 183))
    assert row["since_review_count"] == len(range(0, days_since, every))
    assert counted_by_day(began, posted, None)["verdict"] == "too_few"


def test_the_pace_follows_the_checks_and_an_edit_is_no_new_review(story):
    start_asking(story.opened.view, OURS)
    story.clock.advance(weeks=10)
    assert "Since: no data." in result(read_asking(story.opened.view, OURS).result)
    for day in range(2, 32):
        story.post(OURS, 5, None, day)
    story.edit(OURS, story.posted["Edith Editor"], 5, "Lovely people.")
    story.clock.advance(days=2)
    story.check()
    refresh_tables(story.opened, "fixes")
    told = "Before: 11 reviews in 26 weeks (1.8 a month). Since: 30 reviews in 10 weeks (12.7 a month)."
    assert f"Asking for reviews: Clearly more reviews. {told}" in cli(story.folder, "fixes", "list").output
    (page,) = report_of(story.opened).parent.glob("locations/clinic-chij*")
    assert "Since: 30 reviews in 10 weeks (12.7 a month)" in words_of(page)
    assert told in words_of(page.parent.parent / "months" / "last.html")


def test_a_start_before_the_first_check_is_not_lost(tmp_path):
    cli(write_home(tmp_path, [OURS]), "request", OURS, "--start", "--on", "2025-01-02")
    assert "You began to ask on Jan 2, 2025." in cli(tmp_path, "request", OURS).output


def test_a_manager_finds_it_from_her_place_and_records_the_start(story, browser):
    with served(story.folder, story.clock) as app:
        ann = app.as_user("Ann", "manager", ["Acme"])
        with tab(browser, ann, f"/report/of/{OURS}", PHONE) as page:
            page.get_by_role("link", name="Ask for reviews").last.click()
            page.get_by_role("button", name="Copy: Text message").first.click()
            assert LINK in page.evaluate("navigator.clipboard.readText()")
            page.get_by_role("button", name="We started asking").click()
            page.get_by_text("Too early to tell").wait_for()
            audit(page)
            page.goto(f"/request/{OURS}/cards?language=es&sheet=small")
            assert page.get_by_text("Déjenos una reseña").count() == 8
        assert "opens a map" in ann.post(f"/request/{OURS}/link", {"link": "https://maps.app.goo.gl/x"}).text
        assert app.as_user("Vi", "viewer").post(f"/request/{OURS}/link", {"link": PASTED}).status_code == 403
