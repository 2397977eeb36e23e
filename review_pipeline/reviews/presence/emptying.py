"""A listing that Google shows without any review: the rule for `missing` and `removed` when the total is 0.

An outage of the source looks the same, so it takes several answers to confirm, and reviews/incidents.py compares the
week's other places. An answer that is marked as an outage confirms nothing, and its week does not count as pulled.
Until the reviews are back, only the first page is bought each week.
"""

from dataclasses import dataclass, field
from datetime import datetime, timedelta

from review_pipeline.reviews.models import Answer, Outcome, Pull
from review_pipeline.reviews.presence.absences import AnswerEffects
from review_pipeline.reviews.presence.ledger import Ledger
from review_pipeline.reviews.presence.record import Presence

_CONFIRMING_ANSWERS = 3
_CONFIRMING_TIME = timedelta(days=13)


@dataclass(frozen=True, slots=True)
class Emptied:
    since: datetime  # The first answer of this empty period.
    review_count: int  # Those that were live before it.
    is_confirmed: bool


def states_no_reviews(answer: Answer) -> bool:
    """Whether an answer about the head of the list holds nothing, and Google's counts say that there is nothing."""
    facts, request = answer.facts, answer.pull.request
    if request and not request.is_first_page:
        return False
    is_zero = facts is not None and facts.review_count == 0 and not any(facts.star_counts or ())
    return answer.outcome is Outcome.EMPTY and is_zero


@dataclass
class EmptyPeriod:
    """The time from the first answer that showed the listing empty until its reviews were fetched again."""

    since: datetime
    review_count: int
    is_confirmed: bool = False
    is_over: bool = False  # An answer has held reviews again.
    unrecognisable: list[Presence] = field(default_factory=list)  # Known only from files whose ids no pull shares.
    _counted_at: list[datetime] = field(default_factory=list)

    def judge(self, ledger: Ledger, pull: Pull, *, is_outage: bool) -> AnswerEffects:
        verdict = AnswerEffects(is_at_end=True, is_emptied=True)
        # Newest first, which is the cheap end of the ledger's list.
        verdict.missing = [each for each in reversed(ledger.listed) if each.state == "live"]
        for presence in verdict.missing:
            ledger.mark_missing(presence, pull)
        self.unrecognisable += [each for each in verdict.missing if not each.is_counted]
        if not is_outage:
            self._counted_at.append(pull.observed_at)
            has_lasted = pull.observed_at - self._counted_at[0] >= _CONFIRMING_TIME
            self.is_confirmed |= has_lasted and len(self._counted_at) >= _CONFIRMING_ANSWERS
        if self.is_confirmed:
            verdict.removed = list(ledger.unsettled)
            for presence in verdict.removed:
                ledger.mark_removed(presence, pull)
        return verdict

    def settle(self, ledger: Ledger) -> list[Presence]:
        """Revives reviews that no pull can show, if most of the listing is back. Returns those that were removed."""
        if 2 * (ledger.total.reported or ledger.live_count) < self.review_count:
            return []
        absent = [each for each in self.unrecognisable if not each.is_counted and ledger.of.get(each.known) is each]
        return [each for each in absent if ledger.see(each.known, each.last_seen, is_listing=False)]
