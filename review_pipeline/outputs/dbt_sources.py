"""The public tables as a dbt `sources.yml`. Nothing here imports dbt or opens a warehouse."""

import glob
import re
from collections.abc import Sequence
from datetime import timedelta
from pathlib import Path
from typing import Any

import yaml

from review_pipeline.config.home import Home
from review_pipeline.reviews.health import GRACE
from review_pipeline.warehouse.schema import Table
from review_pipeline.warehouse.tables import PLACES, PUBLIC, RAW_PULLS

Properties = dict[str, Any]

_HEADING = "# Written by `review-pipeline dbt-sources`. Run that again after an upgrade, or if the tables move.\n"
_STALE_AFTER = timedelta(weeks=1) + GRACE
_NEVER = "cast('1970-01-01' as timestamp)"
_OLDEST_PULL = f"min(case when is_tracked then coalesce(last_pulled_at, {_NEVER}) end)"
_NEWEST_PULL = "max(case when not is_removed then last_pulled_at end)"


def parquet_sources(home: Home, key_prefix: Sequence[str] = ()) -> str:
    """For dbt-duckdb, which then reads the Parquet copy and never takes the lock on our DuckDB file."""
    tables = [
        _table(home, table, key_prefix, external_location=_read_parquet(home.parquet_folder, table)) for table in PUBLIC
    ]
    return _document({"tables": tables})


def snowflake_sources(home: Home, key_prefix: Sequence[str] = ()) -> str:
    """For dbt-snowflake. Names are quoted in the case that Snowflake stores, so no project's `quoting` changes them."""
    from review_pipeline.warehouse.snowflake.login import read_login  # The connector is slow to import.

    login = read_login(home)
    return _document(
        {
            **{part: _without_jinja(_as_stored(str(login[part]))) for part in ("database", "schema")},
            "quoting": dict.fromkeys(("database", "schema", "identifier"), True),
            "tables": [
                {"name": table.name, "identifier": table.name.upper()} | _table(home, table, key_prefix)
                for table in PUBLIC
            ],
        }
    )


def _document(properties: Properties) -> str:
    source = {"name": "review_pipeline", "description": "Reviews, their history and what they say.", **properties}
    return _HEADING + yaml.safe_dump(
        {"version": 2, "sources": [source]}, sort_keys=False, allow_unicode=True, width=120
    )


def _table(home: Home, table: Table, key_prefix: Sequence[str], **meta: str) -> Properties:
    asset_key = [*map(_without_jinja, key_prefix), table.name]
    return {
        "name": table.name,
        "description": _without_jinja(table.description),
        "config": {
            "meta": {**meta, "dagster": {"asset_key": asset_key}},
            **(_freshness(home) if table is PLACES else {}),
        },
        "data_tests": _key_tests(table),
        "columns": [{"name": each.name, "description": _without_jinja(each.description)} for each in table.columns],
    }


def _key_tests(table: Table) -> list[Properties]:
    """dbt's own two tests on the joined key, so that no package is needed. It is null if any of its columns is."""
    key = " || '|' || ".join(table.key)
    return [
        {test: {"name": f"{table.name}_key_{test}", "arguments": {"column_name": f"({key})"}}}
        for test in ("unique", "not_null")
    ]


def _freshness(home: Home) -> Properties:
    """The age of the pulls, not of the reviews, so a quiet place is fresh. The tracked place that lags most decides.

    Where nothing is pulled, the newest import decides, since a file without a date is as old as each place's reviews.
    """
    times = [_NEWEST_PULL] if home.settings.offline else [_OLDEST_PULL, _NEWEST_PULL]
    return {
        "loaded_at_query": f"select coalesce({', '.join(times)}, {_NEVER}) from {{{{ this }}}}",
        "freshness": {"error_after": {"count": _STALE_AFTER.days, "period": "day"}},
    }


def _read_parquet(folder: Path, table: Table) -> str:
    """DuckDB's call that reads the table's copy, whatever characters the folder's name has."""
    pattern = f"{glob.escape(folder.as_posix())}/{table.name}.parquet{'/*.parquet' if table is RAW_PULLS else ''}"
    # Both Jinja and dbt-duckdb's str.format would read a brace, so SQL spells it.
    text = re.sub(r"[{}]", lambda brace: f"' || chr({ord(brace[0])}) || '", pattern.replace("'", "''"))
    return f"read_parquet('{text}', hive_partitioning = false)"  # Or a folder named a=b would add a column.


def _as_stored(name: str) -> str:
    """Snowflake keeps the case of a name in double quotes, and stores any other in capitals."""
    return name[1:-1] if name.startswith('"') and name.endswith('"') else name.upper()


def _without_jinja(text: str) -> str:
    """Text that dbt's Jinja renders as it stands."""
    return re.sub(r"\{(?=[{%#])", "{{ '{' }}", text)
