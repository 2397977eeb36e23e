"""The daily watch: a probe of each own place for the price of one review, and a pull where it has moved."""

from threading import Event

from review_pipeline.archive.budget import Budget
from review_pipeline.archive.orders import Order, order_prefix
from review_pipeline.archive.probes import WatchDay
from review_pipeline.archive.pulls import as_archived
from review_pipeline.archive.raw_rows import billed_count, describe_trouble
from review_pipeline.archive.store import Archive
from review_pipeline.common.errors import UserError
from review_pipeline.common.problems import Problem
from review_pipeline.config.home import Home
from review_pipeline.ingest.delivery import OrderSender
from review_pipeline.ingest.due import due_places
from review_pipeline.ingest.movement import PROBE, is_telling
from review_pipeline.ingest.purchase import Purchase, Receipt
from review_pipeline.reviews.models import Answer, Delivery, Pull
from review_pipeline.sources.decoding.parsing import parse_pull

_NO_MONEY = "What is left of the budget is kept for Friday's pulls. Raise " + Problem.CAP() + "."


class Watch:
    """Today's check of one place. The caller holds the place's lock."""

    def __init__(self, home: Home, archive: Archive, place_id: str, stop: Event) -> None:
        self._home, self._archive, self._place_id, self._stop = home, archive, place_id, stop
        self._budget, self._receipt = Budget(home, archive), Receipt(place_id)
        self._today = WatchDay(archive, place_id, home.settings.calendar.day_of(home.clock()))
        # The same all day, so that a reservation under it shows that the request may have been sent.
        self._key = f"{order_prefix(place_id)}watch{self._today.day:%Y%m%d}"
        self._sender = OrderSender(home, stop, self._store_request_id, self._store_answer)

    def run(self) -> Receipt:
        if not due_places(self._home, self._archive, [self._place_id], watch=True):
            return self._receipt  # Another run was quicker.
        try:
            if probe := self._probe():
                self._follow(probe)
        except UserError as error:
            self._receipt.errors.append(str(error))
        if troubles := self._receipt.errors or ([_NO_MONEY] if self._receipt.held_back else []):
            self._today.store_trouble(troubles[0])
            self._receipt.warnings += ["The daily watch waits. " + _NO_MONEY] if self._receipt.held_back else []
        else:
            self._today.clear_trouble()
        return self._receipt

    def _follow(self, probe: Answer) -> None:
        if is_telling(probe):
            self._receipt = Purchase(self._home, self._archive, self._place_id, self._stop).scan_if_moved(probe)
        else:
            self._receipt.errors.append(describe_trouble(probe) or "Outscraper's answer held no review.")
        self._receipt.billed_count += billed_count(probe)

    def _probe(self) -> Answer | None:
        self._sender.connect()
        request_id, sent_at = self._today.accepted() or (None, self._home.clock())
        order = Order(self._key, self._place_id, PROBE, sent_at, request_id)
        if request_id or self._budget.was_reserved(self._key):
            return self._sender.collect(order)
        if self._stop.is_set():
            return None
        price = self._home.settings.usd_per_review
        if not (reservation := self._budget.reserve(self._key, "watch", PROBE.limit, price)):
            self._receipt.held_back = PROBE
            self._today.skip()
            return None
        self._budget.settle(reservation, price)  # Whatever the answer holds, it is billed as one review.
        answer = self._sender.send(order)
        if answer.pull.delivery is Delivery.REFUSED:
            self._budget.settle(reservation, 0)
        return answer

    def _store_request_id(self, order: Order) -> None:
        self._today.store_accepted(str(order.request_id), order.sent_at)

    def _store_answer(self, pull: Pull) -> Answer:
        self._today.store_answer(pull := as_archived(self._archive, pull))
        return parse_pull(pull)
