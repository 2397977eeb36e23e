"""The editors change what was asked for, and nothing else in the user's files."""

import io
from concurrent.futures import ThreadPoolExecutor
from typing import get_args

import pytest
from apprise import Apprise
from dotenv import dotenv_values
from hypothesis import given
from hypothesis import strategies as st

from review_pipeline.actions.list_editing import EditedList
from review_pipeline.actions.recipients import email_address
from review_pipeline.config.home import Home
from review_pipeline.config.presets import Preset
from review_pipeline.config.variables import with_variable
from review_pipeline.text.keywords.matcher import load_keywords
from review_pipeline.text.lists.people import ListedPerson, load_people
from review_pipeline_tests.app.filling import errors, files_of, form_in, soup
from review_pipeline_tests.support.browser import served
from review_pipeline_tests.support.receiver import listening

SETTINGS = """\
# Ask Pat before changing this
scorer = "off"
monthly_budget_usd = 10  # agreed in May

[[places]]  # the first office
place_id = "A"
name = "Alder"  # as on the door
groups = ["North"]

# opened last year
[[places]]
place_id = "B"
name = "Birch"

[[places]]
place_id = "R"
competitor_of = ["A"]
"""
COMMENTS = [line[line.index("#") :] for line in SETTINGS.splitlines() if "#" in line]
KEYWORDS = (
    'Our words, 2026\r\n\r\nKeyword;Synonyms;Why\r\nbill;bills|billed;"Pat asked;\r\nkeep"\r\ncafé;;\r\n\r\nwait;;old'
)


@pytest.fixture
def app(tmp_path):
    """With nothing pulled, no edit starts a run."""
    (tmp_path / "review_pipeline.toml").write_text(SETTINGS)
    (tmp_path / "keywords.csv").write_bytes(KEYWORDS.encode("cp1252"))
    with served(tmp_path) as app:
        yield app
    assert [each for each in COMMENTS if each not in (tmp_path / "review_pipeline.toml").read_text()] == []


def settings_of(app):
    return app.site.home.reread().settings


def test_each_mistake_stands_beside_its_field_keeps_what_was_typed_and_changes_nothing(app, tmp_path):
    before = files_of(tmp_path)
    for path, field, typed, problem in (
        ("/settings/general", "monthly_budget_usd", "-5", "amount in dollars"),
        ("/settings/general", "timezone", "Mars", "not a time zone"),
        ("/settings/places/A", "timezone", "Mars", "not a time zone"),
        ("/settings/places/A", "new_group", "???", "needs a letter"),
        ("/settings/places/B", "new_group", "North!", "share a folder"),
        ("/settings/places/A", "role", "competitor", "Only your own places"),
        ("/settings/groups/_new", "name", "north", "already"),
        ("/settings/keywords/row?row=bill", "additional_regex", "bill(s", "cannot be used"),
        ("/settings/keywords/row?row=bill", "keyword", "WAIT", "already"),
        ("/settings/aspects/row?row=staff", "description", "x" * 501, "at most 500"),
        ("/settings/people/row", "person", "x" * 81, "at most 80"),
        ("/settings/messages", "account", "pat", "email address"),
    ):
        refused = form_in(app, path).send(**{field: typed})
        assert problem in errors(refused)[field], path
        assert form_in(app, refused).fields[field] == [typed]
    assert files_of(tmp_path) == before


def test_settings_take_amounts_as_people_type_them_and_offer_every_preset(app):
    for typed, amount in (("$25", 25), ("12,50", 12.5), ("1,200", 1200), (" 0 ", 0)):
        form_in(app, "/settings/general").send(monthly_budget_usd=typed)
        assert settings_of(app).monthly_budget_usd == amount
    page = form_in(app, "/settings/general").send(preset="hotel", daily_watch="on", weekly_summary=None)
    now = settings_of(app)
    assert (now.preset, now.daily_watch, now.weekly_summary, len(now.places)) == ("hotel", True, False, 3)
    assert {option["value"] for option in soup(page).select("[name=preset] option")} == set(get_args(Preset))


def test_a_cap_that_a_variable_overrides_is_not_said_to_be_saved(app, tmp_path):
    (tmp_path / ".env").write_text("REVIEW_PIPELINE_MONTHLY_BUDGET_USD=50\n")
    refused = form_in(app, "/settings/general").send(monthly_budget_usd="5")
    assert "REVIEW_PIPELINE_MONTHLY_BUDGET_USD" in errors(refused)["monthly_budget_usd"]


def test_a_place_is_edited_removed_and_brought_back(app):
    form_in(app, "/settings/places/A").send(name="", timezone="america/denver", new_group="<b>West</b>")
    form_in(app, "/settings/places/R").send(role="own")
    form_in(app, "/settings/places/B").send(role="competitor", competitor_of=["A"])
    a, b, r = settings_of(app).places
    assert (a.name, a.timezone, a.groups) == (None, "America/Denver", ("North", "<b>West</b>"))
    assert (b.competitor_of, r.competitor, r.competitor_of) == (("A",), False, ())
    removed = form_in(app, "/settings/places/A", "/settings/places/A/remove").send()
    assert "Still checked, and paid for: 1 competitor" in removed.text
    assert list(settings_of(app).tracked) == ["B", "R"]
    back = form_in(app, removed, "/settings/places/A/restore").send()
    assert settings_of(app).tracked["A"] == a
    assert "<b>West</b>" in soup(back).get_text()


def test_a_sheet_adds_places_all_or_none(app):
    bad = form_in(app, "/settings/places").send(files={"file": ("p.csv", "place_id,timezone\nP1,\nP2,Mars\n")})
    assert "Mars" in errors(bad)["file"] and len(settings_of(app).places) == 3
    form_in(app, "/settings/places").send(files={"file": ("p.csv", "place_id,group\nP1,South\nP2,South\n")})
    assert settings_of(app).groups["South"] == ("P1", "P2")


def test_a_groups_address_follows_its_name_and_goes_with_it(app):
    with listening() as receiver:
        receiver.down.add("/down")
        adding = form_in(app, "/settings/messages")
        assert "could not be sent" in errors(adding.send(way="other", address=f"{receiver.url}/down"))["address"]
        saved = adding.send(way="other", address=f"{receiver.url}/north", group="North")
        assert "hunter2secret" not in saved.text
        form_in(app, "/settings/groups/north").send(name="Far North", members=["A", "B"])
        form_in(app, "/settings/messages", "/settings/messages/test").send()
    assert [message["path"] for message in receiver.inbox] == ["/north", "/north"]
    assert settings_of(app).groups == {"Far North": ("A", "B", "R")}
    assert dotenv_values(app.site.home.root / ".env") == {
        "REVIEW_PIPELINE_ALERT_URLS_FAR_NORTH": f"{receiver.url}/north"
    }
    assert "Birch" in app.get("/report/groups/far-north/index.html").text
    form_in(app, "/settings/groups/far-north", "/settings/groups/far-north/delete").send()
    assert (settings_of(app).groups, dotenv_values(app.site.home.root / ".env")) == ({}, {})


def test_a_list_keeps_its_title_notes_separator_and_other_rows(app, tmp_path):
    def text():
        return (tmp_path / "keywords.csv").read_bytes().decode("utf-8-sig")

    form_in(app, "/settings/keywords/row?row=bill").send(additional_regex="bills, invoice")
    assert text() == KEYWORDS.replace("bills|billed", "bills, invoice") + "\r\n"
    removed = form_in(app, "/settings/keywords/row?row=wait").send("/settings/keywords/remove")
    assert "wait" not in text()
    form_in(app, removed, "/settings/keywords/row").send()
    form_in(app, "/settings/keywords/row").send(keyword="服務", category="staff")
    assert text().endswith("\r\nwait;;old\r\n服務;;;staff\r\n") and "Synonyms;Why;category\r\n" in text()
    found = [(each.keyword, each.terms, each.category) for each in load_keywords(tmp_path / "keywords.csv")]
    assert found[::3] == [("bill", ("bills", "invoice"), "other"), ("服務", (), "staff")]


def test_a_broken_list_says_so_and_is_mended_a_row_at_a_time(app, tmp_path):
    (tmp_path / "keywords.csv").write_text("keyword,additional_regex\na,x(\nb,y(\n")
    assert "line 3" in form_in(app, "/settings/keywords/row?row=a").send(additional_regex="").text
    assert "cannot be used" not in form_in(app, "/settings/keywords/row?row=b").send(additional_regex="").text


def test_people_are_joined_and_dropped_in_a_file_that_did_not_exist(app):
    form_in(app, "/settings/people/row").send(person="Dr. Moss", spellings="Mos\r\nDoctor Moss")
    form_in(app, "/settings/people/row?person=Joy").send(is_person="no")
    assert "also on line" in errors(form_in(app, "/settings/people/row").send(person="Mos"))["person"]
    wanted = ListedPerson("Dr. Moss", ("Mos", "Doctor Moss")), ListedPerson("Joy", is_person=False)
    assert load_people(app.site.home.people_file) == wanted


def test_two_tabs_keep_each_others_edits_and_are_told_of_a_clash(app):
    first, second, third = (form_in(app, "/settings/places/A") for _ in range(3))
    first.send(name="Alder Court", new_group="East")
    second.send(timezone="Europe/Paris", groups=[])
    clash = third.send(name="Alder Row")
    assert "Alder Court" in errors(clash)["name"]
    form_in(app, clash).send()
    place = settings_of(app).tracked["A"]
    assert (place.name, place.timezone, place.groups) == ("Alder Row", "Europe/Paris", ("East",))


def test_forms_sent_at_once_each_count_once(app, tmp_path):
    forms = [(form_in(app, "/settings/keywords/row"), f"word{number}") for number in range(4)]
    with ThreadPoolExecutor(8) as pool:
        answers = list(pool.map(lambda each: each[0].send(keyword=each[1]), forms * 2))
    assert [answer.status_code for answer in answers] == [200] * 8
    assert [(tmp_path / "keywords.csv").read_text("utf-8").count(word) for _, word in forms] == [1] * 4


def test_broken_settings_give_a_page_that_names_the_cause(app, tmp_path):
    with (tmp_path / "review_pipeline.toml").open("a") as file:
        file.write("flavour = 1\n")
    page = app.get("/")
    assert page.status_code == 409 and "flavour: no such setting" in page.text


SECRETS = st.text(st.sampled_from("aZ9 #'\"\\$=&?%+@/:,é"), min_size=1, max_size=12)


@given(SECRETS, SECRETS)
def test_any_value_comes_back_from_dotenv_and_leaves_the_other_lines(first, second):
    mine = "# top\nA='x # y'  # mine\n\nB=2\n"
    text = with_variable(with_variable(mine, "NAME", first), "NAME", second)
    assert dotenv_values(stream=io.StringIO(text), interpolate=False) == {"A": "x # y", "B": "2", "NAME": second}
    assert with_variable(text, "NAME", None) == mine
    assert with_variable(mine, "A", None) == "# top\n# mine\n\nB=2\n"


@given(SECRETS.filter(lambda password: password == password.strip()))
def test_an_email_account_becomes_an_encrypted_address_whatever_its_password(password):
    server = Apprise.instantiate(
        email_address("pat+r@example.com", password, "mail.example.net:465", "lee@example.org")
    )
    assert (server.user, server.password) == ("pat+r@example.com", password)
    assert (server.smtp_host, server.port, server.secure_mode) == ("mail.example.net", 465, "ssl")
    assert [address for _, address in server.targets] == ["lee@example.org"]


@given(st.lists(st.text(st.sampled_from('ab é,;"\t#'), min_size=1, max_size=5).map(str.strip), max_size=3))
def test_any_category_comes_back_from_a_list(tmp_path_factory, categories):
    path = Home(tmp_path_factory.mktemp("list")).keywords_file
    for number, category in enumerate(categories):
        edited = EditedList(path, ("keyword", "additional_regex", "category"), load_keywords)
        edited.save(None, {"keyword": f"k{number}", "category": category})
    assert not categories or [each.category for each in load_keywords(path)] == [each or "other" for each in categories]
