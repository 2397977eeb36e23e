"""The reviews that wait for a reply, those that the owner has set aside, and the replies that may say too much."""

import re
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from datetime import timedelta
from functools import cached_property, partial
from typing import Generic, TypeVar

from review_pipeline.queries.answering import IS_COMPLAINT
from review_pipeline.queries.doubts import reasons_for_doubt, unsorted_places
from review_pipeline.queries.google import google
from review_pipeline.queries.latest_reviews import read_latest_reviews
from review_pipeline.queries.places import every_listing, list_places
from review_pipeline.queries.scope import NotFound
from review_pipeline.queries.view import View
from review_pipeline.reviews.alarms.models import SeenReview
from review_pipeline.reviews.sites import is_google, site_of
from review_pipeline.text.latest_review import LatestReview
from review_pipeline.text.replies.checking import PublicReply, check_public
from review_pipeline.text.replies.privacy import Disclosure, is_private
from review_pipeline.warehouse.rows import as_stored, marks
from review_pipeline.warehouse.schema import Row

T = TypeVar("T")
Key = tuple[str, str]  # A place's id, and a review's.
_WORD = re.compile(r"\w+")
# The last year comes before older ones. Within each: the grave, complaints, the last month, then the fewest stars.
# A burst's reviews need no reply, so they follow the complaints.
_BY_URGENCY = f"""
    reviewed_at < CAST('{{year_ago}}' AS TIMESTAMP), kind <> 'grave', NOT {IS_COMPLAINT},
    kind = 'burst', reviewed_at < CAST('{{month_ago}}' AS TIMESTAMP), review_rating, kind = 'rating_only',
    reviewed_at DESC"""
_CARE_FIRST = "finding <> 'care', reviewed_at DESC"
_UNANSWERED = """
SELECT place_id, review_id, words FROM (
    SELECT t.*, COALESCE(r.author_title, '') || ' ' || COALESCE(r.review_text, '') AS words
    FROM review_triage AS t JOIN parsed_reviews AS r ON r.place_id = t.place_id AND r.version_id = t.version_id
    WHERE (t.needs_reply OR t.is_dismissed) AND t.place_id IN ({places})
) AS unanswered ORDER BY is_dismissed, {urgency}, place_id, review_id"""
_WAITING = """
SELECT place_id, review_id, reviewed_at, review_rating, author_title, review_text FROM (
    SELECT t.*, r.author_title, r.review_text
    FROM review_triage AS t JOIN parsed_reviews AS r ON r.place_id = t.place_id AND r.version_id = t.version_id
    WHERE t.needs_reply AND t.place_id IN ({places})
) AS waiting ORDER BY {urgency}, place_id, review_id"""


@dataclass(frozen=True)
class Exposure:
    """A posted reply that the privacy check warns of."""

    review: LatestReview
    disclosures: Sequence[Disclosure]

    @property
    def reasons(self) -> list[str]:
        """Why the reply is listed. The model's reason is the vaguest, so it is given only if there is no other."""
        plain = [each.why for each in self.disclosures if each.kind != "personal"]
        return list(dict.fromkeys(plain or [self.disclosures[0].why]))


@dataclass(frozen=True)
class Queue(Generic[T]):
    """A long list, the most pressing first. Only the slice that is asked for is read."""

    count: int
    keys: Callable[[slice], list[Key]]
    read: Callable[[list[Key]], list[T]]

    def __len__(self) -> int:
        return self.count

    def __getitem__(self, part: slice) -> list[T]:
        return self.read(self.keys(part))


class Inbox:
    """The lists of a view's own businesses, on one site or all. The warehouse counts, orders and pages them."""

    def __init__(self, view: View, site: str = "") -> None:
        self._view, own = view, view.directory.own
        self.businesses = list_places(view.home.settings, view.warehouse, own) if own else []
        self.sites = sorted({each.site for each in every_listing(self.businesses)})
        # Each listing's business, by the listing's id.
        self.places = {
            each.place_id: place for place in self.businesses for each in place.listings if site in ("", each.site)
        }
        self.private = [each for each in self.places if is_private(view.home.settings.preset_of(each))]
        now, reviews = as_stored(view.home.clock()), partial(read_reviews, view)
        self._urgency = _BY_URGENCY.format(year_ago=now - timedelta(days=365), month_ago=now - timedelta(days=30))
        self.waiting = self._queue("review_triage WHERE needs_reply", self._urgency, reviews)
        self.dismissed = self._queue("review_triage WHERE is_dismissed", self._urgency, reviews)
        # Under the dental and medical presets: replies that may say too much, and those that the owner has dealt with.
        found = "reply_checks WHERE finding IS NOT NULL"
        self.exposed = self._queue(f"{found} AND NOT is_cleared", _CARE_FIRST, self._exposures)
        self.cleared = self._queue(f"{found} AND is_cleared", _CARE_FIRST, self._exposures)

    @cached_property
    def unread_count(self) -> int:
        """How many replies only the patterns have checked, and not yet the model."""
        return len(self._queue("reply_checks WHERE NOT is_read", _CARE_FIRST, self._exposures))

    @cached_property
    def unsorted(self) -> set[str]:
        """The places with reviews or replies that no round has judged yet, and that the lists therefore lack."""
        return unsorted_places(self._view, self.places)

    def waiting_among(
        self, place_ids: Collection[str], is_wanted: Callable[[str, SeenReview], bool]
    ) -> Queue[LatestReview]:
        """The waiting reviews of these places that `is_wanted` picks, given each one's place."""
        sql = _WAITING.format(places=marks(place_ids), urgency=self._urgency)
        keys = []
        for row in self._view.warehouse.select(sql, [*map(self._view.require, place_ids)]) if place_ids else ():
            place_id = row.pop("place_id")
            if is_wanted(place_id, SeenReview(**row, seen_at=row["reviewed_at"])):
                keys.append((place_id, row["review_id"]))
        return Queue(len(keys), keys.__getitem__, self.waiting.read)

    def name_of(self, place_id: str) -> str:
        """A listing's name, which tells its site unless it is the business's main one."""
        return self._view.directory.name(place_id)

    def reply_page(self, place_id: str) -> str:
        """Where to reply to a review that has no link of its own: the listing's page, else its site's front page."""
        if is_google(place_id):
            return google().reviews
        entry = self._view.home.settings.entry_of(place_id)
        return (entry and entry.link) or f"https://www.{site_of(place_id)}.com/"

    def holding(self, words: str) -> list[Key]:
        """The unanswered reviews with all these words in the author's name or the text, whatever the case."""
        wanted, found = set(_WORD.findall(words.casefold())), []
        for row in self._select(_UNANSWERED.format(places=marks(self.places), urgency=self._urgency)) if wanted else ():
            text = row["words"].casefold()
            if all(word in text for word in wanted) and wanted <= set(_WORD.findall(text)):  # The first test is quick.
                found.append((row["place_id"], row["review_id"]))
        return found

    def reasons_for_doubt(self) -> list[tuple[str, str]]:
        """Each place for which an empty list is no good news, by name and with the reason."""
        return reasons_for_doubt(
            self._view, [each for each in every_listing(self.businesses) if each.place_id in self.places]
        )

    def _select(self, sql: str) -> list[Row]:
        """Runs a query whose placeholders are the places' ids."""
        return self._view.warehouse.select(sql, [*self.places]) if self.places else []

    def _queue(self, source: str, order: str, read: Callable[[list[Key]], list[T]]) -> Queue[T]:
        def select(columns: str, ending: str = "") -> list[Row]:
            return self._select(f"SELECT {columns} FROM {source} AND place_id IN ({marks(self.places)}) {ending}")

        def keys(part: slice) -> list[Key]:
            start, end, _ = part.indices(count)
            ending = f"ORDER BY {order}, place_id, review_id LIMIT {end - start} OFFSET {start}"
            return [(row["place_id"], row["review_id"]) for row in select("place_id, review_id", ending)]

        count = sum(int(row["total"]) for row in select("COUNT(*) AS total"))
        return Queue(count, keys, read)

    def _exposures(self, keys: list[Key]) -> list[Exposure]:
        reviews = read_reviews(self._view, keys)
        replies = [PublicReply(review.owner_answer or "", self.places[review.place_id].name) for review in reviews]
        checked = check_public(self._view.reader, replies)
        found = (Exposure(review, checked[reply].disclosures) for review, reply in zip(reviews, replies, strict=True))
        return [each for each in found if each.disclosures]


def read_reviews(view: View, wanted: Sequence[Key]) -> list[LatestReview]:
    """These reviews, in the order given. Those that the tables lack are left out."""
    place_ids, review_ids = [*{view.require(key) for key, _ in wanted}], {review_id for _, review_id in wanted}
    by_place = read_latest_reviews(view.warehouse, place_ids, review_ids=review_ids)
    found = {(review.place_id, review.review_id): review for reviews in by_place.values() for review in reviews}
    return [found[key] for key in wanted if key in found]


def read_review(view: View, place_id: str, review_id: str) -> LatestReview:
    """A review of the place, on whichever of its sites."""
    listings = view.directory.listings.get(place_id, [place_id])
    if not (found := read_reviews(view, [(each, review_id.strip()) for each in listings])):
        raise NotFound(f"This place has no review with the id {review_id[:80]!r}.")
    return found[0]
