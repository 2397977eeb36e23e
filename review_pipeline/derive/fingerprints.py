"""The rule for what is stale: a slice of a table is stale when the fingerprint stored with it differs from today's.

A fingerprint is a hash of the slice's inputs and of `code_version`. A model's result for a text is no slice:
it is stored under the model and the question, so a table can be derived again without scoring or paying again.
"""

import hashlib
from collections import defaultdict
from collections.abc import Collection, Iterable
from datetime import date, datetime
from operator import itemgetter
from typing import Any

from review_pipeline.common.errors import UserError
from review_pipeline.config.settings import Settings
from review_pipeline.derive.windows import Fingerprints, Window
from review_pipeline.reviews.versions import Version
from review_pipeline.text.reader import ASPECTS, CLAUSES, SENTIMENT, CachedTask, TextReader
from review_pipeline.warehouse import tables
from review_pipeline.warehouse.schema import Row, Table

# Raise this when the same inputs would give other rows in any table. derive/test_golden.py fails until you do.
LOGIC_VERSION = 5
WHOLE_PLACE = datetime(1970, 1, 1)
TASKS: dict[str, CachedTask[Any, Any]] = {
    tables.KEYWORD_MENTIONS.name: CLAUSES,
    tables.REVIEW_SENTIMENT.name: SENTIMENT,
    tables.REVIEW_ASPECTS.name: ASPECTS,
}
Digests = dict[tuple[str, date], str]  # A hash of what each place and week holds. Empty weeks are left out.
_text_of = itemgetter("version_id", "review_id", "review_text")


def fingerprint(*inputs: object) -> str:
    return _digest(repr(inputs))


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:24]


# An empty week's fingerprint depends on no setting, so a new keyword list leaves those alone.
EMPTY_WEEK = fingerprint()


def code_version(table: Table) -> str:
    """The table's version, which changes with the logic and with the table's declaration."""
    return f"{LOGIC_VERSION}.{fingerprint(table.key, [(c.name, c.kind.value) for c in table.columns])[:6]}"


def of_pulls(
    table: Table, place_id: str, pull_ids: Collection[str], settings: Settings | None, once_listed: Collection[str] = ()
) -> Fingerprints:
    """One place's fingerprint in a table that holds it whole: from its pulls, and for `places` its settings."""
    chosen: object = ()
    if settings and table is tables.PLACES:
        is_listed = bool(settings.entry_of(place_id)) or place_id in once_listed
        chosen = settings.timezone, settings.inputs_of(place_id), is_listed
    return {(place_id, WHOLE_PLACE): fingerprint(code_version(table), sorted(pull_ids), chosen)}


def of_versions(window: Window, place_id: str, versions: Iterable[Version]) -> Fingerprints:
    """One place's weekly fingerprints in parsed_reviews. It hashes the versions, since rows are slower to make."""
    entries = (
        (place_id, (week := window.calendar.week_of(each.review.reviewed_at)), (week, *_values_of(each)))
        for each in versions
    )
    return _stamped(_by_week(window, entries), window, [place_id], code_version(tables.PARSED_REVIEWS))


def texts_by_week(window: Window, versions: Iterable[Row]) -> Digests:
    with_text = (row for row in versions if row["review_text"])
    return _by_week(window, ((row["place_id"], row["week"], _text_of(row)) for row in with_text))


def of_texts(table: Table, reader: TextReader, window: Window, texts: Digests) -> Fingerprints:
    try:
        keywords_key = reader.keywords.fingerprint if table is tables.KEYWORD_MENTIONS else None
        method: object = (code_version(table), reader.cache_key(TASKS[table.name]), keywords_key)
    except UserError as broken_list:
        method = str(broken_list)  # Its asset reports it, and the others go on.
    return _stamped(texts, window, window.place_ids, method)


def _values_of(version: Version) -> tuple[object, ...]:
    return version.version_id, version.review_id, version.version_number, *version.review.values


def _by_week(window: Window, entries: Iterable[tuple[str, date, object]]) -> Digests:
    groups: dict[tuple[str, date], list[str]] = defaultdict(list)
    for place_id, week, entry in entries:
        groups[place_id, window.partition_of(week)].append(repr(entry))
    return {key: _digest("".join(sorted(group))) for key, group in groups.items()}


def _stamped(digests: Digests, window: Window, place_ids: Iterable[str], method: object) -> Fingerprints:
    how = repr(method)
    return {
        (place_id, start): _digest(what + how) if (what := digests.get((place_id, week))) else EMPTY_WEEK
        for place_id in place_ids
        for week, start in window.week_starts.items()
    }
