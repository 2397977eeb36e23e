"""An agency's server: the real `ui --public-url` behind deploy/Caddyfile, used from phones."""

from contextlib import contextmanager
from datetime import UTC, datetime, timedelta

import pytest
from playwright.sync_api import expect

from review_pipeline.queries.brand import group_brand
from review_pipeline_tests.outputs.test_logos_and_colors import picture_in
from review_pipeline_tests.support.browser import PHONE
from review_pipeline_tests.support.fake_outscraper import FakeOutscraper, review
from review_pipeline_tests.support.homes import INSIGHTS, cli, open_home, pull, query, refresh_tables, write_home
from review_pipeline_tests.support.servers import public_app

CLIENTS = {"Acme": ("quince", "#b3261e", "The wait was endless."), "Zebra": ("walrus", "#00695c", "The soup was cold.")}
REPLY = "We are sorry about the wait. Please call us."


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    folder, yesterday = tmp_path_factory.mktemp("agency"), datetime.now(UTC) - timedelta(days=1)
    places = [{"place_id": place_id, "groups": [name]} for name, (place_id, _, _) in CLIENTS.items()]
    groups = [{"name": name, "color": color, "logo": f"{name}.png"} for name, (_, color, _) in CLIENTS.items()]
    with FakeOutscraper() as outscraper:
        outscraper.answers_at_once = True
        for name, (place_id, color, text) in CLIENTS.items():
            outscraper.places[place_id] = [review(place_id, 1, yesterday, 2, text)]
            (folder / f"{name}.png").write_bytes(picture_in(color))
        pull(opened := open_home(write_home(folder, places, outscraper, weeks=1, groups=groups)))
    refresh_tables(opened, *INSIGHTS, "alarms", "review_triage")
    return opened.home


@pytest.fixture(scope="module")
def app(home):
    with public_app(home.root) as app:
        yield app


def invitation(home, name, group):
    printed = cli(home.root, "users", "add", name, "--role", "manager", "--group", group).stdout
    return next(word for word in printed.split() if word.startswith("https://"))


@contextmanager
def phone(browser, app, link):
    """Signed in by the link. Chromium does not know this Caddy's certificate; `app.stranger` checks that."""
    options = {"viewport": {"width": PHONE, "height": 860}, "ignore_https_errors": True, "reduced_motion": "reduce"}
    with browser.new_context(base_url=app.url, **options) as context:
        context.set_default_timeout(60_000)
        context.grant_permissions(["clipboard-read", "clipboard-write"])
        context.route("https://maps.example/**", lambda route: route.fulfill(body="Google"))
        page = context.new_page()
        page.goto(link)
        press(page, "Sign in")
        yield page


def press(page, name):
    with page.expect_navigation():
        page.get_by_role("button", name=name, exact=True).click()
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth"), f"{page.url} scrolls sideways"


def test_a_manager_answers_what_a_colleague_assigned_while_another_client_sees_only_their_own(home, app, browser):
    ann, bob, zed = (invitation(home, *each) for each in (("Ann", "Acme"), ("Bob", "Acme"), ("Zed", "Zebra")))
    with phone(browser, app, bob) as page:
        page.get_by_role("link", name="Replies", exact=True).click()
        page.get_by_text("Assign, or add a note").click()
        page.get_by_label("Assignee").select_option(label="Ann")
        press(page, "Assign")

    with phone(browser, app, ann) as page, phone(browser, app, zed) as other:
        assert [(each["secure"], each["httpOnly"]) for each in page.context.cookies()] == [(True, True)]
        page.get_by_role("link", name="Replies", exact=True).click()
        page.get_by_role("link", name="Mine").click()
        expect(page.locator("article")).to_contain_text("by Bob", timeout=60_000)
        page.get_by_label("Your reply").fill(REPLY)
        with page.context.expect_page():
            page.get_by_role("link", name="Copy and open at Google").click()
        page.bring_to_front()
        page.get_by_text("Copied.").wait_for()
        assert page.evaluate("navigator.clipboard.readText()") == REPLY
        press(page, "I replied")
        assert "No waiting review is assigned to you" in page.content()

        theirs, acmes = (group_brand(home, name) for name in ("Zebra", "Acme"))
        for path in ("/", "/todo", "/inbox/dismissed", "/inbox"):
            other.goto(path)
            text = other.content()
            assert not [mark for mark in (*CLIENTS["Acme"], "Acme", ">Ann<", "Bob", acmes.logo_url) if mark in text]
            logo = other.locator(".app-bar img")
            assert logo.get_attribute("src") == theirs.logo_url and logo.evaluate("image => image.naturalWidth")
        assert "The soup was cold." in text
        assert "rgb(0, 105, 92)" in other.locator(".button.primary").evaluate("it => getComputedStyle(it).background")
        assert other.goto("/inbox?place=quince").status == 404
    assert query(home.root, "SELECT place_id FROM review_triage WHERE is_dismissed") == [("quince",)]


def test_the_limit_believes_only_the_proxy_about_a_clients_address(app):
    def try_link(url, named, sent_from="127.0.0.1"):
        headers = {"X-Forwarded-For": f"192.0.2.{named}", "Host": app.url.removeprefix("https://")}
        return app.stranger(sent_from).get(f"{url}/sign-in?code=wrong", headers=headers).status_code

    assert [try_link(app.url, named) for named in range(11)] == [403] * 10 + [429]
    past_caddy = f"http://127.0.0.1:{app.port}"
    assert (try_link(past_caddy, 99), try_link(past_caddy, 99, sent_from="127.0.0.2")) == (403, 429)


def test_caddy_logs_no_token_even_while_the_app_is_down(home, app):
    """It stops the app, and so comes last."""
    link = invitation(home, "Late", "Acme")
    assert app.output.read_text().startswith("Open the app at http://127.0.0.1:")
    app.ui.terminate()
    assert app.ui.wait(60) == 0
    assert app.stranger().get(link, headers={"Referer": link}).status_code == 502
    log = app.caddy_log.read_text()
    assert "connection refused" in log and link.partition("=")[2] not in log + app.output.read_text()
