"""The size of the embedded instance after six months and after two years of Fridays, each a real round for one place.

python -m benchmarks.history_size [WEEKS]

Dagster stamps its runs with the real time, so pruning is told that a run is old once five later Fridays have passed,
which is what 30 days come to. The partitions' state is each partition's latest materialization: its size is what a
compacted copy of the index loses without those. Everything else on disk, free pages included, counts as the rest.
"""

import shutil
import sqlite3
import sys
import tempfile
import time
from contextlib import closing
from datetime import UTC, datetime, timedelta
from pathlib import Path
from unittest import mock

from benchmarks.aged_home import NO_LIMIT, SENTENCES, add_places
from review_pipeline.local import pruning, rounds
from review_pipeline_tests.support.fake_outscraper import FakeOutscraper, review
from review_pipeline_tests.support.homes import Clock, open_home, pull, write_home

SIX_MONTHS, TWO_YEARS = 26, 104
FRIDAYS_KEPT = pruning.RUNS_KEPT_FOR // timedelta(weeks=1) + 1
WITHOUT_STATE = """
CREATE TEMP TABLE state AS SELECT MAX(id) AS id FROM event_logs
WHERE dagster_event_type = 'ASSET_MATERIALIZATION' AND partition IS NOT NULL GROUP BY asset_key, partition;
DELETE FROM asset_event_tags WHERE event_id IN state; DELETE FROM event_logs WHERE id IN state; VACUUM;"""


def megabytes(folder, scratch):
    """In all, and of the partitions' state."""
    total, sizes = sum(file.stat().st_size for file in folder.rglob("*") if file.is_file()), []
    copy = Path(shutil.copy(folder / "history" / "runs" / "index.db", scratch))
    for script in ("VACUUM", WITHOUT_STATE):
        with closing(sqlite3.connect(copy)) as index:
            index.executescript(script)
        sizes.append(copy.stat().st_size)
    return total / 1e6, (sizes[0] - sizes[1]) / 1e6


def fridays(folder, outscraper, weeks):
    """Yields after each, with the CPU seconds that its pruning took."""
    clock = Clock(datetime.now(UTC).replace(microsecond=0) - timedelta(weeks=weeks))
    add_places(outscraper, ["P"], 50, clock.now - timedelta(hours=1))
    opened, begun, seconds = open_home(write_home(folder, ["P"], outscraper, weeks=weeks, **NO_LIMIT), clock), [], []

    def prune(home):
        start = time.process_time()
        with mock.patch.object(pruning, "RUNS_KEPT_FOR", datetime.now(UTC) - begun[-FRIDAYS_KEPT:][0]):
            pruning.prune_history(home)
        seconds.append(time.process_time() - start)

    for week in range(weeks):
        text = f"{SENTENCES[week % 4]} Week {week}."
        outscraper.places["P"].append(review("P", 9000 + week, clock.now - timedelta(minutes=5), text=text))
        begun.append(datetime.now(UTC))
        pull(opened)
        with opened.running(), mock.patch.object(rounds, "prune_history", prune):
            assert not rounds.run_round(opened.home, opened.mirror).errors
        clock.advance(weeks=1)
        yield seconds[-1]


def main(folder, weeks):
    print("| After | In all | The partitions' state | The rest | Pruning |\n|---|---|---|---|---|")
    sizes = []
    with FakeOutscraper() as outscraper:
        outscraper.answers_at_once = True
        for week, seconds in enumerate(fridays(folder / "home", outscraper, weeks), start=1):
            if week in (min(SIX_MONTHS, weeks // 2), weeks):
                total, state = megabytes(folder / "home" / "data" / "dagster", folder)
                sizes.append((total, total - state))
                figures = " | ".join(f"{each:.1f} MB" for each in (total, state, total - state))
                print(f"| {week} Fridays | {figures} | {seconds * 1000:.0f} ms |", flush=True)
    in_all, rest = (later / earlier for earlier, later in zip(*sizes, strict=True))
    print(f"\n{rest:.2f}× the size besides the partitions' state (target: at most 1.5×), and {in_all:.2f}× in all.")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(Path(temporary), int(sys.argv[1]) if sys.argv[1:] else TWO_YEARS)
