"""Agreements that break, and verdicts that are taken back, when Google's counts have room for a review again.

A verdict of `removed` becomes final in three steps:

1. At first, any new room in the counts withdraws it.
2. A plan with no recent arrival, or five weeks of steady counts, shows that the counts are not just late. It is then
   "lagproof": only another review that two pages lacked, and that may have gone by then, can withdraw it.
3. The next full pull that agrees makes it final. If that pull finds such another review, it goes back to step 1.

Right verdicts are withdrawn too, since a review that is counted before it is listed looks like a count that recovers.
They are made again once the counts agree. A false one can outlast that recovery: until a full pull, if an old review
went unseen just as a lagging count caught up; or until the review is seen again, if the shortfall was learnt too high
or its room was credited to another missing review.
"""

from bisect import bisect_left
from datetime import datetime, timedelta
from math import inf

from review_pipeline.reviews.models import Pull
from review_pipeline.reviews.presence.ledger import Ledger
from review_pipeline.reviews.presence.progress import Plan, Reason
from review_pipeline.reviews.presence.record import Agreement, Presence
from review_pipeline.reviews.presence.shortfall import LAG, Count
from review_pipeline.reviews.presence.verdicts import LAGPROOF_AGREEMENT

# Where the source skips reviews, a verdict stays open for longer than a skip is likely to last.
_OPEN_WHERE_SKIPPED = timedelta(weeks=26)


class _Claims:
    """The missing reviews of one count, any of which may be what its room is for."""

    def __init__(self, ledger: Ledger, plan: Plan, count: Count) -> None:
        missing = ledger.missing_in(count)
        fresh = {each for each in missing if each.went_missing_since(plan.began_at)}
        self.slips = {each for each in missing if each.may_be_a_slip}
        self._fresh_seen_at = sorted(each.last_seen.observed_at for each in fresh - self.slips)
        self._seen_at = sorted(each.last_seen.observed_at for each in missing if each not in self.slips)

    def fresh_since(self, moment: datetime) -> int:
        """Counts the reviews that may be slips, or that this plan found missing but were still shown at `moment`."""
        return len(self.slips) + len(self._fresh_seen_at) - bisect_left(self._fresh_seen_at, moment)

    def rivals_at(self, moment: datetime) -> int:
        """Counts the reviews that may have been gone by `moment`."""
        return bisect_left(self._seen_at, moment)


def _claims_on_room(ledger: Ledger, plan: Plan) -> dict[Count, _Claims]:
    return {count: _Claims(ledger, plan, count) for count in ledger.counts if (count.room or 0) > 0}


def shaken_verdicts(ledger: Ledger, plan: Plan) -> list[Presence]:
    """The provisional removals for which Google's counts have room again."""
    claims_on = _claims_on_room(ledger, plan) if ledger.provisional and plan.facts else {}

    def is_shaken(presence: Presence) -> bool:
        count = ledger.count_for(presence)
        if count not in claims_on or presence.removed_by is None:
            return False
        claims, judged_at = claims_on[count], presence.removed_by.observed_at
        room = ledger.room_for(presence) - ledger.lagging_departures(count, plan.began_at)
        if presence.agreement and presence.agreement.lagproof_at:
            # Only another review that went in its stead can still overturn it.
            rivals = claims.rivals_at(max(judged_at, presence.agreement.lagproof_at))
            return rivals > ledger.room_taken(presence) and room > count.tally.missing - rivals
        return room > claims.fresh_since(judged_at)

    return [each for each in ledger.provisional if is_shaken(each)] if claims_on else []


def withdraw_verdicts(ledger: Ledger, plan: Plan, pull: Pull) -> list[Presence]:
    """Withdraws the shaken verdicts that this page looked for again. New room usually means that one is back."""
    request, shaken = pull.request, []
    if plan.has_reached_end:
        shaken = shaken_verdicts(ledger, plan)
    elif request and request.reason == Reason.RECHECK:
        oldest, newest = request.cutoff or -inf, request.start or inf
        shaken = [each for each in shaken_verdicts(ledger, plan) if oldest < each.position < newest]
    for presence in shaken:
        ledger.withdraw(presence, pull)
    return shaken


def close_agreements(ledger: Ledger, plan: Plan) -> None:
    """Weigh the counts with which a plan ended: they break each agreement, or make it firmer."""
    presences = [*ledger.unsettled, *ledger.provisional]
    claims_on = _claims_on_room(ledger, plan) if presences else {}
    for presence in presences:
        count, agreement = ledger.count_for(presence), presence.agreement
        if count.room is None or presence.state == "dormant":
            continue
        if (room := ledger.room_for(presence)) > 0:
            claims = claims_on[count]
            others = claims.fresh_since(agreement.since if agreement else plan.began_at) - (presence in claims.slips)
            if room - ledger.lagging_departures(count, plan.began_at) > others:
                _weaken(ledger, presence)
        elif agreement:
            _strengthen(ledger, plan, presence, agreement)


def _weaken(ledger: Ledger, presence: Presence) -> None:
    """Breaks a missing review's agreement. A removed one keeps its verdict until a page has looked for it again."""
    if presence.state == "missing":
        ledger.note_room(presence)
    elif presence.agreement and not presence.agreement.is_lagproof:
        presence.had_room, presence.agreement = True, Agreement(presence.agreement.since)


def _has_found_stand_in(ledger: Ledger, plan: Plan, presence: Presence, agreement: Agreement) -> bool:
    """Whether the plan found another loss, which may have kept the count down after a lag had ended."""
    until = agreement.lagproof_at or plan.began_at - LAG
    found = (each for each in ledger.missing_in(ledger.count_for(presence)) if each.went_missing_since(plan.began_at))
    return any(each.last_seen.observed_at < until for each in found if each is not presence and not each.may_be_a_slip)


def _strengthen(ledger: Ledger, plan: Plan, presence: Presence, agreement: Agreement) -> None:
    """Firms up the agreement: steady counts rule out lag, and a later full pull makes the verdict final."""
    moment, is_full = plan.began_at, plan.has_reached_end
    is_beyond_lag = ledger.is_beyond_lag(presence, moment)
    agreement.is_beyond_lag |= is_beyond_lag
    agreement.is_backed |= is_full
    if agreement.steady_since is None or _has_found_stand_in(ledger, plan, presence, agreement):
        agreement.steady_since, agreement.lagproof_at = moment, None
    if is_beyond_lag or moment - agreement.steady_since >= LAGPROOF_AGREEMENT:
        agreement.lagproof_at = agreement.lagproof_at or moment
    if ledger.source_skips(moment) and moment - agreement.since < _OPEN_WHERE_SKIPPED:
        agreement.lagproof_at = None
    if is_full and agreement.is_lagproof and presence.removed_by and presence.removed_by.observed_at < moment:
        del ledger.provisional[presence]
