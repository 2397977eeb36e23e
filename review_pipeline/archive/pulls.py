"""Where pulls lie in the archive, and their form there."""

from dataclasses import asdict, dataclass, field, fields
from datetime import datetime
from typing import Any

from review_pipeline.archive.store import Archive, DamagedRecord, Record
from review_pipeline.reviews.models import Delivery, Pull, Request, Source
from review_pipeline.settings import Settings


@dataclass
class Holdings:
    """The pulls of one place."""

    pulls: list[Pull] = field(default_factory=list)
    damage: list[DamagedRecord] = field(default_factory=list)


def archived_places(archive: Archive) -> list[str]:
    return archive.names("places")


def known_places(settings: Settings, archive: Archive) -> list[str]:
    return list(dict.fromkeys([*settings.tracked, *archived_places(archive)]))


def read_holdings(archive: Archive, place_id: str) -> Holdings:
    holdings = Holdings()
    for path in pull_paths(archive, place_id).values():
        try:
            holdings.pulls.append(from_record(archive.read(path)))
        except DamagedRecord as damage:
            holdings.damage.append(damage)
    return holdings


def pull_paths(archive: Archive, place_id: str) -> dict[str, str]:
    """The path of each of a place's pulls, by pull id."""
    folder = f"places/{place_id}/pulls"
    return {
        name.removesuffix(".pull").partition("_")[2]: f"{folder}/{name}"
        for name in archive.names(folder)
        if name.endswith(".pull")
    }


def store_pull(archive: Archive, pull: Pull) -> None:
    name = f"{pull.observed_at:%Y%m%dT%H%M%SZ}_{pull.pull_id}.pull"
    archive.write(f"places/{pull.place_id}/pulls/{name}", to_record(pull))


def to_record(pull: Pull) -> Record:
    header: dict[str, Any] = {each.name: getattr(pull, each.name) for each in fields(pull) if each.name != "body"}
    header["observed_at"] = pull.observed_at.isoformat()
    header["request"] = pull.request and asdict(pull.request)
    return Record(header, pull.body, version=2 if pull.source in (Source.OUTAGE, Source.SIGHTING) else 1)


def from_record(record: Record) -> Pull:
    header = dict(record.header)
    header["observed_at"] = datetime.fromisoformat(header["observed_at"])
    header["source"] = Source(header["source"])
    header["delivery"] = Delivery(header["delivery"])
    header["request"] = header["request"] and Request(**header["request"])
    return Pull(body=record.body, **header)


def last_pull_time(archive: Archive, place_id: str) -> datetime | None:
    """From the file names alone."""
    paths = pull_paths(archive, place_id).values()
    return max((datetime.fromisoformat(path.rpartition("/")[2].partition("_")[0]) for path in paths), default=None)
