"""The assets that span all places. They run once, after a round of runs has ended, well or badly.

Each imports its libraries as it runs, to spare every other run the time.
"""

from collections.abc import Iterator

import dagster as dg

from review_pipeline.archive.mirror import known_places, mirror_everything
from review_pipeline.defs.assets import GROUP, table_docs
from review_pipeline.defs.failures import explained
from review_pipeline.pipeline.workspace import Workspace
from review_pipeline.warehouse import tables


def _workspace(context: dg.AssetExecutionContext) -> Workspace:
    workspace: Workspace = context.resources.workspace
    workspace.warehouse.tag(context.run.run_id, context.op_def.name)
    return workspace


@dg.multi_asset(
    specs=[
        dg.AssetSpec(table.name, description=table.description, metadata=table_docs(table), deps=deps, group_name=GROUP)
        for table, deps in (
            (tables.PLACE_INSIGHTS, ["reviews_local", "review_aspects"]),
            (tables.KEY_PHRASES, ["reviews_local"]),
        )
    ],
    required_resource_keys={"workspace"},
)
def insights(context: dg.AssetExecutionContext) -> Iterator[dg.MaterializeResult[None]]:
    from review_pipeline.derive.insights import update_insights

    with explained():
        workspace = _workspace(context)
        update_insights(workspace, known_places(workspace))
        if workspace.cortex:
            mirror_everything(workspace)  # What Cortex was just paid for needs its second copy too.
    yield from (dg.MaterializeResult(asset_key=key) for key in context.selected_asset_keys)


@dg.asset(
    deps=["place_insights", "key_phrases", "mention_labels", "review_events", "place_snapshots"],
    group_name=GROUP,
    required_resource_keys={"workspace"},
)
def report(context: dg.AssetExecutionContext) -> dg.MaterializeResult[None]:
    """The owner's report, reports/index.html."""
    from review_pipeline.outputs.report.build import build_report

    with explained():
        return dg.MaterializeResult(metadata={"path": dg.MetadataValue.path(build_report(_workspace(context)))})


@dg.asset(
    deps=["reviews_local", "review_events", "place_snapshots"], group_name=GROUP, required_resource_keys={"workspace"}
)
def alerts(context: dg.AssetExecutionContext) -> dg.MaterializeResult[None]:
    """One digest of what the owner has not yet been told. Off until an address is set."""
    from review_pipeline.outputs.messages.alerts import send_alerts

    with explained():
        return dg.MaterializeResult(metadata={"items_sent": send_alerts(_workspace(context))})


@dg.asset(deps=["raw_pulls"], group_name=GROUP, required_resource_keys={"workspace"})
def archive_records(context: dg.AssetExecutionContext) -> None:
    """The warehouse's copy of the archive's other files: orders, spending, imported files and Cortex's answers."""
    with explained():
        if damage := mirror_everything(_workspace(context)):
            raise damage[0]


ROUND_ASSETS = (insights, report, alerts, archive_records)
