"""Kills commands with SIGKILL at many seeded points, and checks each time that giving the command again makes it good.

python -m benchmarks.kill_points [COMMAND=POINTS]...      (such as run=500 merge=0)
"""

import random
import sys
import tempfile
import traceback
from collections import Counter, defaultdict
from itertools import zip_longest
from pathlib import Path

from review_pipeline.sources.outscraper import client
from review_pipeline_tests.support.erasure_trial import ErasureTrial
from review_pipeline_tests.support.fake_outscraper import FakeOutscraper
from review_pipeline_tests.support.kill_points import World
from review_pipeline_tests.support.receiver import listening

_WHOLLY = ("open_case", "send_case", "appeal_case", "enter_review", "see_review")  # Short, so killed at every point.
POINTS = {"run": 74, "merge": 26, "undo_merge": 22, "forget": 60} | dict.fromkeys(_WHOLLY, sys.maxsize)


def choose(moments, count):
    """One of each kind, then a second of each and so on, so that rare kinds are not left to chance."""
    seeded, by_kind = random.Random(2026), defaultdict(list)
    for moment in seeded.sample(moments, len(moments)):
        by_kind[moment[0]].append(moment)
    return [moment for turn in zip_longest(*sorted(by_kind.values())) for moment in turn if moment][:count]


def kill_many(trial, name, count):
    """Prints a row of the table. Returns the kinds of moment that were tried, and the number of failures."""
    chosen, failures, requests, messages = choose(trial.moments, count), 0, 0, 0
    for moment in chosen:
        try:
            repeats = trial.kill_and_recover(moment)
        except AssertionError:
            failures += 1
            print(f"{name} FAILED at {moment}:\n{traceback.format_exc()}", file=sys.stderr)
        else:
            requests, messages = requests + repeats.requests, messages + repeats.messages
            print(f"{name} at {moment}: {repeats}", file=sys.stderr)
    print(f"| {name} | {len(chosen)} of {len(trial.moments)} | {failures} | {requests} | {messages} |", flush=True)
    return Counter(kind for kind, _ in chosen), failures


def main(points):
    client.FIRST_PAUSE_SECONDS = 0.01
    print("| Command | Points | Not made good | Requests bought again | Messages sent again |\n|---|---|---|---|---|")
    with FakeOutscraper() as outscraper, listening() as receiver, tempfile.TemporaryDirectory() as folder:
        world = World(Path(folder), outscraper, receiver)

        def trial(name):
            return ErasureTrial(Path(folder), outscraper) if name == "forget" else getattr(world, name)

        results = [kill_many(trial(name), name, count) for name, count in points.items() if count]
    kinds, failures = sum((kinds for kinds, _ in results), Counter()), sum(failures for _, failures in results)
    print("", *(f"{times:4}  {kind}" for kind, times in sorted(kinds.items())), sep="\n")
    print(f"\n{kinds.total() - failures} of {kinds.total()} kills were made good.")
    sys.exit(1 if failures else 0)


if __name__ == "__main__":
    main(POINTS | {name: int(count) for name, count in (each.split("=") for each in sys.argv[1:])})
