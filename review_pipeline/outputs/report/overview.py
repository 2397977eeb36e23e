"""The locations together, on the report's first page."""

from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property

from review_pipeline.outputs.report.charts import Chart
from review_pipeline.outputs.report.news import OF_THE_WEEK, News
from review_pipeline.outputs.report.notices import SOME_LACKING, SOME_UNSCORED, Notice
from review_pipeline.outputs.report.period import Period
from review_pipeline.outputs.report.sections.volume import GROUP_OF_STARS, monthly_chart
from review_pipeline.queries.places import ReportPlace
from review_pipeline.queries.review_counts import ReviewCounts
from review_pipeline.reviews.health import State
from review_pipeline.text.latest_review import LatestReview


@dataclass
class Overview:
    period: Period
    review_counts: ReviewCounts
    is_scorer_on: bool
    places: list[ReportPlace] = field(default_factory=list)
    counts: dict[str, Counter[str]] = field(default_factory=dict)  # By place id.
    totals: Counter[str] = field(default_factory=Counter)
    week: dict[str, list[LatestReview]] = field(default_factory=lambda: {name: [] for name in OF_THE_WEEK})
    troubles: dict[str, list[ReportPlace]] = field(default_factory=dict)  # By the title of a notice.
    ill_ids: dict[str, set[str]] = field(default_factory=dict)  # The listings behind each, as Notice.ill_place_id.
    emptied: list[tuple[ReportPlace, Notice]] = field(default_factory=list)
    overdue_at: datetime | None = None  # When the page stops being current.
    by_id: dict[str, ReportPlace] = field(default_factory=dict)

    def add(self, news: News, by_listing: Mapping[str, Counter[str]]) -> None:
        """Counts a location in. `news` need hold only its latest week, and `by_listing` is `review_counts.totals()`."""
        place, health, week = news.place, news.health, news.fresh_week
        counts = sum((by_listing[each.place_id] for each in place.listings), Counter(fine=int(news.is_fine)))
        # Only Google's count, since elsewhere no absence is ever confirmed.
        counts["missing"] = by_listing[place.place_id]["missing"] if place.is_google else 0
        if week:
            counts.update(fresh=1, compared=int(week.is_compared))
            for name, reviews in self.week.items():
                reviews += getattr(week, name)
                counts[name] = len(getattr(week, name))
        self.places.append(place)
        self.by_id[place.place_id] = place
        self.counts[place.place_id] = counts
        self.totals.update(counts)
        if health.is_fine and health.overdue_at:
            self.overdue_at = min(health.overdue_at, self.overdue_at or health.overdue_at)
        notices = list(news.notices)
        if health.state is State.EMPTIED:
            self.emptied.append((place, notices.pop(0)))
        gaps = {
            SOME_LACKING: any(each.lacks_reviews(by_listing[each.place_id]["held"]) for each in place.listings),
            SOME_UNSCORED: self.is_scorer_on and counts["unscored"],
        }
        for trouble in (*(notice.summary for notice in notices), *filter(gaps.get, gaps)):
            self.troubles.setdefault(trouble, []).append(place)
        for notice in notices:
            self.ill_ids.setdefault(notice.summary, set()).add(notice.ill_place_id)

    def troubles_besides(self, listed_ids: Collection[str]) -> dict[str, list[ReportPlace]]:
        """The troubles, less those that the list of what is open tells of at every listing that has them."""
        return {name: at for name, at in self.troubles.items() if not self.ill_ids.get(name, {""}) <= {*listed_ids}}

    def by_location(self, name: str, place_ids: Sequence[str] | None = None) -> dict[ReportPlace, int]:
        chosen = self.counts if place_ids is None else place_ids
        return {self.by_id[place_id]: self.counts[place_id][name] for place_id in chosen}

    @property
    def last_pulled_at(self) -> datetime | None:
        return max((place.last_pulled_at for place in self.places if place.last_pulled_at), default=None)

    @cached_property
    def months(self) -> Chart | None:
        tally: dict[tuple[int, int], Counter[ReportPlace]] = defaultdict(Counter)
        order = {each.place_id: number for number, place in enumerate(self.places) for each in place.listings}
        for place_id, month, stars, count in sorted(self.review_counts.by_month(), key=lambda row: order[row[0]]):
            tally[month.number, GROUP_OF_STARS[stars]][self.places[order[place_id]]] += count
        if not tally or not self.last_pulled_at:
            return None
        return monthly_chart(tally, self.period.ending(self.places[0].local(self.last_pulled_at)))
