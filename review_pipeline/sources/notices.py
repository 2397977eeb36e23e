"""Troubles that leave no pull behind, such as a reached budget, kept so that the next digest can tell of them."""

from dataclasses import asdict, dataclass
from datetime import date
from typing import Literal

from review_pipeline.sources.archive import Archive, Record

Kind = Literal["budget", "failure"]


@dataclass(frozen=True)
class Notice:
    place_id: str
    kind: Kind
    month: str  # Of the budget.
    message: str


def leave_notice(archive: Archive, week: date, notice: Notice) -> None:
    """A place's first notice of each kind in a week stands for the rest."""
    archive.write(f"alerts/notices/{week}/{notice.place_id}.{notice.month}.{notice.kind}", Record(asdict(notice)))


def notices_of(archive: Archive, week: date) -> list[Notice]:
    folder = f"alerts/notices/{week}"
    return [Notice(**archive.read(f"{folder}/{name}").header) for name in archive.names(folder)]
