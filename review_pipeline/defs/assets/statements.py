"""The assets that come from the clauses of each place's reviews. Each redoes only the places that changed."""

import dagster as dg

from review_pipeline.archive.user_actions import UserActions
from review_pipeline.defs.layout import Layout
from review_pipeline.defs.recorder import Events, Recorder, recorded
from review_pipeline.warehouse import tables

# The report reads these tables but does not depend on them, or a missing model or a bad people.csv would stop it: under
# any executor, a step that fails without output skips those that depend on it. So they run first.
MAY_FAIL = (tables.THEME_MENTIONS.name, tables.THEMES.name, tables.FIXES.name, tables.PERSON_MENTIONS.name)
_FIRST = {"dagster/priority": "1"}


def statement_assets(layout: Layout) -> list[dg.AssetsDefinition]:
    reviews = layout.keys("reviews_local", "places", "review_aspects")

    @dg.asset(
        **layout.table(tables.THEME_MENTIONS, "onnx"), deps=[*reviews, layout.key("user_actions")], op_tags=_FIRST
    )
    @recorded
    def theme_mentions(run: Recorder) -> Events:
        from review_pipeline.derive import theme_tables

        run.restore_user_actions()
        yield from run.store(theme_tables.theme_mentions(run.home, run.mirror, run.reader), **run.scorer_note)

    @dg.asset(
        **layout.table(tables.THEMES, "python"), deps=layout.keys("theme_mentions", "review_triage"), op_tags=_FIRST
    )
    @recorded
    def themes(run: Recorder) -> Events:
        from review_pipeline.derive import theme_tables

        yield from run.store(theme_tables.themes(run.home, run.warehouse), **run.scorer_note)

    @dg.asset(
        **layout.table(tables.FIXES, "python"),
        deps=layout.keys("theme_mentions", "review_triage", "user_actions"),
        op_tags=_FIRST,
    )
    @recorded
    def fixes(run: Recorder) -> Events:
        from review_pipeline.derive import fix_table

        run.restore_user_actions()
        yield from run.store(fix_table.fixes(run.home, run.warehouse, UserActions(run.mirror.archive)))

    @dg.asset(
        **layout.table(tables.PERSON_MENTIONS, "onnx"), deps=[*reviews, layout.key("people_list")], op_tags=_FIRST
    )
    @recorded
    def person_mentions(run: Recorder) -> Events:
        from review_pipeline.derive import statements

        yield from run.store(statements.person_mentions(run.home, run.warehouse, run.reader), **run.scorer_note)

    @dg.asset(**layout.plain("arrow"), deps=reviews)
    @recorded
    def search_index(run: Recorder) -> Events:
        """The meaning of every clause, cached so that a search is quick."""
        from review_pipeline.derive.search_index import open_index

        shown = run.directory.shown if run.reader.is_scoring else ()
        count = sum(map(len, open_index(run.home, run.warehouse, run.reader, shown).values()))
        yield run.done(f"{count:,} clauses can be searched.", clauses=count)

    return [theme_mentions, themes, fixes, person_mentions, search_index]
