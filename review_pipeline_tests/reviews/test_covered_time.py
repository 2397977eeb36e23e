import pytest

from review_pipeline.reviews.history import replay
from review_pipeline.reviews.models import Answer, Outcome, Pull, Source
from review_pipeline.reviews.presence.progress import Reason
from review_pipeline_tests.reviews.listing import HOUR, PLACE, START, WEEK, Listing, ending_in, imported, keeping


@pytest.mark.parametrize(
    "spoil", [ending_in(Outcome.REFUSED), ending_in(Outcome.EMPTY), keeping(lambda rows: rows[:8])]
)
def test_a_faulty_pull_covers_nothing(spoil):
    place = Listing(100)
    place.record(spoil(place.answer(place.due())))
    assert place.history.covered_spans == []


@pytest.mark.parametrize("source", [{}, {"has_cursors": False}, {"has_cursors": False, "includes_bounds": False}])
def test_a_first_load_covers_as_far_back_as_it_got(source):
    place = Listing(100, **source)
    place.buy(budget=30)
    place.buy(budget=30)
    oldest = place.answers[-1].reviews[-1].reviewed_at
    assert place.history.covered_spans == [(oldest, START)]
    place.now += WEEK
    place.buy()
    assert place.history.covered_spans == [(None, START + WEEK)]


def test_new_reviews_that_were_not_all_fetched_leave_a_gap():
    place = Listing(100)
    place.run()
    for number in range(30):
        place.post(f"new {number}", place.now - (number + 1) * HOUR)
    place.buy(budget=10)
    assert place.history.covered_spans == [(None, START), (place.now - 10 * HOUR, place.now)]
    place.buy()
    assert place.history.covered_spans == [(None, place.now)]


@pytest.mark.parametrize(("total", "is_whole"), [(None, False), (300, False), (20, False), (100, True), (102, True)])
def test_a_plain_import_covers_until_it_is_retracted(total, is_whole):
    reviews = Listing(100).reviews
    file = imported(reviews, START, total=total, pull_id="file")
    assert replay(PLACE, [file]).covered_spans == [(None if is_whole else reviews[-1].reviewed_at, START)]
    mark = Answer(Pull("mark", PLACE, Source.RETRACTION, START, b"", subject_id="file"), Outcome.RETRACTION)
    assert replay(PLACE, [file, mark]).covered_spans == []


def test_a_list_that_ends_among_the_new_reviews_leaves_its_week_uncovered():
    place = Listing(200)
    place.run()
    covered_until = place.history.covered_until
    for number in range(60):
        place.post(f"new {number}", place.now - (number + 1) * HOUR)
    newest = {each.review_id for each in place.reviews[:8]}
    place.run(keeping(lambda reviews: [each for each in reviews if each.review_id in newest]))
    assert place.history.covered_until == covered_until
    place.run()
    assert len(place.history.statuses) == 260


def test_a_list_that_ends_too_soon_keeps_the_gap_above_an_unfinished_first_load():
    place = Listing(600)
    place.run(budget=100)
    for number in range(60):
        place.post(f"new {number}", place.now - (number + 1) * HOUR)
    newest = {each.review_id for each in place.reviews[:8]}
    place.run(keeping(lambda reviews: [each for each in reviews if each.review_id in newest]))
    assert Reason.FIRST_LOAD not in [answer.pull.request.reason for answer in place.run(budget=60)]
