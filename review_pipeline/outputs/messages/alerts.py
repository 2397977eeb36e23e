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
from review_pipeline.outputs.messages.digest import compose, find_news
from review_pipeline.reviews.health import Health
from review_pipeline.settings import Settings

_BROKEN_SETTINGS = "Your reviews: the settings are broken"
_LOOK_BACK = timedelta(days=7)  # What a new address is told of the past.


def send_alerts(home: Home, mirror: Mirror, health: Mapping[str, Health]) -> int:
    """Returns the number of items sent. What fails to send is still news the next time."""
    if not (urls := home.environment.get(URLS_VARIABLE)):
        return 0
    archive, addresses, sent, failed = mirror.archive, parse_addresses(urls), 0, []
    with archive.locks.hold("alerts"):
        for channel in addresses.channels:
            folder = f"alerts/sent/{channel.name}"
            mirror.reconcile_folders([folder])  # With a lost archive, only the warehouse knows what was told.
            since, told = _already_told(archive, folder, home.clock())
            if not (news := [item for item in find_news(home, mirror, health, since) if item.key not in told]):
                continue
            if channel.send(*compose(news)):
                keys = json.dumps([item.key for item in news]).encode()
                archive.write(f"{folder}/{hashlib.sha256(keys).hexdigest()[:16]}", Record({}, keys))
                sent += len(news)
            else:
                failed.append(channel.service)
    errors = [complaint] if (complaint := addresses.complaint(URLS_VARIABLE)) else []
    if failed:
        errors.append(
            f"The alert could not be sent by {', '.join(failed)}. Check {URLS_VARIABLE} and the network; "
            "it is tried again after the next run."
        )
    if errors:
        raise UserError(" ".join(errors))
    return sent


def read_settings_or_alert(home: Home, time_to_edit: timedelta = timedelta(0)) -> Settings:
    """For work that nobody watches. Each fault is told once a week, unless the file is still being edited."""
    try:
        return home.settings
    except UserError as error:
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
