"""What got better and worse since the month or the quarter before, and whether it is more than chance."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean, variance

from review_pipeline.outputs.formats import heading
from review_pipeline.outputs.report.labelled import Labelled, by_aspect
from review_pipeline.queries.months import MonthFigures
from review_pipeline.text.latest_review import LatestReview

COMPARED_FROM_REVIEWS = 5
_SHOWN_FROM_Z = 1.0
_CLEAR_FROM_Z = 2.58  # One in a hundred, since some twenty figures are compared each month.

Reviews = Sequence[LatestReview]


@dataclass(frozen=True)
class Share:
    hits: Reviews
    among: Reviews

    @property
    def value(self) -> float:
        return len(self.hits) / len(self.among)


@dataclass(frozen=True)
class Shift:
    name: str
    now: Share
    before: Share
    z: float  # Above zero for the better.
    among: str = ""  # What the shares are of; empty for average stars.
    aspect: str = ""

    @property
    def is_clear(self) -> bool:
        return abs(self.z) >= _CLEAR_FROM_Z


def find_shifts(now: MonthFigures, before: MonthFigures, presets: Mapping[str, str] = {}) -> list[Shift] | None:
    """The changes from one period to the next, the surest first. None where either has too few reviews to tell.

    `presets` has each listing's. A topic is compared among the reviews of the kinds of business that have it.
    """
    if min(len(now.reviews), len(before.reviews)) < COMPARED_FROM_REVIEWS:
        return None
    shifts = [
        _of_stars(now.reviews, before.reviews),
        _of_share("One or two stars", Share(now.low, now.reviews), Share(before.low, before.reviews), -1),
        _of_share("Replied to", Share(now.replied, now.reviews), Share(before.replied, before.reviews), 1),
        *_of_aspects(
            *([review for review in month.reviews if review.label] for month in (now, before)), presets=presets
        ),
    ]
    return sorted((shift for shift in shifts if abs(shift.z) >= _SHOWN_FROM_Z), key=lambda s: (-abs(s.z), s.name))


def _of_aspects(now: Reviews, before: Reviews, *, presets: Mapping[str, str]) -> Iterator[Shift]:
    said = by_aspect(now), by_aspect(before)
    for aspect in said[0].keys() | said[1].keys():
        of_it = [each.get(aspect, Labelled()) for each in said]
        kinds = {presets.get(review.place_id) for each in of_it for review in each.reviews}
        among = [[review for review in month if presets.get(review.place_id) in kinds] for month in (now, before)]
        if min(map(len, among)) < COMPARED_FROM_REVIEWS:
            continue
        for name, label, direction in (("criticised", "negative", -1), ("praised", "positive", 1)):
            share_now, share_before = (Share(each.having(label), read) for each, read in zip(of_it, among, strict=True))
            yield _of_share(f"{heading(aspect)} {name}", share_now, share_before, direction, "read for topics", aspect)


def _of_stars(now: Reviews, before: Reviews) -> Shift:
    """The change in average stars. The spread counts one more review at each end, so a few reviews prove little."""
    stars_now, stars_before = ([review.review_rating for review in month] for month in (now, before))
    error = math.sqrt(variance([*stars_now, *stars_before, 1, 5]) * (1 / len(now) + 1 / len(before)))
    z = (fmean(stars_now) - fmean(stars_before)) / error
    return Shift("Average stars", Share(now, now), Share(before, before), z)


def _of_share(name: str, now: Share, before: Share, direction: int, among: str = "all", aspect: str = "") -> Shift:
    """A test of two proportions with Yates's correction, which keeps small counts from looking sure."""
    pooled = (len(now.hits) + len(before.hits)) / (len(now.among) + len(before.among))
    weight, change = 1 / len(now.among) + 1 / len(before.among), now.value - before.value
    excess = abs(change) - weight / 2
    z = excess / math.sqrt(pooled * (1 - pooled) * weight) if excess > 0 else 0
    return Shift(name, now, before, direction * math.copysign(z, change), among, aspect)
