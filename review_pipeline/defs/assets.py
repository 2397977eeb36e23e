"""The partitioned assets: `raw_pulls`, and one for each step that derives a table from it."""

from collections.abc import Iterator
from typing import Any

import dagster as dg
import pandas as pd

from review_pipeline.archive.mirror import gather_holdings
from review_pipeline.defs.checks import WARN, check_result, checks_for
from review_pipeline.defs.counts import record_counts
from review_pipeline.defs.failures import explained
from review_pipeline.defs.partitions import window_of
from review_pipeline.pipeline.refresh import unloaded_pulls
from review_pipeline.pipeline.steps import STEPS, Step
from review_pipeline.pipeline.workspace import Workspace
from review_pipeline.sources.outscraper.pulling import pull_places
from review_pipeline.sources.outscraper.purchase import Receipt
from review_pipeline.warehouse import tables
from review_pipeline.warehouse.schema import Table

GROUP = "reviews"  # One group, since the UI folds the graph when there are several.
_PUBLIC = {table.name: table for table in tables.PUBLIC}
_LABELS_DESCRIPTION = "Fills in keyword_mentions.label, the sentiment of each mention's own clause."
Events = Iterator[dg.Output[Any] | dg.AssetCheckResult]


class PullConfig(dg.Config):
    buy: bool = True
    collect: bool = True  # Results that an earlier run paid for. With neither, Outscraper is not called.


# For the runs of the sensor and of the CLI, which has bought what it wants by then.
NEVER_BUY = {"ops": {"raw_pulls": {"config": {"buy": False, "collect": False}}}}
ONLY_COLLECT = {"ops": {"raw_pulls": {"config": {"buy": False}}}}
_NETWORK_RETRIES, _NETWORK_PAUSE_SECONDS = 10, 120


def table_docs(table: Table) -> dict[str, Any]:
    columns = [dg.TableColumn(column.name, column.kind.value, column.description) for column in table.columns]
    return {"dagster/table_name": table.name, "dagster/column_schema": dg.TableSchema(columns)}


def build_assets(partitions: dg.MultiPartitionsDefinition) -> list[dg.AssetsDefinition]:
    return [_raw_pulls_asset(partitions), *(_derived_asset(step, partitions) for step in STEPS)]


def _raw_pulls_asset(partitions: dg.MultiPartitionsDefinition) -> dg.AssetsDefinition:
    @dg.asset(
        description=f"{tables.RAW_PULLS.description} Materializing it buys what the archive lacks for these weeks, "
        "for places in the settings only. It never deletes.",
        group_name=GROUP,
        metadata=table_docs(tables.RAW_PULLS),
        check_specs=[
            dg.AssetCheckSpec("pulls_succeeded", asset="raw_pulls", description="Every pull got a usable answer."),
            dg.AssetCheckSpec("pulls_were_whole", asset="raw_pulls", description="None was short or held back."),
        ],
        partitions_def=partitions,
        backfill_policy=dg.BackfillPolicy.single_run(),
        required_resource_keys={"workspace"},
    )
    def raw_pulls(context: dg.AssetExecutionContext, config: PullConfig) -> Events:
        workspace: Workspace = context.resources.workspace
        window = window_of(context.partition_keys, workspace)
        with explained():
            workspace.warehouse.tag(context.run.run_id, "raw_pulls")
            wanted_until = workspace.calendar.close_of(window.last_week)
            wants_source = config.buy or config.collect
            receipts = pull_places(workspace, window.place_ids, wanted_until, buy=config.buy) if wants_source else []
            holdings = list(gather_holdings(workspace, window.place_ids))
        is_unattended = "dagster/schedule_name" in context.run.tags and context.retry_number < _NETWORK_RETRIES
        if is_unattended and any(receipt.is_worth_retrying for receipt in receipts):
            raise dg.RetryRequested(_NETWORK_RETRIES, _NETWORK_PAUSE_SECONDS)
        receipts += (
            Receipt(place.place_id, errors=["It is not tracked. Add it with `review-pipeline add`, then run again."])
            for place in holdings
            if not place.pulls and place.place_id not in workspace.settings.tracked
        )
        errors = [f"{receipt.place_id}: {error}" for receipt in receipts for error in receipt.errors]
        if sum(bool(receipt.errors) for receipt in receipts) == len(window.place_ids):
            raise dg.Failure("\n".join(errors), allow_retries=False)
        pulls = [(pull.place_id, pull.observed_at) for place in holdings for pull in place.pulls]
        record_counts(context, window, [(place_id, at.replace(tzinfo=None)) for place_id, at in pulls])
        billed = sum(receipt.billed_count for receipt in receipts)
        yield dg.Output(unloaded_pulls(holdings), metadata={"reviews_billed_in_run": billed})
        damage = [str(damage) for place in holdings for damage in place.damage]
        warnings = [f"{receipt.place_id}: {warning}" for receipt in receipts for warning in receipt.warnings]
        yield check_result("pulls_succeeded", errors + damage, dg.AssetCheckSeverity.ERROR)
        yield check_result("pulls_were_whole", warnings, WARN)

    return raw_pulls


def _derived_asset(step: Step, partitions: dg.MultiPartitionsDefinition) -> dg.AssetsDefinition:
    table = _PUBLIC.get(step.name, step.writes)
    checks = checks_for(step.name, table)

    @dg.asset(
        name=step.name,
        description=table.description if step.name in _PUBLIC else _LABELS_DESCRIPTION,
        group_name=GROUP,
        metadata=table_docs(table),
        ins={"source": dg.AssetIn(step.reads.table.name)},
        deps=step.after,
        check_specs=[dg.AssetCheckSpec(c.name, asset=step.name, description=c.description) for c in checks],
        partitions_def=partitions,
        backfill_policy=dg.BackfillPolicy.single_run(),
        required_resource_keys={"workspace"},
    )
    def derived_asset(context: dg.AssetExecutionContext, source: pd.DataFrame) -> Events:
        workspace: Workspace = context.resources.workspace
        window = window_of(context.partition_keys, workspace)
        with explained():
            derived = step.derive(workspace, window, source)
        if derived.dated_rows is not None:
            record_counts(context, window, derived.dated_rows)
        yield dg.Output(derived)
        with explained():
            results = [check.run(workspace, window) for check in checks]
        yield from results
        if derived.error:
            raise dg.Failure(derived.error, allow_retries=False)

    return derived_asset
