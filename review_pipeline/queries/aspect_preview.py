"""What an aspect would match among the reader's own reviews, before it is saved."""

from datetime import datetime
from typing import NamedTuple

from review_pipeline.config.presets import Preset
from review_pipeline.queries.view import View
from review_pipeline.text.reader import PASSAGES
from review_pipeline.text.scoring.models import Aspect, Label
from review_pipeline.warehouse.rows import marks

_MAX_REVIEWS = 1000
_NEWEST = f"""
SELECT place_id, reviewed_at_local, review_text FROM reviews_local
WHERE status <> 'removed' AND review_text IS NOT NULL AND place_id IN ({{places}})
ORDER BY reviewed_at DESC, review_id LIMIT {_MAX_REVIEWS + 1}"""


class Match(NamedTuple):
    place_name: str
    reviewed_at_local: datetime
    label: Label
    quote: str | None


class AspectPreview(NamedTuple):
    matches: list[Match]  # Newest first.
    read_count: int
    is_cut: bool  # Whether there are more reviews than were tried.


def preview_aspect(view: View, aspect: Aspect, preset: Preset) -> AspectPreview:
    """Tries the aspect on a preset's newest reviews whose clauses are stored. It stores and buys nothing."""
    from review_pipeline.text.scoring.local.aspects import AspectReader  # Slow to import.

    own = [each for each in view.directory.own_listings if view.home.settings.preset_of(each) == preset]
    rows = view.warehouse.select(_NEWEST.format(places=marks(own)), own) if own else []
    stored = view.reader.recall(PASSAGES, [row["review_text"] for row in rows[:_MAX_REVIEWS]])
    read = [row for row in rows[:_MAX_REVIEWS] if row["review_text"] in stored]
    reader = AspectReader([aspect], view.reader.meanings) if stored else None
    opinions = {text: reader.read(text, passages) for text, passages in stored.items() if reader}
    matches = [
        Match(view.directory.name(row["place_id"]), row["reviewed_at_local"], opinion.label, opinion.quote)
        for row in read
        for opinion in opinions[row["review_text"]]
    ]
    return AspectPreview(matches, len(read), len(rows) > len(read))
