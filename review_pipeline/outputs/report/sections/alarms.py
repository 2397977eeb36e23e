"""An alarm's headline, cut so that each of its phrases leads to the reviews that it tells of."""

from review_pipeline.outputs.alarms import Headline
from review_pipeline.reviews.alarms.models import Grave


def title_pieces(headline: Headline) -> list[tuple[str, str, list[str]]]:
    """Each phrase, the title of its link, and its review ids. The grave reviews share the first phrase."""
    grave = [alarm.review.review_id for alarm in headline.alarms if isinstance(alarm, Grave)]
    behind = [("Raised an alarm by its words", grave)] if grave else []
    for alarm in headline.alarms:
        if not isinstance(alarm, Grave):
            counts = ((piece.title, list(piece.review_ids)) for piece in headline.pieces(alarm) if piece.title)
            behind.append(next(counts, ("", [])))
    return [(phrase, *found) for phrase, found in zip(headline.title.split("; "), behind, strict=True)]
