"""Whom a page, an export or a message is for, and so which places it may tell of."""

import re
from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import Self

from review_pipeline.reviews.health import Health
from review_pipeline.settings import Settings

_POSSIBLE_ID = re.compile(r"[\w-]+")
_WITHHELD = "[withheld]"


@dataclass(frozen=True)
class Scope:
    group: str | None = None
    place_ids: frozenset[str] | None = None  # None for the whole home.
    outsiders: frozenset[str] = frozenset()  # The ids that must not appear.

    @classmethod
    def of_group(cls, settings: Settings, name: str) -> Self:
        group = settings.find_group(name)
        return cls.of_places(settings, settings.groups[group], group)

    @classmethod
    def of_places(cls, settings: Settings, place_ids: Collection[str], group: str | None = None) -> Self:
        return cls(group, frozenset(place_ids), frozenset({*settings.tracked, *settings.removed}.difference(place_ids)))

    def holds(self, place_id: str) -> bool:
        return self.place_ids is None or place_id in self.place_ids

    def names_outsider(self, text: str) -> bool:
        return not self.outsiders.isdisjoint(_POSSIBLE_ID.findall(text))

    def screened(self, message: str) -> str:
        """A message about one place can tell of another, as when the source answers for the wrong one."""
        if self.place_ids is None:
            return message
        return _POSSIBLE_ID.sub(lambda word: _WITHHELD if word[0] in self.outsiders else word[0], message)

    def screened_health(self, health: Health) -> Health:
        problem, advice, *notes = map(self.screened, (health.problem, health.advice, *health.notes))
        return replace(health, problem=problem, advice=advice, notes=notes)


WHOLE_HOME = Scope()
