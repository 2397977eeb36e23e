"""Troubles that leave no pull behind, such as a reached budget, kept so that the next digest can tell of them."""

from dataclasses import asdict, dataclass
from datetime import date
from typing import Literal

from review_pipeline.archive.store import Archive, Record

Kind = Literal["budget", "failure"]


@dataclass(frozen=True)
class Hindrance:
    place_id: str
    kind: Kind
    month: str  # Of the budget.
    message: str


def leave_hindrance(archive: Archive, week: date, hindrance: Hindrance) -> None:
    """A place's first hindrance of each kind in a week stands for the rest."""
    name = f"{hindrance.place_id}.{hindrance.month}.{hindrance.kind}"
    archive.write(f"alerts/notices/{week}/{name}", Record(asdict(hindrance)))


def hindrances_of(archive: Archive, week: date) -> list[Hindrance]:
    folder = f"alerts/notices/{week}"
    return [Hindrance(**archive.read(f"{folder}/{name}").header) for name in archive.names(folder)]
