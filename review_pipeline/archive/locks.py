"""Named locks shared by every run of a home. The system frees a lock whose holder dies."""

import hashlib
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from review_pipeline.common.errors import UserError

DATABASE_VARIABLE = "REVIEW_PIPELINE_LOCK_DATABASE_URL"
COMMAND_LOCK = "command line"  # Held by a command that runs a round, and by a restore. The sensor waits for it.
RUNS_LOCK = "runs"  # Shared by whatever writes rows from reviews that it has read. An erasure holds it alone.
_SHARERS = 32  # More than these wait their turn.
# A server's time limits must end neither a wait nor a holder's idle session. A holder whose machine vanishes is noticed
# in minutes, not in the default two hours. Older servers lack some of the names.
_SESSION_SETTINGS = """
SELECT set_config(name, CASE name WHEN 'tcp_keepalives_idle' THEN '30' ELSE '0' END, false) FROM pg_settings
WHERE name IN (
    'statement_timeout', 'lock_timeout', 'transaction_timeout', 'idle_session_timeout', 'tcp_keepalives_idle'
)
"""


class Locks:
    """File locks in `folder`, or PostgreSQL advisory locks where runs share no file system. Not re-entrant."""

    def __init__(self, folder: Path, database_url: str | None = None) -> None:
        self._folder = folder
        self._database_url = database_url

    def hold(self, name: str) -> AbstractContextManager[object]:
        return self._acquire(name, wait=True)

    @contextmanager
    def share(self, name: str) -> Iterator[None]:
        """Holds a lock that others may share, but that keeps out `hold_alone`. Each sharer takes a numbered one."""
        with ExitStack() as held:
            with self.hold(name):
                for number in range(_SHARERS):
                    if held.enter_context(self._acquire(f"{name} {number}", wait=number == _SHARERS - 1)):
                        break
                    held.close()
            yield

    @contextmanager
    def hold_alone(self, name: str) -> Iterator[None]:
        """Keeps new sharers waiting, and waits for those that there are."""
        with self.hold(name):
            for number in range(_SHARERS):
                with self.hold(f"{name} {number}"):
                    pass
            yield

    def is_held(self, name: str) -> bool:
        with self._acquire(name, wait=False) as is_ours:
            return not is_ours

    def _acquire(self, name: str, *, wait: bool) -> AbstractContextManager[bool]:
        digest = hashlib.sha256(name.encode()).digest()[:8]
        return (self._advisory_lock if self._database_url else self._file_lock)(digest, wait)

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

        def ask(query: str, *values: object) -> bool:
            try:
                cursor = connection.cursor()
                cursor.execute(query, values)
                return bool(cursor.fetchone()[0])
            except psycopg2.Error:
                raise UserError(
                    f"The connection to the database in {DATABASE_VARIABLE} broke, and with it a lock that keeps runs "
                    "apart. Check the database, then run again."
                ) from None

        try:
            connection = psycopg2.connect(self._database_url, connect_timeout=30, keepalives_idle=30)
        except psycopg2.Error:
            # The driver's message can quote the address, password included.
            raise UserError(
                f"The database in {DATABASE_VARIABLE} cannot be reached. Check its address and password."
            ) from None
        with closing(connection):
            connection.autocommit = True
            key = int.from_bytes(digest, signed=True)
            ask(_SESSION_SETTINGS)
            is_ours = ask("SELECT true, pg_advisory_lock(%s)" if wait else "SELECT pg_try_advisory_lock(%s)", key)
            yield is_ours
            if is_ours:
                # Closing frees it too, but a moment later, and would not tell that it had been lost meanwhile.
                ask("SELECT pg_advisory_unlock(%s)", key)
