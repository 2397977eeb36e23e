import random
from dataclasses import replace
from datetime import UTC, datetime, time, timedelta

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from review_pipeline.reviews.history import replay
from review_pipeline.reviews.models import Review
from review_pipeline_tests.reviews.listing import DAY, HOUR, PLACE, START, WEEK, Listing, imported, review

LONG = "The hygienist explained every step and the bill matched the quote."
PULLED = review("a", START - 40 * DAY, review_text=LONG, author_title="Ana Brown")


def as_row(pulled, hours=0, **changes):
    day = (pulled.reviewed_at + timedelta(hours=hours)).date()
    row = Review(datetime.combine(day, time(12), UTC), pulled.review_rating, review_text=pulled.review_text)
    return replace(row, is_day_only=True, **changes)


def both_orders(rows, pulled):
    for one, other in (rows, pulled), (pulled, rows):
        yield replay(PLACE, [imported(one, START), imported(other, START + WEEK)])


@pytest.mark.parametrize(
    "row",
    [
        as_row(PULLED, 14),
        as_row(PULLED, review_text=None),
        as_row(PULLED, review_text="The hygenist explaned every step"),
        as_row(PULLED, review_text="Liked the hygienist", author_title="ana b."),
        as_row(PULLED, -24 * 300),
        as_row(PULLED, -24 * 300, review_id="id-a", review_text="Older words", review_rating=1),
    ],
    ids=["far east", "no text", "retyped", "summarised", "day of writing", "same id"],
)
def test_a_row_gives_way_to_the_timed_review_and_is_no_edit(row):
    for history in both_orders([row], [PULLED]):
        assert history.versions == replay(PLACE, [imported([PULLED], START)]).versions
        assert [(each.review_id, each.kind) for each in history.events] == [("id-a", "new")]
        assert [(each.review_id, each.first_seen_at) for each in history.statuses] == [("id-a", START)]


@pytest.mark.parametrize(
    "row",
    [
        as_row(PULLED, review_text="Parking was hard to find."),
        as_row(PULLED, review_text=None, review_rating=1),
        as_row(PULLED, review_text=None, author_title="Bo Chen"),
        as_row(PULLED, 72, review_text=None),
    ],
    ids=["words", "stars", "author", "day"],
)
def test_a_row_of_another_review_stays(row):
    for history in both_orders([row], [PULLED]):
        assert {each.review for each in history.versions} == {row, PULLED}


@settings(max_examples=100)
@given(st.integers(0, 2**32), st.integers(-12, 14), st.sampled_from([-1, 0.5, 9]))
def test_crowded_days_of_any_zone_count_once_whenever_the_sheets_arrive(seed, zone, weeks):
    chance, place = random.Random(seed), Listing(0)
    for number in range(chance.randint(1, 30)):
        at = START - 20 * DAY - timedelta(seconds=chance.randrange(6 * 86400))
        place.post(number, at, chance.choice([4, 5, 5]), review_text=chance.choice([None, None, "Great", f"{number}"]))
    rows = [as_row(each, zone) for each in place.reviews if chance.random() < 0.9]
    pages = [imported([each], START + number * HOUR) for number, each in enumerate(place.reviews)]
    sheets = [imported(chance.sample(rows, len(rows)), START + weeks * WEEK + again * DAY) for again in (0, 1)]
    assert len(replay(PLACE, sheets).statuses) == len(rows)
    history = replay(PLACE, pages + sheets)
    assert {each.review for each in history.versions} == set(place.reviews)
    assert [each.kind for each in history.events] == ["new"] * len(place.reviews)
    assert history.snapshots[-1].live_count == len(place.reviews)


@pytest.mark.parametrize("sheet_at", [START - DAY, START + DAY])
def test_a_row_that_no_pull_returns_is_never_missing_or_news(sheet_at):
    place = Listing(20)
    place.record(imported([as_row(each) for each in [*place.reviews, replace(PULLED, review_rating=1)]], sheet_at))
    for _ in range(4):
        place.run(always_full=True)
    assert (len(place.with_status("live")), place.news(), place.faults()) == (21, [], [])


def test_a_row_does_not_bring_a_removed_review_back():
    place = Listing(20)
    place.run()
    gone = place.remove(3)
    for _ in range(3):
        place.run(always_full=True)
    place.record(imported([as_row(gone)], place.now))
    assert (place.with_status("removed"), len(place.history.statuses)) == ({"id-3"}, 20)


def test_a_review_that_a_sheet_showed_first_can_be_removed_once_it_was_pulled():
    place = Listing(20)
    place.record(imported([as_row(each) for each in place.reviews], START - DAY))
    place.run()
    place.remove(3)
    for _ in range(3):
        place.run(always_full=True)
    assert place.news() == [("missing", "id-3"), ("removed", "id-3")]


def test_a_fuller_sheet_completes_an_earlier_one():
    fuller = as_row(PULLED, author_title="Ana", owner_answer="Thank you")
    for history in both_orders([as_row(PULLED, review_text=None)], [fuller]):
        assert [each.review for each in history.versions] == [fuller]
