"""The risky moments of a command, and dying by SIGKILL at one of them."""

import functools
import os
import signal
import sqlite3
import sys
from collections import Counter
from pathlib import Path

from review_pipeline.outputs.messages.addresses import Channel
from review_pipeline.sources.outscraper.client import OutscraperClient
from review_pipeline.warehouse.duckdb_warehouse import DuckDBWarehouse
from review_pipeline.warehouse.schema import Table

_MARK = "moment: "
_FILES = {
    "data/archive/acts/": "an owner's act is archived",
    "data/archive/merges/": "a merge is archived",
    "data/archive/alerts/": "a message is noted",
    "data/archive/": "an archive file is stored",
    "data/cache/": "a cache is stored",
    "review_pipeline.toml": "the settings are stored",
}
_OF_HISTORY = {"COMMIT": "before a commit to the run history", "DELETE": "while old runs are pruned"}


def moments_in(output):
    """In order. Each is its name, and how many of that name came before."""
    seen, moments = Counter(), []
    for line in output.splitlines():
        if line.startswith(_MARK):
            name = line.removeprefix(_MARK)
            moments.append((name, seen[name]))
            seen[name] += 1
    return moments


def die_at(fatal):
    """From now on this process prints each moment. With None, it lives through them all."""
    seen, output = Counter(), sys.stdout.fileno()

    def reach(name):
        os.write(output, f"{_MARK}{name}\n".encode())
        if (name, seen[name]) == fatal:
            os.kill(os.getpid(), signal.SIGKILL)
        seen[name] += 1

    def surround(owner, attribute, name):
        original = getattr(owner, attribute)

        @functools.wraps(original)
        def surrounded(*arguments, **options):
            called = name(*arguments) if callable(name) else name
            reach(f"before {called}")
            result = original(*arguments, **options)
            reach(f"after {called}")
            return result

        setattr(owner, attribute, surrounded)

    surround(OutscraperClient, "order", "a purchase")
    surround(OutscraperClient, "collect", "collecting")
    surround(Channel, "send", "a message is sent")
    surround(Path, "replace", _storing)
    surround(DuckDBWarehouse, "replace", "a transaction")
    surround(DuckDBWarehouse, "insert_missing", "rows are added")
    surround(Table, "arrow", "the rows of an open write")  # Called between the delete and the insert.

    def before_statement(sql):
        if name := _OF_HISTORY.get(sql.split(maxsplit=1)[0]):
            reach(name)

    def traced(*arguments, connect=sqlite3.connect, **options):
        connection = connect(*arguments, **options)
        connection.set_trace_callback(before_statement)
        return connection

    sqlite3.connect = sqlite3.dbapi2.connect = traced

    def before_removal(event, arguments):
        if event == "os.remove" and "/history/" in str(arguments[0]):
            reach("before a pruned run's file is removed")

    sys.addaudithook(before_removal)


def _storing(partial, target):
    return next((name for part, name in _FILES.items() if part in Path(target).as_posix()), "another file is stored")
