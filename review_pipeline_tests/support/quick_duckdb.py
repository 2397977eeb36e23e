"""Spares each of the tests' thousands of short-lived warehouses an engine's start, and each home the making of tables.

Statements, files and locks are the real ones. Child processes, and the tests of the warehouse itself, go without this.
"""

import os
import shutil
import tempfile
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from unittest import mock

from review_pipeline.common.errors import WarehouseError
from review_pipeline.warehouse.base import sql_text
from review_pipeline.warehouse.duckdb_lock import ConnectionLock
from review_pipeline.warehouse.duckdb_warehouse import DuckDBWarehouse

_attached, _detach, _prepare = ConnectionLock._attached, ConnectionLock._detach, DuckDBWarehouse.prepare
_select_if_there = DuckDBWarehouse.select_if_there
_idle_engines = []  # With no file attached. One that met a failure is closed, and never comes here.


@contextmanager
def quick_duckdb():
    _empty_database()
    with (
        mock.patch.multiple(ConnectionLock, _attached=_borrow_engine, _detach=_return_engine),
        mock.patch.multiple(DuckDBWarehouse, prepare=_prepare_from_copy, select_if_there=_select_on_borrowed_engine),
    ):
        yield


def _borrow_engine(lock):
    if not lock._engine:
        with suppress(IndexError):
            lock._engine = _idle_engines.pop().execute(f"SET temp_directory = {sql_text(f'{lock._path}.tmp')}")
    return _attached(lock)


def _return_engine(lock):
    _detach(lock)
    engine, lock._engine = lock._engine, None
    if engine:
        _idle_engines.append(engine)


def _prepare_from_copy(warehouse):
    path = warehouse.path
    if not path.exists() and not Path(f"{path}.wal").exists():
        # A link appears whole, and fails if another thread or process was first.
        with suppress(OSError):
            path.parent.mkdir(parents=True, exist_ok=True)
            with tempfile.TemporaryDirectory(dir=path.parent) as folder:
                os.link(shutil.copy(_empty_database(), folder), path)
    _prepare(warehouse)


def _select_on_borrowed_engine(warehouse, sql):
    """If that fails, the real method has its own try, and words the error."""
    if warehouse.path.exists() and not warehouse._is_prepared:
        with suppress(WarehouseError), warehouse._connect() as connection:
            names = [name for name, *_ in connection.execute(sql).description]
            return [dict(zip(names, row, strict=True)) for row in connection.fetchall()]
    return _select_if_there(warehouse, sql)


@cache
def _empty_database():
    warehouse = DuckDBWarehouse(Path.home() / f"empty-{os.getpid()}.duckdb")  # The tests' home is deleted at the end.
    _prepare(warehouse)
    warehouse.close()
    return warehouse.path
