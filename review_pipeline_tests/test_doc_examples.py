"""The manual's files, queries and steps, given to what would read them. Python and dbt: see defs/ and outputs/."""

import csv
import itertools
import json
import re
import tomllib

import pytest
from dotenv import dotenv_values

from review_pipeline.config.home import Home
from review_pipeline.outputs.messages.addresses import parse_addresses
from review_pipeline.text.keywords.matcher import load_keywords
from review_pipeline.text.lists.aspects import load_aspects
from review_pipeline.text.lists.people import load_people
from review_pipeline.text.replies.templates import load_templates
from review_pipeline_tests.support.demo_home import copy_of_demo
from review_pipeline_tests.support.deployment import Deployment
from review_pipeline_tests.support.homes import cli, open_home, query, write_home
from review_pipeline_tests.support.manual import commands, example, examples
from review_pipeline_tests.support.snowflake_fixtures import home_with, snowflake  # noqa: F401

GUIDE = "data-teams.md"
IDS = [f"ChIJ{letter * 23}" for letter in "abc"]


def with_ids(text):
    """The manual writes ChIJ… where the reader puts an id."""
    ids = itertools.cycle(IDS)
    return re.sub("ChIJ…", lambda _: next(ids), text)


def table_in(output):
    return list(csv.DictReader(output.splitlines()))


@pytest.mark.parametrize(
    ("heading", "load"),
    [("keyword,", load_keywords), ("aspect,", load_aspects), ("person,", load_people), (",reply", load_templates)],
)
def test_each_row_of_a_list_is_read(heading, load, tmp_path):
    (file := tmp_path / "list.csv").write_text(text := example("csv", heading), "utf-8")
    assert len(load(file)) == len(table_in(text))


def test_the_settings_are_read(tmp_path):
    home = Home(tmp_path)
    for text in examples("toml"):
        home.settings_file.write_text(with_ids(text), "utf-8")
        written, settings = tomllib.loads(text), home.reread().settings
        assert len(settings.places) == len(written.get("places", []))
        assert [each.name for each in settings.group_entries] == [each["name"] for each in written.get("groups", [])]


def test_the_addresses_are_read_and_nothing_is_sent(tmp_path):
    (file := tmp_path / ".env").write_text(example("sh", "REVIEW_PIPELINE_ALERT_URLS="), "utf-8")
    assert Home(tmp_path).settings
    for name, urls in dotenv_values(file).items():
        assert len(parse_addresses(Home(tmp_path).environment[name]).channels) == urls.count("://")


@pytest.mark.round_of("report", "place_competitors")
def test_the_data_teams_steps_lead_from_a_list_of_places_to_their_figures(tmp_path, outscraper, monkeypatch):
    for place_id in IDS:
        outscraper.add_place(place_id, 5)
    monkeypatch.chdir(write_home(tmp_path, outscraper=outscraper, weeks=1))
    (tmp_path / "places.csv").write_text(with_ids(example("csv", "place_id", GUIDE)), "utf-8")
    steps = [each for block in examples("sh", page=GUIDE) if block.startswith("review-") for each in commands(block)]
    said = {" ".join(step[:2]).split("\n")[0].strip(): cli(tmp_path, *step).stdout for step in steps}
    counts = {row["group_name"]: int(row["reviews"]) for row in table_in(said["sql"])}
    assert counts == {"Acme": 10, "North": 5, "South": 5}  # The competitor is in two of them, and is not counted.
    assert json.loads(said["status --json"])["is_fine"]
    assert (tmp_path / "reports/index.html").exists() and list(tmp_path.glob("exports/**/reviews_local.parquet"))


def test_the_dictionarys_query_counts_each_current_review_once(tmp_path_factory):
    demo = copy_of_demo(tmp_path_factory)
    rows = table_in(cli(demo, "sql", example("sql", page="tables.md")).stdout)
    current = "select version_id from reviews_local where status <> 'removed'"
    [(expected,)] = query(demo, f"select count(*) from review_aspects where version_id in ({current})")
    assert sum(int(row["reviews"]) for row in rows) == expected > 0


def test_snowflakes_query_unpacks_a_pull(tmp_path, outscraper, snowflake):  # noqa: F811
    outscraper.add_place("A", 5)
    home_with(write_home(tmp_path, "A", weeks=1), snowflake.environment() | outscraper.environment)
    opened = open_home(tmp_path)
    assert Deployment(opened).backfill("A", only="raw_pulls").success
    stars = [int(row["stars"]) for row in table_in(cli(tmp_path, "sql", example("sql", "FLATTEN")).stdout.lower())]
    assert sorted(stars) == sorted(each["review_rating"] for each in outscraper.places["A"])
