"""Watches Dagster for `ui`, and records for health when its schedule is stopped or does not tick."""

import logging
from abc import ABC, abstractmethod
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property
from logging.handlers import WatchedFileHandler
from threading import Event
from typing import Literal

import dagster as dg

from review_pipeline.config.home import Home
from review_pipeline.defs.automation.status import last_tick_at, record_fault, record_whether_stopped
from review_pipeline.local.instance import open_instance
from review_pipeline.queries.schedule import fault_file, log_file
from review_pipeline.reviews.health import State

Status = Literal["starting", "up", "down"]
# Time is counted in polls and not read from a clock, so that a laptop's sleep is no silence.
POLL_SECONDS = 2.0
SILENT_POLLS = 150  # Five minutes. The daemon gives a sign each minute at least.
logger = logging.getLogger(__name__)


class Watcher(ABC):
    def __init__(self, home: Home) -> None:
        self._home = home
        self._polls = 0
        self._errors = 0  # Polls in a row that failed themselves, as when the run history cannot be opened.

    @property
    @abstractmethod
    def status(self) -> Status: ...

    @property
    @abstractmethod
    def _is_stalled(self) -> bool: ...

    @abstractmethod
    def _poll(self) -> None: ...

    def run(self, stop: Event, on_fault_change: Callable[[], None]) -> None:
        """Polls until `stop` is set. Nothing that goes wrong with Dagster ends it."""
        log_file(self._home).touch(0o600)
        for each in (logging.getLogger("review_pipeline.local"), logging.getLogger("dagster")):
            each.handlers, each.propagate = [WatchedFileHandler(log_file(self._home), encoding="utf-8")], False
        while not stop.wait(POLL_SECONDS if self._polls else 0):
            has_changed = False
            try:
                self._poll()
                has_changed = record_whether_stopped(self._home, self._instance)
                self._errors = 0
            except Exception:
                if not self._errors:
                    logger.exception("Dagster cannot be started or watched.")
                self._errors += 1
            with suppress(OSError):  # A full disk.
                if record_fault(self._home, State.STALLED, is_present=self._is_stalled) or has_changed:
                    on_fault_change()
            self._polls += 1

    @cached_property
    def _instance(self) -> dg.DagsterInstance:
        return open_instance(self._home)


class ExternalWatcher(Watcher):
    """For a daemon that something else runs, such as Compose. It starts nothing."""

    def __init__(self, home: Home) -> None:
        super().__init__(home)
        self._ticked_at: float | None = None
        # Starting the app again mends nothing, so a stall lasts until the next tick.
        self._quiet_polls = SILENT_POLLS if fault_file(home, State.STALLED).exists() else 0

    @property
    def status(self) -> Status:
        return "down" if self._is_stalled else "up"

    @property
    def _is_stalled(self) -> bool:
        return self._quiet_polls >= SILENT_POLLS

    def _poll(self) -> None:
        self._quiet_polls += 1
        if self._quiet_polls == SILENT_POLLS:
            logger.warning("%s: Dagster does not tick. See its daemon's and code server's logs.", self._home.clock())
        earlier, self._ticked_at = self._ticked_at, last_tick_at(self._instance)
        if earlier is not None and self._ticked_at > earlier:
            self._quiet_polls = 0
