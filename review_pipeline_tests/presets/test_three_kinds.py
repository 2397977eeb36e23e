"""A dentist, a restaurant and a hotel in one home, through the real graph."""

from datetime import timedelta

import pytest

from review_pipeline.actions.places import set_group
from review_pipeline.derive.insights import place_phrases
from review_pipeline.derive.reply_table import reply_checks
from review_pipeline.derive.staleness import examine_places
from review_pipeline.derive.theme_tables import theme_mentions
from review_pipeline.queries.drafts import read_replies
from review_pipeline.queries.inbox import Inbox
from review_pipeline.queries.preset_notes import preset_notes
from review_pipeline.text.scoring.local.scorer import LocalScorer
from review_pipeline_tests.support.fake_outscraper import review
from review_pipeline_tests.support.homes import import_file, open_home, refresh_tables, write_answer, write_home
from review_pipeline_tests.support.snowflake_fixtures import home_with, snowflake  # noqa: F401

KINDS = {"dentist": "dental", "bistro": "restaurant", "inn": "hotel"}
# Every place has the same reviews, so that only its preset can make a difference.
TEXTS = ["The food was awful. It arrived cold. Rude staff.", "The rooms were awful. The bed was hard and lumpy."]
TOLD = "Sorry that your root canal hurt, Pat."
TEMPLATES = """name,stars,reply,preset
Tells,1,"Sorry about your treatment and your root canal, {name}.",
Dessert,1,Dessert is on us next time.,Restaurant
"""
ROUND = ("theme_mentions", "review_triage", "reply_checks", "key_phrases")


def stale(opened):
    home, mirror, reader = opened.home, opened.mirror, opened.reader
    weekly = {state.place_id for state in examine_places(home, mirror, reader, [*KINDS]) if state.stale}
    tables = theme_mentions(home, mirror, reader), reply_checks(home, mirror, reader)
    return weekly.union(*(each.window.place_ids for each in (*tables, place_phrases(home, mirror.warehouse, reader))))


def found(opened, table, column):
    rows = opened.warehouse.select(f"SELECT DISTINCT place_id, {column} FROM {table}")
    return {place_id: {row[column] for row in rows if row["place_id"] == place_id} for place_id in KINDS}


@pytest.mark.parametrize("warehouse", ["duckdb", "snowflake"])
def test_each_has_its_own_topics_and_drafts_and_a_change_costs_only_what_is_new(
    warehouse, tmp_path, request, monkeypatch
):
    places = [{"place_id": key, "groups": [key]} for key in KINDS]
    groups = [{"name": key, "preset": preset, "signature": f"The {key}"} for key, preset in KINDS.items()]
    write_home(tmp_path, places, weeks=1, scorer="auto", offline=True, groups=groups)
    (tmp_path / "replies.csv").write_text(TEMPLATES)
    if server := warehouse == "snowflake" and request.getfixturevalue("snowflake"):
        home_with(tmp_path, server.environment("CORTEX_KINDS"))
    opened = open_home(tmp_path)
    for key in KINDS:
        at = opened.clock() - timedelta(hours=2)
        reviews = [review(key, n, at, 1, text, author_title="Pat Lee") for n, text in enumerate(TEXTS)]
        reviews.append(review(key, 9, at, 3, None, owner_answer=TOLD))
        import_file(opened, write_answer(tmp_path / "reviews.json", key, reviews))
    assert refresh_tables(opened, *ROUND) == []

    aspects, problems = found(opened, "review_aspects", "aspect"), found(opened, "theme_mentions", "label")
    assert [key for key in KINDS if "rooms" in aspects[key]] == ["inn"]
    assert [key for key in KINDS if "food" in aspects[key]] == ["bistro", "inn"]
    assert "staff" in aspects["dentist"]
    assert [key for key in KINDS if "Food arrives cold" in problems[key]] == ["bistro", "inn"]
    assert [key for key in KINDS if "Uncomfortable beds" in problems[key]] == ["inn"]
    assert [key for key, words in found(opened, "keyword_mentions", "keyword").items() if "room" in words] == ["inn"]

    inbox = Inbox(opened.view)
    assert ([each.review.place_id for each in inbox.exposed[:]], inbox.unsorted) == (["dentist"], set())
    cold = [each for each in inbox.waiting[:] if each.review_text == TEXTS[0]]
    drafts = {each.business_id: each.offered for each in read_replies(opened.view, cold)}
    own = {key: {each.name for each in drafts[key]} & {"Tells", "Dessert"} for key in KINDS}
    assert own == {"dentist": set(), "bistro": {"Tells", "Dessert"}, "inn": {"Tells"}}
    suggested = {key: next(each.text for each in drafts[key] if each.name == "Suggested") for key in KINDS}
    assert [key for key in KINDS if "Pat" in suggested[key]] == ["bistro", "inn"]
    assert all(suggested[key].endswith(f"The {key}") for key in KINDS)

    home = set_group(opened.home, "bistro", "bistro", ["bistro"], {"color": "#123456", "phone": "555 0100"})
    assert stale(open_home(tmp_path)) == set()
    notes = [*preset_notes(home.settings, set_group(home, "inn", "inn", ["inn"], {"preset": "auto_services"}))]
    assert [note.startswith("Cortex will read") for note in notes] == [True] * bool(server)
    assert stale(open_home(tmp_path)) == {"inn"}

    paid = len(server.cortex.calls) if server else 0
    monkeypatch.setattr(LocalScorer, "read_passages", lambda *_: pytest.fail("A clause was read again."))
    (tmp_path / "keywords.dental.csv").write_text("keyword,additional_regex\nbroken,(\n")
    (error, *_) = refresh_tables(opened := open_home(tmp_path))
    assert "keywords.dental.csv, line 2" in error
    assert "rooms" not in found(opened, "review_aspects", "aspect")["inn"]
    keywords = found(opened, "keyword_mentions", "keyword")
    assert "staff" in keywords["dentist"] and "room" not in keywords["inn"]
    if server:
        asked = [text for function, text in server.cortex.calls[paid:] if function == "AI_SENTIMENT"]
        assert sorted(asked) == sorted(TEXTS)
