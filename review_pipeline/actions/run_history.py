"""Erasing reviewers from the embedded Dagster instance, whose SQLite files hold rows that checks found."""

import json
import re
import sqlite3
from collections.abc import Callable
from contextlib import closing
from functools import cache
from pathlib import Path
from typing import Any

from review_pipeline.common.errors import UserError
from review_pipeline.reviews.erasure.tombstones import Tombstones

_COLUMNS = {"event_logs": "event", "asset_keys": "last_materialization", "asset_check_executions": "evaluation_event"}
_MAY_BE_AN_ID = re.compile(r"[\w-]{6,}")
_BUSY_SECONDS = 30


def erase_in_run_history(folder: Path, tombstones: Tombstones) -> None:
    """Empties every table of metadata, and renames the erased reviews. The runs and the partitions' state stay."""
    place_ids = {place_id for each in tombstones.all for place_id in each.place_ids}

    @cache
    def renamed(word: str) -> str:
        return next((found[1] for place_id in place_ids if (found := tombstones.new_id(place_id, word))), word)

    def erased(event: str) -> str:
        after = json.dumps(json.loads(event, object_hook=_without_rows)) if '"records"' in event else event
        return _MAY_BE_AN_ID.sub(lambda word: renamed(word[0]), after)

    for file in sorted(folder.glob("history/runs/*.db")):
        try:
            _rewrite(file, erased)
        except sqlite3.Error as error:
            raise UserError(f"{file} could not be rewritten: {error}. If it is damaged, delete it.") from None


def _without_rows(node: dict[str, Any]) -> dict[str, Any]:
    return node | {"records": []} if {"records", "schema"} <= node.keys() else node


def _rewrite(file: Path, erased: Callable[[str], str]) -> None:
    with closing(sqlite3.connect(file, _BUSY_SECONDS)) as database:
        database.create_function("erased", 1, erased, deterministic=True)
        present = {name for (name,) in database.execute("SELECT name FROM sqlite_master")}
        with database:
            for table, column in (each for each in _COLUMNS.items() if each[0] in present):
                changed = f"{column} IS NOT NULL AND {column} != erased({column})"
                database.execute(f"UPDATE {table} SET {column} = erased({column}) WHERE {changed}")
        # Old rows linger in free pages, and then in the log.
        database.execute("VACUUM")
        if database.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]:
            raise sqlite3.OperationalError("another program is reading it")
