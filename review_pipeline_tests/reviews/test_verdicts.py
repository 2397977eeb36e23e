"""Reviews that the source leaves out while Google shows them, and counts that fall for another reason."""

from dataclasses import replace
from math import inf

import pytest

from benchmarks.removal_simulation import PLANNER, Record, Score, check_targets, follow_planner, simulate
from benchmarks.simulated_place import SimulatedPlace
from review_pipeline.reviews.history import replay
from review_pipeline.reviews.models import PlaceFacts
from review_pipeline_tests.reviews.listing import DAY, START, Listing, emptied, keeping


def loaded(size=300, **options):
    place = Listing(size, **options)
    for _ in range(3):
        place.run()
    return place


def run_with_lag(place, **options):
    """A new five-star review is listed, and reaches the counts only after this run."""
    stale = place.facts()
    place.post(f"new {place.now}")
    return place.run(lambda answer: replace(answer, facts=stale), **options)


def run_for(place, weeks, **options):
    for _ in range(weeks):
        place.run(**options)


def list_late(place, at):
    """A five-star review that Google has been counting is listed at last."""
    place.hidden -= 1
    place.post("late", at)


def usual_shortfall(place):
    return place.history.tracker.ledger.by_stars[5].usual


def blamed_by_lag():
    """The source skips id-5 while the counts lack a new review for two runs."""
    place = loaded()
    place.skipped = {"id-5"}
    stale = place.facts()
    place.post("new")
    for _ in range(2):
        place.run(lambda answer: replace(answer, facts=stale))
    return place


def story_of(place, number):
    return [kind for kind, review_id in place.news() if review_id == f"id-{number}"]


def doubts(place):
    return {each.review_id: each.doubt for each in place.history.statuses if each.doubt}


@pytest.mark.parametrize(("has_star_counts", "kind"), [(True, "5-star reviews"), (False, "reviews")])
def test_where_the_counts_cannot_tell_which_of_two_went_neither_is_blamed(has_star_counts, kind):
    place = loaded(has_star_counts=has_star_counts)
    place.skipped = {"id-0"}
    place.remove(5)
    for _ in range(30):
        place.run()
    assert story_of(place, 0) == story_of(place, 5) == ["missing"]
    sentence = (
        f"Google's count of {kind} fell by only 1, but 2 are missing, so we cannot tell yet whether this one is gone."
    )
    assert doubts(place) == {"id-0": sentence, "id-5": sentence}

    place.skipped = set()
    for _ in range(4):
        place.run()
    assert (place.with_status("removed"), doubts(place)) == ({"id-5"}, {})


def test_a_verdict_is_withdrawn_when_the_review_that_really_went_is_found():
    place = loaded()
    place.skipped = {"id-5"}
    place.remove(250)
    place.run()
    place.run()
    assert place.with_status("removed") == {"id-5"}
    place.run(full_since=place.now)
    assert story_of(place, 5) == ["missing", "removed", "withdrawn"]
    assert set(doubts(place)) == place.with_status("missing") == {"id-5", "id-250"}
    assert not any(each.removed_at or each.removed_pull_id for each in place.history.statuses)


def test_a_verdict_is_withdrawn_in_the_run_in_which_lagging_counts_catch_up():
    place = blamed_by_lag()
    place.run()
    assert story_of(place, 5) == ["missing", "removed", "withdrawn"]


def test_a_review_that_is_back_is_restored_and_its_verdict_not_withdrawn():
    place = loaded()
    gone = place.remove(40)
    place.run()
    place.run()
    place.put(gone)
    place.run()
    assert story_of(place, 40) == ["missing", "removed", "restored"]


def test_a_verdict_that_a_later_full_pull_bore_out_is_not_shaken_by_a_review_counted_before_it_is_listed():
    place = loaded()
    place.remove(5)
    for _ in range(3):
        place.run(always_full=True)
    place.hidden += 1
    for _ in range(3):
        place.run()
    assert story_of(place, 5) == ["missing", "removed"]


def test_where_counts_have_misled_two_weeks_of_lag_do_not_remove_a_skipped_review():
    place = loaded()
    run_with_lag(place)
    for _ in range(3):
        place.run()
    place.skipped = {"id-150"}
    stale = place.facts()
    place.post("slow")
    for _ in range(2):
        place.run(lambda answer: replace(answer, facts=stale), always_full=True)
    place.run()
    assert story_of(place, 150) == ["missing"]


def test_room_that_was_there_before_a_review_went_does_not_hold_it_up():
    place = loaded()
    place.skipped = {"id-0"}
    place.run()
    place.run()
    place.remove(5)
    place.run()
    place.run()
    assert (place.with_status("missing"), place.with_status("removed"), doubts(place)) == ({"id-0"}, {"id-5"}, {})


@pytest.mark.parametrize("is_counted_at_first", [True, False])
def test_a_review_that_was_counted_before_it_was_listed_leaves_the_shortfall(is_counted_at_first):
    place = Listing(300, hidden=int(is_counted_at_first))
    place.post("fresh", START - 2 * DAY)
    place.run()
    place.hidden = 1
    run_for(place, 5)
    list_late(place, START + (-DAY if is_counted_at_first else DAY))
    place.skipped = {"id-5"}
    run_for(place, 6)
    assert story_of(place, 5) == ["missing"]


def test_a_missing_review_keeps_its_room_when_a_late_one_leaves_the_shortfall():
    place = Listing(300, hidden=1)
    run_for(place, 3)
    place.skipped = {"id-5"}
    run_for(place, 3)
    list_late(place, START - DAY)
    run_for(place, 2)
    assert usual_shortfall(place) == 0


def test_room_that_lag_explains_does_not_let_a_late_review_lower_the_usual_shortfall():
    place = Listing(300, hidden=1)
    run_for(place, 3)
    place.remove(5)
    place.hidden = 2
    place.run()
    list_late(place, START - DAY)
    run_for(place, 2)
    assert usual_shortfall(place) == 1


def test_a_review_that_was_counted_while_called_removed_leaves_the_shortfall_when_it_is_back():
    place = loaded()
    gone = place.remove(5)
    run_for(place, 3, always_full=True)
    place.hidden = 1
    run_for(place, 12)
    assert usual_shortfall(place) == 1
    place.hidden = 0
    place.put(gone)
    place.run()
    assert usual_shortfall(place) == 0


def test_a_passing_rise_in_the_count_does_not_take_the_room_of_reviews_in_doubt():
    place = loaded()
    run_for(place, 3)
    place.hidden = 1
    run_for(place, 2)
    place.hidden, place.skipped = 0, {"id-0"}
    place.remove(5)
    run_for(place, 30)
    assert story_of(place, 0) == ["missing"]


def test_dips_that_lag_explains_do_not_lower_the_usual_shortfall():
    place = Listing(300, hidden=2)
    place.run()
    for _ in range(4):
        run_with_lag(place, always_full=True)
    assert usual_shortfall(place) == 2


def test_room_goes_with_the_review_that_held_it_when_that_is_seen_again():
    place = loaded()
    place.skipped = {"id-0"}
    place.remove(5)
    run_for(place, 3, always_full=True)
    place.skipped = {"id-150"}
    run_for(place, 5, always_full=True)
    assert story_of(place, 150) == ["missing"]


def test_room_that_has_long_been_gone_is_not_held_against_a_review_found_missing_later():
    place = loaded()
    place.remove(5)
    place.hidden = 1
    run_for(place, 3, always_full=True)
    place.hidden, place.skipped = 0, {"id-150"}
    for _ in range(4):
        place.run(budget=1, spoil=keeping(lambda reviews: reviews[:1]))
    run_for(place, 4, always_full=True)
    assert story_of(place, 150) == ["missing"]


def test_a_dormant_review_is_taken_up_again_when_its_room_turns_out_to_be_another_s():
    place = loaded()
    posted_at = place.now - DAY
    place.remove(5)
    place.hidden = 1
    run_for(place, 16)
    list_late(place, posted_at)
    place.skipped = {"id-0"}
    run_for(place, 4)
    assert set(doubts(place)) == {"id-0", "id-5"}


def test_a_skip_with_a_lag_and_then_an_unseen_loss_gets_the_same_answers_as_a_real_removal():
    real, skipping = loaded(), loaded()
    real.remove(5)
    real.post("new")
    run_for(real, 8)
    skipping.skipped, stale = {"id-5"}, skipping.facts()
    skipping.post("new")
    skipping.run(lambda answer: replace(answer, facts=stale))
    skipping.remove(250)
    run_for(skipping, 7)
    assert skipping.answers == real.answers


def test_a_loss_that_took_over_from_a_lagging_count_overturns_the_verdict_when_it_is_found():
    place = loaded()
    place.skipped = {"id-5"}
    stale = place.facts()
    place.post("new")
    for _ in range(2):
        place.run(lambda answer: replace(answer, facts=stale), always_full=True)
    place.remove(250)
    run_for(place, 3)
    assert place.with_status("removed") == {"id-5"}
    place.run(full_since=place.now)
    assert set(doubts(place)) == {"id-5", "id-250"}


def test_a_lag_does_not_make_a_verdict_final_at_the_full_pull_that_finds_its_rival():
    place = loaded()
    place.skipped = {"id-5"}
    place.remove(250)
    run_for(place, 7)
    run_with_lag(place, full_since=place.now)
    run_for(place, 2)
    assert story_of(place, 5) == ["missing", "removed", "withdrawn"]


def test_an_edit_that_the_counts_have_taken_in_does_not_delay_a_withdrawal():
    place = blamed_by_lag()
    place.put(replace(place.remove(100), reviewed_at=place.now - DAY, review_rating=1))
    place.run()
    assert story_of(place, 5) == ["missing", "removed", "withdrawn"]


def test_a_verdict_beyond_lag_is_not_shaken_by_a_review_counted_before_it_is_listed_even_without_a_full_pull():
    place = loaded(1000)
    place.remove(20)
    run_for(place, 4)
    place.hidden += 1
    run_for(place, 3)
    assert story_of(place, 20) == ["missing", "removed"]


def test_a_pull_with_many_gaps_withdraws_no_verdict():
    place = loaded(1000)
    place.remove(5)
    run_for(place, 4)
    place.skipped = {f"id-{number}" for number in range(100, 1000, 50)}
    place.run(full_since=place.now)
    place.skipped = set()
    run_for(place, 2)
    assert story_of(place, 5) == ["missing", "removed"]


def test_a_head_page_without_counts_is_tried_again_while_a_verdict_is_provisional():
    place = loaded()
    place.remove(5)
    run_for(place, 4)
    assert len(place.run(lambda answer: replace(answer, facts=PlaceFacts()))) == 2


def test_a_deep_dig_goes_on_to_the_end_and_so_finds_the_rival():
    place = loaded()
    place.skipped = {"id-100"}
    place.remove(290)
    for _ in range(3):
        place.run()
    assert set(doubts(place)) == {"id-100", "id-290"}


def test_a_review_that_the_source_skips_when_an_emptied_listing_returns_is_not_left_removed():
    place = loaded()
    for _ in range(3):
        place.run(emptied)
    place.skipped = {"id-100"}
    place.run()
    assert story_of(place, 100) == ["missing", "removed", "withdrawn"]


@pytest.mark.parametrize("seed", ["a", "b", "c"])
def test_a_simulated_listing_that_is_emptied_for_two_months_is_followed_out_and_back(seed):
    place = SimulatedPlace(seed, size=80, emptied_weeks=range(30, 38))
    record = follow_planner(place)
    assert len(record.alarms) >= 70
    assert all(place.is_gone(key, at) for key, at in record.alarms)
    history = replay(place.place_id, record.answers)
    assert sum(each.status == "live" for each in history.statuses) == pytest.approx(len(place.shown), abs=2)


def test_a_small_simulation_with_long_skips_withdraws_its_false_verdicts():
    ours = simulate(place_count=6, seed=1, long_skips_a_year=3)[PLANNER]
    assert len(ours.runs_stood) == ours.false_removals
    assert max(ours.runs_stood, default=0) <= 2


@pytest.mark.parametrize("miss", [{"false_removals": 56}, {"runs_stood": [0, 3]}, {"runs_to_confirm": [2, inf]}])
def test_the_benchmark_reports_each_missed_target(miss):
    met = Score(false_removals=55, runs_stood=[2], runs_to_confirm=[2])
    assert all(check_targets(met, 1, 200, has_long_skips=True).values())
    assert list(check_targets(replace(met, **miss), 1, 200, has_long_skips=True).values()).count(False) == 1


def test_the_benchmark_fails_on_a_median_above_two_runs_in_the_default_world():
    assert all(check_targets(Score(runs_to_confirm=[2, 2, 3]), 1, 200, has_long_skips=False).values())
    assert not all(check_targets(Score(runs_to_confirm=[2, 3, 3]), 1, 200, has_long_skips=False).values())


def test_the_benchmark_does_not_count_a_verdict_that_was_taken_back_as_standing():
    record = Record(alarms=[("a", 1), ("b", 1), ("a", 3)], withdrawals=[("a", 2)], restorations=[("b", 3)])
    assert [record.removed_at(moment) for moment in range(4)] == [set(), {"a", "b"}, {"b"}, {"a"}]
