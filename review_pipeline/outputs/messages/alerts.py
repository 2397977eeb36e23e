"""Sending one digest to each address, through Apprise. The archive remembers what each was told."""

import hashlib
import json
import logging
from collections import Counter
from collections.abc import Iterator
from datetime import datetime, timedelta
from typing import TYPE_CHECKING

from review_pipeline.archive.mirror import Mirror
from review_pipeline.archive.store import Archive, Record
from review_pipeline.errors import UserError
from review_pipeline.home import Home
from review_pipeline.outputs.messages.digest import compose, find_news

if TYPE_CHECKING:
    from apprise import Apprise

URLS_VARIABLE = "REVIEW_PIPELINE_ALERT_URLS"
_LOOK_BACK = timedelta(days=7)  # What a new address is told of the past.


def send_alerts(home: Home, mirror: Mirror) -> int:
    """Returns the number of items sent. What fails to send is still news the next time."""
    urls = home.environment.get(URLS_VARIABLE)
    if not urls:
        return 0
    archive, sent, failed = mirror.archive, 0, []
    with archive.locks.hold("alerts"):
        for folder, service, channel in _channels(urls):
            mirror.reconcile_folders([folder])  # With a lost archive, only the warehouse knows what was told.
            since, told = _already_told(archive, folder, home.clock())
            news = [item for item in find_news(home, mirror, since) if item.key not in told]
            if not news:
                continue
            title, body = compose(news)
            if channel.notify(body=body, title=title, body_format="text"):
                keys = json.dumps([item.key for item in news]).encode()
                archive.write(f"{folder}/{hashlib.sha256(keys).hexdigest()[:16]}", Record({}, keys))
                sent += len(news)
            else:
                failed.append(service)
    if failed:
        raise UserError(
            f"The alert could not be sent by {', '.join(failed)}. Check {URLS_VARIABLE} and the network; "
            "it is tried again after the next run."
        )
    return sent


def parse_addresses(urls: str) -> "Apprise":
    from apprise import Apprise

    logging.getLogger("apprise").disabled = True  # Its messages can quote an address, and with it a password.
    everyone = Apprise()
    if not everyone.add(urls):
        raise UserError(f"{URLS_VARIABLE} holds an address that Apprise cannot use. See docs/alerts.md for the forms.")
    return everyone


def _channels(urls: str) -> Iterator[tuple[str, str, "Apprise"]]:
    """Each address apart, so that one that fails does not make the others repeat."""
    from apprise import Apprise

    seen: Counter[str] = Counter()
    for server in parse_addresses(urls):
        masked = server.url(privacy=True).partition("?")[0]  # type: ignore[no-untyped-call]
        seen[masked] += 1
        name = hashlib.sha256(f"{masked} {seen[masked]}".encode()).hexdigest()[:12]
        yield f"alerts/sent/{name}", str(server.service_name), Apprise(server)


def _already_told(archive: Archive, folder: str, now: datetime) -> tuple[datetime, set[str]]:
    archive.write(f"{folder}/since", Record({"since": (now - _LOOK_BACK).isoformat()}))
    digests = (archive.read(f"{folder}/{name}").body for name in archive.names(folder) if name != "since")
    since = datetime.fromisoformat(archive.read(f"{folder}/since").header["since"])
    return since, {key for digest in digests for key in json.loads(digest)}
