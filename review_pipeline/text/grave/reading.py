"""Which reviews speak of something grave."""

from collections.abc import Sequence

from review_pipeline.reviews.alarms.models import SeenReview, Topic
from review_pipeline.text.grave.words import find_by_words
from review_pipeline.text.reader import TextReader


def read_grave(reader: TextReader, reviews: Sequence[SeenReview]) -> dict[SeenReview, tuple[list[Topic], str]]:
    """The topics of each such review, and the first sentence that speaks of one."""
    grave = {}
    for review in reviews:
        texts = filter(None, (review.review_text, review.review_text_translated))
        if found := [each for text in texts for each in find_by_words(text, review.review_rating)]:
            grave[review] = [*dict.fromkeys(topic for topic, _ in found)], found[0][1]
    return grave
