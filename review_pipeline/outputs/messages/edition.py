"""What is due to one address now, and whether that makes a Friday message."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import datetime, timedelta
from functools import cached_property
from pathlib import Path

from review_pipeline.outputs.app_links import AppLinks
from review_pipeline.outputs.messages.delivery_log import DeliveryLog
from review_pipeline.outputs.messages.digest import Wording
from review_pipeline.outputs.messages.items import ROUND, Item
from review_pipeline.outputs.messages.message import Message
from review_pipeline.outputs.messages.news import GOOD_NEWS_FOR, News
from review_pipeline.outputs.messages.open_items import MOST_COMPLAINTS, open_items, with_drafts
from review_pipeline.outputs.messages.summary import RatingSnapshot, Week, summarise
from review_pipeline.outputs.rating import RatingWords
from review_pipeline.outputs.report.files import report_folder
from review_pipeline.outputs.todo import ShortList, short_list
from review_pipeline.queries.pull_summary import LONG_AGO
from review_pipeline.queries.rating import read_rating_changes
from review_pipeline.queries.scope import Scope
from review_pipeline.queries.todo import read_open
from review_pipeline.queries.view import View
from review_pipeline.reviews.alarms.models import Sweep
from review_pipeline.reviews.health import GRACE, SCHEDULE_FAULTS
from review_pipeline.reviews.history import SHORT
from review_pipeline.reviews.sites import site_of
from review_pipeline.warehouse.rows import as_stored

_AFTER_LAST_FRIDAY = timedelta(days=6, hours=12)
_LARGEST_REPORT = 7_000_000  # As an attachment, that is just under the 10 MB which every mail server takes.


class Edition:
    def __init__(self, news: News, scope: Scope, since: datetime, summarised_at: Sequence[datetime] = ()) -> None:
        self._news, self._scope, self._settings = news, scope, news.home.settings
        self._items = news.items(scope, since)
        self._week = self._settings.calendar.week_of(news.now)
        self._close = self._settings.calendar.start_of(self._week)
        self._key = f"round {self._week}"
        self._place_ids = [
            place_id for place_id in news.directory.shown if scope.holds(place_id) and place_id in news.health
        ]
        self._wording = Wording(self._settings, news.directory, scope.group, app=AppLinks.of(self._view))
        first = min(summarised_at, default=self._close)
        # Back to what the first Friday message covered, so that what reached the tables late is still listed.
        start = self._settings.calendar.start_of(self._settings.calendar.week_of(first)) - _AFTER_LAST_FRIDAY
        self._start = as_stored(max(start, news.now - GOOD_NEWS_FOR))
        self._compared_at = as_stored(max(summarised_at, default=start))

    def due(self, delivered: DeliveryLog) -> list[Item]:
        settings, of_round = self._settings, self._round()
        unsent = [item for item in self._items if not item.is_among(delivered.keys)]
        if not (settings.weekly_summary or settings.daily_watch):
            # Such a digest tells of no loss until it is confirmed.
            unsent = [item for item in unsent if not isinstance(item.alarm, Sweep) or item.alarm.is_confirmed]
        elif of_round and not of_round.is_among(delivered.summarised) and self._key not in delivered.summarised:
            if not settings.weekly_summary:
                return [of_round, *(item for item in unsent if not item.is_quiet)]
            of_the_week = (item for item in self._items if self._is_of_the_week(item, delivered))
            return [of_round, *open_items(self._todo), *of_the_week]
        return [item for item in unsent if not item.is_quiet and (item.is_urgent or not settings.daily_watch)]

    def message(self, items: Sequence[Item]) -> Message | None:
        if self._settings.weekly_summary and any(item.section == ROUND for item in items):
            return self._summary(items)
        return self._wording.digest(items)

    def sample(self) -> Message | None:
        """The Friday message as it stands, whatever was sent. None before the first check."""
        if not any(self._news.pulls[place_id] for place_id in self._place_ids):
            return None
        items = [item for item in self._items if item.at is None or item.at >= self._start]
        return self._summary([*open_items(self._todo), *items])

    @cached_property
    def _view(self) -> View:
        return self._news.view.of_group(self._scope.group)

    @cached_property
    def _todo(self) -> ShortList:
        return short_list(self._view, read_open(self._view, health=self._news.health), most_complaints=MOST_COMPLAINTS)

    def _summary(self, items: Sequence[Item]) -> Message:
        return summarise(self._wording, with_drafts(self._view, items, self._todo), self._the_week(), self._todo)

    def _is_of_the_week(self, item: Item, delivered: DeliveryLog) -> bool:
        """Whether the Friday message states an item. It repeats what was sent between Fridays, to be whole."""
        is_delivered = item.is_among(delivered.keys)
        if item.at is None:
            return not (item.is_once and is_delivered)
        return (item.at >= self._start and not item.is_among(delivered.summarised)) or not (
            is_delivered or item.is_quiet
        )

    def _round(self) -> Item | None:
        """The item that makes a Friday message, once every place was tried. If no check worked, another follows."""
        health = self._news.health
        # A file of a business's other site says nothing of whether its week was checked.
        place_ids = [p for p in self._place_ids if p in self._settings.tracked or p in self._news.directory.listings]
        tried = {p for p in place_ids if self._is_checked(p) or (health[p].tried_at or LONG_AGO) >= self._close}
        pulled_weekly = () if self._settings.offline else self._settings.tracked
        waiting = [p for p in place_ids if p in pulled_weekly and health[p].tried_at and p not in tried]
        if not tried or (waiting and self._news.now <= self._close + GRACE):
            return None
        own = self._news.own.intersection(place_ids)  # A competitor's pull brings the owner no news.
        key = self._key + ("" if any(map(self._is_checked, own or tried)) else " in vain")
        return Item([key], ROUND, is_quiet=True)

    def _is_checked(self, place_id: str) -> bool:
        health = self._news.health[place_id]
        if health.overdue_at is None or health.overdue_at <= self._settings.calendar.close_of(self._week):
            return False
        if not (health.is_fine or health.state in SCHEDULE_FAULTS) or (health.tried_at or LONG_AGO) < self._close:
            return True
        # Health is read from the archive, and news from the tables. A pull that never reached them is no quiet week.
        arrived = (row for row in self._news.pulls[place_id] if row["fault"] in (None, SHORT))
        return any(row["observed_at"] >= as_stored(self._close) for row in arrived)

    def _the_week(self) -> Week:
        places, known = {}, self._news.own.intersection(self._place_ids)
        for place_id, (_, *others) in self._news.directory.listings.items():
            if place_id in known:
                elsewhere = [self._snapshot(each) for each in others if each in known]
                places[place_id] = replace(self._snapshot(place_id), elsewhere=elsewhere)
        return Week(self._week, places, self._spend(), self._report(), self._ratings(places))

    def _ratings(self, places: Mapping[str, RatingSnapshot]) -> dict[str, RatingWords]:
        """Why each checked place's rating moved, since the check that the last Friday message told of."""
        spans = {}
        for place_id, place in places.items():
            valid = [row["observed_at"] for row in self._news.pulls[place_id] if not row["fault"]]
            if place.is_checked and (before := [at for at in valid if at <= self._compared_at]):
                spans[place_id] = before[-1], self._news.pulls[place_id][-1]["observed_at"]
        changes = read_rating_changes(self._news.view, spans)
        return {key: RatingWords(change, self._settings.zone_of(key), "the week") for key, change in changes.items()}

    def _snapshot(self, place_id: str) -> RatingSnapshot:
        valid = [row for row in self._news.pulls[place_id] if not row["fault"]]
        rated = [row for row in valid if row["place_rating"]]
        before = [row for row in rated if row["observed_at"] <= self._compared_at]
        counted = [row for row in valid if row["place_review_count"] is not None]
        return RatingSnapshot(
            site=site_of(place_id),
            is_tracked=place_id in self._settings.tracked,
            rating=rated[-1]["place_rating"] if rated else None,
            rating_before=before[-1]["place_rating"] if before else None,
            review_count=(rated or counted)[-1]["place_review_count"] if rated or counted else None,
            missing_count=len(self._news.missing[place_id]),
            is_checked=self._is_checked(place_id),
            is_first_check=bool(valid) and valid[0]["observed_at"] >= as_stored(self._close),
        )

    def _spend(self) -> str:
        if self._scope.group:
            return ""
        month, spent = f"{self._news.now.astimezone(self._settings.calendar.zone):%B}", self._news.spent_usd_by_key
        return f"Spent in {month}: ${sum(spent.values()):,.2f} of ${self._settings.monthly_budget_usd:,.2f}."

    def _report(self) -> Path | None:
        """The page to attach, if it is this week's and newer than the settings, so no place in it has left."""
        home = self._news.home
        path = report_folder(home, self._scope.group) / "index.html"
        if not path.is_file() or path.stat().st_size > _LARGEST_REPORT:
            return None
        return (
            path if path.stat().st_mtime >= max(home.settings_file.stat().st_mtime, self._close.timestamp()) else None
        )
