"""One signed-in connection per process and login. Threads share it under a lock, and it is replaced when it drops."""

import json
import re
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, suppress
from contextvars import ContextVar
from typing import TYPE_CHECKING, Protocol, TypeVar

from snowflake.connector import SnowflakeConnection
from snowflake.connector.cursor import SnowflakeCursor
from snowflake.connector.errors import Error, IntegrityError, OperationalError, ProgrammingError

from review_pipeline.common.errors import WarehouseError
from review_pipeline.common.problems import Problem
from review_pipeline.warehouse.snowflake.login import SECRETS, Login

if TYPE_CHECKING:
    from dagster_snowflake import SnowflakeResource

T = TypeVar("T")

QUERY_TAG = "review-pipeline"
RETRY_WAITS_SECONDS: Sequence[float] = (0.25, 0.5, 1, 2, 4)
# Whatever the account or the user has set, results must be the same.
_SESSION_PARAMETERS = {
    "DATE_INPUT_FORMAT": "AUTO",
    "TIMESTAMP_INPUT_FORMAT": "AUTO",
    "ROWS_PER_RESULTSET": 0,
    "LOCK_TIMEOUT": 900,
    "CLIENT_TELEMETRY_ENABLED": False,
    "QUERY_TAG": QUERY_TAG,
}
_RESOURCE_FIELDS = ("password", "private_key", "private_key_path", "private_key_password", "authenticator")
_SESSION_ERRORS = range(390000, 391000)
_may_resend = ContextVar("may_resend", default=True)
_FIXES = {
    r"no active warehouse": "Set SNOWFLAKE_WAREHOUSE, and grant the role USAGE on that warehouse.",
    r"does not have a current (database|schema)": (
        "SNOWFLAKE_DATABASE or SNOWFLAKE_SCHEMA does not exist, or the role lacks USAGE on it. "
        "docs/snowflake.md has the SQL that sets them up."
    ),
    r"already exists": (
        "It belongs to another role, and was not changed. Use the role that made it, or give review-pipeline a "
        "schema of its own."
    ),
    r"insufficient privileges": "Grant the role what docs/snowflake.md lists, or set SNOWFLAKE_ROLE.",
    r"resource monitor": "Ask an administrator to raise the warehouse's credit quota.",
    r"does not exist": "If the tables are missing, " + Problem.REBUILD() + " builds them from the archive.",
    r"": "`review-pipeline doctor` checks the set-up.",
}


class Execute(Protocol):
    def __call__(self, sql: str, parameters: Sequence[object] = ()) -> SnowflakeCursor: ...


class StatementRefused(WarehouseError):
    """Snowflake answered, and the answer was an error."""

    def __init__(self, reason: str, sqlstate: str) -> None:
        fix = next(fix for sign, fix in _FIXES.items() if re.search(sign, reason, re.IGNORECASE))
        super().__init__(f"Snowflake refused a statement: {reason.rstrip('.')}. " + fix)
        self.reason = reason
        self.sqlstate = sqlstate


class Session:
    def __init__(self, login: Login, *, statement_seconds: int = 3600, resends: bool = True) -> None:
        """Unless `resends`, the connector never repeats a statement whose answer was lost."""
        self._login, self._resends = login, resends
        self._parameters = _SESSION_PARAMETERS | {"STATEMENT_TIMEOUT_IN_SECONDS": statement_seconds}
        self._lock = threading.Lock()
        self._connection: SnowflakeConnection | None = None
        self._open = ExitStack()

    def run(self, work: Callable[[Execute], T], query_tag: str, *, is_repeatable: bool = True) -> T:
        """Do the work alone on the connection. After a drop, repeatable work starts over once on a new one."""
        with self._lock:
            if is_repeatable:
                with suppress(_Dropped):
                    return self._attempt(work, query_tag)
            return self._attempt(work, query_tag)

    def close(self) -> None:
        with self._lock:
            if self._connection:
                self._sign_out(self._connection)

    def _attempt(self, work: Callable[[Execute], T], query_tag: str) -> T:
        connection = self._connection or self._sign_in()

        def execute(sql: str, parameters: Sequence[object] = ()) -> SnowflakeCursor:
            cursor = connection.cursor()
            # An INSERT whose answer was lost may have run. Starting the work over is safe whatever the server does.
            before = _may_resend.set(self._resends and not sql.startswith("INSERT"))
            try:
                cursor.execute(sql, list(parameters), num_statements=1, _statement_params={"QUERY_TAG": query_tag})
            finally:
                _may_resend.reset(before)
            return cursor

        try:
            return work(execute)
        except BaseException as error:
            # A fresh session has no open transaction, and sees a schema or grant that was put right meanwhile.
            self._sign_out(connection)
            if isinstance(error, ProgrammingError | IntegrityError) and error.errno not in _SESSION_ERRORS:
                raise StatementRefused(self._without_secrets(error), error.sqlstate or "") from None
            if isinstance(error, Error | OSError):
                raise _Dropped(
                    f"The connection to Snowflake failed: {self._without_secrets(error)}. The archive is intact and "
                    "no write was left half done. Check the network, then run again."
                ) from None
            raise

    def _sign_in(self) -> SnowflakeConnection:
        arguments = {
            "autocommit": True,
            "paramstyle": "qmark",
            "timezone": "UTC",
            "login_timeout": self._login.get("login_timeout", 30),
            "backoff_policy": _limited_retries,
            "session_parameters": self._login.get("session_parameters", {}) | self._parameters,
            "log_imported_packages_in_telemetry": False,
            "platform_detection_timeout_seconds": 0.0,  # Or the connector probes cloud metadata addresses.
        }
        try:
            resource = resource_for(self._login | arguments)
            connection: SnowflakeConnection = self._open.enter_context(resource.get_connection())
        except Error as error:
            raise WarehouseError(
                f"Could not sign in to Snowflake: {self._without_secrets(error)}. Check the network, "
                "SNOWFLAKE_ACCOUNT (as ORGANIZATION-ACCOUNT), SNOWFLAKE_USER, SNOWFLAKE_ROLE and the key. Service "
                "users need a key pair, not a password; see docs/snowflake.md."
            ) from None
        except (OSError, ValueError, TypeError) as error:
            raise WarehouseError(
                f"The Snowflake key or connection cannot be used: {self._without_secrets(error)}. "
                "SNOWFLAKE_PRIVATE_KEY_PATH must name a PEM file; in a container, drop it and give the key itself in "
                "SNOWFLAKE_PRIVATE_KEY. Set SNOWFLAKE_PRIVATE_KEY_PASSPHRASE if, and only if, the key is encrypted."
            ) from None
        self._connection = connection
        return connection

    def _sign_out(self, connection: SnowflakeConnection) -> None:
        self._connection = None
        with suppress(Error, OSError):
            connection.cursor().execute("ROLLBACK", timeout=2)
        connection.close(retry=False)
        self._open.close()

    def _without_secrets(self, error: BaseException) -> str:
        text = str(error)
        for name in SECRETS:
            if secret := self._login.get(name):
                text = re.sub(rf"(?<!\w){re.escape(str(secret))}(?!\w)", "***", text)
        return " ".join(text.split())[:600].rstrip(".")


class _Dropped(WarehouseError):
    pass


_sessions: dict[str, Session] = {}


def resource_for(login: Login) -> "SnowflakeResource":
    # Importing this takes seconds, which a command that never connects should not pay.
    from dagster_snowflake import SnowflakeResource

    return SnowflakeResource(
        user=login.get("user", ""),
        autocommit=True,
        additional_snowflake_connection_args={key: login[key] for key in login if key not in _RESOURCE_FIELDS},
        **{key: login[key] for key in _RESOURCE_FIELDS if key in login},
    )


def shared_session(login: Login) -> Session:
    return _sessions.setdefault(json.dumps(login, sort_keys=True, default=str), Session(login))


def _limited_retries() -> Iterator[float]:
    """The waits between resends. The connector would never stop, and its network_timeout cancels long statements."""
    yield from RETRY_WAITS_SECONDS if _may_resend.get() else [0]  # The connector resends after all but the last.
    raise OperationalError(msg="Snowflake did not answer")
