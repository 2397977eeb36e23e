"""The locations together, on the report's first page."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property

from review_pipeline.outputs.report.charts import Chart
from review_pipeline.outputs.report.news import OF_THE_WEEK, Glance
from review_pipeline.outputs.report.notices import Notice, health_notices
from review_pipeline.outputs.report.period import Period
from review_pipeline.outputs.report.sections.volume import MONTHS_CHARTED, monthly_chart
from review_pipeline.queries.latest_reviews import LatestReview
from review_pipeline.queries.places import ReportPlace
from review_pipeline.reviews.health import Health, State

_URGENT_SHOWN = 6


@dataclass
class Overview:
    period: Period
    places: list[ReportPlace] = field(default_factory=list)
    counts: dict[str, Counter[str]] = field(default_factory=dict)  # By place id.
    totals: Counter[str] = field(default_factory=Counter)
    week: dict[str, list[LatestReview]] = field(default_factory=lambda: {name: [] for name in OF_THE_WEEK})
    troubles: dict[str, list[ReportPlace]] = field(default_factory=dict)  # By the title of a notice.
    emptied: list[tuple[ReportPlace, Notice]] = field(default_factory=list)
    overdue_at: datetime | None = None  # When the page stops being current.
    pressing: list[tuple[LatestReview, ReportPlace]] = field(default_factory=list)
    by_id: dict[str, ReportPlace] = field(default_factory=dict)
    _months: list[Mapping[tuple[int, int], int]] = field(default_factory=list)  # In the order of the places.

    def add(self, place: ReportPlace, health: Health, glance: Glance) -> None:
        counts = glance.counts + Counter(fine=int(health.is_fine))
        self.places.append(place)
        self.by_id[place.place_id] = place
        self.counts[place.place_id] = counts
        self.totals.update(counts)
        self._months.append(glance.months)
        for name, reviews in self.week.items():
            reviews += glance.week[name]
        self.pressing += [(review, place) for review in glance.pressing]
        if health.is_fine and health.overdue_at:
            self.overdue_at = min(health.overdue_at, self.overdue_at or health.overdue_at)
        notices = list(health_notices(place, health))
        if health.state is State.EMPTIED:
            self.emptied.append((place, notices.pop(0)))
        for trouble in (*(notice.summary for notice in notices), *glance.troubles):
            self.troubles.setdefault(trouble, []).append(place)

    def by_location(self, name: str, place_ids: Sequence[str] | None = None) -> dict[ReportPlace, int]:
        chosen = self.counts if place_ids is None else place_ids
        return {self.by_id[place_id]: self.counts[place_id][name] for place_id in chosen}

    @property
    def last_pulled_at(self) -> datetime | None:
        return max((place.last_pulled_at for place in self.places if place.last_pulled_at), default=None)

    @property
    def urgent(self) -> list[tuple[LatestReview, ReportPlace]]:
        """This week's most critical reviews that wait for a reply: each location's worst before anyone's second."""
        turns: Counter[str] = Counter()
        ranked: list[tuple[int, int, LatestReview, ReportPlace]] = []
        for review, place in sorted(self.pressing, key=lambda pair: pair[0].review_rating):
            ranked.append((turns[place.place_id], len(ranked), review, place))
            turns[place.place_id] += 1
        return [(review, place) for *_, review, place in sorted(ranked)[:_URGENT_SHOWN]]

    @cached_property
    def months(self) -> Chart | None:
        bars, until = set[tuple[int, int]]().union(*self._months), self.last_pulled_at
        if not bars or not until:
            return None
        first = max(month for month, _ in bars) - MONTHS_CHARTED
        of_places = list(zip(self.places, self._months, strict=True))
        tally = {bar: {p: months[bar] for p, months in of_places if bar in months} for bar in bars if bar[0] > first}
        older = dict.fromkeys(bars - tally.keys(), ())  # They only tell that the chart is of full length.
        return monthly_chart({**older, **tally}, self.period.ending(self.places[0].local(until)))
