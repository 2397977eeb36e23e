"""From an empty home to a report, in Chromium, with the real commands behind it and the stand-in for Outscraper."""

import os
import shutil
from concurrent.futures import ThreadPoolExecutor
from datetime import date, timedelta

import pytest
from playwright.sync_api import expect

from review_pipeline_tests.app.filling import errors, form_in
from review_pipeline_tests.support.browser import DESKTOP, PHONE, audit, served, tab, tab_to
from review_pipeline_tests.support.daemon import wait_for
from review_pipeline_tests.support.fake_outscraper import API_KEY
from review_pipeline_tests.support.forks import ForkedJob
from review_pipeline_tests.support.homes import query, write_home
from review_pipeline_tests.support.receiver import listening


class Fingers:
    def __init__(self, page):
        self.page = page

    def press(self, name, role="button"):
        self.find(name, role).click()

    def follow(self, name):
        self.press(name, "link")

    def tick(self, name):
        self.page.get_by_label(name).check()

    def type(self, name, text):
        self.page.get_by_label(name, exact=True).fill(text)

    def find(self, name, role):
        return self.page.get_by_role(role, name=name, exact=True).first

    def see(self, text):
        expect(self.page.get_by_text(text).filter(visible=True).first).to_be_visible(timeout=90_000)


class Keyboard(Fingers):
    def press(self, name, role="button"):
        tab_to(self.page, self.find(name, role))
        with self.page.expect_navigation():
            self.page.keyboard.press("Enter")

    def tick(self, name):
        box = self.page.get_by_label(name)
        if box.get_attribute("type") == "radio":
            tab_to(self.page, self.page.locator(f"[name={box.get_attribute('name')}]").first)
        else:
            tab_to(self.page, box)
        self.page.keyboard.press("Space")
        if not box.is_checked():
            self.page.keyboard.press("ArrowDown")
        assert box.is_checked()

    def type(self, name, text):
        tab_to(self.page, self.page.get_by_label(name, exact=True))
        self.page.keyboard.press("Control+A")
        self.page.keyboard.insert_text(text)


@pytest.fixture
def town(tmp_path, outscraper):
    """A home with no key and no place. The ids of a business and of its competitor."""
    write_home(tmp_path)
    (tmp_path / ".env").write_text(f"OUTSCRAPER_API_URL={outscraper.url}\n")
    outscraper.add_listing("Maple Leaf Dental", km_north=3)
    return [outscraper.add_listing(name, reviews=12)["place_id"] for name in ("Maple Street Dental", "Elm Dental")]


@pytest.fixture
def forked_jobs(monkeypatch):
    """A fork spares each job its start. The test by keyboard starts them as the app does."""
    if os.name != "nt":
        monkeypatch.setattr("review_pipeline.app.jobs.start_child", ForkedJob)


def go_through_the_guide(user, receiver):
    audit(user.page)
    user.type("Outscraper key", API_KEY)
    user.press("Continue")
    user.type("Name and town", "maple, springfield")
    user.press("Search")
    user.tick("Maple Street Dental")
    audit(user.page)
    user.press("Continue")
    user.tick("Elm Dental")
    audit(user.page)
    user.press("Continue")
    expect(user.page.get_by_label("Dental practice")).to_be_checked()
    user.press("Continue")
    user.see("$0.08")
    user.see("Also look every day (recommended)")
    user.see("It adds about $0.22 a month, so a usual month is $0.64")
    user.type("Monthly cap, in dollars", "lots")
    user.tick("Also look every day")
    user.press("Continue")
    expect(user.page.get_by_label("Monthly cap")).to_be_focused()
    audit(user.page)
    user.type("Monthly cap, in dollars", "$4")
    user.press("Continue")
    user.tick("Chat or another service")
    user.type("Address", receiver.url)
    audit(user.page)
    user.press("Send a test and save")
    user.see("A sample is on its way")
    assert len(receiver.inbox) == 1


def edit_everything(user):
    for tab_name, link, field, text in (
        ("Places", "Edit Our Office", "Put it in a new group", "North"),
        ("Groups", "Edit North", "Name", "Far North"),
        ("Aspects", "Add an aspect", "Aspect", "music"),
        ("People", "Add a name", "Name", "Dr. Moss"),
        ("Keywords", "Add a keyword", "Keyword", "tight"),
    ):
        user.follow(tab_name)
        user.follow(link)
        user.type(field, text)
        user.press("Save")
        expect(user.page.locator(".entries, .agency")).to_contain_text(text)


def test_by_keyboard_from_an_empty_home_through_a_restart_and_a_rebuild(browser, tmp_path, outscraper, town):
    with listening() as receiver, served(tmp_path) as app, tab(browser, app, width=DESKTOP) as page:
        user = Keyboard(page)
        go_through_the_guide(user, receiver)
        assert not outscraper.purchases and not app.site.home.reread().settings.places
        other_tab = form_in(app, "/setup/messages", "/setup/start")
        outscraper.holds_results = True
        user.press("Fetch my reviews")
        user.see("Fetching each place’s reviews")
        audit(page)
        # While it runs: another tab starts it too, and everything is edited.
        other_tab.send()
        form_in(app, f"/settings/places/{town[0]}").send(name="Our Office")
        user.follow("Settings")
        user.see("You can carry on meanwhile")
        edit_everything(user)
        outscraper.holds_results = False
        pull, refresh = app.site.jobs.of(app.site.home)
        wait_for(lambda: pull.is_over, "the pull")
        assert (pull.state, refresh.is_over) == ("done", False)  # The restart cuts the second run short.
        link = app.link
    assert outscraper.billed == dict.fromkeys(town, 12)
    assert len(outscraper.searches) == 2
    settings = app.site.home.reread().settings
    assert (settings.preset, settings.timezone, settings.daily_watch) == ("dental", "America/New_York", True)
    assert (settings.monthly_budget_usd, settings.groups) == (4, {"Far North": tuple(town)})

    (tmp_path / "data" / "reviews.duckdb").unlink()
    shutil.rmtree(tmp_path / "reports")
    with served(tmp_path) as app, tab(browser, app, "/activity") as page:
        assert app.link.partition("?")[2] == link.partition("?")[2]
        user = Keyboard(page)
        user.press("Rebuild")
        user.follow("Settings")
        user.see("The run has finished")
        user.follow("Report")
        for text in ("Our Office", "Elm Dental", "The parking is tight"):
            user.see(text)
        audit(page)
    mentions = "select place_id, count(*) from keyword_mentions where keyword = 'tight' group by 1 order by 1"
    assert query(tmp_path, mentions) == [(place_id, 2) for place_id in sorted(town)]
    assert outscraper.billed == dict.fromkeys(town, 12)


@pytest.mark.usefixtures("forked_jobs")
def test_on_a_phone_a_double_click_starts_one_pull_and_its_failure_is_told(browser, tmp_path, outscraper, town):
    outscraper.broken_places[town[1]] = (402, {"error": True})
    with listening() as receiver, served(tmp_path) as app, tab(browser, app, width=PHONE) as page:
        user = Fingers(page)
        go_through_the_guide(user, receiver)
        user.find("Fetch my reviews", "button").dblclick()
        user.see("Outscraper wants payment")
        expect(page.locator(".work")).to_contain_text("Elm Dental")
        audit(page)
        assert len(app.site.jobs.of(app.site.home)) == 1
        user.follow("Open the report")
        user.see("The last run met a problem")
        user.see("The parking is tight")
        audit(page)
        app.site.jobs.stop()
        form_in(app, f"/settings/places/{town[0]}").send(name="Our Office")
        user.follow("Settings")
        edit_everything(user)
        for path in ("keywords", "general", "messages", f"places/{town[1]}"):
            page.goto(f"/settings/{path}")
            audit(page)
    assert outscraper.billed == {town[0]: 12}


@pytest.mark.usefixtures("forked_jobs")
def test_without_a_key_a_file_becomes_a_report_and_the_demo_stays_apart(browser, tmp_path):
    rows = "".join(f"{date.today() - timedelta(days=day)},5,Lovely soup number {day}\n" for day in (3, 4, 5))
    sheet = {"name": "ours.csv", "mimeType": "text/csv", "buffer": f"date,stars,text\n{rows}".encode()}
    write_home(tmp_path / "data" / "demo")  # Few partitions, which is quicker.
    with served(write_home(tmp_path)) as app, tab(browser, app, width=PHONE) as page:
        user = Fingers(page)
        user.press("Open the demo")
        user.see("Building the demo")
        user.see("The demo is ready")
        user.follow("Open the report")
        user.see("Pretend Pines")
        audit(page)
        from_before = page.request.post("/settings/general", form={"_home": "own"}, headers={"Origin": app.url})
        assert from_before.status == 409
        user.press("Leave the demo")
        user.follow("Choose a file")
        page.set_input_files("[name=files]", sheet)
        page.select_option("[name=preset]", "restaurant")
        user.press("Show a preview")
        user.see("does not say which business")
        audit(page)
        user.type("Which business is it about?", "Joe’s Café")
        user.press("Check again")
        user.see("3 reviews of Joe’s Café")
        user.press("Import")
        user.see("3 reviews of 1 place")
        user.follow("Open the report")
        user.see("Lovely soup number 4")
    assert query(tmp_path, "select place_id, count(*) from reviews_local group by 1") == [("Joes-Cafe", 3)]
    settings = app.site.home.reread().settings
    assert (settings.places, settings.offline, settings.preset) == ((), False, "restaurant")


def test_a_search_is_bought_once_whatever_is_clicked_and_outlasts_a_restart(tmp_path, outscraper, town):
    with served(tmp_path) as app:
        form_in(app, "/setup/key").send(key=API_KEY)
        outscraper.next_searches.append((402, {}))
        assert "payment" in errors(form_in(app, "/setup/business", "/setup/business").send(words="maple"))["words"]
        tabs = [form_in(app, "/setup/business", "/setup/business") for _ in range(2)]
        with ThreadPoolExecutor(4) as pool:
            assert all(pool.map(lambda form: "Maple Leaf" in form.send(words="Maple").text, tabs * 2))
    with served(tmp_path) as app:
        app.site.jobs.stop()
        form_in(app, "/setup", "/setup/choose").send(place=town[0])
        priced = form_in(app, "/setup/messages", "/setup/start")
        form_in(app, "/setup/competitors").send(rival=[town[1]])
        assert "changed in another tab" in priced.send().text
        assert not app.site.home.reread().settings.places
        form_in(app, "/setup/messages", "/setup/start").send()
        # Later, one more competitor: the same steps, but fewer, and only the new place is pulled.
        offered = form_in(app, f"/settings/places/{town[0]}", "/setup/nearby").send()
        third = next(iter(outscraper.listings))
        form_in(app, form_in(app, offered).send(rival=[town[1], third])).send()
        assert [job.arguments for job in app.site.jobs.of(app.site.home)] == [("run", *town), ("run", third)]
    assert len(outscraper.searches) == 4
