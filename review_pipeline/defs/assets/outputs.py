"""What leaves the warehouse: the report, messages and copies. They end a round, in the order of their priorities."""

from collections.abc import Sequence

import dagster as dg

from review_pipeline.actions.backup import back_up
from review_pipeline.archive.replays import read_replay
from review_pipeline.archive.verification import check_archive
from review_pipeline.common.errors import UserError
from review_pipeline.defs.assets.statements import MAY_FAIL
from review_pipeline.defs.io_managers import TABLE_KEY
from review_pipeline.defs.layout import Layout
from review_pipeline.defs.recorder import Events, Recorder, recorded
from review_pipeline.defs.short_round import places_acted_on
from review_pipeline.outputs.messages.heartbeat import send_heartbeat
from review_pipeline.outputs.parquet_copy import write_parquet_copy
from review_pipeline.queries.health import DAMAGE
from review_pipeline.queries.view import View


def output_assets(layout: Layout, derived: Sequence[dg.AssetsDefinition]) -> list[dg.AssetsDefinition]:
    specs = [spec for asset in derived for spec in asset.specs]
    needed = [spec for spec in specs if TABLE_KEY in spec.metadata and spec.key.path[-1] not in MAY_FAIL]
    # Naming the last table of each chain waits for the whole chain, and keeps the lineage readable.
    last_tables = sorted({spec.key for spec in needed} - {dep.asset_key for spec in needed for dep in spec.deps})

    @dg.asset(
        **layout.plain("html") | {"description": f"The owner's report, reports/index.html.{layout.app_link}"},
        deps=[*last_tables, layout.key("place_health")],
        op_tags={"dagster/priority": "-2"},
    )
    @recorded
    def report(run: Recorder) -> Events:
        from review_pipeline.outputs.report.build import build_report  # Slow to import, as the messages are.

        view = View.whole(run.home, run.mirror)
        view.reader = run.reader  # A run's configuration may override the scorer.
        path = build_report(view, run.health, changed=places_acted_on(view.archive, run.context.run.tags))
        yield run.done(f"Wrote {path}.", path=dg.MetadataValue.path(path))

    @dg.asset(
        **layout.plain("html", "json"),
        deps=layout.keys("reviews_local", "place_snapshots", "review_sentiment", "places", "user_actions"),
        op_tags={"dagster/priority": "-1"},
    )
    @recorded
    def showcase(run: Recorder) -> Events:
        """The reviews picked for each business's website, less those that have since vanished or been edited."""
        from review_pipeline.outputs.showcase.files import write_showcases

        run.restore_user_actions()
        count = write_showcases(View.whole(run.home, run.mirror))
        yield run.done(f"Wrote the picked reviews of {count:,} places.", places=count)

    # After the report, which it attaches, but not dependent on it: an alarm must go out though no page can be made.
    @dg.asset(
        **layout.plain("python"),
        deps=layout.keys("review_events", "alarms", "cases", "place_health"),
        op_tags={"dagster/priority": "-3"},
    )
    @recorded
    def alerts(run: Recorder) -> Events:
        """The Friday message, and between Fridays what has not been sent yet. Off until an address is set."""
        from review_pipeline.outputs.messages.alerts import send_alerts

        sent = send_alerts(run.home, run.mirror, run.health)
        yield run.done(f"Sent {sent:,} items.", items_sent=sent)

    @dg.asset(**layout.plain("python"), deps=layout.keys("place_health", "report", "alerts"))
    @recorded
    def heartbeat(run: Recorder) -> Events:
        """Calls an outside monitor if all is well, so that it notices silence. Off until an address is set."""
        outcome = send_heartbeat(run.home, run.health)
        yield run.done(outcome, outcome=outcome)

    @dg.asset(**layout.plain("parquet"), deps=last_tables, op_tags={"dagster/priority": "-2"})
    @recorded
    def parquet_copy(run: Recorder) -> Events:
        """Every public table as Parquet, which notebooks and BI tools can read without blocking a run."""
        folder = run.home.parquet_folder
        counts = write_parquet_copy(run.warehouse, folder)
        yield run.done(f"Wrote {folder}.", path=dg.MetadataValue.path(folder), rows=counts)

    # Late, so that it copies what Cortex was just paid for and the log of the alerts just sent.
    @dg.asset(
        **layout.plain(layout.home.settings.warehouse),
        deps=layout.keys("outscraper", "imported_files", "user_actions"),
        op_tags={"dagster/priority": "-4"},
    )
    @recorded
    def archive_records(run: Recorder) -> Events:
        """The warehouse's copy of the archive's other files: orders, spending, imported files and Cortex's answers.

        Every three weeks it also reads every byte of the archive, and repairs damage from the warehouse or the backup.
        """
        unwell = (place_id for place_id, health in run.health.items() if health.cause == DAMAGE)
        suspects = [each.path for place_id in unwell for each in read_replay(run.mirror.archive, place_id).damage]
        if damage := check_archive(run.home, run.mirror, suspects=suspects):
            raise damage[0]
        (row,) = run.warehouse.select("SELECT COUNT(*) AS files FROM archive_records WHERE part = 0")
        copied = int(row["files"])
        yield run.done(f"The archive and its copy agree on {copied:,} files.", files=copied)

    # Last, so that a slow drive holds up no message. It needs no warehouse, so it depends on none.
    @dg.asset(
        **layout.plain("python"),
        deps=layout.keys("outscraper", "imported_files", "user_actions", "place_list"),
        op_tags={"dagster/priority": "-5"},
        output_required=False,
    )
    @recorded
    def archive_backup(run: Recorder) -> Events:
        """The archive and the settings, without secrets, on a second disk. Off until backup_folder is set.

        While the drive is away or full it is skipped, with a note in the health. That fails no run.
        """
        try:
            count = back_up(run.home, run.mirror.archive)
        except UserError as note:
            run.context.log.warning(str(note))
        else:
            outcome = "Off until backup_folder is set." if count is None else f"The backup holds {count:,} files."
            yield run.done(outcome, outcome=outcome)

    return [report, showcase, alerts, heartbeat, parquet_copy, archive_records, archive_backup]
