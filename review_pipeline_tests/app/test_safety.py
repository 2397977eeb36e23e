"""Whoever has not opened the secret link learns nothing and changes nothing."""

import os
import re
import stat

import pytest
import requests

from review_pipeline.access.guard import PublicRoute
from review_pipeline.app.server import all_routes, listen
from review_pipeline.common.errors import UserError
from review_pipeline_tests.app.filling import errors, files_of, form_in
from review_pipeline_tests.support.browser import App, served
from review_pipeline_tests.support.fake_outscraper import API_KEY, FakeOutscraper
from review_pipeline_tests.support.homes import Clock, write_home

NAME = "Quince Lane Dental"
FIELDS = {"monthly_budget_usd": "999", "words": "dentist", "keyword": "planted", "name": "Planted", "key": API_KEY}


def requests_of(method):
    routes = (route for route in all_routes() if method in route.methods and not isinstance(route, PublicRoute))
    return [re.sub(r"\{.*?\}", "A", route.path).replace("/report/A", "/report/index.html") for route in routes]


@pytest.fixture(scope="module")
def guarded(tmp_path_factory):
    with FakeOutscraper() as outscraper:
        folder = write_home(tmp_path_factory.mktemp("guarded"), [{"place_id": "A", "name": NAME}], outscraper)
        with served(folder) as app:
            yield app, folder, outscraper


def strangers(app):
    ((name, token),), secret = app.session.cookies.items(), app.link.partition("=")[2]
    cookie, port = f"{name}={token}", app.url.rpartition(":")[2]
    return {
        "no cookie": {"Origin": app.url},
        "a wrong cookie": {"Origin": app.url, "Cookie": cookie[:-1] + "é"},
        "a foreign host": {"Cookie": cookie, "Host": f"other.example:{port}", "Origin": f"http://other.example:{port}"},
        "a host that starts like ours": {"Cookie": cookie, "Host": "127.0.0.1.other.example"},
        "a foreign origin": {"Cookie": cookie, "Origin": "https://other.example"},
        "another port's origin": {"Cookie": cookie, "Origin": "http://127.0.0.1:1"},
        "the secret as a cookie": {"Origin": app.url, "Cookie": f"{name}={secret}"},
        "a session as a script's secret": {"Authorization": f"Bearer {token}"},
        "the secret from a foreign origin": {"Authorization": f"Bearer {secret}", "Origin": "http://127.0.0.1:1"},
        "an image on another port": {"Cookie": cookie, "Sec-Fetch-Site": "same-site", "Sec-Fetch-Dest": "image"},
        "a hidden origin": {"Cookie": cookie, "Origin": "null"},
    }


def test_a_wrong_cookie_host_or_origin_learns_nothing_and_changes_nothing(guarded):
    """The guard does not go by the path, and test_scope.py tries every route."""
    app, folder, outscraper = guarded
    before, calls = files_of(folder), len(outscraper.calls)
    with requests.Session() as session:
        for who, headers in strangers(app).items():
            for method in ("GET", "POST"):
                for path in ("/report/index.html", "/app.css", "/settings/general", "/activity/check"):
                    answer = session.request(method, app.url + path, data=FIELDS, headers=headers)
                    assert answer.status_code == 403, (who, method, path)
                    assert not answer.cookies
                    assert not [word for word in (NAME, API_KEY, str(folder), app.link[-20:]) if word in answer.text]
    assert app.post("/settings/general", FIELDS, headers={"Origin": None}).status_code == 403
    assert (files_of(folder), len(outscraper.calls), app.site.jobs.of(app.site.home)) == (before, calls, [])


def test_the_link_sets_the_cookie_only_when_it_is_right_and_ours(guarded):
    app = guarded[0]
    assert "Open the app with its link" in requests.get(app.url).text
    assert requests.get(app.link[:-1], allow_redirects=False).status_code == 403
    assert requests.get(app.link, headers={"Host": "other.example"}, allow_redirects=False).status_code == 403
    answer = requests.get(app.link, allow_redirects=False)
    assert answer.headers["Location"] == "/"
    assert re.search("HttpOnly.*SameSite=lax", answer.headers["Set-Cookie"])


def test_a_session_is_not_the_secret_and_ends_by_age_by_signing_out_and_with_the_secret(tmp_path):
    def signed_in():
        browser = App(app.site, app.link)
        assert browser.get("/settings/sign-in").ok
        return browser

    def are_in(*browsers):
        return [each.get("/settings/sign-in").ok for each in browsers]

    clock = Clock()
    with served(tmp_path, clock) as app:
        old, secret = app, app.link.partition("=")[2]
        clock.advance(days=29)
        mine, other, third = signed_in(), signed_in(), signed_in()
        tokens = [token for each in (old, mine, other) for token in each.session.cookies.values()]
        stored = "".join(f"{path}{content}" for path, content in files_of(tmp_path).items())
        assert len({secret, *tokens}) == 4 and not [token for token in tokens if token in stored]
        assert "3 are signed in" in mine.get("/settings/sign-in").text
        clock.advance(days=1)
        assert are_in(old, mine, other) == [False, True, True]
        form_in(third, "/settings/sign-in", "/settings/sign-in/end").send()
        assert are_in(third, mine, other) == [False, True, True]
        form_in(mine, "/settings/sign-in", "/settings/sign-in/end-others").send()
        assert are_in(mine, other, signed_in()) == [True, False, True]
    cookies, script = dict(mine.session.cookies), {"Authorization": f"Bearer {secret}"}
    for is_secret_deleted in (False, True):
        if is_secret_deleted:
            (tmp_path / "data" / "app-secret").unlink()
        with served(tmp_path, clock) as app:
            answers = [
                requests.get(f"{app.url}/?token={secret}"),
                requests.get(app.url, cookies=cookies),
                requests.post(f"{app.url}/demo/leave", {"x": 1}, headers=script),
            ]
            assert [each.ok for each in answers] == [not is_secret_deleted] * 3


def test_reading_changes_nothing_shows_no_key_and_allows_no_inline_code(guarded):
    app, folder, outscraper = guarded
    before, calls = files_of(folder), len(outscraper.calls)
    for path in dict.fromkeys([*requests_of("GET"), *requests_of("POST")]):
        answer = app.get(path, params=FIELDS | {"key": "x"})
        assert answer.status_code < 500, path
        assert API_KEY not in answer.text
        policy = answer.headers["Content-Security-Policy"]
        assert policy.startswith("default-src 'none'") and not re.search(r"unsafe|\*|http", policy)
    assert NAME in app.get("/").text
    assert (files_of(folder), len(outscraper.calls), app.site.jobs.of(app.site.home)) == (before, calls, [])


def test_a_key_is_checked_then_kept_private_beside_the_users_own_lines(tmp_path, outscraper):
    mine = f"# Ours, do not share\nOUTSCRAPER_API_URL={outscraper.url}\nexport OUTSCRAPER_API_KEY=old  # from Pat\nX=1"
    (tmp_path / ".env").write_text(mine)
    with served(tmp_path) as app:
        for bad, problem in (("wrong-key", "rejected"), ("two words", "holds a space"), ("", "Paste")):
            refused = form_in(app, "/settings/general", "/settings/key").send(key=bad)
            assert problem in errors(refused)["key"]
            assert not bad or bad not in refused.text
        assert (tmp_path / ".env").read_text() == mine
        saved = form_in(app, "/settings/general", "/settings/key").send(key=f" {API_KEY}\n")
    assert "The key works" in saved.text and API_KEY not in saved.text
    assert (tmp_path / ".env").read_text() == mine.replace("export ", "").replace("=old", f"={API_KEY}")
    assert [path.name for path, content in files_of(tmp_path).items() if API_KEY.encode() in content] == [".env"]
    for private in (tmp_path / ".env", tmp_path / "data" / "app-secret"):
        assert os.name == "nt" or stat.S_IMODE(private.stat().st_mode) == 0o600


def test_an_upload_past_its_stated_limit_is_refused(guarded):
    app, folder, _ = guarded
    before, page = files_of(folder), app.get("/settings/places")
    assert "Up to 10 MB" in page.text
    answer = form_in(app, page).send(files={"file": ("places.csv", b"place_id\n" + b"x" * 10_200_000)})
    assert (answer.status_code, "is 10 MB" in answer.text, files_of(folder)) == (413, True, before)


def test_it_listens_on_loopback_and_steps_aside_only_from_its_usual_port(monkeypatch):
    with listen(0) as taken:
        host, port = taken.getsockname()
        monkeypatch.setattr("review_pipeline.app.server.DEFAULT_PORT", port)
        with listen() as other:
            assert host == other.getsockname()[0] == "127.0.0.1"
            assert other.getsockname()[1] != port
        with pytest.raises(UserError, match="--app-port"):
            listen(port)
