"""Which reviews wait for the owner's reply, and how well replies keep up."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta
from statistics import median

from review_pipeline.queries.latest_reviews import LatestReview


@dataclass(frozen=True)
class Replies:
    queue: Sequence[LatestReview]  # Fewest stars first, then newest.
    critical_count: int
    outdated_count: int
    answered_count: int
    rate: float | None
    timed_count: int
    median_time: timedelta | None


def is_edited_since_reply(review: LatestReview) -> bool:
    return bool(review.owner_answer and review.owner_answered_at and review.owner_answered_at < review.reviewed_at)


def needs_reply(review: LatestReview) -> bool:
    return review.is_current and (not review.owner_answer or is_edited_since_reply(review))


def summarise_replies(reviews: Sequence[LatestReview]) -> Replies:
    """`reviews` are current, newest first."""
    queue = sorted(filter(needs_reply, reviews), key=lambda review: review.review_rating)
    answered = [review for review in reviews if review.owner_answer]
    # An edit moves a review's date past its reply, and such a pair says nothing of how long the reply took.
    waits = [
        (review.owner_answered_at - review.reviewed_at).total_seconds()
        for review in answered
        if review.owner_answered_at and not is_edited_since_reply(review)
    ]
    return Replies(
        queue=queue,
        critical_count=sum(review.review_rating <= 3 for review in queue),
        outdated_count=sum(map(is_edited_since_reply, queue)),
        answered_count=len(answered),
        rate=len(answered) / len(reviews) if reviews else None,
        timed_count=len(waits),
        median_time=timedelta(seconds=median(waits)) if waits else None,
    )
