"""The manual's files, queries and steps, given to what would read them. Python and dbt: see defs/ and outputs/."""

import csv
import itertools
import json
import os
import re
import shlex
import subprocess
import tomllib
import zipfile
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest
from dotenv import dotenv_values
from mcp.server import MCPServer

from review_pipeline.config.home import Home
from review_pipeline.outputs.messages.addresses import parse_addresses
from review_pipeline.sources.files.known_places import Target
from review_pipeline.text.keywords.matcher import load_keywords
from review_pipeline.text.lists.aspects import load_aspects
from review_pipeline.text.lists.people import load_people
from review_pipeline.text.replies.templates import load_templates
from review_pipeline_tests.assistants.asking import connected
from review_pipeline_tests.support import export_files
from review_pipeline_tests.support.demo_home import copy_of_demo
from review_pipeline_tests.support.homes import Clock, cli, import_file, open_home, pull, query, write_home
from review_pipeline_tests.support.manual import DOCS, commands, example, examples, fenced
from review_pipeline_tests.support.snowflake_fixtures import snowflake  # noqa: F401

GUIDE = "data-teams.md"
IDS = [f"ChIJ{letter * 23}" for letter in "abc"]
LISTS = {"keyword,": load_keywords, "aspect,": load_aspects, "person,": load_people, ",reply": load_templates}
SETTINGS, ADDRESSES = examples("toml"), example("sh", "REVIEW_PIPELINE_ALERT_URLS=")
PLACES, DICTIONARY_QUERY = example("csv", "place_id", GUIDE), example("sql", page="tables.md")
FIRST_STEPS = [block for block in examples("sh", page=GUIDE) if block.startswith("review-")]
NEW_HOME = example("sh", "mkdir ~/reviews")
SHELL_LINES = {
    page: example("sh", "review-pipeline " + word, f"{page}.md")
    for page, word in {
        "import": "import",
        "cases": "case",
        "report": "report",
        "sign-in": "users",
        "assistants": "mcp",
        "owners-guide": "doctor",
    }.items()
}
SNOWFLAKE_KEY, SNOWFLAKE_LOGIN, SNOWFLAKE_STEPS = examples("sh", page="snowflake.md")
SNOWFLAKE_QUERY = example("sql", "FLATTEN")
# Each of the following is words that one example holds.
RUN_ELSEWHERE = {
    "import read_table": "defs/test_extending.py",
    "import build_definitions": "defs/test_extending.py",
    "SITE = ": "sites/test_pulling.py",
    "dbt build": "outputs/test_dbt_example.py",
    "/graphql": "defs/test_service.py",
}
NOT_RUN = {
    "They install from the internet": (
        *("make demo", "python3 -m venv .venv", "install.ps1", "install.sh", "--python cpython", "--python 3.13"),
        "hf download",
    ),
    "They need a desktop or the system's timer": ("Reviews.bat", "Reviews.command", "crontab", "ScheduledTask"),
    "They need systemd, Docker or Kubernetes": ("systemctl", "docker compose", "helm install"),
    "The stand-in for Snowflake has no roles": ("USE ROLE ACCOUNTADMIN", "CREATE ROLE review_analyst"),
}


def with_ids(text):
    """The manual writes ChIJ… where the reader puts an id."""
    ids = itertools.cycle(IDS)
    return re.sub("ChIJ…", lambda _: next(ids), text)


def table_in(output):
    return list(csv.DictReader(output.splitlines()))


def test_every_example_is_run_or_has_a_reason_not_to_be():
    blocks = [block for page in ("*.md", "../*.md") for _, block in fenced(page)]
    known = [*SETTINGS, ADDRESSES, PLACES, DICTIONARY_QUERY, NEW_HOME, *FIRST_STEPS, *SHELL_LINES.values()]
    known += [SNOWFLAKE_KEY, SNOWFLAKE_LOGIN, SNOWFLAKE_STEPS, SNOWFLAKE_QUERY]
    known += [example("csv", heading) for heading in LISTS]
    for words in itertools.chain(RUN_ELSEWHERE, *NOT_RUN.values()):
        holding = [block for block in blocks if words in block]
        assert len(holding) == 1, words
        known += holding
    assert [block for block in blocks if block not in known] == []
    assert all("support.manual" in (Path(__file__).parent / test).read_text("utf-8") for test in RUN_ELSEWHERE.values())


@pytest.mark.parametrize(("heading", "load"), LISTS.items())
def test_each_row_of_a_list_is_read(heading, load, tmp_path):
    (file := tmp_path / "list.csv").write_text(text := example("csv", heading), "utf-8")
    assert len(load(file)) == len(table_in(text))


def test_the_settings_are_read(tmp_path):
    home = Home(tmp_path)
    for text in SETTINGS:
        home.settings_file.write_text(with_ids(text), "utf-8")
        written, settings = tomllib.loads(text), home.reread().settings
        assert len(settings.places) == len(written.get("places", []))
        assert [each.name for each in settings.group_entries] == [each["name"] for each in written.get("groups", [])]


def test_the_addresses_are_read_and_nothing_is_sent(tmp_path):
    (file := tmp_path / ".env").write_text(ADDRESSES, "utf-8")
    assert Home(tmp_path).settings
    for name, urls in dotenv_values(file).items():
        assert len(parse_addresses(Home(tmp_path).environment[name]).channels) == urls.count("://")


@pytest.mark.round_of("report", "place_competitors")
def test_the_data_teams_steps_lead_from_a_list_of_places_to_their_figures(tmp_path, outscraper, monkeypatch):
    for place_id in IDS:
        outscraper.add_place(place_id, 5)
    subprocess.run(["sh", "-ec", NEW_HOME], env=os.environ | {"HOME": str(tmp_path)}, check=True)
    home = tmp_path / "reviews"
    assert Home(home).environment["OUTSCRAPER_API_KEY"] == "your-key"
    monkeypatch.chdir(write_home(home, outscraper=outscraper, weeks=1))
    (home / "places.csv").write_text(with_ids(PLACES), "utf-8")
    steps = [each for block in FIRST_STEPS for each in commands(block)]
    said = {" ".join(step[:2]).split("\n")[0].strip(): cli(home, *step).stdout for step in steps}
    counts = {row["group_name"]: int(row["reviews"]) for row in table_in(said["sql"])}
    assert counts == {"Acme": 10, "North": 5, "South": 5}  # The competitor is in two of them, and is not counted.
    assert json.loads(said["status --json"])["is_fine"]
    assert (home / "reports/index.html").exists() and list(home.glob("exports/**/reviews_local.parquet"))


def test_the_dictionarys_query_counts_each_current_review_once(tmp_path_factory):
    demo = copy_of_demo(tmp_path_factory)
    rows = table_in(cli(demo, "sql", DICTIONARY_QUERY).stdout)
    current = "select version_id from reviews_local where status <> 'removed'"
    [(expected,)] = query(demo, f"select count(*) from review_aspects where version_id in ({current})")
    assert sum(int(row["reviews"]) for row in rows) == expected > 0


def write_files_to_import(folder, place_id):
    """Those that import.md names. Each holds one review, of 2025."""
    row = export_files.place_fields() | export_files.record()
    (folder / "Outscraper-20250318.xlsx").write_bytes(export_files.as_xlsx(export_files.as_table([row])))
    with zipfile.ZipFile(folder / "takeout-20250318.zip", "w") as takeout:
        location = "Takeout/Google Business Profile/account-1/location-2"
        takeout.writestr(f"{location}/reviews.json", json.dumps({"reviews": [export_files.google_record(2)]}))
        takeout.writestr(f"{location}/data.json", json.dumps({"title": "Main", "metadata": {"placeId": place_id}}))
    (folder / "ours.csv").write_text("date,stars,author,text,Antwort\n2025-01-20,5,Ana Brown,Sehr gut,Danke\n")
    (folder / "wrong.csv").write_text("date,stars,author,text\n2025-01-21,1,Not Ours,Cold soup\n")


@pytest.mark.round_of
def test_the_shell_lines_of_the_other_pages_work_in_one_home(tmp_path, outscraper, monkeypatch):
    main, north, drive = export_files.PLACE, export_files.OTHER_PLACE, tmp_path / "USB"
    places = [
        {"place_id": main, "name": "Main Street", "always_full": True},
        {"place_id": north, "name": "North Street", "groups": ["Acme"]},
    ]
    monkeypatch.chdir(home := write_home(tmp_path / "Reviews", places, outscraper, weeks=1))
    clock, march = Clock(datetime.now(UTC) - timedelta(weeks=2)), datetime(2026, 3, 20, tzinfo=UTC)
    reviews, _ = (outscraper.add_place(place_id, count, march) for place_id, count in ((main, 12), (north, 2)))
    pull(opened := open_home(home, clock))
    vanished = [reviews.pop(number)["review_id"] for number in (3, 6)]
    for _ in range(2):
        clock.advance(weeks=1)
        pull(opened)

    def follow(block, **filled_in):
        """Runs the lines, with the reader's own words where the manual has a stand-in for them."""
        block = block.replace("/path/to/home", "$HOME/Reviews").replace("$HOME", shlex.quote(str(tmp_path)))
        steps = [[filled_in[word]() if word in filled_in else word for word in step] for step in commands(block)]
        return "".join(cli(home, *step).stdout for step in steps)

    write_files_to_import(home, main)
    import_file(opened, home / "wrong.csv", target=Target(main))
    follow(SHELL_LINES["import"])
    imported = "select author_title, owner_answer from reviews_local where author_title not like 'Reviewer%'"
    assert set(query(home, imported)) == {("Author 1", None), ("Author 2", None), ("Ana Brown", "Danke")}

    ids, said = iter([*vanished, reviews[0]["review_id"]]), []
    for line in SHELL_LINES["cases"].splitlines():
        said.append(follow(line, ID=lambda: next(ids), CASE=lambda: query(home, "select case_id from cases")[0][0]))
    assert all(review_id in said[0] for review_id in vanished)
    assert len(query(home, "from cases")) == 3 and "7-1234000031234" in str(query(home, "from cases"))

    follow(SHELL_LINES["report"])
    assert list(home.glob("reports/filtered/**/*.html")) and list(home.glob("reports/groups/*/months/2026-03.html"))
    assert "/sign-in?code=" in follow(SHELL_LINES["sign-in"])
    servers = []
    monkeypatch.setattr(MCPServer, "run", lambda server: servers.append(server))  # Or it would take the test's input.
    follow(SHELL_LINES["assistants"])
    with connected(*servers) as assistant:
        assert assistant.tools
    assert "Outscraper" in follow(SHELL_LINES["owners-guide"])

    storage = (DOCS / "storage.md").read_text("utf-8").replace("/Volumes/USB", str(drive))
    backup, restore, find, forget = re.findall(r"`(?:review-pipeline )?((?:backup|restore|forget) [^`]+)`", storage)
    drive.mkdir()
    follow(f"review-pipeline {backup}")
    [(hers,)] = query(home, "select review_id from reviews_local where author_title = 'Ana Brown'")
    assert hers in follow(f"review-pipeline {find}")
    asked = cli(home, *forget.replace("PLACE", main).replace("REVIEW_ID", hers).split(), fails=True)  # Nobody says yes.
    assert "To be erased" in asked.output and "Sehr gut" in asked.output
    follow(f"review-pipeline {restore}".replace("~", str(tmp_path / "new")))
    assert set(query(tmp_path / "new/Reviews", imported)) == set(query(home, imported))


@pytest.mark.round_of
def test_snowflakes_steps_lead_from_a_new_key_to_a_query_of_a_pull(tmp_path, outscraper, snowflake):  # noqa: F811
    outscraper.add_place("A", 5)
    pull(open_home(write_home(tmp_path, "A", outscraper, weeks=1)))
    typed = SNOWFLAKE_KEY.replace(" -out ", " -passout env:TYPED -out ").replace(" -in ", " -passin env:TYPED -in ")
    subprocess.run(["sh", "-ec", typed], cwd=tmp_path, env=os.environ | {"TYPED": "the passphrase"}, check=True)
    stand_in, login = snowflake.environment(), SNOWFLAKE_LOGIN
    for name in ("HOST", "PORT", "PROTOCOL", "DATABASE"):  # Its Cortex is in a database of its own.
        login += f"SNOWFLAKE_{name}={stand_in[f'SNOWFLAKE_{name}']}\n"
    with (write_home(tmp_path, "A", outscraper, weeks=1, warehouse="snowflake") / ".env").open("a") as file:
        file.write(login)
    for step in commands(SNOWFLAKE_STEPS):
        cli(tmp_path, *step)
    assert {each["AUTHENTICATOR"] for each in snowflake.logins} == {"SNOWFLAKE_JWT"}
    stars = [int(row["stars"]) for row in table_in(cli(tmp_path, "sql", SNOWFLAKE_QUERY).stdout.lower())]
    assert sorted(stars) == sorted(each["review_rating"] for each in outscraper.places["A"])
