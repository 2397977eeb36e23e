from dataclasses import replace

import pytest

from review_pipeline.reviews.history import replay
from review_pipeline.reviews.models import Answer, Outcome, PlaceFacts, Pull, Source
from review_pipeline_tests.reviews.listing import (
    DAY,
    HOUR,
    PLACE,
    START,
    WEEK,
    Listing,
    as_takeout,
    ending_in,
    imported,
    keeping,
    review,
)


@pytest.fixture(params=["runs", "imports", "runs without star counts", "imports without star counts"])
def watch(request):
    """A place, and a function that looks at it once and lets a week pass."""

    def watch(size, **options):
        place = Listing(size, has_star_counts="without" not in request.param, **options)
        return place, place.run if "runs" in request.param else place.import_complete

    return watch


def test_a_pull_of_31_with_gaps_out_of_43_removes_nothing_and_is_short(watch):
    place, look = watch(43)
    look()
    place.skipped = {f"id-{n}" for n in range(2, 38, 3)}
    for _ in range(3):
        look()
    assert not place.with_status("removed")
    assert set(place.faults()) == {"short"}

    place.skipped = set()
    look()
    assert len(place.with_status("live")) == 43


def test_success_with_no_data_then_a_full_answer_gives_no_events(watch):
    place, look = watch(43)
    look()
    before = place.history.events
    look(ending_in(Outcome.EMPTY))
    look()
    assert place.history.events == before
    assert place.faults() == ["empty"]


@pytest.mark.parametrize("step", [1, 250])
def test_eight_reviews_of_thousands_are_a_short_pull_and_no_more(watch, step):
    place, look = watch(2000)
    look()
    place.skipped = {f"id-{n}" for n in range(2000)} - {f"id-{n * step}" for n in range(8)}
    look()
    look()
    assert place.news() == []
    assert set(place.faults()) == {"short"}


def test_reviews_beyond_where_paging_stopped_are_unchecked_not_missing(watch):
    place, look = watch(300)
    look()
    place.skipped = {f"id-{n}" for n in range(180, 300)}
    place.remove(250)
    look()
    look()
    assert len(place.with_status("live")) == 300
    assert "short" in place.faults()


@pytest.mark.parametrize("order", [lambda each: -each.review_rating, lambda each: each.review_id[::-1]])
def test_a_pull_sorted_by_rating_or_relevance_proves_nothing(order):
    place = Listing(60)
    place.run()
    for _ in range(2):
        place.record(imported(sorted(place.reviews, key=order)[:30], place.now, total=30))
        place.run(lambda answer: replace(answer, reviews=tuple(sorted(place.reviews, key=order)[3:23:2])))
    assert len(place.with_status("live")) == 60


@pytest.mark.parametrize("number", [0, 5, 9, 10, 400, 972])
def test_973_of_976_and_then_twice_972_of_975_removes_that_review(watch, number):
    place, look = watch(973, hidden=3)
    seen, _ = look(), place.remove(number)
    missed = look()
    assert place.with_status("missing") == {f"id-{number}"}
    look()
    assert place.news() == [("missing", f"id-{number}"), ("removed", f"id-{number}")]
    assert place.faults() == []
    (status,) = (each for each in place.history.statuses if each.status == "removed")
    assert (status.last_seen_at, status.first_missing_at, status.removed_at) == (START, START + WEEK, START + 2 * WEEK)
    assert status.last_seen_pull_id == seen[0].pull.pull_id
    assert status.first_missing_pull_id in {answer.pull.pull_id for answer in missed}


@pytest.mark.parametrize("number", [5, 150])
def test_one_review_goes_and_one_arrives_in_the_same_week(watch, number):
    place, look = watch(200)
    look()
    place.post("new", stars=place.remove(number).review_rating)
    look()
    look()
    assert place.news() == [("new", "id-new"), ("missing", f"id-{number}"), ("removed", f"id-{number}")]


@pytest.mark.parametrize("drop", [1, 3, 20])
def test_the_total_drops_for_a_week_with_every_review_still_there(watch, drop):
    place, look = watch(100, hidden=3)
    look()
    look(lambda answer: replace(answer, facts=PlaceFacts(review_count=103 - drop)))
    look()
    assert place.news() == []

    place.remove(50)
    for _ in range(4):
        look()
    assert place.with_status("removed") == {"id-50"}


@pytest.mark.parametrize("number", [3, 70])
def test_absent_twice_then_back(watch, number):
    place, look = watch(100)
    look()
    gone = place.remove(number)
    look()
    look()
    place.put(gone)
    look()
    assert [kind for kind, _ in place.news()] == ["missing", "removed", "restored"]
    assert len(place.with_status("live")) == 100


def test_an_old_five_star_review_is_edited_today_to_one_star(watch):
    place, look = watch(40)
    replied_at = START - 1300 * DAY
    place.post("old", START - 1400 * DAY, owner_answer="Thank you!", owner_answered_at=replied_at)
    look()
    place.put(replace(place.remove("old"), reviewed_at=place.now - HOUR, review_rating=1, review_text="No longer."))
    look()
    look()
    first, second = (each for each in place.history.versions if each.review_id == "id-old")
    assert [(each.version_number, each.review.review_rating) for each in (first, second)] == [(1, 5), (2, 1)]
    assert second.review.owner_answered_at == replied_at < second.review.reviewed_at
    assert place.news() == [("edited", "id-old")]
    assert place.history.events[-1].version_id == second.version_id


def test_replies_are_kept_when_one_pull_has_none(watch):
    place, look = watch(8)
    place.reviews = [replace(each, owner_answer="Thanks", owner_answered_at=START - DAY) for each in place.reviews]
    look()
    before = place.history.versions
    look(keeping(lambda reviews: [replace(each, owner_answer=None, owner_answered_at=None) for each in reviews]))
    assert place.history.versions == before
    look()
    assert place.news() == []


@pytest.mark.parametrize("age", [35 * DAY, 3 * 365 * DAY])
def test_a_review_first_appears_long_after_its_date(watch, age):
    place, look = watch(200)
    for _ in range(3):
        look()
        for number in range(6):
            place.post(f"{place.now} {number}", place.now - (number + 1) * HOUR)
    place.post("late", place.now - age)
    look()
    assert ("new", "id-late") in place.news()


def test_an_answer_for_another_place_is_reported_and_not_used(watch):
    place, look = watch(20)
    look()
    look(ending_in(Outcome.WRONG_PLACE))
    assert (place.news(), place.faults()) == ([], ["wrong_place"])
    assert place.history.covered_until == START


@pytest.mark.parametrize("takeout_at", [START - DAY, START + DAY, START + 9 * WEEK])
def test_a_takeout_file_with_other_ids_and_two_pulls_hold_each_review_once(watch, takeout_at):
    place, look = watch(30)
    unmatched = review("unmatched", START - 31 * DAY)
    place.record(imported([as_takeout(each) for each in [*place.reviews, unmatched]], takeout_at))
    for _ in range(3):
        look()
    expected = {each.review_id for each in place.reviews} | {"takeout-id-unmatched"}
    assert sorted(each.review_id for each in place.history.versions) == sorted(expected)
    assert sorted((each.kind, each.review_id) for each in place.history.events) == [
        ("new", n) for n in sorted(expected)
    ]
    assert place.with_status("live") == expected


def test_a_review_that_the_total_has_room_for_stays_missing_and_a_sighting_clears_it_quietly(watch):
    place, look = watch(100, hidden=2)
    look()
    place.skipped = {"id-4"}
    for _ in range(30):
        look()
    assert place.with_status("missing") == {"id-4"}

    place.remove(60)
    look()
    look()
    place.skipped = set()
    look()
    assert place.news() == [("missing", "id-4"), ("missing", "id-60"), ("removed", "id-60")]
    assert not place.with_status("missing")


def test_an_unseen_change_of_rating_is_no_removal(watch):
    place, look = watch(50)
    look()
    place.put(replace(place.remove(0), review_rating=1))
    place.skipped = {"id-0"}
    for _ in range(4):
        look()
    assert not place.with_status("removed")


def test_a_total_that_falls_late_delays_the_removal(watch):
    place, look = watch(100)
    look()
    place.skipped = {"id-3"}
    look()
    place.remove(3)
    look()
    assert place.with_status("missing") == {"id-3"}
    look()
    assert place.with_status("removed") == {"id-3"}


def test_most_of_a_place_can_be_removed_at_once_if_the_total_agrees(watch):
    place, look = watch(100)
    look()
    gone = {place.remove(number).review_id for number in range(100) if number % 4}
    look()
    look()
    assert place.with_status("removed") == gone


def test_two_absences_within_a_day_count_as_one(watch):
    place, look = watch(30)
    look()
    place.remove(2)
    for _ in range(3):
        look()
        place.now += 8 * HOUR - WEEK
    assert place.with_status("missing") == {"id-2"}
    look()
    assert place.with_status("removed") == {"id-2"}


@pytest.mark.parametrize("total", [None, 5])
def test_a_total_that_is_absent_or_below_what_was_returned_settles_nothing(watch, total):
    place, look = watch(30)
    look()
    place.remove(2)
    for _ in range(3):
        look(lambda answer: replace(answer, facts=PlaceFacts(review_count=total)))
    assert place.with_status("missing") == {"id-2"}


@pytest.mark.parametrize("lacking", [{1}, {1, 20, 30}, set(range(2, 38, 3))])
def test_short_first_pulls_do_not_widen_the_usual_shortfall(watch, lacking):
    place, look = watch(43)
    place.skipped = {f"id-{n}" for n in lacking}
    look()
    look()
    place.skipped = set()
    place.import_complete()
    place.skipped = {"id-6"}
    for _ in range(5):
        look()
    assert place.with_status("missing") == {"id-6"}


def test_a_review_that_surfaces_from_the_shortfall_narrows_it(watch):
    place, look = watch(43)
    place.skipped = {"id-5"}
    look()
    place.skipped = {"id-0"}
    for _ in range(4):
        look()
    assert place.with_status("missing") == {"id-0"}


def test_a_wide_shortfall_is_believed_once_it_repeats(watch):
    place, look = watch(180, hidden=20)
    for _ in range(3):
        look()
    place.remove(90)
    look()
    look()
    assert place.with_status("removed") == {"id-90"}


def test_a_damaged_record_does_not_look_gone(watch):
    place, look = watch(30, hidden=1)
    look()

    def damage(answer):
        return replace(answer, reviews=answer.reviews[:2] + answer.reviews[3:], skipped_count=1)

    look(damage)
    look(damage)
    assert place.news() == []


def test_a_review_that_only_an_earlier_export_holds_can_be_removed(watch):
    place, look = watch(100, hidden=2)
    place.record(imported(place.reviews, START - 20 * DAY, total=102))
    place.remove(40)
    look()
    look()
    assert place.news() == [("removed", "id-40")]


def test_a_plain_import_proves_presence_only_and_is_no_news():
    reviews = Listing(20).reviews
    files = [reviews, reviews[:5] + reviews[6:], [*reviews[6:], review("new", START)]]
    history = replay(PLACE, [imported(rows, START + n * WEEK, total=len(rows)) for n, rows in enumerate(files)])
    assert {each.status for each in history.statuses} == {"live"}
    assert {(each.kind, each.is_backlog) for each in history.events} == {("new", True)}
    assert history.covered_until is None


def test_a_reply_is_news_once(watch):
    place, look = watch(8)
    look()
    place.put(replace(place.remove(3), owner_answer="Sorry", owner_answered_at=place.now - HOUR))
    look()
    look()
    assert place.news() == [("replied", "id-3")]


def test_replies_that_the_first_pull_left_out_are_no_news(watch):
    place, look = watch(8)
    look()
    place.reviews = [replace(each, owner_answer="Thanks", owner_answered_at=START - DAY) for each in place.reviews]
    look()
    assert place.news() == []
    assert all(each.review.owner_answer for each in place.history.versions)


def test_the_latest_mark_decides_whether_an_import_counts():
    def mark(source, sequence):
        pull = Pull(f"mark {sequence}", PLACE, source, START + DAY, b"", sequence, subject_id="wrong")
        return Answer(pull, Outcome(source.value))

    answers, counts = [imported([review("a", START)], START + WEEK, pull_id="wrong")], []
    for sequence, source in enumerate([Source.RETRACTION, Source.REINSTATEMENT, Source.RETRACTION]):
        answers.append(mark(source, sequence))
        history = replay(PLACE, answers)
        counts.append((len(history.versions), len(history.events), len(history.snapshots)))
    assert counts == [(0, 0, 0), (1, 1, 1), (0, 0, 0)]


@pytest.mark.parametrize("source", [{}, {"has_cursors": False}, {"has_cursors": False, "includes_bounds": False}])
@pytest.mark.parametrize(("size", "tied"), [(100, (9, 10)), (100, (8, 9, 10, 11)), (100, (59, 60)), (11, (9, 10))])
@pytest.mark.parametrize("gone", [0, -1])
def test_a_removed_review_shares_its_second_with_the_last_of_a_page(source, size, tied, gone):
    place = Listing(size, **source)
    for number in tied:
        place.reviews[number] = replace(place.reviews[number], reviewed_at=place.reviews[tied[0]].reviewed_at)
    place.run()
    place.remove(tied[gone])
    place.run()
    place.run()
    assert place.news() == [("missing", f"id-{tied[gone]}"), ("removed", f"id-{tied[gone]}")]


@pytest.mark.parametrize("size", [12, 40])
def test_reviews_of_one_second_on_two_pages_are_not_missing(size):
    place = Listing(size)
    place.reviews[8:12] = [replace(each, reviewed_at=place.reviews[8].reviewed_at) for each in place.reviews[8:12]]
    for _ in range(3):
        place.run(always_full=True)
    assert (place.news(), place.faults()) == ([], [])


def test_every_pull_gets_a_snapshot():
    place = Listing(12, hidden=1)
    place.run()
    place.run(ending_in(Outcome.NO_ANSWER))
    good, bad = place.history.snapshots
    assert (good.facts.review_count, good.returned_count, good.live_count, good.fault) == (13, 12, 12, None)
    assert (bad.facts, bad.returned_count, bad.live_count, bad.fault) == (None, 0, 12, "no_answer")
