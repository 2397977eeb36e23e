"""The specific things that reviews keep saying of one place."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from review_pipeline.derive.theme_tables import theme_rows
from review_pipeline.outputs.report.records import PlaceRecords
from review_pipeline.outputs.report.sections.fixes import trend_after_fixes
from review_pipeline.text.latest_review import LatestReview
from review_pipeline.warehouse.tables import FIXES, THEMES

_READABLE_LENGTHS = range(20, 161)


@dataclass(frozen=True)
class ThemeCard:
    theme_id: str
    kind: str
    origin: str
    label: str
    remedy: str | None
    trend: str | None
    is_new: bool
    reviews: Sequence[LatestReview]  # The clearest first.
    quotes: Mapping[str, str]  # By review.

    @property
    def example(self) -> LatestReview:
        """Of the clearest third of the reviews, the newest whose quote has a readable length."""
        clear = self.reviews[: len(self.reviews) // 3 + 1]
        return max(clear, key=lambda each: (len(self.quotes[each.review_id]) in _READABLE_LENGTHS, each.reviewed_at))


def summarise_themes(records: PlaceRecords) -> list[ThemeCard] | None:
    """The place's themes. None if no review names any, since they may then not have been looked for yet.

    A report of a period ranks that period's own themes. Trends describe the whole history, so it shows none.
    """
    if not any(review.themes for review in records.current):
        return None
    current, is_whole = {review.review_id: review for review in records.current}, not records.period
    cards = []
    for row in sorted(
        records.rows(THEMES) if is_whole else theme_rows(records.current), key=lambda row: row["position"]
    ):
        quotes = {each["review_id"]: each["quote"] for each in json.loads(row["reviews"])}
        # The table can lag behind an edit until the round ends.
        said = [
            current[key]
            for key, quote in quotes.items()
            if key in current and quote in (current[key].review_text or "")
        ]
        if said:
            trend, is_new = (row["trend"], row["is_new"]) if is_whole else (None, False)
            if row["kind"] == "complaint":
                trend = trend_after_fixes(trend, said, records, row["theme_id"])
                is_new = is_new and all(fix["theme_id"] != row["theme_id"] for fix in records.rows(FIXES))
            named = row["theme_id"], row["kind"], row["origin"], row["label"], row["remedy"]
            cards.append(ThemeCard(*named, trend, is_new, said, quotes))
    return cards
