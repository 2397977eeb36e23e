"""An invented place on Google over two years, and a source that answers for it and sometimes fails.

Every rate here is invented. Times are epoch seconds.
"""

import random
from bisect import bisect_left, insort
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from math import inf

from review_pipeline.reviews.models import Answer, Delivery, Outcome, PlaceFacts, Pull, Request, Review, Source

DAY = 86_400
WEEK = 7 * DAY
YEAR = 52 * WEEK
FIRST_RUN = int(datetime(2025, 1, 3, 23, tzinfo=UTC).timestamp())
WEEKS = 104
END = FIRST_RUN + WEEKS * WEEK

STAR_WEIGHTS = (8, 3, 5, 14, 70)
EDITS_A_YEAR = 4
LATE_SHARE = 0.04  # Of new reviews: listed 3 to 60 days after their date. Half are in the total from the start.
RECENT_REMOVALS_A_YEAR = 2.0  # Among the reviews of the last 90 days.
OLD_REMOVALS_A_YEAR = 1.5  # Among all reviews.
SWEEPS_A_YEAR = 0.3  # Of 3 to 7 reviews of the last year.
RETURNING_SHARE = 0.15  # Back after 1 to 10 weeks.
LAGGING_SHARE = 0.2  # Of changes: they reach Google's counts 1 to 14 days late.
FAULTY_SHARE = 0.15  # Of requests, outages aside.
FAULTS = ("failed", "no answer", "empty", "cut off", "gaps", "one skipped", "wrong total", "no total", "unsorted")


@dataclass(eq=False)
class Life:
    """One review: when it was listed, and what Google's counts made of it."""

    review: Review
    listed_from: float
    shown: list[tuple[float, Review | None]] = field(default_factory=list)
    counted: list[tuple[float, int | None]] = field(default_factory=list)
    gone_from: float = inf
    back_at: float = inf


class SimulatedPlace:
    """By default it starts with 350 to 550 reviews, and gains an eighth of that a year.

    Weeks are numbered from the first run. In `emptied_weeks` Google shows no review and states a total of 0.
    """

    def __init__(
        self,
        seed: str,
        outage_weeks: frozenset[int] = frozenset(),
        long_skips_a_year: float = 0,
        *,
        size: int | None = None,
        growth_a_week: float | None = None,
        emptied_weeks: range = range(0),
    ) -> None:
        self.place_id = seed
        self.lives: dict[str, Life] = {}
        self._random = random.Random(seed)
        self._outage_weeks = outage_weeks
        self._emptied_weeks = emptied_weeks
        self._invent(size, growth_a_week)
        self._skip_for_long(long_skips_a_year)
        self._list_changes = sorted(
            ((at, key, review) for key, life in self.lives.items() for at, review in life.shown), key=lambda c: c[0]
        )
        self._count_changes = sorted(
            ((at, key, stars) for key, life in self.lives.items() for at, stars in life.counted), key=lambda c: c[0]
        )
        self.rewind("")

    def rewind(self, buyer: str) -> None:
        """Go back to the start, with the same reviews and fresh luck."""
        self._luck = random.Random(f"{self.place_id} {buyer}")
        self._listed: dict[str, Review | None] = {}
        self._counted: dict[str, int | None] = {}
        self._list: list[Review] = []  # Newest first.
        self._star_counts = [0] * 5
        self._next_listed = self._next_counted = self.request_count = self.faulty_count = 0

    def advance(self, now: int) -> None:
        self.now = now
        while self._next_listed < len(self._list_changes) and self._list_changes[self._next_listed][0] <= now:
            self._relist(*self._list_changes[self._next_listed][1:])
            self._next_listed += 1
        while self._next_counted < len(self._count_changes) and self._count_changes[self._next_counted][0] <= now:
            self._recount(*self._count_changes[self._next_counted][1:])
            self._next_counted += 1

    @property
    def shown(self) -> list[Review]:
        """What the source can return now, newest first."""
        return [] if self._is_emptied(self.now) else self._list

    @property
    def star_counts(self) -> list[int]:
        """Google's counts now, for one to five stars."""
        return [0] * 5 if self._is_emptied(self.now) else list(self._star_counts)

    def is_gone(self, key: str, at: float) -> bool:
        """Whether Google had really stopped showing the review."""
        return self._is_emptied(at) or self.lives[key].gone_from <= at < self.lives[key].back_at

    def counted_stars(self, key: str) -> int | None:
        """The rating under which Google's counts include the review now."""
        return None if self._is_emptied(self.now) else self._counted.get(key)

    def answer(self, request: Request) -> Answer:
        luck = self._luck
        self.request_count += 1
        pull = Pull(
            f"{self.request_count}",
            self.place_id,
            Source.API,
            _moment(self.now),
            b"",
            self.request_count,
            request=request,
        )
        fault = luck.choice(FAULTS) if luck.random() < FAULTY_SHARE else None
        if (self.now - FIRST_RUN) // WEEK in self._outage_weeks:
            fault = "outage"
        self.faulty_count += fault is not None
        reviews, counts = self._select(request), self.star_counts
        is_bare = not self.shown and not any(counts)
        if fault == "failed":
            return Answer(pull, Outcome.FAILED)
        if fault == "no answer":
            billed = max(1, len(reviews[: request.limit]))
            return Answer(replace(pull, delivery=Delivery.NO_ANSWER), Outcome.NO_ANSWER, returned_count=billed)
        if fault == "gaps":
            share = luck.uniform(0.05, 0.4)
            reviews = [review for review in reviews if luck.random() > share]
        elif fault == "one skipped" and reviews:
            del reviews[luck.randrange(min(len(reviews), request.limit))]
        elif fault == "unsorted":
            luck.shuffle(reviews)
        elif fault == "outage":
            reviews = [review for review in reviews[:8] if review in self.shown[:8]]
        elif fault == "wrong total":
            for rating in luck.choices(range(5), STAR_WEIGHTS, k=luck.randint(1, 5)):
                counts[rating] = max(0, counts[rating] - 1)
        reviews = reviews[: request.limit]
        if fault == "cut off" and reviews:
            reviews = reviews[: luck.randrange(len(reviews))]
        if fault == "empty" or not (reviews or (is_bare and fault != "no total")):
            return Answer(pull, Outcome.EMPTY)
        one, two, three, four, five = counts
        facts = PlaceFacts(review_count=sum(counts), star_counts=(one, two, three, four, five))
        if is_bare:
            return Answer(pull, Outcome.EMPTY, facts=facts)
        return Answer(pull, Outcome.OK, tuple(reviews), PlaceFacts() if fault == "no total" else facts, len(reviews))

    def _is_emptied(self, at: float) -> bool:
        return int(at - FIRST_RUN) // WEEK in self._emptied_weeks

    def _relist(self, key: str, review: Review | None) -> None:
        if before := self._listed.get(key):
            del self._list[self._list.index(before, bisect_left(self._list, _depth(before), key=_depth))]
        if review:
            insort(self._list, review, key=_depth)
        self._listed[key] = review

    def _recount(self, key: str, stars: int | None) -> None:
        if before := self._counted.get(key):
            self._star_counts[before - 1] -= 1
        if stars:
            self._star_counts[stars - 1] += 1
        self._counted[key] = stars

    def _select(self, request: Request) -> list[Review]:
        def index(at: float) -> int:
            return bisect_left(self.shown, -at, key=_depth)

        first = index(float(request.after) - 1) if request.after else index(request.start or inf)
        return self.shown[first : index(request.cutoff - 1) if request.cutoff else None]

    def _invent(self, size: int | None, growth_a_week: float | None) -> None:
        chance = self._random
        size = chance.randint(350, 550) if size is None else size
        growth = size / 8 if growth_a_week is None else growth_a_week * YEAR / WEEK
        for at in chance.sample(range(FIRST_RUN - 8 * YEAR, FIRST_RUN), size) + self._times(growth):
            self._post(at)
        for number in range(chance.choice((0, 0, 1, 2, 3, 5))):  # Counted but never listed: the usual shortfall.
            self.lives[f"hidden {number}"] = Life(Review(_moment(0), 5), inf, counted=[(0, self._stars())])

        happenings = [(at, 0, 0.0) for at in self._times(EDITS_A_YEAR)]
        happenings += [(at, 1, 90 * DAY) for at in self._times(RECENT_REMOVALS_A_YEAR)]
        happenings += [(at, 1, inf) for at in self._times(OLD_REMOVALS_A_YEAR)]
        happenings += [(at, chance.randint(3, 7), YEAR) for at in self._times(SWEEPS_A_YEAR)]
        for at, count, age in sorted(happenings):
            lives = [life for life in self.lives.values() if life.listed_from < at and life.gone_from == inf]
            if not lives:
                continue
            if count == 0:
                self._edit(chance.choice(lives), at)
            else:
                lives = [life for life in lives if at - life.review.reviewed_at.timestamp() < age]
                self._remove(chance.sample(lives, min(count, len(lives))), at)

    def _skip_for_long(self, per_year: float) -> None:
        """The source leaves one review out for 20 weeks on end, while Google shows and counts it."""
        for at in self._times(per_year):
            lives = [life for life in self.lives.values() if life.listed_from < at]
            if lives and len((life := self._random.choice(lives)).shown) == 1:
                life.shown += [(at, None), (at + 20 * WEEK, life.review)]

    def _post(self, at: int) -> None:
        chance, key = self._random, str(len(self.lives))
        review = Review(_moment(at), self._stars(), key, f"author {key}", review_pagination_id=str(at))
        listed_from = at + chance.uniform(3, 60) * DAY if chance.random() < LATE_SHARE else at
        counted_from = chance.choice((at, listed_from)) + self._lag()
        self.lives[key] = Life(review, listed_from, [(listed_from, review)], [(counted_from, review.review_rating)])

    def _edit(self, life: Life, at: int) -> None:
        stars = self._random.choice((life.review.review_rating, self._random.randint(1, 5)))
        life.review = replace(life.review, reviewed_at=_moment(at), review_rating=stars, review_pagination_id=str(at))
        self._change(life, at, life.review, self._lag())

    def _remove(self, lives: list[Life], at: int) -> None:
        lag = self._lag()
        for life in lives:
            life.gone_from = at
            self._change(life, at, None, lag)
            if self._random.random() < RETURNING_SHARE:
                life.back_at = at + self._random.uniform(1, 10) * WEEK
                self._change(life, life.back_at, life.review, self._lag())

    def _change(self, life: Life, at: float, review: Review | None, lag: float) -> None:
        life.shown.append((at, review))
        life.counted.append((max(at + lag, life.counted[-1][0]), review.review_rating if review else None))

    def _times(self, per_year: float) -> list[int]:
        times, at = [], float(FIRST_RUN)
        while per_year and (at := at + self._random.expovariate(per_year / YEAR)) < END:
            times.append(int(at))
        return times

    def _stars(self) -> int:
        return self._random.choices(range(1, 6), STAR_WEIGHTS)[0]

    def _lag(self) -> float:
        return self._random.uniform(1, 14) * DAY if self._random.random() < LAGGING_SHARE else 0


def _depth(review: Review) -> float:
    return -review.reviewed_at.timestamp()


def _moment(at: float) -> datetime:
    return datetime.fromtimestamp(int(at), UTC)
