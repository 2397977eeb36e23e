"""One real `ui`, which the tests use in turn: strangers are refused, the owner is served, and it outlives mishaps."""

import json
import os
import shutil
import socket
import subprocess
import threading
import time
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from urllib.parse import urlencode

import pytest
import requests
from dagster_graphql import DagsterGraphQLClient

from review_pipeline.defs.automation.status import last_tick_at, switched_off
from review_pipeline.defs.partitions import partition_key
from review_pipeline.local.instance import open_instance
from review_pipeline_tests.app.filling import form_in
from review_pipeline_tests.support import daemon
from review_pipeline_tests.support.browser import App
from review_pipeline_tests.support.daemon import is_alive, wait_for
from review_pipeline_tests.support.fake_outscraper import FakeOutscraper
from review_pipeline_tests.support.homes import cli, open_home, query, write_home
from review_pipeline_tests.support.manual import example
from review_pipeline_tests.support.receiver import listening

pytestmark = pytest.mark.skipif(os.name == "nt", reason="Needs process groups.")
SCHEDULE = """{ scheduleOrError(scheduleSelector: {
  repositoryName: "__repository__", repositoryLocationName: "review_pipeline.definitions", scheduleName: "friday_pull"
}) { ... on Schedule { executionTimezone scheduleState { id } } } }"""
# Each way for a page to send something. It resolves to what could be read.
OF_ANOTHER_PAGE = """async ({base, app, mutations}) => {
  const read = [], done = element => new Promise(end => { element.onload = element.onerror = end; });
  const shown = (tag, src) => done(document.body.appendChild(Object.assign(document.createElement(tag), {src})));
  for (const query of mutations) {
    const address = `${base}/graphql?${new URLSearchParams({query})}`;
    for (const tag of ["img", "script", "iframe"]) await shown(tag, address);
    for (const method of ["GET", "POST"]) for (const mode of ["no-cors", "cors"])
      await fetch(address, {method, mode, credentials: "include"})
        .then(answer => answer.text()).then(text => text && read.push(text), () => {});
  }
  for (const address of [`${base}/server_info`, `${base}/favicon.ico`, `${app}/report`]) await shown("iframe", address);
  await new Promise(end => {
    const socket = new WebSocket(base.replace("http", "ws") + "/graphql", "graphql-ws");
    socket.onopen = () => end(read.push("a websocket"));
    socket.onerror = end;
  });
  return read;
}"""
ASK_BY_WEBSOCKET = """() => new Promise(end => {
  window.socket ??= new WebSocket(`ws://${location.host}/graphql`, "graphql-ws");
  const ask = () => socket.send(JSON.stringify({type: "connection_init"}));
  socket.onmessage = event => end(JSON.parse(event.data).type);
  socket.onclose = () => end("closed");
  socket.readyState ? ask() : socket.onopen = ask;
})"""


@pytest.fixture(scope="module")
def ui(tmp_path_factory):
    with FakeOutscraper() as outscraper, listening() as receiver:
        outscraper.add_place("A", 30)
        folder = write_home(tmp_path_factory.mktemp("service") / "Reviews [2027]?", "A", outscraper)
        running = daemon.Ui(folder, REVIEW_PIPELINE_ALERT_URLS=f"{receiver.url}/a")
        running.outscraper, running.receiver, running.opened = outscraper, receiver, open_home(folder)
        with open_instance(running.opened.home) as running.instance, running.running():
            running.app = App(None, running.link)
            yield running


@contextmanager
def another_origin():
    class Page(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.send_header("Content-Type", "text/html")
            self.end_headers()
            self.wfile.write(b"<body>Another program's page")

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Page) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield server.server_port
        finally:
            server.shutdown()


def stopping_the_schedule(ui):
    state_id = ui.graphql(SCHEDULE)["scheduleOrError"]["scheduleState"]["id"]
    return f'mutation {{ stopRunningSchedule(id: "{state_id}") {{ __typename }} }}'


def wait_for_a_tick(ui):
    now = time.time()
    wait_for(lambda: last_tick_at(ui.instance) > now, "a tick")


def test_another_page_reads_starts_and_bills_nothing_and_the_owner_launches_a_backfill(ui, browser):
    key = partition_key("A", ui.opened.calendar.week_of(ui.opened.clock()))
    backfill = f'{{partitionNames: ["{key}"], assetSelection: [{{path: ["raw_pulls"]}}]}}'
    mutations = [f"mutation {{ launchPartitionBackfill(backfillParams: {backfill}) {{ __typename }} }}"]
    mutations.append(stopping_the_schedule(ui))
    with browser.new_context() as context, another_origin() as port:
        context.set_default_timeout(120_000)
        context.request.get(ui.link)  # The owner is signed in, so the cookie goes along.
        page, answers = context.new_page(), []
        page.on("response", lambda answer: f":{port}/" in answer.url or answers.append((answer.url, answer.status)))
        for host in ("127.0.0.1", "localhost"):
            page.goto(f"http://{host}:{port}/")
            assert page.evaluate(OF_ANOTHER_PAGE, {"base": ui.url, "app": ui.app.url, "mutations": mutations}) == []
            for method in ("get", "post"):
                page.goto(f"http://{host}:{port}/")
                page.set_content(
                    f'<form method={method} action="{ui.url}/graphql?{urlencode({"query": mutations[0]})}">'
                    f"<button name=query value='{mutations[0]}'>Win a prize</button></form>"
                )
                with page.expect_navigation():
                    page.get_by_role("button").click()
        ours = [status for url, status in answers if "favicon" not in url]
        assert len(ours) > 8 and set(ours) == {403, 405}, answers
        assert (ui.instance.get_backfills(), switched_off(ui.instance), ui.outscraper.calls) == ([], set(), [])

        page.goto(f"{ui.url}/locations/review_pipeline.definitions/jobs/review_pipeline")
        page.get_by_role("button", name="Materialize all").click()
        for number in range(2):
            page.get_by_role("dialog").get_by_role("button", name="All", exact=True).nth(number).click()
        page.get_by_role("button", name="Launch").click()
        wait_for(ui.instance.get_backfills, "the backfill")
        daemon.wait_until_settled(ui.instance, ui.instance.get_backfills()[0].backfill_id, 0)
        assert query(ui.home, "select count(*) from parsed_reviews") == [(30,)]
        assert ui.outscraper.billed == {"A": 30}

        assert page.evaluate(ASK_BY_WEBSOCKET) == "connection_ack"
        form_in(ui.app, "/settings/sign-in", "/settings/sign-in/end-others").send()
        assert page.evaluate(ASK_BY_WEBSOCKET) == "closed"
        assert page.reload().status == 403


def test_a_script_gets_in_with_the_secret_and_no_port_but_the_two_is_open(ui):
    client = DagsterGraphQLClient("127.0.0.1", ui.port, headers=ui.headers)
    (run,) = ui.instance.get_runs(limit=1)
    assert client.get_run_status(run.run_id)
    curl = example("sh", "/graphql").replace(":3000", f":{ui.port}")
    assert json.loads(subprocess.check_output(["sh", "-ec", curl], cwd=ui.home))["data"]["version"]
    for path in ("/", "/server_info", "/graphql", f"/download_debug/{run.run_id}", "/favicon.ico"):
        assert requests.get(ui.url + path).status_code == 403
        assert requests.get(ui.url + path, headers=ui.headers | {"Host": "other.example"}).status_code == 403
    assert requests.post(f"{ui.url}/report_asset_materialization/raw_pulls").status_code == 403
    sockets = [each for process in ui.processes() if is_alive(process) for each in process.net_connections()]
    listening_on = {tuple(each.laddr) for each in sockets if each.status == "LISTEN"}
    assert listening_on == {("127.0.0.1", ui.port), ("127.0.0.1", ui.app_port)}


def test_a_stopped_schedule_is_ill_health_everywhere_until_it_is_switched_on(ui):
    cli(ui.home, "status", "--check")
    ui.graphql(stopping_the_schedule(ui))
    wait_for(lambda: "None: stopped" in ui.app.get("/activity").text, "Activity to say so")
    (place,) = json.loads(cli(ui.home, "status", "--check", "--json", fails=True).stdout)["places"]
    assert place["health"]["state"] == "stopped"
    assert "Next check:" not in ui.app.get("/activity").text
    assert "Automatic checks stopped" in ui.app.get("/report").text
    wait_for(lambda: "switched off" in str(ui.receiver.inbox), "the message")
    assert "Automatic checks stopped" in (ui.home / "reports" / "index.html").read_text()
    assert query(ui.home, "select state from place_health") == [("stopped",)]
    page = form_in(ui.app, "/activity", "/activity/schedule").send()
    assert "Next check:" in page.text and not switched_off(ui.instance)
    cli(ui.home, "status", "--check")


def test_the_schedule_goes_on_after_a_sleep(ui):
    with ui.paused():
        time.sleep(35)
    wait_for_a_tick(ui)


def test_whatever_dies_is_started_again_and_the_app_says_so_meanwhile(ui):
    killed = [ui.child(word) for word in ("grpc", "dagster._daemon", "webserver")]
    (workspace,) = (Path(word) for word in killed[-1].cmdline() if word.endswith("workspace.yaml"))
    shutil.rmtree(workspace.parent)  # As a system does with old temporary files.
    for each in killed:
        each.kill()
    wait_for(lambda: "the automatic checks, is down" in ui.app.get("/report").text, "the app to say so")
    wait_for_a_tick(ui)
    ui.wait_for_graph()
    wait_for(lambda: "is down" not in ui.app.get("/activity").text, "the app to stop saying so")
    assert ui.outscraper.billed == {"A": 30}


def test_dagster_follows_a_new_time_zone(ui):
    form_in(ui.app, "/settings/general").send(timezone="America/Denver")
    wait_for(lambda: ui.graphql(SCHEDULE)["scheduleOrError"].get("executionTimezone") == "America/Denver", "the zone")


def test_its_children_end_when_it_is_killed_and_its_window_had_no_log_lines(ui):
    form_in(ui.app, "/activity", "/activity/rebuild").send()
    wait_for(lambda: ui.child("review_pipeline.cli.watched"), "the app's own job")
    processes = ui.processes()
    ui.process.kill()
    wait_for(lambda: not any(map(is_alive, processes)), "its children to end", 60)
    socket.create_server(("127.0.0.1", ui.port)).close()
    assert len(ui.output.splitlines()) == 2, ui.output
    assert ui.link.partition("=")[2] not in (ui.home / "data" / "dagster.log").read_text()
