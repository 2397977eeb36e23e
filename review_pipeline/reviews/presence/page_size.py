"""How large a page may be after an answer was lost, since each lost one may have been billed in full.

The next page is small, and each after it five times the last. For a day, none passes a fifth of the lost one, or 100.
"""

from dataclasses import dataclass
from datetime import datetime, timedelta
from math import inf

from review_pipeline.reviews.models import BILL_UNKNOWN, Answer, Outcome

SMALL_PAGE = 10
_GROWTH = 5
_LOWEST_CEILING = 100
_CAUTION = timedelta(days=1)


@dataclass(slots=True)
class PageSize:
    _allowed: float = inf
    _ceiling: float = inf  # The size itself may be what the gateway cannot bear.
    _lost_at: datetime | None = None

    def note(self, answer: Answer) -> None:
        request, moment = answer.pull.request, answer.pull.observed_at
        if request is None:
            return
        if answer.outcome in BILL_UNKNOWN:
            if not self._is_cautious(moment):
                self._ceiling = inf
            if request.limit > _LOWEST_CEILING:
                self._ceiling = max(_LOWEST_CEILING, request.limit // _GROWTH)
            self._allowed, self._lost_at = SMALL_PAGE, moment
        elif answer.outcome is Outcome.OK:
            self._allowed = min(self._allowed * _GROWTH, self._ceiling) if self._is_cautious(moment) else inf

    def trim(self, limit: int) -> int:
        return int(min(limit, self._allowed))

    def _is_cautious(self, moment: datetime) -> bool:
        return self._lost_at is not None and moment - self._lost_at < _CAUTION
