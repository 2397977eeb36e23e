"""How often one client may try something."""

from collections.abc import Callable
from datetime import datetime, timedelta
from ipaddress import IPv6Address, ip_address, ip_network
from threading import Lock

from cachetools import TTLCache
from starlette.requests import HTTPConnection

_KEYS_REMEMBERED = 10_000


class RateLimit:
    """Allows each key `most` tries, and forgets them one period after the last that it allowed."""

    def __init__(self, most: int, period: timedelta, clock: Callable[[], datetime]) -> None:
        self._most, self._lock = most, Lock()
        self._counts = TTLCache[str | None, int](_KEYS_REMEMBERED, period.total_seconds(), lambda: clock().timestamp())

    def is_reached(self, key: str | None) -> bool:
        with self._lock:
            return self._counts.get(key, 0) >= self._most

    def allows(self, key: str | None) -> bool:
        """Counts a try, unless the limit is reached."""
        with self._lock:
            if (count := self._counts.get(key, 0)) < self._most:
                self._counts[key] = count + 1
            return count < self._most


def client_of(connection: HTTPConnection) -> str | None:
    """The client's address, or for IPv6 its network, since one subscriber has all of that.

    None for this computer, which is everybody's address behind a proxy that does not name its clients.
    """
    try:
        address = ip_address(connection.client.host if connection.client else "")
    except ValueError:
        return None
    if isinstance(address, IPv6Address):
        address = address.ipv4_mapped or address
    if address.is_loopback:
        return None
    return str(address if address.version == 4 else ip_network((int(address), 64), strict=False))
