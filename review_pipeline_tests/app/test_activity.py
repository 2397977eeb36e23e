"""Activity tells how the automatic checks went, and the app stays up when Dagster does not."""

import os
import time
from contextlib import contextmanager
from threading import Event, Thread

import pytest

from review_pipeline.local import supervisor, watcher
from review_pipeline.local.processes import start_child
from review_pipeline.queries.schedule import UI_LOCK
from review_pipeline_tests.app.filling import soup
from review_pipeline_tests.support.browser import served
from review_pipeline_tests.support.daemon import free_port, wait_for
from review_pipeline_tests.support.homes import Clock, cli, health_of, open_home, pull, write_home


def rows(app):
    return [" ".join(row.get_text().split()) for row in soup(app.get("/activity")).select("#places li")]


def test_a_failed_friday_shows_after_a_restart_with_the_next_try(tmp_path, outscraper):
    clock = Clock()
    for place_id in "AB":
        outscraper.add_place(place_id, 5, clock.now)
    opened = open_home(write_home(tmp_path, "ABC", outscraper, start_date=clock.now.date()), clock)
    pull(opened, "A", "B")
    clock.advance(days=7)
    outscraper.broken_places["B"] = (402, {"error": True, "errorMessage": "Past due"})
    pull(opened, "A", "B")
    with served(tmp_path, clock) as app:
        failing, never_pulled, fine = rows(app)
    assert failing.startswith("B Failing") and "invoice" in failing
    assert failing.endswith("Last tried Fri, Mar 13, 2026 at 4:00 pm. Next try: Fri, Mar 13, 2026 at 4:55 pm.")
    assert never_pulled.endswith("Not checked yet. Next check: Fri, Mar 20, 2026 at 3:00 pm.")
    assert fine == "A Fine Last checked Fri, Mar 13, 2026 at 4:00 pm. Next check: Fri, Mar 20, 2026 at 3:00 pm."


@contextmanager
def supervised(opened, monkeypatch, dagster):
    """As `ui` runs it, with its five minutes cut to a moment."""
    monkeypatch.setattr(watcher, "POLL_SECONDS", 0.02)
    monkeypatch.setattr(watcher, "SILENT_POLLS", 10)
    stop, changes = Event(), []
    thread = Thread(target=dagster.run, args=(stop, lambda: changes.append(time.time())))
    with opened.locks.hold(UI_LOCK), served(opened.home.root, dagster_status=lambda: dagster.status) as app:
        thread.start()
        try:
            wait_for(lambda: changes, "the stall to be recorded", 60)
            yield app
        finally:
            stop.set()
            thread.join()


@pytest.mark.round_of("alerts")
@pytest.mark.parametrize("fault", ["exits", "hangs", "damaged history"])
def test_a_silent_dagster_is_started_again_and_is_ill_health(tmp_path, outscraper, receiver, monkeypatch, fault):
    outscraper.add_place("A", 5)
    opened, started = open_home(write_home(tmp_path, "A", outscraper)), []
    pull(opened)

    def start_faulty(module, arguments, *more):
        code = "time.sleep(600)" if fault == "hangs" else "1 / 0"
        started.append(start_child("timeit", ["-n1", "-s", "import time", code], *more))
        return started[-1]

    monkeypatch.setattr(supervisor, "start_child", start_faulty)
    if fault == "damaged history":
        (tmp_path / "data" / "dagster" / "history").mkdir(parents=True)
        (tmp_path / "data" / "dagster" / "history" / "runs.db").write_bytes(os.urandom(8192))
    with supervised(opened, monkeypatch, supervisor.Supervisor(opened.home, free_port())) as app:
        page = app.get("/activity").text
        assert "It has not come back by itself" in page and "None: stalled" in page
        assert rows(app)[0].startswith("A Stalled")
        assert "is down" in app.get("/settings/places").text
        assert "stalled" in cli(tmp_path, "status", "--check", fails=True).stdout
        cli(tmp_path, "run", "--offline", fails=fault == "damaged history")  # As `ui` does on such a change.
        assert ("run history" if fault == "damaged history" else "checks are not running") in str(receiver.inbox)
    cause = {"exits": "ZeroDivisionError", "hangs": "fallen silent", "damaged history": "not a database"}[fault]
    assert cause in (tmp_path / "data" / "dagster.log").read_text()
    assert len(started) > 3 or fault == "damaged history"
    assert all(child.returncode is not None for child in started)
    assert health_of(opened)["A"].is_fine  # With no `ui`, an hourly timer may be doing the work.


def test_another_programs_dagster_is_stalled_from_its_silence_until_its_next_tick(tmp_path, monkeypatch):
    opened, ticks = open_home(write_home(tmp_path, "A")), [time.time()]
    monkeypatch.setattr(watcher, "last_tick_at", lambda instance: ticks[-1])
    with supervised(opened, monkeypatch, watcher.ExternalWatcher(opened.home)) as app:
        page = app.get("/activity").text
        assert "None: stalled" in page and "started again" not in page
    assert "See its daemon's" in (tmp_path / "data" / "dagster.log").read_text()

    restarted = watcher.ExternalWatcher(opened.home)
    assert restarted.status == "down"
    monkeypatch.setattr(watcher, "last_tick_at", lambda instance: time.time())
    with supervised(opened, monkeypatch, restarted) as app:
        assert restarted.status == "up" and "stalled" not in app.get("/activity").text


@pytest.mark.parametrize("scorer", ["off", "cortex"])
def test_a_button_that_starts_a_round_says_when_reading_costs_money(tmp_path, scorer):
    with served(write_home(tmp_path, "A", warehouse="snowflake", scorer=scorer, monthly_budget_usd=7)) as app:
        pages = [app.get(path).text for path in ("/activity", "/settings/import")]
    counts = [page.count("That also stops at your cap of $7.00") for page in pages]
    assert counts == ([2, 1] if scorer == "cortex" else [0, 0])
