"""Three ways to notice removed reviews, side by side on the same invented places. The first is the real planner.

python -m benchmarks.removal_simulation [--places 200] [--seed 3001] [--long-skips 0]

Each place is pulled weekly for two years, with no budget. Every rate is invented, and stands at the top of
simulated_place.py. In two weeks of outage, every place shows only its newest 8 reviews. With --long-skips 1, about one
review a year at each place is left out for 20 weeks, while Google shows and counts it.

The other two strategies call a review removed as soon as one pull lacks it. "Confirmed" is a share of the removed
reviews that the strategy had seen, that never came back, and that went at least 15 weeks before the end. A first
verdict counts, even if it is withdrawn later. The counts have recovered when that of the review's rating has risen,
and includes it and every review that we call live. The bill leaves out the first week.

The rule was not tuned on the default seed, nor on 3002 or 3003.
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
from review_pipeline.ingest.planner import next_request
from review_pipeline.reviews.history import replay
from review_pipeline.reviews.models import Answer, Request

DEADLINE = 15 * WEEK
OUTAGES = 2
EVERYTHING = 100_000
DEFAULT_PLACES = 200


@dataclass
class Record:
    """What one strategy made of one place."""

    alarms: list[tuple[str, float]] = field(default_factory=list)  # A review called removed, and when.
    withdrawals: list[tuple[str, float]] = field(default_factory=list)
    restorations: list[tuple[str, float]] = field(default_factory=list)  # The planner's only.
    answers: list[Answer] = field(default_factory=list)  # The planner's only.
    first_seen: dict[str, float] = field(default_factory=dict)
    billed: Counter[str] = field(default_factory=Counter)  # After the first week, by reason.

    def buy(self, place: SimulatedPlace, request: Request) -> Answer:
        answer = place.answer(request)
        if place.now > FIRST_RUN:
            self.billed[request.reason] += max(1, answer.returned_count)
        for review in answer.reviews:
            self.first_seen.setdefault(review.review_id or "", place.now)
        return answer

    def removed_at(self, moment: float) -> set[str]:
        """The reviews on which a verdict stood."""
        made = Counter(key for key, at in self.alarms if at <= moment)
        return set(made - Counter(key for key, at in self.withdrawals + self.restorations if at <= moment))


@dataclass
class Stand:
    """The runs that ended with one false verdict standing."""

    runs: int = 0
    runs_since_recovery: int = 0


@dataclass
class Score:
    false_removals: int = 0
    runs_stood: list[int] = field(default_factory=list)  # Per false verdict, once the counts had recovered.
    runs_stood_in_all: list[int] = field(default_factory=list)  # Per false verdict, whatever the counts did.
    removed_at_deadline: int = 0  # Of the planner's lasting removals.
    removed_at_end: int = 0
    withdrawn: Counter[bool] = field(default_factory=Counter)  # By whether the review really was gone.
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
        self.withdrawn.update(place.is_gone(key, at) for key, at in record.withdrawals)
        false_alarms = [(key, at) for key, at in record.alarms if not place.is_gone(key, at)]
        self.false_removals += len(false_alarms)
        if false_alarms and record.answers:
            for stand in follow_false_verdicts(place, record.answers, false_alarms):
                self.runs_stood.append(stand.runs_since_recovery)
                self.runs_stood_in_all.append(stand.runs)
        confirmed: dict[str, float] = {}
        for key, at in record.alarms:
            if place.is_gone(key, at):
                confirmed.setdefault(key, at)
        for key, life in place.lives.items():
            # No strategy can miss a review that came and went before it was ever returned.
            if life.back_at == inf and record.first_seen.get(key, inf) < life.gone_from <= END - DEADLINE:
                delay = confirmed.get(key, inf) - life.gone_from
                self.runs_to_confirm.append(ceil(delay / WEEK) if delay <= DEADLINE else inf)
                if record.answers:
                    self.removed_at_deadline += key in record.removed_at(life.gone_from + DEADLINE)
                    self.removed_at_end += key in record.removed_at(END)


def weekly_runs(place: SimulatedPlace) -> Iterator[datetime]:
    for week in range(WEEKS + 1):
        place.advance(FIRST_RUN + week * WEEK)
        yield datetime.fromtimestamp(place.now, UTC)


def follow_false_verdicts(
    place: SimulatedPlace, answers: list[Answer], false_alarms: list[tuple[str, float]]
) -> list[Stand]:
    """How long each stood, in all and from the first run at which the counts had recovered.

    They have recovered when Google's count of its rating includes it and every review that the history calls live,
    and exceeds those by more than it did at the verdict. A later lag or a failed run does not stop the clock.
    """
    history, stands = replay(place.place_id, []), {alarm: Stand() for alarm in false_alarms}
    gaps: dict[tuple[str, float], int] = {}  # How far the count exceeded the live reviews at the verdict.
    place.rewind("")
    for now in weekly_runs(place):
        for answer in answers:
            if answer.pull.observed_at == now:
                history.add(answer)
        statuses = history.statuses
        standing = {
            (each.review_id, each.removed_at.timestamp()) for each in statuses if each.removed_at
        } & stands.keys()
        if not standing:
            continue
        stars = {each.review_id: each.review.review_rating for each in history.versions}
        live = [each.review_id for each in statuses if each.status == "live"]
        lagging = {stars[key] for key in live if place.counted_stars(key) != stars[key]}
        for alarm in standing:
            rating = stars[alarm[0]]
            live_count = sum(stars[key] == rating for key in live)
            if alarm not in gaps:
                facts = (each.facts for each in answers if each.pull.observed_at == now)
                gaps[alarm] = (
                    max(each.star_counts[rating - 1] for each in facts if each and each.star_counts) - live_count
                )
            has_risen = place.star_counts[rating - 1] - live_count > gaps[alarm]
            has_recovered = has_risen and place.counted_stars(alarm[0]) == rating and rating not in lagging
            stand = stands[alarm]
            stand.runs += 1
            stand.runs_since_recovery += has_recovered or stand.runs_since_recovery > 0
    return [stands[alarm] for alarm in false_alarms]


def follow_planner(place: SimulatedPlace) -> Record:
    record, history = Record(), replay(place.place_id, [])
    for now in weekly_runs(place):
        while request := next_request(history, now, wanted_until=now + timedelta(weeks=1)):
            record.answers.append(record.buy(place, request))
            history.add(record.answers[-1])
    kept = {"removed": record.alarms, "withdrawn": record.withdrawals, "restored": record.restorations}
    for event in history.events:
        if event.kind in kept:
            kept[event.kind].append((event.review_id, event.observed_at.timestamp()))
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


def check_targets(ours: Score, everything: int, place_count: int, *, has_long_skips: bool) -> dict[str, bool]:
    """Each target, with what was measured, and whether it is met. Those for long skips suit one skip a year."""
    most_false = 55 * place_count // DEFAULT_PLACES if has_long_skips else 0
    least_confirmed = 0.9 if has_long_skips else 0.99
    stood, bill = max(ours.runs_stood, default=0), ours.billed.total() / everything
    targets = {
        f"False verdicts: {ours.false_removals}, at most {most_false}": ours.false_removals <= most_false,
        f"Confirmed in time: {ours.confirmed_share:.2%}, at least {least_confirmed:.0%}": (
            ours.confirmed_share >= least_confirmed
        ),
    }
    if has_long_skips:
        return targets | {
            f"Most runs that a false verdict stood after the counts recovered: {stood}, at most 2": stood <= 2
        }
    runs = median(ours.runs_to_confirm)
    return targets | {
        f"Median weekly runs to confirm: {runs:g}, at most 2": runs <= 2,
        f"Share of the bill: {bill:.2%}, at most 16%": bill <= 0.16,
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--places", type=int, default=DEFAULT_PLACES)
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
    for when, count in ("at their deadline", ours.removed_at_deadline), ("at the end", ours.removed_at_end):
        print(f"Lasting removals that were `removed` {when}: {count:,} ({count / len(ours.runs_to_confirm):.1%})")
    print(f"It withdrew {ours.withdrawn.total()} verdicts, {ours.withdrawn[True]} of them on reviews that were gone.")
    print(f"False verdicts that outlasted the counts' recovery by over two runs: {sum(n > 2 for n in ours.runs_stood)}")
    long_stands = sorted(runs for runs in ours.runs_stood_in_all if runs > 2)
    print(f"False verdicts that stood over two runs, whatever the counts did: {len(long_stands)} {long_stands}")
    print(f"It made {ours.requests:,} requests, {ours.faulty_requests / ours.requests:.1%} of them faulty, and bought:")
    for reason, billed in ours.billed.most_common():
        print(f"  {billed / everything:5.1%}  {reason}")
    targets = check_targets(ours, everything, options.places, has_long_skips=options.long_skips > 0)
    print("", *(f"{'met' if is_met else 'MISSED':6}  {target}" for target, is_met in targets.items()), sep="\n")
    if not all(targets.values()):
        raise SystemExit("A target was missed.")


if __name__ == "__main__":
    main()
