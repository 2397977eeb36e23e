"""Named locks shared by every run of a home. The system frees a lock whose holder dies."""

import hashlib
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from review_pipeline.errors import UserError

DATABASE_VARIABLE = "REVIEW_PIPELINE_LOCK_DATABASE_URL"


class Locks:
    """File locks in `folder`, or PostgreSQL advisory locks where runs share no file system. Not re-entrant."""

    def __init__(self, folder: Path, database_url: str | None = None) -> None:
        self._folder = folder
        self._database_url = database_url

    @contextmanager
    def hold(self, name: str) -> Iterator[None]:
        with self._acquire(name, wait=True):
            yield

    def is_held(self, name: str) -> bool:
        with self._acquire(name, wait=False) as is_ours:
            return not is_ours

    @contextmanager
    def _acquire(self, name: str, *, wait: bool) -> Iterator[bool]:
        digest = hashlib.sha256(name.encode()).digest()[:8]
        with (self._advisory_lock if self._database_url else self._file_lock)(digest, wait) as is_ours:
            yield is_ours

    @contextmanager
    def _file_lock(self, digest: bytes, wait: bool) -> Iterator[bool]:
        self._folder.mkdir(parents=True, exist_ok=True)
        try:
            lock = FileLock(self._folder / f"{digest.hex()}.lock").acquire(blocking=wait)
        except Timeout:
            yield False
        else:
            with lock:
                yield True

    @contextmanager
    def _advisory_lock(self, digest: bytes, wait: bool) -> Iterator[bool]:
        try:
            import psycopg2
        except ImportError:
            raise UserError(f"{DATABASE_VARIABLE} needs review-pipeline installed with its postgres extra.") from None
        try:
            connection = psycopg2.connect(self._database_url, keepalives_idle=30)
        except psycopg2.Error:
            # The driver's message can quote the address, password included.
            raise UserError(f"The database in {DATABASE_VARIABLE} cannot be reached. Check the address.") from None
        with closing(connection):
            connection.autocommit = True
            cursor = connection.cursor()
            function = "pg_advisory_lock" if wait else "pg_try_advisory_lock"
            cursor.execute(f"SELECT {function}(%s)", [int.from_bytes(digest, signed=True)])
            yield wait or cursor.fetchone()[0]
