"""The daily watch beside Fridays alone, on the removal simulation's invented places, with a burst a year added.

python -m benchmarks.watch_simulation [--places 200] [--seed 3001] [--reviews-a-week N]

It runs the real planner for two years, and a burst is 8 to 25 low stars. The watch's rules were tuned on the default
seed. The docs' busy places are --places 40 --reviews-a-week 8.
"""

import argparse
import random
from collections import Counter
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from math import inf
from statistics import median

from benchmarks.simulated_place import DAY, END, FIRST_RUN, WEEK, WEEKS, Life, SimulatedPlace
from review_pipeline.ingest.movement import PROBE, has_moved
from review_pipeline.ingest.planner import next_request, open_watch_plan
from review_pipeline.reviews.alarms.bursts import find_bursts
from review_pipeline.reviews.alarms.models import SeenReview
from review_pipeline.reviews.history import replay
from review_pipeline.reviews.models import Review

BURST_SIZES, BURST_HOURS = (8, 25), (2, 48)
OUTAGES = 2
MONTHS = WEEKS * 12 / 52


class AttackedPlace(SimulatedPlace):
    def _invent(self, size, growth_a_week):
        super()._invent(size, growth_a_week)
        chance, self.bursts = random.Random(f"bursts {self.place_id}"), []
        for year in range(2):
            start, hours = FIRST_RUN + (52 * year + chance.uniform(2, 48)) * WEEK, chance.uniform(*BURST_HOURS)
            times = sorted(int(start + chance.random() * hours * 3600) for _ in range(chance.randint(*BURST_SIZES)))
            self.bursts.append(times)
            for at in times:
                key = str(len(self.lives))
                review = Review(moment(at), 1, key, f"author {key}", review_pagination_id=str(at))
                self.lives[key] = Life(review, at, [(at, review)], [(at + self._lag(), 1)])


@dataclass
class Score:
    burst_days: list[float] = field(default_factory=list)  # From its first review.
    removal_days: list[float] = field(default_factory=list)  # Until it is `missing`.
    false_removals: int = 0
    billed: Counter[str] = field(default_factory=Counter)


def moment(at):
    return datetime.fromtimestamp(at, UTC)


def follow(place, *, is_watched):
    """The real planner's history of the place, and what was billed after the first load."""
    history, answers, billed = replay(place.place_id, []), {}, Counter()
    place.rewind(f"watched {is_watched}")

    def buy(request):
        answer = place.answer(request)
        billed[request.reason] += max(1, answer.returned_count) * (place.now > FIRST_RUN)
        return answer

    for day in range(0, WEEKS * 7 + 1, 1 if is_watched else 7):
        place.advance(FIRST_RUN + day * DAY)
        now = moment(place.now)
        until = now + timedelta(weeks=1)
        if day % 7 == 0:
            request = next_request(history, now, wanted_until=until)
        else:
            request = open_watch_plan(history) if has_moved(buy(PROBE), history, answers.get) else None
        while request:
            answer = buy(request)
            answers[answer.pull.pull_id] = answer
            history.add(answer)
            request = next_request(history, now, wanted_until=until)
    return history, billed


def seen_reviews(history):
    versions = {version.version_id: version.review for version in history.versions}
    latest = {
        event.review_id: SeenReview(
            event.review_id, review.reviewed_at, review.review_rating, event.observed_at, event.is_backlog
        )
        for event in history.events
        if event.kind in ("new", "edited") and (review := versions[event.version_id])
    }
    return sorted(latest.values(), key=lambda review: review.reviewed_at)


def announced_at(reviews, times):
    """The first pull after which an alarm holds some of the burst."""
    start, end = moment(times[0]), moment(times[-1])
    for now in sorted({review.seen_at for review in reviews if start <= review.reviewed_at <= end}):
        known = [review for review in reviews if review.seen_at <= now]
        if any(start <= each.reviewed_at <= end for burst in find_bursts(known, [], now) for each in burst.reviews):
            return now.timestamp()
    return inf


def add(score, place, history, billed):
    score.billed += billed
    reviews, events = seen_reviews(history), history.events
    score.burst_days += [(announced_at(reviews, times) - times[0]) / DAY for times in place.bursts]
    removals = (event for event in events if event.kind == "removed")
    score.false_removals += sum(not place.is_gone(each.review_id, each.observed_at.timestamp()) for each in removals)
    for status in history.statuses:
        life = place.lives[status.review_id]
        if life.back_at == inf and status.first_seen_at.timestamp() < life.gone_from <= END - 15 * WEEK:
            missed_at = status.first_missing_at.timestamp() if status.first_missing_at else inf
            score.removal_days.append(max(missed_at - life.gone_from, 0) / DAY)


def simulate(place_count, seed, reviews_a_week=None, ways=(False, True)):
    outage_weeks = frozenset(random.Random(seed).sample(range(1, WEEKS), OUTAGES))
    scores = {is_watched: Score() for is_watched in ways}
    for number in range(place_count):
        place = AttackedPlace(f"{seed}-{number}", outage_weeks, growth_a_week=reviews_a_week)
        for is_watched, score in scores.items():
            add(score, place, *follow(place, is_watched=is_watched))
    return scores


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--places", type=int, default=200)
    parser.add_argument("--seed", type=int, default=3001)
    parser.add_argument("--reviews-a-week", type=float, help="by default about one")
    options = parser.parse_args()
    scores = simulate(options.places, options.seed, options.reviews_a_week)
    print("| | Burst announced, median days | Removal missing, median days | False removals | Reviews a month |")
    print("|---|---|---|---|---|")
    for is_watched, score in scores.items():
        print(
            f"| {'Daily watch' if is_watched else 'Fridays alone'} "
            f"| {median(score.burst_days):.2f} of {len(score.burst_days):,} "
            f"| {median(score.removal_days):.2f} of {len(score.removal_days):,} "
            f"| {score.false_removals} | {score.billed.total() / options.places / MONTHS:.0f} |"
        )
    ours = scores[True]
    print("\nWith the watch, reviews billed a place and month:")
    for reason, billed in ours.billed.most_common():
        months = options.places * MONTHS
        print(f"  {billed / months:6.1f}  {reason} ({scores[False].billed[reason] / months:.1f} without)")
    if median(ours.burst_days) > 1 or median(ours.removal_days) > 2 or ours.false_removals:
        raise SystemExit("A target was missed: a burst within a day, a removal within two, and no false removal.")


if __name__ == "__main__":
    main()
