"""How far Google's counts usually exceed the reviews that can be pulled, and whether today's counts add up."""

from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

# How long Google's counts may take to follow the list.
LAG = timedelta(days=13)
_RECENT = timedelta(weeks=26)
_READING_GAP = timedelta(days=1)


def tolerance(total: int) -> int:
    """How many reviews a sound pull may lack."""
    return max(1, min(3, total // 5), total // 50)


def falls_short(held_count: int, total: int) -> bool:
    return total - held_count > tolerance(total)


@dataclass(slots=True)
class Tally:
    """Known reviews by what we believe of them: all of a place's, or those of one rating."""

    live: int = 0
    missing: int = 0
    dormant: int = 0  # Missing, but Google's total kept room for them so long that they are taken to be counted.
    removed: int = 0

    @property
    def known(self) -> int:
        return self.live + self.missing + self.dormant + self.removed


@dataclass(slots=True)
class _Reading:
    """The shortfall that one plan showed. Hindsight widens it to a range."""

    moment: datetime
    value: int | None  # None if it was in doubt even then.
    least: int
    most: int


class Count:
    """One of Google's counts, the total or that of one rating, beside our own tally."""

    def __init__(self) -> None:
        self.tally = Tally()
        self.reported: int | None = None
        self.usual: int | None = None  # The shortfall that most recent plans showed; None before a full pull.
        self.arrivals = 0  # Reviews that this plan found new or edited.
        self.shifted_at: datetime | None = None  # Set if its last move was a fall that the total did not share.
        self.short_since: datetime | None = None  # Since when every plan has left it with a loss to account for.
        self._rooms: deque[tuple[datetime, int]] = deque()  # With which each recent plan ended.
        self._arrived_at: deque[datetime] = deque()  # When each review that it may not include yet was found.
        self._departed_at: deque[datetime] = deque()  # When each was found to have moved to another rating.
        self._readings: deque[_Reading] = deque()
        self._latest = 0  # The shortfall at the last full pull, which may be a passing one.
        self._latest_ends_at: datetime | None = None  # Set if lag could explain it.
        self._trusted: int | None = None  # A low shortfall that lag has failed to explain.
        self._first_fresh: tuple[datetime, int] | None = None  # When the first full pull was, and its fresh reviews.
        self._rose_at: datetime | None = None  # When the usual shortfall was first learnt, or last rose.
        self._surfaced = 0  # Reviews just found that it may have been including then.
        self._unknown: int | None = None
        self._earlier_difference = 0
        self._differs_since: datetime | None = None

    @property
    def shortfall(self) -> int:
        return 0 if self.usual is None else max(0, min(self.usual, self._latest))

    @property
    def room(self) -> int | None:
        """How many of the missing reviews the count could still include."""
        if self.reported is None:
            return None
        return self.reported - self.tally.live - self.tally.dormant - self.shortfall

    @property
    def difference(self) -> int:
        """Reviews that the count has gained (above 0) or lost (below 0), and that no pull has accounted for."""
        if self.reported is None:
            return 0
        excess = self.reported - self.tally.live - self.tally.dormant - self._latest
        return excess - _clamp(excess, 0, self.tally.missing)

    @property
    def has_new_loss(self) -> bool:
        return self.difference < min(self._earlier_difference, 0)

    def room_kept_since(self, moment: datetime) -> int:
        """The room that there was then, less what has been gone for more runs than lag explains."""
        then = next((room for at, room in reversed(self._rooms) if at <= moment), 0)
        return max(0, min(then, max(self._rooms_over_lag(), default=then)))

    def _rooms_over_lag(self) -> list[int]:
        """Those of the latest plans, back to one that no lag can span; none if there is no such plan yet."""
        rooms = []
        for at, room in reversed(self._rooms):
            rooms.append(room)
            if self._rooms[-1][0] - at >= LAG:
                return rooms
        return []

    def release_room(self, since: datetime) -> None:
        self._rooms = deque((at, room - (at >= since)) for at, room in self._rooms)

    def note_move(self, moment: datetime, *, is_arrival: bool) -> None:
        """Remember a change in the list for as long as the count may take to follow it."""
        if self.usual is not None:
            moments = self._arrived_at if is_arrival else self._departed_at
            moments.append(moment)
            while moment - moments[0] >= LAG:
                moments.popleft()

    def note_unlisted(self, since: datetime) -> None:
        """A review has turned up that the count may have included since then, while we did not."""
        self.reconsider(since, least=-1)
        self._surfaced += self.has_risen_since(since)

    def has_risen_since(self, moment: datetime) -> bool:
        """Whether the usual shortfall was learnt, or grew, after that moment."""
        return self._rose_at is not None and moment < self._rose_at

    def has_recent_arrival(self, moment: datetime) -> bool:
        return bool(self._arrived_at) and moment - self._arrived_at[-1] < LAG

    def _recent_arrivals(self, moment: datetime) -> int:
        return sum(moment - each < LAG for each in self._arrived_at)

    def recent_departures(self, moment: datetime) -> int:
        return sum(moment - each < LAG for each in self._departed_at)

    def may_be_lagging(self, moment: datetime) -> bool:
        """Whether the difference is young, and no more than the count not yet having taken in the new reviews."""
        is_same = self.difference * self._earlier_difference > 0
        if is_same and self._differs_since and moment - self._differs_since >= LAG:
            return False
        return self.difference >= min(self._earlier_difference, 0) - self.arrivals

    def close_plan(self, moment: datetime) -> None:
        if (room := self.room) is not None:
            self.short_since = (self.short_since or moment) if room < 0 else None
            self._rooms.append((moment, room))
            while moment - self._rooms[0][0] > _RECENT:
                self._rooms.popleft()
        if self.difference * self._earlier_difference <= 0:
            self._differs_since = moment
        self._earlier_difference, self.arrivals = self.difference, 0
        if self.reported is None or self.usual is None:
            return
        readings, most = self._readings, self.reported - self.tally.live
        least = most - self.tally.missing - self.tally.dormant
        # A loss that no full pull has checked may be a removal that we have yet to find.
        loss = max(0, -self.difference)
        if self._first_fresh and moment - self._first_fresh[0] < LAG:
            most += self._first_fresh[1]  # The count may not have taken them in yet.
        # Nor does a dip that lag could explain speak against the usual shortfall.
        dip = _clamp(self.usual - most, 0, self._recent_arrivals(moment))
        if not readings or moment - readings[-1].moment >= _READING_GAP:
            readings.append(
                _Reading(moment, None if self.tally.missing or loss else least, least, most + max(loss, dip))
            )
        while moment - readings[0].moment > _RECENT:
            readings.popleft()
        # A tie goes to the present value, and then to the smallest.
        values = [self.usual, *sorted({reading.value for reading in readings if reading.value is not None})]
        votes = {value: sum(each.least <= value <= each.most for each in readings) for value in values}
        usual = max(values, key=votes.__getitem__)
        if usual > self.usual >= least and 2 * votes[self.usual] > len(readings):
            usual = self.usual  # A few odd runs must not take the room that a missing review has had all along.
        if self._latest == self.usual and least <= usual <= most:
            self._latest = usual
        if usual > self.usual:
            self._rose_at = moment
        self.usual = usual

    def add_up(self, parts: Sequence["Count"]) -> None:
        """Take the shortfall from the counts per rating, in which fewer changes get mixed up."""
        self.usual = sum(part.usual or 0 for part in parts)
        self._latest = sum(part._latest for part in parts)

    def reconsider(self, since: datetime, *, least: int = 0, most: int = 0) -> None:
        """Shift the bounds of the readings after `since`, now that more is known of one review."""
        for reading in reversed(self._readings):
            if reading.moment <= since:
                break
            reading.least = min(reading.least + least, reading.most)
            reading.most = max(reading.most + most, reading.least)

    def read(self, reported: int | None, moment: datetime) -> int:
        """Take in Google's count, and return how far it moved beyond the reviews that we found."""
        self.reported = reported
        if reported is None:
            return 0
        if self._surfaced and self.usual is not None:
            # They were part of the shortfall, unless the count has grown to take them in.
            unlisted = max(0, reported - self.tally.known + self.tally.removed)
            self._latest = self._trusted = _clamp(unlisted, self._latest - self._surfaced, self._latest)
            # Missing reviews keep only room that outlasted lag, or too low a shortfall would hold them up for good.
            uncounted = self.tally.missing - _clamp(min(self._rooms_over_lag(), default=0), 0, self.tally.missing)
            self.usual = _clamp(unlisted + uncounted, self.usual - self._surfaced, self.usual)
        self._surfaced = 0
        unknown = reported - self.tally.known
        change, self._unknown = 0 if self._unknown is None else unknown - self._unknown, unknown
        if self.usual is not None:
            # A passing shortfall is forgotten as the count moves back towards the usual one.
            self._latest = _clamp(self._latest + change, *sorted((self._latest, self.usual)))
            if self._latest_ends_at and moment >= self._latest_ends_at:
                self._trusted = self._latest if self._latest < self.usual else None
                self._latest, self._latest_ends_at = max(self._latest, self.usual), None
        return change

    def calibrate(self, moment: datetime, fresh_count: int) -> None:
        """Learn the shortfall from a pull of the whole list, of which `fresh_count` may not be counted yet."""
        if self.reported is None:
            return
        # Whether the missing reviews are counted is the open question, so they move the shortfall neither way.
        most = self.reported - self.tally.live - self.tally.dormant
        self._latest = _clamp(self._latest, most - self.tally.missing, most)
        if self.usual is None:
            self.usual, self._rose_at, self._first_fresh = self._latest, moment, (moment, fresh_count)
        uncounted = max(fresh_count, self._recent_arrivals(moment))
        if not 0 < self.usual - self._latest <= uncounted or self._latest == self._trusted:
            self._latest_ends_at = None
        elif self._latest_ends_at is None:
            self._latest_ends_at = moment + LAG
        if self._latest >= self.usual:
            self._trusted = None


def _clamp(value: int, least: int, most: int) -> int:
    return max(least, min(value, most))
