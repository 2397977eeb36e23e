"""A note of how long nothing can fall due, so that an hourly `run --if-due` is over before anything heavy is loaded."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta, timezone
from pathlib import Path

from review_pipeline.common.cache import Cache
from review_pipeline.config.home import HOME_VARIABLE, Home

_NAME = "idle marker"
_OUR_VARIABLES = ("REVIEW_PIPELINE_", "OUTSCRAPER_", "SNOWFLAKE_")
_OF_ALL_PLACES = ("places", "merges", "acts")
_OF_A_PLACE = ("pulls", "orders", "hindrances")


@dataclass(frozen=True)
class Beginning:
    """What a round starts from. It is taken first, so that a change during the round voids the marker too."""

    at: datetime
    inputs: object
    folders: Mapping[str, int | None]  # When each of the archive's last gained or lost a file.

    @classmethod
    def of(cls, home: Home) -> "Beginning":
        from review_pipeline.archive.opening import open_archive

        archive, at, inputs = open_archive(home), home.clock(), _inputs(home)
        if not (root := archive.local_root):
            # Asking a store would cost more than all else, so writers clear the marker. What another machine adds
            # therefore waits for the next round.
            return cls(at, inputs, {})
        of_places = (f"places/{place_id}/{name}" for place_id in archive.names("places") for name in _OF_A_PLACE)
        start = root.relative_to(home.root) if root.is_relative_to(home.root) else root
        return cls(at, inputs, _change_times(home, (f"{start}/{each}" for each in (*_OF_ALL_PLACES, *of_places))))


@dataclass(frozen=True)
class IdleMarker:
    since: datetime
    until: datetime
    folders: Mapping[str, int | None]
    made: Sequence[str]  # Files that the round made, and that the next must make again if they are lost.
    database: object  # Its size and date.
    warnings: Sequence[str]  # They apply for as long as the marker does.
    awaited: str | None  # The backup's folder, if its drive was away. The marker is void once it is back.


def mark_idle(home: Home, beginning: Beginning, until: datetime, warnings: Sequence[str], awaited: Path | None) -> None:
    """Writes the marker. Call it only after a round of every place in which nothing failed."""
    made = [home.report_file, home.parquet_folder, home.data / "dagster"]
    local = until.astimezone(home.settings.calendar.zone)
    until = local.replace(tzinfo=timezone(local.utcoffset() or timedelta(0)))  # Shown without reading the settings.
    files = [str(path.relative_to(home.root)) for path in made if path.exists()]
    database, folder = _stamp(home.database_file), str(awaited) if awaited else None
    home.cache.put(
        _NAME, beginning.inputs, IdleMarker(beginning.at, until, beginning.folders, files, database, warnings, folder)
    )


def clear_idle_marker(cache: Cache) -> None:
    cache.drop(_NAME)


def read_idle_marker(home: Home) -> IdleMarker | None:
    """The marker if it still holds, or None if anything may be due."""
    marker: IdleMarker | None = home.cache.get(_NAME, _inputs(home))
    if not (marker and marker.since <= home.clock() < marker.until and all(_change_times(home, marker.made).values())):
        return None
    if marker.database != _stamp(home.database_file):
        return None
    if marker.awaited and os.path.isdir(marker.awaited):  # noqa: PTH112 - Path's raises for a drive that does not answer
        return None
    return marker if _change_times(home, marker.folders) == marker.folders else None


def _inputs(home: Home) -> object:
    names = home.environment.keys() - {HOME_VARIABLE}
    files = [home.settings_file, *sorted(home.root.glob("*.csv")), *sorted(home.root.glob("logos/*"))]
    return (
        sorted((name, home.environment[name]) for name in names if name.upper().startswith(_OUR_VARIABLES)),
        [(file.name, _stamp(file)) for file in files],
    )


def _stamp(file: Path) -> tuple[int, int] | None:
    return (file.stat().st_size, file.stat().st_mtime_ns) if file.exists() else None


def _change_times(home: Home, paths: Iterable[str]) -> dict[str, int | None]:
    files = {path: home.root / path for path in paths}
    return {path: file.stat().st_mtime_ns if file.exists() else None for path, file in files.items()}
