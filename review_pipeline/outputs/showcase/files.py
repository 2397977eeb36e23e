"""Writing each place's showcase to its folder, and finding those files again by a public address's key."""

import re
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from review_pipeline.archive.user_actions import UserActions
from review_pipeline.common.errors import UserError
from review_pipeline.common.files import delete, write_atomically
from review_pipeline.config.app_address import public_url
from review_pipeline.config.home import Home
from review_pipeline.outputs.showcase.content import FEED, PAGE, SNIPPET, files_of
from review_pipeline.queries.showcase import Showcase, feed_key, read_showcase
from review_pipeline.queries.view import View
from review_pipeline.reviews.user_actions import ActionKind
from review_pipeline.text.replies.privacy import is_private

_LOCK = "showcase"  # Held from reading the picks to writing them, so that a round cannot undo an unpick.
_KEY = re.compile(r"[0-9a-f]{32}")


@dataclass(frozen=True)
class _Published:
    """What a key stands for, with the settings under which its files were written."""

    place_id: str
    was_tracked: bool
    needed_consent: bool


_PUBLISHED = TypeAdapter(_Published)


def folder_of(home: Home, place_id: str) -> Path:
    return _showcases(home) / place_id


def public_address(home: Home, showcase: Showcase, name: str) -> str | None:
    origin = public_url(home)
    return f"{origin}/feed/{showcase.feed_key}/{name}" if origin and showcase.feed_key else None


def write_showcase(view: View, place_id: str) -> Showcase:
    with view.archive.locks.hold(_LOCK):
        actions = UserActions(view.archive)
        _withdraw_revoked(view.home, actions)
        return _write(view, place_id, actions)


def write_showcases(view: View) -> int:
    """Rewrites every showcase, and deletes those of places that are no longer one's own. Returns how many are left."""
    home, own = view.home, view.directory.own_on_google
    with view.archive.locks.hold(_LOCK):
        actions, failures = UserActions(view.archive), []
        _withdraw_revoked(home, actions)
        written = {path.parent.name for path in _showcases(home).glob(f"*/{FEED}")}
        wanted = written.union(actions.places_with(ActionKind.PICK), actions.places_with(ActionKind.FEED))
        for place_id in sorted(wanted):
            try:
                _write(view, place_id, actions) if place_id in own else delete_showcase(home, place_id)
            except OSError as error:
                failures.append(f"Could not update {folder_of(home, place_id)}: {error.strerror or error}.")
    if failures:
        raise UserError(" ".join(failures))
    return len(wanted & own.keys())


def delete_showcase(home: Home, place_id: str) -> None:
    folder = folder_of(home, place_id)
    for path in filter(Path.exists, (folder / name for name in (SNIPPET, PAGE, FEED))):
        delete(path)
    with suppress(OSError):  # The user may keep files of their own in it.
        folder.rmdir()


def read_published(home: Home, key: str, name: str) -> bytes | None:
    """A written file, or None for any reason at all. It checks the settings too, since a round may be far off."""
    if name not in (FEED, PAGE) or not _KEY.fullmatch(key) or not (published := _published(_keys(home) / key)):
        return None
    with suppress(OSError, UserError):
        place_id, settings = published.place_id, home.settings
        is_removed = place_id not in settings.tracked and (published.was_tracked or place_id in settings.removed)
        lacks_consent = is_private(settings.preset_of(place_id)) and not published.needed_consent
        if not (is_removed or lacks_consent or settings.is_competitor(place_id)):
            return (folder_of(home, place_id) / name).read_bytes()
    return None


def _write(view: View, place_id: str, actions: UserActions) -> Showcase:
    home, showcase = view.home, read_showcase(view, place_id, actions)
    files = {folder_of(home, showcase.place_id) / name: content for name, content in files_of(showcase).items()}
    if showcase.feed_key:
        published = _Published(showcase.place_id, showcase.place_id in home.settings.tracked, showcase.needs_consent)
        files[_keys(home) / showcase.feed_key] = _PUBLISHED.dump_json(published)
    for path, content in files.items():
        if not path.exists() or path.read_bytes() != content:
            write_atomically(path, content)
    return showcase


def _withdraw_revoked(home: Home, actions: UserActions) -> None:
    current = {feed_key(actions, place_id) for place_id in actions.places_with(ActionKind.FEED)}
    for path in _keys(home).glob("[!.]*"):
        if path.name not in current:
            delete(path)


def _published(path: Path) -> _Published | None:
    try:
        return _PUBLISHED.validate_json(path.read_bytes())
    except (OSError, ValidationError):
        return None


def _showcases(home: Home) -> Path:
    return home.reports / "showcase"


def _keys(home: Home) -> Path:
    return home.data / "feeds"
