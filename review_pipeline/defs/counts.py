"""Each partition's row count, for the UI."""

from collections import Counter
from collections.abc import Iterable
from datetime import UTC, datetime

import dagster as dg
from dagster._core.execution.context.metadata_logging import AssetMetadataHandle, OutputMetadataAccumulator

from review_pipeline.derive.windows import Window


def record_counts(context: dg.AssetExecutionContext, window: Window, rows: Iterable[tuple[str, datetime]]) -> None:
    """Rows are given by place and UTC time. Call this before anything else adds metadata in the step."""
    counts = Counter(
        (place_id, window.partition_of(window.calendar.week_of(moment.replace(tzinfo=UTC))))
        for place_id, moment in rows
        if window.holds(moment)
    )
    asset_key = context.asset_key
    # context.add_asset_metadata lists the whole range again for each key, which takes minutes in a long backfill.
    context.get_step_execution_context()._metadata_accumulator = OutputMetadataAccumulator(
        per_output_metadata={
            AssetMetadataHandle(asset_key=asset_key, partition_key=f"{place_id}|{week}"): {
                "dagster/partition_row_count": counts[place_id, week]
            }
            for place_id in window.place_ids
            for week in window.week_starts
        }
    )
