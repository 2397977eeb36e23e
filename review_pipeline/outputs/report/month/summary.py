"""What the month's page says, gathered a place at a time."""

from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property
from typing import NamedTuple

from review_pipeline.outputs.report.month.shifts import COMPARED_FROM_REVIEWS, Shift, find_shifts
from review_pipeline.outputs.report.month.voices import (
    MonthPerson,
    MonthTheme,
    MonthTopic,
    people_of,
    themes_of,
    topics_of,
)
from review_pipeline.outputs.report.records import PlaceRecords
from review_pipeline.queries.inbox import needs_reply
from review_pipeline.queries.latest_reviews import LatestReview
from review_pipeline.queries.months import Month, MonthFigures, PlaceMonths
from review_pipeline.queries.places import ReportPlace
from review_pipeline.reviews.health import Health

_PEOPLE_QUOTED = 8
_PEOPLE_QUOTED_IN_A_GROUP = 6


class Months(NamedTuple):
    now: MonthFigures
    before: MonthFigures
    year_before: MonthFigures


@dataclass(frozen=True)
class PlaceMonth:
    place: ReportPlace
    months: Months
    whole_until: datetime | None

    @classmethod
    def read(cls, records: PlaceRecords, month: Month) -> "PlaceMonth":
        months = PlaceMonths(records.place, records.reviews, records.absences, records.checks)
        return cls(records.place, Months(months[month], months[month - 1], months[month - 12]), months.whole_until)


@dataclass
class MonthSummary:
    month: Month
    own: list[PlaceMonth] = field(default_factory=list)
    competitors: list[PlaceMonth] = field(default_factory=list)
    unwell: list[tuple[ReportPlace, Health]] = field(default_factory=list)
    _themes: list[MonthTheme] = field(default_factory=list)
    _people: list[MonthPerson] = field(default_factory=list)

    def add_own(self, records: PlaceRecords, health: Health) -> None:
        row = PlaceMonth.read(records, self.month)
        self.own.append(row)
        self._themes += themes_of(records, row.months.now, row.months.before)
        self._people += people_of(records, row.months.now)
        if not health.is_fine:
            self.unwell.append((records.place, health))

    def add_competitor(self, records: PlaceRecords) -> None:
        self.competitors.append(PlaceMonth.read(records, self.month))

    @cached_property
    def months(self) -> Months:
        columns = zip(*(row.months for row in self.own), strict=True)
        return Months(*(MonthFigures.together(parts[0].month, parts) for parts in columns))

    @cached_property
    def shifts(self) -> list[Shift] | None:
        return find_shifts(self.months.now, self.months.before)

    @property
    def incomplete(self) -> list[PlaceMonth]:
        return [row for row in self.own if not row.months.now.is_complete]

    @property
    def unscored(self) -> list[LatestReview]:
        return [review for review in self.months.now.reviews if review.review_text and not review.label]

    @property
    def waiting(self) -> list[LatestReview]:
        return list(filter(needs_reply, self.months.now.reviews))

    def themes(self, kind: str) -> list[MonthTheme]:
        of_kind = (theme for theme in self._themes if theme.kind == kind)
        return sorted(of_kind, key=lambda theme: (-len(theme.now), len(theme.before), theme.label, theme.place.name))

    def topics(self, label: str) -> list[MonthTopic]:
        quoted = {theme.quotes[review.review_id] for theme in self._themes for review in theme.now}
        return topics_of(self.months.now, self.months.before, label, quoted)

    @property
    def people(self) -> tuple[list[MonthPerson], list[MonthPerson]]:
        """The most mentioned, who are quoted, and the others. Both go by name, since people are not ranked."""
        by_name = sorted(self._people, key=lambda person: (person.name.casefold(), person.place.name))
        room = _PEOPLE_QUOTED_IN_A_GROUP if self.own[1:] else _PEOPLE_QUOTED
        quoted = set(sorted(range(len(by_name)), key=lambda at: -len(by_name[at].said.reviews))[:room])
        return [by_name[at] for at in sorted(quoted)], [one for at, one in enumerate(by_name) if at not in quoted]

    @property
    def locations(self) -> list[PlaceMonth]:
        """The lowest average first, which is what a meeting acts on; then those with too few reviews to tell."""
        return sorted(
            self.own,
            key=lambda row: (len(row.months.now.reviews) < COMPARED_FROM_REVIEWS, row.months.now.average or 6),
        )

    @property
    def busiest_competitors(self) -> list[PlaceMonth]:
        return sorted(self.competitors, key=lambda row: -len(row.months.now.reviews))
