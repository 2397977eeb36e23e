"""A few rows of each table for the UI, and the query that gives more.

They hold no reviewer's name, words or ids, since an erasure cannot reach another team's instance.
"""

from collections.abc import Mapping, Sequence

import dagster as dg
import pandas as pd

from review_pipeline.warehouse.schema import Table, to_rows

SAMPLE_ROWS = 5
_CELL_CHARS = 160
_TELLING = {
    "raw_pulls": "observed_at source outcome reason review_count billed_count",
    "parsed_reviews": "reviewed_at review_rating version_number",
    "reviews_local": "reviewed_at place_name review_rating status",
    "places": "last_pulled_at place_name place_rating place_review_count",
    "review_status": "last_seen_at status",
    "review_events": "observed_at kind",
    "place_snapshots": "observed_at place_name place_review_count live_count fault",
    "keyword_mentions": "reviewed_at keyword label",
    "review_sentiment": "reviewed_at label score language",
    "review_aspects": "reviewed_at aspect label",
    "place_insights": "review_count kind aspect",
    "theme_mentions": "reviewed_at kind theme_id",
    "themes": "review_count kind problem",
    "person_mentions": "reviewed_at label",
    "place_health": "state since problem",
    "place_groups": "group_name",
    "place_competitors": "competitor_of",
    "place_months": "month review_count average_rating is_complete",
    "cases": "opened_at kind status",
    "key_phrases": "review_count is_suggested",
    "alarms": "raised_at kind handled_at",
    "review_triage": "reviewed_at review_rating kind needs_reply",
    "reply_checks": "reviewed_at finding is_cleared",
}


def sample_query(table: Table) -> str:
    columns = _columns(table)
    return f"SELECT {', '.join(columns)} FROM {table.name} ORDER BY {columns[1]} DESC LIMIT {SAMPLE_ROWS}"


def sample_of(table: Table, rows: pd.DataFrame) -> dg.TableMetadataValue:
    columns = _columns(table)
    return as_table(to_rows(rows[columns].sort_values(columns[1], ascending=False).head(SAMPLE_ROWS)), columns)


def as_table(
    rows: Sequence[Mapping[str, object]], columns: list[str], cell_chars: int = _CELL_CHARS
) -> dg.TableMetadataValue:
    """Rows as table metadata. Markdown is avoided, since a review could hold a link or a picture."""
    records = [
        dg.TableRecord({name: "" if row[name] is None else str(row[name])[:cell_chars] for name in columns})
        for row in rows
    ]
    return dg.MetadataValue.table(records, dg.TableSchema([dg.TableColumn(name) for name in columns]))


def _columns(table: Table) -> list[str]:
    """The columns that a sample shows. It is sorted by the second."""
    return ["place_id", *_TELLING.get(table.name, " ".join(table.names[1:5])).split()]
