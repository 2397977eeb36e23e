"""Twenty people at work in an agency's home of 30 clients and 200 places: at rest, then during a Friday's run.

    python -m benchmarks.team_load [--keep FOLDER] [--places N] [--rest SECONDS] [--pause SECONDS]

The app is the real `ui --public-url` behind Debian's Caddy. Two people see the whole home, and the others one client
each. Each reads pages, saves drafts, adds notes, assigns and dismisses, and pauses for up to `--pause` (15) after each
step. The run is `run --if-due`, which finds a new review at every place on the stand-in. The scorer is off.

It fails if a request fails, or if an action is missing from the archive, or from the tables after the next round.
Times are what a person waits, so use a quiet machine. The home is built in FOLDER once, and each trial uses a copy.
"""

import argparse
import random
import shutil
import tempfile
import time
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from pathlib import Path
from statistics import median
from threading import Event

import requests

from benchmarks.aged_home import NO_LIMIT, post_one_each
from benchmarks.app_speed import LAST_MONTH, REVIEWS, add_half_answered, run
from review_pipeline.access.accounts import Accounts
from review_pipeline.archive.user_actions import UserActions
from review_pipeline.config.home import Home, utc_now
from review_pipeline.config.users import User
from review_pipeline.reviews.user_actions import ActionKind
from review_pipeline_tests.support.fake_outscraper import FakeOutscraper
from review_pipeline_tests.support.homes import Clock, open_home, pull, query, write_home
from review_pipeline_tests.support.servers import public_app

CLIENTS, PEOPLE, OF_THE_AGENCY = 30, 20, 2
PATIENCE_SECONDS = 60


def prepare(folder, place_count, outscraper):
    """Gives the stand-in the reviews of a week ago, and leaves the home as their round did."""
    stamp = folder.with_suffix(".pulled-at")
    pulled_at = datetime.fromisoformat(stamp.read_text()) if stamp.exists() else utc_now() - timedelta(weeks=1)
    places = [{"place_id": f"p{n}", "groups": [f"client{n % CLIENTS}"]} for n in range(place_count)]
    for place in places:
        add_half_answered(outscraper, place["place_id"], pulled_at - timedelta(hours=1))
    if not stamp.exists():
        pull(open_home(write_home(folder, places, outscraper, preset="dental", **NO_LIMIT), Clock(pulled_at)))
        stamp.write_text(pulled_at.isoformat())
    if not Home(folder).cache.get("load benchmark", None):  # A change of the code empties the caches.
        run(folder, "--offline")
        Home(folder).cache.put("load benchmark", None, True)


@dataclass
class Person:
    user: User
    client: str
    reviews: list  # Unanswered, as (place, review). Nobody else acts on them, so no refusal is in order.
    session: requests.Session
    url: str
    done: list = field(default_factory=list)  # Actions that the app confirmed, as (kind, place, review, text).
    failures: list = field(default_factory=list)

    def work(self, is_over, longest_pause, seconds):
        seeded = random.Random(self.user.name)
        while not is_over.is_set():
            place_id, review_id = self.reviews.pop()
            steps = list(self._steps(place_id, review_id))
            seeded.shuffle(steps)
            for name, path, fields, action in steps:
                start = time.monotonic()
                if self._ask(path, fields) and action:
                    self.done.append(action)
                seconds[name].append(time.monotonic() - start)
                if is_over.wait(seeded.uniform(0, longest_pause)):
                    return

    def _steps(self, place_id, review_id):
        whose = "a client's" if self.user.groups else "the agency's"
        for name, path in {
            f"{whose} overview": "/report/index.html",
            f"{whose} month": f"/report/months/{LAST_MONTH}.html",
            f"{whose} inbox": "/inbox",
            f"{whose} to-do list": "/todo",
            "a location": f"/report/of/{place_id}",
        }.items():
            yield name, path, None, None
        about, text = {"place": place_id, "review": review_id}, f"Thank you, from {self.user.name}."
        about["back"] = f"/inbox?place={place_id}&review={review_id}"
        for name, kind, path, fields, fact in (
            ("saving a draft", ActionKind.DRAFT, "/inbox/draft", {"text": text, "based_on": ""}, text),
            ("adding a note", ActionKind.NOTE, "/todo/note", {"note": text, "reader": self.client}, text),
            ("assigning", ActionKind.ASSIGNMENT, "/todo/assign", {"assignee": self.user.id}, self.user.id),
            ("dismissing", ActionKind.DISMISSAL, "/inbox/dismiss", {}, None),
        ):
            yield name, path, about | fields, (kind, place_id, review_id, fact)

    def _ask(self, path, fields):
        try:
            answer = self.session.request(
                "POST" if fields else "GET", self.url + path, data=fields, timeout=PATIENCE_SECONDS
            )
            problem = None if answer.status_code == 200 else answer.status_code
        except requests.RequestException as error:
            problem = error
        if problem:
            self.failures.append(f"{self.user.name}, {path}: {problem}")
        return not problem


def sign_in_everyone(folder, app):
    accounts, unanswered = Accounts(Home(folder)), defaultdict(list)
    sql = "SELECT place_id, review_id FROM reviews_local WHERE owner_answer IS NULL ORDER BY reviewed_at, place_id"
    for place_id, review_id in query(folder, sql):
        unanswered[f"client{int(place_id[1:]) % CLIENTS}"].append((place_id, review_id))
    for number in range(PEOPLE):
        client = f"client{number // 2 % len(unanswered)}"  # Two colleagues to a client.
        groups = None if number < OF_THE_AGENCY else (client,)
        user = accounts.users.save(User(f"Person {number}", "manager", groups))
        reviews = unanswered[client][number::PEOPLE]
        yield Person(user, client, reviews, app.signed_in(accounts.invitation(user)), app.url)


@contextmanager
def at_work(people, longest_pause):
    """Gives the seconds that each kind of step took, while the block ran."""
    is_over, seconds = Event(), defaultdict(list)
    with ThreadPoolExecutor(len(people)) as pool:
        working = [pool.submit(person.work, is_over, longest_pause, seconds) for person in people]
        try:
            yield seconds
        finally:
            is_over.set()
    for each in working:
        each.result()


def lost_actions(folder, people):
    archive = open_home(folder).archive
    actions = UserActions(archive)
    copied = {path for (path,) in query(folder, "SELECT path FROM archive_records")}
    dismissed = set(query(folder, "SELECT place_id, review_id FROM review_triage WHERE is_dismissed"))
    for person in people:
        for kind, place_id, review_id, fact in person.done:
            what = f"{person.user.name}'s {kind} of {review_id}"
            found = [
                action
                for action in actions.of(place_id, kind)
                if action.actor == person.user.actor
                and review_id in [each.get("review_id") for each in action.facts.get("reviews", [action.facts])]
                and (fact is None or fact in action.facts.values())
            ]
            if len(found) != 1:
                yield f"The archive has {what} {len(found)} times."
            elif found[0].path not in copied or (
                kind is ActionKind.DISMISSAL and (place_id, review_id) not in dismissed
            ):
                yield f"The tables lack {what}."


def print_times(rest, during):
    print(f"{'Seconds':<26}{'median':>21}{'slowest':>21}\n{'':<26}" + f"{'rest':>7}{'run':>7}{'':>7}" * 2)
    for name in sorted(rest.keys() & during.keys(), key=lambda name: -max(during[name])):
        pairs = [(figure(rest[name]), figure(during[name])) for figure in (median, max)]
        cells = "".join(f"{calm:>7.2f}{busy:>7.2f}{busy / calm:>6.1f}×" for calm, busy in pairs)
        print(f"{name:<26}{cells}   of {len(rest[name])} and {len(during[name])}")


def trial(folder, outscraper, rest_seconds, longest_pause):
    with public_app(folder) as app:
        people = list(sign_in_everyone(folder, app))
        with at_work(people, longest_pause):
            time.sleep(1)  # The first pages compile the templates.
        with at_work(people, longest_pause) as rest:
            time.sleep(rest_seconds)
        post_one_each(outscraper, folder)
        start = time.monotonic()
        with at_work(people, longest_pause) as during:
            run(folder, "--if-due")
            run_seconds = time.monotonic() - start
    run(folder, "--offline", "--no-verify")
    print_times(rest, during)
    counts = query(folder, "SELECT COUNT(*) FROM reviews_local GROUP BY place_id")
    assert counts == [(REVIEWS + 1,)] * len(outscraper.places), "The run missed a new review."
    failures, lost = [each for person in people for each in person.failures], list(lost_actions(folder, people))
    steps, done = sum(map(len, [*rest.values(), *during.values()])), sum(len(person.done) for person in people)
    print(f"The run took {run_seconds:.0f} s. {len(failures)} of {steps} steps failed.")
    print(f"{len(lost)} of {done} actions were lost.")
    if failures or lost:
        raise SystemExit("\n".join([*failures, *lost]))


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--keep", type=Path, metavar="FOLDER")
    parser.add_argument("--places", type=int, default=200)
    parser.add_argument("--rest", type=float, default=40, metavar="SECONDS")
    parser.add_argument("--pause", type=float, default=15, metavar="SECONDS")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary, FakeOutscraper() as outscraper:
        outscraper.answers_at_once = True
        built = (options.keep or Path(temporary)).resolve() / f"agency-{options.places}"
        prepare(built, options.places, outscraper)
        folder = shutil.copytree(built, Path(temporary, "home"))
        (folder / ".env").write_text("".join(f"{name}={value}\n" for name, value in outscraper.environment.items()))
        trial(folder, outscraper, options.rest, options.pause)


if __name__ == "__main__":
    main()
