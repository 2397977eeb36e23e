"""Keeps Dagster's code server, daemon and web server running for `ui`."""

import logging
import os
import shutil
import socket
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import closing, suppress
from dataclasses import dataclass
from http.client import HTTPConnection, HTTPException
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Event

import dagster as dg
import yaml

from review_pipeline.access.guard import HOST
from review_pipeline.archive.opening import open_archive
from review_pipeline.common.errors import UserError
from review_pipeline.common.files import write_atomically
from review_pipeline.config.home import HOME_VARIABLE, Home
from review_pipeline.defs.automation.status import last_tick_at, record_fault
from review_pipeline.defs.internals.features import DAEMON, DAEMON_MODULE
from review_pipeline.defs.partitions import register_places
from review_pipeline.defs.runs import run_lock
from review_pipeline.local import watcher
from review_pipeline.local.instance import instance_folder
from review_pipeline.local.processes import start_child, stop_children
from review_pipeline.local.pruning import prune_history
from review_pipeline.queries.schedule import log_file
from review_pipeline.reviews.health import State

LOCATION = "review_pipeline.definitions"
_POLLS_BEFORE_A_NEW_START = (0, 2, 8, 30, 150)  # By how often it has failed in a row.
_POLLS_AN_HOUR = 1800
_LOG_BYTES = 5_000_000
_AT_WORK = [dg.DagsterRunStatus.STARTING, dg.DagsterRunStatus.STARTED]
logger = logging.getLogger(__name__)


@dataclass
class _Service:
    """One process, with what is known of its health."""

    name: str
    module: str
    arguments: list[str]
    process: "subprocess.Popen[str] | None" = None
    started_at: float = 0
    last_sign: float = 0  # When it last showed that it works.
    quiet_polls: int = 0  # Polls since that sign, or since it was started or stopped.
    failures: int = 0  # Failures since that sign.

    @property
    def is_due_to_start(self) -> bool:
        pause = _POLLS_BEFORE_A_NEW_START[min(self.failures, len(_POLLS_BEFORE_A_NEW_START) - 1)]
        return not self.process and self.quiet_polls >= pause

    def has_failed(self, sign: float) -> bool:
        self.quiet_polls += 1
        if self.process and sign > self.started_at and sign != self.last_sign:
            self.last_sign, self.quiet_polls, self.failures = sign, 0, 0
        return bool(self.process and (self.process.poll() is not None or self.quiet_polls > watcher.SILENT_POLLS))


class Supervisor(watcher.Watcher):
    def __init__(self, home: Home, port: int) -> None:
        super().__init__(home)
        self._port = port
        self._services: list[_Service] = []
        self._settings_stamp: object = None
        self._loaded = self._wanted = _built_into_definitions(home)

    @property
    def status(self) -> watcher.Status:
        if self._errors or any(each.failures for each in self._services):
            return "down"
        return "up" if self._services and all(each.last_sign for each in self._services) else "starting"

    @property
    def _is_stalled(self) -> bool:
        # One failure is mended in seconds. A second in a row means that starting it again did not help.
        return self._errors > 2 or any(each.failures > 1 for each in self._services[:2])

    def run(self, stop: Event, on_fault_change: Callable[[], None]) -> None:
        record_fault(self._home, State.STALLED, is_present=False)
        with TemporaryDirectory(prefix="review-pipeline-") as private:
            self._private = Path(private)
            try:
                super().run(stop, on_fault_change)
            finally:
                self._stop(*self._services)

    def _poll(self) -> None:
        self._services = self._services or self._declare_services(self._private)
        self._restart_what_failed()
        self._follow_settings()
        if self._polls % _POLLS_AN_HOUR == 0:
            self._tidy_up()

    def _declare_services(self, private: Path) -> list[_Service]:
        DAEMON.require()
        register_places(self._instance, self._home.settings, open_archive(self._home))
        kind, address = _private_address(private)
        self._workspace = workspace = private / "workspace.yaml"
        server = {"grpc_server": {kind: address, "location_name": LOCATION}}
        self._workspace_text = yaml.safe_dump({"load_from": [server]})
        common = ["--instance-ref", dg.serialize_value(self._instance.get_ref()), "--log-level", "warning"]
        # Given no heartbeat to wait for, this code server outlasts a sleep. That of `dagster dev` quits for good.
        code = ["api", "grpc", f"--{kind}", str(address), "--module-name", LOCATION, "--location-name", LOCATION]
        web = ["webserver", "--quiet", "--workspace", str(workspace), "--port", str(self._port)]
        return [
            _Service("code server", "dagster", [*code, *common]),
            _Service("daemon", DAEMON_MODULE, ["run", "--workspace", str(workspace), *common]),
            _Service("web server", "review_pipeline", web),
        ]

    def _restart_what_failed(self) -> None:
        # A tick needs both the daemon and the code server, so it is the sign of both.
        ticked_at = last_tick_at(self._instance)
        signs = zip(self._services, (ticked_at, ticked_at, self._web_server_sign()), strict=True)
        for service in [service for service, sign in signs if service.has_failed(sign)]:
            logger.warning("%s: Dagster's %s has ended or fallen silent.", self._home.clock(), service.name)
            service.failures += 1
            self._stop(service)
        for service in self._services:
            if service.is_due_to_start:
                self._start(service)

    def _web_server_sign(self) -> float:
        """The time now if the web server answers, else 0. With no sign-in, the right answer is 403."""
        connection = HTTPConnection(HOST, self._port, timeout=watcher.POLL_SECONDS)
        with suppress(OSError, HTTPException), closing(connection):
            connection.request("HEAD", "/server_info")
            return time.time() if connection.getresponse().status == 403 else 0
        return 0

    def _start(self, service: _Service) -> None:
        # Written at each start, since systems clear old temporary files.
        self._workspace.parent.mkdir(0o700, exist_ok=True)
        self._workspace.parent.chmod(0o700)  # Fails if another user has taken the name meanwhile.
        write_atomically(self._workspace, self._workspace_text.encode())
        folder, ours = instance_folder(self._home), {HOME_VARIABLE: str(self._home.root)}
        with log_file(self._home).open("ab") as log:
            service.process = start_child(service.module, service.arguments, os.environ | ours, log, folder)
        service.started_at, service.quiet_polls = time.time(), 0

    def _stop(self, *services: _Service) -> None:
        stop_children(*(each.process for each in services if each.process))
        for each in services:
            each.process, each.quiet_polls = None, 0

    def _follow_settings(self) -> None:
        """Loads the definitions again when a setting that is built into them changes, as soon as no run is at work."""
        files = (self._home.settings_file, self._home.root / ".env")
        if (stamp := [file.exists() and file.stat().st_mtime_ns for file in files]) != self._settings_stamp:
            self._settings_stamp = stamp
            with suppress(UserError):  # The sensor reports broken settings.
                self._wanted = _built_into_definitions(self._home.reread())
        if self._wanted != self._loaded and not self._is_running_anything():
            self._loaded = self._wanted
            self._stop(self._services[0])

    def _is_running_anything(self) -> bool:
        locks = open_archive(self._home).locks
        return any(
            run.status is dg.DagsterRunStatus.STARTING or locks.is_held(run_lock(run.run_id))
            for run in self._instance.get_runs(dg.RunsFilter(statuses=_AT_WORK))
        )

    def _tidy_up(self) -> None:
        prune_history(self._home)
        if (log := log_file(self._home)).stat().st_size > _LOG_BYTES:
            shutil.copy(log, log.with_suffix(".old.log"))
            os.truncate(log, 0)  # In place, since the children go on appending to it.


def _built_into_definitions(home: Home) -> object:
    settings = home.settings
    return settings.start_date, settings.timezone, settings.warehouse, settings.uses_cortex


def _private_address(folder: Path) -> tuple[str, str | int]:
    """For the code server: a socket in a folder that no other user can enter. On Windows, Dagster needs a port."""
    if sys.platform != "win32":
        return "socket", str(folder / "code")
    with socket.create_server((HOST, 0)) as free:
        return "port", free.getsockname()[1]
