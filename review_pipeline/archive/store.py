"""The files that cannot be rebuilt: a JSON header line, then the untouched body. Only an erasure rewrites one."""

import errno
import hashlib
import json
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from threading import Lock
from typing import Any

from cachetools import LRUCache, cached

from review_pipeline.archive.locks import DATABASE_VARIABLE, Locks
from review_pipeline.archive.s3 import S3_SCHEMES, Bucket
from review_pipeline.archive.storage import Folder, Storage, open_with_fsspec
from review_pipeline.common.cache import Cache
from review_pipeline.common.errors import UserError
from review_pipeline.common.problems import Problem

FORMAT_VERSION = 4  # The newest that can be read. A file states the oldest format that understands it.
ERASURES_FOLDER = "erasures"
RECORD_FOLDERS = (ERASURES_FOLDER, "places", "spend", "imports", "cortex", "alerts", "merges", "acts")
_FORMAT_FILE = "format.json"


class DamagedRecord(UserError):
    def __init__(self, path: str) -> None:
        super().__init__(
            f"The archive file {path} is damaged. " + Problem.REBUILD() + " repairs it if the warehouse or "
            "the backup has a copy. If neither has, move it out of the archive to go on without it."
        )
        self.path = path


@dataclass(frozen=True)
class Record:
    header: Mapping[str, Any]
    body: bytes = field(default=b"", repr=False)
    version: int = 1

    def encode(self) -> bytes:
        header = {**self.header, "format": self.version, "sha256": hashlib.sha256(self.body).hexdigest()}
        return _line({**header, "checksum": hashlib.sha256(_line(header)).hexdigest()}) + self.body

    @classmethod
    def decode(cls, content: bytes, path: str) -> "Record":
        line, _, body = content.partition(b"\n")
        try:
            header = json.loads(line)
            checksum, version = header.pop("checksum"), header["format"]
            is_valid = checksum == hashlib.sha256(_line(header)).hexdigest()
        except (ValueError, KeyError, TypeError, AttributeError):
            is_valid = False
        if not is_valid:
            raise DamagedRecord(path)
        _refuse_newer(version, f"The archive file {path}")
        del header["format"]
        if header.pop("sha256") != hashlib.sha256(body).hexdigest():
            raise DamagedRecord(path)
        return cls(header, body, version)


def is_valid_record(content: bytes, path: str) -> bool:
    try:
        Record.decode(content, path)
    except DamagedRecord:
        return False
    return True


def may_name_reviewers(path: str) -> bool:
    """Whether the record is of a kind that can hold a reviewer's name, words or ids."""
    if path.startswith("places/"):
        return path.endswith((".pull", ".answer"))
    return path.startswith(("imports/", "acts/", "alerts/", "cortex/"))


def tombstones_first(paths: Iterable[str]) -> list[str]:
    """The order in which to bring records back, so that the others are scrubbed as they enter."""
    return sorted(paths, key=lambda path: (not path.startswith(f"{ERASURES_FOLDER}/"), path))


class Archive:
    """A home's archive. Paths are relative to its root and use `/`."""

    def __init__(self, url: str, local_folder: Path = Path(), environment: Mapping[str, str] | None = None) -> None:
        environment = environment or {}
        self._storage = _open_storage(url, environment)
        self.local_root = self._storage.root if isinstance(self._storage, Folder) else None
        # Beside the archive where it is a folder, so that machines which share it share the locks.
        self.locks = Locks((self.local_root or local_folder) / ".locks", environment.get(DATABASE_VARIABLE))
        self.url, self.cache = url, Cache(local_folder / "cache")

    def check_format(self) -> None:
        """Refuse the archive of a newer version before anything is read from it or added to it."""
        _refuse_newer(self._marked_format(), "The archive")

    @property
    def is_new(self) -> bool:
        """Whether it has never been marked, as when its folder was lost."""
        return not self._marked_format()

    def mark_format(self) -> None:
        """Marks the archive with this format, so that an older version leaves alone what it would misread."""
        if self._marked_format() < FORMAT_VERSION:
            self._storage.write(_FORMAT_FILE, _line({"format": FORMAT_VERSION}))

    def _marked_format(self) -> int:
        try:
            return int(json.loads(self.read_bytes(_FORMAT_FILE))["format"])
        except (FileNotFoundError, DamagedRecord, ValueError, KeyError, TypeError):
            return 0  # Each file carries its own version too.

    def names(self, folder: str) -> list[str]:
        """The files and folders directly inside, sorted."""
        return sorted(filter(_is_ours, self._storage.names(folder)))

    def stamps(self, folder: str) -> dict[str, object]:
        """By name, for each file directly inside, something that changes when it is rewritten. It takes one listing."""
        return {name: stamp for name, stamp in self._storage.stamps(folder).items() if _is_ours(name)}

    def paths(self, folder: str) -> list[str]:
        """Every file below the folder, at any depth, sorted."""
        return sorted(path for path in self._storage.paths(folder) if _is_ours(path.rpartition("/")[2]))

    def record_paths(self) -> list[str]:
        """Every file that cannot be made again."""
        return [path for folder in RECORD_FOLDERS for path in self.paths(folder)]

    def damage_in(self, paths: Iterable[str]) -> list[DamagedRecord]:
        """The damaged files among the paths, found by reading every byte. A missing file is not damaged."""
        found = []
        for path in paths:
            try:
                self.read(path)
            except FileNotFoundError:
                continue
            except DamagedRecord as damage:
                found.append(damage)
        return found

    def read(self, path: str) -> Record:
        return Record.decode(self.read_bytes(path), path)

    @cached(LRUCache(50_000), key=lambda self, path, stamp=(): (self.url, path, repr(stamp)), lock=Lock())
    def cached_header(self, path: str, stamp: object = ()) -> Mapping[str, Any]:
        """The header of a record that is read often. It is read again only if `stamp` changes."""
        if self.local_root:
            return self.read(path).header
        return self.cache.remember(path, stamp, lambda: self.read(path).header)  # Or each run would make a request.

    def write(self, path: str, record: Record) -> None:
        self.write_bytes(path, record.encode())

    def read_bytes(self, path: str) -> bytes:
        try:
            return self._storage.read(path)
        except OSError as error:
            if error.errno == errno.EIO:  # A bad sector.
                raise DamagedRecord(path) from None
            raise

    def write_bytes(self, path: str, content: bytes) -> None:
        """Writes a new file, less any erased reviewer. One that exists is left as it is."""
        if not self._storage.exists(path):
            self._storage.write(path, self._scrubbed(path, content))

    def repair(self, path: str, content: bytes) -> None:
        """Replaces a damaged file with a valid copy, and saves the damaged bytes under `damaged/`.

        Once anyone has been erased they are not saved, since they cannot be scrubbed.
        """
        with suppress(DamagedRecord):  # None can be read from a bad sector.
            if not self.names(ERASURES_FOLDER):
                damaged = self.read_bytes(path)
                self.write_bytes(f"damaged/{path}.{hashlib.sha256(damaged).hexdigest()[:8]}", damaged)
        self._storage.write(path, self._scrubbed(path, content))

    def overwrite(self, path: str, content: bytes) -> None:
        """For an erasure alone."""
        self._storage.write(path, content)

    def delete_old_versions(self, paths: Iterable[str]) -> bool:
        """Deletes what a store has kept of files that were overwritten. False if it may still keep some."""
        return all(map(self._storage.delete_old_versions, paths))

    def _scrubbed(self, path: str, content: bytes) -> bytes:
        if not (may_name_reviewers(path) and self.names(ERASURES_FOLDER)):
            return content
        from review_pipeline.archive.scrubbing import Scrub  # It builds on this module.

        return Scrub(self).content(path, content)


def _open_storage(url: str, environment: Mapping[str, str]) -> Storage:
    scheme, is_address, _ = url.partition("://")
    if not is_address:
        return Folder(Path(url).absolute())
    return Bucket(url, environment) if scheme.strip().lower() in S3_SCHEMES else open_with_fsspec(url)


def _is_ours(name: str) -> bool:
    """Whether the name is a record's, and not a half-written file or one that a file manager left."""
    return not name.startswith(".") and name.lower() not in ("desktop.ini", "thumbs.db", "icon\r")


def _line(header: Mapping[str, Any]) -> bytes:
    return json.dumps(header, sort_keys=True).encode() + b"\n"


def _refuse_newer(version: int, what: str) -> None:
    if version > FORMAT_VERSION:
        raise UserError(
            f"{what} was written by a newer review-pipeline (format {version}; this one reads {FORMAT_VERSION}). "
            "Nothing was changed. Upgrade review-pipeline."
        )
