"""What the overview keeps of each location once its page is written."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime

from review_pipeline.outputs.alarms import Headline
from review_pipeline.outputs.report.charts import Chart
from review_pipeline.outputs.report.notices import Notice
from review_pipeline.outputs.report.records import PlaceRecords
from review_pipeline.outputs.report.sections.replies import Replies
from review_pipeline.outputs.report.sections.volume import monthly_chart, monthly_tally
from review_pipeline.outputs.report.sections.week import Week
from review_pipeline.queries.latest_reviews import LatestReview
from review_pipeline.queries.places import ReportPlace
from review_pipeline.reviews.health import Health, State

_URGENT_SHOWN = 6


@dataclass
class Overview:
    places: list[ReportPlace] = field(default_factory=list)
    counts: dict[str, Counter[str]] = field(default_factory=dict)  # By place id.
    totals: Counter[str] = field(default_factory=Counter)
    troubles: dict[str, list[ReportPlace]] = field(default_factory=dict)  # By the title of a notice.
    emptied: list[tuple[ReportPlace, Notice]] = field(default_factory=list)
    overdue_at: datetime | None = None  # When the page stops being current.
    _urgent: list[tuple[LatestReview, ReportPlace]] = field(default_factory=list)
    _months: Counter[tuple[int, int]] = field(default_factory=Counter)

    def add(
        self,
        records: PlaceRecords,
        health: Health,
        week: Week | None,
        replies: Replies,
        notices: list[Notice],
        headlines: Sequence[Headline],
    ) -> None:
        place = records.place
        counts = Counter(reviews=len(records.current), waiting=len(replies.queue), critical=replies.critical_count)
        counts.update(fine=int(health.is_fine), missing=sum(r.status == "missing" for r in records.reviews))
        if health.state is State.EMPTIED:
            self.emptied.append((place, notices[0]))
        if health.is_fine and health.overdue_at:
            self.overdue_at = min(health.overdue_at, self.overdue_at or health.overdue_at)
        # A location's last checked week is not this week.
        if week and not week.is_old:
            counts.update(fresh=1, new=len(week.new), edited=len(week.edited), removed=len(week.removed))
            counts.update(compared=int(week.is_compared), new_stars=sum(review.review_rating for review in week.new))
            changed = {review.review_id for review in (*week.new, *week.edited)}
            self._urgent += [(r, place) for r in replies.queue if r.review_rating <= 3 and r.review_id in changed]
        counts.update(alarmed=len(headlines))
        self.places.append(place)
        self.counts[place.place_id] = counts
        self.totals.update(counts)
        self._months.update(monthly_tally(records.current))
        for notice in notices[health.state is State.EMPTIED :]:
            self.troubles.setdefault(notice.summary, []).append(place)

    @property
    def last_pulled_at(self) -> datetime | None:
        return max((place.last_pulled_at for place in self.places if place.last_pulled_at), default=None)

    @property
    def pages(self) -> dict[str, str]:
        return {place.place_id: f"locations/{place.slug}.html" for place in self.places}

    @property
    def urgent(self) -> list[tuple[LatestReview, ReportPlace]]:
        """This week's most critical reviews that wait for a reply."""
        return sorted(self._urgent, key=lambda pair: pair[0].review_rating)[:_URGENT_SHOWN]

    @property
    def months(self) -> Chart | None:
        until = self.last_pulled_at
        return monthly_chart(self._months, self.places[0].local(until)) if self._months and until else None
