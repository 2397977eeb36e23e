"""Eight Fridays at a dental clinic with two offices, through the stand-in for Outscraper, the real graph and real mail.

1. Feb 13, 2026: the first load. Elm Street's phones have gone unanswered since December.
2. Feb 20: one more complaint about them.
3. Feb 27: nine one-star reviews came to Elm Street in eight hours.
4. Mar 6: a review of Elm Street threatens a lawyer. The phones were fixed on Mar 2, and draw their first praise.
5. Mar 13: a complaint about Harbor is raised to four stars.
6. Mar 20: five of the attack's reviews are missing.
7. Mar 27: they are confirmed as gone.
8. Apr 3: February and March are both whole.
"""

import email.policy
import os
import shutil
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta
from email import message_from_bytes
from pathlib import Path
from unittest import mock
from zoneinfo import ZoneInfo

from filelock import FileLock

from review_pipeline.actions.cases import open_case, update_case
from review_pipeline.actions.fixes import add_fix
from review_pipeline.actions.replies import Seen, dismiss_all
from review_pipeline.actions.todo import start_from_today
from review_pipeline.defs.automation.work import CatchUp
from review_pipeline.local.rounds import run_round
from review_pipeline.outputs.messages.addresses import URLS_VARIABLE
from review_pipeline.queries.cases import list_cases
from review_pipeline.reviews.cases.models import Kind, Stage
from review_pipeline_tests.support import clinic_reviews as written
from review_pipeline_tests.support.clinic_reviews import ELM, HARBOR, RIVAL
from review_pipeline_tests.support.fake_outscraper import FakeOutscraper, review
from review_pipeline_tests.support.homes import Clock, open_home, pull, write_home
from review_pipeline_tests.support.mail_server import mail_server, part

ZONE = ZoneInfo("America/Los_Angeles")
FIRST_FRIDAY, FIXED_ON = date(2026, 2, 13), date(2026, 3, 2)
_CONTACT = {"phone": "555-0142", "email": "office@maple.example", "signature": "Dana, office manager"}
PLACES = [
    {"place_id": ELM, "name": "Maple Dental Elm Street", **_CONTACT},
    {"place_id": HARBOR, "name": "Maple Dental Harbor", **_CONTACT},
    {"place_id": RIVAL, "name": "Bright Smiles", "competitor": True},
]
_ANSWERED_UNTIL = "2026"  # The clinic replied to every earlier review, and then fell behind.
_LEFT_OUT = {"showcase", "heartbeat", "parquet_copy", "archive_records", "archive_backup"}


def owner_does(number, opened):
    """What the owner does on the Monday after Friday `number`, in the story that the tests share.

    She keeps up with ordinary complaints, reports the attack only after Friday 5, and never answers the threat.
    """
    view, phones = opened.view, written.PHONE_COMPLAINTS
    if number == 1:
        start_from_today(view)
    if replied := {1: phones[2:4], 3: phones[4:5], 6: phones[5:]}.get(number):
        dismiss_all(view, [Seen(ELM, review_id(row)) for row in replied], is_replied=True)
    if number == 3:
        add_fix(view, ELM, "phone", "Maria now answers the phone all morning.", FIXED_ON)
    if number == 5:
        case = open_case(view, ELM, Kind.REPORT, [*map(review_id, written.ATTACK)], "spam")
        update_case(view, case.case_id, status=Stage.SENT)
    if number == 7:
        update_case(view, list_cases(view, [ELM])[0].case_id, is_chase=True)


@dataclass(frozen=True)
class Friday:
    """The home as one Friday's round left it, and the mail that the round sent."""

    folder: Path
    number: int

    @property
    def home(self):
        return self.folder / "home"

    @property
    def clock(self):
        return Clock(_check_time(self.number) + timedelta(minutes=10))

    def opened(self, copy_to=None):
        """Tests share the home, so one that changes it must work on a copy."""
        return open_home(shutil.copytree(self.home, copy_to) if copy_to else self.home, self.clock)

    def page(self, place_id=None):
        """The file report's overview, or an office's page."""
        reports = self.home / "reports"
        return next(reports.glob(f"locations/maple-dental-{place_id}-*.html")) if place_id else reports / "index.html"

    @property
    def mail(self):
        (path,) = self.folder.glob("*.eml")
        return message_from_bytes(path.read_bytes(), policy=email.policy.default)

    @property
    def subject(self):
        return self.mail["subject"]

    @property
    def text(self):
        return " ".join(part(self.mail, "plain").split())

    @property
    def html(self):
        return part(self.mail, "html")


def fridays_in(folder, count=8):
    """The Fridays that `play` left in a folder, by their numbers from 1."""
    return {number: Friday(folder / f"friday-{number}", number) for number in range(1, count + 1)}


def played_once(folder):
    """Plays the story unless another test process has."""
    with FileLock(folder.with_suffix(".lock")):
        if not (folder / "played").exists():
            shutil.rmtree(folder, ignore_errors=True)
            play(folder)
            (folder / "played").touch()
    return fridays_in(folder)


def play(folder, between=owner_does, count=8, **settings):
    """Plays the first `count` Fridays. `between(number, opened)` is called on the Monday after each but the last."""
    settings = {"scorer": "local", "preset": "dental", "start_date": FIRST_FRIDAY} | settings
    clock, fridays = Clock(), fridays_in(folder, count)
    with (
        FakeOutscraper() as outscraper,
        mail_server() as mailbox,
        mock.patch.dict(os.environ, {URLS_VARIABLE: mailbox.url()}),
        mock.patch("review_pipeline.config.home.utc_now", clock),
        _without_copies(),
    ):
        outscraper.answers_at_once = True
        home = write_home(folder / "home", PLACES, outscraper, **settings)
        for number, friday in fridays.items():
            clock.now = _check_time(number)
            outscraper.places = {place_id: shown_at(place_id, clock.now) for place_id in written.REVIEWS}
            opened = open_home(home, clock)
            pull(opened)
            errors = run_round(opened.home, opened.mirror).errors
            assert not errors, errors
            shutil.copytree(home, friday.home)
            for position, mail in enumerate(mailbox.mails):
                (friday.folder / f"{position}.eml").write_bytes(mail.as_bytes())
            mailbox.mails.clear()
            if number < count:
                clock.advance(days=2, hours=19)
                between(number, open_home(home, clock))
    return fridays


def shown_at(place_id, now):
    """What Google shows of a place at a moment."""
    shown = []
    for number, row in enumerate(written.REVIEWS[place_id]):
        if row == written.EDITED and _moment(written.EDIT[0]) <= now:
            row = written.EDIT
        when, stars, author, text = row
        at = _moment(when)
        if at > now or (row in written.TAKEN_DOWN and _moment(written.TAKEN_DOWN_AT) <= now):
            continue
        more = {"author_title": author, "author_reviews_count": 1 if row in written.ATTACK else 3 + number % 9}
        if when < _ANSWERED_UNTIL:
            answered_at = int((at + timedelta(days=2)).timestamp())
            more |= {"owner_answer": "Thank you for taking the time to write.", "owner_answer_timestamp": answered_at}
        shown.append(review(place_id, 100 * [*written.REVIEWS].index(place_id) + number, at, stars, text, **more))
    return shown


def review_id(row):
    """The id of a row of clinic_reviews."""
    place_id = next(key for key, rows in written.REVIEWS.items() if row in rows)
    return next(each["review_id"] for each in shown_at(place_id, _moment(row[0])) if each["author_title"] == row[2])


def _moment(day_and_hour):
    return datetime.strptime(day_and_hour, "%Y-%m-%d %H").replace(tzinfo=ZONE).astimezone(UTC)


def _check_time(number):
    return _moment(f"{FIRST_FRIDAY + timedelta(weeks=number - 1)} 15") + timedelta(seconds=5)


def _without_copies():
    """Meanwhile a round skips the assets that no page or message needs."""
    whole = CatchUp.report_request

    def shortened(catch_up, **options):
        request = whole(catch_up, **options)
        wanted = [key for key in request.asset_selection if key.path[-1] not in _LEFT_OUT]
        return request.with_replaced_attrs(asset_selection=wanted)

    return mock.patch.object(CatchUp, "report_request", shortened)
