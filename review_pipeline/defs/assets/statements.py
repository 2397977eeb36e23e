"""The assets that come from the clauses of each place's reviews and replies. Each redoes only what changed."""

from collections.abc import Callable
from functools import partial

import dagster as dg

from review_pipeline.defs.layout import Layout
from review_pipeline.defs.recorder import Events, Recorder, recorded
from review_pipeline.defs.resources import HomeParam, MirrorParam, RecorderParam, TextParam
from review_pipeline.derive.windows import Derived
from review_pipeline.errors import UserError
from review_pipeline.warehouse import tables
from review_pipeline.warehouse.schema import Table


def statement_assets(layout: Layout) -> list[dg.AssetsDefinition]:
    reviews = layout.keys("reviews_local", "places", "review_aspects")

    @dg.asset(**layout.table(tables.THEMES, "onnx"), deps=reviews)
    @recorded
    def themes(
        context: dg.AssetExecutionContext,
        reviews_home: HomeParam,
        reviews_mirror: MirrorParam,
        reviews_text: TextParam,
        reviews_recorder: RecorderParam,
    ) -> Events:
        from review_pipeline.derive import statements

        derive = partial(statements.themes, reviews_home, reviews_mirror.warehouse, reviews_text)
        yield from _stored(reviews_recorder, tables.THEMES, derive)

    @dg.asset(**layout.table(tables.PERSON_MENTIONS, "onnx"), deps=[*reviews, layout.key("people_list")])
    @recorded
    def person_mentions(
        context: dg.AssetExecutionContext,
        reviews_home: HomeParam,
        reviews_mirror: MirrorParam,
        reviews_text: TextParam,
        reviews_recorder: RecorderParam,
    ) -> Events:
        from review_pipeline.derive import statements

        derive = partial(statements.person_mentions, reviews_home, reviews_mirror.warehouse, reviews_text)
        yield from _stored(reviews_recorder, tables.PERSON_MENTIONS, derive)

    @dg.asset(**layout.plain("arrow"), deps=reviews)
    @recorded
    def search_index(
        context: dg.AssetExecutionContext,
        reviews_home: HomeParam,
        reviews_mirror: MirrorParam,
        reviews_text: TextParam,
        reviews_recorder: RecorderParam,
    ) -> Events:
        """The meaning of every clause, kept ready so that a search is quick."""
        from review_pipeline.derive.search_index import open_index

        shown = reviews_recorder.directory.shown if reviews_text.is_scoring else ()
        count = sum(map(len, open_index(reviews_home, reviews_mirror.warehouse, reviews_text, shown).values()))
        yield reviews_recorder.done(f"{count:,} clauses can be searched.", clauses=count)

    @dg.asset(**layout.plain("onnx"), deps=layout.keys("reviews_local", "places"))
    @recorded
    def reply_checks(
        context: dg.AssetExecutionContext,
        reviews_home: HomeParam,
        reviews_mirror: MirrorParam,
        reviews_text: TextParam,
        reviews_recorder: RecorderParam,
    ) -> Events:
        """Where reviewers are patients, whether each sentence of your replies is personal, for the privacy list."""
        from review_pipeline.queries.inbox import read_public_replies

        count = read_public_replies(reviews_home, reviews_mirror, reviews_text)
        yield reviews_recorder.done(f"The language model has read {count:,} replies.", replies=count)

    return [themes, person_mentions, search_index, reply_checks]


def _stored(recorder: Recorder, table: Table, derive: Callable[[], Derived]) -> Events:
    try:
        found = derive()
    except UserError:
        # The table stays as it was. With no output at all, Dagster would skip the report and the messages.
        yield from recorder.output(None, table, table.frame())
        raise
    yield from recorder.output(found, table, found.rows)
