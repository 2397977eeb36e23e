"""Buying pulls, and loading the archive's into the warehouse."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from datetime import date

import dagster as dg
from pydantic import Field

from review_pipeline.archive.mirror import Mirror
from review_pipeline.archive.pulls import Holdings, read_holdings
from review_pipeline.archive.raw_rows import billed_count, row_from_answer
from review_pipeline.archive.replays import answer_of, history_of
from review_pipeline.defs.checks import PULLS_SUCCEEDED, PULLS_WERE_WHOLE
from review_pipeline.defs.layout import Layout
from review_pipeline.defs.partitions import partition_key
from review_pipeline.defs.recorder import Events, Figures, recorded
from review_pipeline.defs.resources import HomeParam, MirrorParam, OutscraperParam, RecorderParam
from review_pipeline.derive.windows import Window
from review_pipeline.home import Home
from review_pipeline.reviews.models import Answer
from review_pipeline.warehouse.schema import Slice
from review_pipeline.warehouse.tables import RAW_PULLS

_NETWORK_RETRIES, _NETWORK_PAUSE_SECONDS = 10, 120
_NOT_TRACKED = "It is not tracked. Add it with `review-pipeline add`, then run again."


class PullConfig(dg.Config):
    buy: bool = Field(default=True, description="Buy what the archive lacks for these weeks.")
    collect: bool = Field(default=True, description="Fetch results that an earlier run paid for.")


def pull_assets(layout: Layout) -> list[dg.AssetsDefinition]:
    description = (
        f"{RAW_PULLS.description} Materializing it buys what the archive lacks for these weeks, for tracked places "
        "only. It never deletes."
    )

    @dg.asset(
        **layout.weekly(RAW_PULLS, "python", description=description),
        deps=layout.keys("outscraper", "imported_files"),
    )
    @recorded
    def raw_pulls(
        context: dg.AssetExecutionContext,
        config: PullConfig,
        reviews_home: HomeParam,
        reviews_outscraper: OutscraperParam,
        reviews_mirror: MirrorParam,
        reviews_recorder: RecorderParam,
    ) -> Events:
        window, receipts = reviews_recorder.window, []
        if config.buy or config.collect:
            until = window.calendar.close_of(window.last_week)
            receipts = reviews_outscraper.pull(window.place_ids, until, buy=config.buy)
        is_unattended = "dagster/schedule_name" in context.run.tags and context.retry_number < _NETWORK_RETRIES
        if is_unattended and any(receipt.is_worth_retrying for receipt in receipts):
            raise dg.RetryRequested(_NETWORK_RETRIES, _NETWORK_PAUSE_SECONDS)
        held, new = _gather(reviews_mirror, window)
        errors = [(receipt.place_id, error) for receipt in receipts for error in receipt.errors]
        errors += ((p, _NOT_TRACKED) for p in held if not held[p].pulls and p not in reviews_home.settings.tracked)
        if len(dict(errors)) == len(held):
            label = reviews_recorder.directory.label
            raise dg.Failure("\n".join(f"{label(place_id)}: {why}" for place_id, why in errors), allow_retries=False)
        rows = RAW_PULLS.frame(map(row_from_answer, new))
        bought = _not_yet_recorded(context, window, held, new)
        yield from reviews_recorder.output(rows, RAW_PULLS, rows, _figures(reviews_home, window, held, new, bought))
        errors += ((place_id, str(damage)) for place_id in held for damage in held[place_id].damage)
        warnings = [(receipt.place_id, warning) for receipt in receipts for warning in receipt.warnings]
        yield from reviews_recorder.check({PULLS_SUCCEEDED: errors, PULLS_WERE_WHOLE: warnings})

    return [raw_pulls]


def _gather(mirror: Mirror, window: Window) -> tuple[dict[str, Holdings], list[Answer]]:
    """Each place's pulls, and those of them that the table lacks."""
    loaded = mirror.loaded_ids(Slice.of_places(window.place_ids))
    held = {place_id: read_holdings(mirror.archive, place_id) for place_id in window.place_ids}
    return held, [answer_of(pull) for p in held for pull in held[p].pulls if pull.pull_id not in loaded[p]]


def _not_yet_recorded(
    context: dg.AssetExecutionContext, window: Window, held: dict[str, Holdings], new: Sequence[Answer]
) -> list[Answer]:
    """A lost table is loaded again whole, but what its pulls cost is on record already."""
    recorded_at: defaultdict[str, float] = defaultdict(float)
    for place_id, count in Counter(answer.pull.place_id for answer in new).items():
        if count == len(held[place_id].pulls):
            weeks = window.calendar.weeks(window.calendar.first_week, window.open_week)
            keys = [partition_key(place_id, week) for week in weeks]
            earlier = dg.AssetRecordsFilter(context.asset_key, asset_partitions=keys)
            for record in context.instance.fetch_materializations(earlier, limit=1).records:
                recorded_at[place_id] = record.timestamp
    return [answer for answer in new if answer.pull.observed_at.timestamp() > recorded_at[answer.pull.place_id]]


def _figures(
    home: Home, window: Window, held: dict[str, Holdings], new: Sequence[Answer], bought: Sequence[Answer]
) -> Figures:
    """A pull counts once: in the week in which it was made, or the nearest of the run's."""

    def partition_of(answer: Answer) -> tuple[str, date]:
        return answer.pull.place_id, window.partition_of(window.calendar.week_of(answer.pull.observed_at))

    added, billed = Counter(map(partition_of, new)), Counter[tuple[str, date]]()
    for answer in bought:
        billed[partition_of(answer)] += billed_count(answer)
    dated = Counter(
        (place_id, window.partition_of(window.calendar.week_of(version.review.reviewed_at)))
        for place_id, holdings in held.items()
        for version in history_of(place_id, holdings.pulls).versions
        if window.holds(version.review.reviewed_at.replace(tzinfo=None))
    )
    return {
        each: {
            "reviews_in_week": dated[each],
            "pulls_added": added[each],
            "reviews_billed": billed[each],
            "cost_usd": round(float(billed[each] * home.settings.usd_per_review), 6),
        }
        for each in ((place_id, week) for place_id in window.place_ids for week in window.week_starts)
    }
