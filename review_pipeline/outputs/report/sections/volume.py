"""When reviews are written, on the place's own clock, and with how many stars."""

import calendar
from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from datetime import date, datetime
from statistics import fmean

from review_pipeline.outputs.report.charts import Chart, chart, recent_periods
from review_pipeline.queries.latest_reviews import LatestReview

_MONTHS = 24
_STAR_GROUPS = (("4–5 stars", "positive", (4, 5)), ("3 stars", "neutral", (3,)), ("1–2 stars", "negative", (1, 2)))


@dataclass(frozen=True)
class Volume:
    stars: Counter[int]
    average: float
    trend: Chart | None
    trend_unit: str
    years: Chart
    months: Chart
    weekdays: Chart
    month_by_year: Mapping[int, Sequence[int]]  # Newest year first.
    hour_by_year: Mapping[int, Sequence[int]]


def summarise_volume(reviews: Sequence[LatestReview], until: datetime | None) -> Volume | None:
    """Quiet months up to `until` show as such. None without reviews."""
    if not reviews:
        return None
    moments = [review.reviewed_at_local for review in reviews]
    first, last = min(moments), max(*moments, until or datetime.min)
    periods = recent_periods(moments)
    stars_in: dict[str, list[int]] = defaultdict(list)
    for review in reviews:
        stars_in[periods.label_of(review.reviewed_at_local)].append(review.review_rating)
    averages = [round(fmean(stars_in[label]), 2) if label in stars_in else None for label in periods.labels]
    trend = chart("stars", periods.labels, ("Average stars", "accent", averages))
    years = {year: str(year) for year in range(first.year, last.year + 1)}
    return Volume(
        stars=Counter(review.review_rating for review in reviews),
        average=fmean(review.review_rating for review in reviews),
        trend=trend | {"sizes": [len(stars_in[label]) for label in periods.labels]} if len(averages) > 1 else None,
        trend_unit=periods.unit,
        years=_by_stars(_tally(reviews, lambda at: at.year), years),
        months=monthly_chart(monthly_tally(reviews), last),
        weekdays=_by_stars(_tally(reviews, datetime.weekday), dict(enumerate(calendar.day_abbr))),
        month_by_year=_by_year(moments, 12, lambda at: at.month - 1),
        hour_by_year=_by_year(moments, 24, lambda at: at.hour),
    )


def monthly_tally(reviews: Sequence[LatestReview]) -> Counter[tuple[int, int]]:
    return _tally(reviews, _month)


def monthly_chart(tally: Counter[tuple[int, int]], until: date) -> Chart:
    """At least the last year, and at most the last two."""
    known = [month for month, _ in tally]
    last = max(_month(until), *known)
    months = range(min(last - 11, *known), last + 1)[-_MONTHS:]
    return _by_stars(tally, {month: f"{calendar.month_abbr[month % 12 + 1]} {month // 12}" for month in months})


def _month(day: date) -> int:
    return day.year * 12 + day.month - 1


def _tally(reviews: Sequence[LatestReview], bucket: Callable[[datetime], int]) -> Counter[tuple[int, int]]:
    return Counter((bucket(review.reviewed_at_local), review.review_rating) for review in reviews)


def _by_stars(tally: Counter[tuple[int, int]], labels: Mapping[int, str]) -> Chart:
    series = [
        (name, colour, [sum(tally[bucket, stars] for stars in group) for bucket in labels])
        for name, colour, group in _STAR_GROUPS
    ]
    return chart("bars", list(labels.values()), *series)


def _by_year(moments: Sequence[datetime], width: int, column: Callable[[datetime], int]) -> dict[int, list[int]]:
    grid = {year: [0] * width for year in sorted({moment.year for moment in moments}, reverse=True)}
    for moment in moments:
        grid[moment.year][column(moment)] += 1
    return grid
