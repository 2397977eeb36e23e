"""Week × place partitions, and the translation between their keys and a window of the data."""

from collections.abc import Iterable, Sequence
from datetime import date

import dagster as dg

from review_pipeline.archive.mirror import known_places
from review_pipeline.derive.windows import Window
from review_pipeline.pipeline.workspace import Workspace
from review_pipeline.reviews.weeks import CLOSING_HOUR, FRIDAY, Calendar

PLACES = "place_id"
CRON_FRIDAY = FRIDAY + 1  # Dagster and cron count from Sunday, Python from Monday.
_RANGE_START, _RANGE_END = "dagster/asset_partition_range_start", "dagster/asset_partition_range_end"


def build_partitions(calendar: Calendar) -> dg.MultiPartitionsDefinition:
    weeks = dg.WeeklyPartitionsDefinition(
        start_date=calendar.first_week.isoformat(),
        day_offset=CRON_FRIDAY,
        hour_offset=CLOSING_HOUR,
        timezone=calendar.zone.key,
        end_offset=1,
    )
    return dg.MultiPartitionsDefinition({PLACES: dg.DynamicPartitionsDefinition(name=PLACES), "week": weeks})


def partition_key(place_id: str, week: date) -> dg.MultiPartitionKey:
    return dg.MultiPartitionKey({PLACES: place_id, "week": week.isoformat()})


def range_tags(place_ids: Sequence[str], first_week: date, last_week: date) -> dict[str, str]:
    """The places must be neighbours in the order of `register_places`."""
    return {
        _RANGE_START: str(partition_key(place_ids[0], first_week)),
        _RANGE_END: str(partition_key(place_ids[-1], last_week)),
    }


def register_places(instance: dg.DagsterInstance, workspace: Workspace) -> list[str]:
    """Give every place of the settings and the archive a partition. Returns all, in the order that ranges follow."""
    with workspace.locks.hold("partitions"):
        registered = set(instance.get_dynamic_partitions(PLACES))
        if new := [place_id for place_id in known_places(workspace) if place_id not in registered]:
            instance.add_dynamic_partitions(PLACES, new)
    return list(instance.get_dynamic_partitions(PLACES))


def window_of(keys: Iterable[str], workspace: Workspace) -> Window:
    """The smallest window around any set of keys. Dagster does not validate a range, so this does."""
    pairs = [key.split("|") for key in keys]
    if not pairs:
        raise dg.Failure("The range holds no partition. Put the earlier week, and the earlier place, first.")
    weeks = {date.fromisoformat(week) for _, week in pairs}
    open_week = workspace.calendar.week_of(workspace.clock())
    if max(weeks) > open_week:
        raise dg.Failure(f"The week of {max(weeks)} has not begun. End the range at {open_week} or earlier.")
    place_ids = list(dict.fromkeys(place_id for place_id, _ in pairs))
    return Window(place_ids, min(weeks), max(weeks), workspace.calendar, open_week)
