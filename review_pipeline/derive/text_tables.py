"""The tables that come from the words of each version."""

from collections.abc import Iterable, Sequence
from dataclasses import asdict, replace

import pandas as pd

from review_pipeline.derive.windows import Derived, Fingerprints, Window, dated
from review_pipeline.errors import ScorerUnavailable
from review_pipeline.pipeline.workspace import Workspace
from review_pipeline.text.clauses import clause_at
from review_pipeline.text.scoring import cache
from review_pipeline.text.scoring.models import Clause, Task
from review_pipeline.warehouse import tables
from review_pipeline.warehouse.schema import Row, Table, to_rows

_VERSION_COLUMNS = [column.name for column in tables.OF_VERSION]
TEXT_COLUMNS = (*_VERSION_COLUMNS, "review_text")
_TASKS: dict[str, Task] = {
    tables.KEYWORD_MENTIONS.name: "clauses",
    tables.REVIEW_SENTIMENT.name: "sentiment",
    tables.REVIEW_ASPECTS.name: "aspects",
}


def keyword_mentions(workspace: Workspace, window: Window, parsed_reviews: pd.DataFrame) -> Derived:
    """With the labels that are known already: mentions never wait for a model."""
    return _mentions(workspace, window, parsed_reviews, may_score=False)


def mention_labels(workspace: Workspace, window: Window, parsed_reviews: pd.DataFrame) -> Derived:
    if not workspace.scorer:  # Then `keyword_mentions` has written all there is, and no place needs writing again.
        return Derived(tables.KEYWORD_MENTIONS, replace(window, place_ids=()), tables.KEYWORD_MENTIONS.frame(), {})
    return _mentions(workspace, window, parsed_reviews, may_score=True)


def review_sentiment(workspace: Workspace, window: Window, parsed_reviews: pd.DataFrame) -> Derived:
    table, versions = tables.REVIEW_SENTIMENT, _with_text(window, parsed_reviews)
    if not (scorer := workspace.scorer):
        return _derived(workspace, window, table, versions, [])
    results = cache.SENTIMENT.complete(workspace, scorer, [version["review_text"] for version in versions])
    rows = [
        {**version, **asdict(sentiment), "scorer": scorer.name}
        for version in versions
        if (sentiment := results.known.get(version["review_text"]))
    ]
    waiting = [version for version in versions if version["review_text"] not in results.known]
    return _derived(workspace, window, table, versions, rows, waiting, results.error)


def review_aspects(workspace: Workspace, window: Window, parsed_reviews: pd.DataFrame) -> Derived:
    table, versions = tables.REVIEW_ASPECTS, _with_text(window, parsed_reviews)
    if not (scorer := workspace.scorer):
        return _derived(workspace, window, table, versions, [])
    results = cache.ASPECTS.complete(workspace, scorer, [version["review_text"] for version in versions])
    rows = [
        {**version, **asdict(opinion), "scorer": scorer.name}
        for version in versions
        for opinion in results.known.get(version["review_text"], ())
    ]
    waiting = [version for version in versions if version["review_text"] not in results.known]
    return _derived(workspace, window, table, versions, rows, waiting, results.error)


def text_fingerprints(workspace: Workspace, window: Window, table: Table, versions: Iterable[Row]) -> Fingerprints:
    scorer_key = workspace.scorer and workspace.scorer.cache_key(_TASKS[table.name])
    keywords_key = workspace.keywords.fingerprint if table is tables.KEYWORD_MENTIONS else None
    with_text = (version for version in versions if version["review_text"])
    return window.fingerprints(with_text, ("version_id", "review_id", "review_text"), scorer_key, keywords_key)


def _mentions(workspace: Workspace, window: Window, parsed_reviews: pd.DataFrame, *, may_score: bool) -> Derived:
    table, versions = tables.KEYWORD_MENTIONS, _with_text(window, parsed_reviews)
    find = workspace.keywords.find
    rows = [version | mention._asdict() for version in versions for mention in find(version["review_text"])]
    if not (scorer := workspace.scorer):
        return _derived(workspace, window, table, versions, rows)
    clauses = [
        Clause(clause_at(row["review_text"], row["start_offset"], row["end_offset"]), row["review_text"])
        for row in rows
    ]
    if may_score:
        results = cache.CLAUSES.complete(workspace, scorer, clauses)
    else:
        results = cache.Results(cache.CLAUSES.recall(workspace, scorer, clauses))
    for row, clause in zip(rows, clauses, strict=True):
        row["label"] = results.known.get(clause)
    return _derived(workspace, window, table, versions, rows, [row for row in rows if not row["label"]], results.error)


def _with_text(window: Window, parsed_reviews: pd.DataFrame) -> list[Row]:
    """Newest first, which is the order in which a budget should be spent."""
    versions = to_rows(parsed_reviews.sort_values(["reviewed_at", "version_id"], ascending=False))
    return [version for version in versions if version["review_text"] and window.holds(version["reviewed_at"])]


def _derived(
    workspace: Workspace,
    window: Window,
    table: Table,
    versions: Sequence[Row],
    rows: Sequence[Row],
    waiting: Sequence[Row] = (),
    error: str | None = None,
) -> Derived:
    if error and not rows:
        raise ScorerUnavailable(error)
    fingerprints = text_fingerprints(workspace, window, table, versions)
    for row in waiting:
        fingerprints.pop((row["place_id"], window.week_starts[window.partition_of(row["week"])]), None)
    return Derived(table, window, table.frame(rows), fingerprints, error, dated(rows))
