"""A reader with a group's scope learns nothing of another group, nor what is for the operator, and changes nothing."""

import io
import re
import zipfile
from datetime import date
from importlib.resources import files
from itertools import product
from pathlib import Path

import pytest

from review_pipeline.actions.cases import open_case, update_case
from review_pipeline.actions.entries import enter_review
from review_pipeline.app.server import all_routes
from review_pipeline.outputs.report.links import page_of
from review_pipeline.outputs.report.month.paths import month_path
from review_pipeline.queries.months import Month
from review_pipeline.queries.places import list_places
from review_pipeline.reviews.cases.models import Kind, Stage
from review_pipeline_tests.cases.conftest import PICTURE
from review_pipeline_tests.outputs.stories import told_in
from review_pipeline_tests.support.browser import served
from review_pipeline_tests.support.homes import INSIGHTS, refresh_tables

GROUPS = {"quince": "Acme", "medlar": "Acme", "walrus": "Zebra"}
OF_THE_OPERATOR = ("$", "past due", "backup", "usbstick", "dagster")
OPEN_TO_A_GROUP = re.compile(r"/$|/report|/inbox(?!/templates)|/cases|/todo|/fixes|/themes|/app\.")
# What only the operator's routes use, and what opens the view.
OF_THE_OPERATORS_ROUTES = re.compile(
    r"(account|choices|drives|jobs|site|context)\.py|templates/(settings|setup|backup|activity|check_button|import)"
)
GOES_ROUND = re.compile(
    r"\.(warehouse|archive|mirror)\b|\.settings\b(?!\.(preset|calendar)\b)|\b(View[(.]|Directory|WHOLE_HOME|read_health)"
)


@pytest.fixture(scope="module")
def agency(tmp_path_factory):
    """Each place has a waiting review, a risky reply, an entered review and an overdue case. A check of ours failed."""
    root = tmp_path_factory.mktemp("agency")
    places = [{"place_id": key, "name": f"{key.title()} Dental", "groups": [group]} for key, group in GROUPS.items()]
    with told_in(root / "home", places, preset="dental", backup_folder=str(root / "usbstick")) as story:
        reply = {"owner_answer": "We are sorry about your root canal.", "replied_after_hours": 1}
        posted = {key: story.post(key, 1, f"Slow {key}words.", author_title=f"Al {key}") for key in GROUPS}
        for key in GROUPS:
            story.post(key, 2, f"Sore {key}words.", 2, **reply)
        story.check()
        story.ids, view = {}, story.opened.view
        for key, review in posted.items():
            entry = {"author": f"Bo {key}", "stars": 5, "day": date(2026, 3, 1), "text": "", "screenshot": PICTURE}
            case = open_case(view, key, Kind.REPORT, [review["review_id"]], "spam")
            update_case(view, case.case_id, status=Stage.SENT, note=f"About {key}.")
            story.ids[key] = case.case_id, review["review_id"], enter_review(view, key, **entry).review_id
        story.clock.advance(weeks=5)
        story.outscraper.broken_places["medlar"] = lambda body: (402, {"error": True, "errorMessage": "Past due"})
        story.check()
        refresh_tables(story.opened, *INSIGHTS, "alarms", "review_triage", "reply_checks", "cases")
    with served(story.folder, story.clock, lambda: "down") as story.app:
        yield story


def ask_as(agency, group):
    if group and not agency.app.user.groups:
        agency.app = agency.app.as_user("Ann", "manager", [group])


def addresses(agency, method, key):
    """Every route, with the ids of one place wherever an address takes one."""
    (place,) = list_places(agency.opened.settings, agency.opened.warehouse, [key])
    pages = ["index.html", page_of(place), "months/2026-03.html", month_path(Month.of(date(2026, 3, 1)), place)]
    group = [GROUPS[key].lower()]
    values = {"place_id": [key], "case_id": [agency.ids[key][0]], "group": group, "folder": group, "name": pages}
    for route in (route for route in all_routes() if method in route.methods and "/sign-in" not in route.path):
        names = list(route.param_convertors)
        for chosen in product(*(values[name] for name in names)):
            yield route.path_format.format(**dict(zip(names, chosen, strict=True)))


def requests_about(agency, key):
    _, review_id, entry_id = agency.ids[key]
    of_review = (("place", key), ("review", review_id), ("kind", "report"))
    for path in addresses(agency, "GET", key):
        if path == "/cases/screenshot":
            yield path, (("place", key), ("review", entry_id))
        elif re.match(r"/inbox(?!/templates)|/todo|/cases/(new|enter)$", path):
            yield from ((path, query) for query in ((), (("q", "slow"),), of_review[:1], of_review))
        else:
            yield path, ()


def text_of(answer):
    if answer.headers.get("Content-Type") == "application/zip":
        with zipfile.ZipFile(io.BytesIO(answer.content)) as packet:
            return b" ".join(map(packet.read, packet.namelist())).decode(errors="replace").lower()
    return answer.text.lower()


def test_no_page_tells_a_group_of_another_or_of_the_operators_affairs(agency):
    theirs = ("walrus", "zebra", *(each.lower() for each in agency.ids["walrus"]))
    ask_as(agency, None)
    seen = " ".join(agency.app.get(path).text.lower() for path in ("/report/index.html", "/cases", "/activity"))
    assert [word for word in (*theirs[:3], *OF_THE_OPERATOR) if word not in seen] == []
    ask_as(agency, "Acme")
    own, words = (
        set(requests_about(agency, "quince")),
        (*theirs, *OF_THE_OPERATOR, "budget", str(agency.folder).lower()),
    )
    for path, query in sorted({*own, *requests_about(agency, "walrus")}):
        answer = agency.app.get(path, params=query, allow_redirects=False)
        if not OPEN_TO_A_GROUP.match(path):
            assert answer.status_code == 403, path
        elif (path, query) in own:
            assert answer.ok or re.search("/packet/(?!index)", path), (path, query)
        elif path == "/report/of/walrus":
            assert answer.headers["Location"] == "/report/index.html"
        else:
            assert answer.status_code == 404, (path, query)
        if not path.startswith("/app."):
            assert [word for word in words if word in text_of(answer)] == [], (path, query)
    assert re.search(r"Waiting<b>2</b>.*Privacy<b>2</b>", agency.app.get("/inbox").text, re.DOTALL)
    assert "Slow quincewords" in agency.app.get("/inbox", params={"q": "slow"}).text


def test_no_form_of_a_group_changes_another_or_the_settings(agency):
    ask_as(agency, "Acme")
    before = agency.opened.archive.record_paths(), agency.opened.settings
    fields = {"place": "walrus", "review": agency.ids["walrus"][1], "kind": "report", "reason": "spam", "note": "Hello"}
    for path in set(addresses(agency, "POST", "walrus")) - {"/inbox/check"}:
        answer = agency.app.post(path, fields, allow_redirects=False)
        assert answer.status_code == (404 if OPEN_TO_A_GROUP.match(path) else 403), path
    assert agency.app.post("/inbox/dismiss", fields | {"place": "quince"}).status_code == 404
    assert (agency.opened.archive.record_paths(), agency.opened.settings) == before


def test_no_screen_or_template_of_a_scoped_route_goes_round_the_view():
    root, found = Path(str(files("review_pipeline.app"))), []
    for file in (*root.rglob("*.py"), *root.rglob("*.html")):
        name, source = file.relative_to(root).as_posix(), file.read_text("utf-8")
        is_operators = (
            not re.search("Role.(VIEWER|MANAGER|OWNER)", source)
            if name.startswith("screens/")
            else OF_THE_OPERATORS_ROUTES.match(name)
        )
        found += [] if is_operators else [(name, each[0]) for each in GOES_ROUND.finditer(source)]
    assert found == []
