"""Which imported places have been in the settings.

A place that we bought a pull of shows by that alone that it was tracked once. One with only imports needs a mark, or
deleting it from the settings could not be told from never having listed it.
"""

from collections.abc import Iterable

from review_pipeline.archive.pulls import pull_paths
from review_pipeline.archive.store import Archive, Record

_MARK = "listed"


def mark_listed(archive: Archive, place_ids: Iterable[str]) -> None:
    for place_id in place_ids:
        if pull_paths(archive, place_id):
            archive.write(f"places/{place_id}/{_MARK}", Record({}))


def once_listed(archive: Archive, place_ids: Iterable[str]) -> set[str]:
    return {place_id for place_id in place_ids if _MARK in archive.names(f"places/{place_id}")}
