"""What the product asks of a warehouse, and the SQL that both engines share."""

import hashlib
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import Any

import pandas as pd

from review_pipeline.common.errors import WarehouseError
from review_pipeline.common.problems import Problem
from review_pipeline.warehouse import tables
from review_pipeline.warehouse.schema import EVERYTHING, Row, Slice, Table, Write, to_rows, to_tuples

# Marks our view, also on a server that keeps no comments on views.
VIEW_MARK = "review_pipeline_view"


class Warehouse(ABC):
    """Holds the tables. All methods but `query` prepare them on first use. Engine failures raise `WarehouseError`."""

    is_read_only = False  # Once set, whatever would create, upgrade or write a table raises instead.

    @property
    @abstractmethod
    def identity(self) -> str:
        """A name that changes when the data moves or is recreated. It connects to nothing, so wakes no warehouse."""

    @abstractmethod
    def close(self) -> None:
        """Let go of any connection. The next use opens another."""

    @abstractmethod
    def prepare(self) -> None:
        """Bring the tables and the view in line with their declarations, once. Refuse foreign or newer tables."""

    @abstractmethod
    def read(self, table: Table, where: Slice = EVERYTHING, columns: Sequence[str] | None = None) -> pd.DataFrame:
        """Rows of the declared types, in no fixed order. A slice may list any number of values."""

    def read_tuples(self, table: Table, where: Slice, columns: Sequence[str]) -> list[tuple[Any, ...]]:
        """The same rows as plain values, which is quicker than a frame."""
        return to_tuples(self.read(table, where, columns))

    def read_rows(self, table: Table, where: Slice = EVERYTHING, columns: Sequence[str] | None = None) -> list[Row]:
        names = columns or table.names
        return [dict(zip(names, values, strict=True)) for values in self.read_tuples(table, where, names)]

    @abstractmethod
    def replace(self, *writes: Write) -> None:
        """Apply all the writes in one transaction."""

    @abstractmethod
    def insert_missing(self, table: Table, rows: pd.DataFrame) -> None:
        """Add the rows whose key the table lacks, in one transaction."""

    @abstractmethod
    def query(self, sql: str, parameters: Sequence[object] = ()) -> pd.DataFrame:
        """Run one read-only statement with `?` placeholders. Unquoted column names come back in lower case."""

    def select(self, sql: str, parameters: Sequence[object] = ()) -> list[Row]:
        """A query of our own, on prepared tables."""
        self.prepare()
        return to_rows(self.query(sql, parameters))

    def select_if_there(self, sql: str) -> list[Row]:
        """Like `select`, but it creates no table and no database."""
        return to_rows(self.query(sql))

    def compact(self) -> None:
        """Leaves no deleted row in any storage of ours. On a server, that is the session's temporary tables."""
        self.close()

    def at_work(self) -> AbstractContextManager[None]:
        """A context for many calls in a row, which lets an engine stay connected between them."""
        return nullcontext()

    def tag(self, run_id: str, asset: str) -> None:  # noqa: B027
        """Name the work that follows, on an engine that keeps a query history."""

    def _require_writable(self) -> None:
        if self.is_read_only:
            raise WarehouseError("The tables are absent or out of date. " + Problem.REBUILD() + " writes them.")


def sql_text(text: str) -> str:
    """A literal, for DDL, where nothing can be bound. On Snowflake, which has more escapes, only for our own text."""
    return "'" + text.replace("'", "''") + "'"


def view_mark() -> str:
    """A name that is part of the view's definition, and changes with it."""
    return f"{VIEW_MARK}_{hashlib.sha256(_latest_versions(lambda time, zone: time).encode()).hexdigest()[:8]}"


def reviews_local_select(to_local: Callable[[str, str], str]) -> str:
    """The view's query. `to_local(time, zone)` is the engine's spelling of a UTC time on a zone's clock."""
    return f"SELECT * FROM ({_latest_versions(to_local)}) AS {view_mark()}"


def _latest_versions(to_local: Callable[[str, str], str]) -> str:
    computed = {
        "reviewed_at_local": to_local("v.reviewed_at", "p.timezone"),
        "owner_answered_at_local": to_local("v.owner_answered_at", "p.timezone"),
        "is_edited": "v.version_number > 1",
        "status": "COALESCE(s.status, 'live')",
        # Rows from before there were other sites lack these two until they are derived again.
        "site": "COALESCE(p.site, 'google')",
        "business_id": "COALESCE(p.business_id, p.place_id)",
    }
    columns = ",\n    ".join(
        f"{computed.get(name) or ('v.' if name in tables.PARSED_REVIEWS.names else 'p.') + name} AS {name}"
        for name in tables.REVIEWS_LOCAL.names
    )
    return f"""SELECT
    {columns}
FROM parsed_reviews AS v
JOIN places AS p ON p.place_id = v.place_id
LEFT JOIN review_status AS s ON s.place_id = v.place_id AND s.review_id = v.review_id
QUALIFY ROW_NUMBER() OVER (
    PARTITION BY v.place_id, v.review_id ORDER BY v.version_number DESC, v.reviewed_at DESC
) = 1"""
