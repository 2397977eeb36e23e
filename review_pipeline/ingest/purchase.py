"""Buying what the planner asks for one place: reserve, record the order, send, collect, archive, settle."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import partial
from threading import Event

from review_pipeline.archive import orders
from review_pipeline.archive.blocked_attempts import (
    BlockedAttempt,
    Kind,
    lifted_by_cap,
    open_blocked_attempts,
    record_blocked_attempt,
)
from review_pipeline.archive.budget import Budget
from review_pipeline.archive.merges import Merges
from review_pipeline.archive.orders import Order
from review_pipeline.archive.pulls import as_archived, path_of, read_pull, store_pull
from review_pipeline.archive.raw_rows import SHORT_MESSAGE, billed_count, describe_trouble
from review_pipeline.archive.replays import GrowingReplay
from review_pipeline.archive.store import Archive
from review_pipeline.common.errors import UserError
from review_pipeline.common.problems import Problem
from review_pipeline.config.home import Home
from review_pipeline.ingest.delivery import OrderSender
from review_pipeline.ingest.funding import Funding
from review_pipeline.ingest.listing_planner import smallest_useful
from review_pipeline.ingest.movement import has_moved, is_watch_plan
from review_pipeline.ingest.planner import (
    WEEKLY_PAGE,
    expected_count,
    next_request,
    open_watch_plan,
)
from review_pipeline.reviews.history import SHORT, PlaceHistory
from review_pipeline.reviews.models import Answer, Outcome, Pull, Request
from review_pipeline.reviews.presence.listing_tracker import ListingTracker
from review_pipeline.reviews.presence.progress import Reason
from review_pipeline.reviews.sites import is_google, site_name, site_of
from review_pipeline.sources.decoding.parsing import parse_pull
from review_pipeline.sources.outscraper.client import NoResponse, listing_url

_GATEWAY_RESENDS = 3


def short_message(place_id: str) -> str:
    if is_google(place_id):
        return SHORT_MESSAGE
    return f"The answer held only some of the reviews on {site_name(site_of(place_id))}. None counts as missing for it."


@dataclass
class Receipt:
    """What a run did for one place."""

    place_id: str
    billed_count: int = 0
    has_answer: bool = False  # It sent a request, or collected one. A refusal is an answer too.
    errors: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    is_worth_retrying: bool = False  # The network was down, as it is for a moment after a laptop wakes.
    held_back: Request | None = None  # What was due when the budget had no more for the place.

    @property
    def is_idle(self) -> bool:
        """Whether nothing was due, so that the source was asked nothing."""
        return not (self.has_answer or self.errors or self.held_back)


class Purchase:
    """Buys for one place, whose lock the caller holds. Only a last try waits for money, or reports the lack of it."""

    def __init__(self, home: Home, archive: Archive, place_id: str, stop: Event, *, is_last_try: bool = True) -> None:
        self.receipt = Receipt(place_id)
        self._home, self._settings, self._clock = home, home.settings, home.clock
        self._archive, self._budget = archive, Budget(home, archive)
        self._place_id = place_id
        self._stop, self._is_last_try = stop, is_last_try
        if (successor := Merges(archive).successor(place_id)) != place_id:
            raise UserError(f"It is merged into {successor}. " + Problem.MERGE_AGAIN(old_id=place_id, new_id=successor))
        self._past = GrowingReplay(archive, place_id)
        self._funding = Funding(home, self._budget, self._past, stop)
        store_request_id = partial(orders.store_request_id, archive)
        self._sender = OrderSender(home, stop, store_request_id, self._store_answer, resends=_GATEWAY_RESENDS)

    def run(self, wanted_until: datetime | None, *, full: bool, fresh_since: datetime | None = None) -> Receipt:
        """Collects what is paid for, then buys up to `wanted_until`, if given. `fresh_since` goes to the planner."""
        try:
            resumed = self._resume()
            if wanted_until:
                attempts = open_blocked_attempts(self._archive, self._place_id, self._bought_count)
                lifted = lifted_by_cap(attempts, self._budget.monthly_usd)
                if lifted and not self._next_request(wanted_until):  # What waited was a new plan's first page.
                    full, fresh_since = full or lifted.is_full_pull, fresh_since or self._clock()
                is_new = full and not self._is_full_pull_under_way(resumed, wanted_until)
                # A full pull is fresh by itself, and a new plan would cut off one that is under way.
                self._follow_plan(
                    wanted_until, self._after_every_pull() if is_new else None, None if full else fresh_since
                )
            if (held_back := self.receipt.held_back) and self._is_last_try and not is_watch_plan(held_back.plan_id):
                self._report_held_back(held_back)
        except UserError as error:
            self.receipt.is_worth_retrying = isinstance(error, NoResponse)
            self.receipt.errors.append(str(error))
            self._record_blocked_attempt("failure", str(error))
        self._past.finish()
        return self.receipt

    def scan_if_moved(self, probe: Answer) -> Receipt:
        """Pulls the place if the probe shows a change. What the budget holds back is left to Friday, as no fault."""
        attempts = open_blocked_attempts(self._archive, self._place_id, self._bought_count)
        try:
            if has_moved(probe, self._history, self._read_answer):
                order = self._place_order(open_watch_plan(self._history))
                if order and self._sender.send(order).outcome is not Outcome.REFUSED:
                    self._follow_plan(self._settings.calendar.next_close(self._clock()), None)
        except UserError as error:
            self.receipt.errors.append(str(error))
        for attempt in attempts:
            if attempt.kind == "budget":  # Any request ends a blocked attempt, but this one bought none of what waits.
                record_blocked_attempt(self._archive, self._place_id, replace(attempt, bought_count=self._bought_count))
        self._past.finish()
        return self.receipt

    @property
    def _history(self) -> PlaceHistory:
        return self._past.replay.history

    @property
    def _outlines(self) -> Mapping[str, Answer]:
        return self._past.replay.outlines

    @property
    def _bought_count(self) -> int:
        return self._past.replay.bought_count

    def _read_answer(self, pull_id: str) -> Answer:
        return parse_pull(read_pull(self._archive, path_of(self._outlines[pull_id].pull)))

    def _resume(self) -> list[Answer]:
        resumed = list(map(self._sender.collect, orders.open_orders(self._archive, self._place_id)))
        # What is still reserved was either archived just before a crash, or never sent.
        for key in self._budget.open_keys():
            if key.startswith(orders.order_prefix(self._place_id)):
                self._funding.settle(key, billed_count(self._outlines[key]) if key in self._outlines else 0)
        return resumed

    def _is_full_pull_under_way(self, resumed: Sequence[Answer], wanted_until: datetime) -> bool:
        """Whether an earlier `--full` is unfinished, in which case repeating it finishes that one."""
        requests = [answer.pull.request for answer in resumed if answer.outcome is Outcome.OK]
        requests.append(self._next_request(wanted_until))
        return any(request and request.reason == Reason.ASKED for request in requests)

    def _next_request(self, wanted_until: datetime) -> Request | None:
        return next_request(self._history, self._clock(), wanted_until=wanted_until)

    def _follow_plan(
        self, wanted_until: datetime, full_since: datetime | None, fresh_since: datetime | None = None
    ) -> None:
        always_full = self._settings.tracked[self._place_id].always_full
        # After a failure, the next try does not wait out the six hours, and starts with a small page.
        is_retry = bool(self._history.snapshots and self._history.snapshots[-1].fault)
        while not self._stop.is_set():
            now = self._clock()
            request = next_request(
                self._history,
                now,
                wanted_until=wanted_until,
                full_since=full_since,
                always_full=always_full,
                is_retry=is_retry,
                fresh_since=fresh_since,
            )
            if request is None or not (order := self._place_order(request)):
                return
            outcome = self._sender.send(order).outcome
            if outcome is Outcome.REFUSED:
                return
            if outcome is not Outcome.INTERRUPTED:  # The new plan is open, whatever the clock does from here.
                fresh_since = None

    def _after_every_pull(self) -> datetime:
        """A time later than every pull. It may wait a second, or a pull could pass for the full one being asked for."""
        now = self._clock()
        if any(answer.pull.observed_at == now for answer in self._outlines.values()):
            self._stop.wait(1)
        return self._clock()

    def _place_order(self, request: Request) -> Order | None:
        self._sender.connect()
        if not is_google(self._place_id):
            listing_url(self._settings, self._place_id)  # It raises for a bad link before any money is reserved.
        order_id = orders.new_order_id(self._place_id)
        funded = self._funding.fund(order_id, request, may_wait=self._is_last_try)
        if not funded:
            if not self._stop.is_set():
                self.receipt.held_back = request
                self._funding.note_held_back(request)
            return None
        order = Order(order_id, self._place_id, funded, self._clock())
        orders.store_order(self._archive, order)
        return order

    def _report_held_back(self, request: Request) -> None:
        count = request.limit if request.reason == Reason.CATCH_UP else expected_count(self._history, request)
        price = self._funding.price
        need = f"about ${count * price:.2f} more" if count else f"at least ${WEEKLY_PAGE * price:.2f} more"
        message = (
            f"The monthly budget of ${self._budget.monthly_usd:.2f} held back a pull ({request.reason}), "
            f"which needs {need}. "
        )
        tracker, or_else = self._history.tracker, ", or "
        if isinstance(tracker, ListingTracker) and request.is_first_page and request.limit > WEEKLY_PAGE:
            message += "This site's list is always bought from its top, so it goes on "
            if (least := smallest_useful(tracker, request) * price) > self._budget.monthly_usd:
                or_else = "only "
            else:
                message += f"in a month with ${least:.2f} to spare"
        elif (left := self._budget.available_usd("weekly")) >= WEEKLY_PAGE * price:
            message += (
                f"The ${left:.2f} that is left is kept for the month's new reviews and other places' shares. "
                "It goes on with what they leave, next month"
            )
        else:
            message += "It goes on next month"
        message += or_else + "when you raise " + Problem.CAP() + "."
        self.receipt.warnings.append(message)
        self._record_blocked_attempt(
            "budget", message, is_full_pull=request.reason == Reason.ASKED and request.is_first_page
        )

    def _store_answer(self, pull: Pull) -> Answer:
        pull = as_archived(self._archive, replace(pull, sequence=len(self._outlines)))
        store_pull(self._archive, pull)
        answer = parse_pull(pull)
        self._past.add(answer)
        self._funding.account_for(answer)
        self._report(answer)
        return answer

    def _report(self, answer: Answer) -> None:
        self.receipt.has_answer = True
        self.receipt.billed_count += billed_count(answer)
        fault = next(each.fault for each in reversed(self._history.snapshots) if each.pull_id == answer.pull.pull_id)
        if answer.outcome is Outcome.EMPTY and not fault:
            return  # The page before it happened to end the list.
        if trouble := describe_trouble(answer):
            is_failure = answer.outcome not in (Outcome.OK, Outcome.EMPTY, Outcome.INTERRUPTED)
            (self.receipt.errors if is_failure else self.receipt.warnings).append(trouble)
        elif fault == SHORT:
            self.receipt.warnings.append(short_message(self._place_id))

    def _record_blocked_attempt(self, kind: Kind, message: str, *, is_full_pull: bool = False) -> None:
        attempt = BlockedAttempt(
            kind, self._clock(), self._bought_count, message, self._budget.monthly_usd, is_full_pull
        )
        record_blocked_attempt(self._archive, self._place_id, attempt)
