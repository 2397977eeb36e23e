"""The connection lock of a DuckDB file, which only one process can have open."""

import os
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from threading import Event, Lock, RLock, Thread, get_ident
from typing import TypeVar
from weakref import WeakValueDictionary

import duckdb
from filelock import FileLock, Timeout
from tenacity import Retrying, retry_if_exception, stop_after_delay, wait_fixed

from review_pipeline.warehouse.base import sql_text
from review_pipeline.warehouse.duckdb_log_folders import make_log_folders, remove_log_folders

T = TypeVar("T")
Config = dict[str, str | bool | int | float | list[str]]
_CONFIG: Config = {"autoinstall_known_extensions": False, "autoload_known_extensions": False}
# A group of rows is compressed in memory, whole. By default, one would hold every pull of fifty places.
SMALL_GROUPS = "ROW_GROUP_SIZE 2048"
_PATIENCE_SECONDS = 5  # With a program that does not use our lock.
_POLL_SECONDS, _PAUSE_SECONDS, _IDLE_SECONDS = 0.02, 0.1, 2
# How long a busy process keeps the file from one that waits, since handing it over costs more than most statements do.
# Each thread at work adds a turn, so a queue of the app's requests gets more time than a run, and never all of it.
_TURN_SECONDS, _MOST_TURNS = 0.25, 3
_shared: "WeakValueDictionary[tuple[int, Path], ConnectionLock]" = WeakValueDictionary()
_sharing = Lock()


def lock_of(path: Path) -> "ConnectionLock":
    """This process's one lock of the file, so that its threads share a connection and wait for others as one."""
    with _sharing:
        return _shared.setdefault((os.getpid(), path), ConnectionLock(path))


class ConnectionLock:
    """Attaches the file while it holds the lock. The engine stays up, since starting one takes ten times as long."""

    def __init__(self, path: Path) -> None:
        self._path, self._mutex = path, RLock()
        self._lock = FileLock(f"{path}.lock", thread_local=False, poll_interval=_POLL_SECONDS)
        self._queue = FileLock(f"{path}.queue", thread_local=False, poll_interval=_POLL_SECONDS)  # Held while waiting.
        self._engine: duckdb.DuckDBPyConnection | None = None
        self._connection: duckdb.DuckDBPyConnection | None = None  # Kept for as long as the file is attached.
        self._attached_at = self._used_at = self._asked_at = 0.0
        self._stays: list[int] = []  # The thread of each open `staying` block.
        self._stays_mutex, self._all_left = Lock(), Event()

    @contextmanager
    def connect(self) -> Iterator[duckdb.DuckDBPyConnection]:
        with self._mutex:
            try:
                if self._lock.is_locked and self._is_turn_over() and self._is_awaited():
                    self._detach()
                self._connection = self._connection or self._attached().cursor().execute("USE reviews")
                yield self._connection
                self._used_at = time.monotonic()
                if not self._stays:
                    self._detach()
            except BaseException:
                self.close()  # After any failure, start from a fresh engine.
                raise

    @contextmanager
    def connect_sealed(self) -> Iterator[duckdb.DuckDBPyConnection]:
        with self._mutex:
            self._leave()
            self._acquire()
            try:
                with _patiently(duckdb.connect, self._path, read_only=True, config=_CONFIG) as connection:
                    # Users' queries can read no other file. Set any earlier, it could bar DuckDB's own log.
                    yield connection.execute("SET enable_external_access = false")
            finally:
                self._lock.release()

    @contextmanager
    def staying(self) -> Iterator[None]:
        """Holds the lock between statements, since detaching rewrites changed tables. Others still get their turns."""
        with self._stays_mutex:
            self._stays.append(thread := get_ident())
            if len(self._stays) == 1:
                self._all_left = Event()
                Thread(target=self._give_way, args=(self._all_left,), daemon=True).start()
        try:
            yield
        finally:
            with self._stays_mutex:
                self._stays.remove(thread)
                if is_last := not self._stays:
                    self._all_left.set()
            if is_last:
                with self._mutex:
                    if not self._stays:
                        self._leave()

    def close(self) -> None:
        with self._mutex:
            engine, self._engine = self._engine, None
            try:
                self._disconnect()
                if engine:
                    engine.close()
            finally:
                self._release()

    def _attached(self) -> duckdb.DuckDBPyConnection:
        self._engine = self._engine or duckdb.connect(config={**_CONFIG, "temp_directory": f"{self._path}.tmp"})
        if not self._lock.is_locked:
            self._acquire()
            make_log_folders(self._path)
            _patiently(self._engine.execute, f"ATTACH {sql_text(str(self._path))} AS reviews ({SMALL_GROUPS})")
            self._attached_at = time.monotonic()
        return self._engine

    def _acquire(self) -> None:
        self._path.parent.mkdir(parents=True, exist_ok=True)
        with self._queue:
            self._lock.acquire()

    def _release(self) -> None:
        if self._lock.is_locked:
            remove_log_folders(self._path)
            self._lock.release(force=True)

    def _is_awaited(self) -> bool:
        """Asks no more often than one who waits tries the lock, since asking costs as much as a small statement."""
        if time.monotonic() - self._asked_at < _POLL_SECONDS:
            return False
        self._asked_at = time.monotonic()
        with suppress(Timeout), self._queue.acquire(blocking=False):
            return False
        return True

    def _is_turn_over(self) -> bool:
        return time.monotonic() - self._attached_at > _TURN_SECONDS * min(len(set(self._stays)), _MOST_TURNS)

    def _give_way(self, is_over: Event) -> None:
        """Lets go of a file that is not being used: soon if another process waits, and else after a while."""
        while not is_over.wait(_PAUSE_SECONDS):
            with self._mutex:
                idle = time.monotonic() - self._used_at
                if self._lock.is_locked and (idle > _IDLE_SECONDS or (idle > _PAUSE_SECONDS and self._is_awaited())):
                    self._leave()

    def _disconnect(self) -> None:
        connection, self._connection = self._connection, None
        if connection:
            connection.close()

    def _detach(self) -> None:
        self._disconnect()
        if self._engine and self._lock.is_locked:
            self._engine.execute("DETACH reviews")
            self._release()

    def _leave(self) -> None:
        with self._mutex:
            try:
                self._detach()
            except duckdb.Error:
                self.close()  # What was committed is in the log, and the next use meets and reports the same fault.


def is_held_open(error: BaseException) -> bool:
    signs = ("could not set lock", "already open", "used by another process")
    return isinstance(error, duckdb.IOException) and any(sign in str(error).lower() for sign in signs)


def _patiently(open_file: Callable[..., T], *arguments: object, **options: object) -> T:
    stop = stop_after_delay(_PATIENCE_SECONDS)
    retrying = Retrying(retry=retry_if_exception(is_held_open), stop=stop, wait=wait_fixed(0.25), reraise=True)
    return retrying(open_file, *arguments, **options)
