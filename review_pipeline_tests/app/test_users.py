"""Inviting people, their links and sessions, and what a change of their role or groups does."""

import re
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from datetime import timedelta
from threading import Event
from unittest import mock

import pytest
import requests
from starlette.applications import Starlette
from starlette.responses import PlainTextResponse
from starlette.routing import Route, WebSocketRoute
from starlette.testclient import TestClient
from starlette.websockets import WebSocketDisconnect

from review_pipeline.access.caller import path_within_app
from review_pipeline.access.guard import guarded_server
from review_pipeline.access.limits import RateLimit
from review_pipeline.actions.new_home import prepare_home
from review_pipeline.actions.places import Change, changed_place, save_places, set_group
from review_pipeline.config.home import utc_now
from review_pipeline.config.users import User
from review_pipeline_tests.app.filling import errors, files_of, form_in, soup
from review_pipeline_tests.support.browser import served
from review_pipeline_tests.support.daemon import wait_for
from review_pipeline_tests.support.homes import Clock, cli, write_home
from review_pipeline_tests.support.mail_server import mail_server, part

PUBLIC = "https://reviews.example.com"
PLACES = [{"place_id": key, "name": f"{key} Dental", "groups": [group]} for key, group in ("AN", "BS")]


@pytest.fixture
def app(tmp_path):
    """At a public address, with the groups N and S."""
    write_home(tmp_path, PLACES)
    with (tmp_path / ".env").open("a") as variables:
        variables.write(f"\nREVIEW_PIPELINE_PUBLIC_URL={PUBLIC}\n")
    with served(tmp_path, Clock()) as app, mock.patch.object(app.site.jobs, "refresh"):
        yield app


def through_proxy(app, method, address, fields=None, client="203.0.113.5", **headers):
    """To the app on loopback, with the headers that a reverse proxy sends."""
    headers = {"Host": "reviews.example.com", "Origin": PUBLIC, "X-Forwarded-For": client} | headers
    address = app.url + address.removeprefix(PUBLIC)
    return requests.request(method, address, data=fields, headers=headers, allow_redirects=False)


def use(app, link, **options):
    return through_proxy(app, "POST", "/sign-in", {"code": link.partition("=")[2]}, **options)


def cookie_of(answer):
    return answer.headers["Set-Cookie"].partition(";")[0]


def invited(app, name="Pat", **fields):
    page = form_in(app, "/settings/users").send(**{"name": name, "groups": ["N"]} | fields)
    return soup(page).select_one("#link").text


def test_an_invitation_survives_a_preview_works_once_in_a_race_and_is_stored_nowhere(app):
    link = invited(app)
    before = files_of(app.site.home.root)
    assert [through_proxy(app, method, link).status_code for method in ("HEAD", "GET")] == [200, 200]
    preview = through_proxy(app, "GET", link)
    assert not preview.cookies and preview.headers["Referrer-Policy"] == "strict-origin"
    assert use(app, link, Origin="https://other.example").status_code == 403
    assert files_of(app.site.home.root) == before
    with ThreadPoolExecutor(8) as pool:
        answers = sorted(pool.map(lambda _: use(app, link), range(8)), key=lambda answer: answer.status_code)
    assert [answer.status_code for answer in answers] == [303] + [403] * 7
    assert "Manager of <bdi>N" in through_proxy(app, "GET", "/settings/sign-in", Cookie=cookie_of(answers[0])).text
    stored = str([before, files_of(app.site.home.root)])
    assert link.partition("=")[2] not in stored and cookie_of(answers[0]).partition("=")[2] not in stored


def test_a_link_ends_with_age_with_a_newer_one_and_with_its_user(app):
    accounts, old = app.site.accounts, invited(app)
    (pat,) = accounts.users.all()
    newer = soup(app.post(f"/settings/users/{pat.id}/link")).select_one("#link").text
    assert "code=" not in app.get(f"/settings/users/{pat.id}").text
    assert [through_proxy(app, "GET", link).ok for link in (old, newer)] == [False, True]
    app.site.home.clock.advance(days=7)
    assert "no longer works" in use(app, newer).text
    last = accounts.invitation(pat)
    accounts.users.remove(pat)
    invited(app)  # Another Pat.
    assert use(app, last).status_code == 403


def test_the_public_address_has_secure_cookies_and_takes_neither_the_homes_link_nor_its_token(app):
    signed_in = use(app, invited(app, role="owner", groups=[], everywhere="on"))
    flashed = through_proxy(app, "POST", "/settings/sign-in/end-others", {"x": 1}, Cookie=cookie_of(signed_in))
    for answer in (signed_in, flashed):
        assert re.fullmatch(
            r"__Host-[^;]+; HttpOnly; Max-Age=\d+; Path=/; SameSite=lax; Secure", answer.headers["Set-Cookie"]
        )
        assert "max-age" in answer.headers["Strict-Transport-Security"]
    secret, (session,) = app.link.partition("=")[2], map("=".join, app.session.cookies.items())
    assert requests.get(f"{app.url}/settings/users", headers={"Authorization": f"Bearer {secret}"}).ok
    for host in ("reviews.example.com", "127.0.0.1"):  # A proxy may rewrite the host.
        for query, headers in (
            (f"?token={secret}", {}),
            ("", {"Authorization": f"Bearer {secret}"}),
            ("", {"Cookie": f"{session}; __Host-{session}"}),
        ):
            answer = through_proxy(app, "GET", f"/{query}", Host=host, Origin=None, **headers)
            assert answer.status_code == 403 and secret not in answer.text


def test_a_client_that_guesses_waits_and_keeps_nobody_else_out(app):
    link, other = invited(app), invited(app, "Sam")
    for client in ("2001:db8::{}", "127.0.0.1"):  # One subscriber's network, and a proxy that names no client.
        assert [use(app, "=wrong", client=client.format(n)).status_code for n in range(11)] == [403] * 10 + [429]
    assert use(app, link, client="2001:db8::99").status_code == 429
    assert use(app, other, client="127.0.0.1").status_code == 303
    assert through_proxy(app, "GET", link).ok
    asked = [through_proxy(app, "POST", "/sign-in/email", {"email": "a@example.com"}) for _ in range(11)]
    assert [answer.status_code for answer in asked] == [200] * 10 + [429]
    app.site.home.clock.advance(minutes=15)
    assert use(app, link, client="2001:db8::99").status_code == 303


def test_a_limit_forgets_its_oldest_clients_and_so_stays_small():
    limit = RateLimit(1, timedelta(hours=1), Clock())
    assert all(limit.allows(str(number)) for number in range(10_001))
    assert [limit.is_reached(key) for key in ("0", "10000")] == [False, True]


def test_an_emailed_link_goes_to_its_user_alone_and_leads_to_the_item_that_they_asked_for(app):
    def ask(email, **headers):
        return through_proxy(app, "POST", "/sign-in/email", {"email": email, "next": leads_to}, **headers)

    item, variables = "/inbox?place=A&review=r%2F1", app.site.home.root / ".env"
    invited(app, email="Pat.O'Hara@example.com")
    leads_to = soup(through_proxy(app, "GET", item)).select_one("[name=next]")["value"]
    with mail_server() as mailbox:
        variables.write_text(f"{variables.read_text()}REVIEW_PIPELINE_ALERT_URLS_S={mailbox.url()}\n")
        assert "Nobody can get a new link by email" in app.get("/settings/users").text
        usual = f"{mailbox.url()}&cc=cc@example.com&bcc=bcc@example.com"
        variables.write_text(f"{variables.read_text()}REVIEW_PIPELINE_ALERT_URLS={usual}\n")
        assert "by email" not in app.get("/settings/users").text
        answered = Event()
        mailbox.refuses = lambda mail: not answered.wait(30)  # So an answer that waited for the mail would fail it.
        known, unknown = ask("pat.o'hara@example.com ", **{"X-Forwarded-Host": "other.example"}), ask("no@example.com")
        answered.set()
        assert (known.status_code, known.text) == (unknown.status_code, unknown.text)
        (mail,) = wait_for(lambda: mailbox.mails, "the mail", 30)
        assert mailbox.recipients == ["Pat.O'Hara@example.com"]
        (link,) = re.findall(r"https://\S+", part(mail, "plain"))
        assert link.startswith(f"{PUBLIC}/sign-in?") and use(app, link).headers["Location"] == item

        mailbox.refuses = lambda mail: True
        for _ in range(4):
            app.site.link_mailer.send("pat.o'hara@example.com", "/")
        assert len(mailbox.recipients) == 3
        assert "could not be emailed. The mail server refused" in app.get("/settings/users").text


@pytest.mark.parametrize(
    "path", ["//a.example", "/\\a.example", "/\t/a.example", "https://a.example", "/a\r\nB: c", ""]
)
def test_a_sign_in_leads_to_no_other_site(path):
    assert path_within_app(path) == "/"


def test_a_change_of_role_or_groups_and_a_removal_count_from_the_next_request(app):
    pat = app.as_user("Pat", "owner", ["N"])
    path = f"/settings/users/{pat.user.id}"

    def open_to_pat():
        pages = ("/settings/users", "/fixes/A", "/fixes/B", "/settings/sign-in")
        return [pat.get(page).ok for page in pages]

    assert open_to_pat() == [True, True, False, True]
    stale = form_in(app, path)
    form_in(app, path).send(role="viewer", groups=["N", "S"])
    stale.send(email="pat@example.com")  # It undoes nothing.
    pat = replace(pat)  # With a new link, since Pat has gained a group.
    assert open_to_pat() == [False, True, True, True]
    form_in(app, path).send(role="owner", groups=["S"])
    assert open_to_pat() == [True, False, True, True]
    assert "Tick at least one" in form_in(app, path).send(groups=[]).text
    form_in(app, path, f"{path}/end").send()
    assert not any(open_to_pat())
    pat = app.as_user("Sam")
    assert "Sam is removed" in app.post(f"/settings/users/{pat.user.id}/remove").text
    assert not any(open_to_pat())


@pytest.mark.parametrize("wider", [{"groups": ["N", "S"]}, {"groups": ["S"]}, {"groups": [], "everywhere": "on"}])
def test_a_link_that_a_groups_owner_made_never_leads_to_another_group(app, wider):
    olga = app.as_user("Olga", "owner", ["N"])
    cookie = cookie_of(use(app, invited(olga)))
    (path,) = (f"/settings/users/{user.id}" for user in app.site.accounts.users.all() if user.name == "Pat")
    unused = soup(olga.post(f"{path}/link")).select_one("#link").text
    assert through_proxy(app, "GET", "/fixes/A", Cookie=cookie).ok
    assert "needs a new link" in form_in(app, path).send(**wider).text
    assert through_proxy(app, "GET", "/fixes/B", Cookie=cookie).status_code == use(app, unused).status_code == 403


def test_a_groups_owner_reaches_and_learns_of_only_their_own_people(app):
    olga, users = app.as_user("Olga", "owner", ["N"]), app.site.accounts.users
    others = [users.save(User(name, "viewer", groups)) for name, groups in (("Sam", ("S",)), ("Both", ("N", "S")))]
    others.append(users.save(User("Agency", "viewer", None)))
    assert not re.search("Sam|Both|Agency", olga.get("/settings/users").text)
    for user_id in (*(user.id for user in others), "home"):
        for action in ("", "/link", "/end", "/remove"):
            assert olga.post(f"/settings/users/{user_id}{action}").status_code == 404
    form = form_in(olga, "/settings/users")
    for fields in ({"groups": ["S"]}, {"groups": ["N", "Nowhere"]}, {"groups": [], "everywhere": "on"}, {"groups": []}):
        assert form.send(name="Eve", **fields).status_code == 422
    for name in ("Owner", " command  LINE", "own\N{ZERO WIDTH SPACE}er", "olga", "", "a" * 61):
        assert "name" in errors(form.send(name=name))
    assert form.send(name="Sam").ok  # A refusal would tell her of the other Sam.
    form_in(olga, f"/settings/users/{olga.user.id}").send(groups=["N", "S"], everywhere="on")
    assert olga.post(f"/settings/users/{olga.user.id}/remove").status_code == 409
    assert users.get(olga.user.id) == olga.user
    assert "--group" in cli(app.site.home.root, "users", "remove", "sam", fails=True).output
    cli(app.site.home.root, "users", "remove", "sam", "--group", "n")
    assert {*users.all()} == {olga.user, *others}


@pytest.mark.parametrize("how", ["deleted", "emptied", "by hand", "by hand, and made again by hand"])
def test_a_renamed_group_keeps_its_people_and_an_ended_one_gives_them_to_no_other(app, how):
    pat, home = app.as_user("Pat", "owner", ["N"]), app.site.home
    home = set_group(home.reread(), "N", "North", ["A"])
    assert pat.get("/fixes/A").ok
    if how == "deleted":
        home = set_group(home, "North", None, [])
    elif how == "emptied":
        home = save_places(home, [changed_place(home.settings, "A", Change(left_groups=["North"]))])
    else:
        home.settings_file.write_text(home.settings_file.read_text().replace('"North"', '"Other"'))
    assert "No place is open to you" in pat.get("/report/index.html").text
    if how.endswith("again by hand"):
        prepare_home(home.reread())  # As any run does.
        home.settings_file.write_text(home.settings_file.read_text().replace('"S"', '"North"'))
    else:
        set_group(home.reread(), None, "North", ["B"])
    assert [pat.get(path).status_code for path in ("/fixes/B", "/activity", "/settings/sign-in")] == [403, 403, 200]


def test_nobody_gets_anothers_answer_to_a_form_or_their_message(app):
    olga, other = app.as_user("Olga", "owner", ["N"]), app.as_user("Other", "owner", ["S"])
    fields = {"_once": "same", "name": "Pat", "role": "viewer", "groups": "N"}
    first, again = (olga.post("/settings/users", fields, allow_redirects=False) for _ in range(2))
    assert first.headers["Location"] == again.headers["Location"]
    assert other.post("/settings/users", fields).status_code == 422
    other.session.cookies.update(first.cookies)
    assert "The link is ready" not in other.get("/settings/users").text
    assert "The link is ready" in olga.get("/settings/users").text


def test_dagsters_guard_lets_in_only_operators_and_drops_the_websocket_of_one_who_no_longer_is(app):
    async def echo(socket):
        await socket.accept()
        async for text in socket.iter_text():
            heard.append(text)
            await socket.send_text(text)
        heard.append(None)

    heard = []
    inner = Starlette(routes=[Route("/", lambda _: PlainTextResponse("In")), WebSocketRoute("/", echo)])
    guarded = guarded_server(inner, app.site.accounts, {}).config.app
    for name, role, groups in (("A", "manager", None), ("B", "owner", ["N", "S"]), ("C", "owner", None)):
        user = app.as_user(name, role, groups)
        client = TestClient(guarded, app.url, cookies=dict(user.session.cookies), headers={"Origin": app.url})
        socket = client.websocket_connect(app.url.replace("http", "ws"))
        if name != "C":
            assert client.get("/").status_code == 403
            with pytest.raises(WebSocketDisconnect), socket:
                pass
    with socket:
        socket.send_text("Hello")
        assert (socket.receive_text(), client.get("/").text) == ("Hello", "In")
        app.site.accounts.users.save(replace(user.user, role_name="manager"))
        socket.send_text("Still there?")
        wait_for(lambda: heard[-1] is None, "the end of the connection", 30)
    assert heard == ["Hello", None]


def test_the_commands_add_list_sign_out_and_remove(app):
    def run(*arguments, fails=False):
        return cli(app.site.home.root, "users", *arguments, fails=fails)

    def is_in(answer):
        return through_proxy(app, "GET", "/fixes/A", Cookie=cookie_of(answer)).ok

    app.site.home.clock.now = utc_now()  # The commands go by the real clock.
    assert "no group 'West'" in run("add", "Pat", "--role", "viewer", "--group", "West", fails=True).output
    assert "Nobody has been invited" in run("list").output
    added = run("add", "Pat", "--role", "manager", "--group", "n", "--email", "pat@example.com")
    assert "Nobody can get a new link by email" in added.stderr
    first = use(app, added.stdout.strip(), **{"User-Agent": "Mozilla/5.0 (iPhone; like Mac OS X) Safari/604.1"})
    assert is_in(first) and re.search(r"Pat +manager +N +pat@example.com +Safari on iPhone", run("list").output)
    assert "already" in run("add", "PAT", "--role", "viewer", "--group", "S", fails=True).output
    run("sign-out", "pat")
    second = use(app, run("link", "Pat").stdout.strip())
    assert (is_in(first), is_in(second)) == (False, True)
    run("remove", "Pat")
    assert not is_in(second) and not app.site.accounts.users.exist()


def test_a_damaged_list_of_users_lets_in_only_the_homes_link_and_says_what_to_do(app):
    pat = app.as_user("Pat", "owner")
    (app.site.home.data / "users.json").write_text("[{")
    assert pat.get("/settings/users").status_code == 403
    assert "is damaged. Delete it" in app.get("/settings/users").text
