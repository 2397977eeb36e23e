"""Dagster's SQLite event log, with connections that are kept open and writes in batches.

The stock one makes a new engine and connection, and syncs the disk, several times for each event. Each asset
partition is an event, so that would be most of a run's time.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import groupby
from typing import Any

import sqlalchemy
from cachetools import LRUCache
from dagster import EventLogEntry
from dagster._core.events import ASSET_EVENTS
from dagster._core.storage.event_log import SqliteEventLogStorage
from dagster._core.storage.event_log.schema import SqlEventLogStorageTable
from dagster._core.storage.sqlite import SQLITE_BUSY_TIMEOUT_SECONDS
from dagster._serdes import ConfigurableClassData

_OPEN_FILES = 4


class _Engines(LRUCache[str, sqlalchemy.Engine]):
    def popitem(self) -> tuple[str, sqlalchemy.Engine]:
        shard, engine = super().popitem()
        engine.dispose()
        return shard, engine


class PooledEventLog(SqliteEventLogStorage):
    def __init__(self, base_dir: str, inst_data: ConfigurableClassData | None = None) -> None:
        self._engines = _Engines(_OPEN_FILES)
        self._tables: set[str] = set()
        super().__init__(base_dir, inst_data)

    @classmethod
    def from_config_value(cls, inst_data: ConfigurableClassData | None, config_value: Any) -> "PooledEventLog":
        return cls(inst_data=inst_data, **config_value)

    def has_table(self, table_name: str) -> bool:
        if table_name not in self._tables and super().has_table(table_name):
            self._tables.add(table_name)
        return table_name in self._tables

    def store_event_batch(self, events: Sequence[EventLogEntry]) -> None:
        for (kind, _), alike in groupby(events, key=lambda e: (e.dagster_event_type, e.get_dagster_event().asset_key)):
            if kind in ASSET_EVENTS:
                self._store_for_one_asset(list(alike))
            else:
                super().store_event_batch(list(alike))

    def _store_for_one_asset(self, events: Sequence[EventLogEntry]) -> None:
        rows, table = [self._event_to_row(event) for event in events], SqlEventLogStorageTable
        with self.run_connection(events[0].run_id) as connection:
            connection.execute(table.insert(), rows)
        with self.index_transaction() as connection:
            ids = [connection.execute(table.insert(), row).lastrowid for row in rows]
            self._store_asset_event_tags(connection, events, ids)
            self._store_asset_event(connection, events[-1], ids[-1])  # The asset's row names its latest event only.

    @contextmanager
    def _connect(self, shard: str) -> Iterator[sqlalchemy.Connection]:
        with self._db_lock:
            if shard not in self._engines:
                self._engines[shard] = self._open(shard)
            with self._engines[shard].begin() as connection:
                yield connection

    def _open(self, shard: str) -> sqlalchemy.Engine:
        engine = sqlalchemy.create_engine(
            self.conn_string_for_shard(shard), connect_args={"timeout": SQLITE_BUSY_TIMEOUT_SECONDS}
        )
        # In WAL mode a power cut can then cost the last events, but never the file. No review is kept here.
        sqlalchemy.event.listen(engine, "connect", lambda driver, _: driver.execute("PRAGMA synchronous = NORMAL"))
        if shard not in self._initialized_dbs:
            self._initdb(engine)
            self._initialized_dbs.add(shard)
        return engine

    def dispose(self) -> None:
        super().dispose()
        while self._engines:
            self._engines.popitem()
