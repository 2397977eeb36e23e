"""What it proves that a page lacks a review: the rule for `missing`.

A page proves an absence only within the stretch of the list that it went through, and only if it is in date order.
One that is short, or whose plan gave no total or a total below what it returned, confirms no removal.
"""

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import reduce
from math import inf
from operator import or_

from review_pipeline.reviews.models import Answer
from review_pipeline.reviews.presence.coverage import Page
from review_pipeline.reviews.presence.ledger import Ledger
from review_pipeline.reviews.presence.progress import Plan
from review_pipeline.reviews.presence.record import Presence
from review_pipeline.reviews.presence.shortfall import tolerance
from review_pipeline.reviews.versions import keys_of


@dataclass
class AnswerEffects:
    """What one answer changed."""

    is_short: bool = False  # It lacks more than a valid answer would, so it confirms no removal.
    is_at_end: bool = False  # The answer ran to the true end of the list, even if it was empty.
    is_emptied: bool = False
    missing: list[Presence] = field(default_factory=list)
    removed: list[Presence] = field(default_factory=list)
    withdrawn: list[Presence] = field(default_factory=list)
    restored: list[Presence] = field(default_factory=list)  # Without having been seen.


def count_live(presences: Iterable[Presence]) -> int:
    return sum(presence.is_live_and_counted for presence in presences)


def find_missing(
    ledger: Ledger,
    plan: Plan,
    answer: Answer,
    page: Page,
    seen: set[Presence],
    *,
    seen_above: set[Presence] | None,
    has_total: bool,
) -> AnswerEffects:
    """Mark the reviews that the page went past without returning them.

    `seen_above` is what the pages before it held, if it goes on from them. A page can end amid the reviews of one
    second, so only the two together show which of those are absent.
    """
    keys = reduce(or_, {keys_of(review) for review in answer.reviews})

    def absent_between(oldest: float, newest: float) -> list[Presence]:
        absent = (each for each in ledger.between(oldest, newest) if each not in seen and each.known.keys & keys)
        return [each for each in absent if each.position < page.top or each not in (seen_above or ())]

    def is_explained(absent: list[Presence]) -> bool:
        """Whether Google's total has lost as many."""
        return has_total and (ledger.total.room or 0) + count_live(absent) <= 0

    # Times are whole seconds, so adding one takes in the bound itself.
    lacked = absent_between(page.oldest, page.top + (seen_above is not None))
    beyond = absent_between(-inf, page.oldest + 1) if page.ran_out else []
    # The source also runs out when it fails, so it takes the count to show that this was the end of the list.
    verdict = AnswerEffects(is_at_end=page.ran_out and (count_live(beyond) <= 1 or is_explained(lacked + beyond)))
    allowed = tolerance(page.total or ledger.live_count)
    verdict.is_short = not is_explained(lacked + beyond) and count_live(lacked + beyond) > allowed
    if verdict.is_at_end:
        lacked += beyond

    # A damaged record may be the absent review, and a page that lacks more than it holds is not the list at all.
    is_doubtful = answer.skipped_count > 0 or count_live(lacked) > max(len(seen), allowed)
    if page.is_sorted and (not is_doubtful or is_explained(lacked)):
        for presence in lacked:
            if presence.state == "live":
                ledger.mark_missing(presence, answer.pull)
                verdict.missing.append(presence)
            plan.absent[presence] += 1
            presence.absences += 1
    return verdict
