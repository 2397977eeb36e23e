"""What the operator is told of erasures: the receipt, and what is still unfinished."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from review_pipeline.archive.backup import backups_in
from review_pipeline.archive.backup_location import chosen_folder, find_backup
from review_pipeline.archive.erasures import Progress, Step, read_tombstones
from review_pipeline.archive.store import Archive
from review_pipeline.config.home import Home
from review_pipeline.reviews.erasure.tombstones import Tombstone
from review_pipeline.reviews.user_actions import ActionKind

WHAT_GOES = (
    "Their name, ids, links, photos, words and translations go, in every version, and so do your replies, drafts and "
    "notes about them. Only the stars and dates stay. Their later reviews are stored without name or words too."
)
WHAT_IS_DELETED = (
    "These places' exports and evidence packets in this home are deleted, even if you have edited them. So are monthly "
    "and filtered reports. An imported file that holds the person is kept as plain rows, without theirs. If theirs "
    "cannot be found it is emptied, and the reviews that were read from it stay."
)


@dataclass(frozen=True)
class Receipt:
    tombstone: Tombstone
    done: Sequence[Step]
    lacking: Sequence[Step]
    beyond_reach: Sequence[str]

    @property
    def state(self) -> str:
        return "unfinished" if self.lacking else "erased"


def read_receipts(home: Home, archive: Archive) -> list[Receipt]:
    """One for each erasure, newest first."""
    progress, receipts = Progress(archive), []
    lacking = _lacking(home, progress)
    for tombstone in reversed({each.erasure_id: each for each in read_tombstones(archive).all}.values()):
        left = [step for step, erasure_ids in lacking.items() if tombstone.erasure_id in erasure_ids]
        beyond = list(_beyond_reach(home, progress, tombstone.erasure_id))
        receipts.append(Receipt(tombstone, [step for step in lacking if step not in left], left, beyond))
    return receipts


def erasure_note(home: Home, archive: Archive) -> str | None:
    """What may still hold an erased reviewer. None if nothing does."""
    lacking = [step for step, erasure_ids in _lacking(home, Progress(archive)).items() if erasure_ids]
    return unfinished(lacking) if lacking else None


def unfinished(lacking: Sequence[Step]) -> str:
    when = "if its drive is plugged in" if list(lacking) == [Step.BACKUP] else "or says what stands in the way"
    return (
        f"The erasure of a reviewer is unfinished: they may still be in {', '.join(lacking)}. "
        f"The next run completes it, {when}."
    )


def _lacking(home: Home, progress: Progress) -> dict[Step, list[str]]:
    lacking: dict[Step, list[str]] = {step: progress.lacking(step) for step in Step if step is not Step.BACKUP}
    if folder := chosen_folder(home):
        lacking[Step.BACKUP] = progress.lacking(Step.BACKUP, str(folder))
    return lacking


def _beyond_reach(home: Home, progress: Progress, erasure_id: str) -> Iterator[str]:
    if any(path.endswith(f".{ActionKind.PICK}") for path in progress.facts(erasure_id, Step.ARCHIVE).get("paths", ())):
        yield "Your website: a review of theirs was picked for it. A pasted copy shows it until you paste again."
    yield "The review itself, on Google or the other site, and Outscraper's record of it."
    yield "Messages that were sent, and anything that you handed to Google or a client."
    yield (
        "Your own copies: the files that you imported, downloads, exports outside this home, your own tables and "
        "lists, and a warehouse that you no longer use."
    )
    yield "Other reviewers' words that name them."
    if home.settings.warehouse == "snowflake":
        yield "Snowflake's Time Travel, Fail-safe and query history, until they expire."
    if progress.facts(erasure_id, Step.LEFTOVERS).get("may_keep_versions"):
        yield "Older versions of the archive's files, if its store keeps any. It did not let us delete them."
    if progress.facts(erasure_id, Step.HISTORY).get("is_foreign"):
        yield "Samples of rows that an earlier release left in your own Dagster instance."
    if folder := chosen_folder(home):
        yield "A cloud drive's history and bin, and a disk's deleted files."
        ours = find_backup(home, folder)
        if others := [each.folder.name for each in backups_in(folder) if each != ours]:
            yield f"Other backups in {folder}, should one be of this home before it moved: {', '.join(others)}."
    yield "An older backup that this home no longer uses. Restored on its own, it brings the person back."
