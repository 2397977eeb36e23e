"""What the assets of one home share: their key prefix, partitions and storage."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypedDict

import dagster as dg

from review_pipeline.config.app_address import served_url
from review_pipeline.config.home import Home
from review_pipeline.defs.checks import checks_of
from review_pipeline.defs.io_managers import TABLE_KEY
from review_pipeline.defs.partitions import WeeksByPlace
from review_pipeline.defs.resources import io_manager_key
from review_pipeline.defs.samples import sample_query
from review_pipeline.derive.fingerprints import LOGIC_VERSION, code_version
from review_pipeline.warehouse.schema import Table

# The lineage's groups. They are numbered because the UI lists them by name.
_GROUPS = {
    "inputs": "outscraper imported_files user_actions place_list keyword_list aspect_list people_list",
    "1_weekly": "raw_pulls parsed_reviews keyword_mentions review_sentiment reviews_local",
    "2_history": "review_status review_events place_snapshots places",
    "3_text": "review_aspects mention_labels theme_mentions themes person_mentions place_insights key_phrases "
    "search_index",
    "5_outputs": "report showcase alerts heartbeat parquet_copy archive_records archive_backup",
}
_OTHER_ASSETS = "4_summaries"


def in_group(spec: dg.AssetSpec) -> dg.AssetSpec:
    groups = (group for group, names in _GROUPS.items() if spec.key.path[-1] in names.split())
    return spec.replace_attributes(group_name=next(groups, _OTHER_ASSETS))


class AssetOptions(TypedDict, total=False):
    """Arguments of `dg.asset`."""

    key_prefix: list[str] | None
    kinds: set[str]
    code_version: str
    description: str
    io_manager_key: str
    metadata: dict[str, Any]
    partitions_def: dg.PartitionsDefinition[Any]
    backfill_policy: dg.BackfillPolicy
    check_specs: list[dg.AssetCheckSpec]


@dataclass(frozen=True)
class Layout:
    home: Home
    prefix: Sequence[str]

    @property
    def app_link(self) -> str:
        """Markdown to end a description with, once `review-pipeline ui` has served the owner's app."""
        url = served_url(self.home)
        return f" [Open the app]({url}/)" if url else ""

    def key(self, name: str) -> dg.AssetKey:
        return dg.AssetKey([*self.prefix, name])

    def keys(self, *names: str) -> list[dg.AssetKey]:
        return [self.key(name) for name in names]

    def reading(self, table: Table, columns: Sequence[str]) -> dict[str, dg.AssetIn]:
        return {table.name: dg.AssetIn(key=self.key(table.name), metadata={"columns": list(columns)})}

    def plain(self, *kinds: str) -> AssetOptions:
        prefix, version = list(self.prefix) or None, str(LOGIC_VERSION)
        return {"key_prefix": prefix, "kinds": set(kinds), "code_version": version}

    def table(self, table: Table, *kinds: str, description: str | None = None) -> AssetOptions:
        columns = [dg.TableColumn(column.name, column.kind.value, column.description) for column in table.columns]
        return self.plain(self.home.settings.warehouse, *kinds) | {
            "description": description or table.description,
            "code_version": code_version(table),
            "io_manager_key": io_manager_key(self.home),
            "metadata": {
                TABLE_KEY: table.name,
                "dagster/table_name": table.name,
                "dagster/column_schema": dg.TableSchema(columns),
                "stored_in": self._location,
                "parquet_copy": dg.MetadataValue.path(self.home.parquet_folder / f"{table.name}.parquet"),
                "query": dg.MetadataValue.path(sample_query(table)),  # A path is shown with a button that copies it.
            },
        }

    def weekly(self, table: Table, *kinds: str, name: str = "", description: str | None = None) -> AssetOptions:
        asset = self.key(name or table.name)
        return self.table(table, *kinds, description=description) | {
            "partitions_def": self.partitions,
            "backfill_policy": dg.BackfillPolicy.single_run(),
            "check_specs": [
                dg.AssetCheckSpec(check.name, asset=asset, description=check.description)
                for check in checks_of(asset.path[-1])
            ],
        }

    @cached_property
    def partitions(self) -> WeeksByPlace:
        return WeeksByPlace(self.home.settings.calendar)

    @cached_property
    def _location(self) -> str:
        if self.home.settings.warehouse == "duckdb":
            return f"DuckDB, in {self.home.database_file}"
        schema = [self.home.environment.get(f"SNOWFLAKE_{part}", "") for part in ("DATABASE", "SCHEMA")]
        is_named = all(schema) and not self.home.settings.snowflake_connection
        return f"Snowflake, in {'.'.join(schema) if is_named else 'the schema of the resource reviews_snowflake'}"
