"""What each answer proves: which reviews it lacks, whether it is short, and how far down the list it got."""

from dataclasses import dataclass, field
from datetime import datetime
from functools import reduce
from math import inf
from operator import or_

from review_pipeline.reviews.coverage import Page, read_page
from review_pipeline.reviews.models import Answer, Outcome, Pull
from review_pipeline.reviews.presence import CONFIRMATION_GAP, Ledger, Presence
from review_pipeline.reviews.progress import Descent, Plan, Progress, Reason
from review_pipeline.reviews.shortfall import tolerance
from review_pipeline.reviews.versions import keys_of

_CHEAP_FAILURES = (Outcome.OK, Outcome.EMPTY, Outcome.FAILED)
_BAD_PARAMETERS = (400, 422)


@dataclass
class Verdict:
    is_short: bool = False
    is_rightly_empty: bool = False  # The list had ended, or the place has no reviews.
    missing: list[Presence] = field(default_factory=list)
    removed: list[Presence] = field(default_factory=list)


class Tracker:
    def __init__(self) -> None:
        self.ledger = Ledger()
        self.progress = Progress()
        self.is_loaded = False  # Whether a sound pull of the whole list was made.
        self._was_unbalanced = False
        self._last_unseen = 0

    def note_refusal(self, pull: Pull) -> None:
        if pull.request and pull.request.after and pull.http_status in _BAD_PARAMETERS:
            for trail in (self.progress.known, *([self.progress.descent.trail] if self.progress.descent else [])):
                for span in trail.spans:
                    span.cursor = None if span.cursor == pull.request.after else span.cursor

    def note_import(self, answer: Answer) -> None:
        """A file that holds nearly all of Google's total tells the shortfall, until a full pull can."""
        total = answer.facts.review_count if answer.facts else None
        if total and self.ledger.total.usual is None and 0 <= total - self.ledger.total.tally.live <= tolerance(total):
            self.ledger.read_counts(answer.facts, answer.pull.observed_at)
            self.ledger.calibrate(answer.pull.observed_at)

    def begin(self, pull: Pull) -> Plan:
        """Find the plan of a newest-first pull, before its reviews are taken in."""
        progress, request, moment = self.progress, pull.request, pull.observed_at
        plan_id = request.plan_id if request else pull.pull_id
        plan = progress.plan
        if plan is None or plan.plan_id != plan_id:
            plan = Plan(plan_id, moment, moment)
            self.ledger.give_up_on_unsettled()
            self._was_unbalanced = not self.ledger.is_balanced
            if not self._was_unbalanced:
                progress.unbalanced_since, progress.arrivals = None, []
        if request:
            progress.plan, plan.last_at = plan, moment
            plan.requests.append(request)
            if len(plan.requests) == 1 and request.reason in (Reason.FIRST_LOAD, Reason.ASKED):
                progress.asked_at = moment
        return plan

    def judge(self, answer: Answer, plan: Plan, seen: set[Presence]) -> Verdict:
        """Weigh a newest-first pull whose reviews were taken in."""
        request, moment = answer.pull.request, answer.pull.observed_at
        page = read_page(answer, self._find_cursor(request.after) if request and request.after else None)
        verdict = Verdict(is_short=page is None and answer.outcome is Outcome.OK)
        if page is None:
            self._judge_blank(answer, plan, verdict)
        else:
            self.ledger.read_counts(answer.facts, moment)
            self._judge_page(answer, page, plan, seen, verdict)
        if request and request.reason == Reason.RECHECK:
            sought = self.ledger.between(request.cutoff or -inf, request.start or inf)
            self.ledger.count_attempts(sought if answer.outcome is Outcome.OK else (), moment)
        if self.progress.known.is_whole:
            self.progress.covered_until = self.progress.head_seen_at
        if not self.ledger.is_balanced:
            self.progress.unbalanced_since = self.progress.unbalanced_since or moment
        return verdict

    def _find_cursor(self, cursor: str) -> float | None:
        spans = self.progress.known.spans[:1] + (self.progress.descent.trail.spans[:1] if self.progress.descent else [])
        return next((span.oldest for span in spans if span.cursor == cursor), None)

    def _judge_blank(self, answer: Answer, plan: Plan, verdict: Verdict) -> None:
        request, descent, moment = answer.pull.request, self.progress.descent, answer.pull.observed_at
        is_empty = answer.outcome is Outcome.EMPTY
        if not plan.has_head:
            plan.is_abandoned = True
            if is_empty and answer.facts and answer.facts.review_count == 0 and not self.ledger.of:
                self.progress.known.finish()
                self.progress.head_seen_at = self.progress.full_began_at = moment
                self.is_loaded = verdict.is_rightly_empty = True
        elif request and request.reason != Reason.RECHECK and descent:
            if is_empty and not self._below(descent) and (descent.has_stalled or not self._lacks_many(descent)):
                verdict.is_rightly_empty = True
                self._finish(descent, plan, moment)
            else:
                self._note_setback(answer, plan, descent)
        elif answer.outcome not in _CHEAP_FAILURES:
            plan.is_abandoned = True

    def _note_setback(self, answer: Answer, plan: Plan, descent: Descent) -> None:
        plan.setbacks += 1
        for span in descent.trail.spans[:1] + self.progress.known.spans[:1]:
            span.misses += 1
        if answer.outcome not in _CHEAP_FAILURES:
            plan.is_abandoned = True
        if plan.is_abandoned or answer.returned_count > 100:
            self.progress.strike(answer.pull.observed_at)

    def _judge_page(self, answer: Answer, page: Page, plan: Plan, seen: set[Presence], verdict: Verdict) -> None:
        ledger, request, moment = self.ledger, answer.pull.request, answer.pull.observed_at
        is_recheck = request is not None and request.reason == Reason.RECHECK
        descent, has_advanced = (None, False) if is_recheck else self._descend(answer, page, plan, seen)

        keys = reduce(or_, {keys_of(review) for review in answer.reviews})
        lacked = [each for each in ledger.between(page.oldest, page.top) if each not in seen and each.known.keys & keys]
        beyond = ledger.between(-inf, page.oldest + 1) if page.ran_out else []
        beyond = [each for each in beyond if each not in seen and each.known.keys & keys]
        if descent:
            beyond = [each for each in beyond if each not in descent.seen]
        newly_lacked, newly_beyond = _count_live(lacked), _count_live(beyond)
        total = page.total if page.total is not None and page.total >= len(descent.seen if descent else seen) else None
        room = None if total is None else (ledger.total.room or 0) + newly_lacked
        # The source also runs out when it fails, so it takes the count to show that this was the end of the list.
        is_at_end = page.ran_out and (newly_beyond <= 1 or (room is not None and room + newly_beyond <= 0))
        if is_at_end:
            lacked += beyond
            room = None if room is None else room + newly_beyond
        is_explained = room is not None and room <= 0
        allowed = tolerance(page.total or ledger.live_count)
        verdict.is_short = (not is_explained and _count_live(lacked) > allowed) or (
            page.ran_out
            and descent is not None
            and (self._lacks_many(descent) or (newly_beyond > allowed and not is_at_end))
        )
        is_doubtful = answer.skipped_count > 0 or _count_live(lacked) > max(len(seen), allowed)
        if page.is_sorted and (is_explained or not is_doubtful):
            self._mark_absent(lacked, answer.pull, plan, verdict)

        if descent:
            self._note_end(answer, page, plan, descent, has_advanced=has_advanced, is_at_end=is_at_end)
        if total is not None and not verdict.is_short:
            self._weigh_absences(answer.pull, plan, verdict)
        ledger.count_attempts(plan.absent, moment)

    def _descend(self, answer: Answer, page: Page, plan: Plan, seen: set[Presence]) -> tuple[Descent | None, bool]:
        progress, request, moment = self.progress, answer.pull.request, answer.pull.observed_at
        descent = progress.descent
        if page.top == inf:
            plan.has_head, progress.head_seen_at = True, moment
            is_restart = request is None or request.reason == Reason.ASKED
            if descent is None or is_restart or not self._is_worth_resuming(descent):
                descent = progress.descent = Descent(plan.plan_id, moment)
        if descent is None:
            return None, False
        if request:
            descent.is_deep |= request.reason not in (Reason.WEEKLY, Reason.CATCH_UP)
            descent.must_finish |= request.reason in (
                Reason.FIRST_LOAD,
                Reason.ROUTINE,
                Reason.ASKED,
                Reason.ALWAYS_FULL,
            )
        start = request.start if request else None
        has_advanced = progress.known.add(page, start) | descent.trail.add(page, start)
        has_advanced &= page.top == inf or not seen <= descent.seen
        descent.seen |= seen
        descent.skipped_count += answer.skipped_count
        return descent, has_advanced

    def _is_worth_resuming(self, descent: Descent) -> bool:
        return not descent.trail.is_whole and (descent.must_finish or (descent.is_deep and self._was_unbalanced))

    def _note_end(
        self, answer: Answer, page: Page, plan: Plan, descent: Descent, *, has_advanced: bool, is_at_end: bool
    ) -> None:
        request, moment = answer.pull.request, answer.pull.observed_at
        has_all = page.cursor is None and page.total is not None and len(descent.seen) >= page.total
        is_final = request is None or (descent.has_stalled and not has_advanced)
        is_through = is_at_end and (self.is_loaded or not self._lacks_many(descent))
        if is_through or (has_all and not self._below(descent)) or (page.ran_out and is_final):
            self._finish(descent, plan, moment)
        elif page.ran_out:
            descent.has_stalled = True
            plan.setbacks += 1
            if not self.progress.known.is_whole and request and request.reason == Reason.FIRST_LOAD:
                # Falling short of the total is a warning, not a gap. A later plan tries to get further.
                self.progress.known.finish()
                plan.is_abandoned = True
        elif has_advanced:
            descent.has_stalled = False
        else:
            self._note_setback(answer, plan, descent)

    def _below(self, descent: Descent) -> int:
        return _count_live(self.ledger.between(-inf, descent.trail.spans[0].oldest))

    def _lacks_many(self, descent: Descent) -> bool:
        total = self.ledger.total
        if total.reported is None:
            return False
        return total.reported - descent.returned_count - total.shortfall > tolerance(total.reported)

    def _finish(self, descent: Descent, plan: Plan, moment: datetime) -> None:
        progress, ledger, total = self.progress, self.ledger, self.ledger.total
        is_all_checked = self._below(descent) == 0
        descent.trail.finish()
        progress.known.finish()
        plan.has_reached_end = True
        if is_all_checked or plan is progress.plan:
            progress.full_began_at = descent.began_at

        reported = total.reported or 0
        unseen = reported - total.tally.known + total.tally.removed
        # A wide shortfall is believed once two full pulls find about the same, unless it is most unlikely to be real.
        is_repeat = abs(unseen - self._last_unseen) <= 1 and unseen <= reported // 5 and not total.tally.missing
        is_credible = unseen - total.shortfall <= tolerance(reported) or is_repeat
        self._last_unseen = unseen
        if is_all_checked and is_credible:
            self.is_loaded, progress.strikes = True, 0
            # Over several plans, a review may have gone from a stretch that was already passed.
            if descent.plan_id == plan.plan_id or total.usual is None:
                if total.usual is not None and not ledger.is_balanced:
                    progress.misled_at = moment
                ledger.calibrate(moment)
        elif plan is progress.plan:
            progress.strike(moment)

    def _mark_absent(self, lacked: list[Presence], pull: Pull, plan: Plan, verdict: Verdict) -> None:
        for presence in lacked:
            if presence.state == "live":
                presence.first_missing = pull
                self.ledger.move(presence, "missing")
                verdict.missing.append(presence)
            plan.absent[presence] = None

    def _weigh_absences(self, pull: Pull, plan: Plan, verdict: Verdict) -> None:
        """The pages of a plan count as one pull, so each page weighs all of the plan's absences afresh."""
        ledger = self.ledger
        plan.absent = {each: None for each in plan.absent if each in ledger.unsettled}
        agreeing = {each for each in plan.absent if ledger.leaves_no_room(each, is_full_pull=plan.has_reached_end)}
        for presence in plan.absent:
            if presence not in agreeing:
                if presence.agreed_at and presence.agreed_at >= plan.began_at:
                    presence.agreed_at = None
            elif presence.agreed_at is None:
                presence.agreed_at, presence.attempts, presence.attempted_at = pull.observed_at, 0, None
                ledger.move(presence, "missing")
            elif presence.agreed_at < plan.began_at and pull.observed_at - presence.agreed_at >= CONFIRMATION_GAP:
                presence.removed_by = pull
                ledger.move(presence, "removed")
                verdict.removed.append(presence)


def _count_live(presences: list[Presence]) -> int:
    return sum(presence.state == "live" and presence.is_counted for presence in presences)
