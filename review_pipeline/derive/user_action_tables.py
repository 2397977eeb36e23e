"""The rows that a user action changes, written at once so that the next page shows it.

They come from the assets' own functions. The place's fingerprint goes, so the next round derives it again, which
mends what a run wrote meanwhile.
"""

from collections.abc import Sequence
from contextlib import suppress

import pandas as pd

from review_pipeline.archive.locks import RUNS_LOCK
from review_pipeline.archive.replays import read_history
from review_pipeline.archive.user_actions import UserActions
from review_pipeline.common.errors import WarehouseError
from review_pipeline.derive import review_tables
from review_pipeline.derive.alarm_table import alarms
from review_pipeline.derive.case_table import case_rows
from review_pipeline.derive.fix_table import fixes
from review_pipeline.derive.month_table import place_months
from review_pipeline.derive.reply_table import reply_rows
from review_pipeline.derive.theme_tables import mention_rows, themes
from review_pipeline.derive.triage_table import triage_rows
from review_pipeline.derive.windows import Window
from review_pipeline.queries.cases import read_cases
from review_pipeline.queries.corrections import Corrections
from review_pipeline.queries.latest_reviews import read_latest_reviews
from review_pipeline.queries.themes import read_statements
from review_pipeline.queries.view import View
from review_pipeline.text.replies.privacy import is_private
from review_pipeline.warehouse.schema import Slice, Table, Write, to_rows
from review_pipeline.warehouse.tables import (
    CASES,
    FIXES,
    PLACES,
    REPLY_CHECKS,
    REVIEW_STATUS,
    REVIEW_TRIAGE,
    SLICE_INPUTS,
    THEME_MENTIONS,
)


def show_at_once(view: View, place_id: str, *changed: Table, review_ids: Sequence[str] = ()) -> None:
    """Rewrites the place's rows of these tables; in review_triage and reply_checks, only those of these reviews."""
    home, warehouse, reader, actions = view.home, view.warehouse, view.reader, UserActions(view.archive)
    of_place, of_review = Slice.of_places([place_id]), Slice({"place_id": [place_id], "review_id": review_ids})

    def write(table: Table, where: Slice, rows: pd.DataFrame) -> None:
        fingerprints = Slice({"table_name": [table.name], "place_id": [place_id]})
        warehouse.replace(Write(table, where, rows), Write(SLICE_INPUTS, fingerprints, SLICE_INPUTS.frame()))

    # The action is in the archive. If the warehouse fails, the next round shows it, or reports the fault.
    with suppress(WarehouseError), view.archive.locks.share(RUNS_LOCK):
        if REVIEW_STATUS in changed:
            window = Window.whole([place_id], home.settings.calendar, home.clock())
            replayed = [(place_id, list[str](), read_history(view.archive, place_id))]
            for derived in (review_tables.statuses(window, replayed), review_tables.events(window, replayed)):
                write(derived.table, of_place, derived.rows)
            # These two follow from the status, and find the changed place themselves.
            warehouse.replace(
                *alarms(home, warehouse, reader, actions).writes(), *place_months(home, warehouse).writes()
            )
        if CASES in changed:
            write(CASES, of_place, case_rows(read_cases(view.archive, [place_id], actions)))
        if THEME_MENTIONS in changed:
            # A review that waits to be read again, as after an upgrade, keeps its rows until then.
            statements = read_statements(view, place_id)
            read = {name: [*{getattr(each.review, name) for each in statements}] for name in ("place_id", "review_id")}
            said = mention_rows(home, reader, statements, Corrections(actions, place_id))
            write(THEME_MENTIONS, Slice(read), THEME_MENTIONS.frame(said))
            warehouse.replace(*themes(home, warehouse).writes())
        if FIXES in changed or THEME_MENTIONS in changed:
            warehouse.replace(*fixes(home, warehouse, actions).writes())
        reviews = read_latest_reviews(warehouse, [place_id], review_ids=review_ids)[place_id]
        if REVIEW_TRIAGE in changed:
            rows = triage_rows(home, warehouse, reader, actions, place_id, reviews)
            write(REVIEW_TRIAGE, of_review, REVIEW_TRIAGE.frame(rows))
            if any(row["kind"] in ("grave", "burst") for row in rows):  # Their alarm may be handled now.
                warehouse.replace(*alarms(home, warehouse, reader, actions).writes())
        if REPLY_CHECKS in changed and reviews and is_private(home.settings.preset_of(place_id)):
            rows = reply_rows(reader, actions, to_rows(warehouse.read(PLACES, of_place))[0], reviews)
            write(REPLY_CHECKS, of_review, REPLY_CHECKS.frame(rows))
