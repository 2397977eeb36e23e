"""Buying pulls, and loading the archive's into the warehouse."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from datetime import date

import dagster as dg
from pydantic import Field

from review_pipeline.archive.mirror import Mirror
from review_pipeline.archive.pulls import Holdings
from review_pipeline.archive.raw_rows import billed_count, row_from_answer
from review_pipeline.archive.replays import answer_of, history_of, read_family
from review_pipeline.defs.checks import record_health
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
        rows, bought = RAW_PULLS.frame(map(row_from_answer, new)), _not_yet_recorded(context, window, held, new)
        yield from reviews_recorder.output(rows, RAW_PULLS, rows, _figures(reviews_home, window, held, bought, new))
        label = reviews_recorder.directory.label
        errors = [f"{label(receipt.place_id)}: {error}" for receipt in receipts for error in receipt.errors]
        offenders = record_health(reviews_home.settings, reviews_mirror.warehouse, reviews_recorder.health)
        yield from reviews_recorder.check(offenders, errors)

    return [raw_pulls]


def _gather(mirror: Mirror, window: Window) -> tuple[dict[str, Holdings], list[Answer]]:
    """Each place's pulls, and those of them that the table lacks."""
    held = {place_id: read_family(mirror.archive, place_id) for place_id in window.place_ids}
    pulls = [pull for holdings in held.values() for pull in holdings.pulls]
    loaded = mirror.loaded_ids(Slice.of_places({pull.place_id for pull in pulls}))
    return held, [answer_of(pull) for pull in pulls if pull.pull_id not in loaded[pull.place_id]]


def _not_yet_recorded(
    context: dg.AssetExecutionContext, window: Window, held: dict[str, Holdings], new: Sequence[Answer]
) -> list[Answer]:
    """A lost table is loaded again whole, but what its pulls cost is on record already."""
    recorded_at: defaultdict[str, float] = defaultdict(float)
    for place_id, count in Counter(answer.pull.place_id for answer in new).items():
        if place_id in held and count == len(held[place_id].pulls):
            weeks = window.calendar.weeks(window.calendar.first_week, window.open_week)
            keys = [partition_key(place_id, week) for week in weeks]
            earlier = dg.AssetRecordsFilter(context.asset_key, asset_partitions=keys)
            for record in context.instance.fetch_materializations(earlier, limit=1).records:
                recorded_at[place_id] = record.timestamp
    return [answer for answer in new if answer.pull.observed_at.timestamp() > recorded_at[answer.pull.place_id]]


def _figures(
    home: Home, window: Window, held: dict[str, Holdings], bought: Sequence[Answer], new: Sequence[Answer]
) -> Figures:
    """A pull counts once: in the week in which it was made, or the nearest that the run turns green."""
    histories = {place_id: history_of(place_id, holdings.pulls) for place_id, holdings in held.items()}
    covered = {place_id: window.covered_weeks(history.covered_spans) for place_id, history in histories.items()}

    def partition_of(answer: Answer) -> tuple[str, date]:
        week = window.partition_of(window.calendar.week_of(answer.pull.observed_at))
        shown = covered.get(answer.pull.place_id) or [week]
        return answer.pull.place_id, min(shown, key=lambda each: abs(each - week))

    added, billed = Counter(map(partition_of, new)), Counter[tuple[str, date]]()
    for answer in bought:
        billed[partition_of(answer)] += billed_count(answer)
    dated = Counter(
        (place_id, window.partition_of(window.calendar.week_of(version.review.reviewed_at)))
        for place_id, history in histories.items()
        for version in history.versions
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
