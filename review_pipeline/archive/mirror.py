"""The archive and the warehouse each get what they lack from the other, so that losing one loses nothing."""

import base64
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import groupby

from review_pipeline.archive.merges import Merges
from review_pipeline.archive.pulls import pull_id_in, pull_paths, read_pulls, store_pull, to_record
from review_pipeline.archive.raw_rows import PULL_COLUMNS, pull_from_row, row_from_answer
from review_pipeline.archive.replays import Replay, forget_replays, read_replay, replay_of_exactly
from review_pipeline.archive.store import (
    ERASURES_FOLDER,
    Archive,
    DamagedRecord,
    Record,
    is_valid_record,
    tombstones_first,
)
from review_pipeline.reviews.history import PlaceHistory
from review_pipeline.reviews.models import Answer, Pull
from review_pipeline.sources.decoding.parsing import parse_pull
from review_pipeline.warehouse.base import Warehouse
from review_pipeline.warehouse.schema import EVERYTHING, Row, Slice, to_rows
from review_pipeline.warehouse.tables import ARCHIVE_RECORDS, RAW_PULLS

Replayed = tuple[str, list[str], PlaceHistory]  # A place, the ids of its pulls, and what they come to.
_PART_BYTES = 1_000_000
_LOADED_AT_ONCE_BYTES = 8_000_000


@dataclass(frozen=True)
class Mirror:
    archive: Archive
    warehouse: Warehouse

    def loaded_ids(self, where: Slice) -> defaultdict[str, set[str]]:
        """The pulls that `raw_pulls` has, by place."""
        loaded: defaultdict[str, set[str]] = defaultdict(set)
        for place_id, pull_id in self.warehouse.read_tuples(RAW_PULLS, where, ["place_id", "pull_id"]):
            loaded[place_id].add(pull_id)
        return loaded

    def histories(self, loaded_ids: Mapping[str, Collection[str]]) -> Iterator[Replayed]:
        """Replays the pulls in `raw_pulls`, given their ids by place. It yields one place at a time, to save memory."""
        for place_id, pull_ids in loaded_ids.items():
            replay = replay_of_exactly(self.archive, place_id, pull_ids) or self._replay_table(place_id)
            yield place_id, list(replay.outlines), replay.history

    def family_ids(self, place_ids: Sequence[str]) -> dict[str, set[str]]:
        """The pulls that `raw_pulls` has of each place, with those of any id that was merged into it."""
        merges = Merges(self.archive)
        loaded = self.loaded_ids(Slice.of_places(merges.with_families(place_ids)))
        return {place_id: set().union(*(loaded[each] for each in merges.family(place_id))) for place_id in place_ids}

    def load_pulls(self, place_ids: Sequence[str]) -> dict[str, list[Answer]]:
        """Adds the pulls that `raw_pulls` lacks, a few megabytes at a time. Returns their outlines, by place."""
        added: dict[str, list[Answer]] = {place_id: [] for place_id in place_ids}
        rows: list[Row] = []
        size = 0
        for place_id, loaded_ids in self.family_ids(place_ids).items():
            replay = read_replay(self.archive, place_id)
            unloaded = (path for path in replay.stamps if pull_id_in(path) not in loaded_ids)
            damage: list[DamagedRecord] = []
            for pull in read_pulls(self.archive, unloaded, damage):
                if pull.pull_id not in loaded_ids:
                    loaded_ids.add(pull.pull_id)
                    added[place_id].append(outline := replay.outlines.get(pull.pull_id) or parse_pull(pull).outline())
                    rows.append(row_from_answer(replace(outline, pull=pull)))
                    size += len(pull.body)
                if size > _LOADED_AT_ONCE_BYTES:
                    self.warehouse.insert_missing(RAW_PULLS, RAW_PULLS.frame(rows))
                    rows, size = [], 0
            if damage and not replay.damage:
                forget_replays(self.archive)  # So that health reports it.
        self.warehouse.insert_missing(RAW_PULLS, RAW_PULLS.frame(rows))
        return added

    def restore_pulls(self, where: Slice, damaged: Collection[str] = ()) -> None:
        """Puts back the pulls that the archive lost, and those at the `damaged` paths."""
        for place_id, loaded_ids in self.loaded_ids(where).items():
            present = pull_paths(self.archive, place_id)
            if lost := loaded_ids - {pull_id for pull_id, path in present.items() if path not in damaged}:
                for pull in self._read_pulls([place_id], lost):
                    if pull.pull_id in present:
                        self.archive.repair(present[pull.pull_id], to_record(pull).encode())
                    else:
                        store_pull(self.archive, pull)

    def reconcile_folders(self, folders: Sequence[str]) -> None:
        paths = [f"{folder}/{name}" for folder in folders for name in self.archive.names(folder)]
        # A damaged tombstone would stop every pull from being archived.
        self._reconcile(paths, Slice({"folder": folders}), [p for p in paths if p.startswith(f"{ERASURES_FOLDER}/")])

    def reconcile(self, *, verify: bool = False) -> list[DamagedRecord]:
        """Gives each side what it lacks. `verify` repairs damaged files too. Returns the damage left outside pulls."""
        paths = self.archive.record_paths()
        damaged = {each.path for each in self.archive.damage_in(paths)} if verify else ()
        with self.warehouse.at_work():
            left = self._reconcile([path for path in paths if not path.endswith(".pull")], EVERYTHING, damaged)
            self.restore_pulls(EVERYTHING, damaged)  # After the tombstones, which scrub them.
            return left

    def _replay_table(self, place_id: str) -> Replay:
        return Replay.of(place_id, self._read_pulls(Merges(self.archive).family(place_id)))

    def _read_pulls(self, place_ids: Sequence[str], pull_ids: Collection[str] | None = None) -> Iterator[Pull]:
        where = Slice({"place_id": place_ids} | ({} if pull_ids is None else {"pull_id": list(pull_ids)}))
        return map(pull_from_row, self.warehouse.read_rows(RAW_PULLS, where, PULL_COLUMNS))

    def _reconcile(self, paths: Collection[str], where: Slice, suspects: Collection[str] = ()) -> list[DamagedRecord]:
        archive, warehouse = self.archive, self.warehouse
        copied = {path for (path,) in warehouse.read_tuples(ARCHIVE_RECORDS, where, ["path"])}
        rows: list[Row] = []
        damaged: dict[str, DamagedRecord] = {}
        for path in paths:
            if path in suspects or path not in copied:
                try:
                    Record.decode(content := archive.read_bytes(path), path)
                except DamagedRecord as damage:
                    damaged[path] = damage
                else:
                    rows += () if path in copied else record_rows(path, content)
        if rows:
            warehouse.insert_missing(ARCHIVE_RECORDS, ARCHIVE_RECORDS.frame(rows))
        if wanted := (copied - set(paths)) | (copied & set(damaged)):
            parts = warehouse.read(ARCHIVE_RECORDS, Slice({"path": list(wanted)})).sort_values(["path", "part"])
            by_path = {path: list(group) for path, group in groupby(to_rows(parts), key=lambda row: row["path"])}
            for path in tombstones_first(by_path):
                content = b"".join(base64.b64decode(row["content_base64"]) for row in by_path[path])
                if is_valid_record(content, path):  # The warehouse's copy can be spoilt too.
                    (archive.repair if damaged.pop(path, None) else archive.write_bytes)(path, content)
        return list(damaged.values())


def record_rows(path: str, content: bytes) -> Iterator[Row]:
    for part, start in enumerate(range(0, len(content), _PART_BYTES)):
        encoded = base64.b64encode(content[start : start + _PART_BYTES]).decode()
        yield {"folder": path.rpartition("/")[0], "path": path, "part": part, "content_base64": encoded}
