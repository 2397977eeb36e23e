"""The Snowflake warehouse. It enforces no keys, so each writer of a table holds a lock."""

import json
import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager
from functools import cached_property
from typing import Any

import pandas as pd
import pyarrow as pa

from review_pipeline.common.errors import UserError
from review_pipeline.warehouse import tables
from review_pipeline.warehouse.base import VIEW_MARK, Warehouse
from review_pipeline.warehouse.schema import EVERYTHING, Slice, Table, Write, to_frame
from review_pipeline.warehouse.snowflake import statements
from review_pipeline.warehouse.snowflake.guard import refuse_unless_read_only
from review_pipeline.warehouse.snowflake.load import Load
from review_pipeline.warehouse.snowflake.login import Login
from review_pipeline.warehouse.snowflake.results import fetch, with_null_times
from review_pipeline.warehouse.snowflake.session import QUERY_TAG, Execute, Session, StatementRefused, shared_session
from review_pipeline.warehouse.upgrade import Stored, Upgrade, plan_upgrade, table_comment

HoldLock = Callable[[str], AbstractContextManager[object]]

_DECLARED = (*tables.STORED, tables.REVIEWS_LOCAL)
_INCOMING = "review_pipeline_incoming"


class SnowflakeWarehouse(Warehouse):
    def __init__(self, find_login: Callable[[], Login], hold_lock: HoldLock) -> None:
        """The login is looked up on first use, so that a broken one does not stop a pull."""
        self._find_login = find_login
        self._hold_lock = hold_lock
        self._query_tag = QUERY_TAG
        self._is_prepared = False

    @cached_property
    def _login(self) -> Login:
        return self._find_login()

    @cached_property
    def _session(self) -> Session:
        return shared_session(self._login)

    def close(self) -> None:
        if "_session" in vars(self):  # Not if the login was never read, or is incomplete.
            self._session.close()

    @property
    def identity(self) -> str:
        parts = (self._login.get(key, "") for key in ("account", "host", "port", "database", "schema"))
        return ":".join(["snowflake", *map(str, parts)])

    def tag(self, run_id: str, asset: str) -> None:
        self._query_tag = json.dumps({"application": QUERY_TAG, "run_id": run_id, "asset": asset})

    def prepare(self) -> None:
        if self._is_prepared:
            return
        if self._session.run(self._plan_upgrade, self._query_tag):
            with self._locking(_DECLARED):
                self._session.run(self._upgrade, self._query_tag)
        self._is_prepared = True

    def read(self, table: Table, where: Slice = EVERYTHING, columns: Sequence[str] | None = None) -> pd.DataFrame:
        self.prepare()
        schema = table.arrow_schema(columns)
        declared = {column.name: column for column in table.columns}
        select = statements.select([declared[name] for name in schema.names], table)

        def work(execute: Execute) -> list[pa.Table]:
            return [fetch(execute, select + text, values) for text, values in statements.conditions(table, where)]

        parts = self._session.run(work, self._query_tag)
        typed = [part.rename_columns(schema.names).cast(schema) for part in parts if part.num_rows]
        return to_frame(pa.concat_tables(typed) if typed else schema.empty_table())

    def replace(self, *writes: Write) -> None:
        self.prepare()
        loads = [Load(write.table, write.rows, number) for number, write in enumerate(writes)]

        def work(execute: Execute) -> None:
            for load in loads:
                load.stage(execute)
            execute("BEGIN TRANSACTION")
            for write, load in zip(writes, loads, strict=True):
                _delete(execute, write.table, write.where)
                load.insert(execute, write.table.name)
            execute("COMMIT")

        with self._locking(write.table for write in writes):
            self._session.run(work, self._query_tag)

    def insert_missing(self, table: Table, rows: pd.DataFrame) -> None:
        if rows.empty:
            return
        self.prepare()
        load = Load(table, rows.drop_duplicates(list(table.key)))

        def work(execute: Execute) -> None:
            load.stage(execute)
            execute(f"CREATE OR REPLACE TEMPORARY TABLE {_INCOMING} LIKE {table.name}")
            load.insert(execute, _INCOMING)
            # One MERGE is one transaction. Unlike INSERT it takes Snowflake's own lock, which binds other homes too.
            execute(statements.merge_missing(table, _INCOMING))

        with self._locking([table]):
            self._session.run(work, self._query_tag)

    def query(self, sql: str, parameters: Sequence[object] = ()) -> pd.DataFrame:
        refuse_unless_read_only(sql)
        try:
            result = self._session.run(
                lambda execute: with_null_times(fetch(execute, sql, parameters), execute), self._query_tag
            )
        except StatementRefused as error:
            raise UserError(f"The query failed. {error}") from None
        return to_frame(result)

    def query_once(self, sql: str, parameters: Sequence[object]) -> list[Any]:
        """Runs a statement of our own that costs money, and does not send it again after a dropped connection."""
        return self._session.run(
            lambda execute: list(execute(sql, parameters).fetchall()), self._query_tag, is_repeatable=False
        )

    def apart(self, seconds: float) -> "SnowflakeWarehouse":
        """This warehouse in a new session, for a paid statement that must keep no other waiting. Close it after."""
        other = SnowflakeWarehouse(self._find_login, self._hold_lock)
        other._session = Session(self._login, statement_seconds=math.ceil(seconds), resends=False)
        return other

    @contextmanager
    def _locking(self, written: Iterable[Table]) -> Iterator[None]:
        """Locks the tables, always in one order, so that neither our locks nor Snowflake's can deadlock."""
        self._require_writable()
        with ExitStack() as held:
            for name in sorted({table.name for table in written}):
                held.enter_context(self._hold_lock(f"snowflake table {name}"))
            yield

    def _plan_upgrade(self, execute: Execute) -> Upgrade:
        stored = {}
        for name, comment, definition in execute(statements.EXISTING_OBJECTS).fetchall():
            is_our_view = VIEW_MARK in (definition or "").lower()
            stored[name] = Stored(comment or (table_comment(tables.REVIEWS_LOCAL) if is_our_view else None), definition)
        for name, column, column_type in execute(statements.EXISTING_COLUMNS).fetchall():
            if name in stored:
                stored[name].types[column.lower()] = column_type
        unquoted = {name.lower(): found for name, found in stored.items() if name.isupper()}
        location = f"The Snowflake schema {self._login['database']}.{self._login['schema']}"
        return plan_upgrade(unquoted, statements.DIALECT, location)

    def _upgrade(self, execute: Execute) -> None:
        upgrade = self._plan_upgrade(execute)
        _delete(execute, tables.SLICE_INPUTS, Slice({"table_name": upgrade.outdated}))
        for statement in (*upgrade.alterations, *upgrade.creations):
            execute(statement)


def _delete(execute: Execute, table: Table, where: Slice) -> None:
    for condition, parameters in statements.conditions(table, where):
        execute(f"DELETE FROM {table.name}{condition}", parameters)
