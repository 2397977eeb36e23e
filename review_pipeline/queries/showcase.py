"""The reviews that an owner picked for a place's website, and which of them may be shown now."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from typing import Literal

from review_pipeline.archive.user_actions import UserActions
from review_pipeline.common.hashing import short_hash
from review_pipeline.queries.asking import own_google_place, public_name
from review_pipeline.queries.latest_reviews import read_latest_reviews
from review_pipeline.queries.rating import GoogleRating, read_google_rating
from review_pipeline.queries.view import View
from review_pipeline.reviews.user_actions import ActionKind, UserAction
from review_pipeline.reviews.versions import plain_words
from review_pipeline.sources.decoding.translations import holds_translation
from review_pipeline.text.latest_review import LatestReview
from review_pipeline.text.replies.privacy import is_private
from review_pipeline.text.short_names import NAMELESS, short_name

Problem = Literal["unknown", "vanished", "edited", "no_consent", "no_rating"]


@dataclass(frozen=True)
class Candidate:
    """A review in the version that an owner is shown."""

    review: LatestReview

    @property
    def digest(self) -> str:
        """Stands for the version. Unlike `version_id` it outlasts a merge, and changes whenever the words do."""
        seen = self.review.reviewed_at.isoformat(), self.review.review_rating, plain_words(self.review.review_text)
        return short_hash(seen, 16)

    @property
    def code(self) -> str:
        """What an owner picks it by. An edit changes it, so nobody picks words that they have not seen."""
        return _code(self.review.review_id, self.digest)

    @property
    def short_name(self) -> str:
        return short_name(self.review.author_title)


@dataclass(frozen=True)
class Pick:
    action: UserAction  # The latest about its review. With `has_consent`, it says who confirmed that and when.
    picked_on: date
    review: LatestReview | None  # As it is now.
    problem: Problem | None  # Why it is left out.

    @property
    def code(self) -> str:
        return _code(self.action.facts["review_id"], self.action.facts["digest"])

    @property
    def has_consent(self) -> bool:
        return bool(self.action.facts["has_consent"])

    @property
    def has_full_name(self) -> bool:
        return bool(self.action.facts["has_full_name"])

    @property
    def author(self) -> str:
        name = self.review.author_title if self.review else None
        return (name or NAMELESS) if self.has_full_name else short_name(name)


@dataclass(frozen=True)
class Showcase:
    place_id: str
    name: str
    rating: GoogleRating | None
    needs_consent: bool
    picks: Sequence[Pick]  # The newest review first.
    feed_key: str | None  # Of its public address.

    @property
    def shown(self) -> list[Pick]:
        return [pick for pick in self.picks if not pick.problem]


def read_showcase(view: View, place_id: str, actions: UserActions | None = None) -> Showcase:
    place_id, actions = own_google_place(view, place_id), actions or UserActions(view.archive)
    settings, rating = view.home.settings, read_google_rating(view, place_id)
    needs_consent = is_private(settings.preset_of(place_id))
    latest = {each.facts["review_id"]: each for each in actions.of(place_id, ActionKind.PICK)}
    picked = {review_id: each for review_id, each in latest.items() if each.facts["is_picked"]}
    by_id = {
        each.review_id: each for each in read_latest_reviews(view.warehouse, [place_id], review_ids=picked)[place_id]
    }
    # A review that came without an id gets another when a better source names it.
    everyone = read_latest_reviews(view.warehouse, [place_id])[place_id] if picked.keys() - by_id.keys() else []

    def pick(review_id: str, action: UserAction) -> Pick:
        review = by_id.get(review_id)
        if not review:
            alike = [each for each in everyone if Candidate(each).digest == action.facts["digest"]]
            review = alike[0] if len(alike) == 1 else None
        problem = _problem(action, review, needs_consent) or (None if rating else "no_rating")
        return Pick(action, action.at.astimezone(settings.zone_of(place_id)).date(), review, problem)

    picks = [pick(*each) for each in picked.items()]
    picks.sort(key=lambda each: each.review.reviewed_at.isoformat() if each.review else "", reverse=True)
    name = public_name(view, place_id, rating)
    return Showcase(place_id, name, rating, needs_consent, picks, feed_key(actions, place_id))


def _problem(action: UserAction, review: LatestReview | None, needs_consent: bool) -> Problem | None:
    if not review or not review.review_text:
        return "unknown"
    if review.status != "live":
        return "vanished"
    if Candidate(review).digest != action.facts["digest"]:
        return "edited"
    return "no_consent" if needs_consent and not action.facts["has_consent"] else None


def read_candidates(view: View, place_id: str) -> list[Candidate]:
    """What Google shows now in its authors' own words: the most stars first, and among those the newest."""
    place_id = own_google_place(view, place_id)
    live = (each for each in read_latest_reviews(view.warehouse, [place_id])[place_id] if each.status == "live")
    own_words = (each for each in live if each.review_text and not holds_translation(each.review_text))
    return [*map(Candidate, sorted(own_words, key=lambda each: -each.review_rating))]


def feed_key(actions: UserActions, place_id: str) -> str | None:
    return next((each.facts["key"] for each in reversed(actions.of(place_id, ActionKind.FEED))), None)


def _code(review_id: str, digest: str) -> str:
    return short_hash((review_id, digest), 8)
