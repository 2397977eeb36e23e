import shutil

import pytest

from review_pipeline.assistants import sql_tools
from review_pipeline.config.home import Home
from review_pipeline.warehouse.duckdb_sandbox import run_sealed
from review_pipeline_tests.assistants.asking import connected
from review_pipeline_tests.support.demo_home import copy_of_demo


@pytest.fixture(scope="package")
def demo(tmp_path_factory):
    """Shared, so a test that changes it takes `copy`."""
    return copy_of_demo(tmp_path_factory)


@pytest.fixture
def copy(demo, tmp_path):
    return shutil.copytree(demo, tmp_path / "home", ignore=shutil.ignore_patterns("dagster", "reports"))


@pytest.fixture(scope="package")
def assistant(demo):
    with connected(Home(demo)) as client:
        yield client


@pytest.fixture
def sql_in_this_process(monkeypatch):
    """The same sealed DuckDB, without the cost of starting a process for each query."""
    monkeypatch.setattr(sql_tools, "run_in_sandbox", run_sealed)
