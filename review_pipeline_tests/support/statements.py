"""Reviews read by the real models, with no warehouse."""

from datetime import datetime, timedelta
from functools import cache
from types import SimpleNamespace

from review_pipeline.text.catalogue.themes import find_mentions
from review_pipeline.text.language import detect_language
from review_pipeline.text.scoring.local.scorer import LocalScorer
from review_pipeline.text.statements import statements_of
from review_pipeline.text.theme_ranking import rank_themes


@cache
def _passages(text):
    return LocalScorer(()).read_passages([text])[text]


def said(texts, removed=(), days_apart=7, stars=3, author="A reviewer"):
    """The texts as reviews "0", "1" and so on, oldest first."""
    reviews = [
        SimpleNamespace(
            review_id=str(number),
            reviewed_at=datetime(2025, 1, 1) + timedelta(days=days_apart * number),
            review_text=text,
            review_rating=stars,
            author_title=author,
            language=detect_language(text),
            is_current=number not in removed,
        )
        for number, text in enumerate(texts)
    ]
    return statements_of(reviews, lambda texts: {text: _passages(text) for text in texts})


def find_themes(statements, preset, own=(), excluded=()):
    """Matches and ranks in one step, where the graph stores the mentions in between."""
    reviewed_at = {each.review.review_id: each.review.reviewed_at for each in statements if each.review.is_current}
    return rank_themes(find_mentions(statements, preset, own, excluded), [*reviewed_at.values()])
