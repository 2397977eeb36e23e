"""Long work is the command line's own commands, one at a time in a child process, so the app stays quick and small."""

import json
import os
import subprocess
from collections import deque
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from threading import Lock, Thread
from typing import Any, Literal

from review_pipeline.archive.opening import open_archive
from review_pipeline.archive.pulls import archived_places
from review_pipeline.common.problems import Problem, ProblemText, for_owner, from_json
from review_pipeline.common.progress import EVENT_MARK
from review_pipeline.config.home import HOME_VARIABLE, Home
from review_pipeline.local.processes import start_child, stop_children
from review_pipeline.outputs.formats import first_few

Kind = Literal["pull", "refresh", "import", "demo", "forget"]
_TITLES = {  # While it runs, and once it has gone well.
    "pull": ("Checking Google for reviews", "Your reviews are here"),
    "refresh": ("Updating the report", "The report is rebuilt"),
    "import": ("Reading your reviews", "Your reviews are here"),
    "demo": ("Building the demo", "The demo is ready"),
    "forget": ("Erasing a reviewer", "The reviewer is erased"),
}
# After that, Dagster's runs may have changed what a job's ending says. The report tells each place's health.
_SHOWN_FOR = timedelta(hours=1)
UPDATE_TABLES = ("run", "--offline", "--no-verify")


@dataclass(eq=False)
class Job:
    kind: Kind
    home: Home
    arguments: Sequence[str]
    state: Literal["waiting", "running", "done", "failed"] = "waiting"
    tasks: dict[str, tuple[int, int]] = field(default_factory=dict)  # Done, and total.
    backlog: Mapping[str, Any] | None = None  # The latest progress of a long first load, with its `note` and `left`.
    problems: dict[str, list[str]] = field(default_factory=lambda: {"error": [], "warning": []})
    results: dict[str, Mapping[str, Any]] = field(default_factory=dict)  # The values of each other event, by its name.
    last_lines: deque[str] = field(default_factory=lambda: deque(maxlen=5))  # All there is to show of a crash.
    ended_at: datetime | None = None

    @property
    def title(self) -> str:
        return _TITLES[self.kind][0]

    @property
    def ending(self) -> str:
        if self.state == "failed":
            return "The run met a problem"
        return "Finished, but read this" if self.warnings else _TITLES[self.kind][1]

    @property
    def errors(self) -> list[str]:
        crash = ["\n".join(["It stopped before it was done.", *self.last_lines])] if self.state == "failed" else []
        return _grouped(self.problems["error"]) or crash

    @property
    def warnings(self) -> list[str]:
        return _grouped(self.problems["warning"])

    @property
    def is_old(self) -> bool:
        return bool(self.ended_at and self.home.clock() - self.ended_at > _SHOWN_FOR)

    def take(self, line: str) -> None:
        """One line of the child's output."""
        if not line.startswith(EVENT_MARK):
            self.last_lines.append(line.rstrip())
            return
        event, values = json.loads(line.removeprefix(EVENT_MARK))
        if event == "progress":
            self.tasks = self.tasks | {values["task"]: (values["done"], values["total"])}
            if "left" in values:
                self.backlog = values
        elif event in self.problems:
            self.problems[event].append(from_json(values["problem"]))
        else:
            self.results[event] = values

    @property
    def is_between_tasks(self) -> bool:
        return all(done >= total for done, total in self.tasks.values())

    @property
    def is_over(self) -> bool:
        return self.state in ("done", "failed")


class Jobs:
    def __init__(self) -> None:
        self._jobs: list[Job] = []
        self._lock = Lock()
        self._worker: Thread | None = None
        self._child: subprocess.Popen[str] | None = None
        self._is_stopped = False

    def start(self, kind: Kind, home: Home, *arguments: str) -> Job:
        """Queues a job, or returns an equal one. A running offline job does not count: it may have read too early."""
        with self._lock:
            for job in self._jobs:
                is_in_time = job.state == "waiting" or (job.state == "running" and "--offline" not in arguments)
                if is_in_time and (job.home.root, job.arguments) == (home.root, arguments):
                    return job
            self._jobs = [*(job for job in self._jobs if not job.is_old), job := Job(kind, home, arguments)]
            if not self._worker:
                self._worker = Thread(target=self._work, daemon=True)
                self._worker.start()
        return job

    def refresh(self, home: Home, *, verify: bool = False) -> None:
        """Updates the tables and the report, buying no pull. `verify` also reads every byte of the archive."""
        if archived_places(open_archive(home)):
            self.start("refresh", home, *(("run", "--offline") if verify else UPDATE_TABLES))

    def of(self, *homes: Home) -> list[Job]:
        """The recent jobs of these homes, oldest first."""
        return [job for job in self._jobs if not job.is_old and job.home.root in {home.root for home in homes}]

    def stop(self) -> None:
        """Ends the running job. That is safe at any point, since the next run collects what was paid for."""
        with self._lock:
            self._is_stopped, worker, child = True, self._worker, self._child
        if child:
            stop_children(child)
        if worker:
            worker.join()

    def _work(self) -> None:
        while job := self._begin_next():
            child = self._child
            assert child and child.stdout
            with child.stdout as output:
                for line in output:
                    job.take(line)
            child.wait()
            stop_children(child)  # Whatever it started and left behind.
            job.ended_at = job.home.clock()
            job.state = "failed" if child.returncode else "done"

    def _begin_next(self) -> Job | None:
        with self._lock:
            job = None if self._is_stopped else next((job for job in self._jobs if job.state == "waiting"), None)
            if not job:
                self._worker = self._child = None
                return None
            job.state = "running"
            self._child = start_child(
                "review_pipeline.cli.watched", job.arguments, _environment(job.home), subprocess.PIPE
            )
            return job


def _grouped(problems: Sequence[str]) -> list[str]:
    """The problems in the owner's words. One that several places share is given once, with their first few names."""
    names: dict[str, list[str]] = {}
    for each in problems:
        if isinstance(each, ProblemText) and each.kind is Problem.AT_PLACE:
            names.setdefault(for_owner(each.values["problem"]), []).append(each.values["name"])
        else:
            names.setdefault(for_owner(each), [])
    return [f"{first_few(places, 'place')}: {text}" if places else text for text, places in names.items()]


def _environment(home: Home) -> dict[str, str]:
    """The child's environment. An override that is empty removes the variable."""
    ours = {HOME_VARIABLE: str(home.root)}
    return {name: value for name, value in {**os.environ, **home.overrides, **ours}.items() if value}
