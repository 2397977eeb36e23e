"""The monthly cap. The most that a purchase can cost is reserved in the archive before it is made.

A reservation counts in full until it is settled, so a crash can only overstate the spend. File names carry the
amounts and each place's demand, so one listing gives the month's total and what must be left of it for others.

A request whose answer was lost, or that ended at a gateway's error, may have been billed. It counts as if it held all
the reviews asked for, until a later answer shows that the place has fewer. Any other HTTP error counts as free.
"""

import math
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta
from functools import cached_property, lru_cache
from threading import Event

from review_pipeline.archive.demand import Demand, DemandRecord, latest_records
from review_pipeline.archive.orders import PREFIX_LENGTH, order_prefix
from review_pipeline.archive.shares import CORTEX, Purpose, Shares
from review_pipeline.archive.store import Archive, Record
from review_pipeline.config.home import Home

_MICROS = 1_000_000
_may_spend = ContextVar("may_spend", default=True)


@contextmanager
def spending_nothing() -> Iterator[None]:
    """Meanwhile nothing is reserved in this thread, so what Cortex would be asked waits for the next round."""
    before = _may_spend.set(False)
    try:
        yield
    finally:
        _may_spend.reset(before)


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
        self._settings = home.settings
        self.monthly_usd = self._settings.monthly_budget_usd
        self._archive = archive
        self._clock = home.clock
        self._past_records: dict[str, dict[str, DemandRecord]] = {}

    @property
    def month(self) -> str:
        return f"{self._clock().astimezone(self._settings.calendar.zone):%Y-%m}"

    @property
    def folder(self) -> str:
        return f"spend/{self.month}"

    def spent_usd(self, *purposes: Purpose) -> float:
        """This month's spend, open reservations included; on everything unless purposes are given."""
        return sum(e.micros for e in _entries(self._names()) if not purposes or e.purpose in purposes) / _MICROS

    def available_usd(self, purpose: Purpose, place_id: str | None = None) -> float:
        return self.shares().available(purpose, place_id)

    def spent_usd_by_key(self) -> dict[str, float]:
        return {entry.key: entry.micros / _MICROS for entry in _entries(self._names())}

    def was_reserved(self, key: str) -> bool:
        """Whether the key was reserved. A one-day key may date from last month, so that is searched too."""
        folders = {
            self.folder,
            f"spend/{self._clock().astimezone(self._settings.calendar.zone) - timedelta(days=2):%Y-%m}",
        }
        return any(name.startswith(f"{key}_") for folder in folders for name in self._archive.names(folder))

    def open_keys(self) -> list[str]:
        return [entry.key for entry in _entries(self._names()) if not entry.is_settled]

    def shares(self, fresher: Mapping[str, Demand] | None = None) -> Shares:
        """How the month's money is shared out. `fresher` replaces the recorded demand of its places."""
        return self._shares(self.month, self._names(), fresher or {})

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

        A key that is an order id draws on that place's share. Purchases under way usually cost less than they
        reserved, so this waits for those younger than `patience` seconds, or until `stop` is set, before it gives up.
        """
        if not _may_spend.get():
            return None
        place_id, at_least = self._place_ids.get(key[:PREFIX_LENGTH]), min(units, at_least)
        while True:
            with self._archive.locks.hold("budget"):
                now, month = self._clock(), self.month
                names = self._archive.names(f"spend/{month}")
                usd = self._shares(month, names, {}).available(purpose, place_id, smallest=at_least * usd_per_unit)
                granted = min(units, math.floor(round(usd * _MICROS) / (usd_per_unit * _MICROS) + 1e-9))
                if granted >= at_least:
                    name = f"{key}_{purpose}_{int(now.timestamp())}_{_to_micros(granted * usd_per_unit)}.reserved"
                    self._archive.write(f"spend/{month}/{name}", Record({}))
                    return Reservation(key, month, granted)
            young = now - timedelta(seconds=patience)
            if not patience or not any(not e.is_settled and e.reserved_at > young for e in _entries(names)):
                return None
            if (stop or Event()).wait(0.25):
                return None

    def settle(self, reservation: Reservation, usd: float) -> None:
        """Records what the purchase cost at most. If it is settled again later, the lowest amount counts."""
        self._archive.write(f"spend/{reservation.month}/{reservation.key}_{_to_micros(usd)}.settled", Record({}))

    def recorded_demand(self) -> dict[str, Demand]:
        """The demand recorded this month or last, for each tracked place and for Cortex."""
        return self._demand(self.month, self._names())

    def record_demand(self, place_id: str, demand: Demand, *, is_stopgap: bool = False) -> None:
        """Records a place's demand. It takes the place's lock, unless `is_stopgap`, which any other record beats."""
        folder, prefix = self.folder, order_prefix(place_id)
        names = () if is_stopgap else (name for name in self._archive.names(folder) if name.startswith(prefix))
        latest = latest_records(names).get(prefix)
        if latest is None or latest.demand != demand:
            serial = 0 if is_stopgap else latest.serial + 1 if latest else 1
            self._archive.write(f"{folder}/{DemandRecord(prefix, serial, demand).name}", Record({}))

    def record_cortex_need(self, usd: float) -> None:
        """Records the money that scoring lacked, or pulls, which run first, would use up the rank that they share."""
        demand = Demand(owed_load=math.ceil(usd / self._settings.usd_per_review))
        if demand != self.recorded_demand().get(CORTEX, Demand()):
            self.record_demand(CORTEX, demand)

    @cached_property
    def _place_ids(self) -> dict[str, str]:
        return {order_prefix(place_id): place_id for place_id in (*self._settings.tracked, CORTEX)}

    def _names(self) -> list[str]:
        return self._archive.names(self.folder)

    def _records_before(self, month: str) -> dict[str, DemandRecord]:
        if month not in self._past_records:
            last_day = date.fromisoformat(f"{month}-01") - timedelta(days=1)
            self._past_records[month] = latest_records(self._archive.names(f"spend/{last_day:%Y-%m}"))
        return self._past_records[month]

    def _shares(self, month: str, names: Sequence[str], fresher: Mapping[str, Demand]) -> Shares:
        spent = ((e.purpose, self._place_ids.get(e.key[:PREFIX_LENGTH]), e.micros / _MICROS) for e in _entries(names))
        return Shares(self._settings, self._clock(), {**self._demand(month, names), **fresher}, spent)

    def _demand(self, month: str, names: Sequence[str]) -> dict[str, Demand]:
        records = {**self._records_before(month), **latest_records(names)}
        return {place_id: records[prefix].demand for prefix, place_id in self._place_ids.items() if prefix in records}


def _entries(names: Sequence[str]) -> list[_Entry]:
    settled: dict[str, int] = {}
    for name in names:
        if name.endswith(".settled"):
            key, _, micros = name[: -len(".settled")].partition("_")
            if micros.isdecimal():
                settled[key] = min(int(micros), settled.get(key, int(micros)))
    reserved = (name for name in names if name.endswith(".reserved"))
    return [entry for name in reserved if (entry := _entry(name, settled.get(name.partition("_")[0])))]


@lru_cache(maxsize=50_000)  # Each reservation reads the month's names again.
def _entry(name: str, settled_micros: int | None) -> _Entry | None:
    parts = name.removesuffix(".reserved").split("_")
    if len(parts) != 4 or not parts[3].isdecimal():
        return None
    micros = int(parts[3]) if settled_micros is None else settled_micros
    return _Entry(parts[0], parts[1], datetime.fromtimestamp(int(parts[2]), UTC), micros, settled_micros is not None)


def _to_micros(usd: float) -> int:
    return math.ceil(usd * _MICROS - 1e-6)
