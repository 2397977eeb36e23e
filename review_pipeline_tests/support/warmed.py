"""Importing this runs one small round, so that a forked process finds every library loaded and template compiled."""

import gc
import tempfile
from pathlib import Path

import apprise

from review_pipeline_tests.support.fake_outscraper import make_reviews
from review_pipeline_tests.support.homes import Clock, cli, write_answer, write_home

apprise.Apprise("json://127.0.0.1")  # Loads its plugins, and sends nothing.
with tempfile.TemporaryDirectory() as folder:
    home = write_home(Path(folder), weeks=1)
    cli(home, "import", write_answer(home / "export.json", "A", make_reviews("A", 3, Clock().now)))
gc.collect()  # Closes the databases, whose threads a fork would lack.
gc.freeze()
