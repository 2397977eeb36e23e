"""Getting answers: from the store where it has them, else from Cortex as far as the budget reaches."""

import math
import uuid
from bisect import bisect_right
from collections.abc import Mapping, Sequence
from itertools import accumulate

from review_pipeline.archive.budget import Budget, Reservation
from review_pipeline.archive.locks import Locks
from review_pipeline.common.errors import ScorerUnavailable
from review_pipeline.text.scoring.cortex import refusals
from review_pipeline.text.scoring.cortex.answers import Labels, RowResult
from review_pipeline.text.scoring.cortex.questions import Ask, Question, count_tokens
from review_pipeline.text.scoring.cortex.store import AnswerStore, Past
from review_pipeline.warehouse.snowflake.adapter import SnowflakeWarehouse
from review_pipeline.warehouse.snowflake.session import StatementRefused
from review_pipeline.warehouse.snowflake.statements import MAX_BIND_BYTES, to_json

Job = Sequence[Ask]  # All that one text needs: bought together or not at all.

# An outage can fail every row for some runs, so a text gets a second round in a later month.
ATTEMPTS_A_MONTH, ATTEMPTS_IN_ALL = 3, 6
JOBS_PER_STATEMENT = 500  # Bounds what a dropped connection can waste.
_MICRO_USD = 1e-6
_REFUSED_BEFORE_RUNNING = ("42", "0A", "02")  # Classes of SQLSTATE.
_TOO_LONG = RowResult('{"categories": []}', None)


class Buyer:
    def __init__(self, warehouse: SnowflakeWarehouse, store: AnswerStore, budget: Budget, locks: Locks) -> None:
        self._warehouse = warehouse
        self._store = store
        self._budget = budget
        self._locks = locks
        self._failed: set[Ask] = set()  # Left for a later run.

    def unpaid(self, jobs: Sequence[Job]) -> list[Job]:
        return self._wanted(jobs, self._pasts(jobs))

    def paid(self, asks: Sequence[Ask]) -> dict[Ask, str]:
        """The answers that the store has, in the order asked. Buys nothing."""
        pasts = self._pasts([asks]) if asks else {}
        return {ask: answer for ask in asks if (answer := pasts[ask].answer_json)}

    def answers(self, jobs: Sequence[Job]) -> dict[Ask, str]:
        """JSON of the question's shape, for each ask that has an answer. Earlier jobs are bought first."""
        if not jobs:
            return {}
        with self._locks.hold("cortex answers"):
            pasts = self._pasts(jobs)
            found = {ask: past.answer_json for ask, past in pasts.items() if past.answer_json}
            wanted = self._wanted(jobs, pasts)
            done = 0
            while done < len(wanted) and (granted := self._reserve(wanted[done : done + JOBS_PER_STATEMENT])):
                reservation, affordable = granted
                found |= self._buy(reservation, affordable, keep=True)
                done += len(affordable)
            if wanted:
                self._budget.record_cortex_need(sum(ask.most_usd for job in wanted[done:] for ask in job))
        return found

    def probe(self, job: Job) -> bool:
        """Buys a job as a test, and raises unless every answer is good. False if the budget has no room."""
        return self.buy_once(job) is not None

    def buy_once(self, job: Job) -> dict[Ask, str] | None:
        """Buys answers that are not stored, and raises unless each is good. None if the budget has no room."""
        granted = self._reserve([job])
        return self._buy(*granted, keep=False) if granted else None

    def _pasts(self, jobs: Sequence[Job]) -> dict[Ask, Past]:
        self._store.catch_up()
        return self._store.look_up({ask for job in jobs for ask in job})

    def _wanted(self, jobs: Sequence[Job], pasts: Mapping[Ask, Past]) -> list[Job]:
        wanted: list[Job] = []
        taken: set[Ask] = set()
        month = self._budget.month
        for job in jobs:
            asks = [ask for ask in job if not pasts[ask].answer_json and ask not in taken]
            if asks and all(ask not in self._failed and _may_retry(pasts[ask], month) for ask in asks):
                wanted.append(asks)
                taken.update(asks)
        return wanted

    def _reserve(self, jobs: Sequence[Job]) -> tuple[Reservation, Sequence[Job]] | None:
        """Reserves the cost of as many of the first jobs as fit one statement and the budget, and returns them."""
        sizes = list(accumulate(max(len(_input(ask).encode()) + 1 for ask in job) for job in jobs))
        jobs = jobs[: max(bisect_right(sizes, MAX_BIND_BYTES), 1)]
        costs = list(accumulate(math.ceil(sum(ask.most_usd for ask in job) / _MICRO_USD) for job in jobs))
        key = f"cortex{uuid.uuid4().hex}"
        reservation = self._budget.reserve(key, "cortex", costs[-1], _MICRO_USD, at_least=costs[0])
        return (reservation, jobs[: bisect_right(costs, reservation.units)]) if reservation else None

    def _buy(self, reservation: Reservation, jobs: Sequence[Job], *, keep: bool) -> dict[Ask, str]:
        by_question: dict[Question, list[Ask]] = {}
        for ask in (ask for job in jobs for ask in job):
            by_question.setdefault(ask.question, []).append(ask)
        found: dict[Ask, str] = {}
        charges: dict[Ask, float] = {}
        try:
            for question, asks in by_question.items():
                outcomes = self._send(question, asks, charges)
                if keep:
                    self._store.keep(question, {ask.text: outcomes[ask] for ask in asks}, reservation.month)
                for ask, outcome in outcomes.items():
                    if outcome.answer_json:
                        found[ask] = outcome.answer_json
                    elif keep:
                        self._failed.add(ask)
                    else:
                        raise ScorerUnavailable(refusals.explain(str(outcome.error)))
        finally:
            self._budget.settle(reservation, sum(charges.values()))
        return found

    def _send(self, question: Question, asks: Sequence[Ask], charges: dict[Ask, float]) -> dict[Ask, RowResult]:
        """Sends the asks, and enters each one's cost in `charges`: the most that it could be, where unknown."""
        charges.update({ask: ask.most_usd for ask in asks})
        try:
            inputs = f"[{','.join(map(_input, asks))}]"
            cells = dict(self._warehouse.query_once(question.sql, [*question.parameters, inputs]))
        except StatementRefused as error:
            if refusals.is_about_the_account(error.reason) or error.sqlstate.startswith(_REFUSED_BEFORE_RUNNING):
                charges.update(dict.fromkeys(asks, 0))
            raise ScorerUnavailable(refusals.explain(error.reason)) from None

        outcomes = {ask: RowResult.of_row(cells.get(index), question.shape) for index, ask in enumerate(asks)}
        if all(refusals.is_about_the_account(outcome.error or "") for outcome in outcomes.values()):
            charges.update(dict.fromkeys(asks, 0))
            raise ScorerUnavailable(refusals.explain(str(outcomes[asks[0]].error)))
        for ask, outcome in outcomes.items():
            if outcome.answer_json:
                charges[ask] = min(question.usd(ask.text, count_tokens(outcome.answer_json)), ask.most_usd)
            elif question.shape is Labels and refusals.is_about_length(str(outcome.error)):
                outcomes[ask] = _TOO_LONG
        return outcomes


def _input(ask: Ask) -> str:
    return to_json(ask.question.prompt(ask.text))


def _may_retry(past: Past, month: str) -> bool:
    return past.failure_months.count(month) < ATTEMPTS_A_MONTH and len(past.failure_months) < ATTEMPTS_IN_ALL
