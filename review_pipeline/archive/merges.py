"""Which ids the owner has joined into one business. Undoing a merge is one more record."""

import hashlib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from review_pipeline.archive.store import Archive, Record
from review_pipeline.reviews.sites import business_of, listing_id, site_of
from review_pipeline.reviews.user_actions import OWNER

MERGES_FOLDER = "merges"


@dataclass(frozen=True)
class Merge:
    old_id: str
    new_id: str
    at: datetime
    settings_before: Sequence[Mapping[str, Any]] = ()  # The entries that it changed, for undoing it.
    actor: str = OWNER


class Merges:
    """The merges that have not been undone."""

    def __init__(self, archive: Archive) -> None:
        stamps = archive.stamps(MERGES_FOLDER)
        self._archive, self.names = archive, sorted(stamps)
        self.by_old_id: dict[str, Merge] = {}
        self.undone: set[tuple[str, str]] = set()  # Old and new id.
        for name in self.names:
            header = dict(archive.cached_header(f"{MERGES_FOLDER}/{name}", stamps[name]))
            if header.pop("is_undone"):
                self.by_old_id.pop(header["old_id"], None)
                self.undone.add((header["old_id"], header["new_id"]))
            else:
                self.by_old_id[header["old_id"]] = Merge(at=datetime.fromisoformat(header.pop("at")), **header)

    def successor(self, place_id: str) -> str:
        """The id that holds the place's history now. A listing on another site follows its business."""
        while place_id in self.by_old_id:
            place_id = self.by_old_id[place_id].new_id
        if merge := self.by_old_id.get(business_of(place_id)):
            return self.successor(listing_id(site_of(place_id), merge.new_id))
        return place_id

    def family(self, place_id: str) -> list[str]:
        """The ids whose pulls make up the place's history: none, if it was merged into another."""
        listings = (listing_id(site_of(place_id), old_id) for old_id in self.by_old_id)
        candidates = dict.fromkeys((*self.by_old_id, *listings, place_id))
        return [each for each in candidates if self.successor(each) == place_id]

    def with_families(self, place_ids: Iterable[str]) -> set[str]:
        return {each for place_id in place_ids for each in (place_id, *self.family(self.successor(place_id)))}

    def record(self, merge: Merge, *, is_undone: bool = False) -> None:
        header = {**vars(merge), "at": merge.at.isoformat(), "is_undone": is_undone}
        # The number gives the order. A record may have been moved away, so the hash keeps its name from being reused.
        number = max((int(name[:6]) + 1 for name in self.names if name[:6].isdecimal()), default=0)
        content = Record(header).encode()
        self._archive.write_bytes(f"{MERGES_FOLDER}/{number:06}_{hashlib.sha256(content).hexdigest()[:8]}", content)
