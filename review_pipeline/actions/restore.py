"""Filling an empty home from a backup. The backup is only read, and nothing is bought."""

import tomllib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from review_pipeline.actions.backup import NOT_COPIED, user_lists
from review_pipeline.actions.new_home import prepare_home
from review_pipeline.archive.backup import Backup, Index, backups_in
from review_pipeline.archive.backup_location import BACKUP_LOCK, read_state, update_state
from review_pipeline.archive.pulls import archived_places
from review_pipeline.archive.store import Archive
from review_pipeline.common.errors import UserError
from review_pipeline.common.files import write_atomically
from review_pipeline.config.home import Home
from review_pipeline.config.logos import restore_logo
from review_pipeline.config.place_entries import with_settings
from review_pipeline.config.settings import parse_settings, read_settings_text
from review_pipeline.outputs.formats import counted, day
from review_pipeline.queries.brand import logo_names
from review_pipeline.text.lists.presets import is_unedited


@dataclass(frozen=True)
class Restored:
    home: Home
    file_count: int
    warnings: Sequence[str]


def describe(backup: Backup) -> str:
    about = backup.about()
    if not about.made_at:
        return "A backup of unknown date"
    return f"The backup of {about.home}, made on {day(about.made_at)}, with {counted(about.file_count, 'file')}"


def find_only_backup(folder: Path) -> Backup:
    if not (found := backups_in(folder)):
        raise UserError(
            f"There is no backup in {folder}. Plug in its drive, and name the folder that was chosen for backups."
        )
    if len(found) > 1:
        lines = "".join(f"\n  {each.folder}: {describe(each)}" for each in found)
        raise UserError(f"{folder} holds {len(found)} backups. Name one of them:{lines}")
    return found[0]


def may_restore_into(home: Home, archive: Archive) -> bool:
    """Whether the home is empty, or its restore did not bring everything."""
    return _is_empty(home, archive) or bool(read_state(home).restored_from)


def _is_empty(home: Home, archive: Archive) -> bool:
    return not (home.settings.places or home.settings.removed or archived_places(archive))


def restore(home: Home, archive: Archive, backup: Backup) -> Restored:
    """Restores a backup. The settings come last, so one that is cut off buys nothing and can be done again.

    If it finished with files lacking, doing it again adds only those.
    """
    with archive.locks.hold(BACKUP_LOCK):
        home, name = home.reread(), backup.folder.name
        state, is_empty = read_state(home), _is_empty(home, archive)
        is_first = is_empty or state.is_restoring
        if not is_empty and state.restored_from != name:
            raise UserError(f"{home.root} already holds places or reviews. Restore into a new, empty folder.")
        files = backup.settings()
        if home.settings_file.name not in files:
            raise UserError(
                f"The settings in {backup.folder} are damaged, so nothing was restored. See docs/storage.md."
            )
        settings = _restored_settings(home, backup, files[home.settings_file.name].decode())
        index = backup.index(archive, verify=True)
        update_state(home, restored_from=name, is_restoring=is_first)
        backup.copy_to(archive, index, index.paths)
        set_aside = _restore_lists(home, files) if is_first else []
        if is_first:
            with home.settings_lock():
                write_atomically(home.settings_file, settings.encode())
        for logo in files.keys() & logo_names(home.reread().settings):
            restore_logo(home, logo, files[logo])
        warnings = list(_warnings(backup, index))
        update_state(home, is_restoring=False, restored_from=name if warnings else "")
    return Restored(prepare_home(home.reread()), len(index.paths), [*warnings, *set_aside])


def _restore_lists(home: Home, files: Mapping[str, bytes]) -> list[str]:
    """Restores the lists, setting aside any that was edited here. Returns a sentence for each of those."""
    sentences = []
    for path in (path for path in user_lists(home) if path.name in files):
        if path.is_file() and path.read_bytes() != files[path.name] and not is_unedited(path):
            aside = path.replace(path.with_name(f"{path.name}.before-restore-{home.clock():%Y%m%d-%H%M%S}"))
            sentences.append(f"The backup's {path.name} is now in use. The one that was here is saved as {aside}.")
        write_atomically(path, files[path.name])
    return sentences


def _warnings(backup: Backup, index: Index) -> Iterator[str]:
    if (lacking := backup.about().file_count - len(index.paths)) > 0 or index.damaged:
        lost = counted(lacking, "archive file") if lacking > 0 else "some archive files"
        yield (
            f"Part of the backup is damaged or missing, so this home may lack {lost}. If a cloud drive is still "
            "downloading it, wait until that is done, and restore it again."
        )
    if backup.has_damaged_settings:
        yield "The backup's newest settings are damaged, so earlier ones were used. Check the places and the cap."


def _restored_settings(home: Home, backup: Backup, saved: str) -> str:
    """The backup's settings, with this machine's own paths, and with new backups going to where this one lies."""
    own = tomllib.loads(read_settings_text(home.settings_file))
    kept = {"backup_folder": str(backup.folder.parent)} | {name: own[name] for name in NOT_COPIED if own.get(name)}
    text = with_settings(saved, kept)
    heading = "Nothing was restored. Upgrade review-pipeline, since this one cannot use the backup's settings:"
    parse_settings(text, home.environment, backup.folder / "settings", heading)
    return text
