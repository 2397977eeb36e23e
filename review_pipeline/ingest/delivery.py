"""From an order that has its money to an archived answer. Every review that is bought comes this way.

The order is recorded before it is sent, and its request id as soon as that arrives, so that a later run can collect the
result and need not buy it again. Only a kill between the two loses a page. An order that timed out is not sent again by
this run, since it may have been billed.
"""

from collections.abc import Callable
from dataclasses import replace
from datetime import timedelta
from functools import cached_property
from threading import Event

from review_pipeline.archive.orders import Order
from review_pipeline.common.errors import UserError
from review_pipeline.config.home import Home
from review_pipeline.reviews.models import Answer, Delivery, Pull, Source
from review_pipeline.sources.outscraper.client import NoResponse, OutscraperClient, Reply, backoff_seconds

# Outscraper keeps a result for four hours at most, and then calls the request pending again.
_ORDER_LIFETIME = timedelta(hours=5)


class OrderSender:
    """Sends orders and waits for their results. The caller says where request ids and answers are archived."""

    def __init__(
        self,
        home: Home,
        stop: Event,
        store_request_id: Callable[[Order], None],
        store_answer: Callable[[Pull], Answer],
        *,
        resends: int = 0,
    ) -> None:
        """The first `resends` gateway errors count as interruptions, after which the caller orders again."""
        self._home, self._stop, self._resends = home, stop, resends
        self._store_request_id, self._store_answer = store_request_id, store_answer
        self._gateway_errors = 0

    def connect(self) -> None:
        """Checks the key and the network, or raises. Call it before reserving money, so that a fault costs none."""
        self._client  # noqa: B018

    def send(self, order: Order) -> Answer:
        try:
            reply = self._client.order(order.place_id, order.request)
        except NoResponse:
            return self._store(order, Delivery.NO_ANSWER)
        if reply.is_pending and reply.request_id:
            self._store_request_id(accepted := replace(order, request_id=reply.request_id))
            return self.collect(accepted)
        if not reply.is_gateway_error:
            return self._store(order, Delivery.ANSWERED if reply.status < 300 else Delivery.REFUSED, reply)
        # The order may have got through, so each new try needs a reservation of its own.
        self._gateway_errors += 1
        if self._gateway_errors > self._resends:
            return self._store(order, Delivery.NO_ANSWER, reply)
        answer = self._store(order, Delivery.INTERRUPTED, reply)
        self._stop.wait(backoff_seconds(reply, self._gateway_errors))
        return answer

    def collect(self, order: Order) -> Answer:
        """The result of an order that was sent, by this run or an earlier one. Without a request id it is lost."""
        if not order.request_id:
            return self._store(order, Delivery.INTERRUPTED)
        has_expired = self._home.clock() - order.sent_at > _ORDER_LIFETIME
        reply = self._client.collect(order.request_id, 0 if has_expired else self._home.settings.poll_deadline_seconds)
        if reply and reply.status < 300:
            return self._store(order, Delivery.ANSWERED, reply)
        if has_expired or (reply and reply.status == 404):
            return self._store(order, Delivery.NO_ANSWER)
        cause = f"answered HTTP {reply.status} when asked for" if reply else "is still working on (pending)"
        raise UserError(
            f"Outscraper {cause} request {order.request_id}. Run again within four hours: the result is then "
            "collected, not bought again."
        )

    @cached_property
    def _client(self) -> OutscraperClient:
        client = OutscraperClient.from_home(self._home, self._stop)
        client.check_reachable()
        return client

    def _store(self, order: Order, delivery: Delivery, reply: Reply | None = None) -> Answer:
        pull = Pull(
            order.order_id,
            order.place_id,
            Source.API,
            order.sent_at,
            reply.body if reply else b"",
            delivery=delivery,
            request=order.request,
            request_id=order.request_id or (reply.request_id if reply else None),
            http_status=reply.status if reply else None,
        )
        return self._store_answer(pull)
