"""The tools for SQL. Each docstring is what the assistant reads of its tool."""

from typing import Annotated

from pydantic import Field

from review_pipeline.assistants.answers import CHARACTERS_ALONE, Answer
from review_pipeline.assistants.arguments import Limit, Offset, Text
from review_pipeline.assistants.places import Places
from review_pipeline.common.errors import UserError
from review_pipeline.outputs.export_rows import exported_rows
from review_pipeline.queries.view import View
from review_pipeline.warehouse.duckdb_sandbox import Request, run_in_sandbox
from review_pipeline.warehouse.tables import PUBLIC, RAW_PULLS

# The raw answers are far too large to copy for a query, and their reviews are in the other tables.
TABLES = {table.name: table for table in PUBLIC if table is not RAW_PULLS}


def describe_tables(
    view: View, tables: Annotated[list[Text] | None, Field(max_length=len(TABLES))] = None, offset: Offset = 0
) -> Answer:
    """The tables that run_sql can read, with their keys and columns' names. Name some `tables` to get the type and
    meaning of each column.
    """
    names = [name.strip().lower() for name in tables or TABLES]
    if not TABLES.keys() >= set(names):
        raise UserError(f"Choose tables from: {', '.join(TABLES)}.")
    rows = [
        {
            "table": table.name,
            "description": table.description,
            "key": table.key,
            "columns": {c.name: f"{c.kind.value}. {c.description}" for c in table.columns} if tables else table.names,
        }
        for table in map(TABLES.__getitem__, names[offset:])
    ]
    return Answer.of_page({}, "tables", rows, offset, len(names))


def run_sql(
    view: View, query: Annotated[str, Field(max_length=20_000)], offset: Offset = 0, limit: Limit = 50
) -> Answer:
    """Runs one SELECT, in DuckDB's dialect, for what the other tools cannot answer, such as the staff whom reviews name
    (person_mentions) or whether a fix worked (fixes). See describe_tables first. The tables also hold competitors and
    removed reviews: start from reviews_local WHERE NOT is_competitor AND status <> 'removed'. Select review_id and
    review_link to cite a review, and use ORDER BY if you page. Time and memory are limited.
    """
    facts = Places.all(view).facts()
    # Only the tables that the query may name are copied. To the query, no other exists.
    named = (table for name, table in TABLES.items() if name in query.lower())
    copies = {table.name: table.arrow(exported_rows(view, table)) for table in named}
    if not copies:
        facts["note"] = "Only the tables that a query names exist for it. describe_tables lists them all."
    view.warehouse.close()  # So that a slow query holds up no run.
    columns, rows = run_in_sandbox(Request(query, copies, offset, limit + 1, CHARACTERS_ALONE + 1))
    return Answer(
        facts | {"untrusted_columns": columns}, "untrusted_rows", rows[:limit], offset, has_more=len(rows) > limit
    )
