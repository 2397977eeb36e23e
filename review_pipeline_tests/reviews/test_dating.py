from dataclasses import replace

import pytest

from review_pipeline.reviews.history import replay
from review_pipeline.reviews.models import Outcome
from review_pipeline_tests.reviews.listing import PLACE, START, WEEK, Listing, ending_in

YEAR = 52 * WEEK


def run_with_wrong_clock(place, error):
    place.now += error
    bought = place.run()
    place.now -= error
    return [answer.pull for answer in bought]


@pytest.mark.parametrize("weeks_before", [0, 3])
@pytest.mark.parametrize("wrong_runs", [1, 3])
@pytest.mark.parametrize("is_full", [False, True])
def test_pulls_go_on_after_a_clock_that_was_a_year_ahead(weeks_before, wrong_runs, is_full):
    place = Listing(100)
    for _ in range(weeks_before):
        place.run()
    wrong = [pull for _ in range(wrong_runs) for pull in run_with_wrong_clock(place, YEAR)]
    assert place.history.misdated(place.now) == wrong
    for number in range(16):
        place.post(f"new {number}", place.now - (number + 1) * WEEK / 168)
    assert place.buy(wanted_until=place.now, full_since=place.now if is_full else None)
    assert [kind for kind, _ in place.news()] == ["new"] * 16
    assert place.history.covered_spans == [(None, place.now)]
    assert place.history.covered_until == max(each.observed_at for each in place.history.snapshots) == place.now
    assert place.history.misdated(place.now + 2 * YEAR) == wrong


def test_a_misdated_pull_covers_no_more_than_is_sure():
    place = Listing(100)
    place.run()
    run_with_wrong_clock(place, YEAR)
    place.buy(ending_in(Outcome.FAILED))
    assert (place.history.covered_until, place.history.covered_spans) == (START, [(None, START)])


def test_a_refusal_does_not_use_up_the_first_run_after_the_clock_was_put_right():
    place = Listing(100)
    run_with_wrong_clock(place, YEAR)
    place.record(ending_in(Outcome.REFUSED)(place.answer(place.due())))
    place.buy()
    assert place.history.covered_until == place.now


@pytest.mark.parametrize("error", [3.5 * WEEK, YEAR, 50 * YEAR])
def test_a_clock_that_was_behind_moves_no_other_pull(error):
    place = Listing(100)
    place.post("recent")
    for _ in range(6):
        place.run()
    before = list(place.history.snapshots)
    wrong = run_with_wrong_clock(place, -error)
    assert len(wrong) == 1
    place.run()
    assert place.history.snapshots[: len(before)] == before
    assert (place.history.misdated(place.now), place.news()) == (wrong, [])


def test_numbers_that_were_given_twice_redate_nothing_and_cause_no_endless_buying():
    place = Listing(100)
    place.run()
    wrong = run_with_wrong_clock(place, YEAR)
    assert len(place.buy(lambda answer: replace(answer, pull=replace(answer.pull, sequence=0)))) == 1
    assert replay(PLACE, place.answers).misdated(place.now) == wrong
    assert place.history.snapshots[0].observed_at == START
