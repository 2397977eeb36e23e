"""The embedded warehouse."""

from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import Any

import duckdb
import pandas as pd
import pyarrow as pa

from review_pipeline.common.errors import UserError, WarehouseError
from review_pipeline.common.problems import Problem
from review_pipeline.warehouse import tables
from review_pipeline.warehouse.base import Warehouse, reviews_local_select, sql_text
from review_pipeline.warehouse.duckdb_compaction import compact
from review_pipeline.warehouse.duckdb_lock import is_held_open, lock_of
from review_pipeline.warehouse.duckdb_sandbox import require_one_reading
from review_pipeline.warehouse.schema import EVERYTHING, Column, Kind, Row, Slice, Table, Write, to_frame
from review_pipeline.warehouse.upgrade import Dialect, Stored, plan_upgrade, table_comment

_TYPES = {
    Kind.TEXT: "VARCHAR",
    Kind.INTEGER: "BIGINT",
    Kind.FLOAT: "DOUBLE",
    Kind.BOOLEAN: "BOOLEAN",
    Kind.DATE: "DATE",
    Kind.TIMESTAMP: "TIMESTAMP",
    Kind.JSON: "VARCHAR",  # A failed answer is not JSON, and is stored all the same.
}
_VALUES_LISTED = 20  # Only a list is applied before the view has worked out every place, but a long one is slow.
_CATALOG = """
SELECT lower(table_name), comment, NULL, lower(column_name), data_type FROM duckdb_tables()
JOIN (SELECT table_oid, column_name, data_type FROM duckdb_columns() WHERE NOT internal) USING (table_oid)
WHERE schema_name = 'main' UNION ALL
SELECT lower(view_name), comment, sql, '', '' FROM duckdb_views()
WHERE schema_name = 'main' AND NOT internal AND NOT temporary"""


class DuckDBWarehouse(Warehouse):
    def __init__(self, path: Path) -> None:
        self.path = path
        self._is_prepared = False
        self._connection_lock = lock_of(path)

    @property
    def identity(self) -> str:
        return f"duckdb:{self.path.stat().st_ino if self.path.exists() else 'absent'}"

    def close(self) -> None:
        self._connection_lock.close()

    def compact(self) -> None:
        self.prepare()
        with self._connect() as connection:
            compact(connection, self.path)

    def at_work(self) -> AbstractContextManager[None]:
        return self._connection_lock.staying()

    def prepare(self) -> None:
        if self._is_prepared and self.path.exists():
            return
        if not self.path.exists():
            self._require_writable()
        with self._connect() as connection:
            stored: dict[str, Stored] = {}
            for name, comment, definition, column, column_type in connection.execute(_CATALOG).fetchall():
                stored.setdefault(name, Stored(comment, definition)).types[column] = column_type
            upgrade = plan_upgrade(stored, _DIALECT, str(self.path))
            if upgrade:
                self._require_writable()
            if upgrade.outdated:
                connection.execute("DELETE FROM slice_inputs WHERE list_contains(?, table_name)", [upgrade.outdated])
            # A table and the comment that marks it as ours are created together or not at all.
            for statements in filter(None, (*upgrade.alterations, ";\n".join(upgrade.creations))):
                connection.execute(f"BEGIN; {statements}; COMMIT")
        self._is_prepared = True

    def read(self, table: Table, where: Slice = EVERYTHING, columns: Sequence[str] | None = None) -> pd.DataFrame:
        self.prepare()
        schema = table.arrow_schema(columns)
        with self._connect() as connection:
            sql, parameters = _select(connection, table, where, schema.names)
            return to_frame(connection.sql(sql, params=parameters).to_arrow_table().cast(schema))

    def read_tuples(self, table: Table, where: Slice, columns: Sequence[str]) -> list[tuple[Any, ...]]:
        self.prepare()
        with self._connect() as connection:
            return connection.execute(*_select(connection, table, where, columns)).fetchall()

    def replace(self, *writes: Write) -> None:
        self._require_writable()
        self.prepare()
        with self._connect() as connection:
            connection.begin()
            for write in writes:
                condition, parameters = _condition(connection, write.table, write.where)
                connection.execute(f"DELETE FROM {write.table.name} {condition}", parameters)
                connection.register("incoming", write.table.arrow(write.rows))
                connection.execute(f"INSERT INTO {write.table.name} BY NAME FROM incoming")
            connection.commit()
            connection.unregister("incoming")

    def insert_missing(self, table: Table, rows: pd.DataFrame) -> None:
        if rows.empty:
            return
        self._require_writable()
        self.prepare()
        with self._connect() as connection:
            connection.register("incoming", table.arrow(rows.drop_duplicates(list(table.key))))
            connection.execute(
                f"INSERT INTO {table.name} BY NAME "
                f"SELECT incoming.* FROM incoming ANTI JOIN {table.name} USING ({_listed(table.key)})"
            )
            connection.unregister("incoming")

    def query(self, sql: str, parameters: Sequence[object] = ()) -> pd.DataFrame:
        if not self.path.exists():
            raise WarehouseError(
                f"There is no database at {self.path} yet. Run `review-pipeline run` or `review-pipeline import` "
                "first, or name another home with --home."
            )
        with self._explained(), self._connection_lock.connect_sealed() as connection:
            try:
                connection.execute("SET TimeZone = 'UTC'")
                require_one_reading(connection, sql)
                return to_frame(connection.sql(sql, params=list(parameters)).to_arrow_table())
            except duckdb.Error as error:
                raise UserError(f"The query failed: {error}") from error

    def select(self, sql: str, parameters: Sequence[object] = ()) -> list[Row]:
        self.prepare()
        with self._connect() as connection:
            names = [name for name, *_ in connection.execute(sql, list(parameters)).description]
            return [dict(zip(names, row, strict=True)) for row in connection.fetchall()]

    def select_if_there(self, sql: str) -> list[Row]:
        return self.select(sql) if self._is_prepared and self.path.exists() else super().select_if_there(sql)

    @contextmanager
    def _connect(self) -> Iterator[duckdb.DuckDBPyConnection]:
        with self._explained(), self._connection_lock.connect() as connection:
            yield connection

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except duckdb.Error as error:
            if is_held_open(error):
                raise WarehouseError(
                    f"Another program has {self.path} open, and even a read-only connection blocks DuckDB's writers. "
                    f"Close it and run again; nothing is lost. Point it at the copy in {self.path.parent / 'parquet'}, "
                    "which every round brings up to date."
                ) from error
            raise WarehouseError(
                f"DuckDB could not use {self.path}: {error}. If the disk is full, free some space. If the file is "
                "damaged, move it away: " + Problem.REBUILD() + " rebuilds it from the archive."
            ) from error


def _listed(names: Sequence[str]) -> str:
    return ", ".join(f'"{name}"' for name in names)


def _select(
    connection: duckdb.DuckDBPyConnection, table: Table, where: Slice, columns: Sequence[str]
) -> tuple[str, list[object]]:
    condition, parameters = _condition(connection, table, where)
    return f"SELECT {_listed(columns)} FROM {table.name} {condition}", parameters


def _condition(connection: duckdb.DuckDBPyConnection, table: Table, where: Slice) -> tuple[str, list[object]]:
    terms: list[str] = []
    parameters: list[object] = []
    for name, values in where.values.items():
        if 0 < len(values) <= _VALUES_LISTED:
            terms.append(f"{name} IN ({', '.join('?' * len(values))})")
            parameters += values
        else:
            connection.register(f"wanted_{name}", pa.table({"value": pa.array(values, pa.string())}))
            terms.append(f"{name} IN (FROM wanted_{name})")
    for comparison, bound in ((">=", where.start), ("<", where.end)):
        if table.time_column and bound:
            terms.append(f"{table.time_column} {comparison} ?")
            parameters.append(bound)
    return ("WHERE " + " AND ".join(terms) if terms else ""), parameters


def _create(table: Table) -> str:
    if table is tables.REVIEWS_LOCAL:
        kind = "VIEW"
        definition = "AS " + reviews_local_select(lambda time, zone: f"timezone({zone}, timezone('UTC', {time}))")
    else:
        kind = "TABLE"
        definition = "(" + ", ".join(f'"{column.name}" {_TYPES[column.kind]}' for column in table.columns) + ")"
    comment = f"COMMENT ON {kind} {table.name} IS {sql_text(table_comment(table))}"
    comments = (_describe(table, column) for column in table.columns)
    return ";\n".join([f"CREATE {kind} {table.name} {definition}", comment, *comments])


def _add_column(table: Table, column: Column) -> str:
    return f'ALTER TABLE {table.name} ADD COLUMN "{column.name}" {_TYPES[column.kind]}; {_describe(table, column)}'


def _describe(table: Table, column: Column) -> str:
    return f'COMMENT ON COLUMN {table.name}."{column.name}" IS {sql_text(column.description)}'


_DIALECT = Dialect(_TYPES, _create, lambda: f"DROP VIEW reviews_local; {_create(tables.REVIEWS_LOCAL)}", _add_column)
