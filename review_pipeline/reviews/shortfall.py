"""How far Google's counts usually exceed the reviews that can be pulled, and whether today's counts add up."""

from dataclasses import dataclass
from datetime import datetime, timedelta

# How long Google's counts may take to follow the list.
LAG = timedelta(days=13)
_LASTING = timedelta(days=20)


def tolerance(total: int) -> int:
    """How many reviews a sound pull may lack."""
    return max(1, min(3, total // 5), total // 50)


@dataclass(slots=True)
class Tally:
    """Known reviews by what we believe of them: all of a place's, or those of one rating."""

    live: int = 0
    missing: int = 0
    dormant: int = 0  # Missing, but Google's total kept room for them every time that we looked.
    removed: int = 0

    @property
    def known(self) -> int:
        return self.live + self.missing + self.dormant + self.removed


class Count:
    """One of Google's counts, the total or that of one rating, beside our own tally."""

    def __init__(self) -> None:
        self.tally = Tally()
        self.reported: int | None = None
        self.usual: int | None = None  # The shortfall that has lasted.
        self._latest = 0  # The shortfall at the last full pull, which may be a passing one.
        self._latest_at: datetime | None = None
        self._may_be_lag = False
        self._unknown: int | None = None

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

    def read(self, reported: int | None, moment: datetime) -> None:
        self.reported = reported
        if reported is None:
            return
        unknown = reported - self.tally.known
        if self.usual is not None and self._unknown is not None:
            # A passing shortfall is forgotten as the count moves back towards the usual one.
            self._latest = _clamp(self._latest + unknown - self._unknown, *sorted((self._latest, self.usual)))
            if self._latest > self.usual and self._latest_at and moment - self._latest_at >= _LASTING:
                self.usual = self._latest
        self._unknown = unknown

    def calibrate(self, moment: datetime, fresh_count: int) -> None:
        """Learn the shortfall from a pull of the whole list, of which `fresh_count` may not be counted yet."""
        if self.reported is None:
            return
        # Whether the missing reviews are counted is the open question, so they move the shortfall neither way.
        most = self.reported - self.tally.live
        least = most - self.tally.missing - self.tally.dormant
        if self.usual is None:
            self.usual = self._latest = _clamp(0, least, most)
        else:
            has_lasted = self._latest_at is not None and moment - self._latest_at >= _LASTING
            latest = _clamp(self.usual if has_lasted and self._may_be_lag else self._latest, least, most)
            if latest == self._latest:
                if not has_lasted:
                    return
                self.usual = latest
            self._latest = latest
        self._latest_at = moment
        self._may_be_lag = 0 < self.usual - self._latest <= fresh_count


def _clamp(value: int, least: int, most: int) -> int:
    return max(least, min(value, most))
