"""The table of each place's monthly figures."""

import dagster as dg

from review_pipeline.defs.layout import Layout
from review_pipeline.defs.recorder import Events, recorded
from review_pipeline.defs.resources import HomeParam, MirrorParam, RecorderParam
from review_pipeline.warehouse import tables


def month_assets(layout: Layout) -> list[dg.AssetsDefinition]:
    deps = layout.keys("reviews_local", "places", "review_status", "place_snapshots", "review_sentiment")

    @dg.asset(**layout.table(tables.PLACE_MONTHS, "python"), deps=deps)
    @recorded
    def place_months(
        context: dg.AssetExecutionContext,
        reviews_home: HomeParam,
        reviews_mirror: MirrorParam,
        reviews_recorder: RecorderParam,
    ) -> Events:
        from review_pipeline.derive import month_table

        found = month_table.place_months(reviews_home, reviews_mirror.warehouse)
        yield from reviews_recorder.output(found, found.table, found.rows)

    return [place_months]
