"""With a group, nothing of another can be reached."""

import pytest
import tomlkit

from review_pipeline.assistants.sql_tools import TABLES
from review_pipeline.config.home import Home
from review_pipeline.warehouse import tables
from review_pipeline.warehouse.schema import EVERYTHING, Write
from review_pipeline_tests.assistants.asking import BAY, FABLE, PINES, connected
from review_pipeline_tests.support.homes import open_home, query

pytestmark = pytest.mark.usefixtures("sql_in_this_process")
OF_ZEBRA = ("zebra", BAY.lower(), "make-believe")


def split_into_groups(home, pines_groups=("Acme",)):
    """Pines is Acme's and Bay is Zebra's. Fable competes with both."""
    file = home / "review_pipeline.toml"
    settings = tomlkit.parse(file.read_text())
    places = {place["place_id"]: place for place in settings["places"]}
    places[PINES]["groups"] = list(pines_groups)
    places[BAY].update(groups=["Zebra"], competitor=False)
    places[FABLE]["competitor_of"] = [PINES, BAY]
    file.write_text(tomlkit.dumps(settings))
    groups = [(PINES, "Acme"), (FABLE, "Acme"), (FABLE, "Zebra"), (BAY, "Zebra")]
    rows = {tables.PLACE_GROUPS: groups, tables.PLACE_COMPETITORS: [(FABLE, PINES), (FABLE, BAY)]}
    open_home(home).warehouse.replace(
        *(Write(t, EVERYTHING, t.frame(dict(zip(t.names, row, strict=True)) for row in rows[t])) for t in rows)
    )


@pytest.fixture
def acme(copy):
    split_into_groups(copy)
    with connected(Home(copy), "acme") as assistant:
        yield assistant


def test_no_tool_and_no_cell_tells_of_another_group(acme, copy):
    theirs = [key for (key,) in query(copy, f"SELECT review_id FROM reviews_local WHERE place_id = '{BAY}' LIMIT 50")]
    answers = acme.ask_every_tool()
    assert [each["place_id"] for each in answers["list_places"]["places"]] == [PINES, FABLE]
    assert acme.ask("list_reviews", review_ids=theirs)["total"] == 0
    said = str(answers) + acme.refusal("list_reviews", place="believe")
    assert [word for word in (*OF_ZEBRA, *theirs) if word.lower() in said.lower()] == []
    unknown = acme.refusal("list_themes", place="DEMO_no_such_place")
    assert acme.refusal("list_themes", place=BAY) == unknown.replace("DEMO_no_such_place", BAY)

    every_row = " UNION ALL ".join(f"SELECT '{name}' AS name, t::VARCHAR AS cells FROM {name} AS t" for name in TABLES)
    sql = f"SELECT DISTINCT name FROM ({every_row}) WHERE regexp_matches(lower(cells), '{'|'.join(OF_ZEBRA)}')"
    assert len(query(copy, sql)) > 12
    assert acme.rows(sql) == []


def test_sql_reaches_only_the_groups_rows_however_it_names_them(acme):
    sql = """WITH reviews_local AS (FROM main.reviews_local), places AS (FROM memory.main.places)
        SELECT place_id FROM reviews_local UNION SELECT place_id FROM places
        UNION SELECT place_id FROM query_table('themes') UNION FROM query('SELECT place_id FROM review_status')
        UNION SELECT path FROM duckdb_databases() WHERE path IS NOT NULL
        UNION SELECT table_name FROM duckdb_tables() WHERE table_name LIKE '%text%' ORDER BY 1"""
    assert acme.rows(sql) == [[FABLE], [PINES]]
    for name in ("raw_pulls", "archive_records", "text_results", "place_health", "reviews.main.places"):
        assert "does not exist" in acme.refusal("run_sql", query=f"FROM {name}")


def test_the_group_is_looked_up_at_each_call_and_its_troubles_name_no_other(acme, copy):
    file = copy / "review_pipeline.toml"
    assert acme.rows("SELECT count(*) FROM places") == [[2]]
    file.write_text(file.read_text().replace('groups = ["Acme"]', "").replace('["Zebra"]', '["Zebra", "Acme"]'))
    assert acme.rows("SELECT place_id FROM places ORDER BY 1") == [[FABLE], [BAY]]
    for ended in (file.read_text().replace(', "Acme"', ""), "Zebra = 1\n" + file.read_text()):
        file.write_text(ended)
        assert acme.refusal("list_places").endswith("Try again later, or tell whoever runs the checks.")
