"""Copying a DuckDB database to a new file, since the old one keeps deleted rows in its free blocks."""

import shutil
from pathlib import Path

import duckdb

from review_pipeline.warehouse.base import sql_text
from review_pipeline.warehouse.duckdb_lock import SMALL_GROUPS


def compact(connection: duckdb.DuckDBPyConnection, path: Path) -> None:
    """Replaces the file that is attached as `reviews` with a copy of all that it holds, the user's tables included."""
    real = path.resolve()
    fresh = real.with_name(f"{real.name}.compacting")
    for left_by_a_kill in (fresh, fresh.with_name(f"{fresh.name}.wal")):
        left_by_a_kill.unlink(missing_ok=True)
    connection.execute(f"ATTACH {sql_text(str(fresh))} AS fresh ({SMALL_GROUPS})")
    connection.execute("COPY FROM DATABASE reviews TO fresh")
    # With both logs written out and gone, a kill leaves the old file or the new one, and no log of the other.
    connection.execute("CHECKPOINT fresh; CHECKPOINT reviews; USE memory; DETACH fresh; DETACH reviews")
    shutil.copymode(real, fresh)
    fresh.replace(real)
    for spilled in Path(f"{path}.tmp").glob("*"):
        spilled.unlink(missing_ok=True)
    connection.execute(f"ATTACH {sql_text(str(path))} AS reviews ({SMALL_GROUPS}); USE reviews")
