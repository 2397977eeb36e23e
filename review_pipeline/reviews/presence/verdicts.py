"""When a missing review is called removed, and when the counts cannot tell."""

from collections import Counter
from datetime import datetime, timedelta

from review_pipeline.reviews.models import Pull
from review_pipeline.reviews.presence.ledger import CONFIRMATION_GAP, Ledger
from review_pipeline.reviews.presence.progress import Plan, Progress, Reason
from review_pipeline.reviews.presence.record import Agreement, Presence
from review_pipeline.reviews.presence.shortfall import LAG

# One lagging change after another can hide a review for two weeks, but seldom for three and hardly ever for five.
LONG_AGREEMENT = timedelta(weeks=3, days=-1)
LAGPROOF_AGREEMENT = timedelta(weeks=5, days=-1)


def has_lasted(ledger: Ledger, progress: Progress, presence: Presence, moment: datetime) -> bool:
    """Whether the counts have agreed for long enough that one more absence confirms the removal.

    A count that is only late looks like one that has lost the review, so the wait grows with the doubt. The counts have
    misled us if, in the last year, they caused a scan of the whole list that did not explain them.
    """
    agreement = presence.agreement
    if agreement is None or (age := moment - agreement.since) < CONFIRMATION_GAP:
        return False
    if presence.went_suddenly:
        return True  # The list and the counts lost it together, which a skip seldom imitates.
    if ledger.source_skips(moment):
        # Skips are known here. Five weeks, or two if a full pull and a time without new reviews both agree.
        return age >= (LAG if agreement.is_beyond_lag and agreement.is_backed else LAGPROOF_AGREEMENT)
    if agreement.is_beyond_lag:
        # No late count can explain it. A day will do, unless the counts once included it and have misled us.
        return age >= LAG or not (presence.was_counted_absent and progress.has_misled(moment))
    if not progress.has_misled(moment) and (agreement.is_backed or not presence.was_counted_absent):
        return True  # The counts have not misled us, and a full pull agrees or they never clearly included it.
    # The weeks in which the count was short before a deep scan found the review were weeks of agreement too.
    began_at = presence.short_since if presence.short_since and not presence.had_room else agreement.since
    return moment - began_at >= (LONG_AGREEMENT if presence.was_counted_absent else LAG)


def confirm_removals(ledger: Ledger, progress: Progress, plan: Plan, pull: Pull, *, has_total: bool) -> list[Presence]:
    """Confirms and returns removals. A plan's pages count as one pull, so each weighs all its absences afresh."""
    plan.absent = Counter({each: times for each, times in plan.absent.items() if each in ledger.unsettled})
    removed = []
    for presence in plan.absent:
        if has_total and ledger.leaves_no_room(presence, is_full_pull=plan.has_reached_end):
            if _agree(ledger, progress, plan, presence, pull.observed_at):
                removed.append(presence)
        elif presence.agreement and presence.agreement.since >= plan.began_at:
            presence.agreement = None  # An earlier page of this plan spoke too soon.
    if plan.requests and plan.requests[0].reason == Reason.WATCH:
        return []  # Looking daily gives two slips of the source more chances to meet, so the verdict is left to Friday.
    for presence in removed:
        ledger.mark_removed(presence, pull)
    return removed


def _agree(ledger: Ledger, progress: Progress, plan: Plan, presence: Presence, moment: datetime) -> bool:
    """Begin the review's agreement, or go on with it. True if that confirms the removal."""
    if presence.agreement is None:
        presence.agreement, presence.attempts = Agreement(moment), 0
    agreement = presence.agreement
    agreement.is_backed |= plan.has_reached_end
    if agreement.since >= plan.began_at:
        return False  # It takes two plans.
    agreement.is_beyond_lag |= ledger.is_beyond_lag(presence, moment)
    return has_lasted(ledger, progress, presence, moment) and not presence.needs_backing


def is_in_doubt(ledger: Ledger, presence: Presence) -> bool:
    """Whether the counts have lost some of the missing reviews that are like it, but not all."""
    if presence.state != "missing" or not presence.is_counted:
        return False
    count = ledger.count_for(presence)
    return ledger.room_for(presence) > 0 and (count.room or 0) < count.tally.missing


def describe_doubt(ledger: Ledger, presence: Presence) -> str | None:
    if not is_in_doubt(ledger, presence):
        return None
    count = ledger.count_for(presence)
    kind = "reviews" if count is ledger.total else f"{presence.stars}-star reviews"
    missing, lost = count.tally.missing, count.tally.missing - (count.room or 0)
    return (
        f"Google's count of {kind} fell by only {lost}, but {missing} are missing, "
        "so we cannot tell yet whether this one is gone."
    )
