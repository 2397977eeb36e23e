"""The archive and the warehouse each get what they lack from the other, so that losing one loses nothing."""

import base64
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby

import pandas as pd

from review_pipeline.archive.merges import Merges
from review_pipeline.archive.pulls import pull_paths, read_holdings, store_pull, to_record
from review_pipeline.archive.raw_rows import PULL_COLUMNS, pull_from_row
from review_pipeline.archive.replays import Replayed, histories_in
from review_pipeline.archive.store import RECORD_FOLDERS, Archive, DamagedRecord, Record
from review_pipeline.warehouse.base import Warehouse
from review_pipeline.warehouse.schema import EVERYTHING, Row, Slice, to_rows
from review_pipeline.warehouse.tables import ARCHIVE_RECORDS, RAW_PULLS

_PART_BYTES = 1_000_000


@dataclass(frozen=True)
class Mirror:
    archive: Archive
    warehouse: Warehouse

    def loaded_ids(self, where: Slice) -> defaultdict[str, set[str]]:
        """The pulls that `raw_pulls` has, by place."""
        loaded: defaultdict[str, set[str]] = defaultdict(set)
        for row in to_rows(self.warehouse.read(RAW_PULLS, where, RAW_PULLS.key)):
            loaded[row["place_id"]].add(row["pull_id"])
        return loaded

    def histories(self, raw_pulls: pd.DataFrame, place_ids: Sequence[str]) -> Iterator[Replayed]:
        """From these places' rows of `raw_pulls`, and those of any id that was merged into one of them."""
        merges = Merges(self.archive)
        families = {place_id: merges.family(place_id) for place_id in place_ids}
        if others := {each for family in families.values() for each in family} - set(place_ids):
            raw_pulls = pd.concat([raw_pulls, self.warehouse.read(RAW_PULLS, Slice.of_places(others), PULL_COLUMNS)])
        return histories_in(raw_pulls, families)

    def restore_pulls(self, where: Slice, *, verify: bool = True) -> None:
        """Put back the pulls that the archive lost and, with `verify`, those that it holds damaged."""
        for place_id, loaded_ids in self.loaded_ids(where).items():
            present = pull_paths(self.archive, place_id)
            sound = {pull.pull_id for pull in read_holdings(self.archive, place_id).pulls} if verify else set(present)
            if lost := loaded_ids - sound:
                wanted = Slice({"place_id": [place_id], "pull_id": list(lost)})
                for pull in map(pull_from_row, to_rows(self.warehouse.read(RAW_PULLS, wanted, PULL_COLUMNS))):
                    if pull.pull_id in present:
                        self.archive.repair(present[pull.pull_id], to_record(pull).encode())
                    else:
                        store_pull(self.archive, pull)

    def reconcile_folders(self, folders: Sequence[str]) -> None:
        paths = [f"{folder}/{name}" for folder in folders for name in self.archive.names(folder)]
        self._reconcile(paths, Slice({"folder": folders}), verify=False)

    def reconcile(self, *, verify: bool = False) -> list[DamagedRecord]:
        """Returns the damaged records that could not be repaired. `verify` reads every file, not only the new ones."""
        self.restore_pulls(EVERYTHING, verify=verify)
        paths = [path for folder in RECORD_FOLDERS for path in self.archive.paths(folder) if not path.endswith(".pull")]
        return self._reconcile(paths, EVERYTHING, verify=verify)

    def _reconcile(self, paths: Collection[str], where: Slice, *, verify: bool) -> list[DamagedRecord]:
        archive, warehouse = self.archive, self.warehouse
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
