"""The derivations that follow `raw_pulls`, in the order of the graph. Each becomes an asset of the same name."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import pandas as pd

from review_pipeline.archive.raw_rows import PULL_COLUMNS
from review_pipeline.derive import review_tables, text_tables
from review_pipeline.derive.windows import Derived, Window
from review_pipeline.pipeline.workspace import Workspace
from review_pipeline.warehouse import tables
from review_pipeline.warehouse.schema import Table


@dataclass(frozen=True)
class Input:
    table: Table
    columns: Sequence[str]


@dataclass(frozen=True)
class Step:
    name: str
    reads: Input
    derive: Callable[[Workspace, Window, pd.DataFrame], Derived]
    writes: Table
    after: Sequence[str] = ()


PULLS = Input(tables.RAW_PULLS, PULL_COLUMNS)
TEXTS = Input(tables.PARSED_REVIEWS, text_tables.TEXT_COLUMNS)

STEPS = (
    Step("parsed_reviews", PULLS, review_tables.parsed_reviews, tables.PARSED_REVIEWS),
    Step("review_status", PULLS, review_tables.review_status, tables.REVIEW_STATUS),
    Step("review_events", PULLS, review_tables.review_events, tables.REVIEW_EVENTS),
    Step("place_snapshots", PULLS, review_tables.place_snapshots, tables.PLACE_SNAPSHOTS),
    # The view needs no refresh, but for the names, ratings and zones that it takes from `places`.
    Step("reviews_local", PULLS, review_tables.places, tables.PLACES, after=("parsed_reviews", "review_status")),
    Step("keyword_mentions", TEXTS, text_tables.keyword_mentions, tables.KEYWORD_MENTIONS),
    Step("review_sentiment", TEXTS, text_tables.review_sentiment, tables.REVIEW_SENTIMENT),
    Step("review_aspects", TEXTS, text_tables.review_aspects, tables.REVIEW_ASPECTS, after=("review_sentiment",)),
    Step(
        "mention_labels",
        TEXTS,
        text_tables.mention_labels,
        tables.KEYWORD_MENTIONS,
        after=("keyword_mentions", "review_aspects"),
    ),
)
