"""What the month's page says."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cached_property
from typing import NamedTuple

from review_pipeline.outputs.rating import RatingWords, distance_moved
from review_pipeline.outputs.report.month.fixes import MonthFix
from review_pipeline.outputs.report.month.incidents import MonthIncident
from review_pipeline.outputs.report.month.shifts import COMPARED_FROM_REVIEWS, Shift, find_shifts
from review_pipeline.outputs.report.month.voices import (
    MonthPerson,
    MonthTheme,
    MonthTopic,
    recurring,
    themes_of,
    topics_of,
)
from review_pipeline.queries.answering import needs_reply
from review_pipeline.queries.months import Month, MonthFigures
from review_pipeline.queries.places import ReportPlace
from review_pipeline.reviews.health import Health
from review_pipeline.text.latest_review import LatestReview

_ALL_RATINGS_UP_TO = 3
_PEOPLE_QUOTED = 8
_PEOPLE_QUOTED_IN_A_GROUP = 6


class Months(NamedTuple):
    now: MonthFigures
    before: MonthFigures
    year_before: MonthFigures

    @classmethod
    def together(cls, parts: Sequence["Months"]) -> "Months":
        return cls(*(MonthFigures.together(column[0].month, column) for column in zip(*parts, strict=True)))


@dataclass(frozen=True)
class PlaceMonth:
    place: ReportPlace
    months: Months
    whole_until: datetime | None
    lacks_rows: bool = False  # Whether place_months is yet to reach the place's latest pull.
    parts: Sequence["PlaceMonth"] = ()  # What it was pooled from, if it was.

    @classmethod
    def pooled(cls, parts: Sequence["PlaceMonth"]) -> "PlaceMonth":
        """A business's listings as one, the main one first. One that is only imported cannot hold a month open."""
        if len(parts) == 1:
            return parts[0]
        main, tracked = parts[0], [parts[0], *(part for part in parts[1:] if part.place.is_tracked)]
        ends = [part.whole_until for part in tracked]
        months = (
            replace(
                of,
                is_complete=all(part.months[n].is_complete for part in tracked),
                google_rating=main.months[n].google_rating,
            )
            for n, of in enumerate(Months.together([part.months for part in parts]))
        )
        until = min(filter(None, ends)) if all(ends) else None
        return cls(main.place, Months(*months), until, any(part.lacks_rows for part in parts), parts)

    @property
    def listings(self) -> Sequence["PlaceMonth"]:
        return self.parts or [self]

    @property
    def on_google(self) -> Months:
        """The figures by which it is set beside other places."""
        if self.place.is_google:
            return self.listings[0].months
        return Months(*(MonthFigures.unknown(of.month) for of in self.months))


class PlaceRating(NamedTuple):
    place: ReportPlace
    words: RatingWords
    reviews: Mapping[str, LatestReview]  # By id, at least those that the words count.

    def reviews_of(self, review_ids: Sequence[str]) -> list[LatestReview]:
        return [self.reviews[each] for each in review_ids if each in self.reviews]


class Compared(NamedTuple):
    """One side of "Better and worse": a month, or three."""

    figures: MonthFigures
    name: str
    short_name: str


@dataclass(frozen=True)
class MonthSummary:
    month: Month
    own: Sequence[PlaceMonth]
    competitors: Sequence[PlaceMonth]
    unwell: Sequence[tuple[ReportPlace, Health]]  # Of each location with a listing that is not fine, the first such.
    named: Sequence[MonthPerson]
    incidents: Sequence[MonthIncident] = ()
    ratings: Sequence[PlaceRating] = ()
    fixes: Sequence[MonthFix] = ()
    quarters: Sequence[MonthFigures] = ()  # Where it is quiet: the three months up to this, and the three before.

    @cached_property
    def months(self) -> Months:
        return Months.together([row.months for row in self.own])

    @cached_property
    def on_google(self) -> Months:
        return Months.together([row.on_google for row in self.own])

    @property
    def is_quiet(self) -> bool:
        """Whether the month or the one before has too few reviews for the two to be compared."""
        return min(len(of.reviews) for of in self.months[:2]) < COMPARED_FROM_REVIEWS

    @cached_property
    def compared(self) -> list[Compared]:
        if not self.quarters:
            return [Compared(of, of.month.name, f"{of.month.first_day:%B}") for of in self.months[:2]]
        spans = ((of, (of.month - 2).first_day, of.month.first_day) for of in self.quarters)
        return [Compared(of, f"{start:%b}–{end:%b %Y}", f"{start:%b}–{end:%b}") for of, start, end in spans]

    @cached_property
    def shifts(self) -> list[Shift] | None:
        now, before = (each.figures for each in self.compared)
        return find_shifts(now, before, {each.place_id: each.preset for row in self.own for each in row.place.listings})

    @property
    def moved_ratings(self) -> list[PlaceRating]:
        """The furthest move first. Among many locations, one whose rating stayed is left out."""
        ratings = [each for each in self.ratings if each.words.is_news or len(self.own) <= _ALL_RATINGS_UP_TO]
        return sorted(ratings, key=lambda each: -distance_moved(each.words.change))

    @property
    def incomplete(self) -> list[PlaceMonth]:
        return [row for row in self.own if not row.months.now.is_complete]

    @property
    def is_outdated(self) -> bool:
        rows = (*self.own, *self.competitors)
        return any(row.lacks_rows or any(each.is_outdated for each in row.months) for row in rows)

    @property
    def grave(self) -> list[LatestReview]:
        return [review for review in self.months.now.reviews if review.kind == "grave"]

    @property
    def unscored(self) -> list[LatestReview]:
        return [review for review in self.months.now.reviews if review.review_text and not review.label]

    @property
    def waiting(self) -> list[LatestReview]:
        """The reviews that wait for a first reply."""
        return [review for review in self._unanswered if review.kind != "burst"]

    @property
    def in_bursts(self) -> list[LatestReview]:
        """The unanswered reviews that should be reported, and need no reply."""
        return [review for review in self._unanswered if review.kind == "burst"]

    @property
    def _unanswered(self) -> list[LatestReview]:
        return [review for review in self.months.now.reviews if needs_reply(review) and not review.owner_answer]

    @property
    def set_aside(self) -> list[LatestReview]:
        return [review for review in self.months.now.reviews if not (needs_reply(review) or review.owner_answer)]

    @property
    def waiting_again(self) -> list[LatestReview]:
        """The reviews that were edited after their reply."""
        return list(filter(needs_reply, self.months.now.replied))

    @cached_property
    def all_themes(self) -> list[MonthTheme]:
        return themes_of(self.months.now, self.months.before)

    def themes(self, kind: str) -> list[MonthTheme]:
        return recurring(self.all_themes, kind)

    def topics(self, label: str) -> list[MonthTopic]:
        return topics_of(self.months.now, self.months.before, label)

    @property
    def people(self) -> tuple[list[MonthPerson], list[MonthPerson]]:
        """The most mentioned people, who are quoted, and the others. Both lists go by name, as nobody is ranked."""
        by_name = sorted(self.named, key=lambda person: (person.name.casefold(), person.place.name))
        room = _PEOPLE_QUOTED_IN_A_GROUP if self.own[1:] else _PEOPLE_QUOTED
        quoted = set(sorted(range(len(by_name)), key=lambda at: -len(by_name[at].said.reviews))[:room])
        return [by_name[at] for at in sorted(quoted)], [one for at, one in enumerate(by_name) if at not in quoted]

    @property
    def locations(self) -> list[PlaceMonth]:
        """The locations, lowest average first since a meeting acts on those; then those without a review."""
        return sorted(self.own, key=lambda row: row.on_google.now.average or 6)

    @property
    def busiest_competitors(self) -> list[PlaceMonth]:
        return sorted(self.competitors, key=lambda row: -row.on_google.now.review_count)
