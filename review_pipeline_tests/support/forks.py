"""The command line in a process of its own, forked from one that has imported everything and so quick to start."""

import multiprocessing
import os
import runpy
import signal
import subprocess
import sys
from io import StringIO
from threading import Thread
from unittest import mock

from review_pipeline.cli.main import main
from review_pipeline.sources.outscraper import client

_IMPORTED = ["review_pipeline_tests.support.warmed", __name__]


class Forked:
    """`prepare` is called in the child before the command, and must be picklable."""

    def __init__(self, home, *arguments, clock, prepare):
        context = _context()
        self._output, theirs = context.Pipe(duplex=False)
        command = ["--home", str(home), *map(str, arguments)]
        self.process = context.Process(target=_run, args=(command, dict(os.environ), clock, prepare, theirs))
        self.process.start()
        theirs.close()

    def wait(self):
        """Returns the exit code, and all that it printed."""
        with self._output, open(self._output.fileno(), closefd=False) as output:
            printed = output.read()
        self.process.join()
        return self.process.exitcode, printed


class ForkedJob:
    """Stands in for `start_child`, with as much of its result as the app's jobs use."""

    def __init__(self, module, arguments, environment, output):
        context = _context()
        ours, theirs = context.Pipe(duplex=False)
        self._process = context.Process(target=_run_job, args=(module, arguments, environment, theirs))
        self._process.start()
        theirs.close()
        with ours:
            ours.recv()  # From now on, it can be stopped by its group.
            self.stdout = os.fdopen(os.dup(ours.fileno()), encoding="utf-8")
        self.pid, self.stdin, self.returncode = self._process.pid, StringIO(), None
        self._joining = Thread(target=self._process.join, daemon=True)  # Two threads may wait, but only one may join.
        self._joining.start()

    def wait(self, seconds=None):
        self._joining.join(seconds)
        if self._joining.is_alive():
            raise subprocess.TimeoutExpired("a job", seconds)
        self.returncode = self._process.exitcode


def _context():
    # This process has threads, so it must not be the one that forks.
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(_IMPORTED)
    return context


def _take_over(variables, output):
    os.environ.clear()
    os.environ.update(variables)
    sys.stdout = sys.stderr = open(output.fileno(), "w", buffering=1, encoding="utf-8", closefd=False)  # noqa: SIM115


def _run_job(module, arguments, variables, output):
    os.setsid()
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    output.send("ready")
    _take_over(variables, output)
    sys.argv[1:] = arguments
    runpy.run_module(module, run_name="__main__")


def _run(command, variables, clock, prepare, output):
    _take_over(variables, output)
    prepare()
    with (
        mock.patch("review_pipeline.config.home.utc_now", clock),
        mock.patch.object(client, "FIRST_PAUSE_SECONDS", 0.01),
    ):
        main(command)
