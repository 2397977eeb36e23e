"""Runs deploy/compose.yaml's services as plain processes, and checks that buying once and the budget hold.

python -m benchmarks.server_deployment      (needs Debian's postgresql and python3-swift)

The code server and the app share a home, as under Compose. A command line has one of its own, and shares with them only
PostgreSQL, a fakesnow server and an S3 bucket.
"""

import os
import shutil
import subprocess
import sys
import tempfile
import warnings
from collections import Counter
from contextlib import ExitStack
from pathlib import Path

import dagster as dg
import psutil
import requests
import yaml

from review_pipeline.config.app_address import PUBLIC_URL_VARIABLE
from review_pipeline_tests.support import daemon
from review_pipeline_tests.support.fake_outscraper import FakeOutscraper
from review_pipeline_tests.support.fake_snowflake import FakeSnowflake
from review_pipeline_tests.support.homes import open_home, query, start_cli, write_home
from review_pipeline_tests.support.servers import postgres, s3_server

DEPLOY = Path(__file__).parents[1] / "deploy"
SMALL = [f"P{number}" for number in range(5)]
BUDGET_USD = 2.4


def container(root, name):
    """The folders and variables that the Dockerfile makes."""
    home = write_home(root / name / "home", [*SMALL, "LARGE"], warehouse="snowflake", monthly_budget_usd=BUDGET_USD)
    dagster_home = shutil.copytree(DEPLOY, root / name / "dagster", ignore=shutil.ignore_patterns("home"))
    variables = {
        "DAGSTER_HOME": dagster_home,
        "REVIEW_PIPELINE_DAGSTER_HOME": dagster_home,
        "REVIEW_PIPELINE_HOME": home,
    }
    return {variable: str(path) for variable, path in variables.items()}


def activity(app):
    (page := requests.get(f"{app.url}/activity", headers=app.headers)).raise_for_status()
    return page.text


def main():
    warnings.filterwarnings("ignore", module="fakesnow")
    services = yaml.safe_load((DEPLOY / "compose.yaml").read_text())["services"]
    with ExitStack() as stack:
        root = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        url = stack.enter_context(postgres())
        s3 = stack.enter_context(s3_server())
        outscraper, snowflake = stack.enter_context(FakeOutscraper()), stack.enter_context(FakeSnowflake())
        outscraper.delay_seconds = 2
        for place_id in SMALL:
            outscraper.add_place(place_id, 40)
        outscraper.add_place("LARGE", 2000)
        web = daemon.WebServer(daemon.free_port(), root / "webserver" / "home")
        here = {"0.0.0.0": "127.0.0.1", "3000": str(web.port), "/srv/sockets/code": str(root / "socket")}
        here["8300"] = str(daemon.free_port())
        app = daemon.WebServer(int(here["8300"]), root / "code" / "home")
        os.environ |= {name: here.get(value, value) for name, value in services["code"]["environment"].items()}
        os.environ |= {"DAGSTER_POSTGRES_URL": url, "REVIEW_PIPELINE_LOCK_DATABASE_URL": url}
        of_runs = outscraper.environment | snowflake.environment() | s3.environment
        of_runs |= {"REVIEW_PIPELINE_ARCHIVE_URL": f"s3://{s3.new_bucket()}/reviews"}
        command_line = container(root, "command-line")
        instance = stack.enter_context(dg.DagsterInstance.from_config(command_line["DAGSTER_HOME"]))
        daemon.sleep_through_friday(instance, "review_pipeline")

        for name in ("code", "webserver", "daemon", "app"):
            program, *arguments = (here.get(word, word) for word in services[name]["command"])
            variables = container(root, name) | (of_runs if "env_file" in services[name] else {})
            if name == "app":
                variables |= {"REVIEW_PIPELINE_HOME": str(app.home), PUBLIC_URL_VARIABLE: "https://reviews.example.com"}
            process = subprocess.Popen(
                [Path(sys.executable).with_name(program), *arguments],
                env=os.environ | variables,
                cwd=variables["DAGSTER_HOME"],
                stdout=subprocess.DEVNULL,
                start_new_session=True,
            )
            stack.enter_context(daemon.stopped_afterwards(process))
        web.wait_for_graph()
        assert requests.post(f"{web.url}/graphql", json={"query": "{ version }"}).status_code == 403
        daemon.wait_for(lambda: instance.get_dynamic_partitions("place_id"), "the places")
        daemon.wait_for((app.home / "data" / "app-url").exists, "the app")

        os.environ |= of_runs | command_line
        home = Path(command_line["REVIEW_PIPELINE_HOME"])
        opened = open_home(home)
        weeks = opened.calendar.weeks(opened.calendar.first_week, opened.calendar.week_of(opened.clock()))
        backfill_id = daemon.launch_backfill(web, SMALL, weeks)
        racer = start_cli(home, "run", *SMALL)
        requests.post(f"{app.url}/activity/check", {"usd": 99}, headers=app.headers).raise_for_status()
        print(racer.communicate()[0])
        assert racer.returncode == 0
        daemon.wait_for(lambda: "data-follow" not in activity(app), "the app's check")
        daemon.wait_until_settled(instance, backfill_id, len(SMALL) + 1)
        page = activity(app)
        assert "Last checked" in page and "is down" not in page and "met a problem" not in page, page
        assert not psutil.Process(process.pid).children(), "the app started a Dagster of its own"

        rows = query(home, "select place_id, count(*), count(distinct review_id) as ids from parsed_reviews group by 1")
        # The budget may cut a page just where a list ends. The next is then empty, and is billed as one review.
        ends = {reviews[-1]["review_pagination_id"] for reviews in outscraper.places.values()}
        empty_pages = Counter({each["query"] for each in outscraper.purchases if each.get("lastPaginationId") in ends})
        delivered, stored = outscraper.billed - empty_pages, {place_id: count for place_id, count, _ in rows}
        assert stored == delivered, f"a review was lost or bought twice: {stored} of {delivered}"
        assert all(count == distinct for _, count, distinct in rows)
        spent = outscraper.billed.total() * opened.settings.usd_per_review
        assert BUDGET_USD / 2 < spent <= BUDGET_USD
        assert not list(root.glob("*/home/data/.locks")), "the locks must have been PostgreSQL's"
        print(f"{len(instance.get_runs())} runs succeeded. Each of {delivered.total()} reviews was bought once,")
        print(f"for ${spent:.2f} of a ${BUDGET_USD:.2f} budget: {dict(outscraper.billed)}")


if __name__ == "__main__":
    main()
