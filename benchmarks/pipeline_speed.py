"""The pipeline's speed, as ratios within one run. The scorer is off, and Outscraper is a loopback stand-in.

python -m benchmarks.pipeline_speed [backfill] [chain] [quiet] [concurrency] [help]
"""

import os
import random
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
import warnings
from datetime import UTC, datetime, timedelta
from pathlib import Path

import dagster as dg

from review_pipeline.defs.graph import build_definitions
from review_pipeline.defs.partitions import partition_key, range_tags, register_places
from review_pipeline.defs.runs import PIPELINE_JOB
from review_pipeline.local.instance import open_instance
from review_pipeline_tests.support.fake_outscraper import TEXTS, FakeOutscraper, review
from review_pipeline_tests.support.homes import (
    QUIET,
    Clock,
    cli,
    open_home,
    pull,
    query,
    refresh_tables,
    start_cli,
    write_home,
)

SENTENCES = [text for text in TEXTS if text]
NO_LIMIT = {"monthly_budget_usd": 10_000}


def timed(work):
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def measured_cli(home, *arguments):
    """Seconds and peak memory in MB, of a process of its own."""
    start = time.perf_counter()
    process = start_cli(home, *arguments, stdout=subprocess.DEVNULL, stderr=None)
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0
    return time.perf_counter() - start, usage.ru_maxrss / 1024


def add_places(outscraper, count, size, newest=None, span=timedelta(weeks=260)):
    """Every text differs, and about two reviews in three have one."""
    seeded = random.Random(1)
    place_ids = [f"P{number:03}" for number in range(count)]
    for place_id in place_ids:
        for each in outscraper.add_place(place_id, size, newest, span / size):
            if each["review_text"]:
                each["review_text"] = " ".join(seeded.sample(SENTENCES, 3)) + f" Visit {seeded.getrandbits(32)}."
    return place_ids


def empty_twin(definitions):
    """The same partitioned assets and edges, doing nothing."""

    def nothing():
        pass

    graph = definitions.resolve_asset_graph()
    assets = [
        dg.asset(
            name=node.key.to_user_string(),
            deps=[key for key in node.parent_keys if graph.get(key).is_partitioned],
            partitions_def=node.partitions_def,
            backfill_policy=node.backfill_policy,
            dagster_type=dg.Nothing,
        )(nothing)
        for node in graph.asset_nodes
        if node.is_partitioned
    ]
    return dg.Definitions(assets, jobs=[dg.define_asset_job(PIPELINE_JOB)], executor=dg.in_process_executor)


def backfill(folder, outscraper):
    place_ids = add_places(outscraper, 10, 500)
    seconds = {}
    for name in ("real", "empty", "single"):
        opened = open_home(write_home(folder / name, place_ids, outscraper, weeks=260, **NO_LIMIT))
        pull(opened)
        weeks = opened.calendar.weeks(opened.calendar.first_week, opened.calendar.week_of(opened.clock()))
        definitions = build_definitions(opened.home.root)
        job = (empty_twin(definitions) if name == "empty" else definitions).resolve_job_def(PIPELINE_JOB)
        if name == "single":
            keys = [partition_key(place_id, week) for place_id in place_ids for week in weeks[-260:]]
            runs = [{"partition_key": key} for key in random.Random(1).sample(keys, 12)]
        else:  # One ranged run per place, as the daemon splits it.
            runs = [{"tags": range_tags([place_id], weeks[-260], weeks[-1])} for place_id in place_ids]
        with open_instance(opened.home) as instance:
            register_places(instance, opened.settings, opened.archive)
            start = time.perf_counter()
            for options in runs:
                job.execute_in_process(QUIET, instance=instance, **options)
        seconds[name] = (time.perf_counter() - start) * (2600 / len(runs) if name == "single" else 1)
    real, empty, single = seconds.values()
    work = "Backfill of 10 places × 260 weeks"
    yield work, "The same graph with empty assets", f"{real / empty:.2f}× the time ({real:.0f} s, {empty:.0f} s)"
    yield work, "One run per partition (12 sampled)", f"{single / real:.0f}× faster ({single:.0f} s)"


def chain(folder, outscraper):
    results = []
    for count in (20, 200):
        home = write_home(folder / str(count), add_places(outscraper, count, 500), outscraper, weeks=52, **NO_LIMIT)
        results.append(measured_cli(home, "run"))
        assert query(home, "select count(*) from reviews_local") == [(count * 500,)]
    (small, _), (large, megabytes) = results
    figure = f"{large / small:.1f}× the time ({large:.0f} s, {small:.0f} s), {megabytes:,.0f} MB"
    yield "First `run` of 100,000 reviews over 200 places", "10,000 over 20", figure


def quiet(folder, outscraper):
    seconds = []
    for weeks in (4, 261):  # The 260th week would be a routine full pull.
        clock = Clock(datetime.now(UTC).replace(microsecond=0) - timedelta(weeks=weeks))
        # Both places end with 760 reviews.
        (place_id,) = add_places(outscraper, 1, 760 - weeks, clock.now - timedelta(hours=1))
        home = write_home(folder / str(weeks), [place_id], outscraper, weeks=weeks + 52, **NO_LIMIT)
        opened = open_home(home, clock)
        for week in range(weeks):
            text = f"{SENTENCES[week % 4]} Week {week}."
            outscraper.places[place_id].append(
                review(place_id, 9000 + week, clock.now - timedelta(minutes=5), text=text)
            )
            pull(opened)
            clock.advance(weeks=1)
        clock.advance(weeks=-1)
        refresh_tables(opened)
        cli(home, "run", "--offline")
        times = []
        for attempt in range(3):
            outscraper.billed.clear()
            times.append(measured_cli(shutil.copytree(home, folder / f"{weeks}-{attempt}"), "run")[0])
        assert outscraper.billed.total() == 10
        seconds.append(statistics.median(times))
    month, years = seconds
    figure = f"{years / month:.2f}× the time ({years:.1f} s, {month:.1f} s)"
    yield "A quiet Friday's `run` for one place after five years of pulls", "After one month", figure


def concurrency(folder, outscraper):
    last_week = Clock(datetime.now(UTC).replace(microsecond=0) - timedelta(weeks=1))
    place_ids = add_places(outscraper, 50, 40, last_week.now - timedelta(hours=1))
    opened = open_home(write_home(folder / "start", place_ids, outscraper, weeks=52, **NO_LIMIT), last_week)
    pull(opened)
    refresh_tables(opened)
    outscraper.delay_seconds = 5
    together = measured_cli(shutil.copytree(folder / "start", folder / "together"), "run")[0]
    in_turn = write_home(folder / "start", place_ids, weeks=52, concurrent_pulls=1, **NO_LIMIT)
    serial = measured_cli(in_turn, "run")[0]
    figure = f"{serial / together:.1f}× faster ({together:.0f} s, {serial:.0f} s)"
    yield "A Friday's `run` for 50 places, with answers that take 5 s", "`concurrent_pulls = 1`", figure


def help_text(folder, outscraper):
    def median(*command):
        return statistics.median(
            timed(lambda: subprocess.run(command, check=True, capture_output=True)) for _ in range(7)
        )

    ours = median(Path(sys.executable).with_name("review-pipeline"), "--help")
    theirs = median(sys.executable, "-c", "import dagster")
    yield "`--help`", '`python -c "import dagster"`', f"{ours / theirs:.2f}× the time ({ours:.2f} s, {theirs:.2f} s)"


BENCHMARKS = {"backfill": backfill, "chain": chain, "quiet": quiet, "concurrency": concurrency, "help": help_text}

if __name__ == "__main__":
    warnings.filterwarnings("ignore", category=dg.BetaWarning)
    print("| Work | Against | Measured |\n|---|---|---|")
    for name in sys.argv[1:] or BENCHMARKS:
        with tempfile.TemporaryDirectory() as folder, FakeOutscraper() as outscraper:
            outscraper.answers_at_once = name != "concurrency"
            for row in BENCHMARKS[name](Path(folder), outscraper):
                print(f"| {' | '.join(row)} |", flush=True)
