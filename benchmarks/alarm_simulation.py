"""Bursts caught and false alarms raised at invented places, and the alarms of a real export's whole history.

python -m benchmarks.alarm_simulation [--places 30] [--seed 1] [--replay EXPORT]

Every rate here is invented. Each place is read on Fridays, and each burst is judged on a copy of its place.
A place is followed for three years. A fall is a lasting drop to 3.15 stars, and is caught if an alarm follows within 13
weeks. The thresholds were not set on seed 2.
"""

import argparse
import random
from bisect import bisect_left, bisect_right
from collections import Counter
from datetime import UTC, datetime, timedelta
from itertools import accumulate, count, product
from math import pi, sin
from pathlib import Path

from review_pipeline.reviews.alarms.bursts import find_bursts
from review_pipeline.reviews.alarms.falls import LOOKS_BACK
from review_pipeline.reviews.alarms.models import Burst, RatingSnapshot, SeenReview
from review_pipeline.reviews.alarms.ratings import find_rating_alarms
from review_pipeline.reviews.weeks import WEEK
from review_pipeline.sources.decoding.parsing import parse_pull
from review_pipeline.sources.files.exports import read_export

START = datetime(2020, 1, 3, 23)  # A Friday.
WEEKS_BEFORE, WEEKS_WATCHED = 104, 156
REVIEWS_A_WEEK = (0.3, 1, 3, 10)
STAR_WEIGHTS = {"4.8": (2, 1, 2, 9, 86), "4.4": (8, 3, 5, 14, 70), "3.9": (14, 6, 10, 20, 50)}
SEASONS = 0.25  # The rate swings by this much over a year,
WEEKLY_SPREAD = 0.25  # and from week to week by this much more.
BURSTS_A_PLACE = 4
BURST_SIZES = (8, 8, 9, 10, 12, 25)
BURST_HOURS = (3, 24, 72, 168)
FALL_WEIGHTS = (30, 10, 10, 15, 35)  # 3.15 stars from then on.


def friday_after(moment):
    return START + WEEK * ((moment - START) // WEEK + 1)


def written(name, moment, stars):
    return SeenReview(name, moment, stars, friday_after(moment))


def invent(chance, a_week, weights, weeks=range(WEEKS_BEFORE + WEEKS_WATCHED)):
    reviews, phase = [], chance.random()
    for week in weeks:
        rate = a_week * (1 + SEASONS * sin(2 * pi * (week / 52 + phase)))
        rate *= chance.gammavariate(WEEKLY_SPREAD**-2, WEEKLY_SPREAD**2)
        at = 0.0
        while (at := at + chance.expovariate(rate)) < 1:
            moment = START + WEEK * (week + at)
            reviews.append(written(f"{week} {at}", moment, chance.choices(range(1, 6), weights)[0]))
    return reviews


def alarms_by_friday(reviews, fridays):
    """What an owner is told, from what was known on each Friday: a burst once, and again if it has doubled."""
    seen = [review.seen_at for review in reviews]
    stars = [0, *accumulate(review.review_rating for review in reviews)]
    totals = (
        (friday, bisect_right(seen, friday)) for friday in (fridays[0] + n * WEEK for n in range(-13, len(fridays)))
    )
    snapshots = [RatingSnapshot(friday, round(stars[total] / total, 1), total) for friday, total in totals if total]
    told = set()
    for friday in fridays:
        first, last = bisect_left(seen, friday - LOOKS_BACK), bisect_right(seen, friday)
        if not any(review.review_rating <= 3 for review in reviews[bisect_left(seen, friday) : last]):
            continue  # Spares time: no alarm is first raised in such a week.
        known = [snapshot for snapshot in snapshots if friday - 13 * WEEK <= snapshot.observed_at <= friday]
        for alarm in find_rating_alarms(reviews[first:last], known, friday):
            members = {review.review_id for review in alarm.reviews} if isinstance(alarm, Burst) else set()
            if 2 * len(members & told) <= len(members):
                told |= members
                yield alarm


def is_caught(chance, reviews, size):
    """By the Friday after its last review."""
    start, hours = (
        START + WEEK * chance.uniform(WEEKS_BEFORE, WEEKS_BEFORE + WEEKS_WATCHED - 3),
        chance.choice(BURST_HOURS),
    )
    burst = [written(f"burst {n}", start + timedelta(hours=hours * chance.random()), 1) for n in range(size)]
    for friday in sorted({review.seen_at for review in burst}):
        known = (each for each in (*reviews, *burst) if friday - LOOKS_BACK <= each.seen_at <= friday)
        found = find_bursts(sorted(known, key=lambda review: review.reviewed_at), [], friday)
        if any(review.review_id.startswith("burst") for alarm in found for review in alarm.reviews):
            return True
    return False


def is_fall_caught(chance, reviews, a_week):
    """Within 13 weeks, as a fall or as a burst."""
    fridays = [START + WEEK * (WEEKS_BEFORE + n) for n in range(1, 14)]
    before = [review for review in reviews if review.seen_at < fridays[0]]
    after = invent(chance, a_week, FALL_WEIGHTS, range(WEEKS_BEFORE, WEEKS_BEFORE + 13))
    return any(alarms_by_friday(before + after, fridays))


def simulate(place_count, seed):
    """Counts for each kind of place."""
    fridays, scores = [START + WEEK * (WEEKS_BEFORE + n) for n in range(1, WEEKS_WATCHED + 1)], {}
    for a_week, (rating, weights) in product(REVIEWS_A_WEEK, STAR_WEIGHTS.items()):
        score = scores[a_week, rating] = Counter()
        for number in range(place_count):
            chance = random.Random(f"{seed} {a_week} {rating} {number}")
            reviews = invent(chance, a_week, weights)
            score.update(years=WEEKS_WATCHED / 52, false=sum(1 for _ in alarms_by_friday(reviews, fridays)))
            for size in chance.choices(BURST_SIZES, k=BURSTS_A_PLACE):
                score.update(bursts=1, caught=int(is_caught(chance, reviews, size)))
            score.update(eights=1, eights_caught=int(is_caught(chance, reviews, 8)))
            score.update(falls=1, falls_caught=int(is_fall_caught(chance, reviews, a_week)))
    return scores


def replay(path):
    """Each Friday of the file's history, as if its reviews had been pulled as they came."""
    file = read_export(path.read_bytes(), path.name, now=datetime.now(UTC))
    held = sorted((each for pull in file.pulls for each in parse_pull(pull).reviews), key=lambda each: each.reviewed_at)
    reviews = [
        written(str(n), each.reviewed_at.replace(tzinfo=None), each.review_rating) for n, each in zip(count(), held)
    ]
    fridays = [reviews[0].seen_at + n * WEEK for n in range((reviews[-1].seen_at - reviews[0].seen_at) // WEEK + 1)]
    return reviews, list(alarms_by_friday(reviews, fridays))


def row(name, score):
    shares = (
        f"{score[part] / score[whole]:.1%}" for part, whole in (("caught", "bursts"), ("eights_caught", "eights"))
    )
    falls = f"{score['falls_caught'] / score['falls']:.0%}"
    return f"| {name} | {' | '.join(shares)} | {5 * score['false'] / score['years']:.2f} | {falls} |"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--places", type=int, default=30, help="of each of the twelve kinds")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--replay", type=Path, help="an export of one place, in place of the simulation")
    options = parser.parse_args()
    if options.replay:
        reviews, alarms = replay(options.replay)
        print(f"{len(reviews):,} reviews, {reviews[0].seen_at:%F} to {reviews[-1].seen_at:%F}: {len(alarms)} alarms")
        for alarm in alarms:
            print(f"  {alarm.raised_at:%F} {type(alarm).__name__}: {[each.review_rating for each in alarm.reviews]}")
        return
    scores = simulate(options.places, options.seed)
    print("| Reviews a week, rating | Bursts caught | Those of exactly 8 | False alarms in 5 years | Falls caught |")
    print("|---|---|---|---|---|")
    for (a_week, rating), score in scores.items():
        print(row(f"{a_week}, {rating}", score))
    total = sum(scores.values(), Counter())
    print(row("All", total), f"\n{total['bursts']:,} bursts and {total['years']:,.0f} place-years.", sep="\n")
    if total["caught"] < 0.95 * total["bursts"] or 5 * total["false"] > total["years"]:
        raise SystemExit("A target was missed: 95% of bursts, and one false alarm in five place-years.")


if __name__ == "__main__":
    main()
