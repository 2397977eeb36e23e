"""The files that cannot be rebuilt. Each is written once: a JSON header line, then the untouched body."""

import hashlib
import json
import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from fsspec.core import url_to_fs
from fsspec.implementations.local import LocalFileSystem

from review_pipeline.archive.locks import Locks
from review_pipeline.cache import Cache
from review_pipeline.errors import UserError
from review_pipeline.files import write_atomically

FORMAT_VERSION = 2  # The newest that can be read. A file states the oldest format that understands it.
RECORD_FOLDERS = ("places", "spend", "imports", "cortex", "alerts", "merges", "acts")
_FORMAT_FILE = "format.json"
_STAMP_KEYS = ("size", "ETag", "etag", "mtime", "created")  # Each kind of store lists some of these.


class DamagedRecord(UserError):
    def __init__(self, path: str) -> None:
        super().__init__(
            f"The archive file {path} is damaged. `review-pipeline run --offline` repairs it if the warehouse has "
            "a copy; otherwise restore it from a backup, or move it out of the archive to go on without it."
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
            is_sound = checksum == hashlib.sha256(_line(header)).hexdigest()
        except (ValueError, KeyError, TypeError, AttributeError):
            is_sound = False
        if not is_sound:
            raise DamagedRecord(path)
        _refuse_newer(version, f"The archive file {path}")
        del header["format"]
        if header.pop("sha256") != hashlib.sha256(body).hexdigest():
            raise DamagedRecord(path)
        return cls(header, body, version)


class Archive:
    """Paths are relative to the archive's root and use `/`."""

    def __init__(self, url: str, local_folder: Path = Path(), lock_database_url: str | None = None) -> None:
        try:
            self._fs, self._root = url_to_fs(url, skip_instance_cache=True, use_listings_cache=False)
        except (ImportError, ValueError) as error:
            raise UserError(f"archive_url cannot be used: {error}") from None
        self.local_root = Path(self._root) if isinstance(self._fs, LocalFileSystem) else None
        # Beside the archive where it is a folder, so that machines which share it share the locks.
        self.locks = Locks((self.local_root or local_folder) / ".locks", lock_database_url)
        self.url, self.cache = url, Cache(local_folder / "cache")

    def check_format(self) -> None:
        """Refuse the archive of a newer version before anything is read from it or added to it."""
        _refuse_newer(self._marked_format(), "The archive")

    def mark_format(self) -> None:
        """Raises an older mark, so that an older version leaves alone what it would misread."""
        if self._marked_format() < FORMAT_VERSION:
            self._put(_FORMAT_FILE, _line({"format": FORMAT_VERSION}))

    def _marked_format(self) -> int:
        try:
            return int(json.loads(self.read_bytes(_FORMAT_FILE))["format"])
        except (FileNotFoundError, ValueError, KeyError, TypeError):
            return 0  # Each file carries its own version too.

    def names(self, folder: str) -> list[str]:
        """The files and folders directly inside, sorted."""
        try:
            if self.local_root:
                names = os.listdir(self.local_root / folder)  # noqa: PTH208 - a Path for each is ten times the work
            else:
                entries = self._fs.ls(f"{self._root}/{folder}", detail=False)
                names = [entry.rstrip("/").rpartition("/")[2] for entry in entries]
        except FileNotFoundError:
            return []
        return sorted(name for name in names if _is_ours(name))

    def stamps(self, folder: str) -> dict[str, object]:
        """By name, for each file directly inside, something that changes when it is rewritten. It takes one listing."""
        try:
            if self.local_root:
                with os.scandir(self.local_root / folder) as entries:
                    stats = {entry.name: entry.stat() for entry in entries if _is_ours(entry.name)}
                return {name: (stat.st_size, stat.st_mtime_ns) for name, stat in stats.items()}
            listed = {each["name"].rpartition("/")[2]: each for each in self._fs.ls(f"{self._root}/{folder}")}
        except FileNotFoundError:
            return {}
        return {name: [str(each.get(key)) for key in _STAMP_KEYS] for name, each in listed.items() if _is_ours(name)}

    def paths(self, folder: str) -> list[str]:
        """Every file below the folder, at any depth, sorted."""
        if self.local_root:
            walk = os.walk(self.local_root / folder, followlinks=True)
            inside = ((Path(parent).relative_to(self.local_root).as_posix(), names) for parent, _, names in walk)
            return sorted(f"{parent}/{name}" for parent, names in inside for name in names if _is_ours(name))
        found = (path.removeprefix(f"{self._root}/") for path in self._fs.find(f"{self._root}/{folder}"))
        return sorted(path for path in found if _is_ours(path.rpartition("/")[2]))

    def read(self, path: str) -> Record:
        return Record.decode(self.read_bytes(path), path)

    def write(self, path: str, record: Record) -> None:
        self.write_bytes(path, record.encode())

    def read_bytes(self, path: str) -> bytes:
        content: bytes = self._fs.cat_file(f"{self._root}/{path}")
        return content

    def write_bytes(self, path: str, content: bytes) -> None:
        """A file that exists is left as it is."""
        if not self._fs.exists(f"{self._root}/{path}"):
            self._put(path, content)

    def repair(self, path: str, content: bytes) -> None:
        """Put a sound copy in place of a damaged file, whose bytes are kept under `damaged/`."""
        damaged = self.read_bytes(path)
        self.write_bytes(f"damaged/{path}.{hashlib.sha256(damaged).hexdigest()[:8]}", damaged)
        self._put(path, content)

    def _put(self, path: str, content: bytes) -> None:
        try:
            if self.local_root:
                write_atomically(self.local_root / path, content)
            else:
                # An object store shows an upload whole or not at all.
                self._fs.makedirs(f"{self._root}/{path}".rpartition("/")[0], exist_ok=True)
                self._fs.pipe_file(f"{self._root}/{path}", content)
        except OSError as error:
            raise UserError(
                f"The archive file {path} could not be written: {error.strerror or error}. "
                "Free some space or fix the permissions, then run again."
            ) from error


def _is_ours(name: str) -> bool:
    """Not a half-written file, nor one that a file manager left."""
    return not name.startswith(".") and name.lower() not in ("desktop.ini", "thumbs.db", "icon\r")


def _line(header: Mapping[str, Any]) -> bytes:
    return json.dumps(header, sort_keys=True).encode() + b"\n"


def _refuse_newer(version: int, what: str) -> None:
    if version > FORMAT_VERSION:
        raise UserError(
            f"{what} was written by a newer review-pipeline (format {version}; this one reads {FORMAT_VERSION}). "
            "Nothing was changed. Upgrade review-pipeline."
        )
