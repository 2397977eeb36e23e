"""One home's backup: a folder of ZIP files that only an erasure rewrites. Unpacked into one folder, they are a home.

ZIP files, because the archive has many tiny files whose names differ by case. A FAT or exFAT drive would waste most of
its space on those and confuse their names, and a cloud drive would take hours to sync them.
"""

import errno
import io
import json
import re
import uuid
import zipfile
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from pydantic import AwareDatetime, BaseModel, ValidationError

from review_pipeline.archive.drives import is_reachable
from review_pipeline.archive.erasures import Progress, Step
from review_pipeline.archive.scrubbing import Scrub
from review_pipeline.archive.store import ERASURES_FOLDER, RECORD_FOLDERS, Archive, DamagedRecord, is_valid_record
from review_pipeline.common.files import write_atomically
from review_pipeline.warehouse.rows import batched_by_size

NAME_PREFIX = "review-pipeline-backup-"
_IN_A_HOME = "data/archive/"
# A ZIP file may come from someone else, so no name in it may lead out of the archive.
_RECORD_PATH = re.compile(rf"(?:{'|'.join(RECORD_FOLDERS)})(?:/[^./\\:\0][^/\\:\0]*)+")
_BATCH_BYTES = 8_000_000  # Bounds the memory used, and what one bad sector can cost.


class About(BaseModel):
    """The file about.json, which tells backups apart. A backup can be restored without it."""

    home: str = ""
    made_at: AwareDatetime | None = None
    file_count: int = 0
    verified_in: str = ""  # The period in which every byte was last read.


@dataclass(frozen=True)
class Index:
    """Which of the archive's paths each ZIP file holds a valid copy of."""

    whole: Mapping[Path, list[str]]
    damaged: Mapping[Path, list[str]]

    @property
    def paths(self) -> set[str]:
        return _paths_in(self.whole) | _paths_in(self.damaged)


@dataclass(frozen=True)
class Backup:
    folder: Path

    @property
    def is_there(self) -> bool:
        return is_reachable(self.folder)

    def about(self) -> About:
        with suppress(OSError, ValidationError):
            return About.model_validate_json((self.folder / "about.json").read_bytes())
        return About()

    def write_about(self, about: About) -> None:
        self._write("about.json", json.dumps(about.model_dump(mode="json"), indent=2).encode())

    def settings(self) -> dict[str, bytes]:
        """The newest undamaged set of settings and lists, by file name. Empty if there is none."""
        for file in reversed(self._zips("settings")):
            members, is_whole = _unpack(file)
            if is_whole:
                return members
        return {}

    @property
    def has_damaged_settings(self) -> bool:
        """Whether `settings` has to pass over the newest set."""
        return any(not _unpack(file)[1] for file in self._zips("settings")[-1:])

    def save_settings(self, files: Mapping[str, bytes]) -> None:
        """Adds a numbered set. The earlier ones stay, so a mistake in the home destroys no good settings."""
        numbers = [int(file.stem) for file in self._zips("settings") if file.stem.isdecimal()]
        self._write(f"settings/{max(numbers, default=0) + 1:06}.zip", _pack(files))

    def index(self, archive: Archive, *, verify: bool = False) -> Index:
        """Lists what each ZIP file holds. It reads only new or changed ones, or all of them with `verify`."""
        name = f"index of {self.folder}"
        cached = {} if verify else archive.cache.get(name) or {}
        whole, damaged, found = {}, {}, {}
        for file in self._zips("archive"):
            if (paths := cached.get(key := _stamp(file))) is None:
                records, is_whole = _records_in(file)
                if not is_whole:
                    damaged[file] = list(records)
                    continue
                paths = list(records)
            whole[file] = found[key] = paths
        if found != cached:
            archive.cache.put(name, (), found)
        return Index(whole, damaged)

    def copy_to(self, archive: Archive, index: Index, paths: Collection[str]) -> None:
        """Adds those of the files that the archive lacks."""
        for path, content in _read(index, paths):
            archive.write_bytes(path, content)

    def repair(self, archive: Archive, paths: Collection[str]) -> None:
        """Replaces those of the archive's damaged files that the backup has a valid copy of."""
        for path, content in _read(self.index(archive), paths):
            archive.repair(path, content)

    def sync(self, archive: Archive, now: datetime, *, verify: bool) -> int:
        """Gives each side the valid files that it lacks. Returns how many the backup then holds."""
        for partial in list(self.folder.rglob(".*.partial")):  # Left by a run that was killed.
            partial.unlink(missing_ok=True)
        verify = verify or bool(Progress(archive).lacking(Step.BACKUP, str(self.folder.parent)))
        index, present = self.index(archive, verify=verify), set(archive.record_paths())
        held, at_risk = _paths_in(index.whole), _paths_in(index.damaged)
        self.copy_to(archive, index, (held | at_risk) - present)
        for path, content in _read(index, [damage.path for damage in archive.damage_in(at_risk - held)]):
            archive.repair(path, content)
        files = _valid_files(archive, sorted((present | at_risk) - held))
        for batch in map(dict, batched_by_size(((file, len(file[1])) for file in files), _BATCH_BYTES)):
            name = f"{now.astimezone(UTC):%Y/%Y%m%d-%H%M%S}-{uuid.uuid4().hex[:8]}"
            self._write(f"archive/{name}.zip", _pack({_IN_A_HOME + path: each for path, each in batch.items()}))
            held.update(batch)
        for file in index.damaged:  # Only now, when what could be read of it is in a new one.
            file.replace(file.with_suffix(".damaged"))
        self._scrub(archive)  # After the tombstones were copied, so that a restore from halfway finishes the work.
        return len(held)

    def _scrub(self, archive: Archive) -> None:
        """Rewrites the ZIP files that hold an erased reviewer. Each is read once, whichever drive it is on."""
        if not (progress := Progress(archive)).erasure_ids:
            return
        name, scrub = f"scrubbed in {self.folder}", Scrub(archive)
        clean = archive.cache.get(name, progress.erasure_ids) or set()
        for file in (each for each in self._zips("archive") if _stamp(each) not in clean):
            records, is_whole = _records_in(file)
            if not is_whole:
                archive.cache.drop(f"index of {self.folder}")  # The next backup copies again what is in it.
                raise OSError(errno.EIO, f"{file.name} is damaged")
            if (after := {path: scrub.content(path, content) for path, content in records.items()}) != records:
                members = {_IN_A_HOME + path: content for path, content in after.items()}
                self._write(file.relative_to(self.folder).as_posix(), _pack(members))
        for damaged in list(self.folder.glob("archive/**/*.damaged")):  # It cannot be scrubbed.
            damaged.unlink()
        if not self.is_there:  # A drive that was pulled out has no files, which would pass for none to scrub.
            raise OSError(errno.ENODEV, "The drive is no longer there")
        archive.cache.put(name, progress.erasure_ids, set(map(_stamp, self._zips("archive"))))
        progress.mark(progress.lacking(Step.BACKUP, str(self.folder.parent)), Step.BACKUP, str(self.folder.parent))

    def _zips(self, kind: str) -> list[Path]:
        """The ZIP files of one kind, sorted. It skips the hidden twins that a Mac leaves on a FAT drive."""
        return sorted((self.folder / kind).rglob("[!.]*.zip"))

    def _write(self, name: str, content: bytes) -> None:
        if not self.is_there:  # Writing would make the folder again, on the disk beneath an unplugged drive.
            raise OSError(errno.ENODEV, "The drive is no longer there")
        write_atomically(self.folder / name, content)


def backups_in(folder: Path) -> list[Backup]:
    """The folder itself if it is a backup, else those directly inside it, newest first."""
    with suppress(OSError, ValueError):
        folders = [folder, *sorted(folder.glob(f"{NAME_PREFIX}*"))] if is_reachable(folder) else []
        found = [Backup(each) for each in folders if any((each / "settings").glob("[0-9]*.zip"))]
        return sorted(found, key=lambda each: at.timestamp() if (at := each.about().made_at) else 0, reverse=True)
    return []


def _stamp(file: Path) -> tuple[str, int, int]:
    return file.name, (stat := file.stat()).st_size, stat.st_mtime_ns


def _paths_in(files: Mapping[Path, list[str]]) -> set[str]:
    return set().union(*files.values())


def _read(index: Index, paths: Collection[str]) -> Iterator[tuple[str, bytes]]:
    """A valid copy of each path that has one. Tombstones come first, so that the others are scrubbed as they enter."""
    tombstones = {path for path in paths if path.startswith(f"{ERASURES_FOLDER}/")}
    yield from _read_valid(index, tombstones)
    yield from _read_valid(index, set(paths) - tombstones)


def _read_valid(index: Index, paths: Collection[str]) -> Iterator[tuple[str, bytes]]:
    """Checks each copy again, since the index may be weeks old."""
    wanted = set(paths)
    for file, held in (*index.whole.items(), *index.damaged.items()) if wanted else ():
        if not wanted.isdisjoint(held):
            records, _ = _records_in(file)
            yield from ((path, records[path]) for path in sorted(wanted & records.keys()))
            wanted -= records.keys()


def _valid_files(archive: Archive, paths: Iterable[str]) -> Iterator[tuple[str, bytes]]:
    """The path and content of each valid file. The check of the archive reports the others."""
    for path in filter(_RECORD_PATH.fullmatch, paths):
        with suppress(FileNotFoundError, DamagedRecord):
            if is_valid_record(content := archive.read_bytes(path), path):
                yield path, content


def _records_in(file: Path) -> tuple[dict[str, bytes], bool]:
    """The valid records of a ZIP file, by their path in the archive, and whether it holds nothing else."""
    members, is_whole = _unpack(file)
    named = ((name.removeprefix(_IN_A_HOME), content) for name, content in members.items())
    records = {path: each for path, each in named if _RECORD_PATH.fullmatch(path) and is_valid_record(each, path)}
    return records, is_whole and len(records) == len(members)


def _pack(files: Mapping[str, bytes]) -> bytes:
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as packed:
        for name, content in files.items():
            packed.writestr(name, content)
        packed.comment = str(len(files)).encode()  # A damaged table of contents can hide files without any error.
    return buffer.getvalue()


def _unpack(file: Path) -> tuple[dict[str, bytes], bool]:
    """The files that can be read from a ZIP file, and whether those are all."""
    try:
        content = file.read_bytes()
    except OSError as error:
        if error.errno != errno.EIO:  # Only a bad sector is damage. A cloud drive that is offline is not.
            raise
        return {}, False
    members = {}
    # Damaged bytes make zipfile and the decompressors raise errors of a dozen kinds.
    with suppress(Exception), zipfile.ZipFile(io.BytesIO(content)) as packed:
        for member in packed.infolist():
            with suppress(Exception):
                members[member.filename] = packed.read(member)
        return members, packed.comment == str(len(members)).encode()
    return members, False
