"""Where messages go, through Apprise. An address can hold a password, so none is ever quoted."""

import hashlib
import logging
import re
from collections import Counter
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from apprise import Apprise

URLS_VARIABLE = "REVIEW_PIPELINE_ALERT_URLS"
_MISTYPED = re.compile(r"(?:,\s+|[\s,]+(?=\w+(?::/|//)))")


@dataclass(frozen=True)
class Channel:
    name: str  # The same for the same address, whatever its password.
    service: str
    _apprise: "Apprise"

    def send(self, title: str, body: str) -> bool:
        return bool(self._apprise.notify(body=body, title=title, body_format="text"))


@dataclass
class Addresses:
    """Each apart, so that one that fails neither stops the others nor makes them repeat."""

    channels: list[Channel] = field(default_factory=list)
    unusable: list[int] = field(default_factory=list)  # Positions, from 1.

    def complaint(self, variable: str) -> str | None:
        if not self.unusable:
            return None
        positions = ", ".join(map(str, self.unusable))
        return f"{variable} holds an address that Apprise cannot use (number {positions}). See docs/alerts.md."


def split_addresses(urls: str) -> list[str]:
    from apprise.utils.parse import parse_urls

    # Apprise splits only in front of a scheme, so an address with a mistyped one would spoil the one before it.
    parts = (url for part in _MISTYPED.split(urls) for url in parse_urls(part) or [part] if part.strip(", "))  # type: ignore[no-untyped-call]
    return [url.strip(",") for url in parts]


def parse_addresses(urls: str) -> Addresses:
    from apprise import Apprise

    logging.getLogger("apprise").disabled = True  # Its messages can quote an address.
    addresses, seen = Addresses(), Counter[str]()
    for position, url in enumerate(split_addresses(urls), start=1):
        if not (server := Apprise.instantiate(url)):
            addresses.unusable.append(position)
            continue
        masked = server.url(privacy=True).partition("?")[0]  # type: ignore[no-untyped-call]
        seen[masked] += 1
        name = hashlib.sha256(f"{masked} {seen[masked]}".encode()).hexdigest()[:12]
        addresses.channels.append(Channel(name, str(server.service_name), Apprise(server)))
    return addresses
