"""Runs an untrusted query on copies of some tables, in a process of its own.

The process is given those rows and nothing else, so no query can reach any other. Its DuckDB is in memory, with files
and the network off and its settings locked. It is a process because DuckDB's memory limit and interrupt do not reach
into every function. This module is also that process's program, so it imports little.
"""

import json
import os
import pickle
import subprocess
import sys
import time
from collections.abc import Mapping
from threading import Thread
from typing import Any, NamedTuple

import duckdb
import pyarrow as pa

from review_pipeline.common.errors import UserError

MAX_SECONDS, MAX_MEGABYTES, MAX_COLUMNS = 20, 2000, 60
_TOO_SLOW, _TOO_LARGE = 3, 4  # Exit codes.
_SECONDS_TO_START = 30
_SEALED: dict[str, str | bool | int | float | list[str]] = {
    "autoinstall_known_extensions": False,
    "autoload_known_extensions": False,
    "python_enable_replacements": False,
    "allow_persistent_secrets": False,
    "temp_directory": "",
    "memory_limit": f"{MAX_MEGABYTES // 2}MB",
    "threads": 2,
}
# What Python needs in order to start. The other variables may hold secrets.
_VARIABLES = ("PATH", "PYTHONPATH", "PYTHONUSERBASE", "LD_LIBRARY_PATH", "HOME", "APPDATA", "SYSTEMROOT")
_PLAIN_TYPES = ("boolean", "tinyint", "smallint", "integer", "bigint", "hugeint", "ubigint")


class QueryFailed(UserError):
    """DuckDB's own message, which may quote a value from the tables."""


class Request(NamedTuple):
    sql: str
    tables: Mapping[str, pa.Table]
    offset: int
    limit: int
    max_characters: int  # Of each value.


class Result(NamedTuple):
    columns: list[str]
    rows: list[list[Any]]  # Numbers and booleans, and everything else as text.


def require_one_reading(connection: duckdb.DuckDBPyConnection, sql: str) -> None:
    statements = connection.extract_statements(sql)
    if len(statements) != 1 or statements[0].type not in (duckdb.StatementType.SELECT, duckdb.StatementType.EXPLAIN):
        raise UserError("Give exactly one read-only statement, such as a SELECT.")


def run_in_sandbox(request: Request) -> Result:
    try:
        ended = subprocess.run(
            [sys.executable, "-P", "-m", __name__, str(MAX_SECONDS), str(MAX_MEGABYTES)],
            input=pickle.dumps(tuple(request)),
            stdout=subprocess.PIPE,
            env={name: os.environ[name] for name in _VARIABLES if name in os.environ} | {"OMP_NUM_THREADS": "1"},
            timeout=MAX_SECONDS + _SECONDS_TO_START,
        )
    except subprocess.TimeoutExpired:
        ended = subprocess.CompletedProcess([], _TOO_SLOW)
    if ended.returncode:
        why = {_TOO_SLOW: f"took over {MAX_SECONDS} seconds", _TOO_LARGE: f"needed over {MAX_MEGABYTES:,} MB of memory"}
        raise UserError(f"The query {why.get(ended.returncode, 'crashed')}, and was stopped. Try a simpler one.")
    answer = json.loads(ended.stdout)
    if isinstance(answer, str):
        raise QueryFailed(answer)
    return Result(*answer)


def run_sealed(request: Request) -> Result:
    """The part of the work that the sandbox's process does."""
    try:
        with duckdb.connect(config=_SEALED) as connection:
            for name, rows in request.tables.items():
                connection.from_arrow(rows).create(name)
            connection.execute("SET TimeZone = 'UTC'; SET enable_progress_bar = false")
            connection.execute("SET enable_external_access = false; SET lock_configuration = true")
            require_one_reading(connection, request.sql)
            result = connection.sql(_without_ending(request.sql))
            if len(result.columns) > MAX_COLUMNS:
                raise UserError(f"Select at most {MAX_COLUMNS} columns.")
            values = (_shown(f"#{at}", kind.id, request.max_characters) for at, kind in enumerate(result.types, 1))
            page = result.limit(request.limit, request.offset).project(", ".join(values))
            return Result(result.columns, [*map(list, page.fetchall())])
    except (duckdb.Error, UserError) as error:
        raise QueryFailed(str(error)[: request.max_characters]) from None


def _without_ending(sql: str) -> str:
    """The statement up to its semicolon. With a comment after that, DuckDB cannot page it."""
    encoded = sql.encode()
    ends = (at for at, _ in duckdb.tokenize(sql)[1:] if encoded[at : at + 1] == b";")
    return encoded[: next(ends, None)].decode()


def _shown(column: str, type_name: str, max_characters: int) -> str:
    if type_name in ("float", "double", "decimal"):
        return f"CASE WHEN isfinite({column}::DOUBLE) THEN {column}::DOUBLE END"  # JSON has no NaN.
    return column if type_name in _PLAIN_TYPES else f"left({column}::VARCHAR, {max_characters})"


def _exit_at_limits(seconds: float, megabytes: float) -> None:
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline:
        if _peak_megabytes() > megabytes:
            os._exit(_TOO_LARGE)
        time.sleep(0.02)
    os._exit(_TOO_SLOW)


def _peak_megabytes() -> float:
    """This process's. On Windows it is not measured, and only DuckDB's own limit holds."""
    if sys.platform == "darwin":
        import resource

        return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
    if sys.platform == "linux":  # There, getrusage would count the parent's peak too.
        with open("/proc/self/status") as status:  # noqa: PTH123
            return next(int(line.split()[1]) for line in status if line.startswith("VmHWM")) / 1e3
    return 0


def _main() -> None:
    request = Request(*pickle.load(sys.stdin.buffer))
    Thread(target=_exit_at_limits, args=[*map(float, sys.argv[1:])], daemon=True).start()
    try:
        print(json.dumps(run_sealed(request)))
    except QueryFailed as error:
        print(json.dumps(str(error)))


if __name__ == "__main__":
    _main()
