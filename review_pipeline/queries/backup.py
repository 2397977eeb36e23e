"""What the operator is told of the backup. It is about the whole home, so no group's page or message may carry it."""

from datetime import datetime, timedelta

from review_pipeline.archive.backup_location import (
    awaited_folder,
    check_folder,
    chosen_folder,
    find_backup,
    is_on_same_disk,
    reachable_backup,
    read_state,
)
from review_pipeline.archive.pulls import archived_places, last_pull_time
from review_pipeline.archive.store import Archive
from review_pipeline.common.errors import UserError
from review_pipeline.config.home import Home
from review_pipeline.queries.erasures import erasure_note
from review_pipeline.text.replies.templates import templates_file

_BETWEEN_ROUNDS = timedelta(days=8)  # There is a round at least each Friday.
_TIME_FOR_A_ROUND = timedelta(days=1)


def backup_note(home: Home, archive: Archive) -> str | None:
    """Why a copy of the reviews is not as it should be: an erasure is unfinished, or the backup absent or behind."""
    return " ".join(filter(None, [erasure_note(home, archive), _why_behind(home, archive)])) or None


def _why_behind(home: Home, archive: Archive) -> str | None:
    state = read_state(home)
    if state.is_restoring:
        return "A restore from a backup has not finished, so reviews are missing here. If it was cut off, do it again."
    if not (folder := chosen_folder(home)):
        return None
    if not (backup := find_backup(home, folder)):
        try:
            check_folder(home, archive, folder)
        except UserError as error:
            return f"No backup has been made. {error}"
    if backup and not backup.is_there:
        return (
            f"The backup is not in {folder}. Plug in its drive, or choose a folder again. {_last(home, state.made_at)}"
        )
    if not (made_at := backup.about().made_at or state.made_at if backup else None):
        return f"No backup has been made. {state.problem or 'The next run makes one.'}"
    if state.problem:
        return f"The backup is behind. {state.problem} {_last(home, made_at)}"
    if _has_missed_a_pull(home, archive, made_at):
        return f"The backup is behind, since no run has reached its end after a pull. {_last(home, made_at)}"
    return None


def backup_summary(home: Home, archive: Archive) -> str | None:
    """Where the backup is, and when it was made. None unless it is at hand and has been made."""
    backup = reachable_backup(home)
    if not backup or not (made_at := backup.about().made_at or read_state(home).made_at):
        return None
    summary = f"{_last(home, made_at)} It is in {backup.folder}."
    if is_on_same_disk(backup.folder, archive.local_root or home.root):
        summary += " That is on the same disk as your reviews, so it protects them only if a cloud drive syncs it."
    return summary


def backup_inputs(home: Home) -> object:
    """A value that changes when the backup alone needs a round: its drive is back, or a file to copy has changed."""
    settings, templates = home.settings, templates_file(home)
    if not settings.backup_folder:
        return None
    return awaited_folder(home), settings.written_places, templates.exists() and templates.read_bytes()


def _has_missed_a_pull(home: Home, archive: Archive, made_at: datetime) -> bool:
    now = home.clock()
    if now - made_at <= _BETWEEN_ROUNDS:
        return False
    pulled = (last_pull_time(archive, place_id) for place_id in archived_places(archive))
    return any(at and made_at < at < now - _TIME_FOR_A_ROUND for at in pulled)


def _last(home: Home, made_at: datetime | None) -> str:
    if not made_at:
        return "No backup has been made."
    day = made_at.astimezone(home.settings.calendar.zone)
    return f"The last backup was made on {day:%b} {day.day}, {day.year}."
