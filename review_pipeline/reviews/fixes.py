"""Whether a change worked: a complaint became rarer, or asking brought more reviews."""

from collections.abc import Sequence
from datetime import date, timedelta
from math import comb, exp, lgamma, log
from typing import Literal, NamedTuple

Verdict = Literal["better", "back", "too_early", "unclear", "too_few"]

LATELY = timedelta(days=183)  # What a recommendation rests on, and what a fix is compared with.
MIN_COMPLAINTS = 3
ASKING = "asking"  # In place of a complaint's id: the change is that the business began to ask for reviews.
MIN_WEEKS = 8  # Fewer give no monthly figure, since one busy week would decide it.
# benchmarks/fix_simulation.py measures these two.
_SIGNIFICANCE = 0.005  # Ten times stricter than is usual, since the test is repeated every week.
_BAD_LUCK = 0.1  # This part of the earlier complaints is left out: people fix what has had a bad run, and those end.
_EARLIER_VISITS = timedelta(weeks=2)  # A review this soon after a fix may tell of a visit before it.
_BACK_AT_SHARE = 0.75  # Of the share before the fix.


class Written(NamedTuple):
    """A review with text, as the comparison counts it."""

    day: date
    complains: bool
    is_example: bool = False  # The owner defined the problem by it, so it could not fail to match.


class Pace(NamedTuple):
    """The reviews of a run of days, for which none is lacking."""

    reviews: int
    days: int

    @property
    def per_month(self) -> float | None:
        return self.reviews / self.days * 365.25 / 12 if self.days >= 7 * MIN_WEEKS else None


def paces(
    fixed_on: date, first: date | None, last: date | None, count_before: int, count_since: int
) -> tuple[Pace, Pace]:
    """The pace before a day and since, where the reviews were counted from `first` to `last`, both included."""
    if not (first and last):
        return Pace(0, 0), Pace(0, 0)
    end = last + timedelta(days=1)
    before, since = min(fixed_on, end) - first, end - max(fixed_on, first)
    return Pace(count_before, max(before.days, 0)), Pace(count_since, max(since.days, 0))


def judge_asking(before: Pace, since: Pace) -> Verdict:
    """Whether reviews come faster. If nothing changed, each is as likely on any day, so the test is binomial."""
    if before.per_month is None:
        return "too_few"
    if since.per_month is None:
        return "too_early"
    total, share = before.reviews + since.reviews, since.days / (before.days + since.days)
    chance = sum(
        exp(lgamma(total + 1) - lgamma(n + 1) - lgamma(total - n + 1) + n * log(share) + (total - n) * log(1 - share))
        for n in range(since.reviews, total + 1)
    )
    return "better" if chance <= _SIGNIFICANCE else "unclear"


def judge(fixed_on: date, before: Sequence[Written], since: Sequence[Written], *, is_over: bool = False) -> Verdict:
    """Compares the reviews of the half year before a fix with those since. `is_over` says that no more will count."""
    newest = max((each.day for each in since), default=fixed_on)
    if any(_is_back(before, since, max(fixed_on + _EARLIER_VISITS, newest - span)) for span in (LATELY, LATELY / 2)):
        return "back"
    evidence = [each for each in before if not each.is_example]
    if (complaints := _complaints(evidence)) < MIN_COMPLAINTS:
        return "too_few"
    # Reviews beyond the earlier pace are no evidence: asking happy customers for more would dilute any complaint.
    pace = len(before) / (fixed_on - min(each.day for each in before)).days
    count = max(min(len(since), round(pace * ((newest - fixed_on).days + 1))), _complaints(since))
    expected = complaints - int(_BAD_LUCK * complaints)
    if chance_of_so_few(expected, len(evidence), _complaints(since), count) <= _SIGNIFICANCE:
        return "better"
    return "unclear" if is_over or newest - fixed_on >= LATELY else "too_early"


def chance_of_so_few(hits_before: int, count_before: int, hits_since: int, count_since: int) -> float:
    """Fisher's exact test, one-sided: how likely so few hits are in the later reviews, if nothing changed."""
    hits = hits_before + hits_since
    ways = sum(comb(count_since, late) * comb(count_before, hits - late) for late in range(hits_since + 1))
    return ways / comb(count_before + count_since, hits)


def _is_back(before: Sequence[Written], since: Sequence[Written], start: date) -> bool:
    recent = [each for each in since if each.day >= start]
    is_as_common = _complaints(recent) * len(before) >= _BACK_AT_SHARE * _complaints(before) * len(recent)
    return is_as_common and _complaints(recent) >= MIN_COMPLAINTS


def _complaints(reviews: Sequence[Written]) -> int:
    return sum(each.complains for each in reviews)
