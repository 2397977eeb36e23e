"""The assets that judge reviews and replies for every page and message, and the owner's disputes with Google."""

import dagster as dg

from review_pipeline.archive.user_actions import UserActions
from review_pipeline.common.errors import ScorerUnavailable
from review_pipeline.defs.layout import Layout
from review_pipeline.defs.recorder import Events, Recorder, recorded
from review_pipeline.derive import alarm_table, reply_table, triage_table
from review_pipeline.derive.case_table import case_rows
from review_pipeline.queries.cases import read_cases
from review_pipeline.warehouse import tables


def triage_assets(layout: Layout) -> list[dg.AssetsDefinition]:
    # It depends on no asset that scores, so a broken scorer stops no alarm. It uses the clauses that those have stored.
    @dg.asset(
        **layout.table(tables.ALARMS, "python"),
        deps=layout.keys("reviews_local", "review_events", "place_snapshots", "user_actions"),
    )
    @recorded
    def alarms(run: Recorder) -> Events:
        run.restore_user_actions()
        yield from run.store(alarm_table.alarms(run.home, run.warehouse, run.reader, UserActions(run.mirror.archive)))

    @dg.asset(
        **layout.table(tables.REVIEW_TRIAGE, "python"), deps=layout.keys("alarms", "review_sentiment", "user_actions")
    )
    @recorded
    def review_triage(run: Recorder) -> Events:
        run.restore_user_actions()
        yield from run.store(triage_table.review_triage(run.home, run.mirror, run.reader))

    @dg.asset(**layout.plain("onnx"), deps=layout.keys("reviews_local", "user_actions"))
    @recorded
    def reply_checks(run: Recorder) -> Events:
        """Where reviewers are patients, whether each of your replies says too much, for the privacy list."""
        run.restore_user_actions()
        found = reply_table.reply_checks(run.home, run.mirror, run.reader)
        run.warehouse.replace(*found.writes())  # The IO manager holds only the public tables.
        if found.errors:
            raise ScorerUnavailable(found.errors[0])
        yield run.done(f"Checked {len(found.rows):,} replies.", replies=len(found.rows))

    @dg.asset(**layout.table(tables.CASES, "python"), deps=layout.keys("review_status", "user_actions"))
    @recorded
    def cases(run: Recorder) -> Events:
        run.restore_user_actions()
        rows = case_rows(read_cases(run.mirror.archive))
        yield from run.output(rows, tables.CASES, rows)

    return [alarms, review_triage, reply_checks, cases]
