"""The monthly cap. The most that a purchase can cost is reserved in the archive before it is made.

A reservation counts in full until it is settled, so a crash can only overstate the spend. File names carry the
amounts, so one listing gives the month's total.
"""

import math
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from threading import Event
from typing import Literal

from review_pipeline.archive.store import Archive, Record
from review_pipeline.home import Home

# Weekly pulls may use the whole budget; the others leave room for the month's remaining weekly pulls.
Purpose = Literal["weekly", "deep", "cortex"]
_MICROS = 1_000_000
_WEEKLY_REVIEWS = 10


@dataclass(frozen=True)
class Reservation:
    key: str
    month: str
    units: int  # Of those asked for: reviews, or anything else with a unit price.


@dataclass(frozen=True)
class _Entry:
    key: str
    purpose: str
    reserved_at: datetime
    micros: int
    is_settled: bool


class Budget:
    def __init__(self, home: Home, archive: Archive) -> None:
        settings = home.settings
        self.monthly_usd = settings.monthly_budget_usd
        self._archive = archive
        self._calendar = settings.calendar
        self._weekly_round_usd = len(settings.places) * _WEEKLY_REVIEWS * settings.usd_per_review
        self._clock = home.clock

    @property
    def month(self) -> str:
        return f"{self._clock().astimezone(self._calendar.zone):%Y-%m}"

    @property
    def folder(self) -> str:
        return f"spend/{self.month}"

    def spent_usd(self, *purposes: Purpose) -> float:
        """This month's spend, open reservations included; on everything unless purposes are given."""
        return sum(e.micros for e in self._entries() if not purposes or e.purpose in purposes) / _MICROS

    def available_usd(self, purpose: Purpose) -> float:
        return self._available(purpose, self._entries()) / _MICROS

    def spent_usd_by_key(self) -> dict[str, float]:
        return {entry.key: entry.micros / _MICROS for entry in self._entries()}

    def open_keys(self) -> list[str]:
        return [entry.key for entry in self._entries() if not entry.is_settled]

    def reserve(
        self,
        key: str,
        purpose: Purpose,
        units: int,
        usd_per_unit: float,
        *,
        at_least: int = 1,
        patience: float = 0,
        stop: Event | None = None,
    ) -> Reservation | None:
        """Reserve up to `units` under a new, unique key of letters and digits; None if `at_least` do not fit.

        Purchases under way usually cost less than they reserved, so this waits for those younger than `patience`
        seconds, or until `stop` is set, before it gives up.
        """
        while True:
            with self._archive.locks.hold("budget"):
                now, month, entries = self._clock(), self.month, self._entries()
                granted = min(units, math.floor(self._available(purpose, entries) / (usd_per_unit * _MICROS) + 1e-9))
                if granted >= min(units, at_least):
                    name = f"{key}_{purpose}_{int(now.timestamp())}_{_to_micros(granted * usd_per_unit)}.reserved"
                    self._archive.write(f"spend/{month}/{name}", Record({}))
                    return Reservation(key, month, granted)
            if not any(not e.is_settled and now - e.reserved_at < timedelta(seconds=patience) for e in entries):
                return None
            if (stop or Event()).wait(0.25):
                return None

    def settle(self, reservation: Reservation, usd: float) -> None:
        """Record what the purchase cost at most. It may be settled again once more is known: the lowest stands."""
        self._archive.write(f"spend/{reservation.month}/{reservation.key}_{_to_micros(usd)}.settled", Record({}))

    def _entries(self) -> list[_Entry]:
        reserved: list[list[str]] = []
        settled: dict[str, int] = {}
        for name in self._archive.names(self.folder):
            stem, _, state = name.partition(".")
            parts = stem.split("_")
            if state == "reserved" and len(parts) == 4 and parts[3].isdigit():
                reserved.append(parts)
            elif state == "settled" and len(parts) == 2 and parts[1].isdigit():
                settled[parts[0]] = min(int(parts[1]), settled.get(parts[0], int(parts[1])))
        return [
            _Entry(key, purpose, datetime.fromtimestamp(int(at), UTC), settled.get(key, int(micros)), key in settled)
            for key, purpose, at, micros in reserved
        ]

    def _available(self, purpose: Purpose, entries: list[_Entry]) -> int:
        left = round(self.monthly_usd * _MICROS) - sum(entry.micros for entry in entries)
        if purpose != "weekly":
            now = self._clock()
            week_start = self._calendar.start_of(self._calendar.week_of(now))
            this_round = sum(e.micros for e in entries if e.purpose == "weekly" and e.reserved_at >= week_start)
            one_round = _to_micros(self._weekly_round_usd)
            left -= max(one_round - this_round, 0) + one_round * self._calendar.closes_left_in_month(now)
        return max(left, 0)


def _to_micros(usd: float) -> int:
    return math.ceil(usd * _MICROS - 1e-6)
