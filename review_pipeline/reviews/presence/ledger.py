"""Whether Google still shows each review: live, missing or removed."""

from bisect import bisect_left, bisect_right, insort
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from math import inf
from typing import Literal

from review_pipeline.reviews.models import PlaceFacts, Pull
from review_pipeline.reviews.presence.shortfall import LAG, Count, tolerance
from review_pipeline.reviews.versions import Keys, KnownReview

CONFIRMATION_GAP = timedelta(days=1)
# After this long, a missing review that the total still has room for no longer holds up the others.
_PATIENCE = timedelta(weeks=13)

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
    open_since: datetime | None = None  # When it went missing, or was last taken up again.
    was_counted_absent: bool = False  # Google's counts once included it while pulls lacked it.
    shortfall: int = 0  # The place's usual one when it went missing.
    attempts: int = 0  # Plans that paid to look for it and settled nothing.

    def went_missing_since(self, moment: datetime) -> bool:
        return self.first_missing is not None and self.first_missing.observed_at >= moment


class Ledger:
    """The reviews of one place in list order, and their tallies beside Google's counts."""

    def __init__(self) -> None:
        self.of: dict[KnownReview, Presence] = {}
        self.unsettled: dict[Presence, None] = {}  # The missing and the dormant.
        self.total = Count()
        self.by_stars = {stars: Count() for stars in range(1, 6)}
        self._listed: list[Presence] = []
        self._uncounted_live = 0
        self._newest_at_first = -inf  # The head of the list when the shortfall was first learnt.

    @property
    def counts(self) -> list[Count]:
        return [self.total, *self.by_stars.values()]

    @property
    def listed(self) -> Sequence[Presence]:
        """All but the removed, oldest first."""
        return self._listed

    @property
    def live_count(self) -> int:
        return self.total.tally.live + self._uncounted_live

    @property
    def telling_counts(self) -> list[Count]:
        """The counts per rating where there are any, since they show changes that cancel out in the total."""
        by_stars = list(self.by_stars.values())
        are_known = all(each.reported is not None and each.usual is not None for each in by_stars)
        return by_stars if are_known else [self.total]

    @property
    def is_balanced(self) -> bool:
        return not any(count.difference for count in self.telling_counts)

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
        if presence.state in ("missing", "dormant") and presence.is_counted:
            for count in self._counts_of(presence.stars):
                count.reconsider(presence.last_seen.observed_at, most=-1)
        is_counted = bool(known.keys & (Keys.REVIEW_ID | Keys.AUTHOR_ID)) or (is_listing and Keys.NO_ID in known.keys)
        presence.is_counted |= is_counted
        presence.last_seen, presence.position, presence.stars, presence.state = pull, position, stars, "live"
        presence.first_missing = presence.removed_by = presence.agreed_at = presence.open_since = None
        presence.attempts, presence.was_counted_absent = 0, False
        self._put_in(presence)
        return was_removed

    def merge(self, absorbed: KnownReview, survivor: KnownReview) -> None:
        if presence := self.of.pop(absorbed, None):
            self._take_out(presence)
            self.of[survivor].first_seen_at = min(self.of[survivor].first_seen_at, presence.first_seen_at)

    def note_arrival(self, known: KnownReview, *, is_new: bool) -> None:
        for count in self._counts_of(known.current.stars):
            count.arrivals += 1
            if is_new:
                count.reconsider(known.current.reviewed_at, least=-1)
                count.surfaced += known.current.reviewed_at.timestamp() < self._newest_at_first

    def mark_missing(self, presence: Presence, pull: Pull) -> None:
        presence.first_missing, presence.open_since = pull, pull.observed_at
        presence.shortfall = self.total.shortfall
        self._move(presence, "missing")
        for count in self._counts_of(presence.stars) if presence.is_counted else ():
            count.reconsider(presence.last_seen.observed_at, most=1)

    def read_counts(self, facts: PlaceFacts, moment: datetime) -> None:
        has_total_fallen = self.total.read(facts.review_count, moment) < 0
        star_counts = facts.star_counts if facts.star_counts and sum(facts.star_counts) == facts.review_count else None
        for stars, count in self.by_stars.items():
            if change := count.read(star_counts[stars - 1] if star_counts else None, moment):
                count.shifted_at = moment if change < 0 and not has_total_fallen else None
        self._align_total()

    def calibrate(self, moment: datetime) -> None:
        """Learn the shortfalls from a pull of the whole list."""
        # No other review explains the loss, so it may be a dormant one after all.
        for presence in [
            each
            for each in self.unsettled
            if each.state == "dormant" and min(self.total.difference, self.by_stars[each.stars].difference) < 0
        ]:
            presence.open_since, presence.was_counted_absent = moment, True
            self._move(presence, "missing")
        fresh = [presence.stars for presence in self.between((moment - LAG).timestamp(), inf)]
        is_first = self.total.usual is None
        if is_first and self._listed:
            self._newest_at_first = self._listed[-1].position
        self.total.calibrate(moment, len(fresh))
        for stars, count in self.by_stars.items():
            if is_first or count.usual is not None or not count.tally.missing:
                count.calibrate(moment, fresh.count(stars))
        self._align_total()

    def leaves_no_room(self, presence: Presence, *, is_full_pull: bool) -> bool:
        """Whether Google's counts agree that a missing review is gone."""
        room, of_rating = self.total.room, self.by_stars[presence.stars]
        if room is None or not presence.is_counted or presence.state != "missing":
            return False
        if not is_full_pull and -room > tolerance(self.total.reported or 0):
            return False  # The total has lost far more than we can account for, and may simply be wrong.
        if of_rating.room is None or of_rating.usual is None:
            return room <= 0
        if of_rating.room > 0:
            # The total fell for another review, unless this pull went through them all.
            return room <= 0 and is_full_pull
        if of_rating.shifted_at and of_rating.shifted_at > presence.last_seen.observed_at:
            # An unseen edit may have moved it to another rating, where it would since pass for shortfall.
            return room + max(0, self.total.shortfall - presence.shortfall) <= 0
        return True  # Any room in the total is for other ratings.

    def mark_removed(self, presence: Presence, pull: Pull) -> None:
        presence.removed_by = pull
        self._move(presence, "removed")
        for count in self._counts_of(presence.stars):
            count.reconsider((presence.agreed_at or pull.observed_at) - CONFIRMATION_GAP / 2, least=1)

    def close_plan(self, moment: datetime) -> None:
        for presence in list(self.unsettled):
            if presence.state == "missing" and self._has_room_for_all(presence):
                presence.agreed_at, presence.was_counted_absent = None, True
            is_stale = presence.open_since is not None and moment - presence.open_since >= _PATIENCE
            if presence.state == "missing" and is_stale and not self.leaves_no_room(presence, is_full_pull=True):
                presence.agreed_at = None
                self._move(presence, "dormant")
        for count in self.counts:
            count.close_plan(moment)

    def _has_room_for_all(self, presence: Presence) -> bool:
        """Whether Google's counts include every missing review of its rating, and so this one."""
        counts = [count for count in self._counts_of(presence.stars) if count.usual is not None]
        return all(count.room is None or count.room >= count.tally.missing for count in counts)

    def _move(self, presence: Presence, state: State) -> None:
        self._take_out(presence)
        presence.state = state
        self._put_in(presence)

    def _align_total(self) -> None:
        if (parts := self.telling_counts) != [self.total]:
            self.total.add_up(parts)

    def _counts_of(self, stars: int) -> tuple[Count, Count]:
        return self.total, self.by_stars[stars]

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
