"""Whether a review waits for the owner's reply, and what the owner has set aside."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from datetime import UTC, datetime, timedelta
from statistics import median

from review_pipeline.archive.user_actions import UserActions
from review_pipeline.common.hashing import short_hash
from review_pipeline.reviews.alarms.models import LOW_STARS, SeenReview
from review_pipeline.reviews.cited import Cited
from review_pipeline.reviews.erasure.tombstones import is_erased
from review_pipeline.reviews.models import Review
from review_pipeline.reviews.user_actions import ActionKind, UserAction
from review_pipeline.reviews.versions import Wording, plain_words
from review_pipeline.text.latest_review import LatestReview

# Which rows of `review_triage` are complaints to answer, for the inbox's order and the list of what is open.
IS_COMPLAINT = (
    f"(kind IN ('grave', 'complaint') OR review_rating <= {LOW_STARS} OR (kind = 'mixed' AND review_rating = 3))"
)


def is_edited_since_reply(review: LatestReview) -> bool:
    return review.is_reply_outdated or _is_dated_after_reply(review)


def _is_dated_after_reply(review: LatestReview) -> bool:
    return bool(review.owner_answer and review.owner_answered_at and review.owner_answered_at < review.reviewed_at)


def with_dated_reply(reviews: Iterable[LatestReview]) -> list[LatestReview]:
    """The reviews whose reply time is known. An edit moves a review's date past its reply, which hides it."""
    return [
        each for each in reviews if each.owner_answer and each.owner_answered_at and not _is_dated_after_reply(each)
    ]


def median_reply_time(reviews: Iterable[LatestReview]) -> timedelta | None:
    dated = with_dated_reply(reviews)
    waits = [(each.owner_answered_at - each.reviewed_at).total_seconds() for each in dated if each.owner_answered_at]
    return timedelta(seconds=median(waits)) if waits else None


def lacks_reply(review: LatestReview) -> bool:
    """The rule behind `review_triage.needs_reply`. After changing it, raise LOGIC_VERSION."""
    is_unanswered = not review.owner_answer or is_edited_since_reply(review)
    return review.is_current and is_unanswered and not (is_erased(review.author_title) and not review.review_text)


def needs_reply(review: LatestReview) -> bool:
    """Whether it lacks a reply and is not dismissed. One that review_triage lacks as yet counts as not dismissed."""
    return lacks_reply(review) and not review.is_dismissed


def action_ids(actions: UserActions, kind: ActionKind) -> dict[str, object]:
    """Each place's action ids of this kind, for noticing which places have new ones."""
    return {key: [action.action_id for action in actions.of(key, kind)] for key in actions.places_with(kind)}


def clearances(actions: UserActions, place_id: str) -> dict[str, UserAction]:
    return {action.facts["key"]: action for action in actions.of(place_id, ActionKind.CLEARANCE)}


def is_cleared(review: LatestReview, recorded: Mapping[str, UserAction]) -> bool:
    """Whether the owner has dealt with the reply. One cleared while its review was gone is listed again on return."""
    action = recorded.get(reply_key(review))
    return bool(action and action.facts["is_cleared"] and (action.facts["was_shown"] or not review.is_current))


def reply_key(review: LatestReview) -> str:
    """A key for the reply that changes with its text, and survives a change of the review's id."""
    return short_hash((review.author_title, review.owner_answered_at, review.owner_answer), 24)


def cite(review: LatestReview | SeenReview) -> Cited:
    at = review.reviewed_at.replace(tzinfo=UTC)
    return Cited(review.review_id, at, review.review_rating, review.author_title, review.review_text)


def dismissed_at(
    actions: UserActions, place_id: str, reviews: Iterable[LatestReview | SeenReview]
) -> dict[str, datetime]:
    marked = marking_actions(actions.of(place_id, ActionKind.DISMISSAL), "is_dismissed", reviews)
    return {review_id: action.at for review_id, action in marked.items()}


def marking_actions(
    actions: Iterable[UserAction], mark: str, reviews: Iterable[LatestReview | SeenReview]
) -> dict[str, UserAction]:
    """By review id, its last action, if that set `mark`. It covers the stars and words seen: an edit ends it."""
    recorded: defaultdict[object, list[tuple[int, Cited, UserAction]]] = defaultdict(list)
    for number, action in enumerate(actions):
        for seen in map(Cited.from_json, action.facts["reviews"]):
            for key in _keys(seen):
                recorded[key].append((number, seen, action))
    found = {}
    for review in reviews if recorded else ():
        now = cite(review)
        about = [each for key in _keys(now) for each in recorded.get(key, ()) if _is_unchanged(each[1], review)]
        if about and (last := max(about, key=lambda each: each[0])[2]).facts[mark]:
            found[review.review_id] = last
    return found


def _keys(review: Cited) -> list[object]:
    """The keys that a mark is matched by. The id is not enough, since a new source or a merge can change it."""
    return [review.review_id, (review.reviewed_at, review.author, plain_words(review.text))]


def _is_unchanged(seen: Cited, review: LatestReview | SeenReview) -> bool:
    at, stars, text = review.reviewed_at.replace(tzinfo=UTC), review.review_rating, review.review_text
    # Sources switch between a review's first and last time, which is no edit.
    if (seen.stars, seen.text) == (stars, text):
        return True
    now = Review(at, stars, review_text=text, review_text_translated=review.review_text_translated)
    return Wording("", seen.reviewed_at, seen.stars, seen.text, None).matches(now)
