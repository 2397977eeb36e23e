"""Homes for tests, and ways to drive and compare them."""

import json
import os
import subprocess
import sys
from dataclasses import replace
from datetime import UTC, date, datetime, timedelta
from functools import lru_cache
from unittest import mock

import dagster as dg
import tomlkit
from click.testing import CliRunner

from review_pipeline.actions import imports
from review_pipeline.actions.new_home import prepare_home
from review_pipeline.archive.budget import Budget
from review_pipeline.archive.opening import open_mirror, open_warehouse
from review_pipeline.archive.pulls import known_places, read_pull
from review_pipeline.archive.replays import family_stamps
from review_pipeline.cli.main import main
from review_pipeline.config.home import Home
from review_pipeline.defs.automation.work import WEEKLY_ASSETS, CatchUp
from review_pipeline.defs.graph import build_definitions
from review_pipeline.defs.layout import Layout
from review_pipeline.defs.runs import REPORT_JOB
from review_pipeline.ingest.pulling import Puller
from review_pipeline.local.instance import open_instance
from review_pipeline.local.rounds import Troubles, update_tables
from review_pipeline.local.supervisor import _built_into_definitions
from review_pipeline.outputs.report.build import build_report
from review_pipeline.queries.health import read_health
from review_pipeline.queries.view import View
from review_pipeline.sources.files.exports import read_export
from review_pipeline.text.reader import TextReader
from review_pipeline.warehouse import tables
from review_pipeline.warehouse.schema import to_rows
from review_pipeline_tests.support.fake_outscraper import place_element

DERIVED = tuple(table for table in tables.PUBLIC if table.name in WEEKLY_ASSETS)
INSIGHTS = ("place_insights", "key_phrases", "place_months")
ROUND_TABLES = tuple(table.name for table in tables.PUBLIC if table.name not in WEEKLY_ASSETS)
QUIET = {"loggers": {"console": {"config": {"log_level": "CRITICAL"}}}}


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


class Opened:
    """A home with its services."""

    def __init__(self, home):
        self.home, self.settings, self.clock, self.calendar = home, home.settings, home.clock, home.settings.calendar
        self.mirror = open_mirror(home)
        self.archive, self.warehouse, self.locks = self.mirror.archive, self.mirror.warehouse, self.mirror.archive.locks
        self.budget, self.reader = Budget(home, self.archive), TextReader(home, self.archive, self.warehouse)

    @property
    def view(self):
        return View.whole(self.home, self.mirror)

    def running(self):
        """Runs of the graph make a `Home` of their own, which must tell the same time."""
        return mock.patch("review_pipeline.config.home.utc_now", self.clock)


def open_home(folder, clock=None):
    return Opened(prepare_home(Home(folder, clock) if clock else Home(folder)))


def pull(opened, *place_ids, **options):
    return Puller(opened.home, opened.mirror).pull(place_ids or list(opened.settings.tracked), **options)


def import_file(opened, path, **options):
    export = read_export(path.read_bytes(), path.name, **{"now": opened.clock()} | options)
    return imports.archive_files(opened.archive, [export], opened.clock())


def pulls_of(archive, place_id):
    return [read_pull(archive, path) for path in family_stamps(archive, place_id)]


def kept_definitions(root):
    """Kept between runs for as long as the daemon would keep them, since building them is a tenth of a small run."""
    return _definitions(root, _built_into_definitions(Home(root)))


@lru_cache(maxsize=2)
def _definitions(root, built_in):
    return build_definitions(root)


def refresh_tables(opened, *of_round):
    """Through the real graph, as the command line does; then the named assets of the report's job."""
    opened.mirror.reconcile()
    with opened.running(), open_instance(opened.home) as instance:
        definitions = kept_definitions(opened.home.root)
        troubles = Troubles()
        update_tables(
            definitions, CatchUp(Layout(opened.home, ()), instance, opened.mirror, opened.reader), None, troubles
        )
        errors = troubles.errors
        assert not [error for error in errors if "fault in review-pipeline" in error]
        if of_round:
            job, selection = definitions.resolve_job_def(REPORT_JOB), list(map(dg.AssetKey, of_round))
            job.execute_in_process(QUIET, instance=instance, asset_selection=selection)
    return errors


def rounds_of(*names):
    """Meanwhile the command line and the sensor end a round with these assets, and a cheap one so that it has any."""
    whole = CatchUp.report_request

    def shortened(catch_up, **options):
        request, wanted = whole(catch_up, **options), catch_up.layout.keys("place_groups", *names)
        selection = [key for key in wanted if key in (request.asset_selection or wanted)]
        return request.with_replaced_attrs(asset_selection=selection)

    return mock.patch.object(CatchUp, "report_request", shortened)


def without_scores():
    """Meanwhile the weekly runs leave out the three assets that have nothing to do if no scorer was ever on."""
    whole, of_scorer = CatchUp._work_for, {"review_sentiment", "review_aspects", "mention_labels"}

    def shortened(catch_up, state):
        work, warehouse = whole(catch_up, state), catch_up.mirror.warehouse
        if not work or catch_up.reader.is_scoring or warehouse.select("SELECT 1 FROM text_results LIMIT 1"):
            return work
        return replace(work, assets=work.assets - of_scorer) if work.assets - of_scorer else None

    return mock.patch.object(CatchUp, "_work_for", shortened)


def health_of(opened):
    return read_health(opened.home, opened.archive, known_places(opened.settings, opened.archive))


def report_of(opened, group=None, **filters):
    return build_report(opened.view.of_group(group), health_of(opened), **filters)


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
    return [tuple(row.values()) for row in to_rows(open_warehouse(Home(home)).query(sql))]


def contents(home, which=DERIVED):
    warehouse = open_warehouse(Home(home))
    with warehouse.at_work():
        return {table.name: to_rows(warehouse.read(table).sort_values(list(table.key))) for table in which}
