"""Replay time per review parsed, for ever larger places with five years of pulls. It should stay about level.

python -m benchmarks.replay_speed
"""

import time
from dataclasses import replace

from review_pipeline.reviews.history import replay
from review_pipeline_tests.reviews.listing import PLACE, Listing

WEEKS = 5 * 52


def five_years(size: int) -> Listing:
    place = Listing(size, hidden=3)
    for week in range(WEEKS):
        place.post(f"new {week}")
        if week % 26 == 25:
            place.remove(week * size // WEEKS)
        # Like a parser, give every pull copies of its own.
        place.run(lambda answer: replace(answer, reviews=tuple(replace(each) for each in answer.reviews)))
    return place


def main() -> None:
    print("| Reviews | Pulls | Reviews parsed | CPU seconds | Microseconds per review parsed |")
    print("|---|---|---|---|---|")
    for size in (1_000, 5_000, 20_000):
        answers = five_years(size).answers
        parsed = sum(len(answer.reviews) for answer in answers)
        began = time.process_time()
        history = replay(PLACE, answers)
        assert len(history.versions) == len(history.statuses) == size + WEEKS < len(history.events)
        seconds = time.process_time() - began
        print(f"| {size:,} | {len(answers):,} | {parsed:,} | {seconds:.1f} | {seconds / parsed * 1e6:.0f} |")


if __name__ == "__main__":
    main()
