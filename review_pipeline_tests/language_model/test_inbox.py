"""The two buttons and their settings, in an agency's home with a dentist and a café."""

import json
import shutil
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace
from urllib.parse import parse_qsl, urlencode

import pytest
from playwright.sync_api import expect

from review_pipeline.actions.model_replies import MOST_AT_ONCE
from review_pipeline.config.language_model import KEY_VARIABLE, URL_VARIABLE
from review_pipeline_tests.app.filling import soup
from review_pipeline_tests.app.matrix import state_of
from review_pipeline_tests.outputs.stories import told_in
from review_pipeline_tests.support.browser import PHONE, audit, served, tab
from review_pipeline_tests.support.fake_model import fake_model
from review_pipeline_tests.support.homes import refresh_tables

KEY = "hunter2secret"
PLACES = [
    {"place_id": "dentist", "name": "Elm", "groups": ["Elm"], "preset": "dental", "phone": "555 0142"},
    {"place_id": "cafe", "name": "Bean", "groups": ["Bean"], "preset": "restaurant", "signature": "Dana"},
]
REVIEWS = {
    "grave": ("dentist", 1, "They broke my tooth, and my lawyer will sue them."),
    "german": ("cafe", 2, "Das Essen war kalt und die Bedienung war sehr unfreundlich."),
    "finnish": ("cafe", 2, "Ruoka oli kylmää ja palvelu oli todella epäystävällistä tänään."),
}
REPLIES = [
    ("dentist", "We are sorry, Quentin. We will refund it. Please call 555 0142."),
    ("dentist", "We are sorry about your root canal."),
    ("cafe", "Oh dear, the beans were to blame!\n\nDana"),
]


@pytest.fixture(scope="module")
def story(tmp_path_factory):
    with told_in(tmp_path_factory.mktemp("model"), PLACES) as story:
        story.ids = {name: story.post(*each, author_title="Zelda Z")["review_id"] for name, each in REVIEWS.items()}
        for place_id, reply in REPLIES:
            story.post(place_id, 2, "Slow.", 9, 1, owner_answer=reply, author_title="Quentin Q")
        story.check()
        refresh_tables(story.opened, "alarms", "review_triage")
        yield story


@pytest.fixture
def home(story, tmp_path):
    folder = shutil.copytree(story.folder, tmp_path / "home")
    with served(folder, story.clock) as app, fake_model() as server:

        def set_up(**fields):
            return app.post("/settings/model", {"language_model": "tiny", "address": server.url} | fields)

        def page_of(name):
            return "/inbox?" + urlencode({"place": REVIEWS[name][0], "review": story.ids[name]})

        def form_of(name):
            return dict(parse_qsl(soup(app.get(page_of(name))).select_one("[data-model]")["data-about"]))

        def press(name, kind="draft", user=app, **fields):
            return user.post(f"/inbox/model/{kind}", form_of(name) | fields)

        yield SimpleNamespace(**locals())


def sent(home):
    instructions, data = (message["content"] for message in home.server.calls[-1].sent["messages"])
    return instructions, json.loads(data.splitlines()[0])


def test_who_is_offered_the_buttons_and_whose_press_is_taken(home):
    def buttons(user):
        return [each.get_text(" ", True) for each in soup(user.get(home.page_of("german"))).select("[data-model]")]

    manager, viewer = home.app.as_user("Max", "manager", ["Bean"]), home.app.as_user("Vera", "viewer")
    assert buttons(home.app) == []
    home.set_up()
    assert [f"to {home.server.host}." in each for each in buttons(manager)] == [True, True] and buttons(viewer) == []
    assert [home.press("german", user=viewer).status_code, home.press("grave", user=manager).status_code] == [403, 404]
    assert not home.server.calls
    assert home.press("german", user=manager).ok
    earlier = home.form_of("german")

    home.set_up(key=KEY)
    owner = home.app.as_user("Olga", "owner", ["Bean"])
    assert buttons(manager) == buttons(owner) == [] and "may bill" in buttons(home.app)[0]
    for kind in ("draft", "translation"):
        assert {home.press("german", kind, user).status_code for user in (manager, owner)} == {403}
    assert "nothing was sent" in home.app.post("/inbox/model/draft", earlier).json()["problem"]
    assert len(home.server.calls) == 1


def test_a_draft_is_asked_with_the_places_own_safe_replies_and_nothing_is_stored(home):
    home.set_up()
    before = state_of(home.folder)
    assert home.press("grave").json()["text"] == home.server.answer
    instructions, data = sent(home)
    assert "health practice" in instructions and "serious" in instructions and "lawyer" not in instructions
    assert data == {
        "business": "Elm",
        "phone": "555 0142",
        "past_replies": ["We are sorry. Please call 555 0142."],
        "stars": 1,
        "review": REVIEWS["grave"][2],
    }
    assert home.press("german").json()["text"] == f"{home.server.answer}\n\nDana"
    instructions, data = sent(home)
    assert "in German" in instructions and data["past_replies"] == ["Oh dear, the beans were to blame!"]
    assert "not in the reviewer’s language" in home.press("finnish").json()["note"] and "in English" in sent(home)[0]
    home.press("german", "translation", language="fr")
    assert "into French" in sent(home)[0] and sent(home)[1] == {"review": REVIEWS["german"][2]}
    assert state_of(home.folder) == before


def test_a_draft_that_fails_the_guard_or_its_places_privacy_check_never_reaches_the_page(home):
    home.set_up()
    home.server.answer = "We are sorry about your root canal."
    assert "privacy check" in home.press("grave").json()["problem"] and home.press("german").ok
    home.server.answer = "Claim a refund at evil.example"
    answer = home.press("german")
    assert "a link and an offer" in answer.json()["problem"] and "evil" not in answer.text


def test_a_slow_model_keeps_neither_pages_nor_the_warehouse_waiting(home, story):
    home.set_up()
    home.server.open.clear()
    with ThreadPoolExecutor(MOST_AT_ONCE) as threads:
        waiting = [threads.submit(home.press, "german") for _ in range(MOST_AT_ONCE)]
        try:
            assert all(home.server.arrivals.acquire(timeout=30) for _ in waiting)
            assert "busy" in home.press("german").json()["problem"]
            assert home.app.post("/inbox/dismiss", {"place": "cafe", "review": story.ids["finnish"]}).ok
            assert not any(each.done() for each in waiting)
        finally:
            home.server.open.set()
    assert all(each.result().ok for each in waiting) and home.press("german").ok


def test_settings_keep_the_secrets_in_the_env_file_and_give_no_key_to_another_host(home):
    def saved():
        return [home.app.site.home.reread().environment.get(name) for name in (URL_VARIABLE, KEY_VARIABLE)]

    refused = [home.set_up(address=f"http://me:{KEY}@a.example"), home.set_up(language_model="cortex")]
    assert [each.status_code for each in refused] == [422, 422] and saved() == [None, None]
    pages = [*refused, home.set_up(key=KEY), home.set_up(address="", language_model="other")]
    assert saved() == [home.server.url, KEY] and f"other, at {home.server.host}" in pages[-1].text
    pages += home.set_up(address=f"https://me:{KEY}@a.example/{KEY}"), home.app.get("/inbox")
    assert saved()[1] is None and not any(KEY in page.text for page in pages)
    files = (each for each in home.folder.rglob("*") if each.is_file())
    assert [each.name for each in files if KEY.encode() in each.read_bytes()] == [".env"]
    home.app.post("/settings/model/remove")
    assert saved() == [None, None] and "data-model" not in home.app.get("/inbox").text


def test_in_a_browser_a_press_loses_nothing_and_a_failure_leaves_the_template(home, browser):
    home.set_up()
    with tab(browser, home.app, home.page_of("grave"), PHONE) as page:
        box, said, write = page.locator("textarea").first, page.locator(".draft .model-answer"), "text=Write a draft"
        template, home.server.answer = box.input_value(), (500, {}, b"")
        page.click(write)
        expect(said).to_have_text("The model’s server answered with error 500. The template stays in the box.")
        expect(box).to_have_value(template)

        home.server.answer = "We take this seriously."
        box.fill('My "own"\nwords.')
        page.click(write)
        expect(box).to_have_value("We take this seriously.")
        expect(page.locator(".draft-advice.pressing").first).to_contain_text("Get advice before you reply")
        box.fill("We take this very seriously.")
        page.select_option(".draft select", label="Typed before the model’s draft")
        expect(box).to_have_value('My "own"\nwords.')

        home.server.open.clear()
        page.click(write)
        box.fill("Typed meanwhile.")
        home.server.open.set()
        expect(said).to_contain_text("It is in the list")
        expect(box).to_have_value("Typed meanwhile.")

        home.server.answer = "<b>They broke it</b>"
        page.click("text=Translate")
        expect(page.locator(".review .model-answer")).to_have_text(
            "Translated by tiny, a language model. It may be wrong.<b>They broke it</b>"
        )
        audit(page)
