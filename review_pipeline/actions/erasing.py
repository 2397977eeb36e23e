"""Erasing a reviewer. The tombstone comes first; every later step can be repeated, and any round takes it up."""

import json
from collections.abc import Callable, Collection, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, field
from typing import Any

from review_pipeline.actions.run_history import erase_in_run_history
from review_pipeline.actions.tombstone import Summaries, TombstoneMaker
from review_pipeline.archive.erasures import Progress, Step, read_tombstones, store_tombstone
from review_pipeline.archive.locks import DATABASE_VARIABLE, RUNS_LOCK
from review_pipeline.archive.merges import Merges
from review_pipeline.archive.mirror import Mirror
from review_pipeline.archive.scrubbing import rewritten_records, scrub_archive
from review_pipeline.archive.store import Archive, may_name_reviewers
from review_pipeline.archive.user_actions import USER_ACTIONS_LOCK
from review_pipeline.archive.verification import check_archive
from review_pipeline.archive.warehouse_erasure import erase_in_warehouse, has_old_pulls
from review_pipeline.common.errors import UserError, WarehouseError
from review_pipeline.config.home import Home
from review_pipeline.outputs.erasing import delete_exports, delete_reports, half_written_files
from review_pipeline.reviews.erasure.person import StoredReview
from review_pipeline.reviews.erasure.tombstones import Tombstone
from review_pipeline.reviews.sites import business_of
from review_pipeline.warehouse.duckdb_warehouse import DuckDBWarehouse
from review_pipeline.warehouse.schema import EVERYTHING
from review_pipeline.warehouse.tables import PLACE_INSIGHTS


def begin_erasure(home: Home, mirror: Mirror, reviews: Sequence[StoredReview]) -> Tombstone:
    """Records the tombstone, once no run is under way that has read the reviewer. There is no way back."""
    archive = mirror.archive
    with archive.locks.hold_alone(RUNS_LOCK):
        maker = TombstoneMaker(home, archive, reviews)
        maker.read_pulls()
        summaries = _summaries(mirror) if archive.names("cortex") else {}
        with archive.locks.hold(USER_ACTIONS_LOCK):
            archive.mark_format()
            store_tombstone(archive, tombstone := maker.tombstone(summaries))
        scrub_archive(archive)
    return tombstone


@dataclass
class Outcome:
    errors: list[str] = field(default_factory=list)
    has_emptied_tables: bool = False  # Every place must then be brought up to date before a report is written.


def finish_erasures(home: Home, mirror: Mirror, *, looks_for_old_copies: bool = True) -> Outcome:
    """Takes the steps that any erasure lacks, but for the backup's, which each backup takes. Never call it in a run.

    Without `looks_for_old_copies`, it wakes no warehouse unless a step is due.
    """
    archive, outcome = mirror.archive, Outcome()
    if not Progress(archive).erasure_ids:
        return outcome
    try:
        scrub_archive(archive)
        if looks_for_old_copies and _has_old_tables(mirror, progress := Progress(archive)):
            progress.start_again()
            scrub_archive(archive)
        if _Steps(home, mirror, outcome).are_due:
            with archive.locks.hold_alone(RUNS_LOCK):
                _Steps(home, mirror, outcome).take()
    except (UserError, OSError) as error:
        outcome.errors.append(_failure(error))
    return outcome


def affected_places(archive: Archive, place_ids: Collection[str]) -> set[str]:
    """The places, with their earlier ids and with their businesses, whose tables quote every listing."""
    merges = Merges(archive)
    return merges.with_families({*place_ids, *(business_of(merges.successor(each)) for each in place_ids)})


def _summaries(mirror: Mirror) -> Summaries:
    """Empty if the warehouse is out of reach, which must not hold up an erasure. Every summary then goes."""
    found: dict[str, list[str]] = {}
    with suppress(WarehouseError):
        for summary, quotes in mirror.warehouse.read_tuples(PLACE_INSIGHTS, EVERYTHING, ["summary", "quotes"]):
            found.setdefault(summary, []).extend(each["quote"] for each in json.loads(quotes))
    return found


def _has_old_tables(mirror: Mirror, progress: Progress) -> bool:
    done = set(progress.erasure_ids) - set(progress.lacking(Step.TABLES))
    return any(has_old_pulls(mirror, each, progress.facts(each, Step.ARCHIVE).get("paths", ())) for each in done)


def _failure(error: Exception) -> str:
    return "A reviewer could not be erased everywhere. " + str(error)


class _Steps:
    def __init__(self, home: Home, mirror: Mirror, outcome: Outcome) -> None:
        self._home, self._mirror, self._archive, self._outcome = home, mirror, mirror.archive, outcome
        self._progress = Progress(mirror.archive)
        self._after_tables: dict[Step, Callable[[list[str]], dict[str, Any] | None]] = {
            Step.STORAGE: self._compact,
            Step.REPORTS: lambda erasure_ids: delete_reports(home, self._places(erasure_ids)),
            Step.EXPORTS: lambda erasure_ids: delete_exports(home, self._places(erasure_ids)),
            Step.HISTORY: self._erase_history,
            Step.LEFTOVERS: self._delete_leftovers,
        }

    @property
    def are_due(self) -> bool:
        return any(map(self._lacking, (Step.TABLES, *self._after_tables)))

    def take(self) -> None:
        """The tables come first, since all else is written from them. After that, one failure stops no other step."""
        if erasure_ids := self._lacking(Step.TABLES):
            self._erase_tables(erasure_ids)
            self._progress.mark(erasure_ids, Step.TABLES, self._mirror.warehouse.identity)
        for step, take in self._after_tables.items():
            try:
                if erasure_ids := self._lacking(step):
                    facts = take(erasure_ids) or {}
                    self._progress.mark(erasure_ids, step, self._where(step) or "", **facts)
            except (UserError, OSError) as error:
                self._outcome.errors.append(_failure(error))

    def _lacking(self, step: Step) -> list[str]:
        return self._progress.lacking(step, self._where(step))

    def _where(self, step: Step) -> str | None:
        return self._mirror.warehouse.identity if step in (Step.TABLES, Step.STORAGE) else None

    def _places(self, erasure_ids: Collection[str]) -> set[str]:
        tombstones = (each for each in read_tombstones(self._archive).all if each.erasure_id in erasure_ids)
        headers = (record.header for record in rewritten_records(self._archive, erasure_ids).values())
        place_ids = {place_id for each in tombstones for place_id in each.place_ids}
        return affected_places(self._archive, place_ids | {each["place_id"] for each in headers if "place_id" in each})

    def _erase_tables(self, erasure_ids: Collection[str]) -> None:
        self._mirror.warehouse.prepare()  # If it is out of reach, that shows before every byte is read.
        check_archive(self._home, self._mirror, every_byte=True)  # Whatever only a copy has is scrubbed as it returns.
        rewritten, place_ids = rewritten_records(self._archive, erasure_ids), self._places(erasure_ids)
        self._outcome.has_emptied_tables = True
        with self._mirror.warehouse.at_work():
            erase_in_warehouse(self._mirror, rewritten, place_ids)
        if self._home.settings.warehouse != "duckdb" and self._home.database_file.exists():  # From before a move.
            with closing(DuckDBWarehouse(self._home.database_file)) as earlier:
                erase_in_warehouse(Mirror(self._archive, earlier), rewritten, place_ids)
                earlier.compact()

    def _compact(self, erasure_ids: list[str]) -> None:
        self._mirror.warehouse.compact()
        # A new file has a new identity, for which the steps of earlier erasures hold too.
        for step in (Step.TABLES, Step.STORAGE):
            self._progress.mark(self._progress.erasure_ids, step, self._mirror.warehouse.identity)

    def _erase_history(self, erasure_ids: list[str]) -> dict[str, Any]:
        erase_in_run_history(embedded := self._home.data / "dagster", read_tombstones(self._archive))
        is_deployed = self._home.settings.dagster_home or DATABASE_VARIABLE in self._home.environment
        return {"is_foreign": bool(is_deployed) or not embedded.exists()}

    def _delete_leftovers(self, erasure_ids: list[str]) -> dict[str, Any]:
        archive, half_written = self._archive, half_written_files(self._home)
        if root := archive.local_root:
            half_written += root.rglob(".*.partial")
        if damage := archive.damage_in(filter(may_name_reviewers, archive.record_paths())):
            raise damage[0]
        for path in (damaged := archive.paths("damaged")):
            archive.overwrite(path, b"")
        is_clean = archive.delete_old_versions([*rewritten_records(archive, erasure_ids), *damaged])
        for file in half_written:  # Any that was being written has taken its name by now.
            file.unlink(missing_ok=True)
        return {"may_keep_versions": not is_clean}
