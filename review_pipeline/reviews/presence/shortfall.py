"""How far Google's counts usually exceed the reviews that can be pulled, and whether today's counts add up.

The gap differs from run to run. The shortfall is the gap that most runs of the last 26 weeks showed, or that of the
last full pull if it was smaller. So a few odd runs do not raise it, and a count that is only late does not lower it.
"""

from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

from review_pipeline.reviews.presence.recent_plans import Rooms, ShortfallSample, ShortfallSamples

# How long Google's counts may take to follow the list.
LAG = timedelta(days=13)


def tolerance(total: int) -> int:
    """How many reviews a valid pull may lack."""
    return max(1, min(3, total // 5), total // 50)


def falls_short(held_count: int, total: int) -> bool:
    return total - held_count > tolerance(total)


@dataclass(slots=True)
class Tally:
    """Known reviews by what we believe of them: all of a place's, or those of one rating."""

    live: int = 0
    missing: int = 0
    dormant: int = 0  # Missing, but Google's total had room for them so long that they are taken to be counted.
    removed: int = 0

    @property
    def known(self) -> int:
        return self.live + self.missing + self.dormant + self.removed

    @property
    def listed(self) -> int:
        return self.known - self.removed


class Count:
    """One of Google's counts, the total or that of one rating, beside our own tally."""

    def __init__(self) -> None:
        self.tally = Tally()
        self.reported: int | None = None
        self.usual: int | None = None  # The shortfall that most recent plans showed; None before a full pull.
        self.arrivals = 0  # Reviews that this plan found new or edited.
        self.shifted_at: datetime | None = None  # Set if its last move was a fall that the total did not share.
        self.short_since: datetime | None = None  # Since when every plan has left it with a loss to account for.
        self.rooms, self.samples = Rooms(LAG), ShortfallSamples()

        self._arrived_at: deque[datetime] = deque()  # When each review that it may not include yet was found.
        self._departed_at: deque[datetime] = deque()  # When each was found to have moved to another rating.

        self._latest = 0  # The shortfall at the last full pull, which may be a passing one.
        self._latest_ends_at: datetime | None = None  # Set if lag could explain it.
        self._trusted: int | None = None  # A low shortfall that lag has failed to explain.
        self._first_full_at: datetime | None = None
        self._fresh_at_first = 0  # The reviews of the first full pull that were too new to be surely counted.
        self._rose_at: datetime | None = None  # When the usual shortfall was first learnt, or last rose.
        self._surfaced = 0  # Reviews just found that it may have been including then.

        self._never_seen: int | None = None  # By how much it exceeded all the reviews that we ever saw.
        self._earlier_difference = 0  # With which the last plan ended.
        self._differs_since: datetime | None = None

    @property
    def shortfall(self) -> int:
        """The smaller of the two estimates, which leaves more room and so blames fewer reviews."""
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

    def note_move(self, moment: datetime, *, is_arrival: bool) -> None:
        """Remember a change in the list for as long as the count may take to follow it."""
        if self.usual is not None:
            moments = self._arrived_at if is_arrival else self._departed_at
            moments.append(moment)
            while moment - moments[0] >= LAG:
                moments.popleft()

    def note_unlisted(self, since: datetime) -> None:
        """Records that a review has turned up which the count may have included since then, while we did not."""
        self.samples.reconsider(since, least=-1)
        self._surfaced += self.has_risen_since(since)

    def has_risen_since(self, moment: datetime) -> bool:
        """Whether the usual shortfall was learnt, or grew, after that moment."""
        return self._rose_at is not None and moment < self._rose_at

    def has_recent_arrival(self, moment: datetime) -> bool:
        return bool(self._arrived_at) and moment - self._arrived_at[-1] < LAG

    def recent_departures(self, moment: datetime) -> int:
        return sum(moment - each < LAG for each in self._departed_at)

    def may_be_lagging(self, moment: datetime) -> bool:
        """Whether the difference is young, and no more than the count not yet having taken in the new reviews."""
        is_same = self.difference * self._earlier_difference > 0
        if is_same and self._differs_since and moment - self._differs_since >= LAG:
            return False
        return self.difference >= min(self._earlier_difference, 0) - self.arrivals

    def read(self, reported: int | None, moment: datetime) -> int:
        """Take in Google's count, and return how far it moved beyond the reviews that we found."""
        self.reported = reported
        if reported is None:
            return 0
        self._discount_surfaced(reported)
        never_seen = reported - self.tally.known
        change = 0 if self._never_seen is None else never_seen - self._never_seen
        self._never_seen = never_seen
        self._forget_passing_shortfall(change, moment)
        return change

    def calibrate(self, moment: datetime, fresh_count: int) -> None:
        """Learn the shortfall from a pull of the whole list, of which `fresh_count` may not be counted yet."""
        if self.reported is None:
            return
        # Whether the missing reviews are counted is the open question, so they move the shortfall neither way.
        most = self.reported - self.tally.live - self.tally.dormant
        self._latest = _clamp(self._latest, most - self.tally.missing, most)
        if self.usual is None:
            self.usual, self._rose_at = self._latest, moment
            self._first_full_at, self._fresh_at_first = moment, fresh_count
        may_be_lag = 0 < self.usual - self._latest <= max(fresh_count, self._recent_arrivals(moment))
        if not may_be_lag or self._latest == self._trusted:
            self._latest_ends_at = None
        elif self._latest_ends_at is None:
            self._latest_ends_at = moment + LAG
        if self._latest >= self.usual:
            self._trusted = None

    def add_up(self, parts: Sequence["Count"]) -> None:
        """Take the shortfall from the counts per rating, in which fewer changes get mixed up."""
        self.usual = sum(part.usual or 0 for part in parts)
        self._latest = sum(part._latest for part in parts)

    def close_plan(self, moment: datetime) -> None:
        """Keep what the count showed once all of a plan's pages were in."""
        if (room := self.room) is not None:
            self.short_since = (self.short_since or moment) if room < 0 else None
            self.rooms.add(moment, room)
        if self.difference * self._earlier_difference <= 0:
            self._differs_since = moment
        self._earlier_difference, self.arrivals = self.difference, 0
        if self.reported is not None and self.usual is not None:
            self._learn_usual(self.reported, self.usual, moment)

    def _learn_usual(self, reported: int, usual: int, moment: datetime) -> None:
        # The shortfall is `most` if the count includes no absent review, and `least` if it includes them all.
        most = reported - self.tally.live
        least = most - self.tally.missing - self.tally.dormant
        if self._first_full_at and moment - self._first_full_at < LAG:
            most += self._fresh_at_first
        # Neither speaks against the usual shortfall: a loss that we have yet to find, and a dip that lag explains.
        loss = max(0, -self.difference)
        dip = _clamp(usual - most, 0, self._recent_arrivals(moment))
        self.samples.add(
            ShortfallSample(moment, None if self.tally.missing or loss else least, least, most + max(loss, dip))
        )

        winner = self.samples.winner(usual)
        if winner > usual >= least and self.samples.has_majority(usual):
            winner = usual  # A few odd runs must not take the room that a missing review has had all along.
        if self._latest == usual and least <= winner <= most:
            self._latest = winner
        if winner > usual:
            self._rose_at = moment
        self.usual = winner

    def _discount_surfaced(self, reported: int) -> None:
        """Lowers the shortfall by the reviews that turned up late, unless the count has grown to take them in."""
        surfaced, self._surfaced = self._surfaced, 0
        if not surfaced or self.usual is None:
            return
        unlisted = max(0, reported - self.tally.listed)
        self._latest = self._trusted = _clamp(unlisted, self._latest - surfaced, self._latest)
        # Missing reviews keep only room that outlasted lag, or too low a shortfall would hold them up for good.
        uncounted = self.tally.missing - _clamp(self.rooms.lasting, 0, self.tally.missing)
        self.usual = _clamp(unlisted + uncounted, self.usual - surfaced, self.usual)

    def _forget_passing_shortfall(self, change: int, moment: datetime) -> None:
        """Returns the latest shortfall to the usual one as the count moves back, or once lag has had its time."""
        if self.usual is None:
            return
        self._latest = _clamp(self._latest + change, *sorted((self._latest, self.usual)))
        if self._latest_ends_at and moment >= self._latest_ends_at:
            self._trusted = self._latest if self._latest < self.usual else None
            self._latest, self._latest_ends_at = max(self._latest, self.usual), None

    def _recent_arrivals(self, moment: datetime) -> int:
        return sum(moment - each < LAG for each in self._arrived_at)


def _clamp(value: int, least: int, most: int) -> int:
    return max(least, min(value, most))
