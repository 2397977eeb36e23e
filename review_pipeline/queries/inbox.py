"""Which reviews wait for the owner's reply, and which the owner has set aside."""

import hashlib
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta

from review_pipeline.archive.acts import Acts
from review_pipeline.archive.mirror import Mirror
from review_pipeline.archive.store import Archive
from review_pipeline.errors import UserError
from review_pipeline.home import Home
from review_pipeline.queries.health import read_health
from review_pipeline.queries.latest_reviews import LatestReview, read_latest_reviews, sized_batches
from review_pipeline.queries.places import ReportPlace, list_places
from review_pipeline.replies.checking import PublicReply, check_public, store_verdicts
from review_pipeline.replies.drafts import Subject
from review_pipeline.replies.privacy import Disclosure, is_private
from review_pipeline.replies.templates import KIND_WORDS, NO_TEXT
from review_pipeline.reviews.acts import Act, ActKind
from review_pipeline.reviews.cited import Cited
from review_pipeline.reviews.models import Review
from review_pipeline.reviews.versions import Wording, plain_words
from review_pipeline.text.reader import TextReader
from review_pipeline.warehouse.schema import Slice, to_rows
from review_pipeline.warehouse.tables import REVIEWS_LOCAL

_WORD = re.compile(r"\w+")
_FRESH, _OLD = timedelta(days=30), timedelta(days=365)


@dataclass(frozen=True)
class Exposure:
    """A reply on Google that the privacy check warns of."""

    review: LatestReview
    disclosures: Sequence[Disclosure]
    is_cleared: bool  # The owner has dealt with it.

    @property
    def reasons(self) -> list[str]:
        """The model's is the vaguest, so it is given only where there is no other."""
        plain = [each.why for each in self.disclosures if each.kind != "personal"]
        return list(dict.fromkeys(plain or [self.disclosures[0].why]))


@dataclass
class Inbox:
    """Each list has the most pressing first."""

    places: Mapping[str, ReportPlace]
    waiting: list[LatestReview] = field(default_factory=list)
    dismissed: list[LatestReview] = field(default_factory=list)
    exposures: list[Exposure] = field(default_factory=list)  # Under the dental and medical presets.
    unread_count: int = 0  # Of the replies that only the patterns have checked.


def own_places(home: Home, mirror: Mirror) -> dict[str, ReportPlace]:
    return {p.place_id: p for p in list_places(home.settings, mirror.warehouse) if not p.is_competitor}


def read_inbox(home: Home, mirror: Mirror, places: Mapping[str, ReportPlace]) -> Inbox:
    inbox, acts, now = Inbox(places), Acts(mirror.archive), home.clock()
    for batch in sized_batches({place_id: place.review_count for place_id, place in places.items()}):
        by_place = read_latest_reviews(mirror.warehouse, batch)
        for place_id, reviews in by_place.items():
            mark_dismissed(mirror.archive, place_id, reviews, acts)
            for review in filter(lacks_reply, reviews):
                (inbox.dismissed if review.is_dismissed else inbox.waiting).append(review)
        if is_private(home.settings.preset):
            _add_exposures(inbox, TextReader(home, mirror.archive, mirror.warehouse), by_place, acts)
    inbox.waiting.sort(key=lambda review: urgency(review, now))
    inbox.dismissed.sort(key=lambda review: urgency(review, now))
    inbox.exposures.sort(
        key=lambda e: (any(d.kind == "care" for d in e.disclosures), e.review.reviewed_at), reverse=True
    )
    return inbox


def reasons_for_doubt(home: Home, archive: Archive, places: Mapping[str, ReportPlace]) -> list[tuple[str, str]]:
    """Each place for which an empty inbox is no good news, by name and with the reason."""
    reasons = []
    for place_id, health in read_health(home, archive, places).items():
        name, loaded_at = places[place_id].name, places[place_id].last_pulled_at
        if not health.is_fine:
            reasons.append((name, health.problem))
        elif health.since and (not loaded_at or loaded_at.replace(tzinfo=UTC) < health.since):
            reasons.append((name, "Its latest reviews are pulled, but not read in yet."))
    return reasons


def read_reviews(mirror: Mirror, wanted: Sequence[tuple[str, str]], acts: Acts | None = None) -> list[LatestReview]:
    """By place and id, in that order. Those that the tables lack are left out."""
    found: dict[tuple[str, str], LatestReview] = {}
    acts, keys = acts or Acts(mirror.archive), set(wanted)
    for place_id in {place_id for place_id, _ in wanted}:
        reviews = read_latest_reviews(mirror.warehouse, [place_id])[place_id]
        reviews = [review for review in reviews if (place_id, review.review_id) in keys]
        mark_dismissed(mirror.archive, place_id, reviews, acts)
        found |= {(place_id, review.review_id): review for review in reviews}
    return [found[key] for key in wanted if key in found]


def read_review(mirror: Mirror, place_id: str, review_id: str, acts: Acts | None = None) -> LatestReview:
    if not (found := read_reviews(mirror, [(place_id, review_id.strip())], acts)):
        raise UserError(f"This place has no review with the id {review_id[:80]!r}.")
    return found[0]


def _add_exposures(
    inbox: Inbox, reader: TextReader, by_place: Mapping[str, Sequence[LatestReview]], acts: Acts
) -> None:
    """Also under a vanished review, since its reply would come back with it."""
    answered = [
        (review, PublicReply(review.owner_answer, inbox.places[place_id].name))
        for place_id, reviews in by_place.items()
        for review in reviews
        if review.owner_answer
    ]
    checked = check_public(reader, {reply for _, reply in answered})
    said = {place_id: clearances(acts, place_id) for place_id in by_place}
    for review, reply in answered:
        inbox.unread_count += bool(checked[reply].shortfall)
        if found := checked[reply].disclosures:
            inbox.exposures.append(Exposure(review, found, is_cleared(review, said[review.place_id])))


def read_public_replies(home: Home, mirror: Mirror, reader: TextReader) -> int:
    """Has the language model read those that are new to it, for `read_inbox`. Returns how many there are in all."""
    places = own_places(home, mirror) if is_private(home.settings.preset) and reader.is_scoring else {}
    count = 0
    for batch in sized_batches({place_id: place.review_count for place_id, place in places.items()}):
        rows = to_rows(mirror.warehouse.read(REVIEWS_LOCAL, Slice.of_places(batch), ["place_id", "owner_answer"]))
        replies = [
            PublicReply(row["owner_answer"], places[row["place_id"]].name) for row in rows if row["owner_answer"]
        ]
        store_verdicts(reader, replies)
        count += len(replies)
    return count


def clearances(acts: Acts, place_id: str) -> dict[str, Act]:
    return {act.facts["key"]: act for act in acts.of(place_id, ActKind.CLEARANCE)}


def is_cleared(review: LatestReview, said: Mapping[str, Act]) -> bool:
    """A reply under a vanished review cannot be edited, so it is listed again when the review is back."""
    act = said.get(reply_key(review))
    return bool(act and act.facts["is_cleared"] and (act.facts["was_shown"] or not review.is_current))


def reply_key(review: LatestReview) -> str:
    """Changes with the reply, and not with the review's id."""
    return hashlib.sha256(
        ascii((review.author_title, review.owner_answered_at, review.owner_answer)).encode()
    ).hexdigest()[:24]


def subject_of(review: LatestReview) -> Subject:
    """Low stars are answered on what was criticised, and high ones on what was praised, most words first."""
    labels = ("negative", "mixed") if review.review_rating <= 3 else ("positive",)
    opinions = sorted(
        (each for each in review.opinions if each.label in labels), key=lambda each: -len(each.quote or "")
    )
    topics = [each.aspect for each in opinions] if review.review_text else [NO_TEXT]
    topics += [KIND_WORDS] if review.review_rating <= 2 and review.label == "positive" else []
    return Subject(review.review_id, review.review_rating, topics, review.language, review.author_title)


def is_edited_since_reply(review: LatestReview) -> bool:
    return bool(review.owner_answer and review.owner_answered_at and review.owner_answered_at < review.reviewed_at)


def lacks_reply(review: LatestReview) -> bool:
    return review.is_current and (not review.owner_answer or is_edited_since_reply(review))


def needs_reply(review: LatestReview) -> bool:
    """Call `mark_dismissed` first."""
    return lacks_reply(review) and not review.is_dismissed


def holds_words(review: LatestReview, words: str) -> bool:
    """In its author's name or its text, whatever the case and the punctuation."""
    wanted, held = (
        set(_WORD.findall(text.casefold()))
        for text in (words, f"{review.author_title or ''} {review.review_text or ''}")
    )
    return bool(wanted) and wanted <= held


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
