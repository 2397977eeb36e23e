"""The clinic is told to fix its phones, records that it has, and hears what came of it."""

import json
import re

import pytest
import tomlkit

from review_pipeline.actions.fixes import add_fix, remove_fix
from review_pipeline.actions.places import save_preset
from review_pipeline.actions.themes import mark_review
from review_pipeline.derive.theme_tables import themes
from review_pipeline.derive.triage_table import review_triage
from review_pipeline.outputs.messages.fix_items import advice_for
from review_pipeline.outputs.report.build import build_month
from review_pipeline.queries.fixes import fixes_of
from review_pipeline.queries.months import Month
from review_pipeline.queries.review_filter import ReviewFilter
from review_pipeline.queries.scope import NotFound
from review_pipeline.text.catalogue.entries import load_catalogue
from review_pipeline.warehouse.schema import Slice, Write, to_rows
from review_pipeline.warehouse.tables import ALARMS, FIXES, REVIEW_TRIAGE, SLICE_INPUTS, THEME_MENTIONS, THEMES
from review_pipeline_tests.outputs.stories import words_of
from review_pipeline_tests.support.browser import PHONE, audit, served, tab
from review_pipeline_tests.support.clinic import ELM, FIXED_ON, HARBOR, RIVAL, review_id
from review_pipeline_tests.support.clinic_reviews import PHONE_COMPLAINTS, THREAT
from review_pipeline_tests.support.homes import cli, health_of, open_home, query, refresh_tables


def test_the_message_recommends_the_phones_until_they_are_fixed(clinic):
    for number, cost in ((1, "3 unhappy reviews"), (2, "4 unhappy reviews"), (3, "4 unhappy reviews")):
        text = clinic[number].text
        assert f"Elm Street: One thing to fix: Hard to reach by phone. {cost} in the last six months" in text
        assert text.count("Give one person the phone") == 1
        assert "Your competitor Bright Smiles has this complaint in none of 4 written reviews" in text
    assert "11 stars lost" in clinic[3].text


@pytest.mark.parametrize(("number", "since"), [(4, 2), (5, 3), (6, 4), (7, 6), (8, 7)])
def test_each_later_message_counts_before_and_since_without_the_attack(clinic, number, since):
    text = clinic[number].text
    assert f"phone: Too early to tell. Complaints: 5 of 11 written reviews before, 0 of {since} since." in text
    assert re.search(r"Praise \(“Easy to reach, and follows up”\): 0 before, [1-5] since", text)
    assert ("It looks better so far" in text, "It takes more reviews" in text) == (number >= 7, number < 7)
    assert "Changed on Mar 2, 2026: “Maria now answers the phone all morning.”" in text
    assert "One thing to fix" not in text
    assert "Nothing to recommend" in text


def test_the_pages_and_the_month_of_the_fix_show_it(clinic, tmp_path):
    page = words_of(clinic[8].page(ELM))
    assert "Written reviews 11 7 With this complaint 5 0 With praise: Easy to reach, and follows up 0" in page
    assert "Hard to reach by phone Too early to tell" in words_of(clinic[8].page())
    assert "Nothing to recommend" in words_of(clinic[8].page(HARBOR))
    opened = clinic[8].opened(tmp_path / "home")
    march = Month.of(FIXED_ON)
    before, after = (words_of(build_month(opened.view, health_of(opened), month)) for month in (march - 1, march))
    assert "Too early to tell Complaints: 5 in the six months before, 0 since. Praise" in after
    assert "Did it work?" not in before


def test_a_competitor_at_which_the_problem_was_not_looked_for_is_not_compared(clinic, tmp_path, monkeypatch):
    view = clinic[3].opened(tmp_path / "home").view
    assert advice_for(view, view.scope)[ELM].recommendation.competitors
    phone = load_catalogue()["phone"].model_copy(update={"presets": ("dental",)})
    monkeypatch.setattr("review_pipeline.queries.advice.load_catalogue", lambda: {"phone": phone})
    view = open_home(save_preset(view.home, RIVAL, "hotel").root, clinic[3].clock).view
    assert advice_for(view, view.scope)[ELM].recommendation.competitors == []


def test_a_burst_and_a_competitor_of_another_group_do_not_count(clinic, tmp_path):
    opened = clinic[3].opened(tmp_path / "home")
    settings = tomlkit.parse(opened.home.settings_file.read_text())
    settings["places"][0]["groups"] = ["North"]
    settings["places"][2]["competitor_of"] = [HARBOR]
    opened.home.settings_file.write_text(tomlkit.dumps(settings))
    view = open_home(opened.home.root, clinic[3].clock).view
    advice = advice_for(view, view.of_group("North").scope)
    assert ([*advice], advice[ELM].recommendation.competitors) == ([ELM], [])

    bursts = Slice({"place_id": [ELM], "kind": ["burst"]})
    (burst,) = to_rows(view.warehouse.read(ALARMS, bursts))
    burst["reviews"] = json.dumps([*map(review_id, PHONE_COMPLAINTS[:2])])
    view.warehouse.replace(Write(ALARMS, bursts, ALARMS.frame([burst])))
    view.warehouse.replace(*review_triage(view.home, view.mirror, view.reader).writes())
    assert advice_for(view, view.scope)[ELM].recommendation is None


def test_a_grave_review_within_a_burst_counts_in_no_theme(clinic, tmp_path):
    view, threat = clinic[4].opened(tmp_path / "home").view, review_id(THREAT)
    of_elm, bursts = Slice.of_places([ELM]), Slice({"place_id": [ELM], "kind": ["burst"]})
    mentions = view.warehouse.read_rows(THEME_MENTIONS, of_elm)
    (triage,) = view.warehouse.read_rows(REVIEW_TRIAGE, Slice({"review_id": [threat]}))
    phone = next(row for row in mentions if row["theme_id"] == "phone")
    mentions.append(phone | {name: triage[name] for name in ("review_id", "version_id", "reviewed_at")})
    view.warehouse.replace(Write(THEME_MENTIONS, of_elm, THEME_MENTIONS.frame(mentions)))

    def counted_with_burst(*members):
        (burst,) = view.warehouse.read_rows(ALARMS, bursts)
        view.warehouse.replace(Write(ALARMS, bursts, ALARMS.frame([burst | {"reviews": json.dumps(members)}])))
        view.warehouse.replace(*review_triage(view.home, view.mirror, view.reader).writes())
        view.warehouse.replace(*themes(view.home, view.warehouse).writes())
        (theme,) = view.warehouse.read_rows(THEMES, Slice({"place_id": [ELM], "theme_id": ["phone"]}))
        grave = ReviewFilter([ELM], kind="grave", theme_id="phone").totals(view)[0]
        return threat in theme["reviews"], grave, ReviewFilter([ELM], kind="grave").totals(view)[0]

    assert counted_with_burst() == (True, 1, 1)
    assert counted_with_burst(threat) == (False, 0, 1)


def test_a_fix_follows_corrections_outlasts_its_table_and_stays_in_its_scope(clinic, tmp_path):
    opened = clinic[8].opened(tmp_path / "home")
    view = opened.view
    mark_review(view, ELM, "phone", review_id(PHONE_COMPLAINTS[0]))
    (fix,) = fixes_of(view, ELM)
    assert len(fix.before.complaints) == 4
    of_fixes = Slice({"table_name": [FIXES.name]})
    view.warehouse.replace(Write(FIXES, Slice({}), FIXES.frame()), Write(SLICE_INPUTS, of_fixes, SLICE_INPUTS.frame()))
    refresh_tables(opened, "fixes")
    assert fixes_of(view, ELM) == [fix]
    with pytest.raises(NotFound):
        remove_fix(view.of_places([HARBOR]), fix.fix_id)
    with pytest.raises(NotFound):
        add_fix(view, RIVAL, "billing", "Not ours")


def test_the_commands(clinic, tmp_path, monkeypatch):
    home = clinic[3].opened(tmp_path / "home").home.root
    monkeypatch.setattr("review_pipeline.config.home.utc_now", clinic[3].clock)
    assert "One thing to fix: Hard to reach by phone (--theme phone)" in cli(home, "fixes", "list").stdout
    assert re.search(r"phone +Hard to reach by phone +4", cli(home, "fixes", "themes", "Elm").stdout)
    for arguments, error in (
        (("Elm", "New rota", "--theme", "phones"), "`review-pipeline fixes themes elm` lists the ids"),
        (("Elm", " ", "--theme", "phone"), "what you changed"),
        (("Elm", "New rota", "--theme", "phone", "--on", "2026-02-28"), "has not come yet"),
        (("Bright", "New rota", "--theme", "billing"), "not one of your own places"),
    ):
        assert error in cli(home, "fixes", "add", *arguments, fails=True).output
    for _ in range(2):
        assert (
            "No written review has come since"
            in cli(home, "fixes", "add", "Elm", "New rota", "--theme", "phone").stdout
        )
    ((fix_id, day),) = query(home, "SELECT fix_id, CAST(fixed_on AS VARCHAR) FROM fixes")
    listed = cli(home, "fixes", "list", "--place", "Elm").stdout
    assert (day, fix_id in listed, "One thing to fix" in listed, "Harbor" in listed) == (
        "2026-02-27",
        True,
        False,
        False,
    )
    cli(home, "fixes", "remove", fix_id)
    assert query(home, "SELECT * FROM fixes") == []


def test_the_owner_records_a_fix_beside_the_recommendation_and_takes_it_back(clinic, tmp_path, browser):
    home = clinic[3].opened(tmp_path / "home").home.root
    with served(home, clinic[3].clock) as app, tab(browser, app, f"/report/of/{ELM}", PHONE) as page:
        page.get_by_text("I changed something").click()
        page.get_by_role("button", name="Record the fix").click()
        assert "what you changed" in page.inner_text(".field-error")
        audit(page)
        page.get_by_label("What did you change?").fill("A <b>new</b> rota")
        page.get_by_role("button", name="Record the fix").click()
        assert "Changed on Feb 27, 2026: A <b>new</b> rota" in page.inner_text("#fixes")
        page.get_by_role("button", name="Undo").click()
        assert "It has cost the most stars" in page.inner_text("#fixes")

        page.goto(f"/themes/{ELM}?theme=parking")
        page.get_by_role("link", name="Record a fix").click()
        page.get_by_label("What did you change?").fill("Painted bays")
        page.get_by_role("button", name="Record the fix").click()
        page.get_by_role("button", name="Remove the fix: Painted bays").click()
        assert query(home, "SELECT * FROM fixes") == []
        page.get_by_role("button", name="Undo").click()
        assert "Too little to compare" in page.inner_text(".fix")
    assert query(home, "SELECT theme_id FROM fixes") == [("parking",)]
