"""The table of reviews that `case` and `evidence` print."""

from collections.abc import Sequence
from zoneinfo import ZoneInfo

from review_pipeline.cli.terminal import print_table
from review_pipeline.reviews.cases.models import Item

_MOST_ROWS = 50


def print_reviews(items: Sequence[Item], zone: ZoneInfo, *, with_stage: bool = False) -> None:
    def row(item: Item) -> list[object]:
        review, at_google = item.review, item.held.status.status if item.held else "never seen"
        day = review.reviewed_at.astimezone(zone).date()
        return [review.review_id, review.author, review.stars, day, at_google, *[item.status] * with_stage]

    rows = [row(item) for item in items[:_MOST_ROWS]]
    rows += [[f"and {len(items) - _MOST_ROWS:,} more"]] if len(items) > _MOST_ROWS else []
    print_table(["Review", "Author", "Stars", "Written", "At Google", *["Status"] * with_stage], rows)
