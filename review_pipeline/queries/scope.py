"""Whom a page, an export or a message is for, and so what it may tell of.

A group's reader may be a client. They get the news of their own places, and nothing that is meant for the operator.
"""

import re
from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import partial
from typing import Self

from review_pipeline.common.errors import UserError
from review_pipeline.config.home import Home
from review_pipeline.config.roles import Role
from review_pipeline.config.settings import Settings
from review_pipeline.config.users import User
from review_pipeline.reviews.health import SCHEDULE_FAULTS, Health, State
from review_pipeline.reviews.sites import business_of

_POSSIBLE_ID = re.compile(r"(?:[a-z]+~)?[\w-]+")
_WITHHELD = "[withheld]"
_LATE = "The data is late, so the newest reviews may be missing."


class NotFound(UserError):
    """An id or an address names nothing that the reader may see."""


@dataclass(frozen=True)
class Scope:
    group: str | None = None
    place_ids: frozenset[str] | None = None  # None for the whole home. A business's listings come with it.
    outsiders: frozenset[str] = frozenset()  # The ids that must not appear.
    is_limited: bool = False  # Whether the reader is below the operator, even if they see every place.
    reader_groups: tuple[str, ...] = ()  # A signed-in reader's groups. With several, `group` is None.

    @classmethod
    def of_user(cls, home: Home, user: User) -> Self:
        """What a user may see. That is nothing if all of their groups have ended, or the settings cannot be read."""
        if user.groups is None:
            return cls(is_limited=user.role < Role.OPERATOR)
        try:
            settings = home.settings
        except UserError:
            return cls(place_ids=frozenset(), is_limited=True)
        groups = tuple(filter(user.is_in, settings.groups))
        place_ids = [place_id for name in groups for place_id in settings.groups[name]]
        scope = cls.of_places(settings, place_ids, groups[0] if len(groups) == 1 else None)
        return replace(scope, is_limited=True, reader_groups=groups)

    @classmethod
    def of_group(cls, settings: Settings, name: str) -> Self:
        group = settings.find_group(name)
        return cls.of_places(settings, settings.groups[group], group)

    @classmethod
    def of_places(cls, settings: Settings, place_ids: Collection[str], group: str | None = None) -> Self:
        everyone = frozenset(map(business_of, (*settings.tracked, *settings.removed)))
        return cls(group, frozenset(place_ids), everyone.difference(map(business_of, place_ids)))

    @property
    def is_whole(self) -> bool:
        return self.place_ids is None

    @property
    def is_for_operator(self) -> bool:
        """Whether the reader may be told of spending, settings, the backup and our own troubles."""
        return not (self.group or self.is_limited)

    def holds(self, place_id: str) -> bool:
        return self.place_ids is None or place_id in self.place_ids or business_of(place_id) in self.place_ids

    def names_outsider(self, text: str) -> bool:
        return not self.outsiders.isdisjoint(map(business_of, _POSSIBLE_ID.findall(text)))

    def screened(self, message: str) -> str:
        """Hides the ids of other places, which a message can hold if the source answered for the wrong one."""
        return _POSSIBLE_ID.sub(lambda word: _WITHHELD if self.names_outsider(word[0]) else word[0], message)

    def screened_health(self, health: Health) -> Health:
        """A group learns what Google shows of its listing, and of any other trouble only that the data is late.

        The result is built from the few fields that are safe, so a new state, note or field stays with the operator.
        """
        if self.is_for_operator:
            return health
        timed = partial(Health, is_stale=health.is_stale, overdue_at=health.overdue_at)
        if health.state is State.FINE:
            return timed(State.FINE, health.since)
        if health.state in SCHEDULE_FAULTS and health.overdue_at and not health.is_stale:
            return timed(State.FINE)  # No check has been missed yet.
        if health.state is State.EMPTIED:
            return timed(State.EMPTIED, health.since, health.problem, cause=health.cause)
        if health.state is State.NEVER_PULLED:
            return timed(State.NEVER_PULLED, problem="Its reviews have not been pulled yet.")
        return timed(State.OVERDUE, problem=_LATE)


WHOLE_HOME = Scope()
