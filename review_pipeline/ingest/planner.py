"""What to buy next for one place. The planner keeps no state: all that it knows comes from the archived pulls.

Each review is billed, so a plan starts with the newest ten and buys more only for a `Reason`:

CATCH_UP       The ten did not reach a known review. It buys about as many as the total has gained.
COUNTS_DIFFER  A count differs from our tally. This deep scan buys 50, then doubles, and stops once the counts add up.
RECOUNT        New reviews could explain the difference, and the counts have misled us here before, so the deep scan
               waits for up to two weeks. It buys 20, also before a removal is withdrawn.
RECHECK        A review is missing, so a few around it are bought again (rechecks.py).
CONFIRM        Only the whole list can tell which review the counts have lost, or have room for.
RETURNED       An emptied listing has reviews again.
ROUTINE        Changes can cancel out in the counts, and a reply to an old review shows in none, so the whole list is
               bought every 13 weeks.

A scan that a crash or the budget cut off goes on from where it stopped, even weeks later. But a review that the source
lists days late, below a page already taken, is found only by a deep scan or a full pull.
"""

import hashlib
from dataclasses import replace
from datetime import datetime, timedelta
from math import inf

from review_pipeline.ingest import listing_planner
from review_pipeline.ingest.movement import WATCH_PLAN, is_watch_plan
from review_pipeline.ingest.rechecks import NEIGHBOURS, next_recheck
from review_pipeline.reviews.history import PlaceHistory
from review_pipeline.reviews.models import Request
from review_pipeline.reviews.presence.absences import count_live
from review_pipeline.reviews.presence.coverage import Span
from review_pipeline.reviews.presence.dating import CLOCK_SLACK
from review_pipeline.reviews.presence.ledger import Ledger
from review_pipeline.reviews.presence.listing_tracker import ListingTracker
from review_pipeline.reviews.presence.progress import HEAD_CHECKS, MAX_ATTEMPTS, Plan, Progress, Reason, Scan
from review_pipeline.reviews.presence.record import Presence
from review_pipeline.reviews.presence.shortfall import LAG
from review_pipeline.reviews.presence.verdicts import has_lasted
from review_pipeline.reviews.presence.withdrawals import shaken_verdicts
from review_pipeline.reviews.weeks import WEEK

WEEKLY_PAGE = 10
MAX_PAGE = 1000
COOLDOWN = timedelta(hours=6)
# Without it, a retry that failed too would be followed by another in the same run, and so on without end.
RETRY_PAUSE = timedelta(minutes=30)
MAX_REQUESTS = 400  # In one plan; the next plan goes on from there.
_MAX_SETBACKS = 3
_FIRST_SCAN_PAGE = 50
_RECOUNT_PAGE = 20
_RECOUNT_AGAIN_WEEK = 6  # Of a missing review for which there is still room.
# A deep scan that finds a missing review below this share of the list goes on to the end, to rule out a second one.
_DEEP_SHARE = 0.2


def is_weekly(request: Request) -> bool:
    return request.limit <= WEEKLY_PAGE and request.after is None and request.start is None and request.cutoff is None


def open_watch_plan(history: PlaceHistory) -> Request:
    """The first request for a place that the watch saw change. `next_request` continues, leaving Friday its work."""
    return Request(WATCH_PLAN + _next_plan_id(history), Reason.WATCH.value, WEEKLY_PAGE)


def next_request(
    history: PlaceHistory,
    now: datetime,
    *,
    wanted_until: datetime,
    full_since: datetime | None = None,
    always_full: bool = False,
    is_retry: bool = False,
    fresh_since: datetime | None = None,
) -> Request | None:
    """The next request to buy, or None.

    A new plan follows the last one only after `COOLDOWN`, so that runs that race or are repeated buy nothing twice.
    It follows after `RETRY_PAUSE` if `is_retry` and the last got no valid head page, and at once if the last ended
    before `fresh_since`.
    """
    progress = history.tracker.progress
    plan, horizon = progress.plan, now + CLOCK_SLACK
    if plan and plan.last_at >= horizon and history.was_served_near(now):
        return None  # Even a later pull could not put the future one in its place, so another would not either.
    is_covered = history.covered_until is not None and wanted_until <= history.covered_until < horizon
    listing = history.tracker if isinstance(history.tracker, ListingTracker) else None
    request = None
    if full_since is not None and not _has_begun_full_pull(progress, full_since, horizon):
        limit = listing_planner.whole_list_limit(listing, latest_total(history)) if listing else MAX_PAGE
        request = Request(_full_plan_id(full_since), Reason.ASKED.value, limit)
    elif plan and now - COOLDOWN < plan.last_at < horizon and not (fresh_since and plan.last_at < fresh_since):
        if listing:
            request = listing_planner.continue_plan(listing, plan, latest_total(history), always_full=always_full)
        elif not is_covered or full_since is not None:
            request = _continue_plan(history, plan, always_full)
        if not request and is_retry and not is_covered and not plan.has_valid_head:
            request = _open_plan(history, now, always_full, is_retry) if now - plan.last_at >= RETRY_PAUSE else None
    elif not is_covered:
        request = _open_plan(history, now, always_full, is_retry)
    return replace(request, limit=progress.page_size.trim(request.limit)) if request and not listing else request


def latest_total(history: PlaceHistory) -> int:
    """Google's latest total above 0, or 0 if no pull gave one. An emptied listing may come back at that size."""
    return next((s.facts.review_count for s in reversed(history.snapshots) if s.facts and s.facts.review_count), 0)


def expected_count(history: PlaceHistory, request: Request) -> int | None:
    """How many reviews the plan will probably bill from this request on; None if the place's size is unknown."""
    ledger, progress = history.tracker.ledger, history.tracker.progress
    if request.reason == Reason.RECHECK:
        window = ledger.between(request.cutoff or -inf, request.start or inf)
        return max(1, count_live(window))
    if history.emptied:
        return min(request.limit, WEEKLY_PAGE)
    if request.reason in (Reason.WEEKLY, Reason.CATCH_UP, Reason.RECOUNT) and progress.is_loaded:
        return request.limit
    total = latest_total(history) or ledger.live_count or None
    if total is None:
        return None
    scan, is_head = progress.scan, request.after is None and request.start is None
    if scan is None or (is_head and (request.reason == Reason.ASKED or not scan.is_unfinished)):
        return max(1, total - ledger.total.shortfall)
    return max(1, total - ledger.total.shortfall - scan.returned_count) + (WEEKLY_PAGE if is_head else 0)


def _full_plan_id(full_since: datetime) -> str:
    return f"full{full_since.timestamp():.0f}"


def _has_begun_full_pull(progress: Progress, full_since: datetime, horizon: datetime) -> bool:
    if progress.plan and progress.plan.plan_id == _full_plan_id(full_since):
        return True
    return progress.asked_at is not None and full_since <= progress.asked_at < horizon


def _next_plan_id(history: PlaceHistory) -> str:
    plan = history.tracker.progress.plan
    previous = f"{history.place_id} {plan.plan_id} {plan.last_at.timestamp()}" if plan else history.place_id
    return hashlib.sha256(previous.encode()).hexdigest()[:12]


def _open_plan(history: PlaceHistory, now: datetime, always_full: bool, is_retry: bool) -> Request:
    progress = history.tracker.progress
    plan, plan_id = progress.plan, _next_plan_id(history)
    if isinstance(history.tracker, ListingTracker):
        return listing_planner.open_plan(history.tracker, plan_id, now, always_full=always_full, is_retry=is_retry)
    if history.emptied:
        return Request(plan_id, Reason.WEEKLY.value, WEEKLY_PAGE)
    if plan is None and not progress.known.spans:
        return Request(plan_id, Reason.FIRST_LOAD.value, WEEKLY_PAGE if is_retry else MAX_PAGE)
    # The cheap page comes first even before a full pull, since only it has first call on the budget.
    is_full_wanted = always_full or history.tracker.empty_period is not None or progress.is_routine_due(now)
    is_full_due = is_full_wanted and not progress.is_backing_off(now)
    return Request(plan_id, (Reason.WEEKLY_THEN_FULL if is_full_due else Reason.WEEKLY).value, WEEKLY_PAGE)


def _continue_plan(history: PlaceHistory, plan: Plan, always_full: bool) -> Request | None:
    ledger, progress = history.tracker.ledger, history.tracker.progress
    scan, is_back = progress.scan, history.tracker.empty_period is not None
    if plan.is_abandoned or history.emptied or len(plan.requests) >= MAX_REQUESTS:
        return None
    if _is_head_worth_repeating(ledger, progress, plan):
        return Request(plan.plan_id, Reason.WEEKLY.value, WEEKLY_PAGE)
    if scan is None or plan.own_scan is None:
        return None
    if plan.setbacks < _MAX_SETBACKS and not scan.trail.is_whole:
        for trail in (progress.known, scan.trail):
            if trail.has_gap:
                return _go_on(trail.spans[0], plan, Reason.CATCH_UP, _catch_up_size(ledger, plan, *trail.spans[:2]))
        if reason := _reason_to_scan(ledger, progress, plan, scan, always_full=always_full, is_back=is_back):
            size = MAX_PAGE
            if reason is Reason.RECOUNT:
                size = _RECOUNT_PAGE
            elif reason is Reason.COUNTS_DIFFER:
                size = max(_FIRST_SCAN_PAGE, scan.returned_count, ledger.total.difference)
            elif reason is not Reason.FIRST_LOAD and ledger.total.reported is not None:
                # A limit near what is left reserves less of the budget; the margin shows where the list ends.
                size = max(ledger.total.reported - scan.returned_count, scan.returned_count // 2) + _FIRST_SCAN_PAGE
            return _go_on(scan.trail.spans[0], plan, reason, size)
    if is_back or plan.setbacks >= 2 * _MAX_SETBACKS:
        return None
    return next_recheck(ledger, progress, plan, MAX_PAGE)


def _reason_to_scan(
    ledger: Ledger, progress: Progress, plan: Plan, scan: Scan, *, always_full: bool, is_back: bool
) -> Reason | None:
    if plan.requests[0].reason == Reason.ASKED:
        return Reason.ASKED
    if progress.is_backing_off(plan.began_at):
        return None
    is_watch = is_watch_plan(plan.plan_id)
    if is_watch and (not progress.is_loaded or is_back or scan.must_finish):
        return None
    if not progress.is_loaded:
        return Reason.FIRST_LOAD
    if is_back:
        return Reason.RETURNED
    if always_full and not is_watch:
        return Reason.ALWAYS_FULL
    if scan.must_finish or (progress.is_routine_due(plan.began_at) and not is_watch):
        return Reason.ROUTINE
    if plan.facts is None:
        return None
    if not is_watch and any(_needs_full_pull(ledger, progress, plan, each) for each in ledger.unsettled):
        return Reason.CONFIRM
    is_deep = scan.is_deep_scan and scan.returned_count > _DEEP_SHARE * ledger.live_count
    if is_deep and ledger.is_balanced and ledger.total.tally.missing:
        return Reason.CONFIRM
    # Room is most often for a recent review that came back or was listed late.
    may_recount = scan.returned_count < _RECOUNT_PAGE
    if may_recount and (
        shaken_verdicts(ledger, plan) or any(_has_lasting_room(ledger, plan, each) for each in ledger.unsettled)
    ):
        return Reason.RECOUNT
    if ledger.is_balanced:
        return None
    # Only a place whose counts have misled us before is given time for them to catch up.
    is_patient = progress.has_misled(plan.began_at)
    is_resumed = scan.is_deep_scan and scan.plan_id != plan.plan_id
    counts = ledger.telling_counts
    if is_resumed or not is_patient or not all(count.may_be_lagging(plan.began_at) for count in counts):
        return Reason.COUNTS_DIFFER
    if may_recount and any(count.has_new_loss for count in counts):
        return Reason.RECOUNT
    return None


def _has_lasting_room(ledger: Ledger, plan: Plan, presence: Presence) -> bool:
    if presence.state != "missing" or presence.open_since is None or ledger.room_for(presence) <= 0:
        return False
    return round((plan.began_at - presence.open_since) / WEEK) == _RECOUNT_AGAIN_WEEK


def _needs_full_pull(ledger: Ledger, progress: Progress, plan: Plan, presence: Presence) -> bool:
    """Whether only the whole list can tell which review the counts have room for, or have lost."""
    if presence.state != "missing" or not presence.needs_backing or presence.open_since is None:
        return False
    if ledger.leaves_no_room(presence, is_full_pull=False):
        return has_lasted(ledger, progress, presence, plan.began_at)
    if not presence.was_counted_absent:
        return False
    # Room that outlasts the lag may be for a review that came back, or turned up far down the list.
    since = presence.open_since + LAG
    return plan.began_at >= since and (progress.full_began_at is None or progress.full_began_at < since)


def _is_head_worth_repeating(ledger: Ledger, progress: Progress, plan: Plan) -> bool:
    """Whether to buy the weekly page once more: it came back damaged, or a confirmation depends on it."""
    if len(plan.requests) > 1 or plan.requests[0].reason not in HEAD_CHECKS or not progress.is_loaded:
        return False
    is_awaited = any(each.state == "missing" and each.attempts < MAX_ATTEMPTS for each in ledger.unsettled)
    is_awaited |= bool(ledger.provisional)
    return plan.is_head_short or (plan.facts is None and is_awaited)


def _catch_up_size(ledger: Ledger, plan: Plan, head: Span, below: Span) -> int:
    """The page size that reaches the stretch below, going by how much the total has grown since that was pulled."""
    at_least: int = WEEKLY_PAGE * 2 ** min(len(plan.requests), 8) // 4
    if head.total is None or below.total is None:
        return 4 * at_least
    return max(head.total - below.total - ledger.count_from(head.oldest) + NEIGHBOURS, at_least)


def _go_on(span: Span, plan: Plan, reason: Reason, size: int) -> Request:
    """Continue below a stretch by its cursor, or by time if it has none or the cursor has just failed."""
    limit = min(size, MAX_PAGE)
    if span.cursor is not None and span.misses % 2 == 0:
        return Request(plan.plan_id, reason.value, limit, after=span.cursor)
    # One second more, in case `start` leaves out its own.
    return Request(plan.plan_id, reason.value, limit, start=int(span.oldest) + 1)
