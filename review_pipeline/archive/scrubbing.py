"""The scrub: an archive file without the erased reviewers. It is applied to what is stored, and to all that enters.

Applying it twice changes nothing more, so whatever is cut off can simply be done again.
"""

import base64
import json
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any

from review_pipeline.archive.erasures import ERASED_FORMAT, Progress, Step, read_tombstones, store_tombstone
from review_pipeline.archive.pulls import from_record, to_record
from review_pipeline.archive.replays import forget_replays
from review_pipeline.archive.store import Archive, DamagedRecord, Record, may_name_reviewers
from review_pipeline.common.progress import show_progress
from review_pipeline.reviews.erasure.citations import FactsEraser
from review_pipeline.reviews.erasure.tombstones import ERASED_TEXT, Tombstones, is_erased, salted_hash
from review_pipeline.reviews.erasure.traces import id_trace, value_trace
from review_pipeline.reviews.models import Pull, Source
from review_pipeline.sources.decoding.erasing import erase_in_pull, rewritten

FILE_NAMES = "file name"  # Where an imported file's name is, for `value_trace`.
_BLANK_PICTURE = base64.b64decode(
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAAAAAA6fptVAAAACklEQVR4nGP4DwABAQEAsTj2FAAAAABJRU5ErkJggg=="
)


class Scrub:
    def __init__(self, archive: Archive) -> None:
        self._archive, self.tombstones = archive, read_tombstones(archive)

    def content(self, path: str, content: bytes) -> bytes:
        """The file's bytes, which are the same ones unless it names an erased reviewer."""
        if not (self.tombstones and may_name_reviewers(path)):
            return content
        record = Record.decode(content, path)
        folder = path.partition("/")[0]
        if folder == "places":
            pull = from_record(record)
            return content if (erased := self.pull(pull)) == pull else to_record(erased).encode()
        scrubs = {"imports": self.original, "acts": self._action, "alerts": self._deliveries, "cortex": self._answers}
        return content if (after := scrubs[folder](path, record)) == record else after.encode()

    def pull(self, pull: Pull) -> Pull:
        if not self.tombstones:
            return pull
        if tombstone := self.tombstones.find([value_trace(FILE_NAMES, pull.file_name or "")]):
            pull = rewritten(replace(pull, file_name=ERASED_TEXT), pull.body, [tombstone.erasure_id])
        if pull.source is Source.SIGHTING:
            eraser = FactsEraser(self.tombstones, pull.place_id, "")
            facts = eraser.erased(json.loads(pull.body))
            renamed = replace(pull, subject_id=facts["review"]["review_id"])
            return rewritten(renamed, json.dumps(facts).encode(), eraser.used) if eraser.used else pull
        pull, new_ids = erase_in_pull(pull, self.tombstones)
        for tombstone, review_id in new_ids:  # Without its id, the review would be taken for a new one once edited.
            key = salted_hash(tombstone.salt, id_trace(pull.place_id, review_id))
            addition = replace(tombstone, hashes=[], new_ids={key: tombstone.review_alias(pull.place_id, review_id)})
            store_tombstone(self._archive, addition, is_addition=True)
        return pull

    def original(self, path: str, record: Record, erasure_ids: Collection[str] = ()) -> Record:
        """An imported file. If it must hold a reviewer whose row is not found, each row with their name goes.

        Failing that too, it is emptied. Either way, what was read from it stays in its pulls.
        """
        from review_pipeline.sources.files.erasing import erase_in_file  # Slow to import.

        body, used = erase_in_file(record.body, self.tombstones)
        listed = (each.erasure_id for each in self.tombstones.all if self._lists(each.erasure_id, path))
        for missed in sorted({*erasure_ids, *listed} - used - set(record.header.get("erasures", ()))):
            theirs = Tombstones(each for each in self.tombstones.all if each.erasure_id == missed)
            body, found = erase_in_file(body, theirs, by_name=True)
            body, used = body if found else b"", used | {missed}
        header = dict(record.header)
        if tombstone := self.tombstones.find([value_trace(FILE_NAMES, header["file_name"])]):
            header["file_name"], used = ERASED_TEXT, used | {tombstone.erasure_id}
        return _rewritten(record, used, header, body)

    def _lists(self, erasure_id: str, path: str) -> bool:
        return bool(self.tombstones.find([value_trace(path, erasure_id)]))

    def _action(self, path: str, record: Record) -> Record:
        header, body = dict(record.header), record.body
        blank = ERASED_TEXT if header["kind"] == "note" else ""  # An empty draft is one that was given up.
        eraser = FactsEraser(self.tombstones, header["place_id"], path, blank=blank)
        header["facts"] = facts = eraser.erased(header["facts"])
        if body and is_erased(facts.get("review", {}).get("author")):
            facts["image_type"], body = "png", _BLANK_PICTURE
        return _rewritten(record, eraser.used, header, body)

    def _deliveries(self, path: str, record: Record) -> Record:
        """Renames the review in a key such as `removed PLACE REVIEW 1`, so that its news is not sent again."""
        used, keys = set(), []
        for words in (key.split(" ") for key in json.loads(record.body or b"[]")):
            if len(words) > 3 and (renamed := self.tombstones.new_id(words[1], " ".join(words[2:-1]))):
                used.add(renamed[0].erasure_id)
                words[2:-1] = [renamed[1]]
            keys.append(" ".join(words))
        return _rewritten(record, used, dict(record.header), json.dumps(keys).encode())

    def _answers(self, path: str, record: Record) -> Record:
        lines = record.body.splitlines()
        found = [self.tombstones.find([value_trace(path, json.loads(line)["text_sha256"])]) for line in lines]
        body = b"\n".join(line for line, tombstone in zip(lines, found, strict=True) if not tombstone)
        return _rewritten(record, {each.erasure_id for each in found if each}, dict(record.header), body)


def _rewritten(record: Record, erasure_ids: Collection[str], header: dict[str, Any], body: bytes) -> Record:
    if not erasure_ids or (header, body) == (record.header, record.body):
        return record
    return Record(header | {"erasures": sorted({*header.get("erasures", ()), *erasure_ids})}, body, ERASED_FORMAT)


def scrub_archive(archive: Archive) -> None:
    """Takes the archive's step of any erasure that lacks it. Call it before acting on a replay.

    Halfway through, a review stands under two ids, and would seem to have been removed and written anew.
    """
    if not (progress := Progress(archive)).erasure_ids:
        return
    if not progress.lacking(Step.ARCHIVE) and not _has_old_files(archive, progress):
        return
    with archive.locks.hold("scrub"):
        if _has_old_files(archive, progress := Progress(archive)):
            progress = progress.start_again()
        if not (erasure_ids := progress.lacking(Step.ARCHIVE)):
            return
        scrub, paths = Scrub(archive), list(filter(may_name_reviewers, archive.record_paths()))
        for done, path in enumerate(paths):
            show_progress("Erasing from the archive", done, len(paths))
            with suppress(DamagedRecord):  # Its repair is scrubbed, and until then the erasure is unfinished.
                if (after := scrub.content(path, before := archive.read_bytes(path))) != before:
                    archive.overwrite(path, after)
        show_progress("Erasing from the archive", len(paths), len(paths))
        forget_replays(archive)
        for erasure_id in erasure_ids:
            progress.mark([erasure_id], Step.ARCHIVE, paths=list(rewritten_records(archive, [erasure_id])))


def rewritten_records(archive: Archive, erasure_ids: Collection[str]) -> dict[str, Record]:
    """The records that these erasures have changed, by path and without their bodies."""
    headers = _headers(archive, filter(may_name_reviewers, archive.record_paths()))
    return {path: Record(each) for path, each in headers if not set(erasure_ids).isdisjoint(each.get("erasures", ()))}


def _headers(archive: Archive, paths: Iterable[str]) -> Iterator[tuple[str, Mapping[str, Any]]]:
    stamps: dict[str, dict[str, object]] = {}
    for path in paths:
        folder, _, name = path.rpartition("/")
        if folder not in stamps:
            stamps[folder] = archive.stamps(folder)
        with suppress(FileNotFoundError, DamagedRecord):
            yield path, archive.cached_header(path, stamps[folder].get(name))


def _has_old_files(archive: Archive, progress: Progress) -> bool:
    """Whether a rewritten file has been replaced by an older copy, which only another program can have done."""
    return any(
        erasure_id not in header.get("erasures", ())
        for erasure_id in progress.erasure_ids
        for _, header in _headers(archive, progress.facts(erasure_id, Step.ARCHIVE).get("paths", ()))
    )
