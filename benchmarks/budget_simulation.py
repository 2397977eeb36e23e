"""The removal simulation's places under a monthly cap, for a year: is the money spent on what matters first?

python -m benchmarks.budget_simulation [--seed 3001] [--homes NAME ...]

Each home runs for 56 Fridays with the daily watch off: at the advised cap, at $10, and at 0.6, 1.1 and 2.5 times what
its own places' new reviews cost in the dearest month. The rates are invented, and they decide what deep scans cost.
"""

import argparse
import random
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.budgeted_home import BudgetedHome, Tally, Watched
from benchmarks.simulated_place import SimulatedPlace
from review_pipeline.config.settings import Settings

# The places have grown at their rate for a quarter when tracking begins, on the first Friday of April.
WEEKS = range(13, 69)
LOADING_WEEKS = 4  # The rest of April, for which the home that follows the advice has no limit.
NO_LIMIT = 1e6
PRICE = Settings().usd_per_review
# Multiples of the first rank's dearest month where nothing is held back. Luck with faults differs from run to run.
SHORT, TIGHT, ROOMY = 0.6, 1.1, 2.5


@dataclass(frozen=True)
class Kind:
    size: int
    growth_a_week: float | None = None
    is_own: bool = True
    emptied_weeks: range = range(0)


HOMES = {
    "one": [Kind(500)],
    "rival": [Kind(300, 15), Kind(9000, 20, is_own=False)],
    "four": [Kind(600)] * 4,
    "mixed": [
        Kind(40_000, 100),
        Kind(300, 3),
        Kind(5),
        Kind(1200, 100),
        Kind(200, 2, emptied_weeks=range(30, 36)),
        Kind(2000, 30, is_own=False),
        Kind(150, 1, is_own=False, emptied_weeks=range(45, 200)),
    ],
    "busy": [Kind(800, 60)] * 6,
    "chain": [Kind(size) for size in range(50, 800, 30)],
}


@dataclass(frozen=True)
class Result:
    cap_name: str
    cap_usd: float
    tally: Tally
    false_removals: int
    is_covered: bool  # Whether the cap covers the first rank.

    @property
    def dearest_usd(self) -> float:
        return max(self.tally.billed.values(), default=0) * PRICE

    @property
    def misses(self) -> list[str]:
        checks = {
            "own reviews unseen": self.is_covered and self.tally.unseen,
            "own reviews not made up after a failure": self.is_covered and self.tally.not_made_up,
            "false removals": self.false_removals,
            "over the cap": self.dearest_usd > self.cap_usd + 1e-9,
            "held back at the advised cap": self.cap_name == "advised" and self.tally.held_weeks,
        }
        return [name for name, is_missed in checks.items() if is_missed]


def invent(name: str, kinds: Sequence[Kind], seed: int) -> list[tuple[SimulatedPlace, bool]]:
    outage_weeks = frozenset(random.Random(seed).sample(WEEKS[1:], 1))
    return [
        (
            SimulatedPlace(
                f"{name}-{seed}-{number}",
                outage_weeks,
                size=kind.size,
                growth_a_week=kind.growth_a_week,
                emptied_weeks=kind.emptied_weeks,
            ),
            kind.is_own,
        )
        for number, kind in enumerate(kinds)
    ]


def live(places: Sequence[tuple[SimulatedPlace, bool]], cap_usd: float | None, seed: int) -> tuple[BudgetedHome, int]:
    """With no cap given, follows the advice once the first loads are done. Also returns the first rank's top bill."""
    with TemporaryDirectory() as folder:
        watched = [Watched(place, is_own=is_own) for place, is_own in places]
        home = BudgetedHome(Path(folder), watched, NO_LIMIT if cap_usd is None else cap_usd, f"{seed} {cap_usd}")
        for week in WEEKS:
            if cap_usd is None and week == WEEKS[LOADING_WEEKS]:
                home.set_cap(home.estimate().advised_usd)
                home.tally.billed.clear()
            home.run_friday(week)
    return home, max(home.tally.own_new_billed.values())


def simulate(name: str, seed: int) -> Iterator[Result]:
    def result(cap_name: str, home: BudgetedHome) -> Result:
        cap, false_removals = home.budget.monthly_usd, sum(each.false_removals() for each in home.watched)
        return Result(cap_name, cap, home.tally, false_removals, cap >= first_rank * PRICE)

    places = invent(name, HOMES[name], seed)
    advised, first_rank = live(places, None, seed)
    yield result("advised", advised)
    caps = {f"{times:g} x first rank": round(times * first_rank * PRICE, 2) for times in (SHORT, TIGHT, ROOMY)}
    for cap_name, cap in {**caps, "default": Settings().monthly_budget_usd}.items():
        yield result(cap_name, live(places, cap, seed)[0])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=3001)
    parser.add_argument("--homes", nargs="+", choices=list(HOMES), default=list(HOMES))
    options = parser.parse_args()
    fates: Counter[str] = Counter()
    misses: list[str] = []
    not_made_up = 0
    print("| Home | Cap | Covers rank 1 | Mean month | Dearest | Fridays held back | Own unseen | False removals |")
    print("|---|---|---|---|---|---|---|---|")
    for name in options.homes:
        for each in simulate(name, options.seed):
            tally = each.tally
            mean_usd = tally.billed.total() * PRICE / max(len(tally.billed), 1)
            print(
                f"| {name} | ${each.cap_usd:.2f}, {each.cap_name} | {'yes' if each.is_covered else 'no'} "
                f"| ${mean_usd:.2f} | ${each.dearest_usd:.2f} | {len(tally.held_weeks)} | {len(tally.unseen):,} "
                f"| {each.false_removals} |",
                flush=True,
            )
            fates.update(tally.fates if each.is_covered else {})
            not_made_up += each.is_covered * tally.not_made_up
            misses += (f"{name}, {each.cap_name}: {miss}" for miss in each.misses)
    print(f"\nWhere the cap covers the first rank, own places got {fates.total():,} reviews. By the next Friday:")
    print(f"  {fates['seen']:7,} were seen\n  {fates['unseen']:7,} were unseen\nNot held against the budget:")
    print(f"  {fates['not listed']:7,} were not listed by the source")
    print(f"  {fates['left out']:7,} were left out of a page that should have held them")
    print(f"  {fates['source failed']:7,} lay behind a failed request, with money to spare")
    print(f"  {not_made_up:7,} of the last were still unseen after the next Friday without a failure")
    if misses:
        raise SystemExit("Missed:\n  " + "\n  ".join(misses))


if __name__ == "__main__":
    main()
