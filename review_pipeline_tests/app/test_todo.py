"""The list of what is still open, and the inbox's ways to shorten it."""

import json
import shutil
from dataclasses import replace
from datetime import timedelta

import pytest
from bs4 import BeautifulSoup

from review_pipeline.actions.cases import open_case, update_case
from review_pipeline.actions.replies import Seen, dismiss_all
from review_pipeline.actions.todo import mark_handled, reopen
from review_pipeline.common.errors import UserError
from review_pipeline.outputs.app_links import AppLinks
from review_pipeline.outputs.messages.addresses import URLS_VARIABLE
from review_pipeline.outputs.messages.alerts import send_alerts
from review_pipeline.outputs.messages.digest import Wording
from review_pipeline.outputs.messages.open_items import open_items, open_section
from review_pipeline.outputs.todo import short_list, task_of
from review_pipeline.queries.inbox import Inbox
from review_pipeline.queries.todo import read_open
from review_pipeline.reviews.cases.models import Kind, Stage
from review_pipeline_tests.outputs.stories import told_in
from review_pipeline_tests.support.browser import PHONE, audit, served, tab
from review_pipeline_tests.support.homes import Clock, cli, health_of, open_home, refresh_tables, write_home

PLACES = [{"place_id": "a", "groups": ["North"]}, {"place_id": "b"}, {"place_id": "rival", "competitor": True}]
JUDGED = ("alarms", "review_triage", "reply_checks")
SUED, SUED_LONG_AGO = "We will sue, our lawyer has the file.", "My lawyer will sue this place."


@pytest.fixture(scope="module")
def story(tmp_path_factory):
    """A first load of 207 unanswered reviews at a. A week later, a burst at b, and two answered reviews are edited."""
    with told_in(tmp_path_factory.mktemp("todo"), PLACES, preset="dental") as story:
        post = story.post
        for number in range(200):
            post("a", 1 if number % 10 == 0 else 5, f"Visit {number}.", 40 + 7 * number)
        for number in range(5):
            post("a", 2, f"Rude, visit {number}.", 20 - number)
        post("a", 1, SUED, 200)
        post("a", 1, SUED_LONG_AGO, 800)
        post("a", 5, "Fine.", 300, 2, owner_answer="We are glad that your root canal went well.")
        answered = [post("b", 2, f"Slow {number}.", 100 + number, 2) for number in range(2)]
        post("rival", 1, SUED, 2)
        story.check()
        story.clock.advance(weeks=1)
        # As Google sometimes does, each edit keeps the review's date. The second gets a new reply.
        again = {"owner_answer": "Sorry.", "owner_answer_timestamp": int(story.clock.now.timestamp()) - 60}
        for was, more in zip(answered, ({}, again), strict=True):
            story.hide("b", was)
            story.show(
                "b", was | {"review_rating": 1, "review_text": f"Worse than I said. {was['review_text']}"} | more
            )
        for _ in range(8):
            post("b", 1, "Scam.", 2, replied_after_hours=1)
        story.check(full=True)
        refresh_tables(story.opened, *JUDGED)
        yield story


@pytest.fixture
def opened(story, tmp_path):
    return open_home(shutil.copytree(story.folder, tmp_path / "home"), Clock(story.clock.now + timedelta(minutes=1)))


def of_kind(opened, kind):
    return [item for item in read_open(opened.view) if item.kind == kind]


def listed(opened, *arguments):
    with opened.running():
        return json.loads(cli(opened.home.root, "todo", "--json", *arguments).stdout)


def test_the_list_is_oldest_first_within_its_urgency_and_a_first_load_is_one_item(opened):
    items = listed(opened)
    assert [(each["kind"], each["place_id"], each["age"]) for each in items] == [
        ("grave", "a", "7 months old"),
        ("burst", "b", "2 days old"),  # Each of its reviews has a reply, which is no report.
        ("disclosure", "a", "10 months old"),
        *(("complaint", "a", f"{days} days old") for days in range(27, 22, -1)),
        ("complaint", "b", "today"),  # Answered, and then edited at the same date.
        ("backlog", "a", "4 years old"),
    ]
    assert (items[-1]["title"], items[-1]["detail"]) == ("21 older complaints wait for a reply", "One is grave.")
    assert all(each["next_step"] for each in items)
    assert [each["id"] for each in listed(opened, "--group", "North")] == [
        each["id"] for each in items if each["place_id"] == "a"
    ]
    short = short_list(opened.view, read_open(opened.view))
    assert (len(short.shown), short.others_counted) == (7, "3 complaints to answer")


def test_every_item_can_be_marked_as_handled_and_put_back_and_the_tables_agree_with_a_rebuild(opened):
    def handled():
        rows = opened.warehouse.select("SELECT kind, handled_at FROM alarms WHERE handled_at IS NOT NULL")
        return [(row["kind"], row["handled_at"]) for row in rows]

    before, root = listed(opened), opened.home.root
    ids = [each["id"] for each in before]
    with opened.running():
        cli(root, "todo", "done", *ids)
        assert cli(root, "todo").stdout == "Nothing is open.\n"
        assert "settled already" in cli(root, "todo", "done", ids[0], fails=True).stderr
    assert handled() == [("burst", opened.clock().replace(tzinfo=None))]
    opened.home.database_file.unlink()
    opened = open_home(root, opened.clock)
    refresh_tables(opened, *JUDGED)
    assert (listed(opened), len(handled())) == ([], 1)
    assert reopen(opened.view, ids) == len(ids)
    assert (listed(opened), handled()) == (before, [])
    assert "is marked as handled" in cli(root, "todo", "done", "--undo", ids[0], fails=True).stderr


def test_a_burst_gives_way_to_its_case_which_returns_when_it_changes_and_so_does_ill_health(opened):
    (burst,) = of_kind(opened, "burst")
    assert task_of(opened.view, burst).path.count("review=") == 8
    case_id = open_case(opened.view, "b", Kind.REPORT, burst.review_ids[:-1], "spam").case_id
    assert [(item.id, len(item.review_ids)) for item in of_kind(opened, "burst")] == [(burst.id, 1)]
    with pytest.raises(UserError, match="changed since you looked"):
        mark_handled(opened.view, burst.id, burst.state)
    (unsent,) = of_kind(opened, "case")
    update_case(opened.view, case_id, status=Stage.SENT)
    assert [item.id for item in of_kind(opened, "waiting")] == [unsent.id]
    mark_handled(opened.view, unsent.id)
    assert not of_kind(opened, "waiting")
    opened.clock.advance(days=60)
    assert [item.id for item in of_kind(opened, "case")] == [unsent.id]
    assert burst.id in [item.id for item in of_kind(opened, "burst")]
    late = of_kind(opened, "health")
    assert sorted(item.place_id for item in late) == ["a", "b"]
    for item in read_open(opened.view):
        mark_handled(opened.view, item.id)
    with opened.running():
        assert "not up to date" in cli(opened.home.root, "todo").stdout
    update_case(opened.view, case_id, status=Stage.LOST)
    assert [each["next_step"] for each in listed(opened)] == ["Appeal, or mark it as handled."]
    (refused,) = of_kind(opened, "case")
    assert "handled" not in task_of(opened.view.of_group("North"), replace(refused, place_id="a")).step


def test_an_old_files_complaints_are_backlog_and_its_grave_review_is_listed_for_a_year(tmp_path):
    clock, export = Clock(), tmp_path / "old.csv"
    day = f"{clock.now - timedelta(days=5):%F}"
    export.write_text(f'author,rating,text,date\nAl,1,Bad.,{day}\nBo,2,Slow.,{day}\nCy,1,"{SUED}",{day}\n')
    opened = open_home(write_home(tmp_path / "home", [], start_date=clock.now.date() - timedelta(weeks=2)), clock)
    with opened.running():
        cli(opened.home.root, "import", str(export), "--place", "ChIJimportedimportedimported")
    opened = open_home(opened.home.root, clock)
    refresh_tables(opened, *JUDGED)
    for days, expected in ((0, ["grave", "complaint", "complaint"]), (40, ["grave", "backlog"]), (365, ["backlog"])):
        clock.advance(days=days)
        items = [item for item in read_open(opened.view) if not item.health]
        assert ([item.kind for item in items], sum(item.count for item in items)) == (expected, 3)


def test_a_group_is_told_only_its_own_items_and_can_change_no_other(opened, receiver, monkeypatch):
    monkeypatch.delenv(URLS_VARIABLE)
    monkeypatch.setenv(f"{URLS_VARIABLE}_NORTH", receiver.url)
    opened = open_home(opened.home.root, opened.clock)
    send_alerts(opened.home, opened.mirror, health_of(opened))
    (message,) = (each["message"] for each in receiver.inbox)
    assert "Still open: 1 grave review, 1 reply that says too much, 5 complaints to answer and 21 older" in message
    assert message.count("Draft: ") == 6
    assert not [word for word in ("Scam", "burst", "Clinic b", " app", "$", "quiet", "as handled") if word in message]
    (burst,), north = of_kind(opened, "burst"), opened.view.of_group("North")
    with pytest.raises(UserError, match="Nothing that is open"):
        mark_handled(north, burst.id)
    mark_handled(opened.view, burst.id)
    assert reopen(north, [burst.id]) == 0
    opened.clock.advance(days=9)
    (late,) = (each for each in listed(opened, "--group", "North") if each["kind"] == "health")
    assert (late["detail"][:16], "review-pipeline" in late["next_step"]) == ("The data is late", False)


def test_a_groups_message_offers_to_mark_only_what_its_reader_may(opened):
    def advice(group, items):
        view = opened.view.of_group(group)
        todo = short_list(view, items, 10)
        wording = Wording(view.home.settings, view.directory, group, app=AppLinks("https://reviews.example.com"))
        (section,) = open_section([*open_items(todo)], todo, wording)
        return section.advice.partition("settled")[2]

    opened.clock.advance(days=9)
    items = read_open(opened.view.of_group("North"))
    late, others = [item for item in items if item.health], [item for item in items if not item.health]
    assert advice(None, items) == advice("North", others) == ", or you mark it as handled in the app."
    assert advice("North", items).endswith("except a problem with the checks.")
    assert advice("North", late) == "."


def test_start_from_today_leaves_one_page_with_the_last_years_grave_review_first(opened):
    def inbox():
        return BeautifulSoup(app.get("/inbox?place=a").text, "html.parser")

    with served(opened.home.root, opened.clock) as app:
        assert "Page 1 of 21" in inbox().get_text()
        assert "201 reviews here are old" in inbox().select_one(".start").get_text()
        done = BeautifulSoup(app.post("/todo/start", {"place": "a", "back": "/inbox"}).text, "html.parser")
        letters = inbox().select(".letter")
        assert (len(letters), SUED in letters[0].get_text(), inbox().select(".start, .pager")) == (6, True, [])
        assert "older complaints" not in app.get("/todo").text
        app.post("/todo/undo", {each["name"]: each["value"] for each in done.select(".toast input")})
        assert "Page 1 of 21" in inbox().get_text()


def test_several_are_dismissed_together_or_not_at_all(opened):
    seen = [Seen(each.place_id, each.review_id, each.version_id) for each in Inbox(opened.view).waiting[:3]]
    with pytest.raises(UserError, match="nothing was dismissed"):
        dismiss_all(opened.view, [*seen[:2], seen[2]._replace(version_id="an earlier one")])
    assert not Inbox(opened.view).dismissed


def test_by_keyboard_copy_leads_to_the_same_reviews_buttons_and_undo_is_one_tab_away(opened, browser):
    def press(*keys):
        for key in keys:
            page.keyboard.press(key)

    def wait_for_undo():
        page.locator(".toast:focus").wait_for()
        assert page.locator(".toast").evaluate("toast => getComputedStyle(toast).position") == "static"

    with served(opened.home.root, opened.clock) as app, tab(browser, app, "/inbox", PHONE) as page:
        edited = page.locator(".letter", has_text="Worse than I said")
        assert "Edited since the reply" in edited.inner_text()
        for tabs, said in ((2, "Dismissed the review"), (1, "You replied to the review")):
            edited.locator("[data-copy]").focus()
            press(*["Tab"] * tabs, "Enter")
            wait_for_undo()
            assert (said in page.inner_text(".toast"), edited.count()) == (True, 0)
            assert not [item for item in of_kind(opened, "complaint") if item.place_id == "b"]
            press("Tab", "Enter")
            edited.wait_for()
        page.get_by_role("button", name="Tick all on this page").click()
        page.locator("[name=ticked]").first.uncheck()
        page.get_by_role("button", name="Dismiss the ticked reviews").click()
        wait_for_undo()
        assert len(Inbox(opened.view).dismissed) == 9
        audit(page)
        press("Tab", "Enter")
        page.get_by_text("Put 9 reviews back.").wait_for()
        assert not Inbox(opened.view).dismissed
