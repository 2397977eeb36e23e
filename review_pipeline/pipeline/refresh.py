"""Loading the archive's pulls into `raw_pulls`, and deriving every table without Dagster."""

from collections.abc import Iterable

import pandas as pd

from review_pipeline.archive.mirror import Holdings, gather_holdings, known_places, mirror_everything
from review_pipeline.archive.raw_rows import row_from_answer
from review_pipeline.archive.replays import answer_of
from review_pipeline.derive.staleness import batches
from review_pipeline.derive.windows import Window
from review_pipeline.pipeline.steps import STEPS
from review_pipeline.pipeline.workspace import Workspace
from review_pipeline.warehouse.tables import RAW_PULLS


def unloaded_pulls(all_holdings: Iterable[Holdings]) -> pd.DataFrame:
    return RAW_PULLS.frame(row_from_answer(answer_of(pull)) for holdings in all_holdings for pull in holdings.unloaded)


def refresh_tables(workspace: Workspace) -> None:
    """A rebuild from the archive: what the tables must equal once the graph's runs have settled."""
    warehouse = workspace.warehouse
    mirror_everything(workspace)
    for place_ids in batches(known_places(workspace)):
        warehouse.insert_missing(RAW_PULLS, unloaded_pulls(gather_holdings(workspace, place_ids)))
        window = Window.whole(place_ids, workspace.calendar, workspace.clock())
        for step in STEPS:
            source = warehouse.read(step.reads.table, window.slice(step.reads.table), step.reads.columns)
            warehouse.replace(*step.derive(workspace, window, source).writes())
