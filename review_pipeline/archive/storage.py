"""Where an archive's bytes lie: a folder, or a store that fsspec reaches. Paths are relative to its root."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from review_pipeline.common.errors import UserError
from review_pipeline.common.files import write_atomically

_STAMP_KEYS = ("size", "ETag", "etag", "mtime", "created")  # Each kind of store lists some of these.


class StoreUnavailable(UserError):
    """The store could not say what it holds, which is never taken to mean that it holds nothing."""


class Folder:
    def __init__(self, root: Path) -> None:
        self.root = root

    def names(self, folder: str) -> Iterable[str]:
        with suppress(FileNotFoundError):
            return os.listdir(self.root / folder)  # noqa: PTH208 - a Path for each is ten times the work
        return ()

    def stamps(self, folder: str) -> Mapping[str, object]:
        stamps = {}
        with suppress(FileNotFoundError), os.scandir(self.root / folder) as entries:
            for entry in entries:
                try:
                    stat = entry.stat()
                except FileNotFoundError:  # Another run's half-written file has just taken its name.
                    continue
                stamps[entry.name] = stat.st_size, stat.st_mtime_ns
        return stamps

    def paths(self, folder: str) -> Iterable[str]:
        for parent, _, names in os.walk(self.root / folder, onerror=_raise_unless_missing, followlinks=True):
            inside = Path(parent).relative_to(self.root).as_posix()
            yield from (f"{inside}/{name}" for name in names)

    def exists(self, path: str) -> bool:
        return (self.root / path).exists()

    def read(self, path: str) -> bytes:
        return (self.root / path).read_bytes()

    def write(self, path: str, content: bytes) -> None:
        try:
            write_atomically(self.root / path, content)
        except OSError as error:
            raise UserError(
                f"The archive file {path} could not be written: {error.strerror or error}. "
                "Free some space or fix the permissions, then run again."
            ) from error

    def delete_old_versions(self, path: str) -> bool:
        return True


class RemoteStore:
    def __init__(self, file_system: Any, root: str, secrets: Iterable[str]) -> None:
        self._fs = file_system
        self._root = root.rstrip("/")
        self._secrets = list(secrets)

    def names(self, folder: str) -> Iterable[str]:
        return self.stamps(folder)

    def stamps(self, folder: str) -> Mapping[str, object]:
        with suppress(FileNotFoundError), self._failures_explained():
            return {
                name: [str(entry.get(key)) for key in _STAMP_KEYS]
                for entry in self._list(folder)
                # A folder that was made in a store's console lists itself too.
                if (name := entry["name"].removeprefix(f"{self._root}/{folder}").strip("/").rpartition("/")[2])
            }
        return {}

    def paths(self, folder: str) -> Iterable[str]:
        with suppress(FileNotFoundError), self._failures_explained():
            return [path.removeprefix(f"{self._root}/") for path in self._find(folder) if not path.endswith("/")]
        return ()

    def exists(self, path: str) -> bool:
        """Tests for the file by reading it: fsspec's own `exists` takes two requests, and can hide a failure."""
        try:
            self.read(path)
        except FileNotFoundError:
            return False
        return True

    def read(self, path: str) -> bytes:
        with self._failures_explained():
            content: bytes = self._fs.cat_file(f"{self._root}/{path}")
        return content

    def write(self, path: str, content: bytes) -> None:
        try:
            self._upload(f"{self._root}/{path}", content)  # An object store shows an upload whole or not at all.
        except Exception as error:
            raise self._unavailable(f"The archive file {path} could not be written", error) from None

    def delete_old_versions(self, path: str) -> bool:
        return False  # fsspec has no way to ask.

    def _list(self, folder: str) -> Iterable[Mapping[str, Any]]:
        return list(self._fs.ls(f"{self._root}/{folder}", detail=True))

    def _find(self, folder: str) -> Iterable[str]:
        return list(self._fs.find(f"{self._root}/{folder}"))

    def _upload(self, address: str, content: bytes) -> None:
        self._fs.makedirs(address.rpartition("/")[0], exist_ok=True)
        self._fs.pipe_file(address, content)

    def _is_absence(self, error: Exception) -> bool:
        return isinstance(error, FileNotFoundError)

    def _advice(self, error: Exception) -> str:
        return "Check archive_url, the network and the store's keys, then run again."

    @contextmanager
    def _failures_explained(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:  # Each store's library has errors of its own.
            if self._is_absence(error):
                raise
            raise self._unavailable("The archive could not be read", error) from None

    def _unavailable(self, what: str, error: Exception) -> StoreUnavailable:
        return StoreUnavailable(f"{what}: {_reason(error, self._secrets)}. {self._advice(error)}")


Storage = Folder | RemoteStore  # In both, a missing folder lists as empty and a missing file raises FileNotFoundError.


def open_with_fsspec(url: str) -> Storage:
    from fsspec.core import url_to_fs
    from fsspec.implementations.local import LocalFileSystem

    passwords = re.findall(r"://[^/:]*:(.+)@", url)
    try:
        file_system, root = url_to_fs(url, skip_instance_cache=True, use_listings_cache=False)
    except Exception as error:  # Some stores connect at once.
        raise StoreUnavailable(f"archive_url cannot be used: {_reason(error, passwords)}.") from None
    return Folder(Path(root)) if isinstance(file_system, LocalFileSystem) else RemoteStore(file_system, root, passwords)


def _reason(error: Exception, secrets: Iterable[str]) -> str:
    text = getattr(error, "strerror", None) or str(error) or type(error).__name__
    for secret in secrets:
        text = text.replace(secret, "***")
    return " ".join(text.split()).rstrip(".")


def _raise_unless_missing(error: OSError) -> None:
    if not isinstance(error, FileNotFoundError):
        raise error
