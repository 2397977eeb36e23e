"""Several people on one inbox: notes, assignees, who did what, clashes, and links from messages."""

import io
import json
import re
import shutil
import zipfile
from dataclasses import replace
from datetime import date, timedelta
from types import SimpleNamespace
from urllib.parse import urlencode

import pytest
from bs4 import BeautifulSoup
from playwright.sync_api import expect

from review_pipeline.actions.cases import open_case, update_case
from review_pipeline.actions.fixes import record_change
from review_pipeline.actions.todo import mark_handled
from review_pipeline.config.app_address import PUBLIC_URL_VARIABLE, record_local_url
from review_pipeline.config.settings import Place
from review_pipeline.config.users import User
from review_pipeline.outputs.messages.sample import send_sample
from review_pipeline.queries.fixes import Change
from review_pipeline.queries.scope import WHOLE_HOME
from review_pipeline.queries.todo import item_id, read_open
from review_pipeline.queries.view import View
from review_pipeline.reviews.cases.models import Kind
from review_pipeline_tests.app.filling import form_in, soup
from review_pipeline_tests.outputs.stories import told_in
from review_pipeline_tests.support.browser import PHONE, App, audit, served, tab
from review_pipeline_tests.support.homes import Clock, cli, open_home, refresh_tables
from review_pipeline_tests.support.mail_server import mail_server, part

PLACES = [{"place_id": "both", "groups": ["North", "South"]}, {"place_id": "b", "groups": ["South"]}]
FIX = Change("f1", "phone", "A new rota", date(2026, 3, 2))


@pytest.fixture(scope="module")
def story(tmp_path_factory):
    """Two clients share a place, which has two complaints and a case. The other place has a burst."""
    with told_in(tmp_path_factory.mktemp("shared"), PLACES) as story:
        story.slow, story.rude = (story.post("both", 2, text, 9)["review_id"] for text in ("Slow.", "Rude."))
        story.post("b", 5, "Fine.", 100, 2)
        story.check()
        story.clock.advance(weeks=1)
        for _ in range(8):
            story.post("b", 1, "Scam.", 2)
        story.check()
        story.case_id = open_case(story.opened.view, "both", Kind.REPORT, [story.rude], "spam").case_id
        refresh_tables(story.opened, "alarms", "review_triage", "cases")
        yield story


@pytest.fixture
def home(story, tmp_path):
    opened = open_home(shutil.copytree(story.folder, tmp_path / "home"), Clock(story.clock.now + timedelta(minutes=1)))
    review = {"place": "both", "review": story.slow}
    with served(opened.home.root, opened.clock) as owner:
        pages = {"review_page": f"/inbox?{urlencode(review)}", "case_page": f"/cases/{story.case_id}"}
        yield SimpleNamespace(opened=opened, owner=owner, review=review, **pages)


def words(answer):
    return " ".join(soup(answer).select_one("main").get_text(" ").split())


def fields(app, path, action):
    """The hidden fields of a page's first form for that action."""
    form = soup(app.get(path)).select_one(f'form[action="{action}"]')
    return {each["name"]: each["value"] for each in form.select("input[type=hidden]")}


def test_a_lone_owner_sees_no_names_and_no_assignee(home):
    home.owner.post("/inbox/draft", home.review | {"text": "Sorry."})
    home.owner.post("/todo/note", fields(home.owner, home.case_page, "/todo/note") | {"note": "Ask Al."})
    seen = " ".join(home.owner.get(path).text for path in ("/inbox", "/todo", home.case_page))
    assert ("Saved on Mar" in seen, "Ask Al." in seen) == (True, True)
    assert not re.findall("Assign|Mine|by you|by the owner|by someone|data-news", seen)
    assert "Ask Al." not in home.owner.as_user("Nora", groups=["North"]).get(home.case_page).text


def test_a_client_learns_no_name_and_no_note_of_another_at_a_shared_place(home, story):
    owner, nora, sid = (
        home.owner,
        *(home.owner.as_user(n, groups=[g]) for n, g in (("Nora", "North"), ("Sid", "South"))),
    )
    update_case(home.opened.view, story.case_id, note="For my own record.")
    for about in (home.review, {"place": "both", "case": story.case_id}):
        nora.post("/todo/note", about | {"note": "Gooseberry", "reader": "South"})
        nora.post("/todo/assign", about | {"assignee": nora.user.id})
        owner.post("/todo/note", about | {"note": "Damson", "reader": "North"})
        owner.post("/todo/note", about | {"note": "Kumquat"})
    nora.post("/inbox/draft", home.review | {"text": "Sorry."})
    nora.post(home.case_page, {"status": "sent", "seen": "open"})
    paths = ("/inbox", "/todo", "/cases", home.case_page, "/report/index.html", f"/inbox/news?{urlencode(home.review)}")

    def known_to(app):
        stale = app.post(home.case_page, {"status": "dropped", "seen": "open"}).text
        seen = " ".join([stale, *(app.get(path).text for path in paths)])
        return {each for each in ("Nora", "North", "Gooseberry", "Damson", "Kumquat", "my own record") if each in seen}

    assert len(known_to(owner)) == 6
    assert known_to(nora) == {"Nora", "North", "Gooseberry", "Damson"}
    assert known_to(sid) == set()
    assert "Assigned to someone else" in words(sid.get("/inbox"))
    assert (
        sid.post("/todo/assign", {"place": "both", "review": story.rude, "assignee": nora.user.id}).status_code == 422
    )
    with zipfile.ZipFile(io.BytesIO(owner.get(f"{home.case_page}/packet.zip").content)) as packet:
        assert not re.search(b"Gooseberry|Damson|Kumquat|Nora", b" ".join(map(packet.read, packet.namelist())))
    assert "Nora" not in cli(home.opened.home.root, "todo", "--group", "South").stdout
    owner.site.jobs.refresh = lambda home: None
    owner.post("/settings/groups/north", {"name": "Upper", "members": "both"})
    assert "Gooseberry" in owner.as_user("Uma", groups=["Upper"]).get("/inbox").text
    owner.post("/settings/groups/upper/delete")
    owner.post("/settings/groups/south", {"name": "Upper", "members": "both"})
    assert ("Slow." in (seen := sid.get("/inbox").text), "Gooseberry" in seen) == (True, False)


def test_people_of_one_name_are_never_taken_for_each_other(home):
    def reads(app):
        return re.search("Saved by (.*?) on", words(app.get(home.review_page)))[1]

    users, sam = home.owner.site.accounts.users, home.owner.as_user("Sam", groups=["North"])
    other = App(sam.site, sam.link, users.save(User("Sam", "manager", ("South", "Zinc")), by=sam.user))
    of_both = home.owner.as_user("Bea", groups=["North", "South"])
    other.post("/inbox/draft", home.review | {"text": "Sorry."})
    assert sam.post("/inbox/draft", home.review | {"text": "Gooseberry", "based_on": "older"}).status_code == 409
    assert [*map(reads, (other, of_both, home.owner))] == ["you", "Sam (South)", "Sam (South, Zinc)"]
    assert "saved by someone else" in words(sam.get(home.review_page))
    assert not re.search("Gooseberry|Zinc", other.get(home.review_page).text + of_both.get(home.review_page).text)
    users.remove(other.user)
    later = App(sam.site, sam.link, users.save(User("Sam", "manager", ("South",)), by=sam.user))
    assert [*map(reads, (later, home.owner))] == ["someone else", "Sam (removed)"]


def test_only_the_operator_marks_a_trouble_with_the_checks_as_handled(home):
    def buttons(app, path="/todo"):
        return len(soup(app.get(path)).select(f'form[action="/todo/done"] [value="{trouble}"]'))

    def is_open():
        return trouble in [item.id for item in read_open(open_home(home.opened.home.root, home.opened.clock).view)]

    home.opened.home.track([Place(place_id="new", groups=("North",))])  # It has never been pulled.
    trouble, below = (
        item_id("health", "new"),
        (home.owner.as_user("Nora", "owner", ["North"]), home.owner.as_user("Al")),
    )
    for app in below:
        assert ("not been pulled yet" in words(app.get("/todo")), buttons(app)) == (True, 0)
        assert "Only whoever runs the checks" in app.post("/todo/done", {"item": trouble}).text
    assert (is_open(), buttons(home.owner), buttons(home.owner, "/todo?group=North")) == (True, 1, 0)
    mark_handled(open_home(home.opened.home.root, home.opened.clock).view, trouble)
    below[0].post("/todo/undo", {"items": trouble})
    assert not is_open()


def test_an_assignment_shows_everywhere_and_replaces_none_unseen(home):
    nora, ned = (home.owner.as_user(name, groups=["North"]) for name in ("Nora", "Ned"))
    namesake = home.owner.site.accounts.users.save(User("Ned", "manager", ("South",)), by=nora.user)
    noras, neds = (fields(each, home.review_page, "/todo/assign") for each in (nora, ned))
    nora.post("/todo/assign", noras | {"assignee": ned.user.id})
    refused = ned.post("/todo/assign", neds | {"assignee": nora.user.id})
    assert "since you opened the page, Nora assigned this to you" in words(refused)
    for path in ("/inbox/mine", "/todo?mine=1"):
        mine = words(ned.get(path))
        assert ("Slow." in mine, "Rude." in mine, "Slow." in words(nora.get(path))) == (True, False, False)
        assert "Slow." not in words(App(ned.site, ned.link, namesake).get(path))

    def listed():
        with home.opened.running():
            found = cli(home.opened.home.root, "todo", "--json", "--assigned-to", "ned").stdout
        return [each["assignee"] for each in json.loads(found)]

    assert listed() == ["Ned (North)"]
    home.owner.site.accounts.users.remove(ned.user)
    assert (listed(), "Assigned to" in words(nora.get("/inbox"))) == ([], False)


def test_a_viewer_reads_who_did_what_and_is_offered_no_control(home, story):
    nora, vic = home.owner.as_user("Nora", groups=["North"]), home.owner.as_user("Vic", "viewer", ["North"])
    nora.post("/inbox/draft", home.review | {"text": "Sorry, <b>Al</b>."})
    nora.post("/todo/note", home.review | {"note": "I rang them."})
    nora.post(home.case_page, {"status": "sent"})
    rude = {"place": "both", "review": story.rude, "replied": "1"}
    nora.post("/inbox/dismiss", rude)
    assert "before you. Marked as replied by Nora" in home.owner.post("/inbox/dismiss", rude).text
    record_change(View(replace(home.opened.home, actor=nora.user.actor), WHOLE_HOME), "both", FIX)
    for path, text in {
        "/fixes/both": "A new rota.*Recorded by Nora on Fri",
        "/inbox": "I rang them. Written by Nora on Fri.*Sorry, <b>Al</b>. Saved by Nora on Fri",
        "/inbox/dismissed": "Marked as replied by Nora on Fri",
        "/todo": "I rang them.",
        "/cases": "Report the review",
        home.case_page: "by Nora Sent to Google",
    }.items():
        assert re.search(text, words(page := vic.get(path))), path
        assert not soup(page).select("form[method=post], textarea, [type=checkbox], a[href^='/cases/new']"), path


def test_a_form_names_who_changed_it_meanwhile_and_keeps_what_was_typed(home):
    (home.opened.home.root / "replies.csv").write_text("name,stars,reply\nMine,1 to 2,Sorry.\n")
    olga, path = home.owner.as_user("Olga", "owner"), "/inbox/templates/edit"
    first, second = (
        fields(each, f"{path}?key=Mine", path) | {"name": "Mine", "stars": ["1", "2"]} for each in (olga, home.owner)
    )
    olga.post(path, first | {"reply": "So sorry.", "stars": "1"})
    refused = home.owner.post(path, second | {"reply": "Our apologies."})
    assert ("changed by Olga, to “So sorry.”" in refused.text, "Our apologies." in refused.text) == (True, True)
    home.owner.post(
        path, second | {"reply": "Our apologies.", "_was": soup(refused).select_one("[name=_was]")["value"]}
    )
    assert "Mine,1,Our apologies." in (home.opened.home.root / "replies.csv").read_text()
    stale = fields(home.owner, home.case_page, home.case_page)
    olga.post(home.case_page, {"number": "7-1"})
    refused = words(home.owner.post(home.case_page, stale | {"number": "7-2"}))
    assert ("changed by Olga, to “7-1”" in refused, "typed, 7-2 , was not recorded" in refused) == (True, True)


def test_a_backup_folder_that_was_chosen_meanwhile_is_not_replaced_unseen(home, tmp_path_factory):
    first, second = (tmp_path_factory.mktemp("drive") for _ in range(2))
    stale = form_in(home.owner, "/settings/backup")
    home.owner.post("/settings/backup", {"folder": first})
    for refused in (stale.send("/settings/backup/off"), stale.send(folder=second)):
        assert f"changed elsewhere, to “{first}”" in words(refused)
        assert home.opened.home.reread().settings.backup_folder == str(first)
    form_in(home.owner, refused).send()
    assert home.opened.home.reread().settings.backup_folder == str(second)


def test_messages_link_to_each_item_for_those_who_can_open_it(home, story, receiver, monkeypatch):
    def links(group=None):
        receiver.inbox.clear()
        send_sample(open_home(home.opened.home.root, home.opened.clock).home, receiver.url, group)
        return re.findall(r"in the app: (https?://[^/]+)(\S+)", " ".join(each["message"] for each in receiver.inbox))

    record_local_url(home.opened.home, home.owner.url)
    sid = home.owner.as_user("Sid", groups=["South"])
    assert ({url for url, _ in links()}, links("South")) == ({home.owner.url}, [])
    monkeypatch.setenv(PUBLIC_URL_VARIABLE, "https://reviews.example.com")
    urls, paths = zip(*links("South"), strict=True)
    assert (set(urls), links("North")) == ({"https://reviews.example.com"}, [])
    assert {home.review_page, home.case_page} < set(paths)
    with mail_server() as mailbox:
        send_sample(open_home(home.opened.home.root, home.opened.clock).home, mailbox.url(), "South")
    in_email = BeautifulSoup(part(mailbox.mails[0], "html"), "html.parser").select(f"a[href^='{urls[0]}']")
    assert {each["href"].removeprefix(urls[0]) for each in in_email} == set(paths)
    (burst,) = (path for path in paths if path.startswith("/todo/item"))
    assert "not reported" in words(sid.get(burst))
    for item in read_open(home.opened.view):
        mark_handled(home.opened.view, item.id)
    assert re.search("8 reviews.*Marked as handled by someone at the command line.*Scam", words(sid.get(burst)))
    assert re.search("Slow.*Marked as handled by", words(sid.get(home.review_page)))
    assert home.owner.as_user("Nora", groups=["North"]).get(burst).status_code == 404


def test_two_people_type_at_once_and_lose_nothing(home, browser):
    def press(page, name):
        page.get_by_role("button", name=name, exact=True).click()

    nora, ned = (home.owner.as_user(name, groups=["North"]) for name in ("Nora", "Ned"))
    with tab(browser, nora, home.case_page) as noras, tab(browser, ned, home.case_page, PHONE) as neds:
        for path, choice, kept in (
            (home.case_page, "Keep mine", "Ned’s."),
            (home.review_page, "Use this one", "Nora’s."),
        ):
            first, second = (page.locator("textarea[data-save]") for page in (noras, neds) if page.goto(path))
            first.fill("Nora’s.")
            first.blur()
            expect(noras.locator(".saved")).to_have_text("Saved.")
            # As if Ned's box had had the focus all along: taking it would fetch Nora's text.
            second.evaluate("box => { box.value = 'Ned’s.'; box.dispatchEvent(new Event('input')) }")
            second.dispatch_event("blur")
            for _ in ("at once", "after loading the page again"):
                expect(neds.locator(".clash")).to_contain_text(re.compile(r"saved by Nora on .*:\s+Nora’s."))
                expect(second).to_have_value("Ned’s.")
                neds.reload()
            audit(neds)
            press(neds, choice)
            expect(neds.locator(".saved")).to_have_text("Saved.")
            neds.reload()
            expect(second).to_have_value(kept)
            expect(neds.locator(".clash")).to_be_hidden()
        press(noras, "I replied")
        expect(noras.locator(".toast")).to_contain_text("You replied")
        second.focus()
        expect(neds.locator(".news")).to_contain_text("Marked as replied by Nora")
