"""The imports that the archive holds, and the marks that retract and reinstate them."""

import hashlib
import json
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime

from review_pipeline.archive.pulls import from_record, path_of, pull_stamps, read_pull, store_pull
from review_pipeline.archive.scrubbing import Scrub
from review_pipeline.archive.store import Archive, DamagedRecord, Record
from review_pipeline.reviews.models import Pull, Source

_SWITCHES = (Source.RETRACTION, Source.REINSTATEMENT)


@dataclass(frozen=True)
class StoredImport:
    pull: Pull  # Without its body.
    path: str
    is_retracted: bool


class PlaceImports:
    """One place's imports, from the headers of its pulls. A damaged pull is passed over; health reports it."""

    def __init__(self, archive: Archive, place_id: str) -> None:
        self._archive = archive
        self._pulls = dict(_headers(archive, place_id))
        self._marks: dict[str | None, list[str]] = {}  # Their paths, oldest first, by the import's id.
        for path, pull in sorted(self._pulls.items(), key=lambda pair: pair[1].order):
            if pull.source in _SWITCHES:
                self._marks.setdefault(pull.subject_id, []).append(path)

    @property
    def stored(self) -> list[StoredImport]:
        imports = ((path, pull) for path, pull in self._pulls.items() if pull.source is Source.IMPORT)
        return [StoredImport(pull, path, self._state(pull) is Source.RETRACTION) for path, pull in imports]

    def switch(self, subject: Pull, state: Source, now: datetime) -> bool:
        """Archives a mark that puts the import in the given state. False if it is in that state already."""
        if self._state(subject) is state:
            return False
        marks = [read_pull(self._archive, path) for path in self._marks.get(subject.pull_id, ())]
        number = max((json.loads(mark.body)["number"] for mark in marks), default=0) + 1
        body = json.dumps({state.value: subject.pull_id, "number": number}).encode()
        at, mark_id = max([now, *(mark.observed_at for mark in marks)]), hashlib.sha256(body).hexdigest()[:32]
        mark = Pull(mark_id, subject.place_id, state, at, body, sequence=len(self._pulls), subject_id=subject.pull_id)
        store_pull(self._archive, mark)
        self._pulls[path_of(mark)] = mark
        self._marks.setdefault(subject.pull_id, []).append(path_of(mark))
        return True

    def _state(self, subject: Pull) -> Source:
        marks = self._marks.get(subject.pull_id)
        return self._pulls[marks[-1]].source if marks else Source.REINSTATEMENT


def stored_imports(archive: Archive, place_ids: Iterable[str]) -> list[StoredImport]:
    return [each for place_id in place_ids for each in PlaceImports(archive, place_id).stored]


def store_file(
    archive: Archive, name: str, content: bytes, now: datetime, actor: str, erasures: Collection[str] = ()
) -> None:
    """`erasures` are those that apply to the file's pulls."""
    header = {"file_name": name, "imported_at": now.isoformat(), "actor": actor}
    path, record = f"imports/{hashlib.sha256(content).hexdigest()}", Record(header, content)
    archive.write(path, Scrub(archive).original(path, record, erasures) if erasures else record)


def first_imported_at(archive: Archive, file_sha256: str) -> datetime | None:
    """When the file was first imported. Earlier releases did not record it."""
    try:
        stated = archive.cached_header(f"imports/{file_sha256}").get("imported_at")
    except (FileNotFoundError, DamagedRecord):
        return None
    return datetime.fromisoformat(stated) if stated else None


def _headers(archive: Archive, place_id: str) -> Iterator[tuple[str, Pull]]:
    for path, stamp in pull_stamps(archive, [place_id]).items():
        try:
            yield path, from_record(Record(archive.cached_header(path, stamp)))
        except DamagedRecord:
            continue
