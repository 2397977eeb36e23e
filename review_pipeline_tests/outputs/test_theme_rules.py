"""Which themes are shown, and what is claimed of them when places or months are compared."""

import random
from collections import Counter
from datetime import datetime

from review_pipeline.derive.theme_tables import theme_rows
from review_pipeline.outputs.report.month.voices import recurring, themes_of
from review_pipeline.outputs.report.sections.compared_themes import compare_problems
from review_pipeline.outputs.report.sections.comparison import Rank
from review_pipeline.text.theme_mentions import ThemeMention, ThemeName
from review_pipeline.text.theme_ranking import rank_themes
from review_pipeline_tests.outputs.test_month import months_of, place_named, written

PHONE = ThemeName("complaint", "catalogue", "Hard to reach by phone", None)


def naming(theme_id, count, origin="catalogue", month=2):
    reviews = [written(f"{theme_id}{month}", number, datetime(2026, month, 2), 1) for number in range(count)]
    for review in reviews:
        review.themes = [ThemeMention(theme_id, "complaint", origin, theme_id.title(), None, "Words.", 0.9)]
    return reviews


def ranked(reviews):
    return list(rank_themes([(each, each.themes[0]) for each in reviews], [each.reviewed_at for each in reviews]))


def test_ten_are_shown_and_an_owners_problem_is_never_pushed_out():
    reviews = [review for count in range(3, 15) for review in naming(f"t{count}", count)] + naming("mine", 1, "own")
    themes = ranked(reviews)
    assert [theme.theme_id for theme in themes] == [*(f"t{count}" for count in range(14, 5, -1)), "mine"]
    assert [theme.problem for theme in themes[-2:]] == ["T6", None]
    random.Random(1).shuffle(reviews)
    assert ranked(reviews) == themes


def test_a_discovered_theme_comes_last_and_two_reviews_make_none():
    themes = ranked(naming("found", 9, "discovered") + naming("phone", 3) + naming("parking", 2))
    assert [(theme.position, theme.problem) for theme in themes] == [(1, "Phone"), (2, None)]
    crowded = ranked(naming("found", 9, "discovered") + [each for n in range(10) for each in naming(f"t{n}", 3)])
    assert [theme.theme_id for theme in crowded[-2:]] == ["t8", "found"]


def test_the_month_puts_quotation_marks_only_around_a_reviewers_words():
    reviews = naming("phone", 2) + naming("phone", 5, month=1) + naming("it smells", 3, "discovered") + naming("x", 1)
    now, before, _ = months_of(place_named("p"), reviews)
    shown = recurring(themes_of(now, before), "complaint")
    assert [(each.name, len(each.now), len(each.before)) for each in shown] == [("Phone", 2, 5), ("“It Smells”", 3, 0)]


def cells(*places, problem=PHONE):
    ranks = [Rank(None, Counter(), 0, {}, None, read_count=read, themes=Counter({problem: n})) for n, read in places]
    table = compare_problems(ranks)
    return table and [(cell.share, cell.verdict) for _, (cell,) in table.rows]


def test_small_numbers_get_no_share_and_no_verdict():
    assert cells((4, 5), (1, 100)) == [(None, None), (0.01, None)]
    assert cells((3, 30), (0, 30)) == [(0.1, None), (0, None)]
    assert cells((30, 100), (2, 100)) == [(0.3, "more"), (0.02, "less")]


def test_nothing_is_compared_with_a_place_that_was_not_read_or_not_searched_for_it():
    assert cells((30, 100), (0, 0)) is None
    assert cells((30, 100), (0, 100), problem=PHONE._replace(origin="own")) is None


def test_places_that_are_alike_are_seldom_said_to_differ():
    chance = random.Random(1)
    tables = [cells(*((sum(chance.random() < 0.1 for _ in range(60)), 60) for _ in range(3))) for _ in range(200)]
    assert sum(any(verdict for _, verdict in table) for table in tables) <= 10


def test_no_theme_is_rising_merely_because_the_older_reviews_are_unread():
    newest, older = naming("phone", 12), [written("P", number, datetime(2025, 3, 2), 1) for number in range(12)]
    trends = []
    for label in (None, "negative"):
        for review in (*newest, *older):
            review.review_text, review.label = "Words.", label
        trends += [row["trend"] for row in theme_rows([*newest, *older])]
    assert trends == [None, "rising"]
