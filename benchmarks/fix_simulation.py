"""How often a fix is called a success, when it changed nothing and when it worked.

As in life, the owner fixes whichever of several equally common problems has had the worst half year, and then looks
every week for a year. One "better" in any of those weeks counts. Every rate is invented.
"""

from datetime import date, timedelta
from random import Random

from review_pipeline.reviews.fixes import LATELY, MIN_COMPLAINTS, Written, judge

_FIXED_ON = date(2026, 1, 1)
_PROBLEMS, _SHARE = 5, 0.08  # Each problem is in this share of the written reviews.


def success_rate(a_week: float, left: float, trials: int, *, happy_extra: float = 0, seed: int = 0) -> float:
    """`left` is the part of the complaints that outlasts the fix. `happy_extra` more reviews a week come after it."""
    random, successes = Random(seed), 0
    for _ in range(trials):
        before = _bad_half_year(random, a_week)
        since = [Written(day, random.random() < _SHARE * left) for day in _days(random, a_week, _FIXED_ON, 364)]
        since += [Written(day, False) for day in _days(random, happy_extra, _FIXED_ON, 364)]
        fridays = (_FIXED_ON + timedelta(weeks=week) for week in range(1, 53))
        verdicts = (judge(_FIXED_ON, before, [each for each in since if each.day < day]) for day in fridays)
        successes += "better" in verdicts
    return successes / trials


def _bad_half_year(random: Random, a_week: float) -> list[Written]:
    while True:
        days = _days(random, a_week, _FIXED_ON - LATELY, LATELY.days)
        worst = max(([random.random() < _SHARE for _ in days] for _ in range(_PROBLEMS)), key=sum)
        if sum(worst) >= MIN_COMPLAINTS:
            return list(map(Written, days, worst))


def _days(random: Random, a_week: float, start: date, length: int) -> list[date]:
    days, at = [], 0.0
    while a_week and (at := at + random.expovariate(a_week / 7)) < length:
        days.append(start + timedelta(days=int(at)))
    return days


def main() -> None:
    print("Written reviews a week | no change | no change, but twice the reviews | a quarter left | none left")
    for a_week in (0.5, 2, 10):
        cases = ((1, 0), (1, a_week), (0.25, 0), (0, 0))
        rates = (success_rate(a_week, left, 500, happy_extra=extra) for left, extra in cases)
        print(a_week, *(f"{rate:.1%}" for rate in rates), sep=" | ")


if __name__ == "__main__":
    main()
