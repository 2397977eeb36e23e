"""Short ids and keys that are made from values."""

import hashlib


def short_hash(value: object, length: int) -> str:
    """The first hex digits of a hash of the value's repr. The archive stores these, so the result must not change."""
    return hashlib.sha256(ascii(value).encode()).hexdigest()[:length]
