"""Sending each address what it has not been told: the Friday message, or a digest."""

import hashlib
import time
from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import timedelta

from review_pipeline.archive.mirror import Mirror
from review_pipeline.errors import UserError
from review_pipeline.files import write_atomically
from review_pipeline.home import Home
from review_pipeline.outputs.messages.addresses import URLS_VARIABLE, Channel, parse_addresses
from review_pipeline.outputs.messages.audiences import read_audiences
from review_pipeline.outputs.messages.edition import Edition
from review_pipeline.outputs.messages.items import ROUND, Item
from review_pipeline.outputs.messages.message import Entry, Message, Section
from review_pipeline.outputs.messages.news import News
from review_pipeline.outputs.messages.told import Told
from review_pipeline.reviews.health import Health
from review_pipeline.settings import Settings

_BROKEN_SETTINGS = "Your reviews: the settings are broken"
_WHY_BARE = "The whole message could not be delivered here, so some reviewers’ words are left out. See the report."


def send_alerts(home: Home, mirror: Mirror, health: Mapping[str, Health]) -> int:
    """Returns the number of items sent. What fails to send is still news the next time."""
    audiences = read_audiences(home.settings, home.environment)
    sent, errors = 0, list(audiences.complaints)
    if audiences.usable:
        with mirror.archive.locks.hold("alerts"):
            news = News(home, mirror, health)
            for audience in audiences.usable:
                failed = []
                for channel in audience.channels:
                    told = Told(mirror, channel, audience.scope.group, home.clock())
                    edition = Edition(news, audience.scope, told.since, told.summarised_at)
                    due = edition.due(told)
                    if _deliver(channel, edition, told, due):
                        sent += sum(item.section != ROUND for item in due)
                    else:
                        failed.append(channel.service)
                if failed:
                    errors.append(
                        f"The alert could not be sent by {', '.join(failed)}. Check {audience.variable} and the "
                        "network; it is tried again after the next run."
                    )
    if errors:
        raise UserError(" ".join(errors))
    return sent


def _deliver(channel: Channel, edition: Edition, told: Told, items: Sequence[Item]) -> bool:
    """If the whole is refused, what was refused before goes without its reviewers' words, which may be the cause."""
    message = edition.message(items)
    is_sent = message is None or channel.send(message)
    bared = [item.bare() if item.is_among(told.refused) else item for item in items]
    if not is_sent and bared != items and (message := edition.message(bared)):
        is_sent = channel.send(replace(message, report=None, closing=[_WHY_BARE, *message.closing]))
    if is_sent:
        told.note_sent(items)
    else:
        told.note_refused(items)
    return is_sent


def read_settings_or_alert(home: Home, time_to_edit: timedelta = timedelta(0)) -> Settings:
    """For work that nobody watches. Each fault is told once a week, unless the file is still being edited."""
    try:
        return home.settings
    except UserError as error:
        # No group is told, since the fault can quote any part of the settings.
        edited_at = home.settings_file.stat().st_mtime if home.settings_file.exists() else 0
        if (urls := home.environment.get(URLS_VARIABLE)) and time.time() - edited_at >= time_to_edit.total_seconds():
            first, *lines = str(error).splitlines()
            section = Section(
                "No reviews are pulled until this is put right", [Entry(line=first, details=lines)], "alarm"
            )
            message = Message(_BROKEN_SETTINGS, [section])
            for channel in parse_addresses(urls).channels:
                # Not in the archive, since only the settings say where that is.
                told = home.data / "told" / f"{channel.name}.settings"
                fault = hashlib.sha256(f"{home.clock():%G-%V} {error}".encode()).digest()
                if not (told.exists() and told.read_bytes() == fault) and channel.send(message):
                    write_atomically(told, fault)
        raise
