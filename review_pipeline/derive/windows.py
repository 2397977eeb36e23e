"""The part of the data that one run covers, and fingerprints of what each slice of it was derived from."""

import hashlib
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import date, datetime
from functools import cached_property

import pandas as pd

from review_pipeline.reviews.weeks import Calendar
from review_pipeline.warehouse.schema import Row, Slice, Table, Write
from review_pipeline.warehouse.tables import SLICE_INPUTS

# Raise this when a change to parsing, history or matching should derive users' tables again.
LOGIC_VERSION = 1
WHOLE_PLACE = datetime(1970, 1, 1)

# By place and the start of the week, or WHOLE_PLACE.
Fingerprints = dict[tuple[str, datetime], str]


def fingerprint(*inputs: object) -> str:
    return hashlib.sha256(repr((LOGIC_VERSION, inputs)).encode()).hexdigest()[:24]


@dataclass(frozen=True)
class Window:
    """Places × a range of weeks. The first partition also owns what is older, and the open one what is newer."""

    place_ids: Sequence[str]
    first_week: date
    last_week: date
    calendar: Calendar
    open_week: date

    @classmethod
    def whole(cls, place_ids: Sequence[str], calendar: Calendar, now: datetime) -> "Window":
        return cls(place_ids, calendar.first_week, calendar.week_of(now), calendar, calendar.week_of(now))

    @cached_property
    def week_starts(self) -> Mapping[date, datetime]:
        weeks = self.calendar.weeks(self.first_week, self.last_week)
        return {week: self.calendar.start_of(week).replace(tzinfo=None) for week in weeks}

    @cached_property
    def start(self) -> datetime | None:
        return None if self.first_week <= self.calendar.first_week else self.week_starts[self.first_week]

    @cached_property
    def end(self) -> datetime | None:
        return None if self.last_week >= self.open_week else self.calendar.close_of(self.last_week).replace(tzinfo=None)

    def holds(self, moment: datetime) -> bool:
        return (not self.start or self.start <= moment) and (not self.end or moment < self.end)

    def partition_of(self, week: date) -> date:
        return min(max(week, self.first_week), self.last_week)

    def slice(self, table: Table) -> Slice:
        bounds = (self.start, self.end) if table.time_column else (None, None)
        return Slice({"place_id": self.place_ids}, *bounds)

    def fingerprints(self, versions: Iterable[Row], columns: Sequence[str], *settings: object) -> Fingerprints:
        """One for each place and week, empty weeks included, over the given columns of its versions."""
        groups: dict[tuple[str, date], list[str]] = defaultdict(list)
        for row in versions:
            groups[row["place_id"], self.partition_of(row["week"])].append(repr([row[name] for name in columns]))
        # No setting can change an empty week, so a new keyword list leaves those alone.
        empty = fingerprint()
        return {
            (place_id, start): fingerprint(sorted(rows), settings) if (rows := groups.get((place_id, week))) else empty
            for place_id in self.place_ids
            for week, start in self.week_starts.items()
        }


def dated(versions: Iterable[Row]) -> list[tuple[str, datetime]]:
    return [(row["place_id"], row["reviewed_at"].replace(tzinfo=None)) for row in versions]


@dataclass(frozen=True)
class Derived:
    """An asset's frame, with what it was derived from. A slice with no fingerprint counts as out of date."""

    table: Table
    window: Window
    rows: pd.DataFrame
    fingerprints: Fingerprints
    error: str | None = None  # Why some rows are lacking; the others are worth storing.
    # The place and time of each row, for weekly counts. None for a table that has no weeks.
    dated_rows: Sequence[tuple[str, datetime]] | None = None

    def writes(self) -> tuple[Write, Write]:
        """To be applied in one transaction, so that a fingerprint never vouches for other rows."""
        where = self.window.slice(self.table)
        inputs = SLICE_INPUTS.frame(
            {"table_name": self.table.name, "place_id": place_id, "week_start": start, "fingerprint": value}
            for (place_id, start), value in self.fingerprints.items()
        )
        where_inputs = Slice({**where.values, "table_name": [self.table.name]}, where.start, where.end)
        return Write(self.table, where, self.rows), Write(SLICE_INPUTS, where_inputs, inputs)
