from datetime import UTC, date, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st

from review_pipeline.reviews.place_ids import to_place_id
from review_pipeline.reviews.weeks import Calendar

PACIFIC = Calendar(ZoneInfo("America/Los_Angeles"), date(2026, 1, 1))


def test_a_week_closes_on_friday_at_three():
    close = datetime(2026, 1, 9, 23, tzinfo=UTC)
    assert PACIFIC.week_of(close - timedelta(seconds=1)) == date(2026, 1, 2)
    assert PACIFIC.week_of(close) == date(2026, 1, 9)


@pytest.mark.parametrize(("week", "hours"), [(date(2026, 3, 6), 167), (date(2026, 10, 30), 169)])
def test_weeks_follow_the_clock_changes(week, hours):
    assert PACIFIC.close_of(week) - PACIFIC.start_of(week) == timedelta(hours=hours)


@given(
    st.datetimes(datetime(2006, 1, 1), datetime(2040, 1, 1), timezones=st.just(UTC)),
    st.sampled_from(["America/Los_Angeles", "Europe/Berlin", "Australia/Lord_Howe", "Asia/Kolkata"]),
)
def test_every_moment_lies_in_its_week_and_the_first_week_has_begun(moment, zone):
    calendar = Calendar(ZoneInfo(zone), moment.astimezone(ZoneInfo(zone)).date())
    week = calendar.week_of(moment)
    assert calendar.start_of(week) <= moment < calendar.close_of(week)
    assert calendar.first_week <= week


@pytest.mark.parametrize(
    "given_as",
    [
        " ChIJAQAAAAAAAAARAgAAAAAAAAA ",
        "0x1:0x2",
        "https://www.google.com/maps/place/A+Clinic/@1,2,14z/data=!4m8!3m4!1s0x1:0x2!8m2",
        "https://search.google.com/local/reviews?placeid=ChIJAQAAAAAAAAARAgAAAAAAAAA&q=x",
        "place_id:ChIJAQAAAAAAAAARAgAAAAAAAAA",
    ],
)
def test_every_spelling_of_a_place_gives_one_id(given_as):
    assert to_place_id(given_as) == "ChIJAQAAAAAAAAARAgAAAAAAAAA"


@pytest.mark.parametrize("text", ["", "dentist near me", "a|b", "../up", "8049993614688691107", "__NO_PLACE_FOUND__"])
def test_what_is_no_place_id_is_refused(text):
    with pytest.raises(ValueError, match="not a place id"):
        to_place_id(text)
