"""Each review's draft and advice. The inbox, the messages and the command line all ask here."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC

from review_pipeline.archive.user_actions import UserActions
from review_pipeline.common.hashing import short_hash
from review_pipeline.queries.view import View
from review_pipeline.reviews.alarms.models import SeenReview
from review_pipeline.reviews.sites import business_of
from review_pipeline.reviews.user_actions import ActionKind, UserAction
from review_pipeline.text.latest_review import LatestReview
from review_pipeline.text.replies.drafts import Business, Draft, Drafter
from review_pipeline.text.replies.subject import Subject, subject_of
from review_pipeline.warehouse.rows import grouped, marks

_RECENT = 5  # How many of the last drafts, and of the last posted replies, a draft differs from.
# A review's turn is its position among its place's, so that it has the same draft wherever it is shown.
# Removed reviews count, or a draft that a lawyer has read would change when an older review went.
_TURNS = """
SELECT place_id, review_id, ROW_NUMBER() OVER (PARTITION BY place_id ORDER BY reviewed_at, review_id) AS turn
FROM reviews_local WHERE place_id IN ({places}) QUALIFY review_id IN ({reviews})"""
_POSTED = """
SELECT place_id, owner_answer FROM reviews_local WHERE place_id IN ({places}) AND owner_answer <> ''
QUALIFY ROW_NUMBER() OVER (PARTITION BY place_id ORDER BY owner_answered_at DESC NULLS LAST, review_id) <= {count}"""
_LANGUAGES = """
SELECT place_id, language, COUNT(*) AS total FROM review_sentiment
WHERE place_id IN ({places}) AND language IS NOT NULL GROUP BY place_id, language ORDER BY language"""
_GRAVE = "Get advice before you reply, from your insurer or a lawyer. Admit nothing, and give no details in public."
_BURST = "Report it, and do not pay anyone to remove it. It came in a burst of low ratings, and needs no reply."


@dataclass(frozen=True)
class TypedDraft:
    """What someone typed for a review, as the archive holds it."""

    text: str
    is_outdated: bool  # The review was edited afterwards.


@dataclass(frozen=True)
class Reply:
    """What to do about one review."""

    offered: Sequence[Draft]  # The best first. Never empty.
    typed: TypedDraft | None
    advice: str | None  # To be read before the draft.
    is_urged: bool  # False in a burst: show the advice, and the draft only if it is asked for.
    missing: Sequence[str]  # Of phone, email and signature: those that the draft would carry, were they given.
    business_id: str
    business: str

    @property
    def text(self) -> str:
        return self.typed.text if self.typed else self.offered[0].text


def read_replies(view: View, reviews: Sequence[LatestReview], drafter: Drafter | None = None) -> list[Reply]:
    """A reply for each review, in order. Ask for a whole page or message at once, so that neighbours differ."""
    if not reviews:
        return []
    drafter, actions = drafter or Drafter(view.home, view.reader), UserActions(view.archive)
    place_ids, ids = sorted({view.require(each.place_id) for each in reviews}), [each.review_id for each in reviews]
    places, select = marks(place_ids), view.warehouse.select
    rows = select(_TURNS.format(places=places, reviews=marks(ids)), [*place_ids, *ids])
    turns = {(row["place_id"], row["review_id"]): int(row["turn"]) for row in rows}
    posted = grouped(select(_POSTED.format(places=places, count=_RECENT), place_ids), "place_id")
    languages: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for row in select(_LANGUAGES.format(places=places), place_ids):
        languages[row["place_id"]][row["language"]] = int(row["total"])
    saved = {place_id: actions.of(place_id, ActionKind.DRAFT) for place_id in place_ids}
    replies: list[Reply] = []
    for review in reviews:
        place_id, subject = review.place_id, subject_of(review)
        business_id, usual = business_of(place_id), [*(code for code, _ in languages[place_id].most_common(1)), "en"]
        business = Business(view.directory.name(business_id), view.home.settings.contact_of(place_id), usual[0])
        recent = [*(row["owner_answer"] for row in posted[place_id]), *(each.text for each in replies[-_RECENT:])]
        its_drafter = drafter.of(place_id)
        offered = its_drafter.drafts(subject, business, turns.get((place_id, review.review_id), 0), recent)
        advice, missing = " ".join(_advice(subject, offered[0])) or None, its_drafter.missing(subject, business.contact)
        typed = typed_draft(saved[place_id], review)
        replies.append(Reply(offered, typed, advice, subject.kind != "burst", missing, business_id, business.name))
    return replies


def last_draft(saved: Sequence[UserAction], review: LatestReview) -> UserAction | None:
    key = review_key(review)
    return next((a for a in reversed(saved) if a.facts["review_id"] == review.review_id or a.facts["key"] == key), None)


def typed_draft(saved: Sequence[UserAction], review: LatestReview) -> TypedDraft | None:
    """The last text that was typed for the review, unless it was given up, or a reply has been posted since."""
    key, last = review_key(review), last_draft(saved, review)
    if not last or not last.facts["text"]:
        return None
    if review.owner_answered_at and review.owner_answered_at.replace(tzinfo=UTC) > last.at:
        return None
    is_outdated = last.facts["key"] != key and last.facts["version_id"] != review.version_id
    return TypedDraft(last.facts["text"], is_outdated)


def review_key(review: LatestReview | SeenReview) -> str:
    """Finds a review again after a new source or a merge has changed its id."""
    seen = review.author_title, review.reviewed_at.date(), review.review_rating, review.review_text
    return short_hash(seen, 24)


def _advice(subject: Subject, draft: Draft) -> Iterator[str]:
    if subject.kind == "grave":
        yield _GRAVE
    if subject.kind == "burst":
        yield _BURST
    elif subject.language not in (None, draft.language):
        yield "No template is in the reviewer’s language, so you may want to translate the draft."
