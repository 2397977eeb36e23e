"""A tombstone records that a reviewer was erased. It holds salted hashes of what identifies them, and no more."""

import hashlib
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime

from review_pipeline.reviews.erasure.traces import id_trace
from review_pipeline.reviews.sites import GOOGLE, site_of

ERASED_TEXT = "[erased]"
_ERASED_NAME = re.compile(r"Erased \([0-9a-f]{6}\)")


def is_erased(author: object) -> bool:
    """Whether the name is the one that an erased review bears."""
    return isinstance(author, str) and bool(_ERASED_NAME.fullmatch(author))


def salted_hash(salt: str, trace: str) -> str:
    return hashlib.sha256(f"{salt} {trace}".encode(errors="replace")).hexdigest()[:24]


@dataclass(frozen=True)
class Tombstone:
    erasure_id: str
    salt: str
    at: datetime
    actor: str
    place_ids: Sequence[str]
    review_count: int
    hashes: Sequence[str] = ()  # Of the reviewer's traces.
    new_ids: Mapping[str, str] = field(default_factory=dict)  # By the hash of an old id's trace.

    @property
    def name(self) -> str:
        """What the reviewer is now called. It is unique, or two erased rows without ids would pass for one review."""
        return f"Erased ({self.erasure_id})"

    def alias(self, old_id: str) -> str:
        """What stands in for an id. It is the same in every pull, so the review keeps its history."""
        return "erased-" + salted_hash(self.salt, f"alias {old_id}")[:16]

    def review_alias(self, place_id: str, review_id: str) -> str:
        """The alias as the tables spell it: off Google, each id starts with its site."""
        site = site_of(place_id)
        return self.alias(review_id) if site == GOOGLE else f"{site}-{self.alias(review_id)}"


class Tombstones:
    """All the tombstones of a home. They share a salt, so a look-up costs the same however many there are."""

    def __init__(self, tombstones: Iterable[Tombstone] = ()) -> None:
        self.all = sorted(tombstones, key=lambda each: (each.at, each.erasure_id))
        self._by_salt: defaultdict[str, dict[str, Tombstone]] = defaultdict(dict)
        for tombstone in reversed(self.all):
            self._by_salt[tombstone.salt] |= dict.fromkeys((*tombstone.hashes, *tombstone.new_ids), tombstone)

    def __bool__(self) -> bool:
        return bool(self.all)

    def find(self, traces: Iterable[str]) -> Tombstone | None:
        """The tombstone of the first trace that has one."""
        for trace in traces:
            for salt, by_hash in self._by_salt.items():
                if tombstone := by_hash.get(salted_hash(salt, trace)):
                    return tombstone
        return None

    def new_id(self, place_id: str, review_id: str) -> tuple[Tombstone, str] | None:
        """The tombstone of an erased review, and the id that the review has since."""
        tombstone = self.find([trace := id_trace(place_id, review_id)])
        new_id = tombstone and tombstone.new_ids.get(salted_hash(tombstone.salt, trace))
        return (tombstone, new_id) if tombstone and new_id else None
