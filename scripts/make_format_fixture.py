"""Makes the small invented home that later versions must open. Once a format is released, never make its home again.

python -m scripts.make_format_fixture
"""

import json
import tarfile
import tempfile
from contextlib import chdir, suppress
from dataclasses import replace
from datetime import date, timedelta
from pathlib import Path
from unittest import mock

from review_pipeline.actions import asking, imports, showcase
from review_pipeline.actions.cases import open_case, undo_move, update_case
from review_pipeline.actions.entries import discard_entry, enter_review
from review_pipeline.actions.erasing import begin_erasure, finish_erasures
from review_pipeline.actions.fixes import add_fix
from review_pipeline.actions.manual_overrides import record_override
from review_pipeline.actions.merging import merge_places, undo_merge
from review_pipeline.actions.replies import Seen, clear_reply, dismiss_all, save_draft
from review_pipeline.actions.shared_work import add_note, assign
from review_pipeline.actions.themes import ProblemEditor, example_key, mark_review
from review_pipeline.actions.todo import mark_handled
from review_pipeline.archive.store import FORMAT_VERSION
from review_pipeline.common.errors import UserError
from review_pipeline.config.home import Home
from review_pipeline.config.place_entries import with_settings
from review_pipeline.config.settings import Place
from review_pipeline.ingest.pulling import Puller
from review_pipeline.outputs.messages.addresses import URLS_VARIABLE, Channel
from review_pipeline.outputs.messages.alerts import send_alerts
from review_pipeline.queries.inbox import read_review
from review_pipeline.queries.reviewers import find_reviewer
from review_pipeline.queries.shared_work import SharedWork, Target
from review_pipeline.queries.showcase import read_candidates
from review_pipeline.queries.todo import read_open
from review_pipeline.queries.view import View
from review_pipeline.reviews.cases.models import Kind, Stage
from review_pipeline.text.scoring.cortex.scorer import CortexScorer
from review_pipeline_tests.cases.conftest import PICTURE
from review_pipeline_tests.support.fake_outscraper import FakeOutscraper, make_reviews
from review_pipeline_tests.support.fake_snowflake import FakeSnowflake
from review_pipeline_tests.support.homes import (
    ROUND_TABLES,
    Clock,
    Opened,
    health_of,
    import_file,
    open_home,
    pull,
    query,
    refresh_tables,
    write_answer,
    write_home,
)
from review_pipeline_tests.support.other_sites import YELP_LINK
from review_pipeline_tests.support.stored_records import ADDRESS, readings

TARGET = Path(__file__).parents[1] / "review_pipeline_tests" / "fixtures" / f"format_{FORMAT_VERSION}.tar.xz"
CLINIC, START, ROUND = {"place_id": "A", "name": "Invented Clinic"}, date(2026, 2, 1), ("cases", "archive_records")
STORED = ("data/archive", "data/reviews.duckdb")  # Not Dagster's history, which names this machine's paths.
QUERIES = (
    "select place_id, pull_id, observed_at, outcome, sha256 from raw_pulls order by all",
    "select place_id, review_id, reviewed_at, review_rating, review_text, author_id from parsed_reviews order by all",
    "select place_id, review_id, status, reviewed_at_local, place_name from reviews_local order by all",
    "select path from archive_records order by all",
    "select place_id, case_id, review_id, kind, status, google_case_number, notes from cases order by all",
)


def live_through_a_month(home, outscraper, clock):
    """A first load, an edit, a removal, a failed pull, and imports: one retracted, and one put back."""
    reviews = outscraper.add_place("A", 14, clock.now - timedelta(hours=5))
    reviews[0]["owner_answer"] = "See you soon."
    opened = open_home(write_home(home, [CLINIC], outscraper, start_date=START), clock)
    pull(opened)
    del reviews[4]
    reviews[2] |= {
        "review_text": "Très déçu 😞",
        "review_rating": 1,
        "review_timestamp": int(clock.now.timestamp()) + 9,
    }
    for week in range(3):
        clock.advance(weeks=1)
        outscraper.broken_places = {"A": lambda body: (200, b"\xff not JSON")} if week == 2 else {}
        pull(opened)
    for place_id in "BC":
        path = write_answer(home / f"{place_id}.json", place_id, make_reviews(place_id, 3, clock.now))
        import_file(opened, path)
    imports.retract(opened.archive, ["B.json", "C.json"], None, clock.now)
    import_file(opened, home / "B.json")


def live_through_troubles(home, outscraper, clock):
    """A listing that moves, an outage that empties three, and pulls that lack the money or the key."""
    for place_id in "DEFG":
        outscraper.add_place(place_id, 4, clock.now - timedelta(hours=5))
    others = [{"place_id": place_id, "groups": ["North"]} for place_id in "DEFG"]
    opened = open_home(write_home(home, [CLINIC, *others], outscraper, start_date=START), clock)
    pull(opened, *"DEFG")
    outscraper.places["H"] = outscraper.places.pop("G")
    joined = merge_places(opened.home, opened.archive, "G", "H")
    undo_merge(merge_places(joined, opened.archive, "E", "F"), opened.archive, "E", "F")
    outscraper.places |= {place_id: [] for place_id in "DEF"}
    clock.advance(weeks=1)
    pull(opened := open_home(home, clock), *"DEFH")
    places = [CLINIC, *others[:3], {"place_id": "H"}, {"place_id": "B"}]
    pull(open_home(write_home(home, places, outscraper, start_date=START, monthly_budget_usd=0.01), clock), "A")
    write_home(home, places, start_date=START, daily_watch=True)
    with chdir(home):  # The message that is archived names the file that lacks the key.
        pull(Opened(Home(Path(), clock, {"OUTSCRAPER_API_KEY": ""})), "B")


def watch_for_three_days(home, outscraper, clock):
    """On one day the result is slow, and on another there is no money."""
    outscraper.broken_places = {}
    clock.advance(days=1)
    pull(open_home(home, clock), "A")

    def watch(**settings):
        overrides = {f"REVIEW_PIPELINE_{name.upper()}": value for name, value in settings.items()}
        opened = Opened(Home(home, clock, overrides))
        Puller(opened.home, opened.mirror).watch(["A"])

    clock.advance(days=1)
    outscraper.holds_results = True
    watch(poll_deadline_seconds="0.01")
    outscraper.holds_results = False
    watch()
    clock.advance(days=1)
    watch(monthly_budget_usd="0.01")


def tell_the_owner(opened):
    """The message is refused, and then taken."""
    home = replace(opened.home, overrides={URLS_VARIABLE: ADDRESS})
    for is_taken in False, True:
        with mock.patch.object(Channel, "send", return_value=is_taken), suppress(UserError):
            send_alerts(home, opened.mirror, health_of(opened))


def ask_cortex(opened):
    with FakeSnowflake() as snowflake:
        there = Opened(replace(opened.home, overrides=snowflake.environment()))
        CortexScorer(there.warehouse, there.archive, there.budget, there.settings, ()).score(["Friendly staff."])
        there.warehouse.close()


def act_as_the_owner(opened):
    """One record of each kind."""
    refresh_tables(opened)
    view = opened.view
    entry = {"stars": 5, "day": date(2026, 3, 1), "text": "Très bien", "screenshot": PICTURE}
    entered = enter_review(view, "A", author="Invented Author", **entry)
    discard_entry(view, "A", enter_review(view, "A", author="Mistyped", **entry).review_id)
    case = open_case(view, "A", Kind.RESTORE, ["ChZAr4", entered.review_id])
    update_case(view, case.case_id, google_case_number="0-1", note="Sent by the form.")
    update_case(view, case.case_id, status=Stage.DROPPED)
    undo_move(view, case.case_id)
    record_override(view, "D", "ChZDr0")
    dismiss_all(view, [Seen("A", "ChZAr2")])
    clear_reply(view, "A", "ChZAr0")


def pull_another_site(home, outscraper, clock):
    outscraper.add_place(YELP_LINK, 3, clock.now - timedelta(hours=5))
    open_home(home, clock).home.track([Place(place_id="yelp~A", link=YELP_LINK)])
    pull(open_home(home, clock), "yelp~A")


def act_on_the_analysis(opened):
    """One record of each kind that needs the reviews read."""
    opened = Opened(opened.home.edit_settings(lambda text: with_settings(text, {"scorer": "local"})))
    refresh_tables(opened, *ROUND_TABLES)
    view = opened.view
    save_draft(view, "A", "ChZAr3", "Thank you.\nThe team")
    mark_handled(view, next(item.id for item in read_open(view) if item.health))
    editor = ProblemEditor(view, "A")
    problem = editor.save("Invented problem", "Mend it.", [example_key(editor.offered("déçu")[0])])
    add_fix(view, "A", problem.theme_id, "Mended it.")
    mark_review(view, "A", problem.theme_id, problem.examples[0].review_id)
    opened.home.edit_settings(lambda text: with_settings(text, {"scorer": "off"}))  # Or each test would load it.


def work_as_a_team(opened):
    view = opened.view
    target = Target.of_review("A", read_review(view, "A", "ChZAr3"))
    add_note(view, target, "I rang them.")
    assign(view, target, SharedWork(view).team.assignable("A")[0].id, based_on="")
    save_draft(view, "A", "ChZAr3", "Typed at the same time.", based_on="")


def ask_and_show(opened):
    view = opened.view
    asking.save_link(view, "A", "https://g.page/r/CQEAAAAAAAAAEAE/review")
    asking.start_asking(view, "A")
    showcase.pick(view, "A", read_candidates(view, "A")[0].code, has_consent=True)
    served = replace(view.home, overrides={"REVIEW_PIPELINE_PUBLIC_URL": "https://reviews.example"})
    showcase.publish(View.whole(served, view.mirror), "A")


def erase_a_reviewer(opened):
    """One who is in pulls, imports and a case."""
    open_case(opened.view, "A", Kind.REPORT, ["ChZAr1"], "spam")
    begin_erasure(opened.home, opened.mirror, find_reviewer(opened.archive, [("A", "ChZAr1")]).reviews)
    assert not finish_erasures(opened.home, opened.mirror).errors


def anonymous(member):
    return None if "lock" in member.name else member.replace(uid=0, gid=0, uname="", gname="", deep=False)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, FakeOutscraper() as outscraper:
        home, clock = Path(folder), Clock()
        for live in live_through_a_month, live_through_troubles, watch_for_three_days, pull_another_site:
            live(home, outscraper, clock)
        opened = open_home(home, clock)
        acts = act_as_the_owner, act_on_the_analysis, work_as_a_team, ask_and_show
        for action in *acts, tell_the_owner, ask_cortex, erase_a_reviewer:
            action(opened)
        refresh_tables(opened, *ROUND)
        expected = {
            "now": opened.clock().isoformat(),
            "spent_usd": opened.budget.spent_usd(),
            "queries": {sql: query(home, sql) for sql in QUERIES},
            "readings": readings(opened),
        }
        (home / "expected.json").write_text(json.dumps(expected, default=str, indent=1))
        TARGET.parent.mkdir(exist_ok=True)
        with tarfile.open(TARGET, "x:xz") as fixture:
            for name in ("expected.json", "review_pipeline.toml", "keywords.csv", "aspects.csv", *STORED):
                fixture.add(home / name, name, filter=anonymous)
