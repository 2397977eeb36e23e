"""What to buy next for a listing on another site: its new reviews by cutoff, and now and then the whole list.

Not every site can be paged, so none is: a request that its limit cut short is followed by a larger one.
"""

from datetime import datetime, timedelta

from review_pipeline.reviews.models import Request
from review_pipeline.reviews.presence.listing_tracker import ListingTracker
from review_pipeline.reviews.presence.page_size import SMALL_PAGE
from review_pipeline.reviews.presence.progress import HEAD_CHECKS, Plan, Reason

# A site may publish a review days after its date, and Tripadvisor's dates have no time.
_OVERLAP = timedelta(days=8)
_DAY_SECONDS = 86_400
# A weekly answer always reaches back to this many known reviews, so an empty one is a failure, not a quiet week.
_KNOWN_REPEATED = 3
_GROWTH = 4
END_MARGIN = 50  # Asked for beyond the total, to show where the list ends.
_UNKNOWN_SIZE = 1000
_WORTHWHILE_PART = 100


def open_plan(tracker: ListingTracker, plan_id: str, now: datetime, *, always_full: bool, is_retry: bool) -> Request:
    if not tracker.newest_seen:
        return Request(plan_id, Reason.FIRST_LOAD.value, SMALL_PAGE)  # It tells the listing's size.
    reason = Reason.WEEKLY_THEN_FULL if _reason_to_pull_all(tracker, now, always_full) else Reason.WEEKLY
    cutoff = _cutoff(tracker)
    limit = tracker.ledger.count_from(cutoff) * 2 + SMALL_PAGE
    # The reviews that the cutoff was to reach may be gone, so a retry has none.
    return Request(plan_id, reason.value, limit, cutoff=None if is_retry else cutoff)


def continue_plan(tracker: ListingTracker, plan: Plan, total: int, *, always_full: bool) -> Request | None:
    if plan.is_abandoned or plan.has_reached_end or not plan.has_valid_head:
        return None
    if tracker.has_gap:
        limit = plan.requests[-1].limit * _GROWTH
        return Request(plan.plan_id, Reason.CATCH_UP.value, limit, cutoff=_cutoff(tracker))
    is_asked = plan.requests[0].reason == Reason.ASKED
    reason = Reason.ASKED if is_asked else _reason_to_pull_all(tracker, plan.began_at, always_full)
    return Request(plan.plan_id, reason.value, whole_list_limit(tracker, total)) if reason else None


def whole_list_limit(tracker: ListingTracker, total: int) -> int:
    size = total or (tracker.ledger.live_count if tracker.progress.is_loaded else _UNKNOWN_SIZE)
    return size + END_MARGIN if size + END_MARGIN > tracker.cut_count else tracker.cut_count * _GROWTH


def smallest_useful(tracker: ListingTracker, request: Request) -> int:
    """The limit below which the budget should buy nothing, since the answer would mostly repeat an earlier one."""
    if request.reason in HEAD_CHECKS:
        return SMALL_PAGE
    if request.reason == Reason.CATCH_UP:
        return request.limit // 2
    if tracker.progress.is_loaded:
        return request.limit
    return min(request.limit, max(_WORTHWHILE_PART, 2 * tracker.cut_count))


def _cutoff(tracker: ListingTracker) -> int:
    known = tracker.newest_seen[:_KNOWN_REPEATED][-1] - _DAY_SECONDS
    since = tracker.progress.covered_until
    return int(min(known, (since - _OVERLAP).timestamp()) if since else known)


def _reason_to_pull_all(tracker: ListingTracker, moment: datetime, always_full: bool) -> Reason | None:
    progress = tracker.progress
    if progress.is_backing_off(moment):
        return None
    if not progress.is_loaded:
        return Reason.FIRST_LOAD
    return Reason.ALWAYS_FULL if always_full else Reason.ROUTINE if progress.is_routine_due(moment) else None
