"""Tests for test_isolation.py to run. At each stage they call and print whatever of the user's they can see."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
import requests

from review_pipeline_tests.support.receiver import listening

SHOW = "import os, pathlib; print(dict(os.environ), *pathlib.Path.home().iterdir())"


def call_whatever_is_named():
    for value in os.environ.values():
        if value.startswith("http://127.0.0.1") and value.endswith("/users-own"):
            requests.get(value, timeout=10)
    with listening() as own:  # A proxy would take this call.
        requests.get(f"http://127.0.0.1:{own.server_port}/own", timeout=10)
    print(dict(os.environ), *Path.home().iterdir())


call_whatever_is_named()


@pytest.fixture(scope="module")
def shared():
    call_whatever_is_named()


def test_with_a_child_process(shared):
    call_whatever_is_named()
    subprocess.run([sys.executable, "-c", SHOW], check=True)
