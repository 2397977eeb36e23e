"""Asset checks. They read back what the run's places now hold, and name the offenders.

They are not partitioned: Dagster leaves partitioned checks "planned" for ever in ranged runs.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import dagster as dg

from review_pipeline.derive.windows import Window
from review_pipeline.pipeline.workspace import Workspace
from review_pipeline.reviews.presence.shortfall import falls_short
from review_pipeline.warehouse import tables
from review_pipeline.warehouse.schema import Slice, Table, to_rows

_OFFENDERS_SHOWN = 20


@dataclass(frozen=True)
class Check:
    name: str
    description: str
    find_offenders: Callable[[Workspace, Window], Sequence[str]]
    severity: dg.AssetCheckSeverity = dg.AssetCheckSeverity.ERROR

    def run(self, workspace: Workspace, window: Window) -> dg.AssetCheckResult:
        return check_result(self.name, self.find_offenders(workspace, window), self.severity)


def check_result(name: str, offenders: Sequence[str], severity: dg.AssetCheckSeverity) -> dg.AssetCheckResult:
    shown = list(offenders[:_OFFENDERS_SHOWN])
    metadata = {"offender_count": len(offenders), "offenders": dg.MetadataValue.json(shown)}
    return dg.AssetCheckResult(check_name=name, passed=not offenders, severity=severity, metadata=metadata)  # type: ignore[arg-type]


def checks_for(asset_name: str, table: Table) -> list[Check]:
    key = Check("key_is_unique", f"({', '.join(table.key)}) is never null or repeated.", partial(_bad_keys, table))
    return [key, *_PARTICULAR.get(asset_name, ())] if asset_name == table.name else []


def _bad_keys(table: Table, workspace: Workspace, window: Window) -> list[str]:
    keys = workspace.warehouse.read(table, Slice.of_places(window.place_ids), table.key)
    return [f"{table.name} has a bad key: {row}" for row in to_rows(keys[keys.duplicated() | keys.isna().any(axis=1)])]


def _bad_ratings(workspace: Workspace, window: Window) -> list[str]:
    where = Slice.of_places(window.place_ids)
    rows = to_rows(workspace.warehouse.read(tables.PARSED_REVIEWS, where, ["review_id", "review_rating"]))
    return [
        f"{row['review_id']} has {row['review_rating']} stars"
        for row in rows
        if row["review_rating"] not in range(1, 6)
    ]


def _incomplete_places(workspace: Workspace, window: Window) -> list[str]:
    columns = ["place_id", "observed_at", "live_count", "place_review_count"]
    snapshots = workspace.warehouse.read(tables.PLACE_SNAPSHOTS, Slice.of_places(window.place_ids), columns)
    latest = snapshots.dropna().sort_values(["observed_at", "live_count"]).drop_duplicates("place_id", keep="last")
    return [
        f"{row['place_id']}: we hold {row['live_count']:,} of the {total:,} reviews that Google counts."
        for row in to_rows(latest)
        if falls_short(row["live_count"], total := row["place_review_count"])
    ]


def _unscored_texts(workspace: Workspace, window: Window) -> list[str]:
    if not workspace.scorer:
        return []
    read, where = workspace.warehouse.read, window.slice(tables.PARSED_REVIEWS)
    texts = read(tables.PARSED_REVIEWS, where, ["place_id", "version_id", "review_text"]).dropna()
    scored = read(tables.REVIEW_SENTIMENT, where, ["version_id"])["version_id"]
    waiting = texts[~texts["version_id"].isin(scored)]["place_id"].value_counts()
    lines = [f"{place_id}: {count:,} texts are waiting for a score." for place_id, count in waiting.items()]
    return [*workspace.scorer.waiting_reasons(), *lines] if lines else []


WARN = dg.AssetCheckSeverity.WARN
_PARTICULAR = {
    "parsed_reviews": [Check("rating_in_range", "Every version has one to five stars.", _bad_ratings)],
    "place_snapshots": [
        Check("complete_against_google", "We hold nearly as many reviews as Google counts.", _incomplete_places, WARN)
    ],
    "review_sentiment": [Check("texts_are_scored", "No text is waiting or has failed.", _unscored_texts, WARN)],
}
