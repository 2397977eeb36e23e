"""Homes for tests, and ways to drive and compare them."""

import json
import os
import subprocess
import sys
from datetime import UTC, date, datetime, timedelta

import tomlkit
from click.testing import CliRunner

from review_pipeline.cli.main import main
from review_pipeline.home import Home
from review_pipeline.pipeline.workspace import Workspace
from review_pipeline.sources.outscraper.pulling import pull_places
from review_pipeline.warehouse import tables
from review_pipeline.warehouse.schema import to_rows
from review_pipeline_tests.support.fake_outscraper import place_element

DERIVED = tuple(table for table in tables.PUBLIC if table not in (tables.PLACE_INSIGHTS, tables.KEY_PHRASES))


class Clock:
    def __init__(self, now=datetime(2026, 3, 6, 23, 0, 5, tzinfo=UTC)):  # A Friday, just after 15:00 Pacific.
        self.now = now

    def __call__(self):
        return self.now

    def advance(self, **duration):
        self.now += timedelta(**duration)


def write_home(folder, places=(), outscraper=None, weeks=3, **settings):
    """Few weeks and no scorer unless asked for, since both take time."""
    values = {"scorer": "off", "start_date": date.today() - timedelta(weeks=weeks)} | settings
    entries = [place if isinstance(place, dict) else {"place_id": place} for place in places]
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "review_pipeline.toml").write_text(tomlkit.dumps(values | ({"places": entries} if entries else {})))
    if outscraper:
        (folder / ".env").write_text("".join(f"{name}={value}\n" for name, value in outscraper.environment.items()))
    return folder


def open_home(folder, clock=None):
    return Workspace.create(Home(folder), clock) if clock else Workspace.create(Home(folder))


def pull(workspace, *place_ids, full=False):
    return pull_places(workspace, place_ids or list(workspace.settings.tracked), full=full)


def write_answer(path, place_id, reviews):
    path.write_text(json.dumps({"status": "Success", "data": [place_element(place_id, reviews)]}))
    return path


def cli(home, *arguments, fails=False):
    result = CliRunner().invoke(main, ["--home", str(home), *map(str, arguments)], catch_exceptions=False)
    assert (result.exit_code != 0) == fails, result.output
    assert "Traceback" not in result.output
    assert "fault in review-pipeline" not in result.output
    return result


def start_cli(home, *arguments, module="review_pipeline", **options):
    command = [sys.executable, "-m", module, "--home", str(home), *map(str, arguments)]
    environment = os.environ | options.pop("env", {})
    defaults = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    return subprocess.Popen(command, env=environment, **defaults | options)


def query(home, sql):
    return [tuple(row.values()) for row in to_rows(Workspace(Home(home)).warehouse.query(sql))]


def contents(home, which=DERIVED):
    warehouse = Workspace(Home(home)).warehouse
    return {table.name: to_rows(warehouse.read(table).sort_values(list(table.key))) for table in which}
