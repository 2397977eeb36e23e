"""The archive's tombstones, and how far each erasure has come."""

import hashlib
import json
import uuid
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict
from datetime import datetime
from enum import StrEnum
from threading import Lock
from typing import Any

from cachetools import LRUCache, cached

from review_pipeline.archive.store import ERASURES_FOLDER, Archive, Record
from review_pipeline.common.hashing import short_hash
from review_pipeline.reviews.erasure.tombstones import Tombstone, Tombstones

ERASED_FORMAT = 4  # An earlier release would let the reviewer back in.
# Not among the records, so that no backup holds it: a restored home takes every step again.
_PROGRESS_FOLDER = "erased"


class Step(StrEnum):
    """The steps of an erasure, each named after what may hold the reviewer until it is done."""

    ARCHIVE = "the archive"
    TABLES = "the tables"
    STORAGE = "the warehouse's free space"
    REPORTS = "the reports and caches"
    EXPORTS = "the exports"
    HISTORY = "the run history"
    LEFTOVERS = "damaged or older copies of archive files"
    BACKUP = "the backup"


def store_tombstone(archive: Archive, tombstone: Tombstone, *, is_addition: bool = False) -> None:
    """An addition holds an id that came to light later. It belongs to the erasure of the same id."""
    values = asdict(tombstone)
    body = json.dumps({name: values.pop(name) for name in ("hashes", "new_ids")}, sort_keys=True).encode()
    name = tombstone.erasure_id + (f".{hashlib.sha256(body).hexdigest()[:16]}" if is_addition else "")
    archive.write(f"{ERASURES_FOLDER}/{name}", Record(values | {"at": tombstone.at.isoformat()}, body, ERASED_FORMAT))


def read_tombstones(archive: Archive) -> Tombstones:
    return _tombstones(archive, archive.stamps(ERASURES_FOLDER))


@cached(LRUCache(4), key=lambda archive, stamps: (archive.url, repr(sorted(stamps.items()))), lock=Lock())
def _tombstones(archive: Archive, stamps: Mapping[str, object]) -> Tombstones:
    records = (archive.read(f"{ERASURES_FOLDER}/{name}") for name in stamps)
    return Tombstones(map(_from_record, records))


def _from_record(record: Record) -> Tombstone:
    values: dict[str, Any] = {**record.header, **json.loads(record.body)}
    return Tombstone(at=datetime.fromisoformat(values.pop("at")), **values)


class Progress:
    """Which steps each erasure has taken. A step that is done for one warehouse or drive says so with `where`."""

    def __init__(self, archive: Archive) -> None:
        self._archive = archive
        self.erasure_ids = [name for name in archive.names(ERASURES_FOLDER) if "." not in name]
        self._names = set(archive.names(_PROGRESS_FOLDER) if self.erasure_ids else ())
        self._attempt = _digest(sorted(name for name in self._names if name.endswith(".again")))

    def lacking(self, step: Step, where: str | None = None) -> list[str]:
        """The ids of the erasures that have yet to take the step there, or with None anywhere."""
        return [each for each in self.erasure_ids if not self._marks(each, step, where)]

    def mark(self, erasure_ids: Iterable[str], step: Step, where: str = "", **facts: Any) -> None:
        for erasure_id in erasure_ids:
            name = self._start(erasure_id, step) + _digest(where)
            self._archive.write(f"{_PROGRESS_FOLDER}/{name}", Record(facts))
            self._names.add(name)

    def facts(self, erasure_id: str, step: Step) -> Mapping[str, Any]:
        """What the step noted. Empty if it is not done, or if its mark is damaged."""
        paths = [f"{_PROGRESS_FOLDER}/{name}" for name in self._marks(erasure_id, step, None)[:1]]
        return self._archive.read(paths[0]).header if paths and not self._archive.damage_in(paths) else {}

    def start_again(self) -> "Progress":
        """Makes every step due again, as when someone has copied old files back by hand."""
        self._archive.write(f"{_PROGRESS_FOLDER}/{uuid.uuid4().hex}.again", Record({}))
        return Progress(self._archive)

    def _marks(self, erasure_id: str, step: Step, where: str | None) -> Sequence[str]:
        start = self._start(erasure_id, step) + ("" if where is None else _digest(where))
        return sorted(name for name in self._names if name.startswith(start))

    def _start(self, erasure_id: str, step: Step) -> str:
        return f"{erasure_id}.{self._attempt}.{step.name.lower()}."


def _digest(value: object) -> str:
    return short_hash(value, 8)
