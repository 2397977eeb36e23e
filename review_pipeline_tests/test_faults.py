"""A quick subset of benchmarks/kill_points.py, and the other faults that a run must recover from."""

import os
import random
import shutil
import signal
import subprocess
import sys
import time

import pytest

from review_pipeline_tests.support.fake_outscraper import FakeOutscraper
from review_pipeline_tests.support.homes import cli, start_cli
from review_pipeline_tests.support.kill_points import Scenario, outcome, pull_files

pytestmark = pytest.mark.skipif(os.name == "nt", reason="Needs POSIX signals and limits.")


@pytest.fixture(scope="module")
def scenario(tmp_path_factory):
    with FakeOutscraper() as outscraper:
        yield Scenario(tmp_path_factory.mktemp("faults"), outscraper)


@pytest.mark.parametrize(
    ("moment", "bought_again"),
    [("after a purchase", 1), ("before collecting", 0), ("after the rows of an open write", 0)],
)
def test_a_killed_run_is_made_good_by_the_next(scenario, moment, bought_again):
    points = [number for number, name in enumerate(scenario.moments, start=1) if name == moment]
    assert scenario.kill_and_recover(random.Random(7).choice(points)) == bought_again


def assert_next_run_recovers(scenario, home):
    cli(home, "run")
    assert outcome(home) == scenario.expected
    assert len(scenario.outscraper.purchases) == scenario.purchase_count


def test_a_disk_that_takes_no_large_file_loses_no_paid_answer(scenario):
    import resource

    home = scenario.new_home("full")
    process = start_cli(home, "run", preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (3000, 3000)))
    output, _ = process.communicate(timeout=300)
    assert process.returncode == 1
    assert "Free some space" in output
    assert "Traceback" not in output
    assert scenario.outscraper.purchases
    assert_next_run_recovers(scenario, home)


def test_a_database_held_open_is_named_and_the_weeks_pull_is_still_made(scenario, monkeypatch):
    monkeypatch.setattr("review_pipeline.warehouse.duckdb_turns._PATIENCE_SECONDS", 0.1)
    home = scenario.new_home("held")
    code = "import duckdb, sys; held = duckdb.connect(sys.argv[1], read_only=True); print(flush=True); sys.stdin.read()"
    command = [sys.executable, "-c", code, home / "data" / "reviews.duckdb"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        holder.stdout.readline()
        assert "Another program has" in cli(home, "run", fails=True).stderr
    assert len(pull_files(home)) > len(pull_files(scenario.start))
    assert_next_run_recovers(scenario, home)


def test_a_damaged_pull_is_repaired_and_not_bought_again(scenario):
    home = scenario.new_home("damaged")
    ((path, content),) = pull_files(home).items()
    path.write_bytes(content.replace(b"Friendly", b"Fiendish"))
    assert_next_run_recovers(scenario, home)
    assert path.read_bytes() == content


def test_ctrl_c_while_waiting_for_an_answer_keeps_the_request(scenario, monkeypatch):
    home = scenario.new_home("interrupted")
    monkeypatch.setattr(scenario.outscraper, "holds_results", True)
    scenario.outscraper.calls.clear()
    process = start_cli(home, "run", preexec_fn=lambda: signal.signal(signal.SIGINT, signal.default_int_handler))
    while len(scenario.outscraper.calls) < 2 and process.poll() is None:
        time.sleep(0.05)
    process.send_signal(signal.SIGINT)
    assert "Traceback" not in process.communicate(timeout=60)[0]
    scenario.outscraper.holds_results = False
    assert_next_run_recovers(scenario, home)


def test_a_damaged_run_history_is_named_and_loses_nothing(scenario):
    home = scenario.new_home("history")
    history = home / "data" / "dagster" / "history"
    shutil.rmtree(history)
    history.mkdir()
    (history / "runs.db").write_bytes(b"not a database" * 100)
    assert "move it away" in cli(home, "run", fails=True).stderr
    history.rename(home / "away")
    assert_next_run_recovers(scenario, home)
