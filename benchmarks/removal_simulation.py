"""Three ways to notice removed reviews, side by side on the same invented places. The first is the real planner.

python -m benchmarks.removal_simulation [--places 200] [--seed 3001] [--long-skips 0]
"""

import argparse
import random
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from math import ceil, inf
from statistics import median

from benchmarks.simulated_place import DAY, END, FIRST_RUN, WEEK, WEEKS, SimulatedPlace
from review_pipeline.reviews.history import replay
from review_pipeline.reviews.models import Answer, Request
from review_pipeline.sources.outscraper.planner import next_request

DEADLINE = 15 * WEEK
OUTAGES = 2
EVERYTHING = 100_000


@dataclass
class Record:
    """What one strategy made of one place."""

    alarms: list[tuple[str, float]] = field(default_factory=list)  # A review called removed, and when.
    first_seen: dict[str, float] = field(default_factory=dict)
    billed: Counter[str] = field(default_factory=Counter)  # After the first week, by reason.

    def buy(self, place: SimulatedPlace, request: Request) -> Answer:
        answer = place.answer(request)
        if place.now > FIRST_RUN:
            self.billed[request.reason] += max(1, answer.returned_count)
        for review in answer.reviews:
            self.first_seen.setdefault(review.review_id or "", place.now)
        return answer


@dataclass
class Score:
    false_removals: int = 0
    runs_to_confirm: list[float] = field(default_factory=list)  # Per lasting removal; infinite if past the deadline.
    billed: Counter[str] = field(default_factory=Counter)
    requests: int = 0
    faulty_requests: int = 0

    @property
    def confirmed_share(self) -> float:
        return sum(runs < inf for runs in self.runs_to_confirm) / len(self.runs_to_confirm)

    def add(self, place: SimulatedPlace, record: Record) -> None:
        self.billed += record.billed
        self.requests += place.request_count
        self.faulty_requests += place.faulty_count
        confirmed: dict[str, float] = {}
        for key, at in record.alarms:
            if place.lives[key].gone_from <= at < place.lives[key].back_at:
                confirmed.setdefault(key, at)
            else:
                self.false_removals += 1
        for key, life in place.lives.items():
            # No strategy can miss a review that came and went before it was ever returned.
            if life.back_at == inf and record.first_seen.get(key, inf) < life.gone_from <= END - DEADLINE:
                delay = confirmed.get(key, inf) - life.gone_from
                self.runs_to_confirm.append(ceil(delay / WEEK) if delay <= DEADLINE else inf)


def weekly_runs(place: SimulatedPlace) -> Iterator[datetime]:
    for week in range(WEEKS + 1):
        place.advance(FIRST_RUN + week * WEEK)
        yield datetime.fromtimestamp(place.now, UTC)


def follow_planner(place: SimulatedPlace) -> Record:
    record, history = Record(), replay(place.place_id, [])
    for now in weekly_runs(place):
        while request := next_request(history, now, wanted_until=now + timedelta(weeks=1)):
            history.add(record.buy(place, request))
    record.alarms = [
        (each.review_id, each.observed_at.timestamp()) for each in history.events if each.kind == "removed"
    ]
    return record


def compare_pulls(place: SimulatedPlace, window: float) -> Record:
    """After a first load, pull the window weekly, and call a review removed when a pull that held any lacks it."""
    record = Record()
    held: dict[str, float] = {}
    for _ in weekly_runs(place):
        cutoff = int(place.now - window) if held and window < inf else None
        if reviews := record.buy(place, Request("", "weekly", EVERYTHING, cutoff)).reviews:
            returned = {review.review_id or "": review.reviewed_at.timestamp() for review in reviews}
            lost = {key for key, at in held.items() if at >= (cutoff or 0) and key not in returned}
            record.alarms += [(key, place.now) for key in lost]
            held = {key: at for key, at in held.items() if key not in lost} | returned
    return record


PLANNER, FULL = "This planner", "Pull everything weekly and compare"
STRATEGIES: dict[str, Callable[[SimulatedPlace], Record]] = {
    PLANNER: follow_planner,
    "Pull 30 days and compare": lambda place: compare_pulls(place, 30 * DAY),
    FULL: lambda place: compare_pulls(place, inf),
}


def simulate(place_count: int, seed: int, long_skips_a_year: float = 0) -> dict[str, Score]:
    outage_weeks = frozenset(random.Random(seed).sample(range(1, WEEKS), OUTAGES))
    scores = {name: Score() for name in STRATEGIES}
    for number in range(place_count):
        place = SimulatedPlace(f"{seed}-{number}", outage_weeks, long_skips_a_year)
        for name, strategy in STRATEGIES.items():
            place.rewind(name)
            scores[name].add(place, strategy(place))
    return scores


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--places", type=int, default=200)
    parser.add_argument("--seed", type=int, default=3001)
    parser.add_argument("--long-skips", type=float, default=0, help="reviews a year left out for 20 weeks on end")
    options = parser.parse_args()
    scores = simulate(options.places, options.seed, options.long_skips)
    ours, everything = scores[PLANNER], scores[FULL].billed.total()

    print("| Strategy | False removals | Confirmed within 15 weeks | Median weekly runs | Reviews billed |")
    print("|---|---|---|---|---|")
    for name, score in scores.items():
        runs, billed = median(score.runs_to_confirm), score.billed.total()
        print(
            f"| {name} | {score.false_removals:,} | {score.confirmed_share:.1%} of {len(score.runs_to_confirm):,} "
            f"| {'never' if runs == inf else f'{runs:g}'} | {billed:,} ({billed / everything:.1%}) |"
        )
    within_two = sum(runs <= 2 for runs in ours.runs_to_confirm) / len(ours.runs_to_confirm)
    print(f"\nThe planner confirmed {within_two:.1%} within two runs.")
    print(f"It made {ours.requests:,} requests, {ours.faulty_requests / ours.requests:.1%} of them faulty, and bought:")
    for reason, billed in ours.billed.most_common():
        print(f"  {billed / everything:5.1%}  {reason}")
    is_met = ours.false_removals == 0 and ours.confirmed_share >= 0.99 and median(ours.runs_to_confirm) <= 2
    if not is_met or ours.billed.total() > 0.2 * everything:
        raise SystemExit("A target was missed.")


if __name__ == "__main__":
    main()
