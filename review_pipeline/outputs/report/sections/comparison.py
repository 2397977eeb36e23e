"""Places side by side over one period, with sample sizes and 95% intervals."""

import math
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from typing import NamedTuple

from review_pipeline.outputs.formats import day
from review_pipeline.outputs.report.records import current_reviews, place_batches
from review_pipeline.outputs.report.sections.opinions import LabelCounts, count_aspects
from review_pipeline.outputs.report.sections.week import NEWS_SPAN
from review_pipeline.queries.latest_reviews import LatestReview, read_latest_reviews
from review_pipeline.queries.places import ReportPlace
from review_pipeline.warehouse.base import Warehouse

RANKED_FROM_REVIEWS = 5
_YEAR = timedelta(days=365)
_MONTH = timedelta(days=30.44)
_ONE_MISSED_CHECK = timedelta(days=8)
_Z = 1.96


class Estimate(NamedTuple):
    value: float
    low: float
    high: float


def share_estimate(hits: int, total: int) -> Estimate | None:
    """With Wilson's interval."""
    if not total:
        return None
    centre = (hits + _Z**2 / 2) / (total + _Z**2)
    margin = _Z / (total + _Z**2) * math.sqrt(hits * (total - hits) / total + _Z**2 / 4)
    return Estimate(hits / total, max(centre - margin, 0) if hits else 0, centre + margin if hits < total else 1)


def stars_estimate(stars: Counter[int]) -> Estimate | None:
    """The spread counts one more review at each end of the scale, so that three five-star reviews prove little."""
    total = stars.total()
    if not total:
        return None
    mean = sum(value * count for value, count in stars.items()) / total
    squares = sum(count * (value - mean) ** 2 for value, count in (stars + Counter((1, 5))).items())
    margin = _Z * math.sqrt(squares / (total + 1) / total)
    return Estimate(mean, max(mean - margin, 1), min(mean + margin, 5))


@dataclass(frozen=True)
class Standing:
    """One place, or several together, in the period. `caveat` says why its figures are not like for like."""

    place: ReportPlace | None
    stars: Counter[int]
    answered_count: int
    aspects: Mapping[str, LabelCounts]
    pace: Estimate | None  # Reviews a month, for each place.
    caveat: str | None = None

    @property
    def review_count(self) -> int:
        return self.stars.total()

    @property
    def rating(self) -> Estimate | None:
        return stars_estimate(self.stars)

    @property
    def reply_rate(self) -> Estimate | None:
        return share_estimate(self.answered_count, self.review_count)

    @property
    def is_ranked(self) -> bool:
        return self.review_count >= RANKED_FROM_REVIEWS and not self.caveat

    def praise(self, aspect: str) -> Estimate | None:
        labels = self.aspects.get(aspect, Counter())
        return share_estimate(labels["positive"], labels.total())


@dataclass(frozen=True)
class Comparison:
    start: date
    end: date
    own: Sequence[Standing]  # Best first, like the competitors.
    competitors: Sequence[Standing]
    own_together: Standing
    months: float


def compare(
    warehouse: Warehouse, places: Sequence[ReportPlace], since: date | None, only: Sequence[ReportPlace] = ()
) -> Comparison | None:
    """None where no place has data for the period. With `only`, the others set the period and are not read."""
    pulled = [(place.last_pulled_at, place) for place in places if place.last_pulled_at]
    if not pulled:
        return None
    # The period ends with the latest round of checks. A place that was left behind is flagged, and holds back no other.
    newest, anchor = max(pulled, key=lambda pair: (not pair[1].is_competitor, pair[0]))
    end = min(at for at, _ in pulled if at >= newest - NEWS_SPAN)
    start = datetime.combine(since, time.min) - (anchor.local(end) - end) if since else end - _YEAR
    if start >= end:
        return None
    standings = [
        _standing(batch[place_id], reviews, since, start, end)
        for batch in place_batches(only or places)
        for place_id, reviews in read_latest_reviews(warehouse, list(batch)).items()
    ]
    standings.sort(key=best_first)
    own = [standing for standing in standings if standing.place and not standing.place.is_competitor]
    competitors = [standing for standing in standings if standing.place and standing.place.is_competitor]
    first_day, months = since or anchor.local(start).date(), (end - start) / _MONTH
    return Comparison(first_day, anchor.local(end).date(), own, competitors, together(own, months), months)


def best_first(standing: Standing) -> tuple[bool, float, int]:
    return not standing.is_ranked, -(standing.rating or (0,))[0], -standing.review_count


def common_aspects(standings: Sequence[Standing]) -> list[str]:
    totals = _summed([standing.aspects for standing in standings])
    return sorted(totals, key=lambda aspect: (-totals[aspect].total(), aspect))


def _standing(
    place: ReportPlace, reviews: Sequence[LatestReview], since: date | None, start: datetime, end: datetime
) -> Standing:
    held = current_reviews(reviews, None)
    inside = [r for r in current_reviews(held, since) if r.reviewed_at <= end and (since or r.reviewed_at > start)]
    caveat = None
    if not place.last_pulled_at:
        caveat = "Not checked yet"
    elif place.last_pulled_at < end - _ONE_MISSED_CHECK:
        caveat = f"Data ends {day(place.local(place.last_pulled_at))}"
    elif place.lacks_reviews(len(held)) and not place.covered_until:
        caveat = f"Only {len(held):,} of {place.review_count:,} reviews held"
    return Standing(
        place=place,
        stars=Counter(review.review_rating for review in inside),
        answered_count=sum(1 for review in inside if review.owner_answer),
        aspects=count_aspects(inside),
        pace=None if caveat else _pace(len(inside), (end - start) / _MONTH),
        caveat=caveat,
    )


def _pace(count: int, months: float) -> Estimate:
    """With the score interval of a Poisson count."""
    centre, margin = count + _Z**2 / 2, _Z * math.sqrt(count + _Z**2 / 4)
    return Estimate(count / months, max(centre - margin, 0) / months, (centre + margin) / months)


def together(standings: Sequence[Standing], months: float) -> Standing:
    counts = [standing.review_count for standing in standings if standing.pace]
    return Standing(
        place=None,
        stars=sum((standing.stars for standing in standings), Counter()),
        answered_count=sum(standing.answered_count for standing in standings),
        aspects=_summed([standing.aspects for standing in standings]),
        pace=_pace(sum(counts), months * len(counts)) if counts else None,
    )


def _summed(counts: Sequence[Mapping[str, LabelCounts]]) -> dict[str, LabelCounts]:
    totals: dict[str, LabelCounts] = defaultdict(Counter)
    for aspects in counts:
        for aspect, labels in aspects.items():
            totals[aspect].update(labels)
    return dict(totals)
