"""The guide, a sheet and the list of people do what they say, and change nothing unasked."""

import re
from datetime import UTC, date, datetime, timedelta

import pytest
from click.testing import CliRunner

from review_pipeline.actions.first_loads import price_first_loads
from review_pipeline.actions.places import remove_places, save_preset
from review_pipeline.archive.merges import Merges
from review_pipeline.archive.replays import read_history
from review_pipeline.cli.main import main
from review_pipeline.config.home import Home
from review_pipeline.ingest.place_search import Listing
from review_pipeline.text.lists.people import ListedPerson, load_people
from review_pipeline.text.people import find_people
from review_pipeline_tests.app.filling import errors, form_in, soup
from review_pipeline_tests.support.browser import served
from review_pipeline_tests.support.homes import Clock, cli, open_home, pull, query, write_home
from review_pipeline_tests.support.statements import said


@pytest.fixture
def town(outscraper):
    outscraper.answers_at_once = True
    return [outscraper.add_listing(name, reviews=160)["place_id"] for name in ("Maple Dental", "Oak Dental")]


@pytest.fixture
def app(tmp_path, outscraper):
    with served(write_home(tmp_path, [], outscraper, weeks=1)) as app:
        app.site.jobs.stop()
        yield app


def words(page):
    return " ".join(soup(page).select_one("main").get_text(" ").split())


def choose(app, name, **fields):
    found = form_in(app, "/setup/business", "/setup/business").send(words=name)
    return form_in(app, found, "/setup/choose").send(**fields)


def settings_of(app):
    return app.site.home.reread().settings


def test_a_cap_below_the_price_is_told_as_what_will_wait(app, town):
    kind = form_in(app, choose(app, "maple")).send(rival=[town[1]])
    cost = form_in(app, kind).send()
    assert "will wait" not in words(cost)
    last = words(form_in(app, cost).send(monthly_budget_usd="0.30"))
    assert "within your cap" not in last and "about $0.96, and no more than $0.29" in last
    assert 220 < int(re.search(r"About (\d+) reviews will wait", last)[1]) <= 300


def test_a_later_place_is_not_bought_by_the_press_that_lowers_the_cap(app, town, tmp_path, outscraper):
    write_home(tmp_path, town[:1], outscraper, preset="dental")
    told = form_in(app, choose(app, "oak", then="skip")).send(monthly_budget_usd="0.30")
    assert "reviews will wait" in words(told) and not app.site.jobs.of(app.site.home)
    form_in(app, told).send()
    assert [job.arguments for job in app.site.jobs.of(app.site.home)] == [("run", town[1])]


def test_a_later_place_of_another_kind_gets_its_own_preset(app, town, tmp_path, outscraper):
    write_home(tmp_path, town[:1], outscraper, preset="restaurant")
    kind = form_in(app, choose(app, "oak", then="skip"))
    assert kind.fields["preset"] == ["dental"]
    form_in(app, kind.send()).send()
    assert [*map(settings_of(app).preset_of, town)] == ["restaurant", "dental"]


@pytest.mark.parametrize("cap", [0, 0.3, 1, 1.5, 3])
def test_about_as_many_reviews_wait_as_the_guide_says(tmp_path, outscraper, town, cap):
    clock, settings = Clock(), {"monthly_budget_usd": cap, "start_date": date(2026, 2, 27)}
    for place_id in town:
        outscraper.add_place(place_id, 160, clock.now - timedelta(days=1), timedelta(weeks=1))
    opened = open_home(write_home(tmp_path, [], outscraper, **settings), clock)
    listings = [Listing(place_id, "", review_count=160) for place_id in town]
    said = price_first_loads(opened.home, opened.archive, listings, town[0]).waiting_count
    write_home(tmp_path, [town[0], {"place_id": town[1], "competitor": True}], **settings)
    pull(opened := open_home(tmp_path, clock))
    waiting = 320 - sum(read_history(opened.archive, place_id).review_count for place_id in town)
    assert said == pytest.approx(waiting, abs=30) and bool(said) == bool(waiting)


@pytest.mark.parametrize("entry", [{"competitor": True}, {"removed": True}])
def test_a_search_asks_before_a_competitor_or_a_removed_place_becomes_ones_own(app, town, tmp_path, entry):
    write_home(tmp_path, [town[0], {"place_id": town[1], **entry}], preset="dental")
    asked = choose(app, "oak", then="skip")
    assert "one of your own?" in words(asked)
    assert app.get("/setup/cost").url.endswith("/setup/business")  # Without a yes, nothing is chosen.
    form_in(app, form_in(app, asked).send()).send()
    assert not settings_of(app).tracked[town[1]].competitor


def test_the_guide_revives_no_place_that_was_removed_meanwhile_and_demotes_none(app, town, tmp_path):
    write_home(tmp_path, town)
    nearby = form_in(app, f"/settings/places/{town[0]}", "/setup/nearby").send()
    offered = form_in(app, nearby).send(words=town[1], then="search")
    assert "one of your own" in errors(form_in(app, offered).send(rival=[town[1]]))["rival"]
    last_step = form_in(app, "/setup/cost")
    remove_places(Home(tmp_path), town[:1])
    assert "changed in another tab" in words(last_step.send())
    assert list(settings_of(app).removed) == town[:1]


@pytest.mark.round_of
def test_a_business_that_began_with_a_file_becomes_one_place_set_up_as_the_guide_would(app, town, tmp_path, outscraper):
    reviews = outscraper.add_place(town[0], 12)
    rows = "".join(
        f"{datetime.fromtimestamp(each['review_timestamp'], UTC):%F},{each['author_title']},{each['review_rating']},"
        f'"{each["review_text"] or ""}"\n'
        for each in reviews[:4]
    )
    sheet = {"files": ("ours.csv", f"date,author,stars,text\n{rows}")}
    form_in(app, form_in(app, "/setup/file").send(business="Our Practice", files=sheet)).send(go="import")
    cost = form_in(app, choose(app, "maple", then="skip")).send()
    form_in(app, form_in(app, cost).send(), "/setup/start").send()
    for job in app.site.jobs.of(app.site.home):
        cli(tmp_path, *job.arguments)
    assert query(tmp_path, "select place_id, count(*) from reviews_local group by 1") == [(town[0], 12)]
    assert query(tmp_path, "select place_id from places") == [(town[0],)]
    assert (settings_of(app).preset, settings_of(app).timezone) == ("dental", "America/New_York")


def test_the_kind_chosen_in_the_guide_wins_over_that_of_the_file_which_it_joins(app, town, tmp_path):
    page = form_in(app, "/setup/file").send(business="Ours", files={"files": ("a.csv", "date,stars\n2026-01-05,5\n")})
    form_in(app, page).send(go="import")
    save_preset(Home(tmp_path), "Ours", "hotel")
    cost = form_in(app, choose(app, "maple", then="skip")).send(preset="general")
    form_in(app, form_in(app, cost).send(), "/setup/start").send()
    assert Merges(open_home(tmp_path).archive).successor("Ours") == town[0]
    assert settings_of(app).preset_of(town[0]) == "general"


def test_add_offers_to_join_a_new_place_to_one_from_a_file(app, tmp_path):
    page = form_in(app, "/setup/file").send(business="Ours", files={"files": ("a.csv", "date,stars\n2026-01-05,5\n")})
    form_in(app, page).send(go="import")
    assert "merge Ours ChIJnew`" in cli(tmp_path, "add", "ChIJnew").stdout


@pytest.mark.parametrize("answer", "ny")
def test_a_search_on_a_terminal_asks_before_it_revives_a_place(town, tmp_path, outscraper, monkeypatch, answer):
    monkeypatch.setattr("review_pipeline.cli.picking.is_interactive", lambda: True)
    for command in (["add", "Oak Dental, Springfield"], ["find", "--near", town[0]]):
        write_home(tmp_path, [town[0], {"place_id": town[1], "removed": True}], outscraper)
        result = CliRunner().invoke(main, ["--home", str(tmp_path), *command], input=f"1\n{answer}\n")
        assert "Oak Dental was removed" in result.output
        assert (town[1] in Home(tmp_path).settings.tracked) == (answer == "y")


def test_an_empty_homes_guide_leads_to_the_sheet_of_places(app):
    for step in ("/setup/key", "/setup/business"):
        page = app.get(soup(app.get(step)).find("a", string="Load a sheet of places")["href"])
        assert soup(page).select_one("details[open] [type=file]")
    form_in(app, page).send(files={"file": ("places.csv", "place_id\nChIJa\n")})
    assert list(settings_of(app).tracked) == ["ChIJa"]


def test_an_old_sheet_revives_a_place_or_changes_its_role_only_on_request(app, tmp_path):
    entries = [{"place_id": "ChIJa", "name": "Alder", "removed": True}, {"place_id": "ChIJb", "competitor": True}]
    (sheet := tmp_path / "old.csv").write_text("place_id,competitor\nChIJa,\nChIJb,\nChIJc,yes\n")
    entries.append({"place_id": "ChIJc", "name": "Cedar"})

    def in_the_app(**ticks):
        sent = form_in(app, "/settings/places").send(files={"file": ("old.csv", sheet.read_text())}, **ticks)
        return words(sent)

    def on_the_command_line(**ticks):
        return cli(tmp_path, "add", "--from", sheet, *(f"--{name.replace('_', '-')}" for name in ticks)).output

    for load in (in_the_app, on_the_command_line):
        write_home(tmp_path, entries)
        told = load()
        assert "Alder" in told and "lists Cedar among competitors" in told
        assert list(settings_of(app).competitor_ids) == ["ChIJb"]
        assert "moves Cedar to competitors" in load(change_roles="on")
        assert list(settings_of(app).tracked) == sorted(settings_of(app).competitor_ids) == ["ChIJb", "ChIJc"]
        assert "Alder" in load(bring_back="on").partition("Brought back")[2]
        assert "ChIJa" in settings_of(app).tracked


def test_a_corrected_name_keeps_the_one_in_the_reviews_as_a_spelling(app):
    form_in(app, "/settings/people/row?person=Dr.+Marlow").send(person="Dr. Marlowe")
    found = find_people(said(["Dr. Marlow was kind."]), load_people(app.site.home.people_file), "")
    assert [each.person for each in found] == ["Dr. Marlowe"]
    form_in(app, "/settings/people/row?row=Dr.+Marlowe").send(person="Dr. Ann Marlowe")
    assert load_people(app.site.home.people_file) == (ListedPerson("Dr. Ann Marlowe", ("Dr. Marlow", "Dr. Marlowe")),)
