from datetime import date
from zoneinfo import ZoneInfo

import pytest

from review_pipeline.reviews.incidents import find_emptied_by_outage, find_incidents
from review_pipeline.reviews.models import Outcome
from review_pipeline.reviews.weeks import Calendar
from review_pipeline_tests.reviews.listing import START, WEEK, Listing, emptied, ending_in, keeping

CALENDAR = Calendar(ZoneInfo("America/Los_Angeles"), date(2025, 1, 1))
SECOND_WEEK = date(2026, 1, 9)


@pytest.fixture
def places():
    places = {name: Listing(1200 if name == "a" else 100) for name in "abc"}
    for place in places.values():
        place.run()
    return places


def incidents_of(places):
    # As the warehouse returns them: UTC without a zone, in no order.
    events = [
        (name, each.review_id, each.observed_at.replace(tzinfo=None), each.kind)
        for name, place in places.items()
        for each in reversed(place.history.events)
    ]
    snapshots = [
        (name, each.observed_at, each.fault) for name, place in places.items() for each in place.history.snapshots
    ]
    return find_incidents(events, snapshots, CALENDAR)


def test_several_places_losing_reviews_in_one_week_are_one_incident_even_if_confirmed_apart(places):
    for name, number in ("a", 1), ("a", 50), ("b", 2):
        places[name].remove(number)
    for place in places.values():
        place.run()
    assert incidents_of(places) == []
    places["b"].now += WEEK
    for place in places.values():
        place.run()
    (incident,) = incidents_of(places)
    assert (incident.kind, incident.week, incident.counts) == ("losses", SECOND_WEEK, {"a": 2, "b": 1})
    assert incident.reviews == (("a", "id-1"), ("a", "id-50"), ("b", "id-2"))
    assert incident.observed_at == START + 3 * WEEK


def test_losses_at_one_place_or_in_different_weeks_are_no_incident(places):
    for name in "abc":
        places[name].remove(1)
        places[name].remove(2)
        for place in places.values():
            place.run()
    assert places["b"].with_status("removed")
    assert incidents_of(places) == []


def test_many_places_returning_eight_reviews_on_one_day_are_one_outage_and_no_removals(places):
    for place in places.values():
        place.run(keeping(lambda reviews: reviews[:8]))
        place.run()
        assert place.news() == []
    (incident,) = incidents_of(places)
    assert (incident.kind, incident.week, set(incident.counts)) == ("outage", SECOND_WEEK, {"a", "b", "c"})


def outage_answers(places):
    return find_emptied_by_outage({name: place.history.snapshots for name, place in places.items()}, CALENDAR)


SPOILERS = {"e": emptied, "f": ending_in(Outcome.FAILED), "w": ending_in(Outcome.WRONG_PLACE), ".": lambda each: each}


@pytest.mark.parametrize(
    ("week", "expected"),
    [("e", []), ("e.", []), ("ew", []), ("ee...", []), ("ff", []), ("ee", [0, 1]), ("fe..", [1]), ("eee", [0, 1, 2])],
)
def test_emptied_answers_are_an_outage_when_several_and_half_of_the_places_are_in_trouble(week, expected):
    places = {str(number): Listing(20) for number in range(len(week))}
    for place, fate in zip(places.values(), week, strict=True):
        place.run()
        place.run(SPOILERS[fate])
    assert outage_answers(places) == [(str(number), "pull 1") for number in expected]


def test_places_with_nothing_to_lose_and_failures_that_were_made_up_are_no_sign_of_an_outage():
    places = {"never had any": Listing(0), "long gone": Listing(20), "made up": Listing(20), "wiped": Listing(20)}
    for week in range(5):
        places["never had any"].run(emptied)
        places["long gone"].run(SPOILERS["e" if week else "."])
        places["wiped"].run(SPOILERS["e" if week == 4 else "."])
        if week == 4:
            places["made up"].buy(SPOILERS["f"])
            places["made up"].now += WEEK / 7
        places["made up"].run()
    assert outage_answers(places) == []


def test_a_few_faulty_pulls_among_many_places_are_no_outage():
    faults = ["failed", "short", "wrong_place", "unknown_place", None, None]
    assert find_incidents([], [(str(n), START, fault) for n, fault in enumerate(faults)], CALENDAR) == []
