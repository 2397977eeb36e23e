import gc
import os
import sys
from contextlib import nullcontext
from datetime import timedelta
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from review_pipeline_tests.support.machine import keep_folders_in_memory, take_long_turns

take_long_turns()
keep_folders_in_memory()
# Or a test that names no home would get the current folder, which may be a real one.
os.environ["REVIEW_PIPELINE_HOME"] = str(Path.home() / "no home")
# The test processes fill the cores, so more threads in NumPy, Arrow and DuckDB (which reads the second) only spin.
os.environ.update(OMP_NUM_THREADS="1", SLURM_CPUS_ON_NODE="1")
gc.set_threshold(100_000)  # The libraries hold millions of objects, and each full collection walks them all.
settings.register_profile(
    "seeded", derandomize=True, deadline=None, max_examples=50, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")

# The first and the last mostly wait for a daemon. Side by side they would leave a core idle.
_SLOW_FILES = (
    *("test_service.py", "test_end_to_end.py", "test_every_count.py", "test_guide_in_browser.py", "test_commands.py"),
    *("test_alerts_and_evidence.py", "test_clients.py", "test_faults.py", "test_health.py", "test_any_order.py"),
    *("test_stored_data.py", "test_contract.py", "test_daemon.py"),
)
_QUICK_FOLDERS = ("archive", "reviews", "text")
# These are about what Dagster stores and shows.
_WITH_ALL_OF_DAGSTER = ("test_internals.py", "test_storages.py", "test_pruning.py", "test_lineage.py")
# These files and folders read, search or prune the descriptions of jobs that Dagster stores with each run.
_WITH_JOB_SNAPSHOTS = {"erasure", "test_s3_erasure.py", "test_extending.py", "test_graph.py", "test_faults.py"}
_FORKING = ("test_guide_in_browser.py", "test_faults.py", "test_whole_home.py")
# These are about what is done with the tables, and not about the runs that fill them.
_OF_READERS = ("app", "cases", "outputs", "replies", "sources")
SHARED = Path(__file__).parents[2] / "shared"


def pytest_configure(config):
    config.addinivalue_line("markers", "round_of(*assets): after the weekly tables, a round runs only these assets")


@pytest.fixture(autouse=True)
def shortened_round(request):
    """The round is half of a small run's work, and many tests are about none of it."""
    marker = request.node.get_closest_marker("round_of")
    if not marker:
        yield
        return
    from review_pipeline_tests.support.homes import rounds_of

    with rounds_of(*marker.args):
        yield


@pytest.fixture(autouse=True, scope="module")
def quick_warehouses(request):
    from review_pipeline_tests.support.quick_duckdb import quick_duckdb

    with nullcontext() if request.path.parent.name == "warehouse" else quick_duckdb():
        yield


@pytest.fixture(autouse=True, scope="module")
def quick_runs(request):
    if "dagster" not in sys.modules or request.path.name in _WITH_ALL_OF_DAGSTER:
        yield
        return
    from review_pipeline_tests.support.homes import without_scores
    from review_pipeline_tests.support.quick_dagster import quick_dagster, without_job_snapshots

    is_about_readers = request.path.parent.name in _OF_READERS
    with (
        quick_dagster(),
        without_scores() if is_about_readers else nullcontext(),
        nullcontext() if _WITH_JOB_SNAPSHOTS & {*request.path.parts[-2:]} else without_job_snapshots(),
    ):
        yield


@pytest.fixture
def samples():
    if not (SHARED / "samples").is_dir():
        pytest.skip("The real sample files are not beside this checkout.")
    return SHARED / "samples"


@pytest.fixture
def outscraper(monkeypatch):
    from review_pipeline_tests.support.fake_outscraper import FakeOutscraper

    monkeypatch.setattr("review_pipeline.sources.outscraper.client.FIRST_PAUSE_SECONDS", 0.01)
    with FakeOutscraper() as fake:
        yield fake


@pytest.fixture
def deploy(tmp_path, outscraper):
    from review_pipeline_tests.support.deployment import Deployment
    from review_pipeline_tests.support.homes import open_home, write_home

    def make(places="AB", clock=None, **settings):
        for place_id in places:
            outscraper.add_place(place_id, 40, clock and clock.now - timedelta(hours=1))
        return Deployment(open_home(write_home(tmp_path, places, outscraper, **settings), clock))

    return make


@pytest.fixture
def receiver(monkeypatch):
    from review_pipeline_tests.support.receiver import listening

    with listening() as server:
        monkeypatch.setenv("REVIEW_PIPELINE_ALERT_URLS", f"{server.url}/a")
        monkeypatch.setenv("REVIEW_PIPELINE_HEARTBEAT_URL", f"http://127.0.0.1:{server.server_port}/beat-secret")
        yield server


@pytest.fixture(scope="session")
def browser():
    """One for each test process: Playwright cannot be started twice in a thread."""
    from review_pipeline_tests.support.browser import chromium

    with chromium() as launched:
        yield launched


@pytest.fixture(scope="session")
def clinic(tmp_path_factory):
    """The eight Fridays of support/clinic.py, by number. They are played once for all the test processes."""
    from review_pipeline_tests.support.clinic import played_once

    own = tmp_path_factory.getbasetemp()
    return played_once((own.parent if "PYTEST_XDIST_WORKER" in os.environ else own) / "clinic")


def pytest_collection_finish():
    gc.freeze()  # What is imported by now stays to the end.


def pytest_collection_modifyitems(items):
    """Long files start first and quick ones last, so that the workers end together."""
    turns = {name: turn for turn, name in enumerate(_SLOW_FILES)}
    items.sort(key=lambda item: (turns.get(item.path.name, len(turns)), item.path.parent.name in _QUICK_FOLDERS))
    # A file stays with one worker. So do all that use Snowflake, whose libraries and stand-in take ten seconds to warm.
    on_snowflake = {item.path for item in items if {"snowflake", "site"} & set(item.fixturenames)}
    for item in items:
        # Those that fork share a worker too, and so the process that they fork from.
        group = "forks" if item.path.name in _FORKING else f"{item.path.parent.name}/{item.path.stem}"
        group = "snowflake" if item.path in on_snowflake else group
        item.add_marker(pytest.mark.xdist_group(group))
