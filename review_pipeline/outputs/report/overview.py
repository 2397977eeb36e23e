"""What the overview keeps of each location once its page is written."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime

from review_pipeline.outputs.alarms import Headline
from review_pipeline.outputs.report.charts import Chart
from review_pipeline.outputs.report.notices import Notice
from review_pipeline.outputs.report.period import Period
from review_pipeline.outputs.report.records import PlaceRecords
from review_pipeline.outputs.report.sections.replies import Replies
from review_pipeline.outputs.report.sections.volume import monthly_chart, monthly_tally
from review_pipeline.outputs.report.sections.week import Week
from review_pipeline.queries.latest_reviews import LatestReview
from review_pipeline.queries.places import ReportPlace
from review_pipeline.reviews.health import Health, State

_URGENT_SHOWN = 6
# The titles under which each location's page holds the reviews that the overview counts.
TITLES = {
    "reviews": "Counted in the figures",
    "waiting": "Waiting for a reply",
    "critical": "Waiting for a reply, three stars or fewer",
    "missing": "Missing, not confirmed",
    "new": "New in the latest week",
    "edited": "Edited in the latest week",
    "removed": "Gone in the latest week",
}
_OF_THE_WEEK = ("new", "edited", "removed")


def counted_on_overview(
    records: PlaceRecords, week: Week | None, replies: Replies
) -> dict[str, Sequence[LatestReview]]:
    """By the keys of TITLES. A location's last checked week is not this week."""
    return {
        "reviews": records.current,
        "waiting": replies.queue,
        "critical": [review for review in replies.queue if review.review_rating <= 3],
        "missing": [review for review in records.reviews if review.status == "missing"],
        **{name: getattr(week, name) for name in _OF_THE_WEEK if week and not week.is_old},
    }


@dataclass
class Overview:
    period: Period
    places: list[ReportPlace] = field(default_factory=list)
    counts: dict[str, Counter[str]] = field(default_factory=dict)  # By place id.
    totals: Counter[str] = field(default_factory=Counter)
    week: dict[str, list[LatestReview]] = field(default_factory=lambda: {name: [] for name in _OF_THE_WEEK})
    troubles: dict[str, list[ReportPlace]] = field(default_factory=dict)  # By the title of a notice.
    emptied: list[tuple[ReportPlace, Notice]] = field(default_factory=list)
    overdue_at: datetime | None = None  # When the page stops being current.
    pressing: list[tuple[LatestReview, ReportPlace]] = field(default_factory=list)
    by_id: dict[str, ReportPlace] = field(default_factory=dict)
    _months: dict[tuple[int, int], dict[ReportPlace, int]] = field(default_factory=lambda: defaultdict(dict))

    def add(
        self,
        records: PlaceRecords,
        health: Health,
        week: Week | None,
        replies: Replies,
        notices: list[Notice],
        headlines: Sequence[Headline],
    ) -> None:
        place, counted = records.place, counted_on_overview(records, week, replies)
        counts = Counter({name: len(reviews) for name, reviews in counted.items()})
        counts.update(fine=int(health.is_fine), alarmed=len(headlines))
        if health.state is State.EMPTIED:
            self.emptied.append((place, notices[0]))
        if health.is_fine and health.overdue_at:
            self.overdue_at = min(health.overdue_at, self.overdue_at or health.overdue_at)
        if week and not week.is_old:
            counts.update(fresh=1, compared=int(week.is_compared))
            for name, reviews in self.week.items():
                reviews += counted[name]
            changed = {review.review_id for review in (*week.new, *week.edited)}
            self.pressing += [(review, place) for review in counted["critical"] if review.review_id in changed]
        self.places.append(place)
        self.by_id[place.place_id] = place
        self.counts[place.place_id] = counts
        self.totals.update(counts)
        for bar, reviews in monthly_tally(records.current).items():
            self._months[bar][place] = len(reviews)
        for notice in notices[health.state is State.EMPTIED :]:
            self.troubles.setdefault(notice.summary, []).append(place)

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

    @property
    def months(self) -> Chart | None:
        until = self.last_pulled_at
        if not self._months or not until:
            return None
        return monthly_chart(self._months, self.period.ending(self.places[0].local(until)))
