"""What is next bought for a place without anyone asking, and when.

`next_purchase` works it out from the archive, the settings and the time. The schedule, the sensor, the hourly timer
and the app all go by it.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import pairwise
from typing import Literal

from review_pipeline.archive.blocked_attempts import lifted_by_cap, open_blocked_attempts
from review_pipeline.archive.merges import Merges
from review_pipeline.archive.orders import has_tried, open_orders
from review_pipeline.archive.probes import WatchDay
from review_pipeline.archive.pulls import last_pull_time
from review_pipeline.archive.replays import read_history, read_replay
from review_pipeline.archive.store import Archive
from review_pipeline.common.errors import UserError
from review_pipeline.config.home import Home
from review_pipeline.ingest.movement import is_watch_plan
from review_pipeline.ingest.planner import COOLDOWN, RETRY_PAUSE, next_request
from review_pipeline.reviews.models import BAD_ID
from review_pipeline.reviews.sites import is_google

_PAUSE_HOURS = (1, 2, 4, 8, 16, 24)
_EARLY = timedelta(minutes=5)  # Or an hourly timer that runs a moment early would wait another hour.
# The watch stops this long before the close. The cooldown after a late pull of its own would hold up Friday's.
_BEFORE_THE_CLOSE = COOLDOWN + timedelta(hours=1)


@dataclass(frozen=True)
class Due:
    at: datetime  # In the past, if it is due already.
    kind: Literal["Friday", "retry", "watch"]  # The weekly pull, another try at a pull, or the daily watch.


def next_purchase(home: Home, archive: Archive, place_id: str, *, tracked_since: datetime | None = None) -> Due | None:
    """The place's next purchase. None for a place that is not tracked, and in an offline home.

    A new place is due at once. With `tracked_since`, one that was added this week and that nobody has tried to pull
    waits for Friday, as it does under the daemon, which would otherwise buy within seconds of an edit of the settings.
    """
    if home.settings.offline or place_id not in home.settings.tracked:
        return None
    now, calendar = home.clock(), home.settings.calendar
    friday = Due(calendar.next_close(now), "Friday")
    is_new = tracked_since and tracked_since > calendar.last_close(now)
    if is_new and not any(has_tried(archive, each) for each in Merges(archive).family(place_id)):
        return friday
    if open_orders(archive, place_id):
        return Due(now, "retry")  # The result is paid for, and expires within hours.
    due = _next_pull(home, archive, place_id) or _next_watch(home, archive, place_id)
    return due if due and due.at < friday.at else friday


def due_places(home: Home, archive: Archive, place_ids: Iterable[str], *, watch: bool = False) -> list[str]:
    """The places that are due a pull now or, with `watch`, the daily watch."""

    def is_due(place_id: str) -> bool:
        try:
            due = next_purchase(home, archive, place_id)
        except UserError:
            return not watch  # A damaged record. The place's own pull reports it, and the others go on.
        return due is not None and due.at <= home.clock() and (due.kind == "watch") == watch

    return [] if watch and not home.settings.daily_watch else list(filter(is_due, place_ids))


def _next_pull(home: Home, archive: Archive, place_id: str) -> Due | None:
    """The next pull, which failures delay. None once this week's is made, unless a raised cap frees what waited."""
    now, calendar = home.clock(), home.settings.calendar
    close, replay = calendar.last_close(now), read_replay(archive, place_id)
    history = replay.history
    plan, bought_ids = history.tracker.progress.plan, {pull.pull_id for pull in replay.pulls if pull.request}
    of_week = [each for each in history.snapshots if each.pull_id in bought_ids and close <= each.observed_at <= now]
    attempts = open_blocked_attempts(archive, place_id, replay.bought_count)
    if lifted := lifted_by_cap(attempts, home.settings.monthly_budget_usd):
        failures = [each.at for each in attempts if each.kind == "failure" and each.at >= max(lifted.at, close)]
        return Due(_after_pause(failures) or close, "retry")
    earliest = close
    if plan and is_watch_plan(plan.plan_id) and close <= plan.began_at <= now:
        return None  # The watch waits for the week's pull, and makes up its own failures the next day.
    if plan and close <= plan.last_at <= now and plan.has_valid_head:
        # What is left of a plan that was cut off. A new one would pay for the newest page again.
        request = next_request(history, now, wanted_until=calendar.next_close(now))
        if not request or request.plan_id != plan.plan_id:
            is_covered = history.covered_until and history.covered_until >= plan.began_at
            if is_covered or not (of_week and of_week[-1].fault):
                return None
            earliest = plan.last_at + COOLDOWN  # It failed among the new reviews, and only a new plan can go on.
    elif not of_week and not next_request(history, now, wanted_until=close) and history.covered_until:
        # A place that was pulled just before the close waits out its cooldown.
        return Due(plan.last_at + COOLDOWN, "Friday") if plan and history.covered_until < close else None
    if of_week and of_week[-1].fault in BAD_ID:
        return None  # Each try is billed, and a bad id does not mend by itself, so it waits for the next Friday.
    blocked = [each.at for each in attempts if each.at >= close]
    retry_at = _after_pause([*(each.observed_at for each in of_week if each.fault), *blocked])
    return Due(max(earliest, retry_at), "retry") if retry_at else Due(close, "Friday")


def _next_watch(home: Home, archive: Archive, place_id: str) -> Due | None:
    """The next daily check of an own place on Google whose newest reviews were seen this week. Any pull is one."""
    now, calendar = home.clock(), home.settings.calendar
    if not home.settings.daily_watch or home.settings.tracked[place_id].competitor or not is_google(place_id):
        return None
    seen_at, pulled_at = (
        read_history(archive, place_id).tracker.progress.head_seen_at,
        last_pull_time(archive, place_id),
    )
    if not (pulled_at and seen_at and calendar.week_of(seen_at) == calendar.week_of(now)):
        return None
    day = calendar.day_of(now)
    if pulled_at >= calendar.start_of(day) or WatchDay(archive, place_id, day).is_over:
        day += timedelta(days=1)
    at = max(calendar.start_of(day), pulled_at + COOLDOWN)
    return Due(at, "watch") if max(at, now) <= calendar.next_close(now) - _BEFORE_THE_CLOSE else None


def _after_pause(failures: Sequence[datetime]) -> datetime | None:
    """When to try again after those failures, if there are any. The pause doubles with each try, up to a day."""
    tries = _apart(sorted(failures))
    return tries[-1] + timedelta(hours=_PAUSE_HOURS[: len(tries)][-1]) - _EARLY if tries else None


def _apart(moments: Sequence[datetime]) -> list[datetime]:
    """The last moment of each try, which can be several requests."""
    return [*(at for at, following in pairwise(moments) if following - at >= RETRY_PAUSE), *moments[-1:]]
