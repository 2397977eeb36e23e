"""Which reviews wait for the owner's reply, and which the owner has set aside."""

from collections import defaultdict
from collections.abc import Iterable
from datetime import UTC, datetime, timedelta

from review_pipeline.archive.acts import Acts
from review_pipeline.archive.store import Archive
from review_pipeline.queries.latest_reviews import LatestReview
from review_pipeline.reviews.acts import ActKind
from review_pipeline.reviews.cited import Cited
from review_pipeline.reviews.models import Review
from review_pipeline.reviews.versions import Wording, plain_words

_FRESH, _OLD = timedelta(days=30), timedelta(days=365)


def is_edited_since_reply(review: LatestReview) -> bool:
    return bool(review.owner_answer and review.owner_answered_at and review.owner_answered_at < review.reviewed_at)


def lacks_reply(review: LatestReview) -> bool:
    return review.is_current and (not review.owner_answer or is_edited_since_reply(review))


def needs_reply(review: LatestReview) -> bool:
    """Call `mark_dismissed` first."""
    return lacks_reply(review) and not review.is_dismissed


def is_critical(review: LatestReview) -> bool:
    return review.review_rating <= 3 or review.label == "negative"


def urgency(review: LatestReview, now: datetime) -> tuple[object, ...]:
    """Sorts the last year before older ones; within each, complaints, then the last month, then the fewest stars."""
    age = now - review.reviewed_at.replace(tzinfo=UTC)
    return age > _OLD, not is_critical(review), age > _FRESH, review.review_rating, not review.review_text, age


def cite(review: LatestReview) -> Cited:
    at = review.reviewed_at.replace(tzinfo=UTC)
    return Cited(review.review_id, at, review.review_rating, review.author_title, review.review_text)


def mark_dismissed(archive: Archive, place_id: str, reviews: Iterable[LatestReview], acts: Acts | None = None) -> None:
    """A dismissal is of the stars and words that the owner saw, so an edit brings the review back."""
    said: defaultdict[object, list[tuple[int, Cited, bool]]] = defaultdict(list)
    for number, act in enumerate((acts or Acts(archive)).of(place_id, ActKind.DISMISSAL)):
        for seen in map(Cited.from_json, act.facts["reviews"]):
            for key in _keys(seen):
                said[key].append((number, seen, act.facts["is_dismissed"]))
    for review in reviews if said else ():
        now = cite(review)
        about = [each for key in _keys(now) for each in said.get(key, ()) if _is_unchanged(each[1], review)]
        review.is_dismissed = bool(about) and max(about, key=lambda each: each[0])[2]


def _keys(review: Cited) -> list[object]:
    """A better source or a merge can give a review another id."""
    return [review.review_id, (review.reviewed_at, review.author, plain_words(review.text))]


def _is_unchanged(seen: Cited, review: LatestReview) -> bool:
    at, stars, text = review.reviewed_at.replace(tzinfo=UTC), review.review_rating, review.review_text
    # Sources switch between a review's first and last time, which is no edit.
    if (seen.stars, seen.text) == (stars, text):
        return True
    now = Review(at, stars, review_text=text, review_text_translated=review.review_text_translated)
    return Wording("", seen.reviewed_at, seen.stars, seen.text, None).matches(now)
