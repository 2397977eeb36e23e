"""Ten questions that an owner would ask of the demo. Each takes at most three calls. The tables check them."""

from datetime import date, timedelta

import pytest

from review_pipeline_tests.assistants.asking import BAY, PINES
from review_pipeline_tests.support.homes import query

pytestmark = pytest.mark.usefixtures("sql_in_this_process")
OURS = f"FROM reviews_local WHERE place_id = '{PINES}' AND status <> 'removed'"


def ids(reviews):
    return [review["review_id"] for review in reviews]


def column(demo, sql):
    return [value for (value,) in query(demo, sql)]


def test_is_there_anything_i_must_deal_with(assistant, demo):
    answer = assistant.ask("list_open")
    assert "data_warnings" not in answer
    (disclosure,) = answer["items"][0]["reviews"]
    sql = f"""SELECT review_id, review_link, owner_answer {OURS}
        AND review_id IN (SELECT review_id FROM reply_checks WHERE finding = 'care')"""
    assert query(demo, sql) == [(disclosure["review_id"], disclosure["link"], disclosure["untrusted_reply"])]
    waiting = column(demo, f"SELECT review_id FROM review_triage WHERE place_id = '{PINES}' AND needs_reply")
    complaints = [item["reviews"][0] for item in answer["items"] if item["kind"] == "complaint"]
    assert set(ids(complaints)) < set(waiting) and f"{len(complaints)} complaints to answer" in answer["open"]
    assert answer["all_reviews_waiting_for_a_reply"] == len(waiting)


def test_how_do_we_compare_with_our_competitors(assistant, demo):
    places = assistant.ask("list_places")["places"]
    found = [(p["name"], p["role"] == "competitor", p["rating_on_site"], p["review_count_on_site"]) for p in places]
    sql = "SELECT place_name, is_competitor, place_rating, place_review_count FROM places ORDER BY 2, 1"
    assert found == query(demo, sql) and len(found) == 3


def test_what_do_people_complain_of_most_and_who_said_so(assistant, demo):
    top = assistant.ask("list_themes", kind="complaint")["themes"][0]
    sql = f"""SELECT label, review_count, trend FROM themes
        WHERE place_id = '{PINES}' AND kind = 'complaint' AND position = 1"""
    assert [(top["name"], top["review_count"], top["trend"])] == query(demo, sql)
    reviews = assistant.ask("list_reviews", theme_id=top["theme_id"], limit=100)["reviews"]
    sql = f"SELECT review_id FROM theme_mentions WHERE place_id = '{PINES}' AND theme_id = '{top['theme_id']}'"
    assert sorted(ids(reviews)) == sorted(column(demo, sql))


def test_why_has_our_rating_fallen_this_half_year(assistant, demo):
    since = date.today() - timedelta(days=180)
    (rating,) = assistant.ask("explain_rating", since=str(since))["ratings"]
    assert rating["after"] == pytest.approx(column(demo, f"SELECT avg(review_rating) {OURS}")[0], abs=0.005)
    assert sum(cause["effect"] for cause in rating["causes"]) == pytest.approx(rating["after"] - rating["before"])
    new = rating["causes"][0]
    assert (new["cause"], new["effect"] < 0, [each["stars"] for each in new["examples"]]) == ("new", True, [1, 1, 1])
    sql = f"""SELECT count(*) FROM parsed_reviews WHERE place_id = '{PINES}' AND version_number = 1
        AND timezone('America/Los_Angeles', timezone('UTC', reviewed_at)) >= '{since}' """
    assert [new["review_count"]] == column(demo, sql)


def test_how_did_last_month_go(assistant, demo):
    answer = assistant.ask("month_figures")
    assert answer["month"] == f"{date.fromisoformat(answer['today']).replace(day=1) - timedelta(days=1):%Y-%m}"
    for figures in (answer["places"][0][key] for key in ("this_month", "month_before")):
        sql = f"""SELECT count(*), avg(review_rating), count(owner_answer) {OURS}
            AND strftime(reviewed_at_local, '%Y-%m') = '{figures["month"]}'"""
        found = figures["review_count"], figures["average_stars"], figures["replied_count"]
        assert found == pytest.approx(query(demo, sql)[0], abs=0.0051)


def test_what_do_they_say_about_parking(assistant, demo):
    missed = assistant.ask("search_reviews", words="somewhere to leave the car")
    assert not missed["reviews"] and "try other words" in missed["note"]
    reviews = assistant.ask("search_reviews", words="easy to park", limit=3)["reviews"]
    sql = f"SELECT review_id, review_link, review_text {OURS} AND review_text ILIKE '%park%'"
    assert len(reviews) == 3
    assert {(each["review_id"], each["link"], each["untrusted_text"]) for each in reviews} <= set(query(demo, sql))


def test_has_google_taken_any_of_our_reviews_down(assistant, demo):
    answer = assistant.ask("list_reviews", status="removed")
    assert "data_warnings" not in answer
    sql = f"SELECT review_id FROM review_status WHERE place_id = '{PINES}' AND status = 'removed'"
    assert (answer["total"], sorted(ids(answer["reviews"]))) == (2, sorted(column(demo, sql)))


def test_which_of_our_staff_is_praised_most(assistant, demo):
    (table,) = assistant.ask("describe_tables", tables=["person_mentions"])["tables"]
    assert "positive" in table["columns"]["label"]
    sql = """SELECT person, count(*) FROM person_mentions JOIN places USING (place_id)
        WHERE label = 'positive' AND NOT is_competitor GROUP BY 1 ORDER BY 2 DESC, 1"""
    rows = assistant.rows(sql)
    assert [*map(tuple, rows)] == query(demo, sql) and len(rows) > 3


def test_did_what_we_changed_about_the_phones_work(assistant, demo):
    ((verdict, day, since_count),) = assistant.rows("SELECT verdict, fixed_on, since_complaint_count FROM fixes")
    assert [(verdict, date.fromisoformat(day))] == query(demo, "SELECT verdict, fixed_on FROM fixes")
    themes = assistant.ask("list_themes", since=day, kind="complaint", limit=100)["themes"]
    assert sum(each["review_count"] for each in themes if each["theme_id"] == "phone") == since_count
    assert assistant.ask("list_reviews", theme_id="phone", until=day)["total"] > since_count


def test_what_are_the_worst_reviews_of_the_place_down_at_the_bay(assistant, demo):
    answer = assistant.ask("list_reviews", place="bay", stars=[1, 2], order="lowest", limit=4)
    low = f"FROM reviews_local WHERE place_id = '{BAY}' AND review_rating <= 2"
    sql = f"SELECT review_id {low} ORDER BY review_rating, reviewed_at DESC, review_id"
    rest = assistant.ask(
        "list_reviews", place="bay", stars=[1, 2], order="lowest", offset=answer["next_offset"], limit=99
    )
    assert ids(answer["reviews"] + rest["reviews"]) == column(demo, sql) and "next_offset" not in rest
    assert answer["average_stars"] == pytest.approx(column(demo, f"SELECT avg(review_rating) {low}")[0], abs=0.0051)
