"""Named locks shared by every run of a home. The system frees a lock whose holder dies."""

import hashlib
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from filelock import FileLock

from review_pipeline.errors import UserError

DATABASE_VARIABLE = "REVIEW_PIPELINE_LOCK_DATABASE_URL"


class Locks:
    """File locks in `folder`, or PostgreSQL advisory locks where runs share no file system. Not re-entrant."""

    def __init__(self, folder: Path, database_url: str | None = None) -> None:
        self._folder = folder
        self._database_url = database_url

    @contextmanager
    def hold(self, name: str) -> Iterator[None]:
        digest = hashlib.sha256(name.encode()).digest()[:8]
        if self._database_url:
            with self._advisory_lock(int.from_bytes(digest, signed=True)):
                yield
        else:
            self._folder.mkdir(parents=True, exist_ok=True)
            with FileLock(self._folder / f"{digest.hex()}.lock"):
                yield

    @contextmanager
    def _advisory_lock(self, key: int) -> Iterator[None]:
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
            connection.cursor().execute("SELECT pg_advisory_lock(%s)", [key])
            yield
