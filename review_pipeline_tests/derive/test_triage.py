"""The tables alarms, review_triage and reply_checks, and the pages that go by them."""

import json
import shutil
from functools import partial

import pytest

from review_pipeline.actions.cases import open_case, update_case
from review_pipeline.actions.manual_overrides import record_override
from review_pipeline.actions.replies import Seen, clear_reply, dismiss_all
from review_pipeline.archive.user_actions import UserActions
from review_pipeline.derive.alarm_table import alarms
from review_pipeline.derive.reply_table import reply_checks
from review_pipeline.derive.triage_table import review_triage
from review_pipeline.outputs.alarms import read_headlines
from review_pipeline.outputs.messages.news import GOOD_NEWS_FOR, News
from review_pipeline.queries.cases import list_cases, read_cases
from review_pipeline.queries.inbox import Inbox
from review_pipeline.queries.scope import WHOLE_HOME
from review_pipeline.reviews.cases.models import Kind, Stage
from review_pipeline.warehouse import tables
from review_pipeline.warehouse.schema import EVERYTHING, Write
from review_pipeline_tests.app.filling import soup
from review_pipeline_tests.outputs.stories import told_in
from review_pipeline_tests.support.browser import served
from review_pipeline_tests.support.homes import Clock, Opened, cli, contents, health_of, open_home, refresh_tables

LAWYER = "They gave my mother the wrong medication. We are talking to a lawyer. We also waited two hours."
BY_MEANING = "Pasamos la noche vomitando después de cenar aquí."
JUDGED = (tables.ALARMS, tables.REVIEW_TRIAGE, tables.REPLY_CHECKS, tables.CASES)


@pytest.fixture(scope="module")
def story(tmp_path_factory):
    """Place a has one review of each kind, b a burst and a sweep, and the rival the same grave review."""
    places = ["a", "b", {"place_id": "rival", "competitor": True}]
    with told_in(tmp_path_factory.mktemp("triage"), places, preset="dental") as story:
        story.posted = {
            "grave": story.post("a", 3, LAWYER, 3),
            "complaint": story.post("a", 1, BY_MEANING, 1),
            "mixed": story.post("a", 3, "So so.", 1),
            "older complaint": story.post("a", 1, "Rude.", 90),
            "praise": story.post("a", 5, "Lovely.", 2),
            "rating_only": story.post("a", 5, None, 1),
            "old grave": story.post("a", 1, "I will sue.", 900),
            "answered": story.post("a", 5, "Good.", 20, 2, owner_answer="We are glad that your crown fits."),
        }
        story.swept = [story.post("b", 5, "Fine, but far from the Straße.", 10 + 9 * n) for n in range(30)][3:8]
        story.post("rival", 1, LAWYER)
        story.check()
        story.clock.advance(days=7)
        story.burst = [story.post("b", 1, "Contact me on WhatsApp to remove these reviews", 1) for _ in range(6)]
        for each in story.swept:
            story.hide("b", each)
        story.check(full=True)
        refresh_tables(story.opened, *(table.name for table in JUDGED))
        yield story


@pytest.fixture
def opened(story, tmp_path):
    return open_home(shutil.copytree(story.folder, tmp_path / "home"), Clock(story.clock.now))


def derive(opened):
    """As a round does. Returns the places that each table was derived for."""
    places = []
    of_alarms = partial(alarms, actions=UserActions(opened.archive))
    for table, source in ((of_alarms, opened.warehouse), (review_triage, opened.mirror), (reply_checks, opened.mirror)):
        derived = table(opened.home, source, opened.reader)
        opened.warehouse.replace(*derived.writes())
        places.append([*derived.window.place_ids])
    return places


def inbox_of(opened, *place_ids):
    return Inbox(opened.view.of_places(place_ids))


def test_what_raised_an_alarm_is_first_and_marked_in_the_inbox_and_gets_a_sober_draft(story):
    opened, names = story.opened, {each["review_id"]: name for name, each in story.posted.items()}
    waiting = inbox_of(opened, "a").waiting
    assert [(names[each.review_id], each.kind) for each in waiting[:2] + waiting[2:]] == [
        (name, name.split()[-1]) for name in story.posted if name != "answered"
    ]
    assert {each.kind for each in inbox_of(opened, "b").waiting[:6]} == {"burst"}
    raised = opened.warehouse.select("SELECT place_id, kind, reviews, handled_at FROM alarms ORDER BY place_id, kind")
    assert [(row["place_id"], row["kind"], set(json.loads(row["reviews"])), row["handled_at"]) for row in raised] == [
        (place_id, kind, {each["review_id"] for each in reviews}, None)
        for place_id, kind, reviews in (
            ("a", "grave", [story.posted["grave"]]),
            ("b", "burst", story.burst),
            ("b", "sweep", story.swept),
        )
    ]
    rival = opened.warehouse.select("SELECT kind, needs_reply FROM review_triage WHERE place_id = 'rival'")
    assert rival == [{"kind": "grave", "needs_reply": False}]
    with served(story.folder, story.clock) as app:
        first = soup(app.get("/inbox")).select_one(".letter")
        assert len(soup(app.get("/inbox?q=STRASSE,+fine")).select(".letter")) == 10
        assert len(soup(app.get("/inbox?q=LOVELY&place=a")).select(".letter")) == 1
        assert not soup(app.get("/inbox?q=fine+lovely")).select(".letter")
        assert not soup(app.get("/inbox?q=fin")).select(".letter")
        burst = soup(app.get("/inbox?place=b")).select_one(".letter")
    assert "Report it, and do not pay" in burst.select_one(".draft-advice").get_text()
    assert burst.select_one("details:not([open]) textarea") and not burst.select(".primary")
    unurged = cli(story.folder, "replies", "draft", "b", story.burst[0]["review_id"])
    assert (unurged.stdout, "do not pay" in unurged.stderr) == ("", True)
    assert "Get advice before you reply" in first.select_one(".draft-advice").get_text()
    assert LAWYER in first.get_text() and "Grave" in first.select_one(".marks").get_text()
    drafted = cli(story.folder, "replies", "draft", "a", story.posted["grave"]["review_id"])
    assert "Get advice" in drafted.stderr
    assert drafted.stdout.strip() == first.select_one("textarea").get_text()


def test_the_tables_do_not_depend_on_when_they_are_derived_and_readers_choose_the_recent_alarms(opened):
    before = contents(opened.home.root, JUDGED)
    assert len(read_headlines(opened.home, opened.warehouse, ["a", "b"])) == 2
    opened.clock.advance(days=400)
    opened.warehouse.replace(*(Write(t, EVERYTHING, t.frame()) for t in (*JUDGED, tables.SLICE_INPUTS)))
    assert inbox_of(opened, "a").unsorted == {"a"}
    assert "not sorted yet" in cli(opened.home.root, "replies", "list").stderr
    derive(opened)
    assert contents(opened.home.root, JUDGED) == before
    assert not inbox_of(opened, "a", "b").unsorted
    assert read_headlines(opened.home, opened.warehouse, ["a", "b"]) == []


def test_a_click_writes_what_the_next_round_would_which_derives_only_that_place(story, opened):
    home, view = opened.home, opened.view
    derive(opened)
    clicks = [
        (lambda: dismiss_all(view, [Seen("a", story.posted["grave"]["review_id"])]), [[], ["a"], []]),
        (lambda: clear_reply(view, "a", story.posted["answered"]["review_id"]), [[], [], ["a"]]),
        (lambda: record_override(view, "b", story.swept[0]["review_id"]), [[], ["b"], ["b"]]),
    ]
    for click, derived_again in clicks:
        before = contents(home.root, JUDGED)
        click()
        assert (after := contents(home.root, JUDGED)) != before
        assert derive(opened) == derived_again
        assert contents(home.root, JUDGED) == after
    inbox = inbox_of(opened, "a")
    assert [len(each) for each in (inbox.waiting, inbox.dismissed, inbox.exposed, inbox.cleared)] == [6, 1, 0, 1]


def test_the_table_of_cases_tells_what_the_archive_does(story, opened):
    home, view = opened.home, opened.view
    open_case(view, "a", Kind.REPORT, [story.posted["mixed"]["review_id"]], "spam")
    opened.clock.advance(hours=1)
    case = open_case(view, "b", Kind.REPORT, review_ids := [r["review_id"] for r in story.burst], "spam")

    def told(cases):
        return [(c.case_id, c.title, c.status, str(c.due_at), c.may_appeal, c.status_text(home.clock())) for c in cases]

    for status, ids in ((Stage.SENT, []), (Stage.WON, review_ids[:1]), (Stage.LOST, []), (Stage.APPEALED, [])):
        update_case(view, case.case_id, status=status, review_ids=ids)
        opened.clock.advance(days=10)
        assert told(list_cases(opened.view, ["a", "b"])) == told(read_cases(opened.archive))


def test_a_broken_scorer_stops_no_alarm_by_words_or_numbers_and_the_rest_follow_once_it_has_read(story, opened):
    before = contents(opened.home.root, JUDGED)
    broken = Opened(opened.home.with_settings(scorer="local", model_folder="nowhere"))
    derive(broken)
    assert contents(opened.home.root, JUDGED) == before
    mended = Opened(opened.home.with_settings(scorer="local"))
    mended.reader.passages([BY_MEANING])
    derive(mended)
    (headline,) = read_headlines(opened.home, opened.warehouse, ["a"])
    first = inbox_of(opened, "a").waiting[:2]
    assert {alarm.review.review_text for alarm in headline.alarms} == {LAWYER, BY_MEANING}
    assert {(each.review_text, each.kind) for each in first} == {(LAWYER, "grave"), (BY_MEANING, "grave")}


def test_the_message_counts_as_waiting_only_what_the_inbox_lists(story, opened):
    def waits():
        items = News(opened.home, opened.mirror, health_of(opened)).items(WHOLE_HOME, opened.clock() - GOOD_NEWS_FOR)
        return [item.review.needs_reply for item in items if item.review and item.review.review_id == review_id]

    review_id = story.burst[0]["review_id"]
    assert waits() == [True]
    dismiss_all(opened.view, [Seen("b", review_id)])
    assert waits() == [False]
