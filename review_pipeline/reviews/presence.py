"""Whether Google still shows each review: live, missing or removed."""

from bisect import bisect_left, bisect_right, insort
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime, timedelta
from math import inf
from typing import Literal

from review_pipeline.reviews.models import PlaceFacts, Pull
from review_pipeline.reviews.shortfall import LAG, Count
from review_pipeline.reviews.versions import Keys, KnownReview

CONFIRMATION_GAP = timedelta(days=1)
MAX_ATTEMPTS = 4

State = Literal["live", "missing", "dormant", "removed"]


@dataclass(eq=False, slots=True)
class Presence:
    known: KnownReview
    first_seen_at: datetime
    last_seen: Pull
    position: float  # The current version's time, in epoch seconds.
    stars: int
    state: State = "live"
    is_counted: bool = False  # False while no pull could be expected to recognise it.
    first_missing: Pull | None = None
    removed_by: Pull | None = None
    agreed_at: datetime | None = None  # Its first absence for which Google's total had no room.
    attempted_at: datetime | None = None
    attempts: int = 0


class Ledger:
    """The reviews of one place in list order, and their tallies beside Google's counts."""

    def __init__(self) -> None:
        self.of: dict[KnownReview, Presence] = {}
        self.unsettled: dict[Presence, None] = {}  # The missing and the dormant.
        self.total = Count()
        self.by_stars = {stars: Count() for stars in range(1, 6)}
        self._listed: list[Presence] = []  # All but the removed, oldest first.
        self._uncounted_live = 0

    @property
    def counts(self) -> list[Count]:
        return [self.total, *self.by_stars.values()]

    @property
    def live_count(self) -> int:
        return self.total.tally.live + self._uncounted_live

    @property
    def is_balanced(self) -> bool:
        return not any(count.difference for count in self.counts if count is self.total or count.usual is not None)

    def between(self, oldest: float, newest: float) -> list[Presence]:
        """Those strictly between two positions, oldest first."""
        return self._listed[self._index_after(oldest) : self._index_of(newest)]

    def count_from(self, oldest: float) -> int:
        return len(self._listed) - self._index_of(oldest)

    def live_neighbours(self, position: float, count: int, *, newer: bool) -> list[Presence]:
        """Up to `count` live reviews on one side of a position, nearest first."""
        indexes = (
            range(self._index_after(position), len(self._listed)) if newer else range(self._index_of(position))[::-1]
        )
        found: list[Presence] = []
        for index in indexes:
            if len(found) == count:
                break
            if self._listed[index].state == "live" and self._listed[index].is_counted:
                found.append(self._listed[index])
        return found

    def see(self, known: KnownReview, pull: Pull, *, is_listing: bool) -> bool:
        """Record a sighting. True if the review had been confirmed as removed."""
        position, stars = known.current.reviewed_at.timestamp(), known.current.stars
        presence = self.of.get(known)
        if presence is None:
            presence = self.of[known] = Presence(known, pull.observed_at, pull, position, stars)
        elif (
            presence.state == "live"
            and presence.is_counted
            and (position, stars) == (presence.position, presence.stars)
        ):
            presence.last_seen = pull
            return False
        else:
            self._take_out(presence)
        was_removed = presence.state == "removed"
        is_counted = bool(known.keys & (Keys.REVIEW_ID | Keys.AUTHOR_ID)) or (is_listing and Keys.NO_ID in known.keys)
        presence.is_counted |= is_counted
        presence.last_seen, presence.position, presence.stars, presence.state = pull, position, stars, "live"
        presence.first_missing = presence.removed_by = presence.agreed_at = presence.attempted_at = None
        presence.attempts = 0
        self._put_in(presence)
        return was_removed

    def merge(self, absorbed: KnownReview, survivor: KnownReview) -> None:
        if presence := self.of.pop(absorbed, None):
            self._take_out(presence)
            self.of[survivor].first_seen_at = min(self.of[survivor].first_seen_at, presence.first_seen_at)

    def move(self, presence: Presence, state: State) -> None:
        self._take_out(presence)
        presence.state = state
        self._put_in(presence)

    def read_counts(self, facts: PlaceFacts | None, moment: datetime) -> None:
        if facts is None or facts.review_count is None:
            return
        self.total.read(facts.review_count, moment)
        star_counts = facts.star_counts if facts.star_counts and sum(facts.star_counts) == facts.review_count else None
        for stars, count in self.by_stars.items():
            count.read(star_counts[stars - 1] if star_counts else None, moment)

    def calibrate(self, moment: datetime) -> None:
        fresh = [presence.stars for presence in self.between((moment - LAG).timestamp(), inf)]
        self.total.calibrate(moment, len(fresh))
        for stars, count in self.by_stars.items():
            count.calibrate(moment, fresh.count(stars))

    def leaves_no_room(self, presence: Presence, *, is_full_pull: bool) -> bool:
        """Whether Google's counts agree that an absent review is gone."""
        room = self.total.room
        if room is None or not presence.is_counted:
            return False
        if presence.state == "dormant":
            return is_full_pull and room + self.total.tally.dormant <= 0
        # Short of a full pull, the total may have fallen for a review further down: the rating must fit too.
        of_rating = self.by_stars[presence.stars]
        return room <= 0 and (is_full_pull or of_rating.usual is None or (of_rating.room or 0) <= 0)

    def count_attempts(self, presences: Iterable[Presence], moment: datetime) -> None:
        """Note a look for missing reviews that settled nothing; looks within a day count as one."""
        for presence in presences:
            is_recent = presence.attempted_at is not None and moment - presence.attempted_at < CONFIRMATION_GAP
            if presence.state == "missing" and not is_recent:
                presence.attempted_at = moment
                presence.attempts += 1

    def give_up_on_unsettled(self) -> None:
        for presence in [each for each in self.unsettled if each.state == "missing" and each.attempts > MAX_ATTEMPTS]:
            presence.agreed_at = None
            self.move(presence, "dormant")

    def _index_of(self, position: float) -> int:
        return bisect_left(self._listed, position, key=lambda presence: presence.position)

    def _index_after(self, position: float) -> int:
        return bisect_right(self._listed, position, key=lambda presence: presence.position)

    def _put_in(self, presence: Presence) -> None:
        self._tally(presence, 1)
        if presence.state != "removed":
            insort(self._listed, presence, key=_list_order)
        if presence.state in ("missing", "dormant"):
            self.unsettled[presence] = None

    def _take_out(self, presence: Presence) -> None:
        self._tally(presence, -1)
        if presence.state != "removed":
            del self._listed[bisect_left(self._listed, _list_order(presence), key=_list_order)]
        self.unsettled.pop(presence, None)

    def _tally(self, presence: Presence, step: int) -> None:
        if presence.is_counted:
            for tally in (self.total.tally, self.by_stars[presence.stars].tally):
                setattr(tally, presence.state, getattr(tally, presence.state) + step)
        elif presence.state == "live":
            self._uncounted_live += step


def _list_order(presence: Presence) -> tuple[float, int]:
    return presence.position, presence.known.number
