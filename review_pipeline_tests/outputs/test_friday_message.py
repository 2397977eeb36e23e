import shutil
from datetime import timedelta

import pytest

from review_pipeline.actions.cases import open_case
from review_pipeline.common.errors import UserError
from review_pipeline.outputs.alarms import read_headlines
from review_pipeline.outputs.messages.addresses import URLS_VARIABLE
from review_pipeline.outputs.messages.alerts import send_alerts
from review_pipeline.outputs.messages.sample import send_sample
from review_pipeline.outputs.report.rendering import Report
from review_pipeline.queries.scope import Scope
from review_pipeline.queries.view import View
from review_pipeline.reviews.cases.models import Kind
from review_pipeline.warehouse.schema import EVERYTHING, Write
from review_pipeline.warehouse.tables import THEMES
from review_pipeline_tests.assistants.asking import connected
from review_pipeline_tests.outputs.stories import told_in, words_of
from review_pipeline_tests.support.homes import (
    Clock,
    cli,
    health_of,
    open_home,
    pull,
    refresh_tables,
    report_of,
    write_home,
)
from review_pipeline_tests.support.mail_server import mail_server, part

PLACES = [
    {"place_id": "Spammed", "groups": ["North"]},
    {"place_id": "Hurt", "groups": ["South"]},
    {"place_id": "Swept"},
    {"place_id": "Calm", "groups": ["Calm"]},
    {"place_id": "Rival", "competitor": True},
]
HOSTILE = "<script>alert(1)</script> @all"


@pytest.fixture(scope="module")
def story(tmp_path_factory):
    """Two Fridays. The first load holds an old injury and an old burst, and the second week all the trouble."""
    with told_in(tmp_path_factory.mktemp("chain"), PLACES) as story:
        old = {
            each["place_id"]: [story.post(each["place_id"], 5, "Fine.", 9 + 8 * n) for n in range(20)]
            for each in PLACES
        }
        story.post("Calm", 1, "I got food poisoning and will sue.", 10)
        for _ in range(8):
            story.post("Calm", 1, "Awful.", 11)
        story.check()
        story.clock.advance(weeks=1)
        for number in range(25):
            story.post("Spammed", 1, "Terrible place, stay away" + "!" * (number % 3), 2, author_reviews_count=1)
        story.post("Spammed", 2, "An honest complaint.", 6.5)
        story.post("Hurt", 4, "Kind people. But my child ended up in the ER.")
        story.post("Hurt", 5, f"Lovely {HOSTILE}", 2)
        story.post("Rival", 1, "Racist staff.")
        for gone in old["Swept"][1:6]:
            story.hide("Swept", gone)
        story.check()
        refresh_tables(story.opened, "alarms")
        report_of(story.opened)
        yield story


@pytest.fixture
def opened(story, tmp_path):
    folder = shutil.copytree(story.folder, tmp_path / "home")
    return lambda **later: open_home(folder, Clock(story.clock.now + timedelta(minutes=1, **later)))


def send(opened):
    return send_alerts(opened.home, opened.mirror, health_of(opened))


def test_alarms_come_first_with_one_headline_for_each_location_and_none_for_old_reviews(story):
    opened = story.opened
    headlines = read_headlines(opened.home, opened.warehouse, opened.settings.tracked)
    assert [(each.place_id, each.title) for each in headlines] == [
        ("Hurt", "A review speaks of injury"),
        ("Spammed", "25 low-star reviews in 1 hour"),
        ("Swept", "5 reviews are missing"),
    ]
    (burst,) = headlines[1].alarms
    assert (
        headlines[1]
        .facts(burst)
        .endswith(
            "The rating went from 5.0 to 2.8. All 25 came within 1 hour. All 25 have near-identical texts. "
            "All 25 are by first-time reviewers."
        )
    )
    assert headlines[2].case_path(headlines[2].alarms[0]).count("review=") == 5
    overview = words_of(story.folder / "reports" / "index.html")
    assert overview.index("ended up in the ER") < overview.index("New reviews")
    later = open_home(story.folder, Clock(story.clock.now + timedelta(days=15)))
    assert read_headlines(later.home, later.warehouse, later.settings.tracked) == []


def test_an_assistant_that_asks_what_is_wrong_hears_of_a_sweep_unless_it_is_another_groups(opened):
    refresh_tables(friday := opened(), "review_triage")
    with connected(friday.home) as assistant:
        answer = assistant.ask("list_open")
    (alarm,) = answer["recent_alarms"]  # The burst and the grave review are items, and are not told twice.
    assert (alarm["title"], len(alarm["examples"])) == ("5 reviews are missing", 3)
    assert "not confirmed yet" in alarm["detail"] and "Swept" in alarm["place"]
    with connected(friday.home, "North") as assistant:
        assert "recent_alarms" not in assistant.ask("list_open")


def test_a_places_page_tells_only_the_operator_to_press_check_now(story):
    for is_limited in (False, True):
        view = View(story.opened.home, Scope(is_limited=is_limited), lambda _: story.opened.warehouse)
        page = Report(view, chosen_ids=["Calm"]).page("index.html")
        assert ("Ask for a newer one" in page, "press Check now" in page) == (is_limited, not is_limited)


def test_the_email_has_both_parts_the_links_and_the_report_and_is_sent_once(opened, monkeypatch):
    with mail_server() as mailbox:
        monkeypatch.setenv(URLS_VARIABLE, mailbox.url())
        monkeypatch.setenv(f"{URLS_VARIABLE}_SOUTH", mailbox.url("south@example.com"))
        send(opened())
        opened().home.database_file.unlink()
        refresh_tables(opened(), "alarms")
        assert send(opened(hours=1)) == 0
    whole, south = mailbox.mails
    assert (
        whole["subject"] == "Your reviews this week: alarms at 3 locations, 1 low-star review to answer, 28 new reviews"
    )
    for text in (part(whole, "html"), part(whole, "plain")):
        order = ["ended up in the ER", "25 low-star", "An honest complaint", "Lovely", "26 new, 1.0★", "Spent in March"]
        assert sorted(order, key=text.index) == order
        assert (text.count("Terrible place"), "Racist" in text, "poisoning" in text) == (1, False, False)
        assert "https://maps.example/reviews/Hurt/" in text
        assert "1 other location had no news" in text
    assert ("<script>" in part(whole, "html"), HOSTILE in part(whole, "plain")) == (False, True)
    for mail, page in ((whole, "index.html"), (south, "groups/south/index.html")):
        (attached,) = mail.iter_attachments()
        assert attached.get_payload(decode=True).endswith(
            (opened().home.reports / page).read_bytes().split(b"<main>")[1]
        )
    assert not [word for word in ("Spammed", "Swept", "$10.00") if word in part(south, "html")]


def test_a_quiet_week_is_told_and_without_the_summary_it_is_not(opened, receiver, monkeypatch):
    monkeypatch.delenv(URLS_VARIABLE)
    monkeypatch.setenv(f"{URLS_VARIABLE}_CALM", receiver.url)
    monkeypatch.setenv("REVIEW_PIPELINE_WEEKLY_SUMMARY", "false")
    send(opened())
    assert receiver.inbox == []
    monkeypatch.delenv("REVIEW_PIPELINE_WEEKLY_SUMMARY")
    send(opened())
    send(opened(days=7))  # The next Friday has closed, but its round has not begun.
    (message,) = receiver.inbox
    assert message["title"] == "Your reviews this week: no new reviews"
    assert "A quiet week" in message["message"]
    send(opened(days=9))
    assert "overdue" in receiver.inbox[1]["message"]


def test_the_message_waits_for_every_place_and_lists_a_case_that_waits(opened, receiver):
    send(opened())
    friday = opened(days=7)
    gone = read_headlines(friday.home, friday.warehouse, ["Swept"])[0].alarms[0].reviews
    open_case(friday.view, "Swept", Kind.RESTORE, [each.review_id for each in gone])
    pull(friday, "Calm")
    assert send(friday) == 0
    pull(friday)
    refresh_tables(friday)
    send(friday)
    _, message = receiver.inbox
    assert message["title"] == "Your reviews this week: 5 reviews no longer shown, 1 thing still open, no new reviews"
    assert "Clinic Swept: A case to restore 5 reviews (today).\n  Not sent to Google yet." in message["message"]


def test_a_message_that_is_always_refused_blocks_no_later_one(story, opened, receiver):
    receiver.refuses = lambda message: "An honest complaint" in message["message"]
    with pytest.raises(UserError, match="tried again"):
        send(opened())
    later = opened(days=1)
    posted = story.post("Calm", 1, "A later complaint.", 0)
    pull(later, "Calm")
    story.hide("Calm", posted)
    refresh_tables(later, "alarms")
    send(later)
    (message,) = (each["message"] for each in receiver.inbox)
    assert all(
        words in message for words in ("A later complaint.", "speaks of injury", "2 stars", "words are left out")
    )
    assert "ended up in" not in message
    assert send(later) == 0


def test_a_refused_attachment_or_recipient_costs_the_others_nothing(opened, monkeypatch):
    with mail_server() as mailbox:
        mailbox.refuses = lambda mail: "gone@" in mail["to"] or any(mail.iter_attachments())
        monkeypatch.setenv(URLS_VARIABLE, mailbox.url("gone@example.com,owner@example.com"))
        for _ in range(2):
            with pytest.raises(UserError, match="could not be sent by E-Mail"):
                send(opened())
    (mail,) = mailbox.mails
    assert ("ended up in the ER" in part(mail, "plain"), "attached" in part(mail, "plain")) == (True, False)


def test_a_sample_goes_to_each_address_and_is_not_recorded(opened, receiver, monkeypatch, tmp_path):
    monkeypatch.setenv(f"{URLS_VARIABLE}_NORTH", f"{receiver.url}/north {receiver.url}/down")
    receiver.down.add("/down")
    with opened().running():
        said = cli(opened().home.root, "alerts", "test", fails=True)
    assert (said.stdout.count("A sample was sent"), "hunter2" in said.output) == (2, False)
    assert "_NORTH, number 2: The sample could not be sent" in said.stderr
    whole, north = receiver.inbox
    assert whole["title"].startswith("A sample. Your reviews this week: alarms at 3 locations")
    assert ("25 low-star" in north["message"], "Hurt" in north["message"]) == (True, False)
    assert not opened().archive.names("alerts")
    send_sample(open_home(write_home(tmp_path / "new")).home, receiver.url)
    assert "This address works" in receiver.inbox[-1]["message"]


def test_a_new_theme_is_named_in_one_friday_message(opened, receiver):
    home = opened()
    columns = ("place_id", "label", "origin", "remedy", "is_new")
    rows = [
        dict(zip(columns, row, strict=True), theme_id=row[1], kind="complaint", position=at, review_count=4)
        for at, row in enumerate(
            [
                ("Calm", "Cash only", "catalogue", "Take cards.", True),
                ("Calm", "the fish tank smells", "discovered", None, True),
                ("Calm", "Old", "catalogue", None, False),
                ("Rival", "Theirs", "catalogue", None, True),
            ]
        )
    ]
    home.warehouse.replace(Write(THEMES, EVERYTHING, THEMES.frame(rows)))
    send(home)
    pull(opened(days=7))
    send(opened(days=7))
    first, second = (message["message"] for message in receiver.inbox)
    assert (
        "New themes\n- Clinic Calm: Complaint in 4 reviews: Cash only. Take cards.\n"
        '- Clinic Calm: Complaint in 4 reviews: "the fish tank smells"\n\n'
    ) in first
    assert "New themes" not in second
