"""Choosing the backup folder, and copying what is new to it."""

import errno
import tomllib
from collections.abc import Callable
from pathlib import Path

import tomlkit

from review_pipeline.actions.configuring import change_settings
from review_pipeline.archive.backup import About, Backup
from review_pipeline.archive.backup_location import (
    BACKUP_LOCK,
    check_folder,
    chosen_folder,
    find_backup,
    start_backup,
    to_folder,
    update_state,
)
from review_pipeline.archive.store import Archive
from review_pipeline.archive.verification import period_name
from review_pipeline.common.errors import UserError
from review_pipeline.config.home import Home
from review_pipeline.config.logos import read_logo
from review_pipeline.config.variables import is_demo
from review_pipeline.queries.backup import backup_note
from review_pipeline.queries.brand import logo_names
from review_pipeline.text.keywords.matcher import load_keywords
from review_pipeline.text.lists.aspects import load_aspects
from review_pipeline.text.lists.people import load_people
from review_pipeline.text.lists.presets import with_preset_lists
from review_pipeline.text.replies.templates import load_templates, templates_file

# These say where things lie on this machine, which a restored home must not share. An address may hold a password too.
NOT_COPIED = ("archive_url", "backup_folder", "dagster_home")
_ADVICE = {
    errno.ENOSPC: "Free some space there, or choose another folder.",
    errno.EDQUOT: "Free some space there, or choose another folder.",
    errno.EROFS: "Unlock the drive, or choose another folder.",
    errno.EACCES: "Allow writing there, or choose another folder.",
}


def user_lists(home: Home) -> dict[Path, Callable[[Path], object]]:
    """The lists that are backed up, each with what reads it."""
    return {
        **dict.fromkeys(with_preset_lists(home.keywords_file), load_keywords),
        **dict.fromkeys(with_preset_lists(home.aspects_file), load_aspects),
        home.people_file: load_people,
        templates_file(home): load_templates,
    }


def typed_folder(home: Home, text: str) -> Path:
    """The folder that a user typed, without the quotation marks that Windows puts around a copied path."""
    if not (text := text.strip().strip("\"'“”")):
        raise UserError("Name a folder first.")
    return to_folder(home, text)


def choose_backup_folder(home: Home, archive: Archive, folder: Path) -> Home:
    """Starts a backup there, and sets `backup_folder`. Also for a new drive that takes the place of an old one."""
    if is_demo(home.settings_file):
        raise UserError("The demo is invented, so it is never backed up.")
    check_folder(home, archive, folder)
    with archive.locks.hold(BACKUP_LOCK):
        try:
            start_backup(home, archive, folder)
        except OSError as error:
            raise UserError(_explain(folder, error)) from None
    return change_settings(home, backup_folder=str(folder))


def back_up(home: Home, archive: Archive) -> int | None:
    """Returns how many archive files the backup holds, or None if none is set. Raises UserError with the note."""
    if not (folder := chosen_folder(home)):
        return None
    with archive.locks.hold(BACKUP_LOCK):
        try:
            backup = find_backup(home, folder) or start_backup(home, archive, folder)
        except UserError as error:
            raise UserError(f"No backup has been made. {error}") from None
        except OSError as error:
            update_state(home, problem=_explain(folder, error))
        else:
            if backup.is_there and (count := _copy_or_record_problem(home, archive, backup)) is not None:
                return count
    raise UserError(backup_note(home, archive) or f"The backup in {folder} could not be reached.")


def _copy_or_record_problem(home: Home, archive: Archive, backup: Backup) -> int | None:
    now = home.clock()
    try:
        _save_settings(home, backup)
        count = backup.sync(archive, now, verify=backup.about().verified_in != period_name(now))
        backup.write_about(About(home=str(home.root), made_at=now, file_count=count, verified_in=period_name(now)))
    except (OSError, UserError) as error:
        problem = _explain(backup.folder.parent, error) if isinstance(error, OSError) else str(error)
        update_state(home, folder=backup.folder, problem=problem if backup.is_there else "")
        return None
    update_state(home, folder=backup.folder, made_at=now, problem="")
    return count


def _save_settings(home: Home, backup: Backup) -> None:
    """Backs up the settings, lists and logos. The last good copy stays if one is unreadable or every place is gone."""
    saved, name = backup.settings(), home.settings_file.name
    files = {name: _settings_to_copy(home.reread())}
    if name in saved and _lists_places(saved[name]) and not _lists_places(files[name]):
        return
    for path, load in user_lists(home).items():
        if path.exists():
            try:
                load(path)
                files[path.name] = path.read_bytes()
            except UserError:
                files[path.name] = saved.get(path.name) or path.read_bytes()
    for logo in logo_names(home.settings):
        try:
            files[logo] = read_logo(home, logo)
        except UserError:
            files |= {logo: saved[logo]} if logo in saved and logo not in files else {}
    if files != saved or backup.has_damaged_settings:
        backup.save_settings(files)


def _settings_to_copy(home: Home) -> bytes:
    """The settings in force, also those that variables give. Without comments, where an old password may linger."""
    settings = home.settings
    values = settings.model_dump(mode="json", exclude_unset=True, exclude={*NOT_COPIED, "places"})
    places = settings.written_places
    entries = [place.model_dump(mode="json", exclude_unset=True, exclude_none=True) for place in places]
    values |= {"start_date": settings.start_date} | ({"places": entries} if entries else {})
    return tomlkit.dumps(values).encode()


def _lists_places(settings: bytes) -> bool:
    return "places" in tomllib.loads(settings.decode())


def _explain(folder: Path, error: OSError) -> str:
    advice = _ADVICE.get(error.errno or 0, "Check the drive, or choose another folder.")
    return f"{folder} could not be used: {error.strerror or error}. {advice}"
