"""Every route, by every method, as everyone, with their own and another group's ids.

Nobody learns anything of another group, nor what is for the operator, and a refused request changes nothing.
The tests share one home, and the last two change it.
"""

import math
import re
from datetime import date
from importlib.resources import files
from itertools import product
from pathlib import Path
from unittest import mock
from urllib.parse import urlencode

import pytest

from review_pipeline.access.guard import PublicRoute
from review_pipeline.actions.cases import open_case, update_case
from review_pipeline.actions.entries import enter_review
from review_pipeline.actions.fixes import record_change
from review_pipeline.actions.recording import recording
from review_pipeline.app.routing import RoleRoute
from review_pipeline.config.roles import Role
from review_pipeline.outputs.report.links import page_of
from review_pipeline.outputs.report.month.paths import month_path
from review_pipeline.queries.corrections import AddedProblem
from review_pipeline.queries.fixes import Change
from review_pipeline.queries.months import Month
from review_pipeline.queries.places import list_places
from review_pipeline.queries.todo import item_id
from review_pipeline.reviews.cases.models import Kind, Stage
from review_pipeline.reviews.user_actions import ActionKind
from review_pipeline.warehouse import tables
from review_pipeline.warehouse.schema import Slice, Write
from review_pipeline_tests.app.matrix import (
    ROUTES,
    Client,
    forms_in,
    links_in,
    paths_of,
    remembering_queries,
    role_of,
    route_at,
    state_of,
)
from review_pipeline_tests.cases.conftest import PICTURE
from review_pipeline_tests.outputs.stories import told_in
from review_pipeline_tests.support.browser import served
from review_pipeline_tests.support.homes import INSIGHTS, refresh_tables

PUBLIC = {"GET /sign-in", "POST /sign-in", "POST /sign-in/email", "GET /feed/{key}/{file}"}
# The settings that someone below the operator may open, and the only forms of a viewer.
OF_AN_OWNER = re.compile(r"/settings/(users|brand|places/\{place_id\}/contact)")
OF_ONESELF = "/settings/sign-in"
METHODS = ("GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS")

GROUPS = {"quince": ["Acme", "Birch"], "medlar": ["Acme", "Zebra"], "walrus": ["Zebra"]}
USERS = {
    "Vera": ("viewer", ["Acme"]),
    "Max": ("manager", ["Acme"]),
    "Olga": ("owner", ["Acme"]),
    "Two Groups": ("manager", ["Acme", "Birch"]),
    "Home Viewer": ("viewer", None),
    "Home Manager": ("manager", None),
    "Operator": ("owner", None),
}
ONE_OF_EACH_ROLE = ("Vera", "Max", "Olga", "Operator")
OF_THE_OPERATOR = ("$", "past due", "backup", "usbstick", "dagster")
# What only the operator's routes use, and what opens the view.
OF_THE_OPERATORS_ROUTES = re.compile(
    r"(choices|drives|jobs|site|context)\.py|templates/(settings|setup|backup|activity|check_button|import)"
)
GOES_ROUND = re.compile(
    r"\.(warehouse|archive|mirror)\b|\.settings\b(?!\.(preset|preset_of|calendar|contact_of|group_entry)\b)"
    r"|\b(View[(.]|Directory|WHOLE_HOME|read_health)"
)


@pytest.fixture(scope="module")
def agency(tmp_path_factory):
    """Each place has a waiting review, a risky reply, an entered review, an overdue case, an own problem and a fix.

    A check of ours failed.
    """
    root = tmp_path_factory.mktemp("agency")
    places = [{"place_id": key, "name": f"{key.title()} Dental", "groups": groups} for key, groups in GROUPS.items()]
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
            problem = AddedProblem(f"own-{key[::-1]}", f"Damp {key}", None, ())  # The editor would need the scorer.
            with recording(view) as actions:
                actions.add(key, ActionKind.PROBLEM, story.clock.now, problem.to_json())
            fix = record_change(view, key, Change(f"fix-{key[::-1]}", problem.theme_id, f"Dried {key}", entry["day"]))
            entry_id = enter_review(view, key, **entry).review_id
            story.ids[key] = case.case_id, review["review_id"], entry_id, problem.theme_id, fix.fix_id
        story.clock.advance(weeks=5)
        story.outscraper.broken_places["medlar"] = lambda body: (402, {"error": True, "errorMessage": "Past due"})
        story.check()
        refresh_tables(story.opened, *INSIGHTS, "alarms", "review_triage", "reply_checks", "cases", "fixes")
    with (
        served(story.folder, story.clock, lambda: "down") as app,
        mock.patch.object(app.site.jobs, "refresh"),
        # The file stays open, as during a run. To let go of it would cost more than a request, and would rewrite it.
        mock.patch("review_pipeline.warehouse.duckdb_lock._IDLE_SECONDS", math.inf),
        view.warehouse.at_work(),
    ):
        story.app, story.users = app, {name: app.as_user(name, *rest) for name, rest in USERS.items()}
        story.zed = app.as_user("Zed Narwhal", "owner", ["Zebra"], "zed@narwhal.example")
        for key in ("walrus", "medlar"):  # The second is Acme's too, which must not learn of Zed or of his notes.
            for target in ({"review": story.ids[key][1]}, {"case": story.ids[key][0]}):
                fields = target | {"place": key, "note": "Narwhal's note.", "assignee": story.zed.user.id}
                for path in ("/todo/note", "/todo/assign"):
                    assert story.zed.post(path, fields, allow_redirects=False).status_code == 303
        story.removed = app.as_user("Removed", "owner")
        app.site.accounts.users.remove(story.removed.user)  # Their session's file stays, as after a crash.
        story.ours = samples_of(story, "quince", app.as_user("Colleague", "viewer", ["Acme"]))
        story.theirs = samples_of(story, "walrus", story.zed)
        story.answers = {}
        with remembering_queries(story.answers):
            story.our_pages = read_pages(story.users["Olga"], story.ours)
            story.their_pages = read_pages(story.zed, story.theirs)
        yield story


@pytest.fixture
def only_reads(agency):
    """The test must change nothing in the home."""
    before = state_of(agency.folder)
    with remembering_queries(agency.answers):
        yield
    assert state_of(agency.folder) == before


def samples_of(agency, key, member):
    """A place's ids: the values of each path parameter, and under `fields` those of a query or a form."""
    (place,) = list_places(agency.opened.settings, agency.opened.warehouse, [key])
    (case_id, review_id, entry_id, theme_id, fix_id), group = agency.ids[key], GROUPS[key][0]
    (session,) = agency.app.site.accounts.sessions.of(member.user.id)
    of_member = {"group": group, "groups": group, "reader": group, "session": session.id, "assignee": member.user.id}
    of_place = {"place": key, "review": review_id, "case": case_id, "theme": theme_id, "fix": fix_id}
    return {
        "key": ["0" * 32],
        "file": ["feed.json"],
        "place_id": [key],
        "case_id": [case_id],
        "user_id": [member.user.id],
        "group": [group.lower()],
        "folder": [group.lower()],
        "kind": ["keywords"],
        "name": ["index.html"],
        "name of /report/{name:path}": [
            *("index.html", "months/2026-03.html"),
            *(page_of(place), month_path(Month.of(date(2026, 3, 1)), place)),
        ],
        "fields": of_place | of_member | {"item": item_id("backlog", key)},
        "entry": entry_id,
    }


def addresses_of(route, samples, *, every_query):
    """With a query, where the path alone names no place. The last query has every id."""
    fields = samples["fields"]
    queries = [{}, {"q": "slow", "group": fields["group"], "kind": "restore"}, fields | {"kind": "report"}]
    if route.path == "/cases/screenshot":
        queries = [{"place": fields["place"], "review": samples["entry"]}]
    elif route.path == "/settings/erase/review":
        queries = queries[-1:]
    elif route.path.startswith(("/themes", "/fixes")):
        queries = [{}, {"theme": fields["theme"]}]
    elif route.param_convertors or route.path.startswith(("/settings", "/app.")) or role_of(route) is Role.OPERATOR:
        queries = [{}]
    queries = queries if every_query else queries[-1:]
    return [path + (f"?{urlencode(query)}" if query else "") for path in paths_of(route, samples) for query in queries]


def private_routes(method=None):
    return [r for r in ROUTES if not isinstance(r, PublicRoute) and (not method or method in r.methods)]


def read_pages(app, samples):
    """A group's owner, who is shown the most, reads each page with every query."""
    every_query = app.user.role is Role.OWNER
    with Client(app) as client:
        least = Role.OWNER if app.user.role is Role.OPERATOR else Role.VIEWER  # Other tests read the rest as one.
        routes = (route for route in private_routes("GET") if least <= role_of(route) <= app.user.role)
        return {
            address: client.send("GET", address)
            for route in routes
            for address in addresses_of(route, samples, every_query=every_query)
        }


def fields_for(route, samples, pages):
    """What a page of that group really sends to the route, over what fills in any form."""
    typed = dict.fromkeys(("note", "text", "words", "name", "author", "reply"), "Hello")
    chosen = {"kind": "report", "reason": "spam", "role": "owner", "phone": "555 0100", "day": "2026-03-02"}
    forms = (
        fields for page in pages.values() for path, fields in forms_in(page.text) if route_at("POST", path) is route
    )
    return (
        typed
        | chosen
        | samples["fields"]
        | next((f for f in forms if "medlar" not in str(f) and "session" not in f), {})
    )


def of_zebra(agency):
    ids = "walrus", "zebra", agency.zed.user.id, agency.theirs["fields"]["session"], *agency.ids["walrus"]
    names = "narwhal", "walrus dental", "walruswords", "al walrus", "bo walrus", "damp walrus", "dried walrus"
    return [word.lower() for word in (*ids, *names)]


def secrets_from(agency, user):
    """The words that no answer to this user may hold."""
    of_operator = [*OF_THE_OPERATOR, "budget", str(agency.folder).lower()]
    return of_zebra(agency) * bool(user.groups) + of_operator * (user.role < Role.OPERATOR)


def leaked(answer, words, sent=""):
    """Where the answer holds one of the words. An id that was sent may be quoted back."""
    text, words = answer.text.lower(), [word for word in words if word not in str(sent).lower()]
    return [text[max(text.index(word) - 60, 0) : text.index(word) + 60] for word in words if word in text]


def test_every_route_states_its_role_and_only_these_answer_without_a_sign_in():
    public = {f"{min(route.methods)} {route.path}" for route in ROUTES if isinstance(route, PublicRoute)}
    assert public == PUBLIC
    assert [route.path for route in private_routes() if not isinstance(route, RoleRoute)] == ["/app.css", "/app.js"]
    for route in (route for route in private_routes() if not route.path.startswith(OF_ONESELF)):
        if route.path.startswith(("/settings", "/setup", "/activity", "/demo", "/inbox/templates")):
            assert route.role >= (Role.OWNER if OF_AN_OWNER.match(route.path) else Role.OPERATOR), route.path
        assert "POST" not in route.methods or route.role >= Role.MANAGER, route.path


@pytest.mark.parametrize("who", ["a stranger", "a removed user"])
def test_someone_who_is_not_signed_in_gets_one_page_for_any_request(agency, only_reads, who):
    pages = set()
    with Client(agency.removed, is_signed_in=who == "a removed user") as client:
        for path in sorted({paths_of(route, agency.ours)[0] for route in ROUTES}):
            for method in (each for each in METHODS if not isinstance(route_at(each, path), PublicRoute)):
                answer = client.send(method, path, agency.ours["fields"] if method == "POST" else None)
                assert answer.status == 403, (method, path)
                if method != "HEAD":
                    pages.add(re.sub(r'name="next" value=".*"|content-length.*', "", answer.text))
    assert len(pages) == 1 and "set-cookie" not in pages.pop()


@pytest.mark.parametrize("who", USERS)
def test_a_user_reads_only_what_is_theirs_and_is_offered_only_what_they_may_do(agency, only_reads, who):
    app = agency.users[who]
    user, words, faults = app.user, secrets_from(agency, app.user), []
    pages = agency.our_pages if who == "Olga" else read_pages(app, agency.ours if user.groups else agency.theirs)
    for address, page in (item for item in pages.items() if not item[0].startswith("/app.")):
        faults += [(address, page.status)] * (page.status not in (200, 303, 404))
        faults += [(address, found) for found in leaked(page, words)]
        offered = [("GET", link) for link in links_in(page.text)] + [("POST", path) for path, _ in forms_in(page.text)]
        routes = [route_at(method, link.partition("?")[0]) for method, link in offered]
        faults += [(address, "offers", route.path) for route in routes if route and role_of(route) > user.role]
    # Each route has shown something, or the search for leaks would be of error pages.
    shown = {address.partition("?")[0] for address, page in pages.items() if page.status < 400}
    faults += [(address, "shows nothing") for address in pages if address.partition("?")[0] not in shown]
    if user.groups:
        # What the other group's own pages link to, as well as every route with its ids.
        theirs = {*agency.their_pages, *(link for page in agency.their_pages.values() for link in links_in(page.text))}
        with Client(app) as client:
            named = sorted(each for each in theirs if any(word in each.lower() for word in words))
            named = named if who == "Olga" else [*{each.partition("?")[0]: each for each in named}.values()]
            theme = agency.theirs["fields"]["theme"]
            for address in (*named, *(f"/{page}?theme={theme}" for page in ("themes/quince", "themes/quince/own"))):
                answer = client.send("GET", address)
                assert answer.status < 500, address
                assert answer.status != 200 or "?" in address, address  # A page may ignore a query.
                faults += [(address, found) for found in leaked(answer, words, address)]
    assert not faults, "\n".join(map(str, dict.fromkeys(faults)))


def test_the_words_that_are_searched_for_do_show_to_those_who_may_see_them(agency):
    seen = " ".join(agency.app.get(path).text.lower() for path in ("/report/index.html", "/activity"))
    assert [word for word in OF_THE_OPERATOR if word not in seen] == []
    pages = *agency.their_pages.values(), agency.zed.get("/cases/new?kind=restore&place=walrus")
    seen = " ".join(page.text.lower() for page in pages)
    assert [word for word in of_zebra(agency) if word not in seen] == []
    assert re.search(r"Waiting<b>2</b>.*Privacy<b>2</b>", agency.our_pages["/inbox"].text, re.DOTALL)
    assert "Slow quincewords" in agency.our_pages["/inbox?q=slow&group=Acme&kind=restore"].text


@pytest.mark.parametrize("who", USERS)
def test_a_role_or_a_method_that_a_route_does_not_take_is_refused(agency, only_reads, who):
    app = agency.users[who]
    words = secrets_from(agency, app.user)
    with Client(app) as client:
        paths = {paths_of(route, samples)[0] for route in ROUTES for samples in (agency.ours, agency.theirs)}
        for path, method in product(sorted(paths), METHODS if who in ONE_OF_EACH_ROLE else ("GET", "POST")):
            route = route_at(method, path)
            if role_of(route) > app.user.role or (not route and who in ONE_OF_EACH_ROLE):
                answer = client.send(method, path, fields_for(route, agency.ours, {}) if method == "POST" else None)
                assert (answer.status, leaked(answer, words)) == (403 if route else 405, []), (method, path)
    assert not app.site.jobs.of(app.site.home)


def test_no_count_or_page_of_a_group_changes_with_the_rows_of_another(agency):
    def without_form_ids(pages):
        return {address: re.sub(r"\bf[0-9a-f]{16}\b", "", page.text) for address, page in pages.items()}

    warehouse, theirs = agency.opened.warehouse, Slice.of_places(["walrus"])
    stored = (table for table in (*tables.PUBLIC, *tables.BOOKKEEPING) if table is not tables.REVIEWS_LOCAL)
    whole = [Write(table, theirs, warehouse.read(table, theirs)) for table in stored if "place_id" in table.names]
    warehouse.replace(*(Write(each.table, theirs, each.table.frame()) for each in whole))
    try:
        assert sum(len(each.rows) for each in whole) > 20
        with remembering_queries({}):
            assert without_form_ids(read_pages(agency.users["Olga"], agency.ours)) == without_form_ids(agency.our_pages)
    finally:
        warehouse.replace(*whole)


@pytest.mark.parametrize("who", ONE_OF_EACH_ROLE[:3])
def test_no_form_changes_anything_of_another_group_and_a_refused_one_changes_nothing(agency, who):
    def state_of_zebra():
        opened, accounts = agency.opened, agency.app.site.accounts
        records = [path for path in opened.archive.record_paths() if "walrus" in path]
        users = [user for user in accounts.users.all() if user.is_in("Zebra")]
        entries = opened.settings.entry_of("walrus"), opened.settings.group_entry("Zebra")
        return records, users, entries, [each.of(agency.zed.user.id) for each in (accounts.sessions, accounts.links)]

    app, zebra, state = agency.users[who], state_of_zebra(), state_of(agency.folder)
    words, accepted = secrets_from(agency, app.user), set()
    with Client(app) as client:
        for route in (route for route in private_routes("POST") if route.role <= app.user.role):
            (our_path,), (their_path,) = paths_of(route, agency.ours), paths_of(route, agency.theirs)
            ours = fields_for(route, agency.ours, agency.our_pages) | {"everywhere": "on"}
            theirs = fields_for(route, agency.theirs, agency.their_pages) | {"back": "/"}
            tries = [(their_path, theirs), (our_path, theirs), (our_path, theirs | {"place": "quince"})]
            tries += [(their_path, ours), (our_path, ours | {"place": "walrus"}), (our_path, ours)]
            for path, fields in {str(each): each for each in tries}.values():
                answer = client.send("POST", path, fields)
                assert answer.status < 500 and leaked(answer, words, (path, fields)) == [], (path, fields)
                assert answer.status == 404 or path == our_path, (path, fields)
                before, state = state, state_of(agency.folder)
                assert answer.status < 400 or state == before, (path, fields)
                accepted |= {route.path} if state != before else set()
    assert state_of_zebra() == zebra
    assert not app.site.jobs.refresh.called and not app.site.jobs.of(app.site.home)  # Any run can spend.
    assert bool(accepted) == (app.user.role > Role.VIEWER)  # So these forms are filled in well enough to act.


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
