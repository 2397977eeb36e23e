"""The recent rows of `alarms`."""

from collections.abc import Collection
from datetime import datetime
from typing import Any, get_args

from pydantic import TypeAdapter

from review_pipeline.reviews.alarms.models import Alarm, Grave, Sweep
from review_pipeline.reviews.weeks import WEEK
from review_pipeline.warehouse.base import Warehouse
from review_pipeline.warehouse.rows import marks
from review_pipeline.warehouse.schema import Row

STANDS_FOR = 2 * WEEK
# How each kind of alarm is stored in the column `details`. A place's alarms are listed in this order.
CODECS: dict[str, TypeAdapter[Any]] = {kind.__name__.lower(): TypeAdapter(kind) for kind in get_args(Alarm)}


def alarm_of(row: Row) -> Alarm:
    """The alarm in a row of `alarms` that has `kind` and `details`."""
    alarm: Alarm = CODECS[row["kind"]].validate_json(row["details"])
    return alarm


def read_alarms(
    warehouse: Warehouse, place_ids: Collection[str], since: datetime, *, with_handled: bool = True
) -> dict[str, list[Alarm]]:
    """Each place's alarms from `since` on (UTC, no zone), except those whose reviews Google has removed."""
    sql = f"""SELECT place_id, kind, details FROM alarms WHERE place_id IN ({marks(place_ids)})
        AND raised_at >= CAST(? AS TIMESTAMP) AND ({with_handled} OR handled_at IS NULL)
        ORDER BY raised_at DESC, alarm_id"""
    rows = warehouse.select(sql, [*place_ids, since.isoformat(" ")])
    found: dict[str, list[Alarm]] = {}
    for row in sorted(rows, key=lambda row: [*CODECS].index(row["kind"])):
        if not _is_over(alarm := alarm_of(row)):
            found.setdefault(row["place_id"], []).append(alarm)
    return found


def _is_over(alarm: Alarm) -> bool:
    """Whether Google has removed every review that raised it."""
    causes = [review for review in alarm.reviews if review.is_low or isinstance(alarm, Grave)]
    return not isinstance(alarm, Sweep) and bool(causes) and all(review.removed_at for review in causes)
