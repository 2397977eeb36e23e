"""A figure that spans places counts only those at which its subject was looked for."""

from collections import Counter
from dataclasses import replace
from datetime import datetime

from review_pipeline.outputs.report.month.shifts import find_shifts
from review_pipeline.outputs.report.sections.compared_themes import compare_problems
from review_pipeline.outputs.report.sections.comparison import Rank, together
from review_pipeline.text.theme_mentions import ThemeName
from review_pipeline_tests.outputs.test_month import months_of, place_named, written

COLD = ThemeName("complaint", "catalogue", "Food arrives cold", None)


def rank(preset, complaints):
    place = replace(place_named(preset), preset=preset)
    return Rank(place, Counter(), 0, {}, None, read_count=100, themes=+Counter({COLD: complaints}))


def cells(*ranks):
    return [cell and (cell.share, cell.verdict) for _, (cell,) in compare_problems(ranks).rows]


def test_a_dentist_is_not_said_to_serve_less_cold_food():
    assert cells(rank("restaurant", 30), rank("dental", 0)) == [(0.3, None), None]
    assert cells(rank("restaurant", 30), rank("dental", 0), rank("hotel", 0)) == [(0.3, "more"), None, (0, "less")]
    ours = together([rank("restaurant", 30), rank("dental", 0)], 12)
    assert cells(ours, rank("restaurant", 30)) == [(0.3, None), (0.3, None)]


def test_a_dentists_quiet_month_does_not_make_the_food_worse():
    def month(patients):
        at = datetime(2026, 2, 2)
        reviews = [written("bistro", n, at, 3, opinions=[("food", "negative")] * (n % 2)) for n in range(40)]
        return months_of(place_named("p"), reviews + [written("dentist", n, at, 3) for n in range(patients)]).now

    assert [shift.name for shift in find_shifts(month(0), month(100))] == ["Food criticised"]
    assert find_shifts(month(0), month(100), {"bistro": "restaurant", "dentist": "dental"}) == []
