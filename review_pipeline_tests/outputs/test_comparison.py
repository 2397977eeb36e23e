import json
import random
from collections import Counter
from datetime import date, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from review_pipeline.outputs.report.estimates import share_estimate, stars_estimate
from review_pipeline.outputs.report.sections.comparison import compare
from review_pipeline.queries.places import list_places
from review_pipeline_tests.outputs.stories import told_in
from review_pipeline_tests.support.fake_outscraper import make_reviews, place_element
from review_pipeline_tests.support.homes import import_file, open_home, pull, refresh_tables, write_home


def test_wilson_interval_matches_a_published_one():
    # Newcombe (1998), Statistics in Medicine 17, table II.
    assert share_estimate(81, 263)[1:] == pytest.approx((0.2553, 0.3662), abs=1e-4)


@given(st.lists(st.integers(1, 5), min_size=1, max_size=200))
def test_an_interval_of_stars_holds_its_mean_and_is_never_a_point(stars):
    estimate = stars_estimate(Counter(stars))
    assert 1 <= estimate.low <= estimate.value <= estimate.high <= 5
    assert estimate.low < estimate.high


@pytest.mark.parametrize("size", [5, 20, 200])
def test_intervals_of_lopsided_stars_cover_the_true_mean(size):
    chance, weights = random.Random(size), (5, 2, 3, 10, 80)
    true_mean = sum(stars * weight for stars, weight in enumerate(weights, start=1)) / 100
    estimates = [stars_estimate(Counter(chance.choices(range(1, 6), weights, k=size))) for _ in range(1000)]
    assert sum(estimate.low <= true_mean <= estimate.high for estimate in estimates) >= 930


def test_a_place_whose_data_stopped_is_flagged_and_holds_back_no_other(tmp_path):
    places = ["own", {"place_id": "rival", "competitor": True}, {"place_id": "lapsed", "competitor": True}]
    with told_in(tmp_path, places) as story:
        story.post("lapsed", 4)
        pull(story.opened, "lapsed")
        story.clock.advance(days=14)
        for place in ("own", "rival"):
            story.post(place, 1, days_ago=400)
            story.post(place, 5, days_ago=50)
        pull(story.opened, "rival")
        story.clock.advance(days=7)
        story.post("own", 1)  # After the rival's data ends.
        pull(story.opened, "own")
        opened = story.opened
        refresh_tables(opened)
    comparison = compare(opened.warehouse, list_places(opened.settings, opened.warehouse))
    (own,), (rival, lapsed) = comparison.own, comparison.competitors
    assert own.stars == comparison.own_together.stars == Counter({5: 1, 1: 1})
    assert (rival.stars, rival.caveat, comparison.end) == (Counter({5: 1}), None, date(2026, 3, 27))
    assert own.pace.value == pytest.approx(2 / 12, abs=0.001)
    assert (lapsed.caveat, lapsed.pace) == ("Data ends Mar 6, 2026", None)


def test_a_quiet_place_in_an_undated_file_is_still_ranked(tmp_path):
    opened = open_home(write_home(tmp_path))
    now, path = opened.clock(), tmp_path / "chain.json"
    quiet_days = {"busy": 1, "quiet": 100}
    data = [place_element(name, make_reviews(name, 6, now - timedelta(days))) for name, days in quiet_days.items()]
    path.write_text(json.dumps(data))
    import_file(opened, path)
    refresh_tables(opened)
    assert [
        standing.is_ranked for standing in compare(opened.warehouse, list_places(opened.settings, opened.warehouse)).own
    ] == [True] * 2
