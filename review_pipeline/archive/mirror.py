"""The archive and the warehouse each get what they lack from the other, so that losing one loses nothing."""

import base64
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import groupby

from review_pipeline.archive.pulls import archived_places, from_record, pull_paths, store_pull, to_record
from review_pipeline.archive.raw_rows import PULL_COLUMNS, pull_from_row
from review_pipeline.archive.store import Archive, DamagedRecord, Record
from review_pipeline.pipeline.workspace import Workspace
from review_pipeline.reviews.models import Pull
from review_pipeline.warehouse.schema import EVERYTHING, Row, Slice, to_rows
from review_pipeline.warehouse.tables import ARCHIVE_RECORDS, RAW_PULLS

RECORD_FOLDERS = ("places", "spend", "imports", "cortex", "alerts")
_PART_BYTES = 1_000_000


@dataclass
class Holdings:
    """The pulls of one place."""

    place_id: str
    pulls: list[Pull] = field(default_factory=list)
    loaded_ids: Collection[str] = ()  # Those that `raw_pulls` has.
    damage: list[DamagedRecord] = field(default_factory=list)  # Files of which no sound copy exists.

    @property
    def unloaded(self) -> list[Pull]:
        return [pull for pull in self.pulls if pull.pull_id not in self.loaded_ids]


def known_places(workspace: Workspace) -> list[str]:
    return list(dict.fromkeys([*workspace.settings.tracked, *archived_places(workspace.archive)]))


def read_holdings(archive: Archive, place_id: str) -> Holdings:
    """What the archive alone has."""
    holdings = Holdings(place_id)
    for path in pull_paths(archive, place_id).values():
        try:
            holdings.pulls.append(from_record(archive.read(path)))
        except DamagedRecord as damage:
            holdings.damage.append(damage)
    return holdings


def gather_holdings(workspace: Workspace, place_ids: Sequence[str]) -> Iterator[Holdings]:
    """Each place's pulls, after putting back from the warehouse any that the archive lost or holds damaged."""
    archive = workspace.archive
    loaded = _loaded_ids(workspace, Slice.of_places(place_ids))
    for place_id in place_ids:
        holdings = read_holdings(archive, place_id)
        loaded_ids = loaded.get(place_id, set())
        if lost := loaded_ids - {pull.pull_id for pull in holdings.pulls}:
            _restore_pulls(workspace, place_id, lost)
            holdings = read_holdings(archive, place_id)
        holdings.loaded_ids = loaded_ids
        yield holdings


def mirror_folders(workspace: Workspace, folders: Sequence[str]) -> list[DamagedRecord]:
    paths = [f"{folder}/{name}" for folder in folders for name in workspace.archive.names(folder)]
    return _mirror(workspace, paths, Slice({"folder": folders}), verify=False)


def mirror_everything(workspace: Workspace, *, verify: bool = False) -> list[DamagedRecord]:
    """Returns the damaged files that could not be repaired. `verify` reads every file, not only the new ones."""
    archive = workspace.archive
    for place_id, loaded_ids in _loaded_ids(workspace, EVERYTHING).items():
        if lost := loaded_ids - set(pull_paths(archive, place_id)):
            _restore_pulls(workspace, place_id, lost)
    paths = [path for folder in RECORD_FOLDERS for path in archive.paths(folder) if not path.endswith(".pull")]
    return _mirror(workspace, paths, EVERYTHING, verify=verify)


def _loaded_ids(workspace: Workspace, where: Slice) -> dict[str, set[str]]:
    loaded: dict[str, set[str]] = {}
    for row in to_rows(workspace.warehouse.read(RAW_PULLS, where, RAW_PULLS.key)):
        loaded.setdefault(row["place_id"], set()).add(row["pull_id"])
    return loaded


def _restore_pulls(workspace: Workspace, place_id: str, pull_ids: Collection[str]) -> None:
    where = Slice({"place_id": [place_id], "pull_id": list(pull_ids)})
    present = pull_paths(workspace.archive, place_id)
    for pull in map(pull_from_row, to_rows(workspace.warehouse.read(RAW_PULLS, where, PULL_COLUMNS))):
        if pull.pull_id in present:
            workspace.archive.repair(present[pull.pull_id], to_record(pull).encode())
        else:
            store_pull(workspace.archive, pull)


def _mirror(workspace: Workspace, paths: Sequence[str], where: Slice, *, verify: bool) -> list[DamagedRecord]:
    archive, warehouse = workspace.archive, workspace.warehouse
    copied = set(warehouse.read(ARCHIVE_RECORDS, where, ["path"])["path"].tolist())
    rows: list[Row] = []
    damaged: dict[str, DamagedRecord] = {}
    for path in paths:
        if verify or path not in copied:
            content = archive.read_bytes(path)
            try:
                Record.decode(content, path)
            except DamagedRecord as damage:
                damaged[path] = damage
            else:
                rows += () if path in copied else _parts(path, content)
    if rows:
        warehouse.insert_missing(ARCHIVE_RECORDS, ARCHIVE_RECORDS.frame(rows))
    if wanted := (copied - set(paths)) | (copied & set(damaged)):
        parts = warehouse.read(ARCHIVE_RECORDS, Slice({"path": list(wanted)})).sort_values(["path", "part"])
        for path, group in groupby(to_rows(parts), key=lambda row: row["path"]):
            content = b"".join(base64.b64decode(row["content_base64"]) for row in group)
            (archive.repair if damaged.pop(path, None) else archive.write_bytes)(path, content)
    return list(damaged.values())


def _parts(path: str, content: bytes) -> Iterator[Row]:
    for part, start in enumerate(range(0, len(content), _PART_BYTES)):
        encoded = base64.b64encode(content[start : start + _PART_BYTES]).decode()
        yield {"folder": path.rpartition("/")[0], "path": path, "part": part, "content_base64": encoded}
