"""A hash of what each slice is derived from. The assets store it, and the catch-up compares it with today's."""

import hashlib
from collections import defaultdict
from collections.abc import Collection, Iterable
from datetime import date, datetime
from typing import Any

from review_pipeline.derive.windows import Fingerprints, Window
from review_pipeline.errors import UserError
from review_pipeline.settings import Settings
from review_pipeline.text.reader import ASPECTS, CLAUSES, SENTIMENT, CachedTask, TextReader
from review_pipeline.warehouse import tables
from review_pipeline.warehouse.schema import Row, Table

# Raise this when a change to parsing, history or matching should derive users' tables again.
LOGIC_VERSION = 2
WHOLE_PLACE = datetime(1970, 1, 1)
TASKS: dict[str, CachedTask[Any, Any]] = {
    tables.KEYWORD_MENTIONS.name: CLAUSES,
    tables.REVIEW_SENTIMENT.name: SENTIMENT,
    tables.REVIEW_ASPECTS.name: ASPECTS,
}


def fingerprint(*inputs: object) -> str:
    return hashlib.sha256(repr(inputs).encode()).hexdigest()[:24]


# No setting can change an empty week, so a new keyword list leaves those alone.
EMPTY_WEEK = fingerprint()


def code_version(table: Table) -> str:
    """Changes with the logic and with the table's declaration."""
    return f"{LOGIC_VERSION}.{fingerprint(table.key, [(c.name, c.kind.value) for c in table.columns])[:6]}"


def of_pulls(
    table: Table, place_id: str, pull_ids: Collection[str], settings: Settings | None, once_listed: Collection[str] = ()
) -> Fingerprints:
    """For a table that holds a place whole."""
    chosen: object = ()
    if settings and table is tables.PLACES:
        is_listed = bool(settings.entry_of(place_id)) or place_id in once_listed
        chosen = settings.timezone, settings.inputs_of(place_id), is_listed
    return {(place_id, WHOLE_PLACE): fingerprint(code_version(table), sorted(pull_ids), chosen)}


def of_versions(window: Window, versions: Iterable[Row]) -> Fingerprints:
    return _by_week(window, versions, tables.PARSED_REVIEWS.names, code_version(tables.PARSED_REVIEWS))


def of_texts(table: Table, reader: TextReader, window: Window, versions: Iterable[Row]) -> Fingerprints:
    try:
        keywords_key = reader.keywords.fingerprint if table is tables.KEYWORD_MENTIONS else None
        method: object = (code_version(table), reader.cache_key(TASKS[table.name]), keywords_key)
    except UserError as broken_list:
        method = str(broken_list)  # Its asset reports it, and the others go on.
    with_text = (version for version in versions if version["review_text"])
    return _by_week(window, with_text, ("version_id", "review_id", "review_text"), method)


def _by_week(window: Window, versions: Iterable[Row], columns: Collection[str], method: object) -> Fingerprints:
    groups: dict[tuple[str, date], list[str]] = defaultdict(list)
    for row in versions:
        groups[row["place_id"], window.partition_of(row["week"])].append(repr([row[name] for name in columns]))
    return {
        (place_id, start): fingerprint(sorted(rows), method) if (rows := groups.get((place_id, week))) else EMPTY_WEEK
        for place_id in window.place_ids
        for week, start in window.week_starts.items()
    }
