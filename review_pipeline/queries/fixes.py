"""The changes that the owner recorded: as the archive holds them, and with their results from the table `fixes`."""

import json
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from typing import Any, NamedTuple, Self

from review_pipeline.archive.user_actions import UserActions
from review_pipeline.queries.view import View
from review_pipeline.reviews.fixes import ASKING, LATELY, Pace, Verdict, paces
from review_pipeline.reviews.user_actions import ActionKind
from review_pipeline.warehouse.base import Warehouse
from review_pipeline.warehouse.schema import Row, Slice
from review_pipeline.warehouse.tables import FIXES


@dataclass(frozen=True)
class Change:
    """What the owner says they did about a complaint, or that they began to ask for reviews."""

    fix_id: str
    theme_id: str
    description: str
    fixed_on: date
    is_removed: bool = False

    @classmethod
    def from_json(cls, facts: Mapping[str, Any]) -> Self:
        return cls(**{**facts, "fixed_on": date.fromisoformat(facts["fixed_on"])})

    def to_json(self) -> dict[str, Any]:
        return vars(self) | {"fixed_on": self.fixed_on.isoformat()}


def read_changes(actions: UserActions, place_id: str) -> dict[str, Change]:
    """A place's changes by id, as they stand now. Removed ones are among them, since they can come back."""
    changes = (Change.from_json(each.facts) for each in actions.of(place_id, ActionKind.FIX))
    return {change.fix_id: change for change in changes}


class Side(NamedTuple):
    """The reviews on one side of a fix, by id."""

    written: Sequence[str]
    complaints: Mapping[str, str]  # Each with its quote.
    praise: Mapping[str, str]


@dataclass(frozen=True)
class Fix:
    """A row of `fixes`."""

    place_id: str
    fix_id: str
    theme_id: str
    origin: str | None
    label: str
    praise_label: str | None
    description: str
    fixed_on: date
    counted_from: date | None
    counted_until: date | None
    verdict: Verdict
    before: Side
    since: Side

    @classmethod
    def of_row(cls, row: Row) -> Self:
        sides = {name: Side(**side) for name, side in json.loads(row["reviews"]).items()}
        values: Row = row | sides
        return cls(**{name: values[name] for name in cls.__annotations__})

    @property
    def is_asking(self) -> bool:
        return self.theme_id == ASKING

    @property
    def paces(self) -> tuple[Pace, Pace]:
        """Of a start of asking: before it, and since."""
        counts = len(self.before.written), len(self.since.written)
        return paces(self.fixed_on, self.counted_from, self.counted_until, *counts)

    def is_news_on(self, day: date) -> bool:
        """Whether a message or a month still tells of it: for half a year, and whenever the complaint is back."""
        return self.fixed_on <= day and (day - self.fixed_on <= LATELY or self.verdict == "back")


def read_fixes(warehouse: Warehouse, place_ids: Collection[str]) -> list[Fix]:
    """These businesses' fixes, the newest first."""
    fixes = map(Fix.of_row, warehouse.read_rows(FIXES, Slice.of_places(place_ids)))
    return sorted(fixes, key=lambda fix: (fix.fixed_on, fix.fix_id), reverse=True)


def fixes_of(view: View, place_id: str) -> list[Fix]:
    return read_fixes(view.warehouse, [view.own_place(place_id)])


def latest_of_each(fixes: Iterable[Fix]) -> list[Fix]:
    """Of fixes with the newest first, the latest for each place and complaint."""
    latest: dict[tuple[str, str], Fix] = {}
    for fix in fixes:
        latest.setdefault((fix.place_id, fix.theme_id), fix)
    return [*latest.values()]
