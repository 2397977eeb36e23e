"""Kills a run at many seeded points, and checks each time that the next run makes it good.

python -m benchmarks.kill_points [POINTS]
"""

import random
import sys
import tempfile
from collections import Counter
from pathlib import Path

from review_pipeline_tests.support.fake_outscraper import FakeOutscraper
from review_pipeline_tests.support.kill_points import Scenario


def main(wanted):
    with FakeOutscraper() as outscraper, tempfile.TemporaryDirectory() as folder:
        scenario = Scenario(Path(folder), outscraper)
        by_kind = {}
        for point, moment in enumerate(scenario.moments, start=1):
            by_kind.setdefault(moment, []).append(point)
        seeded = random.Random(2026)
        # Two of each kind, so that rare kinds are not left to chance.
        points = {point for kind in by_kind.values() for point in seeded.sample(kind, min(2, len(kind)))}
        others = sorted(set(range(1, len(scenario.moments) + 1)) - points)
        points |= set(seeded.sample(others, max(0, min(wanted - len(points), len(others)))))
        kills, bought_again = Counter(), Counter()
        for point in sorted(points):
            moment = scenario.moments[point - 1]
            print(f"{point}: {moment}", file=sys.stderr)
            kills[moment] += 1
            bought_again[moment] += scenario.kill_and_recover(point)
    print("| Killed | Times | Requests bought again (their id had not reached the disk) |\n|---|---|---|")
    for moment, times in sorted(kills.items()):
        print(f"| {moment} | {times} | {bought_again[moment]} |")
    print(f"\nAll {len(points)} of {len(scenario.moments)} possible points recovered to the undisturbed tables.")


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 60)
