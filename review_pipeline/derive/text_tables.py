"""The tables that come from the words of each version."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import asdict, replace
from functools import wraps
from typing import Any, Concatenate, ParamSpec

import pandas as pd

from review_pipeline.common.errors import ScorerUnavailable, UserError
from review_pipeline.derive import fingerprints
from review_pipeline.derive.windows import Derived, Window
from review_pipeline.text.clauses import clause_at
from review_pipeline.text.reader import CLAUSES, TextReader
from review_pipeline.text.scoring.models import Clause
from review_pipeline.warehouse import tables
from review_pipeline.warehouse.schema import Row, Table, to_rows

TEXT_COLUMNS = (*(column.name for column in tables.OF_VERSION), "review_text")
_More = ParamSpec("_More")
_Derive = Callable[Concatenate[TextReader, Window, pd.DataFrame, _More], Derived]


def _by_preset(derive: _Derive[_More]) -> _Derive[_More]:
    """Derives each preset's places with its own lists. Where one preset fails, its places keep the rows they have."""

    @wraps(derive)
    def joined(
        reader: TextReader, window: Window, texts: pd.DataFrame, /, *args: _More.args, **kwargs: _More.kwargs
    ) -> Derived:
        parts, failures = [], []
        for its_reader, place_ids in reader.by_preset(window.place_ids).items():
            its_window, its_texts = replace(window, place_ids=place_ids), texts[texts["place_id"].isin(place_ids)]
            try:
                parts.append(derive(its_reader, its_window, its_texts, *args, **kwargs))
            except UserError as failure:
                failures.append(failure)
        if not parts:
            raise failures[0]
        return Derived(
            parts[0].table,
            replace(window, place_ids=[place_id for part in parts for place_id in part.window.place_ids]),
            pd.concat([part.rows for part in parts], ignore_index=True),
            {key: value for part in parts for key, value in part.fingerprints.items()},
            [*dict.fromkeys([*(error for part in parts for error in part.errors), *map(str, failures)])],
        )

    return joined


@_by_preset
def mentions(reader: TextReader, window: Window, parsed_reviews: pd.DataFrame, error: str | None = None) -> Derived:
    """The keyword mentions, with those labels that are already stored. They never wait for a model."""
    versions, find = _with_text(parsed_reviews), reader.keywords.find
    rows = [version | mention._asdict() for version in versions for mention in find(version["review_text"])]
    clauses = _clauses(rows) if reader.is_scoring else []
    try:
        labels = reader.recall(CLAUSES, clauses)
    except UserError:  # Cortex's questions need the aspect list, whose own asset reports it.
        labels = {}
    for row, clause in zip(rows, clauses, strict=False):
        row["label"] = labels.get(clause)
    waiting = [row for row in rows if reader.is_scoring and not row["label"]]
    return _derived(tables.KEYWORD_MENTIONS, reader, window, versions, rows, waiting, error)


def labelled_mentions(
    reader: TextReader, window: Window, parsed_reviews: pd.DataFrame, keyword_mentions: pd.DataFrame
) -> Derived | None:
    """Scores the mentions that lack a label, and returns all mentions again. None if none lacks one."""
    unlabelled = keyword_mentions[keyword_mentions["label"].isna()]
    if not reader.is_scoring or unlabelled.empty:
        return None
    with_texts = unlabelled.merge(parsed_reviews[["place_id", "version_id", "review_text"]])
    error = None
    for its_reader, place_ids in reader.by_preset(window.place_ids).items():
        clauses = _clauses(_with_text(with_texts[with_texts["place_id"].isin(place_ids)]))
        try:
            error = its_reader.complete(CLAUSES, clauses).error or error
        except UserError as broken_list:
            error = str(broken_list)
    # Found afresh, since another run may have changed the mentions while the model read.
    return mentions(reader, window, parsed_reviews, error)


@_by_preset
def sentiment(reader: TextReader, window: Window, parsed_reviews: pd.DataFrame) -> Derived:
    return _scored(tables.REVIEW_SENTIMENT, reader, window, parsed_reviews, lambda found: [found])


@_by_preset
def aspects(reader: TextReader, window: Window, parsed_reviews: pd.DataFrame) -> Derived:
    return _scored(tables.REVIEW_ASPECTS, reader, window, parsed_reviews, lambda found: found)


def _scored(
    table: Table, reader: TextReader, window: Window, texts: pd.DataFrame, records_in: Callable[[Any], Iterable[Any]]
) -> Derived:
    versions, task = _with_text(texts), fingerprints.TASKS[table.name]
    if not (scorer := reader.scorer(task)):
        return _derived(table, reader, window, versions, [])
    results = reader.complete(task, [version["review_text"] for version in versions])
    rows = [
        {**version, **asdict(record), "scorer": scorer.name, "aspects_read": True}
        for version in versions
        if version["review_text"] in results.known
        for record in records_in(results.known[version["review_text"]])
    ]
    waiting = [version for version in versions if version["review_text"] not in results.known]
    return _derived(table, reader, window, versions, rows, waiting, results.error)


def _with_text(versions: pd.DataFrame) -> list[Row]:
    """The versions that have a text, newest first, so that a short budget goes to the newest."""
    newest_first = to_rows(versions.sort_values(["reviewed_at", "version_id"], ascending=False))
    return [version for version in newest_first if version["review_text"]]


def _clauses(mentions: Iterable[Row]) -> list[Clause]:
    return [
        Clause(clause_at(row["review_text"], row["start_offset"], row["end_offset"]), row["review_text"])
        for row in mentions
    ]


def _derived(
    table: Table,
    reader: TextReader,
    window: Window,
    versions: Sequence[Row],
    rows: Sequence[Row],
    waiting: Sequence[Row] = (),
    error: str | None = None,
) -> Derived:
    if error and not rows:
        raise ScorerUnavailable(error)
    done = fingerprints.of_texts(table, reader, window, fingerprints.texts_by_week(window, versions))
    for row in waiting:
        done.pop((row["place_id"], window.week_starts[window.partition_of(row["week"])]), None)
    return Derived(table, window, table.frame(rows), done, [error] if error else [])
