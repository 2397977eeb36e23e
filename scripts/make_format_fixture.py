"""Makes the small invented home that later versions must open. Run it once for each new format, never again.

python -m scripts.make_format_fixture
"""

import json
import tarfile
import tempfile
from datetime import date, timedelta
from pathlib import Path

from review_pipeline.actions import imports
from review_pipeline.actions.cases import open_case, undo_move, update_case
from review_pipeline.actions.entries import discard_entry, enter_review
from review_pipeline.actions.merging import merge_places
from review_pipeline.actions.replies import clear_reply, dismiss
from review_pipeline.actions.sightings import record_sighting
from review_pipeline.archive.store import FORMAT_VERSION
from review_pipeline.reviews.cases.models import Kind, Stage
from review_pipeline_tests.support.fake_outscraper import FakeOutscraper, make_reviews
from review_pipeline_tests.support.homes import (
    Clock,
    import_file,
    open_home,
    pull,
    query,
    refresh_tables,
    write_answer,
    write_home,
)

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


def live_through_a_month(home, outscraper):
    """A first load, an edit, a removal, a failed pull, an import and a retracted one."""
    clock = Clock()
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
    imports.retract(opened.archive, ["C.json"], None, clock.now)
    return live_through_troubles(home, outscraper, clock)


def live_through_troubles(home, outscraper, clock):
    """A listing that moves, an outage that empties three, and a pull that the budget holds back."""
    for place_id in "DEFG":
        outscraper.add_place(place_id, 4, clock.now - timedelta(hours=5))
    others = [{"place_id": place_id, "groups": ["North"]} for place_id in "DEFG"]
    opened = open_home(write_home(home, [CLINIC, *others], outscraper, start_date=START), clock)
    pull(opened, *"DEFG")
    outscraper.places["H"] = outscraper.places.pop("G")
    merge_places(opened.home, opened.archive, "G", "H")
    outscraper.places |= {place_id: [] for place_id in "DEF"}
    clock.advance(weeks=1)
    pull(opened := open_home(home, clock), *"DEFH")
    places = [CLINIC, *others[:3], {"place_id": "H"}]
    opened = open_home(write_home(home, places, outscraper, start_date=START, monthly_budget_usd=0.01), clock)
    pull(opened, "A")
    act_as_the_owner(opened)
    refresh_tables(opened, *ROUND)
    return opened


def act_as_the_owner(opened):
    """One record of each kind."""
    refresh_tables(opened)
    home, mirror = opened.home, opened.mirror
    entry = {"stars": 5, "day": date(2026, 3, 1), "text": "Très bien", "screenshot": b"\x89PNG\r\n\x1a\n"}
    entered = enter_review(home, mirror, "A", author="Invented Author", **entry)
    discard_entry(home, mirror, "A", enter_review(home, mirror, "A", author="Mistyped", **entry).review_id)
    case = open_case(home, mirror, "A", Kind.RESTORE, ["ChZAr4", entered.review_id])
    update_case(home, mirror, case.case_id, google_case_number="0-1", note="Sent by the form.")
    update_case(home, mirror, case.case_id, status=Stage.DROPPED)
    undo_move(home, mirror, case.case_id)
    record_sighting(home, mirror, "D", "ChZDr0")
    dismiss(home, mirror, "A", "ChZAr2")
    clear_reply(home, mirror, "A", "ChZAr0")


def anonymous(member):
    return None if "lock" in member.name else member.replace(uid=0, gid=0, uname="", gname="", deep=False)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, FakeOutscraper() as outscraper:
        home = Path(folder)
        opened = live_through_a_month(home, outscraper)
        expected = {
            "now": opened.clock().isoformat(),
            "spent_usd": opened.budget.spent_usd(),
            "queries": {sql: query(home, sql) for sql in QUERIES},
        }
        (home / "expected.json").write_text(json.dumps(expected, default=str, indent=1))
        TARGET.parent.mkdir(exist_ok=True)
        with tarfile.open(TARGET, "x:xz") as fixture:
            for name in ("expected.json", "review_pipeline.toml", "keywords.csv", "aspects.csv", *STORED):
                fixture.add(home / name, name, filter=anonymous)
