"""Where pulls lie in the archive, and their form there."""

from collections.abc import Iterable, Iterator
from dataclasses import asdict, fields
from datetime import datetime
from typing import Any

from review_pipeline.archive.erasures import ERASED_FORMAT
from review_pipeline.archive.merges import Merges
from review_pipeline.archive.store import Archive, DamagedRecord, Record
from review_pipeline.config.settings import Settings
from review_pipeline.reviews.models import Delivery, Pull, Request, Source
from review_pipeline.reviews.sites import is_google

Stamps = dict[str, object]  # By path, what changes when the file is rewritten.


def archived_places(archive: Archive) -> list[str]:
    """The places that have records, and the ids that listings have since their business was merged."""
    place_ids = archive.names("places")
    listings = [place_id for place_id in place_ids if not is_google(place_id)]
    return sorted({*place_ids, *map(Merges(archive).successor, listings)}) if listings else place_ids


def known_places(settings: Settings, archive: Archive) -> list[str]:
    return list(dict.fromkeys([*settings.tracked, *archived_places(archive)]))


def read_pulls(archive: Archive, paths: Iterable[str], damage: list[DamagedRecord]) -> Iterator[Pull]:
    """Reads the pulls one at a time, to save memory. The damaged ones are added to `damage`."""
    for path in paths:
        try:
            yield read_pull(archive, path)
        except DamagedRecord as error:
            damage.append(error)


def read_pull(archive: Archive, path: str) -> Pull:
    return from_record(archive.read(path))


def pulls_folder(place_id: str) -> str:
    return f"places/{place_id}/pulls"


def pull_stamps(archive: Archive, place_ids: Iterable[str]) -> Stamps:
    return {
        f"{folder}/{name}": stamp
        for folder in map(pulls_folder, place_ids)
        for name, stamp in sorted(archive.stamps(folder).items())
        if name.endswith(".pull")
    }


def pull_paths(archive: Archive, place_id: str) -> dict[str, str]:
    """The path of each of a place's pulls, by pull id."""
    folder = pulls_folder(place_id)
    return {pull_id_in(name): f"{folder}/{name}" for name in archive.names(folder) if name.endswith(".pull")}


def pull_id_in(path: str) -> str:
    return path.rpartition("/")[2].removesuffix(".pull").partition("_")[2]


def store_pull(archive: Archive, pull: Pull) -> None:
    archive.write(path_of(pull), to_record(pull))


def as_archived(archive: Archive, pull: Pull) -> Pull:
    """The pull as the archive holds it or would, which is without any erased reviewer. Replay only that."""
    from review_pipeline.archive.scrubbing import Scrub  # It builds on this module.

    return Scrub(archive).pull(pull)


def path_of(pull: Pull) -> str:
    return f"{pulls_folder(pull.place_id)}/{pull.observed_at:%Y%m%dT%H%M%SZ}_{pull.pull_id}.pull"


def to_record(pull: Pull) -> Record:
    header: dict[str, Any] = {each.name: getattr(pull, each.name) for each in fields(pull) if each.name != "body"}
    header["observed_at"] = pull.observed_at.isoformat()
    header["request"] = pull.request and asdict(pull.request)
    if erasures := header.pop("erasures"):
        return Record(header | {"erasures": list(erasures)}, pull.body, ERASED_FORMAT)
    if not is_google(pull.place_id):
        return Record(header, pull.body, version=3)  # An earlier release would take it for Google's.
    return Record(header, pull.body, version=2 if pull.source in (Source.OUTAGE, Source.SIGHTING) else 1)


def from_record(record: Record) -> Pull:
    header = dict(record.header)
    header["observed_at"] = datetime.fromisoformat(header["observed_at"])
    header["source"] = Source(header["source"])
    header["delivery"] = Delivery(header["delivery"])
    header["request"] = header["request"] and Request(**header["request"])
    header["erasures"] = tuple(header.get("erasures", ()))
    return Pull(body=record.body, **header)


def last_pull_time(archive: Archive, place_id: str) -> datetime | None:
    """The time of the place's latest pull, from the file names alone."""
    paths = pull_paths(archive, place_id).values()
    return max((datetime.fromisoformat(path.rpartition("/")[2].partition("_")[0]) for path in paths), default=None)
