"""The pipeline's speed, as ratios within one run. The scorer is off, and Outscraper is a loopback stand-in.

python -m benchmarks.pipeline_speed [backfill] [chain] [years] [requests] [concurrency] [help]

The aged places began with 500 reviews and gained one a week. None is due its routine full pull on the measured Friday.
"""

import io
import os
import random
import shutil
import statistics
import subprocess
import sys
import tarfile
import tempfile
import time
import warnings
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import NamedTuple

import dagster as dg

from benchmarks import USERS_VARIABLES
from benchmarks.aged_home import NO_LIMIT, add_places, age_home, post_one_each
from review_pipeline.defs.graph import build_definitions
from review_pipeline.defs.partitions import partition_key, range_tags, register_places
from review_pipeline.defs.runs import PIPELINE_JOB
from review_pipeline.local.instance import open_instance
from review_pipeline_tests.support.fake_outscraper import FakeOutscraper
from review_pipeline_tests.support.homes import (
    QUIET,
    Clock,
    open_home,
    pull,
    query,
    refresh_tables,
    write_home,
)
from review_pipeline_tests.support.servers import s3_server

RELEASED = "51c8dbb"
MONTH, YEARS = 4, 261


def timed(work):
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


class Usage(NamedTuple):
    seconds: float
    cpu_seconds: float
    megabytes: float


def measured(*command, **options):
    """Of a process of its own."""
    start = time.perf_counter()
    with tempfile.TemporaryFile("w+") as said:
        process = subprocess.Popen([sys.executable, *map(str, command)], stdout=said, stderr=said, **options)
        _, status, usage = os.wait4(process.pid, 0)
        said.seek(0)
        assert status == 0, said.read()
    return Usage(time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)


def measured_cli(home, *arguments, **options):
    return measured("-m", "review_pipeline", "--home", home, *arguments, **options)


def median_cpu(measure, times=5):
    return statistics.median(measure().cpu_seconds for _ in range(times))


def ratio(ours, theirs, unit="the CPU", digits=1):
    return f"{ours / theirs:.2f}× {unit} ({ours:,.{digits}f} s, {theirs:,.{digits}f} s)"


def idle_row(home, size):
    def files():
        return {path: path.stat().st_mtime_ns for path in home.rglob("*")}

    before = files()
    ours = median_cpu(lambda: measured_cli(home, "run", "--if-due"))
    stored = len(files().items() - before.items())
    figure = f"{ratio(ours, median_cpu(lambda: measured('-c', 'import dagster')), digits=2)}; {stored} files changed"
    return f"`run --if-due` with nothing due, {size}", '`python -c "import dagster"`', figure


def numbered(count):
    return [f"P{number:04}" for number in range(count)]


def backfill(folder, outscraper):
    place_ids = add_places(outscraper, numbered(10), 500)
    seconds = {}
    for name in ("real", "single"):
        opened = open_home(write_home(folder / name, place_ids, outscraper, weeks=260, **NO_LIMIT))
        pull(opened)
        weeks = opened.calendar.weeks(opened.calendar.first_week, opened.calendar.week_of(opened.clock()))
        job = build_definitions(opened.home.root).resolve_job_def(PIPELINE_JOB)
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
    real, single = seconds.values()
    work = "Backfill of 10 places × 260 weeks"
    yield work, "One run per partition (12 sampled)", f"{single / real:.0f}× faster ({real:.0f} s, {single:.0f} s)"


def chain(folder, outscraper):
    usages = []
    for count in (200, 1000):
        place_ids = add_places(outscraper, numbered(count), 500)
        home = write_home(folder / str(count), place_ids, outscraper, weeks=52, **NO_LIMIT)
        usages.append(measured_cli(home, "run"))
        assert query(home, "select count(*) from reviews_local") == [(count * 500,)]
    small, large = usages
    figure = f"{ratio(large.seconds, small.seconds, 'the time', 0)}, {large.megabytes:,.0f} MB"
    yield "First load of 1,000 places × 500 reviews", "200 places", figure
    yield idle_row(home, "1,000 places")


def friday(home, outscraper, copy, **options):
    """In a copy, so that the home's Friday stays due."""
    shutil.copytree(home, copy, ignore=shutil.ignore_patterns("archive"))
    shutil.copytree(home / "data/archive", copy / "data/archive", copy_function=os.link)
    outscraper.billed.clear()
    usage = measured_cli(copy, "run", **options)
    assert set(outscraper.billed.values()) == {10}
    return usage


def years(folder, outscraper):
    """The same places at two ages: each began with 500 reviews, and has gained one a week."""
    status, quiet, busy = {}, {}, {}
    for weeks in (MONTH, YEARS):
        home = age_home(folder / str(weeks), outscraper, places=50, weeks=weeks, first_size=500)
        if weeks == YEARS:
            released = released_friday(home, outscraper, folder)
        rebuild = measured_cli(home, "run", "--offline")
        quiet[weeks] = friday(home, outscraper, pulled := folder / f"{weeks} quiet").cpu_seconds
        status[weeks] = median_cpu(lambda: measured_cli(pulled, "status"))
        post_one_each(outscraper, home)
        busy[weeks] = friday(home, outscraper, folder / f"{weeks} busy").cpu_seconds
    yield idle_row(pulled, "50 places after five years")
    yield "`status` for 50 places after five years", "After one month", ratio(status[YEARS], status[MONTH], digits=2)
    yield "Their Friday, with no new review", "After one month", ratio(quiet[YEARS], quiet[MONTH])
    yield "That Friday", f"The same at {RELEASED}", f"{released / quiet[YEARS]:.1f}× faster ({released:.0f} s)"
    yield "Their Friday, with a new review at each", "After one month", ratio(busy[YEARS], busy[MONTH])
    yield "Their rebuild", "", f"{rebuild.megabytes:,.0f} MB ({rebuild.cpu_seconds:.0f} s)"


def released_friday(home, outscraper, folder):
    """CPU seconds. That release builds its own tables first, from an archive that holds nothing it cannot read."""
    code, old_home = folder / "released code", folder / "released home"
    packed = subprocess.run(["git", "archive", RELEASED, "review_pipeline"], check=True, capture_output=True).stdout
    with tarfile.open(fileobj=io.BytesIO(packed)) as files:
        files.extractall(code, filter="data")
    pip = [sys.executable, "-m", "pip", "install", "--quiet", "--no-deps", "--target", code, "icu4py"]
    subprocess.run(pip, check=True, env=USERS_VARIABLES)  # The one package that only that release needs.
    shutil.copytree(home, old_home, ignore=shutil.ignore_patterns("format.json", "cache", "*.csv", "*.needs"))
    options = {"cwd": code, "env": os.environ | {"PYTHONPATH": str(code)}}
    measured_cli(old_home, "run", "--offline", **options)
    outscraper.billed.clear()
    usage = measured_cli(old_home, "run", **options)
    print(f"{RELEASED} bought {outscraper.billed.total():,} reviews.", file=sys.stderr)
    shutil.rmtree(old_home)
    return usage.cpu_seconds


def store_requests(folder, outscraper):
    counts = []
    with s3_server() as s3:
        for weeks in (MONTH, YEARS):
            home, bucket = (
                age_home(folder / str(weeks), outscraper, places=3, weeks=weeks, first_size=100),
                s3.new_bucket(),
            )
            s3.files.put(f"{home}/data/archive/", f"{bucket}/archive", recursive=True)
            shutil.rmtree(home / "data")
            variables = os.environ | s3.environment | {"REVIEW_PIPELINE_ARCHIVE_URL": f"s3://{bucket}/archive"}
            measured_cli(home, "run", "--offline", env=variables)
            outscraper.billed.clear()
            with s3.counting() as requests:
                measured_cli(home, "run", env=variables)
            assert outscraper.billed.total() == 30
            counts.append(len(requests))
        idle = median_cpu(lambda: measured_cli(home, "run", "--if-due", env=variables))
    month, aged = counts
    figure = f"{aged / month:.2f}× ({aged:,}, {month:,})"
    yield "Requests to S3 on a quiet Friday, for 3 places after five years", "After one month", figure
    figure = ratio(idle, median_cpu(lambda: measured("-c", "import dagster")), digits=2)
    yield "`run --if-due` with nothing due, on S3", '`python -c "import dagster"`', figure


def concurrency(folder, outscraper):
    last_week = Clock(datetime.now(UTC).replace(microsecond=0) - timedelta(weeks=1))
    place_ids = add_places(outscraper, numbered(50), 40, last_week.now - timedelta(hours=1))
    opened = open_home(write_home(folder / "start", place_ids, outscraper, weeks=52, **NO_LIMIT), last_week)
    pull(opened)
    refresh_tables(opened)
    outscraper.delay_seconds = 5
    together = measured_cli(shutil.copytree(folder / "start", folder / "together"), "run").seconds
    in_turn = write_home(folder / "start", place_ids, weeks=52, concurrent_pulls=1, **NO_LIMIT)
    serial = measured_cli(in_turn, "run").seconds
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


BENCHMARKS = {
    "backfill": backfill,
    "chain": chain,
    "years": years,
    "requests": store_requests,
    "concurrency": concurrency,
    "help": help_text,
}

if __name__ == "__main__":
    warnings.filterwarnings("ignore", category=dg.BetaWarning)
    print("| Work | Against | Measured |\n|---|---|---|")
    for name in sys.argv[1:] or BENCHMARKS:
        with tempfile.TemporaryDirectory() as folder, FakeOutscraper() as outscraper:
            outscraper.answers_at_once = name != "concurrency"
            for row in BENCHMARKS[name](Path(folder), outscraper):
                print(f"| {' | '.join(row)} |", flush=True)
