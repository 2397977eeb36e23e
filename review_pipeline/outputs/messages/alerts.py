"""Sending each address what its delivery log lacks: the Friday message, or a digest."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from review_pipeline.archive.mirror import Mirror
from review_pipeline.common.errors import UserError
from review_pipeline.config.home import Home
from review_pipeline.outputs.messages.addresses import Channel
from review_pipeline.outputs.messages.audiences import read_audiences
from review_pipeline.outputs.messages.delivery_log import DeliveryLog
from review_pipeline.outputs.messages.edition import Edition
from review_pipeline.outputs.messages.items import OPEN, ROUND, Item
from review_pipeline.outputs.messages.news import News
from review_pipeline.queries.brand import Brand, group_brand
from review_pipeline.reviews.health import Health

_WHY_BARE = "The whole message could not be delivered here, so some reviewers’ words are left out. See the report."


def send_alerts(home: Home, mirror: Mirror, health: Mapping[str, Health]) -> int:
    """Sends what is due, and returns the number of items. What fails to send is still due the next time."""
    audiences = read_audiences(home.settings, home.environment, mirror.archive)
    sent, errors = 0, list(audiences.complaints)
    if audiences.usable:
        with mirror.archive.locks.hold("alerts"), mirror.warehouse.at_work():
            news = News(home, mirror, health)
            for audience in audiences.usable:
                failed, brand = [], group_brand(home, audience.scope.group)
                for channel in audience.channels:
                    delivered = DeliveryLog(mirror, channel, audience.scope.group, home.clock())
                    edition = Edition(news, audience.scope, delivered.since, delivered.summarised_at)
                    due = edition.due(delivered)
                    if _deliver(channel, edition, delivered, due, brand):
                        sent += sum(item.section not in (ROUND, OPEN) for item in due)
                    else:
                        failed.append(channel)
                if failed:
                    errors.append(
                        f"The alert could not be sent by {', '.join(each.service for each in failed)}. Check "
                        f"{audience.variable} and the network; it is tried again after the next run."
                    )
                    errors += dict.fromkeys(filter(None, (each.why_failed for each in failed)))
    if errors:
        raise UserError(" ".join(errors))
    return sent


def _deliver(channel: Channel, edition: Edition, delivered: DeliveryLog, items: Sequence[Item], brand: Brand) -> bool:
    """Sends and logs the items. If that fails, those refused before go without reviewers' words, a likely cause."""
    message = edition.message(items)
    is_sent = message is None or channel.send(message, brand)
    bared = [item.bare() if item.is_among(delivered.refused) else item for item in items]
    if not is_sent and bared != items and (message := edition.message(bared)):
        is_sent = channel.send(replace(message, report=None, closing=[_WHY_BARE, *message.closing]), brand)
    if is_sent:
        delivered.note_sent(items)
    else:
        delivered.note_refused(items)
    return is_sent
