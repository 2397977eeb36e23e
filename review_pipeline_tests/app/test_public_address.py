"""`ui --public-url`, and the address that every process then links to."""

from threading import Event

import pytest

from review_pipeline.app.server import listen
from review_pipeline.cli import ui
from review_pipeline.common.errors import UserError
from review_pipeline.config.app_address import app_url, parse_public_url, public_url, served_url
from review_pipeline.config.home import Home
from review_pipeline.local.supervisor import Supervisor
from review_pipeline_tests.support.daemon import free_port
from review_pipeline_tests.support.homes import cli, write_home

URL = "https://reviews.example.com"


@pytest.fixture
def start(tmp_path, monkeypatch):
    """Runs `ui`, which ends where it would start Dagster."""
    monkeypatch.setattr(Supervisor, "run", lambda *_, **__: None)
    monkeypatch.setattr(ui, "_stop_on_a_signal", Event)
    write_home(tmp_path)
    return lambda *options, **more: cli(tmp_path, "ui", "--port", free_port(), *options, **more)


def test_an_address_is_spelt_as_a_browser_sends_it():
    assert parse_public_url(" HTTPS://Reviews.Example.com:443/ ") == URL
    assert parse_public_url(f"{URL}:8443") == f"{URL}:8443"


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ("reviews.example.com", "start with https://"),
        ("http://reviews.example.com", "start with https://"),
        ("https://ann:hunter2@reviews.example.com", "no user name or password"),
        (f"{URL}/reviews", "nothing after its host"),
        (f"{URL}/?token=hunter2", "nothing after its host"),
        (f"{URL}:http", "no valid host name or port"),
        ("https://", "no valid host name or port"),
        ("https://reviews example.com", "no valid host name or port"),
        ("https://bücher.example", "xn--"),
    ],
)
def test_a_bad_address_is_refused_with_its_cause(text, problem):
    with pytest.raises(UserError, match=problem) as refusal:
        parse_public_url(text)
    assert "hunter2" not in str(refusal.value)


def test_the_address_lasts_until_it_is_dropped(tmp_path, start):
    port = free_port()
    assert served_url(Home(tmp_path)) is None
    for options in (("--public-url", f"{URL}/"), ()):
        started = start("--app-port", port, *options)
        assert started.stdout.startswith(f"Open the app at http://127.0.0.1:{port}/?") and URL in started.stderr
        assert app_url(Home(tmp_path)) == public_url(Home(tmp_path)) == URL
    assert URL not in start("--app-port", port, "--public-url", "").stderr
    assert (public_url(Home(tmp_path)), app_url(Home(tmp_path))) == (None, f"http://127.0.0.1:{port}")


def test_a_mistyped_variable_stops_the_app_and_nothing_else(tmp_path, start):
    (tmp_path / ".env").write_text("REVIEW_PIPELINE_PUBLIC_URL=reviews.example.com\n")
    assert "must start with https://" in start(fails=True).stderr
    assert public_url(Home(tmp_path)) is None


def test_it_listens_elsewhere_only_with_a_public_address(start):
    options = ("--app-host", "127.0.0.2", "--app-port", free_port())
    assert "--public-url" in start(*options, fails=True).stderr
    start(*options, "--public-url", URL)


def test_it_does_not_leave_the_port_that_the_proxy_expects(tmp_path, start, monkeypatch):
    with listen(0) as taken:
        monkeypatch.setattr("review_pipeline.app.server.DEFAULT_PORT", port := taken.getsockname()[1])
        assert f"Port {port} is in use" in start("--public-url", URL, fails=True).stderr
    assert public_url(Home(tmp_path)) is None


def test_an_external_dagster_must_be_named(start):
    assert "dagster_home" in start("--external-dagster", fails=True).stderr
