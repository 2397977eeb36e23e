"""Sending one digest to each address. The archive remembers what each was told."""

import hashlib
import json
import time
from collections.abc import Mapping
from datetime import datetime, timedelta

from review_pipeline.archive.mirror import Mirror
from review_pipeline.archive.store import Archive, Record
from review_pipeline.errors import UserError
from review_pipeline.files import write_atomically
from review_pipeline.home import Home
from review_pipeline.outputs.messages.addresses import URLS_VARIABLE, parse_addresses
from review_pipeline.outputs.messages.audiences import Audience, read_audiences
from review_pipeline.outputs.messages.digest import compose
from review_pipeline.outputs.messages.news import News
from review_pipeline.reviews.groups import group_folder_name
from review_pipeline.reviews.health import Health
from review_pipeline.settings import Settings

_BROKEN_SETTINGS = "Your reviews: the settings are broken"
_LOOK_BACK = timedelta(days=7)  # What a new address is told of the past.


def send_alerts(home: Home, mirror: Mirror, health: Mapping[str, Health]) -> int:
    """Returns the number of items sent. What fails to send is still news the next time."""
    audiences = read_audiences(home.settings, home.environment)
    sent, errors = 0, list(audiences.complaints)
    if audiences.usable:
        with mirror.archive.locks.hold("alerts"):
            news = News(home, mirror, health)
            for audience in audiences.usable:
                count, failed = _tell(audience, news, mirror, home.clock())
                sent += count
                if failed:
                    errors.append(
                        f"The alert could not be sent by {', '.join(failed)}. Check {audience.variable} and the "
                        "network; it is tried again after the next run."
                    )
    if errors:
        raise UserError(" ".join(errors))
    return sent


def _tell(audience: Audience, news: News, mirror: Mirror, now: datetime) -> tuple[int, list[str]]:
    """Returns the number of items sent, and the services that failed."""
    group, sent, failed = audience.scope.group, 0, []
    for channel in audience.channels:
        # An address that stands under several variables has a record for each.
        folder = f"alerts/sent/{channel.name}" + (f"-{group_folder_name(group)}" if group else "")
        mirror.reconcile_folders([folder])  # With a lost archive, only the warehouse knows what was told.
        since, told = _already_told(mirror.archive, folder, now)
        if not (items := [item for item in news.items(audience.scope, since) if told.isdisjoint(item.keys)]):
            continue
        if channel.send(*compose(items, group)):
            keys = json.dumps([key for item in items for key in item.keys]).encode()
            mirror.archive.write(f"{folder}/{hashlib.sha256(keys).hexdigest()[:16]}", Record({}, keys))
            sent += len(items)
        else:
            failed.append(channel.service)
    return sent, failed


def read_settings_or_alert(home: Home, time_to_edit: timedelta = timedelta(0)) -> Settings:
    """For work that nobody watches. Each fault is told once a week, unless the file is still being edited."""
    try:
        return home.settings
    except UserError as error:
        # No group is told, since the fault can quote any part of the settings.
        edited_at = home.settings_file.stat().st_mtime if home.settings_file.exists() else 0
        if (urls := home.environment.get(URLS_VARIABLE)) and time.time() - edited_at >= time_to_edit.total_seconds():
            body = f"No reviews are pulled until this is put right.\n\n{error}"
            for channel in parse_addresses(urls).channels:
                # Not in the archive, since only the settings say where that is.
                told = home.data / "told" / f"{channel.name}.settings"
                fault = hashlib.sha256(f"{home.clock():%G-%V} {error}".encode()).digest()
                if not (told.exists() and told.read_bytes() == fault) and channel.send(_BROKEN_SETTINGS, body):
                    write_atomically(told, fault)
        raise


def _already_told(archive: Archive, folder: str, now: datetime) -> tuple[datetime, set[str]]:
    archive.write(f"{folder}/since", Record({"since": (now - _LOOK_BACK).isoformat()}))
    digests = (archive.read(f"{folder}/{name}").body for name in archive.names(folder) if name != "since")
    since = datetime.fromisoformat(archive.read(f"{folder}/since").header["since"])
    return since, {key for digest in digests for key in json.loads(digest)}
