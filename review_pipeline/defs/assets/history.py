"""The tables that come from replaying each place's pulls.

Those that hold a place whole share the weekly partitions all the same: a backfill that passes through an
unpartitioned asset silently skips what follows it.
"""

import dagster as dg
import pandas as pd

from review_pipeline.archive.listed import mark_listed, once_listed
from review_pipeline.archive.raw_rows import PULL_COLUMNS
from review_pipeline.defs.layout import Layout
from review_pipeline.defs.recorder import Events, recorded
from review_pipeline.defs.resources import HomeParam, MirrorParam, RecorderParam
from review_pipeline.defs.samples import as_table
from review_pipeline.derive import review_tables
from review_pipeline.queries.directory import Directory
from review_pipeline.warehouse import tables
from review_pipeline.warehouse.schema import to_rows


def history_assets(layout: Layout) -> list[dg.AssetsDefinition]:
    pulls = layout.reading(tables.RAW_PULLS, PULL_COLUMNS)

    @dg.asset(**layout.weekly(tables.PARSED_REVIEWS, "python"), ins=pulls)
    @recorded
    def parsed_reviews(
        context: dg.AssetExecutionContext,
        raw_pulls: pd.DataFrame,
        reviews_mirror: MirrorParam,
        reviews_recorder: RecorderParam,
    ) -> Events:
        window = reviews_recorder.window
        yield from reviews_recorder.store(
            review_tables.parsed_reviews(window, reviews_mirror.histories(raw_pulls, window.place_ids))
        )

    @dg.asset(**layout.weekly(tables.REVIEW_STATUS, "python"), ins=pulls)
    @recorded
    def review_status(
        context: dg.AssetExecutionContext,
        raw_pulls: pd.DataFrame,
        reviews_mirror: MirrorParam,
        reviews_recorder: RecorderParam,
    ) -> Events:
        window = reviews_recorder.window
        statuses = review_tables.statuses(window, reviews_mirror.histories(raw_pulls, window.place_ids))
        counts = {name: int((statuses.rows["status"] == name).sum()) for name in ("live", "missing", "removed")}
        yield from reviews_recorder.store(statuses, **counts)

    @dg.asset(**layout.weekly(tables.REVIEW_EVENTS, "python"), ins=pulls)
    @recorded
    def review_events(
        context: dg.AssetExecutionContext,
        raw_pulls: pd.DataFrame,
        reviews_mirror: MirrorParam,
        reviews_recorder: RecorderParam,
    ) -> Events:
        window = reviews_recorder.window
        yield from reviews_recorder.store(
            review_tables.events(window, reviews_mirror.histories(raw_pulls, window.place_ids))
        )

    @dg.asset(**layout.weekly(tables.PLACE_SNAPSHOTS, "python"), ins=pulls)
    @recorded
    def place_snapshots(
        context: dg.AssetExecutionContext,
        raw_pulls: pd.DataFrame,
        reviews_mirror: MirrorParam,
        reviews_recorder: RecorderParam,
    ) -> Events:
        window = reviews_recorder.window
        yield from reviews_recorder.store(
            review_tables.snapshots(window, reviews_mirror.histories(raw_pulls, window.place_ids))
        )

    pulls_with_source = layout.reading(tables.RAW_PULLS, (*PULL_COLUMNS, "source"))

    @dg.asset(**layout.weekly(tables.PLACES, "python"), ins=pulls_with_source, deps=layout.keys("place_list"))
    @recorded
    def places(
        context: dg.AssetExecutionContext,
        raw_pulls: pd.DataFrame,
        reviews_mirror: MirrorParam,
        reviews_home: HomeParam,
        reviews_recorder: RecorderParam,
    ) -> Events:
        window, settings, archive = reviews_recorder.window, reviews_home.settings, reviews_mirror.archive
        bought, histories = (
            review_tables.bought_places(raw_pulls),
            reviews_mirror.histories(raw_pulls, window.place_ids),
        )
        mark_listed(archive, filter(settings.entry_of, set(window.place_ids) - bought))
        derived = review_tables.places(window, histories, settings, once_listed(archive, window.place_ids), bought)
        directory = Directory(settings, [*reviews_recorder.directory.rows.values(), *to_rows(derived.rows)])
        reviews_recorder.rename(directory)
        listed = [{"name": name, "place_id": each} for each, name in directory.shown.items()]
        listed.sort(key=lambda place: place["name"].casefold())
        yield from reviews_recorder.store(derived, all_places=as_table(listed, ["name", "place_id"]))

    @dg.asset(
        **layout.weekly(tables.REVIEWS_LOCAL, "view"), deps=layout.keys("parsed_reviews", "review_status", "places")
    )
    @recorded
    def reviews_local(
        context: dg.AssetExecutionContext, reviews_mirror: MirrorParam, reviews_recorder: RecorderParam
    ) -> Events:
        shown = reviews_mirror.warehouse.read(tables.REVIEWS_LOCAL, reviews_recorder.window.slice(tables.REVIEWS_LOCAL))
        yield from reviews_recorder.output(shown, tables.REVIEWS_LOCAL, shown)
        yield from reviews_recorder.check()

    return [parsed_reviews, review_status, review_events, place_snapshots, places, reviews_local]
