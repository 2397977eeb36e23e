import os
import subprocess
import sys
from pathlib import Path

import pytest

from review_pipeline_tests.support.isolation import ISOLATED
from review_pipeline_tests.support.receiver import listening

ADDRESSES = (
    "OUTSCRAPER_API_URL REVIEW_PIPELINE_ALERT_URLS REVIEW_PIPELINE_HEARTBEAT_URL REVIEW_PIPELINE_ARCHIVE_URL "
    "AWS_ENDPOINT_URL HTTP_PROXY http_proxy ALL_PROXY NOT_YET_THOUGHT_OF"
)
SECRETS = "OUTSCRAPER_API_KEY AWS_SECRET_ACCESS_KEY SNOWFLAKE_PASSWORD PGPASSWORD HF_TOKEN"
FOLDERS = "REVIEW_PIPELINE_HOME DAGSTER_HOME SNOWFLAKE_HOME XDG_CONFIG_HOME"
PYTEST = ("-m", "pytest", "-s", "-p", "no:cacheprovider", "review_pipeline_tests/support/bystander.py")
BENCHMARK = ("-c", "import benchmarks, os; print(dict(os.environ), os.listdir(os.environ['HOME']))")


def run_as_user(folder, arguments, **more):
    """Returns what the process printed, and the calls that reached the user's services."""
    (folder / ".users-own-login").touch()
    with listening() as services:
        variables = {
            **{name: value for name, value in os.environ.items() if name != ISOLATED},
            **dict.fromkeys(ADDRESSES.split(), f"http://127.0.0.1:{services.server_port}/users-own"),
            **dict.fromkeys(SECRETS.split(), "users-own"),
            **dict.fromkeys(FOLDERS.split(), str(folder / "users-own")),
            "HOME": str(folder),
            "HF_HUB_ETAG_TIMEOUT": "4242",
            **more,
        }
        ended = subprocess.run(
            [sys.executable, *arguments], env=variables, cwd=Path(__file__).parents[1], capture_output=True, text=True
        )
    assert ended.returncode == 0, ended.stdout + ended.stderr
    return ended.stdout, services.beats


@pytest.mark.parametrize(("arguments", "stages"), [(PYTEST, 4), (BENCHMARK, 1)], ids=["tests", "benchmarks"])
def test_nothing_of_the_users_gets_through_but_what_downloads_need(tmp_path, arguments, stages):
    printed, calls = run_as_user(tmp_path, arguments)
    assert not calls
    assert "users-own" not in printed
    assert printed.count("'HF_HUB_ETAG_TIMEOUT': '4242'") == stages


def test_without_isolation_the_same_tests_do_reach_the_users_services(tmp_path):
    printed, calls = run_as_user(tmp_path, PYTEST, **{ISOLATED: "1"})
    assert calls
    assert ".users-own-login" in printed
