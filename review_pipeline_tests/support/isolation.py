"""Keeps a developer's own accounts, addresses and files away from tests and benchmarks."""

import atexit
import os
import shutil
import tempfile
from fnmatch import fnmatchcase
from pathlib import Path

# No proxy is let through, so behind one, download the models first with `make demo`.
_LET_THROUGH = {
    "to start programs": "PATH PYTHONPATH PYTHONHASHSEED PYENV_ROOT LD_LIBRARY_PATH TMPDIR LANG LC_* TERM",
    "to start them on Windows": "SYSTEMROOT WINDIR COMSPEC PATHEXT TEMP TMP PROCESSOR_ARCHITECTURE USERNAME",
    "to download models": "HF_HOME HF_ASSETS_CACHE HF_ENDPOINT HF_HUB_* SSL_CERT_* REQUESTS_CA_BUNDLE CURL_CA_BUNDLE",
    "meant for tests": "CI PYTEST_* LIVE_TEST_* LABELLED_FOLDER",
}
_NO_OUTSIDE_CALLS = {
    "AWS_EC2_METADATA_DISABLED": "true",
    "DAGSTER_DISABLE_TELEMETRY": "1",
    "HF_HUB_DISABLE_IMPLICIT_TOKEN": "1",
    "HF_HUB_DISABLE_TELEMETRY": "1",
    "SNOWFLAKE_DISABLE_PLATFORM_DETECTION": "true",
}
ISOLATED = "TESTS_ARE_ISOLATED"  # Inherited, so that a child process keeps what its test gave it.


def isolate():
    """Call it before importing any library, since some read variables as they load. Returns the variables it found."""
    found = dict(os.environ)
    if ISOLATED in found:
        return found
    patterns = " ".join(_LET_THROUGH.values()).split()
    kept = {name: value for name, value in found.items() if any(fnmatchcase(name, each) for each in patterns)}
    kept.setdefault("HF_HOME", str(Path(found.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "huggingface"))
    # Logins also lie in files: ~/.snowflake, ~/.aws, ~/.netrc, ~/.pgpass.
    empty = tempfile.mkdtemp(prefix="review-pipeline-user-")
    atexit.register(shutil.rmtree, empty, ignore_errors=True)
    os.environ.clear()
    os.environ.update(kept | _NO_OUTSIDE_CALLS | {"HOME": empty, "USERPROFILE": empty, ISOLATED: "1"})
    return found
