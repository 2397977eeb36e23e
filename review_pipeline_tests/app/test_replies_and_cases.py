"""The inbox and cases in Chromium: by keyboard at desktop width, and by pointer at a phone's."""

import copy
import io
import re
import shutil
import zipfile
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import urlencode

import dagster as dg
import pytest
from playwright.sync_api import expect

from review_pipeline import build_definitions
from review_pipeline.actions.cases import open_case, update_case
from review_pipeline.archive.user_actions import UserActions
from review_pipeline.defs.runs import COMMAND_LOCK, REPORT_JOB
from review_pipeline.reviews.cases.models import Kind, Stage
from review_pipeline.reviews.user_actions import ActionKind
from review_pipeline_tests.cases.conftest import PICTURE, Practice
from review_pipeline_tests.outputs.stories import told_in
from review_pipeline_tests.replies.test_drafts import every_draft
from review_pipeline_tests.support.browser import DESKTOP, PHONE, audit, served, tab, tab_to
from review_pipeline_tests.support.homes import query, refresh_tables, write_home

HOSTILE = "</textarea><img src=x> Fay"
INDIRECT = "Take it slow, and no hard foods until the weekend"


@pytest.fixture(scope="module")
def pulled(tmp_path_factory):
    with told_in(tmp_path_factory.mktemp("home"), ["A"], preset="dental") as story:
        practice = Practice(story.folder, story.outscraper, ["A"], preset="dental")
        practice.post("A", 5, "Lovely.", 40, 2, author_title="Tia Told", owner_answer="Glad that your crown fits, Tia!")
        practice.post("A", 5, "Quick.", 41, 2, author_title="Bo Hint", owner_answer=f"Thanks!<br> {INDIRECT}.")
        practice.post("A", 5, HOSTILE, 2, author_title=HOSTILE)
        refresh_tables(practice.begin().opened, "review_triage", "reply_checks")
        yield practice, copy.deepcopy(practice.outscraper.places)


@pytest.fixture
def practice(pulled, tmp_path):
    """A copy, since a test changes the home, the clock and what Google shows."""
    original, shown = pulled
    practice = copy.copy(original)
    practice.folder, practice.clock = shutil.copytree(original.folder, tmp_path / "home"), copy.copy(original.clock)
    practice.outscraper.places = copy.deepcopy(shown)
    return practice


class Owner:
    def __init__(self, page):
        self.page, self.by_keyboard = page, page.viewport_size["width"] == DESKTOP

    def use(self, role, name, within=None):
        target = (within or self.page).get_by_role(role, name=name).first
        if self.by_keyboard:
            tab_to(self.page, target)
            self.page.keyboard.press("Space" if role in ("checkbox", "radio") else "Enter")
        else:
            target.click()

    def go(self, role, name, within=None):
        with self.page.expect_navigation():
            self.use(role, name, within)

    def type(self, label, text, within=None):
        field = (within or self.page).get_by_label(label).first
        if self.by_keyboard:
            tab_to(self.page, field)
            self.page.keyboard.press("Control+A")
            self.page.keyboard.insert_text(text)
        else:
            field.fill(text)

    def copy(self, within=None):
        """Returns what was copied, and where the button leads. No other site is reached."""
        button = (within or self.page).get_by_role("link", name="Copy").first
        button.evaluate("link => link.addEventListener('click', (event) => event.preventDefault())")
        self.use("link", "Copy", within)
        self.sees("Copied.")
        return self.page.evaluate("navigator.clipboard.readText()"), button.get_attribute("href")

    def sees(self, text):
        expect(self.page.locator("main")).to_contain_text(text)


def answer_reviews(owner, practice):
    page = owner.page
    fake, other = page.get_by_role("article").all()
    expect(other.locator(".words")).to_have_text(HOSTILE)
    owner.type("Your reply", "Sorry about your visit.", fake)
    owner.sees("“your visit” suggests that someone is a patient.")
    audit(page)
    owner.type("Your reply", "Please call us.", fake)
    expect(fake.locator(".draft-check")).to_be_empty()
    assert owner.copy(fake) == ("Please call us.", practice.fake["review_link"])
    owner.go("button", "Dismiss", other)
    expect(page.locator("textarea")).to_have_value("Please call us.")

    owner.go("link", "Privacy")
    expect(page.locator("mark")).to_have_text("your crown")
    owner.sees("not legal advice")
    audit(page)
    owner.go("button", "I have dealt with it")

    page.goto("/inbox/templates/edit")
    owner.type("Name", "Mine")
    owner.type(re.compile("^Reply"), "Dear {name},\n\nWe read every word.")
    owner.use("checkbox", "1 star")
    owner.use("checkbox", "2 stars")
    audit(page)
    owner.go("button", "Save")


def report_the_fake(owner):
    owner.page.goto("/inbox")
    owner.go("link", "Report to Google")
    owner.go("button", "Open a case")
    owner.sees("Choose the rule that is broken.")
    audit(owner.page)
    owner.use("radio", "Spam or fake")
    owner.go("button", "Open a case")
    owner.type("Your own argument", "We were closed that day.")
    text, link = owner.copy()
    assert "We were closed that day." in text
    with zipfile.ZipFile(io.BytesIO(owner.page.request.get(f"{owner.page.url}/packet.zip").body())) as packet:
        assert all(b"We were closed that day." in packet.read(name) for name in ("cover.txt", "index.html"))
    assert "spam and fake engagement" in text
    assert "Fay Fake" in text
    assert link.endswith("/workflow/9945796")
    audit(owner.page)
    owner.type("Google’s case number", "7-77")
    owner.go("button", "I have sent it")
    return owner.page.url.rpartition("/")[2]


def ask_for_the_vanished(owner):
    page = owner.page
    page.goto("/cases/enter")
    page.get_by_label("screenshot").set_input_files({"name": "a.png", "mimeType": "image/png", "buffer": PICTURE})
    owner.type("Reviewer’s name", "Nina Never")
    owner.go("button", "Enter the review")
    owner.use("checkbox", "Pia Good")
    owner.go("button", "I can still see it", page.locator(".pick", has_text="Sam Smear"))
    audit(page)
    owner.go("button", "Open a case")
    with page.expect_download() as download:
        owner.use("link", "Download the packet")
    packet = zipfile.ZipFile(io.BytesIO(download.value.path().read_bytes()))
    assert re.findall(r"- (\w+)", packet.read("cover.txt").decode()) == ["Pia", "Nina"]
    page.goto(f"{page.url}/packet/index.html")
    expect(page.get_by_role("img")).to_have_js_property("naturalWidth", 1)


def do_each_job(browser, practice, width):
    with served(practice.folder, practice.clock) as app, tab(browser, app, "/inbox", width) as page:
        owner = Owner(page)
        answer_reviews(owner, practice)
        report = report_the_fake(owner)
        ask_for_the_vanished(owner)
        practice.clock.advance(days=10)
        page.goto("/report/index.html")
        owner.sees("Google’s answer is 3 days overdue.")
        page.goto(f"/cases/{report}")
        owner.go("button", "Google said no")
        owner.go("button", "I have appealed")
        owner.type("Add a note", HOSTILE)
        owner.go("button", "Save the note")
        owner.sees("Waiting for Google’s answer to the appeal.")


def test_each_job_is_done_by_pointer_at_a_phone_s_width(browser, practice):
    do_each_job(browser, practice, PHONE)
    kinds = " ".join(name.rpartition(".")[2] for name in practice.actions if not name.endswith(".draft"))
    assert kinds == "dismissal clearance case step step entry case step step note"


def test_each_job_is_done_by_keyboard_to_its_end_and_outlasts_a_restart_and_a_rebuild(browser, practice):
    do_each_job(browser, practice, DESKTOP)
    practice.hide("A", practice.fake)
    practice.show("A", practice.praise)
    practice.weeks(3)
    (practice.folder / "data/reviews.duckdb").unlink()
    refresh_tables(practice.opened, "cases", "review_triage", "reply_checks")
    found = query(practice.folder, "select kind, status, google_case_number from cases order by all")
    assert found == [("report", "won", "7-77"), ("restore", "open", None), ("restore", "won", None)]
    with served(practice.folder, practice.clock) as app, tab(browser, app, "/cases", PHONE) as page:
        owner = Owner(page)
        owner.sees("Not sent to Google yet. 1 of 2 came back.")
        audit(page)
        owner.go("link", "Report the review by Fay Fake")
        for text in ("Won: the review came down.", "Appealed.", HOSTILE):
            owner.sees(text)
        assert "Shown, on your word" in app.get("/cases/new").text
        assert "&lt;img src=x&gt; Fay" in app.get("/inbox/dismissed").text
        assert "1 reply dealt with" in app.get("/inbox/privacy").text
        assert "Dear Sam,\n\nWe read every word." in app.get("/inbox").text


def test_what_is_typed_outlasts_another_template_and_browser_and_a_draft_asks_for_the_contact(browser, practice):
    with served(practice.folder, practice.clock) as app:
        with tab(browser, app, "/inbox", PHONE) as page:
            owner = Owner(page)
            owner.go("link", "Add your phone and signature")
            owner.type("Phone", "call me")
            owner.go("button", "Save")
            owner.sees("is no phone number")
            audit(page)
            owner.type("Phone", "555 0100")
            owner.type("Signature", "Maria\nOffice manager")
            owner.go("button", "Save")
            box, choice = page.locator("textarea").first, page.get_by_label("Template for").first
            expect(box).to_have_value(re.compile(r"555 0100.*\n\nMaria\nOffice manager$"))
            box.fill(HOSTILE)
            choice.select_option(label="Another wording")
            expect(box).not_to_have_value(HOSTILE)
            expect(page.locator(".saved").first).to_have_text("Saved.")
            choice.select_option(label="What you typed")
            expect(box).to_have_value(HOSTILE)
        (practice.folder / "replies.csv").write_text("name,stars,reply\nMine,any,Cheers.\n")
        with tab(browser, app, "/inbox", PHONE) as page:
            expect(page.locator("textarea").first).to_have_value(HOSTILE)
            page.locator("textarea").first.fill("x" * 20_001)
            Owner(page).sees("Not saved. That is 20,001 characters.")
    (saved,) = UserActions(practice.opened.archive).of("A", ActionKind.DRAFT)
    assert (saved.facts["text"], saved.actor, saved.at) == (HOSTILE, "owner", practice.clock.now)


def test_two_tabs_a_double_click_and_a_run_under_way_lose_and_repeat_nothing(browser, practice):
    picker = "/cases/new?" + urlencode({"kind": "report", "review": practice.fake["review_id"], "reason": "spam"})
    with (
        served(practice.folder, practice.clock) as app,
        tab(browser, app, picker) as page,
        practice.opened.locks.hold(COMMAND_LOCK),
        ThreadPoolExecutor() as pool,
    ):
        run = pool.submit(refresh_tables, practice.opened, "cases", "archive_records")
        (other := page.context.new_page()).goto(picker)
        page.get_by_role("button", name="Open a case").dblclick()
        Owner(other).go("button", "Open a case")
        expect(page).to_have_url(other.url)
        for each, note in ((page, "From one."), (other, "From two.")):
            each.get_by_label("Add a note").fill(note)
            Owner(each).go("button", "Save the note")
        Owner(page).go("button", "I have sent it")
        other.get_by_text("Correct or close").click()
        Owner(other).go("button", "Drop the case")
        for text in ("The case has changed since you looked", "From one.", "From two.", "Sent to Google."):
            Owner(other).sees(text)
        assert not run.result()
    assert [name.rpartition(".")[2] for name in practice.actions] == ["case", "note", "note", "step"]


def test_a_dismissed_review_returns_when_it_is_edited_and_a_stale_page_cannot_hide_it(practice):
    ((version,),) = query(practice.folder, "select version_id from reviews_local where author_title = 'Fay Fake'")
    hostile_id = next(each["review_id"] for each in practice.outscraper.places["A"] if each["review_text"] == HOSTILE)
    form = {"place": "A", "review": practice.fake["review_id"], "version": version}
    with served(practice.folder, practice.clock) as app:
        assert "Never been" not in app.post("/inbox/dismiss", form).text
        assert 'data-figure="waiting">1<' in app.get("/report/index.html").text
        practice.clock.advance(days=1)
        practice.edit("A", practice.fake, 1, "Still awful.")
        practice.weeks(1)
        app.post("/inbox/dismiss", {"place": "A", "review": hostile_id})
        assert "not read in yet" in app.get("/inbox").text
        refresh_tables(practice.opened, "review_triage")
        assert "edited since you looked" in app.post("/inbox/dismiss", form).text
        assert "Still awful." in app.get("/inbox").text
        found = app.get("/inbox?q=AWFUL!").text
        assert ("Still awful." in found, "img src" in found, "needs text analysis" in found) == (True, False, True)


def test_the_search_finds_what_a_review_means_and_no_built_in_draft_is_warned_of(practice, monkeypatch):
    monkeypatch.setenv("REVIEW_PIPELINE_SCORER", "local")
    with served(practice.folder, practice.clock) as app:
        assert re.findall(r"Review by (\w+)", app.get("/inbox?q=terrible").text)[0] == "Fay"
        warned = (
            app.post("/inbox/check", {"reply": each, "business": "Acme"}).json() for each in every_draft("en", "es")
        )
        assert {warning for each in warned for warning in each} == set()


def test_the_model_reads_public_replies_once_in_a_round_and_screens_templates(practice, monkeypatch):
    monkeypatch.setenv("REVIEW_PIPELINE_SCORER", "local")
    with served(practice.folder, practice.clock) as app:
        before = app.get("/inbox/privacy").text
        assert ("In 16 replies, only telltale words" in before, INDIRECT in before) == (True, False)
        job = build_definitions(practice.folder).resolve_job_def(REPORT_JOB)
        job.execute_in_process(asset_selection=[dg.AssetKey("reply_checks")])

        template = {"name": "Mine", "stars": "1", "reply": f"Sorry. {INDIRECT}."}
        assert "may read as being about a patient" in app.post("/inbox/templates/edit", template).text
        (practice.folder / "replies.csv").write_text(f'name,stars,reply\nMine,any,"{INDIRECT}."\nSafe,any,Cheers.\n')
        drafts = app.get("/inbox").text
        assert ("Cheers." in drafts, INDIRECT in drafts) == (True, False)

        monkeypatch.setenv("REVIEW_PIPELINE_MODEL_FOLDER", "nowhere")
        assert job.execute_in_process(asset_selection=[dg.AssetKey("reply_checks")]).success
        after = app.get("/inbox/privacy").text
        assert f'Thanks!\n <mark class="negative">{INDIRECT}</mark>.' in after
        assert "only telltale words" not in after


def test_a_case_that_is_won_in_part_can_still_be_appealed(practice):
    other = next(item.review.review_id for item in practice.case_list().reportable("Fine"))
    case = practice.act(open_case, "A", Kind.REPORT, [practice.fake["review_id"], other], "spam")
    practice.act(update_case, case.case_id, status=Stage.SENT)
    practice.act(update_case, case.case_id, status=Stage.WON, review_ids=[other])
    with served(practice.folder, practice.clock) as app:
        page = app.post(path := f"/cases/{case.case_id}", {"status": "lost", "seen": "sent"}).text
        for text in ("1 of 2 came down. Google said no to 1. You have one appeal.", "I have appealed", "a second look"):
            assert text in page
        assert "Won in part" in app.get("/cases").text
        assert "answer to the appeal" in app.post(path, {"status": "appealed", "seen": "won"}).text


def test_an_empty_list_is_good_news_only_where_the_pulls_are_up_to_date(tmp_path):
    paths = ("/inbox", "/inbox/privacy", "/cases/new", "/cases/new?kind=report")
    with served(write_home(tmp_path, preset="dental")) as app:
        assert all("No business yet" in app.get(path).text for path in (*paths, "/cases", "/cases/enter"))
        write_home(tmp_path, ["A", {"place_id": "R", "competitor": True}], preset="dental")
        assert all("have not been pulled yet" in app.get(path).text for path in paths)
        assert {app.get(path).status_code for path in ("/inbox?place=R", "/cases/00000000", "/inbox?review=x")} == {404}
