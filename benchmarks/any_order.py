"""The tables against a rebuild, after many seeded orders of pulls, imports, edits and runs through the real graph.

python -m benchmarks.any_order [SEEDS]
"""

import sys
import tempfile
from pathlib import Path

from review_pipeline_tests.support.fake_outscraper import FakeOutscraper
from review_pipeline_tests.support.orders import Happenings

ROUNDS, EVENTS = 3, 8

if __name__ == "__main__":
    seeds = range(100, 100 + int(sys.argv[1] if sys.argv[1:] else 30))
    for seed in seeds:
        with tempfile.TemporaryDirectory() as folder, FakeOutscraper() as outscraper:
            outscraper.answers_at_once = True
            happenings = Happenings(Path(folder) / "home", outscraper, seed)
            for _ in range(ROUNDS):
                happenings.compare_after(EVENTS)
        print(f"Seed {seed} agrees.", flush=True)
    print(f"{len(seeds) * ROUNDS} orders of {EVENTS} events each ended in the tables of a rebuild.")
