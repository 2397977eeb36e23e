"""Listings on other sites, bought from the stand-in without a warehouse."""

import json
import re
import runpy
import tomllib
from datetime import timedelta
from threading import Event

import pytest

from review_pipeline.actions.backup import _settings_to_copy
from review_pipeline.actions.listings import read_link, track_listing
from review_pipeline.archive.budget import Budget
from review_pipeline.archive.opening import open_archive
from review_pipeline.archive.pulls import store_pull
from review_pipeline.archive.replays import Replay, read_history
from review_pipeline.common.errors import UserError
from review_pipeline.config.home import Home
from review_pipeline.ingest.due import next_purchase
from review_pipeline.ingest.purchase import Purchase
from review_pipeline.queries.directory import Directory
from review_pipeline.queries.forecast import forecast_places
from review_pipeline.queries.health import read_health
from review_pipeline.reviews.models import Pull, Source
from review_pipeline.reviews.sites import SITE_NAMES
from review_pipeline.sources.outscraper.sites import SITES, listing_in
from review_pipeline_tests.support import site_rows
from review_pipeline_tests.support.fake_outscraper import review
from review_pipeline_tests.support.homes import Clock, cli, pulls_of, write_home
from review_pipeline_tests.support.manual import example
from review_pipeline_tests.support.other_sites import TRIPADVISOR_LINK, YELP_LINK

TRUSTPILOT_LINK = "https://www.trustpilot.com/review/clinic.example"
LINKS = (YELP_LINK, TRIPADVISOR_LINK, TRUSTPILOT_LINK)


class Tracked:
    """Business A's listing at a link, with a review every five days."""

    def __init__(self, folder, outscraper, link=YELP_LINK, count=30, **settings):
        self.clock, self.outscraper, self.link, outscraper.answers_at_once = Clock(), outscraper, link, True
        self.reviews = outscraper.add_place(link, count, self.clock.now - timedelta(days=1), timedelta(days=5))
        self.home = Home(write_home(folder, "A", outscraper, **settings), self.clock)
        self.archive, self.place_id = open_archive(self.home), f"{listing_in(link).site}~A"
        self.track(link)

    def track(self, link):
        self.home, said = track_listing(self.home, Directory(self.home.settings), "A", read_link(link))
        return said

    def pull(self, full=False, **later):
        self.clock.advance(**later)
        until = self.home.settings.calendar.next_close(self.clock.now)
        return Purchase(self.home, self.archive, self.place_id, Event()).run(until, full=full)

    def post(self, count):
        at = self.clock.now + timedelta(days=2)
        self.reviews += [review(self.link, 1000 + n, at + timedelta(minutes=n), 2, "Slow.") for n in range(count)]

    @property
    def history(self):
        return read_history(self.archive, self.place_id)

    @property
    def news(self):
        return [event.kind for event in self.history.events if not event.is_backlog]

    @property
    def health(self):
        return read_health(self.home, self.archive, [self.place_id])[self.place_id]


def with_rows(change):
    return lambda body: (200, body | {"data": [change(body["data"][0])]})


@pytest.mark.parametrize("link", LINKS)
def test_a_first_load_a_quiet_week_a_busy_one_and_a_routine_full_pull(tmp_path, outscraper, link):
    listing = Tracked(tmp_path, outscraper, link)
    replied_at = listing.reviews[0]["review_timestamp"] + 60
    listing.reviews[0] |= {"owner_answer": "Thanks & bye", "owner_answer_timestamp": replied_at}
    assert listing.pull().billed_count == 10 + 30
    assert listing.pull(minutes=5).is_idle
    newest = max(listing.history.versions, key=lambda each: each.review.reviewed_at).review
    assert newest.owner_answer == "Thanks & bye" and newest.owner_answered_at >= newest.reviewed_at
    assert newest.reviewed_at.astimezone(listing.home.settings.calendar.zone).day == 5
    assert newest.review_link.startswith(link[: link.index(".com")])
    assert listing.history.snapshots[-1].facts.review_count == 30

    assert listing.pull(weeks=1).billed_count == 3
    assert outscraper.purchases[-1].items() >= SITES[listing_in(link).site].parameters.items()
    assert listing.health.is_fine and not listing.news

    listing.post(70)
    listing.pull(weeks=1)
    assert listing.news == ["new"] * 70 and listing.health.is_fine

    gone = listing.reviews.pop(20)
    for _ in range(2):
        listing.pull(weeks=13)
    assert listing.news[70:] == ["missing"]
    assert [(each.status, each.doubt) for each in listing.history.statuses if each.status != "live"] == [
        ("missing", None)
    ]
    listing.reviews.append(gone)
    listing.pull(full=True, days=1)
    assert {each.status for each in listing.history.statuses} == {"live"}


@pytest.mark.parametrize(
    "answer",
    [
        with_rows(lambda rows: rows[:12]),
        with_rows(lambda rows: [row | {"reviews_per_score": None} for row in rows[:25]]),
        with_rows(lambda rows: [row | {"reviews_per_score": {"5": 15}} for row in rows[::2]]),
        with_rows(lambda rows: [rows[0] | {"review_rating": "?"}, *rows[1:]]),
        with_rows(lambda rows: []),
        lambda body: (200, {"id": "a-1", "status": "Failure"}),
        lambda body: (200, b"<html>"),
    ],
    ids=["short", "no total", "filtered with its total", "damaged", "empty", "failed", "unreadable"],
)
def test_an_answer_that_is_not_whole_proves_nothing_and_is_reported(tmp_path, outscraper, answer):
    listing = Tracked(tmp_path, outscraper)
    listing.pull()
    outscraper.broken_places[YELP_LINK] = answer
    receipt = listing.pull(full=True, weeks=1)
    assert not listing.news and listing.history.tracker.ledger.live_count == 30
    said = " ".join([*receipt.errors, *receipt.warnings, listing.health.text, *listing.health.notes])
    assert (receipt.errors or receipt.warnings) and "Google" not in said
    assert len(outscraper.purchases) == 3


def test_a_review_that_the_sites_total_still_counts_is_not_missing(tmp_path, outscraper):
    listing = Tracked(tmp_path, outscraper)
    listing.pull()
    outscraper.next_orders.append(with_rows(lambda rows: rows[:7] + rows[8:]))
    listing.pull(full=True, weeks=1)
    assert not listing.news


@pytest.mark.parametrize("kept", [0, 2])
def test_a_weekly_answer_that_reaches_no_known_review_is_a_failure_and_is_made_up(tmp_path, outscraper, kept):
    listing = Tracked(tmp_path, outscraper)
    listing.pull()
    listing.post(5)
    outscraper.next_orders.append(with_rows(lambda rows: rows[:kept]))
    listing.pull(weeks=1)
    due = next_purchase(listing.home, listing.archive, listing.place_id)
    assert (listing.health.state, due.kind) == ("failing", "retry")
    listing.pull(hours=1)
    assert listing.health.is_fine and listing.news == ["new"] * 5


def test_a_review_that_is_published_days_after_its_date_is_found_in_a_busy_week_too(tmp_path, outscraper):
    listing = Tracked(tmp_path, outscraper)
    listing.pull()
    listing.post(15)
    listing.reviews.append(review(YELP_LINK, 99, listing.clock.now - timedelta(days=4), 1, "Held for moderation."))
    listing.pull(weeks=1)
    assert listing.news == ["new"] * 16


def test_a_list_that_the_cap_cuts_short_is_not_bought_again_until_there_is_room(tmp_path, outscraper):
    listing = Tracked(tmp_path, outscraper, TRUSTPILOT_LINK, 900, usd_per_1000_reviews_on={"trustpilot": 12})
    first = listing.pull().billed_count
    assert 100 < first < 500 and listing.health.state == "held back"
    assert Budget(listing.home, listing.archive).spent_usd() == pytest.approx(first * 0.012)
    later = listing.pull(weeks=4)
    assert later.billed_count < 10 and f"a month with ${2 * (first - 10) * 0.012:.2f} to spare" in later.warnings[-1]
    listing.home = listing.home.with_settings(monthly_budget_usd=5)
    assert "goes on only when you raise" in listing.pull(weeks=4).warnings[-1]
    listing.home = listing.home.with_settings(monthly_budget_usd=40)
    listing.pull(hours=1)
    assert listing.history.review_count == 900 and listing.health.is_fine and not listing.news


def test_the_forecast_has_the_sites_price_and_the_daily_watch_leaves_it_alone(tmp_path, outscraper):
    listing = Tracked(tmp_path, outscraper, daily_watch=True)
    listing.pull()
    listing.clock.advance(days=2)
    (forecast,) = forecast_places(listing.home, listing.archive, [listing.place_id], full=True)
    assert (forecast.review_count, forecast.usd) == (30, pytest.approx(0.12))
    assert next_purchase(listing.home, listing.archive, listing.place_id).kind == "Friday"


def test_a_corrected_link_replaces_the_other_businesss_reviews(tmp_path, outscraper):
    listing = Tracked(tmp_path, outscraper)
    listing.pull()
    outscraper.add_place(right := YELP_LINK + "-2", 17, listing.clock.now, timedelta(days=5))
    assert "take the place of" in listing.track(right)
    listing.pull(weeks=1)
    assert listing.history.review_count == 17 and not listing.news and listing.health.is_fine
    afresh = Replay.of(listing.place_id, pulls_of(listing.archive, listing.place_id))
    assert afresh.history.statuses == listing.history.statuses


@pytest.mark.parametrize("imported_as", ["tripadvisor~A", "tripadvisor~2"])
def test_a_listing_that_was_imported_and_is_then_pulled_holds_each_review_once(tmp_path, outscraper, imported_as):
    listing = Tracked(tmp_path, outscraper, TRIPADVISOR_LINK)
    rows = [site_rows.tripadvisor(each, listing.reviews) for each in listing.reviews[:20]]
    for row in rows:  # As a file has them: with exact times, and no titles.
        row |= {"review_id": re.search(r"-r(\d+)", row["review_link"])[1], "review_title": None}
        row["review_timestamp"] += 4000
    store_pull(listing.archive, Pull("file", imported_as, Source.IMPORT, listing.clock.now, json.dumps(rows).encode()))
    listing.track(TRIPADVISOR_LINK)
    listing.pull(hours=1)
    assert len(listing.history.versions) == 30 and not listing.news and listing.health.is_fine
    assert sum(each.first_seen_at < listing.clock.now for each in listing.history.statuses) == 20


def test_a_link_is_read_in_any_spelling_and_without_its_filters():
    for text, site, key, url in (
        (" m.yelp.co.uk/biz/Caf%C3%A9-x?rr=1 ", "yelp", "café-x", "https://m.yelp.co.uk/biz/Caf%C3%A9-x"),
        (TRIPADVISOR_LINK + "#REVIEWS", "tripadvisor", "2", TRIPADVISOR_LINK),
        (
            "https://uk.trustpilot.com/review/www.a.co?stars=1",
            "trustpilot",
            "a.co",
            "https://uk.trustpilot.com/review/www.a.co",
        ),
    ):
        assert tuple(vars(read_link(text)).values()) == (site, key, url)
    for text, cause in (
        ("https://www.yelp.com/search?find_desc=x", "not a business's page on Yelp"),
        ("https://www.booking.com/hotel/x.html", "Import a file"),
        ("https://www.yelp.com.example.org/biz/x", "not a business's page"),
        ("", "not a link"),
    ):
        with pytest.raises(UserError, match=cause):
            read_link(text)


def test_add_refuses_what_would_be_paid_for_twice_or_belong_to_nobody(tmp_path):
    home = write_home(tmp_path, ["A", "B", {"place_id": "yelp~A", "link": YELP_LINK}])
    for arguments, cause in (
        ([YELP_LINK], "--listing-of PLACE"),
        ([YELP_LINK + "?x=1", "--listing-of", "B"], "paid for twice"),
        (["yelp~A", "--group", "North"], "follows its business"),
    ):
        assert cause in cli(home, "add", *arguments, fails=True).output


def test_a_backup_keeps_listings_as_they_were_written(tmp_path):
    entries = [{"place_id": "A", "removed": True}, {"place_id": "yelp~A", "link": YELP_LINK}, {"place_id": "booking~B"}]
    assert tomllib.loads(_settings_to_copy(Home(write_home(tmp_path, entries))).decode())["places"] == entries


def test_the_guides_further_site_is_pulled(tmp_path, outscraper, monkeypatch):
    (file := tmp_path / "opentable.py").write_text(example("python", "SITE = "), "utf-8")
    monkeypatch.setitem(SITE_NAMES, "opentable", "OpenTable")
    monkeypatch.setitem(SITES, "opentable", runpy.run_path(file)["SITE"])
    outscraper.site_rows["/opentable-reviews"] = lambda each, reviews: {
        "review_id": each["review_id"],
        "review_timestamp": each["review_timestamp"],
        "stars": each["review_rating"],
        "body": each["review_text"],
        "total": len(reviews),
    }
    listing = Tracked(tmp_path, outscraper, "https://www.opentable.com/r/elm")
    listing.pull()
    assert sum(bool(each.review.review_text) for each in listing.history.versions) == 20
    assert Budget(listing.home, listing.archive).spent_usd() == pytest.approx(40 * 0.005) and listing.health.is_fine
